"""Noticing the errors and warnings that the program reports.

An error is reported if it ends the program or a thread, fails a test, or has its traceback printed
or logged. A warning is reported if it is shown. So one that a test expects is never seen, and nor
is one that the program handles in silence.
"""

from __future__ import annotations

import atexit
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from functools import wraps
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from . import records
from .incidents import HELD_WARNING, describe_error, describe_warning
from .records import harmlessly

_described_warnings: dict[object, dict[str, Any] | None] = {}


def start() -> None:
    """Hook each place where Python reports an error or a warning, and record this process."""
    atexit.register(_before_exit)
    _call_before(traceback.TracebackException, "__init__", _before_formatting)
    _call_before(threading, "excepthook", _before_thread_ends)
    _call_before(warnings, "_showwarnmsg", _before_showing)
    sys.meta_path.insert(0, _TestRunnerFinder())
    with harmlessly:
        records.write_record("process")


def report_error(error: BaseException | None) -> None:
    """Write a record for each incident in an error's chain of exceptions. None writes nothing."""
    if error is None:
        return
    with harmlessly:
        records.write_torch_version()
        for incident in describe_error(error):
            records.write_record("error", test=records.current_test(), **incident)


def _call_before(owner: Any, name: str, hook: Callable[..., None]) -> None:
    """Replace a function by one that first passes its arguments to `hook`."""
    function = getattr(owner, name)

    @wraps(function)
    def hooked(*arguments: Any, **keywords: Any) -> Any:
        with harmlessly:
            hook(*arguments, **keywords)
        return function(*arguments, **keywords)

    setattr(owner, name, hooked)


def _before_exit() -> None:
    """Report the error that ended the program. `sys.excepthook` is too often replaced to ask."""
    with harmlessly:
        records.write_torch_version()
        # pytest also leaves a test's error there, which has not come through the outermost frame.
        outermost = getattr(sys, "last_traceback", None)
        if outermost is None or outermost.tb_frame.f_back is None:
            report_error(getattr(sys, "last_value", None))


def _before_formatting(
    _self: object, exc_type: object, exc_value: BaseException, *_others: object, **options: object
) -> None:
    """Report an error whose traceback is wanted, as by unittest, logging and multiprocessing."""
    is_part_of_a_chain = options.get("_seen") is not None
    if not is_part_of_a_chain:
        report_error(exc_value)


def _before_thread_ends(arguments: threading.ExceptHookArgs) -> None:
    report_error(arguments.exc_value)


def _before_showing(message: warnings.WarningMessage) -> None:
    """Report a warning of torch. One that is captured is held, in case pytest shows it later."""
    caller = sys._getframe(2)
    assert isinstance(message.message, Warning)
    key = (message.filename, message.lineno, caller.f_code, caller.f_lasti, message.category)
    if key not in _described_warnings:
        _described_warnings[key] = None  # to describe it may warn in its turn
        _described_warnings[key] = describe_warning(message.message, caller)
    incident = _described_warnings[key]
    if incident is None:
        return
    # `catch_warnings(record=True)` puts a list's `append` there.
    show = vars(warnings)["_showwarnmsg_impl"]
    if show.__name__ == "append":
        setattr(message, HELD_WARNING, incident)
    else:
        records.write_record("warning", **incident)


def _add_pytest_plugin(config: ModuleType) -> None:
    """Add the plugin here, as a child that lacks the observer would inherit PYTEST_PLUGINS."""
    vars(config)["default_plugins"] += (f"{__package__}.pytest_plugin",)


def _follow_unittests(result: ModuleType) -> None:
    """Tell the records which test of unittest is running, and whether it fails."""
    problems_before: list[int] = []

    def count_problems(results: Any) -> int:
        return len(results.errors) + len(results.failures)

    def begin(results: Any, test: Any) -> None:
        problems_before.append(count_problems(results))
        records.begin_unittest(test.id())

    def end(results: Any, _test: Any) -> None:
        if count_problems(results) > problems_before.pop():
            records.write_test_failure()
        else:
            records.write_record("passed test", test=records.current_test())
        records.end_unittest()

    _call_before(result.TestResult, "startTest", begin)
    _call_before(result.TestResult, "stopTest", end)


_AFTER_IMPORT = {"_pytest.config": _add_pytest_plugin, "unittest.result": _follow_unittests}


class _TestRunnerFinder:
    """Finds the modules of `_AFTER_IMPORT` as usual, and has each adapted once it is loaded."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Answer an import of a test runner's module. None leaves it to the other finders."""
        if name not in _AFTER_IMPORT:
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec is None or spec.loader is None:
            return None
        load = spec.loader.exec_module

        def load_and_adapt(module: ModuleType) -> None:
            load(module)
            with harmlessly:
                _AFTER_IMPORT[name](module)

        vars(spec.loader)["exec_module"] = load_and_adapt
        return spec
