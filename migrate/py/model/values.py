"""What a variable can hold, from the definitions that reach it."""

import ast
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator

from migrate.project.unit import per_unit
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, position

ADDING_METHODS = ("append", "extend", "insert", "update")


def definitions(unit: PyUnit, use: ast.Name) -> list[ast.AST]:
    """The bindings from the last assignment that always runs, to the end of any loop around it."""
    names = unit.names
    bindings, scope = names.bindings(use.id, use), names.owner(use.id, use)
    if len(bindings) < 2 or names.scope_of(use) is not scope or _is_shared(unit, use.id, scope):
        return bindings  # a closure can run at any time, and so can a notebook's cell
    regions = _regions(unit, use, scope)
    for at in reversed(range(bisect_left(bindings, position(use), key=position))):
        statement = _assignment(unit, bindings[at])
        if statement and id(unit.block_of(statement)) in regions:
            holder, repeated = regions[id(unit.block_of(statement))]
            if position(statement) < position(holder):
                end = repeated.end_lineno or 0, repeated.end_col_offset or 0
                first, stop = (
                    bisect_left(bindings, to, key=position) for to in (position(statement), end)
                )
                return bindings[first:stop]
    return bindings


def possible_values(unit: PyUnit, node: ast.expr, anywhere: bool = False) -> list[ast.expr]:
    """The expressions that `node` can be, with a variable itself standing for what is not known.

    Only the variables of its own scope are followed, as other code can set a global, or with
    `anywhere` all of them.
    """
    names, values, pending, seen = unit.names, [], [node], {node}
    for value in pending:
        options: list[ast.expr | None] = [None]
        if isinstance(value, ast.IfExp):
            options = [value.body, value.orelse]
        elif isinstance(value, ast.Name) and (anywhere or is_local(unit, value)):
            bindings = (b for b in definitions(unit, value) if not names.is_declaration(b))
            options = [names.assigned_value(binding) for binding in bindings] or options
        values += [value] if None in options else []
        fresh = [option for option in options if option and option not in seen]
        seen.update(fresh)
        pending += fresh
    return values or [node]


def is_local(unit: PyUnit, use: ast.Name) -> bool:
    """Whether only the code of the scope around `use` gives the variable its values."""
    scope = unit.names.scope_of(use)
    is_open = scope is unit.root and (unit.names.is_open or unit.is_hidden(use.id))
    return unit.names.owner(use.id, use) is scope and not is_open


def ingredients(
    unit: PyUnit, roots: Iterable[ast.AST], skip: Callable[[ast.AST], bool] = lambda node: False
) -> list[ast.AST]:
    """Every node that may go into the roots, through variables, attributes and helpers."""
    found = list(dict.fromkeys(roots))
    seen, variables = set(found), set[object]()
    for node in (node for node in found if not skip(node)):
        fresh = [*ast.iter_child_nodes(node)] if not isinstance(node, ast.Name) else []
        if (variable := _variable(unit, node)) and variable not in variables:
            variables.add(variable)
            fresh += (source for use in _uses(unit, node) for source in _sources(unit, use))
        fresh = [source for source in dict.fromkeys(fresh) if source not in seen]
        seen.update(fresh)
        found += (source for source in fresh if source in unit.parent)
    return found


def strings_in(unit: PyUnit, *roots: ast.AST) -> list[ast.Constant]:
    """The literal texts that go into the roots. One that is only tested for does not."""
    nodes = ingredients(unit, roots, skip=lambda node: isinstance(node, ast.Compare))
    return [
        node for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]


def functions_named(unit: PyUnit, callee: ast.expr) -> list[Function]:
    bindings = unit.names.bindings(callee.id, callee) if isinstance(callee, ast.Name) else []
    return [binding for binding in bindings if isinstance(binding, Function)]


@per_unit
def attributes(unit: PyUnit) -> dict[str, list[ast.Attribute]]:
    """Each `a.name` of the file, by name."""
    found: dict[str, list[ast.Attribute]] = {}
    for node in unit.nodes(ast.Attribute):
        found.setdefault(node.attr, []).append(node)
    return found


def _variable(unit: PyUnit, node: ast.AST) -> object:
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        return node.attr
    return (node.id, unit.names.owner(node.id, node)) if isinstance(node, ast.Name) else None


def _uses(unit: PyUnit, node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.Name):
        return [*unit.names.bindings(node.id, node), *unit.names.loads_of(node.id, node)]
    return [*attributes(unit)[getattr(node, "attr", "")]]


def _sources(unit: PyUnit, use: ast.AST) -> Iterator[ast.AST]:
    """What this use of a variable assigns or adds to it, or what a function returns."""
    if isinstance(use, Function):
        yield from (
            node.value for node in ast.walk(use) if isinstance(node, ast.Return) and node.value
        )
    elif isinstance(use, ast.arg):
        yield from _arguments_for(unit, use)
    while isinstance(up := unit.parent[use], ast.Subscript) and up.value is use:
        use = up
    match parent := unit.parent[use]:
        case ast.Assign() | ast.AugAssign() | ast.AnnAssign() if parent.value not in (None, use):
            yield from filter(None, [parent.value])
        case ast.For() | ast.comprehension() if parent.target is use:
            yield parent.iter
        case ast.Tuple() if value := unit.names.assigned_value(use):
            yield from [value] if isinstance(parent.ctx, ast.Store) else ()
        case ast.Attribute(attr=method) if method in ADDING_METHODS:
            yield from getattr(unit.parent[parent], "args", [])


def _arguments_for(unit: PyUnit, parameter: ast.arg) -> Iterator[ast.AST]:
    """The default of a helper's parameter, and what the file's calls pass for it."""
    signature = unit.parent[parameter]
    if not isinstance(signature, ast.arguments) or parameter not in signature.args:
        return
    index, function = signature.args.index(parameter), unit.parent[signature]
    from_end = len(signature.args) - index
    yield from signature.defaults[-from_end:][:1] if from_end <= len(signature.defaults) else ()
    callees = unit.names.loads_of(function.name, function) if isinstance(function, Function) else []
    for call in filter(None, map(unit.call_of, callees)):
        yield from call.args[index : index + 1]
        yield from (keyword.value for keyword in call.keywords if keyword.arg == parameter.arg)


@per_unit
def _is_shared(unit: PyUnit, name: str, scope: ast.AST) -> bool:
    """Whether another scope binds it too, with `nonlocal` or `global`, or another cell may."""
    names = unit.names
    bindings = (
        binding for binding in names.every_binding(name) if names.owner(name, binding) is scope
    )
    is_in_cells = unit.is_notebook and scope is unit.root
    return is_in_cells or any(names.scope_of(binding) is not scope for binding in bindings)


def _regions(unit: PyUnit, use: ast.Name, scope: ast.AST) -> dict[int, tuple[ast.stmt, ast.stmt]]:
    """For each block around `use`: its statement that holds `use`, and what may run again."""
    regions, repeated = {}, None
    for parent, child in unit.ancestors(use):
        if isinstance(child, ast.stmt):
            is_loop = isinstance(child, ast.For | ast.AsyncFor | ast.While)
            repeated = child if repeated is None or is_loop else repeated
            regions[id(unit.block_of(child))] = child, repeated
        if parent is scope:
            break
    return regions


def _assignment(unit: PyUnit, binding: ast.AST) -> ast.stmt | None:
    """The statement, if it binds the name whenever it completes."""
    parent = unit.parent[binding]
    if isinstance(parent, ast.Tuple | ast.List):
        parent = unit.parent[parent]
    return parent if isinstance(parent, ast.Assign | ast.AnnAssign) and parent.value else None
