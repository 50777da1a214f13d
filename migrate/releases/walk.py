"""Following a dotted name through the index, in every release at once.

An *owner* is a module or a class. A *mask* is a set of releases, with one bit for each. The *home*
of a function or a class is the one member at which the index describes it.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from types import FunctionType
from typing import NamedTuple

from migrate.releases.facts import ITSELF, Fact, Kind, class_owner, details_of, is_class_owner
from migrate.releases.hardware.vendors import has_vendor_word
from migrate.releases.sets import EVERY_BIT
from migrate.releases.shards import facts_of, listed_members, mask_with

# What Python gives to every module, class and function. The index leaves these out.
_OF_MODULES = frozenset({
    "__builtins__", "__cached__", "__dict__", "__doc__", "__file__", "__loader__", "__name__",
    "__package__", "__spec__", "__annotations__", "__warningregistry__", *dir(object),
})  # fmt: skip
_OF_CLASSES = frozenset(dir(type))
_OF_FUNCTIONS = frozenset({*dir(FunctionType), "__wrapped__"})

_EXISTS = (Kind.VALUE, Kind.FUNCTION, Kind.CLASS, Kind.MODULE, Kind.IMPORT, Kind.SEE)


class Place(NamedTuple):
    """A member of an owner, in the releases of a mask."""

    owner: str
    member: str
    mask: int

    def mask_with(self, *kinds: Kind) -> int:
        """Return those of the releases in which the member has a fact of one of these kinds."""
        return mask_with(self.owner, self.member, *kinds) & self.mask

    def facts(self, *kinds: Kind) -> Iterator[tuple[Fact, int]]:
        """Yield each fact of these kinds, with those of the releases in which it is true."""
        for fact, mask in facts_of(self.owner, self.member).items():
            if fact.kind in kinds and mask & self.mask:
                yield fact, mask & self.mask

    def details(self) -> "Place":
        """Return the place where the member's signatures and the like are kept."""
        return self._replace(owner=details_of(self.owner))


@dataclass
class Resolved:
    """What a dotted name is. Every number is a mask of releases."""

    present: int = 0
    absent: int = 0
    warns: int = 0  # reading it warns, or reading something on the way to it
    opaque: int = 0  # it is a value, and may have members that `owners` do not list
    function: int = 0  # it is a function
    has_vendor_word: bool = False  # in any of its parts
    places: list[Place] = field(default_factory=list)  # where Python finds its last part
    homes: list[Place] = field(default_factory=list)  # if it is a function or a class
    # If it is a module or a class, the owners that list its members.
    owners: defaultdict[str, int] = field(default_factory=lambda: defaultdict(int))

    def facts_at_home(self, *kinds: Kind) -> Iterator[tuple[Fact, int]]:
        """Yield each fact of these kinds about the function or class itself, with its mask."""
        for home in self.homes:
            yield from home.facts(*kinds)

    def mask_at_home(self, kind: Kind) -> int:
        """Return the releases in which the function or class itself has a fact of this kind."""
        mask = 0
        for home in self.homes:
            mask |= home.mask_with(kind)
        return mask


@cache
def resolve(dotted: str) -> Resolved:
    """Return what the attribute chain, or `from` import, `dotted` gives."""
    prefix, _, member = dotted.rpartition(".")
    if not prefix:
        return _resolve_package(dotted)
    parent = resolve(prefix)
    is_vendors = parent.has_vendor_word or has_vendor_word(member)
    resolved = Resolved(warns=parent.warns, has_vendor_word=is_vendors)

    unsure = parent.opaque
    if member in _OF_FUNCTIONS:
        # A function can hide a module of its name. Then only a function's own members are in doubt.
        unsure |= parent.function
    searched = 0
    for owner, mask in parent.owners.items():
        searched |= mask
        for place in _search_order(owner, member, mask):
            unsure |= place.mask_with(Kind.MAYBE)
            _add_member(place, resolved)
        given_by_python = _OF_CLASSES if is_class_owner(owner) else _OF_MODULES
        if member in given_by_python:
            resolved.present |= mask
        unsure |= mask & ~_would_list(owner, member)

    resolved.absent = parent.absent
    if not is_vendors:
        resolved.absent |= searched & ~unsure & ~resolved.present
    resolved.warns &= resolved.present
    return resolved


@cache
def resolve_module(dotted: str) -> Resolved:
    """Return what `import dotted` gives."""
    prefix, _, member = dotted.rpartition(".")
    if not prefix:
        return _resolve_package(dotted)
    parent = resolve_module(prefix)
    is_vendors = parent.has_vendor_word or has_vendor_word(member)
    resolved = Resolved(absent=parent.absent, has_vendor_word=is_vendors)
    for owner, mask in parent.owners.items():
        place = Place(owner, member, mask)
        for fact, releases in place.facts(Kind.IMPORT):
            resolved.present |= releases
            resolved.owners[fact.detail or f"{owner}.{member}"] |= releases
        if not is_vendors:
            lacking = mask & ~place.mask_with(Kind.IMPORT, Kind.MAYBE)
            resolved.absent |= lacking & _would_list(owner, member)
    return resolved


def with_bases(owner: str, mask: int) -> Iterator[tuple[str, int]]:
    """Yield `owner`, and each owner that it inherits from, with the releases in which it does."""
    yield owner, mask
    for fact, releases in Place(owner, ITSELF, mask).facts(Kind.BASES):
        for base in fact.detail.split():
            yield base, releases


def members(dotted: str, mask: int) -> set[str]:
    """Return the members that a module or a class has, or inherits, in any release of `mask`."""
    names = set()
    for owner, is_owner in resolve(dotted).owners.items():
        for holder, releases in with_bases(owner, is_owner & mask):
            for member in listed_members(holder):
                if mask_with(holder, member, *_EXISTS) & releases:
                    names.add(member)
    return names


def _resolve_package(package: str) -> Resolved:
    """Resolve a name without a dot. Of any package but torch, nothing is known."""
    resolved = Resolved()
    if package == "torch":
        resolved.present = EVERY_BIT
        resolved.owners[package] = EVERY_BIT
    return resolved


def _search_order(owner: str, member: str, mask: int) -> Iterator[Place]:
    """Yield where Python looks for `member`: in `owner`, then in its bases until one has it."""
    own = Place(owner, member, mask)
    yield own
    not_own = mask & ~own.mask_with(*_EXISTS)
    for fact, still_missing in Place(owner, ITSELF, not_own).facts(Kind.BASES):
        for base in fact.detail.split():
            inherited = Place(base, member, still_missing)
            yield inherited
            still_missing &= ~inherited.mask_with(*_EXISTS)
            if not still_missing:
                break


def _would_list(owner: str, member: str) -> int:
    """Return the releases in which `owner` would list `member` if it had it."""
    if is_class_owner(owner) and member.startswith("__") and member.endswith("__"):
        return 0  # these come and go with Python's version
    is_torchs_own = mask_with(owner, member, *_EXISTS) != 0
    if is_torchs_own:
        return mask_with(owner, ITSELF, Kind.CLOSED, Kind.EXTENSIBLE)
    return mask_with(owner, ITSELF, Kind.CLOSED)


def _add_member(place: Place, resolved: Resolved) -> None:
    """Add to `resolved` what the member at `place` is."""
    resolved.warns |= place.mask_with(Kind.ACCESS_WARNS)
    for (kind, detail), mask in place.facts(*_EXISTS):
        resolved.present |= mask
        here = Place(place.owner, place.member, mask)
        resolved.places.append(here)
        if kind is Kind.SEE:
            owner, _, member = detail.partition(" ")
            home = Place(owner, member or place.member, mask)
            for fact, releases in home.facts(Kind.FUNCTION, Kind.CLASS):
                _add_home(fact.kind, home._replace(mask=releases), resolved)
        elif kind in (Kind.MODULE, Kind.IMPORT):
            resolved.owners[detail or f"{place.owner}.{place.member}"] |= mask
        elif kind is Kind.VALUE:
            resolved.opaque |= mask
        else:
            _add_home(kind, here, resolved)


def _add_home(kind: Kind, home: Place, resolved: Resolved) -> None:
    """Add to `resolved` that it is the function or the class that is described at `home`."""
    resolved.homes.append(home)
    if kind is Kind.CLASS:
        resolved.owners[class_owner(home.owner, home.member)] |= home.mask
    else:
        resolved.function |= home.mask
