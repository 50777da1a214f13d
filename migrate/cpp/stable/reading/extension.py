"""The C++ files of an extension: its sources, and the project's headers that they include."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from migrate.core.lines import decode
from migrate.core.version import Bound, Target, TorchVersion
from migrate.cpp.stable.reading.source import Source
from migrate.cpp.syntax.directives import Directive
from migrate.project.context import Context
from migrate.project.files import text_of
from migrate.project.includes import is_torch_header, scan_file
from migrate.project.index import index_root
from migrate.project.project import Project, remembered
from migrate.project.style import column_limit

HEADER_NAME = "stable_compat.h"  # the generated one
_STABLE_FOLDERS = ("torch/csrc/stable/", "torch/headeronly/", "torch/csrc/inductor/aoti_torch/")
_OTHER_OLD_HEADER = re.compile(r"caffe2/.*|THC?\w*\.(h|cuh)")
_SIGN_OF_TORCH = re.compile(
    rb"""
      \b(ATen|torch|c10|THC?)/ | \b(at|torch|c10)\s*:: | \bnamespace\s+(at|torch|c10)\b
    | \b(AT|C10|TORCH)_[A-Z] | \bPYBIND11_ | \b(py|pybind11)::
    | \b(data_ptr|packed_accessor\d*|scalar_type|gpuAtomic\w+)\b
    """,
    re.VERBOSE,
)


def is_stable_header(name: str) -> bool:
    return name.startswith(_STABLE_FOLDERS)


def is_old_header(name: str) -> bool:
    """Tell whether an included name is one of torch's that a stable extension must not include."""
    is_torchs = is_torch_header(name) or _OTHER_OLD_HEADER.fullmatch(name) is not None
    return is_torchs and not is_stable_header(name)


@remembered
def included_paths(project: Project, path: str) -> dict[str, tuple[str, ...]]:
    """Map each name that a file includes to the project's files that it means, if any.

    Of several files of that name, those count that share the most folders with this one.
    """
    paths = {}
    for include in scan_file(project, path, index_root(project, Path(path).parent)).includes:
        closeness = {other: len(os.path.commonpath([path, other])) for other in include.paths}
        closest = max(closeness.values(), default=0)
        paths[include.name] = tuple(other for other in closeness if closeness[other] == closest)
    return paths


@remembered
def compiled_with(project: Project, source: str) -> tuple[str, ...]:
    """Return a source and all the project's headers that it includes, but for the generated one."""
    seen = {source: None}
    pending = [source]
    while pending:
        for paths in included_paths(project, pending.pop()).values():
            for path in paths:
                if path not in seen and os.path.basename(path) != HEADER_NAME:
                    seen[path] = None
                    pending.append(path)
    return tuple(seen)


@remembered
def mentions_torch(project: Project, path: str) -> bool:
    return _SIGN_OF_TORCH.search(text_of(project, path)) is not None


def includes_header(project: Project, source: str, test: Callable[[str], bool]) -> bool:
    """Tell whether a source includes, at any depth, an outside header that passes a test."""
    for path in compiled_with(project, source):
        for name, paths in included_paths(project, path).items():
            if not paths and test(name):
                return True
    return False


class Extension:
    """The files that a port must read. A library that knows no torch, as Eigen, is left out."""

    def __init__(
        self,
        project: Project,
        sources: Iterable[str],
        oldest: TorchVersion,
        *,
        is_built_by_python: bool,
    ) -> None:
        self.project = project
        self.oldest = oldest
        # torch's builder defines a macro under which torch/torch.h includes more. CMake does not.
        self.is_built_by_python = is_built_by_python
        self.files: dict[str, Source] = {}
        # Each source with the headers that it includes: what C++ calls a translation unit.
        self.compilations: dict[str, list[Source]] = {}
        for source in sources:
            self.compilations[source] = [self._file(path) for path in self._paths_to_read(source)]
        for files in self.compilations.values():
            for file in files:
                file.related = list(dict.fromkeys([*file.related, *files]))

    def _paths_to_read(self, source: str) -> list[str]:
        """Return a source's files that mention torch, the ways to them, and what they include."""
        project = self.project
        paths = compiled_with(project, source)
        wanted = {source}
        for path in paths:
            if path == source or mentions_torch(project, path):
                for included in included_paths(project, path).values():
                    wanted.update(included)
        for path in paths:
            if any(mentions_torch(project, inner) for inner in compiled_with(project, path)):
                wanted.add(path)
        return [path for path in paths if path in wanted]

    def _file(self, path: str) -> Source:
        if path not in self.files:
            self.files[path] = self.read(path, text_of(self.project, path))
        return self.files[path]

    def read(self, path: str, text: bytes) -> Source:
        """Lex a text as the file at `path`."""
        limit = column_limit(self.project, Path(path).parent)
        if not limit:
            limit = _limit_in_use(text_of(self.project, path))
        target = Target(Bound(self.oldest, "the target"))
        return Source(text, Context(Path(path), target, self.project, limit), self.oldest)

    def included_by(self, source: Source, include: Directive) -> tuple[str, ...]:
        """Return the paths of the project's files that an #include means."""
        paths = included_paths(self.project, str(source.context.path))
        return paths.get(decode(include.header), ())

    def old_includes(self, source: Source) -> list[Directive]:
        """Return a file's includes of the headers that a stable extension must not include."""
        includes = []
        for include in source.directives.includes:
            is_old = is_old_header(decode(include.header)) and not self.included_by(source, include)
            if is_old and source.is_compiled(include.first):
                includes.append(include)
        return includes


def _limit_in_use(text: bytes) -> int:
    """Return the usual column limit that a file keeps to, on all but a stray line."""
    lengths = [len(line.expandtabs(4)) for line in text.splitlines()]
    for limit in (80, 100):
        if sum(length > limit for length in lengths) <= len(lengths) // 200:
            return limit
    return 120
