"""Running commands in turn, so that a busy machine slows them all alike."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]


class Measurement(NamedTuple):
    cpu: float  # seconds, with child processes
    wall: float
    megabytes: float  # the peak of the largest process
    output: bytes


def interleaved(commands: Mapping[str, Command], repeats: int) -> dict[str, Measurement]:
    """Medians, after one run of each to warm the disk cache."""
    runs: dict[str, list[Measurement]] = {name: [] for name in commands}
    for _ in range(repeats + 1):
        for name, command in commands.items():
            runs[name].append(measured(command))
    return {
        name: Measurement(
            statistics.median(each.cpu for each in timed),
            statistics.median(each.wall for each in timed),
            max(each.megabytes for each in timed),
            first.output,
        )
        for name, (first, *timed) in runs.items()
    }


def measured(command: Command) -> Measurement:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode not in (0, 1):  # 1 says that something was found
            sys.exit(f"{command[0]} failed:\n{errors.read().decode(errors='replace')}")
        unit = 1e6 if sys.platform == "darwin" else 1e3
        cpu = usage.ru_utime + usage.ru_stime
        return Measurement(cpu, wall, usage.ru_maxrss / unit, output.read())
