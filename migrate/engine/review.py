"""Running the rules on one draft, and putting what they find into words and positions."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from migrate.core.catalogue import Rule, rules
from migrate.core.edit import Edit, Span
from migrate.core.finding import Finding, Fix, Level
from migrate.core.results import Diagnostic, Fingerprint
from migrate.core.source import UneditableStringError
from migrate.core.version import Target
from migrate.engine.draft import Draft
from migrate.engine.fingerprints import fingerprint
from migrate.engine.languages import logic_of
from migrate.engine.prefilter import triggered
from migrate.engine.previews import preview
from migrate.engine.suppressions import Suppressions


class Found(NamedTuple):
    rule: Rule
    finding: Finding
    draft: Draft
    fingerprint: Fingerprint
    allowed: Fix | None  # its fix, if the run's options allow that


@dataclass(frozen=True, eq=False)
class Review:
    language: str
    rules: Sequence[Rule]
    target: Target
    unsafe_fixes: bool
    previews: bool
    errors_only: frozenset[str] = frozenset()

    def find(self, draft: Draft) -> list[Found]:
        """The findings that no comment suppresses."""
        suppressions, code = Suppressions(draft), draft.source.code
        implied = draft.language.implied(code, draft.unit.context)
        running = list(triggered(self.rules, code + implied))
        pairs = [
            (rule, finding)
            for rule in running
            if not rule.is_about_suppressions
            for finding in logic_of(rule).find(draft.unit)
            if not suppressions.hides(rule.name, finding)
            and (finding.level is Level.ERROR or rule.name not in self.errors_only)
        ]
        for rule in (rule for rule in running if rule.is_about_suppressions):
            enabled = {rule.name for rule in self.rules}
            unused = suppressions.unused(enabled, enabled >= _checked_by_default(self.language))
            pairs += [
                (rule, unneeded)
                for unneeded in unused
                if not suppressions.names(rule.name, unneeded)
            ]
        return [
            Found(
                rule, finding, draft, fingerprint(rule, finding, draft), self._allowed(finding.fix)
            )
            for rule, finding in pairs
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
            span=span,
            start=start,
            end=end,
            excerpt=shown_in.source.excerpt(span),
            fingerprint=found.fingerprint,
            needs=fix.since if fix else None,
            condition=fix.condition if fix else None,
            held_by=self.target.blocker(fix.since) if fix else None,
            applicable=found.allowed is not None,
            compat_ops=fix.compat_ops if fix else (),
            outgrown=finding.outgrown,
            edits=self.edits_of(found) if found.draft is shown_in else (),
            preview=preview(fix, found.draft.source.lines) if fix and self.previews else (),
        )

    def edits_of(self, found: Found) -> tuple[Edit, ...]:
        """The edits of its fix, in the document that holds the code."""
        fix = found.finding.fix if self.previews else found.allowed
        try:
            return tuple(sorted(map(found.draft.source.host_edit, fix.edits))) if fix else ()
        except UneditableStringError:
            return ()

    def _allowed(self, fix: Fix | None) -> Fix | None:
        if fix is None or self.target.blocker(fix.since):
            return None
        return fix if fix.condition is None or self.unsafe_fixes else None


def _checked_by_default(language: str) -> set[str]:
    defaults = (rule for rule in rules().values() if rule.is_default and not rule.needs_raise_floor)
    return {rule.name for rule in defaults if rule.for_language(language)}


def in_order(diagnostics: Sequence[Diagnostic]) -> tuple[Diagnostic, ...]:
    return tuple(sorted(diagnostics, key=attrgetter("start", "end", "rule")))
