"""Doing without `torch.jit.script`: through the compatibility module, or by dropping it.

A `trace` is dropped too where its result takes the place of what it traced. A "site" is an
expression that names one of these compilers: a callee, a decorator, or `script` as a value.
"""

import ast
import copy
from dataclasses import replace

from migrate.core.edit import Edit, Span
from migrate.core.finding import Fix, Refusal
from migrate.core.version import ANY_TORCH
from migrate.py.api.programs import class_assertions, scripted_through, use_as_program
from migrate.py.api.uncompiled import doubt_about_not_compiling
from migrate.py.editing.imports.edits import remove_names
from migrate.py.editing.renaming.finding import through_compat
from migrate.py.editing.statements import comments_within, remove_statement, remove_statements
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
from migrate.releases.replacements import REMOVED, STOPGAPS

SCRIPT_NAME = "torch.jit.script"
# With each, the name of the parameter that takes what is compiled.
COMPILERS = {SCRIPT_NAME: "obj", "torch.jit.trace": "func", "torch.jit.trace_module": "mod"}
_SAME_RESULTS = "the code gives the same results when TorchScript does not compile it"
_ATOMS = ast.Name | ast.Attribute | ast.Call | ast.Subscript
_NO_COMPILER = b"lambda obj, *args, **kwargs: obj"


def unscripted(unit: PyUnit, use: Use) -> Fix | Refusal | None:
    """Return the fix for one use of a compiler, or for an import of it and all its uses.

    Return None for a `trace` whose result is something new, as there is then nothing to drop.
    """
    node = use.node
    sites: list[ast.expr] = (
        list(unit.names.readers(node)) if isinstance(node, ast.alias) else [node]
    )
    if use.name not in COMPILERS:
        return Refusal("a member of it is read")
    is_script = use.name == SCRIPT_NAME
    if not is_script and not (sites and all(_replaces_its_input(unit, site) for site in sites)):
        return None
    for site in sites:
        if refusal := _reason_to_stay(unit, site):
            return refusal
    assertions = _assertions_that_would_fail(unit, sites)
    if unit.context.compat and is_script and not assertions:
        new = REMOVED[SCRIPT_NAME]
        group = {node: new} if isinstance(node, ast.alias) else {}
        fix = through_compat(unit, [SCRIPT], node, new, group)
        if isinstance(fix, Fix):
            doubts = [
                doubt_about_not_compiling(unit, _scripted_at(unit, site), _compiled_at(unit, site))
                for site in sites
            ]
            condition = " and ".join(
                dict.fromkeys(doubt for doubt in [fix.condition, *doubts] if doubt)
            )
            return replace(fix, since=ANY_TORCH, condition=condition or None)

    outcomes: set[Edit | Refusal] = set()
    unwanted: set[ast.stmt] = set(assertions)
    for site in sites:
        call = unit.call_of(site)
        statement = _needless_statement(unit, unit.parent[call]) if call else None
        if statement:
            unwanted.add(statement)
        else:
            outcomes.add(_without_script_at(unit, site))
    outcomes.update(remove_statements(unit, unwanted))
    if isinstance(node, ast.alias):
        outcomes.add(_without_import(unit, node))
    refusals = [outcome for outcome in outcomes if isinstance(outcome, Refusal)]
    if refusals:
        return min(refusals, key=str)
    edits = [outcome for outcome in outcomes if isinstance(outcome, Edit)]
    return Fix.of(edits, ANY_TORCH, _SAME_RESULTS)


def _reason_to_stay(unit: PyUnit, site: ast.expr) -> Refusal | None:
    """Return why the code around a site cannot do without a real program, or None if it can."""
    if unit.function_around(_scripted_at(unit, site) or site) and _is_a_test(unit):
        return Refusal("this tests TorchScript itself, and would test nothing without it")
    scripted = scripted_through(unit, site)
    if scripted is None:
        return Refusal("it is passed on as a value, to code that is not in sight")
    # After `x = script(x)` the code goes on with either kind, so a test that saves it is one of
    # TorchScript. Anywhere else, such a test shows that the callers need a program.
    tests_count = not _replaces_its_input(unit, site)
    for other, node in scripted:
        if demand := use_as_program(other, node, tests_count=tests_count):
            return Refusal(f"{demand} needs a real TorchScript program")
        if _scripted_at(unit, site) is None and class_assertions(other, node):
            return Refusal("isinstance needs a real TorchScript program")
    return None


def _is_a_test(unit: PyUnit) -> bool:
    return unit.modules.is_a_test(unit.context.path)


def _scripted_at(unit: PyUnit, site: ast.expr) -> ast.AST | None:
    """Return the call of a site, or the definition that it decorates. None if it is a value."""
    if unit.is_decorator(site):
        return unit.parent[site]
    return unit.call_of(site)


def _compiled_at(unit: PyUnit, site: ast.expr) -> ast.AST | None:
    """Return the definition or the expression that a site compiles. None if it is not in sight."""
    scripted = _scripted_at(unit, site)
    if isinstance(scripted, ast.Call):
        return _scripted_object(unit, scripted)
    return scripted


def _replaces_its_input(unit: PyUnit, site: ast.expr) -> bool:
    call = unit.call_of(site)
    return call is not None and _only_rebinds(unit, unit.statement_of(call))


def _assertions_that_would_fail(unit: PyUnit, sites: list[ast.expr]) -> set[ast.Assert]:
    assertions = set()
    for site in sites:
        if scripted := _scripted_at(unit, site):
            assertions.update(class_assertions(unit, scripted))
    return assertions


def without_script(unit: PyUnit) -> PyUnit:
    """Return the module as if `script` gave its argument back, for the self-check."""
    if b"script" not in unit.text and b"trace" not in unit.text:
        return unit
    unwrapped: dict[ast.AST, ast.expr | None] = {}
    dropped: set[ast.AST] = set()
    values = []
    names: list[ast.Name | ast.Attribute] = [*unit.nodes(ast.Name), *unit.nodes(ast.Attribute)]
    for site in names:
        if not isinstance(site.ctx, ast.Load) or _compiler_at(unit, site) is None:
            continue
        if call := unit.call_of(site):
            unwrapped[call] = _scripted_object(unit, call)
            if statement := _needless_statement(unit, unit.parent[call]):
                dropped.add(statement)
        elif unit.is_decorator(site):
            dropped.add(site)
        else:
            values.append(site)
        dropped.update(_assertions_that_would_fail(unit, [site]))
    if not unwrapped and not dropped and not values:
        return unit

    copies: dict[int, ast.AST] = {}  # by the id of the original
    tree = copy.deepcopy(unit.root, copies)
    replacements: dict[ast.AST, ast.AST | None] = {}
    for wrapper, value in unwrapped.items():
        if value is not None:
            replacements[copies[id(wrapper)]] = copies[id(value)]
    for value in values:
        replacements[copies[id(value)]] = ast.parse(_NO_COMPILER, mode="eval").body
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


def _compiler_at(unit: PyUnit, node: ast.expr) -> str | None:
    """Return the compiler that `node` is a site of, or None. A variable that holds one is no site.

    A compatibility module's `script` counts as torch's, and so does a stopgap that a run prompts.
    """
    if not isinstance(node, ast.Name | ast.Attribute):
        return None
    name = resolved_name(unit, node)
    if compat_function(unit, name) == SCRIPT:
        name = SCRIPT_NAME
    if unit.context.has_a_run:
        for compiler in COMPILERS:
            if name == STOPGAPS[compiler].public:
                name = compiler
    if name not in COMPILERS:
        return None
    if isinstance(node, ast.Name):
        bindings = unit.names.bindings(node.id, node)
        if not all(isinstance(binding, ast.alias) for binding in bindings):
            return None
    return name


def _scripted_object(unit: PyUnit, call: ast.Call) -> ast.expr | None:
    """Return what a call compiles, or None if its other arguments cannot be dropped."""
    parameter = COMPILERS[_compiler_at(unit, call.func) or SCRIPT_NAME]
    scripted = bind(call, Signature((Parameter(parameter),))).given.get(parameter)
    for argument in (*call.args, *(keyword.value for keyword in call.keywords)):
        if argument is not scripted and not has_no_effect(unit, argument, on_trust=True):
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
            if not _compiler_at(unit, callee) or dotted(target).startswith("."):
                return False
            scripted = _scripted_object(unit, call)
            return scripted is not None and dotted(scripted) == dotted(target)
    return False


def _without_script_at(unit: PyUnit, site: ast.expr) -> Edit | Refusal:
    """Return the edit that drops one decorator, or puts a call's argument in the call's place."""
    if unit.is_decorator(site):
        return _without_decorator(unit, site)
    call = unit.call_of(site)
    if call is None:
        return _without_value(unit, site)
    scripted = _scripted_object(unit, call)
    if scripted is None:
        return Refusal("its other arguments cannot be dropped")
    if isinstance(unit.parent[call], ast.Expr):
        return Refusal("this only tests that it can be scripted")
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


def _without_value(unit: PyUnit, value: ast.expr) -> Edit | Refusal:
    """Return the edit that puts a function which compiles nothing in the place of `script`."""
    span = unit.span(value)
    if comments_within(unit, span):
        return Refusal("a comment stands inside the name")
    if isinstance(unit.parent[value], ast.IfExp | ast.BoolOp):
        return Edit(*span, b"(%s)" % _NO_COMPILER)
    return Edit(*span, _NO_COMPILER)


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
