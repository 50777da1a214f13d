"""The code that gets a dispatch's type: its body, and the macros and templates in that."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate.core.lines import decode
from migrate.cpp.dispatch.add_dtype.typed_names import TypedNames
from migrate.cpp.dispatch.sites.in_file import DispatchUse, dispatch_uses
from migrate.cpp.dispatch.sites.site import Site
from migrate.cpp.model.expansion import definitions_in_force
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import list_items, macro_arguments
from migrate.cpp.syntax.definitions import substituted
from migrate.cpp.syntax.templates import templates_in
from migrate.cpp.syntax.words import Words, is_name, word_at, words_at
from migrate.project.context import Context
from migrate.project.unit import per_unit

# The lexer may give the `<<<` of a kernel launch as `<<` and `<`.
_LAUNCH_OPENERS = (b"<<<", b"<<")
_LONGEST_LAUNCH = 200  # tokens between <<< and >>>


class Code(NamedTuple):
    """A piece of some file, or of the expansion of a macro."""

    path: str
    words: list[bytes]
    lines: Sequence[int]  # of each word

    def part(self, tokens: range) -> "Code":
        """Return a copy of some of the code."""
        part = slice(tokens.start, tokens.stop)
        return Code(self.path, self.words[part], self.lines[part])


class _Callee(NamedTuple):
    """A template, such as `template <typename T> void add(T* a, int n) {...}`."""

    code: Code  # from its name to the end of its body
    parameters: list[bytes]  # here `T`
    function_parameters: list[Words]  # here `T* a` and `int n`


class _Search(NamedTuple):
    """Some code that is still to be searched."""

    code: Code
    type_names: frozenset[bytes]  # the names that it has for the dispatched type


def code_given_the_type(
    unit: CppUnit, use: DispatchUse, site: Site
) -> Iterator[tuple[Code, TypedNames]]:
    """Yield a dispatch's body, its macros and the templates that get its type, with their names."""
    body = _body_of(unit, use, site)
    type_names = frozenset({site.binds.encode()})
    pending = deque(_Search(code, type_names) for code in _with_its_macros(unit, body, use.name))
    searched_callees = set()
    while pending:
        code, type_names = pending.popleft()
        names = TypedNames(code.words, type_names)
        yield code, names
        for search in _callees_given_the_type(unit, code.words, names):
            key = (id(search.code), search.type_names)
            if key not in searched_callees:
                searched_callees.add(key)
                pending.append(search)


def _body_of(unit: CppUnit, use: DispatchUse, site: Site) -> Code:
    """Return the code of a dispatch. Where an inner one binds the same name, that is renamed."""
    body = _code_of(unit).part(use.tokens)
    bound_name = site.binds.encode()
    for inner in dispatch_uses(unit):
        if inner.name == use.name or inner.name not in use.tokens:
            continue
        if all(other.binds != site.binds for other in inner.sites):
            continue
        for index in inner.tokens:
            if unit.tokens.words[index] == bound_name:
                body.words[index - use.name] = b"inner_t"
    return body


def _with_its_macros(unit: CppUnit, body: Code, index: int) -> list[Code]:
    """Return the body of the dispatch at a token, and the expansion of each macro that it uses.

    Each of the project's macros is expanded once, for its first use.
    """
    result = []
    seen = set()
    pending = deque([body])
    while pending:
        code = pending.popleft()
        result.append(code)
        for position, word in enumerate(code.words):
            if word in seen or not word.isupper():
                continue
            seen.add(word)
            for definition in definitions_in_force(unit, decode(word), index):
                words = substituted(definition, _arguments_without_blocks(code.words, position))
                lines = [definition.line] * len(words)
                pending.append(Code(definition.path or body.path, words, lines))
    return result


def _arguments_without_blocks(words: Words, name_index: int) -> list[Words]:
    """Return a macro's arguments, but not those with a block, which are read where they stand."""
    if word_at(words, name_index + 1) != b"(":
        return []
    arguments = []
    for tokens in macro_arguments(words, name_index + 1):
        argument = words_at(words, tokens)
        if b"{" in argument:
            argument = [b"block"]
        arguments.append(argument)
    return arguments


# Following the type into templates.


def _callees_given_the_type(unit: CppUnit, words: Words, names: TypedNames) -> Iterator[_Search]:
    """Yield each template to which some code gives the type, with its own names for that."""
    for index, word in enumerate(words):
        following = word_at(words, index + 1)
        if following not in (b"<", b"(", *_LAUNCH_OPENERS) or not is_name(word):
            continue
        template_arguments = list_items(words, index + 1) if following == b"<" else []
        end_of_name = template_arguments[-1].stop if template_arguments else index
        is_the_type = [names.is_the_type(argument) for argument in template_arguments]
        is_typed = [names.is_typed(argument) for argument in _call_arguments(words, end_of_name)]
        if not any(is_the_type) and not any(is_typed):
            continue
        for callee in _templates_named(unit, word):
            if type_names := _parameters_with_the_type(callee, is_the_type, is_typed):
                yield _Search(callee.code, type_names)


def _parameters_with_the_type(
    callee: _Callee, is_the_type: list[bool], is_typed: list[bool]
) -> frozenset[bytes]:
    """Return the template parameters that a call sets to the dispatched type.

    `is_the_type` has a flag for each argument in `<...>`, and `is_typed` for each in `(...)`.
    """
    type_names = set()
    for parameter, is_set in zip(callee.parameters, is_the_type, strict=False):
        if is_set:
            type_names.add(parameter)
    deduced = set(callee.parameters[len(is_the_type) :])
    for declaration, is_set in zip(callee.function_parameters, is_typed, strict=False):
        if is_set:
            type_names |= deduced.intersection(declaration)
    return frozenset(type_names)


def _call_arguments(words: Words, end_of_name: int) -> list[range]:
    """Return the arguments of the call or kernel launch whose name ends at an index, if any."""
    opening = end_of_name + 1
    if word_at(words, opening) in _LAUNCH_OPENERS:
        opening = _after_launch(words, opening)
    if word_at(words, opening) != b"(":
        return []
    return list_items(words, opening)


def _after_launch(words: Words, start: int) -> int:
    """Return the index of the `(` after the `<<<...>>>` at `start`, or `start` if there is none."""
    for index in range(start, min(start + _LONGEST_LAUNCH, len(words) - 1)):
        if words[index + 1] == b"(" and (words[index - 1] + words[index]).endswith(b">>>"):
            return index + 1
    return start


@per_unit
def _templates_named(unit: CppUnit, name: bytes) -> list[_Callee]:
    """Return the templates of that name in a file and in its headers."""
    callees = list(_templates_of(unit).get(name, ()))
    for templates in unit.headers.ask(_templates_of_header, containing=name):
        callees += templates.get(name, ())
    return callees


def _templates_of_header(text: bytes, context: Context) -> dict[bytes, list[_Callee]]:
    """Lex a header, and return the templates that it defines, by name."""
    return _templates_of(CppUnit(text, context))


@per_unit
def _templates_of(unit: CppUnit) -> dict[bytes, list[_Callee]]:
    """Return the templates that a file defines, by name."""
    code = _code_of(unit)
    callees: dict[bytes, list[_Callee]] = {}
    for template in templates_in(code.words):
        declarations = [words_at(code.words, tokens) for tokens in template.function_parameters]
        callee = _Callee(code.part(template.tokens), template.parameters, declarations)
        callees.setdefault(template.name, []).append(callee)
    return callees


@per_unit
def _code_of(unit: CppUnit) -> Code:
    """Return all the code of a file."""
    lines = [unit.lines.number(offset) for offset in unit.tokens.starts]
    return Code(str(unit.context.path), unit.tokens.words, lines)
