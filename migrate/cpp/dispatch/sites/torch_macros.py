"""The dispatch that a call of one of torch's own macros makes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from migrate.core.finding import Refusal
from migrate.core.lines import decode
from migrate.cpp.dispatch.dtype_lists import Member, in_every, members_of
from migrate.cpp.dispatch.legacy_call import parts_of
from migrate.cpp.dispatch.sites.site import UNKNOWN, Site
from migrate.cpp.dispatch.v2_call import read_v2
from migrate.cpp.model import macros
from migrate.cpp.model.expansion import expanded, in_force
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call, delimit
from migrate.cpp.syntax.substitution import Words


class Cases(NamedTuple):
    """What one call among the cases of a switch stands for."""

    members: list[Member]
    binds: str = macros.SCALAR
    call: Call | None = None
    bodies: frozenset[tuple[bytes, ...]] = frozenset()  # the different ones that they run


def torch_site(unit: CppUnit, name: str, call: Call | Refusal) -> Site:
    """`name` is one of `macros.WHOLE`."""
    macro = macros.LEGACY.get(name) or macros.STAYING.get(name)
    if macro and name not in macros.SWITCHES:
        return _legacy(unit, macro, call)
    if isinstance(call, Refusal):
        return Site()
    return _switch(unit, name, call) if name in macros.SWITCHES else _v2(unit, name, call)


def cases_of(unit: CppUnit, name: str, call: Call) -> list[Cases]:
    """The cases of a call of one of `macros.SWITCHES`."""
    arguments = call.arguments(most=macros.SWITCHES[name] + 3)
    if len(arguments) < macros.SWITCHES[name] + 3:
        return [Cases([UNKNOWN])]
    return list(_cases(unit, arguments[-1]))


def _legacy(unit: CppUnit, macro: macros.Macro, call: Call | Refusal) -> Site:
    site = Site(_known(macro), macro.binds)
    parts = call if isinstance(call, Refusal) else parts_of(unit, macro, call)
    if isinstance(parts, Refusal):
        return site.having([UNKNOWN] * bool(macro.extras))
    return _named(unit, site.having(members_of(unit, parts.extras)), parts.dtype, parts.label)


def _v2(unit: CppUnit, name: str, call: Call) -> Site:
    v2 = read_v2(unit, call)
    if v2 is None:
        return Site()
    site = Site([*members_of(unit, (*v2.misplaced, *v2.dtypes)), *[UNKNOWN] * v2.is_open])
    if name == macros.HEADER_ONLY_TEMPLATE and len(case := call.arguments()[1]) == 1:
        sample = _own_cases(unit, case.start, [[b"dtype"], [b"body"]])
        site = replace(site, binds=sample.binds) if sample else site
    return _named(unit, site, v2.dtype, v2.label)


def _switch(unit: CppUnit, name: str, call: Call) -> Site:
    cases = cases_of(unit, name, call)
    site = Site([member for case in cases for member in case.members] or [UNKNOWN])
    site = replace(site, binds=cases[0].binds) if cases else site
    head = call.arguments()[macros.SWITCHES[name] :][:2]
    return _named(unit, site, *head) if len(head) == 2 and all(head) else site


def _cases(unit: CppUnit, body: range) -> Iterator[Cases]:
    depth = len(unit.directives.branches_at(body.start - 1))
    define = unit.directives.containing(body.start - 1)
    index = body.start
    while index < body.stop:
        if (directive := unit.directives.containing(index)) is not define and directive:
            index = directive.stop
            continue
        call = unit.dispatches.get(index) or delimit(unit.tokens, unit.directives, [index])[index]
        if isinstance(call, Refusal):
            yield Cases([UNKNOWN])
            return
        arguments = [unit.words(argument) for argument in call.arguments()]
        found = _own_cases(unit, index, arguments) or _torch_cases(unit, call)
        is_optional = len(unit.directives.branches_at(index)) > depth
        members = in_every([found.members, []]) if is_optional else found.members
        yield found._replace(members=members, call=call)
        index = call.close + 1
        index += index < body.stop and unit.tokens.word(index) == b";"


def _own_cases(unit: CppUnit, index: int, arguments: Sequence[Words]) -> Cases | None:
    """The cases behind a macro of the project's, if the token names one."""
    builds = []
    for definition in in_force(unit, decode(unit.tokens.word(index)), index):
        inner = expanded(unit, index, definition, arguments)
        if isinstance(inner, Refusal):
            return Cases([UNKNOWN])
        builds.append(list(_cases(inner, range(len(inner.tokens)))))
    if not builds:
        return None
    members = in_every([[member for case in cases for member in case.members] for cases in builds])
    every = [case for cases in builds for case in cases]
    bodies = frozenset(body for case in every for body in case.bodies)
    return Cases(members, every[0].binds if every else macros.SCALAR, None, bodies)


def _torch_cases(unit: CppUnit, call: Call) -> Cases:
    name, arguments = decode(unit.tokens.word(call.name)), call.arguments()
    if (case := macros.SINGLE_CASES.get(name)) and len(arguments) > case.dtype + 1:
        hint = decode(b"".join(unit.words(arguments[case.dtype + 1])))
        listed = members_of(unit, [arguments[case.dtype]]) or [UNKNOWN]
        body = _body(unit, call, case.dtype + 1 + case.has_hint)
        return Cases(listed, hint if case.has_hint else macros.SCALAR, None, body)
    if macro := macros.CASE_GROUPS.get(name):
        listed = [*_known(macro), *members_of(unit, arguments[: macro.extras])]
        return Cases(listed, bodies=_body(unit, call, macro.extras))
    return Cases([Member(name, False)])


def _body(unit: CppUnit, call: Call, position: int) -> frozenset[tuple[bytes, ...]]:
    return frozenset({tuple(unit.words(call.arguments(most=position + 1)[-1]))})


def _known(macro: macros.Macro) -> list[Member]:
    return [Member(dtype, True) for dtype in macro.dtypes]


def _named(unit: CppUnit, site: Site, selector: range, label: range) -> Site:
    return replace(site, selector=tuple(unit.words(selector)), label=label_text(unit, label))


def label_text(unit: CppUnit, label: range) -> str:
    """What a NAME argument prints, if it is made of literals, and else its text."""
    words = unit.words(label)
    if all(word.startswith(b'"') for word in words):
        return decode(b"".join(word[1:-1] for word in words))
    return " ".join(decode(unit.text[slice(*unit.tokens.extent(label))]).split())
