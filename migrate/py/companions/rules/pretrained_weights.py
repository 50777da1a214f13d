"""A torchvision model that is built with `pretrained=`, which warns since torchvision 0.13."""

import ast
from collections.abc import Iterator, Mapping

from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.py.companions.guards import level_of_use
from migrate.py.editing.calls import Argument, arguments_of
from migrate.py.editing.plans.invariant import PlannedTree
from migrate.py.editing.plans.steps import Plan, finding_with
from migrate.py.editing.renaming.evidence import doubt_about_arguments
from migrate.py.model.reach.control_flow import reach
from migrate.py.model.reach.exceptions import expects_a_warning
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import uses_of
from migrate.releases.companions.changes import legacy_weights
from migrate.releases.companions.versions import releases_with

_PACKAGE = "torchvision"
_DEPRECATED = "0.13"
_NEEDS_NO_BRACKETS = ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.UnaryOp | ast.Compare


def find(unit: PyUnit) -> Iterator[Finding]:
    if unit.modules.is_of_the_project(_PACKAGE):
        return
    warning = releases_with(_PACKAGE, _DEPRECATED)
    for use in uses_of(unit, _PACKAGE):
        call = unit.call_of(use.node)
        weights = legacy_weights(use.name)
        if call is None:
            continue
        flags = _legacy_arguments(call, weights)
        if not flags:
            continue
        level = level_of_use(unit, call, _PACKAGE, warning, "UserWarning")
        if level is not Level.ERROR or expects_a_warning(unit, call):
            continue
        option = min(flags)
        flag = flags[option]
        message = f"{option}= is deprecated since {_PACKAGE} {_DEPRECATED}"
        if all(weights[option] or _is_false(flag) for option, flag in flags.items()):
            message += f"; write {_new_keyword(option)}={_advised_value(flag, weights[option])}"
            fix = _fix(unit, use.name, call, flags)
            yield finding_with(unit, flag, message, fix, Level.WARNING, is_harmful=False)
        else:
            message += f"; pass {_new_keyword(option)}=, which torchvision's warning names"
            yield Finding.note(unit.span(flag), message)


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the fixes of `find` change the tree."""
    return PlannedTree(unit, find(unit))


def _legacy_arguments(call: ast.Call, weights: Mapping[str, str]) -> dict[str, ast.expr]:
    """Return what a call passes for `pretrained` and `pretrained_backbone`, by those names."""
    flags: dict[str, ast.expr] = {}
    if "pretrained" in weights and len(call.args) == 1:
        match call.args[0]:  # any other value may be the weights themselves
            case ast.Constant(bool()) | ast.Name("pretrained") | ast.Attribute(attr="pretrained"):
                flags["pretrained"] = call.args[0]
    for keyword in call.keywords:
        if keyword.arg and keyword.arg in weights:
            flags[keyword.arg] = keyword.value
    return flags


def _new_keyword(option: str) -> str:
    return option.replace("pretrained", "weights")


def _is_false(flag: ast.expr) -> bool:
    return isinstance(flag, ast.Constant) and not flag.value


def _advised_value(flag: ast.expr, weights: str) -> str:
    """Return the argument that stands for a flag. For some models, DEFAULT is other weights."""
    if _is_false(flag):
        return "None"
    if isinstance(flag, ast.Constant):
        return f'"{weights}"'
    return f'"{weights}" if ... else None'


def _fix(unit: PyUnit, builder: str, call: ast.Call, flags: dict[str, ast.expr]) -> Fix | Refusal:
    """Pass weights in place of each of `flags`, such as `pretrained=True`, to a model's builder."""
    plan = Plan(unit)
    options = {flag: option for option, flag in flags.items()}
    passed = {keyword.arg for keyword in call.keywords}
    arguments = []
    for value, keyword in arguments_of(call):
        if isinstance(value, str) or value not in options:
            arguments.append(Argument(value, keyword))
            continue
        new_keyword = _new_keyword(options[value])
        if new_keyword in passed:
            return Refusal(f"the call passes {new_keyword}= too")
        arguments.append(Argument(value, new_keyword))
        hole = "{flag}" if isinstance(value, _NEEDS_NO_BRACKETS) else "({flag})"
        code = _advised_value(value, legacy_weights(builder)[options[value]])
        plan.replace(value, code.replace("...", hole), flag=value)
    plan.pass_arguments(call, arguments)

    condition = doubt_about_arguments(unit, call.func, builder)
    if call.args and call.args[0] in options and not isinstance(call.args[0], ast.Constant):
        condition = "the argument is a flag, and never the weights themselves"
    for sighting in unit.modules.replacements(builder):
        condition = f"what {sighting.path.name} puts in the place of {builder} takes weights="
    first = min(releases_with(_PACKAGE, _DEPRECATED))
    return plan.finish(condition, reach(unit, call).floor_for(first))
