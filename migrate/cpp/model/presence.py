"""Which releases have a macro or a header of torch's: the index, and the tables for the rest."""

from functools import cache

from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.cpp.model import macros, removed
from migrate.releases import index
from migrate.releases.sets import EVERY, UNKNOWN, Presence, before, since

_VERSION_SINCE = TorchVersion(1, 8)


@cache
def macro(name: str) -> Presence:
    return _completed(index.macro(name), stated_macro(name))


@cache
def header(path: str) -> Presence:
    return _completed(index.header(path), stated_header(path))


def stated_macro(name: str) -> Presence:
    if name in ("TORCH_VERSION_MAJOR", "TORCH_VERSION_MINOR", "TORCH_VERSION_PATCH"):
        return _between(_VERSION_SINCE)
    if name == macros.V2:
        return _between(macros.V2_SINCE)
    if group := macros.GROUPS.get(name):
        return _between(group.since)
    if (row := removed.RENAMED.get(name) or macros.LEGACY.get(name)) and row.removed:
        return _between(ANY_TORCH, row.removed)
    firsts = (row.since for row in removed.RENAMED.values() if row.new == name)
    return next(map(_between, firsts), UNKNOWN)


def stated_header(path: str) -> Presence:
    if path == macros.V2_HEADER:
        return _between(macros.V2_SINCE)
    return _between(ANY_TORCH, removed.TH_REMOVED) if removed.is_th_header(path) else UNKNOWN


def _completed(known: Presence, stated: Presence) -> Presence:
    unknown = EVERY - known.present - known.absent
    return Presence(
        known.present | stated.present & unknown, known.absent | stated.absent & unknown
    )


def _between(first: TorchVersion, gone: TorchVersion | None = None) -> Presence:
    present = since(first) & (before(gone) if gone else EVERY)
    return Presence(present, EVERY - present)
