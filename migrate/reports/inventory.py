"""The private names that have no public twin, as a table of counts."""

from collections.abc import Iterator, Sequence

from click import style

from migrate.reports.names import counted, printable

RULE = "no-public-twin"
_SHOWN_NAMES = 15


def inventory(uses: Sequence[tuple[str, str]], verbose: bool) -> Iterator[str]:
    """`uses` holds each finding's message, which starts with the name, and its place."""
    places: dict[str, list[str]] = {}
    for message, place in uses:
        places.setdefault(printable(message.partition(" ")[0]), []).append(place)
    if not places:
        return
    heading = f"Left {counted(len(uses), 'use')} of {counted(len(places), 'private name')}:"
    yield f"{style(heading, bold=True)} there is no public twin that migrate knows."
    names = sorted(places, key=lambda name: (-len(places[name]), name))
    shown = names if verbose or len(names) == _SHOWN_NAMES + 1 else names[:_SHOWN_NAMES]
    digits, width = len(f"{len(places[names[0]]):,}"), max(map(len, shown))
    for name in shown:
        row = f"  {len(places[name]):>{digits},}  {name:{width}}"
        if verbose:
            yield row.rstrip()
            yield from (f"  {'':{digits}}    {each}" for each in dict.fromkeys(places[name]))
        else:
            yield f"{row}  {places[name][0]}"
    if len(shown) < len(names):
        yield f"  and {len(names) - len(shown):,} more names (-v)"
