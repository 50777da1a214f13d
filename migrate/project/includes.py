"""Which of the project's files include which.

Include paths are not known, so a name may match several headers. All of them count: the cost of
a wrong match is a call that stays, with a note.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from migrate.core.file_names import CPP_SUFFIXES
from migrate.core.lines import decode
from migrate.project.files import read_if_possible, text_of, upwards
from migrate.project.index import files_by_name, index_root
from migrate.project.project import Project, fact, remembered

_GAP = rb"(?:[ \t]|\\\r?\n|/\*.*?\*/)*"
# A macro whose value is a header's name counts as an include, for `#include THAT_MACRO`.
_DIRECTIVE = re.compile(
    rb"""\#GAP (?: (?:include(?:_next)?|import) GAP ([<"][^>"\r\n]+)
                | (?:define|undef)\b GAP (\w+) (?: GAP ([<"][\w./-]+\.\w+) )? )""".replace(
        b"GAP", _GAP
    ),
    re.VERBOSE,
)
_INCLUDED_NAME = re.compile(rb'include[ \t]*[<"](?:[^>"\r\n]*[/\\])?([^>"\r\n/\\]+)')
_TORCH_FOLDERS = ("torch/", "ATen/", "c10/", "TH/", "THC/")
_TORCH_HEADER = re.compile(r"/(ATen|torch/headeronly/core)/Dispatch(_v2)?\.h$")


class File(NamedTuple):
    """A file's includes and macros. Paths are strings, which hash many times faster."""

    path: str
    included: list[tuple[str, tuple[str, ...]]]  # each name, with the files that it may be
    macros: frozenset[str]  # those that it defines, or seems to in a comment


def scan(project: Project, path: str, text: bytes, root: Path | None) -> File:
    found, folder = _DIRECTIVE.findall(text), os.path.dirname(path)
    # Each has its opening quote or bracket.
    names = [decode(include or value) for include, _, value in found if include or value]
    included = [(name[1:], included_files(project, folder, name, root)) for name in names]
    return File(path, included, frozenset(macro.decode() for _, macro, _ in found if macro))


@remembered
def scanned(project: Project, path: str, root: Path | None) -> File:
    return scan(project, path, text_of(project, path), root)


@remembered
def includes_torch(project: Project, folder: Path, source: str) -> bool:
    """Tell whether `source`, as named from `folder`, includes a torch header at any depth."""
    root = index_root(project, folder)
    pending = list(included_files(project, str(folder), f'"{source}', root))
    seen = set(pending)
    while pending:
        for name, paths in scanned(project, pending.pop(), root).included:
            if name.startswith(_TORCH_FOLDERS):
                return True
            pending.extend(path for path in paths if path not in seen)
            seen.update(paths)
    return False


@fact
def included_files(
    project: Project, folder: str, include: str, root: Path | None
) -> tuple[str, ...]:
    """The files that `include`, with its opening quote or bracket, may be, seen from `folder`."""
    parts = [part for part in include[1:].replace("\\", "/").split("/") if part not in ("", ".")]
    if not parts:
        return ()
    start = os.sep if include[1] == "/" else folder
    matches = [path for path in [os.path.join(start, *parts)] if os.path.isfile(path)]
    is_settled = matches and include.startswith('"')  # only quotes look beside the file first
    if root and not is_settled:
        tail = os.path.join(os.sep, *(part for part in parts if part != ".."))
        namesakes = files_by_name(project, root).get(parts[-1], [])
        matches += [path for path in namesakes if path.endswith(tail)]
    elif not is_settled:
        bases = [base / sub for base in upwards(project, Path(folder)) for sub in ("", "include")]
        matches += [path for base in bases if os.path.isfile(path := os.path.join(base, *parts))]
    return tuple(filter(None, (_real_header(project, path) for path in matches)))


@remembered
def _real_header(project: Project, path: str) -> str | None:
    """Its real path, unless it is a vendored torch's, which does not redefine the macros."""
    is_named_so = _TORCH_HEADER.search(path.replace(os.sep, "/"))
    if is_named_so and not re.search(rb"#\s*(include_next|undef\s+AT_)", text_of(project, path)):
        return None
    folder, name = os.path.split(path)
    return (
        os.path.realpath(path)
        if os.path.islink(path)
        else os.path.join(_real(project, folder), name)
    )


@remembered
def _real(project: Project, folder: str) -> str:
    return os.path.realpath(folder)


@fact
def includers(project: Project, path: str, root: Path | None) -> tuple[str, ...]:
    """The files that may include the file at `path` directly."""
    if root is None:
        return ()
    suspects = _files_by_included_name(project, root).get(os.path.basename(path), ())
    with project.recording():  # the answer itself is what a result rests on
        files = [scanned(project, suspect, root) for suspect in suspects]
    return tuple(file.path for file in files if any(path in paths for _, paths in file.included))


@remembered
def _files_by_included_name(project: Project, root: Path) -> dict[str, list[str]]:
    """For facts only: it records no read of its own."""
    index: dict[str, list[str]] = {}
    for name, paths in files_by_name(project, root).items():
        if os.path.splitext(name)[1].lower() not in CPP_SUFFIXES:
            continue
        for path in paths:
            text = project.buffers.get(Path(path)) or read_if_possible(path)
            for included in set(_INCLUDED_NAME.findall(text)):
                index.setdefault(decode(included), []).append(path)
    return index
