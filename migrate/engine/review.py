"""Running the rules on one draft, and putting what they find into words and positions."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from migrate.core.catalogue import Rule, rules
from migrate.core.edit import Span
from migrate.core.finding import Finding, Fix, Level
from migrate.core.records import record
from migrate.core.results import Diagnostic, Fingerprint
from migrate.core.version import Target
from migrate.engine.draft import Draft
from migrate.engine.fingerprints import fingerprint
from migrate.engine.languages import logic_of
from migrate.engine.previews import preview
from migrate.engine.suppressions import UNUSED_RULE, Suppressions


class Found(NamedTuple):
    rule: Rule
    finding: Finding
    draft: Draft
    fingerprint: Fingerprint
    allowed: Fix | None  # its fix, if the run's options allow that


@record
class Review:
    language: str
    rules: Sequence[Rule]
    target: Target
    unsafe_fixes: bool
    previews: bool

    def find(self, draft: Draft, only: Collection[str] | None = None) -> list[Found]:
        """The findings that no comment suppresses. Rules outside `only` are known to have none."""
        suppressions, code = Suppressions(draft), draft.source.code
        chosen = (
            r for r in self.rules if only is None or r.name in only or not suppressions.is_empty
        )
        pairs = [
            (rule, finding)
            for rule in chosen
            if rule.name != UNUSED_RULE and rule.is_triggered_by(code)
            for finding in logic_of(rule).find(draft.unit)
            if not suppressions.hides(rule.name, finding)
        ]
        enabled = {rule.name for rule in self.rules}
        if UNUSED_RULE in enabled:
            defaults = (r for r in rules().values() if r.reads(self.language) and r.is_default)
            unused = suppressions.unused(enabled, all(each.name in enabled for each in defaults))
            pairs += [
                (rules()[UNUSED_RULE], each)
                for each in unused
                if not suppressions.names(UNUSED_RULE, each)
            ]
        return [
            Found(rule, each, draft, fingerprint(rule, each, draft), self._allowed(each.fix))
            for rule, each in pairs
        ]

    def diagnose(self, found: Found, shown_in: Draft, span: Span) -> Diagnostic:
        finding, fix = found.finding, found.finding.fix
        withheld = fix is not None and not found.allowed and finding.level is Level.WARNING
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
            held_by=self.target.blocker(fix.since) if fix else None,
            applicable=found.allowed is not None,
            compat_op=fix.compat_op if fix else None,
            preview=preview(fix, found.draft.source.lines) if fix and self.previews else (),
        )

    def _allowed(self, fix: Fix | None) -> Fix | None:
        if fix is None or self.target.blocker(fix.since):
            return None
        return fix if fix.condition is None or self.unsafe_fixes else None


def in_order(diagnostics: Sequence[Diagnostic]) -> tuple[Diagnostic, ...]:
    return tuple(sorted(diagnostics, key=lambda each: (each.start, each.end, each.rule)))
