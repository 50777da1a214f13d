"""What the project saves with `torch.save`, and which of that a given load may read."""

import ast
import re
from pathlib import Path
from typing import NamedTuple

from migrate.core.types import TENSOR
from migrate.project.project import Project, remembered
from migrate.py.checkpoints.calls import LOAD, SAVE, arguments_by_name, calls_of
from migrate.py.checkpoints.results import Usage
from migrate.py.model.contributions import strings_in
from migrate.py.model.graph.parsed import parsed_modules
from migrate.py.model.types.classes import ARRAY, is_subclass
from migrate.py.model.types.questions import is_tensor, types_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.model.values import possible_values
from migrate.py.syntax.tree import last_name

_MAKERS_OF_OBJECTS = {
    "argparse.Namespace": "a Namespace",
    "collections.defaultdict": "a defaultdict",
    "pathlib.Path": "a Path",
    "types.SimpleNamespace": "a SimpleNamespace",
}
_FIRST_REFUSED_PROTOCOL = 4
_FILE_NAME = re.compile(r"[\w-]+\.[A-Za-z][\w.]*$")  # the `best.pt` of `"runs/best.pt"`


class RefusedSave(NamedTuple):
    """A call of `torch.save` whose file `torch.load` refuses by default."""

    path: Path  # of the module that has it
    what: str  # completes "it saves ..."
    keys: frozenset[str]  # if it saves a dict
    file_names: frozenset[str]  # those that the text shows of its destination
    destination: str  # as it is written


def refused_save_for(unit: PyUnit, load: ast.Call, usage: Usage) -> RefusedSave | None:
    """Return a save of objects, anywhere in the project, whose file `load` seems to read."""
    source = arguments_by_name(load, LOAD).get("f")
    if source is None:
        return None
    saves = _refused_saves(unit)
    if project := unit.context.project:
        others = {sighting.path for sighting in unit.modules.mentions(SAVE)} - {unit.context.path}
        is_in_a_test = unit.modules.is_a_test(unit.context.path)
        for path in sorted(others):
            # What a test saves says nothing of the files that users load.
            if is_in_a_test or not unit.modules.is_a_test(path):
                saves += _refused_saves_in(project, path)

    file_names = _file_names(unit, source)
    for save in saves:
        if save.file_names and file_names:
            is_same_file = not save.file_names.isdisjoint(file_names)
        elif usage.keys or usage.is_state_dict:
            is_same_file = bool(usage.keys) and usage.keys <= save.keys
        else:
            is_same_file = save.path == unit.context.path and save.destination == ast.unparse(
                source
            )
        if is_same_file:
            return save
    return None


def object_saved_by(unit: PyUnit, save: ast.Call) -> str | None:
    """Say which object a save is known to write, as in "a module". None if it shows none."""
    arguments = arguments_by_name(save, SAVE)
    match arguments.get("pickle_protocol"):
        case ast.Constant(int(protocol)) if protocol >= _FIRST_REFUSED_PROTOCOL:
            return f"with pickle_protocol={protocol}"
        case ast.Attribute(attr="HIGHEST_PROTOCOL"):
            return "with pickle's highest protocol"
    for part in _parts(unit, arguments.get("obj")):
        if kind := _kind_of_object(unit, part):
            return kind
    return None


def saves_only_plain_values(unit: PyUnit, save: ast.Call) -> bool:
    """Tell whether all that a save writes is in sight, and is tensors, literals or state dicts."""
    saved = arguments_by_name(save, SAVE).get("obj")
    for part in _parts(unit, saved):
        is_state_dict = isinstance(part, ast.Call) and last_name(part.func) == "state_dict"
        if not (is_state_dict or isinstance(part, ast.Constant) or is_tensor(unit, part)):
            return False
    return saved is not None


@remembered
def _refused_saves_in(project: Project, path: Path) -> list[RefusedSave]:
    unit = parsed_modules(project).get(path)
    return _refused_saves(unit) if unit else []


def _refused_saves(unit: PyUnit) -> list[RefusedSave]:
    """Return the file's calls of `torch.save` that write an object which `torch.load` refuses."""
    saves = []
    for call in calls_of(unit, SAVE):
        arguments = arguments_by_name(call, SAVE)
        what = object_saved_by(unit, call)
        if what and "f" in arguments:
            destination = arguments["f"]
            keys = _keys(unit, arguments.get("obj"))
            file_names = _file_names(unit, destination)
            saves.append(
                RefusedSave(unit.context.path, what, keys, file_names, ast.unparse(destination))
            )
    return saves


def _parts(unit: PyUnit, saved: ast.expr | None) -> list[ast.expr]:
    """Return the expressions that a value is, or has as items of dicts, lists and tuples."""
    parts = []
    pending = [saved] if saved else []
    seen = set()
    while pending:
        for value in possible_values(unit, pending.pop(), anywhere=True):
            if value in seen:
                continue
            seen.add(value)
            if isinstance(value, ast.Dict):
                pending += value.values
            elif isinstance(value, ast.List | ast.Tuple):
                pending += value.elts
            elif isinstance(value, ast.Call) and last_name(value.func) == "dict":
                pending += [*value.args, *(keyword.value for keyword in value.keywords)]
            else:
                parts.append(value)
    return parts


def _kind_of_object(unit: PyUnit, value: ast.expr) -> str | None:
    """Say what `value` is, if it is known to be an object."""
    if isinstance(value, ast.Call):
        if last_name(value.func) == "parse_args":
            return "the Namespace of its arguments"
        if kind := _MAKERS_OF_OBJECTS.get(resolved_name(unit, value.func) or ""):
            return kind
    for type_ in types_of(unit, value):
        if type_.name == ARRAY:
            return "a value of NumPy"
        if is_subclass(type_, "torch.nn.Module"):
            return "a whole module"
        if is_subclass(type_, "torch.optim.Optimizer"):
            return "a whole optimizer"
        is_of_the_project = ":" in type_.name
        if is_of_the_project and not is_subclass(type_, TENSOR):
            return f"an instance of {type_.name.partition(':')[2]}"
    return None


def _keys(unit: PyUnit, saved: ast.expr | None) -> frozenset[str]:
    """Return the literal keys of a dict that is saved."""
    if saved is None:
        return frozenset()
    keys = set()
    for value in possible_values(unit, saved, anywhere=True):
        if isinstance(value, ast.Dict):
            keys |= {str(key.value) for key in value.keys if isinstance(key, ast.Constant)}
        elif isinstance(value, ast.Call):
            keys |= {keyword.arg for keyword in value.keywords if keyword.arg}
    return frozenset(keys)


def _file_names(unit: PyUnit, path: ast.expr) -> frozenset[str]:
    names = set()
    for string in strings_in(unit, path):
        if name := _FILE_NAME.search(str(string.value)):
            names.add(name[0])
    return frozenset(names)
