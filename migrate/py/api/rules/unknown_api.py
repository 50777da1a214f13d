"""A name or a keyword that no release of torch had."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches

from migrate.core.finding import Finding
from migrate.py.api.breaks import Break, Kind, breaks
from migrate.py.model.unit import PyUnit
from migrate.releases import index


def find(unit: PyUnit) -> Iterator[Finding]:
    for broken in breaks(unit, Kind.UNKNOWN):
        yield broken.finding(unit, _message(broken))


def _message(broken: Break) -> str:
    """Say which keyword, module or member torch lacks, and suggest a similar one."""
    name = broken.name
    if keyword := broken.prerequisite.keyword:
        return f"{name} takes no {keyword}=" + _suggestion(keyword, index.keywords(name))
    if broken.release in index.name(name).present:
        return f"{name} is not a module, so it cannot be imported as one"
    owner, _, member = name.rpartition(".")
    return f"{owner} has no {member}" + _suggestion(member, index.members(owner))


def _suggestion(word: str, choices: Collection[str]) -> str:
    """Return the end of a message that names the nearest choice. It is empty if none is near."""
    # Of a class and a module with one name, the one that starts like the word comes last, and wins.
    ordered = sorted(choices, key=lambda choice: choice[0] == word[0])
    by_lower_case = {choice.lower(): choice for choice in ordered}
    close = get_close_matches(word.lower(), by_lower_case, n=1, cutoff=0.75)
    return f"; did you mean {by_lower_case[close[0]]}?" if close else ""
