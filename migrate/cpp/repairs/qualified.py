"""The names that a file takes from torch's namespaces, such as c10::guts::to_string."""

from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.lines import decode
from migrate.cpp.model.removed import QUALIFIED
from migrate.cpp.model.unit import CppUnit

_ROOTS = ("at", "c10", "c10d", "torch")
_ROWS = {name.partition("::")[2]: name for name in QUALIFIED}


class QualifiedName(NamedTuple):
    tokens: range  # without a `::` in front
    inner: str  # what follows the outermost namespace

    @property
    def row(self) -> str | None:
        """Its key in the table."""
        return _ROWS.get(self.inner)


def qualified_names(unit: CppUnit) -> Iterator[QualifiedName]:
    """Each name that starts with a namespace of torch's, or with c10's guts."""
    words, word = unit.tokens.words, unit.tokens.word
    starts = {b"guts", *map(str.encode, _ROOTS)}
    for first in unit.tokens.among(starts):
        if word(first + 1) != b"::" or _is_inside_a_name(unit, first):
            continue
        last = first
        while word(last + 1) == b"::" and decode(word(last + 2)).isidentifier():
            last += 2
            path = decode(b"".join(words[first : last + 1]))
            inner = path if words[first] == b"guts" else path.partition("::")[2]
            if inner in _ROWS or word(last + 1) != b"::":
                yield QualifiedName(range(first, last + 1), inner)
                break


def _is_inside_a_name(unit: CppUnit, index: int) -> bool:
    """Whether it follows `other::`. After a keyword or a space, `::` is the global namespace."""
    tokens = unit.tokens
    if index < 2 or tokens.word(index - 1) != b"::":
        return False
    is_name = decode(tokens.word(index - 2)).isidentifier()
    return is_name and tokens.ends[index - 2] == tokens.starts[index - 1]
