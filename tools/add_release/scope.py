"""The names that the body of a module or a class binds, by reading it."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tools.add_release.sources import FunctionNode, dotted_parts


class BoundName(NamedTuple):
    statement: ast.stmt  # the last one that binds it
    is_certain: bool  # it is bound whenever the body runs to its end


class Scope:
    def __init__(self, body: list[ast.stmt]) -> None:
        self.bound: dict[str, BoundName] = {}
        self.declared: set[str] = set()  # annotated, without a value
        self.star_imports: list[ast.ImportFrom] = []
        self._read(body, is_certain=True)

    def _read(self, body: list[ast.stmt], is_certain: bool) -> None:
        """Add what `body` binds. `is_certain` says whether it runs whenever the scope does."""
        for statement in body:
            match statement:
                case ast.If(test=test) if _fixed_outcome(test) is not None:
                    taken = statement.body if _fixed_outcome(test) else statement.orelse
                    self._read(taken, is_certain)
                case ast.Delete(targets=targets):
                    for target in targets:
                        if isinstance(target, ast.Name):
                            self._delete(target.id, is_certain)
                case ast.AnnAssign(target=ast.Name(id=name), value=None):
                    self.declared.add(name)
                case ast.ImportFrom(names=[ast.alias(name="*")]):
                    self.star_imports.append(statement)
                case _:
                    blocks = _inner_blocks(statement)
                    for name in _names_bound_by(statement):
                        self.bound[name] = BoundName(statement, is_certain and not blocks)
                    for block in blocks:
                        self._read(block, is_certain and isinstance(statement, ast.With))

    def _delete(self, name: str, is_certain: bool) -> None:
        """Forget a name, or make it uncertain if the `del` may not run."""
        bound = self.bound.pop(name, None)
        if bound and not is_certain:
            self.bound[name] = bound._replace(is_certain=False)


def _fixed_outcome(test: ast.expr) -> bool | None:
    """Return what `test` gives whenever the module is imported, or None if that varies."""
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            outcome = _fixed_outcome(operand)
            return None if outcome is None else not outcome
        case ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()]):
            return False
        case ast.Constant(value=value):
            return bool(value)
    if ".".join(dotted_parts(test)).endswith("TYPE_CHECKING"):
        return False
    return None


def _inner_blocks(statement: ast.stmt) -> list[list[ast.stmt]]:
    """Return the blocks of a compound statement that bind names in the scope around it."""
    match statement:
        case ast.If() | ast.For() | ast.AsyncFor() | ast.While():
            return [statement.body, statement.orelse]
        case ast.With() | ast.AsyncWith():
            return [statement.body]
        case ast.Try() | ast.TryStar():
            handlers = [handler.body for handler in statement.handlers]
            return [statement.body, statement.orelse, statement.finalbody, *handlers]
        case ast.Match():
            return [case.body for case in statement.cases]
    return []


def _names_bound_by(statement: ast.stmt) -> Iterator[str]:
    """Yield the names that `statement` binds, apart from the statements inside it."""
    if isinstance(statement, FunctionNode | ast.ClassDef):
        yield statement.name
    elif isinstance(statement, ast.Import | ast.ImportFrom):
        for alias in statement.names:
            yield alias.asname or alias.name.partition(".")[0]
    else:
        for child in ast.iter_child_nodes(statement):
            if isinstance(child, ast.expr | ast.withitem):
                yield from _assigned_names(child)


def _assigned_names(node: ast.AST) -> Iterator[str]:
    """Yield the names that an expression assigns, but for a comprehension's or a lambda's own."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.comprehension | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _assigned_names(child)
