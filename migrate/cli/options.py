"""The options that commands share. One that is not given is None, so that settings apply."""

from collections.abc import Callable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import click

from migrate.core.catalogue import rule_names, suggestion
from migrate.core.finding import Level
from migrate.core.settings import FORMATS
from migrate.core.version import Bound, TorchVersion
from migrate.project.baseline import FILE_NAME as BASELINE_NAME
from migrate.project.settings import module_name, parse_report, suffix, with_both_ends

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def parsed(parse: Callable[[Any], Any]) -> Callable[[click.Context, click.Parameter, Any], Any]:
    def callback(_context: click.Context, _option: click.Parameter, value: Any) -> Any:
        try:
            return None if value in (None, ()) else parse(value)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return callback


def _some_rules(values: tuple[str, ...]) -> frozenset[str]:
    if names := rule_names(values):
        return names
    raise ValueError("it names no rule, so nothing would be checked")


def dtype_names(values: tuple[str, ...]) -> frozenset[str]:
    """As C++ or Python spells them: `BFloat16`, `at::kHalf`, `torch.float16`."""
    from migrate.cpp.model.macros import DTYPE_ALIASES, DTYPES

    spellings = {name: name for name in DTYPES} | DTYPE_ALIASES
    known = {spelling.lower(): name for spelling, name in spellings.items()}
    names = set()
    for text in (part.strip() for value in values for part in value.split(",")):
        word = text.replace(".", ":").rpartition(":")[2].lower().removeprefix("k")
        if word not in known:
            raise ValueError(f"unknown dtype {text!r}; {suggestion(word, known)}")
        names.add(known[word])
    return frozenset(names)


def given(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that were given, as fields of Settings."""
    try:
        return with_both_ends({key: value for key, value in flags.items() if value is not None})
    except ValueError as error:
        raise click.UsageError(str(error)) from None


def _torch_option(flag: str, help: str) -> Decorator:
    return click.option(
        flag,
        metavar="X.Y",
        callback=parsed(lambda text: Bound(TorchVersion.parse(text), f"{flag} {text}")),
        help=help,
    )


def report_option(formats: tuple[str, ...]) -> Decorator:
    return click.option(
        "--report",
        metavar="NAME=FILE",
        multiple=True,
        callback=parsed(lambda texts: tuple(parse_report(text, Path(), formats) for text in texts)),
        help="Also write the report in format NAME to FILE; may be repeated.",
    )


def _all_of(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(
        lambda done, decorate: decorate(done), reversed(decorators), command
    )


BASIC_FORMATS = ("text", "json")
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
    callback=parsed(lambda text: frozenset(map(suffix, text.split(",")))),
    help="More suffixes to read as C++, comma-separated.",
)
compat = click.option(
    "--compat",
    metavar="MODULE",
    callback=parsed(module_name),
    help="To keep an older torch: write this module, such as mypkg._compat, and call through it.",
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
        callback=parsed(lambda name: Level[name.upper()]),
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
source_options = _all_of(
    click.option(
        "--unsafe-fixes/--no-unsafe-fixes",
        default=None,
        help="Also use fixes that hold only under a condition.",
    ),
    torch_options,
    click.option(
        "--select",
        metavar="RULES",
        multiple=True,
        callback=parsed(_some_rules),
        help="Run only these rules; comma-separated or repeated.",
    ),
    click.option(
        "--extend-select",
        metavar="RULES",
        multiple=True,
        callback=parsed(rule_names),
        help="Run these rules too, such as an opt-in one.",
    ),
    click.option(
        "--ignore",
        metavar="RULES",
        multiple=True,
        callback=parsed(rule_names),
        help="Do not run these rules.",
    ),
    exclude,
    cpp_suffixes,
    click.option(
        "--baseline",
        metavar="FILE",
        callback=parsed(lambda text: Path(text).resolve()),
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
        help="Raise the declared requirement to the target, and drop the guards that are dead.",
    ),
    source_options,
)
rewrite_options = _all_of(
    click.argument("paths", metavar="PATH...", nargs=-1, required=True), writing_options
)
