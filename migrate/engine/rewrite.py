"""The rule loop: find, splice, check, and repeat until nothing is left to fix.

Each round is a "pass". It applies the fixes of one rule, and gives a new draft of the file.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from migrate.core.catalogue import Rule
from migrate.core.edit import Edit, EditSet, Span, Undo
from migrate.core.errors import MigrateError, SelfCheckError
from migrate.core.finding import Level
from migrate.core.observations import FixPlace
from migrate.core.results import Diagnostic, Fingerprint, Limit, Step, Survey
from migrate.engine.draft import Draft
from migrate.engine.fingerprints import match_baseline
from migrate.engine.languages import FileKind, logic_of
from migrate.engine.review import Hit, Review, in_order
from migrate.project.context import Context

MAX_PASSES = 100

_TAKEN_BACK = "The usual fix was tried here and taken back, as the command still failed with it"


@dataclass(frozen=True, eq=False)
class Outcome:
    """A file's new bytes, and what to report if they are written and if they are not."""

    data: bytes
    if_written: tuple[Diagnostic, ...]  # what is left is placed in the new text
    if_unwritten: tuple[Diagnostic, ...]  # everything is placed in the old text
    migrations: tuple[Step, ...]  # the changes that `--verify` can prove
    baselined: tuple[Fingerprint, ...]  # the baseline's entries that matched
    survey: Survey | None
    passes: tuple[Sequence[Edit], ...] = ()  # the edits of the code, in the order they were made
    limits: tuple[Limit, ...] = ()


@dataclass(frozen=True, eq=False)
class Rewriter:
    """The rules and options with which one file is migrated."""

    kind: FileKind
    rules: Sequence[Rule]
    context: Context
    unsafe_fixes: bool = False
    baseline: Sequence[Fingerprint] = ()  # findings that are neither reported nor fixed
    fixes: bool = True  # False to see the findings of the file as it is, in one pass
    surveys: bool = False  # also collect what only the HTML report and `migrate dtypes` show
    errors_only: frozenset[str] = frozenset()  # the rules whose warnings and notes are dropped
    ranges: bool = False  # also collect the uses that limit the releases, for `migrate range`
    only: Diagnostic | None = None  # fix just this finding, which a run without fixes gave
    floor_waived_from: Level | None = None  # see `Review`

    def run(self, data: bytes) -> Outcome:
        """Migrate a file's bytes, or raise MigrateError."""
        with closing(Draft.of(data, self.kind, self.context)) as draft:
            return self.run_on(draft)

    def run_on(self, draft: Draft) -> Outcome:
        """Migrate a file that is already parsed. The caller still has to close `draft`."""
        with closing(_Migration(self, draft)) as migration:
            return migration.run()

    def findings(self, draft: Draft) -> list[Hit]:
        """Return the findings in `draft` that the baseline lacks, and work out no edit."""
        hits = self.review.find(draft)
        matched = match_baseline([hit.fingerprint for hit in hits], self.baseline)
        return [hit for index, hit in enumerate(hits) if index not in matched]

    @property
    def review(self) -> Review:
        return Review(
            language=self.kind.language.name,
            rules=self.rules,
            target=self.context.target,
            unsafe_fixes=self.unsafe_fixes,
            previews=self.surveys,
            errors_only=self.errors_only,
            floor_waived_from=self.floor_waived_from,
        )


class _Migration:
    """The state of one file on its way through the passes."""

    def __init__(self, options: Rewriter, first_draft: Draft) -> None:
        self._options = options
        self._review = options.review
        self._first_draft = first_draft
        self._draft = first_draft  # the latest
        self._first_hits: dict[FixPlace, Hit] = {}
        self._passes: list[Sequence[Edit]] = []
        self._undos: list[Undo] = []  # one for each of `_passes`
        self._applied: list[Diagnostic] = []  # placed in the first draft
        self._steps_to_prove: list[Step] = []

    def run(self) -> Outcome:
        hits = self._find()
        self._first_hits = {self._identity(hit): hit for hit in hits}
        survey = None
        if self._options.surveys:
            survey = self._first_draft.language.survey(self._first_draft.unit)

        # The baseline is matched once, since a fix can change the code that it knows a finding by.
        matched = match_baseline([hit.fingerprint for hit in hits], self._options.baseline)
        baselined = {self._identity(hits[index]) for index in matched}
        unfixed = self._fix_until_settled(hits, baselined)

        unfixed_in_first_draft = [self._diagnose_in_first_draft(hit) for hit in unfixed]
        if_unwritten = in_order(self._applied + unfixed_in_first_draft)
        if_written = if_unwritten
        if self._applied:
            if_written = self._diagnostics_after_writing(unfixed)
        return Outcome(
            data=self._draft.document.data,
            if_written=if_written,
            if_unwritten=if_unwritten,
            migrations=tuple(self._steps_to_prove),
            baselined=tuple(matched.values()),
            survey=survey,
            passes=tuple(self._passes),
            limits=self._limits(),
        )

    def close(self) -> None:
        self._discard(self._draft)

    def _discard(self, draft: Draft) -> None:
        """Free a draft that has been replaced."""
        if draft is not self._first_draft:  # that one is the caller's
            draft.close()

    def _find(self) -> list[Hit]:
        """Return the hits in the latest draft. One whose fix was taken back has none now."""
        taken_back = self._options.context.observations.taken_back
        hits = []
        for hit in self._review.find(self._draft):
            if taken_back and self._identity(hit) in taken_back:
                message = f"{hit.finding.message}. {_TAKEN_BACK}"
                finding = replace(hit.finding, message=message, fix=None)
                hit = hit._replace(finding=finding, allowed_fix=None)
            hits.append(hit)
        return hits

    def _fix_until_settled(self, hits: list[Hit], baselined: set[FixPlace]) -> list[Hit]:
        """Make passes, starting with `hits`, while there is a fix. Return the hits that remain."""
        for _ in range(MAX_PASSES):
            if baselined:
                hits = [hit for hit in hits if self._identity(hit) not in baselined]
            fixable = [hit for hit in hits if self._should_fix(hit)]
            if not fixable:
                return hits
            self._make_pass(fixable)
            hits = self._find()
        raise SelfCheckError(f"the fixes did not settle in {MAX_PASSES} passes")

    def _should_fix(self, hit: Hit) -> bool:
        """Tell whether the options allow a hit's fix. With `only`, it must be that finding."""
        if not (hit.allowed_fix and self._options.fixes):
            return False
        only = self._options.only
        if only is None:
            return True
        return (
            hit.draft is self._first_draft
            and hit.fingerprint == only.fingerprint
            and hit.finding.span == only.span
            and hit.finding.message == only.message
        )

    def _make_pass(self, fixable: list[Hit]) -> None:
        """Apply as many fixes of one rule as do not collide. The others wait for a later pass."""
        # One rule per pass, so that each rule's own check sees only its own edits. Repairs go
        # first, so that a migration starts from code that works.
        repairs = [hit for hit in fixable if not hit.rule.is_migration]
        rule = repairs[0].rule if repairs else fixable[0].rule
        chosen = EditSet()
        dead_code: list[Span] = []
        # Of two calls that overlap, the inner goes first, as the outer one's fix may move it.
        for hit in sorted(fixable, key=_length_of_call):
            fix = hit.allowed_fix
            if hit.rule is rule and fix and chosen.try_add(fix.edits):
                self._applied.append(self._diagnose_in_first_draft(hit))
                dead_code += fix.dead
        data_before = self._draft.document.data
        if chosen.edits:
            self._edit_and_tidy(rule, chosen.edits, dead_code)
        if rule.is_proved:
            self._add_step_to_prove(data_before, self._draft.document.data)

    def _edit_and_tidy(self, rule: Rule, edits: Sequence[Edit], dead_code: Sequence[Span]) -> None:
        """Apply a rule's edits, and let it clear away what they left unused until nothing is."""
        before = self._draft
        self._edit(rule, edits, dead_code)
        logic = logic_of(rule)
        if hasattr(logic, "tidy"):
            while tidying := sorted(logic.tidy(before.unit, self._draft.unit)):
                untidy = self._draft
                self._edit(rule, tidying, dead_code=())
                self._discard(untidy)
        self._discard(before)

    def _edit(self, rule: Rule, edits: Sequence[Edit], dead_code: Sequence[Span]) -> None:
        """Go on to the draft that sorted `edits` give. Raise SelfCheckError if it is wrong.

        Only the comments in `dead_code` may be lost.
        """
        old = self._draft
        document = old.document.edited([old.source.host_edit(edit) for edit in edits])
        context = old.unit.context
        if not context.observations.is_empty:
            context = replace(context, observations=context.observations.after(edits))
        try:
            new = Draft(document, self._options.kind, context)
        except MigrateError as error:
            raise SelfCheckError(f"the result of {rule.name} does not parse: {error}") from None
        lost_comments = Counter(old.comment_texts(outside=dead_code)) - Counter(new.comment_texts())
        if lost_comments:
            raise SelfCheckError(f"{rule.name} would lose a comment")
        logic = logic_of(rule)
        if logic.invariant(old.unit) != logic.invariant(new.unit):
            raise SelfCheckError(f"{rule.name} would change what the code means")
        self._draft = new
        self._passes.append(edits)
        self._undos.append(Undo(edits))

    def _add_step_to_prove(self, before: bytes, after: bytes) -> None:
        """Record a change for `--verify`. One that follows straight on the last extends it."""
        if self._steps_to_prove and self._steps_to_prove[-1].after == before:
            before = self._steps_to_prove.pop().before
        self._steps_to_prove.append(Step(before, after))

    def _diagnostics_after_writing(self, unfixed: list[Hit]) -> tuple[Diagnostic, ...]:
        """Mark the applied fixes as made, and place the `unfixed` hits in the latest draft."""
        diagnostics = [replace(diagnostic, fixed=True) for diagnostic in self._applied]
        for hit in unfixed:
            diagnostics.append(self._review.diagnose(hit, self._draft, hit.finding.span))
        return in_order(diagnostics)

    def _diagnose_in_first_draft(self, hit: Hit) -> Diagnostic:
        """Describe a hit of any draft at its place in the first, with the edits it had there."""
        span = self._span_in_first_draft(hit.finding.span)
        diagnostic = self._review.diagnose(hit, self._first_draft, span)
        if hit.draft is self._first_draft or not hit.finding.fix:
            return diagnostic
        if first_hit := self._first_hits.get(self._identity(hit)):
            return replace(diagnostic, edits=self._review.edits_of(first_hit))
        return diagnostic

    def _limits(self) -> tuple[Limit, ...]:
        """Return the first draft's uses that some releases lack, if the run asks for them."""
        if not self._options.ranges:
            return ()
        draft = self._first_draft
        limits = []
        for limit in draft.language.limits(draft.unit):
            start, _ = draft.source.host_range(limit.span)
            limits.append(limit._replace(line=start.line))
        return tuple(limits)

    def _identity(self, hit: Hit) -> FixPlace:
        return FixPlace(hit.rule.name, self._span_in_first_draft(hit.finding.span).start)

    def _span_in_first_draft(self, span: Span) -> Span:
        """Map a span of the latest draft back through all the passes."""
        for undo in reversed(self._undos):
            span = undo(span)
        return span


def _length_of_call(hit: Hit) -> int:
    """Return the length in bytes of the call that a hit is about, or 0 if it is about no call."""
    if hit.finding.subject != "call":
        return 0
    start, end = hit.finding.extent or hit.finding.span
    return end - start
