"""What the code does with the result of a `torch.load`, which shows what the file has to hold."""

import ast
from collections import Counter, OrderedDict
from typing import NamedTuple

from migrate.py.model.unit import PyUnit
from migrate.py.model.values import reaching_bindings
from migrate.py.syntax.tree import last_name
from migrate.releases import index

_PLAIN_CLASSES = (OrderedDict, Counter, list, tuple, set, str, bytes, int, float, complex)
_STILL_THE_SAME = ("to", "cuda", "cpu", "float", "half", "double")  # on a tensor or a module
_MAY_BE_SKIPPED = ast.If | ast.IfExp | ast.BoolOp | ast.Try | ast.While | ast.Match


class Usage(NamedTuple):
    """How the result of one load is used."""

    as_object: ast.expr | None  # code such as `net.eval` that no plain value allows
    keys: frozenset[str]  # those that it is indexed with
    is_state_dict: bool  # it goes to `load_state_dict` as it is


def usage_of(unit: PyUnit, load: ast.Call) -> Usage:
    """Return what the code does with the result of a load, and with the items of that."""
    wholes = _holders(unit, load)
    keys = set()
    parts = list(wholes)
    for whole in wholes:
        match unit.parent[whole]:
            case ast.Subscript(owner, ast.Constant(key), ast.Load()) as item if owner is whole:
                parts += _holders(unit, item)
                if isinstance(key, str):
                    keys.add(key)
    is_state_dict = any(_goes_to_load_state_dict(unit, whole) for whole in wholes)
    for part in parts:
        proof = _use_as_object(unit, part)
        if proof and not _may_be_skipped(unit, proof, load):
            return Usage(proof, frozenset(keys), is_state_dict)
    return Usage(None, frozenset(keys), is_state_dict)


def _holders(unit: PyUnit, value: ast.expr) -> list[ast.expr]:
    """Return `value`, and the expressions after it that can only be it, if on another device."""
    holders = []
    pending = [value]
    while pending:
        holder = pending.pop()
        if holder in holders:  # a loop can lead back to it
            continue
        holders.append(holder)
        match unit.parent[holder]:
            case ast.Assign([ast.Name() as variable], assigned) if assigned is holder:
                for read in unit.names.loads_of(variable.id, variable):
                    if reaching_bindings(unit, read) == [variable]:
                        pending.append(read)
            case ast.Attribute(attr=method) as member if method in _STILL_THE_SAME:
                if call := unit.call_of(member):
                    pending.append(call)
    return holders


def _goes_to_load_state_dict(unit: PyUnit, node: ast.expr) -> bool:
    call = unit.parent[node]
    return isinstance(call, ast.Call) and last_name(call.func) == "load_state_dict"


def _use_as_object(unit: PyUnit, node: ast.expr) -> ast.expr | None:
    """Return the code around `node` that calls it, or reads what no plain value has."""
    parent = unit.parent[node]
    if isinstance(parent, ast.Attribute) and isinstance(parent.ctx, ast.Load):
        return None if _may_be_of_a_plain_value(unit, parent.attr) else parent
    return unit.call_of(node)


def _may_be_of_a_plain_value(unit: PyUnit, attribute: str) -> bool:
    """Tell whether a tensor, a dict or another plain value may have this attribute."""
    if any(hasattr(plain, attribute) for plain in _PLAIN_CLASSES):
        return True
    if attribute.startswith(("_", "iter", "has_key")):  # `_metadata`, or Python 2's methods
        return True
    if index.name(f"torch.Tensor.{attribute}").present:
        return True
    # A tensor is saved with whatever attributes it was given, but a method is none of those.
    is_a_method = index.name(f"torch.nn.Module.{attribute}").present
    return not is_a_method and any(
        isinstance(node.ctx, ast.Store) and not _is_on_self(node)
        for node in unit.attributes_named(attribute)
    )


def _is_on_self(attribute: ast.Attribute) -> bool:
    return last_name(attribute.value) == "self"


def _may_be_skipped(unit: PyUnit, use: ast.expr, load: ast.Call) -> bool:
    """Tell whether a test stands between a load and a use, so that a plain file may do."""
    statement = unit.statement_of(load)
    for ancestor in unit.around(use):
        if unit.is_within(load, ancestor) and ancestor is not unit.parent[use]:
            break
        if isinstance(ancestor, _MAY_BE_SKIPPED):
            return True
    block, place = unit.place_of(statement)
    for later in block[place + 1 :]:
        if unit.is_within(use, later):
            break
        if isinstance(later, ast.If) and _can_leave(later):
            return True
    return False


def _can_leave(statement: ast.If) -> bool:
    return any(
        isinstance(node, ast.Return | ast.Continue | ast.Break) for node in ast.walk(statement)
    )
