"""The variables, fields and functions whose type is torch's, or may turn out to be.

They are found in the tokens. The parser cannot see into a macro's body, and loses a whole scope
at a syntax error, and a tensor that was missed would be left in the old form.
"""

from bisect import bisect_left
from dataclasses import dataclass
from enum import Enum, auto
from itertools import accumulate

from migrate.cpp.stable.reading.kinds import Kind, list_of, pointer_to
from migrate.cpp.stable.reading.nesting import OUTSIDE
from migrate.cpp.stable.reading.source import Source
from migrate.cpp.stable.reading.types import QUALIFIERS, Type, read_type
from migrate.cpp.syntax.brackets import end_of_expression
from migrate.project.unit import per_unit

_DECORATIONS = (*QUALIFIERS, b"&", b"&&", b"*", b"...")
_AFTER_A_NAME = (b"=", b";", b",", b")", b"(", b"{", b"[", b":", b"<", b"##", b"")


class Role(Enum):
    LOCAL = auto()
    PARAMETER = auto()
    FIELD = auto()
    GLOBAL = auto()  # or one that a macro declares wherever it is used
    FUNCTION = auto()


@dataclass(frozen=True, eq=False)
class Declared:
    """One name in a declaration."""

    index: int  # of the name; for a parameter without one, of the token after its type
    kind: Kind  # as it is declared, which may be inferred; for a function, that of its result
    role: Role
    scope: range  # the tokens that see a local or a parameter
    is_const: bool
    value: range | None = None  # its initial value, or the list that a `for` runs it through
    is_loop_variable: bool = False
    position: int | None = None  # its place in `auto [a, b]`


@per_unit
def declarations(source: Source) -> dict[bytes, list[Declared]]:
    """Return a file's declarations by name, each list in order. Kernels' bodies have none."""
    by_name: dict[bytes, list[Declared]] = {}
    end_of_type = 0
    for index in source.code:
        if index < end_of_type or source.is_in_kernel(index):
            continue
        if not source.starts_name(index) and source.word(index) != b"decltype":
            continue
        declared_type = read_type(source, index)
        if declared_type is None:
            continue
        end_of_type = declared_type.stop
        for declared in _declared_after(source, index, declared_type):
            name = source.word(declared.index) if source.is_identifier(declared.index) else b""
            by_name.setdefault(name, []).append(declared)
    return by_name


@per_unit
def declared_indices(source: Source) -> set[int]:
    """Return the tokens that are a name in its own declaration."""
    indices: set[int] = set()
    for name, versions in declarations(source).items():
        if name:
            indices.update(declared.index for declared in versions)
    return indices


def local_variable(source: Source, name: bytes, seen_from: int) -> Declared | None:
    """Return the local or the parameter that a name means at a token, if it is one of these."""
    versions = declarations(source).get(name, [])
    reaches = _reaches(source, name)
    position = bisect_left(versions, seen_from, key=lambda declared: declared.index) - 1
    directive = source.directives.containing(seen_from)
    while position >= 0 and reaches[position] > seen_from:
        declared = versions[position]
        position -= 1
        if declared.role not in (Role.LOCAL, Role.PARAMETER) or seen_from not in declared.scope:
            continue
        is_same_run = source.directives.containing(declared.index) is directive
        if is_same_run and not _is_hidden(source, declared, seen_from):
            return declared
    return None


@per_unit
def _reaches(source: Source, name: bytes) -> list[int]:
    """Return, for each declaration of a name, the last end of its scope and those before it.

    With that, a search need not go through every earlier function that has the name.
    """
    ends = [declared.scope.stop for declared in declarations(source).get(name, ())]
    return list(accumulate(ends, max))


def _is_hidden(source: Source, declared: Declared, seen_from: int) -> bool:
    """Tell whether a later variable of another type, such as `float* x`, has taken the name."""
    if source.directives.containing(seen_from):
        return False
    nearest = source.variable(source.tokens.name(declared.index), seen_from)
    if nearest is None or not nearest.type:
        return False
    return nearest.visible_from > source.tokens.starts[declared.index]


def shared_declarations(source: Source, name: bytes, *roles: Role) -> list[tuple[Source, Declared]]:
    """Return the declarations of a name that have one of some roles, in the related files."""
    matching = []
    for other in source.related:
        for declared in declarations(other).get(name, ()):
            if declared.role in roles:
                matching.append((other, declared))
    return matching


def parameter_kinds(source: Source, function: bytes) -> list[Kind]:
    """Return the kinds of the parameters that may be torch's, of all functions of a name."""
    kinds: list[Kind] = []
    for other in source.related:
        kinds += _parameter_kinds_by_function(other).get(function, ())
    return kinds


@per_unit
def _parameter_kinds_by_function(source: Source) -> dict[bytes, list[Kind]]:
    """Map the name of each function of a file, but for kernels, to what `parameter_kinds` gives."""
    kinds: dict[bytes, list[Kind]] = {}
    for versions in declarations(source).values():
        for declared in versions:
            may_be_torchs = declared.kind.is_torchs or declared.kind.is_inferred
            if declared.role is not Role.PARAMETER or not may_be_torchs:
                continue
            parameters = source.nesting.around(declared.index - 1)
            if not source.is_in_kernel(source.nesting.body_after(parameters).stop - 2):
                function = source.word(function_name_before(source, parameters))
                kinds.setdefault(function, []).append(declared.kind)
    return kinds


def function_name_before(source: Source, parameters: int) -> int:
    """Return the index of the name before a `(`, past any template arguments, as in `f<int>(`."""
    index = parameters - 1
    depth = 0
    while index > 0 and (depth or source.word(index) in (b">", b">>")):
        word = source.word(index)
        if word in (b">", b">>"):
            depth += len(word)
        elif word == b"<":
            depth -= 1
        elif word in (b";", b"{", b"}"):
            break
        index -= 1
    return index


def _declared_after(source: Source, start: int, declared_type: Type) -> list[Declared]:
    """Read the names that follow a type, as in `Tensor a = f(), *b;`."""
    is_const = source.word(start - 1) == b"const" or source.word(declared_type.stop) == b"const"
    opening = source.nesting.around(start)
    is_in_parentheses = source.word(opening) == b"("
    names: list[Declared] = []
    index = declared_type.stop
    while True:
        kind = declared_type.kind
        while source.word(index) in _DECORATIONS:
            if source.word(index) == b"*" and not kind.is_inferred:
                kind = pointer_to(kind)
            index += 1
        if source.word(index) == b"[" and kind.is_inferred:
            return _structured_binding(source, index, kind, is_const=is_const)
        is_whole_item = source.word(start - 1) in (b"(", b",", b"const")
        if is_in_parentheses and is_whole_item and source.word(index) in (b",", b")"):
            return [Declared(index, kind, Role.PARAMETER, range(0), is_const)]
        if source.word(index) == b"::":
            return names
        name = source.qualified_name(index)
        if name is None or source.word_after(name.last) not in _AFTER_A_NAME:
            return names
        declared = _declarator(source, name.last, kind, is_const=is_const)
        names.append(declared)
        index = end_of_expression(source.all_words, name.last)
        if is_in_parentheses or declared.role is Role.FUNCTION or source.word(index) != b",":
            return names
        index += 1


def _declarator(source: Source, index: int, kind: Kind, *, is_const: bool) -> Declared:
    """Read one declared name, and what follows it."""
    role, scope = _role_and_scope(source, index)
    following = source.word_after(index)
    is_statement = source.nesting.is_in_body(index) or role is Role.PARAMETER
    if following in (b"(", b"<", b"##") and not is_statement:
        return Declared(index, kind, Role.FUNCTION, scope, is_const)
    if following == b"[":
        return Declared(index, list_of(kind), role, scope, is_const)
    value = _value_after(source, index + 1)
    return Declared(index, kind, role, scope, is_const, value, is_loop_variable=following == b":")


def _structured_binding(
    source: Source, opening: int, kind: Kind, *, is_const: bool
) -> list[Declared]:
    """Read the names in `auto [a, b] = value`."""
    role, scope = _role_and_scope(source, opening)
    after = source.nesting.closer(opening) + 1
    value = _value_after(source, after)
    is_loop = source.word(after) == b":"
    names = []
    for position, index in enumerate(range(opening + 1, after, 2)):
        names.append(Declared(index, kind, role, scope, is_const, value, is_loop, position))
    return names


def _value_after(source: Source, index: int) -> range | None:
    """Return the value in `= value`, `: value`, `(value)` or `{value}`; None without one."""
    if source.word(index) in (b"=", b":"):
        stop = end_of_expression(source.all_words, index + 1)
        return range(index + 1, min(stop, source.nesting.end_of_run(index)))
    if source.word(index) in (b"(", b"{"):
        return range(index + 1, source.nesting.closer(index))
    return None


def _role_and_scope(source: Source, index: int) -> tuple[Role, range]:
    """Return what a name that is declared at a token is, and which tokens see it."""
    nesting = source.nesting
    opening = nesting.around(index)
    if source.word(opening) == b"(":
        scope = range(index + 1, nesting.body_after(opening).stop)
        heads_statement = source.word(opening - 1) in (b"for", b"if", b"while", b"switch")
        role = Role.LOCAL if heads_statement else Role.PARAMETER
        return role, scope
    if nesting.is_in_body(index):
        return Role.LOCAL, range(index + 1, nesting.closer(opening))
    if opening != OUTSIDE and nesting.is_in_class(index):
        return Role.FIELD, range(0)
    return Role.GLOBAL, range(0)
