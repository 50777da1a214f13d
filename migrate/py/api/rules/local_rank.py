"""A parser of options that knows `--local_rank`, and not the `--local-rank` of torch's launcher."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from migrate.core.finding import Finding, Level
from migrate.core.version import TorchVersion
from migrate.project.surroundings import scripts_containing
from migrate.py.editing.calls import Argument, arguments_of
from migrate.py.editing.plans.invariant import PlannedTree
from migrate.py.editing.plans.steps import Plan, finding_with
from migrate.py.model.reach.control_flow import reach
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import last_name

_OLD = "--local_rank"
_NEW = "--local-rank"
_ABBREVIATED = re.compile(rb"--local[ =]\$?[\d{A-Z]")  # as in `--local 0`
_RENAMED = TorchVersion(2, 0)
_MESSAGE = (
    f"torch.distributed.launch passes {_NEW} since torch {_RENAMED}, which this parser does not "
    "know; give the option both spellings"
)


def find(unit: PyUnit) -> Iterator[Finding]:
    if any(text == _NEW for text, _ in unit.strings) or b"deepspeed" in unit.text.lower():
        return  # DeepSpeed's launcher still passes the old spelling
    if unit.context.target.predates(_RENAMED) is False:
        return  # it has never been started by that launcher
    for text, string in unit.strings:
        call = unit.parent[string]
        if text != _OLD or not isinstance(call, ast.Call) or last_name(call.func) != "add_argument":
            continue
        newest = reach(unit, call).newest(unit.context.target)
        if newest is None or newest < _RENAMED or not _project_uses_torch(unit):
            continue
        arguments = arguments_of(call)
        # The first long spelling names the attribute, so the new one comes after it.
        spelling = unit.source(string).decode().replace(_OLD, _NEW)
        arguments.insert(call.args.index(string) + 1, Argument(spelling, None))
        plan = Plan(unit)
        plan.pass_arguments(call, arguments)
        fix = plan.finish(_doubt_about_this_parser(unit) or _doubt_about_other_parsers(unit))
        yield finding_with(unit, string, _MESSAGE, fix, Level.WARNING, "option")


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the fixes of `find` change the tree."""
    return PlannedTree(unit, find(unit))


def _project_uses_torch(unit: PyUnit) -> bool:
    if b"torch" in unit.text or unit.context.target.floor:
        return True
    for _, summary in unit.modules.summaries_with("torch"):
        if summary and any(is_under(module, "torch") for module in summary.imports):
            return True
    return False


def _doubt_about_this_parser(unit: PyUnit) -> str | None:
    """Return a condition unless the parser is argparse's own, and now refuses the new spelling."""
    if unit.modules.defines_method("add_argument"):
        return f"the project's own add_argument takes both spellings, and does not add {_NEW}"
    for script in scripts_containing(unit.context, b"--local"):
        if _ABBREVIATED.search(unit.context.text_of(Path(script))):
            return f"{Path(script).name} does not abbreviate this option, which would be ambiguous"
    for script in scripts_containing(unit.context, b"--help"):
        if f"{unit.context.path.name} --help".encode() in unit.context.text_of(Path(script)):
            return f"{Path(script).name}, which asks for this parser's help, can take another text"
    readers = [summary for _, summary in unit.modules.summaries_with("option_strings") if summary]
    if any("option_strings" in summary.attributes_read for summary in (unit.summary, *readers)):
        return "the code that reads option_strings can do with a second spelling"
    if unit.attributes_named("parse_known_args") and not unit.attributes_named("parse_args"):
        return f"nothing counts on {_NEW} being left among the unknown options"
    return None


def _doubt_about_other_parsers(unit: PyUnit) -> str | None:
    """Return a condition if another file adds only the new spelling: argparse refuses a second."""
    for path, _ in unit.modules.summaries_with(_NEW):
        text = unit.context.text_of(path)
        if b"add_argument" in text and _OLD.encode() not in text:
            return f"{path.name} does not add {_NEW} to the same parser"
    return None
