"""Functions, templates, operators and tensor methods that torch no longer has."""

import re
from collections.abc import Iterator
from functools import cache

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Level
from migrate.core.lines import decode
from migrate.cpp.model import presence
from migrate.cpp.model.fixes import fix_at, level_at, level_of_removed
from migrate.cpp.model.meaning import blank, joined, words_without
from migrate.cpp.model.receivers import Receiver, is_number, receiver_of
from migrate.cpp.model.removed import QUALIFIED, Qualified
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.repairs.qualified import QualifiedName, qualified_names
from migrate.cpp.syntax.calls import split
from migrate.releases.index import changed_headers
from migrate.releases.sets import NEWEST, since

_LONGEST_CALL = 200  # tokens


def invariant(unit: CppUnit) -> object:
    """The tokens, with each old name in its new form."""
    words = words_without(unit, lambda header: False)
    for name in qualified_names(unit):
        if name.row and (new := QUALIFIED[name.row].new):
            *namespace, last = new.replace("::", " :: ").encode().split()
            end = name.tokens[-1]
            blank(words, name.tokens.start, end)
            words[end] = words[end].replace(unit.tokens.word(end), b" ".join([*namespace, last]))
    return joined(words)


def find(unit: CppUnit) -> Iterator[Finding]:
    for name in qualified_names(unit):
        if finding := _listed(unit, name, name.row) if name.row else _operator(unit, name):
            yield finding
    yield from filter(None, _methods(unit))


def _listed(unit: CppUnit, name: QualifiedName, key: str) -> Finding | None:
    row, first, span = QUALIFIED[key], name.tokens.start, unit.tokens.extent(name.tokens)
    level = level_of_removed(unit, first, row.removed)
    if level is None or not _is_torchs(unit, name):
        return None
    gone, is_replaced = f"{key} was removed", row.new is not None
    if row.takes == "name and function":
        if not _takes_name_and_function(unit, name):
            return None
        gone = f"{key} stopped taking a name and a function"
    elif row.takes == "number":
        arguments = _arguments(unit, name.tokens.stop)
        is_replaced = len(arguments) == 1 and is_number(unit, arguments[0])
    fix = None
    if row.new and is_replaced and level is not Level.NOTE:
        fix = fix_at(unit, first, [Edit(*span, row.new.encode())], row.since)
    message = f"{gone} in torch {row.removed}; use {row.new if is_replaced else row.advice}"
    return Finding(span, message, fix, level if is_replaced or level is Level.ERROR else Level.NOTE)


def _operator(unit: CppUnit, name: QualifiedName) -> Finding | None:
    is_called = unit.tokens.word(name.tokens.stop) == b"(" and len(name.tokens) == 3
    gone = _gone_operator(name.inner) if is_called else None
    return _call(unit, name.tokens, gone) if gone and _is_torchs(unit, name) else None


def _methods(unit: CppUnit) -> Iterator[Finding | None]:
    words = unit.tokens.words
    for index in (at + 1 for at in unit.tokens.among({b".", b"->"})):
        if words[index + 1 : index + 2] == [b"("]:
            gone = _gone_operator(decode(words[index]))
            if gone and unit.is_use(index) and receiver_of(unit, index) is Receiver.TENSOR:
                yield _call(unit, range(index, index + 1), gone)


def _call(unit: CppUnit, name: range, gone: Qualified) -> Finding | None:
    if (level := level_at(unit, name.start, since(gone.removed))) is None:
        return None
    message = (
        f"{decode(b''.join(unit.words(name)))} does not exist in torch {gone.removed} and newer"
    )
    advice = f"; use {gone.advice}" if gone.advice else ""
    return Finding(unit.tokens.extent(name), message + advice, None, level)


@cache
def _gone_operator(name: str) -> Qualified | None:
    """Its row, or what the index knows of the header that each operator has since torch 1.11."""
    if row := QUALIFIED.get(f"at::{name}"):
        return row
    header = f"ATen/ops/{re.sub('(_outf?|_)$', '', name)}.h"
    if header not in changed_headers() or NEWEST not in (where := presence.header(header)).absent:
        return None
    removal, successor = where.removal(NEWEST), f"linalg_{name}"
    has_successor = NEWEST in presence.header(f"ATen/ops/{successor}.h").present
    advice = f"at::{successor}, whose arguments and results may differ" if has_successor else None
    return Qualified(removal, advice=advice) if removal else None


def _is_torchs(unit: CppUnit, name: QualifiedName) -> bool:
    """Whether it is a use, and the project does not put the name in that namespace itself."""
    first, last = name.tokens.start, name.tokens[-1]
    if not unit.is_use(first) or unit.tokens.is_pasted(last) or not unit.mentions_torch:
        return False
    namespace, own = unit.tokens.word(last - 2), unit.tokens.word(last)
    if not unit.mentions(rb"\bnamespace\s+(\w+::)*%s\s*\{" % namespace):
        return True
    return not (unit.declarations(decode(own)) or unit.mentions(rb"\busing\s+std::%s\b" % own))


def _takes_name_and_function(unit: CppUnit, name: QualifiedName) -> bool:
    """Whether it is built from those two, or continued with `.op`. A list of operators works."""
    word, opening = unit.tokens.word, name.tokens.stop
    opening += decode(word(opening)).isidentifier()  # a variable's name
    if unit.words(range(opening, opening + 4)) == [b"(", b")", b".", b"op"]:
        return True
    arguments = _arguments(unit, opening)
    return len(arguments) > 1 and word(arguments[0].start) not in (b"{", b"std")


def _arguments(unit: CppUnit, opening: int) -> list[range]:
    if unit.tokens.word(opening) != b"(":
        return []
    stop = min(opening + _LONGEST_CALL, len(unit.tokens))
    return split(unit.tokens.words, range(opening + 1, stop))
