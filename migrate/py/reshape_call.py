"""Moving a call's arguments. Most only gain or lose a keyword, which needs no import of libcst."""

import ast
import re

from migrate.core.edit import Edit
from migrate.py.arguments import Plan, keeps_evaluation_order
from migrate.py.unit import PyUnit

_KEYWORD = re.compile(rb"\w+[ \t]*=[ \t]*(?=[^\s\\#])")
_BEFORE_ARGUMENT = re.compile(rb"[\s)]*,\s*(?=[^\s\\#])")


def reshape(unit: PyUnit, call: ast.Call, plan: Plan) -> list[Edit] | None:
    """The edits, or None if a comment would be lost or parted from its argument."""
    edits = _in_place(unit, call, plan)
    if edits is None:
        from migrate.py.reshape_libcst import reshape_with_libcst

        return reshape_with_libcst(unit, call, plan)
    return edits


def _in_place(unit: PyUnit, call: ast.Call, plan: Plan) -> list[Edit] | None:
    if plan.add_alpha or [each.value for each in plan.old] != [each.value for each in plan.new]:
        return None
    keywords = {each.value: each for each in call.keywords}
    edits = []
    for at, (old, new) in enumerate(zip(plan.old, plan.new, strict=True)):
        if old.keyword == new.keyword:
            continue
        if old.keyword:
            found = _KEYWORD.match(unit.text, unit.span(keywords[old.value]).start)
        else:
            found = _BEFORE_ARGUMENT.match(unit.text, unit.span(plan.old[at - 1].value).end)
        if found is None or isinstance(new.value, ast.NamedExpr):
            return None
        if not old.keyword:
            edits.append(Edit.insert(found.end(), f"{new.keyword}=".encode()))
        elif new.keyword:
            edits.append(
                Edit(found.start(), found.start() + len(old.keyword), new.keyword.encode())
            )
        else:
            edits.append(Edit.delete(*found.span()))
    return edits


def rearrange(unit: PyUnit, call: ast.Call, plan: Plan) -> list[Edit] | str:
    """The edits that pass the arguments as `plan` says, or why they cannot move."""
    if plan.is_rename_only:
        return []
    if not keeps_evaluation_order(unit, plan):
        return "putting the arguments in order would change the order in which they run"
    edits = reshape(unit, call, plan)
    return "moving the arguments would displace a comment" if edits is None else edits
