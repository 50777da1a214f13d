"""Working out the types of an expression from those of its parts, and of what it is assigned.

A variable in a loop can depend on itself, as in `x = x / 2`. So every expression starts with no
type at all, and is looked at again whenever one of its inputs gains one, until nothing changes.
`trust.py` says which of these types will do for a finding, but for no safe fix.
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product

from migrate.core.types import TENSOR, UNKNOWN, Type
from migrate.project.unit import per_unit
from migrate.py.model.observed import observed_types
from migrate.py.model.types import tensors
from migrate.py.model.types.annotations import annotated_types
from migrate.py.model.types.calls import result_types
from migrate.py.model.types.classes import (
    ARRAY,
    BOOL,
    COMPLEX,
    DICT,
    FLOAT,
    INT,
    LIST,
    NONE,
    SIZE,
    SOME_ITERATOR,
    SOME_NUMBER,
    STR,
    TUPLE,
    is_number,
    is_subclass,
)
from migrate.py.model.types.narrowing import tested_as_tensor
from migrate.py.model.types.trust import is_taken_on_trust
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import (
    arguments_for,
    class_around,
    holds_parameters,
    is_local,
    reaching_bindings,
    stores_in_class,
)
from migrate.py.syntax.tree import dotted

Types = frozenset[Type]
TypesOf = Callable[[ast.expr], Types]

_MOST_TYPES = 12  # of one expression; with more, it counts as unknown
_OF_CONSTANTS = {bool: BOOL, int: INT, float: FLOAT, complex: COMPLEX, str: STR, type(None): NONE}


def infer(unit: PyUnit, node: ast.expr, *, on_trust: bool = True) -> Types:
    """Return every type that `node` may have, with UNKNOWN for any that is not known."""
    settled = _settled_types(unit, on_trust=on_trust)
    if node not in settled:
        settled.update(_solve(unit, node, on_trust=on_trust))
    return settled[node] or frozenset([UNKNOWN])


@per_unit
def _settled_types(unit: PyUnit, *, on_trust: bool) -> dict[ast.expr, Types]:
    """Return the unit's table of the expressions that are worked out. It starts empty."""
    return {}


def _solve(unit: PyUnit, start: ast.expr, *, on_trust: bool) -> dict[ast.expr, Types]:
    """Return the types of `start`, and of each expression that it depends on."""
    settled = _settled_types(unit, on_trust=on_trust)
    found: dict[ast.expr, Types] = {start: frozenset()}
    dependents: dict[ast.expr, dict[ast.expr, None]] = defaultdict(dict)
    pending = [start]
    current = start

    def types_of(part: ast.expr) -> Types:
        if part in settled:
            return settled[part]
        dependents[part][current] = None
        if part not in found:
            found[part] = frozenset()
            pending.append(part)
        return found[part]

    while pending:
        current = pending.pop()
        before = found[current]
        types = frozenset(_types(unit, current, types_of))
        if not on_trust and types - {UNKNOWN} and is_taken_on_trust(unit, current, types_of):
            types |= {UNKNOWN}
        types = _with_observations(unit, current, types)
        after = before | _narrowed(unit, current, types)
        if len(after) > _MOST_TYPES:
            after = before | {UNKNOWN}
        if after != before:
            found[current] = after
            pending.extend(dependents[current])
    return found


def _with_observations(unit: PyUnit, node: ast.expr, types: Types) -> Types:
    """Put what a run saw in the place of what the source leaves open.

    A type from the source stays only if its class is known, and the run did not see that class.
    """
    observed = observed_types(unit, node)
    if not observed:
        return types
    seen_classes = {type_.name for type_ in observed}
    return observed | {type_ for type_ in types if type_.name and type_.name not in seen_classes}


def _narrowed(unit: PyUnit, node: ast.expr, types: Types) -> Types:
    """Leave out the types that a test around `node` rules out."""
    is_a_tensor = tested_as_tensor(unit, node)
    if is_a_tensor is None:
        return types
    if is_a_tensor:
        return frozenset(type_ if is_subclass(type_, TENSOR) else Type(TENSOR) for type_ in types)
    return frozenset(type_ for type_ in types if not is_subclass(type_, TENSOR))


def _types(unit: PyUnit, node: ast.expr, types_of: TypesOf) -> Iterator[Type]:
    """Yield the types of `node`, given those that its inputs are known to have so far."""
    match node:
        case ast.Constant(value):
            yield _OF_CONSTANTS.get(type(value), UNKNOWN)
        case ast.JoinedStr():
            yield STR
        case ast.List() | ast.ListComp():
            yield LIST
        case ast.Tuple():
            yield TUPLE
        case ast.Dict() | ast.DictComp():
            yield DICT
        case ast.GeneratorExp():
            yield SOME_ITERATOR
        case ast.NamedExpr(value=value):
            yield from types_of(value)
        case ast.IfExp(_, first, second):
            yield from types_of(first) | types_of(second)
        case ast.BoolOp(values=operands):
            for operand in operands:
                yield from types_of(operand)
        case ast.UnaryOp(ast.Not()):
            yield BOOL
        case ast.UnaryOp(_, operand):
            for type_ in types_of(operand):
                yield _after_unary_operator(type_)
        case ast.BinOp(left, operator, right):
            yield from _combined(types_of(left), operator, types_of(right))
        case ast.Compare(left, [operator], [right]):
            yield from _combined(types_of(left), operator, types_of(right))
        case ast.Name() | ast.Attribute() if _is_a_constant_of_math(unit, node):
            yield FLOAT
        case ast.Name():
            yield from _of_variable(unit, node, types_of)
        case ast.Attribute():
            yield from _of_attribute(unit, node, types_of)
        case ast.Subscript(container, key):
            for type_ in types_of(container):
                yield _item_of(type_, key)
        case ast.Call():
            yield from result_types(unit, node, types_of)
        case _:
            yield UNKNOWN


def _is_a_constant_of_math(unit: PyUnit, node: ast.expr) -> bool:
    return unit.names.qualified(node) in ("math.pi", "math.e", "math.tau", "math.inf", "math.nan")


def _after_unary_operator(operand: Type) -> Type:
    """Return the type of `-x`, `+x` or `~x`."""
    if operand == BOOL:
        return INT
    if is_number(operand) or operand.name in (TENSOR, ARRAY):
        return operand
    return UNKNOWN


def _combined(lefts: Types, operator: ast.operator | ast.cmpop, rights: Types) -> Iterator[Type]:
    """Yield the types of `left <operator> right`, for each pair of types that the two may have."""
    for left, right in product(lefts, rights):
        if isinstance(operator, ast.Is | ast.IsNot | ast.In | ast.NotIn):
            yield BOOL
        elif NONE in (left, right):
            yield BOOL if isinstance(operator, ast.cmpop) else NONE
        elif is_subclass(left, TENSOR) or is_subclass(right, TENSOR):
            yield tensors.after_operator(left, operator, right)
        elif is_number(left) and is_number(right):
            yield _of_arithmetic(left, operator, right)
        elif all(side.name == ARRAY or is_number(side) for side in (left, right)):
            yield Type(ARRAY)
        elif left == right and left in (LIST, TUPLE, STR) and isinstance(operator, ast.Add):
            yield left
        else:
            yield UNKNOWN


def _of_arithmetic(left: Type, operator: ast.operator | ast.cmpop, right: Type) -> Type:
    """Return the type that an operator gives for two of Python's numbers."""
    if isinstance(operator, ast.cmpop):
        return BOOL
    if isinstance(operator, ast.Pow) or not {left, right} <= {BOOL, INT, FLOAT}:
        return SOME_NUMBER
    if isinstance(operator, ast.Div) or FLOAT in (left, right):
        return FLOAT
    return INT


def _item_of(container: Type, key: ast.expr) -> Type:
    """Return the type of `container[key]`."""
    if is_subclass(container, TENSOR):
        return Type(TENSOR, dtype=container.dtype, device=container.device)
    if container == NONE or container.name == ARRAY:
        return container
    if isinstance(key, ast.Slice):
        return container if container in (LIST, TUPLE, SIZE) else UNKNOWN
    if container == SIZE:
        return INT
    match key:
        case ast.Constant(int(position)) if 0 <= position < len(container.items):
            return container.items[position]
    return UNKNOWN


def _of_variable(unit: PyUnit, variable: ast.Name, types_of: TypesOf) -> Iterator[Type]:
    """Yield the types that a variable may have, from each binding that reaches it."""
    names = unit.names
    if names.is_only_imported(variable.id):  # perhaps in each of a notebook's many cells
        yield UNKNOWN
        return
    owner = names.owner(variable.id, variable)
    is_a_global = owner is unit.root and not is_local(unit, variable)
    bindings = [
        store for store in reaching_bindings(unit, variable) if not names.is_declaration(store)
    ]
    if isinstance(owner, ast.ClassDef) or not bindings:
        yield UNKNOWN
        return
    for binding in bindings:
        for type_ in _of_binding(unit, binding, types_of):
            # Only a type that is known is worth a search of the other modules.
            if is_a_global and type_ != UNKNOWN and _may_be_set_elsewhere(unit, variable):
                yield UNKNOWN
                continue
            yield type_
            if is_a_global and is_number(type_):  # a setting, which the project's users may change
                yield UNKNOWN


def _may_be_set_elsewhere(unit: PyUnit, variable: ast.Name) -> bool:
    """Tell whether a global may get a value from another module, or from a notebook's magic."""
    if unit.names.is_open or unit.is_hidden(variable.id):
        return True
    return bool(unit.modules.patchers(variable.id))


def _of_binding(unit: PyUnit, binding: ast.AST, types_of: TypesOf) -> Iterator[Type]:
    """Yield the types of what one assignment, loop or parameter gives to a variable."""
    parent = unit.parent[binding]
    if value := unit.names.assigned_value(binding):
        yield from types_of(value)
    elif isinstance(binding, ast.arg):
        is_variadic = isinstance(parent, ast.arguments) and binding in (parent.vararg, parent.kwarg)
        annotation = None if is_variadic else binding.annotation
        declared = set(annotated_types(unit, annotation))
        yield from declared
        if Type(TENSOR) in declared:  # nothing enforces that, so a call in sight may belie it
            for argument in arguments_for(unit, binding):
                for type_ in types_of(argument):
                    if _stands_in_for_tensor(type_):
                        yield type_
    elif isinstance(parent, ast.AugAssign):
        yield from _combined(types_of(parent.target), parent.op, types_of(parent.value))
    elif _is_a_counter(unit, binding):
        yield INT
    elif isinstance(parent, ast.For | ast.comprehension) and holds_parameters(unit, parent.iter):
        yield Type(TENSOR)
    elif isinstance(parent, ast.Tuple):
        whole = unit.names.assigned_value(parent)
        if whole is None:
            yield UNKNOWN
            return
        for type_ in types_of(whole):
            yield _unpacked(type_, parent, binding)
    else:
        yield UNKNOWN


def _stands_in_for_tensor(type_: Type) -> bool:
    """Tell whether it is an array or a number, which callers often pass for a `Tensor`."""
    return type_.name == ARRAY or bool(is_number(type_))


def _unpacked(whole: Type, targets: ast.Tuple, target: ast.AST) -> Type:
    """Return the type that one of the `targets` gets, when they are assigned a `whole`."""
    if any(isinstance(other, ast.Starred) for other in targets.elts):
        return UNKNOWN
    assert isinstance(target, ast.expr)
    return _item_of(whole, ast.Constant(targets.elts.index(target)))


def _is_a_counter(unit: PyUnit, binding: ast.AST) -> bool:
    """Tell whether `binding` is the variable of a loop over `range`, or `enumerate`'s index."""
    loop = unit.parent[binding]
    function = "builtins.range"
    if isinstance(loop, ast.Tuple) and loop.elts[0] is binding:
        loop = unit.parent[loop]
        function = "builtins.enumerate"
    match loop:
        case ast.For(iter=ast.Call(callee)) | ast.comprehension(iter=ast.Call(callee)):
            return unit.names.qualified(callee) == function
    return False


def _of_attribute(unit: PyUnit, node: ast.Attribute, types_of: TypesOf) -> Iterator[Type]:
    """Yield the types that `owner.name` may have, for each type of its owner."""
    if dotted(node.value) == "self":
        yield from _of_own_attribute(unit, node, types_of)
        return
    for owner in types_of(node.value):
        if owner == NONE:
            yield NONE
        elif is_subclass(owner, TENSOR):
            yield tensors.of_property(owner, node.attr)
        else:
            yield tensors.field_of(owner, node.attr)


def _of_own_attribute(unit: PyUnit, node: ast.Attribute, types_of: TypesOf) -> Iterator[Type]:
    """Yield the types that the class around `self.name` assigns to it.

    Code elsewhere can assign it too, which is not seen. So only torch's own objects are trusted to
    stay what they are, and a tensor's dtype is not: `module.half()` changes it.
    """
    stores = stores_in_class(unit, class_around(unit, node), node.attr)
    if not stores:
        yield UNKNOWN
    for store in stores:
        value = unit.names.assigned_value(store)
        stored_types = types_of(value) if value else [UNKNOWN]
        for type_ in stored_types:
            is_of_torch = any(name.startswith("torch.") for name in (type_.name, *type_.bases))
            if type_ in (NONE, SOME_ITERATOR):
                yield type_
            elif is_of_torch:
                yield Type(type_.name, type_.bases, reduces=type_.reduces)
            else:
                yield UNKNOWN
