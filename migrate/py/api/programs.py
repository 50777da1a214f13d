"""Whether what `torch.jit.script` returns is used as only a TorchScript program can be."""

import ast
import re
from collections.abc import Iterator

from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import likely, other_modules
from migrate.py.model.values import attributes
from migrate.py.syntax.tree import Function, identifiers, last_name

_MEMBERS = frozenset({
    "_c", "_save_for_lite_interpreter", "_save_to_buffer_for_lite_interpreter", "code",
    "code_with_constants", "get_debug_state", "graph", "graph_for", "inlined_graph",
    "original_name", "save", "save_to_buffer", "schema",
})  # fmt: skip
# These return the module that they are called on, or a part of it that is scripted too.
_SAME = frozenset({"cpu", "cuda", "double", "eval", "float", "forward", "half", "to", "train"})
_CONSUMERS = re.compile(
    r"torch\.(jit\.(save|freeze|optimize_for_inference|export_opnames)|_C\.|utils\.(mobile|bundled))"
)
_TYPES = frozenset({"RecursiveScriptModule", "ScriptFunction", "ScriptModule"})


def use_as_program(unit: PyUnit, scripted: ast.AST) -> str | None:
    """Such as `.save`, for the call or the decorated definition `scripted`."""
    pending, seen = [(unit, scripted)], {scripted}
    for module, node in pending:
        if found := _demand(module, node):
            return found
        for other, holder in _holders(module, node, goes_abroad=module is unit):
            if holder not in seen:
                seen.add(holder)
                pending.append((other, holder))
    return None


def _demand(unit: PyUnit, node: ast.AST) -> str | None:
    parent = unit.parent[node]
    match unit.parent[parent] if isinstance(parent, ast.keyword) else parent:
        case ast.Attribute(attr=member) if member in _MEMBERS:
            return f".{member}"
        case ast.Call(function, arguments) if function is not node:
            if _CONSUMERS.match(name := likely(unit, function) or ""):
                return name
            if any(identifiers(kind) & _TYPES for kind in arguments[1:]):
                return last_name(function)
    return None


def _holders(unit: PyUnit, node: ast.AST, goes_abroad: bool) -> Iterator[tuple[PyUnit, ast.AST]]:
    """The other expressions that may have the value of `node`."""
    parent, targets = unit.parent[node], list[ast.AST]()
    match node if isinstance(node, Function | ast.ClassDef) else parent:
        case ast.FunctionDef() | ast.ClassDef() if isinstance(node, ast.stmt):
            targets = [node]
        case ast.Attribute(attr=member) if member in _SAME:
            yield unit, unit.call_of(parent) or parent
        case ast.IfExp() | ast.BoolOp():
            yield unit, parent
        case ast.Assign(targets=assigned):
            targets = [*assigned]
        case ast.AnnAssign(target=target) | ast.NamedExpr(target=target):
            targets = [target]
        case ast.Return():
            function = unit.names.scope_of(parent)
            calls = ((m, m.call_of(callee)) for m, callee in _mentions(unit, function, goes_abroad))
            yield from ((module, call) for module, call in calls if call)
        case ast.Call(ast.Name(callee), arguments) if node in arguments:
            for helper in unit.names.bindings(callee, parent):
                if isinstance(helper, Function):
                    targets += helper.args.args[arguments.index(node) :][:1]
    for binding in targets:
        yield from _mentions(unit, binding, goes_abroad)


def _mentions(
    unit: PyUnit, binding: ast.AST, goes_abroad: bool
) -> Iterator[tuple[PyUnit, ast.expr]]:
    """What may read a variable, an attribute or a function, in other modules too."""
    fields = ("id", "attr", "name", "arg")
    if not (name := next(filter(None, (getattr(binding, key, "") for key in fields)), "")):
        return
    scope = unit.names.scope_of(binding)
    is_member = isinstance(binding, ast.Attribute) or isinstance(scope, ast.ClassDef)
    if is_member:
        yield from ((unit, node) for node in attributes(unit).get(name, ()))
    else:
        yield from ((unit, load) for load in unit.names.loads_of(name, binding))
    if not goes_abroad or isinstance(binding, ast.Attribute):
        return
    if is_member or (scope is unit.root and unit.modules.is_taken(name)):
        reading = rb"%s%s\b" % (rb"\." * is_member, name.encode())
        for other in other_modules(unit, name, reading, rb"save|\.graph|\.code|jit\.|mobile"):
            imports = (alias for alias in other.nodes(ast.alias) if alias.name == name)
            readers = (load for alias in imports for load in other.names.readers(alias))
            yield from ((other, node) for node in (*readers, *attributes(other).get(name, ())))
