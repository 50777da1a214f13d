"""The uses of bare names that torch has removed, such as AT_CHECK and THCudaCheck."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from migrate.core.finding import Level
from migrate.core.lines import decode
from migrate.core.version import TorchVersion
from migrate.cpp.model.fixes import level_of_removed
from migrate.cpp.model.names import condition_to_be_torchs, is_from_outside
from migrate.cpp.model.unit import CppUnit


class OldName(NamedTuple):
    """One use of a removed name."""

    token: int
    name: str
    level: Level  # a note, if there is a `condition`
    condition: str | None  # what must hold for the name to be torch's, if the source leaves a doubt


def old_names(unit: CppUnit, removed_in: Callable[[str], TorchVersion | None]) -> Iterator[OldName]:
    """Yield each use of a removed name, unless the project supplies it or guards it with an #if.

    `removed_in` gives the release that removed a name, or None for a name that is of no interest.
    """
    removals = {}
    for word in set(unit.tokens.words):
        if release := removed_in(decode(word)):
            removals[word] = release
    if not removals:
        return
    for index in unit.tokens.indices_of_any(removals):
        if not is_from_outside(unit, index):
            continue
        level = level_of_removed(unit, index, removals[unit.tokens.word(index)])
        if level is None:
            continue
        name = unit.tokens.name(index)
        condition = condition_to_be_torchs(unit, name)
        if condition:
            level = Level.NOTE
        yield OldName(index, name, level, condition)
