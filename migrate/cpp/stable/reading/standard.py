"""The kinds that the standard library's functions and containers give, as `v.back()` does."""

from migrate.cpp.stable.reading.kinds import PLAIN, UNKNOWN, Kind, pointer_to

GIVES_ITEM = ("at", "front", "back", "top", "value", "value_or", "emplace_back", "emplace")
_GIVES_POINTER = ("begin", "end", "cbegin", "cend", "rbegin", "rend", "data", "get")
_PASSES_ON = ("move", "forward", "as_const", "ref", "cref", "exchange")
_MAKES_TUPLE = ("make_tuple", "make_pair", "tie", "forward_as_tuple")
FUNCTIONS = (*_PASSES_ON, *_MAKES_TUPLE, "make_optional", "get")


def result_of_function(name: str, position: str, arguments: list[Kind]) -> Kind:
    """Return the kind of a call of one of FUNCTIONS. `position` is the 0 in `std::get<0>(x)`."""
    if not arguments:
        return PLAIN
    if name in _MAKES_TUPLE:
        return Kind("tuple", tuple(arguments))
    if name in _PASSES_ON:
        return arguments[0]
    if name == "make_optional":
        return pointer_to(arguments[0])
    if position:
        return _item_of_tuple(arguments[0], position)
    return PLAIN


def member_of_container(container: Kind, name: str) -> Kind:
    """Return the kind of a field or a method's result, for a list, a pointer or a tuple."""
    if container.name == "tuple":
        position = {"first": "0", "second": "1"}.get(name)
        return _item_of_tuple(container, position) if position else PLAIN
    if name in GIVES_ITEM:
        return container.item
    if name in _GIVES_POINTER and container.is_torchs:
        return pointer_to(container.item)
    if name == "find" and container.is_torchs:  # of a map
        return pointer_to(Kind("tuple", (PLAIN, container.item)))
    if name in ("vec", "slice"):
        return container
    return PLAIN


def _item_of_tuple(kind: Kind, position: str) -> Kind:
    """Return the kind of `std::get<position>`, which also takes an array."""
    if kind.name == "list":
        return kind.item
    if kind.name == "tuple" and position.isdecimal() and int(position) < len(kind.items):
        return kind.items[int(position)]
    return UNKNOWN if kind.is_torchs else PLAIN
