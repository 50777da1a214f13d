"""One C++ file, as its rules see it."""

import re
from collections.abc import Callable, Collection
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from migrate.core.edit import Span
from migrate.core.lines import Lines, decode
from migrate.cpp.model.headers import Headers, ProjectHeaders
from migrate.cpp.model.reach import Guards
from migrate.cpp.syntax.calls import Calls, delimit
from migrate.cpp.syntax.definitions import definitions_in, parameters_of
from migrate.cpp.syntax.directives import Directives
from migrate.cpp.syntax.lexer import Tokens
from migrate.cpp.syntax.records import Declaration, Definition
from migrate.project.context import Context
from migrate.project.unit import Unit
from migrate.releases.reach import Reach

if TYPE_CHECKING:
    from migrate.cpp.syntax.structure import Structure

Answer = TypeVar("Answer")
_TRANSLATION_UNIT = re.compile(r"\.(c|cpp|cc|cxx|c\+\+|cu|hip|mm|mu|mlu|sycl)")
# torch's, the standard library's and CUDA's. Only ATen/native includes the V2 header.
_WELL_KNOWN_HEADER = re.compile(
    r"(ATen|c10|torch|THC?|pybind11|sys|cub|thrust|cuda|sycl|hip)/.*|[a-z_]+"
    r"|(assert|errno|fcntl|float|inttypes|nccl|nvToolsExt|pthread|device_launch_parameters|mma|cooperative_groups"
    r"|limits|math|omp|Python|std\w+|string|time|unistd|cuda\w*|cu(blas|sparse|rand)\w*)\.h"
)
_TORCH = rb"\b(ATen/|torch/|c10/|THC?/|at::|torch::|c10::|namespace at\b|AT_DISPATCH_|TORCH_CHECK)"


def is_well_known(header: str) -> bool:
    return _WELL_KNOWN_HEADER.fullmatch(header) is not None


class CppUnit(Unit):
    def __init__(self, text: bytes, context: Context, headers: Headers | None = None) -> None:
        """`headers` stands in for what the text includes, as when it is a macro's expansion."""
        super().__init__(context)
        self._given_headers = headers
        self.text = text
        self.tokens = Tokens(text)
        self.directives = Directives(self.tokens)
        self._mentions: dict[bytes, bool] = {}
        self._remembered: dict[object, Any] = {}

    def once(self, question: Callable[["CppUnit"], Answer]) -> Answer:
        """The answer to a question about the whole file, which several rules ask."""
        if question not in self._remembered:
            self._remembered[question] = question(self)
        answer: Answer = self._remembered[question]
        return answer

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    @cached_property
    def structure(self) -> "Structure":
        from migrate.cpp.syntax.structure import Structure

        return Structure(self.text)

    @cached_property
    def dispatches(self) -> Calls:
        """Each `AT_DISPATCH_*` or `THO_DISPATCH_*` name in code or in the body of a #define."""
        found = map(self.tokens.starting_with, (b"AT_DISPATCH_", b"THO_DISPATCH_"))
        names = [index for indices in found for index in indices if self.is_use(index)]
        return delimit(self.tokens, self.directives, names)

    @cached_property
    def headers(self) -> Headers:
        if self._given_headers is not None:
            return self._given_headers
        if self.context.project is None:
            return Headers()
        return ProjectHeaders(self.context.project, self.context.path, self.text)

    @cached_property
    def included(self) -> frozenset[str]:
        """The names in this file's own includes."""
        return frozenset(decode(line.header) for line in self.directives if line.header)

    @property
    def comments(self) -> list[Span]:
        return self.tokens.comments

    @property
    def is_header(self) -> bool:
        return not _TRANSLATION_UNIT.fullmatch(self.context.path.suffix.lower())

    def words(self, indices: range) -> list[bytes]:
        return self.tokens.words_in(indices.start, indices.stop)

    def indices_of(self, word: bytes) -> list[int]:
        return [at for at in self.tokens.starting_with(word) if self.tokens.word(at) == word]

    @cached_property
    def around(self) -> Headers:
        """The files that include this header, and their other headers."""
        return self.headers.around if self.is_header else Headers()

    @cached_property
    def mentions_torch(self) -> bool:
        return self.mentions(_TORCH) or self.around.mention(_TORCH)

    def mentions(self, pattern: bytes) -> bool:
        """Whether the regular expression matches in this file or in one of its headers."""
        if pattern not in self._mentions:
            is_here = re.search(pattern, self.text) is not None
            self._mentions[pattern] = is_here or self.headers.mention(pattern)
        return self._mentions[pattern]

    def declarations(self, name: str) -> list[Declaration]:
        """What this file and its headers declare `name` as."""
        return [*self.structure.declarations.get(name, ()), *self.headers.declarations(name)]

    def definitions(self, name: str, around: bool = True) -> list[Definition]:
        """Each #define and #undef of `name` in this file, in its headers, and `around` it."""
        outer = self.around.definitions(name) if around else ()
        return [*outer, *self.headers.definitions(name), *self._definitions.get(name, ())]

    def definers(self, names: Collection[str]) -> dict[str, str]:
        """Which of the macros `names` the project defines or undefines, and where."""
        suspects = self.headers.may_define(names) | self.around.may_define(names)
        suspects |= self._definitions.keys() & names
        return {name: found[-1].place for name in suspects if (found := self.definitions(name))}

    def parameters_at(self, index: int) -> tuple[bytes, ...]:
        """The parameters of the #define that holds the token."""
        return parameters_of(self.tokens, self.directives.containing(index)) or ()

    def reach(self, index: int) -> Reach:
        """The torch releases on which the token is compiled."""
        return self.guards.at(index)

    @cached_property
    def guards(self) -> Guards:
        inclusions = self.headers.inclusions() if self.is_header else ()
        return Guards(self.directives, self.definitions, inclusions)

    def may_get_more(self, from_torch: bool) -> bool:
        """Whether a header that was not read could define a macro.

        `from_torch` is for AT_DISPATCH_V2, which some of torch's own headers bring in.
        """
        if from_torch and any(name.startswith("ATen/native/") for name in self.unread):
            return True
        return not all(map(is_well_known, self.unread))

    @cached_property
    def unread(self) -> frozenset[str]:
        """What this file and its headers include from outside the project."""
        return (self.included - self.headers.found) | self.headers.outside

    @cached_property
    def _definitions(self) -> dict[str, list[Definition]]:
        return definitions_in(self.tokens, self.directives, "this file")

    def is_use(self, index: int) -> bool:
        """Whether the token is in code or in the body of a #define."""
        directive = self.directives.containing(index)
        return not directive or (directive.keyword == b"define" and index > directive.first + 2)
