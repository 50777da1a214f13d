"""The choices that apply to one file, and what its rules may know about the project."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.core.finding import Level
from migrate.core.records import record
from migrate.core.version import Bound, Target

FORMATS = ("text", "json", "sarif", "github", "gitlab", "junit", "markdown", "html", "lintrunner")
COMPAT_MARKER = b"# torch-migrate compatibility module, format "


@record
class Settings:
    """Each field is a key of `[tool.migrate]`, with `-` for `_`."""

    select: frozenset[str] | None = None
    extend_select: frozenset[str] = frozenset()
    ignore: frozenset[str] = frozenset()
    exclude: tuple[str, ...] = ()
    per_file_ignores: tuple[tuple[str, frozenset[str]], ...] = ()
    baseline: Path | None = None
    target_torch: Bound | None = None
    compat: str | None = None
    unsafe_fixes: bool = False
    fail_on: Level = Level.WARNING
    cpp_suffixes: frozenset[str] = frozenset()
    clang_format: bool = False
    format: str = "text"
    report: tuple[tuple[str, Path], ...] = ()
    jobs: int | None = None


class Definition(NamedTuple):
    """One #define or #undef."""

    place: str
    parameters: tuple[bytes, ...] | None  # None for a macro without a list of them
    body: tuple[bytes, ...]

    @property
    def value(self) -> tuple[bytes, ...]:
        return self.body if self.parameters is None else ()


class Headers:
    """What a file gets from the project's headers, directly included or not. Here, nothing."""

    def definitions(self, name: str) -> Sequence[Definition]:
        return ()

    def may_define(self, names: Collection[str]) -> set[str]:
        return set()

    def declared_as(self, name: str) -> str | None:
        return None

    @property
    def found(self) -> frozenset[str]:
        """The included names that are files of the project."""
        return frozenset()

    @property
    def outside(self) -> frozenset[str]:
        """What those files include from elsewhere."""
        return frozenset()


class Modules(NamedTuple):
    """What a Python file's project knows about it."""

    name: Callable[[], str] = lambda: ""  # dotted
    is_taken: Callable[[str], bool] = lambda name: False  # another module reads that global of it
    # The functions that a module, as this file imports it, has in torch.foreach's place.
    compat_ops: Callable[[str], frozenset[str]] = lambda module: frozenset()
    is_imported_by: Callable[[str], bool] = lambda package: False


@record
class Context:
    path: Path
    target: Target = Target()
    column_limit: int | None = None
    headers_of: Callable[[bytes], Headers] = lambda text: Headers()
    modules: Modules = Modules()
    compat: str | None = None
    may_fold: bool = False  # what no rule reads need not be parsed
