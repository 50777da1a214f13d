"""The types that a port cares about: torch's, containers of them, and their aliases."""

from typing import NamedTuple

from migrate.cpp.stable.reading.kinds import INFERRED, PLAIN, Kind, common_kind, pointer_to
from migrate.cpp.stable.reading.names import canonical_name
from migrate.cpp.stable.reading.recipes import recipes
from migrate.cpp.stable.reading.source import QualifiedName, Source
from migrate.project.unit import per_unit

_CONTAINERS = {
    "list": ("vector", "array", "list", "deque", "initializer_list", "span", "queue", "stack"),
    "pointer": ("optional", "shared_ptr", "unique_ptr"),
    "tuple": ("tuple", "pair"),
    "function": ("function",),
}
_MAPS = ("map", "unordered_map")
QUALIFIERS = (b"const", b"volatile", b"typename", b"__restrict__", b"__restrict")


class Type(NamedTuple):
    kind: Kind  # of its values
    stop: int  # the index after it


@per_unit
def read_type(source: Source, start: int) -> Type | None:
    """Read the type that starts at a token, without any `&` or `*` after it.

    Return None for any type, such as `float`, whose values a port never looks at.
    """
    if source.word(start) == b"auto":
        return Type(INFERRED, start + 1)
    if source.word(start) == b"decltype" and source.word(start + 1) == b"(":
        return Type(INFERRED, source.nesting.closer(start + 1) + 1)
    name = source.qualified_name(start)
    if name is None:
        return None
    arguments = source.template_arguments(name.tokens.stop)
    kind = _kind_of_name(source, name, arguments)
    if kind is None:
        return None
    if kind.name in _CONTAINERS and not kind.items:
        if not arguments:  # deduced, as in `std::tuple pair{a, b};`
            return Type(INFERRED, name.tokens.stop)
        if name.parts[-1] in _MAPS:
            arguments = arguments[1:2]
        items = tuple(kind_of_type(source, argument) for argument in arguments)
        if kind.name != "tuple":
            items = items[:1]  # the rest is an allocator, a length or the like
        kind = Kind(kind.name, items)
    elif kind.name not in _CONTAINERS and kind.name != "dtype":
        return Type(kind, name.tokens.stop)
    return Type(kind, source.after_template(name.tokens.stop))


def kind_of_type(source: Source, tokens: range) -> Kind:
    """Return the kind of the values of the type that some tokens start with."""
    start = tokens.start
    while source.word(start) in QUALIFIERS:
        start += 1
    known = read_type(source, start)
    if known is None or source.word(known.stop) == b"::":
        return PLAIN
    if b"*" in source.words(range(known.stop, max(known.stop, tokens.stop))):
        return pointer_to(known.kind)
    return known.kind


def _kind_of_name(source: Source, name: QualifiedName, arguments: list[range]) -> Kind | None:
    """Return the kind of a named type's values. A container comes back without its items."""
    last = name.parts[-1]
    if name.parts[0] == "std" or (len(name.parts) == 1 and arguments):
        for kind_name, containers in _CONTAINERS.items():
            if last in containers:
                return Kind(kind_name)
        if last in _MAPS:
            return Kind("list")
    if canonical := canonical_name(source, name):
        for recipe in recipes().names.get(canonical, ()):
            if recipe.gives.name == "type" and recipe.gives.item != PLAIN:
                return recipe.gives.item
        return None
    if name.parts[0] in ("std", "torch"):
        return None
    aliased = _aliased_kind(source, name.last)
    if aliased is None and len(name.parts) == 1 and last in source.structure.template_parameters:
        return INFERRED
    return aliased


def _aliased_kind(source: Source, index: int) -> Kind | None:
    """Return what the alias at a token stands for, or None if that is nothing of torch's."""
    if index in source.aliases_being_read:
        return None
    source.aliases_being_read.add(index)
    kinds = []
    for other in source.related:
        for tokens in _aliases(other).get(source.word(index), ()):
            kinds.append(kind_of_type(other, tokens))
    source.aliases_being_read.remove(index)
    kind = common_kind(kinds)
    if kind.is_inferred or not (kind.is_torchs or kind.name in _CONTAINERS):
        return None
    return kind


def aliased_tokens(source: Source, name: bytes) -> list[tuple[Source, range]]:
    """Return what each alias of a name stands for, in the related files."""
    definitions = []
    for other in source.related:
        definitions += [(other, tokens) for tokens in _aliases(other).get(name, ())]
    return definitions


@per_unit
def _aliases(source: Source) -> dict[bytes, list[range]]:
    """Return the tokens that each `using`, `typedef` and plain #define of a file stands for."""
    aliases: dict[bytes, list[range]] = {}
    for index in source.occurrences(b"using"):
        if source.word(index + 2) == b"=":
            tokens = range(index + 3, _end_of_statement(source, index))
            aliases.setdefault(source.word(index + 1), []).append(tokens)
    for index in source.occurrences(b"typedef"):
        name = _end_of_statement(source, index) - 1
        aliases.setdefault(source.word(name), []).append(range(index + 1, name))
    for directive in source.directives:
        body = source.macro_body(directive)
        has_parameters = body.start > directive.first + 3
        may_be_type = {b"(", b";", b"="}.isdisjoint(source.words(body))
        if body and may_be_type and not has_parameters and source.is_code(body.start):
            aliases.setdefault(directive.name, []).append(body)
    return aliases


def _end_of_statement(source: Source, index: int) -> int:
    stop = source.nesting.end_of_run(index)
    while index < stop and source.word(index) != b";":
        index += 1
    return index
