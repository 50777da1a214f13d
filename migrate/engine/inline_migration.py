"""Migrating the C++ in a Python file's string literals, after the Python itself.

Each literal is migrated as a C++ file of its own. Its edits and diagnostics are then moved to
their places in the Python file.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from migrate.core.catalogue import Rule
from migrate.core.document import Document
from migrate.core.edit import Edit, combined
from migrate.core.errors import SelfCheckError
from migrate.core.finding import Level
from migrate.core.results import Diagnostic, Fingerprint, Step
from migrate.core.source import UneditableStringError
from migrate.engine.draft import Draft
from migrate.engine.fingerprints import match_baseline
from migrate.engine.inline_cpp import InlineCpp, find_inline_cpp
from migrate.engine.languages import CPP
from migrate.engine.review import in_order
from migrate.engine.rewrite import Outcome, Rewriter

Baseline = tuple[Fingerprint, ...]


class _MigratedLiteral(NamedTuple):
    """The result of migrating one literal."""

    outcome: Outcome  # its `data` is the new C++, but its diagnostics are placed in the Python file
    edits: list[Edit]  # of the Python file


def with_inline_cpp(
    python: Rewriter, cpp_rules: Sequence[Rule], data: bytes, python_outcome: Outcome
) -> Outcome:
    """Add the migration of a file's C++ literals to `python_outcome`, that of its Python code.

    `data` is the file as it was before either.
    """
    migrator = _LiteralMigrator(python, cpp_rules)
    in_old_file = migrator.migrate_all(data)
    if not in_old_file:
        return python_outcome

    # The Python's fixes have moved the literals, so the edits are made in the fixed file.
    in_fixed_file = migrator.migrate_all(python_outcome.data)
    edits = _sorted_edits(in_fixed_file)
    new_data = python.kind.decode(python_outcome.data).edited(edits).data
    _check_written_cpp(migrator.find_literals(new_data), in_fixed_file)

    # What was fixed is reported at its place in the old file, and what is left in the new one.
    old_outcomes = [python_outcome] + [literal.outcome for literal in in_old_file]
    if_written = _fixed_diagnostics(old_outcomes)
    if new_data == data:
        if_written += python_outcome.if_written
    else:
        if_written += python.run(new_data).if_written
    for literal in migrator.migrate_all(new_data):
        if_written += literal.outcome.if_written

    if_unwritten: list[Diagnostic] = []
    baselined: list[Fingerprint] = []
    for outcome in old_outcomes:
        if_unwritten += outcome.if_unwritten
        baselined += outcome.baselined

    return Outcome(
        data=new_data,
        if_written=in_order(if_written),
        if_unwritten=in_order(if_unwritten),
        migrations=(*python_outcome.migrations, *_inline_migrations(in_fixed_file)),
        baselined=tuple(baselined),
        survey=python_outcome.survey,
        passes=(*python_outcome.passes, edits),
        limits=python_outcome.limits,
    )


def _sorted_edits(literals: list[_MigratedLiteral]) -> list[Edit]:
    """Return the edits of the Python file for all of its literals, in order."""
    edits = []
    for literal in literals:
        edits += literal.edits
    return sorted(edits)


def _check_written_cpp(written: list[InlineCpp], migrated: list[_MigratedLiteral]) -> None:
    """Raise unless the literals of the new file hold exactly the C++ that the rules made."""
    if [source.code for source in written] != [literal.outcome.data for literal in migrated]:
        raise SelfCheckError("a string would not hold the C++ that was checked")


def _fixed_diagnostics(outcomes: list[Outcome]) -> list[Diagnostic]:
    """Return the diagnostics that writing the outcomes would fix."""
    fixed = []
    for outcome in outcomes:
        fixed += [diagnostic for diagnostic in outcome.if_written if diagnostic.fixed]
    return fixed


def _inline_migrations(literals: list[_MigratedLiteral]) -> list[Step]:
    """Return the migrations that were made in the literals, each marked as one of inline C++."""
    migrations = []
    for literal in literals:
        migrations += [step._replace(is_inline_cpp=True) for step in literal.outcome.migrations]
    return migrations


class _LiteralMigrator:
    """Migrates the literals in several states of one file, and does no work twice."""

    def __init__(self, python: Rewriter, cpp_rules: Sequence[Rule]) -> None:
        self._cpp = replace(python, kind=CPP, rules=cpp_rules, surveys=False, ranges=False)
        self.find_literals = cache(partial(find_inline_cpp, python.kind))
        self._migrate_cpp = cache(partial(_migrate_cpp, self._cpp))

    def migrate_all(self, data: bytes) -> list[_MigratedLiteral]:
        """Migrate each C++ literal of the Python file `data`."""
        sources = self.find_literals(data)
        baselines = self._share_out_baseline(sources)
        return [self._migrate(*pair) for pair in zip(sources, baselines, strict=True)]

    def _migrate(self, source: InlineCpp, baseline: Baseline) -> _MigratedLiteral:
        """Migrate one literal. If it cannot contain the fixes, report them as not made."""
        outcome = self._migrate_cpp(source.code, baseline, fixes=self._cpp.fixes)
        cpp_edits = combined(source.code, outcome.passes, outcome.data)
        try:
            edits = [source.host_edit(edit) for edit in cpp_edits]
        except UneditableStringError as error:
            edits = []
            outcome = self._migrate_cpp(source.code, baseline, fixes=False)
            notes = tuple(_without_fix(diagnostic, str(error)) for diagnostic in outcome.if_written)
            outcome = replace(outcome, if_written=notes, if_unwritten=notes)
        if_written = list(outcome.if_written)
        if edits:  # what is left in a literal that changes is found again in the new file
            if_written = [diagnostic for diagnostic in if_written if diagnostic.fixed]
        outcome = replace(
            outcome,
            if_written=_place_in_python(if_written, source),
            if_unwritten=_place_in_python(outcome.if_unwritten, source),
        )
        return _MigratedLiteral(outcome, edits)

    def _share_out_baseline(self, sources: list[InlineCpp]) -> list[Baseline]:
        """Return, for each literal, the baseline's entries for its findings. None serves two."""
        if not self._cpp.baseline:
            return [()] * len(sources)
        fingerprints = []
        owners = []  # for each fingerprint, the index of its literal
        for index, source in enumerate(sources):
            for diagnostic in self._migrate_cpp(source.code, (), fixes=False).if_written:
                fingerprints.append(diagnostic.fingerprint)
                owners.append(index)
        shares: list[list[Fingerprint]] = [[] for _ in sources]
        for index, entry in match_baseline(fingerprints, self._cpp.baseline).items():
            shares[owners[index]].append(entry)
        return [tuple(share) for share in shares]


def _migrate_cpp(cpp: Rewriter, code: bytes, baseline: Baseline, *, fixes: bool) -> Outcome:
    """Run the C++ rules on the value of one literal. Without `fixes`, only report."""
    # Not `Draft.of`: an escape may stand for a NUL, and that does not make it a binary file.
    draft = Draft(Document(code, code), CPP, cpp.context)
    return replace(cpp, baseline=baseline, fixes=fixes).run_on(draft)


def _place_in_python(
    diagnostics: Sequence[Diagnostic], source: InlineCpp
) -> tuple[Diagnostic, ...]:
    """Move diagnostics from their places in a literal's C++ to those in the Python file."""
    placed = []
    for diagnostic in diagnostics:
        start, end = source.host_range(diagnostic.span)
        excerpt = source.excerpt(diagnostic.span)
        try:
            edits = tuple(source.host_edit(edit) for edit in diagnostic.edits)
        except UneditableStringError:
            edits = ()
        placed.append(replace(diagnostic, start=start, end=end, excerpt=excerpt, edits=edits))
    return tuple(placed)


def _without_fix(diagnostic: Diagnostic, reason: str) -> Diagnostic:
    """Take away a diagnostic's fix and say why. It becomes a note, unless it is an error."""
    has_fix = diagnostic.needs is not None
    if not has_fix:
        return diagnostic
    level = Level.ERROR if diagnostic.level is Level.ERROR else Level.NOTE
    return replace(
        diagnostic,
        message=f"{diagnostic.message}, but {reason}",
        level=level,
        needs=None,
        condition=None,
        held_by=None,
        applicable=False,
        edits=(),
    )
