"""What, in the rest of a file, makes a private foreach call or import stay."""

import ast
import re
from collections import Counter
from itertools import chain

from migrate.core.finding import Refusal
from migrate.core.version import TorchVersion
from migrate.project.unit import per_unit
from migrate.py.foreach.calls import PUBLIC, every_call, references
from migrate.py.model import attempts
from migrate.py.model.reach import FALLBACK, GUARDED, floor_for, passage_to
from migrate.py.model.scopes import bound_name
from migrate.py.model.torchscript import is_scripted
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import ask_others, lookup, replaced_names, replacers_of
from migrate.py.model.values import attributes
from migrate.py.syntax.tree import is_under
from migrate.releases.foreach import PRIVATE_PREFIX, SIGNATURES, SINCE
from migrate.releases.sets import before

_NAMES_AN_OP = rb"""_foreach|foreach["'] in """
_MAY_HANDLE = rb"__torch_function__|\.target\b|setattr\(torch,"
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
    floor = floor_for(unit, node, f"torch.{PRIVATE_PREFIX}{op}", f"{PUBLIC}.{op}", SINCE)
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
    if is_replaced and isinstance(node, ast.Call) and not _is_passed_on_as_it_is(node, op):
        return Refusal(
            "this file replaces the private function, and the public one calls it in another way"
        )
    if isinstance(node, ast.Call) and {op, ""} & _handler_keys(unit):
        return Refusal(
            "this file matches on the private function, and would not see the public one"
        )
    return floor


def _has_another_guard(unit: PyUnit, node: ast.AST, op: str) -> bool:
    """Whether its guards can be read, and do not care that torch.foreach came."""
    passage, around = passage_to(unit, node, f"{PUBLIC}.{op}"), {max(before(SINCE)), SINCE}
    is_alike = all(len(releases & around) != 1 for releases in passage.reach)
    is_asked = any(is_under(name, PUBLIC) or "." not in name for name in passage.asked)
    is_tried = any(attempts.catches(unit, node))
    return bool(passage.reach.certain) and is_alike and not is_asked and not is_tried


def _is_passed_on_as_it_is(call: ast.Call, op: str) -> bool:
    """Whether the public function would call the private one with just these arguments."""
    signature = SIGNATURES.get(op)
    return bool(signature and not (call.keywords or signature.options or signature.keyword_only))


@per_unit
def rival_of(unit: PyUnit, op: str) -> str | None:
    """The name of another file of the project that replaces the private `op`, or matches on it."""
    handlers = ask_others(unit, _handler_keys, "foreach", _NAMES_AN_OP, _MAY_HANDLE)
    matching = (path for path, keys in handlers if {op, ""} & keys)
    others = chain(replacers_of(unit, f"torch.{PRIVATE_PREFIX}{op}"), matching)
    return next((path.name for path in others), None)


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


@per_unit
def _handler_keys(unit: PyUnit) -> set[str]:
    """The ops that a `__torch_function__`, an FX pass or the like picks out; "" means all."""
    named = [
        op.name
        for node, op in references(unit)
        if op.owner == "torch" and isinstance(node, ast.expr) and not unit.call_of(node)
    ]
    setters = (lookup(unit, unit.parent[load]) for load in unit.names.loads("setattr"))
    wraps = any(
        owner == "torch" and not isinstance(name, ast.Constant)
        for owner, name in filter(None, setters)
    )
    is_handler = unit.names.every_binding("__torch_function__") or "target" in attributes(unit)
    if not (is_handler or wraps or b"getsource" in unit.text):
        return set()
    texts = (text for text, _ in unit.strings if re.fullmatch(r"_foreach(_\w*)?", text))
    searched = (unit.parent[string] for text, string in unit.strings if text == "foreach")
    if any(isinstance(test, ast.Compare) and b"__name__" in unit.source(test) for test in searched):
        named.append("")
    return {*named, *(text[len(PRIVATE_PREFIX) :] for text in texts)}
