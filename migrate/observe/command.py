"""Running the user's command through the shell, with the observer in each Python that it starts."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

from migrate.observe.records import Address, Records, read_records

_OBSERVER = Path(__file__).parent / "inside"
_OBSERVER_NAME = "_migrate_observer"
_TEST_VARIABLES = ("PYTEST_CURRENT_TEST", "MIGRATE_CURRENT_UNITTEST")
_SECONDS_BETWEEN_TICKS = 0.2
_SECONDS_TO_STOP = 3  # after Ctrl-C, before the command's processes are killed
_TAIL_BYTES = 4096
# Such as the `PYTHONPATH=` of `PYTHONPATH=src pytest`, which would drop the observer.
_SETS_IMPORT_PATH = re.compile(r"(?<![^\s;&|(])PYTHONPATH=(?=[^\s;&|])")

Watched = Sequence[tuple[Path, Address]]
Tick = Callable[[float, str], None]  # is told the seconds so far, and the last line of output


class Execution(NamedTuple):
    """One run of the command."""

    status: int
    seconds: float
    records: Records
    output_start: int  # where its output starts in the log


def run_observed(command: str, watched: Watched, log: Path, tick: Tick) -> Execution:
    """Run a shell command to its end, and append all that it prints to the file `log`."""
    with (
        TemporaryDirectory(prefix="migrate-observer-", ignore_cleanup_errors=True) as folder,
        log.open("ab", buffering=0) as output,
    ):
        environment = install_observer(Path(folder), watched)
        output_start = output.tell()
        started = time.monotonic()
        process = None
        try:
            with _signals_put_off():  # or nobody could stop a process that has just started
                process = _start(_keeping_observer(command, folder), environment, output)
            while not _has_ended(process):
                last_line = "".join(last_lines(log, output_start, count=1))
                tick(time.monotonic() - started, last_line)
        except BaseException:  # Ctrl-C, or SIGTERM
            if process:
                _stop(process)
            raise
        seconds = time.monotonic() - started
        return Execution(process.returncode, seconds, read_records(Path(folder)), output_start)


def install_observer(folder: Path, watched: Watched) -> dict[str, str]:
    """Copy the observer to an empty folder, and return the environment in which Python loads it."""
    leave_out = shutil.ignore_patterns("__pycache__", "sitecustomize.py")
    shutil.copytree(_OBSERVER, folder / _OBSERVER_NAME, ignore=leave_out)
    shutil.copyfile(_OBSERVER / "sitecustomize.py", folder / "sitecustomize.py")
    (folder / "watched.json").write_text(json.dumps(watched, default=str), encoding="utf-8")

    environment = dict(os.environ)
    import_path = [str(folder)]
    if environment.get("PYTHONPATH"):
        import_path.append(environment["PYTHONPATH"])
    environment["PYTHONPATH"] = os.pathsep.join(import_path)
    for name in _TEST_VARIABLES:  # the observer would take that test for one of the command's
        environment.pop(name, None)
    return environment


def last_lines(log: Path, start: int, count: int) -> list[str]:
    """Return the last lines of the log that are not blank, of those after the offset `start`."""
    with log.open("rb") as file:
        file.seek(max(start, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        text = without_colours(file.read(_TAIL_BYTES).decode(errors="replace"))
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    return lines[-count:]


def without_colours(text: str) -> str:
    return re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", text)


def _keeping_observer(command: str, folder: str) -> str:
    """Return the command with the observer's folder at the start of any PYTHONPATH that it sets."""
    if sys.platform != "win32":
        import shlex

        folder = shlex.quote(folder)
    return _SETS_IMPORT_PATH.sub(lambda setting: f"{setting[0]}{folder}{os.pathsep}", command)


@contextmanager
def _signals_put_off() -> Iterator[None]:
    """Handle Ctrl-C and SIGTERM only after the block. A child would inherit a signal mask."""
    received: list[int] = []
    handlers = {}
    for number in (signal.SIGINT, signal.SIGTERM):
        if callable(signal.getsignal(number)):
            handlers[number] = signal.signal(number, lambda sent, _: received.append(sent))
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for sent in received:
            signal.raise_signal(sent)


def _start(command: str, environment: dict[str, str], output: BinaryIO) -> subprocess.Popen[bytes]:
    """Start the command in a session of its own, so that all its processes can be stopped."""
    # People write `source`, which a plain sh may lack.
    shell = None if sys.platform == "win32" else shutil.which("bash")
    return subprocess.Popen(
        command,
        shell=True,
        executable=shell,
        env=environment,
        stdin=subprocess.DEVNULL,  # nobody would see a prompt
        stdout=output,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )


def _has_ended(process: subprocess.Popen[bytes]) -> bool:
    """Wait for the process until the next tick, and tell whether it has ended."""
    try:
        process.wait(_SECONDS_BETWEEN_TICKS)
    except subprocess.TimeoutExpired:
        return False
    return True


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Interrupt the command's processes as Ctrl-C would, and kill those that are slow to go."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        return
    deadline = time.monotonic() + _SECONDS_TO_STOP
    try:
        with suppress(ProcessLookupError, PermissionError):  # they have all gone
            os.killpg(process.pid, signal.SIGINT)
            while time.monotonic() < deadline:
                time.sleep(0.05)
                process.poll()
                os.killpg(process.pid, 0)
    finally:  # also after a second Ctrl-C
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
