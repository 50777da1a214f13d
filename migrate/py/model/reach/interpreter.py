"""Following an evaluation into variables, helper functions and the project's other modules."""

import ast
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from migrate.project.unit import per_unit
from migrate.py.model.reach import exceptions
from migrate.py.model.reach.expressions import Defined, Expressions, Frame
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import reaching_bindings
from migrate.py.syntax.tree import Import, dotted
from migrate.releases.sets import Releases
from migrate.releases.simulation.values import Named, Unknown, blurred, by_its_name, either, truth

_LIBRARIES = frozenset({*sys.stdlib_module_names, "torch", "packaging", "pytest"})
_RESULT = "return"  # the variable for what a function returns
_UNFINISHED: Any = object()

Branching = ast.If | ast.Try | ast.With


class _Evaluated(NamedTuple):
    """A value, and what working it out did to the interpreter."""

    value: Any
    steps: int
    is_exact: bool
    questions: int
    probed: frozenset[str]
    alike: Releases


class Interpreter(Expressions):
    is_exact = True  # False once it has passed over an effect, or assumed that a `try` succeeds

    def looked_up(self, unit: PyUnit, node: ast.Name | ast.Attribute) -> Any:
        return self._shared(unit, node, lambda: self._look_up(unit, node))

    def settled(self, value: Any) -> Any:
        if not isinstance(value, Named):
            return value
        return self._shared(value.origin, value.name, lambda: self._settle(value))

    def _shared(self, unit: PyUnit, subject: object, evaluate: Callable[[], Any]) -> Any:
        """Worked out once for all tests, and for all releases if it asks nothing about torch."""
        general = Interpreter, subject, bool(self.probed)  # the last decides what is `unreadable`
        special = general, self.build, frozenset(self.probed), self.alike
        known = unit.remembered.get(special) or unit.remembered.get(general)
        # Steps count as if they were taken again, or a result would depend on what came before.
        if known and self.can_afford(known.steps) and known.value is not _UNFINISHED:
            self.step(known.steps)
            self.is_exact &= known.is_exact
            self.questions += known.questions
            if known.questions:
                self.probed, self.alike = set(known.probed), known.alike
            return known.value
        if known and not self.can_afford(known.steps) and not known.questions:
            self.step(known.steps)
        questions, steps, was_exact, self.is_exact = self.questions, self.steps, self.is_exact, True
        value = _UNFINISHED
        try:
            value = evaluate()
            return value
        finally:
            asked = self.questions - questions
            unit.remembered[special if asked else general] = _Evaluated(
                value, self.steps - steps, self.is_exact, asked, frozenset(self.probed), self.alike
            )
            self.is_exact &= was_exact

    def _look_up(self, unit: PyUnit, node: ast.Name | ast.Attribute) -> Any:
        if isinstance(node, ast.Name):
            return self._variable(unit, node.id, node)
        stores = [use for use in unit.attributes[node.attr] if isinstance(use.ctx, ast.Store)]
        is_set_once = len(stores) == 1 and dotted(node.value) == "self"
        value = unit.names.assigned_value(stores[0]) if is_set_once else None
        return by_its_name(self.value(Frame(unit, {}), value) if value else Unknown(), node.attr)

    def _settle(self, value: Named) -> Any:
        if (modelled := self.from_library(value.name)) is not None:
            return modelled
        parts = value.name.lstrip(".").split(".")
        dots = value.name.removesuffix(".".join(parts))
        for at in reversed(range(not dots, len(parts) * bool(dots or parts[0] not in _LIBRARIES))):
            self.step()
            if other := value.origin.module(dots + ".".join(parts[:at])):
                if (found := self._variable(other, parts[at])) == Named(parts[at], other):
                    break
                found = self.settled(self.member(found, *parts[at + 1 :]))
                return blurred([found, value]) if isinstance(found, Unknown) else found
        conventional = self.by_convention(value.name)
        return value if conventional is None else conventional

    def invoke(self, function: Defined, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        unit, enclosed = function.frame
        if enclosed or keywords or not all(isinstance(given, str) for given in arguments):
            return self._invoke(function, arguments, keywords)
        call = function.node, tuple((type(given), str(given)) for given in arguments)
        return self._shared(unit, call, lambda: self._invoke(function, arguments, keywords))

    def _invoke(self, function: Defined, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        signature, frame = function.node.args, function.frame.copy()
        positional = [parameter.arg for parameter in (*signature.posonlyargs, *signature.args)]
        names = [*positional, *(parameter.arg for parameter in signature.kwonlyargs)]
        defaults = [*signature.defaults, *signature.kw_defaults]
        for name, default in zip(reversed(names), reversed(defaults), strict=False):
            frame.variables[name] = default and self.value(function.frame, default)
        frame.variables.update(zip(positional, arguments, strict=False), **keywords)
        if signature.vararg:
            frame.variables[signature.vararg.arg] = tuple(arguments[len(positional) :])
        return (self._run(frame, function.node.body) or {}).get(_RESULT, Unknown())

    def _variable(self, unit: PyUnit, name: str, use: ast.Name | None = None) -> Any:
        """Its value at `use`, or else as a global of the module."""
        if (statements := _binding_statements(unit, name, use)) is None:
            return by_its_name(Unknown(), name)
        if not statements:
            return self._unbound(unit, name)
        variables = self._shared(unit, statements, lambda: self._run(Frame(unit, {}), statements))
        return by_its_name((variables or {}).get(name, Unknown()), name)

    def _unbound(self, unit: PyUnit, name: str) -> Any:
        """What `import *` brings, or else just the name."""
        for star in unit.names.star_imports if self.from_library(name) is None else ():
            self.step()
            other = unit.module(unit.names.module_of(star))
            if other and (found := self._variable(other, name)) != Named(name, other):
                return found
        return Named(name, unit)

    def _run(self, frame: Frame, block: Sequence[ast.stmt]) -> dict[str, Any] | None:
        """The variables after the block, with the result if it returns. None if it raises."""
        unit, variables = frame
        for at, statement in enumerate(block):
            self.step()
            match statement:
                case ast.Return(result):
                    return {_RESULT: result and self.value(frame, result)}
                case ast.Raise():
                    return None
                case ast.Assign(value=source) | ast.AnnAssign(value=ast.expr() as source):
                    value = self.value(frame, source)
                    for target in getattr(statement, "targets", None) or [
                        getattr(statement, "target", source)
                    ]:
                        self.assign(frame, target, value)
                case ast.Import() | ast.ImportFrom():
                    variables.update(_imported_by(unit, statement))
                case ast.FunctionDef(name):
                    variables[name] = Defined(statement, frame.copy())
                case ast.If() | ast.Try() | ast.With():
                    ways, choice = self._ways(frame, statement)
                    runs = (self._run(frame.copy(), [*way, *block[at + 1 :]]) for way in ways)
                    ends = [end for end in runs if end is not None]
                    names = {name for end in ends for name in end}
                    return {n: either([end.get(n, choice) for end in ends], choice) for n in names}
                case _:
                    for node in ast.walk(statement):
                        self.is_exact &= not isinstance(node, ast.Call | ast.Assert | ast.Global)
                        if isinstance(node, ast.Return):
                            return {_RESULT: self.unreadable}
                        if isinstance(node, ast.Name):  # it may be set, or changed in place
                            old = variables.get(node.id)
                            if isinstance(node.ctx, ast.Store) or isinstance(old, list | dict):
                                variables[node.id] = blurred([old])
        return variables

    def _ways(self, frame: Frame, statement: Branching) -> tuple[list[list[ast.stmt]], Unknown]:
        """The blocks that may run on this release, and what chooses among them."""
        unit = frame.unit
        if isinstance(statement, ast.If):
            if isinstance(test := truth(self.value(frame, statement.test)), Unknown):
                return [statement.body, statement.orelse], test
            return [statement.body if test else statement.orelse], Unknown()
        success = [[*statement.body, *getattr(statement, "orelse", ())]]
        if isinstance(statement, ast.With) and not any(
            exceptions.catchers_around(unit, statement.body[0])
        ):
            return success, Unknown()
        failure = [handler.body for handler in getattr(statement, "handlers", ())][:1] or [[]]
        self.probed.update(exceptions.needed_names(unit, statement.body))
        self.is_exact &= not exceptions.is_about_having_torch(unit, statement) and not any(
            isinstance(node, ast.Call) for line in statement.body for node in ast.walk(line)
        )
        possible, certain = exceptions.survivors(unit, statement.body)
        if not self.is_among(certain):
            return success * self.is_among(possible) + failure, self.unreadable
        return success + failure * exceptions.imports_an_option(unit, statement), Unknown()


@per_unit
def _binding_statements(
    unit: PyUnit, name: str, use: ast.Name | None
) -> tuple[ast.stmt, ...] | None:
    """Each whole, up to the blocks that it shares with `use`. None if other code sets the name."""
    bindings = reaching_bindings(unit, use) if use else unit.names.global_bindings(name)
    shared = {id(unit.block_of(up)) for up in unit.around(use)} if use and bindings[1:] else ()
    statements: dict[ast.stmt, None] = {}
    scope = unit.names.owner(name, bindings[0]) if bindings else None
    for binding in bindings:
        if (
            isinstance(binding, ast.arg | ast.ExceptHandler)
            or unit.names.scope_of(binding) is not scope
        ):
            return None
        line = unit.statement_of(binding)
        while bindings[1:] and not (
            unit.parent[line] is scope or id(unit.block_of(line)) in shared
        ):
            line = unit.statement_of(unit.parent[line])
        statements[line] = None
    return tuple(statements)


@per_unit
def _imported_by(unit: PyUnit, statement: Import) -> dict[str, Named]:
    return {bound_name(alias): Named(unit.names.imported(alias), unit) for alias in statement.names}
