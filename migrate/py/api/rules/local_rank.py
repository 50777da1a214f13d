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
from migrate.py.model.uses import resolved_name
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import last_name

_PARSER = "argparse.ArgumentParser"
_OLD = "--local_rank"
_NEW = "--local-rank"
# A start of the new spelling, such as `--loc`, which argparse would find ambiguous.
_STARTS = "|".join(_NEW[:length] for length in range(len("--l"), len(_NEW)))
_ABBREVIATED = re.compile(rf"(?<![\w-])(?:{_STARTS})(?![\w-])".encode())
_PLAIN_SETTINGS = ("add_help", "description", "epilog", "formatter_class", "prog", "usage")
_PLAIN_METHODS = ("error", "parse_args", "print_help", "set_defaults")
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
        fix = plan.finish(_doubt_about_parser(unit, call) or _doubt_about_commands(unit))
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


def _doubt_about_parser(unit: PyUnit, option: ast.Call) -> str | None:
    """Return a condition unless all of the parser is in sight, and it refuses the new spelling."""
    uses = _uses_of_own_parser(unit, option)
    has_an_action = any(keyword.arg in ("action", None) for keyword in option.keywords)
    if uses and not has_an_action and all(_is_a_plain_use(unit, use) for use in uses):
        return None
    return f"no other code gives this parser {_NEW}, or counts on its not knowing that"


def _uses_of_own_parser(unit: PyUnit, option: ast.Call) -> list[ast.Name]:
    """Return each read of the variable that gets the option, if it is this file's own parser.

    That is one which argparse makes here, with no parents. For any other, return nothing.
    """
    match option.func:
        case ast.Attribute(ast.Name(variable) as parser):
            bindings = unit.names.bindings(variable, parser)
        case _:
            return []
    maker = unit.names.assigned_value(bindings[0]) if len(bindings) == 1 else None
    if not isinstance(maker, ast.Call) or resolved_name(unit, maker.func) != _PARSER:
        return []
    if any(keyword.arg not in _PLAIN_SETTINGS for keyword in maker.keywords):
        return []
    scope = unit.names.scope_of(bindings[0])
    if isinstance(scope, ast.ClassDef) or (scope is unit.root and unit.modules.readers(variable)):
        return []
    return list(unit.names.loads_of(variable, parser))


def _is_a_plain_use(unit: PyUnit, parser: ast.Name) -> bool:
    """Tell whether a parser only parses here, or gets an option whose names are spelled out."""
    method = unit.parent[parser]
    call = unit.call_of(method) if isinstance(method, ast.Attribute) else None
    if call is None:
        return False
    if last_name(call.func) != "add_argument":
        return last_name(call.func) in _PLAIN_METHODS
    is_spelled_out = all(isinstance(name, ast.Constant) for name in call.args)
    return is_spelled_out and isinstance(unit.parent[call], ast.Expr)


def _doubt_about_commands(unit: PyUnit) -> str | None:
    """Return a condition if some file may abbreviate the option, or reads the parser's help."""
    paths = [Path(script) for script in scripts_containing(unit.context, b"--l")]
    paths += [path for path, _ in unit.modules.summaries_with("--l")]
    texts = {unit.context.path: unit.text} | {path: unit.context.text_of(path) for path in paths}
    for path, text in texts.items():
        if _ABBREVIATED.search(text):
            return f"{path.name} does not abbreviate this option, which would be ambiguous"
    for script in scripts_containing(unit.context, b"--help"):
        if f"{unit.context.path.name} --help".encode() in unit.context.text_of(Path(script)):
            return f"{Path(script).name}, which asks for this parser's help, can take another text"
    return None
