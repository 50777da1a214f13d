"""The rule loop: find, splice, check, and repeat until nothing is left to fix."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from migrate.core.catalogue import Rule
from migrate.core.edit import Edit, EditSet, Span, Undo
from migrate.core.errors import MigrateError, SelfCheckError
from migrate.core.results import Diagnostic, Fingerprint, Limit, Step, Survey
from migrate.engine.draft import Draft
from migrate.engine.fingerprints import match
from migrate.engine.languages import FileKind, logic_of
from migrate.engine.review import Found, Review, in_order
from migrate.project.context import Context

MAX_PASSES = 100


@dataclass(frozen=True, eq=False)
class Outcome:
    data: bytes
    if_written: tuple[Diagnostic, ...]  # what is left is placed in the new text
    if_unwritten: tuple[Diagnostic, ...]  # everything is placed in the old text
    migrations: tuple[Step, ...]
    baselined: tuple[Fingerprint, ...]  # the baseline's entries that matched
    survey: Survey | None
    passes: tuple[Sequence[Edit], ...] = ()  # the edits of the code, in the order they were made
    limits: tuple[Limit, ...] = ()


@dataclass(frozen=True, eq=False)
class Rewriter:
    kind: FileKind
    rules: Sequence[Rule]
    context: Context
    unsafe_fixes: bool = False
    baseline: Sequence[Fingerprint] = ()
    fixes: bool = True  # False to see the findings of the file as it is, in one pass
    surveys: bool = False  # also collect what only the HTML report and `migrate dtypes` show
    errors_only: frozenset[str] = frozenset()  # the rules whose lesser findings are dropped
    ranges: bool = False  # also collect the uses that limit the releases
    only: Diagnostic | None = None  # fix just this finding, from a run without fixes

    def run(self, data: bytes) -> Outcome:
        """Migrate `data`, or raise MigrateError."""
        with closing(Draft.of(data, self.kind, self.context)) as draft:
            return self.run_on(draft)

    def run_on(self, draft: Draft) -> Outcome:
        with closing(_Passes(self, draft)) as passes:
            return passes.run()

    def findings(self, draft: Draft) -> list[Found]:
        """Those that the baseline lacks, in the draft as it is. No edit is worked out."""
        findings = self.review.find(draft)
        known = match([found.fingerprint for found in findings], self.baseline)
        return [found for at, found in enumerate(findings) if at not in known]

    @property
    def review(self) -> Review:
        language, target = self.kind.language.name, self.context.target
        return Review(
            language, self.rules, target, self.unsafe_fixes, self.surveys, self.errors_only
        )


class _Passes:
    def __init__(self, options: Rewriter, first: Draft) -> None:
        self._options = options
        self._first = self._draft = first
        self._passes: list[Sequence[Edit]] = []
        self._undos: list[Undo] = []
        self._applied: list[Diagnostic] = []
        self._migrations: list[Step] = []
        self._found_first: dict[tuple[str, int], Found] = {}
        self._review = options.review

    def run(self) -> Outcome:
        options, findings = self._options, self._review.find(self._first)
        survey = options.kind.language.survey(self._first.unit) if options.surveys else None
        # The baseline is matched once, since a fix can change the code that it knows a finding by.
        matched = match([found.fingerprint for found in findings], options.baseline)
        known = {self._key(findings[at]) for at in matched}
        self._found_first = {self._key(first): first for first in findings}
        for _ in range(MAX_PASSES):
            left = [found for found in findings if not known or self._key(found) not in known]
            fixable = [found for found in left if found.allowed and options.fixes]
            if only := options.only:
                fixable = [found for found in fixable if self._is_shown_as(found, only)]
            if not fixable:
                break
            self._apply(fixable)
            findings = self._review.find(self._draft)
        else:
            raise SelfCheckError(f"the fixes did not settle in {MAX_PASSES} passes")

        if_unwritten = if_written = in_order([*self._applied, *map(self._as_found, left)])
        if self._applied:
            fixed = [replace(diagnostic, fixed=True) for diagnostic in self._applied]
            moved = (
                self._review.diagnose(found, self._draft, found.finding.span) for found in left
            )
            if_written = in_order([*fixed, *moved])
        data = self._draft.document.data
        steps, baselined = tuple(self._migrations), tuple(matched.values())
        limits = self._limits() if options.ranges else ()
        return Outcome(
            data, if_written, if_unwritten, steps, baselined, survey, tuple(self._passes), limits
        )

    def close(self) -> None:
        self._discard(self._draft)

    def _discard(self, draft: Draft) -> None:
        if draft is not self._first:  # that one is the caller's
            draft.close()

    def _limits(self) -> tuple[Limit, ...]:
        draft = self._first
        limits = self._options.kind.language.limits(draft.unit)
        return tuple(
            limit._replace(line=draft.source.host_range(limit.span)[0].line) for limit in limits
        )

    def _apply(self, fixable: list[Found]) -> None:
        # One rule per pass, so that each rule's own check sees only its own edits. Repairs go
        # first, so that a migration starts from code that works.
        rule = min((found.rule for found in fixable), key=lambda rule: rule.is_migration)
        chosen, dead = EditSet(), list[Span]()
        # Of two that overlap the inner goes first, as the outer one may move it.
        for found in sorted(fixable, key=_size):
            if found.rule is rule and found.allowed and chosen.try_add(found.allowed.edits):
                self._applied.append(self._as_found(found))
                dead += found.allowed.dead
        old, edits = self._draft, chosen.edits
        tidy = getattr(logic_of(rule), "tidy", lambda before, after: ())
        while edits:
            previous, self._draft = self._draft, self._checked_edit(rule, edits, dead)
            if previous is not old:
                previous.close()
            self._passes.append(edits)
            self._undos.append(Undo(edits))
            edits, dead = sorted(tidy(old.unit, self._draft.unit)), []
        if old is not self._draft:
            self._discard(old)
        if rule.is_proved:
            before = old.document.data
            if self._migrations and self._migrations[-1].after == before:
                before = self._migrations.pop().before
            self._migrations.append(Step(before, self._draft.document.data))

    def _checked_edit(self, rule: Rule, edits: Sequence[Edit], dead: Sequence[Span]) -> Draft:
        old = self._draft
        document = old.document.edited([old.source.host_edit(edit) for edit in edits])
        try:
            new = Draft(document, self._options.kind, self._options.context)
        except MigrateError as error:
            raise SelfCheckError(f"the result of {rule.name} does not parse: {error}") from None
        if Counter(old.comments(outside=dead)) - Counter(new.comments()):
            raise SelfCheckError(f"{rule.name} would lose a comment")
        if logic_of(rule).invariant(old.unit) != logic_of(rule).invariant(new.unit):
            raise SelfCheckError(f"{rule.name} would change what the code means")
        return new

    def _is_shown_as(self, found: Found, shown: Diagnostic) -> bool:
        is_same = (found.fingerprint, found.finding.span) == (shown.fingerprint, shown.span)
        return is_same and found.draft is self._first and found.finding.message == shown.message

    def _key(self, found: Found) -> tuple[str, int]:
        return found.rule.name, self._original(found.finding.span).start

    def _as_found(self, found: Found) -> Diagnostic:
        """The finding as it is placed in the old text, with the edits that it had there."""
        diagnostic = self._review.diagnose(found, self._first, self._original(found.finding.span))
        first = self._found_first.get(self._key(found))
        if first and found.draft is not self._first and found.finding.fix:
            return replace(diagnostic, edits=self._review.edits_of(first))
        return diagnostic

    def _original(self, span: Span) -> Span:
        for undo in reversed(self._undos):
            span = undo(span)
        return span


def _size(found: Found) -> int:
    start, end = found.finding.extent or found.finding.span
    return end - start if found.finding.subject == "call" else 0
