"""What, in the rest of a file, makes a private foreach call or import stay."""

import ast
from collections import Counter

from migrate.core.finding import Refusal
from migrate.core.version import TorchVersion
from migrate.project.unit import per_unit
from migrate.py.foreach.calls import PUBLIC, every_call
from migrate.py.model.reach import exceptions
from migrate.py.model.reach.control_flow import guards_on_way_to
from migrate.py.model.reach.guarded_uses import FALLBACK, GUARDED, oldest_torch_for_rename
from migrate.py.model.scopes import bound_name
from migrate.py.model.torchscript import is_scripted
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import replaced_names
from migrate.py.syntax.dotted import is_under
from migrate.releases.foreach import PRIVATE_PREFIX, SIGNATURES, SINCE
from migrate.releases.sets import before

_IN_OUR_WORDS = {
    FALLBACK: Refusal("this is the fallback for a torch without torch.foreach"),
    GUARDED: Refusal(f"{GUARDED}, and says nothing about torch.foreach"),
}


def wanted_module(unit: PyUnit) -> str | None:
    """The compatibility module, unless there is none or the project can call torch.foreach."""
    floor = unit.context.target.floor
    return None if floor and floor.version >= SINCE else unit.context.compat


def floor_at(unit: PyUnit, node: ast.AST, op: str) -> TorchVersion | Refusal:
    """The floor that the public `op` needs in place of `node`."""
    floor = oldest_torch_for_rename(
        unit, node, f"torch.{PRIVATE_PREFIX}{op}", f"{PUBLIC}.{op}", SINCE
    )
    if isinstance(floor, Refusal) and wanted_module(unit) and _has_another_guard(unit, node, op):
        floor = SINCE  # the module calls the private function wherever this line did
    if isinstance(node, ast.Call) and _is_mirrored(unit, node, op):
        floor = FALLBACK
    if isinstance(floor, Refusal):
        return _IN_OUR_WORDS[floor]
    if PUBLIC in replaced_names(unit):
        return Refusal(
            "this file supplies torch.foreach, which must go on calling the private names"
        )
    if is_scripted(unit, node):
        return Refusal("TorchScript compiles this function, and it cannot compile torch.foreach")
    is_replaced = f"torch.{PRIVATE_PREFIX}{op}" in replaced_names(unit)
    if is_replaced and isinstance(node, ast.Call) and not is_passed_on_as_it_is(node, op):
        return Refusal(
            "this file replaces the private function, and the public one calls it in another way"
        )
    return floor


def _has_another_guard(unit: PyUnit, node: ast.AST, op: str) -> bool:
    """Whether its guards can be read, and do not care that torch.foreach came."""
    guards, around = guards_on_way_to(unit, node, f"{PUBLIC}.{op}"), {max(before(SINCE)), SINCE}
    is_alike = all(len(releases & around) != 1 for releases in guards.reach)
    is_asked = any(is_under(name, PUBLIC) or "." not in name for name in guards.checked)
    is_tried = any(exceptions.catchers_around(unit, node))
    return bool(guards.reach.certain) and is_alike and not is_asked and not is_tried


def is_passed_on_as_it_is(call: ast.Call, op: str) -> bool:
    """Whether the public function would call the private one with just these arguments."""
    signature = SIGNATURES.get(op)
    return bool(signature and not (call.keywords or signature.options or signature.keyword_only))


def reason_for_import(unit: PyUnit, alias: ast.alias) -> Refusal | None:
    """Why the import and every call through it stay."""
    return _reason_for_import(unit, alias, wanted_module(unit))


@per_unit
def _reason_for_import(unit: PyUnit, alias: ast.alias, compat: str | None) -> Refusal | None:
    names = unit.names
    module, _, last = names.imported(alias).rpartition(".")
    if module != "torch":
        return Refusal(f"it is taken from {module}, which has no public twin")
    if isinstance(floor := floor_at(unit, alias, last.removeprefix(PRIVATE_PREFIX)), Refusal):
        return floor
    if isinstance(names.scope_of(alias), ast.ClassDef):
        return Refusal("the import makes the private function an attribute of a class")
    for binding in names.bindings(bound_name(alias), alias):
        if not isinstance(binding, ast.alias) or names.imported(binding) != names.imported(alias):
            return Refusal("the imported name is also bound to something else")
    return None


def _is_mirrored(unit: PyUnit, call: ast.Call, op: str) -> bool:
    """Whether another branch makes the same call in public, which the fix would leave pointless."""
    twins = _public_calls(unit).get((op, _operands(unit, call)), [])
    ours = {parent: _branch(unit, child) for parent, child in unit.ancestors(call)} if twins else {}
    for twin in twins:
        fork, child = next(step for step in unit.ancestors(twin) if step[0] in ours)
        if isinstance(fork, ast.If | ast.IfExp | ast.Try) and ours[fork] is not _branch(
            unit, child
        ):
            return True
    return False


def _branch(unit: PyUnit, child: ast.AST) -> object:
    return unit.block_of(child) or child


def _operands(unit: PyUnit, call: ast.Call) -> frozenset[tuple[bytes, int]]:
    values = (*call.args, *(keyword.value for keyword in call.keywords if keyword.arg != "alpha"))
    return frozenset(Counter(b"".join(unit.source(value).split()) for value in values).items())


@per_unit
def _public_calls(unit: PyUnit) -> dict[object, list[ast.Call]]:
    found: dict[object, list[ast.Call]] = {}
    for call in (call for call in every_call(unit) if call.is_public):
        found.setdefault((call.op, _operands(unit, call.node)), []).append(call.node)
    return found
