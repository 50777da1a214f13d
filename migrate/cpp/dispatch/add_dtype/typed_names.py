"""Which names in a piece of code stand for the dispatched type, and for data of that type.

Something is *typed* here if it has the dispatched type, or points to data of that type. The code
is read as words, without a parser, as it may be the expansion of a macro.
"""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from migrate.cpp.syntax.brackets import end_of_expression, list_items
from migrate.cpp.syntax.words import Words, is_name, word_at, words_at

# What can stand between a type and the name that it declares.
_DECORATIONS = frozenset(
    {b"*", b"&", b"&&", b"const", b"volatile", b"__restrict__", b"__restrict", b"C10_RESTRICT"}
)
_AFTER_A_DECLARED_NAME = (b"=", b";", b",", b")", b"[", b"(", b"{")
# A template with one of these in its name gives data of the type that it is given, as
# `packed_accessor32<T, 2>`, `data_ptr<T>` and `TensorInfo<T, int>` do.
_KEEPS_THE_TYPE = (b"ccessor", b"data", b"_cast", b"vector", b"array", b"Array", b"Vec", b"Info")


class Storage(Enum):
    """How a variable has its data."""

    VALUE = auto()
    REFERENCE = auto()
    ELEMENTS = auto()  # a pointer, an array or an accessor


class TypedVariable(NamedTuple):
    """The declaration of a variable."""

    declared_at: int  # the index of its name
    storage: Storage | None  # None if it is of another type, and only hides a typed variable


class _Declarator(NamedTuple):
    """One name in a declaration, such as `a` or `b` in `T *a = 0, b;`."""

    name: int  # its index
    decorations: Words  # the `*`, `&` and qualifiers before it


class TypedNames:
    """The typed variables of some code, which has `type_names` for the dispatched type.

    It knows no scopes: the latest declaration of a name before a use is the one that counts.
    """

    def __init__(self, words: Words, type_names: Iterable[bytes]) -> None:
        self._words = words
        self._type_names = set(type_names)  # it gains each alias that the code declares
        self._variables: dict[bytes, list[TypedVariable]] = {}
        for index, word in enumerate(words):
            if word in self._type_names:
                self._read_declaration(index + 1, Storage.VALUE)
                self._read_alias(index)
            elif self._is_template_of_the_type(index):
                closing_angle = list_items(words, index + 1)[-1].stop
                self._read_declaration(closing_angle + 1, Storage.ELEMENTS)
            elif word == b"auto":
                self._read_auto(index + 1)
            elif word in self._variables and self._is_declared_with_another_type(index):
                self._declare(index, storage=None)

    def variable_at(self, index: int) -> TypedVariable | None:
        """Return the variable that the word at an index names, or None unless it is typed."""
        declarations = self._variables.get(self._words[index], ())
        earlier = [variable for variable in declarations if variable.declared_at <= index]
        if not earlier:
            return None
        latest = max(earlier, key=lambda variable: variable.declared_at)
        if latest.storage is None:
            return None
        return latest

    def is_the_type(self, tokens: range) -> bool:
        """Tell whether some words are just a name for the dispatched type."""
        return len(tokens) == 1 and self._words[tokens.start] in self._type_names

    def is_typed(self, expression: range) -> bool:
        """Tell whether an expression is typed, to judge by its first operand."""
        for index in expression:
            word = self._words[index]
            if word in self._type_names or self._is_template_of_the_type(index):
                return True
            if self.variable_at(index):
                return True
            if word in (b"[", b"+", b"-", b"/", b"<", b"?", b"{"):
                break
        return False

    def _is_template_of_the_type(self, index: int) -> bool:
        """Tell whether the words from an index on are like `vector<T>` or `data_ptr<const T>`."""
        words = self._words
        if word_at(words, index + 1) != b"<":
            return False
        if not any(part in words[index] for part in _KEEPS_THE_TYPE):
            return False
        arguments = list_items(words, index + 1)
        if not arguments:
            return False
        first = set(words_at(words, arguments[0])) - _DECORATIONS
        return len(first) == 1 and first <= self._type_names

    def _read_alias(self, index: int) -> None:
        """Learn the name in `using name = T;` or `typedef T name;`, given the index of `T`."""
        before = [word_at(self._words, index - distance) for distance in (3, 2, 1)]
        after = [word_at(self._words, index + distance) for distance in (1, 2)]
        match before, after:
            case [b"using", name, b"="], [b";", _]:
                self._type_names.add(name)
            case [_, _, b"typedef"], [name, b";"]:
                self._type_names.add(name)

    def _read_declaration(self, start: int, plain_storage: Storage) -> None:
        """Learn the names that follow a type. One with no `*`, `&` or `[` has `plain_storage`."""
        for name_index, decorations in self._declarators(start):
            if b"*" in decorations or self._words[name_index + 1] == b"[":
                self._declare(name_index, Storage.ELEMENTS)
            elif b"&" in decorations and plain_storage is Storage.VALUE:
                self._declare(name_index, Storage.REFERENCE)
            else:
                self._declare(name_index, plain_storage)

    def _read_auto(self, start: int) -> None:
        """Learn those of the names after an `auto` that are set to something typed."""
        for name_index, decorations in self._declarators(start):
            value = range(name_index + 2, end_of_expression(self._words, name_index))
            if self._words[name_index + 1] != b"=" or not self.is_typed(value):
                continue
            if not self._is_one_number(value):
                self._declare(name_index, Storage.ELEMENTS)
            elif b"&" in decorations:
                self._declare(name_index, Storage.REFERENCE)
            else:
                self._declare(name_index, Storage.VALUE)

    def _is_one_number(self, expression: range) -> bool:
        """Tell whether a typed expression gives one number, and not a pointer to some."""
        words = words_at(self._words, expression)
        if words[0] == b"&":
            return False
        if words[0] in self._type_names:  # `T(0)`
            return True
        if words[0] == b"static_cast" and b"*" not in words[:5]:  # not `static_cast<const T*>`
            return True
        if words[0] == b"*" or words[-1] == b"]":  # an element
            return True
        variable = self.variable_at(expression.start)
        return variable is not None and variable.storage is not Storage.ELEMENTS

    def _declarators(self, start: int) -> Iterator[_Declarator]:
        """Yield each name in a list such as `*a = 0, b;`, or nothing if none starts at an index."""
        words = self._words
        while True:
            name_index = start
            while word_at(words, name_index) in _DECORATIONS:
                name_index += 1
            if not is_name(word_at(words, name_index)):
                return
            if word_at(words, name_index + 1) not in _AFTER_A_DECLARED_NAME:
                return
            yield _Declarator(name_index, words[start:name_index])
            end = end_of_expression(words, name_index)
            if word_at(words, end) != b",":
                return
            start = end + 1

    def _is_declared_with_another_type(self, index: int) -> bool:
        """Tell whether the name of a typed variable is declared anew here, as in `float a = 0`."""
        latest = self._variables[self._words[index]][-1]
        if latest.declared_at >= index:  # this is the typed declaration itself
            return False
        before = self._words[index - 1]
        if before in (b"else", b"return", b"do", b"unroll"):  # the last ends `#pragma unroll`
            return False
        follows_a_type = before == b">" or is_name(before)
        return follows_a_type and word_at(self._words, index + 1) in (b"=", b"[", b";")

    def _declare(self, name_index: int, storage: Storage | None) -> None:
        """Record a declaration of the name at an index. None means one of another type."""
        self._variables.setdefault(self._words[name_index], []).append(
            TypedVariable(name_index, storage)
        )
