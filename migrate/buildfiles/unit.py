"""One build file, as its rules see it."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from enum import IntEnum, auto
from functools import cached_property

from migrate.buildfiles.values import REFERENCE, Flows, Value
from migrate.core.edit import Span
from migrate.core.lines import Lines, decode
from migrate.project.context import Context
from migrate.project.unit import Unit
from migrate.releases.toolchains import CUDA, CXX

# Its headers or libraries, or a way to ask for them. A mere `pip install torch` is none of these.
TORCH = re.compile(
    rb"(?i)libtorch|torch/(?:include|lib\b|share)|-l(?:torch|c10)|torch\.utils\.(?:c|ffi)"
    rb"|torch\.__(?:file|path)__|\b(?:py)?torch_?(?:inc|lib|dir|root|home|path|install|c\w*flags)"
    rb"|torch_cuda_arch_list"
)
_LEADING_VARIABLE = re.compile(rb".*[)}]/")


class Exposure(IntEnum):
    """What becomes of a pinned standard, the worst last."""

    NONE = auto()  # it is not used on torch's headers
    UNKNOWN = auto()
    OUTRANKED = auto()  # by the standard that a newer torch passes on to what links it
    FULL = auto()


class BuildUnit(Unit):
    values: list[Value]
    _comments: list[Span]
    statements: list[bytes]  # the text of each, without comments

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
        """Of this file, and of the others that share its variables."""

    @abstractmethod
    def exposure(self, pin: Value) -> Exposure: ...

    @cached_property
    def uses_torch(self) -> bool:
        values = self.flows.values
        return any(map(names_torch, values)) or any(map(self.compiles_torch, values))

    def compiles_torch(self, value: Value, suffixes: tuple[str, ...] = CXX + CUDA) -> bool:
        """Whether `value` names a source of the project that includes torch's headers."""
        return any(map(self._is_torch_source, self.sources(value, suffixes)))

    def sources(self, value: Value, suffixes: tuple[str, ...]) -> Iterator[str]:
        """The project's files that `value` names, by a path or a pattern."""
        for start, end in value.items:
            word = _LEADING_VARIABLE.sub(b"", value.source[start:end].rstrip(b"),"), count=1)
            if (name := decode(word).replace("%", "*")).endswith(suffixes) and "$" not in name:
                name = name.replace("*", "**/*", 1) if value.is_recursive else name
                yield from self.context.files_like(value.folder, name)

    def feeding(self, prefix: bytes) -> set[str]:
        """The variables whose values end up right after `prefix`, as in `sm_$(ARCH)`."""
        pattern = re.compile(prefix + REFERENCE)
        named = (found[1] for value in self.flows.values for found in value.matches(pattern))
        return self.flows.into(map(decode, named))

    def _is_torch_source(self, path: str) -> bool:
        return self.context.includes_torch(path)


def names_torch(value: Value) -> bool:
    return any(map(TORCH.search, (value.text, value.asks, value.name.encode())))
