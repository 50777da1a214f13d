"""What a rule may know about the project around its file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from migrate.core.observations import Observations
from migrate.core.version import Target
from migrate.project.files import text_of
from migrate.project.index import files_like, index_root
from migrate.project.packages import package_of
from migrate.project.project import Project


class Addition(NamedTuple):
    """What `migrate add-dtype` asks for."""

    dtype: str
    places: tuple[tuple[Path, int], ...]  # a resolved path and a line, or 0 for all below the path
    original: bytes = b""  # the text that those lines count in

    def lines_in(self, path: str) -> set[int]:
        return {line for named, line in self.places if Path(path).is_relative_to(named)}


@dataclass(frozen=True, eq=False)
class Context:
    """The place of one file in its project, and the options that its rules go by."""

    path: Path
    target: Target = field(default_factory=Target)
    project: Project | None = None  # None for a text that stands alone, and sees no other file
    column_limit: int | None = None
    compat: str | None = None
    addition: Addition | None = None
    observations: Observations = field(default_factory=Observations)
    trusts_checkpoints: bool = False
    is_a_repair: bool = False  # the command is `repair`, which leaves working code alone
    has_a_run: bool = False  # `--run` is given, though it may have shown nothing of this file

    @property
    def module_name(self) -> str:
        """The dotted name under which the file is imported, or "" if it has no project."""
        if self.project is None:
            return ""
        parts = list(package_of(self.project, self.path.parent))
        if self.path.stem != "__init__":
            parts.append(self.path.stem)
        return ".".join(parts)

    def text_of(self, path: Path) -> bytes:
        """Return the text of another file of the project, which is empty if there is none."""
        if self.project is None:
            return b""
        return text_of(self.project, str(path))

    def files_like(self, folder: Path, pattern: str) -> Sequence[str]:
        """Return the paths of the project's files that match a glob pattern below `folder`."""
        if self.project is None:
            return ()
        return files_like(self.project, folder, pattern)

    @property
    def root(self) -> Path | None:
        """The top of the file's project, or None if it is in none."""
        if self.project is None:
            return None
        return index_root(self.project, self.path.parent)
