"""The bases of each imported class, and the attributes that its methods set on its instances."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from migrate.releases.facts import ITSELF, Kind
from migrate.releases.parameters import Binding
from tools.add_release.column import Column
from tools.add_release.dump import Dump, DumpedObject
from tools.add_release.homes import Homes, is_foreign
from tools.add_release.sources import FunctionNode, Sources, dotted_parts

# The methods of `Module` that make an attribute of their first argument.
_REGISTERING = ("register_buffer", "register_parameter", "register_module", "add_module")


@dataclass
class Attributes:
    """What the methods of one class do with `self`, leaving out those that it inherits."""

    assigned: set[str] = field(default_factory=set)
    expected: set[str] = field(default_factory=set)  # read or declared, so something sets them
    is_complete: bool = True  # the source of every method was read


def record(column: Column, dump: Dump, sources: Sources, homes: Homes) -> None:
    """Record the bases and the instance attributes of each class that has a name."""
    classes = [cls for cls in dump.objects if cls.kind == "class" and not cls.is_config]
    attributes = {cls: _attributes(cls, dump, sources) for cls in classes}
    for cls in classes:
        if cls not in homes.homes:
            continue
        bases = dump.all_at(cls.mro)
        names = [homes.usual_name(base) for base in bases]
        column.add_detail(*homes.homes[cls], Kind.MRO, " ".join(name for name in names if name))
        _record_attributes(column, cls, bases, attributes, homes)


def _record_attributes(
    column: Column,
    cls: DumpedObject,
    bases: list[DumpedObject],
    attributes: dict[DumpedObject, Attributes],
    homes: Homes,
) -> None:
    owner = homes.owners[cls]
    explained: set[str] = set()
    for ancestor in (cls, *bases):
        explained.update(ancestor.members, attributes[ancestor].assigned)
    # The attributes of a base that no name reaches are listed with the subclass.
    unnamed_bases = [base for base in bases if base not in homes.owners]
    for listed in (cls, *unnamed_bases):
        for name in attributes[listed].assigned:
            column.add_detail(owner, name, Kind.ATTRIBUTE)
        for name in attributes[listed].expected - explained:
            column.add_detail(owner, name, Kind.MAYBE)
    if all(attributes[ancestor].is_complete for ancestor in (cls, *bases)):
        column.add_detail(owner, ITSELF, Kind.CLOSED)


def _attributes(cls: DumpedObject, dump: Dump, sources: Sources) -> Attributes:
    attributes = Attributes(assigned=set(cls.fields))
    if is_foreign(cls):
        return attributes
    methods: list[FunctionNode] = []
    # The class statement has the properties too, and what a decorator has hidden.
    for statement in _class_statements(cls, dump, sources):
        for part in statement.body:
            match part:
                case ast.AnnAssign(target=ast.Name(id=name)):
                    attributes.expected.add(name)
                case ast.FunctionDef() if _has_instance_receiver(part):
                    methods.append(part)
    # The members have the methods that were written elsewhere, and assigned to the class.
    for function in _python_methods(cls, dump):
        if definition := sources.function_at(function.file, function.line):
            methods.append(definition.node)
        elif not cls.fields:  # a dataclass's methods are generated, and set only its fields
            attributes.is_complete = False
    for method in set(methods):
        _read_method(method, attributes)
    return attributes


def _python_methods(cls: DumpedObject, dump: Dump) -> Iterator[DumpedObject]:
    """Yield the class's own plain methods that are written in Python, and what those wrap."""
    for name, method in dump.described_members(cls):
        if cls.bindings.get(name) == Binding.INSTANCE:
            for layer in dump.layers(method):
                if layer.kind == "function":
                    yield layer


def _class_statements(cls: DumpedObject, dump: Dump, sources: Sources) -> list[ast.ClassDef]:
    """Return the statements that may have made `cls`. Its `__module__` can have been changed."""
    files = {sources.modules.get(cls.module)}
    files.update(sources.file(method.file) for method in _python_methods(cls, dump))
    path = cls.name.replace("<locals>.", "")
    return [statement for source in files if source for statement in source.classes_named(path)]


def _has_instance_receiver(method: ast.FunctionDef) -> bool:
    decorators = {ast.unparse(decorator) for decorator in method.decorator_list}
    is_implicitly_static = method.name in ("__new__", "__init_subclass__", "__class_getitem__")
    return not is_implicitly_static and decorators.isdisjoint({"staticmethod", "classmethod"})


def _read_method(method: FunctionNode, attributes: Attributes) -> None:
    """Add to `attributes` what `method` sets on its receiver, and what it reads from it."""
    positional = [*method.args.posonlyargs, *method.args.args]
    if not positional:
        return
    receiver = positional[0].arg
    for node in _nodes_with_receiver(method, receiver):
        if isinstance(node, ast.Attribute) and dotted_parts(node.value) == [receiver]:
            name = node.attr
            is_assigned = isinstance(node.ctx, ast.Store)
        elif named := _attribute_set_by_string(node, receiver):
            name = named
            is_assigned = True
        else:
            continue
        # Python renames `self.__x`, or owns the name.
        if name.isidentifier() and not name.startswith("__"):
            names = attributes.assigned if is_assigned else attributes.expected
            names.add(name)


def _nodes_with_receiver(method: FunctionNode, receiver: str) -> Iterator[ast.AST]:
    """Yield the nodes of a method, but for an inner function's that has a `self` of its own."""
    pending: list[ast.AST] = list(method.body)
    while pending:
        node = pending.pop()
        if isinstance(node, FunctionNode | ast.Lambda):
            parameters = [*node.args.posonlyargs, *node.args.args]
            if any(parameter.arg == receiver for parameter in parameters):
                continue
        yield node
        pending.extend(ast.iter_child_nodes(node))


def _attribute_set_by_string(node: ast.AST, receiver: str) -> str | None:
    """Return the name in `setattr(self, "name", x)`, or in one of the other ways to write that."""
    match node:
        case ast.Subscript(value=mapping, slice=ast.Constant(value=str(name)), ctx=ast.Store()):
            if dotted_parts(mapping) == [receiver, "__dict__"]:
                return name
        case ast.Call(func=callee, args=[ast.Name(id=target), ast.Constant(value=str(name)), _]):
            if target == receiver and ast.unparse(callee) in ("setattr", "object.__setattr__"):
                return name
        case ast.Call(
            func=ast.Attribute(value=target_node, attr=method),
            args=[ast.Constant(value=str(name)), *_],
        ):
            is_on_receiver = ast.unparse(target_node) in (receiver, "super()")
            if is_on_receiver and method in ("__setattr__", *_REGISTERING):
                return name
    return None
