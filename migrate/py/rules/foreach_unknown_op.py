"""A foreach op that torch does not have, or that the project's oldest torch does not."""

import ast
import re
from collections.abc import Iterator
from difflib import get_close_matches

from migrate.core.finding import Finding
from migrate.py import probes
from migrate.py.foreach_calls import ForeachCall, every_call
from migrate.py.foreach_ops import PRIVATE_ONLY, PRIVATE_PREFIX, PRIVATE_SINCE, SIGNATURES, SINCE
from migrate.py.unit import PyUnit, per_unit


def find(unit: PyUnit) -> Iterator[Finding]:
    floor = unit.context.target.floor
    for call in every_call(unit):
        exists = call.op in SIGNATURES or (call.op in PRIVATE_ONLY and not call.is_public)
        since = SINCE if call.is_public else PRIVATE_SINCE.get(call.op.rstrip("_"))
        if not exists:
            close = get_close_matches(call.op, SIGNATURES, n=1, cutoff=0.75)
            advice = f"; did you mean {close[0]}?" if close else ""
            message = (
                f"torch has no {'public ' * (call.op in PRIVATE_ONLY)}foreach op {call.op}{advice}"
            )
        elif floor and since and floor.version < since:
            name = "torch.foreach" if call.is_public else f"torch.{PRIVATE_PREFIX}{call.op}"
            message = f"{name} needs torch {since}, and the project supports {floor.version}"
        else:
            continue
        if not _is_guarded(unit, call):
            yield call.finding(call.node.func, message)


def _is_guarded(unit: PyUnit, call: ForeachCall) -> bool:
    """Generous, because a false error costs more here than a missed one."""
    attribute = "foreach" if call.is_public else PRIVATE_PREFIX + call.op
    if _file_checks_torch(unit, attribute, call.op):
        return True
    tests = (test for test, _ in probes.enclosing_tests(unit, call.node))
    words = (word for test in tests for word in probes.identifiers(test))
    if any(
        re.search(r"(?i:version|has_?\w*foreach|torch_)|hasattr|FOREACH", word) for word in words
    ):
        return True
    root = next(each for each in ast.walk(call.node.func) if isinstance(each, ast.Name))
    imports = (unit.names.parent[each] for each in unit.names.bindings(root.id, root))
    return probes.is_probed(unit, call.node, attribute) or any(
        isinstance(each, ast.ImportFrom) and probes.is_guarded_import(unit, each, attribute)
        for each in imports
    )


@per_unit
def _file_checks_torch(unit: PyUnit, *words: str) -> bool:
    lookups = (probes.looked_up_name(unit, node) for node in unit.nodes(ast.expr, *words))
    return any(isinstance(name, ast.Constant) and name.value in words for name in lookups) or bool(
        re.search(
            rb"torch\.__version__|(?i:torch_?(version|ge|lt))|torch\.foreach\b(?!\.)", unit.text
        )
    )
