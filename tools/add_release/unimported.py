"""The facts of the modules that could only be read, as most need a package that torch does not."""

import ast
from typing import NamedTuple

from migrate.releases.facts import ANY_KEYWORD, ITSELF, Fact, Kind, class_owner
from migrate.releases.parameters import Binding, Parameter, ParameterKind, Signature
from tools.add_release.calls.functions import written_defaults
from tools.add_release.calls.interface import (
    UNKNOWN_INTERFACE,
    Interface,
    from_keywords,
    from_overloads,
    literal_default,
    record_callable,
)
from tools.add_release.column import Column
from tools.add_release.scope import Scope
from tools.add_release.sources import FunctionNode, Source, Sources, dotted_parts

# A module that uses one of these may bind names that its text does not show.
_DYNAMIC = {"globals", "locals", "vars", "exec", "sys.modules"}
# The decorators that change no parameter.
_BINDINGS = {"staticmethod": Binding.STATIC, "classmethod": Binding.CLASS}


class Member(NamedTuple):
    module: str
    name: str


def record(column: Column, sources: Sources, modules: list[str]) -> None:
    """Record what the text of each of `modules` binds."""
    origins: dict[Member, Member] = {}  # of each name that is imported with `from`
    for module in modules:
        source = sources.modules[module]
        if not source.tree:
            continue
        scope = Scope(source.body)
        for name, (statement, is_certain) in scope.bound.items():
            if not is_certain:
                column.doubt(module, name)
            elif isinstance(statement, ast.ImportFrom):
                origins[Member(module, name)] = _imported_member(name, statement, source)
            else:
                _record_definition(column, module, name, statement)
        if not _is_dynamic(source.tree, scope):
            column.add(module, ITSELF, Kind.CLOSED)
    for member in origins:
        pointer = _pointer_to(column, _first_origin(member, origins))
        column.add(member.module, member.name, pointer.kind, pointer.detail)


def _imported_member(name: str, statement: ast.ImportFrom, source: Source) -> Member:
    """Return the member that `statement` imports as `name`."""
    aliases = [alias for alias in statement.names if (alias.asname or alias.name) == name]
    return Member(source.imported_module(statement), aliases[0].name)


def _first_origin(member: Member, origins: dict[Member, Member]) -> Member:
    """Follow a chain of imports to its start, or until it goes round."""
    seen = set()
    while member in origins and member not in seen:
        seen.add(member)
        member = origins[member]
    return member


def _pointer_to(column: Column, member: Member) -> Fact:
    """Return the fact for another name of `member`."""
    if column.has(member.module, member.name, Kind.FUNCTION, Kind.CLASS):
        return Fact(Kind.SEE, f"{member.module} {member.name}")
    details = dict(sorted(column.facts(member.module, member.name)))
    if Kind.VALUE in details:
        return Fact(Kind.VALUE)
    if Kind.SEE in details:
        owner, _, name = details[Kind.SEE].partition(" ")
        return Fact(Kind.SEE, f"{owner} {name or member.name}")
    for kind in (Kind.MODULE, Kind.IMPORT):
        if kind in details:
            return Fact(Kind.MODULE, details[kind] or f"{member.module}.{member.name}")
    return Fact(Kind.VALUE)


def _record_definition(column: Column, owner: str, name: str, statement: ast.stmt) -> None:
    """Record the function, the class or the value that `statement` binds to `name`."""
    if isinstance(statement, FunctionNode):
        record_callable(column, owner, name, Kind.FUNCTION, _written_interface(statement))
    elif isinstance(statement, ast.ClassDef):
        _record_class(column, owner, name, statement)
    else:
        column.add(owner, name, Kind.VALUE)


def _record_class(column: Column, owner: str, name: str, statement: ast.ClassDef) -> None:
    """Record a class and its own members. Its bases are not followed, so it may have others."""
    body = Scope(statement.body)
    record_callable(column, owner, name, Kind.CLASS, _constructor_interface(statement, body))
    cls = class_owner(owner, name)
    for member, (definition, is_certain) in body.bound.items():
        if not is_certain:
            continue
        _record_definition(column, cls, member, definition)
        if isinstance(definition, FunctionNode) and _has_plain_decorators(definition):
            column.add_detail(cls, member, Kind.BINDING, _written_binding(definition))


def _constructor_interface(cls: ast.ClassDef, body: Scope) -> Interface:
    init = body.bound.get("__init__")
    if not init or not isinstance(init.statement, FunctionNode):
        return UNKNOWN_INTERFACE
    interface = _written_interface(init.statement)
    if cls.decorator_list or cls.keywords or "__new__" in body.bound:
        return from_keywords({*interface.keywords, ANY_KEYWORD})
    if not interface.overloads:
        return interface
    return from_overloads(overload.without_receiver() for overload in interface.overloads)


def _written_interface(function: FunctionNode) -> Interface:
    """Return what a function takes, by its text. A decorator may reorder that, and add any."""
    interface = from_overloads([_written_signature(function)])
    if _has_plain_decorators(function):
        return interface
    return from_keywords({*interface.keywords, ANY_KEYWORD})


def _written_signature(function: FunctionNode) -> Signature:
    written = function.args
    by_kind = {
        ParameterKind.POSITIONAL_ONLY: written.posonlyargs,
        ParameterKind.POSITIONAL_OR_KEYWORD: written.args,
        ParameterKind.VAR_POSITIONAL: [written.vararg] if written.vararg else [],
        ParameterKind.KEYWORD_ONLY: written.kwonlyargs,
        ParameterKind.VAR_KEYWORD: [written.kwarg] if written.kwarg else [],
    }
    defaults = {
        name: literal_default(ast.unparse(default))
        for name, default in written_defaults(function).items()
    }
    parameters = []
    for kind, nodes in by_kind.items():
        for node in nodes:
            parameters.append(Parameter(node.arg, kind, defaults.get(node.arg)))
    return Signature(tuple(parameters))


def _has_plain_decorators(function: FunctionNode) -> bool:
    """Tell whether a function has no decorator but `staticmethod` or `classmethod`."""
    return all(ast.unparse(decorator) in _BINDINGS for decorator in function.decorator_list)


def _written_binding(method: FunctionNode) -> Binding:
    """Return the binding of a method whose decorators are plain."""
    if method.decorator_list:
        return _BINDINGS[ast.unparse(method.decorator_list[0])]
    return Binding.STATIC if method.name == "__new__" else Binding.INSTANCE


def _is_dynamic(tree: ast.Module, scope: Scope) -> bool:
    """Tell whether a module may have names that its text does not show."""
    if "__getattr__" in scope.bound:
        return True
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute)]
    return any(".".join(dotted_parts(node)) in _DYNAMIC for node in names)
