"""Which of a project's own macros stand for a dispatch."""

import re
from collections.abc import Sequence

from migrate.core.lines import decode
from migrate.cpp.dispatch.sites.by_hand import branches, has_a_case_for_a_parameter
from migrate.cpp.model import macros
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.records import Definition

_NAME = re.compile(rb"[A-Za-z_]\w*")
# A file can use no wrapper unless it or one of its headers has this.
_EVIDENCE = rb"DISPATCH|ScalarType::|at::k|torch::k|c10::k"


def wrapper_names(unit: CppUnit) -> frozenset[bytes]:
    """The macros that the file names, and those below them, that may expand to a dispatch."""
    if not unit.mentions(_EVIDENCE):
        return frozenset()
    users: dict[bytes, list[bytes]] = {}
    wrappers = []
    names = _macros_among(unit, unit.tokens.words)
    seen = set(names)
    for name in names:
        for definition in unit.definitions(decode(name)):
            wrappers += [name] if _holds_a_dispatch(name, definition) else []
            for inner in _macros_among(unit, definition.body):
                users.setdefault(inner, []).append(name)
                names += [] if inner in seen else [inner]
                seen.add(inner)
    for wrapper in wrappers:
        wrappers += users.pop(wrapper, ())
    return frozenset(wrappers)


def _holds_a_dispatch(name: bytes, definition: Definition) -> bool:
    body = definition.body
    is_pasted = b"##" in body and any(word.startswith(b"AT_DISPATCH_") for word in body)
    if is_pasted or any(decode(word) in macros.WHOLE for word in body):
        return True
    is_a_case = has_a_case_for_a_parameter(body, definition.parameters or ())
    return is_a_case or any(branch.is_taken for branch in branches(name, body))


def _macros_among(unit: CppUnit, words: Sequence[bytes]) -> list[bytes]:
    names = {decode(word) for word in set(words) if _NAME.fullmatch(word)}
    found = unit.headers.may_define(names) | names & set(map(decode, unit.directives.defined))
    # Finding what includes a header takes long, so only a telling name is looked for there.
    if telling := {name for name in names - found - macros.WHOLE if "DISPATCH" in name}:
        found |= unit.around.may_define(telling)
    return sorted(name.encode() for name in found)
