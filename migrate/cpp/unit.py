"""One C++ file, as its rules see it."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from migrate.core.lines import Lines
from migrate.core.settings import Context
from migrate.cpp.calls import Calls, delimit
from migrate.cpp.directives import Directives
from migrate.cpp.lexer import Tokens

if TYPE_CHECKING:
    from migrate.cpp.structure import Structure


class CppUnit:
    def __init__(self, text: bytes, context: Context) -> None:
        self.text = text
        self.context = context
        self.tokens = Tokens(text)
        self.directives = Directives(self.tokens)

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    @cached_property
    def structure(self) -> "Structure":
        from migrate.cpp.structure import Structure

        return Structure(self.text)

    @cached_property
    def dispatches(self) -> Calls:
        """Each use of an `AT_DISPATCH_*` name in code or in the body of a #define."""
        names = [
            index
            for index, word in enumerate(self.tokens.words)
            if word.startswith(b"AT_DISPATCH_") and self._is_use(index)
        ]
        return delimit(self.tokens, self.directives, names)

    def comments(self) -> list[bytes]:
        return [self.text[start:end] for start, end in self.tokens.comments]

    def words(self, indices: range) -> list[bytes]:
        return self.tokens.words[indices.start : indices.stop]

    def definers(self, names: Collection[str]) -> dict[str, str]:
        """Which of the macros `names` the project defines or undefines here, and where."""
        own = {name: "this file" for name in names if name.encode() in self.directives.defined}
        return {**self.context.defined_in_headers(self.text, names), **own}

    def _is_use(self, index: int) -> bool:
        directive = self.directives.containing(index)
        return not directive or (directive.keyword == b"define" and index > directive.first + 2)
