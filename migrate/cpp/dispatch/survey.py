"""Every dispatch in a file, with its function, name and dtypes."""

from migrate.core.lines import decode
from migrate.core.results import Dispatch, Survey
from migrate.cpp.dispatch.sites.in_file import dispatch_uses
from migrate.cpp.model import macros
from migrate.cpp.model.unit import CppUnit


def survey(unit: CppUnit) -> Survey:
    dispatches = [
        Dispatch(
            unit.lines.number(start := unit.tokens.starts[use.tokens.start]),
            unit.structure.function_at(start),
            site.label,
            decode(unit.tokens.word(use.tokens.start)),
            site.dtypes,
            site.unresolved,
            site.is_open,
            site.is_index,
        )
        for use in dispatch_uses(unit)
        for site in use.sites
    ]
    migrated = sum(
        decode(unit.tokens.word(index)) in (macros.V2, macros.HEADER_ONLY_V2)
        for index in unit.dispatches
        if unit.reach(index).possible
    )
    return Survey({"legacy-dispatch": migrated}, tuple(dispatches))
