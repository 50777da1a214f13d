"""What, in the rest of a file, makes a private foreach call or import stay."""

import ast
from collections import Counter

from migrate.core.finding import Refusal
from migrate.core.version import TorchVersion
from migrate.project.unit import per_unit
from migrate.py.foreach.calls import PUBLIC, every_call
from migrate.py.model.reach.control_flow import guards_on_way_to
from migrate.py.model.reach.exceptions import catchers_around
from migrate.py.model.reach.guarded_uses import FALLBACK, GUARDED, oldest_torch_for_rename
from migrate.py.model.scopes import bound_name
from migrate.py.model.torchscript import is_scripted
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import replaced_names
from migrate.py.syntax.dotted import is_under
from migrate.releases.foreach import PRIVATE_PREFIX, SINCE

_IN_OUR_WORDS = {
    FALLBACK: Refusal("this is the fallback for a torch without torch.foreach"),
    GUARDED: Refusal(f"{GUARDED}, and says nothing about torch.foreach"),
}
_SUPPLIED = Refusal("this file supplies torch.foreach, which must go on calling the private names")
_SCRIPTED = Refusal("TorchScript compiles this function, and it cannot compile torch.foreach")


def compat_module_to_use(unit: PyUnit) -> str | None:
    """Return the module of `--compat`, or None if there is none or torch.foreach will do."""
    floor = unit.context.target.floor
    if floor and floor.version >= SINCE:
        return None
    return unit.context.compat


def oldest_torch_at(unit: PyUnit, node: ast.AST, op: str) -> TorchVersion | Refusal:
    """Return the oldest torch that the public `op` needs at `node`, or why the old one stays."""
    private = f"torch.{PRIVATE_PREFIX}{op}"
    if isinstance(node, ast.Call) and _is_made_in_public_too(unit, node, op):
        return _IN_OUR_WORDS[FALLBACK]
    oldest = oldest_torch_for_rename(unit, node, private, f"{PUBLIC}.{op}", SINCE)
    if isinstance(oldest, Refusal):
        if not compat_module_to_use(unit) or not _is_guarded_for_another_reason(unit, node, op):
            return _IN_OUR_WORDS[oldest]
        oldest = SINCE  # the module calls the private function wherever this line did
    if PUBLIC in replaced_names(unit):
        return _SUPPLIED
    if is_scripted(unit, node):
        return _SCRIPTED
    return oldest


def _is_guarded_for_another_reason(unit: PyUnit, node: ast.AST, op: str) -> bool:
    """Tell whether the guards around `node` can be read, and ignore torch.foreach's arrival."""
    guards = guards_on_way_to(unit, node, f"{PUBLIC}.{op}")
    for releases in (guards.reach.possible, guards.reach.certain):
        if (SINCE in releases) != (SINCE.previous in releases):
            return False
    # A name without a dot is the topic of a flag, such as HAS_FOREACH.
    if any(is_under(name, PUBLIC) or "." not in name for name in guards.checked):
        return False
    return bool(guards.reach.certain) and not any(catchers_around(unit, node))


def reason_for_import(unit: PyUnit, alias: ast.alias) -> Refusal | None:
    """Return why the import of a private function, and every call through it, must stay."""
    return _reason_for_import(unit, alias, compat_module_to_use(unit))


@per_unit
def _reason_for_import(unit: PyUnit, alias: ast.alias, compat: str | None) -> Refusal | None:
    """Return why the import of a private foreach function must stay, or None if it may go."""
    names = unit.names
    module, _, last = names.imported(alias).rpartition(".")
    if module != "torch":
        return Refusal(f"it is taken from {module}, which has no public name")
    oldest = oldest_torch_at(unit, alias, last.removeprefix(PRIVATE_PREFIX))
    if isinstance(oldest, Refusal):
        return oldest
    if isinstance(names.scope_of(alias), ast.ClassDef):
        return Refusal("the import makes the private function an attribute of a class")
    for binding in names.bindings(bound_name(alias), alias):
        if not isinstance(binding, ast.alias) or names.imported(binding) != names.imported(alias):
            return Refusal("the imported name is also bound to something else")
    return None


def _is_made_in_public_too(unit: PyUnit, call: ast.Call, op: str) -> bool:
    """Tell whether another branch makes the same call in public. This is then its fallback."""
    public_calls = _public_calls(unit).get((op, _operands(unit, call)), [])
    if not public_calls:
        return False
    our_branches = {parent: _branch(unit, child) for parent, child in unit.ancestors(call)}
    for public in public_calls:
        for parent, child in unit.ancestors(public):
            if parent not in our_branches:
                continue
            is_a_choice = isinstance(parent, ast.If | ast.IfExp | ast.Try)
            if is_a_choice and our_branches[parent] is not _branch(unit, child):
                return True
            break
    return False


def _branch(unit: PyUnit, child: ast.AST) -> object:
    """Return what tells the branches of an `if`, a `try` or a conditional expression apart."""
    return unit.block_of(child) or child


def _operands(unit: PyUnit, call: ast.Call) -> frozenset[tuple[bytes, int]]:
    """Return the texts of a call's arguments with their counts, in no order and without `alpha`."""
    values = [*call.args, *(keyword.value for keyword in call.keywords if keyword.arg != "alpha")]
    texts = [b"".join(unit.source(value).split()) for value in values]
    return frozenset(Counter(texts).items())


@per_unit
def _public_calls(unit: PyUnit) -> dict[object, list[ast.Call]]:
    """Return the file's calls of public ops, by the op and its operands."""
    found: dict[object, list[ast.Call]] = {}
    for call in every_call(unit):
        if call.is_public:
            found.setdefault((call.op, _operands(unit, call.node)), []).append(call.node)
    return found
