"""Running the rules on one draft of a file, and turning their findings into diagnostics.

A rule returns a finding. A diagnostic adds its line and column, and whether its fix applies.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from migrate.core.catalogue import Rule, rules
from migrate.core.edit import Edit, Span, splice
from migrate.core.finding import Finding, Fix, Level
from migrate.core.lines import Lines, decode
from migrate.core.results import Diagnostic, Fingerprint, Hunk
from migrate.core.source import UneditableStringError
from migrate.core.version import Bound, Target
from migrate.engine.draft import Draft
from migrate.engine.evidence import with_any_doubt
from migrate.engine.fingerprints import fingerprint
from migrate.engine.languages import logic_of
from migrate.engine.prefilter import triggered
from migrate.engine.suppressions import Suppressions

_MOST_LINES_WITHIN_A_HUNK = 4  # between two edits; further apart, they are previewed separately


class Hit(NamedTuple):
    """A finding, with the rule that made it and the draft that its offsets count in."""

    rule: Rule
    finding: Finding
    draft: Draft
    fingerprint: Fingerprint
    allowed_fix: Fix | None  # None if it has no fix, or the run's options withhold it


@dataclass(frozen=True, eq=False)
class Review:
    """The rules to run on a file, and the options that decide which of their fixes are allowed."""

    language: str
    rules: Sequence[Rule]
    target: Target
    unsafe_fixes: bool
    previews: bool  # give each diagnostic its edits and a diff of them, even if they are withheld
    errors_only: frozenset[str] = frozenset()  # the rules whose warnings and notes are dropped
    # A finding of this level or above is fixed even if the oldest supported torch lacks the result.
    # So then is a warning of a likely break.
    floor_waived_from: Level | None = None

    def find(self, draft: Draft) -> list[Hit]:
        """Run the rules, and return the findings that no comment suppresses."""
        suppressions = Suppressions(draft)
        code = draft.source.code
        implied_triggers = draft.language.implied(draft.document.text, draft.unit.context)
        running = list(triggered(self.rules, code + implied_triggers))
        hits = []
        for rule in running:
            if not rule.is_about_suppressions:
                hits += self._run_rule(rule, draft, suppressions)
        # Only now is it known which suppressions hide nothing.
        for rule in running:
            if rule.is_about_suppressions:
                hits += self._check_suppressions(rule, draft, suppressions)
        return hits

    def diagnose(self, hit: Hit, shown_in: Draft, span: Span) -> Diagnostic:
        """Describe a hit as lying at `span` of `shown_in`, which need not be its own draft."""
        finding = hit.finding
        fix = finding.fix
        level = finding.level
        if fix and not hit.allowed_fix and level is Level.WARNING and not finding.is_harmful:
            level = Level.NOTE  # nobody is asked to change working code while its fix is withheld
        edits: tuple[Edit, ...] = ()
        if hit.draft is shown_in:
            edits = self.edits_of(hit)
        preview: tuple[Hunk, ...] = ()
        if fix and self.previews:
            preview = _preview(fix, hit.draft.source.lines)
        stops_loading = level is Level.ERROR
        if stops_loading:
            stops_loading = shown_in.language.is_run_on_loading(shown_in.unit, span)
        start, end = shown_in.source.host_range(span)
        return Diagnostic(
            rule=hit.rule.name,
            level=level,
            message=finding.message,
            subject=finding.subject,
            span=span,
            start=start,
            end=end,
            excerpt=shown_in.source.excerpt(span),
            fingerprint=hit.fingerprint,
            needs=fix.since if fix else None,
            condition=fix.condition if fix else None,
            held_by=self._blocker(finding),
            applicable=hit.allowed_fix is not None,
            compat_ops=fix.compat_ops if fix else (),
            outgrown=finding.outgrown,
            edits=edits,
            preview=preview,
            stops_loading=stops_loading,
        )

    def edits_of(self, hit: Hit) -> tuple[Edit, ...]:
        """Return a hit's fix as edits of the whole document, or nothing if it has none to show."""
        fix = hit.finding.fix if self.previews else hit.allowed_fix
        if fix is None:
            return ()
        try:
            return tuple(sorted(hit.draft.source.host_edit(edit) for edit in fix.edits))
        except UneditableStringError:
            return ()

    def _run_rule(self, rule: Rule, draft: Draft, suppressions: Suppressions) -> list[Hit]:
        """Return one rule's findings, except those that are suppressed or too mild for the run."""
        hits = []
        for finding in logic_of(rule).find(draft.unit):
            if suppressions.suppress(rule.name, finding):
                continue
            if rule.name in self.errors_only and finding.level is not Level.ERROR:
                continue
            hits.append(self._make_hit(rule, with_any_doubt(finding, draft), draft))
        return hits

    def _check_suppressions(
        self, rule: Rule, draft: Draft, suppressions: Suppressions
    ) -> list[Hit]:
        """Run the engine's own `rule`, which reports comments that are malformed or unneeded."""
        enabled = {enabled_rule.name for enabled_rule in self.rules}
        every_rule_ran = enabled >= _default_rule_names(self.language)
        hits = []
        for finding in suppressions.find_problems(enabled, every_rule_ran):
            if not suppressions.is_suppressed_by_name(rule.name, finding):
                hits.append(self._make_hit(rule, finding, draft))
        return hits

    def _make_hit(self, rule: Rule, finding: Finding, draft: Draft) -> Hit:
        allowed_fix = None
        if self._allows_fix(finding):
            allowed_fix = finding.fix
        return Hit(rule, finding, draft, fingerprint(rule, finding, draft), allowed_fix)

    def _allows_fix(self, finding: Finding) -> bool:
        """Tell whether it has a fix that the supported releases can take, and is safe enough."""
        if finding.fix is None or self._blocker(finding):
            return False
        return finding.fix.condition is None or self.unsafe_fixes

    def _blocker(self, finding: Finding) -> Bound | None:
        """Return the statement about torch that rules out a finding's fix, if there is one."""
        if finding.fix is None:
            return None
        target = self.target
        if self._waives_the_floor(finding):
            target = target._replace(floor=None)
        return target.blocker(finding.fix.since)

    def _waives_the_floor(self, finding: Finding) -> bool:
        if self.floor_waived_from is None:
            return False
        is_a_likely_break = finding.is_harmful and finding.level is Level.WARNING
        return is_a_likely_break or finding.level >= self.floor_waived_from


def in_order(diagnostics: Sequence[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Sort diagnostics by their place in the file, and then by rule."""
    return tuple(sorted(diagnostics, key=attrgetter("start", "end", "rule")))


def _default_rule_names(language: str) -> set[str]:
    """Return the rules that a plain `migrate check` runs on that language."""
    names = set()
    for rule in rules().values():
        if rule.is_default and not rule.needs_raise_floor and rule.for_language(language):
            names.add(rule.name)
    return names


def _preview(fix: Fix, lines: Lines) -> tuple[Hunk, ...]:
    """Return what one fix would do to its lines, for the reports that show it as a diff."""
    groups: list[list[Edit]] = []
    last_line = 0
    for edit in sorted(fix.edits):
        if not groups or lines.number(edit.start) > last_line + _MOST_LINES_WITHIN_A_HUNK:
            groups.append([])
        groups[-1].append(edit)
        last_line = lines.number(edit.end)
    return tuple(_hunk(group, lines) for group in groups)


def _hunk(edits: list[Edit], lines: Lines) -> Hunk:
    """Return the whole lines that sorted `edits` touch, before and after them."""
    start = lines.start(edits[0].start)
    end = lines.end(edits[-1].end)
    old = lines.text[start:end]
    new = splice(old, [Edit(edit.start - start, edit.end - start, edit.text) for edit in edits])
    return Hunk(
        before=tuple(decode(line) for line in old.splitlines()),
        after=tuple(decode(line) for line in new.splitlines()),
    )
