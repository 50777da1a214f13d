"""What a rule may know about the project around its file."""

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from migrate.core.version import Target

Unit = TypeVar("Unit")
Answer = TypeVar("Answer")
Parser = Callable[[bytes, "Context"], Unit]


class Condition(NamedTuple):
    """The test of an #if or #elif, which must pass or fail for a line to be compiled."""

    test: tuple[bytes, ...]
    must_pass: bool
    position: int = -1  # the index of its token; -1 in another file


class Definition(NamedTuple):
    """One #define or #undef."""

    place: str
    parameters: tuple[bytes, ...] | None  # None for a macro without a list of them
    body: tuple[bytes, ...]
    is_undef: bool
    conditions: tuple[Condition, ...]
    position: int = -1
    path: str = ""  # empty in the file at hand
    line: int = 0
    last_line: int = 0

    @property
    def value(self) -> tuple[bytes, ...]:
        return self.body if self.parameters is None else ()


class Declaration(NamedTuple):
    """A C++ name outside any function."""

    kind: str  # function, field, type, alias or constant
    type: str = ""  # what a function returns, a field holds or an alias stands for


class Addition(NamedTuple):
    """What `migrate add-dtype` asks for."""

    dtype: str
    places: tuple[tuple[Path, int], ...]  # a resolved path and a line, or 0 for all below the path
    original: bytes = b""  # the text that those lines count in

    def lines_in(self, path: str) -> set[int]:
        return {line for named, line in self.places if Path(path).is_relative_to(named)}


class Headers:
    """What a file gets from the project's headers, directly included or not. Here, nothing."""

    def definitions(self, name: str) -> Sequence[Definition]:
        return ()

    def may_define(self, names: Collection[str]) -> set[str]:
        return set()

    def declarations(self, name: str) -> Sequence[Declaration]:
        return ()

    def mention(self, pattern: bytes) -> bool:
        """Whether the regular expression matches in any of them."""
        return False

    def always_included_by(self, name: str) -> Iterable[str]:
        """The names that the file's include of `name` goes on to include, under no #if."""
        return ()

    def inclusions(self) -> Iterable[tuple[Condition, ...]]:
        """For each #include of the file itself, the conditions around it."""
        return ()

    def ask(
        self, question: Callable[[bytes, "Context"], Answer], holding: bytes
    ) -> Sequence[tuple[str, Answer]]:
        """The path of each of them that holds the text `holding`, with its remembered answer."""
        return ()

    def seeing(self, path: str) -> "Headers":
        """The file at `path`, and the files that include it, directly or not."""
        return Headers()

    @property
    def around(self) -> "Headers":
        """The files that include this one, and their other headers."""
        return Headers()

    @property
    def found(self) -> frozenset[str]:
        """The included names that are files of the project."""
        return frozenset()

    @property
    def outside(self) -> frozenset[str]:
        """What those files include from elsewhere."""
        return frozenset()


class Modules:
    """The project's Python modules, as one file sees them. Here, there are none."""

    @property
    def name(self) -> str:
        """The file's own dotted name."""
        return ""

    @property
    def stem(self) -> str:
        """The last part of that name."""
        return self.name.rpartition(".")[2]

    def find(self, module: str) -> Path | None:
        """The project's file that this one gets by importing `module`, which may be relative."""
        return None

    def text(self, path: Path) -> bytes:
        return b""

    def words(self, path: Path) -> set[bytes]:
        return set()

    def parsed(self, path: Path, parse: Parser[Unit]) -> Unit | None:
        """Another module, or None if it does not parse."""
        return None

    def ask(
        self, path: Path, parse: Parser[Unit], question: Callable[..., Answer], *arguments: Hashable
    ) -> Answer | None:
        """An answer about another module, which is kept in place of its tree. It holds no node."""
        return None

    def is_taken(self, name: str) -> bool:
        """Whether another module reads that global of this one."""
        return False

    def is_assigned(self, name: str) -> bool:
        """Whether any module sets or patches an attribute of that name."""
        return False

    def others_with(self, word: str, *patterns: bytes) -> list[Path]:
        """The other modules whose text holds `word` and matches each pattern."""
        return []

    def importers_of(self, module: str) -> list[Path]:
        """The other modules that seem to import one of that name, without a package or dots."""
        return []

    def is_shipped(self, module: str) -> bool:
        """Whether this file finds a module without a package, once the project is installed."""
        return True

    def is_imported_by(self, package: str) -> bool:
        return False


def escaped(name: str) -> bytes:
    """A pattern for a name in a module's text. A file's name may be made of any bytes."""
    return re.escape(name.encode(errors="surrogateescape"))


@dataclass(frozen=True, eq=False)
class Context:
    path: Path
    target: Target = field(default_factory=Target)
    column_limit: int | None = None
    headers_of: Callable[[bytes], Headers] = lambda text: Headers()
    modules: Modules = field(default_factory=Modules)
    compat: str | None = None
    addition: Addition | None = None
    # The paths of the project's files that match a pattern below a folder.
    files_like: Callable[[Path, str], Sequence[str]] = lambda folder, pattern: ()
