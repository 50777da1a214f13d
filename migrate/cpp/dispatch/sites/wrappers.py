"""Which of a project's own macros are *wrappers*: macros that may expand to a dispatch."""

from collections import defaultdict

from migrate.core.lines import decode
from migrate.cpp.dispatch.sites.by_hand import dtype_tests, has_case_for_parameter
from migrate.cpp.model import macros
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.definitions import Definition
from migrate.cpp.syntax.words import Words, is_name

# A file can use no wrapper unless it or one of its headers has this.
_SIGN_OF_DISPATCH = rb"DISPATCH|ScalarType::|at::k|torch::k|c10::k"


def wrapper_names(unit: CppUnit) -> frozenset[bytes]:
    """Return the wrappers that the file names, and those that they use in turn."""
    if not unit.mentions(_SIGN_OF_DISPATCH):
        return frozenset()

    # First go down from the file, through every macro that it can come to expand.
    users: defaultdict[bytes, set[bytes]] = defaultdict(set)  # the macros whose body has each one
    wrappers = set()
    seen = _project_macros_among(unit, unit.tokens.words)
    pending = list(seen)
    while pending:
        name = pending.pop()
        for definition in unit.definitions(decode(name)):
            if _holds_a_dispatch(name, definition):
                wrappers.add(name)
            inner_macros = _project_macros_among(unit, definition.body)
            for inner in inner_macros:
                users[inner].add(name)
            pending += inner_macros - seen
            seen |= inner_macros

    # Then go back up: a macro that uses a wrapper is one too.
    pending = list(wrappers)
    while pending:
        new_wrappers = users[pending.pop()] - wrappers
        wrappers |= new_wrappers
        pending += new_wrappers
    return frozenset(wrappers)


def _holds_a_dispatch(name: bytes, definition: Definition) -> bool:
    """Tell whether a macro's own body has a dispatch macro of torch's, or dispatches by hand."""
    body = definition.body
    if any(decode(word) in macros.DISPATCH_MACROS for word in body):
        return True
    if b"##" in body and any(word.startswith(b"AT_DISPATCH_") for word in body):
        return True  # it pastes the name of one together
    if has_case_for_parameter(body, definition.parameters or ()):
        return True
    return any(test.dispatches for test in dtype_tests(name, body))


def _project_macros_among(unit: CppUnit, words: Words) -> set[bytes]:
    """Return those of some words that the project may define as macros."""
    names = {decode(word) for word in set(words) if is_name(word)}
    defined = unit.headers.may_define(names)
    defined |= names & {decode(name) for name in unit.directives.defined_names}
    # Finding what includes a header takes long, so only a telling name is looked for there.
    others = names - defined - macros.DISPATCH_MACROS
    if telling := {name for name in others if "DISPATCH" in name}:
        defined |= unit.includers.may_define(telling)
    return {name.encode() for name in defined}
