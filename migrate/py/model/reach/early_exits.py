"""The releases that get past a statement, to the one after it.

A `return`, a `raise`, an `assert` or a `pytest.skip()` under a check of torch guards the rest of
its block. `Guards` holds the releases that get past. Two arguments go through all of this module:

    topics          the words by which a flag that cannot be evaluated counts as a guard
    return_goes_on  a `return` leads on to the code in question, as that of a test's `setUp` does
"""

import ast
import re
from collections.abc import Sequence

from migrate.core.version import TorchVersion
from migrate.project.unit import per_unit
from migrate.py.model.reach import exceptions
from migrate.py.model.reach.conditions import UNGUARDED, UNREACHABLE, Guards, Topics, guards_of_test
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, dotted, last_name
from migrate.releases.reach import Reach
from migrate.releases.replacements import presence
from migrate.releases.sets import EVERY, since

_EXITING_CALL = re.compile(r"((sys|os)\._?)?exit|pytest\.(skip|xfail|fail|exit)|self\.skipTest")
_EXITING_WORDS = ("exit", "skip", "fail", "skipTest")  # a quick first look at the callee's name


def guards_before(
    unit: PyUnit, statement: ast.stmt, topics: Topics, return_goes_on: bool = False
) -> Guards:
    """Return the releases that get from the start of a statement's block to that statement."""
    block, index = unit.place_of(statement)
    return _past_first(unit, block, index, topics, return_goes_on)


def guards_past_block(
    unit: PyUnit, block: Sequence[ast.stmt], topics: Topics, return_goes_on: bool = False
) -> Guards:
    """Return the releases that get from the start of a block to its end."""
    return _past_first(unit, block, len(block), topics, return_goes_on)


def _past_first(
    unit: PyUnit, block: Sequence[ast.stmt], count: int, topics: Topics, return_goes_on: bool
) -> Guards:
    """Return the releases that get past the first `count` statements of a block."""
    if count == 0:
        return UNGUARDED
    totals = _running_totals(unit, block[0], topics, return_goes_on)
    for statement in block[len(totals) - 1 : count]:
        totals.append(totals[-1].then(_past_statement(unit, statement, topics, return_goes_on)))
    return totals[count]


@per_unit
def _running_totals(
    unit: PyUnit, first: ast.stmt, topics: Topics, return_goes_on: bool
) -> list[Guards]:
    """Return the one list of the guards past 0, 1, 2... statements of the block that `first` opens.

    The caller extends it as far as it needs. So each statement is looked at once at most, however
    many uses of torch follow it.
    """
    return [UNGUARDED]


def _past_statement(
    unit: PyUnit, statement: ast.stmt, topics: Topics, return_goes_on: bool
) -> Guards:
    """Return the releases on which the code after a statement may run."""
    match statement:
        case ast.Expr(value=ast.Call() as call) | ast.Assign(value=ast.Call() as call):
            return _past_call(call)
        case ast.Return():
            return UNGUARDED if return_goes_on else UNREACHABLE
        case ast.Raise() | ast.Continue() | ast.Break():
            return UNREACHABLE
        # A test that fails at its assertion fails all the same, so that guards nothing.
        case ast.Assert(test) if not _is_in_a_test(unit, statement):
            return guards_of_test(unit, test, outcome=True, topics=topics)
        case ast.With(body=body) if not any(exceptions.catchers_around(unit, body[0])):
            return guards_past_block(unit, body, topics, return_goes_on)
        case ast.If():
            return _past_if(unit, statement, topics, return_goes_on)
        case ast.Try():
            return _past_try(unit, statement, topics, return_goes_on)
    return UNGUARDED


def _is_in_a_test(unit: PyUnit, statement: ast.stmt) -> bool:
    """Tell whether a statement stands in a function named like `test_a`."""
    scope = unit.names.scope_of(statement)
    return isinstance(scope, Function | ast.ClassDef) and scope.name.startswith("test")


def _past_if(unit: PyUnit, statement: ast.If, topics: Topics, return_goes_on: bool) -> Guards:
    """Return the releases that take some branch of an `if`, and get to that branch's end."""
    # The chain is unrolled and not recursed into, as `elif` can nest hundreds deep.
    chain = [statement]
    last_else = statement.orelse
    while len(last_else) == 1 and isinstance(last_else[0], ast.If):
        chain.append(last_else[0])
        last_else = last_else[0].orelse

    past_rest = guards_past_block(unit, last_else, topics, return_goes_on)
    for branch in reversed(chain):
        past_body = guards_past_block(unit, branch.body, topics, return_goes_on)
        if past_body == UNGUARDED and past_rest == UNGUARDED:
            continue  # both ways go on, so the test need not be evaluated
        if_true = guards_of_test(unit, branch.test, outcome=True, topics=topics)
        if_false = guards_of_test(unit, branch.test, outcome=False, topics=topics)
        past_rest = if_true.then(past_body).or_else(if_false.then(past_rest))
    return past_rest


def _past_try(unit: PyUnit, statement: ast.Try, topics: Topics, return_goes_on: bool) -> Guards:
    """Return the releases that get to the end of a `try`'s body, or of one of its handlers."""

    def past(block: list[ast.stmt]) -> Guards:
        return guards_past_block(unit, block, topics, return_goes_on)

    guards = past(statement.body).then(past(statement.orelse))
    handlers = statement.handlers
    if guards == UNGUARDED and all(past(handler.body) == UNGUARDED for handler in handlers):
        return UNGUARDED
    if exceptions.is_a_guard(unit, statement):
        guards = guards.then(Guards(exceptions.reach_without_failure(unit, statement.body)))
    for handler in handlers:
        into_handler = Guards(exceptions.handler_reach(unit, statement, handler))
        guards = guards.or_else(into_handler.then(past(handler.body)))
    return guards


def _past_call(call: ast.Call) -> Guards:
    """Return the releases that get past a call such as `sys.exit()` or `importorskip(...)`."""
    if not last_name(call.func).endswith(_EXITING_WORDS):
        return UNGUARDED
    callee = dotted(call.func)
    if callee == "pytest.importorskip":
        return _past_importorskip(call)
    if _EXITING_CALL.fullmatch(callee):
        return UNREACHABLE
    return UNGUARDED


def _past_importorskip(call: ast.Call) -> Guards:
    """Return the releases on which `pytest.importorskip(...)` does not skip."""
    match call.args, call.keywords:
        case [ast.Constant("torch")], [ast.keyword("minversion", ast.Constant(str(oldest)))]:
            if major_and_minor := re.match(r"\d+\.\d+", oldest):
                releases = since(TorchVersion.parse(major_and_minor[0]))
                return Guards(Reach(releases, releases))
        case [ast.Constant(str(module)), *_], _ if module.startswith("torch."):
            releases = EVERY - presence(module).absent
            return Guards(Reach(releases, releases), checked=frozenset({module}))
    return UNGUARDED
