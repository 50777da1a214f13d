"""The body of every command that writes sources: `cpp`, `py`, `fix`, `repair` and `add-dtype`.

With `-` as the path, such a command is a filter: it prints the new text of standard input.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from migrate.cli.options import settings_overrides, verbosity_of
from migrate.cli.reporting import report_and_exit
from migrate.cli.running import Sources
from migrate.cli.terminal import fail, write_bytes
from migrate.core.errors import MissingToolError
from migrate.core.results import RunResult
from migrate.project.context import Addition
from migrate.project.project import Project
from migrate.run.request import EVERY_LANGUAGE, Request
from migrate.run.selection import Purpose

if TYPE_CHECKING:
    from migrate.verify.proofs.prover import Prover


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
    trust_checkpoints: bool = False,
    command: str | None = None,
    **flags: Any,
) -> NoReturn:
    """Fix the files in `languages`, report, and exit.

    The keywords are the command's options, and `flags` are those of them that override a setting.
    """
    check_verify_options(verify, python, torch_include)
    if flags.get("clang_format"):
        require_clang_format()
    sources = Sources.from_arguments(paths, stdin_filename, _default_stdin_name(languages))
    request = Request(
        languages=languages,
        write=not (check or diff),
        overrides=settings_overrides(flags),
        exclude=exclude,
        purpose=purpose,
        raises_floor=raise_floor,
        uses_baseline=not no_baseline,
        project=Project(uses_cache=not no_cache),
        addition=addition,
        trusts_checkpoints=trust_checkpoints,
        has_a_run=command is not None,
    )
    if raise_floor:
        _check_floor_can_be_raised(sources, request)
    if command is not None:
        _check_command_can_run(command, sources)

    filter_input = sources.stdin if request.write else None
    try:
        prover = _make_prover(request, python, torch_include) if verify else None
        result = _run(sources, request, prover, command, quiet=quiet)
    except MissingToolError as error:
        _fail_to_verify(error, filter_input)

    _print_changes(result, filter_input, diff=diff)
    report_and_exit(
        result,
        sources.run_settings(request),
        verbosity_of(quiet, verbose),
        to_stderr=diff or filter_input is not None,
        show_pending=not diff,
    )


def check_verify_options(verify: bool, python: str | None, torch_include: Path | None) -> None:
    if (python or torch_include) and not verify:
        raise click.UsageError("--python and --torch-include need --verify")
    if python and torch_include:
        raise click.UsageError("give --python or --torch-include, not both")


def require_clang_format() -> None:
    from migrate.run.clang_format import find_clang_format

    if not find_clang_format():
        raise click.UsageError("--clang-format needs clang-format: pip install clang-format")


def _default_stdin_name(languages: tuple[str, ...]) -> str | None:
    """Return a file name for standard input, or None if the command does not tell its language."""
    if languages == EVERY_LANGUAGE:
        return None
    return f"stdin.{languages[0]}"


def _check_floor_can_be_raised(sources: Sources, request: Request) -> None:
    if sources.stdin is not None:
        raise click.UsageError("--raise-floor edits the project's files, which a filter cannot")
    if not sources.run_settings(request).target_torch:
        raise click.UsageError(
            "--raise-floor needs the new oldest torch: give --target-torch or --torch"
        )


def _check_command_can_run(command: str, sources: Sources) -> None:
    if not command.strip():
        raise click.UsageError('--run needs a command, such as --run "pytest tests"')
    if sources.stdin is not None:
        raise click.UsageError("--run runs the project's files, which a filter does not write")


def _make_prover(request: Request, python: str | None, torch_include: Path | None) -> "Prover":
    """Return what checks the changes for `--verify`, in the command's language."""
    from migrate.verify.proofs.prover import CppProver, PythonProver

    if "cpp" not in request.languages:
        return PythonProver(python)
    added_dtype = request.addition.dtype if request.addition else None
    return CppProver(python, torch_include, added_dtype)


def _run(
    sources: Sources, request: Request, prover: "Prover | None", command: str | None, *, quiet: bool
) -> RunResult:
    """Fix the sources once, or with the `command` of `--run`, in rounds that each run it."""
    if command is None:
        return sources.run(request, quiet, prover)
    from migrate.cli.rounds import run_in_rounds

    return run_in_rounds(command, sources, request, quiet)


def _fail_to_verify(error: MissingToolError, filter_input: bytes | None) -> NoReturn:
    """Exit for lack of a tool. `filter_input` is None unless the command is a filter."""
    # A filter returns its input even after an error, so that an editor keeps its buffer.
    if filter_input is not None:
        write_bytes(filter_input)
    fail(f"cannot verify: {error}")


def _print_changes(result: RunResult, filter_input: bytes | None, *, diff: bool) -> None:
    """Print a filter's new text, or the patch for `--diff`. Any other run prints nothing here."""
    if filter_input is not None:
        write_bytes(_filter_output(result, filter_input))
    if diff:
        from migrate.reports.formats import patch

        write_bytes(patch.render(result))


def _filter_output(result: RunResult, filter_input: bytes) -> bytes:
    """Return the new text of standard input, or the old one if the run did not change it."""
    for file in result.files:
        if file.change:
            _, new_text = file.change
            return new_text
    return filter_input
