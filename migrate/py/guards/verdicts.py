"""The tests, and the `try` statements, that go one way on every torch from the floor on."""

import ast
import re

from migrate.project.unit import per_unit
from migrate.py.model.reach import exceptions
from migrate.py.model.reach.conditions import settled
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import replaced_names
from migrate.py.model.values import functions_named, is_changed_in_place
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Import, last_name
from migrate.releases import index
from migrate.releases.sets import NEWEST, NONE, Releases, since
from migrate.releases.toolchains import depends_on_the_build
from migrate.releases.twins import presence

_ONLY_ASKS = re.compile(r"_?(?:is|has)_\w+|isinstance|issubclass|hasattr|callable|len")
_RUNS_IF = {"skipif": False, "skipIf": False, "skipUnless": True}


def releases(unit: PyUnit) -> Releases:
    """A ceiling is left out, as the next release of the project may lift it."""
    floor = unit.context.target.floor
    return since(min(floor.version, NEWEST)) if floor else NONE


@per_unit
def verdict(unit: PyUnit, test: ast.expr) -> bool | None:
    """The truth of a test that need not be made any more."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return None if (inner := verdict(unit, operand)) is None else not inner
        case ast.BoolOp(joint, operands):
            deciding = isinstance(joint, ast.Or)
            answers = [verdict(unit, operand) for operand in operands]
            if deciding not in answers:
                return None if None in answers else not deciding
            before = zip(operands, answers[: answers.index(deciding)], strict=False)
            unknown = (operand for operand, answer in before if answer is None)
            return deciding if all(only_asks(unit, operand) for operand in unknown) else None
    return _of_one_check(unit, test)


@per_unit
def succeeds(unit: PyUnit, statement: ast.Try) -> bool | None:
    """Whether a body that only gets names from torch always does so, or always fails at once."""
    wanted = [_names_got(unit, line) for line in statement.body]
    names = [name for line in wanted for name in line or ()]
    if statement.finalbody or None in wanted or not names or not releases(unit):
        return None
    if exceptions.is_about_having_torch(unit, statement) or replaced_names(unit) & {*names}:
        return None
    if all(presence(name).present >= releases(unit) for name in names):
        was_a_guard = any(presence(name).absent for name in names)
        return True if was_a_guard and not any(map(_may_be_missing, names)) else None
    first, handler = statement.body[0], statement.handlers[0]
    failure = "ImportError" if isinstance(first, Import) else "AttributeError"
    is_taken = exceptions.caught_by(handler, statement.body).stops(failure) and not handler.name
    raises_again = any(isinstance(node, ast.Raise) and not node.exc for node in ast.walk(handler))
    fails = wanted[0] and presence(names[0]).absent >= releases(unit)
    return False if fails and is_taken and not raises_again else None


def is_hollow(unit: PyUnit, statement: ast.If) -> bool:
    """Whether all that it does is to lead to a dead branch, so that only `pass` would be left."""
    match statement:
        case ast.If(test, [ast.If(orelse=[]) as inner], []) if only_asks(unit, test):
            return verdict(unit, inner.test) is False or is_hollow(unit, inner)
    return False


def skip_test(mark: ast.expr) -> tuple[ast.expr, bool] | None:
    """The condition of a decorator that skips a test, and the truth that lets the test run."""
    match mark:
        case ast.Call(function, [condition, *_]) if last_name(function) in _RUNS_IF:
            return condition, _RUNS_IF[last_name(function)]
    return None


def _of_one_check(unit: PyUnit, test: ast.expr) -> bool | None:
    if not releases(unit) or not (found := settled(unit, test, releases(unit))):
        return None
    is_patched = not replaced_names(unit).isdisjoint(
        name for name in found.probed if presence(name).absent >= releases(unit)
    )
    if is_patched or any(map(_may_be_missing, found.probed)):
        return None
    for node in ast.walk(test):
        is_an_option = isinstance(node, ast.Name | ast.Attribute) and _may_be_set(unit, node)
        if is_an_option or isinstance(node, ast.NamedExpr) or _is_an_entry(node):
            return None
    return found.truth


def _is_an_entry(node: ast.AST) -> bool:
    """Of a dict, which any code that has the dict can change."""
    match node:
        case ast.Subscript(slice=ast.Constant(str())) | ast.Attribute(attr="get"):
            return True
    return False


def _may_be_missing(name: str) -> bool:
    """From another build, or from a torch to come."""
    return depends_on_the_build(name) or NEWEST in index.deprecated(name)


def _may_be_set(unit: PyUnit, node: ast.Name | ast.Attribute) -> bool:
    """Whether it is a flag that only starts out as a check of torch."""
    name = unit.names.qualified(node) or ""
    if name.startswith("builtins.") or is_under(name, "torch"):
        return False
    if isinstance(node, ast.Name) and is_changed_in_place(unit, node):
        return True
    if isinstance(node, ast.Name) and unit.names.owner(node.id, node) is not unit.root:
        return node.id in ("self", "cls")
    return unit.modules.stores_attribute(last_name(node))


def only_asks(unit: PyUnit, test: ast.expr) -> bool:
    return all(
        _ONLY_ASKS.fullmatch(last_name(node.func)) and not _acts(unit, node.func)
        if isinstance(node, ast.Call)
        else not isinstance(node, ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom)
        for node in ast.walk(test)
    )


def _acts(unit: PyUnit, callee: ast.expr) -> bool:
    """Whether it is a function of the project that, for all its name, does more than answer."""
    module, _, last = (unit.names.qualified(callee) or "").rpartition(".")
    other = unit.module(module) if module and not is_under(module, "torch") else None
    functions = other.names.global_bindings(last) if other else functions_named(unit, callee)
    return any(
        isinstance(node, ast.Global | ast.Raise)
        or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Call))
        for function in functions
        for node in ast.walk(function)
    )


def _names_got(unit: PyUnit, line: ast.stmt) -> list[str] | None:
    """None if the statement does more than to get names from torch, or to set a flag."""
    match line:
        case ast.Import(aliases) | ast.ImportFrom(names=aliases):
            names = [unit.names.loaded(alias) for alias in aliases]
        case ast.Assign([ast.Name()], ast.Constant()):
            return []
        case ast.Assign([ast.Name()], ast.Attribute() as chain) | ast.Expr(
            ast.Attribute() as chain
        ):
            names = [unit.names.qualified(chain) or ""]
        case _:
            return None
    return names if all(is_under(name, "torch") for name in names) else None
