"""One C++ file, as its rules see it.

An `index` is that of a token, and a `range` holds such indices. A *word* is a token's spelling.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable
from functools import cache, cached_property
from typing import TYPE_CHECKING

from migrate.core.edit import Span
from migrate.core.file_names import SOURCE_SUFFIXES
from migrate.core.finding import Refusal
from migrate.core.lines import Lines, decode
from migrate.cpp.model.headers import Answer, Headers, ProjectHeaders, Question
from migrate.cpp.syntax.calls import Call, Calls, find_calls
from migrate.cpp.syntax.definitions import Definition, definitions_in, parameters_of
from migrate.cpp.syntax.directives import Condition, Directives
from migrate.cpp.syntax.lexer import Tokens
from migrate.cpp.syntax.words import is_name, spelling
from migrate.project.context import Context
from migrate.project.unit import Unit, per_unit

if TYPE_CHECKING:
    from tree_sitter import Node

    from migrate.cpp.syntax.structure import Declaration, Structure, Variable

_WELL_KNOWN_HEADER = re.compile(
    r"""
      (ATen|c10|torch|THC?|pybind11|sys|cub|thrust|cuda|sycl|hip)/.*
    | [a-z_]+                                          # the C++ standard library
    | ( assert|errno|fcntl|float|inttypes|limits|math|std\w+|string|time     # C's
      | omp|pthread|Python|unistd                                            # the system's
      | cuda\w*|cu(blas|sparse|rand)\w*|nccl|nvToolsExt                      # CUDA's
      | device_launch_parameters|mma|cooperative_groups
      )\.h
    """,
    re.VERBOSE,
)
_SIGN_OF_TORCH = (
    rb"\b(ATen/|torch/|c10/|THC?/|at::|torch::|c10::|namespace at\b|AT_DISPATCH_|TORCH_CHECK)"
)


def is_well_known(header: str) -> bool:
    """Tell whether a header is torch's, CUDA's or the system's, and so holds no surprise."""
    return _WELL_KNOWN_HEADER.fullmatch(header) is not None


class CppUnit(Unit):
    """A lexed file, and what it gets from the rest of its project."""

    def __init__(self, text: bytes, context: Context, headers: Headers | None = None) -> None:
        """`headers` stands in for what the text includes, as when it is a macro's expansion."""
        super().__init__(context)
        self._given_headers = headers
        self.text = text
        self.tokens = Tokens(text)
        self.directives = Directives(self.tokens)
        # The #if tests whose evaluation is under way, so that one which needs itself can stop.
        self.tests_being_evaluated: set[Condition] = set()
        self.tests_put_off: set[Condition] = set()  # those that wait for the end of a long chain

    # The text and its tokens.

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    @property
    def comments(self) -> list[Span]:
        return self.tokens.comments

    @cached_property
    def is_header(self) -> bool:
        """Whether the file is one to include, and not one to compile, to judge by its suffix."""
        return self.context.path.suffix.lower() not in SOURCE_SUFFIXES

    def words(self, tokens: range) -> list[bytes]:
        """Return the spelling of each of some tokens."""
        return self.tokens.words_in(tokens.start, tokens.stop)

    def spelling(self, tokens: range) -> str:
        """Return some tokens joined without spaces or comments, such as `at::kHalf`."""
        return spelling(self.words(tokens))

    def text_of(self, tokens: range) -> bytes:
        """Return some tokens as they are written, with all that stands between them."""
        start, end = self.tokens.extent(tokens)
        return self.text[start:end]

    def is_use(self, index: int) -> bool:
        """Tell whether a token is in code, or in a #define after the macro's name."""
        directive = self.directives.containing(index)
        if directive is None:
            return True
        macro_name = directive.first + 2
        return directive.keyword == b"define" and index > macro_name

    def uses_of(self, word: bytes) -> list[int]:
        """Return the index of each `word` in code, or in a #define after the macro's name."""
        return [index for index in self.tokens.indices_of(word) if self.is_use(index)]

    # Macro calls.

    def calls_at(self, names: Iterable[int]) -> Calls:
        """Return the call that starts at each of some tokens, or why it cannot be read."""
        return find_calls(self.tokens, self.directives, names)

    def call_at(self, name_index: int) -> Call | Refusal:
        """Return the call that starts at a token, or why it cannot be read."""
        return self.calls_at([name_index])[name_index]

    @cached_property
    def dispatches(self) -> Calls:
        """Each `AT_DISPATCH_*` or `THO_DISPATCH_*` name in code or in the body of a #define."""
        names = self.tokens.starting_with(b"AT_DISPATCH_")
        names += self.tokens.starting_with(b"THO_DISPATCH_")
        return self.calls_at(index for index in names if self.is_use(index))

    def holds_dispatch(self, tokens: range) -> bool:
        """Tell whether a dispatch macro of torch's is named among some tokens."""
        return any(index in self.dispatches for index in tokens)

    # The rest of the project.

    @cached_property
    def headers(self) -> Headers:
        """The project's headers that this file includes, directly or not."""
        if self._given_headers is not None:
            return self._given_headers
        if self.context.project is None:
            return Headers()
        return ProjectHeaders(self.context.project, self.context.path, self.text)

    @cached_property
    def includers(self) -> Headers:
        """The files that include this one, and their other headers."""
        return self.headers.includers()

    @cached_property
    def included(self) -> frozenset[str]:
        """The names in this file's own includes."""
        return frozenset(decode(include.header) for include in self.directives.includes)

    @cached_property
    def external_headers(self) -> frozenset[str]:
        """What this file and its headers include from outside the project, which is not read."""
        own = self.included - self.headers.project_includes
        return own | self.headers.external_includes

    @cached_property
    def has_unknown_headers(self) -> bool:
        """Whether it gets a header that is neither read nor well known, and may define anything."""
        return not all(is_well_known(header) for header in self.external_headers)

    @cached_property
    def mentions_torch(self) -> bool:
        """Whether this file, its headers or the files that include it show any sign of torch."""
        return self.is_compiled_with(_SIGN_OF_TORCH)

    @per_unit
    def mentions(self, pattern: bytes) -> bool:
        """Tell whether a regular expression matches in this file or in one of its headers."""
        return re.search(pattern, self.text) is not None or self.headers.mention(pattern)

    def is_compiled_with(self, pattern: bytes) -> bool:
        """Tell whether a regular expression matches in this file, its headers or its includers."""
        return self.mentions(pattern) or self.includers.mention(pattern)

    def ask_all(
        self, question: Callable[["CppUnit"], Answer], containing: bytes = b""
    ) -> list[Answer]:
        """Return a question's answer for this file, and for its headers and its includers.

        Of those others, only the ones that contain some text are asked.
        """
        on_text = _on_text(question)
        return [
            question(self),
            *self.headers.ask(on_text, containing),
            *self.includers.ask(on_text, containing),
        ]

    @cached_property
    def may_see_other_libraries(self) -> bool:
        """Whether this file, or one that includes it, gets a header that may define anything."""
        if self.has_unknown_headers:
            return True
        return not all(is_well_known(header) for header in self.includers.external_includes)

    # Macros that the project defines.

    def definitions(self, name: str, *, with_includers: bool = True) -> list[Definition]:
        """Return each #define and #undef of `name`: the includers', the headers', then its own."""
        definitions: list[Definition] = []
        if with_includers:
            definitions += self.includers.definitions(name)
        definitions += self.headers.definitions(name)
        definitions += self._own_definitions.get(name, ())
        return definitions

    def redefinitions(self, names: Collection[str]) -> dict[str, str]:
        """Map each of the macros `names` that the project defines or undefines to where it does.

        The place is for a message: "this file", or the name of a header.
        """
        suspects = self.headers.may_define(names) | self.includers.may_define(names)
        suspects |= self._own_definitions.keys() & names
        places = {}
        for name in suspects:
            if definitions := self.definitions(name):
                places[name] = definitions[-1].place
        return places

    @cached_property
    def macros_used(self) -> frozenset[bytes]:
        """The names in this file that may be macros: those in capitals, and the project's own."""
        names = {word for word in set(self.tokens.words) if is_name(word)}
        defined = self.redefinitions({decode(name) for name in names})
        return frozenset(name for name in names if name.isupper() or decode(name) in defined)

    def parameters_at(self, index: int) -> tuple[bytes, ...]:
        """Return the parameters of the #define that holds a token; none outside a #define."""
        define = self.directives.containing(index)
        if define is None:
            return ()
        return parameters_of(self.tokens, define) or ()

    @cached_property
    def _own_definitions(self) -> dict[str, list[Definition]]:
        """Each #define and #undef in this file, by name."""
        return definitions_in(self.tokens, self.directives, place="this file")

    # C++ declarations, which need the parser.

    @cached_property
    def structure(self) -> "Structure":
        """The syntax tree. Most files never need it, so the parser is imported only here."""
        from migrate.cpp.syntax.structure import Structure

        return Structure(self.text)

    @per_unit
    def declarations(self, name: str) -> "list[Declaration]":
        """Return the functions, fields, types and constants of that name, here and in headers."""
        return [*self.structure.declarations.get(name, ()), *self.headers.declarations(name)]

    def variable(self, name: str, index: int) -> "Variable | None":
        """Return the nearest declaration of a variable that the parser finds in scope at a token.

        `scopes.variable_at` also allows for those that the parser does not know.
        """
        offset = self.tokens.starts[index]
        for scope in self.structure.scopes_around(offset):
            declared = self._variables_in(scope).get(name, [])
            visible = bisect_right(declared, offset, key=lambda variable: variable.visible_from)
            if visible:
                return declared[visible - 1]
        return None

    @per_unit
    def _variables_in(self, scope: "Node") -> "dict[str, list[Variable]]":
        """Return the variables that one node of the syntax tree declares, by name."""
        return self.structure.variables_in(scope)


@cache  # the project remembers its answers by the function, so that must stay the same one
def _on_text(question: Callable[[CppUnit], Answer]) -> Question[Answer]:
    """Return a question about a parsed file as one about a file's text."""

    def ask(text: bytes, context: Context) -> Answer:
        return question(CppUnit(text, context))

    return ask
