"""Which macros the project's own headers define, for a file that includes them.

Include paths are not known, so a name may match several headers. All of them count: the cost of
a wrong match is a call that stays, with a note.
"""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

from migrate.engine.document import searchable
from migrate.project.files import is_environment, is_tool_folder, repository_root, upwards

_GAP = rb"(?:[ \t]|\\\r?\n|/\*.*?\*/)*"
_DIRECTIVE = re.compile(
    rb"#%s(?:(?:include(?:_next)?|import)%s[<\"]([^>\"\r\n]+)|(?:define|undef)\b%s(\w+))"
    % (_GAP, _GAP, _GAP)
)
_PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "migrate.toml", "CMakeLists.txt")
# A checkout of torch, or a vendored libtorch, defines the macros without redefining them.
_TORCH_OWN = re.compile(r"/(ATen|torch/headeronly/core)/Dispatch(_v2)?\.h$")


@dataclass(frozen=True)
class _Scan:
    includes: tuple[str, ...]
    macros: frozenset[str]  # may hold names from comments


def defined_in_headers(path: Path, text: bytes, names: Collection[str]) -> dict[str, str]:
    """Those of `names` that a header of `path` defines, directly included or not."""
    root = _index_root(path.parent)
    found: dict[str, str] = {}
    pending, seen = list(_included(path, _scan(text), root)), {path}
    for header in pending:
        if header in seen:
            continue
        seen.add(header)
        scan = _scan_file(header)
        if suspects := scan.macros.intersection(names):
            for name in sorted(suspects & _really_defined(header)):
                found.setdefault(name, header.name)
        pending += _included(header, scan, root)
    return found


def _included(path: Path, scan: _Scan, root: Path | None) -> Iterator[Path]:
    for name in scan.includes:
        yield from _resolve(path.parent, name, root)


@cache
def _resolve(folder: Path, name: str, root: Path | None) -> tuple[Path, ...]:
    parts = PurePosixPath(name.replace("\\", "/")).parts
    if not parts:
        return ()
    if os.path.isfile(beside := folder.joinpath(*parts)):
        matches = [beside]
    elif root:
        tail = tuple(part for part in parts if part != "..")
        namesakes = _files_by_name(root).get(parts[-1], [])
        matches = [path for each in namesakes if (path := Path(each)).parts[-len(tail) :] == tail]
    else:
        bases = [base / sub for base in upwards(folder) for sub in ("", "include")]
        matches = [path for base in bases if os.path.isfile(path := base.joinpath(*parts))]
    return tuple(each.resolve() for each in matches if not _TORCH_OWN.search(each.as_posix()))


@cache
def _index_root(folder: Path) -> Path | None:
    """The repository, or else the outermost folder that looks like a project."""
    marked = (
        each
        for each in reversed(upwards(folder))
        if any(os.path.isfile(each / marker) for marker in _PROJECT_MARKERS)
    )
    return repository_root(folder) or next(marked, None)


@cache
def _files_by_name(root: Path) -> dict[str, list[str]]:
    """Ignored files and submodules are here too, since the compiler reads them."""
    index: dict[str, list[str]] = {}
    for folder, folders, files in os.walk(root):
        folders[:] = sorted(
            name
            for name in folders
            if not is_tool_folder(name) and not is_environment(Path(folder, name))
        )
        for name in files:
            index.setdefault(name, []).append(os.path.join(folder, name))
    return index


def _scan(text: bytes) -> _Scan:
    found = _DIRECTIVE.findall(text)
    includes = tuple(include.decode("utf-8", "replace") for include, _ in found if include)
    return _Scan(includes, frozenset(macro.decode() for _, macro in found if macro))


@cache
def _scan_file(path: Path) -> _Scan:
    return _scan(_read(path))


@cache
def _really_defined(path: Path) -> frozenset[str]:
    from migrate.cpp.directives import Directives
    from migrate.cpp.lexer import Tokens

    return frozenset(name.decode("latin-1") for name in Directives(Tokens(_read(path))).defined)


def _read(path: Path) -> bytes:
    try:
        return searchable(path.read_bytes()) if path.is_file() else b""
    except OSError:
        return b""  # the compiler cannot read it either
