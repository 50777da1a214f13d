"""A `torch.load` of a file that torch now refuses by default, and a save that writes such a file.

To let the file in again is to let it run code. Only `--trust-checkpoints` does that, and it is not
needed for bytes that the same function has just saved.
"""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.finding import CHECKPOINT, Finding, Fix, Level, Refusal
from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.py.checkpoints.calls import (
    LOAD,
    SAVE,
    ZIP_FORMAT,
    arguments_by_name,
    calls_of,
    is_false,
)
from migrate.py.checkpoints.results import usage_of
from migrate.py.checkpoints.round_trips import save_read_back_by
from migrate.py.checkpoints.saves import object_saved_by, refused_save_for, saves_only_plain_values
from migrate.py.editing.calls import Argument, Rearrangement, arguments_of, rearrange
from migrate.py.editing.comparison import Substitutions
from migrate.py.editing.recipes.invariant import RewriteInvariant
from migrate.py.model.observed import failed_with
from migrate.py.model.reach.control_flow import never_runs, reach
from migrate.py.model.reach.guarded_uses import level_of
from migrate.py.model.unit import PyUnit
from migrate.releases.sets import since

_OPTION = "weights_only"
_OPTION_CAME = TorchVersion(1, 13)  # before, load passed it on to the unpickler, which raised
_OBJECTS_REFUSED = TorchVersion(2, 6)
_OLD_FORMAT_REFUSED = TorchVersion(2, 16)
_ZIP_FORMAT_CAME = TorchVersion(1, 6)
_PIN = re.compile(r"(?<![<>!~])=|<")  # in `torch==1.4.0` or `pytorch=1.4`, but not in `torch>=1.4`

_FOR_OBJECTS = (
    "Save only tensors and plain values, such as a state_dict, or allow the file's classes with "
    "torch.serialization.safe_globals"
)
_FOR_OLD_FORMAT = "Load it once by hand with weights_only=False, and save it again"
_OR_TRUST = (
    "Or, if you trust every file that this reads, --trust-checkpoints writes weights_only=False, "
    "which lets a file run any code"
)


class _Problem(NamedTuple):
    level: Level
    what_is_wrong: str
    safer_way: str = _FOR_OBJECTS
    is_a_guess: bool = False


def find(unit: PyUnit) -> Iterator[Finding]:
    for load in calls_of(unit, LOAD):
        has_chosen = not {_OPTION, "pickle_module"}.isdisjoint(arguments_by_name(load, LOAD))
        if has_chosen or never_runs(unit, load):
            continue
        save = save_read_back_by(unit, load)
        finding = _of_own_bytes(unit, load, save) if save else _of_a_file(unit, load)
        if finding:
            yield finding
    for save in calls_of(unit, SAVE):
        if finding := _of_old_format(unit, save):
            yield finding


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the new code of `_plan` pass."""
    return RewriteInvariant(unit, _plan)


def _plan(unit: PyUnit) -> Substitutions:
    """Return each load with `weights_only=False`, and each save without the old format."""
    plan: dict[ast.AST, ast.AST] = {}
    for load in calls_of(unit, LOAD):
        keywords = [*load.keywords, ast.keyword(_OPTION, ast.Constant(False))]
        keywords.sort(key=lambda keyword: keyword.arg is None)
        plan[load] = ast.Call(load.func, load.args, keywords)
    for save in calls_of(unit, SAVE):
        kept = [keyword for keyword in save.keywords if not _is_off(keyword, ZIP_FORMAT)]
        plan[save] = ast.Call(save.func, save.args, kept)
    return plan


def _is_off(keyword: ast.keyword, option: str) -> bool:
    return keyword.arg == option and is_false(keyword.value)


def _of_a_file(unit: PyUnit, load: ast.Call) -> Finding | None:
    """Return the finding for a load of a file that may come from anywhere."""
    problem = _seen_in_a_run(unit, load) or _of_objects(unit, load) or _of_age(unit, load)
    if problem is None:
        return None
    message = f"{problem.what_is_wrong}. {problem.safer_way}"
    span = unit.span(load.func)
    # A run shows which loads fail, so there the others keep their protection.
    if problem.is_a_guess and unit.context.has_a_run:
        return Finding.note(span, message)
    if not unit.context.trusts_checkpoints:
        return Finding(span, f"{message}. {_OR_TRUST}", None, problem.level, CHECKPOINT)
    fix = _opening_fix(unit, load)
    if isinstance(fix, Refusal):
        message += f". Or, if you trust the file, pass weights_only=False by hand, as {fix}"
        return Finding(span, message, None, problem.level)
    return Finding(span, message, fix, problem.level, CHECKPOINT)


def _seen_in_a_run(unit: PyUnit, load: ast.Call) -> _Problem | None:
    """Return why a run saw this load refuse its file, or None if no run did."""
    if failed_with(unit, load, "Weights only load failed"):
        wrong = (
            f"torch.load refuses objects since torch {_OBJECTS_REFUSED}, and this file holds some"
        )
        return _Problem(Level.ERROR, wrong)
    if failed_with(unit, load, "weights_only=True.* not in the zipfile format"):
        return _Problem(
            Level.ERROR, f"{_old_format_is_refused()}, and this is one", _FOR_OLD_FORMAT
        )
    return None


def _of_objects(unit: PyUnit, load: ast.Call) -> _Problem | None:
    """Return what the project's source shows of objects in the file that `load` reads."""
    level = _level_of_refusal(unit, load, _OBJECTS_REFUSED)
    if level is None:
        return None
    usage = usage_of(unit, load)
    if usage.as_object:
        evidence = "the result is used as one"
    elif save := refused_save_for(unit, load, usage):
        evidence = f"{save.path.name} seems to save {save.what} in this file"
        level = min(level, Level.WARNING)
    else:
        return None
    if _allows_classes(unit):
        return None
    return _Problem(
        level, f"torch.load refuses objects since torch {_OBJECTS_REFUSED}, and {evidence}"
    )


def _of_age(unit: PyUnit, load: ast.Call) -> _Problem | None:
    """Return the problem of a project that is old enough to have files in the old format."""
    floor = unit.context.target.written_for or unit.context.target.floor
    if floor is None or not floor.is_read or floor.version >= _ZIP_FORMAT_CAME:
        return None
    level = _level_of_refusal(unit, load, _OLD_FORMAT_REFUSED)
    if level is None:
        return None
    has_only_old_files = _PIN.search(floor.statement) is not None
    highest = Level.WARNING if has_only_old_files else Level.NOTE
    level = min(level, highest)
    wrong = f"{_old_format_is_refused()}, and with {floor.statement} this may be one"
    return _Problem(level, wrong, _FOR_OLD_FORMAT, is_a_guess=True)


def _old_format_is_refused() -> str:
    files = f"files that were saved before torch {_ZIP_FORMAT_CAME}"
    return f"torch.load refuses {files} since torch {_OLD_FORMAT_REFUSED}"


def _level_of_refusal(unit: PyUnit, call: ast.Call, first: TorchVersion) -> Level | None:
    """Return the level of a call that fails from the release `first` on, given its guards."""
    return level_of(unit, call, LOAD, since(first), "UnpicklingError")


def _allows_classes(unit: PyUnit) -> bool:
    """Tell whether the project lists classes that may be loaded, so that its files may be fine."""
    functions = ("torch.serialization.add_safe_globals", "torch.serialization.safe_globals")
    return any(unit.modules.mentions(function) for function in functions)


def _of_own_bytes(unit: PyUnit, load: ast.Call, save: ast.Call) -> Finding | None:
    """Return the finding for a load of what `save` has just written."""
    level = _level_of_refusal(unit, load, _OBJECTS_REFUSED)
    condition = None
    if _seen_in_a_run(unit, load):
        level = Level.ERROR
    elif level is None or saves_only_plain_values(unit, save) or _allows_classes(unit):
        return None
    elif not object_saved_by(unit, save) and not usage_of(unit, load).as_object:
        level = min(level, Level.WARNING)
        condition = "what is saved can be more than tensors and plain values"
    message = (
        f"torch.load refuses objects since torch {_OBJECTS_REFUSED}; pass weights_only=False, "
        "which is safe for bytes that this function has just saved"
    )
    fix = _opening_fix(unit, load, condition)
    if isinstance(fix, Refusal):
        return Finding(
            unit.span(load.func), f"{message}. It is not rewritten, as {fix}", None, level
        )
    return Finding(unit.span(load.func), message, fix, level)


def _opening_fix(unit: PyUnit, load: ast.Call, condition: str | None = None) -> Fix | Refusal:
    """Return the fix that passes `weights_only=False`, before any `**options`."""
    old = arguments_of(load)
    new = [*old, Argument("False", _OPTION)]
    spread = [keyword.value for keyword in load.keywords if keyword.arg is None]
    if spread:
        if any(_OPTION in text for text, _ in unit.strings) or _is_a_keyword_here(unit):
            return Refusal("the options that it passes on may hold weights_only")
        new.sort(key=lambda argument: argument.value in spread)
        # To ask for trust is to accept this, which at worst is a TypeError that says so.
        if not unit.context.trusts_checkpoints:
            condition = condition or "no caller passes weights_only among the options"
    edits = rearrange(unit, load, Rearrangement(old, new))
    if isinstance(edits, Refusal):
        return edits
    return Fix.of(edits, reach(unit, load).floor_for(_OPTION_CAME), condition)


def _is_a_keyword_here(unit: PyUnit) -> bool:
    """Tell whether the file passes `weights_only=` to anything but `torch.load`."""
    for keyword in unit.nodes(ast.keyword):
        if keyword.arg == _OPTION and unit.parent[keyword] not in calls_of(unit, LOAD):
            return True
    return False


def _of_old_format(unit: PyUnit, save: ast.Call) -> Finding | None:
    """Return the finding for a save that asks for the format of torch 1.5."""
    options = [keyword for keyword in save.keywords if _is_off(keyword, ZIP_FORMAT)]
    if not options or _level_of_refusal(unit, save, _OLD_FORMAT_REFUSED) is not Level.ERROR:
        return None
    message = (
        f"since torch {_OLD_FORMAT_REFUSED}, torch.load refuses by default what {ZIP_FORMAT}=False "
        "writes; drop that argument"
    )
    old = arguments_of(save)
    new = [argument for argument in old if argument.keyword != ZIP_FORMAT]
    edits = rearrange(unit, save, Rearrangement(old, new))
    fix = None
    if not isinstance(edits, Refusal):
        fix = Fix.of(edits, ANY_TORCH, f"no torch before {_ZIP_FORMAT_CAME} has to read the file")
    return Finding(unit.span(options[0]), message, fix, Level.WARNING, "argument")
