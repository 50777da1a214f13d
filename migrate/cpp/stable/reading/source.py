"""One C++ file of an extension, with the other files that are compiled together with it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from migrate.core.version import TorchVersion
from migrate.cpp.model.reach import reach_at
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.stable.reading.nesting import Nesting
from migrate.cpp.syntax.brackets import end_of_expression, list_items, macro_arguments
from migrate.cpp.syntax.definitions import parameters_of
from migrate.cpp.syntax.directives import Directive
from migrate.cpp.syntax.words import is_name, word_at
from migrate.project.context import Context
from migrate.project.unit import per_unit
from migrate.releases.sets import NEWEST, since

KEYWORDS = frozenset(
    b"""alignas alignof and case catch class const constexpr co_return decltype default delete do
    else enum explicit extern for friend goto if inline mutable namespace new noexcept not operator
    or override private protected public return sizeof static struct switch template throw try
    typedef typename union using virtual volatile while""".split()
)
_DEVICE_MARKERS = (b"__global__", b"__device__", b"C10_DEVICE", b"C10_HOST_DEVICE")
_NUMBER = re.compile(rb"\.?\d.*")


class QualifiedName(NamedTuple):
    """A name such as `at::cuda::CUDAGuard`, with or without a `::` in front."""

    tokens: range
    parts: tuple[str, ...]

    @property
    def last(self) -> int:
        """The index of its last part."""
        return self.tokens[-1]


class Source(CppUnit):
    """A file as torch `oldest` and newer compile it. Branches for an older torch do not count."""

    def __init__(self, text: bytes, context: Context, oldest: TorchVersion) -> None:
        super().__init__(text, context)
        self.oldest = oldest
        self.all_words = self.tokens.words
        self.nesting = Nesting(self.all_words, self.directives)
        # This file, and all that share a compilation with it. The extension adds the others.
        self.related: list[Source] = [self]
        # The tokens whose kind is being worked out, so that a recursion can stop.
        self.aliases_being_read: set[int] = set()
        self.chains_being_read: set[int] = set()

    def word(self, index: int) -> bytes:
        """Return a token's spelling, or an empty word for an index outside the file."""
        return word_at(self.all_words, index)

    def word_before(self, index: int) -> bytes:
        """Return the word before a token, or nothing if a directive lies between the two."""
        return self._neighbour(index, index - 1)

    def word_after(self, index: int) -> bytes:
        """Return the word after a token, or nothing if a directive lies between the two."""
        return self._neighbour(index, index + 1)

    def _neighbour(self, index: int, other: int) -> bytes:
        if not self.is_code(other):
            return b""
        if self.directives.containing(index) is not self.directives.containing(other):
            return b""
        return self.all_words[other]

    def is_identifier(self, index: int) -> bool:
        """Tell whether a token is a name that is no keyword."""
        word = self.word(index)
        return is_name(word) and word not in KEYWORDS

    def is_number(self, index: int) -> bool:
        return _NUMBER.fullmatch(self.word(index)) is not None

    # Which tokens are compiled.

    def is_compiled(self, index: int) -> bool:
        """Tell whether some release from the oldest on may compile a token."""
        return bool(reach_at(self, index).possible & since(min(self.oldest, NEWEST)))

    def is_code(self, index: int) -> bool:
        """Tell whether a token is compiled, and is code or a part of a macro's body."""
        return 0 <= index < len(self._code_flags) and self._code_flags[index]

    @cached_property
    def code(self) -> list[int]:
        """The indices of the tokens that are compiled code, or in the body of a macro."""
        return [index for index, is_code in enumerate(self._code_flags) if is_code]

    @cached_property
    def _code_flags(self) -> list[bool]:
        """For each token, whether it is compiled code or in the body of a compiled macro."""
        flags: list[bool] = []
        for directive in self.directives:
            flags += [self._is_run_compiled(len(flags))] * (directive.first - len(flags))
            body = self.macro_body(directive)
            flags += [False] * (body.start - directive.first)
            flags += [self.is_compiled(directive.first)] * len(body)
        flags += [self._is_run_compiled(len(flags))] * (len(self.all_words) - len(flags))
        return flags

    def _is_run_compiled(self, first: int) -> bool:
        """Tell whether the code that starts at a token, after a directive, is compiled."""
        return self.is_compiled(max(first - 1, 0))

    @per_unit
    def occurrences(self, word: bytes) -> list[int]:
        """Return the indices of the tokens of code that are spelled `word`."""
        return self._code_by_word.get(word, [])

    def occurrences_among(self, word: bytes, tokens: range) -> list[int]:
        """Return those of some tokens that are code and are spelled `word`."""
        indices = self.occurrences(word)
        return indices[bisect_left(indices, tokens.start) : bisect_left(indices, tokens.stop)]

    @cached_property
    def _code_by_word(self) -> dict[bytes, list[int]]:
        indices: dict[bytes, list[int]] = {}
        for index in self.code:
            indices.setdefault(self.all_words[index], []).append(index)
        return indices

    # Macros.

    def macro_body(self, directive: Directive) -> range:
        """Return what a #define stands for. For any other directive, that is empty."""
        if directive.keyword != b"define" or not directive.name:
            return range(directive.stop, directive.stop)
        if parameters_of(self.tokens, directive) is None:
            return range(directive.first + 3, directive.stop)
        return range(directive.first + 2 + directive.words.index(b")"), directive.stop)

    @cached_property
    def _defines(self) -> dict[bytes, list[Directive]]:
        defines: dict[bytes, list[Directive]] = {}
        for directive in self.directives:
            if directive.keyword == b"define" and self.is_compiled(directive.first):
                defines.setdefault(directive.name, []).append(directive)
        return defines

    @per_unit
    def macros_named(self, name: bytes) -> list[tuple["Source", Directive]]:
        """Return each #define of a name, here and in the related files."""
        defines = []
        for source in self.related:
            defines += [(source, define) for define in source._defines.get(name, ())]
        return defines

    def mentions_of(self, name: bytes) -> Iterator[tuple["Source", int]]:
        """Yield each token of code that is spelled `name`, here and in the related files."""
        for source in self.related:
            for index in source.occurrences(name):
                yield source, index

    def expansions_of(self, index: int) -> list[tuple["Source", range]]:
        """Return what the name at a token stands for, if it is a macro or a macro's parameter."""
        name = self.word(index)
        parameters = self.parameters_at(index)
        define = self.directives.containing(index)
        if define is None or name not in parameters:
            return [(other, other.macro_body(line)) for other, line in self.macros_named(name)]
        position = parameters.index(name)
        passed = []
        for other, use in self.mentions_of(define.name):
            if other.word(use + 1) != b"(":
                continue
            arguments = macro_arguments(other.all_words, use + 1)
            if position < len(arguments):
                passed.append((other, arguments[position]))
        return passed

    # Names and lists.

    def qualified_name(self, start: int) -> QualifiedName | None:
        """Read the name that starts at a token, or return None if none does."""
        index = start + 1 if self.word(start) == b"::" else start
        if not self.is_identifier(index):
            return None
        parts = [self.tokens.name(index)]
        while self.word_after(index) == b"::" and self.is_identifier(index + 2):
            index += 2
            parts.append(self.tokens.name(index))
        return QualifiedName(range(start, index + 1), tuple(parts))

    def starts_name(self, index: int) -> bool:
        """Tell whether a token starts a name that is no member, and no part of a longer one."""
        before = self.word_before(index)
        if self.all_words[index] == b"::":
            follows_name = bool(before) and self.is_identifier(index - 1)
            follows_scope = follows_name or before in (b">", b">>")
            return not follows_scope and self.is_identifier(index + 1)
        if before == b"template":
            before = self.word_before(index - 1)
        return self.is_identifier(index) and before not in (b".", b"->", b"::")

    def template_arguments(self, opening: int) -> list[range]:
        """Return the arguments in the `<` at a token; none if there is no such list there."""
        if self.word(opening) != b"<":
            return []
        arguments = list_items(self.all_words, opening)
        if arguments and arguments[-1].stop >= self.nesting.end_of_run(opening):
            return []
        for argument in arguments:
            # Such as `a < b && c > d`.
            if not {b"&&", b"||", b"?"}.isdisjoint(self.words(argument)[:-1]):
                return []
        return arguments

    def after_template(self, opening: int) -> int:
        """Return the index after the template arguments at a token, or that index without any."""
        if arguments := self.template_arguments(opening):
            return arguments[-1].stop + 1
        return opening

    def arguments(self, opening: int) -> list[range]:
        """Return the items between the bracket at a token and its partner."""
        close = self.nesting.closer(opening)
        items = []
        start = opening + 1
        while start < close:
            stop = min(end_of_expression(self.all_words, start), close)
            items.append(range(start, stop))
            start = stop + 1
        return items

    # Kernels.

    def is_in_kernel(self, index: int) -> bool:
        """Tell whether a token is in the body of a function that runs on a GPU."""
        return index in self._kernel_tokens

    @cached_property
    def _kernel_tokens(self) -> set[int]:
        tokens: set[int] = set()
        for marker in _DEVICE_MARKERS:
            for index in self.occurrences(marker):
                tokens.update(self._body_of_function_at(index))
        return tokens

    def _body_of_function_at(self, index: int) -> range:
        """Return the body that follows a token in a function's head; empty if there is none."""
        stop = self.nesting.end_of_run(index)
        while index < stop and self.all_words[index] not in (b";", b"=", b"}", b")"):
            if self.all_words[index] == b"{":
                return range(index, self.nesting.closer(index))
            if self.all_words[index] == b"(":
                index = self.nesting.closer(index)
            index += 1
        return range(0)
