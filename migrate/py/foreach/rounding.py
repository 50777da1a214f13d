"""The one call whose public form can round differently: `lerp_(a, b, weight=w)`, when compiled.

torch.compile takes that call apart if `w` is a tensor and no keyword is used, which changes results
in half precision. What is compiled is found by names alone. The "entry names" of some code are
those of the function around it, of its file's functions that lead there, and of their classes.
"""

import ast
import re
from collections.abc import Iterator

from migrate.project.unit import per_unit
from migrate.py.foreach.calls import ForeachCall
from migrate.py.model.contributions import contributing_nodes
from migrate.py.model.types.questions import is_number
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import uses_of
from migrate.py.model.values import functions_named
from migrate.py.syntax.tree import Function, identifiers, last_name

_COMPILERS = ("torch.compile", "torch._dynamo.optimize")
# `tensor(0.9)` or `full((), w)`, but not `tensor(0)`, which counts steps.
_MAKES_A_SCALAR = re.compile(rb"tensor\(\s*(?!0[,)])[^\[\s]|\(\s*\(\s*\)")


def doubt_about_rounding(unit: PyUnit, call: ast.Call, op: str) -> str | None:
    """Return a condition if the project compiles this call, and its weight may be a tensor."""
    if op != "lerp_" or not call.keywords:
        return None
    weight = ForeachCall(unit, call, op, is_public=False).argument(2)
    is_a_list = isinstance(weight, ast.List | ast.ListComp | ast.Tuple)
    if weight is None or is_a_list or is_number(unit, weight):
        return None
    for compiler in _files_that_compile(unit, call):
        # An optimizer that declares `lr: float` is given a tensor by those who compile it.
        shows_a_tensor = any(_MAKES_A_SCALAR.search(file.text) for file in (unit, compiler))
        if shows_a_tensor or not _is_declared_a_float(unit, weight):
            name = compiler.context.path.name
            return f"the weight is no tensor where {name} compiles this, or rounding does no harm"
    return None


def _is_declared_a_float(unit: PyUnit, value: ast.expr) -> bool:
    """Tell whether a value is arithmetic on numbers and on parameters annotated as `float`."""
    if isinstance(value, ast.BinOp):
        return _is_declared_a_float(unit, value.left) and _is_declared_a_float(unit, value.right)
    if isinstance(value, ast.Name):
        match unit.names.bindings(value.id, value):
            case [ast.arg(annotation=ast.Name("float"))]:
                return True
    return bool(is_number(unit, value))


def _files_that_compile(unit: PyUnit, node: ast.AST) -> Iterator[PyUnit]:
    """Yield each file that compiles something which may run `node`."""
    entry_names = _entry_names(unit, node)
    paths = [unit.context.path]
    for name in _COMPILERS:
        paths += [sighting.path for sighting in unit.modules.mentions(name)]
    for path in dict.fromkeys(paths):
        module = unit if path == unit.context.path else unit.modules.parsed(path)
        if module and not entry_names.isdisjoint(_compiled_names(module)):
            yield module


def _entry_names(unit: PyUnit, node: ast.AST) -> set[str]:
    """Return the names of the file's functions and classes through which `node` may be reached."""
    names = set()
    pending = [node]
    while pending:
        for definition in unit.around(pending.pop()):
            if not isinstance(definition, Function | ast.ClassDef) or definition.name in names:
                continue
            names.add(definition.name)
            pending += unit.names.loads(definition.name)
            pending += unit.attributes_named(definition.name)
    return names


@per_unit
def _compiled_names(unit: PyUnit) -> set[str]:
    """Return each name in what the file compiles, and in its own functions that this calls."""
    pending: list[ast.AST] = []
    for use in uses_of(unit):
        if use.name in _COMPILERS and isinstance(use.node, ast.expr):
            pending += _compiled_by(unit, use.node)
    names = set()
    seen = set()
    while pending:
        node = pending.pop()
        if node in seen:
            continue
        seen.add(node)
        if isinstance(node, Function | ast.ClassDef):
            names |= {node.name, *identifiers(node)}
            for part in ast.walk(node):
                if isinstance(part, ast.Name):
                    pending += functions_named(unit, part)
        elif isinstance(node, ast.Name | ast.Attribute):
            names.add(last_name(node))
            pending += functions_named(unit, node)
    if names:
        names.add("forward")  # whatever is compiled may be a model, or call one
    return names


def _compiled_by(unit: PyUnit, compiler: ast.expr) -> list[ast.AST]:
    """Return the definition that a compiler decorates, or the nodes that go into its arguments."""
    arguments: list[ast.AST] = []
    node = compiler
    while call := unit.call_of(node):  # as in `torch.compile(mode=mode)(step)`
        arguments += [*call.args, *call.keywords]
        node = call
    if unit.is_decorator(node):
        return [unit.parent[node]]
    return contributing_nodes(unit, arguments)
