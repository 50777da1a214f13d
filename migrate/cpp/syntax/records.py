"""The plain values that are read from C++ text and shared between files."""

from typing import NamedTuple


class Condition(NamedTuple):
    """The test of an #if or #elif, which must pass or fail for a line to be compiled."""

    test: tuple[bytes, ...]
    must_pass: bool
    position: int = -1  # the index of its token; -1 in another file


class Definition(NamedTuple):
    """One #define or #undef."""

    place: str
    parameters: tuple[bytes, ...] | None  # None for a macro without a list of them
    body: tuple[bytes, ...]
    is_undef: bool
    conditions: tuple[Condition, ...]
    position: int = -1
    path: str = ""  # empty in the file at hand
    line: int = 0
    last_line: int = 0

    @property
    def value(self) -> tuple[bytes, ...]:
        return self.body if self.parameters is None else ()


class Declaration(NamedTuple):
    """A C++ name outside any function."""

    kind: str  # function, field, type, alias or constant
    type: str = ""  # what a function returns, a field holds or an alias stands for
