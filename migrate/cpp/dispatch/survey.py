"""The list of a file's dispatches, for `migrate dtypes` and for the reports' progress figures."""

from migrate.core.results import Dispatch, Survey
from migrate.cpp.dispatch.sites.in_file import dispatch_uses
from migrate.cpp.model import macros
from migrate.cpp.model.reach import reach_at
from migrate.cpp.model.unit import CppUnit


def survey(unit: CppUnit) -> Survey:
    """Describe each dispatch, and count the calls that are in a V2 form already."""
    dispatches = []
    for use in dispatch_uses(unit):
        offset = unit.tokens.starts[use.name]
        for site in use.sites:
            dispatch = Dispatch(
                line=unit.lines.number(offset),
                function=unit.structure.function_at(offset),
                label=site.label,
                macro=unit.tokens.name(use.name),
                dtypes=site.dtypes,
                unresolved=site.unresolved,
                is_open=site.may_have_any_dtype,
                is_index=site.is_index,
            )
            dispatches.append(dispatch)
    return Survey({"legacy-dispatch": _count_v2_calls(unit)}, tuple(dispatches))


def _count_v2_calls(unit: CppUnit) -> int:
    """Count the uses of both V2 macros that some release compiles."""
    count = 0
    for index in unit.dispatches:
        is_v2 = unit.tokens.name(index) in (macros.V2, macros.HEADER_ONLY_V2)
        if is_v2 and reach_at(unit, index).possible:
            count += 1
    return count
