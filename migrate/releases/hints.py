"""Other names in the newest release: a public one, or where something seems to have gone.

A *mask* is a set of releases, with one bit for each, so `bit << 1` is the release after `bit`.
"""

from collections.abc import Iterator

from migrate.releases.facts import HEADERS, Kind, dotted_name, is_class_owner
from migrate.releases.sets import NEWEST_BIT, last_bit
from migrate.releases.shards import listed_members, mask_with, modules_listing
from migrate.releases.walk import Resolved, resolve


def is_private(dotted: str) -> bool:
    """Tell whether any part of a name starts with `_`, apart from those such as `__init__`."""
    return any(part.startswith("_") and not part.endswith("__") for part in dotted.split("."))


def public_name(dotted: str) -> str | None:
    """Return a public name for the very same object as the private `dotted`, if there is one."""
    if not is_private(dotted) or not _is_in_newest(dotted):
        return None
    for fact, mask in resolve(dotted).facts_at_home(Kind.PUBLIC_NAME):
        if mask & NEWEST_BIT:
            return fact.detail
    prefix, _, member = dotted.rpartition(".")
    if is_private(member):
        return None
    public_prefix = public_name(prefix)
    if public_prefix and _is_in_newest(f"{public_prefix}.{member}"):
        return f"{public_prefix}.{member}"
    return None


def moved_name(dotted: str) -> str | None:
    """Guess the new name of one that an earlier release had, and the newest lacks."""
    gone = resolve(dotted)
    if not gone.absent & NEWEST_BIT or not gone.present:
        return None
    for guess in _guesses(dotted, gone, last_bit(gone.present)):
        if _is_in_newest(guess):
            return public_name(guess) or guess
    return None


def moved_header(path: str) -> str | None:
    """Guess the new path of a header that an earlier release had, and the newest lacks."""
    had = mask_with(HEADERS, path, Kind.VALUE)
    if not had or had & NEWEST_BIT:
        return None
    last = last_bit(had)
    ending = "/" + path.rpartition("/")[2]
    namesakes = []
    arrived = []  # in the very release in which `path` went
    for other in listed_members(HEADERS):
        if not other.endswith(ending):
            continue
        mask = mask_with(HEADERS, other, Kind.VALUE)
        if mask & NEWEST_BIT:
            namesakes.append(other)
            if mask & (last << 1) and not mask & last:
                arrived.append(other)
    # A namesake that was there all along is another header, unless the name is rare.
    if len(namesakes) == 1:
        return namesakes[0]
    return _nearest(path, arrived, separator="/")


def _guesses(dotted: str, gone: Resolved, last: int) -> Iterator[str]:
    """Yield names that may stand for `dotted`, likeliest first. `last` is its last release."""
    prefix, _, member = dotted.rpartition(".")
    for home in gone.homes:
        if home.mask & last:
            yield dotted_name(home.owner, home.member)
    if moved_prefix := moved_name(prefix):
        yield f"{moved_prefix}.{member}"
    for renamed in (f"{prefix}._{member}", f"{prefix}.{member.removeprefix('_')}"):
        if not resolve(renamed).present & last:
            yield renamed
    is_in_class = any(is_class_owner(owner) for owner in resolve(prefix).owners)
    if not is_in_class:
        arrived = [f"{module}.{member}" for module in _new_definers(member, gone, last)]
        if nearest := _nearest(dotted, arrived, separator="."):
            yield nearest


def _new_definers(member: str, gone: Resolved, last: int) -> Iterator[str]:
    """Yield the modules that began to define a `member` of the same kind, as the old one went."""
    facts = gone.facts_at_home(Kind.FUNCTION, Kind.CLASS)
    kinds = [fact.kind for fact, mask in facts if mask & last]
    if not kinds:
        was_module = any(mask & last for mask in gone.owners.values())
        if not was_module:
            return
        kinds = [Kind.IMPORT]
    ever_since = (last << 1) | NEWEST_BIT
    for module in modules_listing(member):
        if mask_with(module, member, *kinds) & (last | ever_since) == ever_since:
            yield module


def _nearest(name: str, candidates: list[str], separator: str) -> str | None:
    """Return the candidate that shares most of its path with `name`, or None if there is none."""
    parts = set(name.split(separator))

    def distance(candidate: str) -> tuple[int, int, str]:
        others = candidate.split(separator)
        return -len(parts.intersection(others)), len(others), candidate

    return min(candidates, key=distance, default=None)


def _is_in_newest(dotted: str) -> bool:
    return bool(resolve(dotted).present & NEWEST_BIT)
