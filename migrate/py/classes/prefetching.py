"""A DataLoader without workers that is given a `prefetch_factor`, as the old default of 2."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.core.version import TorchVersion
from migrate.py.classes.arguments import TorchCall
from migrate.py.editing.calls import arguments_of
from migrate.py.editing.plans.steps import Plan, finding_with
from migrate.py.model.binding import defaults_of
from migrate.py.model.effects import has_no_effect
from migrate.py.model.observed import failed_with
from migrate.py.model.reach.control_flow import enclosing_tests, reach
from migrate.py.model.reach.guarded_uses import level_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import possible_values, reaching_bindings
from migrate.releases import index
from migrate.releases.sets import NEWEST, since

_LOADER = "torch.utils.data.DataLoader"
_REFUSED = TorchVersion(2, 0)
_PROBLEM = f"since torch {_REFUSED}, a DataLoader without workers refuses a prefetch_factor"
_CONDITION = "nothing reads the loader's prefetch_factor, or gives it workers later"


def needless_prefetching(unit: PyUnit, call: TorchCall) -> Iterator[Finding]:
    """Yield a finding if a DataLoader gets a `prefetch_factor` while it may have no workers."""
    if not any(keyword.arg == "prefetch_factor" for keyword in call.node.keywords):
        return
    loader = call.function.removesuffix(".__init__")
    if not index.is_subclass(loader, _LOADER, NEWEST):
        return
    binding = call.bound_to(index.signatures(_LOADER, NEWEST)[0])
    factor = binding.given["prefetch_factor"]
    workers = binding.given.get("num_workers")
    has_failed = failed_with(unit, call.node, "prefetch_factor option could only")
    if not has_failed and not _is_a_number_by_default(unit, factor):
        return
    level = level_of(unit, call.node, _LOADER, since(_REFUSED), "ValueError")
    if level is not Level.ERROR:
        return

    plan = Plan(unit)
    has_no_workers = binding.is_whole if workers is None else ast.unparse(workers) == "0"
    if has_no_workers:
        if not has_failed and not isinstance(factor, ast.Constant):
            level = Level.WARNING  # its callers may pass None
        if not has_no_effect(unit, factor, on_trust=True):
            return
        kept = [argument for argument in arguments_of(call.node) if argument.value is not factor]
        plan.pass_arguments(call.node, kept)
        deletion = plan.finish(_CONDITION)
        yield finding_with(unit, factor, f"{_PROBLEM}; delete it", deletion, level, "argument")
    elif workers and (has_failed or _is_zero_by_default(unit, workers, call.node)):
        plan.replace(factor, "{factor} if {workers} else None", factor=factor, workers=workers)
        fix = None
        if isinstance(workers, ast.Name | ast.Attribute) and not isinstance(factor, ast.IfExp):
            fix = plan.finish(_CONDITION, reach(unit, call.node).floor_for(_REFUSED))
        if not has_failed:
            level = Level.WARNING
        message = f"{_PROBLEM}; pass None when there are none"
        yield finding_with(unit, factor, message, fix, level)


def _is_a_number_by_default(unit: PyUnit, factor: ast.expr) -> bool:
    value = _literal_or_default(unit, factor)
    return value is not None and isinstance(value.value, int)


def _is_zero_by_default(unit: PyUnit, workers: ast.expr, call: ast.Call) -> bool:
    value = _literal_or_default(unit, workers)
    name = ast.unparse(workers)
    is_tested = any(name in ast.unparse(test) for test, _ in enclosing_tests(unit, call))
    return value is not None and value.value == 0 and not is_tested


def _literal_or_default(unit: PyUnit, node: ast.expr) -> ast.Constant | None:
    """Return the constant that an expression is, or for a parameter, that its default is."""
    match possible_values(unit, node):
        case [ast.Constant() as value]:
            return value
        case [ast.Name() as variable]:
            match reaching_bindings(unit, variable):
                case [ast.arg(name) as parameter]:
                    function = unit.function_around(parameter)
                    default = defaults_of(function).get(name) if function else None
                    return default if isinstance(default, ast.Constant) else None
    return None
