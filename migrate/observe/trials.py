"""Finding out by experiment whether a silent change of torch is why a test fails.

Once nothing else can be mended, the suspects that the failing tests have run get their old results
back for a round, one suspicion at a time. That is a "trial". A suspect keeps its fix only if a test
that ran it is cured, and no test is broken. A command without tests counts as one test, named "".

A "guess" is a fix for a silent change that the source alone has prompted. It may be what fails a
test, so its trial is the reverse: it is withdrawn for a round, and for good on the same terms.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from migrate.core.observations import Expression, FixPlace, Observations
from migrate.observe.command import Execution
from migrate.observe.records import Incident
from migrate.observe.sources import Module, Sources, address_of
from migrate.py.behaviour.suspects import SUSPICIONS, Suspicion
from migrate.py.model.observed import expression_of

_RULE_OF_GUESSES = "changed-result"


class Suspect(NamedTuple):
    path: Path
    expression: Expression


class Guess(NamedTuple):
    path: Path
    fix: FixPlace


_Accused = Suspect | Guess


class _Trial(NamedTuple):
    failing_tests: dict[_Accused, set[str]]  # those that have run each suspect or guess
    passing_tests: set[str]  # all that passed before it


class Trials:
    """The suspects and guesses that have had a trial, and those that it has found at fault."""

    def __init__(self) -> None:
        self._tried: set[_Accused] = set()
        self._convicted: set[_Accused] = set()
        self._open: list[_Trial] = []  # only the last has changed a file

    def added_to(self, observations: dict[Path, Observations]) -> dict[Path, Observations]:
        """Return the observations, with the suspects to fix and the guesses to withdraw."""
        added = dict(observations)
        for accused in self._convicted.union(*(trial.failing_tests for trial in self._open)):
            known = added.get(accused.path, Observations())
            if isinstance(accused, Suspect):
                added[accused.path] = replace(known, on_trial=known.on_trial | {accused.expression})
            else:
                added[accused.path] = replace(known, taken_back=known.taken_back | {accused.fix})
        return added

    def open_next(self, execution: Execution, sources: Sources) -> bool:
        """Put the guesses, or else one more suspicion, on trial. Tell whether there was any."""
        if execution.status == 0:
            return False
        if self._open_for(self._guesses_of_failing_tests(execution, sources), execution):
            return True
        for suspicion in SUSPICIONS:
            if self._open_for(_run_by_failing_tests(suspicion, execution, sources), execution):
                return True
        return False

    def _open_for(self, found: Iterable[tuple[_Accused, set[str]]], execution: Execution) -> bool:
        """Open a trial of those that have had none, and tell whether there are any."""
        failing_tests = {accused: tests for accused, tests in found if accused not in self._tried}
        if failing_tests:
            self._tried.update(failing_tests)
            self._open.append(_Trial(failing_tests, execution.records.passed_tests))
        return bool(failing_tests)

    def _guesses_of_failing_tests(
        self, execution: Execution, sources: Sources
    ) -> Iterator[tuple[Guess, set[str]]]:
        """Yield each guess that has run in tests with a wrong result, and the names of those."""
        errors = _errors_like("", execution)
        proven = set()  # the statements whose fixes have cured a test, and so are no guesses
        for accused in self._convicted:
            if isinstance(accused, Suspect):
                proven.add((accused.path, accused.expression.statement))
        for module in sources:
            for guess, call in guesses_in(module).items():
                assert module.unit is not None
                if (module.path, expression_of(module.unit, call).statement) in proven:
                    continue
                if tests := _failing_tests_that_ran(call, module, errors, execution):
                    yield guess, tests

    def judge(self, execution: Execution) -> None:
        """Close the open trials, given the run that has followed them."""
        if not self._open:
            return
        trial = self._open[-1]
        self._open = []
        curing = []
        for accused, tests in trial.failing_tests.items():
            if execution.status == 0 or tests & execution.records.passed_tests:
                curing.append(accused)
        if not trial.passing_tests & execution.records.failed_tests:
            self._convicted.update(curing)
        elif len(curing) < len(trial.failing_tests):
            self._tried.difference_update(curing)  # one of the others may have done the harm


def suspects_in(module: Module, suspicion: Suspicion) -> list[ast.expr]:
    if suspicion.word not in module.text or module.unit is None:
        return []
    return list(suspicion.find(module.unit))


def guesses_in(module: Module) -> dict[Guess, ast.Call]:
    """Return the guesses that have left a call in a module, each with that call."""
    guesses = {}
    for span in module.fixed_by(_RULE_OF_GUESSES):
        if module.unit is None:
            break
        for call in module.unit.nodes(ast.Call):
            if module.stands_for(call, span):
                guesses[Guess(module.path, FixPlace(_RULE_OF_GUESSES, span.start))] = call
                break
    return guesses


def _run_by_failing_tests(
    suspicion: Suspicion, execution: Execution, sources: Sources
) -> Iterator[tuple[Suspect, set[str]]]:
    """Yield each suspect that has run in tests which it may have failed, and their names."""
    errors = _errors_like(suspicion.error, execution)
    if not errors:
        return
    for module in sources:
        for node in suspects_in(module, suspicion):
            assert module.unit is not None
            if tests := _failing_tests_that_ran(node, module, errors, execution):
                yield Suspect(module.path, expression_of(module.unit, node)), tests


def _errors_like(pattern: str, execution: Execution) -> list[Incident]:
    """Return the errors whose message has the pattern. For "", return the wrong results."""
    errors = execution.records.errors
    if pattern:
        return [error for error in errors if re.search(pattern, error.failure.message)]
    return [error for error in errors if _is_a_wrong_result(error)]


def _failing_tests_that_ran(
    node: ast.expr, module: Module, errors: list[Incident], execution: Execution
) -> set[str]:
    """Return the names of the tests that have run `node`, and have had one of these errors."""
    reached_in = execution.records.reached.get((module.path, address_of(node)), set())
    tests: set[str] = set()
    for error in errors:
        if _is_on_the_way_to(error, module, node):
            tests |= error.test_names
        else:
            tests |= error.test_names & reached_in
    return tests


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
