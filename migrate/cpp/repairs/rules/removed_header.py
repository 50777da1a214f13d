"""Includes of headers that torch has removed or moved, such as those of its old TH library."""

import re
from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix, Level
from migrate.core.lines import decode
from migrate.core.version import TorchVersion
from migrate.cpp.model import presence
from migrate.cpp.model.comparable import blank, comparable_words, joined
from migrate.cpp.model.evidence import Swap
from migrate.cpp.model.fixes import fix_at, level_of_removed
from migrate.cpp.model.names import is_from_outside
from migrate.cpp.model.removed import (
    BROUGHT_IN_BY_TH,
    REPLACED_HEADERS,
    is_th_header,
    moved_header,
    with_th_folder,
)
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.model.uses import Use, header_uses
from migrate.cpp.repairs.availability import gone_message, may_be_gone
from migrate.cpp.repairs.rules import removed_name, thc_state
from migrate.cpp.repairs.th_headers import TH_NAME, ThHeaderReplacer, lost_headers
from migrate.cpp.repairs.th_ports import needed_port
from migrate.project.unit import per_unit
from migrate.releases import index as releases_index
from migrate.releases.sets import NEWEST, OLDEST


def invariant(unit: CppUnit) -> object:
    """Return the tokens, and the headers that the file needs and no longer gets through TH.

    In the tokens, a moved header has its new path, and those that a fix may add or remove are gone.
    """
    words = comparable_words(unit, _may_be_added_or_removed)
    for include in unit.directives.includes:
        name = decode(include.header)
        if not _may_be_added_or_removed(name):
            blank(words, include.first, include.stop)
            if name in REPLACED_HEADERS:
                name = REPLACED_HEADERS[name].new
            words[include.first] = ascii(moved_header(name) or name).encode()
    if any(is_th_header(name) for name in unit.included):
        return joined(words), []
    return joined(words), lost_headers(unit)


def _may_be_added_or_removed(header: str) -> bool:
    """Tell whether a header is TH's, or is one that can take the place of TH's."""
    return is_th_header(header) or (moved_header(header) or header) in BROUGHT_IN_BY_TH.values()


def find(unit: CppUnit) -> Iterator[Finding]:
    uses = list(header_uses(unit, may_be_gone))
    port = None
    if any(is_th_header(use.name) for use in uses):
        port = needed_port(unit)
    if port and port.is_on_include:
        yield port.error

    replacer = ThHeaderReplacer(unit)
    for use in uses:
        if not is_th_header(use.name):
            finding = _check_other_header(unit, use)
        elif port:
            continue  # the one error that asks for a port stands for all of TH
        else:
            finding = _check_th_header(unit, use, replacer)
        if finding:
            yield finding


def _check_th_header(unit: CppUnit, use: Use, replacer: ThHeaderReplacer) -> Finding | None:
    """Report an include of TH, with the fix that replaces it, unless an #if guards it."""
    removal = use.presence.removal(NEWEST)
    include = unit.directives.containing(use.token)
    assert removal and include
    level = level_of_removed(unit, use.token, removal)
    if level is None:
        return None
    fix = None
    if level is not Level.NOTE:
        fix = replacer.fix(include, use.span, _th_name_that_stays(unit))
    return Finding(use.span, gone_message(use, removal), fix, level, subject="include")


@per_unit
def _th_name_that_stays(unit: CppUnit) -> str | None:
    """Return a name of TH's in the file that no safe fix takes away, or None."""
    tokens = unit.tokens
    fixed = set()
    for finding in (*removed_name.find(unit), *thc_state.find(unit)):
        if finding.fix and not finding.fix.condition:
            fixed.add(tokens.index_at(finding.span.start))
    for index in tokens.starting_with(b"TH"):
        if index in fixed or not re.match(TH_NAME, tokens.word(index)):
            continue
        if is_from_outside(unit, index) and not _is_state_of_fixed_calls(unit, index, fixed):
            return tokens.name(index)
    return None


def _is_state_of_fixed_calls(unit: CppUnit, index: int, fixed: set[int | None]) -> bool:
    """Tell whether a token declares a THCState that is only the first argument of `fixed` calls.

    Those fixes drop that argument, and the next pass removes the declaration.
    """
    tokens = unit.tokens
    if unit.words(range(index, index + 2)) != [b"THCState", b"*"]:
        return False
    if tokens.word(index - 1) in (b"(", b",") or unit.structure.is_in_class(tokens.starts[index]):
        return False
    is_local = unit.structure.block_at(tokens.starts[index]) is not None
    if not is_local and tokens.word(index - 1) != b"extern":
        return False
    uses = [use for use in unit.uses_of(tokens.word(index + 2)) if use > index + 2]
    return all(use - 2 in fixed or tokens.word(use - 2) == b"THCState" for use in uses)


def _check_other_header(unit: CppUnit, use: Use) -> Finding | None:
    """Report any other include that fails. It has a fix if the table says where the header went."""
    removal = use.removal(unit.context.target)
    level = use.level(unit.context.target)
    if removal is None or level is None:
        return None
    message = gone_message(use, removal)
    fix = None
    new_path = moved_header(use.name)
    if row := REPLACED_HEADERS.get(use.name):
        message += f"; use {row.new}"
        if level is not Level.NOTE:
            fix = _change_path(unit, use, row.new, row.since, row.condition)
    elif new_path and NEWEST in presence.header(new_path).present:
        message += f"; it moved to {new_path}"
        if new_path == with_th_folder(use.name):
            message = f"torch {removal} and newer find {use.name} only as {new_path}"
        releases = presence.header(new_path)
        arrival = releases.arrival(max(releases.absent, default=OLDEST))
        if level is not Level.NOTE and arrival:
            fix = _change_path(unit, use, new_path, arrival)
    elif guess := releases_index.moved_header(use.name):
        message += f"; it seems to have moved to {guess}"
    return Finding(use.span, message, fix, level, subject="include")


def _change_path(
    unit: CppUnit, use: Use, new_path: str, needs: TorchVersion, condition: str | None = None
) -> Fix | None:
    """Make the fix that writes a header's new path, unless the old one is not in one piece."""
    start = unit.text.find(use.name.encode(), *use.span)
    if start < 0:
        return None
    edit = Edit(start, start + len(use.name), new_path.encode())
    return fix_at(unit, use.token, [edit], needs, condition, Swap(use.name, new_path))
