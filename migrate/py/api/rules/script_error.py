"""Code that expects `torch.jit.Error`, which plain Python does not raise.

TorchScript turned every `raise` and every failed `assert` of a program into that one class.
"""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.py.api.unscripting import COMPILERS, SCRIPT_NAME
from migrate.py.editing.plans.invariant import PlannedTree
from migrate.py.editing.plans.steps import Plan, finding_with
from migrate.py.model.reach.control_flow import reach
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name, uses_of
from migrate.py.model.values import functions_named
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import identifiers, last_name
from migrate.releases.replacements import presence

_ERRORS = ("torch.jit.Error", "torch._C.JITException")
_CATCH_ALLS = frozenset({"Exception", "BaseException"})
_CONDITION = "the code is plain Python now, and an exception of its own is what was to be caught"


def find(unit: PyUnit) -> Iterator[Finding]:
    if _tests_torchscript(unit):
        return
    for use in uses_of(unit):
        if use.name not in _ERRORS or not isinstance(use.node, ast.expr):
            continue
        if reach(unit, use.node).newest(unit.context.target) not in presence(SCRIPT_NAME).absent:
            continue
        classes = use.node
        parent = unit.parent[classes]
        if isinstance(parent, ast.Tuple):
            classes = parent
        statement = _statement_that_catches(unit, classes)
        if statement is None or _compiles_a_program(unit, statement.body):
            continue
        missing = _raised_and_not_caught(unit, statement, classes)
        if not missing:
            continue
        level = Level.WARNING
        verb = "raises"
        if _may_catch_enough(unit, statement, classes):
            level = Level.NOTE
            verb = "may raise"
        message = (
            f"only TorchScript raises {use.name}, and plain Python {verb} "
            f"{' or '.join(missing)} in its place; catch that too"
        )
        yield finding_with(
            unit, use.node, message, _catch_also(unit, classes, missing), level, "use"
        )


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the fixes of `find` change the tree."""
    return PlannedTree(unit, find(unit))


def _tests_torchscript(unit: PyUnit) -> bool:
    """Tell whether the file is a test that compiles programs, whose calls stay as they are."""
    for use in uses_of(unit):
        if use.name in COMPILERS and unit.function_around(use.node):
            return unit.modules.is_a_test(unit.context.path)
    return False


def _statement_that_catches(unit: PyUnit, classes: ast.expr) -> ast.Try | ast.With | None:
    """Return the `try`, or the like of `with pytest.raises(...)`, that catches `classes`."""
    catcher = unit.parent[classes]
    statement = unit.statement_of(classes)
    if isinstance(catcher, ast.ExceptHandler) and isinstance(statement, ast.Try):
        return statement
    if isinstance(catcher, ast.Call) and isinstance(statement, ast.With):
        callee = last_name(catcher.func).lower()
        if "raises" in callee or callee == "suppress":
            return statement
    return None


def _compiles_a_program(unit: PyUnit, block: list[ast.stmt]) -> bool:
    """Tell whether a block calls TorchScript itself, so that the error may be the compiler's."""
    for call in _calls_in(block):
        name = resolved_name(unit, call.func) or ""
        if name in COMPILERS or is_under(name, "torch.jit") or last_name(call.func) == "script":
            return True
    return False


def _raised_and_not_caught(
    unit: PyUnit, statement: ast.Try | ast.With, classes: ast.expr
) -> list[str]:
    """Return the built-in exceptions that the statement's body now raises, and nothing catches."""
    caught = identifiers(classes)
    if isinstance(statement, ast.Try):
        for handler in statement.handlers:
            caught |= identifiers(handler.type) if handler.type else _CATCH_ALLS
    if caught & _CATCH_ALLS:
        return []
    if raised := _raised_by_callees(unit, statement.body):
        return sorted(raised - caught)
    # What is raised is not in sight. One who lists a class beside these has thought of plain code.
    has_a_plain_class = any(
        name.endswith("Error") and name not in ("Error", "RuntimeError") for name in caught
    )
    return [] if has_a_plain_class else ["AssertionError"]


def _may_catch_enough(unit: PyUnit, statement: ast.Try | ast.With, classes: ast.expr) -> bool:
    """Tell whether RuntimeError is caught too, and nothing shows that the body raises another.

    Under `repair --run` the command has failed, so that is never taken to be enough.
    """
    if unit.context.has_a_run or _raised_by_callees(unit, statement.body):
        return False
    return "RuntimeError" in identifiers(classes)


def _raised_by_callees(unit: PyUnit, block: list[ast.stmt]) -> set[str]:
    """Return the built-in exceptions in the file's own functions that a block leads to."""
    raised = set()
    pending = _calls_in(block)
    seen = set()
    while pending:
        for function in functions_named(unit, pending.pop().func):
            if function in seen:
                continue
            seen.add(function)
            pending.extend(_calls_in(function.body))
            for node in ast.walk(function):
                if name := _builtin_raised_by(unit, node):
                    raised.add(name)
    return raised


def _builtin_raised_by(unit: PyUnit, node: ast.AST) -> str | None:
    """Return the class that an `assert` or a `raise` raises, if it is one of Python's own."""
    match node:
        case ast.Assert():
            return "AssertionError"
        case ast.Raise(ast.Call(exception)) | ast.Raise(ast.Name() as exception):
            name = unit.names.qualified(exception) or ""
            if is_under(name, "builtins"):
                return last_name(exception)
    return None


def _calls_in(block: list[ast.stmt]) -> list[ast.Call]:
    calls = []
    for statement in block:
        calls += [node for node in ast.walk(statement) if isinstance(node, ast.Call)]
    return calls


def _catch_also(unit: PyUnit, classes: ast.expr, more: list[str]) -> Fix | Refusal:
    plan = Plan(unit)
    if isinstance(classes, ast.Tuple):
        plan.append_items(classes, more)
    else:
        plan.replace(classes, f"({{old}}, {', '.join(more)})", old=classes)
    return plan.finish(_CONDITION)
