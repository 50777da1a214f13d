"""One module per output format, each with `render(result, verbosity) -> str`."""

from importlib import import_module

from migrate.core.results import RunResult


def render(format_name: str, result: RunResult, verbosity: int = 0) -> str:
    text: str = import_module(f"migrate.reports.{format_name}").render(result, verbosity)
    return text
