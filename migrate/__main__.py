"""The entry point of the `migrate` command."""

import atexit
import gc
import signal
import sys
from types import FrameType
from typing import NoReturn


def run() -> None:
    """Run the command line, with the garbage collector tuned for a short-lived process."""
    # Imports make only lasting objects, so the collector is spared looking at them.
    gc.disable()
    signal.signal(signal.SIGTERM, _exit_on_signal)
    try:
        from migrate.cli import main
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    gc.freeze()
    gc.set_threshold(50_000, 100)  # what outlives one file mostly lasts to the end
    gc.enable()
    atexit.register(gc.freeze)  # a collection at exit would only cost time
    # On Windows click would expand an option's glob too, and make paths of what it excludes.
    main(prog_name="migrate", windows_expand_args=False)


def _exit_on_signal(number: int, _frame: FrameType | None) -> NoReturn:
    """Exit by an exception, so that a write under way removes its temporary file."""
    sys.exit(128 + number)


if __name__ == "__main__":
    run()
