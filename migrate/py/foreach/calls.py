"""The one recogniser of foreach functions: private, public, or in the compatibility module."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from migrate.core.finding import Finding, Fix, Level
from migrate.project.unit import per_unit
from migrate.py.model.binding import bind, positional_parameters
from migrate.py.model.compat_modules import compat_modules
from migrate.py.model.reach.exceptions import catchers_around
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import patcher_of, resolved_name, uses_of
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Located, dotted, position
from migrate.releases.foreach import PRIVATE_PREFIX, SIGNATURES, ForeachSignature

PUBLIC = "torch.foreach"
_PRIVATE_HOMES = ("torch", "torch.ops.aten", "torch._C._VariableFunctions", "torch._VF")


class Op(NamedTuple):
    """A foreach function that some code names."""

    name: str  # such as `add_`, without the private prefix; torch may not have it
    owner: str | None  # the module that it is taken from; None if that is not known
    is_public: bool

    @property
    def is_torchs(self) -> bool:
        """Whether it is `torch._foreach_<name>` or a public one, and not reached another way."""
        return self.is_public or self.owner == "torch"


def named_op(unit: PyUnit, node: ast.expr | ast.alias) -> Op | None:
    """Return the foreach function that an expression or an import names, if any."""
    if isinstance(node, ast.alias):
        name = unit.names.imported(node)
    elif isinstance(node, ast.Attribute):
        name = resolved_name(unit, node) or f".{node.attr}"
    else:
        name = resolved_name(unit, node) or ""
    owner, _, last = name.rpartition(".")
    if owner == PUBLIC or (owner in compat_modules(unit) and last in SIGNATURES):
        return Op(last, owner, is_public=True)
    if not last.startswith(PRIVATE_PREFIX):
        return None
    op = last.removeprefix(PRIVATE_PREFIX)
    owner = owner.replace("._ops.ops.", ".ops.")
    if is_under(owner, "torch"):
        is_a_function = owner in _PRIVATE_HOMES and op != "utils"
        return Op(op, owner, is_public=False) if is_a_function else None
    if op in SIGNATURES and isinstance(node, ast.Attribute) and _may_be_torch(unit, node, owner):
        return Op(op, None, is_public=False)
    return None


def _may_be_torch(unit: PyUnit, function: ast.Attribute, owner: str) -> bool:
    """Tell whether the owner of `function` may be torch, as `self.th` may.

    It is not if the file defines that function itself, or takes it from another library.
    """
    if unit.names.every_binding(function.attr):
        return False
    package = owner.partition(".")[0]
    is_foreign = package not in ("", "builtins") and not unit.modules.find(package)
    return not is_foreign or "torch" in dotted(function)


@per_unit
def references(unit: PyUnit) -> list[tuple[ast.expr | ast.alias, Op]]:
    """Return each expression and import that names a foreach function, in text order."""
    candidates: dict[ast.expr | ast.alias, None] = {}
    for name, attributes in unit.attributes.items():
        if name.startswith(PRIVATE_PREFIX):
            candidates |= dict.fromkeys(attributes)
    uses = [use for use in uses_of(unit) if "foreach" in use.name]
    for module in compat_modules(unit):
        uses += uses_of(unit, module)
    for use in uses:
        candidates[use.node] = None
        if isinstance(use.node, ast.alias):
            candidates |= dict.fromkeys(unit.names.readers(use.node))
    found = []
    for node in sorted(candidates, key=position):
        if op := named_op(unit, node) or _imported_private_op(unit, node):
            found.append((node, op))
    return found


def _imported_private_op(unit: PyUnit, node: ast.expr | ast.alias) -> Op | None:
    """Return the private op that a variable is imported as, though it has other bindings too."""
    if not isinstance(node, ast.Name):
        return None
    for alias in unit.names.imports_under(node):
        op = named_op(unit, alias)
        if op and not op.is_public:
            return op
    return None


@dataclass(frozen=True)
class ForeachCall:
    """A call of one of torch's foreach functions."""

    unit: PyUnit
    node: ast.Call
    op: str
    is_public: bool

    @property
    def signature(self) -> ForeachSignature:
        return SIGNATURES[self.op]

    @property
    def has_star(self) -> bool:
        """Whether it has `*args`, so that the positions of its arguments are not known."""
        return any(isinstance(argument, ast.Starred) for argument in self.node.args)

    def keyword(self, *names: str) -> ast.keyword | None:
        """Return the call's first keyword argument that has one of these names."""
        for keyword in self.node.keywords:
            if keyword.arg in names:
                return keyword
        return None

    def argument(self, place: int) -> ast.expr | None:
        """Return the argument for the private parameter at `place`, by position or by keyword."""
        parameters = positional_parameters(self.signature.private)
        if self.has_star or place >= len(parameters):
            return None
        return bind(self.node, self.signature.private).given.get(parameters[place].name)

    def finding(
        self, at: Located, message: str, fix: Fix | None = None, level: Level = Level.ERROR
    ) -> Finding:
        return Finding(self.unit.span(at), message, fix, level, extent=self.unit.span(self.node))


@per_unit
def every_call(unit: PyUnit) -> list[ForeachCall]:
    """Return the calls that are certainly torch's, except those that a test expects to raise."""
    calls = []
    for node, op in references(unit):
        call = unit.call_of(node)
        if call is None or not op.is_torchs or not unit.names.qualified(node):
            continue
        if not any(catcher.is_expected for catcher in catchers_around(unit, call)):
            calls.append(ForeachCall(unit, call, op.name, op.is_public))
    return calls


def known_calls(unit: PyUnit) -> Iterator[ForeachCall]:
    """Yield the calls whose arguments can be checked: of an op that torch has, and not patched."""
    for call in every_call(unit):
        if call.op in SIGNATURES and not _is_patched(unit, call):
            yield call


def _is_patched(unit: PyUnit, call: ForeachCall) -> bool:
    """Tell whether the project replaces the function, which may then take any arguments."""
    name = resolved_name(unit, call.node.func) or ""
    return is_under(name, "torch") and patcher_of(unit, name) is not None
