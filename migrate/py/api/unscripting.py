"""Doing without `torch.jit.script`: through the compatibility module, or by dropping it."""

import ast
import copy
from dataclasses import replace

from migrate.core.edit import Edit, Span
from migrate.core.finding import Fix, Refusal
from migrate.core.version import ANY_TORCH
from migrate.py.api.programs import use_as_program
from migrate.py.editing.imports.edits import remove_names
from migrate.py.editing.renaming.finding import through_compat
from migrate.py.editing.statements import comments_within, remove_statement
from migrate.py.model.binding import bind
from migrate.py.model.compat_modules import SCRIPT, compat_function
from migrate.py.model.effects import has_no_effect
from migrate.py.model.exports import is_exported, must_stay_bound
from migrate.py.model.reach.conditions import guards_of_test
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import Use, resolved_name
from migrate.py.syntax.tree import Import, dotted
from migrate.releases.parameters import Parameter, Signature
from migrate.releases.replacements import REMOVED

SCRIPT_NAME = "torch.jit.script"
_TAKES_AN_OBJECT = Signature((Parameter("obj"),))
_SAME_RESULTS = "the code gives the same results when TorchScript does not compile it"
_ATOMS = ast.Name | ast.Attribute | ast.Call | ast.Subscript


def unscripted(unit: PyUnit, use: Use) -> Fix | Refusal:
    """Return the fix for one use of `script`, or for an import of it and all its uses."""
    node = use.node
    sites: list[ast.expr] = (
        list(unit.names.readers(node)) if isinstance(node, ast.alias) else [node]
    )
    for site in sites:
        scripted = unit.parent[site] if unit.is_decorator(site) else unit.call_of(site)
        if scripted is None or use.name != SCRIPT_NAME:
            return Refusal("it is not called on the spot")
        if demand := use_as_program(unit, scripted):
            return Refusal(f"{demand} needs a real TorchScript program")
    if unit.context.compat:
        new = REMOVED[SCRIPT_NAME]
        group = {node: new} if isinstance(node, ast.alias) else {}
        fix = through_compat(unit, [SCRIPT], node, new, group)
        if isinstance(fix, Fix):
            return replace(fix, since=ANY_TORCH)

    outcomes = {_without_script_at(unit, site) for site in sites}
    if isinstance(node, ast.alias):
        outcomes.add(_without_import(unit, node))
    refusals = [outcome for outcome in outcomes if isinstance(outcome, Refusal)]
    if refusals:
        return min(refusals, key=str)
    edits = [outcome for outcome in outcomes if isinstance(outcome, Edit)]
    return Fix.of(edits, ANY_TORCH, _SAME_RESULTS)


def without_script(unit: PyUnit) -> PyUnit:
    """Return the module as if `script` gave its argument back, for the self-check."""
    if b"script" not in unit.text:
        return unit
    calls = [call for call in unit.nodes(ast.Call) if _is_script(unit, call.func)]
    unwrapped = {call: _scripted_object(unit, call) for call in calls}
    dropped: set[ast.AST] = set()
    for name in (*unit.nodes(ast.Name), *unit.nodes(ast.Attribute)):
        if unit.is_decorator(name) and _is_script(unit, name):
            dropped.add(name)
    if not calls and not dropped:
        return unit
    for call in calls:
        if statement := _needless_statement(unit, unit.parent[call]):
            dropped.add(statement)

    copies: dict[int, ast.AST] = {}  # by the id of the original
    tree = copy.deepcopy(unit.root, copies)
    replacements: dict[ast.AST, ast.AST | None] = {}
    for call, value in unwrapped.items():
        if value is not None:
            replacements[copies[id(call)]] = copies[id(value)]
    for node in dropped:
        replacements[copies[id(node)]] = ast.Pass() if isinstance(node, ast.stmt) else None
    return PyUnit(ast.unparse(_Replacer(replacements).generic_visit(tree)).encode(), unit.context)


class _Replacer(ast.NodeTransformer):
    """Puts other nodes in the place of some, or drops those whose replacement is None."""

    def __init__(self, replacements: dict[ast.AST, ast.AST | None]) -> None:
        self._replacements = replacements

    def visit(self, node: ast.AST) -> ast.AST | None:
        if node not in self._replacements:
            return self.generic_visit(node)
        replacement = self._replacements[node]
        return self.visit(replacement) if replacement else None


def _is_script(unit: PyUnit, node: ast.expr) -> bool:
    """Tell whether `node` names torch's `script`, or that of a compatibility module."""
    if not isinstance(node, ast.Name | ast.Attribute):
        return False
    name = resolved_name(unit, node)
    return name == SCRIPT_NAME or compat_function(unit, name) == SCRIPT


def _scripted_object(unit: PyUnit, call: ast.Call) -> ast.expr | None:
    """Return what a call of `script` compiles, or None if its other arguments cannot be dropped."""
    scripted = bind(call, _TAKES_AN_OBJECT).given.get("obj")
    for argument in (*call.args, *(keyword.value for keyword in call.keywords)):
        if argument is not scripted and not has_no_effect(unit, argument):
            return None
    return scripted


def _needless_statement(unit: PyUnit, statement: ast.AST) -> ast.stmt | None:
    """Return what to remove, if `statement` is `x = script(x)`.

    That is the statement, or a test of torch's version that holds nothing but such statements.
    """
    if not isinstance(statement, ast.Assign) or not _only_rebinds(unit, statement):
        return None
    guard = unit.parent[statement]
    if not isinstance(guard, ast.If) or guard.orelse:
        return statement
    if not all(_only_rebinds(unit, line) for line in guard.body):
        return statement
    if unit.source(guard).startswith(b"elif") or comments_within(unit, unit.span(guard)):
        return statement
    return guard if guards_of_test(unit, guard.test, outcome=True).checked else statement


def _only_rebinds(unit: PyUnit, statement: ast.stmt) -> bool:
    """Tell whether `statement` is `x = script(x)`. In a class, that makes a global an attribute."""
    if isinstance(unit.names.scope_of(statement), ast.ClassDef):
        return False
    match statement:
        case ast.Assign([ast.Name() | ast.Attribute() as target], ast.Call(callee) as call):
            if not _is_script(unit, callee) or dotted(target).startswith("."):
                return False
            scripted = _scripted_object(unit, call)
            return scripted is not None and dotted(scripted) == dotted(target)
    return False


def _without_script_at(unit: PyUnit, site: ast.expr) -> Edit | Refusal:
    """Return the edit that drops one decorator, or puts a call's argument in the call's place."""
    call = unit.call_of(site)
    if call is None:
        return _without_decorator(unit, site)
    scripted = _scripted_object(unit, call)
    if scripted is None:
        return Refusal("its other arguments cannot be dropped")
    if isinstance(unit.parent[call], ast.Expr):
        return Refusal("this only tests that it can be scripted")
    if statement := _needless_statement(unit, unit.parent[call]):
        return remove_statement(unit, statement)
    outer = unit.span(call)
    inner = unit.span(scripted)
    for dropped in (Span(outer.start, inner.start), Span(inner.end, outer.end)):
        if comments_within(unit, dropped):
            return Refusal("a comment stands inside the call")
    text = unit.source(scripted)
    head = scripted.func if isinstance(scripted, ast.Call) else scripted
    if not isinstance(scripted, _ATOMS) or head.lineno != head.end_lineno:
        text = b"(%s)" % text
    return Edit(outer.start, outer.end, text)


def _without_decorator(unit: PyUnit, decorator: ast.expr) -> Edit | Refusal:
    lines = unit.lines
    start, end = unit.span(decorator)
    at_sign = unit.text.rindex(b"@", 0, start)
    if unit.text[at_sign + 1 : start].strip():
        return Refusal("the decorator is in parentheses")
    comment = unit.text[end : lines.end(end)].lstrip()
    if comment:  # it stays
        return Edit.delete(at_sign, lines.end(end) - len(comment))
    return Edit.delete(lines.start(at_sign), lines.next_start(end))


def _without_import(unit: PyUnit, alias: ast.alias) -> Edit | Refusal:
    statement = unit.parent[alias]
    assert isinstance(statement, Import)
    if is_exported(unit, alias) or must_stay_bound(unit, alias):
        return Refusal("other code may read the imported name")
    if len(unit.names.bindings(bound_name(alias), alias)) > 1:
        return Refusal("the imported name is also bound to something else")
    if len(statement.names) == 1:
        return remove_statement(unit, statement)
    return remove_names(unit, statement, [alias]) or Refusal("a comment stands inside the import")
