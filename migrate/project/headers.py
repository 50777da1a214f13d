"""Which macros the project's own headers define, for a file that includes them.

Include paths are not known, so a name may match several headers. All of them count: the cost of
a wrong match is a call that stays, with a note.
"""

import os
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath

from migrate.core.settings import Context, Definition, Headers
from migrate.engine.document import searchable
from migrate.project.files import upwards
from migrate.project.index import files_by_name, index_root

_GAP = rb"(?:[ \t]|\\\r?\n|/\*.*?\*/)*"
# A macro whose value is a header's name counts as an include, for `#include THAT_MACRO`.
_DIRECTIVE = re.compile(
    rb"""\#GAP (?: (?:include(?:_next)?|import) GAP ([<"][^>"\r\n]+)
                | (?:define|undef)\b GAP (\w+) (?: GAP ([<"][\w./-]+\.\w+) )? )""".replace(
        b"GAP", _GAP
    ),
    re.VERBOSE,
)
_TORCH_HEADER = re.compile(r"/(ATen|torch/headeronly/core)/Dispatch(_v2)?\.h$")


@dataclass(frozen=True)
class _Scan:
    includes: tuple[str, ...]  # each with its opening quote or bracket
    macros: frozenset[str]  # may hold names from comments


def headers_of(path: Path, text: bytes) -> Headers:
    root = index_root(path.parent)
    found, outside = set(), set()
    scans = {path: _scan(text)}
    pending = [path]
    for file in pending:
        for include in scans[file].includes:
            matches = _resolve(file.parent, include, root)
            if matches:
                found.add(include[1:])
            elif file != path:
                outside.add(include[1:])
            for header in (each for each in matches if each not in scans):
                scans[header] = _scan_file(header)
                pending.append(header)

    @cache
    def definitions(name: str) -> list[Definition]:
        suspects = (each for each in pending[1:] if name in scans[each].macros)
        return [found for each in suspects for found in _definitions_in(each).get(name, ())]

    @cache
    def declared_as(name: str) -> str | None:
        kinds = (
            _declared_in(each).get(name) for each in pending[1:] if name.encode() in _text_of(each)
        )
        return next(filter(None, kinds), None)

    return Headers(definitions, declared_as, frozenset(found), frozenset(outside))


@cache
def _resolve(folder: Path, include: str, root: Path | None) -> tuple[Path, ...]:
    parts = PurePosixPath(include[1:].replace("\\", "/")).parts
    if not parts:
        return ()
    matches = [path for path in [folder.joinpath(*parts)] if os.path.isfile(path)]
    is_settled = matches and include.startswith('"')  # only quotes look beside the file first
    if root and not is_settled:
        tail = tuple(part for part in parts if part != "..")
        namesakes = files_by_name(root).get(parts[-1], [])
        matches += [path for each in namesakes if (path := Path(each)).parts[-len(tail) :] == tail]
    elif not is_settled:
        bases = [base / sub for base in upwards(folder) for sub in ("", "include")]
        matches += [path for base in bases if os.path.isfile(path := base.joinpath(*parts))]
    return tuple(each.resolve() for each in matches if not _is_torchs_own(each))


def _is_torchs_own(path: Path) -> bool:
    """A checkout of torch, or a vendored libtorch, defines the macros without redefining them."""
    is_named_so = _TORCH_HEADER.search(path.as_posix())
    return bool(is_named_so) and not re.search(rb"#\s*(include_next|undef\s+AT_)", _text_of(path))


def _scan(text: bytes) -> _Scan:
    found = _DIRECTIVE.findall(text)
    names = (include or value for include, _, value in found)
    includes = tuple(name.decode("utf-8", "replace") for name in names if name)
    return _Scan(includes, frozenset(macro.decode() for _, macro, _ in found if macro))


@cache
def _scan_file(path: Path) -> _Scan:
    return _scan(_text_of(path))


@cache
def _definitions_in(path: Path) -> dict[str, list[Definition]]:
    from migrate.cpp.unit import CppUnit

    return CppUnit(_text_of(path), Context(path)).own_definitions(place=path.name)


@cache
def _declared_in(path: Path) -> dict[str, str]:
    from migrate.cpp.structure import Structure

    return Structure(_text_of(path)).declared


@lru_cache(maxsize=256)
def _text_of(path: Path) -> bytes:
    try:
        return searchable(path.read_bytes()) if path.is_file() else b""
    except OSError:
        return b""  # the compiler cannot read it either
