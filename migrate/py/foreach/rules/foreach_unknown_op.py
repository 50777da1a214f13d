"""A foreach op that torch does not have, or that a release which reaches the call does not."""

from collections.abc import Iterator
from difflib import get_close_matches

from migrate.core.finding import Finding
from migrate.py.foreach.calls import PUBLIC, ForeachCall, every_call
from migrate.py.model.reach.control_flow import never_runs
from migrate.py.model.reach.guarded_uses import level_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import replaced_names
from migrate.releases.foreach import PRIVATE_ONLY, SIGNATURES
from migrate.releases.reach import supported
from migrate.releases.replacements import presence
from migrate.releases.sets import EVERY


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in every_call(unit):
        name = unit.names.qualified(call.node.func) or ""
        if not name.startswith("torch."):
            continue
        exists = call.op in SIGNATURES or (call.op in PRIVATE_ONLY and not call.is_public)
        lacking = presence(name).absent if exists else EVERY
        level = level_of(unit, call.node.func, name, lacking)
        if level is None or never_runs(unit, call.node) or {name, PUBLIC} & replaced_names(unit):
            continue
        message = _too_new(unit, call, name) if exists else _no_such_op(call.op)
        yield call.finding(call.node.func, message, level=level)


def _too_new(unit: PyUnit, call: ForeachCall, name: str) -> str:
    shown = PUBLIC if call.is_public else name
    first = min(presence(name).present)
    oldest = min(supported(unit.context.target))
    return f"{shown} needs torch {first}, and the project supports {oldest}"


def _no_such_op(op: str) -> str:
    kind = "public foreach op" if op in PRIVATE_ONLY else "foreach op"
    message = f"torch has no {kind} {op}"
    if close := get_close_matches(op, SIGNATURES, n=1, cutoff=0.75):
        message += f"; did you mean {close[0]}?"
    return message
