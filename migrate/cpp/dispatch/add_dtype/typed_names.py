"""Which names in a piece of code stand for the dispatched type, and for data of that type."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto

from migrate.cpp.syntax.templates import Words, closing, listed

_QUALIFIERS = (b"const", b"volatile", b"__restrict__", b"__restrict", b"C10_RESTRICT")
_DECORATIONS = (b"*", b"&", b"&&", *_QUALIFIERS)
# A template with one of these in its name gives data of the type that it is given.
_KEEPS_THE_TYPE = (b"ccessor", b"data", b"_cast", b"vector", b"array", b"Array", b"Vec", b"Info")


class Holds(Enum):
    VALUE = auto()
    REFERENCE = auto()
    ELEMENTS = auto()  # a pointer, an array or an accessor


class TypedNames:
    """It knows no scopes: the latest declaration of a name before a use is the one that counts."""

    def __init__(self, words: Words, types: Iterable[bytes]) -> None:
        self._words, self.types = words, set(types)
        self._declared: dict[bytes, list[tuple[int, Holds | None]]] = {}
        for at, word in enumerate(words):
            if word in self.types:
                self._read_declaration(at + 1, Holds.VALUE)
                self._read_alias(at)
            elif self._gives_typed_data(at):
                self._read_declaration(listed(words, at + 1)[-1].stop + 1, Holds.ELEMENTS)
            elif word == b"auto":
                self._read_auto(at + 1)
            elif word in self._declared and self._is_declared_otherwise(at):
                self._declared[word].append((at, None))

    def variable(self, at: int) -> tuple[int, Holds | None]:
        """Where the name at a token was declared, and what it holds if that is of the type."""
        earlier = (pair for pair in self._declared.get(self._words[at], ()) if pair[0] <= at)
        return max(earlier, key=lambda pair: pair[0], default=(-1, None))

    def is_typed(self, expression: range) -> bool:
        """Whether it gives the type or a pointer to it, to judge by its first operand."""
        words = self._words
        for at in expression:
            if words[at] in self.types or self.variable(at)[1] or self._gives_typed_data(at):
                return True
            if words[at] in (b"[", b"+", b"-", b"/", b"<", b"?", b"{"):
                break
        return False

    def _gives_typed_data(self, at: int) -> bool:
        words = self._words
        if words[at + 1 : at + 2] != [b"<"] or not any(map(words[at].count, _KEEPS_THE_TYPE)):
            return False
        items = listed(words, at + 1)
        first = set(words[items[0].start : items[0].stop]) - set(_DECORATIONS) if items else ()
        return len(first) == 1 and not self.types.isdisjoint(first)

    def _read_alias(self, at: int) -> None:
        match self._words[max(at - 3, 0) : at], self._words[at + 1 : at + 3]:
            case ([b"using", name, b"="], [b";", *_]) | ([*_, b"typedef"], [name, b";"]):
                self.types.add(name)

    def _read_declaration(self, start: int, plain: Holds) -> None:
        for at, decorations in self._declarators(start):
            is_array = b"*" in decorations or self._words[at + 1] == b"["
            is_reference = b"&" in decorations and plain is Holds.VALUE
            holds = Holds.ELEMENTS if is_array else Holds.REFERENCE if is_reference else plain
            self._declared.setdefault(self._words[at], []).append((at, holds))

    def _read_auto(self, start: int) -> None:
        words = self._words
        for at, decorations in self._declarators(start):
            value = range(at + 2, self._end_of_item(at))
            if words[at + 1] != b"=" or not self.is_typed(value):
                continue
            text = words[value.start : value.stop]
            is_cast = text[0] in self.types or (text[0] == b"static_cast" and b"*" not in text[:5])
            is_element = text[0] == b"*" or text[-1] == b"]" or self._is_a_value(value.start)
            holds = Holds.REFERENCE if b"&" in decorations else Holds.VALUE
            is_one = (is_cast or is_element) and text[0] != b"&"
            self._declared.setdefault(words[at], []).append(
                (at, holds if is_one else Holds.ELEMENTS)
            )

    def _is_a_value(self, at: int) -> bool:
        return self.variable(at)[1] in (Holds.VALUE, Holds.REFERENCE)

    def _declarators(self, at: int) -> Iterator[tuple[int, Words]]:
        """Each name in `*a = 0, b;`, with what stands before it."""
        words = self._words
        while True:
            start = at
            while at < len(words) and words[at] in _DECORATIONS:
                at += 1
            if at + 1 >= len(words) or not words[at].decode("latin-1").isidentifier():
                return
            if words[at + 1] not in (b"=", b";", b",", b")", b"[", b"(", b"{"):
                return
            yield at, words[start:at]
            at = self._end_of_item(at) + 1
            if words[at - 1 : at] != [b","]:
                return

    def _end_of_item(self, at: int) -> int:
        words = self._words
        while at < len(words) and words[at] not in (b",", b";", b")", b"}"):
            if words[at] == b"<" and (items := listed(words, at)):
                at = items[-1].stop
            at = closing(words, at) + 1 if words[at] in (b"(", b"[", b"{") else at + 1
        return min(at, len(words))

    def _is_declared_otherwise(self, at: int) -> bool:
        if self._declared[self._words[at]][-1][0] >= at:
            return False
        before = self._words[at - 1]
        is_after_a_type = before == b">" or before.decode("latin-1").isidentifier()
        is_statement = before in (b"else", b"return", b"do", b"unroll")
        return (
            is_after_a_type
            and not is_statement
            and self._words[at + 1 : at + 2] in ([b"="], [b"["], [b";"])
        )
