"""Names that a macro may make, so that finding no use or declaration of them proves nothing."""

import re

from migrate.core.lines import decode
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.words import word_at
from migrate.project.unit import per_unit

_PASTES_ANYTHING = rb"\b(?:C10_CONCATENATE|BOOST_PP_CAT|PYBIND11_CONCAT)\b"
_A_PARAMETER = b"#"  # stands for a callee that is a parameter of a #define, and so may be any macro


@per_unit
def may_be_pasted(unit: CppUnit, name: bytes) -> bool:
    """Tell whether a `##` in the files that are compiled with this one can give a name."""
    for patterns in unit.ask_all(_own_pastes, containing=b"##"):
        if any(re.fullmatch(pattern, name) for pattern in patterns):
            return True
    return unit.is_compiled_with(_PASTES_ANYTHING)


def may_be_declared_by_a_macro(unit: CppUnit, name: bytes) -> bool:
    """Tell whether a macro may paste a name together, or gets it as a whole argument."""
    return may_be_pasted(unit, name) or _is_given_to_a_macro(unit, name)


@per_unit
def _is_given_to_a_macro(unit: CppUnit, name: bytes) -> bool:
    """Tell whether a name is a whole argument of a macro, as in `TORCH_ARG(int, name)`."""
    for callees in unit.ask_all(_own_callees, containing=name):
        for callee in callees.get(name, ()):
            if b"DISPATCH" in callee:  # it takes values
                continue
            if callee == _A_PARAMETER or callee.isupper() or unit.definitions(decode(callee)):
                return True
    return False


@per_unit
def _own_callees(unit: CppUnit) -> dict[bytes, set[bytes]]:
    """Map each word that is a whole argument to the words before the `(` of those calls."""
    words = unit.tokens.words
    callees: dict[bytes, set[bytes]] = {}
    open_calls = []  # the token before each `(` that is open
    for index, word in enumerate(words):
        if word == b"(":
            open_calls.append(index - 1)
        elif word == b")" and open_calls:
            open_calls.pop()
        elif open_calls and words[index - 1] in (b"(", b","):
            # The head of a #define has parameters, and no arguments.
            if word_at(words, index + 1) not in (b",", b")") or not unit.is_use(open_calls[-1]):
                continue
            callee = word_at(words, open_calls[-1])
            if callee in unit.parameters_at(index):
                callee = _A_PARAMETER
            callees.setdefault(word, set()).add(callee)
    return callees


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
