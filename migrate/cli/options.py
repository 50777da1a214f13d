"""The options that commands share, each as a decorator, and the parsing of their values.

An option that is not given is None, so that the project's settings apply.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from migrate.core.catalogue import rule_names, suggestion
from migrate.core.finding import Level
from migrate.core.settings import FORMATS
from migrate.core.version import Bound, TorchVersion
from migrate.project.baseline import FILE_NAME as BASELINE_NAME
from migrate.project.settings import module_name, parse_report, suffix, with_both_ends
from migrate.reports import Verbosity

Command = Callable[..., None]
Decorator = Callable[[Command], Command]
Callback = Callable[[click.Context, click.Parameter, Any], Any]

BASIC_FORMATS = ("text", "json")  # for the commands that report no findings


def parse_with(parse: Callable[[Any], Any]) -> Callback:
    """Make a click callback that parses a given value, and reports a ValueError as bad usage."""

    def callback(_context: click.Context, _option: click.Parameter, value: Any) -> Any:
        if value is None or value == ():  # the second is a repeatable option that was not given
            return None
        try:
            return parse(value)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return callback


def parse_dtypes(values: tuple[str, ...]) -> frozenset[str]:
    """Return torch's C++ names for comma-separated dtypes in any spelling.

    `Half`, `at::kHalf` and `torch.float16` all give `Half`.
    """
    from migrate.cpp.model.macros import DTYPE_ALIASES, DTYPES

    names_by_word = {name.lower(): name for name in DTYPES}
    for alias, name in DTYPE_ALIASES.items():
        names_by_word[alias.lower()] = name

    names = set()
    for part in ",".join(values).split(","):
        spelling = part.strip()
        unqualified = spelling.replace(".", ":").rpartition(":")[2]
        word = unqualified.lower().removeprefix("k")
        if word not in names_by_word:
            raise ValueError(f"unknown dtype {spelling!r}; {suggestion(word, names_by_word)}")
        names.add(names_by_word[word])
    return frozenset(names)


def settings_overrides(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Return the flags that were given, as fields of Settings. `--torch` sets two of those."""
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        return with_both_ends(given)
    except ValueError as error:
        raise click.UsageError(str(error)) from None


def verbosity_of(quiet: bool, verbose: bool) -> Verbosity:
    if quiet:
        return Verbosity.QUIET
    if verbose:
        return Verbosity.VERBOSE
    return Verbosity.NORMAL


def report_option(formats: tuple[str, ...]) -> Decorator:
    """Make the option `--report`, whose value is a tuple of pairs of a format and a path."""

    def parse_reports(texts: tuple[str, ...]) -> tuple[tuple[str, Path], ...]:
        return tuple(parse_report(text, Path(), formats) for text in texts)

    return click.option(
        "--report",
        metavar="NAME=FILE",
        multiple=True,
        callback=parse_with(parse_reports),
        help="Also write the report in format NAME to FILE; may be repeated.",
    )


def _torch_option(flag: str, help: str) -> Decorator:
    """Make an option whose value is a torch version, kept with the words that the user typed."""

    def parse_bound(text: str) -> Bound:
        return Bound(TorchVersion.parse(text), f"{flag} {text}")

    return click.option(flag, metavar="X.Y", callback=parse_with(parse_bound), help=help)


def _parse_selected_rules(values: tuple[str, ...]) -> frozenset[str]:
    names = rule_names(values)
    if not names:
        raise ValueError("it names no rule, so nothing would be checked")
    return names


def _parse_suffixes(text: str) -> frozenset[str]:
    return frozenset(suffix(part) for part in text.split(","))


def _all_of(*decorators: Decorator) -> Decorator:
    """Combine decorators into one that acts as if they were stacked in this order."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


# Single options and arguments.

basic_format = click.option(
    "--format",
    type=click.Choice(BASIC_FORMATS),
    default="text",
    show_default=True,
    help="How to report.",
)
exclude = click.option(
    "--exclude",
    metavar="GLOB",
    multiple=True,
    help="Skip matching paths, even if they are named; may be repeated.",
)
cpp_suffixes = click.option(
    "--cpp-suffixes",
    metavar="SUFFIXES",
    callback=parse_with(_parse_suffixes),
    help="More suffixes to read as C++, comma-separated.",
)
compat = click.option(
    "--compat",
    metavar="MODULE",
    callback=parse_with(module_name),
    help="To keep an older torch: write this module, such as mypkg._torch_compat, and call it.",
)
trust_checkpoints = click.option(
    "--trust-checkpoints",
    is_flag=True,
    help="Pass weights_only=False to each torch.load that is reported. Its file can then run code.",
)
jobs = click.option(
    "-j",
    "--jobs",
    metavar="N",
    type=click.IntRange(min=1),
    help="The most processes to use.  [default: one per core]",
)
verbose = click.option("-v", "--verbose", is_flag=True, help="Leave nothing out of the report.")
python = click.option(
    "--python",
    metavar="PATH",
    help="The Python whose torch to check against.  [default: the active environment's]",
)
unsafe_fixes = click.option(
    "--unsafe-fixes/--no-unsafe-fixes",
    default=None,
    help="Also use fixes that hold only under a condition.",
)
required_paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True)
optional_paths = click.argument("paths", metavar="[PATH]...", nargs=-1)

# Groups of options.

verify_options = _all_of(
    click.option("--verify", is_flag=True, help="Prove each rewrite against a real torch first."),
    python,
)
cpp_options = _all_of(
    click.option(
        "--clang-format/--no-clang-format",
        default=None,
        help="Format the touched lines with the project's .clang-format.",
    ),
    click.option(
        "--torch-include",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="For --verify: torch's include folder, in place of --python.",
    ),
)
torch_options = _all_of(
    _torch_option(
        "--target-torch", "The oldest torch to support.  [default: from the project's requirements]"
    ),
    _torch_option(
        "--newest-torch", "The newest torch to support.  [default: from the package's requirement]"
    ),
    _torch_option("--torch", "Both at once: make it work on this torch."),
)
report_options = _all_of(
    click.option(
        "--format",
        metavar="NAME",
        type=click.Choice(FORMATS),
        help=f"How to report: {', '.join(FORMATS)}.  [default: text]",
    ),
    report_option(FORMATS),
    click.option(
        "--fail-on",
        type=click.Choice([str(level) for level in Level]),
        callback=parse_with(lambda name: Level[name.upper()]),
        help="The lowest level that fails the run.  [default: warning]",
    ),
)
dry_run_options = _all_of(
    click.option("--check", is_flag=True, help="Write nothing; exit 1 if a file would change."),
    click.option("--diff", is_flag=True, help="Like --check, with a patch on standard output."),
)
verbosity_options = _all_of(
    click.option("-q", "--quiet", is_flag=True, help="Print only what fails the run."),
    verbose,
)
# For `check`, and for the commands that write.
source_options = _all_of(
    unsafe_fixes,
    torch_options,
    click.option(
        "--select",
        metavar="RULES",
        multiple=True,
        callback=parse_with(_parse_selected_rules),
        help="Run only these rules; comma-separated or repeated.",
    ),
    click.option(
        "--extend-select",
        metavar="RULES",
        multiple=True,
        callback=parse_with(rule_names),
        help="Run these rules too, such as an opt-in one.",
    ),
    click.option(
        "--ignore",
        metavar="RULES",
        multiple=True,
        callback=parse_with(rule_names),
        help="Do not run these rules.",
    ),
    exclude,
    cpp_suffixes,
    click.option(
        "--baseline",
        metavar="FILE",
        callback=parse_with(lambda text: Path(text).resolve()),
        help=f"The findings to pass over.  [default: the nearest {BASELINE_NAME}]",
    ),
    click.option("--no-baseline", is_flag=True, help="Treat the baseline's findings as any other."),
    report_options,
    click.option(
        "--stdin-filename",
        metavar="PATH",
        help="Where the text of the path - belongs, for its language and settings.",
    ),
    jobs,
    click.option(
        "--no-cache",
        is_flag=True,
        envvar="MIGRATE_NO_CACHE",
        help="Neither read nor write the result cache.",
    ),
    verbosity_options,
)
writing_options = _all_of(
    dry_run_options,
    click.option(
        "--raise-floor",
        is_flag=True,
        help="Raise the torch requirement to --target-torch, and drop the guards that are dead.",
    ),
    source_options,
)
