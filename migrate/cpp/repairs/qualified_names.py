"""The qualified names in a file, such as `torch::linalg::inv`, and whether each is torch's."""

from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.lines import decode
from migrate.cpp.model.names import is_inside_a_name
from migrate.cpp.model.removed import QUALIFIED
from migrate.cpp.model.scopes import hiding_namespace
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.words import is_name
from migrate.project.surroundings import cpp_matching

OUTER_NAMESPACES = frozenset({b"at", b"c10", b"c10d", b"torch"})
# These are often written without the outer one: `guts` is c10's, and the others are torch's.
_NAMESPACES = OUTER_NAMESPACES | {b"guts", b"nn", b"optim", b"linalg", b"jit"}
# torch's namespaces take over each other's names, so a row is found by what follows the first.
_KEYS_BY_INNER_NAME = {key.partition("::")[2]: key for key in QUALIFIED}


class QualifiedName(NamedTuple):
    """A name in one of torch's namespaces, such as `c10::guts::to_string`."""

    tokens: range  # without any `::` in front
    inner: str  # what follows the outermost namespace: `guts::to_string`

    @property
    def key(self) -> str | None:
        """Its key in the table `QUALIFIED`, or None if it has no row there."""
        return _KEYS_BY_INNER_NAME.get(self.inner)


def qualified_names(unit: CppUnit) -> Iterator[QualifiedName]:
    """Yield each name that starts with a namespace of torch's."""
    for first in unit.tokens.indices_of_any(_NAMESPACES):
        if unit.tokens.word(first + 1) != b"::" or is_inside_a_name(unit, first):
            continue
        if name := _read_name(unit, first):
            yield name


def _read_name(unit: CppUnit, first: int) -> QualifiedName | None:
    """Read `a::b::c` from a token: its longest start that has a row in the table, or else all."""
    tokens = unit.tokens
    listed = None
    name = None
    last = first
    while tokens.word(last + 1) == b"::" and is_name(tokens.word(last + 2)):
        last += 2
        inner = unit.spelling(range(first, last + 1))
        if tokens.word(first) in OUTER_NAMESPACES:
            inner = inner.partition("::")[2]
        name = QualifiedName(range(first, last + 1), inner)
        if name.key:
            listed = name
    return listed or name


def is_torchs(unit: CppUnit, name: QualifiedName) -> bool:
    """Tell whether a name is in use, and the project does not put it in that namespace itself."""
    last = name.tokens[-1]
    if not unit.is_use(name.tokens.start) or unit.tokens.is_pasted(last) or not unit.mentions_torch:
        return False
    first = unit.tokens.word(name.tokens.start)
    if hiding_namespace(unit, decode(first), name.tokens.start):
        return False
    is_torch_opened = unit.mentions(rb"\bnamespace\s+(::)?torch\s*[;{]")
    if first not in OUTER_NAMESPACES and first != b"guts" and not is_torch_opened:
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


def doubt_about_owner(unit: CppUnit, name: QualifiedName) -> str | None:
    """Return what must hold for a name to be torch's, or None if it can be no other's.

    It must start with an outer namespace, and the project must not open the one that it is in.
    """
    namespace = unit.tokens.word(name.tokens[-1] - 2)
    opening = rb"\bnamespace\s+(?:\w+::)*%s\s*[{=]" % namespace
    is_opened = unit.mentions(opening) or cpp_matching(unit.context, opening)
    if unit.tokens.word(name.tokens.start) in OUTER_NAMESPACES and not is_opened:
        return None
    return f"{unit.spelling(name.tokens)} is torch's, and not the project's or another library's"
