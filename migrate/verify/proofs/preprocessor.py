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
from migrate.cpp.syntax.definitions import parameters_of
from migrate.cpp.syntax.directives import Directive
from migrate.project.context import Context
from migrate.verify.proofs.configurations import Configurations, Piece
from migrate.verify.toolchain.compiler import cpp_compiler
from migrate.verify.toolchain.torch_install import TorchInstall

# Where torch defines its dispatch macros. The first two exist from torch 2.10.
_HEADERS = (
    "torch/headeronly/core/Dispatch.h",
    "torch/headeronly/core/Dispatch_v2.h",
    "ATen/Dispatch.h",
    macros.V2_HEADER,
)
# Only preprocess standard input, with no line markers, warnings or predefined macros. A rewrite
# moves code to other lines, so __LINE__ must be the same everywhere.
_FLAGS = ("-E", "-P", "-w", "-undef", "-std=c++20", "-D__LINE__=0", "-x", "c++", "-")
_TOKEN = re.compile(
    rb"""
    # torch has spelled its dtypes in three ways. A bare kHalf is not one: it may not resolve.
    (?:at|c10|torch\s*::\s*headeronly) \s*::\s* (?:ScalarType\s*::\s*|k) (?P<dtype>[A-Z]\w*)
    | (?P<other>
        (?:u8|[uUL])?R"(?P<tag>[^\s()\\]*)\(.*?\)(?P=tag)"            # a raw string
      | "(?:[^"\\\n]|\\.)*"                                           # a string
      | '(?:[^'\\\n]|\\.)+'                                           # a character
      | \d[\w.']*                                                     # a number
      | \w+                                                           # a word
      | \+\+ | -- | && | \|\| | << | >> | -> | :: | [-+*/%&|^<>=!]=   # an operator of two signs
      | \S
    )
    """,
    re.VERBOSE | re.DOTALL,
)
# Until torch 2.5, a macro that was to be removed called an empty function to give a warning.
_DEPRECATION_MARKER = re.compile(rb"detail::deprecated_AT_DISPATCH_\w+\(\);")
_KEPT_DIRECTIVES = (b"define", b"undef", b"pragma")
# Enough arguments for any legacy macro, and commas for AT_WRAP to protect.
_SAMPLE_ARGUMENTS = b", ".join(b"v%d" % number for number in range(12))
_TIMEOUT_SECONDS = 120


class Expansion(NamedTuple):
    tokens: list[bytes]  # each dtype is one token, such as `dtype:Half`
    errors: frozenset[str]  # without its headers, even a good file can have some


class Preprocessor:
    """The user's preprocessor, with torch's definitions. It raises MissingToolError if unusable."""

    def __init__(self, torch: TorchInstall) -> None:
        self._command = [*cpp_compiler(), *_FLAGS]
        v2_header = torch.include / macros.V2_HEADER
        if not v2_header.is_file():
            raise MissingToolError(f"{v2_header} is missing; reinstall torch")
        headers = [torch.include / name for name in _HEADERS]
        self._definitions = b"".join(_definitions_in(path) for path in headers if path.is_file())

        trial = self.expand(b"AT_WRAP(works)")
        if trial.tokens != [b"works"] or trial.errors:
            raise MissingToolError(f"{self._command[0]} does not preprocess C++20; set CXX")

    @cached_property
    def known_macros(self) -> frozenset[str]:
        """The names of the macros that this torch's dispatch headers define."""
        return frozenset(re.findall(r"#\s*define\s+(\w+)", decode(self._definitions)))

    def expand(self, text: bytes) -> Expansion:
        """Preprocess a text that has no #include."""
        try:
            process = subprocess.run(
                self._command,
                input=self._definitions + text,
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise MigrateError(f"the preprocessor did not finish: {error}") from None
        expanded = _DEPRECATION_MARKER.sub(b"", process.stdout)
        errors = re.findall(r"error: (.*)", decode(process.stderr))
        return Expansion(_tokenise(expanded), frozenset(errors))


def preprocessor_input(
    unit: CppUnit, pieces: Iterable[Piece], sampled_defines: Iterable[Directive] = ()
) -> bytes:
    """Return the text of a file's code and macro definitions, without its includes.

    Each of `sampled_defines` is followed by a made-up use, so that its body is expanded even if
    the file never uses it.
    """
    tokens = unit.tokens
    sampled = {define.first for define in sampled_defines}
    lines = []
    for piece in pieces:
        directive = piece.directive
        is_kept = directive is None or directive.keyword in _KEPT_DIRECTIVES
        if is_kept and piece.tokens:
            start = tokens.starts[piece.tokens[0]]
            end = tokens.ends[piece.tokens[-1]]
            lines.append(tokens.lexed[start:end])
        if directive and directive.first in sampled:
            lines.append(_sample_use(unit, directive))
    return NEWLINE.sub(b"\n", b"".join(line + b"\n" for line in lines))


def _tokenise(text: bytes) -> list[bytes]:
    """Split a text into tokens, with one form for every spelling of a dtype."""
    tokens = []
    for dtype, other, _ in _TOKEN.findall(text):
        if dtype:
            tokens.append(b"dtype:" + dtype)
        else:
            tokens.append(other)
    return tokens


def _sample_use(unit: CppUnit, define: Directive) -> bytes:
    """Return a use of a macro with its own parameters as the arguments, and many for `...`."""
    if parameters_of(unit.tokens, define) is None:
        return define.name + b";"
    name_and_parameters = define.words[1 : define.words.index(b")") + 1]
    return b" ".join(name_and_parameters).replace(b"...", b" " + _SAMPLE_ARGUMENTS) + b";"


def _definitions_in(header: Path) -> bytes:
    """Return the #define lines of one of torch's headers."""
    unit = CppUnit(header.read_bytes(), Context(header))
    defines = [directive for directive in unit.directives if directive.keyword == b"define"]
    if not defines:
        return b""
    # A header may be wrapped whole in an #if, which is the one that holds its last macro.
    configurations = Configurations(unit)
    choice = configurations.choice_reaching(defines[-1].first)
    pieces = []
    for piece in configurations.pieces(choice):
        if piece.directive and piece.directive.keyword == b"define":
            pieces.append(piece)
    return preprocessor_input(unit, pieces)
