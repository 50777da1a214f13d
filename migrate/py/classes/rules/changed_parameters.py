"""A call that an older signature of torch took, and that the newest refuses or reads otherwise.

An "era" is a run of releases on which a function has the same signatures. A "binding" says which
argument of a call fills which parameter.
"""

import ast
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.core.version import TorchVersion
from migrate.py.classes.arguments import (
    Move,
    TorchCall,
    moves_between,
    releases_unfit_for,
    required_besides,
    rewritten,
)
from migrate.py.classes.members import first_base_with, is_torchs, member_uses
from migrate.py.classes.prefetching import needless_prefetching
from migrate.py.editing.calls import Argument, arguments_of
from migrate.py.editing.plans.invariant import PlannedTree
from migrate.py.editing.plans.steps import Plan, finding_with
from migrate.py.editing.receivers import doubt_about_receiver
from migrate.py.model.binding import Binding
from migrate.py.model.classes import ancestry_of, class_named, torch_bases_of
from migrate.py.model.graph.summary import Role
from migrate.py.model.observed import failed_with, observed_failures
from migrate.py.model.prerequisites import prerequisites
from migrate.py.model.reach.control_flow import never_runs, reach
from migrate.py.model.reach.guarded_uses import level_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name, uses_of
from migrate.releases.keywords import removed_keyword
from migrate.releases.parameters import Signature
from migrate.releases.reach import supported, unbroken_since
from migrate.releases.replacements import stubs
from migrate.releases.sets import EVERY, NONE, before, since
from migrate.releases.signature_history import Era, eras_of, signatures_of
from migrate.releases.subclassing import is_proved_with_new_arguments

_BAD_ARGUMENTS = r"\(\) (takes|missing|got) |prefetch_factor"


def find(unit: PyUnit) -> Iterator[Finding]:
    newest = max(supported(unit.context.target))
    # Other rules have the calls whose function or keyword is gone, or is a stub that only raises.
    reported = {needed.node for needed in prerequisites(unit) if newest in needed.lacking}
    for call, is_certain in _calls(unit):
        if call.node in reported or newest in stubs(call.function):
            continue
        findings = [*_check(unit, call, newest), *needless_prefetching(unit, call)]
        if not findings or never_runs(unit, call.node):
            continue
        if failed_with(unit, call.node, _BAD_ARGUMENTS) or is_certain():
            reported.add(call.node)
            yield findings[0]


def invariant(unit: PyUnit) -> object:
    """Return a value for the self-check, which lets only the fixes of `find` change the tree."""
    return PlannedTree(unit, find(unit))


def _calls(unit: PyUnit) -> Iterator[tuple[TorchCall, Callable[[], bool]]]:
    """Yield the calls that may be of torch, each with the costly test of whether it is."""
    for member in member_uses(unit):
        if node := unit.call_of(member.node):
            receiver = node.args[0] if member.is_unbound else None
            yield TorchCall(node, member.name, receiver), partial(is_torchs, unit, member)
    for use in uses_of(unit):
        node = unit.call_of(use.node)
        if node and not _is_a_method(use.name):
            yield TorchCall(node, use.name), partial(_is_not_replaced, unit, use.name)
    for definition in unit.nodes(ast.ClassDef):
        bases = torch_bases_of(unit, definition)
        if len(bases) != 1:
            continue
        for name in unit.names.loads_of(definition.name, definition):
            if node := unit.call_of(name):
                yield (
                    TorchCall(node, bases[0]),
                    partial(_inherits_constructor, unit, name, bases[0]),
                )


def _is_a_method(name: str) -> bool:
    """Tell whether a name is like `torch.nn.Module.train`, whose call passes an instance first."""
    owner = name.split(".")[-2]
    return owner.lstrip("_")[:1].isupper()


def _is_not_replaced(unit: PyUnit, name: str) -> bool:
    """Tell whether no code puts something else in the place of torch's `name`.

    What a test in another file puts there does not count.
    """
    for sighting in unit.modules.replacements(name):
        is_for_a_test = sighting.path != unit.context.path and unit.modules.is_a_test(sighting.path)
        if sighting.role is Role.STORE and not is_for_a_test:
            return False
    return True


def _inherits_constructor(unit: PyUnit, name: ast.expr, base: str) -> bool:
    """Tell whether the project's class `name` certainly has the constructor of torch's `base`."""
    named = class_named(unit, name)
    if named is None:
        return False
    ancestry = ancestry_of(named)
    for _, definition in ancestry.classes:
        if definition.decorator_list or definition.keywords:  # as a dataclass has
            return False
    has_its_own = ancestry.method("__init__") or ancestry.method("__new__")
    is_from_base = first_base_with(ancestry.foreign_bases, "__init__") == base
    return ancestry.is_whole and is_from_base and not has_its_own


def _check(unit: PyUnit, call: TorchCall, newest: TorchVersion) -> Iterator[Finding]:
    """Yield a finding if the newest torch refuses a call, or misreads its arguments."""
    signatures = signatures_of(call.function, newest)
    binding = call.bound_in(Era(frozenset({newest}), signatures))
    if not signatures or (binding and len(call.node.args) < 2):  # a first place never moves
        return
    eras = [era for era in eras_of(call.function) if era.first <= newest]
    if binding is None:
        yield from _refused(unit, call, eras)
    elif len(signatures) == 1:
        yield from _misplaced(unit, call, eras, binding)


def _refused(unit: PyUnit, call: TorchCall, eras: list[Era]) -> Iterator[Finding]:
    """Yield an error for a call that the last of `eras` refuses, if an earlier one took it."""
    taking = [era for era in eras if call.bound_in(era)]
    if not taking:
        return
    first = eras[eras.index(taking[-1]) + 1].first
    level = level_of(unit, call.node, call.function, since(first), "TypeError")
    if level is None:
        return
    # A bare `*args`, as onnx.export once had, does not say what an argument meant.
    telling = [era for era in taking if _names_each_argument(call, era)]
    old = call.bound_in(_era_written_for(unit, telling or taking))
    assert old is not None
    overloads = eras[-1].signatures
    signature = min(overloads, key=lambda overload: _count_of_faults(call.bound_to(overload)))
    problem = _problem(old, call.bound_to(signature))
    message = f"{call.function} {problem} since torch {first}"
    yield _finding(unit, call, message, level, old, signature, eras[-1])


def _names_each_argument(call: TorchCall, era: Era) -> bool:
    binding = call.bound_in(era)
    return binding is not None and not binding.surplus


def _era_written_for(unit: PyUnit, eras: list[Era]) -> Era:
    """Return the era of the project's oldest torch, or else the last one."""
    for era, following in pairwise(eras):
        if unit.context.target.predates(following.first):
            return era
    return eras[-1]


def _count_of_faults(binding: Binding[ast.expr]) -> int:
    """Count the arguments that are too many, unknown, missing or repeated."""
    return (
        len(binding.surplus) + len(binding.unknown) + len(binding.missing) + len(binding.repeated)
    )


def _problem(old: Binding[ast.expr], new: Binding[ast.expr]) -> str:
    """Say what a signature has against a call, as in "needs an argument for steps"."""
    names = [parameter.name for parameter in new.signature.parameters]
    gone = [name for name in old.given if name not in names]
    by_keyword = [name for name, value in old.given.items() if value in new.surplus]
    if gone and (new.surplus or new.unknown):
        return f"takes no {' or '.join(gone)}"
    if by_keyword:
        return f"takes {', '.join(by_keyword)} only by keyword"
    if missing := required_besides(new.signature, old.given):
        return f"needs an argument for {', '.join(missing)}"
    return "takes other arguments"


def _misplaced(
    unit: PyUnit, call: TorchCall, eras: list[Era], new: Binding[ast.expr]
) -> Iterator[Finding]:
    """Yield a warning if an argument by position was meant for the parameter that had its place."""
    for era, following in reversed(list(pairwise(eras))):
        old = call.bound_in(era) if len(era.signatures) == 1 else None
        moves = moves_between(old, new) if old else []
        if old is None or not moves or not _was_meant_the_old_way(unit, moves, following.first):
            continue
        affected = since(following.first)
        if level_of(unit, call.node, call.function, affected, "TypeError") is not Level.ERROR:
            return
        level = Level.ERROR if observed_failures(unit, call.node) else Level.WARNING
        move = moves[0]
        message = (
            f"{call.function} takes {move.new.name} where it took {move.old.name} before torch "
            f"{following.first}, and so misreads this call"
        )
        condition = f"the arguments are in the order of torch {following.first.previous}"
        yield _finding(unit, call, message, level, old, new.signature, eras[-1], condition)
        return


def _was_meant_the_old_way(unit: PyUnit, moves: list[Move], change: TorchVersion) -> bool:
    """Go by how the arguments look, and where that does not tell, by the project's oldest torch."""
    looks = {move.looks_old for move in moves} - {None}
    if looks:
        return looks == {True}
    return bool(unit.context.target.predates(change))


def _finding(
    unit: PyUnit,
    call: TorchCall,
    problem: str,
    level: Level,
    old: Binding[ast.expr],
    signature: Signature,
    era: Era,
    condition: str | None = None,
) -> Finding:
    """Return the finding for a call, with a fix that passes its arguments as `signature` wants.

    `old` is how the call was meant, and `era` is the newest one. A `condition` makes the fix
    unsafe.
    """
    new = rewritten(unit, call, old, signature)
    if isinstance(new, Refusal):
        return finding_with(unit, call.node.func, problem, new, level)
    unfit = releases_unfit_for(call, new.arguments, era)
    plan = Plan(unit)
    statement = unit.parent[call.node]
    takes_nothing = call.function.endswith(".__init__") and not signature.parameters
    if takes_nothing and isinstance(statement, ast.Expr):
        # It is `object`'s now. An empty call would raise on the releases that took an argument.
        advice = "delete the call"
        unfit = NONE
        plan.remove(statement)
    else:
        advice = _advice(call, new.arguments)
        plan.pass_arguments(call.node, new.arguments)
    if not unfit.isdisjoint(era.releases):
        plan.refuse(Refusal("the arguments do not fit in any order"))
    first = unbroken_since(EVERY - (unfit & before(era.first)))
    fix: Fix | Refusal | None = None
    if level > Level.NOTE:  # or else a guard that cannot be read may be there for it
        condition = condition or new.condition or _doubt(unit, call, new.arguments)
        fix = plan.finish(condition, reach(unit, call.node).floor_for(first))
    return finding_with(unit, call.node.func, f"{problem}; {advice}", fix, level)


def _doubt(unit: PyUnit, call: TorchCall, arguments: list[Argument]) -> str | None:
    """Return what must hold for the new arguments to give the old result; None if that is known.

    A signature says where an argument goes, and not what torch does with it. So only the tables do.
    """
    old = arguments_of(call.node)
    only_deletes = all(argument in old for argument in arguments)
    has_a_row = removed_keyword(call.function.removesuffix(".__init__")) is not None
    if not (only_deletes and has_a_row) and not is_proved_with_new_arguments(call.function):
        return f"{call.function} still does with these arguments what it did"
    if resolved_name(unit, call.node.func) == call.function and call.receiver is None:
        return None
    return doubt_about_receiver(unit, call.node.func)


def _advice(call: TorchCall, arguments: list[Argument]) -> str:
    """Say how a call differs with its new arguments, as in "write steps=100"."""
    old = arguments_of(call.node)
    written = []
    for value, keyword in arguments:
        if Argument(value, keyword) not in old:
            shown = value if isinstance(value, str) else "..."
            written.append(f"{keyword}={shown}")
    return f"write {', '.join(written)}" if written else "delete the argument"
