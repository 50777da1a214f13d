"""The arguments that a dispatch switches on, in torch's macros and in the project's own."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate.core.lines import decode
from migrate.cpp.model import macros
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call, delimit, split
from migrate.cpp.syntax.records import Definition

_MAX_DEPTH = 8
_LONGEST_HEAD = 100  # tokens up to the end of a dtype argument


class _Parameter(NamedTuple):
    position: int
    is_only_a_dtype: bool = True  # the macro does not also use it as, say, tensor options


def dtype_arguments(unit: CppUnit) -> Iterator[tuple[range, bool]]:
    """Each argument, and whether the macro uses it for nothing else."""
    words = unit.tokens.words
    called = [at for at, word in enumerate(words[:-1]) if words[at + 1] == b"(" and word.isupper()]
    known = {name: _parameter(unit, decode(name), 0) for name in {words[at] for at in called}}
    uses = [at for at in called if known[words[at]] and unit.is_use(at)]
    for index, call in delimit(unit.tokens, unit.directives, uses).items():
        position, is_only_a_dtype = known[words[index]] or _Parameter(0)
        # A call whose end cannot be found still has its first arguments.
        arguments = call.arguments() if isinstance(call, Call) else _leading(words, index)
        if position < len(arguments) and arguments[position]:
            yield arguments[position], is_only_a_dtype


def _parameter(unit: CppUnit, name: str, depth: int) -> _Parameter | None:
    """Which argument of the macro `name` must be a ScalarType, in each of its definitions."""
    definitions = [definition for definition in unit.definitions(name) if definition.body]
    if definitions:
        found = {
            _of_definition(unit, definition, depth + 1)
            for definition in definitions
            if depth < _MAX_DEPTH
        }
        return found.pop() if len(found) == 1 else None
    if name in (macros.V2, macros.HEADER_ONLY_V2):
        return _Parameter(0)
    macro = macros.LEGACY.get(name) or macros.STAYING.get(name)
    return _Parameter(macro.extras) if macro else None


def _of_definition(unit: CppUnit, definition: Definition, depth: int) -> _Parameter | None:
    parameters, body = definition.parameters, definition.body
    if parameters is None:  # an alias
        return _parameter(unit, decode(body[0]), depth) if len(body) == 1 else None
    passed = dict(_passed_as_dtype(unit, body, depth))
    for at, inner in passed.items():
        if body[at] == b"__VA_ARGS__":
            return inner._replace(position=len(parameters) - 1 + inner.position)

    # `const auto& the_type = TYPE;` gives the parameter a second name.
    copies = [at for at in range(2, len(body) - 2) if (body[at], body[at + 2]) == (b"=", b";")]
    for position, parameter in enumerate(parameters):
        own_copies = [at for at in copies if body[at + 1] == parameter]
        names = {parameter, *(body[at - 1] for at in own_copies)}
        uses = {at for at, word in enumerate(body) if word in names}
        # A macro that calls a method on it wants the object that type() gives.
        if uses.isdisjoint(passed) or any(body[at + 1 : at + 2] == (b".",) for at in uses):
            continue
        harmless = {at for at in uses if at in passed and passed[at].is_only_a_dtype}
        harmless |= {
            at + side
            for at in own_copies
            if b"auto" in body[max(at - 3, 0) : at]
            for side in (-1, 1)
        }
        harmless |= {at for at in uses if body[at - 1] == b"#" or body[at - 2] == b"toString"}
        return _Parameter(position, uses <= harmless)
    return None


def _passed_as_dtype(
    unit: CppUnit, body: Sequence[bytes], depth: int
) -> Iterator[tuple[int, _Parameter]]:
    """Each token that is a whole dtype argument. For `__VA_ARGS__`, the position is within it."""
    for at, word in enumerate(body[:-1]):
        if body[at + 1] != b"(":
            continue
        if tuple(body[max(at - 2, 0) : at + 1]) == (b"detail", b"::", b"scalar_type"):
            inner = _Parameter(0)
        elif word.isupper() and (found := _parameter(unit, decode(word), depth)):
            inner = found
        else:
            continue
        for number, argument in enumerate(_leading(body, at)[: inner.position + 1]):
            written = [index for index in argument if body[index] not in (b"(", b")")]
            if len(written) != 1:
                continue
            if number == inner.position or body[written[0]] == b"__VA_ARGS__":
                yield written[0], inner._replace(position=inner.position - number)


def _leading(words: Sequence[bytes], name: int) -> list[range]:
    """The first arguments of the call at `name`, whether or not it can be seen to end."""
    return split(words, range(name + 2, min(name + _LONGEST_HEAD, len(words))))
