"""A check of torch that gives the same answer on every release that the project still supports.

Such a "dead guard" is an `if`, a `try`, a conditional expression, an `and`, an `or` or a `skipIf`.
"""

import ast
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from migrate.core.edit import Edit, Span
from migrate.core.finding import Finding, Fix, Refusal
from migrate.core.version import ANY_TORCH
from migrate.py.editing.imports.unused import remove_unused_imports
from migrate.py.editing.renaming.evidence import doubt_about_faking
from migrate.py.guards.branches import keep_live_branch
from migrate.py.guards.live_code import LiveCode
from migrate.py.guards.operands import keep_live_operands, live_operands
from migrate.py.guards.verdicts import (
    fixed_success,
    fixed_truth,
    holds_only_dead_code,
    names_checked_by,
    releases_to_support,
    skip_condition,
)
from migrate.py.model.reach.control_flow import runs_at_import
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Located, last_name

invariant = LiveCode  # what a fix must leave equal

# Importing these has no effect that other code could rely on.
_WITHOUT_EFFECT = frozenset(
    {*sys.stdlib_module_names, "packaging", "pkg_resources", "distutils", "pytest"}
)
_READ_VERSIONS = frozenset({
    "LooseVersion", "find_spec", "hasattr", "int", "map", "parse_version", "split", "startswith",
    "str", "tuple", "version",
})  # fmt: skip


def find(unit: PyUnit) -> Iterator[Finding]:
    releases = releases_to_support(unit)
    # A build script runs before the requirement is enforced, so its checks still matter.
    if not releases or unit.context.path.name == "setup.py":
        return
    guards = dict(_dead_guards(unit))
    ready = _to_fix_in_this_pass(unit, guards)
    message = f"this check of torch has one answer from {min(releases)} on"
    for guard, outcome in guards.items():
        span = _span_to_report(unit, guard)
        if isinstance(outcome, Refusal):
            yield Finding.note(span, f"{message}, but {outcome}", "guard")
        elif guard in ready:
            doubt = doubt_about_faking(unit, sorted(names_checked_by(unit, guard)))
            fix = replace(outcome, condition=doubt)
            yield Finding(span, message, fix, subject="guard")


def tidy(old: PyUnit, new: PyUnit) -> list[Edit]:
    """Return the edits that remove the imports which only the dead code used."""
    unread = {bound_name(alias) for alias in new.nodes(ast.alias) if not new.names.readers(alias)}
    removable = []
    for alias in old.nodes(ast.alias):
        if bound_name(alias) in unread and _may_remove_import(old, alias, unread):
            removable.append(alias)
    return remove_unused_imports(old, new, also=removable)


def _dead_guards(unit: PyUnit) -> Iterator[tuple[Located, Fix | Refusal]]:
    """Yield each dead guard, with the fix that removes it or the reason why there is none."""
    for statement in unit.nodes(ast.If):
        is_true = fixed_truth(unit, statement.test)
        if is_true is not None:
            yield statement, keep_live_branch(unit, statement, passes=is_true)
        elif holds_only_dead_code(unit, statement):
            yield statement, keep_live_branch(unit, statement, passes=False)
    for attempt in unit.nodes(ast.Try):
        succeeds = fixed_success(unit, attempt)
        if succeeds is not None:
            yield attempt, keep_live_branch(unit, attempt, passes=succeeds)
    for conditional in unit.nodes(ast.IfExp):
        is_true = fixed_truth(unit, conditional.test)
        if is_true is not None:
            chosen = conditional.body if is_true else conditional.orelse
            yield conditional, keep_live_operands(unit, conditional, [chosen])
    for expression in unit.nodes(ast.BoolOp):
        live = live_operands(unit, expression, partial(fixed_truth, unit))
        if live != expression.values and fixed_truth(unit, expression) is None:
            yield expression, keep_live_operands(unit, expression, live)
    for call in unit.nodes(ast.Call):
        if unit.is_decorator(call) and _never_skips(unit, call):
            start, end = unit.span(call)
            whole_lines = Span(unit.lines.start(start), unit.lines.next_start(end))
            yield call, Fix((Edit.delete(*whole_lines),), ANY_TORCH, dead=(whole_lines,))


def _never_skips(unit: PyUnit, decorator: ast.Call) -> bool:
    """Tell whether a decorator is like `skipIf`, with a condition that always lets the test run."""
    condition = skip_condition(decorator)
    return condition is not None and fixed_truth(unit, condition.test) is condition.runs_if


def _to_fix_in_this_pass(unit: PyUnit, guards: dict[Located, Fix | Refusal]) -> set[Located]:
    """Return the guards whose fixes need not wait for that of another."""
    fixable = {guard for guard, outcome in guards.items() if isinstance(outcome, Fix)}
    outermost = {guard for guard in fixable if fixable.isdisjoint(unit.around(guard))}
    # A flag that has become a constant no longer shows what it checked, so its readers go first.
    setting_no_flag = {guard for guard in outermost if not _sets_a_flag(guard)}
    return setting_no_flag or outermost


def _sets_a_flag(guard: ast.AST) -> bool:
    """Tell whether a guard has a statement that assigns or returns True or False."""
    for node in ast.walk(guard):
        match node:
            case ast.Assign(value=ast.Constant(bool())) | ast.Return(ast.Constant(bool())):
                return True
    return False


def _span_to_report(unit: PyUnit, guard: Located) -> Span:
    if isinstance(guard, ast.If | ast.IfExp):
        return unit.span(guard.test)
    if isinstance(guard, ast.Try):
        return unit.span(guard.body[0])
    return unit.span(guard)


def _may_remove_import(unit: PyUnit, alias: ast.alias, unread: set[str]) -> bool:
    """Tell whether an import is there only for its name, not for an effect such as a patch."""
    module_name = unit.names.module_of(alias)
    if _is_without_effect(unit, unit.names.loaded(alias)):
        is_special = alias.name == "*" or module_name == "__future__"
        return not is_special and not _may_load_for_others(unit, unit.names.loaded(alias))
    statement = unit.parent[alias]
    if not isinstance(statement, ast.ImportFrom) or unit.modules.find(unit.names.loaded(alias)):
        return False
    if any(bound_name(other) not in unread for other in statement.names):
        return True  # the module is still imported for that one
    module = unit.module(module_name)
    return module is not None and _only_defines_names(module)


def _may_load_for_others(unit: PyUnit, name: str) -> bool:
    """Tell whether another module uses a submodule of the dotted `name`, and does not import it."""
    submodule = ".".join(name.split(".")[:2])
    if "." not in submodule:
        return False
    for sighting in unit.modules.mentions(submodule):
        summary = unit.modules.summary_of(sighting.path)
        if summary and not any(is_under(loaded, submodule) for loaded in summary.imports):
            return True
    return False


def _is_without_effect(unit: PyUnit, name: str) -> bool:
    return name.partition(".")[0] in _WITHOUT_EFFECT and not unit.modules.is_of_the_project(name)


def _only_defines_names(module: PyUnit) -> bool:
    """Tell whether importing a module does no more than to work out flags and define functions."""
    for node in module.parent:
        if isinstance(node, ast.expr | ast.alias) and not runs_at_import(module, node):
            continue
        match node:
            case ast.alias():
                name = module.names.loaded(node)
                if not _is_without_effect(module, name) and not is_under(name, "torch"):
                    return False
            case ast.Call(callee) if not _works_out_a_flag(module, callee):
                return False
            case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store()):
                return False
            case ast.ClassDef() | ast.FunctionDef(decorator_list=[_, *_]):
                return False
    return True


def _works_out_a_flag(module: PyUnit, callee: ast.expr) -> bool:
    """Tell whether a callee is one of those that take a version apart, or ask about a name."""
    name = module.names.qualified(callee) or ""
    return is_under(name, "packaging") or last_name(callee) in _READ_VERSIONS
