"""Finding out by experiment whether a silent change of torch is why a test fails.

Once nothing else can be mended, the suspects that the failing tests have run get their old results
back for a round, one suspicion at a time. That is a "trial". A suspect keeps its fix only if a test
that ran it is cured, and no test is broken. A command without tests counts as one test, named "".
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from migrate.core.observations import Expression
from migrate.observe.command import Execution
from migrate.observe.records import Incident
from migrate.observe.sources import Module, Sources, address_of
from migrate.py.behaviour.suspects import SUSPICIONS, Suspicion
from migrate.py.model.observed import expression_of


class Suspect(NamedTuple):
    path: Path
    expression: Expression


class _Trial(NamedTuple):
    failing_tests: dict[Suspect, set[str]]  # those that have run each suspect
    passing_tests: set[str]  # all that passed before it


class Trials:
    """The suspects that have had a trial, and those of them that are to have their old results."""

    def __init__(self) -> None:
        self._tried: set[Suspect] = set()
        self._convicted: set[Suspect] = set()
        self._open: list[_Trial] = []  # only the last has changed a file

    def expressions(self) -> dict[Path, frozenset[Expression]]:
        """Return, for each file, the suspects that are to have their old results."""
        suspects = self._convicted.union(*(trial.failing_tests for trial in self._open))
        by_path = defaultdict(set)
        for path, expression in suspects:
            by_path[path].add(expression)
        return {path: frozenset(expressions) for path, expressions in by_path.items()}

    def open_next(self, execution: Execution, sources: Sources) -> bool:
        """Put the suspects of one more suspicion on trial, and tell whether there were any."""
        if execution.status == 0:
            return False
        for suspicion in SUSPICIONS:
            failing_tests = {}
            for suspect, tests in _run_by_failing_tests(suspicion, execution, sources):
                if suspect not in self._tried:
                    failing_tests[suspect] = tests
            if failing_tests:
                self._tried.update(failing_tests)
                self._open.append(_Trial(failing_tests, execution.records.passed_tests))
                return True
        return False

    def judge(self, execution: Execution) -> None:
        """Close the open trials, given the run that has followed them."""
        if not self._open:
            return
        trial = self._open[-1]
        self._open = []
        curing = []
        for suspect, tests in trial.failing_tests.items():
            if execution.status == 0 or tests & execution.records.passed_tests:
                curing.append(suspect)
        if not trial.passing_tests & execution.records.failed_tests:
            self._convicted.update(curing)
        elif len(curing) < len(trial.failing_tests):
            self._tried.difference_update(curing)  # one of the others may have done the harm


def suspects_in(module: Module, suspicion: Suspicion) -> list[ast.expr]:
    if suspicion.word not in module.text or module.unit is None:
        return []
    return list(suspicion.find(module.unit))


def _run_by_failing_tests(
    suspicion: Suspicion, execution: Execution, sources: Sources
) -> Iterator[tuple[Suspect, set[str]]]:
    """Yield each suspect that has run in tests with a wrong result, and the names of those."""
    errors = [error for error in execution.records.errors if _is_a_wrong_result(error)]
    if not errors:
        return
    for module in sources:
        for node in suspects_in(module, suspicion):
            assert module.unit is not None
            reached_in = execution.records.reached.get((module.path, address_of(node)), set())
            tests = set()
            for error in errors:
                if _is_on_the_way_to(error, module, node):
                    tests |= error.test_names
                else:
                    tests |= error.test_names & reached_in
            if tests:
                yield Suspect(module.path, expression_of(module.unit, node)), tests


def _is_a_wrong_result(error: Incident) -> bool:
    """Tell whether an error is a failed assertion, or comes of a None where a gradient may be."""
    if error.failure.kind == "AssertionError":
        return not error.is_of_torch
    return "NoneType" in error.failure.message


def _is_on_the_way_to(error: Incident, module: Module, node: ast.expr) -> bool:
    """Tell whether `node` stands above a line of an error's traceback, in that line's function.

    That is all that can be known in a module of tests, which pytest compiles without probes.
    """
    assert module.unit is not None
    function = module.unit.function_around(node)
    if function is None:
        return False
    lines = [line.number for line in (error.place, *error.callers) if line.path == module.path]
    return any(node.lineno <= line <= (function.end_lineno or 0) for line in lines)
