"""Whether a name that torch has, or had, is torch's in this file."""

import re

from migrate.core.lines import decode
from migrate.cpp.model.removed import OTHER_CHECKS, RENAMED
from migrate.cpp.model.unit import CppUnit, is_well_known

_OPENED = rb"\bnamespace\s+(::)?(at|c10|torch)\b|\busing\s+(::)?(at|c10|torch)(::\w+)*::%s\b"
_ANOTHER_NAMESPACE = rb"\busing\s+namespace\s+(?!(::)?(at|c10|torch|std)\b)"
_ANOTHER_NAME = rb"\busing\s+(?!(::)?(at|c10|torch)::)[\w:]+::%s\b"


def is_from_outside(unit: CppUnit, index: int) -> bool:
    """Whether the token is a use of a whole name that neither the file nor its headers supply."""
    tokens, name = unit.tokens, decode(unit.tokens.word(index))
    if not unit.is_use(index) or tokens.is_pasted(index) or tokens.word(index - 1) in (b".", b"->"):
        return False
    return not (
        tokens.word(index) in unit.parameters_at(index)
        or (_is_common(name) and _is_another_librarys(unit))
        or unit.definitions(name, around=False)
        or unit.declarations(name)
        or name in unit.structure.template_parameters
        or unit.structure.variable(name, tokens.starts[index])
    )


def doubt(unit: CppUnit, name: str) -> str | None:
    """What must hold for a name from outside to be torch's, if the source does not show it."""
    for definition in unit.around.definitions(name):
        return f"the {name} that {definition.place} defines is not meant"
    if unit.around.declarations(name):
        return f"{name} does not come from a file that includes this one"
    if _is_common(name):
        is_shown = all(map(is_well_known, _unread(unit)))
    else:
        is_shown = name.startswith("TH") or unit.mentions_torch or not unit.may_get_more(False)
    return None if is_shown else f"{name} is torch's, and not another library's"


def _is_common(name: str) -> bool:
    return name in RENAMED and RENAMED[name].is_common


def _is_another_librarys(unit: CppUnit) -> bool:
    """Whether a name such as CHECK_EQ comes from a library such as glog."""
    return not unit.mentions_torch or any(map(OTHER_CHECKS.fullmatch, _unread(unit)))


def _unread(unit: CppUnit) -> frozenset[str]:
    return unit.unread | unit.around.outside


def may_be_unused(unit: CppUnit, token: int) -> bool:
    """Whether the token is in a #define that nothing is seen to expand."""
    define = unit.directives.containing(token)
    if define is None or any(map(unit.is_use, unit.indices_of(define.name))):
        return False
    mention = rb"\b%s\b" % re.escape(define.name)
    return not (unit.around.mention(mention) or unit.headers.mention(mention))


def is_opened(unit: CppUnit, name: str) -> bool:
    """Whether `name` without a namespace is torch's: it is brought in, and no other is."""
    if name in unit.structure.template_parameters or unit.mentions(_ANOTHER_NAME % name.encode()):
        return False
    opened = _OPENED % name.encode()
    return unit.mentions(opened) or unit.around.mention(opened)


def has_no_other_source(unit: CppUnit, name: str) -> bool:
    """Whether torch is in sight, and nothing else that could supply `name`."""
    others = (_ANOTHER_NAMESPACE, _ANOTHER_NAME % name.encode())
    is_alone = not any(map(unit.mentions, others)) and not unit.may_get_more(from_torch=False)
    return is_alone and unit.mentions_torch and name not in unit.structure.template_parameters
