"""The command behind `scripts/check-tables`."""

import sys

import click

from migrate.core.errors import MissingToolError
from migrate.cpp.model.macros import V2_SINCE
from migrate.releases.foreach import SINCE as FOREACH_SINCE
from migrate.releases.replacements import DEPRECATED, PRIVATE, REMOVED
from migrate.verify.tables.dispatch import dispatch_problems
from migrate.verify.tables.foreach import foreach_problems
from migrate.verify.tables.names import name_problems
from migrate.verify.toolchain.torch_install import find_torch


@click.command()
@click.option("--python", help="The Python whose torch to check against.")
def main(python: str | None) -> None:
    """Check the tables under rules/ against an installed torch."""
    problems_by_table = {}
    try:
        torch = find_torch(python, V2_SINCE)
        problems_by_table["dispatch"] = list(dispatch_problems(torch))
    except MissingToolError as error:
        raise click.UsageError(str(error)) from None
    problems_by_table["twins"] = list(name_problems(torch, PRIVATE))
    problems_by_table["removed-py"] = list(name_problems(torch, REMOVED))
    problems_by_table["deprecated-py"] = list(name_problems(torch, DEPRECATED))
    has_foreach = torch.version >= FOREACH_SINCE
    if has_foreach:
        problems_by_table["foreach"] = list(foreach_problems(torch))

    for table, problems in problems_by_table.items():
        status = "failed" if problems else "passed"
        click.echo(f"{table}.toml: {status} on torch {torch.label}")
        for problem in problems:
            click.echo(f"  {problem}")
    if not has_foreach:
        click.echo(f"foreach.toml: not run (torch.foreach needs torch {FOREACH_SINCE})")
    sys.exit(1 if any(problems_by_table.values()) else 0)


if __name__ == "__main__":
    main()
