"""Writing records for migrate: one line of JSON each, in a file for each process."""

from __future__ import annotations

import contextlib
import sys

# These are bound now, as a test may patch them later.
from json import dumps
from os import O_APPEND, O_CREAT, O_WRONLY, close, environ, getpid, putenv, write
from os import open as open_descriptor
from os.path import dirname, join
from types import TracebackType
from typing import Any

FOLDER = dirname(dirname(__file__))  # what migrate made for this run
_UNITTEST_VARIABLE = "MIGRATE_CURRENT_UNITTEST"  # tells a child process which test started it

_written: set[str] = set()
_unittests_under_way: list[str] = []


def write_record(name: str, **fields: Any) -> None:
    """Write a record, unless this process has written the same before."""
    line = dumps({"record": name, **fields}) + "\n"
    if line in _written:
        return
    _written.add(line)
    descriptor = open_descriptor(join(FOLDER, f"{getpid()}.jsonl"), O_WRONLY | O_APPEND | O_CREAT)
    try:
        write(descriptor, line.encode())
    finally:
        close(descriptor)


class _Harmlessly:
    """Guards the observer's own work. If that fails, migrate is told, and the program is not."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: object, step: TracebackType | None) -> bool:
        """Swallow an error of the observer's, and record its class and where it was raised."""
        if not isinstance(error, Exception) or step is None:
            return False
        with contextlib.suppress(Exception):
            while step.tb_next is not None:
                step = step.tb_next
            place = f"{step.tb_frame.f_code.co_name}:{step.tb_lineno}"
            write_record("fault", fault=f"{type(error).__name__} in {place}")
        return True


harmlessly = _Harmlessly()


def write_torch_version() -> None:
    """Record which torch this process has imported, if any."""
    version = getattr(sys.modules.get("torch"), "__version__", None)
    if isinstance(version, str):
        write_record("torch", version=str(version))


def current_test() -> str | None:
    """Return the name of the test that is running, here or in a parent process."""
    if "PYTEST_CURRENT_TEST" in environ:  # such as "test_a.py::test_b (call)"
        return environ["PYTEST_CURRENT_TEST"]
    if environ.get(_UNITTEST_VARIABLE):
        return environ[_UNITTEST_VARIABLE]
    if _unittests_under_way:
        return _unittests_under_way[0]
    return None


def begin_unittest(name: str) -> None:
    _unittests_under_way.append(name)
    putenv(_UNITTEST_VARIABLE, current_test() or "")  # which leaves `os.environ` as it is


def end_unittest() -> None:
    _unittests_under_way.pop()
    putenv(_UNITTEST_VARIABLE, current_test() or "")


def write_test_failure() -> None:
    """Record that the current test has failed. The errors of any other test were expected."""
    write_record("failed test", test=current_test())
