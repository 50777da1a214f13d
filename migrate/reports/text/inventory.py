"""The inventory: a count of the project's uses of private torch names that have no public name.

They are the findings of one rule, and each of their messages starts with the private name.
"""

import re
from collections.abc import Iterator, Sequence

from click import style

from migrate.reports.findings import FileFinding, group_by
from migrate.reports.text.places import describe_place, place_lines
from migrate.reports.wording import counted, printable

INVENTORY_RULE = "no-public-twin"
TEST_HELPERS = "torch.testing._internal"
# Matches `tests/a.py`, `a_test.py` and `conftest.py`, but not `latest.py`.
_TEST_PATH = re.compile(r"(?i)(?<![a-z])(?:conf)?test(?:s|ing)?(?![a-z])")
_SHOWN_NAMES = 15


def is_test_helper_in_a_test(finding: FileFinding) -> bool:
    """Tell whether a test uses torch's own test helpers, which says little about the project."""
    return (
        finding.diagnostic.rule == INVENTORY_RULE
        and finding.diagnostic.message.startswith(TEST_HELPERS)
        and _TEST_PATH.search(finding.file.name) is not None
    )


def inventory_lines(uses: Sequence[FileFinding], verbose: bool) -> Iterator[str]:
    """Yield a table of the private names. Unless `verbose`, the test helpers share one entry."""
    test_helpers = []
    others = []
    for use in uses:
        if not verbose and is_test_helper_in_a_test(use):
            test_helpers.append(use)
        else:
            others.append(use)

    if test_helpers:
        heading = f"Left {counted(len(test_helpers), 'use')} of {TEST_HELPERS} in tests:"
        yield f"{style(heading, bold=True)} torch's own test helpers have no public names."
        yield from place_lines(test_helpers, verbose)
    if others:
        yield from _table(others, verbose)


def _table(uses: list[FileFinding], verbose: bool) -> Iterator[str]:
    """Yield a heading, and for each name its count, the releases that have it, and a place."""
    from migrate.releases.replacements import history  # a run without a hit needs no index

    by_name = group_by(uses, _private_name)
    heading = f"Left {counted(len(uses), 'use')} of {counted(len(by_name), 'private name')}:"
    yield f"{style(heading, bold=True)} migrate knows no public name to use instead."

    names = sorted(by_name, key=lambda name: (-len(by_name[name]), name))
    shown = names
    # To hide a single name would save no line.
    if not verbose and len(names) > _SHOWN_NAMES + 1:
        shown = names[:_SHOWN_NAMES]

    counts = {name: f"{len(by_name[name]):,}" for name in shown}
    histories = {name: printable(history(name)) for name in shown}
    count_width = max(len(count) for count in counts.values())
    name_width = max(len(name) for name in shown)
    history_width = max(len(text) for text in histories.values())
    for name in shown:
        row = f"  {counts[name]:>{count_width}}  {name:{name_width}}"
        row += f"  {histories[name]:{history_width}}"
        if verbose:
            yield row.rstrip()
            for line in place_lines(by_name[name], verbose):
                yield f"  {' ' * count_width}  {line}"
        else:
            yield f"{row}  {describe_place(by_name[name][0])}"
    if len(shown) < len(names):
        yield f"  and {len(names) - len(shown):,} more names (-v)"


def _private_name(use: FileFinding) -> str:
    first_word = use.diagnostic.message.partition(" ")[0]
    return printable(first_word)
