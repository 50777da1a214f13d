"""The rule loop: find, splice, check, and repeat until nothing is left to fix."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from migrate.core.catalogue import Rule
from migrate.core.edit import Edit, EditSet, Span, Undo
from migrate.core.errors import InvalidSourceError, MigrateError, SelfCheckError
from migrate.core.finding import Finding, Level
from migrate.core.results import Diagnostic
from migrate.core.settings import Context
from migrate.engine.document import Document
from migrate.engine.languages import MIB, FileKind, logic_of

MAX_PASSES = 100
_CONFLICT = re.compile(rb"^<{7} .*^={7}\r?$.*^>{7} ", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Outcome:
    data: bytes
    if_written: tuple[Diagnostic, ...]  # what is left is placed in the new text
    if_unwritten: tuple[Diagnostic, ...]  # everything is placed in the old text


class _Draft:
    """One state of the file, parsed."""

    def __init__(self, document: Document, kind: FileKind, context: Context) -> None:
        self.document = document
        self.source = kind.extract(document.text)
        try:
            self.unit = kind.parse(self.source, context)
        except InvalidSourceError as error:
            raise MigrateError(f"{error} ({self.source.describe(error.offset)})") from None


@dataclass(frozen=True)
class Rewriter:
    kind: FileKind
    rules: Sequence[Rule]
    context: Context
    unsafe_fixes: bool = False

    def run(self, data: bytes) -> Outcome:
        """Migrate `data`, or raise MigrateError."""
        first = draft = _Draft(self._decode(data), self.kind, self.context)
        undos: list[Undo] = []
        applied: list[Diagnostic] = []

        def as_found(rule: Rule, finding: Finding) -> Diagnostic:
            span = finding.span
            for undo in reversed(undos):
                span = undo(span)
            return self._diagnose(rule, finding, first, span)

        for _ in range(MAX_PASSES):
            found = [
                (rule, each) for rule in self.rules for each in logic_of(rule).find(draft.unit)
            ]
            # One rule per pass, so that each rule's own check sees only its own edits.
            fixing = next((rule for rule, each in found if self._applies(each)), None)
            if fixing is None:
                break
            chosen = EditSet()
            for rule, each in found:
                wanted = rule is fixing and self._applies(each)
                if wanted and each.fix and chosen.try_add(each.fix.edits):
                    applied.append(as_found(rule, each))
            draft = self._checked_edit(draft, fixing, chosen.edits)
            undos.append(Undo(chosen.edits))
        else:
            raise SelfCheckError(f"the fixes did not settle in {MAX_PASSES} passes")

        fixed = [replace(each, fixed=True) for each in applied]
        left = [self._diagnose(rule, each, draft, each.span) for rule, each in found]
        return Outcome(
            draft.document.data,
            if_written=in_order(fixed + left),
            if_unwritten=in_order(applied + [as_found(rule, each) for rule, each in found]),
        )

    def _decode(self, data: bytes) -> Document:
        if len(data) > self.kind.size_limit:
            raise MigrateError(f"larger than the limit of {self.kind.size_limit // MIB} MiB")
        document = self.kind.decode(data)
        if b"\0" in document.text:
            raise MigrateError("holds NUL bytes, so it looks like a binary file")
        if b"\n>>>>>>> " in document.text and _CONFLICT.search(document.text):
            raise MigrateError("has an unresolved merge conflict")
        return document

    def _applies(self, finding: Finding) -> bool:
        fix = finding.fix
        if fix is None or self.context.target.blocker(fix.since):
            return False
        return fix.condition is None or self.unsafe_fixes

    def _checked_edit(self, old: _Draft, rule: Rule, edits: Sequence[Edit]) -> _Draft:
        document = old.document.edited([old.source.host_edit(edit) for edit in edits])
        try:
            new = _Draft(document, self.kind, self.context)
        except MigrateError as error:
            raise SelfCheckError(f"the result of {rule.name} does not parse: {error}") from None
        if Counter(old.unit.comments()) - Counter(new.unit.comments()):
            raise SelfCheckError(f"{rule.name} would lose a comment")
        if logic_of(rule).meaning(old.unit) != logic_of(rule).meaning(new.unit):
            raise SelfCheckError(f"{rule.name} would change what the code means")
        return new

    def _diagnose(self, rule: Rule, finding: Finding, draft: _Draft, span: Span) -> Diagnostic:
        fix, applicable = finding.fix, self._applies(finding)
        withheld = fix is not None and not applicable and finding.level is Level.WARNING
        start, end = draft.source.host_range(span)
        return Diagnostic(
            rule=rule.name,
            level=Level.NOTE if withheld else finding.level,
            message=finding.message,
            subject=finding.subject,
            start=start,
            end=end,
            excerpt=draft.source.excerpt(span),
            needs=fix.since if fix else None,
            condition=fix.condition if fix else None,
            held_by=self.context.target.blocker(fix.since) if fix else None,
            applicable=applicable,
        )


def in_order(diagnostics: Sequence[Diagnostic]) -> tuple[Diagnostic, ...]:
    return tuple(sorted(diagnostics, key=lambda each: (each.start, each.end, each.rule)))
