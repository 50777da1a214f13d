"""Where a macro call ends, and where its arguments are, even if an #if stands inside it."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field

from migrate.core.errors import MigrateError
from migrate.core.finding import Refusal
from migrate.cpp.syntax.brackets import ranges_between, scan
from migrate.cpp.syntax.directives import CONTINUES, OPENS, Directive, Directives
from migrate.cpp.syntax.lexer import Tokens

MAX_NESTING = 64

NOT_CALLED = Refusal("the macro is named without arguments, so its call sites are out of reach")
PASTED = Refusal("the macro's name is pasted together with ##")
_UNCLOSED = Refusal("the call has no closing parenthesis")
_SPLIT = Refusal("the call does not open and close in the same #if branch")
_UNEVEN = Refusal("#if branches inside the call leave different parentheses open")


@dataclass(frozen=True, eq=False)
class Call:
    """A macro call. `name`, `commas` and `close` are token indices."""

    name: int
    commas: tuple[int, ...]  # the commas that separate its arguments
    close: int  # its closing parenthesis
    define: Directive | None  # the #define that the call stands in
    nesting: int  # 1 if it holds no other call, 2 if the calls that it holds hold none, and so on

    @property
    def tokens(self) -> range:
        """All of the call, from its name to its closing parenthesis."""
        return range(self.name, self.close + 1)

    @property
    def inside(self) -> range:
        """The tokens between its parentheses."""
        return range(self.name + 2, self.close)

    def arguments(self, at_most: int | None = None) -> list[range]:
        """Return the tokens of each argument. With `at_most`, the last takes all that remain."""
        commas = self.commas
        if at_most is not None:
            commas = commas[: at_most - 1]
        return ranges_between(self.name + 1, *commas, self.close)


# By the token index of a macro's name: its call, or why it has no arguments that can be edited.
Calls = dict[int, Call | Refusal]


def find_calls(tokens: Tokens, directives: Directives, names: Iterable[int]) -> Calls:
    """Read the call that starts at each of the token indices `names`, in the order of the text."""
    reader = _CallReader(tokens, directives, sorted(names))
    return reader.read_all()


class _CallReader:
    """Reads the last call first, so that an outer call can skip those inside it in one step."""

    def __init__(self, tokens: Tokens, directives: Directives, names: list[int]) -> None:
        self._tokens = tokens
        self._directives = directives
        self._names = names
        self._later_calls: Calls = {}

    def read_all(self) -> Calls:
        """Read every call, and return them in the order of the text."""
        for name_index in reversed(self._names):
            self._later_calls[name_index] = self._read(name_index)
        return {name_index: self._later_calls[name_index] for name_index in self._names}

    def _read(self, name_index: int) -> Call | Refusal:
        """Read the call whose macro is named at a token."""
        if self._tokens.is_pasted(name_index):
            return PASTED
        define = self._directives.containing(name_index)
        stop = define.stop if define else len(self._tokens)
        if name_index + 1 >= stop or self._tokens.word(name_index + 1) != b"(":
            return NOT_CALLED
        return self._read_arguments(name_index, define, stop)

    def _read_arguments(
        self, name_index: int, define: Directive | None, stop: int
    ) -> Call | Refusal:
        """Scan for the closing parenthesis, and pause at each inner call and each directive."""
        commas: list[int] = []
        depth = 1
        nesting = 1
        if_blocks = _IfBlocks()
        index = name_index + 2
        while True:
            pause = self._next_pause(index, stop)
            scanned = scan(self._tokens.words, range(index, pause), depth=depth)
            commas += scanned.commas
            depth = scanned.depth
            if depth == 0:
                break
            inner = self._later_calls.get(pause)
            if pause == stop or inner is _UNCLOSED:
                return _UNCLOSED
            if isinstance(inner, Call):
                nesting = max(nesting, inner.nesting + 1)
                index = inner.close + 1
            elif isinstance(inner, Refusal):
                index = pause + 1
            else:
                directive = self._directives.containing(pause)
                assert directive
                depth_after = if_blocks.depth_after(directive.keyword, depth)
                if isinstance(depth_after, Refusal):
                    return depth_after
                depth = depth_after
                index = directive.stop

        if nesting > MAX_NESTING:
            raise MigrateError(f"dispatches are nested deeper than the limit of {MAX_NESTING}")
        if if_blocks.open_blocks:
            return _SPLIT
        return Call(name_index, tuple(commas), scanned.end, define, nesting)

    def _next_pause(self, index: int, stop: int) -> int:
        """Return the first token from `index` on that starts a call or a directive, or `stop`."""
        pause = stop
        position = bisect_left(self._names, index)
        if position < len(self._names):
            pause = min(pause, self._names[position])
        if directive := self._directives.following(index):
            pause = min(pause, directive.first)
        return pause


@dataclass
class _IfBlock:
    """An #if inside a call. A depth is the number of open parentheses."""

    depth_at_start: int
    depths_at_end: set[int] = field(default_factory=set)  # of each branch so far
    has_else: bool = False


class _IfBlocks:
    """Follows the #if blocks inside one call. Every way through them must end at the same depth."""

    def __init__(self) -> None:
        self.open_blocks: list[_IfBlock] = []

    def depth_after(self, keyword: bytes, depth: int) -> int | Refusal:
        """Return how many parentheses are open after a directive, given `depth` before it."""
        if keyword in OPENS:
            self.open_blocks.append(_IfBlock(depth))
            return depth
        if keyword not in CONTINUES and keyword != b"endif":
            return depth
        if not self.open_blocks:
            return _SPLIT

        block = self.open_blocks[-1]
        block.depths_at_end.add(depth)
        if keyword in CONTINUES:
            block.has_else = keyword == b"else"
            return block.depth_at_start

        self.open_blocks.pop()
        if not block.has_else:  # then a build can skip every branch
            block.depths_at_end.add(block.depth_at_start)
        if len(block.depths_at_end) > 1:
            return _UNEVEN
        return depth
