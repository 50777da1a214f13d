"""How the arguments of a private foreach call are passed to its public twin."""

import ast
from dataclasses import dataclass

from migrate.py.foreach_ops import Signature


@dataclass(frozen=True)
class Passed:
    value: ast.expr
    keyword: str | None


@dataclass(frozen=True)
class Plan:
    old: list[Passed]
    new: list[Passed]
    add_alpha: bool = False

    @property
    def is_rename_only(self) -> bool:
        return self.old == self.new and not self.add_alpha


def passed(call: ast.Call) -> list[Passed]:
    """The arguments in the order in which they are written."""
    arguments = [Passed(value, None) for value in call.args]
    arguments += [Passed(each.value, each.arg) for each in call.keywords]
    return sorted(arguments, key=lambda each: (each.value.lineno, each.value.col_offset))


def plan(call: ast.Call, signature: Signature) -> Plan | str:
    """The public form of the arguments, or the reason why there is no certain one."""
    old = passed(call)
    if any(each.arg is None for each in call.keywords):
        return "**kwargs may hold parameter names that torch.foreach does not take"
    if any(isinstance(each, ast.Starred) for each in call.args):
        stays = all(each.arg in signature.keyword_only for each in call.keywords)
        if signature.options or not stays:
            return "*args hides which parameter each argument fills"
        return Plan(old, old)

    parameters = [*signature.operands, *signature.options, *([k] for k in signature.keyword_only)]
    if len(call.args) > len(signature.operands) + len(signature.options):
        return "the call has more positional arguments than the function takes"
    filled: dict[int, ast.expr] = {}
    for position, argument in enumerate(old):
        if argument.keyword:
            matches = (at for at, names in enumerate(parameters) if argument.keyword in names)
            if (position := next(matches, -1)) < 0:
                return f"{argument.keyword}= has no known counterpart in torch.foreach"
        if position in filled:
            return f"{argument.keyword}= repeats another argument"
        filled[position] = argument.value
    count = len(signature.operands)
    if not filled.keys() >= set(range(count)):
        return "the call lacks a required argument"

    new = [Passed(filled[at], None) for at in range(count)]
    new += [Passed(value, parameters[at][0]) for at, value in filled.items() if at >= count]
    keywords = {each.keyword: each.value for each in old if each.keyword}
    add_alpha = (
        signature.needs_alpha in keywords
        and "alpha" not in keywords
        and not isinstance(keywords[signature.needs_alpha], ast.List | ast.ListComp | ast.Tuple)
    )
    return Plan(old, new, add_alpha)
