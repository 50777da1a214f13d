"""What a name means at one place: which variable, and which namespace.

The parser does not know every way to declare a name, and sees into no macro. So a variable that it
finds counts only if no other mention of the name on the way may be a declaration. Such a mention is
*unread*: a lambda's capture, a template's constant, or a macro that declares its argument.
"""

from bisect import bisect_left
from collections.abc import Iterator
from typing import TYPE_CHECKING

from migrate.core.edit import Span
from migrate.core.lines import decode
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import macro_arguments
from migrate.cpp.syntax.definitions import Definition, substituted
from migrate.cpp.syntax.directives import Directive
from migrate.cpp.syntax.namespaces import Namespaces, Path
from migrate.cpp.syntax.words import Words, is_name, last_word, word_at, words_at
from migrate.project.context import Context
from migrate.project.unit import per_unit

if TYPE_CHECKING:
    from migrate.cpp.syntax.structure import Variable

_AFTER_A_DECLARED_NAME = frozenset({b"=", b";", b",", b")", b"[", b"(", b"{", b":", b">"})
_AFTER_A_TYPE = frozenset({b"*", b"&", b"&&", b"..."})
# The words that are no type, and yet can stand right before a name.
_NOT_A_TYPE = frozenset(
    {b"return", b"else", b"case", b"do", b"goto", b"new", b"delete", b"throw", b"sizeof", b"using"}
    | {b"and", b"or", b"not", b"co_return", b"co_yield", b"co_await", b"namespace", b"operator"}
)
_LONGEST_MACRO_CALL = 60  # tokens
_MOST_MACRO_DEPTH = 3


def variable_at(unit: CppUnit, name: str, index: int) -> "Variable | None":
    """Return the variable that `name` means at a token, or None if it is no variable there.

    Its type is empty if an unread declaration may be the one that counts.
    """
    from migrate.cpp.syntax.structure import Variable

    variable = unit.variable(name, index)
    offset = unit.tokens.starts[index]
    unread = _unread_declarations(unit, name.encode())
    first_nearer = bisect_left(unread, (variable.visible_from + 1,)) if variable else 0
    for scope in unread[first_nearer : bisect_left(unread, (offset,))]:
        if offset < scope.end:
            return Variable("", scope.start)
    if variable and _differs_between_builds(unit, name, variable, index):
        return Variable("", variable.visible_from)
    return variable


def _differs_between_builds(unit: CppUnit, name: str, variable: "Variable", use: int) -> bool:
    """Tell whether a variable is declared in one branch of an #if, and otherwise in another.

    The parser reads all branches in a row, so it may take two signatures for two functions.
    """
    declaration = unit.tokens.index_at(variable.name_offset)
    if declaration is None:
        return False
    shared = unit.directives.branches_at(use)
    its_own = [
        branch for branch in unit.directives.branches_at(declaration) if branch not in shared
    ]
    if not its_own:
        return False
    return _types_declared_in_block(unit, name, its_own[0][0]) != {variable.type}


@per_unit
def _types_declared_in_block(unit: CppUnit, name: str, opening: Directive) -> set[str]:
    """Return the types that the branches of one #if give a name. One that is not read is empty."""
    types = set()
    places = _possible_declarations(unit, name.encode())
    for position in range(bisect_left(places, opening.first), len(places)):
        index = places[position]
        if all(branch[0] is not opening for branch in unit.directives.branches_at(index)):
            break
        variable = unit.variable(name, index)
        if variable and variable.name_offset == unit.tokens.starts[index]:
            types.add(variable.type)
        else:
            types.add("")
    return types


def has_namespace_named(unit: CppUnit, name: str) -> bool:
    """Tell by a quick search whether the file or a header may open a namespace of that name."""
    return unit.mentions(rb"namespace\s+(?:\w+::)*%s\s*[{=:]" % name.encode())


def hiding_namespace(unit: CppUnit, name: str, index: int) -> str | None:
    """Return the namespace that `name::` means at a token, or None if it is the global one.

    Inside `namespace lib`, `torch::` means `lib::torch` as soon as the project declares that.
    """
    word = name.encode()
    if not has_namespace_named(unit, name):
        return None
    # With that, a name which the inner namespace lacks is looked for in the global one.
    if unit.mentions(rb"using\s+namespace\s+::\s*%s\s*;" % word):
        return None
    path = _namespaces(unit).path_at(index)
    for depth in range(len(path), 0, -1):
        inner = (*path[:depth], word)
        is_declared_above = _namespaces(unit).declared.get(inner, index) < index
        if is_declared_above or _is_declared_in_a_header(unit, inner):
            return decode(b"::".join(inner))
    return None


@per_unit
def _namespaces(unit: CppUnit) -> Namespaces:
    return Namespaces(unit.tokens, unit.directives)


@per_unit
def _is_declared_in_a_header(unit: CppUnit, namespace: Path) -> bool:
    answers = unit.headers.ask(_namespaces_in, containing=namespace[-2])
    return any(namespace in declared for declared in answers)


def _namespaces_in(text: bytes, context: Context) -> frozenset[Path]:
    """Lex a header, and keep only the namespaces that it declares."""
    return frozenset(_namespaces(CppUnit(text, context)).declared)


@per_unit
def _unread_declarations(unit: CppUnit, name: bytes) -> list[Span]:
    """Return the scope of each mention of a name that may declare it, unknown to the parser."""
    tokens = unit.tokens
    places = list(_declared_by_macros(unit).get(name, ()))
    for index in _possible_declarations(unit, name):
        variable = unit.variable(decode(name), index)
        if variable is None or variable.name_offset < tokens.starts[index]:
            places.append(index)
    offsets = [tokens.starts[index] for index in sorted(places)]
    return [Span(offset, unit.structure.end_of_scope(offset)) for offset in offsets]


@per_unit
def _possible_declarations(unit: CppUnit, name: bytes) -> list[int]:
    """Return each token, outside the directives, at which a name may be declared."""
    places = []
    for index in unit.tokens.indices_of(name):
        if unit.directives.containing(index) or not _may_be_declared(unit.tokens.words, index):
            continue
        if not unit.structure.is_operand(unit.tokens.starts[index]):
            places.append(index)
    return places


def _may_be_declared(words: Words, index: int) -> bool:
    """Tell whether a name follows what may be a type, or is set as in `[a = b]`."""
    following = word_at(words, index + 1)
    if following not in _AFTER_A_DECLARED_NAME:
        return False
    before = index - 1
    while word_at(words, before) in _AFTER_A_TYPE:
        before -= 1
    previous = word_at(words, before)
    if previous in (b"[", b","):
        return following in (b"=", b"{")
    return previous in (b">", b">>") or (is_name(previous) and previous not in _NOT_A_TYPE)


@per_unit
def _declared_by_macros(unit: CppUnit) -> dict[bytes, list[int]]:
    """Map each name that a use of a macro may declare to the tokens of those uses."""
    words = unit.tokens.words
    declared: dict[bytes, list[int]] = {}
    for index in unit.tokens.indices_of_any(unit.macros_used):
        if unit.directives.containing(index):
            continue
        for name in set(_declared_by_macro(unit, words, index, depth=0)):
            declared.setdefault(name, []).append(index)
    return declared


def _declared_by_macro(unit: CppUnit, words: Words, index: int, depth: int) -> Iterator[bytes]:
    """Yield the names that the macro which is used at an index of `words` may declare."""
    arguments: list[Words] = []
    after_call = index + 1
    if word_at(words, index + 1) == b"(":
        pieces = macro_arguments(words, index + 1, _LONGEST_MACRO_CALL)
        after_call = pieces[-1].stop + 1
        for piece in pieces:
            argument = words_at(words, piece)
            if b"{" in argument:  # a block is its own scope
                argument = [b"0"]
            arguments.append(argument)

    definitions = _definitions(unit, words[index])
    if not definitions and word_at(words, after_call) == b"{":  # as in `FOR_EACH(item, items) {`
        for argument in arguments[:-1]:
            yield last_word(argument)
    for definition in definitions:
        body = [*substituted(definition, arguments), b";"]
        for position, word in enumerate(body):
            if is_name(word) and depth < _MOST_MACRO_DEPTH and _definitions(unit, word):
                yield from _declared_by_macro(unit, body, position, depth + 1)
                continue
            may_be_argument = word_at(body, position + 1) in (b",", b")")  # as in `f(a * b)`
            if not may_be_argument and _may_be_declared(body, position):
                yield word


@per_unit
def _definitions(unit: CppUnit, macro: bytes) -> list[Definition]:
    return unit.definitions(decode(macro))
