"""What, in the rest of a file, makes a private foreach call stay."""

import ast
import re
from functools import cached_property

from migrate.py import probes
from migrate.py.bindings import bound_name
from migrate.py.fallbacks import Fallbacks
from migrate.py.foreach_ops import PRIVATE_PREFIX
from migrate.py.foreach_uses import Use
from migrate.py.torchscript import Scripted
from migrate.py.unit import PyUnit

FALLBACK = "this is the fallback for a torch without torch.foreach"
PROBED = "a check of the installed torch guards this, and says nothing about torch.foreach"


class Holds:
    def __init__(self, unit: PyUnit, uses: list[Use]) -> None:
        self._unit = unit
        self._references = [use for use in uses if use.call is None and use.module == "torch"]

    @cached_property
    def _scripted(self) -> Scripted:
        return Scripted(self._unit)

    @cached_property
    def _fallbacks(self) -> Fallbacks:
        return Fallbacks(self._unit)

    def reason(self, use: Use, call: ast.Call) -> str | None:
        unit = self._unit
        if self._supplies_public_api:
            return "this file supplies torch.foreach, which must go on calling the private names"
        if self._fallbacks.includes(call, use.op):
            return FALLBACK
        if probes.is_probed(unit, call, PRIVATE_PREFIX + use.op):
            return PROBED
        if self._scripted.includes(call):
            return "TorchScript compiles this function, and it cannot compile torch.foreach"
        if use.op in self._handler_keys or "" in self._handler_keys:
            return "this file matches on the private function, and would not see the public one"
        if unit.is_printed_verbatim(use.node):
            return "an f-string with = prints the text of this call"
        return None

    def reason_for_import(self, alias: ast.alias) -> str | None:
        """Why the import and every call through it stay."""
        unit, names = self._unit, self._unit.names
        statement = names.parent[alias]
        if isinstance(statement, ast.ImportFrom):
            if statement.module != "torch":
                return f"it is taken from {statement.module}, which has no public twin"
            if self._fallbacks.includes(statement, alias.name.removeprefix(PRIVATE_PREFIX)):
                return FALLBACK
            if probes.is_guarded_import(unit, statement, alias.name):
                return PROBED
        if isinstance(names.scope_of[alias].node, ast.ClassDef):
            return "the import makes the private function an attribute of a class"
        for binding in names.bindings(bound_name(alias), alias):
            if not isinstance(binding, ast.alias) or names.imported(binding) != names.imported(
                alias
            ):
                return "the imported name is also bound to something else"
        return None

    @cached_property
    def _supplies_public_api(self) -> bool:
        unit = self._unit
        for node in unit.nodes(ast.expr, ".foreach", '"foreach"', "'foreach'"):
            match node:
                case ast.Attribute(attr="foreach", ctx=ast.Store()):
                    if unit.names.qualified(node.value) == "torch":
                        return True
                case ast.Subscript(slice=ast.Constant(value="torch.foreach"), ctx=ast.Store()):
                    return True
                case ast.Call(
                    func=ast.Name(id="setattr"), args=[_, ast.Constant(value="foreach"), _]
                ):
                    if probes.looked_up_name(unit, node):
                        return True
        return False

    @cached_property
    def _handler_keys(self) -> set[str]:
        """The ops that a `__torch_function__` or an FX pass matches on; "" stands for all."""
        unit = self._unit
        functions = unit.nodes(ast.FunctionDef, "__torch_function__")
        if not any(each.name == "__torch_function__" for each in functions):
            return {use.op for use in self._references if self._is_compared_to_target(use)}
        keys = {use.op for use in self._references}
        for constant in unit.nodes(ast.Constant, "_foreach"):
            if isinstance(constant.value, str) and re.fullmatch(r"_foreach(_\w*)?", constant.value):
                keys.add(constant.value[len(PRIVATE_PREFIX) :])
        return keys

    def _is_compared_to_target(self, use: Use) -> bool:
        return any(
            isinstance(parent, ast.Compare)
            and any(
                getattr(side, "attr", "") == "target" for side in (parent.left, *parent.comparators)
            )
            for parent, _ in self._unit.names.ancestors(use.node)
        )
