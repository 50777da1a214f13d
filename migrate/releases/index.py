"""What the index says of a name, a module, a keyword, a header or a macro, in each torch release.

Dotted names start with `torch`, and `torch.Tensor.add_` names a method. A release is in neither
half of a `Presence` where the index cannot tell. docs/release-index.md says how it is built.
Inside this package, a *mask* is a set of releases with one bit for each.
"""

from collections.abc import Collection
from functools import cache

from migrate.core.version import TorchVersion
from migrate.releases import hints, walk
from migrate.releases.facts import ANY_KEYWORD, HEADERS, ITSELF, MACROS, Kind, details_of
from migrate.releases.hardware.vendors import has_vendor_word
from migrate.releases.parameters import Binding, Result, Signature
from migrate.releases.sets import (
    EVERY_BIT,
    NEWEST,
    NEWEST_BIT,
    UNKNOWN,
    Presence,
    Releases,
    bit_of,
    from_mask,
    last_bit,
)
from migrate.releases.shards import changed_values, mask_with
from migrate.releases.signature_text import parse_result, parse_signatures

# Names


@cache
def name(dotted: str) -> Presence:
    """Return where an attribute chain, or a `from` import, works.

    A submodule counts as a member of its package, whether or not `import torch` loads it.
    """
    resolved = walk.resolve(dotted)
    return _presence(resolved.present, resolved.absent)


@cache
def module(dotted: str) -> Presence:
    """Return where `import dotted` works, given the optional packages that the module needs."""
    resolved = walk.resolve_module(dotted)
    return _presence(resolved.present, resolved.absent)


@cache
def members(dotted: str) -> Collection[str]:
    """Return the members of a module or a class in the newest release, sorted."""
    return tuple(sorted(walk.members(dotted, NEWEST_BIT)))


@cache
def members_ever(dotted: str) -> frozenset[str]:
    """Return the members that a module or a class has in any release."""
    return frozenset(walk.members(dotted, EVERY_BIT))


def is_same_object(first: str, second: str) -> bool:
    """Tell whether two names give one function or class in the newest release."""
    return not _newest_homes(first).isdisjoint(_newest_homes(second))


def _newest_homes(dotted: str) -> set[tuple[str, str]]:
    homes = walk.resolve(dotted).homes
    return {(home.owner, home.member) for home in homes if home.mask & NEWEST_BIT}


@cache
def stubs(dotted: str) -> Releases:
    """Return where a name exists only to raise: `hasattr` passes, and a call fails."""
    raising = from_mask(walk.resolve(dotted).mask_at_home(Kind.STUB))
    # A stub can hide a module that works, as autograd.variable does.
    return raising - module(dotted).present


@cache
def deprecated(dotted: str) -> Releases:
    """Return where importing, reading or calling a name warns, whatever the arguments."""
    resolved = walk.resolve(dotted)
    return from_mask(resolved.warns | resolved.mask_at_home(Kind.CALL_WARNS))


def warns_when_read(dotted: str) -> Releases:
    """Return where a name warns even if it is not called."""
    return from_mask(walk.resolve(dotted).warns)


@cache
def is_config(dotted: str) -> bool:
    """Tell whether it is a config module, or a section of one, where assigning a new key raises.

    The newest release that has `dotted` decides.
    """
    resolved = walk.resolve(dotted)
    latest = last_bit(resolved.present)
    for owner, mask in resolved.owners.items():
        if mask_with(owner, ITSELF, Kind.CONFIG) & mask & latest:
            return True
    return False


@cache
def moved_to(dotted: str) -> str | None:
    """Guess the newest release's name for one that is gone. It is good only as a hint."""
    return hints.moved_name(dotted)


@cache
def public_twin(dotted: str) -> str | None:
    """Return a public name for the very same object as a private one, in the newest release."""
    return hints.public_name(dotted)


# Calls


@cache
def keyword(dotted: str, keyword: str) -> Presence:
    """Return where a function, or a class's constructor, takes `keyword`.

    It is unknown in a release that lacks `dotted` itself: `name` answers for that.
    """
    present = 0
    absent = 0
    for fact, mask in walk.resolve(dotted).facts_at_home(Kind.FUNCTION, Kind.CLASS):
        taken = fact.detail.split()
        if keyword in taken:
            present |= mask
        elif ANY_KEYWORD not in taken:
            absent |= mask
    # A method's receiver is not among the listed keywords, and a vendor's build may add its own.
    if keyword in ("self", "cls") or has_vendor_word(keyword):
        absent = 0
    return _presence(present, absent)


def keywords(dotted: str, release: TorchVersion = NEWEST) -> Collection[str]:
    """Return the keywords that a function is known to take in one release, sorted."""
    taken = set()
    for fact, mask in walk.resolve(dotted).facts_at_home(Kind.FUNCTION, Kind.CLASS):
        if mask & bit_of(release):
            taken.update(fact.detail.split())
    return sorted(word for word in taken if word.isidentifier())


@cache
def signatures(dotted: str, release: TorchVersion) -> tuple[Signature, ...]:
    """Return the overloads of a function, a method, or a class's constructor.

    They come in the order in which torch tries them, with the deprecated ones last. A method's
    receiver is left out. The result is empty if they are not known, or `release` lacks the name.
    """
    text = _detail(walk.resolve(dotted).homes, Kind.SIGNATURES, release)
    if text is None:
        return _signatures_of_inherited_init(dotted, release)
    overloads = parse_signatures(text)
    if binding(dotted, release) in (None, Binding.STATIC):
        return overloads
    return tuple(signature.without_receiver() for signature in overloads)


@cache
def binding(dotted: str, release: TorchVersion) -> Binding | None:
    """Say whether a method is a plain, a class or a static one. None if it is no known method."""
    text = _detail(walk.resolve(dotted).places, Kind.BINDING, release)
    return None if text is None else Binding(text)


@cache
def returns(dotted: str, release: TorchVersion) -> Result | None:
    """Return what every call of an operator gives, or what a tensor's property is.

    It is None if that is not known, or depends on the overload, as with `torch.max`. Each of the
    `signatures` then has a result of its own.
    """
    resolved = walk.resolve(dotted)
    text = _detail([*resolved.homes, *resolved.places], Kind.RESULT, release)
    return None if text is None else parse_result(text)


# Classes


@cache
def bases(dotted: str, release: TorchVersion) -> tuple[str, ...]:
    """Return the classes that a class inherits from, nearest first; none if that is not known.

    Each has its usual name, such as `torch.nn.Module`, `typing.Generic` or `builtins.dict`.
    `object` is left out, and so is a base that has no name that a user could write.
    """
    text = _detail(walk.resolve(dotted).homes, Kind.MRO, release)
    return tuple(text.split()) if text else ()


@cache
def is_subclass(dotted: str, base: str, release: TorchVersion) -> bool | None:
    """Tell whether a class is `base` or inherits from it, under whichever names. None if unknown.

    A class of another package is known only by the name that `bases` gives it, so the answer for
    such a `base` is never False.
    """
    if base in bases(dotted, release):
        return True
    wanted = _class_identity(base, release)
    if wanted is None:
        return None
    for ancestor in (dotted, *bases(dotted, release)):
        if _class_identity(ancestor, release) == wanted:
            return True
    are_bases_known = _detail(walk.resolve(dotted).homes, Kind.MRO, release) is not None
    return False if are_bases_known else None


@cache
def has_instance_attribute(dotted: str, attribute: str) -> Presence:
    """Return where the instances of a class have `attribute`.

    They do if it is a member of the class, or if a method of the class or of a base sets it on
    `self`. An attribute that no release had is unknown, since any code can set one. So is any
    attribute in a release that lacks the class: `name` answers for that.
    """
    member = walk.resolve(f"{dotted}.{attribute}")
    present = member.present
    all_listed = 0
    in_doubt = 0
    for owner, mask in walk.resolve(dotted).owners.items():
        all_listed |= mask_with(details_of(owner), ITSELF, Kind.CLOSED) & mask
        for holder, releases in walk.with_bases(owner, mask):
            present |= mask_with(details_of(holder), attribute, Kind.ATTRIBUTE) & releases
            in_doubt |= mask_with(details_of(holder), attribute, Kind.MAYBE) & releases
    if not present:
        return UNKNOWN
    return _presence(present, member.absent & all_listed & ~in_doubt & ~present)


# C++


@cache
def header(path: str) -> Presence:
    """Return where `#include <path>` finds one of torch's own headers, under either root."""
    return _presence_in_list(HEADERS, path)


@cache
def macro(name: str) -> Presence:
    """Return where a header defines a macro with one of torch's prefixes, such as `AT_`."""
    return _presence_in_list(MACROS, name)


@cache
def changed_headers() -> Collection[str]:
    """Return the headers that some releases have, and not all."""
    return changed_values(HEADERS)


@cache
def changed_macros() -> Collection[str]:
    """Return the macros that some releases have, and not all."""
    return changed_values(MACROS)


@cache
def moved_header(path: str) -> str | None:
    """Guess the newest release's path for a header that is gone. It is good only as a hint."""
    return hints.moved_header(path)


def _presence(present: int, absent: int) -> Presence:
    return Presence(from_mask(present), from_mask(absent))


def _detail(places: list[walk.Place], kind: Kind, release: TorchVersion) -> str | None:
    """Return the text of a fact among the details of `places` in one release, if there is one."""
    for place in places:
        in_release = place._replace(mask=place.mask & bit_of(release))
        if not in_release.mask:
            continue
        for fact, _ in in_release.details().facts(kind):
            return fact.detail
    return None


def _signatures_of_inherited_init(dotted: str, release: TorchVersion) -> tuple[Signature, ...]:
    """Return the signature of an `__init__` that is `object`'s own, and none for any other name.

    The index lists no member of `object`, but knows that such a class takes no arguments.
    """
    cls, _, member = dotted.rpartition(".")
    takes_nothing = (Signature(parameters=()),)
    if member == "__init__" and _class_identity(cls, release):
        is_listed = any(place.mask & bit_of(release) for place in walk.resolve(dotted).places)
        if not is_listed and signatures(cls, release) == takes_nothing:
            return takes_nothing
    return ()


def _class_identity(dotted: str, release: TorchVersion) -> tuple[str, str] | None:
    """Return a value that is equal for all the names of one class. None if it is no known class."""
    for home in walk.resolve(dotted).homes:
        if home.mask_with(Kind.CLASS) & bit_of(release):
            return home.owner, home.member
    return None


def _presence_in_list(owner: str, member: str) -> Presence:
    """Return where a header or a macro is. `owner` is HEADERS or MACROS."""
    present = mask_with(owner, member, Kind.VALUE)
    if not present:
        return UNKNOWN  # projects, vendors and build flags add their own
    if has_vendor_word(member):
        return _presence(present, absent=0)
    possible = mask_with(owner, member, Kind.VALUE, Kind.MAYBE)
    return _presence(present, mask_with(owner, ITSELF, Kind.EXTENSIBLE) & ~possible)
