"""The *kind* of a value: as much of its type as a port needs to know."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    """A kind's `name` is the one that the table of recipes has for it."""

    name: str
    items: tuple["Kind", ...] = ()  # what a list, a pointer or a tuple holds, or a type stands for

    @property
    def item(self) -> "Kind":
        """The first of its items, or PLAIN if it has none."""
        return self.items[0] if self.items else PLAIN

    @property
    def is_torchs(self) -> bool:
        """Whether it is a value of one of torch's types, or holds one."""
        if self.name in _HOLDERS:
            return any(item.is_torchs for item in self.items)
        return self.name not in ("plain", "unused", "inferred", "type")

    @property
    def has_tensor(self) -> bool:
        """Whether it may be a tensor, or holds one."""
        if self.name in _HOLDERS:
            return any(item.has_tensor for item in self.items)
        return self in (TENSOR, UNKNOWN)

    @property
    def is_unsettled(self) -> bool:
        """Whether it is UNKNOWN or UNUSED. So is then what it holds or points to."""
        return self in (UNKNOWN, UNUSED)

    @property
    def is_inferred(self) -> bool:
        """Whether it is `auto` or a template's parameter, or holds such a one."""
        return self == INFERRED or any(item.is_inferred for item in self.items)


_HOLDERS = ("list", "pointer", "tuple", "function")

PLAIN = Kind("plain")  # anything that is not torch's, or that a port never touches
UNKNOWN = Kind("unknown")  # torch's in some uses, and something else in others
UNUSED = Kind("unused")  # a parameter of a macro or template that nothing calls
INFERRED = Kind("inferred")  # the type `auto`, or a template's parameter
TENSOR = Kind("tensor")
SIZES = Kind("sizes")
DTYPE = Kind("dtype")
DEVICE = Kind("device")
DEVICE_TYPE = Kind("device_type")
OPTIONS = Kind("options")


def list_of(item: Kind) -> Kind:
    return Kind("list", (item,))


def pointer_to(item: Kind) -> Kind:
    """Return the kind of a pointer, an iterator or an optional."""
    return Kind("pointer", (item,))


def type_of(value: Kind) -> Kind:
    """Return the kind of a type's name, whose values have the kind `value`."""
    return Kind("type", (value,))


def plain_if_inferred(kind: Kind) -> Kind:
    """Return the kind of a cast's result. That of a cast to a template's parameter is PLAIN."""
    return PLAIN if kind.is_inferred else kind


def item_of(kind: Kind) -> Kind:
    """Return the kind of what a pointer points to, or of what a loop over a list gets."""
    return kind if kind.is_unsettled else kind.item


def named_kind(name: str) -> Kind:
    """Return the kind that a section of the table of recipes is for."""
    compound = {
        "tensors": list_of(TENSOR),
        "optional_tensor": pointer_to(TENSOR),
        "optional_device": pointer_to(DEVICE),
        "two_tensors": Kind("tuple", (TENSOR, TENSOR)),
    }
    return compound.get(name, Kind(name))


def common_kind(kinds: Iterable[Kind]) -> Kind:
    """Return the kind of something that may be any of `kinds`."""
    distinct = set(kinds) - {UNUSED}
    if not distinct:
        return UNUSED
    if len(distinct) == 1:
        return distinct.pop()
    if any(kind.is_torchs for kind in distinct):
        return UNKNOWN
    return PLAIN


def converted_kind(kinds: Iterable[Kind]) -> Kind:
    """Return the kind that several values convert to, as the two sides of `a ? b : c` do.

    There a value that is not torch's, such as `{}` or `std::nullopt`, takes the others' type.
    """
    torchs = [kind for kind in kinds if kind.is_torchs]
    return common_kind(torchs) if torchs else PLAIN
