"""What the commands that write sources share."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from migrate.cli.options import given
from migrate.cli.reporting import report_and_exit
from migrate.cli.running import Input
from migrate.cli.terminal import fail, write_bytes
from migrate.core.errors import MissingToolError
from migrate.project.context import Addition
from migrate.run.request import EVERY_LANGUAGE, Request
from migrate.run.selection import Purpose

if TYPE_CHECKING:
    from migrate.verify.prover import Prover


def rewrite(
    languages: tuple[str, ...],
    purpose: Purpose = Purpose.MODERNISE,
    *,
    paths: tuple[str, ...],
    check: bool,
    diff: bool,
    raise_floor: bool = False,
    exclude: tuple[str, ...],
    no_baseline: bool,
    no_cache: bool,
    stdin_filename: str | None = None,
    quiet: bool,
    verbose: bool,
    verify: bool = False,
    python: str | None = None,
    torch_include: Path | None = None,
    addition: Addition | None = None,
    **flags: Any,
) -> NoReturn:
    if (python or torch_include) and not verify:
        raise click.UsageError("--python and --torch-include need --verify")
    if python and torch_include:
        raise click.UsageError("give --python or --torch-include, not both")
    if flags.get("clang_format"):
        from migrate.run.clang_format import executable

        if not executable():
            raise click.UsageError("--clang-format needs clang-format: pip install clang-format")
    default_name = None if languages == EVERY_LANGUAGE else f"stdin.{languages[0]}"
    source = Input.of(paths, stdin_filename, default_name)
    write = not (check or diff)
    request = Request(
        languages,
        write,
        given(flags),
        exclude,
        purpose,
        raise_floor,
        uses_baseline=not no_baseline,
        uses_cache=not no_cache,
        addition=addition,
    )
    if raise_floor and source.data is not None:
        raise click.UsageError("--raise-floor edits the project's files, which a filter cannot")
    if raise_floor and not source.settings(request).target_torch:
        raise click.UsageError("--raise-floor needs the new floor: give --target-torch or --torch")
    # A filter returns its input even after an error, so that an editor keeps its buffer.
    filtered = source.data if write else None
    try:
        prover = _prover(request, python, torch_include) if verify else None
        result = source.run(request, quiet, prover)
    except MissingToolError as error:
        write_bytes(filtered or b"")
        fail(f"cannot verify: {error}")
    if filtered is not None:
        write_bytes(next((file.change[1] for file in result.files if file.change), filtered))
    if diff:
        from migrate.reports import patch

        write_bytes(patch.render(result))
    verbosity, stdout_is_taken = -1 if quiet else int(verbose), diff or filtered is not None
    report_and_exit(result, source.settings(request), verbosity, stdout_is_taken, not diff)


def _prover(request: Request, python: str | None, torch_include: Path | None) -> "Prover":
    from migrate.verify.prover import CppProver, PythonProver

    if request.languages[0] != "cpp":
        return PythonProver(python)
    return CppProver(python, torch_include, request.addition.dtype if request.addition else None)
