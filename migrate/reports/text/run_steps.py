"""The next steps that run a command of the user's, with `repair --run`."""

from pathlib import PurePath

from migrate.core.file_names import FileType, file_type, is_test_file
from migrate.core.results import RunResult
from migrate.reports.text.requirements import supports_old_releases
from migrate.reports.text.suggestions import (
    Options,
    Step,
    suggest_after,
)
from migrate.reports.wording import printable, short_path

_MAIN_SCRIPTS = ("train.py", "main.py")
_ANY_COMMAND = "COMMAND"  # for the user to fill in


def could_have_a_run(result: RunResult) -> bool:
    """Tell whether the command was asked if the project works, and has only read its files."""
    invocation = result.invocation
    is_about_breaks = invocation.command in ("repair", "check") and invocation.paths != ("-",)
    return is_about_breaks and bool(result.files) and result.verdict is None


def to_run(result: RunResult) -> Step | None:
    """Suggest `repair --run` if a run could show more; else None."""
    if not could_have_a_run(result):
        return None
    add: Options = {"--run": _likely_command(result)}
    drop = ["--check", "--diff", "--select"]
    if "--select" in dict(result.invocation.options):
        drop.append("--fail-on")  # it was meant for the selected rules
    # With a run, unsafe fixes may leave the oldest supported torch behind.
    if not any(supports_old_releases(file) for file in result.files):
        add = {"--unsafe-fixes": None, **add}
        drop.append("--no-unsafe-fixes")
    # After `check` the step is for a project that fails, maybe at what the baseline hides.
    # After a repair it is for everyone, so the baseline stays until a run does fail.
    if result.is_lint and any(file.baselined for file in result.files):
        add = {"--no-baseline": None, **add}
        drop += _flags_to_drop_with_the_baseline(result)
    command = suggest_after(result, "repair", add, drop)

    purpose = "with a short command of yours that should pass"
    if newest := dict(result.invocation.options).get("--newest-torch"):
        purpose = f"once torch {newest} is installed, and {purpose}"
    return Step(purpose, command)


def to_run_another_command(result: RunResult) -> Step | None:
    """Suggest another `--run` if the command gave up before it used torch; else None.

    That is what `pytest` does in a project without tests. To run it again would show nothing.
    """
    verdict = result.verdict
    if verdict is None or verdict.has_passed or not verdict.was_observed:
        return None
    if verdict.torch or verdict.causes:
        return None
    other = _likely_command(result)
    if other in verdict.command:
        other = _ANY_COMMAND
    command = suggest_after(result, add={"--run": other})
    return Step("as that command never imported torch, with one that does", command)


def to_install_the_project(result: RunResult) -> Step | None:
    """Say how to mend it if the command cannot import a package of the project; else None.

    That is what a bare `pytest` does in a fresh clone.
    """
    verdict = result.verdict
    if verdict is None or verdict.has_passed:
        return None
    messages = {cause.message for cause in verdict.causes if cause.kind == "ModuleNotFoundError"}
    packages = {file.path.parent for file in result.files if file.path.name == "__init__.py"}
    for package in sorted(packages):
        is_top_level = package.parent not in packages
        if is_top_level and f"No module named '{package.name}'" in messages:
            ways = f"`pip install -e .`, or add `{short_path(package.parent)}` to PYTHONPATH"
            purpose = f"make your own {package.name} importable ({ways}), and then"
            return Step(printable(purpose), suggest_after(result))
    return None


def to_look_past_the_baseline(result: RunResult) -> Step | None:
    """Suggest `--no-baseline` if the user's command fails while findings are hidden; else None."""
    has_failed = result.verdict is not None and not result.verdict.has_passed
    if not has_failed or not any(file.baselined for file in result.files):
        return None
    drop = _flags_to_drop_with_the_baseline(result)
    command = suggest_after(result, add={"--no-baseline": None}, drop=drop)
    return Step("to repair what the baseline hides", command)


def _flags_to_drop_with_the_baseline(result: RunResult) -> list[str]:
    """Return the typed flags that a command with `--no-baseline` must not have.

    A library's maintainer has not seen the conditions of the hidden fixes, nor been offered
    `--compat` in their place.
    """
    if any(supports_old_releases(file) for file in result.files):
        return ["--baseline", "--unsafe-fixes"]
    return ["--baseline"]


def to_run_again(result: RunResult) -> Step | None:
    """Suggest the same run, after the user's own mending, if their command fails; else None."""
    if result.verdict is None or result.verdict.has_passed:
        return None
    return Step("mend what made the command fail, and then", suggest_after(result))


def _likely_command(result: RunResult) -> str:
    """Guess from the names of the files how the project is tried out."""
    names = [file.name for file in result.files]
    python_files = [PurePath(name) for name in names if file_type(name) is FileType.PYTHON]
    has_cpp = any(file_type(name) is FileType.CPP for name in names)
    if has_cpp and "setup.py" in names:
        return "python setup.py build_ext --inplace"
    if any(is_test_file(path) and path.name != "test.py" for path in python_files):
        return "pytest"
    for script in _MAIN_SCRIPTS:
        if script in names:
            return f"python {script}"
    return _ANY_COMMAND
