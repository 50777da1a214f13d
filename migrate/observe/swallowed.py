"""Calls of removed functions and methods, whose errors a handler may swallow.

No such error is reported, so the observer would miss it. Instead it watches the start of the call:
the `x` of `x.cholesky()`, or the `torch` of `torch.cholesky(x)`. To get there is to fail.
"""

import ast
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from migrate.core.observations import Failure
from migrate.core.types import TENSOR, Type
from migrate.core.version import TorchVersion
from migrate.observe.records import Address, Incident, Line, Records
from migrate.observe.sources import Module, Sources, address_of
from migrate.py.model.reach.exceptions import Catcher, catchers_around
from migrate.py.model.types.classes import LOADER_ITERATOR
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import identifiers, root_of
from migrate.releases import index
from migrate.releases.recipes import recipes
from migrate.releases.replacements import presence, stubs
from migrate.releases.sets import NEWEST, NONE, Releases

_CALLED_MEMBER = re.compile(rb"\.\s*([A-Za-z_]\w*)\s*\(")
_OWNERS = (TENSOR, LOADER_ITERATOR)
_NEW_MODULES = ("linalg", "fft")


class RemovedCall(NamedTuple):
    callee: ast.Attribute
    function: str  # its dotted name; empty for a method, whose owner only a run can show

    @property
    def start(self) -> ast.expr:
        """The expression to watch."""
        return root_of(self.callee) if self.function else self.callee.value


def removed_calls(module: Module) -> list[RemovedCall]:
    """Return the calls in a module that may be of something that torch has removed."""
    names = {name.decode() for name in _CALLED_MEMBER.findall(module.text)}
    removed = sorted(name for name in names if _may_be_removed(name))
    if not removed or module.unit is None:
        return []
    unit = module.unit
    calls = []
    for name in removed:
        for callee in unit.attributes_named(name):
            function = unit.names.qualified(callee)
            if not unit.call_of(callee):
                continue
            if function is None:
                calls.append(RemovedCall(callee, ""))
            elif function in recipes() and any(catchers_around(unit, callee)):
                calls.append(RemovedCall(callee, function))
    return calls


def swallowed_errors(records: Records, sources: Sources) -> list[Incident]:
    """Return an error for each removed call that the run made, and that reported none."""
    if records.torch is None:
        return []
    seen: dict[tuple[Path, Address], list[Type]] = {}
    for sighting in records.sightings:
        seen.setdefault((sighting.path, sighting.node), []).append(sighting.type)
    reported = {(error.place.path, error.node.end) for error in records.errors if error.node}

    errors = []
    for module in sources:
        for call in removed_calls(module):
            assert module.unit is not None
            whole = address_of(module.unit.call_of(call.callee) or call.callee)
            ends = {(module.path, whole.end), (module.path, address_of(call.callee).end)}
            types = seen.get((module.path, address_of(call.start)), [])
            failure = _failure(call, types, min(records.torch, NEWEST))
            if failure and ends.isdisjoint(reported) and not _is_meant(module.unit, call, failure):
                place = Line(module.path, call.callee.end_lineno or call.callee.lineno)
                errors.append(
                    Incident(
                        failure,
                        is_of_torch=True,
                        is_warning=False,
                        place=place,
                        node=address_of(call.callee),
                    )
                )
    return errors


@cache
def _may_be_removed(member: str) -> bool:
    return any(NEWEST in _failing(f"{owner}.{member}") for owner in ("torch", *_OWNERS))


def _failing(name: str) -> Releases:
    """Return the releases on which a call fails, of a name that some release had."""
    if not presence(name).present:
        return NONE
    return presence(name).absent | stubs(name)


def _failure(call: RemovedCall, types: list[Type], torch: TorchVersion) -> Failure | None:
    """Return how a call fails, given the types that its start had. None if it never does."""
    names = []
    for seen in types:
        if call.function:
            names.append(call.function)
        else:
            owners = [owner for owner in _OWNERS if owner in (seen.name, *seen.bases)]
            names += [f"{owner}.{call.callee.attr}" for owner in owners]
    for name in names:
        if torch in _failing(name):
            kind = "RuntimeError" if torch in index.stubs(name) else "AttributeError"
            return Failure(kind, f"{name} is removed, and a handler swallows its error")
    return None


def _is_meant(unit: PyUnit, call: RemovedCall, failure: Failure) -> bool:
    """Tell whether a test expects the failure, or its handler is there for a newer torch."""
    for catcher in catchers_around(unit, call.callee):
        if catcher.stops(failure.kind):
            return catcher.is_expected or _is_a_fallback(catcher)
    return False


def _is_a_fallback(catcher: Catcher) -> bool:
    if catcher.names_it("AttributeError"):
        return True
    if catcher.handler is None:
        return False
    # `it = iter(loader); it.next()` tries the same again, and `next(it)` the new way.
    called = {node.id for node in ast.walk(catcher.handler) if isinstance(node, ast.Name)}
    return "next" in called or not identifiers(catcher.handler).isdisjoint(_NEW_MODULES)
