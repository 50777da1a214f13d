"""One parsed build file, as its rules see it, whether it is for CMake or for make.

A "pin" is a value that fixes the C++ standard, such as `-std=c++14`.
"""

import re
from abc import abstractmethod
from collections.abc import Iterator
from enum import IntEnum, auto
from functools import cached_property
from pathlib import Path

from migrate.buildfiles.values import REFERENCE, Flows, Value
from migrate.core.edit import Span
from migrate.core.lines import Lines, decode
from migrate.project.context import Context
from migrate.project.surroundings import includes_torch, scripts_containing
from migrate.project.unit import Unit
from migrate.releases.toolchains import CUDA, CXX

# A mere `pip install torch` is none of these.
_BUILDS_AGAINST_TORCH = re.compile(
    rb"""
      libtorch | torch/(?:include|lib\b|share) | -l(?:torch|c10)  # its headers or libraries
    | torch\.utils\.(?:c|ffi) | torch\.__(?:file|path)__          # asking Python where they are
    | \b(?:py)?torch_?(?:inc|lib|dir|root|home|path|install|c\w*flags)  # a variable for them
    | torch_cuda_arch_list
    """,
    re.VERBOSE | re.IGNORECASE,
)
_FOLDER_FROM_VARIABLE = re.compile(rb".*[)}]/")  # as `${SRC}/` in `${SRC}/op.cpp`


class Exposure(IntEnum):
    """Whether torch's headers are compiled under a pinned standard. The worst case comes last."""

    NONE = auto()  # the pin is not used on them
    UNKNOWN = auto()
    OUTRANKED = auto()  # it is, unless a newer torch passes its own standard on to what links it
    FULL = auto()  # it is, with every torch


class BuildUnit(Unit):
    """A build file. Its subclass parses it, and sets these three attributes."""

    values: list[Value]
    statements: list[bytes]  # the text of each, without comments
    _comments: list[Span]

    def __init__(self, text: bytes, context: Context) -> None:
        super().__init__(context)
        self.text = text
        self.lines = Lines(text)

    @property
    def comments(self) -> list[Span]:
        return self._comments

    @property
    @abstractmethod
    def flows(self) -> Flows:
        """Return the flow of values in this file and in the others that share its variables."""

    @property
    @abstractmethod
    def libraries(self) -> set[str]:
        """Return the names of the libraries that the build may make, as `-l` takes them."""

    @abstractmethod
    def exposure(self, pin: Value) -> Exposure:
        """Tell whether torch's headers are compiled under the standard that `pin` sets."""

    @cached_property
    def uses_torch(self) -> bool:
        """Tell whether the build names torch's files, or compiles a source that includes them."""
        if any(names_torch(value) for value in self.flows.values):
            return True
        return any(self.compiles_torch(value) for value in self.flows.values)

    @cached_property
    def makes_a_library_for_torch(self) -> bool:
        """Tell whether one of the project's torch extensions names a library that is made here."""
        names = "|".join(re.escape(name) for name in sorted(self.libraries))
        linked = re.compile(rf"""(?:["']|-l|\blib)(?:{names})(?:["']|\.so|\.a\b)""".encode())
        scripts = scripts_containing(self.context, b"cpp_extension") if names else ()
        return any(linked.search(self.context.text_of(Path(path))) for path in scripts)

    def compiles_torch(self, value: Value, suffixes: tuple[str, ...] = CXX + CUDA) -> bool:
        """Tell whether `value` names a source of the project that includes torch's headers."""
        return any(includes_torch(self.context, path) for path in self.sources(value, suffixes))

    def sources(self, value: Value, suffixes: tuple[str, ...]) -> Iterator[str]:
        """Yield the project's files with these suffixes that `value` names, by path or pattern."""
        for start, end in value.words:
            word = value.file_text[start:end].rstrip(b"),")  # as in `$(wildcard *.cu)`
            word = _FOLDER_FROM_VARIABLE.sub(b"", word, count=1)
            pattern = decode(word).replace("%", "*")
            if not pattern.endswith(suffixes) or "$" in pattern:
                continue
            if value.is_recursive:
                pattern = pattern.replace("*", "**/*", 1)
            yield from self.context.files_like(value.folder, pattern)

    def variables_after(self, prefix: bytes) -> set[str]:
        """Return the variables whose values end up right after a match of the pattern `prefix`.

        For `sm_`, that is ARCH in `sm_$(ARCH)`, and each variable that goes into ARCH.
        """
        pattern = re.compile(prefix + REFERENCE)
        names = []
        for value in self.flows.values:
            names += [decode(reference[1]) for reference in value.matches(pattern)]
        return self.flows.with_inputs(names)


def names_torch(value: Value) -> bool:
    """Tell whether a value, or its variable's name, refers to torch's headers or libraries."""
    texts = (value.text, value.shell_commands, value.name.encode())
    return any(_BUILDS_AGAINST_TORCH.search(text) for text in texts)
