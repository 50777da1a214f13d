"""AT_DISPATCH_V2 without its header, which ATen/ATen.h and torch/extension.h do not bring."""

from collections.abc import Iterator
from dataclasses import replace

from migrate.core.finding import Finding
from migrate.core.version import ANY_TORCH
from migrate.cpp.dispatch.invariants import v2_repair_invariant
from migrate.cpp.dispatch.v2_availability import future_v2_calls, plan_v2_include
from migrate.cpp.dispatch.v2_call import V2Call, mistake_finding, v2_calls
from migrate.cpp.model import macros
from migrate.cpp.model.evidence import doubt_about_older_torch
from migrate.cpp.model.fixes import fix_at
from migrate.cpp.model.unit import CppUnit


def invariant(unit: CppUnit) -> object:
    """Return the tokens without the include of V2's header."""
    return v2_repair_invariant(unit, ignored_header=macros.V2_HEADER)


def find(unit: CppUnit) -> Iterator[Finding]:
    """Report a file once, at its first V2 call."""
    calls = [v2 for v2 in v2_calls(unit) if not v2.is_header_only]
    calls_in_code = [v2 for v2 in calls if not v2.call.define]
    if not calls or _may_come_with_another_header(unit) or _is_included(unit, calls_in_code):
        return

    # It goes before the legacy calls too, so that converting them does not add a second one.
    uses = [v2.call.name for v2 in calls] + future_v2_calls(unit, unit.dispatches)
    include = plan_v2_include(unit, uses)
    first = calls[0]
    # A #define that nothing expands builds on any torch, and the new line does not.
    needs = ANY_TORCH if calls_in_code else macros.V2_SINCE
    condition = include.condition or doubt_about_older_torch(unit, needs)
    fix = fix_at(unit, first.call.name, include.edits, needs, condition)

    message = f"{macros.V2} is used, and {macros.V2_HEADER} is not included"
    users_may_include_it = unit.is_header or not calls_in_code or not unit.included
    if users_may_include_it:
        message += ", so this relies on its users to"
    span = unit.tokens.span(first.call.name)
    finding = mistake_finding(unit, first, span, message, fix, breaks=not users_may_include_it)
    yield replace(finding, subject="file")


def _may_come_with_another_header(unit: CppUnit) -> bool:
    """Tell whether a header that the file includes has V2's header, or is unknown and may."""
    if unit.has_unknown_headers or macros.V2_HEADER in unit.headers.external_includes:
        return True
    # Of torch's own headers, only those of ATen/native include it.
    return any(header.startswith("ATen/native/") for header in unit.external_headers)


def _is_included(unit: CppUnit, calls_in_code: list[V2Call]) -> bool:
    """Tell whether the file includes V2's header before its first call outside a #define."""
    for include in unit.directives.includes:
        if include.header == macros.V2_HEADER.encode():
            return not calls_in_code or include.first < calls_in_code[0].call.name
    return False
