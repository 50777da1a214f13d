"""Includes of headers that torch has removed."""

from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix, Level
from migrate.core.lines import decode
from migrate.cpp.model import presence
from migrate.cpp.model.fixes import fix_at, level_of_removed
from migrate.cpp.model.meaning import blank, joined, words_without
from migrate.cpp.model.removed import BROUGHT_IN, is_th_header, moved_header
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.model.uses import Use, header_uses
from migrate.cpp.repairs.gone import gone_message, may_be_gone
from migrate.cpp.repairs.th_headers import Replacer, lost_headers
from migrate.cpp.repairs.th_ports import port
from migrate.releases import index
from migrate.releases.sets import NEWEST, OLDEST


def invariant(unit: CppUnit) -> object:
    """The other tokens, and which of the names that TH brought in have lost their header."""

    def may_change(name: str) -> bool:
        return is_th_header(name) or (moved_header(name) or name) in BROUGHT_IN.values()

    words = words_without(unit, may_change)
    for line in unit.directives:
        if (name := decode(line.header)) and not may_change(name):
            blank(words, line.first, line.stop)
            words[line.first] = ascii(moved_header(name) or name).encode()
    return joined(words), [] if any(map(is_th_header, unit.included)) else lost_headers(unit)


def find(unit: CppUnit) -> Iterator[Finding]:
    uses, replacer = list(header_uses(unit, may_be_gone)), Replacer(unit)
    if any(is_th_header(use.name) for use in uses) and (needed := port(unit)):
        uses = [use for use in uses if not is_th_header(use.name)]
        yield from [needed.error] if needed.is_on_include else ()
    for use in uses:
        finding = _th_header(unit, use, replacer) if is_th_header(use.name) else _other(unit, use)
        if finding:
            yield finding


def _th_header(unit: CppUnit, use: Use, replacer: Replacer) -> Finding | None:
    removal, include = use.where.removal(NEWEST), unit.directives.containing(use.token)
    assert removal and include
    if (level := level_of_removed(unit, use.token, removal)) is None:
        return None
    fix = None if level is Level.NOTE else replacer.fix(include, use.span)
    return Finding(use.span, gone_message(use, removal), fix, level, "include")


def _other(unit: CppUnit, use: Use) -> Finding | None:
    target = unit.context.target
    removal, level = use.removal(target), use.level(target)
    if removal is None or level is None:
        return None
    message, fix = gone_message(use, removal), None
    if (new := moved_header(use.name)) and NEWEST in presence.header(new).present:
        message = f"{message}; it moved to {new}"
        fix = None if level is Level.NOTE else _move(unit, use, new)
    elif guess := index.moved_header(use.name):
        message = f"{message}; it seems to have moved to {guess}"
    return Finding(use.span, message, fix, level, "include")


def _move(unit: CppUnit, use: Use, new: str) -> Fix | None:
    start = unit.text.find(use.name.encode(), *use.span)
    where = presence.header(new)
    first = where.arrival(max(where.absent, default=OLDEST))
    if start < 0 or first is None:
        return None
    return fix_at(unit, use.token, [Edit(start, start + len(use.name), new.encode())], first)
