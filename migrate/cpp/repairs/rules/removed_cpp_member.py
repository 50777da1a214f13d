"""Members that the options and the optimizers of the C++ frontend no longer have.

Each setter of an options class returns that class, so in `Conv2dOptions(1, 2, 3).with_bias(false)`
the start of the chain of calls tells whose member it is. That class is the *owner*.
"""

import re
from collections.abc import Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Level
from migrate.cpp.model.comparable import comparable_words, joined
from migrate.cpp.model.evidence import Swap
from migrate.cpp.model.fixes import fix_at, level_of_removed
from migrate.cpp.model.receivers import declared_variable
from migrate.cpp.model.removed import MEMBERS, Member
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import opening_bracket
from migrate.cpp.syntax.words import is_name

_OLD_WORDS = frozenset(name.encode() for name in MEMBERS)
_FRONTEND_CLASS = re.compile(r"(?:::)?(?:torch::)?(?P<namespace>nn::|optim::)?(?P<name>\w+)")
_TORCHS_OWN_CLASS = re.compile(
    r"""
    (?: Linear | (?: Conv | ConvTranspose | BatchNorm ) (?:[123]d)? | RNN | LSTM | GRU
      | SGD | Adam | Adagrad | RMSprop | LBFGS
    ) (?:Options)?
    """,
    re.VERBOSE,
)
_POINTER = re.compile(r"(?:std::)?(?:shared|unique)_ptr\s*<\s*(?P<pointee>.*?)\s*>")
_LONGEST_CHAIN = 40  # calls and variables


def invariant(unit: CppUnit) -> object:
    """Return the tokens, with each old name in its new form."""
    words = comparable_words(unit)
    for index in unit.tokens.indices_of_any(_OLD_WORDS):
        if new := MEMBERS[unit.tokens.name(index)][0].new:
            words[index] = words[index].replace(unit.tokens.word(index), new.encode())
    return joined(words)


def find(unit: CppUnit) -> Iterator[Finding]:
    for index in unit.tokens.indices_of_any(_OLD_WORDS):
        if not unit.tokens.is_member(index) or not unit.is_use(index) or not unit.mentions_torch:
            continue
        owner = _owner_of(unit, index)
        for row in MEMBERS[unit.tokens.name(index)]:
            if finding := _check(unit, index, row, owner):
                yield finding
                break


def _check(unit: CppUnit, index: int, row: Member, owner: str) -> Finding | None:
    """Report the member at a token if it is that of a row. `owner` is empty if it is not known."""
    name = unit.tokens.name(index)
    level = level_of_removed(unit, index, row.removed)
    if level is None:
        return None
    condition = None
    if not _is_of_row(unit, owner, row, name):
        if owner or not row.is_rare or unit.declarations(name):
            return None
        condition = f"{name} is called on the options of a module"
        level = min(level, Level.WARNING)
    elif not _is_made_in_sight(unit, index, owner) or _may_be_projects(unit, owner):
        condition = f"{name} is called on torch's own {owner}"

    span = unit.tokens.span(index)
    message = f"{name} was removed from the C++ frontend in torch {row.removed}"
    if row.new is None:
        # What has no replacement to offer is only a note, while it still builds.
        level = Level.ERROR if level is Level.ERROR else Level.NOTE
        return Finding(span, f"{message}; use {row.advice}", level=level)
    fix = None
    if level is not Level.NOTE:
        edits = [Edit(*span, row.new.encode())]
        fix = fix_at(unit, index, edits, row.removed, condition, Swap(f".{name}(", row.new))
    return Finding(span, f"{message}; use {row.new}", fix, level)


def _may_be_projects(unit: CppUnit, owner: str) -> bool:
    """Tell whether a class in torch's namespace may be one that somebody else has put there."""
    name = owner.rpartition("::")[2]
    return not _TORCHS_OWN_CLASS.fullmatch(name) or bool(unit.declarations(name))


def _is_made_in_sight(unit: CppUnit, member: int, owner: str) -> bool:
    """Tell whether a chain of calls starts with `torch::nn::XOptions(`, or with such a variable."""
    tokens = unit.tokens
    if not owner.removeprefix("::").startswith("torch::"):
        return False
    last = member - 2
    while tokens.word(last) == b")":
        last = opening_bracket(tokens.words, last) - 1
        if not tokens.is_member(last):
            return owner.endswith(f"::{tokens.name(last)}")
        last -= 2
    variable = declared_variable(unit, last, seen_from=last)
    return variable is not None and variable.type == owner


def _is_of_row(unit: CppUnit, owner: str, row: Member, member: str) -> bool:
    """Tell whether a type is one of torch's classes that a row is about."""
    written = _FRONTEND_CLASS.fullmatch(owner)
    # `row.of` is a pattern for the names of the classes. Only `options` is a module's own member.
    suffix = "" if member == "options" else "Options"
    if written is None or not re.fullmatch(f"(?:{row.of}){suffix}", written["name"]):
        return False
    if owner.removeprefix("::").startswith("torch::"):
        return True
    opens_torchs_namespace = unit.mentions(rb"\bnamespace\s+(::)?torch\b")
    return opens_torchs_namespace and not unit.declarations(written["name"])


def _owner_of(unit: CppUnit, member: int) -> str:
    """Return the type at the start of the chain of calls before a member, or "" if not known."""
    tokens = unit.tokens
    last = member - 2  # the last token of the receiver, before the `.` or `->`
    for _ in range(_LONGEST_CHAIN):
        if tokens.word(last) in (b")", b"}"):
            callee = opening_bracket(tokens.words, last) - 1
            if not tokens.is_member(callee):
                return _type_made_by(unit, callee)
            last = callee - 2  # it is a method, so go on with its own receiver
            continue
        if tokens.is_member(last):
            return _declared_type(unit, tokens.name(last), "field")
        variable = declared_variable(unit, last, seen_from=last)
        if variable is None:
            return _declared_type(unit, tokens.name(last), "field")
        if variable.type != "auto" or variable.value_end is None:
            return _without_pointer(variable.type)
        last = variable.value_end  # an `auto` has the type of its value
    return ""


def _type_made_by(unit: CppUnit, callee: int) -> str:
    """Return the type that a constructor, or a function of the project's, gives."""
    if not is_name(unit.tokens.word(callee)):
        return ""
    first = callee
    while unit.tokens.word(first - 1) == b"::" and is_name(unit.tokens.word(first - 2)):
        first -= 2
    if unit.tokens.word(first) == b"return":  # as in `return ::torch::nn::LinearOptions(1, 2)`
        first += 1
    name = unit.spelling(range(first, callee + 1))
    return _declared_type(unit, name, "function") or name


def _declared_type(unit: CppUnit, name: str, kind: str) -> str:
    """Return the one type that the project's functions, or fields, of a name have, or ""."""
    types = {entry.type for entry in unit.declarations(name) if entry.kind == kind}
    if len(types) != 1:
        return ""
    return _without_pointer(types.pop())


def _without_pointer(type_name: str) -> str:
    if pointer := _POINTER.fullmatch(type_name):
        return pointer["pointee"]
    return type_name
