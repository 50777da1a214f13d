"""`migrate server`: starting the language server."""

import click

from migrate.cli.terminal import fail


@click.command(short_help="Show findings and fixes in an editor.")
# Some editors add these two. The server ends with its input, so it need not watch their process.
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)
@click.option("--clientProcessId", hidden=True, expose_value=False)
def server() -> None:
    """Show findings and fixes in an editor: a language server on standard input and output."""
    try:
        from migrate.server.serving import serve
    except ModuleNotFoundError as error:
        fail(
            f"the server needs {error.name}, from the extra `server`. "
            "In a checkout of migrate: pipx install --force '.[server]'"
        )
    serve()
