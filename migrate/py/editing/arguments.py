"""How the arguments of a call are passed to the function that takes its place."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from migrate.core.finding import Refusal
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import position
from migrate.releases.signatures import Signature


class Passed(NamedTuple):
    value: ast.expr | str  # a string is code that the old call did not have
    keyword: str | None


@dataclass(frozen=True, eq=False)
class Plan:
    old: list[Passed]
    new: list[Passed]
    wrappers: Mapping[object, str] = field(default_factory=dict)  # a function to put a value in


def passed(call: ast.Call) -> list[Passed]:
    """The arguments in the order in which they are written."""
    keywords = {keyword.value: keyword.arg for keyword in call.keywords}
    return [
        Passed(value, keywords.get(value))
        for value in sorted((*call.args, *keywords), key=position)
    ]


def plan(call: ast.Call, signature: Signature, public: str = "torch.foreach") -> Plan | Refusal:
    """The arguments as the function `public` takes them, if there is one certain way."""
    old = passed(call)
    new = old if signature.passes_on else _rebound(call, signature, public)
    if isinstance(new, Refusal):
        return new
    keywords = {keyword: value for value, keyword in (*old, *new)}
    added = dict(signature.added)
    operand = keywords.get(signature.needs_alpha or "")
    if operand and not isinstance(operand, ast.List | ast.ListComp | ast.Tuple):
        added["alpha"] = "1"
    first = [Passed(signature.first, None)] if signature.first else []
    last = (Passed(code, keyword) for keyword, code in added.items() if keyword not in keywords)
    return Plan(old, [*first, *new, *last])


def _rebound(call: ast.Call, signature: Signature, public: str) -> list[Passed] | Refusal:
    """With the operands by position, and the options by keyword."""
    if any(keyword.arg is None for keyword in call.keywords):
        return Refusal(f"**kwargs may hold parameter names that {public} does not take")
    if any(isinstance(value, ast.Starred) for value in call.args):
        stays = all(keyword.arg in signature.keyword_only for keyword in call.keywords)
        hidden = Refusal("*args hides which parameter each argument fills")
        return passed(call) if stays and not signature.options else hidden

    parameters = [*signature.operands, *signature.options, *([k] for k in signature.keyword_only)]
    if len(call.args) > len(signature.operands) + len(signature.options):
        return Refusal("the call has more positional arguments than the function takes")
    filled: dict[int, ast.expr | str] = {}
    for index, (value, keyword) in enumerate(passed(call)):
        if keyword:
            matches = (at for at, names in enumerate(parameters) if keyword in names)
            if (index := next(matches, -1)) < 0:
                return Refusal(f"{keyword}= has no known counterpart in {public}")
        if index in filled:
            return Refusal(f"{keyword}= repeats another argument")
        filled[index] = value
    count = len(signature.operands)
    if not filled.keys() >= set(range(count)):
        return Refusal("the call lacks a required argument")

    new = [Passed(filled[at], None) for at in range(count)]
    for option, value in (
        (parameters[at][0], value) for at, value in filled.items() if at >= count
    ):
        if option not in signature.choices:
            new.append(Passed(value, option))
        elif (choice := signature.choices[option].get(str(getattr(value, "value", "")))) is None:
            return Refusal(
                f"{option}= is not a plain True or False, and {public} has no such option"
            )
        elif choice:
            keyword, _, code = choice.partition("=")
            new.append(Passed(code, keyword))
    return new


def keeps_evaluation_order(unit: PyUnit, arguments: Plan) -> bool:
    place = {value: at for at, (value, _) in enumerate(arguments.new)}
    values = (value for value, _ in arguments.old if isinstance(value, ast.expr) and value in place)
    return all(_commute(unit, a, b) for a, b in combinations(values, 2) if place[a] > place[b])


def compared(arguments: list[Passed]) -> list[object]:
    """The arguments as the self-check sees them."""
    return [
        [keyword, ast.parse(value, mode="eval").body if isinstance(value, str) else value]
        for value, keyword in arguments
    ]


def _commute(unit: PyUnit, first: ast.expr, second: ast.expr) -> bool:
    if _is_literal(first) or _is_literal(second):
        return True
    if isinstance(first, ast.Name) and isinstance(second, ast.Name):
        return True
    return _cannot_rebind(unit, first, second) or _cannot_rebind(unit, second, first)


def _cannot_rebind(unit: PyUnit, expression: ast.expr, name: ast.expr) -> bool:
    """Whether `name` is a local variable that running `expression` leaves as it is."""
    names = unit.names
    if not isinstance(name, ast.Name) or names.scope_of(name) is unit.root:
        return False
    bindings = names.bindings(name.id, name)
    is_local = all(names.scope_of(binding) is names.scope_of(name) for binding in bindings)
    return bool(bindings) and is_local and not any(unit.is_within(b, expression) for b in bindings)


def _is_literal(node: ast.expr) -> bool:
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)
