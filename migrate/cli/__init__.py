"""The command line: options and exit statuses, and nothing else.

Each command has a module, and its function's docstring is its help. All of them load on every run,
so what only one command needs is imported inside its function.
"""

import click

from migrate import __version__
from migrate.cli.add_dtype import add_dtype
from migrate.cli.check import check
from migrate.cli.cpp import cpp
from migrate.cli.dtypes import dtypes
from migrate.cli.explain import explain
from migrate.cli.fix import fix
from migrate.cli.py import py
from migrate.cli.range import range_
from migrate.cli.repair import repair
from migrate.cli.server import server
from migrate.cli.stable import stable
from migrate.cli.verify import verify


@click.group(
    commands=[
        cpp,
        py,
        fix,
        repair,
        stable,
        check,
        range_,
        verify,
        dtypes,
        add_dtype,
        explain,
        server,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="migrate", message="%(prog)s %(version)s")
def main() -> None:
    """Repair a PyTorch project for today's torch, and move it to AT_DISPATCH_V2 and torch.foreach.

    If the project is broken, start with `repair`. Before an upgrade, start with `check`.

    Exit status: 0 if nothing is left to do, 1 if something is, 2 if a file could not be done.
    """
