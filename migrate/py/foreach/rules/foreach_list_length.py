"""foreach ops raise on an empty list, and on lists of unequal length."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.py.editing.arguments import passed
from migrate.py.foreach.calls import known_calls
from migrate.py.model.unit import PyUnit


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in known_calls(unit):
        values = (value for value, _ in passed(call.node))
        lists = [
            value
            for value in values
            if isinstance(value, ast.List | ast.Tuple)
            and not any(isinstance(item, ast.Starred) for item in value.elts)
        ]
        if empty := [items for items in lists if not items.elts]:
            yield call.finding(empty[0], f"foreach {call.op} raises on an empty list")
        elif unequal := [items for items in lists if len(items.elts) != len(lists[0].elts)]:
            lengths = f"{len(lists[0].elts)} and {len(unequal[0].elts)}"
            yield call.finding(unequal[0], f"foreach {call.op} gets lists of {lengths} items")
