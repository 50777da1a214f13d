"""The functions of a file that TorchScript compiles."""

import ast
from collections.abc import Iterator
from functools import cached_property

from migrate.py.scope import Function
from migrate.py.unit import PyUnit

_SCRIPTERS = frozenset(
    f"torch.jit.{name}"
    for name in ("export", "script", "script_if_tracing", "_script_if_tracing", "script_method")
)
_OPT_OUTS = frozenset({"torch.jit.ignore", "torch.jit.unused"})


class Scripted:
    def __init__(self, unit: PyUnit) -> None:
        self._names = unit.names
        self._compiled: set[ast.AST] = set()
        pending = list(self._roots(unit)) if self._names_a_scripter(unit) else []
        while pending:
            definition = pending.pop()
            if definition not in self._compiled and not self._decorated(definition, _OPT_OUTS):
                self._compiled.add(definition)
                pending += self._reached_from(definition)

    def includes(self, node: ast.AST) -> bool:
        around = (parent for parent, _ in self._names.ancestors(node))
        inside = any(isinstance(each, Function) and each in self._compiled for each in around)
        return inside and not self._is_excluded(node)

    @cached_property
    def _methods(self) -> list[ast.FunctionDef]:
        return [each for each in self._names.nodes(ast.FunctionDef) if self._is_method(each)]

    @cached_property
    def _attributes(self) -> dict[str, list[ast.AST]]:
        """The targets of `self.name = ...`."""
        targets: dict[str, list[ast.AST]] = {}
        for each in self._names.nodes(ast.Attribute):
            if isinstance(each.ctx, ast.Store):
                targets.setdefault(each.attr, []).append(each)
        return targets

    def _names_a_scripter(self, unit: PyUnit) -> bool:
        """If not, the rest of the file need not be walked."""
        names = self._names
        if b"jit" not in unit.text or not any(map(unit.may_mention, _SCRIPTERS)):
            return False
        words = names.spellings("jit")
        aliases = map(names.imported, unit.nodes(ast.alias, "jit"))
        nodes = (*unit.nodes(ast.Attribute, *words), *unit.nodes(ast.Call, *words))
        return not _SCRIPTERS.isdisjoint([*aliases, *map(self._qualified_or_looked_up, nodes)])

    def _roots(self, unit: PyUnit) -> Iterator[ast.AST]:
        for node in unit.nodes(ast.AST):
            if self._decorated(node, _SCRIPTERS):
                yield node
            elif isinstance(node, ast.Call) and self._may_be(node.func, _SCRIPTERS):
                for argument in (*node.args[:1], *(each.value for each in node.keywords)):
                    yield from self._mentioned_in(argument)
                    if isinstance(argument, ast.Name) and argument.id == "self":
                        around = (each for each, _ in self._names.ancestors(node))
                        yield from (each for each in around if isinstance(each, ast.ClassDef))

    def _may_be(self, node: ast.expr, functions: frozenset[str]) -> bool:
        """torch 2.16 has no `jit.script`, so the name is often bound in two ways."""
        names = self._names
        candidates = [names.qualified(node)]
        for binding in names.bindings(node.id, node) if isinstance(node, ast.Name) else ():
            if isinstance(binding, ast.alias):
                candidates.append(names.imported(binding))
            elif value := names.assigned_value(binding):
                options = [value.body, value.orelse] if isinstance(value, ast.IfExp) else [value]
                candidates += map(self._qualified_or_looked_up, options)
        return not functions.isdisjoint(candidates)

    def _qualified_or_looked_up(self, node: ast.expr) -> str | None:
        match node:
            case ast.Call(
                func=ast.Name(id="getattr"), args=[owner, ast.Constant(value=str(name)), *_]
            ):
                return f"{self._names.qualified(owner)}.{name}"
        return self._names.qualified(node)

    def _reached_from(self, definition: ast.AST) -> Iterator[ast.AST]:
        if not isinstance(definition, ast.ClassDef):
            yield from self._mentioned_in(definition)
            return
        # Of a module, TorchScript compiles `forward` and the submodules; of a plain class, all.
        for base in definition.bases:
            yield from self._mentioned_in(base)
        for method in (each for each in definition.body if isinstance(each, Function)):
            if method.name == "forward" or not definition.bases:
                yield method
            elif method.name == "__init__":
                yield from (d for d in self._mentioned_in(method) if not self._is_method(d))

    def _mentioned_in(self, tree: ast.AST) -> Iterator[ast.AST]:
        """The functions and classes that `tree` names, directly or through variables."""
        pending, seen = [tree], {tree}
        while pending:
            for node in ast.walk(pending.pop()):
                if not isinstance(node, ast.Name | ast.Attribute) or self._is_excluded(node):
                    continue
                if isinstance(node, ast.Attribute):
                    yield from self._methods_named(node)
                    bindings = self._attributes.get(node.attr, [])
                else:
                    bindings = self._names.bindings(node.id, node)
                for binding in bindings:
                    if isinstance(binding, Function | ast.ClassDef):
                        yield binding
                    elif (value := self._source_of(binding)) and value not in seen:
                        seen.add(value)
                        pending.append(value)

    def _source_of(self, binding: ast.AST) -> ast.expr | None:
        loop = self._names.parent[binding]
        is_loop = isinstance(loop, ast.For | ast.comprehension)
        return getattr(loop, "iter", None) if is_loop else self._names.assigned_value(binding)

    def _methods_named(self, attribute: ast.Attribute) -> Iterator[ast.AST]:
        """For `self.name` or `Class.name`, that method of any class in the file."""
        if isinstance(attribute.value, ast.Name) and not self._names.qualified(attribute.value):
            yield from (each for each in self._methods if each.name == attribute.attr)

    def _is_method(self, definition: ast.AST) -> bool:
        in_class = isinstance(self._names.parent[definition], ast.ClassDef)
        return in_class and isinstance(definition, Function)

    def _decorated(self, node: ast.AST, decorators: frozenset[str]) -> bool:
        return isinstance(node, Function | ast.ClassDef) and any(
            self._may_be(each.func if isinstance(each, ast.Call) else each, decorators)
            for each in node.decorator_list
        )

    def _is_excluded(self, node: ast.AST) -> bool:
        """Whether `torch.jit.is_scripting()` keeps the branch of `node` from the compiler."""
        for parent, child in self._names.ancestors(node):
            if isinstance(parent, ast.If) and child is not parent.test:
                when_scripting = self._value_when_scripting(parent.test)
                if when_scripting is not None and when_scripting != (
                    self._names.block_of[child] is parent.body
                ):
                    return True
        return False

    def _value_when_scripting(self, test: ast.expr) -> bool | None:
        match test:
            case ast.Call() if self._names.qualified(test.func) == "torch.jit.is_scripting":
                return True
            case ast.UnaryOp(op=ast.Not()):
                value = self._value_when_scripting(test.operand)
                return None if value is None else not value
            case ast.BoolOp():
                deciding = isinstance(test.op, ast.Or)
                return (
                    deciding if deciding in map(self._value_when_scripting, test.values) else None
                )
        return None
