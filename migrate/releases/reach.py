"""Which releases reach a line, and what follows for its level and its fix. For any language.

A project's *floor* is the oldest torch that it supports, and its *ceiling* the newest.
"""

from functools import cache
from typing import NamedTuple

from migrate.core.finding import Level
from migrate.core.version import ANY_TORCH, Target, TorchVersion
from migrate.releases.sets import EVERY, IN_ORDER, NEWEST, OLDEST, Releases, before, since


@cache
def supported(target: Target) -> Releases:
    """Return the known releases in a project's range. The nearest stands for a range beyond."""
    floor = OLDEST
    if target.floor:
        floor = min(target.floor.version, NEWEST)
    ceiling = NEWEST
    if target.ceiling:
        ceiling = max(target.ceiling.version, floor)
    return frozenset(release for release in EVERY if floor <= release <= ceiling)


def too_new_message(name: str, arrival: TorchVersion, failing: TorchVersion, target: Target) -> str:
    """Say that the supported release `failing` lacks a name, and if it is not the oldest one."""
    message = f"{name} needs torch {arrival}, and the project supports {failing}"
    oldest = min(supported(target))
    if target.floor and failing != oldest:
        message += f" (its oldest is {oldest})"
    return message


def unbroken_since(having: Releases) -> TorchVersion:
    """Return the release from which on every one is among `having`; ANY_TORCH if all are."""
    return Reach(EVERY - having).floor_for(NEWEST)


class Reach(NamedTuple):
    """The releases that the guards around a line let through, whichever the project supports."""

    possible: Releases = EVERY
    certain: Releases = EVERY  # for the other possible ones, a guard cannot be read

    def level(self, lacking: Releases, target: Target, at_import: bool) -> Level | None:
        """Return the level of a use of what the releases `lacking` lack. None if all is well.

        It is an error if the newest supported release certainly fails. If only an older one does,
        it is a warning when `at_import` says that importing the module runs the line.
        """
        reaching = self.possible & supported(target)
        failing = reaching & lacking
        if not failing:
            return None
        newest = max(reaching)
        if newest in failing:
            return Level.ERROR if newest in self.certain else Level.NOTE
        if not target.floor:
            return None
        if at_import and failing & self.certain:
            return Level.WARNING
        return Level.NOTE

    def newest(self, target: Target) -> TorchVersion | None:
        """Return the newest supported release that may reach the line, or None if none does."""
        return max(self.possible & supported(target), default=None)

    def floor_for(self, first: TorchVersion) -> TorchVersion:
        """Return the floor that a project needs to write here what came in the release `first`."""
        lacking = self.possible & before(first)
        if not lacking:
            return ANY_TORCH
        if NEWEST in lacking:
            return first
        return IN_ORDER[IN_ORDER.index(max(lacking)) + 1]

    def is_fallback(self, first: TorchVersion, target: Target) -> bool:
        """Tell whether the line is, or may be, there for a torch older than `first`, and stays."""
        if NEWEST in self.certain:
            return False
        is_only_for_newer = self.possible and not self.possible & before(first)
        if is_only_for_newer:
            return False
        if target.floor is None or target.floor.version < first:
            return True
        # The project has left the older releases behind. The line stays only if it is dead code.
        return not self.possible & since(first) & supported(target)
