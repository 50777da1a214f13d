"""The one recogniser of foreach functions: private, public, or in the compatibility module."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from migrate.core.finding import Finding, Fix, Level
from migrate.project.unit import per_unit
from migrate.py.model.compat_modules import compat_modules
from migrate.py.model.reach.exceptions import catchers_around
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name, uses_of
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Located, dotted, position
from migrate.releases.foreach import PRIVATE_PREFIX, SIGNATURES
from migrate.releases.signatures import Signature

PUBLIC = "torch.foreach"
_NAMESPACES = ("torch", "torch.ops.aten", "torch._C._VariableFunctions", "torch._VF")


class Op(NamedTuple):
    name: str  # without the private prefix; torch may not have it
    owner: str | None  # the module that it is taken from; None if that is not known
    is_public: bool

    @property
    def is_torchs(self) -> bool:
        return self.is_public or self.owner == "torch"


def named_op(unit: PyUnit, node: ast.expr | ast.alias) -> Op | None:
    """The foreach function that an expression or an import names, if any."""
    name = unit.names.imported(node) if isinstance(node, ast.alias) else resolved_name(unit, node)
    owner, _, last = (name or f".{getattr(node, 'attr', '')}").rpartition(".")
    if owner == PUBLIC or (owner in compat_modules(unit) and last in SIGNATURES):
        return Op(last, owner, True)
    if not last.startswith(PRIVATE_PREFIX):
        return None
    op, owner = last.removeprefix(PRIVATE_PREFIX), owner.replace("._ops.ops.", ".ops.")
    if is_under(owner, "torch"):
        return Op(op, owner, False) if owner in _NAMESPACES and op != "utils" else None
    if (
        op not in SIGNATURES
        or not isinstance(node, ast.Attribute)
        or unit.names.every_binding(last)
    ):
        return None
    # An owner such as `self.th` may be torch. Another library's functions are no concern.
    top = owner.partition(".")[0]
    is_foreign = top not in ("", "builtins") and not unit.modules.find(top)
    return None if is_foreign and "torch" not in dotted(node) else Op(op, None, False)


@per_unit
def references(unit: PyUnit) -> list[tuple[ast.expr | ast.alias, Op]]:
    """Each expression and import that names a foreach function."""
    nodes: dict[ast.expr | ast.alias, None] = {}
    for name, chains in unit.attributes.items():
        nodes |= dict.fromkeys(chains if name.startswith(PRIVATE_PREFIX) else ())
    for package in ("torch", *compat_modules(unit)):
        uses = uses_of(unit, package)
        nodes |= dict.fromkeys(
            use.node for use in uses if "foreach" in use.name or package != "torch"
        )
    for alias in [node for node in nodes if isinstance(node, ast.alias)]:
        nodes |= dict.fromkeys(unit.names.readers(alias))
    named = (
        (node, named_op(unit, node) or _through_an_import(unit, node))
        for node in sorted(nodes, key=position)
    )
    return [(node, op) for node, op in named if op]


def _through_an_import(unit: PyUnit, node: ast.expr | ast.alias) -> Op | None:
    """For a variable that is bound to something else too."""
    aliases = unit.names.imports_under(node) if isinstance(node, ast.Name) else []
    return next(
        (op for alias in aliases if (op := named_op(unit, alias)) and not op.is_public), None
    )


@dataclass(frozen=True)
class ForeachCall:
    unit: PyUnit
    node: ast.Call
    op: str
    is_public: bool

    @property
    def signature(self) -> Signature:
        return SIGNATURES[self.op]

    @property
    def has_star(self) -> bool:
        return any(isinstance(argument, ast.Starred) for argument in self.node.args)

    def keyword(self, *names: str) -> ast.keyword | None:
        return next((keyword for keyword in self.node.keywords if keyword.arg in names), None)

    def argument(self, index: int) -> ast.expr | None:
        """An operand, or after those an option, whether it is passed by position or by keyword."""
        parameters = [*self.signature.operands, *self.signature.options]
        if self.has_star or index >= len(parameters):
            return None
        if index < len(self.node.args):
            return self.node.args[index]
        keyword = self.keyword(*parameters[index])
        return keyword.value if keyword else None

    def finding(
        self, at: Located, message: str, fix: Fix | None = None, level: Level = Level.ERROR
    ) -> Finding:
        return Finding(self.unit.span(at), message, fix, level, extent=self.unit.span(self.node))


@per_unit
def every_call(unit: PyUnit) -> list[ForeachCall]:
    """The calls that are certainly torch's, except those that a test expects to raise."""
    return [
        ForeachCall(unit, call, op.name, op.is_public)
        for node, op in references(unit)
        if (call := unit.call_of(node)) and op.is_torchs and unit.names.qualified(node)
        if not any(catch.is_expected for catch in catchers_around(unit, call))
    ]


def known_calls(unit: PyUnit) -> Iterator[ForeachCall]:
    return (call for call in every_call(unit) if call.op in SIGNATURES)
