"""The lines of a summary about the findings that the run leaves, and how to get each mended.

A fix is held back if it needs a newer torch than the project supports. It is unsafe if it is right
only under a condition that the user has to check.
"""

from collections import Counter
from collections.abc import Iterator

from click import style

from migrate.core.finding import Level
from migrate.core.results import RunResult
from migrate.reports.findings import FileFinding, all_findings, group_by, torch_needed_by
from migrate.reports.text.inventory import INVENTORY_RULE, inventory_lines
from migrate.reports.text.places import cause_of, count_subjects, place_lines
from migrate.reports.text.suggestions import (
    compat_options,
    describe_options,
    fixable_with_compat,
    how_to_pass,
    need_several_modules,
    options_to_fix,
)
from migrate.reports.wording import counted, describe_bound, printable

_SHOWN_REASONS = 10


def note_lines(result: RunResult, verbose: bool) -> Iterator[str]:
    """Yield the notes in groups. What the user can act on goes last, nearest to the prompt."""
    inventory = []
    without_fix = []
    with_safe_fix = []
    unsafe = []
    unsafe_and_held_back = []
    held_back = []
    for finding in _left_by(result):
        diagnostic = finding.diagnostic
        if diagnostic.level is not Level.NOTE:
            continue
        if diagnostic.rule == INVENTORY_RULE:
            inventory.append(finding)
        elif finding.is_held_back and diagnostic.condition:
            unsafe_and_held_back.append(finding)
        elif finding.is_held_back:
            held_back.append(finding)
        elif not finding.has_fix:
            without_fix.append(finding)
        elif diagnostic.condition:
            unsafe.append(finding)
        else:
            with_safe_fix.append(finding)

    yield from inventory_lines(inventory, verbose)
    yield from _plain_note_lines(without_fix + with_safe_fix, verbose)
    yield from _unsafe_lines(result, unsafe + unsafe_and_held_back, verbose)
    yield from _held_back_lines(result, held_back, verbose)


def failure_lines(result: RunResult) -> Iterator[str]:
    """Yield the count of the errors and warnings that are left, and what mends how many of them."""
    failures = [finding for finding in _left_by(result) if finding.diagnostic.level > Level.NOTE]
    if not failures:
        return
    automatic = _shown_with_automatic_fix(result)
    yield style(f"Left {count_by_level(failures + automatic)}, shown above.", bold=True)
    if automatic:
        yield f"  {_count_and_have(len(automatic))} an automatic fix."

    fixable = [finding for finding in failures if finding.has_fix]
    untrusted = [finding for finding in failures if finding.needs_trust]
    unfixable_count = len(failures) - len(fixable) - len(untrusted)
    if (automatic or fixable or untrusted) and unfixable_count:
        yield f"  {_count_and_have(unfixable_count)} no automatic fix; the message says what to do."

    if untrusted:
        lead = _count_and_have(len(untrusted))
        yield f"  {lead} a fix that lets a checkpoint run code, with --trust-checkpoints."

    groups = group_by(fixable, lambda finding: (finding.diagnostic.safety, finding.is_held_back))
    for (safety, is_held_back), group in sorted(groups.items()):
        fix = "an unsafe fix" if safety == "unsafe" else "a fix"
        if is_held_back:
            fix += f" that needs torch {torch_needed_by(group)}"
        options = describe_options(options_to_fix(group))
        yield f"  {_count_and_have(len(group))} {fix}, with {options}."

    # The lines above count each finding once. This one counts some of them again.
    if with_compat := fixable_with_compat(failures):
        lead = f"Of all these, {_count_and_have(len(with_compat))}"
        if len(failures + automatic) == 1:
            lead = "It also has" if fixable else "It has"
        option = describe_options(compat_options(result, with_compat))
        way = "a safe fix through a compatibility module"
        if need_several_modules(with_compat):
            yield f"  {lead} {way} for each package, first with {option}."
        else:
            yield f"  {lead} {way}, with {option}."


def count_by_level(findings: list[FileFinding]) -> str:
    """Return a phrase such as `1 error and 2 warnings`."""
    by_level = Counter(finding.diagnostic.level for finding in findings)
    counts = [counted(by_level[level], str(level)) for level in sorted(by_level, reverse=True)]
    return " and ".join(counts)


def _left_by(result: RunResult) -> list[FileFinding]:
    """Return the findings that have no fix, or one that this run's options do not allow."""
    return [finding for finding in all_findings(result) if not finding.is_fix_allowed]


def _shown_with_automatic_fix(result: RunResult) -> list[FileFinding]:
    """Return the errors and warnings that `check` shows, and that a repair would mend."""
    if not result.is_lint:
        return []
    fixable = [finding for finding in all_findings(result) if finding.is_fix_allowed]
    return [finding for finding in fixable if finding.diagnostic.level > Level.NOTE]


def _count_and_have(count: int) -> str:
    if count == 1:
        return "1 has"
    return f"{count:,} have"


def _plain_note_lines(notes: list[FileFinding], verbose: bool) -> Iterator[str]:
    """Yield the notes that come with no option to add, by message, the commonest first."""
    by_message = group_by(notes, lambda finding: finding.diagnostic.message)
    groups = sorted(by_message.values(), key=len, reverse=True)
    hidden = []
    # To hide a single reason would save next to nothing.
    if not verbose and len(groups) > _SHOWN_REASONS + 1:
        hidden = groups[_SHOWN_REASONS:]
        groups = groups[:_SHOWN_REASONS]

    for group in groups:
        yield from _message_and_places(group, verbose)
    if hidden:
        hidden_count = sum(len(group) for group in hidden)
        heading = style(f"Left {counted(hidden_count, 'more note')}", bold=True)
        yield f"{heading} for {len(hidden):,} other reasons (-v)."


def _unsafe_lines(result: RunResult, notes: list[FileFinding], verbose: bool) -> Iterator[str]:
    """Yield the notes with an unsafe fix, each group with its condition and its options."""
    groups = group_by(notes, cause_of)
    for group in sorted(groups.values(), key=len, reverse=True):
        yield from _message_and_places(group, verbose)
        condition = group[0].diagnostic.condition or ""
        yield f"  If {printable(condition)}, {how_to_pass(result, options_to_fix(group))}."


def _held_back_lines(result: RunResult, notes: list[FileFinding], verbose: bool) -> Iterator[str]:
    """Yield the held-back fixes, by the torch that they need and the bound that rules it out."""
    groups = group_by(notes, lambda note: (note.diagnostic.needs, note.diagnostic.held_by))
    for (needed, bound), group in groups.items():
        assert bound is not None
        heading = style(f"Held back {count_subjects(group)}:", bold=True)
        yield f"{heading} the fix needs torch {needed}, and {printable(describe_bound(bound))}."
        yield from place_lines(group, verbose)
        advice = how_to_pass(result, options_to_fix(group))
        if bound.is_pin:
            yield f"  To move now, {advice}, and change that pin by hand."
        else:
            yield f"  To require torch {needed} from now on, {advice}."
        if with_compat := fixable_with_compat(group):
            advice = how_to_pass(result, compat_options(result, with_compat))
            yield f"  To move now and keep the older torch, {advice}."


def _message_and_places(group: list[FileFinding], verbose: bool) -> Iterator[str]:
    """Yield the message that a group of findings shares, and then where they are."""
    heading = style(f"Left {count_subjects(group)}:", bold=True)
    yield f"{heading} {printable(group[0].diagnostic.message)}."
    yield from place_lines(group, verbose)
