"""The dispatch that a call of one of torch's own macros makes: its dtypes, TYPE and NAME."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from migrate.core.finding import Refusal
from migrate.core.lines import decode
from migrate.cpp.dispatch.dtype_lists import ListedDtype, listed_dtypes, merge_lists
from migrate.cpp.dispatch.legacy_call import read_legacy
from migrate.cpp.dispatch.sites.site import UNREAD_DTYPES, Site
from migrate.cpp.dispatch.v2_call import read_v2
from migrate.cpp.model import macros
from migrate.cpp.model.expansion import definitions_in_force, expand_once
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call
from migrate.cpp.syntax.words import Words, spelling


class Cases(NamedTuple):
    """What one macro call inside a switch stands for: a single case, or several."""

    listed: list[ListedDtype]
    binds: str = macros.SCALAR_T  # the name that their bodies have for the C++ type
    bodies: frozenset[tuple[bytes, ...]] = frozenset()  # the words of each different body
    call: Call | None = None  # None for text that cannot be read as a call


def torch_site(unit: CppUnit, name: str, call: Call | Refusal) -> Site:
    """Describe a call of `name`, which is any macro of torch's that makes a whole dispatch."""
    if name in macros.LEGACY_OR_STAYING and name not in macros.SWITCHES:
        return _legacy_site(unit, macros.LEGACY_OR_STAYING[name], call)
    if isinstance(call, Refusal):
        return Site()
    if name in macros.SWITCHES:
        return _switch_site(unit, name, call)
    return _v2_site(unit, name, call)


def cases_of(unit: CppUnit, name: str, call: Call) -> list[Cases]:
    """Return the cases in a call of `name`, which is a switch such as AT_DISPATCH_SWITCH."""
    expected = macros.SWITCHES[name] + 3  # TYPE, NAME and the cases come last
    arguments = call.arguments(at_most=expected)
    if len(arguments) < expected:
        return [Cases([UNREAD_DTYPES])]
    return _read_cases(unit, arguments[-1])


def label_text(unit: CppUnit, label: range) -> str:
    """Return what a NAME argument prints, if it is made of literals, and else its code."""
    words = unit.words(label)
    if all(word.startswith(b'"') for word in words):
        return spelling(word[1:-1] for word in words)
    return " ".join(decode(unit.text_of(label)).split())


def _legacy_site(unit: CppUnit, macro: macros.Macro, call: Call | Refusal) -> Site:
    """Describe a call of a macro that has dtypes in its name. Those are known in any case."""
    site = Site(_dtypes_in_name(macro), macro.binds)
    legacy = read_legacy(unit, macro, call)
    if isinstance(legacy, Refusal):
        if macro.extras:
            return site.with_more([UNREAD_DTYPES])
        return site
    site = site.with_more(listed_dtypes(unit, legacy.extras))
    return _with_type_and_name(unit, site, legacy.type_argument, legacy.label)


def _v2_site(unit: CppUnit, name: str, call: Call) -> Site:
    """Describe a call of a macro that lists its dtypes after its body."""
    v2 = read_v2(unit, call)
    if v2 is None:
        return Site()
    site = Site(listed_dtypes(unit, [*v2.misplaced, *v2.dtypes]))
    if v2.has_unread_dtypes:
        site = site.with_more([UNREAD_DTYPES])
    if name == macros.HEADER_ONLY_TEMPLATE:
        site = replace(site, binds=_name_bound_by(unit, case_macro=call.arguments()[1]))
    return _with_type_and_name(unit, site, v2.type_argument, v2.label)


def _name_bound_by(unit: CppUnit, case_macro: range) -> str:
    """Return the name that a case macro gives to the C++ type, by expanding a sample call of it."""
    if len(case_macro) != 1:
        return macros.SCALAR_T
    sample = _cases_of_project_macro(unit, case_macro.start, [[b"dtype"], [b"body"]])
    if sample is None:
        return macros.SCALAR_T
    return sample.binds


def _switch_site(unit: CppUnit, name: str, call: Call) -> Site:
    """Describe a call of a switch, from all its cases."""
    cases = cases_of(unit, name, call)
    site = Site(_all_listed(cases) or [UNREAD_DTYPES], _first_bound_name(cases))
    arguments = call.arguments()[macros.SWITCHES[name] :]
    if len(arguments) < 2 or not arguments[0] or not arguments[1]:
        return site
    return _with_type_and_name(unit, site, arguments[0], arguments[1])


def _read_cases(unit: CppUnit, tokens: range) -> list[Cases]:
    """Read a run of case macros, which semicolons and directives may part."""
    outer_if_depth = len(unit.directives.branches_at(tokens.start - 1))
    outer_define = unit.directives.containing(tokens.start - 1)
    all_cases = []
    index = tokens.start
    while index < tokens.stop:
        directive = unit.directives.containing(index)
        if directive and directive is not outer_define:
            index = directive.stop
            continue
        call = unit.dispatches.get(index) or unit.call_at(index)
        if isinstance(call, Refusal):
            all_cases.append(Cases([UNREAD_DTYPES]))
            break

        arguments = [unit.words(argument) for argument in call.arguments()]
        cases = _cases_of_project_macro(unit, index, arguments) or _cases_of_torch_macro(unit, call)
        listed = cases.listed
        if len(unit.directives.branches_at(index)) > outer_if_depth:
            listed = merge_lists([listed, []])  # under an #if, some builds have none of them
        all_cases.append(cases._replace(listed=listed, call=call))

        index = call.close + 1
        if unit.tokens.word(index) == b";":
            index += 1
    return all_cases


def _cases_of_project_macro(unit: CppUnit, index: int, arguments: Sequence[Words]) -> Cases | None:
    """Expand the project's macro at a token, and read its cases. Return None if it is not one."""
    definitions = definitions_in_force(unit, unit.tokens.name(index), index)
    if not definitions:
        return None
    listed_by_build = []
    all_cases = []
    for definition in definitions:
        expansion = expand_once(unit, index, definition, arguments)
        if isinstance(expansion, Refusal):
            return Cases([UNREAD_DTYPES])
        cases = _read_cases(expansion, range(len(expansion.tokens)))
        listed_by_build.append(_all_listed(cases))
        all_cases += cases
    return Cases(merge_lists(listed_by_build), _first_bound_name(all_cases), all_bodies(all_cases))


def _cases_of_torch_macro(unit: CppUnit, call: Call) -> Cases:
    """Read a call of one of torch's case macros. Any other macro is listed by its own name."""
    name = unit.tokens.name(call.name)
    arguments = call.arguments()
    case = macros.SINGLE_CASES.get(name)
    if case and len(arguments) > case.dtype + 1:
        listed = listed_dtypes(unit, [arguments[case.dtype]]) or [UNREAD_DTYPES]
        if case.has_hint:
            hint = unit.spelling(arguments[case.dtype + 1])
            return Cases(listed, hint, _body_from(unit, call, case.dtype + 2))
        return Cases(listed, bodies=_body_from(unit, call, case.dtype + 1))
    if macro := macros.CASE_GROUPS.get(name):
        listed = _dtypes_in_name(macro) + listed_dtypes(unit, arguments[: macro.extras])
        return Cases(listed, bodies=_body_from(unit, call, macro.extras))
    return Cases([ListedDtype(name, is_known=False)])


def _body_from(unit: CppUnit, call: Call, position: int) -> frozenset[tuple[bytes, ...]]:
    """Return a set of one body: the words of a call from the argument at `position` on."""
    body = call.arguments(at_most=position + 1)[-1]
    return frozenset({tuple(unit.words(body))})


def all_bodies(all_cases: list[Cases]) -> frozenset[tuple[bytes, ...]]:
    """Return the words of each different body that some cases run."""
    bodies: set[tuple[bytes, ...]] = set()
    for cases in all_cases:
        bodies |= cases.bodies
    return frozenset(bodies)


def _all_listed(all_cases: list[Cases]) -> list[ListedDtype]:
    """Return the dtypes of all the cases, in order."""
    listed = []
    for cases in all_cases:
        listed += cases.listed
    return listed


def _first_bound_name(all_cases: list[Cases]) -> str:
    """Return the name that the first of some cases gives to the C++ type."""
    if not all_cases:
        return macros.SCALAR_T
    return all_cases[0].binds


def _dtypes_in_name(macro: macros.Macro) -> list[ListedDtype]:
    """Return the dtypes that a macro such as AT_DISPATCH_ALL_TYPES has without any extras."""
    return [ListedDtype(dtype, is_known=True) for dtype in macro.dtypes]


def _with_type_and_name(unit: CppUnit, site: Site, selector: range, label: range) -> Site:
    """Return a copy of a site that knows its TYPE and NAME arguments."""
    return replace(site, selector=tuple(unit.words(selector)), label=label_text(unit, label))
