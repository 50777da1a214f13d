"""Where AT_DISPATCH_V2 can be written, and the include that it needs."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from migrate.core.lines import decode
from migrate.core.version import TorchVersion
from migrate.cpp.model import macros
from migrate.cpp.model.fixes import is_fallback
from migrate.cpp.model.includes import IncludePlan, plan_include
from migrate.cpp.model.reach import reach_at
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.directives import CONTINUES, OPENS
from migrate.project.context import Context
from migrate.project.search import without_cpp_comments
from migrate.releases.reach import supported

_V2_NAME = re.compile(rb"\b(?:%s)\b" % "|".join(sorted(macros.IN_V2_HEADER)).encode())
# The header's other macros, which only V2 itself uses.
_INNER_NAME = rb"\b(?:(?:AT|THO)_AP\d+|AT_FORALL_(?:V2_CASE|SCALAR_TYPES_V2))\b"
_TESTS_FOR_V2 = rb"#\s*(?:el)?if[^\r\n]*" + _V2_NAME.pattern


def oldest_torch_for(unit: CppUnit, index: int, needs: TorchVersion) -> TorchVersion:
    """Return the oldest torch that a project can keep, if the dispatch at a token `needs` one.

    That is older than `needs` where an #if keeps the older releases away from the token.
    """
    reach = reach_at(unit, index)
    if not reach.possible & supported(unit.context.target):
        return needs  # code that is switched off may be switched on again
    return reach.floor_for(needs)


def can_have_v2(unit: CppUnit, index: int) -> bool:
    """Tell whether every supported torch that compiles a token has AT_DISPATCH_V2."""
    if unit.context.target.blocker(oldest_torch_for(unit, index, macros.V2_SINCE)):
        return False
    return not is_fallback(unit, index, macros.V2_SINCE)


def future_v2_calls(unit: CppUnit, indices: Iterable[int]) -> list[int]:
    """Return those of some tokens that name a legacy macro in a place where V2 can be written."""
    legacy = [index for index in indices if unit.tokens.name(index) in macros.LEGACY]
    return [index for index in legacy if can_have_v2(unit, index)]


def plan_v2_include(unit: CppUnit, uses: Sequence[int]) -> IncludePlan:
    """Plan the include of V2's header for the calls at some tokens. No calls need none."""
    if not uses:
        return IncludePlan()
    plan = plan_include(unit, macros.V2_HEADER, uses, beside="ATen/Dispatch.h")
    if plan.edits and not plan.condition:
        return plan._replace(condition=_doubt_about_v2_header(unit, plan.edits[0].start))
    return plan


def _doubt_about_v2_header(unit: CppUnit, offset: int) -> str | None:
    """Return what must hold for V2's header to be found, and to harm nothing, at an offset.

    It defines macros for this file, its headers and its includers. So those may have the names only
    in V2 calls: no definition of their own, and no test below the new line.
    """
    if copy := _copy_of_torch_without_v2(unit):
        return f"no build takes {copy} for torch's, as no {macros.V2_HEADER} is beside it"
    for name, place in sorted(unit.redefinitions(macros.IN_V2_HEADER).items()):
        return f"the {name} that {place} defines equals that of {macros.V2_HEADER}"
    for directive in unit.directives:
        if directive.keyword not in OPENS | CONTINUES or directive.end < offset:
            continue
        for word in directive.test:
            if decode(word) in macros.IN_V2_HEADER:
                return f"both branches of the test for {decode(word)} do the same"
    if unit.is_compiled_with(_INNER_NAME):
        return f"no name of the project's, such as AT_AP1, is also a macro of {macros.V2_HEADER}"
    if unit.includers.mention(_TESTS_FOR_V2):
        return "a file that includes this one, and tests for V2's macros, may now find them"
    names = _v2_names_of_its_own(unit.text, unit.context)
    for files in (unit.headers, unit.includers):
        for more in files.ask(_v2_names_of_its_own, containing=b"AT_"):
            names |= more
    if names:
        return f"the project's own {min(names)} can bear the macro of that name"
    return None


def _v2_names_of_its_own(text: bytes, context: Context) -> frozenset[str]:
    """Return the names of V2's header that a file has, if it makes no use of V2."""
    if not _V2_NAME.search(text) or b"_DISPATCH_V2" in text or b"Dispatch_v2.h" in text:
        return frozenset()
    code = re.sub(rb"#\s*(?:define|if)(?:.*\\\r?\n)*.*", b"", without_cpp_comments(text))
    return frozenset(decode(word) for word in _V2_NAME.findall(code))


def _copy_of_torch_without_v2(unit: CppUnit) -> str | None:
    """Return the project's own Dispatch.h, be it a stub or an old torch's, if V2's is not by it."""
    root = unit.context.root
    if root is None:
        return None
    for path in unit.context.files_like(root, "**/ATen/Dispatch.h"):
        if not unit.context.files_like(Path(path).parent.parent, macros.V2_HEADER):
            return Path(path).relative_to(root).as_posix()
    return None
