"""Taking the dead branch out of an `if` or a `try`."""

import ast
from collections.abc import Sequence

from migrate.core.edit import Edit, Span
from migrate.core.finding import Fix, Refusal
from migrate.core.version import ANY_TORCH
from migrate.py.editing.statements import end_of, remove_span, start_of, unwrap
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function

LEAVING = ast.Return | ast.Raise | ast.Continue | ast.Break
Block = list[ast.stmt]


def live_blocks(statement: ast.If | ast.Try, passes: bool) -> list[Block]:
    """Those that run, given whether the test holds or the body succeeds."""
    if isinstance(statement, ast.If):
        blocks = [statement.body if passes else statement.orelse]
    else:
        blocks = [statement.body, statement.orelse] if passes else [statement.handlers[0].body]
    return [block for block in blocks if not all(isinstance(line, ast.Pass) for line in block)]


def pruned(unit: PyUnit, statement: ast.If | ast.Try, passes: bool) -> Fix | Refusal:
    live, (block, at) = live_blocks(statement, passes), unit.place_of(statement)
    unreached = block[at + 1 :] if live and isinstance(live[-1][-1], LEAVING) else []
    whole = Span(unit.span(statement).start, end_of(unit, [statement, *unreached][-1]))
    if refusal := obstacle(unit, [statement, *unreached], [line for b in live for line in b]):
        return refusal
    if any(whole.start < span.end and span.start < whole.end for span, _ in unit.hidden):
        return Refusal("it holds text that is not plain Python")
    if unit.cells and not any(a <= whole.start and whole.end <= b for a, b in unit.cells):
        return Refusal("the dead code goes on into another cell")
    if isinstance(edits := _edits(unit, statement, live), Refusal):
        return edits
    edits += [Edit.delete(end_of(unit, statement), whole.end)] if unreached else []
    kept = [(start_of(unit, b[0]), end_of(unit, statement, b[-1])) for b in live]
    bounds = [whole.start, *(offset for span in kept for offset in span), whole.end]
    return Fix(tuple(edits), ANY_TORCH, dead=tuple(map(Span, bounds[::2], bounds[1::2])))


def obstacle(unit: PyUnit, whole: Sequence[ast.AST], live: Sequence[ast.AST]) -> Refusal | None:
    """Code that never runs still makes a generator of its function, and a name local to it."""
    dead = {node for top in whole for node in ast.walk(top)}
    dead -= {node for top in live for node in ast.walk(top)}
    scope = unit.names.scope_of(whole[0])
    yields = [*unit.nodes(ast.Yield), *unit.nodes(ast.YieldFrom)]
    own = {node for node in yields if unit.names.scope_of(node) is scope}
    if own and own <= dead:
        return Refusal("the dead code holds the function's only yield")
    for node in (node for node in dead if node in unit.parent):
        if isinstance(node, ast.Global | ast.Nonlocal) and unit.names.scope_of(node) is scope:
            return Refusal("the dead code declares a variable for the whole function")
    for name in sorted({name for node in dead if (name := _bound_by(node))}):
        is_lost = unit.names.owner(name, whole[0]) is scope and dead.issuperset(
            unit.names.bindings(name, whole[0])
        )
        if is_lost and not dead.issuperset(unit.names.loads_of(name, whole[0])):
            return Refusal(f"only the dead code defines {name}, which other code names")
    return None


def _bound_by(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return node.id if isinstance(node.ctx, ast.Store) else None
    if isinstance(node, Function | ast.ClassDef):
        return node.name
    return bound_name(node) if isinstance(node, ast.alias) else None


def _edits(unit: PyUnit, statement: ast.If | ast.Try, live: list[Block]) -> list[Edit] | Refusal:
    lines, start, end = unit.lines, unit.span(statement).start, end_of(unit, statement)
    is_link = _is_elif(unit, statement)
    if isinstance(statement, ast.If) and live and live[0] is statement.orelse:
        below = lines.next_start(end_of(unit, statement, statement.body[-1]))
        while not lines.line_text(below).strip():
            below = lines.next_start(below)
        edits = [Edit.delete(lines.start(start), below)]
        if is_link:
            return edits
        if _is_elif(unit, following := statement.orelse[0]):
            keyword = unit.span(following).start
            return [*edits, Edit.delete(keyword, keyword + len("el"))]
    if isinstance(statement, ast.If) and is_link:
        return _from_a_chain(unit, statement, bool(live))
    if live:
        return unwrap(unit, statement, live)
    return [remove_span(unit, statement, statement, Span(start, end))]


def _from_a_chain(unit: PyUnit, link: ast.If, has_live_body: bool) -> list[Edit]:
    """An `elif` that always holds ends the chain as its `else`. One that does nothing goes."""
    start, end = unit.span(link).start, end_of(unit, link)
    if not has_live_body:
        above = unit.statement_of(unit.parent[link])
        return [Edit.delete(end_of(unit, above, getattr(above, "body", [])[-1]), end)]
    colon = unit.span(link.test).end
    while unit.text[colon : colon + 1] != b":":
        colon = unit.lines.end(colon) if unit.text[colon : colon + 1] == b"#" else colon + 1
    return [Edit(start, colon, b"else"), Edit.delete(end_of(unit, link, link.body[-1]), end)]


def _is_elif(unit: PyUnit, statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and unit.text.startswith(b"elif", unit.span(statement)[0])
