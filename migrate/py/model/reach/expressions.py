"""What an expression comes to on one torch release. None of the project's code is ever run."""

import ast
import operator
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

from migrate.py.model.unit import PyUnit
from migrate.releases.simulation import values
from migrate.releases.simulation.installed import Installed
from migrate.releases.simulation.values import Named, Unknown, blurred, logic, truth


class Frame(NamedTuple):
    unit: PyUnit
    variables: dict[str, Any]  # those that have been run; any other is looked up

    def copy(self) -> "Frame":
        return Frame(self.unit, dict(self.variables))


@dataclass(frozen=True)
class Defined(values.Opaque):
    """A function of the project, with the variables that it closes over."""

    node: ast.FunctionDef
    frame: Frame


class Expressions(Installed, ABC):
    @abstractmethod
    def looked_up(self, unit: PyUnit, node: ast.Name | ast.Attribute) -> Any:
        """A variable that has not been run, or an attribute of an object that is not known."""

    @abstractmethod
    def settled(self, value: Any) -> Any:
        """The value, or what is behind it if it is a dotted name."""

    @abstractmethod
    def invoke(self, function: Defined, arguments: list[Any], keywords: dict[str, Any]) -> Any: ...

    def value(self, frame: Frame, node: ast.expr) -> Any:
        return self.settled(self._unsettled(frame, node))

    def assign(self, frame: Frame, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            frame.variables[target.id] = value
        items = list(value) if isinstance(value, tuple | list) else []
        for part in target.elts if isinstance(target, ast.Tuple | ast.List) else ():
            if isinstance(part, ast.Starred):
                items, part = [], part.value
            self.assign(frame, part, items.pop(0) if items else blurred([value]))

    def _unsettled(self, frame: Frame, node: ast.expr) -> Any:
        def value(part: ast.expr | None) -> Any:
            return part and self.value(frame, part)

        self.step()
        match node:
            case ast.Constant():
                return node.value
            case ast.Name(name):
                is_run = name in frame.variables
                return frame.variables[name] if is_run else self.looked_up(frame.unit, node)
            case ast.Attribute():
                if (owner := self._unsettled(frame, node.value)) == Unknown():
                    return self.looked_up(frame.unit, node)
                return self.member(owner, node.attr)
            case ast.Tuple(items) | ast.Set(items) | ast.List(items):
                return (list if isinstance(node, ast.List) else tuple)(map(value, items))
            case ast.Dict(keys, items):
                return self.apply(dict, [*zip(map(value, keys), map(value, items), strict=True)])
            case ast.JoinedStr(pieces):
                return self.apply(lambda *parts: "".join(map(str, parts)), *map(value, pieces))
            case ast.FormattedValue(format_spec=None) | ast.NamedExpr():
                return value(node.value)
            case ast.Subscript():
                return self.apply(operator.getitem, value(node.value), value(node.slice))
            case ast.Slice():
                return self.apply(slice, value(node.lower), value(node.upper), value(node.step))
            case ast.UnaryOp(sign, operand):
                return self.operate(type(sign).__name__, value(operand))
            case ast.BinOp(left, sign, right):
                return self.operate(type(sign).__name__, value(left), value(right))
            case ast.BoolOp(sign, operands):
                return logic([*map(value, operands)], deciding=isinstance(sign, ast.Or))
            case ast.IfExp():
                if isinstance(test := truth(value(node.test)), Unknown):
                    return values.either([value(node.body), value(node.orelse)], test)
                return value(node.body if test else node.orelse)
            case ast.Compare(first, relations, others):
                sides, signs = (
                    [*map(value, (first, *others))],
                    (type(r).__name__ for r in relations),
                )
                return logic([*map(self.operate, signs, sides, sides[1:])], deciding=False)
            case ast.GeneratorExp(element, [loop]) | ast.ListComp(element, [loop]):
                return self._comprehension(frame.copy(), element, loop)
            case ast.Call(function, arguments, named):
                keywords = {keyword.arg or "": value(keyword.value) for keyword in named}
                return self._call(
                    self._unsettled(frame, function), [*map(value, arguments)], keywords
                )
        return Unknown()

    def _call(self, callee: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        name = callee.name if isinstance(callee, Named) else ""
        given = [*arguments, *keywords.values()]
        if (probe := self.probe(name, given)) is not NotImplemented:
            return probe
        # A helper that gets the program's data is no check of torch, so its module is not read.
        is_data = Unknown() in given and Unknown() == blurred([callee])
        function = callee if is_data else self.settled(callee)
        result: Any = blurred([function, *given])
        if isinstance(function, Defined) and not is_data:
            result = self.invoke(function, arguments, keywords)
        elif isinstance(function, values.Skip | values.Listing):
            result = function
        elif callable(function) and not keywords:
            result = self.apply(function, *arguments)
        if not isinstance(result, Unknown):
            return result
        if name.startswith("torch.") and not (self.probed or result.topics):
            result = Unknown()  # a tensor is data, even if it is made of constants
        conventional = self.by_convention(name, arguments)
        return blurred([result, callee]) if conventional is None else conventional

    def _comprehension(self, frame: Frame, element: ast.expr, loop: ast.comprehension) -> Any:
        items, results = self.value(frame, loop.iter), []
        if not isinstance(items, tuple | list | str):
            return blurred([items])
        for item in items:
            self.assign(frame, loop.target, item)
            tests = (self.value(frame, test) for test in loop.ifs)
            if isinstance(kept := truth(logic([True, *tests], deciding=False)), Unknown):
                return blurred([items, kept])
            results += [self.value(frame, element)] if kept else []
        return results
