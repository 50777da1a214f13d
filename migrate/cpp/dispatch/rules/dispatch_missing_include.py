"""AT_DISPATCH_V2 without its header, which ATen/ATen.h and torch/extension.h do not bring."""

from collections.abc import Iterator
from dataclasses import replace

from migrate.core.finding import Finding
from migrate.core.lines import decode
from migrate.cpp.dispatch.v2_call import (
    mistake,
    v2_calls,
)
from migrate.cpp.dispatch.v2_header import can_have_v2, v2_include
from migrate.cpp.dispatch.v2_meaning import v2_meaning
from migrate.cpp.model import macros
from migrate.cpp.model.fixes import fix_at
from migrate.cpp.model.unit import CppUnit


def invariant(unit: CppUnit) -> object:
    return v2_meaning(unit, may_include=macros.V2_HEADER)


def find(unit: CppUnit) -> Iterator[Finding]:
    calls = [v2 for v2 in v2_calls(unit) if not v2.is_header_only]
    if not calls or unit.may_get_more(from_torch=True):
        return
    own = [line.first for line in unit.directives if line.header == macros.V2_HEADER.encode()]
    in_code = [v2.call.name for v2 in calls if not v2.call.define]
    if macros.V2_HEADER in unit.headers.outside or (own and (not in_code or own[0] < in_code[0])):
        return
    # Placed before the legacy calls too, so that converting them does not add a second one.
    legacy = [
        index
        for index in unit.dispatches
        if decode(unit.tokens.words[index]) in macros.LEGACY and can_have_v2(unit, index)
    ]
    first, uses = calls[0], [*(v2.call.name for v2 in calls), *legacy]
    edits, condition = v2_include(unit, uses)
    fix = fix_at(unit, first.call.name, edits, condition=condition)
    message = f"{macros.V2} is used, and {macros.V2_HEADER} is not included"
    may_be_supplied = unit.is_header or not in_code or not unit.included
    if may_be_supplied:
        message = f"{message}, so this relies on its users to"
    span = unit.tokens.span(first.call.name)
    yield replace(mistake(unit, first, span, message, fix, not may_be_supplied), subject="file")
