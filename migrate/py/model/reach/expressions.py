"""The value of an expression on one torch release. None of the project's code is ever run.

A value is plain data such as a tuple, a pure library function, or a stand-in:

    Unknown          only running the code would show it; `blurred(values)` makes one from others
    Named            something imported, by a dotted name that has not been followed yet
    ProjectFunction  a function that the project defines
"""

import ast
import operator
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from migrate.py.model.unit import PyUnit
from migrate.releases.simulation.installed import Installed
from migrate.releases.simulation.values import (
    Listing,
    Named,
    Opaque,
    Skip,
    Unknown,
    blurred,
    either,
    logic,
    truth,
)

_UNRELATED = Unknown()  # nothing about it, not even a name, points to torch


class Frame(NamedTuple):
    """The file and the variables with which some code is evaluated."""

    unit: PyUnit
    variables: dict[str, Any]  # those that this evaluation has set; any other is looked up

    def copy(self) -> "Frame":
        return Frame(self.unit, dict(self.variables))


@dataclass(frozen=True)
class ProjectFunction(Opaque):
    """A function of the project, with the variables that it closes over."""

    node: ast.FunctionDef
    frame: Frame


class ExpressionEvaluator(Installed, ABC):
    """Evaluates expressions as if one release were installed. Its subclass adds statements."""

    @abstractmethod
    def look_up(self, unit: PyUnit, node: ast.Name | ast.Attribute) -> Any:
        """Return the value of a variable outside the frame, or of an unknown object's attribute."""

    @abstractmethod
    def resolve(self, value: Any) -> Any:
        """Return what a `Named` refers to, if that can be found. Any other value stays as it is."""

    @abstractmethod
    def call_function(
        self, function: ProjectFunction, arguments: list[Any], keywords: dict[str, Any]
    ) -> Any:
        """Return what a function of the project returns for those arguments."""

    def evaluate(self, frame: Frame, node: ast.expr | None) -> Any:
        """Return the value of an expression. One that is left out, as in `a[:2]`, is None."""
        if node is None:
            return None
        return self.resolve(self._evaluate_unresolved(frame, node))

    def assign(self, frame: Frame, target: ast.expr, value: Any) -> None:
        """Set the variables of an assignment's target, unpacking the value if need be."""
        if isinstance(target, ast.Name):
            frame.variables[target.id] = value
        if not isinstance(target, ast.Tuple | ast.List):
            return
        items = list(value) if isinstance(value, tuple | list) else []
        for part in target.elts:
            if isinstance(part, ast.Starred):  # it and all that follow it become unknown
                items.clear()
                part = part.value
            item = items.pop(0) if items else blurred([value])
            self.assign(frame, part, item)

    def _evaluate_each(self, frame: Frame, nodes: Sequence[ast.expr | None]) -> list[Any]:
        return [self.evaluate(frame, node) for node in nodes]

    def _evaluate_unresolved(self, frame: Frame, node: ast.expr) -> Any:
        """Return the value of an expression, leaving something imported as its dotted name."""
        self.step()
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                if name in frame.variables:
                    return frame.variables[name]
                return self.look_up(frame.unit, node)
            case ast.Attribute():
                owner = self._evaluate_unresolved(frame, node.value)
                if owner == _UNRELATED:
                    return self.look_up(frame.unit, node)
                return self.member(owner, node.attr)
            case ast.Call():
                return self._evaluate_call(frame, node)
            case ast.List(items):
                return self._evaluate_each(frame, items)
            case ast.Tuple(items) | ast.Set(items):
                return tuple(self._evaluate_each(frame, items))
            case ast.Dict(keys, items):
                pairs = [self._evaluate_each(frame, pair) for pair in zip(keys, items, strict=True)]
                return self.apply(dict, pairs)
            case ast.JoinedStr(pieces):
                return self.apply(_concatenate, *self._evaluate_each(frame, pieces))
            case ast.FormattedValue(format_spec=None) | ast.NamedExpr():
                return self.evaluate(frame, node.value)
            case ast.Subscript(container, index):
                return self.apply(operator.getitem, *self._evaluate_each(frame, [container, index]))
            case ast.Slice(lower, upper, step):
                return self.apply(slice, *self._evaluate_each(frame, [lower, upper, step]))
            case ast.UnaryOp(sign, operand):
                return self.operate(type(sign).__name__, self.evaluate(frame, operand))
            case ast.BinOp(left, sign, right):
                return self.operate(type(sign).__name__, *self._evaluate_each(frame, [left, right]))
            case ast.BoolOp(sign, operands):
                values = self._evaluate_each(frame, operands)
                return logic(values, deciding=isinstance(sign, ast.Or))
            case ast.IfExp():
                return self._evaluate_conditional(frame, node)
            case ast.Compare():
                return self._evaluate_comparison(frame, node)
            case ast.GeneratorExp(element, [loop]) | ast.ListComp(element, [loop]):
                return self._evaluate_comprehension(frame.copy(), element, loop)
        return Unknown()

    def _evaluate_conditional(self, frame: Frame, node: ast.IfExp) -> Any:
        test = truth(self.evaluate(frame, node.test))
        if isinstance(test, Unknown):
            return either(self._evaluate_each(frame, [node.body, node.orelse]), test)
        chosen = node.body if test else node.orelse
        return self.evaluate(frame, chosen)

    def _evaluate_comparison(self, frame: Frame, node: ast.Compare) -> Any:
        """Evaluate a chain such as `a < b <= c` as `a < b and b <= c`."""
        sides = self._evaluate_each(frame, [node.left, *node.comparators])
        results = []
        for index, relation in enumerate(node.ops):
            results.append(self.operate(type(relation).__name__, sides[index], sides[index + 1]))
        return logic(results, deciding=False)

    def _evaluate_comprehension(
        self, frame: Frame, element: ast.expr, loop: ast.comprehension
    ) -> Any:
        """Return a comprehension's items, or an unknown value if its list or a test is unknown."""
        items = self.evaluate(frame, loop.iter)
        if not isinstance(items, tuple | list | str):
            return blurred([items])
        results = []
        for item in items:
            self.assign(frame, loop.target, item)
            tests = self._evaluate_each(frame, loop.ifs)
            is_kept = truth(logic([True, *tests], deciding=False))
            if isinstance(is_kept, Unknown):
                return blurred([items, is_kept])
            if is_kept:
                results.append(self.evaluate(frame, element))
        return results

    def _evaluate_call(self, frame: Frame, call: ast.Call) -> Any:
        """Return a call's value: torch's answer, what it computes, or what its name suggests."""
        keywords = {}
        for keyword in call.keywords:
            keywords[keyword.arg or ""] = self.evaluate(frame, keyword.value)
        callee = self._evaluate_unresolved(frame, call.func)
        arguments = self._evaluate_each(frame, call.args)
        name = callee.name if isinstance(callee, Named) else ""

        answer_of_torch = self.probe(name, [*arguments, *keywords.values()])  # as for `hasattr`
        if answer_of_torch is not NotImplemented:
            return answer_of_torch
        result = self._call(callee, arguments, keywords)
        if not isinstance(result, Unknown):
            return result
        guess = self.by_convention(name, arguments)  # as for `is_torch_version(">=", "2.1")`
        if guess is not None:
            return guess
        if name.startswith("torch.") and not self.probed and not result.topics:
            result = _UNRELATED  # a tensor is data, even if it is made of constants
        return blurred([result, callee])

    def _call(self, callee: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        """Return the result of calling a value, which is unknown unless it is a modelled one."""
        all_arguments = [*arguments, *keywords.values()]
        # A helper that gets the program's data is no check of torch, so its module is not read.
        works_on_data = _UNRELATED in all_arguments and blurred([callee]) == _UNRELATED
        function = callee if works_on_data else self.resolve(callee)
        if isinstance(function, ProjectFunction) and not works_on_data:
            return self.call_function(function, arguments, keywords)
        if isinstance(function, Skip | Listing):  # as with `mark.skip(...)` or `vars(a).keys()`
            return function
        if callable(function) and not keywords:
            return self.apply(function, *arguments)
        return blurred([function, *all_arguments])


def _concatenate(*parts: object) -> str:
    return "".join(str(part) for part in parts)
