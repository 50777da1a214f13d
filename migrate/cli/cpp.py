"""`migrate cpp`: rewriting C++ sources and build files."""

from typing import Any

import click

from migrate.cli import options
from migrate.cli.invocation import RememberingCommand
from migrate.cli.rewriting import rewrite
from migrate.core.catalogue import BUILD_FILES


@click.command(
    cls=RememberingCommand, short_help="Repair C++ and CUDA, and move it to AT_DISPATCH_V2."
)
@options.required_paths
@options.writing_options
@options.verify_options
@options.cpp_options
def cpp(**flags: Any) -> None:
    """Rewrite AT_DISPATCH_* calls in C++ and CUDA files as AT_DISPATCH_V2."""
    rewrite(("cpp", BUILD_FILES), **flags)
