"""An argument for a parameter that torch has removed."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Refusal
from migrate.core.version import ANY_TORCH
from migrate.py.api.breaks import Break, Kind, breaks
from migrate.py.editing.arguments import Passed, Plan, compared, passed
from migrate.py.editing.calls import quoted, rearrange
from migrate.py.editing.flattening import flattened
from migrate.py.model.needs import Need, every_need, passed_keywords
from migrate.py.model.reach.control_flow import reach
from migrate.py.model.unit import PyUnit
from migrate.releases import index
from migrate.releases.keywords import Keyword, removed_keyword
from migrate.releases.reach import unbroken_since


def find(unit: PyUnit) -> Iterator[Finding]:
    for found in (one for one in breaks(unit, Kind.GONE) if one.need.keyword):
        message = f"{found.shown} was removed in torch {found.where.removal(found.release)}"
        if row := _row(found.need):
            yield found.finding(unit, f"{message}; {row.advice}", _fix(unit, found, row))
        else:
            yield found.finding(unit, message)


def invariant(unit: PyUnit) -> object:
    plans = {need.node: plan for need in every_need(unit) if (plan := _plan(need))}

    def reduce(node: ast.AST) -> list[object] | None:
        if not isinstance(node, ast.Call):
            return None
        return [node.func, *compared(plans[node].new if node in plans else passed(node))]

    return flattened(unit, reduce)


def _row(need: Need) -> Keyword | None:
    row = removed_keyword(need.name)
    return row if row and row.keyword == need.keyword else None


def _plan(need: Need) -> Plan | None:
    if not (row := _row(need)) or not isinstance(need.node, ast.Call):
        return None
    value, old = passed_keywords(need.name, need.node)[need.keyword], passed(need.node)
    if row.condition:
        runs_code = any(isinstance(part, ast.NamedExpr | ast.Call) for part in ast.walk(value))
        becomes = None if runs_code and not _is_a_lookup(value) else ""
    else:
        becomes = row.becomes.get(repr(value.value)) if isinstance(value, ast.Constant) else None
    if becomes is None:
        return None
    keyword, _, code = becomes.partition("=")
    new = (Passed(code, keyword) if argument.value is value else argument for argument in old)
    return Plan(old, [argument for argument in new if argument.value != ""])


def _is_a_lookup(value: ast.expr) -> bool:
    match value:
        case ast.Call(ast.Attribute(attr="get") | ast.Name("getattr" | "bool")):
            return True
    return False


def _fix(unit: PyUnit, found: Break, row: Keyword) -> Fix | None:
    plan, call = _plan(found.need), found.need.node
    if plan is None or not isinstance(call, ast.Call):
        return None
    first, new = ANY_TORCH, []
    for value, keyword in plan.new:
        if isinstance(value, str) and keyword:
            first = unbroken_since(index.keyword(found.name, keyword).present)
        new.append(Passed(quoted(unit, value) if isinstance(value, str) else value, keyword))
    if isinstance(edits := rearrange(unit, call, Plan(plan.old, new)), Refusal):
        return None
    return Fix.of(edits, reach(unit, call).floor_for(first), row.condition)
