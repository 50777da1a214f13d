"""The settings that apply to one file, whether from a settings file or from flags."""

from dataclasses import dataclass
from pathlib import Path

from migrate.core.finding import Level
from migrate.core.version import Bound, Target

FORMATS = ("text", "json", "sarif", "github", "gitlab", "junit", "markdown", "html", "lintrunner")
# This starts a comment at the top of each module that `--compat` generates.
COMPAT_MARKER = b"# torch-migrate compatibility module, format "
# The name that reports propose for that module. Many packages have a `_compat` of their own.
USUAL_COMPAT_NAME = "_torch_compat"


@dataclass(frozen=True, eq=False)
class Settings:
    """The values of `[tool.migrate]`. Each field is a key there, with `-` in place of `_`.

    The key `torch` has no field. It sets both `target_torch` and `newest_torch`.
    """

    select: frozenset[str] | None = None  # None for the default rules
    extend_select: frozenset[str] = frozenset()
    ignore: frozenset[str] = frozenset()
    exclude: tuple[str, ...] = ()
    per_file_ignores: tuple[tuple[str, frozenset[str]], ...] = ()  # pairs of a glob and rules
    baseline: Path | None = None
    target_torch: Bound | None = None
    newest_torch: Bound | None = None
    compat: str | None = None
    unsafe_fixes: bool = False
    fail_on: Level = Level.WARNING
    cpp_suffixes: frozenset[str] = frozenset()
    clang_format: bool = False
    format: str = "text"
    report: tuple[tuple[str, Path], ...] = ()  # pairs of a format and the file to write
    jobs: int | None = None

    @property
    def chosen(self) -> Target:
        """Return the ends of the supported range that the user set. They win over requirements."""
        floor = self.target_torch
        ceiling = self.newest_torch
        if floor and ceiling and ceiling.version < floor.version:
            # Only a flag and a setting can contradict each other like this, and the flag wins.
            is_floor_a_flag = floor.path is None
            if is_floor_a_flag:
                return Target(floor)
            return Target(ceiling, ceiling)
        return Target(floor, ceiling)
