"""Where a value comes from: what a variable can hold, going by the bindings that reach it.

`flow.py` looks the other way, at where a value goes.
"""

import ast
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate.project.unit import per_unit
from migrate.py.model.binding import bind, defaults_of, signature_of
from migrate.py.model.scopes import Comprehension
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, dotted, end_position, last_name, position

ADDING_METHODS = ("append", "extend", "insert", "update")


def reaching_bindings(unit: PyUnit, use: ast.Name) -> list[ast.AST]:
    """Return the bindings whose value the variable may have at `use`.

    They run from the last assignment that always comes before it, to the end of any loop around it.
    """
    names = unit.names
    bindings = names.bindings(use.id, use)
    scope = names.owner(use.id, use)
    if len(bindings) < 2 or names.scope_of(use) is not scope or _is_shared(unit, use.id, scope):
        return bindings  # a closure can run at any time, and so can a notebook's cell
    enclosing = _enclosing_blocks(unit, use, scope)
    count_before_use = bisect_left(bindings, position(use), key=position)
    for index in reversed(range(count_before_use)):
        assignment = _unconditional_assignment(unit, bindings[index])
        if assignment is None:
            continue
        # It always comes before the use if it stands earlier in one of the blocks around that.
        block = enclosing.get(id(unit.block_of(assignment)))
        if block and position(assignment) < position(block.holder):
            first = bisect_left(bindings, position(assignment), key=position)
            stop = bisect_left(bindings, end_position(block.repeated), key=position)
            return bindings[first:stop]
    return bindings


def possible_values(unit: PyUnit, node: ast.expr, *, anywhere: bool = False) -> list[ast.expr]:
    """Return the expressions that `node` can be. Where that is unknown, it is the variable.

    Only the variables of the scope around `node` are followed, as other code can set a global.
    With `anywhere`, all of them are.
    """
    values = []
    pending = deque([node])
    seen = {node}
    while pending:
        value = pending.popleft()
        sources = _direct_sources(unit, value, anywhere=anywhere)
        if None in sources:
            values.append(value)
        for source in sources:
            if source is not None and source not in seen:
                seen.add(source)
                pending.append(source)
    return values or [node]


def _direct_sources(unit: PyUnit, node: ast.expr, *, anywhere: bool) -> list[ast.expr | None]:
    """Return the expressions that give `node` its value, with None for any that is not in sight."""
    if isinstance(node, ast.IfExp):
        return [node.body, node.orelse]
    if not isinstance(node, ast.Name) or not (anywhere or is_local(unit, node)):
        return [None]
    sources = []
    for binding in reaching_bindings(unit, node):
        if not unit.names.is_declaration(binding):
            sources.append(unit.names.assigned_value(binding))
    return sources or [None]


def items_looped_over(unit: PyUnit, variable: ast.Name) -> list[ast.expr]:
    """Return the items that a loop's variable takes, if the loop around it is over a literal."""
    for ancestor in unit.around(variable):
        loops: Sequence[ast.AST] = [ancestor]
        if isinstance(ancestor, Comprehension):
            loops = ancestor.generators
        for loop in loops:
            match loop:
                case ast.For(ast.Name(name), items) | ast.comprehension(ast.Name(name), items):
                    if name == variable.id and _is_only_set_by_loops(unit, variable):
                        return _literal_items(unit, items)
    return []


def _is_only_set_by_loops(unit: PyUnit, variable: ast.Name) -> bool:
    bindings = unit.names.bindings(variable.id, variable)
    parents = [unit.parent[binding] for binding in bindings]
    return all(isinstance(parent, ast.For | ast.comprehension) for parent in parents)


def _literal_items(unit: PyUnit, container: ast.expr) -> list[ast.expr]:
    """Return the items of a literal list, tuple or set; none if it may hold anything else."""
    if isinstance(container, ast.Name) and is_changed_in_place(unit, container):
        return []
    items = []
    for value in possible_values(unit, container, anywhere=True):
        if not isinstance(value, ast.List | ast.Tuple | ast.Set):
            return []
        items.extend(value.elts)
    return items


def is_changed_in_place(unit: PyUnit, variable: ast.Name) -> bool:
    """Tell whether any code adds to, takes from or overwrites the items of a container variable."""
    changing_methods = (*ADDING_METHODS, "add", "clear", "discard", "pop", "remove")
    for load in unit.names.loads_of(variable.id, variable):
        parent = unit.parent[load]
        if isinstance(parent, ast.Attribute) and parent.attr in changing_methods:
            return True
        if isinstance(parent, ast.Subscript) and not isinstance(parent.ctx, ast.Load):
            return True
    return False


def is_local(unit: PyUnit, use: ast.Name) -> bool:
    """Tell whether only the code of the scope around `use` gives the variable its values."""
    scope = unit.names.scope_of(use)
    if scope is unit.root and (unit.names.is_open or unit.is_hidden(use.id)):
        return False
    return unit.names.owner(use.id, use) is scope


def functions_named(unit: PyUnit, callee: ast.expr) -> list[Function]:
    """Return the file's own functions that the plain name `callee` may refer to."""
    if not isinstance(callee, ast.Name):
        return []
    bindings = unit.names.bindings(callee.id, callee)
    return [binding for binding in bindings if isinstance(binding, Function)]


def arguments_for(unit: PyUnit, parameter: ast.arg) -> Iterator[ast.expr]:
    """Yield the default of a function's parameter, and what the file's calls pass for it."""
    function = unit.parent[unit.parent[parameter]]
    assert isinstance(function, Function | ast.Lambda)
    if default := defaults_of(function).get(parameter.arg):
        yield default
    if isinstance(function, ast.Lambda):
        return
    for given in _arguments_of_calls(unit, function):
        if parameter.arg in given:
            yield given[parameter.arg]


@per_unit
def _arguments_of_calls(unit: PyUnit, function: Function) -> list[dict[str, ast.expr]]:
    """Return the arguments of each of the file's calls of a function, by their parameters."""
    calls = [unit.call_of(callee) for callee in unit.names.loads_of(function.name, function)]
    if not any(calls):
        return []
    signature = signature_of(function)
    return [bind(call, signature).given for call in calls if call]


@per_unit
def _is_shared(unit: PyUnit, name: str, scope: ast.AST) -> bool:
    """Tell whether another scope, or another cell of a notebook, may bind a variable of `scope`."""
    if unit.is_notebook and scope is unit.root:
        return True
    names = unit.names
    for binding in names.every_binding(name):
        if names.owner(name, binding) is scope and names.scope_of(binding) is not scope:
            return True  # through `nonlocal` or `global`
    return False


class _Block(NamedTuple):
    """One block of statements around a use."""

    holder: ast.stmt  # the statement of the block that holds the use
    repeated: ast.stmt  # the outermost loop around the use within `holder`, or else its statement


def _enclosing_blocks(unit: PyUnit, use: ast.Name, scope: ast.AST) -> dict[int, _Block]:
    """Return each block of `scope` around `use`, by the block's id."""
    blocks = {}
    repeated = None
    for parent, child in unit.ancestors(use):
        if isinstance(child, ast.stmt):
            if repeated is None or isinstance(child, ast.For | ast.AsyncFor | ast.While):
                repeated = child
            blocks[id(unit.block_of(child))] = _Block(child, repeated)
        if parent is scope:
            break
    return blocks


def _unconditional_assignment(unit: PyUnit, binding: ast.AST) -> ast.stmt | None:
    """Return the statement of `binding`, if that sets the variable whenever it completes."""
    parent = unit.parent[binding]
    if isinstance(parent, ast.Tuple | ast.List):
        parent = unit.parent[parent]
    if isinstance(parent, ast.Assign | ast.AnnAssign) and parent.value:
        return parent
    return None


def holds_parameters(unit: PyUnit, iterable: ast.expr) -> bool:
    """Tell whether it is a module's `x.parameters()`, or an optimizer's `group["params"]`."""
    match iterable:
        case ast.Call(ast.Attribute(attr="parameters")):
            return not unit.modules.defines_method("parameters")
        case ast.Subscript(ast.Name() as group, ast.Constant("params")):
            loops = [unit.parent[binding] for binding in unit.names.bindings(group.id, group)]
            return bool(loops) and all(_is_over_param_groups(loop) for loop in loops)
    return False


def _is_over_param_groups(loop: ast.AST) -> bool:
    return isinstance(loop, ast.For | ast.comprehension) and last_name(loop.iter) == "param_groups"


def class_around(unit: PyUnit, node: ast.AST) -> ast.ClassDef | None:
    for ancestor in unit.around(node):
        if isinstance(ancestor, ast.ClassDef):
            return ancestor
    return None


@per_unit
def stores_in_class(unit: PyUnit, owner: ast.ClassDef | None, name: str) -> list[ast.Attribute]:
    """Return each `self.name` that the methods of a class assign."""
    stores = []
    for attribute in unit.attributes_named(name):
        is_store = isinstance(attribute.ctx, ast.Store) and dotted(attribute.value) == "self"
        if is_store and owner and class_around(unit, attribute) is owner:
            stores.append(attribute)
    return stores
