"""The hooks through which pytest tells of the errors and warnings that no test expected.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

from . import records
from .incidents import HELD_WARNING
from .reporting import report_error


def pytest_exception_interact(call: Any) -> None:
    """Report the error of a test, a fixture or a collection. An `xfail` does not come here."""
    with records.harmlessly:
        records.write_test_failure()
        report_error(call.excinfo.value)


def pytest_runtest_logreport(report: Any) -> None:
    if report.when == "call" and report.passed:
        with records.harmlessly:
            records.write_record("passed test", test=report.nodeid)


def pytest_warning_recorded(warning_message: Any) -> None:
    """Report a warning of torch that pytest captured, now that no test turns out to expect it.

    Its description was attached to it when it was issued. Any other warning has none.
    """
    incident = getattr(warning_message, HELD_WARNING, None)
    if incident is not None:
        with records.harmlessly:
            records.write_record("warning", **incident)


def pytest_load_initial_conftests() -> Generator[None, Any, None]:
    """Report an error in the import of a conftest.py, which ends pytest before any other hook."""
    outcome = yield
    if outcome.excinfo is not None:
        report_error(outcome.excinfo[1])


# This is what `@pytest.hookimpl` does. pytest cannot be imported yet when it loads this module.
vars(pytest_load_initial_conftests)["pytest_impl"] = {"hookwrapper": True}
vars(pytest_warning_recorded)["pytest_impl"] = {"optionalhook": True}  # pytest 6 has added it
