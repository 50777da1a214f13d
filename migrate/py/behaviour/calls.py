"""Finding the calls of one of torch's operators, as a function and as a method of tensors."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.types import TENSOR
from migrate.project.unit import per_unit
from migrate.py.behaviour.receivers import Receiver, receiver_of
from migrate.py.model.binding import Binding, bind
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import uses_of
from migrate.py.syntax.tree import last_name
from migrate.releases import index
from migrate.releases.sets import NEWEST


class TorchCall(NamedTuple):
    node: ast.Call
    name: str  # such as "torch.stft" or "torch.Tensor.stft"
    receiver: Receiver | None = None  # None for the call of a function

    @property
    def binding(self) -> Binding[ast.expr] | None:
        """The arguments by parameter, for the first overload that takes them, if any does."""
        for signature in index.signatures(self.name, NEWEST):
            binding = bind(self.node, signature)
            if binding.fits:
                return binding
        return None

    @property
    def operand(self) -> ast.expr | None:
        """The tensor that is worked on: the receiver of a method, or else the first argument."""
        if self.receiver is not None and isinstance(self.node.func, ast.Attribute):
            return self.node.func.value
        return self.argument("input")

    def argument(self, parameter: str) -> ast.expr | None:
        binding = self.binding
        return binding.given.get(parameter) if binding else None

    def lacks(self, parameter: str) -> bool:
        """Tell whether the call certainly leaves a parameter to its default."""
        binding = self.binding
        if binding is None or binding.has_double_star or parameter in binding.given:
            return False
        takes_position = any(
            declared_parameter.name == parameter and declared_parameter.has_position
            for declared_parameter in binding.signature.parameters
        )
        return not (binding.has_star and takes_position)


def function_calls(unit: PyUnit, *last_names: str) -> Iterator[TorchCall]:
    """Yield the calls of torch's functions and classes that have one of these last names."""
    for last in last_names:
        yield from _function_calls_by_last_name(unit).get(last, [])


def every_function_call(unit: PyUnit) -> Iterator[TorchCall]:
    for calls in _function_calls_by_last_name(unit).values():
        yield from calls


def operator_calls(unit: PyUnit, *names: str, is_name_telling: bool) -> Iterator[TorchCall]:
    """Yield the calls of `torch.name`, and of `x.name` where there is evidence of a tensor.

    `is_name_telling` says that other libraries' objects have no method of these names.
    """
    for name in names:
        for call in function_calls(unit, name):
            if call.name in (f"torch.{name}", f"torch.functional.{name}"):
                yield call
        for member in unit.attributes_named(name):
            node = unit.call_of(member)
            if node is None:
                continue
            receiver = receiver_of(unit, member, is_name_telling=is_name_telling)
            if receiver not in (Receiver.UNKNOWN, Receiver.OTHER):
                yield TorchCall(node, f"{TENSOR}.{name}", receiver)


def method_called_on(unit: PyUnit, node: ast.expr) -> ast.Call | None:
    """Return the call `node.method(...)`, if that is what the code does with `node`."""
    parent = unit.parent[node]
    return unit.call_of(parent) if isinstance(parent, ast.Attribute) else None


def call_given(unit: PyUnit, node: ast.expr) -> ast.Call | None:
    """Return the call that has `node` as an argument, if it is one."""
    parent = unit.parent[node]
    if isinstance(parent, ast.keyword):
        parent = unit.parent[parent]
    if isinstance(parent, ast.Call) and parent.func is not node:
        return parent
    return None


def name_called(call: ast.Call | None) -> str:
    """Return the last name of what a call calls, or "" if there is no call."""
    return last_name(call.func) if call else ""


@per_unit
def _function_calls_by_last_name(unit: PyUnit) -> dict[str, list[TorchCall]]:
    calls: dict[str, list[TorchCall]] = {}
    for use in uses_of(unit):
        if node := unit.call_of(use.node):
            calls.setdefault(use.name.rpartition(".")[2], []).append(TorchCall(node, use.name))
    return calls
