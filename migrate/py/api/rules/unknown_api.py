"""A name or a keyword that no release of torch had."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches

from migrate.core.finding import Finding
from migrate.py.api.breaks import Kind, breaks
from migrate.py.model.unit import PyUnit
from migrate.releases import index


def find(unit: PyUnit) -> Iterator[Finding]:
    for found in breaks(unit, Kind.UNKNOWN):
        owner, _, last = found.name.rpartition(".")
        if keyword := found.need.keyword:
            message = f"{found.name} takes no {keyword}="
            close = _nearest(keyword, index.keywords(found.name))
        elif found.release in index.name(found.name).present:
            message, close = f"{found.name} is not a module, so it cannot be imported as one", None
        else:
            message, close = f"{owner} has no {last}", _nearest(last, index.members(owner))
        yield found.finding(unit, f"{message}; did you mean {close}?" if close else message)


def _nearest(word: str, choices: Collection[str]) -> str | None:
    # Of a class and a module with one name, the one that starts like the word comes last, and wins.
    ordered = sorted(choices, key=lambda choice: choice[0] == word[0])
    by_lower = {choice.lower(): choice for choice in ordered}
    close = get_close_matches(word.lower(), by_lower, n=1, cutoff=0.75)
    return by_lower[close[0]] if close else None
