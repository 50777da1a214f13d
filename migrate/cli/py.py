from typing import Any

import click

from migrate.cli.options import rewrite_options, verify_options
from migrate.cli.rewriting import rewrite


@click.command()
@rewrite_options
@verify_options
def py(**options: Any) -> None:
    """Rewrite torch._foreach_* calls in Python files and notebooks as torch.foreach.*."""
    rewrite(("py",), **options)
