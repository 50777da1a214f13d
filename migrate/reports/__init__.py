"""Turning the result of a run into text.

`formats/` has one module for each value of `--format`, and `text/` has the parts of the report for
a terminal. The modules here are what those share, and the reports of the other commands.
"""

from enum import Enum, auto
from importlib import import_module

from migrate.core.results import RunResult


class Verbosity(Enum):
    QUIET = auto()  # only what fails the run
    NORMAL = auto()
    VERBOSE = auto()  # no list is cut short


def render(format_name: str, result: RunResult, verbosity: Verbosity) -> str:
    """Return the report in one format. Only that format's module is loaded."""
    module = import_module(f"migrate.reports.formats.{format_name}")
    report: str = module.render(result, verbosity)
    return report
