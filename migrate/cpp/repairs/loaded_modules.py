"""Whether code takes the result of `torch::jit::load` for a pointer, as it was before torch 1.2."""

import re

from migrate.cpp.model.receivers import declared_variable, has_namesakes
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import closing_bracket

_SHARED_MODULE = re.compile(r"(?:std::)?shared_ptr\s*<\s*[\w:]*Module\s*>")


def is_used_as_pointer(unit: CppUnit, name: range) -> bool:
    """Tell whether the call of `name` is followed by `->`, or stored or returned as a pointer."""
    tokens = unit.tokens
    if tokens.word(name.stop) != b"(":
        return False
    after_call = tokens.word(closing_bracket(tokens.words, name.stop) + 1)
    if after_call == b"->":
        return True
    before = name.start - 1
    if tokens.word(before) == b"::":
        before -= 1
    if tokens.word(before) == b"return" and after_call == b";":
        function = unit.structure.function_at(tokens.starts[before])
        return _is_always_a_pointer(unit, function.rpartition("::")[2])
    is_assigned = tokens.word(before) == b"=" and after_call == b";"
    is_initial_value = tokens.word(before) in (b"(", b"{") and after_call in (b")", b"}")
    is_dereferenced = tokens.word(before - 2) == b"*"
    if (is_assigned or is_initial_value) and not is_dereferenced:
        return _holds_a_pointer(unit, before - 1)
    return False


def is_shown_as_pointer(unit: CppUnit, name: range) -> bool:
    """Tell whether such a use is followed by `->`, or sets a whole variable that is in scope.

    A field or a function that is only found by its name may be another, and so does not count.
    """
    tokens = unit.tokens
    if tokens.word(closing_bracket(tokens.words, name.stop) + 1) == b"->":
        return True
    target = name.start - 2
    if tokens.word(name.start - 1) == b"::":
        target -= 1
    variable = declared_variable(unit, target, seen_from=target)
    if variable is None or tokens.word(target + 1) == b"return":
        return False
    if variable.is_global and has_namesakes(unit, tokens.name(target)):
        return False
    if variable.type != "auto":
        return True
    # Each branch of an #if may use it in another way.
    places = tokens.indices_of(tokens.word(target))
    return len({unit.directives.branches_at(index) for index in places}) == 1


def _holds_a_pointer(unit: CppUnit, name_index: int) -> bool:
    """Tell whether the variable or the field at a token is declared, or used, as a pointer."""
    variable = declared_variable(unit, name_index, seen_from=name_index)
    if variable is None:
        return _is_always_a_pointer(unit, unit.tokens.name(name_index), kind="field")
    if variable.type != "auto":
        return _is_pointer_type(unit, variable.type)
    # A module has no `->`, so one such use of this very variable shows what the code expects.
    for index in unit.tokens.indices_of(unit.tokens.word(name_index)):
        is_dereferenced = index > name_index and unit.tokens.word(index + 1) == b"->"
        if is_dereferenced and declared_variable(unit, index, seen_from=index) == variable:
            return True
    return False


def _is_always_a_pointer(unit: CppUnit, name: str, kind: str = "function") -> bool:
    """Tell whether all the project's functions, or fields, of a name give a pointer to a module."""
    declarations = unit.declarations(name) if name else []
    types = [declaration.type for declaration in declarations if declaration.kind == kind]
    return bool(types) and all(_is_pointer_type(unit, type_name) for type_name in types)


def _is_pointer_type(unit: CppUnit, name: str) -> bool:
    """Tell whether a type is a shared pointer to a module, or the project's alias for one."""
    if name.isidentifier():
        aliased = [alias.type for alias in unit.declarations(name) if alias.kind == "alias"]
        return bool(aliased) and all(_SHARED_MODULE.fullmatch(other) for other in aliased)
    return _SHARED_MODULE.fullmatch(name) is not None
