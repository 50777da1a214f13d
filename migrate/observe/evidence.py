"""All that the runs of the command have shown of the project's modules, kept from round to round.

A "symptom" is one way in which one expression failed, or drew a warning.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from migrate.core.edit import Span
from migrate.core.observations import Expression, Failure, FixPlace, Observations
from migrate.core.types import UNKNOWN, Type
from migrate.observe.records import Incident, Records, Sighting
from migrate.observe.sources import Module, Node, Sources
from migrate.py.model.observed import expression_of

_OF_THE_ENVIRONMENT = ("FileNotFoundError", "ModuleNotFoundError", "PermissionError")


class Symptom(NamedTuple):
    path: Path
    span: Span  # in the file's original
    failure: Failure


@dataclass
class _Facts:
    """The failures and types that one symptom has brought, or that watching has."""

    failures: set[tuple[Expression, Failure]] = field(default_factory=set)
    types: set[tuple[Expression, Type]] = field(default_factory=set)
    tests: set[str] = field(default_factory=set)  # those that it has failed


@dataclass
class _OfOneFile:
    by_symptom: dict[Symptom, _Facts] = field(default_factory=dict)
    from_watching: _Facts = field(default_factory=_Facts)
    operands: set[Expression] = field(default_factory=set)  # of the expressions that have failed
    taken_back: set[FixPlace] = field(default_factory=set)


class Evidence:
    """What the runs have shown, tied to places in the files as they were before any edit."""

    def __init__(self) -> None:
        self._files: dict[Path, _OfOneFile] = defaultdict(_OfOneFile)

    def add(self, records: Records, sources: Sources) -> None:
        """Take in the records of a run on these sources."""
        for incident in [*records.errors, *records.warnings]:
            self._add_incident(incident, sources)
        for sighting in records.sightings:
            if module := sources.module_at(sighting.path):
                self._files[module.path].from_watching.types |= _typed(module, [sighting])

    def forget(self, path: Path) -> None:
        self._files.pop(path, None)

    def take_back(self, path: Path, fixes: Iterable[FixPlace]) -> None:
        self._files[path].taken_back.update(fixes)

    def operands_in(self, path: Path) -> set[Expression]:
        """Return the parts of the expressions of one file at which torch has failed or warned."""
        if path not in self._files:
            return set()
        return self._files[path].operands

    def recurring(self, records: Records, sources: Sources) -> set[Symptom]:
        """Return the symptoms of earlier runs that this one has again. Call it before `add`."""
        recurring = set()
        for incident in [*records.errors, *records.warnings]:
            for symptom in self._symptoms_at(incident, sources):
                if symptom.failure == incident.failure:
                    recurring.add(symptom)
        return recurring

    def displaced(self, records: Records, sources: Sources) -> set[Symptom]:
        """Return the symptoms of earlier runs at whose place this one has another error.

        Leave out one whose fix has got any test past that place, and one that has given way to a
        missing file or package: no fix is to blame for that.
        """
        stopped: dict[Symptom, set[str]] = defaultdict(set)  # the tests that now fail at its place
        for error in records.errors:
            if error.failure.kind in _OF_THE_ENVIRONMENT:
                continue
            for symptom in self._symptoms_at(error, sources):
                if symptom.failure != error.failure:
                    stopped[symptom].update(error.test_names)
        displaced = set()
        for symptom, tests in stopped.items():
            stopped_before = self._files[symptom.path].by_symptom[symptom].tests
            if stopped_before <= tests or not symptom.failure.is_raised:
                displaced.add(symptom)
        return displaced

    def _symptoms_at(self, incident: Incident, sources: Sources) -> list[Symptom]:
        """Return the known symptoms that stood where an incident has arisen."""
        located = _locate(incident, sources)
        if located is None:
            return []
        module, node = located
        symptoms = self._files[module.path].by_symptom
        return [symptom for symptom in symptoms if module.stands_for(node, symptom.span)]

    def observations(self, without: Symptom | None = None) -> dict[Path, Observations]:
        """Return the evidence as the rules take it, if need be as it would be without a symptom."""
        observations = {}
        for path, file in self._files.items():
            facts = [facts for symptom, facts in file.by_symptom.items() if symptom != without]
            merged = _merge([*facts, file.from_watching], file.taken_back)
            if not merged.is_empty:
                observations[path] = merged
        return observations

    def _add_incident(self, incident: Incident, sources: Sources) -> None:
        located = _locate(incident, sources)
        if located is None:
            return
        module, node = located
        assert module.unit is not None
        file = self._files[module.path]
        symptom = Symptom(module.path, module.span_in_original(node), incident.failure)
        facts = file.by_symptom.setdefault(symptom, _Facts())
        facts.types |= _typed(module, incident.sightings)
        facts.tests.update(incident.test_names)
        # A rule may ask about a missing method, or about its call.
        assert incident.node is not None
        for failed in (module.nodes[incident.node], node):
            facts.failures.add((expression_of(module.unit, failed), incident.failure))
        if incident.is_of_torch:
            file.operands.update(expression_of(module.unit, part) for part in _operands(node))


def _locate(incident: Incident, sources: Sources) -> tuple[Module, Node] | None:
    """Return the project's node at which an incident arose. For a method, that is its call."""
    module = sources.module_at(incident.place.path)
    if module is None or module.unit is None or incident.node not in module.nodes:
        return None
    node = module.nodes[incident.node]
    if isinstance(node, ast.Attribute):
        return module, module.unit.call_of(node) or node
    return module, node


def _operands(node: ast.AST) -> list[ast.expr]:
    """Return the values that an operation works on. For `a.b[0]`, those are `a.b` and `a`."""
    parts: list[ast.expr]
    match node:
        case ast.Call(ast.Attribute(receiver), arguments, keywords):
            parts = [receiver, *arguments, *(keyword.value for keyword in keywords)]
        case ast.Call(_, arguments, keywords):
            parts = [*arguments, *(keyword.value for keyword in keywords)]
        case ast.Subscript(ast.Attribute(owner) as container, key):
            parts = [owner, container, key]
        case ast.Subscript() | ast.Attribute() | ast.BinOp() | ast.UnaryOp() | ast.Compare():
            parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
        case ast.AugAssign(value=value):
            parts = [value]
        case _:
            parts = []
    has_a_varying_type = (
        ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.BinOp | ast.Compare
    )
    return [part for part in parts if isinstance(part, has_a_varying_type)]


def _typed(module: Module, sightings: Iterable[Sighting]) -> set[tuple[Expression, Type]]:
    typed = set()
    for sighting in sightings:
        if module.unit and sighting.node in module.nodes and sighting.type != UNKNOWN:
            typed.add((expression_of(module.unit, module.nodes[sighting.node]), sighting.type))
    return typed


def _merge(all_facts: list[_Facts], taken_back: set[FixPlace]) -> Observations:
    types: dict[Expression, set[Type]] = defaultdict(set)
    failures: dict[Expression, set[Failure]] = defaultdict(set)
    for facts in all_facts:
        for expression, seen in facts.types:
            types[expression].add(seen)
        for expression, failure in facts.failures:
            failures[expression].add(failure)
    return Observations(
        types={expression: _with_few_ranks(seen) for expression, seen in types.items()},
        failures={expression: frozenset(seen) for expression, seen in failures.items()},
        taken_back=frozenset(taken_back),
    )


def _with_few_ranks(types: set[Type]) -> frozenset[Type]:
    """Keep only the lowest and highest rank of each dtype. Many types would count as unknown."""
    kept = set()
    for seen in types:
        ranks = [other.rank or 0 for other in types if other.dtype == seen.dtype]
        if seen.rank in (None, min(ranks), max(ranks)):
            kept.add(seen)
    return frozenset(kept)
