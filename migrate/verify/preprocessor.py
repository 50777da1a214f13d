"""Expanding C++ with the real preprocessor and nothing but torch's dispatch macros."""

import re
import subprocess
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from migrate.core.errors import MigrateError, MissingToolError
from migrate.core.lines import NEWLINE, decode
from migrate.cpp.model import macros
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.directives import Directive
from migrate.project.context import Context
from migrate.verify.configurations import Configurations, Piece
from migrate.verify.toolchain import cpp_compiler
from migrate.verify.torch_install import TorchInstall

# The first two exist from torch 2.10.
_HEADERS = (
    "torch/headeronly/core/Dispatch.h",
    "torch/headeronly/core/Dispatch_v2.h",
    "ATen/Dispatch.h",
    macros.V2_HEADER,
)
_FLAGS = ("-E", "-P", "-w", "-undef", "-std=c++20", "-D__LINE__=0", "-x", "c++", "-")
# torch has spelled its dtypes in three ways. A bare `kHalf` is not among them: it may not resolve.
_TOKEN = re.compile(
    rb"""(?:at|c10|torch\s*::\s*headeronly) \s*::\s* (?:ScalarType\s*::\s*|k)([A-Z]\w*)
       | ( (?:u8|[uUL])?R"(?P<tag>[^\s()\\]*)\(.*?\)(?P=tag)"
         | "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)+' | \d[\w.']* | \w+
         | \+\+ | -- | && | \|\| | << | >> | -> | :: | [-+*/%&|^<>=!]= | \S )""",
    re.VERBOSE | re.DOTALL,
)
# Until torch 2.5, a macro that was to be removed called an empty function to give a warning.
_DEPRECATION_MARKER = re.compile(rb"detail::deprecated_AT_DISPATCH_\w+\(\);")
_TIMEOUT_SECONDS = 120


class Expansion(NamedTuple):
    tokens: list[bytes]  # with each dtype in one spelling
    errors: frozenset[str]  # without its headers, even a good file can have some


class Preprocessor:
    def __init__(self, torch: TorchInstall) -> None:
        self._command = [*cpp_compiler(), *_FLAGS]
        paths = [torch.include / name for name in _HEADERS]
        if not paths[-1].is_file():
            raise MissingToolError(f"{paths[-1]} is missing; reinstall torch")
        self._definitions = b"".join(_definitions_in(path) for path in paths if path.is_file())
        if self.expand(b"AT_WRAP(works)") != ([b"works"], frozenset()):
            raise MissingToolError(f"{self._command[0]} does not preprocess C++20; set CXX")

    @cached_property
    def known_macros(self) -> frozenset[str]:
        return frozenset(re.findall(r"#\s*define\s+(\w+)", decode(self._definitions)))

    def expand(self, text: bytes) -> Expansion:
        try:
            done = subprocess.run(
                self._command,
                input=self._definitions + text,
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise MigrateError(f"the preprocessor did not finish: {error}") from None
        expanded = _DEPRECATION_MARKER.sub(b"", done.stdout)
        tokens = [token or b"dtype:" + dtype for dtype, token, _ in _TOKEN.findall(expanded)]
        return Expansion(tokens, frozenset(re.findall(r"error: (.*)", decode(done.stderr))))


def text_of(unit: CppUnit, pieces: Iterable[Piece], used_once: Iterable[Directive] = ()) -> bytes:
    """Code and macro definitions, without includes. Each of `used_once` is also expanded."""
    tokens, wrappers = unit.tokens, {directive.first for directive in used_once}
    parts = []
    for piece in pieces:
        keyword = piece.directive.keyword if piece.directive else None
        if piece.tokens and keyword in (None, b"define", b"undef", b"pragma"):
            start, end = tokens.starts[piece.tokens[0]], tokens.ends[piece.tokens[-1]]
            parts.append(tokens.lexed[start:end])
        if piece.directive and piece.directive.first in wrappers:
            parts.append(_sample_use(unit, piece.directive))
    return NEWLINE.sub(b"\n", b"\n".join([*parts, b""]))


def _sample_use(unit: CppUnit, define: Directive) -> bytes:
    name = define.first + 2
    if unit.tokens.word(name + 1) != b"(" or unit.tokens.ends[name] != unit.tokens.starts[name + 1]:
        return define.name + b";"
    head = define.words[1 : define.words.index(b")") + 1]
    # Enough arguments for any legacy macro, and commas for AT_WRAP to protect.
    return b" ".join(head).replace(b"...", b" " + b", ".join(b"v%d" % n for n in range(12))) + b";"


def _definitions_in(path: Path) -> bytes:
    unit = CppUnit(path.read_bytes(), Context(path))
    configurations = Configurations(unit)
    # A header may be wrapped whole in an #if, which is the one that holds its last macro.
    last = [directive.first for directive in unit.directives if directive.keyword == b"define"][-1:]
    pieces = configurations.pieces(next(iter(configurations.reaching(last)), ()))
    return text_of(
        unit,
        (piece for piece in pieces if piece.directive and piece.directive.keyword == b"define"),
    )
