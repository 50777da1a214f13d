"""Doing without `torch.jit.script`: through the compatibility module, or by dropping it."""

import ast
import copy
from dataclasses import replace

from migrate.core.edit import Edit, Span
from migrate.core.finding import Fix, Refusal
from migrate.core.version import ANY_TORCH
from migrate.py.api.programs import use_as_program
from migrate.py.editing.imports.edits import remove_names
from migrate.py.editing.renaming import through_compat
from migrate.py.editing.statements import comments_within, remove_statement
from migrate.py.model.compat_modules import SCRIPT, compat_function
from migrate.py.model.exports import is_exported, must_stay_bound
from migrate.py.model.reach.conditions import guards_of_test
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import Use, resolved_name
from migrate.py.syntax.tree import Import, dotted
from migrate.releases.twins import REMOVED

SCRIPT_NAME = "torch.jit.script"
_CONDITION = "the code gives the same results when TorchScript does not compile it"
_ATOMS = ast.Name | ast.Attribute | ast.Call | ast.Subscript


def unscripted(unit: PyUnit, use: Use) -> Fix | Refusal:
    """The fix for one use, or for an import and all its uses."""
    node, twin = use.node, REMOVED[SCRIPT_NAME]
    sites: list[ast.expr] = [*unit.names.readers(node)] if isinstance(node, ast.alias) else [node]
    for site in sites:
        scripted = unit.call_of(site) or (_is_decorator(unit, site) and unit.parent[site])
        if not scripted or use.name != SCRIPT_NAME:
            return Refusal("it is not called on the spot")
        if demand := use_as_program(unit, scripted):
            return Refusal(f"{demand} needs a real TorchScript program")
    if module := unit.context.compat:
        group = {node: twin} if isinstance(node, ast.alias) else {}
        if isinstance(fix := through_compat(unit, module, [SCRIPT], node, twin, group), Fix):
            return replace(fix, since=ANY_TORCH)
    edits = {_dropped(unit, site) for site in sites}
    if isinstance(node, ast.alias):
        edits.add(_unimported(unit, node))
    if refusals := [refusal for refusal in edits if isinstance(refusal, Refusal)]:
        return min(refusals, key=str)
    return Fix.of((edit for edit in edits if isinstance(edit, Edit)), ANY_TORCH, _CONDITION)


def without_script(unit: PyUnit) -> PyUnit:
    """The module as if `script` returned its argument, for the self-check."""
    if b"script" not in unit.text:
        return unit
    calls = {call for call in unit.nodes(ast.Call) if _is_script(unit, call.func)}
    names = (*unit.nodes(ast.Name), *unit.nodes(ast.Attribute))
    marks = {name for name in names if _is_decorator(unit, name) and _is_script(unit, name)}
    if not calls and not marks:
        return unit
    copies: dict[int, ast.AST] = {}
    tree = copy.deepcopy(unit.root, copies)
    gone: set[ast.AST] = {*marks}
    for statement in (unit.parent[call] for call in calls):
        gone.update(filter(None, [_needless(unit, statement)]))
    dropped, unwrapped = ({copies[id(node)] for node in nodes} for nodes in (gone, calls))

    class Unscripter(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST | None:
            if node in dropped:
                return ast.Pass() if isinstance(node, ast.stmt) else None
            self.generic_visit(node)
            return (_argument(node) or node) if node in unwrapped else node

    return PyUnit(ast.unparse(Unscripter().generic_visit(tree)).encode(), unit.context)


def _is_script(unit: PyUnit, node: ast.expr) -> bool:
    name = resolved_name(unit, node) if isinstance(node, ast.Name | ast.Attribute) else None
    return name == SCRIPT_NAME or compat_function(unit, name) == SCRIPT


def _is_decorator(unit: PyUnit, node: ast.expr) -> bool:
    return node in getattr(unit.parent[node], "decorator_list", ())


def _argument(call: ast.AST) -> ast.expr | None:
    """What it scripts, if the other arguments can go unevaluated."""
    match call:
        case ast.Call(_, [first, *others], keywords) if not isinstance(first, ast.Starred):
            others += (keyword.value for keyword in keywords)
        case ast.Call(_, [], [ast.keyword("obj", first), *keywords]):
            others = [keyword.value for keyword in keywords]
        case _:
            return None
    parts = (part for other in others for part in ast.walk(other))
    return None if any(isinstance(part, ast.Call | ast.NamedExpr) for part in parts) else first


def _needless(unit: PyUnit, statement: ast.AST) -> ast.stmt | None:
    """It, if it is `x = script(x)`; or the test of torch's version around nothing but those."""
    if not isinstance(statement, ast.Assign) or not _only_rebinds(unit, statement):
        return None
    match parent := unit.parent[statement]:
        case ast.If(test, body, []) if all(_only_rebinds(unit, line) for line in body):
            is_elif = unit.source(parent).startswith(b"elif")
            has_comments = comments_within(unit, unit.span(parent))
            if guards_of_test(unit, test, outcome=True).checked and not (is_elif or has_comments):
                return parent
    return statement


def _only_rebinds(unit: PyUnit, statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Name() | ast.Attribute() as target], ast.Call(function) as call):
            value, name = _argument(call), dotted(target)
            # In a class, it makes an attribute of a global.
            is_in_class = isinstance(unit.names.scope_of(statement), ast.ClassDef)
            is_same = value is not None and dotted(value) == name and not name.startswith(".")
            return is_same and not is_in_class and _is_script(unit, function)
    return False


def _dropped(unit: PyUnit, site: ast.expr) -> Edit | Refusal:
    if not (call := unit.call_of(site)):
        return _without_decorator(unit, site)
    if not (value := _argument(call)):
        return Refusal("its other arguments cannot be dropped")
    if isinstance(parent := unit.parent[call], ast.Expr):
        return Refusal("this only tests that it can be scripted")
    if statement := _needless(unit, parent):
        return remove_statement(unit, statement)
    (start, end), inner = unit.span(call), unit.span(value)
    text = unit.source(value)
    if comments_within(unit, Span(start, inner.start)) or comments_within(
        unit, Span(inner.end, end)
    ):
        return Refusal("a comment stands inside the call")
    head = value.func if isinstance(value, ast.Call) else value
    is_bare = isinstance(value, _ATOMS) and head.lineno == head.end_lineno
    return Edit(start, end, text if is_bare else b"(%s)" % text)


def _without_decorator(unit: PyUnit, mark: ast.expr) -> Edit | Refusal:
    lines, (start, end) = unit.lines, unit.span(mark)
    at, rest = unit.text.rindex(b"@", 0, start), unit.text[end : lines.end(end)]
    if unit.text[at + 1 : start].strip():
        return Refusal("the decorator is in parentheses")
    if rest.strip():  # its comment stays
        return Edit.delete(at, end + len(rest) - len(rest.lstrip()))
    return Edit.delete(lines.start(at), lines.next_start(end))


def _unimported(unit: PyUnit, alias: ast.alias) -> Edit | Refusal:
    statement = unit.parent[alias]
    if is_exported(unit, alias) or must_stay_bound(unit, alias):
        return Refusal("other code may read the imported name")
    if len(unit.names.bindings(alias.asname or alias.name, alias)) > 1:
        return Refusal("the imported name is also bound to something else")
    assert isinstance(statement, Import)
    if len(statement.names) == 1:
        return remove_statement(unit, statement)
    return remove_names(unit, statement, [alias]) or Refusal("a comment stands inside the import")
