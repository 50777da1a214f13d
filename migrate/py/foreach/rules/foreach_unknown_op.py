"""A foreach op that torch does not have, or that a release which reaches the call does not."""

from collections.abc import Iterator
from difflib import get_close_matches

from migrate.core.finding import Finding
from migrate.py.foreach.calls import PUBLIC, every_call
from migrate.py.model.reach.control_flow import never_runs
from migrate.py.model.reach.guarded_uses import level_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import replaced_names
from migrate.releases.foreach import PRIVATE_ONLY, SIGNATURES
from migrate.releases.reach import supported
from migrate.releases.sets import EVERY
from migrate.releases.twins import presence


def find(unit: PyUnit) -> Iterator[Finding]:
    for call in every_call(unit):
        name, target = unit.names.qualified(call.node.func) or "", unit.context.target
        if not name.startswith("torch.") or {name, PUBLIC} & replaced_names(unit):
            continue
        if call.op in SIGNATURES or (call.op in PRIVATE_ONLY and not call.is_public):
            present, lacking = presence(name)
            shown = PUBLIC if call.is_public else name
            oldest = min(supported(target))
            message = f"{shown} needs torch {min(present)}, and the project supports {oldest}"
        else:
            close = get_close_matches(call.op, SIGNATURES, n=1, cutoff=0.75)
            lacking, advice = EVERY, f"; did you mean {close[0]}?" if close else ""
            message = (
                f"torch has no {'public ' * (call.op in PRIVATE_ONLY)}foreach op {call.op}{advice}"
            )
        level = level_of(unit, call.node.func, name, lacking)
        if level is not None and not never_runs(unit, call.node):
            yield call.finding(call.node.func, message, level=level)
