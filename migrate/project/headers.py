"""Which macros the project's own headers define, for a file that includes them.

Include paths are not known, so a name may match several headers. All of them count: the cost of
a wrong match is a call that stays, with a note.
"""

import os
import re
from collections.abc import Collection, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path

from migrate.core.settings import Context, Definition, Headers
from migrate.project.files import read_if_possible, upwards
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


class _File:
    """Paths are strings here, which hash and compare many times faster."""

    def __init__(self, path: str, text: bytes, root: Path | None) -> None:
        self.path = path
        found = _DIRECTIVE.findall(text)
        names = (include or value for include, _, value in found)
        # Each has its opening quote or bracket.
        self._includes = [name.decode("utf-8", "replace") for name in names if name]
        self.macros = frozenset(macro.decode() for _, macro, _ in found if macro)  # or in comments
        self._root = root

    @cached_property
    def included(self) -> list[tuple[str, tuple[str, ...]]]:
        """Each included name, with the files that it may be."""
        folder = os.path.dirname(self.path)
        return [(each[1:], _resolve(folder, each, self._root)) for each in self._includes]

    @cached_property
    def children(self) -> list[str]:
        return [path for _, paths in self.included for path in paths]


class ProjectHeaders(Headers):
    def __init__(self, path: Path, text: bytes) -> None:
        root = index_root(path.parent)
        self._files = [_File(str(path), text, root)]
        seen = {str(path)}
        for file in self._files:
            fresh = [each for each in dict.fromkeys(file.children) if each not in seen]
            seen.update(fresh)
            self._files += (_header(each, root) for each in fresh)
        self._headers = self._files[1:]
        self._declared: dict[str, str | None] = {}

    def definitions(self, name: str) -> Sequence[Definition]:
        suspects = (each.path for each in self._headers if name in each.macros)
        return [found for each in suspects for found in _definitions_in(each).get(name, ())]

    def may_define(self, names: Collection[str]) -> set[str]:
        return {name for each in self._headers for name in each.macros.intersection(names)}

    def declared_as(self, name: str) -> str | None:
        if name not in self._declared:
            paths = (each.path for each in self._headers if name.encode() in _text_of(each.path))
            kinds = (_declared_in(each).get(name) for each in paths)
            self._declared[name] = next(filter(None, kinds), None)
        return self._declared[name]

    @cached_property
    def found(self) -> frozenset[str]:
        return frozenset(name for each in self._files for name, paths in each.included if paths)

    @cached_property
    def outside(self) -> frozenset[str]:
        pairs = (pair for each in self._headers for pair in each.included)
        return frozenset(name for name, paths in pairs if not paths)


@cache
def _header(path: str, root: Path | None) -> _File:
    return _File(path, _text_of(path), root)


@cache
def _resolve(folder: str, include: str, root: Path | None) -> tuple[str, ...]:
    parts = [each for each in include[1:].replace("\\", "/").split("/") if each not in ("", ".")]
    if not parts:
        return ()
    start = os.sep if include[1] == "/" else folder
    matches = [path for path in [os.path.join(start, *parts)] if os.path.isfile(path)]
    is_settled = matches and include.startswith('"')  # only quotes look beside the file first
    if root and not is_settled:
        tail = os.path.join(os.sep, *(part for part in parts if part != ".."))
        matches += [each for each in files_by_name(root).get(parts[-1], []) if each.endswith(tail)]
    elif not is_settled:
        bases = [base / sub for base in upwards(Path(folder)) for sub in ("", "include")]
        matches += [path for base in bases if os.path.isfile(path := os.path.join(base, *parts))]
    return tuple(filter(None, map(_real_header, matches)))


@cache
def _real_header(path: str) -> str | None:
    """A checkout of torch, or a vendored libtorch, defines the macros without redefining them."""
    is_named_so = _TORCH_HEADER.search(path.replace(os.sep, "/"))
    if is_named_so and not re.search(rb"#\s*(include_next|undef\s+AT_)", _text_of(path)):
        return None
    folder, name = os.path.split(path)
    return os.path.realpath(path) if os.path.islink(path) else os.path.join(_real(folder), name)


@cache
def _real(folder: str) -> str:
    return os.path.realpath(folder)


@cache
def _definitions_in(path: str) -> dict[str, list[Definition]]:
    from migrate.cpp.unit import CppUnit

    return CppUnit(_text_of(path), Context(Path(path))).own_definitions(os.path.basename(path))


@cache
def _declared_in(path: str) -> dict[str, str]:
    from migrate.cpp.structure import Structure

    return Structure(_text_of(path)).declared


_text_of = lru_cache(maxsize=256)(read_if_possible)
