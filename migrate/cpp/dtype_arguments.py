"""The arguments that a dispatch switches on, in torch's macros and in the project's own."""

from collections.abc import Iterator, Sequence

from migrate.core.lines import decode
from migrate.cpp import macros
from migrate.cpp.calls import Call, delimit
from migrate.cpp.unit import CppUnit

_MAX_DEPTH = 8


def dtype_arguments(unit: CppUnit) -> Iterator[range]:
    words = unit.tokens.words
    called = [at for at, word in enumerate(words[:-1]) if words[at + 1] == b"(" and word.isupper()]
    positions = {name: _position(unit, decode(name), 0) for name in {words[at] for at in called}}
    uses = [at for at in called if positions[words[at]] is not None and unit.is_use(at)]
    for index, call in delimit(unit.tokens, unit.directives, uses).items():
        position = positions[words[index]] or 0
        # A call whose end cannot be found still has its first arguments.
        arguments = call.arguments() if isinstance(call, Call) else _leading(words, index)
        if position < len(arguments) and arguments[position]:
            yield arguments[position]


def _position(unit: CppUnit, name: str, depth: int) -> int | None:
    """Which argument of the macro `name` must be a ScalarType, in each of its definitions."""
    definitions = [each for each in unit.definitions(name) if each.body]
    if definitions:
        found = {_in_body(unit, each.parameters, each.body, depth) for each in definitions}
        return found.pop() if len(found) == 1 else None
    if name in (macros.V2, macros.HEADER_ONLY_V2):
        return 0
    macro = macros.LEGACY.get(name) or macros.STAYING.get(name)
    return macro.extras if macro else None


def _in_body(
    unit: CppUnit, parameters: Sequence[bytes] | None, body: Sequence[bytes], depth: int
) -> int | None:
    if depth > _MAX_DEPTH:
        return None
    if parameters is None:  # an alias
        return _position(unit, decode(body[0]), depth + 1) if len(body) == 1 else None
    # `const auto& the_type = TYPE;` gives the parameter a second name.
    aliases = {
        body[at - 1]: body[at + 1]
        for at in range(1, len(body) - 2)
        if body[at] == b"=" and body[at + 2] == b";"
    }
    for at, word in enumerate(body[:-1]):
        position = None
        if (
            body[at + 1] == b"("
            and word == b"scalar_type"
            and tuple(body[at - 2 : at]) == (b"detail", b"::")
        ):
            position = 0
        elif body[at + 1] == b"(" and word.isupper():
            position = _position(unit, decode(word), depth + 1)
        if position is None:
            continue
        for number, argument in enumerate(_leading(body, at)[: position + 1]):
            written = [
                each for each in body[argument.start : argument.stop] if each not in (b"(", b")")
            ]
            name = aliases.get(written[0], written[0]) if len(written) == 1 else b""
            if name == b"__VA_ARGS__":
                return len(parameters) - 1 + position - number
            if number == position and name in parameters:
                same = {name, *(alias for alias, value in aliases.items() if value == name)}
                # A macro that calls a method on it wants the object that type() gives.
                has_method = any(
                    body[i] in same and body[i + 1] == b"." for i in range(len(body) - 1)
                )
                return None if has_method else parameters.index(name)
    return None


def _leading(words: Sequence[bytes], name: int) -> list[range]:
    """The arguments of the call at `name`, as far as the first directive or brace."""
    arguments, start, depth = [], name + 2, 1
    for index in range(start, len(words)):
        depth += (words[index] == b"(") - (words[index] == b")")
        if depth == 0 or (depth == 1 and words[index] == b","):
            arguments.append(range(start, index))
            start = index + 1
        if depth == 0 or words[index] == b"{" or (words[index] == b"#" and index != start):
            break
    return arguments
