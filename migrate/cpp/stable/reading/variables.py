"""The kind of a name: of a variable, a field, a macro's parameter, or a function's result.

Where the declaration does not say, as for `auto`, it is that of the values that the name gets.
"""

from collections.abc import Callable
from typing import NamedTuple

from migrate.cpp.stable.reading.declarations import (
    Declared,
    Role,
    function_name_before,
    local_variable,
    shared_declarations,
)
from migrate.cpp.stable.reading.kinds import (
    PLAIN,
    UNKNOWN,
    Kind,
    common_kind,
    converted_kind,
    item_of,
)
from migrate.cpp.stable.reading.recipes import recipes
from migrate.cpp.stable.reading.source import Source
from migrate.cpp.syntax.brackets import end_of_expression, macro_arguments, opening_bracket
from migrate.cpp.syntax.definitions import VA_ARGS
from migrate.cpp.syntax.directives import Directive

_MOST_MACRO_DEPTH = 8


class Variables(NamedTuple):
    """Looks names up. `kind_of` gives the kind of an expression in some file."""

    kind_of: Callable[[Source, range], Kind]

    def kind_at(self, source: Source, index: int) -> Kind:
        """Return the kind of the plain name at a token."""
        return self._seen_from(source, source.word(index), index, depth=0)

    def field(self, source: Source, name: bytes) -> Kind:
        """Return the kind of the project's fields of a name, whatever class they are in."""
        fields = shared_declarations(source, name, Role.FIELD)
        if not fields:
            return PLAIN
        kinds = [self._declared(other, declared) for other, declared in fields]
        count = 0
        for other in source.related:
            namesakes = other.structure.declarations.get(name.decode(errors="replace"), ())
            count += sum(namesake.kind == "field" for namesake in namesakes)
        if count > len(fields):  # some other class has the name for something else
            kinds.append(PLAIN)
        return common_kind(kinds)

    def result(self, source: Source, name: bytes) -> Kind:
        """Return the kind of what the project's functions and macros of a name give."""
        kinds = []
        for other, declared in shared_declarations(source, name, Role.FUNCTION):
            if declared.kind.is_inferred:
                parameters = other.after_template(declared.index + 1)
                kinds.append(self.returned(other, other.nesting.body_after(parameters)))
            else:
                kinds.append(declared.kind)
        for other, define in source.macros_named(name):
            kinds.append(self.kind_of(other, other.macro_body(define)))
        return converted_kind(kinds)

    def method_result(self, source: Source, name: bytes) -> Kind:
        """Return the kind of what the project's methods of a name give."""
        for other, declared in shared_declarations(source, name, Role.FUNCTION):
            if other.nesting.is_in_class(declared.index):
                return self.result(source, name)
        return PLAIN

    def returned(self, source: Source, tokens: range) -> Kind:
        """Return the kind of what the `return` statements among some tokens give."""
        kinds = []
        for index in source.occurrences_among(b"return", tokens):
            if not source.is_in_kernel(index):
                stop = end_of_expression(source.all_words, index + 1)
                kinds.append(self.kind_of(source, range(index + 1, stop)))
        return converted_kind(kinds)

    def _seen_from(self, source: Source, name: bytes, index: int, depth: int) -> Kind:
        """Return the kind that a name has at a token."""
        if declared := local_variable(source, name, index):
            return self._declared(source, declared)
        define = source.directives.containing(index)
        if define and (name in source.parameters_at(index) or name == VA_ARGS):
            return self._macro_parameter(source, define, name)
        if source.macros_named(name):
            return self.result(source, name)
        shared = shared_declarations(source, name, Role.FIELD, Role.GLOBAL)
        if define:
            for other, declared in shared:
                if other is source and declared.index in define.tokens:
                    return self._declared(source, declared)
            return self._free_name_in_macro(source, define, name, depth)
        if not shared or not source.nesting.is_in_body(index):
            return PLAIN
        variable = source.variable(name.decode(errors="replace"), index)
        visible_from = variable.visible_from if variable else 0
        if visible_from and not source.structure.is_global(visible_from):
            return PLAIN  # a local or a parameter of some other type
        return common_kind(self._declared(other, declared) for other, declared in shared)

    def _free_name_in_macro(
        self, source: Source, define: Directive, name: bytes, depth: int
    ) -> Kind:
        """Return the kind of a name that a macro takes from the places where it is used."""
        is_declared = any(shared_declarations(source, name, role) for role in Role)
        if not is_declared or depth > _MOST_MACRO_DEPTH or _declares(source, define, name):
            return PLAIN
        kinds = []
        for other, use in source.mentions_of(define.name):
            if other.is_in_kernel(use):
                kinds.append(PLAIN)
            else:
                kinds.append(self._seen_from(other, name, use, depth + 1))
        return common_kind(kinds)

    def _macro_parameter(self, source: Source, define: Directive, name: bytes) -> Kind:
        """Return the kind of what the uses of a macro pass for one of its parameters."""
        parameters = source.parameters_at(define.first)
        is_variadic = name == VA_ARGS
        position = len(parameters) - 1 if is_variadic else parameters.index(name)
        kinds = []
        for other, use in source.mentions_of(define.name):
            if other.word(use + 1) != b"(":
                kinds.append(PLAIN)  # it is passed on, so its arguments are out of sight
                continue
            arguments = macro_arguments(other.all_words, use + 1)
            for argument in _arguments_at(arguments, position, takes_rest=is_variadic):
                kinds.append(self.kind_of(other, argument))
        return common_kind(kinds)

    def _declared(self, source: Source, declared: Declared) -> Kind:
        """Return the kind of a declared name."""
        if not declared.kind.is_inferred:
            return declared.kind
        if declared.role is Role.PARAMETER:
            return self._passed_for(source, declared)
        if declared.value is None:
            return PLAIN
        kind = self.kind_of(source, declared.value)
        if declared.is_loop_variable:
            kind = item_of(kind)
        if declared.position is None or kind.is_unsettled:
            return kind
        if kind.name == "tuple" and declared.position < len(kind.items):
            return kind.items[declared.position]
        return UNKNOWN if kind.is_torchs else PLAIN

    def _passed_for(self, source: Source, parameter: Declared) -> Kind:
        """Return the kind of what callers pass for a template's or a generic lambda's parameter."""
        opening = source.nesting.around(parameter.index)
        position = sum(item.stop <= parameter.index for item in source.arguments(opening))
        name = function_name_before(source, opening)
        if source.word(name) == b"]":
            captures = opening_bracket(source.all_words, name)
            if source.word(captures - 1) != b"=":
                return self._passed_to_callback(source, captures)
            name = captures - 2
        is_pack = source.word(parameter.index - 1) == b"..."
        kinds = []
        for other, use in source.mentions_of(source.word(name)):
            call = other.after_template(use + 1)
            if other.word(call) != b"(" or (other is source and use == name):
                continue
            # `x.view(...)` is hardly the project's own template of that name.
            if other.tokens.is_member(use) and other.tokens.name(use) in recipes().methods:
                continue
            for argument in _arguments_at(other.arguments(call), position, takes_rest=is_pack):
                if not _is_declaration(other, argument):
                    kinds.append(self.kind_of(other, argument))
        return common_kind(kinds)

    def _passed_to_callback(self, source: Source, start: int) -> Kind:
        """Return the kind of a generic parameter of the lambda at a token, which is an argument."""
        call = source.nesting.around(start)
        if source.word(call) != b"(":
            return PLAIN
        for argument in source.arguments(call):
            if start not in argument and self.kind_of(source, argument).is_torchs:
                return UNKNOWN
        return PLAIN


def _arguments_at(arguments: list[range], position: int, *, takes_rest: bool) -> list[range]:
    """Return the arguments for one parameter: at most one, unless it is a `...`."""
    if takes_rest:
        return arguments[position:]
    return arguments[position : position + 1]


def _is_declaration(source: Source, item: range) -> bool:
    """Tell whether an item in parentheses is the like of `T value`, and so no argument."""
    if len(item) < 2 or not source.is_identifier(item[-1]):
        return False
    return source.word(item[-2]) not in (b".", b"->", b"::", b"*")


def _declares(source: Source, define: Directive, name: bytes) -> bool:
    """Tell whether a macro's body has the like of `float* name =`."""
    for index in source.macro_body(define):
        follows_type = source.word(index - 1) in (b"*", b"&") or source.is_identifier(index - 1)
        if follows_type and source.word(index) == name and source.word(index + 1) == b"=":
            return True
    return False
