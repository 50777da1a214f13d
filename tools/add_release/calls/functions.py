"""What each imported function, method and constructor takes."""

import ast

from migrate.releases.facts import ANY_KEYWORD
from migrate.releases.parameters import NOT_SIMPLE, Binding, Parameter, ParameterKind, Signature
from tools.add_release.calls import wrappers
from tools.add_release.calls.interface import (
    UNKNOWN_INTERFACE,
    Interface,
    from_keywords,
    from_overloads,
    literal_default,
    storable_default,
)
from tools.add_release.calls.operators import parser_interface
from tools.add_release.calls.pybind11 import documented_interface
from tools.add_release.dump import Dump, DumpedObject
from tools.add_release.sources import FunctionNode, Sources, dotted_parts

# CPython's flags for how a compiled function takes its arguments.
_METH_NOARGS = 4
_METH_O = 8  # exactly one, by position

_RECEIVER = Parameter("self", ParameterKind.POSITIONAL_ONLY)
_ONLY_ARGUMENT = Parameter("arg0", ParameterKind.POSITIONAL_ONLY)


class Interfaces:
    def __init__(self, dump: Dump, sources: Sources) -> None:
        self._dump = dump
        self._sources = sources
        self._instance_methods = {
            dump.member(owner, name)
            for owner in dump.objects
            for name, binding in owner.bindings.items()
            if binding == Binding.INSTANCE
        }

    def of(self, callee: DumpedObject) -> Interface:
        """Return what a function or a class takes. A method's overloads include its receiver."""
        if callee.kind == "class":
            return self._of_class(callee)
        if callee.kind == "builtin":
            return self._of_builtin(callee)
        if callee.kind == "function":
            return self._of_function(callee)
        return UNKNOWN_INTERFACE

    def _of_class(self, cls: DumpedObject) -> Interface:
        steps = [self.of(step) for step in self._dump.constructors(cls)]
        if not steps:
            if cls.compiled_constructors or cls.is_config:
                return UNKNOWN_INTERFACE
            return from_overloads([Signature(())])  # it has `object`'s constructor
        # `__new__` and `__init__` get the same arguments, so the order is known if they agree.
        orders = set()
        for step in steps:
            orders.add(tuple(signature.without_receiver() for signature in step.overloads))
        if len(orders) == 1 and steps[0].overloads:
            return from_overloads(orders.pop())
        return from_keywords(keyword for step in steps for keyword in step.keywords)

    def _of_builtin(self, builtin: DumpedObject) -> Interface:
        if builtin.pybind11_doc is not None:
            return documented_interface(builtin.name, builtin.pybind11_doc)
        if builtin.flags & _METH_NOARGS:
            interface = from_overloads([Signature(())])
        elif builtin.flags & _METH_O:
            interface = from_overloads([Signature((_ONLY_ARGUMENT,))])
        else:
            interface = parser_interface(builtin.parsers, self._dump.natives.numpy_keywords)
        if builtin not in self._instance_methods:
            return interface
        overloads = [
            signature._replace(parameters=(_RECEIVER, *signature.parameters))
            for signature in interface.overloads
        ]
        return interface._replace(overloads=tuple(overloads))

    def _of_function(self, function: DumpedObject) -> Interface:
        """Return what a Python function takes. Its code decides, not what it claims to wrap."""
        if function.qualified_name == "boolean_dispatch.<locals>.fn":
            return self._of_dispatcher(function)
        definition = self._sources.function_at(function.file, function.line)
        signature = _signature_in_code(function, definition.node if definition else None)
        own = from_overloads([signature])
        wrapped = self._dump.at(function.wrapped)
        has_stars = any(parameter.is_variadic for parameter in signature.parameters)
        if not wrapped or not has_stars:
            return own

        # Its `*args` and `**kwargs` say nothing of what a caller may pass.
        is_in_a_cycle = function in self._dump.layers(wrapped)
        names = [name for name, number in function.closure.items() if number == function.wrapped]
        if is_in_a_cycle or not definition or not wrappers.passes_keywords_on(definition, names):
            return from_keywords(own.keywords)
        inner = self.of(wrapped)
        if wrapped.kind != "class" and wrappers.passes_everything_on(definition, names):
            leading = [parameter for parameter in signature.parameters if parameter.has_position]
            if overloads := _behind_leading(leading, inner.overloads):
                return from_overloads(overloads)
        return from_keywords((own.keywords - {ANY_KEYWORD}) | inner.keywords)

    def _of_dispatcher(self, function: DumpedObject) -> Interface:
        """Return what a function such as `max_pool2d` takes, which a flag sends to one of two.

        torch's `boolean_dispatch` makes these. It passes every argument on untouched.
        """
        if_false = self._dump.at(function.closure.get("if_false"))
        if_true = self._dump.at(function.closure.get("if_true"))
        if if_false and if_true and self.of(if_false) == self.of(if_true):
            return self.of(if_false)
        return UNKNOWN_INTERFACE


def _behind_leading(leading: list[Parameter], inner: tuple[Signature, ...]) -> list[Signature]:
    """Return the overloads of `wrapper(*leading, *args, **kwargs)`, given those that it wraps.

    The wrapper's own names stand for the first parameters. None come back if those do not line up.
    """
    overloads = []
    for signature in inner:
        replaced = signature.parameters[: len(leading)]
        rest = signature.parameters[len(leading) :]
        if sum(parameter.has_position for parameter in replaced) < len(leading):
            return []
        if leading and any(parameter.kind is ParameterKind.POSITIONAL_ONLY for parameter in rest):
            return []
        overloads.append(signature._replace(parameters=(*leading, *rest)))
    return overloads


def _signature_in_code(function: DumpedObject, node: FunctionNode | None) -> Signature:
    """Return the signature of a function's own code. `node` is its source, if it has any."""
    written = written_defaults(node) if node else {}
    parameters = []
    for name, kind, value in function.parameters:
        default = None if value is None else _fixed_default(value, written.get(name))
        parameters.append(Parameter(name, ParameterKind[kind], default))
    return Signature(tuple(parameters))


def _fixed_default(value: str, written: ast.expr | None) -> str:
    """Return the `value` that a default had, or NOT_SIMPLE if it may differ on another machine.

    A computed one may, as `cuda.is_available()` does, and so may a named string, such as a path.
    """
    if written and literal_default(ast.unparse(written)) != NOT_SIMPLE:
        return storable_default(value)
    is_computed = written is not None and not dotted_parts(written)
    has_string = "'" in value or '"' in value
    if is_computed or has_string:
        return NOT_SIMPLE
    return storable_default(value)


def written_defaults(function: FunctionNode) -> dict[str, ast.expr]:
    """Return the expression of each default, by its parameter's name."""
    parameters = function.args
    positional = [*parameters.posonlyargs, *parameters.args]
    with_default = positional[len(positional) - len(parameters.defaults) :]
    defaults = {}
    for parameter, default in zip(with_default, parameters.defaults, strict=True):
        defaults[parameter.arg] = default
    for parameter, optional in zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True):
        if optional:
            defaults[parameter.arg] = optional
    return defaults
