"""What some of torch's classes have come to demand of a subclass, and no signature shows."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.core.version import TorchVersion
from migrate.py.editing.plans.steps import Plan, finding_with
from migrate.py.model.classes import (
    Class,
    ancestry_of,
    descendants_of,
    is_named_in,
    torch_bases_of,
)
from migrate.py.model.effects import has_no_effect
from migrate.py.model.reach.control_flow import reach
from migrate.py.model.reach.guarded_uses import level_of
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, dotted, identifiers, last_name
from migrate.releases import index
from migrate.releases.sets import NEWEST, since

_SUBSET = "torch.utils.data.Subset"
_LOADS_BATCHES = TorchVersion(2, 1)
_CHECKS_ITEMS = TorchVersion(2, 11)
_GET_ITEMS = "def __getitems__(self, indices):\n\treturn [self[index] for index in indices]"

_OPTIMIZER = "torch.optim.Optimizer"
_HAS_HOOKS = TorchVersion(2, 0)
_NEED_THE_HOOKS = ("zero_grad", "state_dict", "load_state_dict")
_WAYS_TO_GET_HOOKS = {
    "__init__",
    "__class__",
    "__dict__",
    "__setstate__",
    "_optimizer_step_pre_hooks",
}

_TRANSFORM = "torch.distributions.Transform"
_INDEPENDENT = "torch.distributions.constraints.independent"
_READS_THE_DOMAIN = TorchVersion(1, 8)
_SCALAR_CONSTRAINTS = ("positive", "real", "unit_interval")
_SAME_DIMENSIONS = "the transform's input and output both have that many dimensions of an event"


def unmet_duties(subclass: Class) -> Iterator[Finding]:
    for base in torch_bases_of(subclass.unit, subclass.node):
        if index.is_subclass(base, _SUBSET, NEWEST):
            yield from _of_subset(subclass)
        elif index.is_subclass(base, _OPTIMIZER, NEWEST):
            yield from _of_optimizer(subclass, base)
        elif index.is_subclass(base, _TRANSFORM, NEWEST):
            yield from _of_transform(subclass)
            yield from _missing_domains(subclass)


def _is_reached(unit: PyUnit, node: ast.AST, first: TorchVersion) -> bool:
    """Tell whether the newest supported torch is `first` or later, and certainly gets to `node`."""
    return level_of(unit, node, "", since(first), "RuntimeError") is Level.ERROR


def _of_subset(subclass: Class) -> Iterator[Finding]:
    """Yield a finding for a `__getitem__` without a `__getitems__`, which a loader calls."""
    unit, definition = subclass
    method = subclass.method("__getitem__")
    if method is None or not _is_reached(unit, definition, _LOADS_BATCHES):
        return
    ancestry = ancestry_of(subclass)
    if not ancestry.is_whole or any(
        is_named_in(found, "__getitems__") for found in ancestry.classes
    ):
        return
    if any(ancestor.method("__getitem__") for ancestor in ancestry.classes[1:]):
        return  # that one gets the finding, and its fix serves this class too
    message = f"a DataLoader passes a Subset's own __getitem__ by since torch {_LOADS_BATCHES}"
    level = Level.WARNING
    constructor = ancestry.method("__init__")
    runs_the_check = constructor is None or "__init__" in identifiers(constructor)
    if runs_the_check and _is_reached(unit, definition, _CHECKS_ITEMS):
        message += f", and since {_CHECKS_ITEMS} making one raises"
        if not descendants_of(subclass):
            level = Level.ERROR
    plan = Plan(unit)
    plan.define_after(method, _GET_ITEMS)
    fix = plan.finish("a loader is meant to go through the class's own __getitem__")
    message += "; add a __getitems__ that calls it"
    yield finding_with(unit, definition.bases[0], message, fix, level, "class")


def _of_optimizer(subclass: Class, base: str) -> Iterator[Finding]:
    """Yield a warning for a constructor that skips Optimizer's, which makes the tables of hooks."""
    unit, definition = subclass
    constructor = subclass.method("__init__")
    if constructor is None or not identifiers(constructor).isdisjoint(_WAYS_TO_GET_HOOKS):
        return
    ancestry = ancestry_of(subclass)
    if (
        not ancestry.is_whole
        or ancestry.method("__getattr__")
        or ancestry.method("__getattribute__")
    ):
        return
    relatives = [*ancestry.classes, *descendants_of(subclass)]
    for relative in relatives:
        if is_named_in(relative, "_optimizer_step_pre_hooks"):
            return
    inherited = [name for name in _NEED_THE_HOOKS if _runs_torchs_method(relatives, name)]
    if not inherited or not _is_reached(unit, definition, _HAS_HOOKS):
        return
    failing = "step after zero_grad" if inherited[0] == "zero_grad" else inherited[0]
    message = (
        f"an Optimizer that skips super().__init__ lacks the hooks of torch {_HAS_HOOKS}, so "
        f"{failing} raises; first call super().__init__(inner.param_groups, inner.defaults)"
    )
    fix = _initialise(subclass, constructor, base)
    yield finding_with(unit, definition.bases[0], message, fix, Level.WARNING, "class")


def _runs_torchs_method(relatives: list[Class], name: str) -> bool:
    """Tell whether torch's method runs, as each override among the classes calls its base's."""
    overrides = [relative.method(name) for relative in relatives]
    return all(_calls_its_base(override) for override in overrides if override)


def _calls_its_base(method: Function) -> bool:
    """Tell whether a method, such as `step`, has `super().step` or `Optimizer.step` in it."""
    for node in ast.walk(method):
        match node:
            case ast.Attribute(ast.Call(ast.Name("super")), name) if name == method.name:
                return True
            case ast.Attribute(owner, name) if name == method.name:
                if last_name(owner) == "Optimizer":
                    return True
    return False


def _initialise(wrapper: Class, constructor: Function, base: str) -> Fix | Refusal:
    """Return the fix for a wrapper of another optimizer, which it takes its groups from."""
    ancestry = ancestry_of(wrapper)
    is_direct = len(wrapper.node.bases) == 1 and len(ancestry.classes) == 1
    if not is_direct or not index.is_subclass(_OPTIMIZER, base, NEWEST):
        return Refusal("the base's constructor takes other arguments")
    for name in ("add_param_group", "defaults", "param_groups", "state"):
        if ancestry.method(name):
            return Refusal(f"the base's constructor would use the class's own {name}")
    source = _source_of_groups(constructor)
    if source is None:
        return Refusal("it is not seen to take its param_groups from another optimizer")
    statement, inner = source
    plan = Plan(wrapper.unit)
    plan.insert_before(statement, f"super().__init__({inner}.param_groups, {inner}.defaults)")
    return plan.finish("the class needs nothing but the hooks from that constructor")


def _source_of_groups(constructor: Function) -> tuple[ast.stmt, str] | None:
    """Return the first statement that sets what Optimizer's constructor does, and the inner one."""
    settings = []
    for statement in constructor.body:
        match statement:
            case ast.Assign(
                [ast.Attribute(ast.Name("self"), "defaults" | "param_groups" | "state")]
            ):
                settings.append(statement)
    parameters = {parameter.arg for parameter in constructor.args.args[1:]}
    for statement in settings:
        if isinstance(statement.value, ast.Attribute) and statement.value.attr == "param_groups":
            inner = dotted(statement.value.value)
            if statement is settings[0] or inner in parameters:
                return settings[0], inner
    return None


def _of_transform(subclass: Class) -> Iterator[Finding]:
    """Yield the findings for `event_dim`, which torch now works out from the domain."""
    unit, definition = subclass
    if not unit.names.every_binding("event_dim") and not unit.attributes_named("event_dim"):
        return
    if not _is_reached(unit, definition, _READS_THE_DOMAIN):
        return
    classes = ancestry_of(subclass).classes
    domains = [_class_value(classes, name) for name in ("domain", "codomain")]
    are_scalar = all(value and last_name(value) in _SCALAR_CONSTRAINTS for value in domains)
    dimensions = _class_value([subclass], "event_dim")
    if isinstance(dimensions, ast.Constant) and dimensions.value and are_scalar:
        yield _ignored_event_dim(subclass, dimensions)
    if any(_binds(ancestor, "event_dim") for ancestor in classes):
        return  # that hides the property
    for store in unit.attributes_named("event_dim"):
        is_own = dotted(store.value) == "self" and unit.is_within(store, definition)
        if (
            is_own
            and isinstance(store.ctx, ast.Store)
            and _is_reached(unit, store, _READS_THE_DOMAIN)
        ):
            yield _assigned_event_dim(unit, store, _sources_of_domains(classes))


def _missing_domains(subclass: Class) -> Iterator[Finding]:
    """Yield a warning for a Transform that lacks `domain` or `codomain`, as it once could."""
    unit, definition = subclass
    if subclass.method("_call") is None or not _is_reached(unit, definition, _READS_THE_DOMAIN):
        return
    ancestry = ancestry_of(subclass)
    others = [
        base for base in ancestry.foreign_bases if not base.endswith((".Transform", ".Module"))
    ]
    if others or not ancestry.is_whole or ancestry.method("__getattr__"):
        return
    relatives = [*ancestry.classes, *descendants_of(subclass)]
    missing = []
    for name in ("domain", "codomain"):
        if not any(is_named_in(relative, name) for relative in relatives):
            missing.append(name)
    sets_event_dim = is_named_in(subclass, "event_dim") and not _binds(subclass, "event_dim")
    if not missing or sets_event_dim:  # the fix for that assignment makes both domains
        return
    message = (
        f"since torch {_READS_THE_DOMAIN} a TransformedDistribution reads its Transform's "
        f"{' and '.join(missing)}, which this one lacks; give it that, from constraints"
    )
    fix = _copy_domain(subclass, missing[0])
    yield finding_with(unit, definition.bases[0], message, fix, Level.WARNING, "class")


def _copy_domain(subclass: Class, missing: str) -> Fix | Refusal:
    """Return the fix that gives a class its missing domain, if its other one is all the reals."""
    unit = subclass.unit
    other_name = "codomain" if missing == "domain" else "domain"
    other = _class_value([subclass], other_name)
    if other is None or last_name(other) not in ("real", "real_vector"):
        return Refusal("it is not seen which values the transform is for")
    plan = Plan(unit)
    plan.insert_before(unit.statement_of(other), f"{missing} = {ast.unparse(other)}")
    return plan.finish("the transform's input and output are of the same kind")


def _binds(owner: Class, name: str) -> bool:
    names = owner.unit.names
    return any(names.scope_of(binding) is owner.node for binding in names.every_binding(name))


def _class_value(classes: list[Class], name: str) -> ast.expr | None:
    """Return what the nearest of the classes that binds a name assigns to it, if that is plain."""
    for unit, definition in classes:
        for binding in unit.names.every_binding(name):
            if unit.names.scope_of(binding) is definition:
                return unit.names.assigned_value(binding)
    return None


def _ignored_event_dim(subclass: Class, dimensions: ast.Constant) -> Finding:
    """Return the finding for a Transform whose class sets `event_dim`, which torch ignores."""
    unit = subclass.unit
    count = ast.unparse(dimensions)
    message = (
        f"since torch {_READS_THE_DOMAIN} a Transform's event_dim is read from its domain, so "
        f"log_prob is summed wrongly; wrap both domains in constraints.independent(..., {count})"
    )
    plan = Plan(unit)
    for name in ("domain", "codomain"):
        value = _class_value([subclass], name)
        if value is None:
            plan.refuse(Refusal(f"the class inherits its {name}"))
        else:
            wrapper = plan.spell(_INDEPENDENT, value)
            plan.replace(value, f"{wrapper}({{value}}, {count})", value=value)
    fix = plan.finish(_SAME_DIMENSIONS, reach(unit, dimensions).floor_for(_READS_THE_DOMAIN))
    return finding_with(unit, dimensions, message, fix, Level.WARNING, "class")


def _sources_of_domains(classes: list[Class]) -> dict[str, tuple[str, ast.expr]]:
    """Return, for `domain` and `codomain`, the attribute to make it from, and that one's value.

    Old torch needed neither, so one may be missing. It comes first, and is made from the other.
    The result is empty if one is there and its value is not plain to see.
    """
    domain = _class_value(classes, "domain")
    codomain = _class_value(classes, "codomain")
    if domain and codomain:
        return {"domain": ("domain", domain), "codomain": ("codomain", codomain)}
    for missing, other, value in (("domain", "codomain", codomain), ("codomain", "domain", domain)):
        if value and not any(is_named_in(ancestor, missing) for ancestor in classes):
            return {missing: (other, value), other: (other, value)}
    return {}


def _assigned_event_dim(
    unit: PyUnit, store: ast.Attribute, domains: dict[str, tuple[str, ast.expr]]
) -> Finding:
    """Return the finding for `self.event_dim = ...` in a Transform, which now raises.

    `domains` has, for "domain" and "codomain", the attribute to build it from and that one's value.
    """
    message = (
        f"a Transform's event_dim cannot be set since torch {_READS_THE_DOMAIN}; give it a domain "
        "and a codomain of that many dimensions, with constraints.independent"
    )
    statement = unit.statement_of(store)
    plan = Plan(unit)
    is_plain = bool(domains) and all(
        last_name(value) in (*_SCALAR_CONSTRAINTS, "real_vector") for _, value in domains.values()
    )
    match statement:
        case ast.Assign([_], value) if is_plain and has_no_effect(unit, value, on_trust=True):
            count = unit.source(value).decode()
            wrapper = plan.spell(_INDEPENDENT, store)
            lines = []
            for name, (source, constraint) in domains.items():
                inner = f"self.{source}"
                if last_name(constraint) == "real_vector":
                    inner += ".base_constraint"
                lines.append(f"self.{name} = {wrapper}({inner}, {count})")
            plan.write_instead(statement, "\n".join(lines))
        case _:
            plan.refuse(Refusal("it is not seen what the class's domains are made of"))
    fix = plan.finish(_SAME_DIMENSIONS, reach(unit, store).floor_for(_READS_THE_DOMAIN))
    return finding_with(unit, store, message, fix, Level.ERROR, "use")
