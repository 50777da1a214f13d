"""Which releases have a macro or a header of torch's.

The index of releases answers first. Where it does not know, what the tables state fills the gap.
"""

from functools import cache

from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.cpp.model import macros, removed
from migrate.releases import index
from migrate.releases.sets import EVERY, UNKNOWN, Presence, before, since

_VERSION_MACROS = ("TORCH_VERSION_MAJOR", "TORCH_VERSION_MINOR", "TORCH_VERSION_PATCH")
_VERSION_MACROS_SINCE = TorchVersion(1, 8)


@cache
def macro(name: str) -> Presence:
    """Return the releases that have a macro, and those that lack it."""
    return _with_gaps_filled(index.macro(name), stated_macro(name))


@cache
def header(path: str) -> Presence:
    """Return the releases that have a header, and those that lack it."""
    full_path = removed.with_th_folder(path)
    releases = _with_gaps_filled(index.header(full_path), stated_header(full_path))
    if full_path == path:
        return releases
    unsearched = since(removed.TH_FOLDERS_UNSEARCHED)
    return Presence(releases.present - unsearched, releases.absent | unsearched)


def stated_macro(name: str) -> Presence:
    """Return what the tables alone say of a macro."""
    if name in _VERSION_MACROS:
        return _present_from(_VERSION_MACROS_SINCE)
    if name == macros.V2:
        return _present_from(macros.V2_SINCE)
    if name in macros.GROUPS:
        return _present_from(macros.GROUPS[name].since)
    old = removed.RENAMED.get(name) or macros.LEGACY.get(name)
    if old and old.removed:
        return _present_from(ANY_TORCH, until=old.removed)
    for renamed in removed.RENAMED.values():
        if renamed.new == name:
            return _present_from(renamed.since)
    return UNKNOWN


def stated_header(path: str) -> Presence:
    """Return what the tables alone say of a header."""
    if path == macros.V2_HEADER:
        return _present_from(macros.V2_SINCE)
    if removed.is_th_header(path):
        return _present_from(ANY_TORCH, until=removed.TH_REMOVED)
    return UNKNOWN


def _with_gaps_filled(indexed: Presence, stated: Presence) -> Presence:
    """Take the index's answer, and the stated one for each release that the index leaves open."""
    gaps = indexed.unknown
    return Presence(
        present=indexed.present | (stated.present & gaps),
        absent=indexed.absent | (stated.absent & gaps),
    )


def _present_from(first: TorchVersion, until: TorchVersion | None = None) -> Presence:
    """Describe something that came in the release `first`, and went in the release `until`."""
    present = since(first)
    if until:
        present &= before(until)
    return Presence(present, absent=EVERY - present)
