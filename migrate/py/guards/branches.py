"""Taking the dead branch out of an `if` or a `try`.

Throughout, `passes` says that the `if`'s test is always true, or that the `try` always succeeds.
"""

import ast
from collections.abc import Sequence

from migrate.core.edit import Edit, Span
from migrate.core.finding import Fix, Refusal
from migrate.core.version import ANY_TORCH
from migrate.py.editing.statements import end_of, has_hidden_text, remove_span, start_of, unwrap
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function

Jump = ast.Return | ast.Raise | ast.Continue | ast.Break  # what follows one in its block is dead
Block = list[ast.stmt]


def live_blocks(statement: ast.If | ast.Try, passes: bool) -> list[Block]:
    """Return the statement's blocks that still run, leaving out any that is only `pass`."""
    if isinstance(statement, ast.If):
        blocks = [statement.body] if passes else [statement.orelse]
    elif passes:
        blocks = [statement.body, statement.orelse]
    else:
        blocks = [statement.handlers[0].body]
    return [block for block in blocks if not _is_empty(block)]


def _is_empty(block: Block) -> bool:
    return all(isinstance(statement, ast.Pass) for statement in block)


def keep_live_branch(unit: PyUnit, statement: ast.If | ast.Try, passes: bool) -> Fix | Refusal:
    """Return the fix that leaves only the live blocks of a statement.

    If those end in a jump such as `return`, the statements that follow go too.
    """
    live = live_blocks(statement, passes)
    affected: Block = [statement]
    if live and isinstance(live[-1][-1], Jump):
        block, index = unit.place_of(statement)
        affected = block[index:]
    whole = Span(unit.span(statement).start, end_of(unit, affected[-1]))

    live_statements = [line for block in live for line in block]
    if refusal := reason_to_keep_dead_code(unit, affected, live_statements):
        return refusal
    if has_hidden_text(unit, whole):
        return Refusal("it holds text that is not plain Python")
    if unit.cells and not any(
        start <= whole.start and whole.end <= end for start, end in unit.cells
    ):
        return Refusal("the dead code goes on into another cell")

    edits = _edits_of_statement(unit, statement, live)
    if isinstance(edits, Refusal):
        return edits
    if len(affected) > 1:
        edits.append(Edit.delete(end_of(unit, statement), whole.end))
    return Fix(tuple(edits), ANY_TORCH, dead=_dead_spans(unit, statement, whole, live))


def _dead_spans(
    unit: PyUnit, statement: ast.stmt, whole: Span, live: list[Block]
) -> tuple[Span, ...]:
    """Return the parts of `whole` that lie before, between and after the live blocks."""
    spans = []
    start = whole.start
    for block in live:
        spans.append(Span(start, start_of(unit, block[0])))
        start = end_of(unit, statement, block[-1])
    spans.append(Span(start, whole.end))
    return tuple(spans)


def reason_to_keep_dead_code(
    unit: PyUnit, whole: Sequence[ast.AST], live: Sequence[ast.AST]
) -> Refusal | None:
    """Return why the nodes `whole` cannot be cut down to their parts `live`, or None if they can.

    Code that never runs still makes a generator of its function, and a variable local to it.
    """
    dead = _nodes_in(whole) - _nodes_in(live)
    names = unit.names
    place = whole[0]
    scope = names.scope_of(place)

    all_yields = [*unit.nodes(ast.Yield), *unit.nodes(ast.YieldFrom)]
    yields = {node for node in all_yields if names.scope_of(node) is scope}
    if yields and yields <= dead:
        return Refusal("the dead code holds the function's only yield")
    for node in dead:
        if isinstance(node, ast.Global | ast.Nonlocal) and names.scope_of(node) is scope:
            return Refusal("the dead code declares a variable for the whole function")
    for name in sorted(_variables_bound_by(dead)):
        is_lost = names.owner(name, place) is scope and dead.issuperset(names.bindings(name, place))
        if is_lost and not dead.issuperset(names.loads_of(name, place)):
            return Refusal(f"only the dead code defines {name}, which other code names")
    return None


def _nodes_in(roots: Sequence[ast.AST]) -> set[ast.AST]:
    return {node for root in roots for node in ast.walk(root)}


def _variables_bound_by(nodes: set[ast.AST]) -> set[str]:
    variables = set()
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            variables.add(node.id)
        elif isinstance(node, Function | ast.ClassDef):
            variables.add(node.name)
        elif isinstance(node, ast.alias):
            variables.add(bound_name(node))
    return variables


def _edits_of_statement(
    unit: PyUnit, statement: ast.If | ast.Try, live: list[Block]
) -> list[Edit] | Refusal:
    """Return the edits that leave only the blocks `live` of a statement."""
    if isinstance(statement, ast.If):
        is_never_taken = bool(live) and live[0] is statement.orelse
        if _is_elif(unit, statement):
            if is_never_taken:
                return [_remove_first_branch(unit, statement)]
            if live:
                return _turn_into_else(unit, statement)
            return [_cut_chain_at(unit, statement)]
        if is_never_taken and _is_elif(unit, statement.orelse[0]):  # that becomes the `if`
            keyword = unit.span(statement.orelse[0]).start
            return [
                _remove_first_branch(unit, statement),
                Edit.delete(keyword, keyword + len("el")),
            ]
    if live:
        return unwrap(unit, statement, live)
    span = Span(unit.span(statement).start, end_of(unit, statement))
    return [remove_span(unit, statement, statement, span)]


def _remove_first_branch(unit: PyUnit, statement: ast.If) -> Edit:
    """Remove the test and the body of an `if` or an `elif`, and the blank lines after them."""
    lines = unit.lines
    end = lines.next_start(end_of(unit, statement, statement.body[-1]))
    while not lines.line_text(end).strip():
        end = lines.next_start(end)
    return Edit.delete(lines.start(unit.span(statement).start), end)


def _turn_into_else(unit: PyUnit, branch: ast.If) -> list[Edit]:
    """Make an `elif` that is always true the `else` of its chain, and remove what follows it."""
    colon = unit.span(branch.test).end
    while not unit.text.startswith(b":", colon):
        if unit.text.startswith(b"#", colon):
            colon = unit.lines.end(colon)
        else:
            colon += 1
    return [
        Edit(unit.span(branch).start, colon, b"else"),
        Edit.delete(end_of(unit, branch, branch.body[-1]), end_of(unit, branch)),
    ]


def _cut_chain_at(unit: PyUnit, branch: ast.If) -> Edit:
    """Remove an `elif`, with all of its chain that follows it."""
    previous = unit.parent[branch]
    assert isinstance(previous, ast.If)
    return Edit.delete(end_of(unit, previous, previous.body[-1]), end_of(unit, branch))


def _is_elif(unit: PyUnit, statement: ast.stmt) -> bool:
    start = unit.span(statement).start
    return isinstance(statement, ast.If) and unit.text.startswith(b"elif", start)
