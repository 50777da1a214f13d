"""Reading what the observer wrote during one run of the command."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from migrate.core.observations import Failure
from migrate.core.types import TENSOR, UNKNOWN, Type
from migrate.core.version import TorchVersion
from migrate.py.model.types.classes import NUMBER

_PYTEST_PHASE = re.compile(r" \((setup|call|teardown)\)$")
_NUMBERS = ("builtins.int", "builtins.float", "builtins.complex")
# These stand for any value, or for none, so they say nothing of what an expression can be.
_NO_EVIDENCE = ("torch.fx.proxy.Proxy", "builtins.module", "builtins.function", "builtins.type")


class Address(NamedTuple):
    """What identifies a node in one version of a file."""

    kind: str  # the name of its class, such as "Call"
    line: int
    column: int
    end_line: int
    end_column: int

    @property
    def end(self) -> tuple[int, int]:
        return self.end_line, self.end_column


class Line(NamedTuple):
    path: Path
    number: int


class Sighting(NamedTuple):
    """A type that an expression had."""

    path: Path
    node: Address
    type: Type


class Incident(NamedTuple):
    """An error or a warning, at the innermost place outside torch and Python's own library."""

    failure: Failure
    is_of_torch: bool
    is_warning: bool  # by its class; it may still have been raised as an error
    place: Line
    node: Address | None = None
    sightings: tuple[Sighting, ...] = ()  # of the parts of that node
    callers: tuple[Line, ...] = ()  # the innermost first
    tests: tuple[str, ...] = ()  # the names of those that it has failed

    @property
    def test_names(self) -> set[str]:
        """The tests that it has failed. If it arose outside any test, that is one named ""."""
        return set(self.tests) or {""}


@dataclass
class Records:
    """All that one run showed, without the errors that its tests expected."""

    was_observed: bool = False  # some Python process had the observer
    torch: TorchVersion | None = None  # the newest that a process imported
    errors: list[Incident] = field(default_factory=list)
    warnings: list[Incident] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)  # of the watched expressions
    # For each watched expression, the tests that ran it. "" stands for code outside any test.
    reached: dict[tuple[Path, Address], set[str]] = field(default_factory=dict)
    passed_tests: set[str] = field(default_factory=set)
    failed_tests: set[str] = field(default_factory=set)
    faults: list[str] = field(default_factory=list)  # the observer's own failures


def read_records(folder: Path) -> Records:
    """Gather the records of every process, from the folder that the observer was copied to."""
    by_kind: dict[str, list[dict[str, Any]]] = {}
    for file in sorted(folder.glob("*.jsonl")):
        *lines, _unfinished = file.read_bytes().split(b"\n")
        for line in lines:
            record = json.loads(line)
            by_kind.setdefault(record["record"], []).append(record)

    sightings = []
    for record in by_kind.get("type", []):
        sightings += _sightings(Path(record["path"]), [[record["node"], record["type"]]])
    errors = _unexpected(by_kind.get("error", []), by_kind.get("failed test", []))
    failed_tests = _test_names(by_kind.get("failed test", []))
    return Records(
        was_observed="process" in by_kind,
        torch=_newest_torch(by_kind.get("torch", [])),
        errors=_incidents(errors),
        warnings=_incidents(by_kind.get("warning", [])),
        sightings=sightings,
        reached=_tests_by_place(by_kind.get("reached", [])),
        passed_tests=_test_names(by_kind.get("passed test", [])) - failed_tests,
        failed_tests=failed_tests,
        faults=sorted({record["fault"] for record in by_kind.get("fault", [])}),
    )


def _tests_by_place(records: list[dict[str, Any]]) -> dict[tuple[Path, Address], set[str]]:
    tests: dict[tuple[Path, Address], set[str]] = {}
    for record in records:
        place = (Path(record["path"]), Address(*record["node"]))
        tests.setdefault(place, set()).add(_test_name(record))
    return tests


def _test_names(records: list[dict[str, Any]]) -> set[str]:
    return {_test_name(record) for record in records}


def _test_name(record: dict[str, Any]) -> str:
    """Return the name of the test in which a record was written, or "" if it was in none."""
    return _PYTEST_PHASE.sub("", record.get("test") or "")


def _newest_torch(records: list[dict[str, Any]]) -> TorchVersion | None:
    versions = []
    for record in records:
        if release := re.match(r"\d+\.\d+", record["version"]):
            versions.append(TorchVersion.parse(release[0]))
    return max(versions, default=None)


def _unexpected(
    errors: list[dict[str, Any]], failed_tests: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """Leave out the errors of tests that passed, and a parent's retelling of a worker's error."""
    failed = {record["test"] for record in failed_tests}
    errors = [error for error in errors if error["test"] is None or error["test"] in failed]
    # If only its text is another, the error that a test expects may be printed too, as by pytest 7.
    reworded = {error["test"] for error in errors if "is_reworded" in error} - {None}
    errors = [error for error in errors if error["test"] not in reworded or "is_reworded" in error]
    told_first_hand = {error["test"] for error in errors if not error["is_relayed"]}
    return [
        error for error in errors if not (error["is_relayed"] and error["test"] in told_first_hand)
    ]


def _incidents(records: list[dict[str, Any]]) -> list[Incident]:
    """Return the incidents of these records, each once."""
    tests: dict[Incident, set[str]] = {}
    for record in records:
        names = tests.setdefault(_incident(record), set())
        if name := _test_name(record):
            names.add(name)
    return [incident._replace(tests=tuple(sorted(names))) for incident, names in tests.items()]


def _incident(record: dict[str, Any]) -> Incident:
    place = _line(record["path"], record["line"])
    return Incident(
        failure=Failure(record["kind"], record["message"], record["record"] == "error"),
        is_of_torch=record["is_of_torch"],
        is_warning=record["is_warning"],
        place=place,
        node=Address(*record["node"]) if record["node"] else None,
        sightings=tuple(_sightings(place.path, record["types"])),
        callers=tuple(_line(path, number) for path, number in record["callers"]),
    )


def _line(path: str, number: int) -> Line:
    return Line(Path(os.path.realpath(path)), number)


def _sightings(path: Path, nodes_and_types: list[list[Any]]) -> list[Sighting]:
    return [Sighting(path, Address(*node), _type(seen)) for node, seen in nodes_and_types]


def _type(described: dict[str, Any]) -> Type:
    """Return a type as the source's analysis would name it, or UNKNOWN if it is no evidence."""
    classes = described["classes"]
    if any(name in _NO_EVIDENCE for name in classes):
        return UNKNOWN
    if TENSOR in classes:  # a Parameter, or any other subclass, does as a tensor does
        return Type(TENSOR, dtype=described["dtype"], rank=described["rank"])
    name, *bases = classes
    if any(number in classes for number in _NUMBERS):
        bases.append(NUMBER)
    return Type(name, tuple(bases))
