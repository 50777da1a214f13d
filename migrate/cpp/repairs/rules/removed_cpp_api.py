"""Functions, templates, operators and tensor methods that torch no longer has.

Two sources say what is gone. The table `QUALIFIED` lists names such as `c10::guts::to_string`, each
with a new name or with advice. For an *operator*, such as `at::solve` or `x.solve()`, the index of
releases also tells, as each operator has had a header of its own since torch 1.11.
"""

import re
from collections.abc import Iterator
from functools import cache

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix, Level
from migrate.cpp.model import presence
from migrate.cpp.model.comparable import blank, comparable_words, joined
from migrate.cpp.model.evidence import Swap
from migrate.cpp.model.fixes import fix_at, level_at, level_of_removed
from migrate.cpp.model.names import has_all_of_torch, using_declaration_at
from migrate.cpp.model.receivers import Receiver, receiver_of
from migrate.cpp.model.removed import QUALIFIED, STANDARD_HEADERS, Qualified
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.repairs.call_forms import (
    end_of_call,
    end_of_short_call,
    may_hide_a_comma,
    starts_with_a_name,
    takes_a_number,
    takes_name_and_function,
)
from migrate.cpp.repairs.loaded_modules import is_shown_as_pointer, is_used_as_pointer
from migrate.cpp.repairs.qualified_names import (
    OUTER_NAMESPACES,
    QualifiedName,
    doubt_about_owner,
    is_torchs,
    qualified_names,
)
from migrate.releases.index import changed_headers
from migrate.releases.sets import NEWEST, since

# `add_`, `add_out` and `add_outf` are declared in the header of `add`.
_VARIANT_SUFFIX = re.compile(r"(_outf?|_)$")


def invariant(unit: CppUnit) -> object:
    """Return the tokens, with each old name and its call in their new form."""
    words = comparable_words(unit)
    for name in qualified_names(unit):
        if name.key is None:
            continue
        row = QUALIFIED[name.key]
        if row.new is None:
            continue
        if row.takes == "pointer":
            _blank_wrapper(unit, name, row.new, words)
            continue
        last = name.tokens[-1]
        blank(words, name.tokens.start, last)
        new_words = row.new.replace("::", " :: ").encode()
        words[last] = words[last].replace(unit.tokens.word(last), new_words)
        if not row.default:
            continue
        if close := end_of_short_call(unit, name, row.default["after"]):
            words[close] = b", %s %s" % (row.default["value"].encode(), words[close])
    return joined(words)


def _blank_wrapper(unit: CppUnit, name: QualifiedName, wrapper: str, words: list[bytes]) -> None:
    """Blank the `wrapper(` and `)` around a call, if they are there."""
    length = len(re.findall(r"\w+|::|\S", wrapper))
    opening = name.tokens.start - 1
    if unit.tokens.word(opening) == b"::":
        opening -= 1
    if opening < length or unit.spelling(range(opening - length, opening + 1)) != f"{wrapper}(":
        return
    close = end_of_call(unit, name)
    if close and unit.tokens.word(close + 1) == b")":
        blank(words, opening - length, opening + 1)
        words[close] = b""  # and not the outer one, which may also mark the end of a directive


def find(unit: CppUnit) -> Iterator[Finding]:
    for name in qualified_names(unit):
        if name.key:
            finding = _check_listed_name(unit, name, name.key)
        else:
            finding = _check_operator_call(unit, name)
        if finding:
            yield finding
    for accessor in unit.tokens.indices_of_any({b".", b"->"}):
        if finding := _check_method_call(unit, accessor + 1):
            yield finding


# Finding the names.


# The names in the table.


def _check_listed_name(unit: CppUnit, name: QualifiedName, key: str) -> Finding | None:
    """Report a name that has the row `key`, with a fix if the row's new name suits this use."""
    row = QUALIFIED[key]
    level = level_of_removed(unit, name.tokens.start, row.removed)
    if level is None or not is_torchs(unit, name):
        return None
    change = f"{key} was removed in torch {row.removed}"
    if row.takes == "name and function":
        if not takes_name_and_function(unit, name):
            return None
        change = f"{key} stopped taking a name and a function in torch {row.removed}"

    span = unit.tokens.extent(name.tokens)
    if row.takes == "pointer":
        if not is_used_as_pointer(unit, name.tokens):
            return None
        change = f"{key} stopped returning a pointer in torch {row.removed}"
    if row.new is None or (row.takes == "number" and not takes_a_number(unit, name)):
        # What has no replacement to offer is only a note, while it still builds.
        if level is not Level.ERROR:
            level = Level.NOTE
        return Finding(span, f"{change}; use {row.advice}", level=level)
    fix = None
    if level is not Level.NOTE:
        fix = _fix(unit, name, row, row.new)
    return Finding(span, f"{change}; use {row.new}", fix, level)


def _fix(unit: CppUnit, name: QualifiedName, row: Qualified, new: str) -> Fix | None:
    """Make the fix that writes a row's `new` name, or None if the use is of an unknown form."""
    tokens = unit.tokens
    first = name.tokens.start
    span = tokens.extent(name.tokens)
    close = end_of_call(unit, name)
    if tokens.comments_in(*span) or ((row.takes == "pointer" or row.default) and close is None):
        return None
    if close and row.takes == "pointer":
        start = tokens.starts[first - 1] if tokens.word(first - 1) == b"::" else span.start
        edits = [Edit.insert(start, new.encode() + b"("), Edit.insert(tokens.ends[close], b")")]
        condition = doubt_about_owner(unit, name)
        if not is_shown_as_pointer(unit, name.tokens):
            condition = "what takes the module is a shared_ptr"
        return fix_at(unit, first, edits, row.since, condition)

    edits = [Edit(*span, new.encode())]
    if row.default:
        close = end_of_short_call(unit, name, row.default["after"])
        if close:
            edits.append(Edit.insert(tokens.ends[close - 1], b", " + row.default["value"].encode()))
    changes_last_name = not new.endswith(f"::{tokens.name(name.tokens[-1])}")
    if changes_last_name and using_declaration_at(unit, first) is not None:
        return None  # the code that relies on the declared name would have to change too
    swap = Swap(unit.spelling(name.tokens), new)
    condition = row.condition or doubt_about_owner(unit, name) or _doubt(unit, name, row, new)
    return fix_at(unit, first, edits, row.since, condition, swap)


def _doubt(unit: CppUnit, name: QualifiedName, row: Qualified, new: str) -> str | None:
    """Return what must hold for the `new` name to serve at a place, or None if that is shown."""
    is_called = unit.tokens.word(name.tokens.stop) == b"("
    if new.startswith("torch::linalg_") and not is_called:
        return f"{new}, which may have more parameters and overloads, can be handed on here"
    if row.was_distinct and _may_tell_apart(unit, row, new):
        return f"no overload or template tells {name.key} from {new}"
    if row.takes == "name and function" and not starts_with_a_name(unit, name):
        return "the first argument is the name of an operator"
    if row.takes == "name and function" and _sets_a_typed_variable(unit, name):
        return f"the variable can hold a {new}"
    if row.default and may_hide_a_comma(unit, name):
        return "each < in the arguments that a > follows opens a template"
    header = STANDARD_HEADERS.get(new)
    if header and not has_all_of_torch(unit) and not unit.mentions(b"<%s>" % header.encode()):
        return f"some header brings in <{header}>"
    return None


def _sets_a_typed_variable(unit: CppUnit, name: QualifiedName) -> bool:
    """Tell whether a name follows an `=`, other than that of `auto variable =`."""
    first = name.tokens.start
    return unit.tokens.word(first - 1) == b"=" and unit.tokens.word(first - 3) != b"auto"


def _may_tell_apart(unit: CppUnit, row: Qualified, new: str) -> bool:
    """Tell whether the code names the `new` type too, and may be for a torch where it differs."""
    floor = unit.context.target.floor
    if floor and floor.version >= row.since:
        return False
    return unit.is_compiled_with(rb"(?<!c10::)\b%s\b(?![.>])" % new.rpartition("::")[2].encode())


# Operators.


def _check_operator_call(unit: CppUnit, name: QualifiedName) -> Finding | None:
    """Report a call such as `at::solve(a, b)`, if that operator is gone."""
    if unit.tokens.word(name.tokens.stop) != b"(" or len(name.tokens) != 3:
        return None
    if unit.tokens.word(name.tokens.start) not in OUTER_NAMESPACES:
        return None
    row = _gone_operator(name.inner)
    if row is None or not is_torchs(unit, name):
        return None
    return _operator_finding(unit, name.tokens, row)


def _check_method_call(unit: CppUnit, method: int) -> Finding | None:
    """Report a call such as `x.solve(a)`, if that operator is gone and `x` is surely a tensor."""
    if unit.tokens.word(method + 1) != b"(":
        return None
    row = _gone_operator(unit.tokens.name(method))
    if row is None or not unit.is_use(method) or receiver_of(unit, method) is not Receiver.TENSOR:
        return None
    return _operator_finding(unit, range(method, method + 1), row)


def _operator_finding(unit: CppUnit, name: range, row: Qualified) -> Finding | None:
    """Report a removed operator, unless no supported release that compiles it has lost it."""
    level = level_at(unit, name.start, since(row.removed))
    if level is None:
        return None
    message = f"{unit.spelling(name)} does not exist in torch {row.removed} and newer"
    if row.advice:
        message += f"; use {row.advice}"
    return Finding(unit.tokens.extent(name), message, level=level)


@cache
def _gone_operator(name: str) -> Qualified | None:
    """Return an operator's row in the table, or make one if its header is gone; or else None."""
    if row := QUALIFIED.get(f"at::{name}"):
        return row
    header = f"ATen/ops/{_VARIANT_SUFFIX.sub('', name)}.h"
    if header not in changed_headers() or NEWEST not in presence.header(header).absent:
        return None
    removal = presence.header(header).removal(NEWEST)
    if removal is None:
        return None
    successor = f"linalg_{name}"
    if NEWEST in presence.header(f"ATen/ops/{successor}.h").present:
        return Qualified(removal, advice=f"at::{successor}, whose arguments and results may differ")
    return Qualified(removal)
