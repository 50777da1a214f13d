"""Showing on standard error how the rounds of `repair --run` go."""

import shutil
import sys
from functools import partial
from pathlib import Path

from click import style

from migrate.cli.running import INTERRUPTED_STATUS, Sources
from migrate.cli.terminal import write_text
from migrate.core.results import RunResult
from migrate.reports.findings import FileFinding
from migrate.reports.text.places import place_lines
from migrate.reports.text.verdict import describe_status
from migrate.reports.wording import counted, join_lines, printable
from migrate.run.request import Request
from migrate.run.rounds import MOST_ROUNDS, repair_until_it_passes

_CLEAR_LINE = "\r\x1b[K"


def run_in_rounds(command: str, sources: Sources, request: Request, quiet: bool) -> RunResult:
    """Repair the sources until the shell command passes, or nothing more can be done."""
    progress = _Progress(command, is_shown=not quiet)
    repair = partial(sources.run, quiet=quiet)
    try:
        return repair_until_it_passes(command, request, repair, progress)
    except KeyboardInterrupt:
        message = "Interrupted. The command is stopped, and each file is wholly old or wholly new."
        write_text(f"\n{message}\n", to_stderr=True)
        sys.exit(INTERRUPTED_STATUS)


class _Progress:
    def __init__(self, command: str, *, is_shown: bool) -> None:
        self._command = printable(command)
        self._is_shown = is_shown
        self._is_live = is_shown and sys.stderr.isatty()

    def has_repaired(
        self, made: list[FileFinding], undone: list[FileFinding], *, is_a_trial: bool
    ) -> None:
        if undone:
            self._say(
                f"Took back {counted(len(undone), 'repair')}:", *place_lines(undone, verbose=False)
            )
        if made:
            repairs = counted(len(made), "repair")
            heading = f"Made {repairs}:"
            if is_a_trial:
                heading = (
                    f"Trying {repairs}, in case what fails needs the result of an older torch:"
                )
            self._say(heading, *place_lines(made, verbose=False))

    def has_started(self, round_number: int, log: Path) -> None:
        if round_number == 1:
            self._say(f"The command's output goes to {printable(str(log))}.")
        heading = style(f"Round {round_number} of at most {MOST_ROUNDS}:", bold=True)
        self._say(f"{heading} {self._command}")

    def is_waiting(self, seconds: float, last_line: str) -> None:
        if self._is_live:
            line = f"  {seconds:.0f} s  {printable(last_line)}"
            width = shutil.get_terminal_size().columns - 1
            self._redraw(line[:width])

    def has_ended(self, status: int, seconds: float) -> None:
        if self._is_live:
            self._redraw("")
        self._say(f"  It {describe_status(status)} after {seconds:.0f} s.")

    def _redraw(self, line: str) -> None:
        # Not through click, which would drop the escape along with the colours under NO_COLOR.
        sys.stderr.write(_CLEAR_LINE + line)
        sys.stderr.flush()

    def _say(self, *lines: str) -> None:
        if self._is_shown:
            write_text(join_lines(lines), to_stderr=True)
