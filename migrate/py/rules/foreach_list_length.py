"""foreach ops raise on an empty list, and on lists of unequal length."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.py.arguments import passed
from migrate.py.foreach_calls import known_calls
from migrate.py.unit import PyUnit


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in known_calls(unit):
        values = (each.value for each in passed(call.node))
        lists = [
            each
            for each in values
            if isinstance(each, ast.List | ast.Tuple)
            and not any(isinstance(item, ast.Starred) for item in each.elts)
        ]
        if empty := [each for each in lists if not each.elts]:
            yield call.finding(empty[0], f"foreach {call.op} raises on an empty list")
        elif unequal := [each for each in lists if len(each.elts) != len(lists[0].elts)]:
            lengths = f"{len(lists[0].elts)} and {len(unequal[0].elts)}"
            yield call.finding(unequal[0], f"foreach {call.op} gets lists of {lengths} items")
