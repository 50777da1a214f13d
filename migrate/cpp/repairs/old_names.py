"""The uses of names that torch has removed."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from migrate.core.finding import Level
from migrate.core.lines import decode
from migrate.core.version import TorchVersion
from migrate.cpp.model.fixes import level_of_removed
from migrate.cpp.model.names import doubt, is_from_outside
from migrate.cpp.model.unit import CppUnit


class OldName(NamedTuple):
    token: int
    name: str
    level: Level
    condition: str | None  # what must hold for the name to be torch's, if the source leaves a doubt


def old_names(unit: CppUnit, removal: Callable[[str], TorchVersion | None]) -> Iterator[OldName]:
    """Each use of a name that has a `removal`, unless the project supplies or guards it."""
    words = unit.tokens.words
    removals = {word: version for word in set(words) if (version := removal(decode(word)))}
    for index, word in enumerate(words if removals else ()):
        if word not in removals or not is_from_outside(unit, index):
            continue
        if (level := level_of_removed(unit, index, removals[word])) is not None:
            condition = doubt(unit, decode(word))
            yield OldName(index, decode(word), Level.NOTE if condition else level, condition)
