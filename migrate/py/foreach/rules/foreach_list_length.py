"""foreach ops raise on an empty list, and on lists of unequal length."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.py.editing.calls import arguments_of
from migrate.py.foreach.calls import known_calls
from migrate.py.model.unit import PyUnit


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in known_calls(unit):
        lists = _lists_of_known_length(call.node)
        empty = [items for items in lists if not items.elts]
        unequal = [items for items in lists if len(items.elts) != len(lists[0].elts)]
        if empty:
            yield call.finding(empty[0], f"foreach {call.op} raises on an empty list")
        elif unequal:
            lengths = f"{len(lists[0].elts)} and {len(unequal[0].elts)}"
            yield call.finding(unequal[0], f"foreach {call.op} gets lists of {lengths} items")


def _lists_of_known_length(call: ast.Call) -> list[ast.List | ast.Tuple]:
    lists = []
    for value, _ in arguments_of(call):
        if not isinstance(value, ast.List | ast.Tuple):
            continue
        if not any(isinstance(item, ast.Starred) for item in value.elts):
            lists.append(value)
    return lists
