"""Names that a macro may make, so that finding no use or declaration of them proves nothing."""

import re

from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.words import word_at
from migrate.project.context import Context
from migrate.project.unit import per_unit

_PASTES_ANYTHING = rb"\b(?:C10_CONCATENATE|BOOST_PP_CAT|PYBIND11_CONCAT)\b"
# As in `TORCH_ARG(int, name)`. A dispatch takes values, and a #define's head has parameters.
_WHOLE_ARGUMENT = rb"(?<!define )\b(?!\w*DISPATCH)[A-Z][A-Z0-9_]+\s*\((?:[^();]*,)?\s*%s\s*[,)]"


@per_unit
def may_be_pasted(unit: CppUnit, name: bytes) -> bool:
    """Tell whether a `##` in the files that are compiled with this one can give a name."""
    files = [
        _own_pastes(unit),
        *unit.headers.ask(_pastes_in, containing=b"##"),
        *unit.includers.ask(_pastes_in, containing=b"##"),
    ]
    for patterns in files:
        if any(re.fullmatch(pattern, name) for pattern in patterns):
            return True
    return unit.is_compiled_with(_PASTES_ANYTHING)


def may_be_declared_by_a_macro(unit: CppUnit, name: bytes) -> bool:
    """Tell whether a macro may paste a name together, or gets it as a whole argument."""
    return may_be_pasted(unit, name) or unit.is_compiled_with(_WHOLE_ARGUMENT % re.escape(name))


def _pastes_in(text: bytes, context: Context) -> set[bytes]:
    return _own_pastes(CppUnit(text, context))


@per_unit
def _own_pastes(unit: CppUnit) -> set[bytes]:
    """Return a regular expression for what each paste gives, as `CHECK_.*` for `CHECK_##kind`."""
    words = unit.tokens.words
    patterns = set()
    for paste in unit.tokens.indices_of_any({b"##"}):
        if word_at(words, paste - 2) == b"##":  # the chain has been read from its start
            continue
        parts = [word_at(words, paste - 1)]
        index = paste
        while word_at(words, index) == b"##":
            parts.append(word_at(words, index + 1))
            index += 2
        parameters = (*unit.parameters_at(paste), b"__VA_ARGS__")
        pattern = b""
        for part in parts:
            if part not in parameters:
                pattern += re.escape(part)
            elif not pattern.endswith(b".*"):
                pattern += b".*"
        patterns.add(pattern)
    return patterns
