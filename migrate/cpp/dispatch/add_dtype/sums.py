"""Where a dispatch's body, or a template that it calls, keeps a sum in the dispatched type.

In a dtype such as BFloat16, a running sum soon stops growing, so `migrate add-dtype` warns of each.
Something is *typed* here if it has the dispatched type, or points to data of that type.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.lines import decode
from migrate.cpp.dispatch.add_dtype.typed_code import Code, code_given_the_type
from migrate.cpp.dispatch.add_dtype.typed_names import Storage, TypedNames, TypedVariable
from migrate.cpp.dispatch.sites.in_file import DispatchUse
from migrate.cpp.dispatch.sites.site import Site
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import closing_bracket, list_items
from migrate.cpp.syntax.words import Words, has_sequence, word_at

# Such as atomicAdd, gpuAtomicMul and atomic_fetch_add.
_ATOMIC = re.compile(rb"\w*[aA]tomic_?(?:[aA]dd|[sS]ub|[mM]ul|fetch_add)\w*")
# The standard library's reductions, each with the position of its starting value.
_REDUCTIONS = {b"accumulate": 2, b"reduce": 2, b"inner_product": 3}
# A loop's keyword, or a macro such as CUDA_KERNEL_LOOP.
_LOOP = re.compile(rb"for|while|do|[A-Z0-9_]*(?:LOOP|FOR)[A-Z0-9_]*")


class Sum(NamedTuple):
    """One place that adds to a value of the dispatched type."""

    path: str
    line: int
    text: str  # such as `total +=`


def sums_in_dispatch(unit: CppUnit, use: DispatchUse, site: Site) -> list[Sum]:
    """Return the sums in the type of `site`, which is one of the dispatches of `use`."""
    sums: list[Sum] = []
    for code, names in code_given_the_type(unit, use, site):
        sums += _sums_in(code, names)
    return list(dict.fromkeys(sums))


def _sums_in(code: Code, names: TypedNames) -> Iterator[Sum]:
    """Yield each atomic addition, reduction and running sum whose result is typed."""
    words = code.words
    for index, word in enumerate(words):
        if word_at(words, index + 1) == b"(" and (word in _REDUCTIONS or _ATOMIC.fullmatch(word)):
            if names.is_typed(_accumulator_argument(words, index)):
                yield Sum(code.path, code.lines[index], decode(word))
        elif variable := names.variable_at(index):
            operator = _summing_operator(words, index, variable)
            if operator:
                yield Sum(code.path, code.lines[index], f"{decode(word)} {decode(operator)}")


def _accumulator_argument(words: Words, function: int) -> range:
    """Return the argument whose type an atomic addition or a reduction keeps its sum in."""
    arguments = list_items(words, function + 1)
    if words[function] not in _REDUCTIONS:
        return arguments[0]  # the address
    # The type of a reduction is that of its starting value, which a short call has last.
    if len(arguments) < 4:
        return arguments[-1]
    return arguments[_REDUCTIONS[words[function]]]


def _summing_operator(words: Words, index: int, variable: TypedVariable) -> bytes | None:
    """Return `+=`, `-=` or `=` if the variable at an index keeps a sum there, and else None."""
    end = _end_of_target(words, index)
    target = words[index:end]
    operator = word_at(words, end)
    if operator == b"=":  # as in `a = a + b`
        sign = word_at(words, end + 1 + len(target))
        if not has_sequence(words, end + 1, target) or sign not in (b"+", b"-"):
            return None
    elif operator not in (b"+=", b"-="):
        return None

    if variable.storage is Storage.ELEMENTS:
        # Without an index or a `*`, it is the pointer itself that moves.
        is_sum = len(target) > 1 or words[index - 1] == b"*"
    elif variable.storage is Storage.REFERENCE:
        is_sum = True
    else:
        is_sum = _is_in_a_loop(words, variable.declared_at, index)
    if not is_sum:
        return None
    return operator


def _end_of_target(words: Words, variable: int) -> int:
    """Return the index after `a`, `a[i][j]`, `a(i)` or `*(a + i)`, given the index of `a`."""
    end = variable + 1
    if has_sequence(words, variable - 2, [b"*", b"("]):
        end = closing_bracket(words, variable - 1) + 1
    while word_at(words, end) in (b"[", b"("):
        end = closing_bracket(words, end) + 1
    return end


def _is_in_a_loop(words: Words, start: int, use: int) -> bool:
    """Tell whether the index `use` is in a loop that begins after the index `start`."""
    for index in range(start, use):
        if not _LOOP.fullmatch(words[index]):
            continue
        body = index + 1
        if words[body] == b"(":
            body = closing_bracket(words, body) + 1
        if word_at(words, body) == b"{":
            if closing_bracket(words, body) > use:
                return True
        elif b";" not in words[body:use]:  # a body of one statement, which has not ended yet
            return True
    return False
