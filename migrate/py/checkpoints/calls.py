"""The calls of `torch.load` and `torch.save` in a file, and their arguments."""

import ast

from migrate.project.unit import per_unit
from migrate.py.model.binding import bind
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import uses_of
from migrate.releases import index
from migrate.releases.sets import NEWEST

LOAD = "torch.load"
SAVE = "torch.save"
ZIP_FORMAT = "_use_new_zipfile_serialization"


@per_unit
def calls_of(unit: PyUnit, function: str) -> list[ast.Call]:
    """Return the calls of LOAD or of SAVE, in the order of the text."""
    names = (function, function.replace("torch.", "torch.serialization."))
    calls = []
    for use in uses_of(unit):
        call = unit.call_of(use.node)
        if call and use.name in names:
            calls.append(call)
    return calls


def arguments_by_name(call: ast.Call, function: str) -> dict[str, ast.expr]:
    """Return the arguments of a call of LOAD or of SAVE, by the names of their parameters."""
    return bind(call, index.signatures(function, NEWEST)[0]).given


def is_false(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is False
