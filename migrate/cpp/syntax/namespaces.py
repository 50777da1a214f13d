"""The namespaces of a file, from its tokens, which a parser's errors cannot hide.

A *path* is the names of nested namespaces, the outermost first. One without a name adds none.
"""

from bisect import bisect_right

from migrate.cpp.syntax.directives import Directives
from migrate.cpp.syntax.lexer import Tokens
from migrate.cpp.syntax.words import is_name

Path = tuple[bytes, ...]

_DEEPEST_PATH = 32


class Namespaces:
    """Which namespaces a file declares, and which one each token is in."""

    def __init__(self, tokens: Tokens, directives: Directives) -> None:
        self.declared: dict[Path, int] = {}  # each with the token at which it is first declared
        self._starts = [0]
        self._paths: list[Path] = [()]  # the path from each of `_starts` on
        self._tokens = tokens

        open_braces: list[Path] = [()]
        opened_at: dict[int, Path] = {}  # by the index of a namespace's `{`
        for index in tokens.indices_of_any({b"namespace", b"{", b"}"}):
            if directives.containing(index):
                continue
            word = tokens.word(index)
            if word == b"namespace":
                end, path = self._read_heading(index, open_braces[-1])
                opened_at[end] = path
                continue
            if word == b"{":
                open_braces.append(opened_at.get(index, open_braces[-1]))
            elif len(open_braces) > 1:
                open_braces.pop()
            self._starts.append(index)
            self._paths.append(open_braces[-1])

    def path_at(self, index: int) -> Path:
        """Return the namespace that a token is in."""
        return self._paths[bisect_right(self._starts, index) - 1]

    def _read_heading(self, keyword: int, outer: Path) -> tuple[int, Path]:
        """Read `namespace a::b`, and return the index after it and the path that it opens."""
        tokens = self._tokens
        path = outer
        declared = []
        index = keyword + 1
        while len(path) < _DEEPEST_PATH:
            word = tokens.word(index)
            if is_name(word):
                path = (*path, word)
                declared.append(path)
            elif word != b"::":
                break
            index += 1
        is_alias = tokens.word(index) == b"="
        # `namespace at = ::at;` gives the name no other meaning.
        same_name = [b"::", tokens.word(index - 1), b";"]
        is_own_alias = is_alias and tokens.words_in(index + 1, index + 4) == same_name
        if tokens.word(index) == b"{" or (is_alias and not is_own_alias):
            for each in declared:
                self.declared.setdefault(each, keyword)
        return index, path
