"""Which of the project's C++ files include which. This searches their text, and loads no parser.

Include paths are not known, so a name may match several headers. All of them count: the cost of
a wrong match is a call that stays, with a note.

`root` is the folder below which the project's files are indexed, or None if there is no such
folder. Paths are strings, which hash many times faster than `Path` objects.
"""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from migrate.core.file_names import SOURCE_SUFFIXES, FileType, file_type
from migrate.core.lines import decode
from migrate.project.files import text_of, upwards
from migrate.project.index import files_by_name, index_root
from migrate.project.project import Project, fact, remembered
from migrate.project.search import (
    Kind,
    definers_by_macro,
    is_named_by_a_script,
    is_read_by_a_script,
    searched_texts,
    without_cpp_comments,
)

# What may stand between the words of a directive: blanks, continued lines and comments.
_GAP = rb"(?:[ \t]|\\\r?\n|/\*.*?\*/)*"
_DIRECTIVE = re.compile(
    rb"""
    \# GAP
    (?: (?:include(?:_next)?|import) GAP
        ([<"][^>"\r\n]+)                   # 1: the header, with its opening bracket or quote
      | (?:define|undef)\b GAP
        (\w+)                              # 2: the macro
        (?: GAP ([<"][\w./-]+\.\w+) )?     # 3: its value, if that looks like a header
    )
    """.replace(b"GAP", _GAP),
    re.VERBOSE,
)
# Captures `b.h` in `include <a/b.h>`, and in `define NAME <a/b.h>`.
_INCLUDED_FILE_NAME = re.compile(
    rb'#[ \t]*(?:include|define[ \t]+\w+)[ \t]*[<"](?:[^>"\r\n]*[/\\])?([^>"\r\n/\\]+)'
)
_TORCH_FOLDERS = ("torch/", "ATen/", "c10/", "TH/", "THC/")
_DISPATCH_HEADER = re.compile(r"/(ATen|torch/headeronly/core)/Dispatch(_v2)?\.h$")
_OVERRIDES_TORCH = re.compile(rb"#\s*(include_next|undef\s+AT_)")


class Include(NamedTuple):
    """One header that a file includes."""

    name: str  # as it is written, without quotes or brackets
    paths: tuple[str, ...]  # the project's files that it may be; none if it comes from outside


class ScannedFile(NamedTuple):
    """What a search of one file's text has found."""

    path: str
    includes: list[Include]
    macros: frozenset[str]  # those that it defines or undefines, or seems to in a comment
    included_paths: list[str]  # the `paths` of all its includes


def is_torch_header(name: str) -> bool:
    """Tell whether an included name is in a folder that torch has, or once had."""
    return name.startswith(_TORCH_FOLDERS)


def scan_text(project: Project, path: str, text: bytes, root: Path | None) -> ScannedFile:
    """Find the includes and macros in `text`, as if it were the file at `path`."""
    folder = os.path.dirname(path)
    includes = []
    macros = set()
    included_paths: list[str] = []
    for header, macro, macro_value in _DIRECTIVE.findall(text):
        if macro:
            macros.add(macro.decode())
        # A macro whose value is a header counts as an include, for `#include THAT_MACRO`.
        if quoted_name := decode(header or macro_value):
            paths = included_files(project, folder, quoted_name, root)
            includes.append(Include(quoted_name[1:], paths))
            included_paths += paths
    return ScannedFile(path, includes, frozenset(macros), included_paths)


@remembered
def scan_file(project: Project, path: str, root: Path | None) -> ScannedFile:
    """Find the includes and macros of the file at `path`."""
    return scan_text(project, path, text_of(project, path), root)


def reachable_files(
    project: Project,
    start: list[ScannedFile],
    neighbours: Callable[[ScannedFile], Iterable[str]],
    root: Path | None,
) -> Iterator[ScannedFile]:
    """Yield the `start` files, then their `neighbours`, then theirs, and so on, each file once."""
    seen = {file.path for file in start}
    pending = deque(start)
    while pending:
        file = pending.popleft()
        yield file
        for path in neighbours(file):
            if path not in seen:
                seen.add(path)
                pending.append(scan_file(project, path, root))


@remembered
def with_its_headers(project: Project, folder: Path, source: str) -> list[ScannedFile]:
    """Return `source`, as named from `folder`, and all that it includes at any depth."""
    root = index_root(project, folder)
    paths = included_files(project, str(folder), f'"{source}', root)
    start = [scan_file(project, path, root) for path in paths]
    return list(reachable_files(project, start, lambda file: file.included_paths, root))


@fact
def included_files(
    project: Project, folder: str, quoted_name: str, root: Path | None
) -> tuple[str, ...]:
    """Return the real paths of the files that an include in `folder` may mean.

    `quoted_name` has its opening quote or bracket, and no closing one: `"a/b.h` or `<a/b.h`.
    """
    name = quoted_name[1:]
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
    if not parts:
        return ()
    base = os.sep if name.startswith("/") else folder
    matches = []
    beside = os.path.join(base, *parts)
    if os.path.isfile(beside):
        matches.append(beside)

    # Only an include in quotes looks beside the file before it looks anywhere else.
    is_settled = matches and quoted_name.startswith('"')
    if not is_settled:
        if root:
            matches += _indexed_matches(project, root, parts)
        else:
            matches += _matches_above(project, Path(folder), parts)
    return tuple(
        _real_path(project, path) for path in matches if not _is_vendored_dispatch(project, path)
    )


def _indexed_matches(project: Project, root: Path, parts: list[str]) -> list[str]:
    """Return every file below `root` whose path ends in `parts`."""
    ending = os.path.join(os.sep, *[part for part in parts if part != ".."])
    namesakes = files_by_name(project, root).get(parts[-1], [])
    return [path for path in namesakes if path.endswith(ending)]


def _matches_above(project: Project, folder: Path, parts: list[str]) -> list[str]:
    """Look for the path `parts` in `folder` and those above it, and in the `include` of each."""
    matches = []
    for above in upwards(project, folder):
        for base in (above, above / "include"):
            path = os.path.join(base, *parts)
            if os.path.isfile(path):
                matches.append(path)
    return matches


@remembered
def _is_vendored_dispatch(project: Project, path: str) -> bool:
    """Tell whether a file is a copy of torch's own dispatch header, and so redefines nothing."""
    if not _DISPATCH_HEADER.search(path.replace(os.sep, "/")):
        return False
    return not _OVERRIDES_TORCH.search(text_of(project, path))


@remembered
def _real_path(project: Project, path: str) -> str:
    """Resolve the links in a path. The files of one folder share the work for that folder."""
    if os.path.islink(path):
        return os.path.realpath(path)
    folder, name = os.path.split(path)
    return os.path.join(_real_folder(project, folder), name)


@remembered
def _real_folder(project: Project, folder: str) -> str:
    return os.path.realpath(folder)


@fact
def includers(project: Project, path: str, root: Path | None) -> tuple[str, ...]:
    """Return the files that may include the file at `path` directly."""
    if root is None:
        return ()
    suspects = _files_by_included_name(project, root).get(os.path.basename(path), ())
    # A result rests on this answer, and not on each file that was read for it.
    with project.unrecorded():
        files = [scan_file(project, suspect, root) for suspect in suspects]
    return tuple(file.path for file in files if path in file.included_paths)


@fact
def definitions_from_outside(
    project: Project, root: Path, macros: frozenset[str]
) -> tuple[tuple[str, str], ...]:
    """Return each of the `macros` that may be defined for a file with no #include to show it.

    Each comes with the script or the header that defines it.
    """
    definers = definers_by_macro(project, root)
    pairs = []
    for macro in sorted(macros):
        for path in definers.get(macro, ()):
            if file_type(path) is not FileType.CPP or _may_be_forced_in(project, root, path, macro):
                pairs.append((macro, path))
    return tuple(pairs)


def _may_be_forced_in(project: Project, root: Path, path: str, macro: str) -> bool:
    """Tell whether a script names a header that defines `macro`, or one that includes that one.

    It may then give it to the compiler, as with `-include` or as a precompiled header. A source
    file is named in order to be compiled, so that counts only where a script takes its text.
    """
    definition = rb"#\s*(?:define|undef)\s+%s\b" % re.escape(macro.encode())
    code = without_cpp_comments(text_of(project, path))
    if _is_vendored_dispatch(project, path) or not re.search(definition, code):
        return False

    def direct_includers(file: ScannedFile) -> tuple[str, ...]:
        return includers(project, file.path, root)

    for file in reachable_files(project, [scan_file(project, path, root)], direct_includers, root):
        is_header = os.path.splitext(file.path)[1].lower() not in SOURCE_SUFFIXES
        is_reached = is_named_by_a_script if is_header else is_read_by_a_script
        if is_reached(project, root, file.path):
            return True
    return False


@remembered
def _files_by_included_name(project: Project, root: Path) -> dict[str, list[str]]:
    """Map a header's file name to the C++ files that include something of that name.

    Only a `fact` may call this, as it records no read of its own.
    """
    index: dict[str, list[str]] = {}
    for path, text in searched_texts(project, root, Kind.CPP.value).items():
        for included in set(_INCLUDED_FILE_NAME.findall(text)):
            index.setdefault(decode(included), []).append(path)
    return index
