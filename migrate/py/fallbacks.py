"""Code that runs only on a torch without torch.foreach, and so must stay private."""

import ast
from collections import Counter
from collections.abc import Iterator

from migrate.py.probes import caught_by, enclosing_tests, identifiers, probes_for
from migrate.py.scope import Function
from migrate.py.unit import PyUnit

_ABSENCE = frozenset({"AttributeError", "ImportError", "ModuleNotFoundError"})


class Fallbacks:
    def __init__(self, unit: PyUnit) -> None:
        self._unit, self._names = unit, unit.names
        self._public: dict[ast.AST, list[ast.AST]] = {}  # the public uses under each node
        for use in self._public_uses():
            for ancestor, _ in self._names.ancestors(use):
                self._public.setdefault(ancestor, []).append(use)
        self._exits: dict[ast.AST, list[ast.If]] = {}  # `if ...: return <public call>`, by parent
        for node in self._public:
            if isinstance(node, ast.If) and isinstance(node.body[-1], ast.Return):
                self._exits.setdefault(self._names.parent[node], []).append(node)

    def includes(self, node: ast.expr | ast.stmt, op: str) -> bool:
        for test, branching in (*enclosing_tests(self._unit, node), *self._early_exits(node)):
            if self._tests_for_public_api(test, branching):
                return True
            if any(self._has_twin(node, op, other) for other in self._others(branching, node)):
                return True
        for parent, child in self._names.ancestors(node):
            if isinstance(parent, ast.Try) and isinstance(child, ast.ExceptHandler):
                tried = [each for each in parent.body if each in self._public]
                if tried and not caught_by(child).isdisjoint(_ABSENCE):
                    return True
                if any(self._has_twin(node, op, each) for each in tried):
                    return True
        return False

    def _public_uses(self) -> Iterator[ast.AST]:
        names = self._names
        if not self._unit.may_mention("torch.foreach"):
            return
        aliases = names.nodes(ast.alias, "foreach")
        yield from (each for each in aliases if _is_public(names.imported(each)))
        for call in names.nodes(ast.Call, *names.spellings("foreach")):
            if _is_public(names.qualified(call.func)):
                yield call.func
        for node in names.nodes(ast.Attribute, "foreach"):
            if node.attr == "foreach" and _is_public(names.qualified(node)):
                yield node

    def _early_exits(self, node: ast.expr | ast.stmt) -> Iterator[tuple[ast.expr, ast.AST]]:
        for parent, _ in self._names.ancestors(node):
            earlier = (e for e in self._exits.get(parent, ()) if (e.end_lineno or 0) < node.lineno)
            yield from ((each.test, each) for each in earlier)

    def _others(self, branching: ast.AST, node: ast.AST) -> list[ast.AST]:
        """The statements or expressions of `branching` that run instead of `node`."""
        if not isinstance(branching, ast.If | ast.IfExp) or branching not in self._public:
            return []
        sides = [
            side if isinstance(side, list) else [side]
            for side in (branching.body, branching.orelse)
        ]
        own = next((child for up, child in self._names.ancestors(node) if up is branching), None)
        return [each for side in sides if own not in side for each in side]

    def _has_twin(self, node: ast.AST, op: str, other: ast.AST) -> bool:
        """Whatever the test, two branches that differ only in the spelling are a version check."""
        calls = (self._names.parent[use] for use in self._public.get(other, ()))
        return isinstance(node, ast.Call) and any(
            isinstance(call, ast.Call)
            and self._names.qualified(call.func) == f"torch.foreach.{op}"
            and self._operands(call) == self._operands(node)
            for call in calls
        )

    def _operands(self, call: ast.Call) -> Counter[bytes]:
        values = (*call.args, *(each.value for each in call.keywords if each.arg != "alpha"))
        return Counter(b"".join(self._unit.source(each).split()) for each in values)

    def _tests_for_public_api(self, test: ast.expr, branching: ast.AST) -> bool:
        parts: list[ast.AST] = [test]
        for name in (each for each in ast.walk(test) if isinstance(each, ast.Name)):
            for binding in self._names.bindings(name.id, name):
                if self._is_set_by_trying(binding):
                    return True
                is_predicate = isinstance(binding, Function) and len(binding.body) < 3
                parts += (
                    [binding]
                    if is_predicate
                    else filter(None, [self._names.assigned_value(binding)])
                )
        if any(probes_for(self._unit, part, "foreach") for part in parts):
            return True
        words = (word.lower() for part in parts for word in identifiers(part))
        return branching in self._public and any("version" in word for word in words)

    def _is_set_by_trying(self, binding: ast.AST) -> bool:
        """As `HAS_FOREACH` is, in a `try` that imports the public API."""
        return any(
            isinstance(parent, ast.Try)
            and isinstance(child, ast.ExceptHandler)
            and any(each in self._public for each in parent.body)
            for parent, child in self._names.ancestors(binding)
        )


def _is_public(name: str | None) -> bool:
    return f"{name}.".startswith("torch.foreach.")
