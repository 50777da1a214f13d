"""Code whose result torch has changed silently, and that is too common to report on sight.

Such a place is a "suspect". It gets a finding only while `repair --run` has it on trial, as a
failing test has run it, and afterwards if its old result has cured that test.
"""

import ast
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from migrate.core.finding import Refusal
from migrate.core.types import TENSOR
from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.py.behaviour.calls import call_given, name_called, operator_calls
from migrate.py.behaviour.changes import Change, Effect
from migrate.py.behaviour.defaults import (
    REFUSED_BY_A_DISTRIBUTION,
    checking_distributions,
    without_validation,
)
from migrate.py.behaviour.receivers import unless_others_come
from migrate.py.behaviour.training import bare_zeroings, zeroing_as_before
from migrate.py.editing.recipes.new_code import Helper, Rewrite, code
from migrate.py.model.observed import is_on_trial
from migrate.py.model.types.questions import is_instance
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Import

_NAMES_AN_OPTIMIZER = re.compile("opt|adam|sgd", re.IGNORECASE)
_MH_CAME = TorchVersion(1, 11)

_FULL_SOLVE = "_cholesky_solve_full_grad"
# It gives the same on every release, as `tril` keeps torch's own gradient from the other triangle.
_FULL_SOLVE_CODE = f'''\
def {_FULL_SOLVE}(rhs, factor, upper=False):
\t"""cholesky_solve, with a gradient for both triangles, as before torch 2.16."""
\tif not factor.requires_grad:
\t\treturn rhs.cholesky_solve(factor, upper)
\tfull = factor.mH if upper else factor
\tlower = full.tril()
\tsolution = rhs.cholesky_solve(lower)
\t# These zeros change no value. They carry the gradient to the other triangle.
\tzeros = (full - full.detach()).triu(1)
\tchange = zeros @ (lower.mH @ solution) + lower @ (zeros.mH @ solution)
\treturn solution - change.cholesky_solve(lower)'''


class Suspicion(NamedTuple):
    """One silent change of torch, and the code that it may affect."""

    word: bytes  # a file without it has no suspect
    find: Callable[[PyUnit], Iterator[ast.expr]]  # asks nothing about other files
    change_at: Callable[[PyUnit, ast.expr], Change | None]  # None if it cannot be affected
    error: str = ""  # a pattern for the message of an error that it causes; "" for a wrong result


def changes_on_trial(unit: PyUnit) -> Iterator[Change]:
    """Yield the change at each suspect whose old result a run wants."""
    if not unit.context.observations.on_trial:
        return
    for suspicion in SUSPICIONS:
        for suspect in suspicion.find(unit):
            if not is_on_trial(unit, suspect):
                continue
            if change := suspicion.change_at(unit, suspect):
                yield change


def _kept_steps(unit: PyUnit) -> Iterator[ast.expr]:
    """Yield each read like `state[p]["step"]` whose value is kept for later."""
    for subscript in unit.nodes(ast.Subscript):
        match subscript:
            case ast.Subscript(container, ast.Constant("step"), ast.Load()):
                is_kept = isinstance(unit.parent[subscript], ast.Assign | ast.Return)
                is_listed = name_called(call_given(unit, subscript)) == "append"
                if (is_kept or is_listed) and b"state" in unit.source(container):
                    yield subscript


def _step_as_a_number(unit: PyUnit, step: ast.expr) -> Change | None:
    rewrite = Rewrite(step, code("int(step)", step=step))
    outcome = unless_others_come(unit, rewrite, step, lambda seen: seen.name == TENSOR)
    if isinstance(outcome, Refusal):  # such as the int of the project's own optimizer
        return None
    problem = 'an optimizer\'s "step" is a tensor since torch 1.12, which later steps change'
    rewrite = rewrite.assuming("the count of steps is wanted as a number")
    return Change(step, Effect.DIFFERS, "1.12", problem, "call int() on it", rewrite)


def _shared_states(unit: PyUnit) -> Iterator[ast.expr]:
    """Yield each `optimizer.load_state_dict(state)` whose state something else may hold too."""
    for member in unit.attributes_named("load_state_dict"):
        call = unit.call_of(member)
        if call is None or len(call.args) != 1 or isinstance(call.args[0], ast.Starred):
            continue
        (state,) = call.args
        is_a_new_copy = isinstance(state, ast.Call) and name_called(state) in ("load", "deepcopy")
        if not is_a_new_copy and _NAMES_AN_OPTIMIZER.search(ast.unparse(member.value)):
            yield call


def _state_copied(unit: PyUnit, call: ast.expr) -> Change | None:
    assert isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
    if is_instance(unit, call.func.value, "torch.nn.Module"):
        return None
    (state,) = call.args
    rewrite = Rewrite(state, code("copy.deepcopy(state)", state=state))
    rewrite = rewrite.assuming("the optimizer is meant to have a copy of the state")
    problem = "since torch 2.1 an optimizer shares the tensors of the state that it loads"
    return Change(call, Effect.DIFFERS, "2.1", problem, "pass copy.deepcopy(state)", rewrite)


def _cholesky_solves(unit: PyUnit) -> Iterator[ast.expr]:
    for member in unit.attributes_named("cholesky_solve"):
        call = unit.call_of(member)
        function = unit.function_around(member)
        if call and not (function and function.name == _FULL_SOLVE):
            yield call


def _solve_with_full_gradient(unit: PyUnit, node: ast.expr) -> Change | None:
    for call in operator_calls(unit, "cholesky_solve", is_name_telling=True):
        if call.node is node:
            break
    else:
        return None
    rhs = call.operand
    factor = call.argument("input2")
    anchor = _last_opening_import(unit)
    rewrite: Rewrite | Refusal
    needs = ANY_TORCH
    if rhs is None or factor is None or not call.lacks("out"):
        rewrite = Refusal("it has arguments that the new code cannot take")
    elif anchor is None:
        rewrite = Refusal("the file opens with no import, after which a function could go")
    else:
        keywords = []
        if upper := call.argument("upper"):
            keywords.append(ast.keyword("upper", upper))
        new = ast.Call(code(_FULL_SOLVE), [rhs, factor], keywords)
        condition = "the factor is triangular, and both its triangles are to get a gradient"
        helper = Helper(_FULL_SOLVE_CODE, anchor)
        rewrite = Rewrite(node, new, (condition,), call=call.node, helper=helper)
        needs = _MH_CAME
    problem = "since torch 2.16 cholesky_solve gives no gradient to the triangle that it ignores"
    advice = "expect zeros there, or add the old gradient"
    return Change(node, Effect.DIFFERS, "2.16", problem, advice, rewrite, needs=needs)


def _last_opening_import(unit: PyUnit) -> ast.stmt | None:
    """Return the last of the imports that follow the module's docstring, or None if none does."""
    last = None
    for statement in unit.root.body:
        if isinstance(statement, Import):
            last = statement
        elif last or not isinstance(statement, ast.Expr | ast.Assign):
            break
    return last


# In the order of their trials. The rarer the code, the likelier that it is the cause.
SUSPICIONS = (
    Suspicion(
        b"distributions", checking_distributions, without_validation, REFUSED_BY_A_DISTRIBUTION
    ),
    Suspicion(b"cholesky_solve", _cholesky_solves, _solve_with_full_gradient),
    Suspicion(b"step", _kept_steps, _step_as_a_number),
    Suspicion(b"load_state_dict", _shared_states, _state_copied),
    Suspicion(b"zero_grad", bare_zeroings, zeroing_as_before),
)
