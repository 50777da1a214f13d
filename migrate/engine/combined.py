"""Migrating a Python file together with the C++ in its strings."""

from collections.abc import Iterator, Sequence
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
from migrate.engine.fingerprints import match
from migrate.engine.inline_cpp import InlineCpp, inline_cpp
from migrate.engine.languages import CPP
from migrate.engine.review import in_order
from migrate.engine.rewrite import Outcome, Rewriter


class _Migrated(NamedTuple):
    """One literal. Its diagnostics and edits are placed in the Python file."""

    outcome: Outcome
    edits: list[Edit]


def with_inline_cpp(
    python: Rewriter, cpp_rules: Sequence[Rule], data: bytes, original: Outcome
) -> Outcome:
    """The Python's own outcome `original`, with each literal migrated as one C++ source."""
    literals = _Literals(
        python, replace(python, kind=CPP, rules=cpp_rules, surveys=False, ranges=False)
    )
    if not (as_they_were := [literal.outcome for literal in literals.migrated(data)]):
        return original
    migrated = literals.migrated(original.data)
    edits = sorted(edit for literal in migrated for edit in literal.edits)
    new = python.kind.decode(original.data).edited(edits).data
    if [source.code for source in literals.sources(new)] != [
        literal.outcome.data for literal in migrated
    ]:
        raise SelfCheckError("a string would not hold the C++ that was checked")

    before = [original, *as_they_were]
    rerun = original if new == data else python.run(new)
    after = [rerun, *(literal.outcome for literal in literals.migrated(new))]
    fixed = [found for outcome in before for found in outcome.if_written if found.fixed]
    steps = (step for literal in migrated for step in literal.outcome.migrations)
    return Outcome(
        new,
        in_order([*fixed, *(found for outcome in after for found in outcome.if_written)]),
        in_order([found for outcome in before for found in outcome.if_unwritten]),
        (*original.migrations, *(Step(*step[:2], is_inline_cpp=True) for step in steps)),
        tuple(entry for outcome in before for entry in outcome.baselined),
        original.survey,
        limits=original.limits,
    )


class _Literals:
    def __init__(self, python: Rewriter, cpp: Rewriter) -> None:
        self.sources, self._cpp = cache(partial(inline_cpp, python.kind)), cpp
        self._outcomes: dict[tuple[bytes, tuple[Fingerprint, ...], bool], Outcome] = {}

    def migrated(self, data: bytes) -> list[_Migrated]:
        sources = self.sources(data)
        return list(map(self._migrated, sources, self._baselines(sources)))

    def _migrated(self, source: InlineCpp, baseline: tuple[Fingerprint, ...]) -> _Migrated:
        outcome = self._run(source.code, baseline, self._cpp.fixes)
        try:
            edits = [*map(source.host_edit, combined(source.code, outcome.passes, outcome.data))]
        except UneditableStringError as error:
            outcome = self._run(source.code, baseline, fixes=False)
            notes = tuple(_without_fix(found, str(error)) for found in outcome.if_written)
            outcome, edits = replace(outcome, if_written=notes, if_unwritten=notes), []
        # What is left of a literal that changes is found again in the new file.
        written = [found for found in outcome.if_written if found.fixed or not edits]
        placed = (_placed(found, source) for found in (written, outcome.if_unwritten))
        return _Migrated(
            replace(outcome, if_written=next(placed), if_unwritten=next(placed)), edits
        )

    def _baselines(self, sources: list[InlineCpp]) -> Iterator[tuple[Fingerprint, ...]]:
        """The entries that stand for each literal's findings. No entry serves two."""
        found = [
            (number, diagnostic.fingerprint)
            for number, source in enumerate(sources if self._cpp.baseline else ())
            for diagnostic in self._run(source.code, (), fixes=False).if_written
        ]
        shares: list[list[Fingerprint]] = [[] for _ in sources]
        for at, entry in match([mark for _, mark in found], self._cpp.baseline).items():
            shares[found[at][0]].append(entry)
        return map(tuple, shares)

    def _run(self, code: bytes, baseline: tuple[Fingerprint, ...], fixes: bool) -> Outcome:
        if (key := (code, baseline, fixes)) not in self._outcomes:
            # Not `Draft.of`: an escape may stand for a NUL, which makes it no binary file.
            draft = Draft(Document(code, code), CPP, self._cpp.context)
            self._outcomes[key] = replace(self._cpp, baseline=baseline, fixes=fixes).run_on(draft)
        return self._outcomes[key]


def _placed(diagnostics: Sequence[Diagnostic], source: InlineCpp) -> tuple[Diagnostic, ...]:
    def moved(found: Diagnostic) -> Diagnostic:
        start, end = source.host_range(found.span)
        try:
            edits = tuple(map(source.host_edit, found.edits))
        except UneditableStringError:
            edits = ()
        return replace(found, start=start, end=end, excerpt=source.excerpt(found.span), edits=edits)

    return tuple(map(moved, diagnostics))


def _without_fix(diagnostic: Diagnostic, reason: str) -> Diagnostic:
    if diagnostic.needs is None:
        return diagnostic
    return replace(
        diagnostic,
        message=f"{diagnostic.message}, but {reason}",
        level=Level.ERROR if diagnostic.level is Level.ERROR else Level.NOTE,
        needs=None,
        condition=None,
        held_by=None,
        applicable=False,
        edits=(),
    )
