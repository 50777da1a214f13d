from typing import Any

import click

from migrate.cli.options import rewrite_options
from migrate.cli.rewriting import rewrite


@click.command()
@rewrite_options
def fix(**options: Any) -> None:
    """Do what `migrate cpp` and `migrate py` do, in one run."""
    rewrite(("cpp", "py"), **options)
