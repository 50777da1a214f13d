"""The rule loop: find, splice, check, and repeat until nothing is left to fix."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from migrate.core.catalogue import Rule, rules
from migrate.core.edit import Edit, EditSet, Span, Undo
from migrate.core.errors import MigrateError, NeedsWholeParseError, SelfCheckError
from migrate.core.finding import Finding, Level
from migrate.core.records import record
from migrate.core.results import Diagnostic, Fingerprint, Step, Survey
from migrate.core.settings import Context
from migrate.engine.draft import Draft
from migrate.engine.fingerprints import fingerprint, match
from migrate.engine.languages import FileKind, logic_of
from migrate.engine.previews import preview
from migrate.engine.suppressions import UNUSED_RULE, Suppressions

MAX_PASSES = 100
_SOME_CHANGE = b""


@record
class Outcome:
    data: bytes
    if_written: tuple[Diagnostic, ...]  # what is left is placed in the new text
    if_unwritten: tuple[Diagnostic, ...]  # everything is placed in the old text
    migrations: tuple[Step, ...]
    baselined: tuple[Fingerprint, ...]  # the baseline's entries that matched
    survey: Survey | None


class _Found(NamedTuple):
    rule: Rule
    finding: Finding
    draft: Draft
    fingerprint: Fingerprint


@record
class Rewriter:
    kind: FileKind
    rules: Sequence[Rule]
    context: Context
    unsafe_fixes: bool = False
    baseline: Sequence[Fingerprint] = ()
    fixes: bool = True  # False to see the findings of the file as it is, in one pass
    surveys: bool = False  # also collect what only the HTML report and `migrate dtypes` show
    is_only_report: bool = False  # so the new text serves only to say that there is a change

    def run(self, data: bytes) -> Outcome:
        """Migrate `data`, or raise MigrateError."""
        try:
            return self._run(data, replace(self.context, may_fold=self.is_only_report))
        except NeedsWholeParseError:
            return self._run(data, self.context)

    def _run(self, data: bytes, first_context: Context) -> Outcome:
        first = draft = Draft.of(data, self.kind, first_context)
        survey = first.unit.survey() if self.surveys else None
        undos: list[Undo] = []
        applied: list[Diagnostic] = []
        migrations: list[Step] = []

        def original(span: Span) -> Span:
            for undo in reversed(undos):
                span = undo(span)
            return span

        def as_found(each: _Found) -> Diagnostic:
            return self._diagnose(each, first, original(each.finding.span))

        # The baseline is matched once, since a fix can change the code that it knows a finding by.
        found = self._find(draft)
        matched = match([each.fingerprint for each in found], self.baseline)
        known = {(found[at].rule.name, found[at].finding.span.start) for at in matched}

        def not_known(found: list[_Found]) -> list[_Found]:
            return [
                e
                for e in found
                if not known or (e.rule.name, original(e.finding.span).start) not in known
            ]

        found = not_known(found)
        while fixable := [each for each in found if self.fixes and self._applies(each.finding)]:
            if len(undos) >= MAX_PASSES:
                raise SelfCheckError(f"the fixes did not settle in {MAX_PASSES} passes")
            if self.is_only_report and all(
                e.finding.fix and e.finding.fix.is_final for e in fixable
            ):
                everything = in_order([*applied, *map(as_found, found)])
                return Outcome(
                    _SOME_CHANGE, everything, everything, (), tuple(matched.values()), survey
                )
            # One rule per pass, so that each rule's own check sees only its own edits. Repairs
            # go first, so that a migration starts from code that works.
            rule = min((each.rule for each in fixable), key=lambda rule: rule.is_migration)
            chosen = EditSet()
            for each in fixable:
                if (
                    each.rule is rule
                    and each.finding.fix
                    and chosen.try_add(each.finding.fix.edits)
                ):
                    applied.append(as_found(each))
            old, edits = draft, chosen.edits
            while edits:
                draft = self._checked_edit(draft, rule, edits)
                undos.append(Undo(edits))
                edits = sorted(getattr(logic_of(rule), "tidy", lambda *_: ())(old.unit, draft.unit))
            if rule.is_proved:
                before = old.document.data
                if migrations and migrations[-1].after == before:
                    before = migrations.pop().before
                migrations.append(Step(before, draft.document.data))
            found = not_known(self._find(draft))

        fixed = [replace(each, fixed=True) for each in applied]
        return Outcome(
            draft.document.data,
            in_order(fixed + [self._diagnose(each, draft, each.finding.span) for each in found]),
            in_order(applied + [as_found(each) for each in found]),
            tuple(migrations),
            tuple(matched.values()),
            survey,
        )

    def _find(self, draft: Draft) -> list[_Found]:
        """The findings that no comment suppresses."""
        suppressions, code = Suppressions(draft), draft.source.code
        pairs = [
            (rule, finding)
            for rule in self.rules
            if rule.name != UNUSED_RULE and rule.is_triggered_by(code)
            for finding in logic_of(rule).find(draft.unit)
            if not suppressions.hides(rule.name, finding)
        ]
        enabled = {rule.name for rule in self.rules}
        if UNUSED_RULE in enabled:
            every_rule = {name for name, rule in rules().items() if rule.reads(self.kind.language)}
            unused = suppressions.unused(enabled, every_rule <= enabled)
            pairs += [
                (rules()[UNUSED_RULE], each)
                for each in unused
                if not suppressions.names(UNUSED_RULE, each)
            ]
        return [_Found(rule, each, draft, fingerprint(rule, each, draft)) for rule, each in pairs]

    def _applies(self, finding: Finding) -> bool:
        fix = finding.fix
        if fix is None or self.context.target.blocker(fix.since):
            return False
        return fix.condition is None or self.unsafe_fixes

    def _checked_edit(self, old: Draft, rule: Rule, edits: Sequence[Edit]) -> Draft:
        document = old.document.edited([old.source.host_edit(edit) for edit in edits])
        try:
            new = Draft(document, self.kind, self.context)
        except MigrateError as error:
            raise SelfCheckError(f"the result of {rule.name} does not parse: {error}") from None
        if Counter(old.comments()) - Counter(new.comments()):
            raise SelfCheckError(f"{rule.name} would lose a comment")
        if logic_of(rule).meaning(old.unit) != logic_of(rule).meaning(new.unit):
            raise SelfCheckError(f"{rule.name} would change what the code means")
        return new

    def _diagnose(self, found: _Found, shown_in: Draft, span: Span) -> Diagnostic:
        finding = found.finding
        fix, applicable = finding.fix, self._applies(finding)
        withheld = fix is not None and not applicable and finding.level is Level.WARNING
        start, end = shown_in.source.host_range(span)
        return Diagnostic(
            rule=found.rule.name,
            level=Level.NOTE if withheld else finding.level,
            message=finding.message,
            subject=finding.subject,
            start=start,
            end=end,
            excerpt=shown_in.source.excerpt(span),
            fingerprint=found.fingerprint,
            needs=fix.since if fix else None,
            condition=fix.condition if fix else None,
            held_by=self.context.target.blocker(fix.since) if fix else None,
            applicable=applicable,
            compat_op=fix.compat_op if fix else None,
            preview=preview(fix, found.draft.source.lines) if fix and self.surveys else (),
        )


def in_order(diagnostics: Sequence[Diagnostic]) -> tuple[Diagnostic, ...]:
    return tuple(sorted(diagnostics, key=lambda each: (each.start, each.end, each.rule)))
