"""A call of torchvision or torchaudio that gives another result, or needs another package."""

import ast
from collections.abc import Iterator
from pathlib import Path

from migrate.core.finding import Finding, Level
from migrate.project.files import upwards
from migrate.py.companions.guards import level_of_use
from migrate.py.editing.calls import Argument, arguments_of
from migrate.py.editing.plans.invariant import PlannedTree
from migrate.py.editing.plans.steps import Plan, finding_with
from migrate.py.model.binding import bind
from migrate.py.model.types.questions import is_tensor
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import uses_of
from migrate.py.syntax.tree import identifiers, last_name
from migrate.releases.companions.versions import releases_with
from migrate.releases.parameters import Parameter, Signature

_RESIZE_CLASSES = ("torchvision.transforms.Resize", "torchvision.transforms.transforms.Resize")
_RESIZE_FUNCTION = "torchvision.transforms.functional.resize"
_OPTIONS = tuple(Parameter(name) for name in ("size", "interpolation", "max_size", "antialias"))
_ANTIALIASES = "0.17"
_HAS_THE_OPTION = "0.10"
_USES_TORCHCODEC = "2.9"
_LISTS_OF_PACKAGES = ("*req*.txt", "req*/*.txt", "*.toml", "env*.y*ml", "setup.cfg", "Dockerfile*")


def find(unit: PyUnit) -> Iterator[Finding]:
    yield from _resized_tensors(unit)
    yield from _audio_files(unit)


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the fixes of `find` change the tree."""
    return PlannedTree(unit, find(unit))


def _resized_tensors(unit: PyUnit) -> Iterator[Finding]:
    """Yield a warning for each resizing of a tensor that torchvision now smooths by default."""
    changed = releases_with("torchvision", _ANTIALIASES)
    if not unit.context.target.predates(min(changed)):
        return
    for use in uses_of(unit, "torchvision"):
        call = unit.call_of(use.node)
        if call is None or not _smooths_a_tensor_by_default(unit, use.name, call):
            continue
        if level_of_use(unit, call, "torchvision", changed, "UserWarning") is not Level.ERROR:
            continue
        plan = Plan(unit)
        plan.pass_arguments(call, [*arguments_of(call), Argument("False", "antialias")])
        first = min(releases_with("torchvision", _HAS_THE_OPTION))
        fix = plan.finish("you want the result of torchvision 0.16", first)
        message = (
            f"since torchvision {_ANTIALIASES}, which goes with torch {min(changed)}, a tensor is "
            "smoothed when it is made smaller; pass antialias=False for the old values"
        )
        yield finding_with(unit, call, message, fix, Level.WARNING)


def _smooths_a_tensor_by_default(unit: PyUnit, name: str, call: ast.Call) -> bool:
    """Tell whether a call resizes a tensor, and leaves `antialias` out where that counts."""
    if name == _RESIZE_FUNCTION:
        binding = bind(call, Signature((Parameter("img"), *_OPTIONS)))
        image = binding.given.get("img")
        gets_a_tensor = image is not None and bool(is_tensor(unit, image))
    elif name in _RESIZE_CLASSES:
        binding = bind(call, Signature(_OPTIONS))
        gets_a_tensor = _is_given_a_tensor(unit, call)
    else:
        return False
    interpolation = binding.given.get("interpolation")
    if interpolation and identifiers(interpolation).isdisjoint({"BILINEAR", "BICUBIC"}):
        return False
    return gets_a_tensor and binding.is_whole and "antialias" not in binding.given


def _is_given_a_tensor(unit: PyUnit, transform: ast.Call) -> bool:
    """Tell whether a transform is called on a tensor, or follows `ToTensor()` in a list."""
    if call := unit.call_of(transform):
        return len(call.args) == 1 and bool(is_tensor(unit, call.args[0]))
    steps = unit.parent[transform]
    if not isinstance(steps, ast.List | ast.Tuple):
        return False
    for step in reversed(steps.elts[: steps.elts.index(transform)]):
        name = last_name(step.func) if isinstance(step, ast.Call) else ""
        if name in ("ToTensor", "PILToTensor", "ToPILImage"):
            return name != "ToPILImage"
    return False


def _audio_files(unit: PyUnit) -> Iterator[Finding]:
    """Yield a warning where torchaudio's `load` or `save` needs torchcodec, or ignores a flag."""
    changed = releases_with("torchaudio", _USES_TORCHCODEC)
    is_written_for_it = unit.context.target.predates(min(changed)) is False
    if is_written_for_it or unit.modules.is_of_the_project("torchaudio"):
        return
    has_said_so = False  # once in a file is enough
    for use in uses_of(unit, "torchaudio"):
        call = unit.call_of(use.node)
        if call is None or use.name not in ("torchaudio.load", "torchaudio.save"):
            continue
        if level_of_use(unit, call, "torchaudio", changed, "ImportError") is not Level.ERROR:
            continue
        if any(ast.unparse(keyword) == "normalize=False" for keyword in call.keywords):
            message = (
                f"since torchaudio {_USES_TORCHCODEC}, load ignores normalize=False and gives "
                "floats from -1 to 1; scale them, or read the file with soundfile"
            )
            yield finding_with(unit, use.node, message, None, Level.WARNING)
        elif not has_said_so and not _has_torchcodec(unit):
            has_said_so = True
            message = (
                f"since torchaudio {_USES_TORCHCODEC}, load and save raise without the torchcodec "
                "package; add that to the requirements"
            )
            yield finding_with(unit, use.node, message, None, Level.WARNING)


def _has_torchcodec(unit: PyUnit) -> bool:
    """Tell whether a module of the project, or a list of the packages that it needs, names it."""
    context = unit.context
    if b"torchcodec" in unit.text or any(unit.modules.summaries_with("torchcodec")):
        return True
    if context.project is None:
        return False
    for folder in upwards(context.project, context.path.parent):
        for pattern in _LISTS_OF_PACKAGES:
            for path in context.files_like(folder, pattern):
                if b"torchcodec" in context.text_of(Path(path)):
                    return True
    return False
