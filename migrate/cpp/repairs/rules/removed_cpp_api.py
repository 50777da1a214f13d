"""Functions, templates, operators and tensor methods that torch no longer has.

Two sources say what is gone. The table `QUALIFIED` lists names such as `c10::guts::to_string`, each
with a new name or with advice. For an *operator*, such as `at::solve` or `x.solve()`, the index of
releases also tells, as each operator has had a header of its own since torch 1.11.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.core.lines import decode
from migrate.cpp.model import presence
from migrate.cpp.model.comparable import blank, comparable_words, joined
from migrate.cpp.model.evidence import Swap
from migrate.cpp.model.fixes import fix_at, level_at, level_of_removed
from migrate.cpp.model.names import has_all_of_torch, is_inside_a_name, using_declaration_at
from migrate.cpp.model.receivers import Receiver, has_namesakes, receiver_of
from migrate.cpp.model.removed import QUALIFIED, STANDARD_HEADERS, Qualified
from migrate.cpp.model.scopes import hiding_namespace, variable_at
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.repairs.loaded_modules import is_shown_as_pointer, is_used_as_pointer
from migrate.cpp.syntax.brackets import has_bare_comma, list_items, macro_arguments
from migrate.cpp.syntax.definitions import variadic_names
from migrate.cpp.syntax.words import has_sequence, is_name
from migrate.project.surroundings import cpp_matching
from migrate.releases.index import changed_headers
from migrate.releases.sets import NEWEST, since

_OUTER_NAMESPACES = frozenset({b"at", b"c10", b"c10d", b"torch"})
# These are often written without the outer one: `guts` is c10's, and the others are torch's.
_NAMESPACES = _OUTER_NAMESPACES | {b"guts", b"nn", b"optim", b"linalg", b"jit"}
# torch's namespaces take over each other's names, so a row is found by what follows the first.
_KEYS_BY_INNER_NAME = {key.partition("::")[2]: key for key in QUALIFIED}
# `add_`, `add_out` and `add_outf` are declared in the header of `add`.
_VARIANT_SUFFIX = re.compile(r"(_outf?|_)$")
_NUMBER_TYPE = re.compile(
    r"""
      (?:(?:un)?signed|short|long|int|float|double|[ ])+
    | (?:std::)? (?:u?int\d+_t|s?size_t|ptrdiff_t)
    """,
    re.VERBOSE,
)
# Such as `x.numel()` and `x.size(-1)`.
_TENSOR_COUNT = re.compile(r"\w+\.(?:(?:dim|numel)\(\)|(?:size|stride)\(-?\w+\))", re.ASCII)
_LONGEST_CALL = 200  # tokens


class _QualifiedName(NamedTuple):
    """A name in one of torch's namespaces, such as `c10::guts::to_string`."""

    tokens: range  # without any `::` in front
    inner: str  # what follows the outermost namespace: `guts::to_string`

    @property
    def key(self) -> str | None:
        """Its key in the table `QUALIFIED`, or None if it has no row there."""
        return _KEYS_BY_INNER_NAME.get(self.inner)


def invariant(unit: CppUnit) -> object:
    """Return the tokens, with each old name and its call in their new form."""
    words = comparable_words(unit)
    for name in _qualified_names(unit):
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
        if close := _end_of_short_call(unit, name, row.default["after"]):
            words[close] = b", %s %s" % (row.default["value"].encode(), words[close])
    return joined(words)


def _blank_wrapper(unit: CppUnit, name: _QualifiedName, wrapper: str, words: list[bytes]) -> None:
    """Blank the `wrapper(` and `)` around a call, if they are there."""
    length = len(re.findall(r"\w+|::|\S", wrapper))
    opening = name.tokens.start - 1
    if unit.tokens.word(opening) == b"::":
        opening -= 1
    if opening < length or unit.spelling(range(opening - length, opening + 1)) != f"{wrapper}(":
        return
    close = _end_of_call(unit, name)
    if close and unit.tokens.word(close + 1) == b")":
        blank(words, opening - length, opening + 1)
        words[close] = b""  # and not the outer one, which may also mark the end of a directive


def find(unit: CppUnit) -> Iterator[Finding]:
    for name in _qualified_names(unit):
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


def _qualified_names(unit: CppUnit) -> Iterator[_QualifiedName]:
    """Yield each name that starts with a namespace of torch's."""
    for first in unit.tokens.indices_of_any(_NAMESPACES):
        if unit.tokens.word(first + 1) != b"::" or is_inside_a_name(unit, first):
            continue
        if name := _read_name(unit, first):
            yield name


def _read_name(unit: CppUnit, first: int) -> _QualifiedName | None:
    """Read `a::b::c` from a token: its longest start that has a row in the table, or else all."""
    tokens = unit.tokens
    listed = None
    name = None
    last = first
    while tokens.word(last + 1) == b"::" and is_name(tokens.word(last + 2)):
        last += 2
        inner = unit.spelling(range(first, last + 1))
        if tokens.word(first) in _OUTER_NAMESPACES:
            inner = inner.partition("::")[2]
        name = _QualifiedName(range(first, last + 1), inner)
        if name.key:
            listed = name
    return listed or name


def _is_torchs(unit: CppUnit, name: _QualifiedName) -> bool:
    """Tell whether a name is in use, and the project does not put it in that namespace itself."""
    last = name.tokens[-1]
    if not unit.is_use(name.tokens.start) or unit.tokens.is_pasted(last) or not unit.mentions_torch:
        return False
    first = unit.tokens.word(name.tokens.start)
    if hiding_namespace(unit, decode(first), name.tokens.start):
        return False
    is_torch_opened = unit.mentions(rb"\bnamespace\s+(::)?torch\s*[;{]")
    if first not in _OUTER_NAMESPACES and first != b"guts" and not is_torch_opened:
        return False
    kinds = {declaration.kind for declaration in unit.declarations(decode(first))}
    if kinds & {"type", "alias"}:  # as for a `struct linalg` with static members
        return False
    namespace = unit.tokens.word(last - 2)
    if not unit.mentions(rb"\bnamespace\s+(\w+::)*%s\s*\{" % namespace):
        return True
    bare_name = unit.tokens.word(last)
    is_declared = bool(unit.declarations(decode(bare_name)))
    if unit.mentions(rb"\bnamespace\s+(\w+::)*%s\s*\{" % bare_name):
        is_declared = True
    return not is_declared and not unit.mentions(rb"\busing\s+std::%s\b" % bare_name)


# The names in the table.


def _check_listed_name(unit: CppUnit, name: _QualifiedName, key: str) -> Finding | None:
    """Report a name that has the row `key`, with a fix if the row's new name suits this use."""
    row = QUALIFIED[key]
    level = level_of_removed(unit, name.tokens.start, row.removed)
    if level is None or not _is_torchs(unit, name):
        return None
    change = f"{key} was removed in torch {row.removed}"
    if row.takes == "name and function":
        if not _takes_name_and_function(unit, name):
            return None
        change = f"{key} stopped taking a name and a function in torch {row.removed}"

    span = unit.tokens.extent(name.tokens)
    if row.takes == "pointer":
        if not is_used_as_pointer(unit, name.tokens):
            return None
        change = f"{key} stopped returning a pointer in torch {row.removed}"
    if row.new is None or (row.takes == "number" and not _takes_a_number(unit, name)):
        # What has no replacement to offer is only a note, while it still builds.
        if level is not Level.ERROR:
            level = Level.NOTE
        return Finding(span, f"{change}; use {row.advice}", level=level)
    fix = None
    if level is not Level.NOTE:
        fix = _fix(unit, name, row, row.new)
    return Finding(span, f"{change}; use {row.new}", fix, level)


def _fix(unit: CppUnit, name: _QualifiedName, row: Qualified, new: str) -> Fix | None:
    """Make the fix that writes a row's `new` name, or None if the use is of an unknown form."""
    tokens = unit.tokens
    first = name.tokens.start
    span = tokens.extent(name.tokens)
    close = _end_of_call(unit, name)
    if tokens.comments_in(*span) or ((row.takes == "pointer" or row.default) and close is None):
        return None
    if close and row.takes == "pointer":
        start = tokens.starts[first - 1] if tokens.word(first - 1) == b"::" else span.start
        edits = [Edit.insert(start, new.encode() + b"("), Edit.insert(tokens.ends[close], b")")]
        condition = _doubt_about_owner(unit, name)
        if not is_shown_as_pointer(unit, name.tokens):
            condition = "what takes the module is a shared_ptr"
        return fix_at(unit, first, edits, row.since, condition)

    edits = [Edit(*span, new.encode())]
    if row.default:
        close = _end_of_short_call(unit, name, row.default["after"])
        if close:
            edits.append(Edit.insert(tokens.ends[close - 1], b", " + row.default["value"].encode()))
    changes_last_name = not new.endswith(f"::{tokens.name(name.tokens[-1])}")
    if changes_last_name and using_declaration_at(unit, first) is not None:
        return None  # the code that relies on the declared name would have to change too
    swap = Swap(unit.spelling(name.tokens), new)
    condition = row.condition or _doubt_about_owner(unit, name) or _doubt(unit, name, row, new)
    return fix_at(unit, first, edits, row.since, condition, swap)


def _doubt_about_owner(unit: CppUnit, name: _QualifiedName) -> str | None:
    """Return what must hold for a name to be torch's, or None if it can be no other's.

    It must start with an outer namespace, and the project must not open the one that it is in.
    """
    namespace = unit.tokens.word(name.tokens[-1] - 2)
    opening = rb"\bnamespace\s+(?:\w+::)*%s\s*[{=]" % namespace
    is_opened = unit.mentions(opening) or cpp_matching(unit.context, opening)
    if unit.tokens.word(name.tokens.start) in _OUTER_NAMESPACES and not is_opened:
        return None
    return f"{unit.spelling(name.tokens)} is torch's, and not the project's or another library's"


def _doubt(unit: CppUnit, name: _QualifiedName, row: Qualified, new: str) -> str | None:
    """Return what must hold for the `new` name to serve at a place, or None if that is shown."""
    is_called = unit.tokens.word(name.tokens.stop) == b"("
    if new.startswith("torch::linalg_") and not is_called:
        return f"{new}, which may have more parameters and overloads, can be handed on here"
    if row.was_distinct and _may_tell_apart(unit, row, new):
        return f"no overload or template tells {name.key} from {new}"
    if row.takes == "name and function" and not _starts_with_a_name(unit, name):
        return "the first argument is the name of an operator"
    if row.takes == "name and function" and _sets_a_typed_variable(unit, name):
        return f"the variable can hold a {new}"
    if row.default and _may_hide_a_comma(unit, name):
        return "each < in the arguments that a > follows opens a template"
    header = STANDARD_HEADERS.get(new)
    if header and not has_all_of_torch(unit) and not unit.mentions(b"<%s>" % header.encode()):
        return f"some header brings in <{header}>"
    return None


def _sets_a_typed_variable(unit: CppUnit, name: _QualifiedName) -> bool:
    """Tell whether a name follows an `=`, other than that of `auto variable =`."""
    first = name.tokens.start
    return unit.tokens.word(first - 1) == b"=" and unit.tokens.word(first - 3) != b"auto"


def _may_hide_a_comma(unit: CppUnit, name: _QualifiedName) -> bool:
    """Tell whether the count of a call's arguments depends on a `<`, as in `f(a < b, c > d)`."""
    words = unit.tokens.words
    opening = name.tokens.stop
    if unit.tokens.word(opening) != b"(":
        return False
    for item in list_items(words, opening):
        if b"<" in unit.words(item) and has_bare_comma(words, item):
            return True
    return False


def _may_tell_apart(unit: CppUnit, row: Qualified, new: str) -> bool:
    """Tell whether the code names the `new` type too, and may be for a torch where it differs."""
    floor = unit.context.target.floor
    if floor and floor.version >= row.since:
        return False
    return unit.is_compiled_with(rb"(?<!c10::)\b%s\b(?![.>])" % new.rpartition("::")[2].encode())


def _starts_with_a_name(unit: CppUnit, name: _QualifiedName) -> bool:
    """Tell whether a RegisterOperators gets a string literal first, or gets nothing."""
    ahead = unit.spelling(range(name.tokens.stop, name.tokens.stop + 3))
    return re.match(r'\w*\([")]', ahead) is not None


def _end_of_call(unit: CppUnit, name: _QualifiedName) -> int | None:
    """Return the `)` that ends the call of a name, or None if it is not plainly called.

    It is not if a pack, a macro or an #if may supply any number of arguments.
    """
    call = unit.call_at(name.tokens[-1])
    if isinstance(call, Refusal):
        return None
    if not call.define and unit.directives.between(call.name, call.close):
        return None
    for word in unit.words(call.inside):
        if word in (b"...", *variadic_names(unit.tokens, call.define)):
            return None
        if any(b"," in definition.body for definition in unit.definitions(decode(word))):
            return None
    return call.close


def _end_of_short_call(unit: CppUnit, name: _QualifiedName, count: int) -> int | None:
    """Return the `)` that ends the call of a name, if it has just `count` arguments."""
    close = _end_of_call(unit, name)
    if close is None or len(list_items(unit.tokens.words, name.tokens.stop)) != count:
        return None
    return close


def _takes_name_and_function(unit: CppUnit, name: _QualifiedName) -> bool:
    """Tell whether a RegisterOperators is built from `("name", f)`, or continued with `().op`.

    One that is built from a list of operators still works.
    """
    opening = name.tokens.stop
    if is_name(unit.tokens.word(opening)):  # the name of a variable
        opening += 1
    if has_sequence(unit.tokens.words, opening, [b"(", b")", b".", b"op"]):
        return True
    arguments = _arguments_at(unit, opening)
    return len(arguments) > 1 and unit.tokens.word(arguments[0].start) not in (b"{", b"std")


def _takes_a_number(unit: CppUnit, name: _QualifiedName) -> bool:
    """Tell whether a name is called with one argument, which the source shows to be a number."""
    arguments = _arguments_at(unit, name.tokens.stop)
    return len(arguments) == 1 and _is_number(unit, arguments[0])


def _is_number(unit: CppUnit, expression: range) -> bool:
    """Tell whether an expression is a literal, a variable of a number type, or a tensor's count."""
    text = unit.spelling(expression)
    first = expression.start
    if len(expression) != 1:
        method = first + 2
        return bool(_TENSOR_COUNT.fullmatch(text)) and receiver_of(unit, method) is Receiver.TENSOR
    if text[0] in "0123456789":
        return True
    if unit.directives.containing(first):  # in a #define, the name may mean anything
        return False
    variable = variable_at(unit, text, first)
    if variable is None or variable.is_pointer:
        return False
    if variable.is_global and has_namesakes(unit, text):
        return False
    return _NUMBER_TYPE.fullmatch(variable.type) is not None


def _arguments_at(unit: CppUnit, opening: int) -> list[range]:
    """Return the arguments in the `(` at a token, or none if that token is something else."""
    if unit.tokens.word(opening) != b"(":
        return []
    return macro_arguments(unit.tokens.words, opening, _LONGEST_CALL)


# Operators.


def _check_operator_call(unit: CppUnit, name: _QualifiedName) -> Finding | None:
    """Report a call such as `at::solve(a, b)`, if that operator is gone."""
    if unit.tokens.word(name.tokens.stop) != b"(" or len(name.tokens) != 3:
        return None
    if unit.tokens.word(name.tokens.start) not in _OUTER_NAMESPACES:
        return None
    row = _gone_operator(name.inner)
    if row is None or not _is_torchs(unit, name):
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
