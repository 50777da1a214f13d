"""Where a dispatch's code branches on its type, as in `if (is_same<scalar_t, float>::value)`.

Such code knows the dtypes that it was written for. A new one takes a branch meant for another, as
the `else` for double is, or none at all. So `migrate add-dtype` warns of each test.
"""

import re
from typing import NamedTuple

from migrate.cpp.dispatch.add_dtype.typed_code import code_given_the_type
from migrate.cpp.dispatch.add_dtype.typed_names import TypedNames
from migrate.cpp.dispatch.sites.in_file import DispatchUse
from migrate.cpp.dispatch.sites.site import Site
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import closing_bracket, end_of_expression, list_items
from migrate.cpp.syntax.words import Words, has_sequence, spelling, word_at

_COMPARISONS = frozenset({b"==", b"!="})
# As in `x.scalar_type() == at::kFloat`, without spaces.
_DTYPE_TEST = re.compile(r"(?:scalar_type|dtype)\(\)[=!]=(?:\w+::)*k?(?:Float|Double)(?:32|64)?\b")
_LONGEST_TEST = 40  # tokens before the `?` of a conditional expression


class TypeTest(NamedTuple):
    """One place that branches on the dispatched type."""

    path: str
    line: int


def type_tests_in_dispatch(
    unit: CppUnit, use: DispatchUse, site: Site, dtype: str
) -> list[TypeTest]:
    """Return the tests of the type of `site`, in code that does not know the new `dtype`."""
    names_of_dtype = {dtype.encode(), b"k" + dtype.encode()}
    tests = []
    for code, names in code_given_the_type(unit, use, site):
        conditions = _conditions_in(code.words)
        if any(code.words[index] in names_of_dtype for each in conditions for index in each):
            continue
        for condition in conditions:
            if _tests_the_type(code.words, condition, names):
                tests.append(TypeTest(code.path, code.lines[condition.start]))
    return list(dict.fromkeys(tests))


def _conditions_in(words: Words) -> list[range]:
    """Return what each `if` tests, each `?`, and what each `bool` is set to."""
    conditions = []
    for index, word in enumerate(words):
        if word == b"(" and word_at(words, index - 1) in (b"if", b"constexpr"):
            conditions.append(range(index, closing_bracket(words, index)))
        elif word == b"bool" and word_at(words, index + 2) == b"=":
            conditions.append(range(index, end_of_expression(words, index + 3)))
        elif word == b"?":
            start = index
            while start > max(index - _LONGEST_TEST, 0) and words[start - 1] not in (
                b";",
                b"{",
                b"}",
            ):
                start -= 1
            conditions.append(range(start, index))
    return [condition for condition in conditions if condition]


def _tests_the_type(words: Words, condition: range, names: TypedNames) -> bool:
    """Tell whether a condition compares the type, its size or a tensor's dtype with another."""
    for index in condition:
        word = words[index]
        if word.startswith(b"is_same") and word_at(words, index + 1) == b"<":
            if any(names.is_the_type(argument) for argument in list_items(words, index + 1)):
                return True
        elif word in (b"sizeof", b"typeid") and has_sequence(words, index + 3, [b")"]):
            is_compared = {word_at(words, index - 1), word_at(words, index + 4)} & _COMPARISONS
            if is_compared and names.is_the_type(range(index + 2, index + 3)):
                return True
    return _DTYPE_TEST.search(spelling(words[condition.start : condition.stop])) is not None
