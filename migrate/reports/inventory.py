"""The private names that have no public twin, as a table of counts."""

import re
from collections.abc import Iterator, Sequence

from click import style

from migrate.reports.groups import Placed, grouped, place, places
from migrate.reports.names import counted, printable

RULE = "no-public-twin"
TEST_HELPERS = "torch.testing._internal"
_TEST_PATH = re.compile(r"(?i)(?<![a-z])(?:conf)?test(?:s|ing)?(?![a-z])")
_SHOWN_NAMES = 15


def is_test_helper(use: Placed) -> bool:
    """Whether a test uses torch's own test helpers, which says little about the project."""
    file, found = use
    is_helper = found.rule == RULE and found.message.startswith(TEST_HELPERS)
    return is_helper and bool(_TEST_PATH.search(file.name))


def lines(uses: Sequence[Placed], verbose: bool) -> Iterator[str]:
    """Each finding's message starts with the name."""
    by_kind = grouped(uses, lambda use: not verbose and is_test_helper(use))
    if helpers := by_kind.get(True):
        heading = f"Left {counted(len(helpers), 'use')} of {TEST_HELPERS} in tests:"
        yield f"{style(heading, bold=True)} torch's own test helpers have no public twin."
        yield from places(helpers, verbose)
    if others := by_kind.get(False):
        yield from _table(others, verbose)


def _table(uses: list[Placed], verbose: bool) -> Iterator[str]:
    from migrate.releases.twins import history  # a run without a hit needs no index

    by_name = grouped(uses, lambda use: printable(use[1].message.partition(" ")[0]))
    heading = f"Left {counted(len(uses), 'use')} of {counted(len(by_name), 'private name')}:"
    yield f"{style(heading, bold=True)} there is no public twin that migrate knows."
    names = sorted(by_name, key=lambda name: (-len(by_name[name]), name))
    shown = names if verbose or len(names) == _SHOWN_NAMES + 1 else names[:_SHOWN_NAMES]
    digits, width = len(f"{len(by_name[names[0]]):,}"), max(map(len, shown))
    histories = {name: printable(history(name)) for name in shown}
    room = max(map(len, histories.values()))
    for name in shown:
        row = f"  {len(by_name[name]):>{digits},}  {name:{width}}  {histories[name]:{room}}"
        if verbose:
            yield row.rstrip()
            yield from (f"  {'':{digits}}  {line}" for line in places(by_name[name], verbose))
        else:
            yield f"{row}  {place(*by_name[name][0])}"
    if len(shown) < len(names):
        yield f"  and {len(names) - len(shown):,} more names (-v)"
