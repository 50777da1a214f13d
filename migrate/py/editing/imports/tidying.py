"""Merging each import that a fix wrote with its like, and sorting it in if the others were."""

import ast
import sys
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from migrate.core.edit import Edit, Span
from migrate.py.editing.imports.edits import remove_names, with_clauses
from migrate.py.editing.imports.unused import orphan_edits
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Import

Key = Callable[[Any], Any]


def _module(statement: Import) -> tuple[int, str]:
    """Relative imports come last, the farthest first."""
    level = getattr(statement, "level", 0)
    name = statement.names[0].name if isinstance(statement, ast.Import) else statement.module
    return 100 - level if level else 0, (name or "").lower()


# isort's default first, then its usual settings.
_STATEMENT_ORDERS: tuple[Key, ...] = (
    lambda statement: (isinstance(statement, ast.ImportFrom), _module(statement)),
    lambda statement: (_module(statement), isinstance(statement, ast.ImportFrom)),
)
_NAME_ORDERS: tuple[Key, ...] = (
    lambda name: (not (name.isupper() and len(name) > 1), not name[0].isupper(), name.lower()),
    str.lower,
    str,
)


def tidy_imports(old: PyUnit, new: PyUnit) -> list[Edit]:
    """The next edits towards imports as a maintainer keeps them; call it until none is left."""
    if edits := orphan_edits(old, new):
        return edits
    known = {old.names.loaded(alias) for alias in old.nodes(ast.alias)}
    fresh = (alias for alias in new.nodes(ast.alias) if new.names.loaded(alias) not in known)
    for statement in dict.fromkeys(new.parent[alias] for alias in fresh if not new.is_notebook):
        if isinstance(statement, Import) and (
            edits := _merged(old, new, statement)
            or _sent_home(new, statement)
            or _sorted_in(old, new, statement)
        ):
            return edits
    return []


def _merged(old: PyUnit, unit: PyUnit, statement: Import) -> list[Edit]:
    if not isinstance(statement, ast.ImportFrom):
        return []
    alike = [
        line
        for line in _run_around(unit, statement)
        if isinstance(line, ast.ImportFrom)
        and (line.level, line.module) == (statement.level, statement.module)
        if line.names[0].name != "*"
        and _is_alone(unit, line)
        and b"#" not in unit.text[slice(*_lines(unit, line))]
    ]
    if statement not in alike:
        return []
    home = next((line for line in alike if line is not statement), statement)
    clauses = list(
        dict.fromkeys(ast.unparse(alias) for line in (home, statement) for alias in line.names)
    )
    lists = [
        [alias.name for alias in line.names]
        for line in old.nodes(ast.ImportFrom)
        if _module(line)[1].startswith("torch") or _module(line) == _module(home)
    ]
    if order := _order_of(lists, _NAME_ORDERS):
        clauses.sort(key=lambda clause: order(clause.partition(" ")[0]))
    if home is statement:
        return (
            [with_clauses(unit, home, clauses)]
            if clauses != [*map(ast.unparse, home.names)]
            else []
        )
    removal = remove_names(unit, statement, statement.names)
    return [with_clauses(unit, home, clauses), removal] if removal else []


def _sent_home(unit: PyUnit, statement: Import) -> list[Edit]:
    """An import that has moved from torch to the compatibility module leaves torch's paragraph."""

    def is_own(line: Import) -> bool:
        return unit.absolute(unit.names.loaded(line.names[0])).split(".")[:1] == unit.package[:1]

    groups = _paragraphs(unit, statement)
    here = next((group for group in groups if statement in group), [])
    others = [line for line in here if line is not statement]
    is_moved = unit.absolute(unit.names.module_of(statement.names[0])) == unit.context.compat
    if not is_moved or not is_own(statement) or not others or any(map(is_own, others)):
        return []
    # A circular import may need the name before the package's other modules are loaded.
    if any(unit.modules.readers(bound_name(alias)) for alias in statement.names):
        return []
    span, newline = _lines(unit, statement), unit.lines.newline(unit.span(statement).start)
    text = unit.text[slice(*span)].rstrip(b"\r\n") + newline
    later = groups[groups.index(here) + 1 :]
    if home := next((group for group in later if is_own(group[0])), None):
        return [Edit.delete(*span), Edit.insert(_lines(unit, home[0]).start, text)]
    end = _lines(unit, here[-1]).end
    if here[-1] is statement:
        return [Edit.insert(span.start, newline)]
    ends_a_line = unit.text.endswith((b"\n", b"\r"), 0, end)
    return [Edit.delete(*span), Edit.insert(end, newline + text)] if ends_a_line else []


def _sorted_in(old: PyUnit, unit: PyUnit, statement: Import) -> list[Edit]:
    imports: list[Import] = [*old.nodes(ast.Import), *old.nodes(ast.ImportFrom)]
    places = ((line, *old.place_of(line)) for line in imports)
    firsts = (line for line, block, at in places if not at or not isinstance(block[at - 1], Import))
    before = [group for first in firsts for group in _paragraphs(old, first)]
    groups = _paragraphs(unit, statement)
    home = next((group for group in groups if statement in group), None)
    members = {ast.dump(line) for line in home or ()}
    related = [group for group in before if members & {ast.dump(line) for line in group}]
    if not home or not (order := _order_of(related, _STATEMENT_ORDERS)):
        return []
    span, newline = _lines(unit, statement), unit.lines.newline(unit.span(statement).start)
    text = unit.text[slice(*span)].rstrip(b"\r\n") + newline
    if (
        _is_standard(statement)
        and not all(map(_is_standard, home))
        and _is_one_section(home, statement)
    ):
        standard = next((group for group in groups if all(map(_is_standard, group))), None)
        if standard is None:  # it gets a section of its own
            start = _lines(unit, home[0]).start
            return (
                [Edit(*span, text + newline)]
                if start == span.start
                else [Edit.delete(*span), Edit.insert(start, text + newline)]
            )
        home = standard
    others = [line for line in home if line is not statement]
    place = sum(order(line) <= order(statement) for line in others)
    is_in_place = statement in home and _order_of([home], [order])
    if is_in_place or not _order_of([others], [order]):
        return []
    at = _lines(unit, others[place]).start if place < len(others) else _lines(unit, others[-1]).end
    ends_a_line = unit.text.endswith((b"\n", b"\r"), 0, at) or not at
    return [Edit.delete(*span), Edit.insert(at, text)] if ends_a_line else []


def _order_of(lists: Sequence[Sequence[Any]], orders: Sequence[Key]) -> Key | None:
    """The first order that all the lists are in."""
    fitting = (
        order for order in orders if all([*items] == sorted(items, key=order) for items in lists)
    )
    return next(fitting, None)


def _run_around(unit: PyUnit, statement: ast.stmt) -> list[Import]:
    """The imports that no other statement parts from this one."""
    runs = groupby(unit.place_of(statement)[0], key=lambda line: isinstance(line, Import))
    lines = next(lines for _, run in runs if statement in (lines := list(run)))
    return [line for line in lines if isinstance(line, Import)]


def _paragraphs(unit: PyUnit, statement: ast.stmt) -> list[list[Import]]:
    """That run, split at each blank line and comment."""
    groups: list[list[Import]] = []
    for line in (line for line in _run_around(unit, statement) if _is_alone(unit, line)):
        if not groups or (groups[-1][-1].end_lineno or 0) + 1 < line.lineno:
            groups.append([])
        groups[-1].append(line)
    return groups


def _lines(unit: PyUnit, statement: ast.stmt) -> Span:
    start, end = unit.span(statement)
    return Span(unit.lines.start(start), unit.lines.next_start(end))


def _is_alone(unit: PyUnit, statement: ast.stmt) -> bool:
    start, end = unit.span(statement)
    return unit.lines.is_first(start) and unit.text[end : unit.lines.end(end)].strip()[:1] in b"#"


def _is_standard(statement: Import) -> bool:
    level, name = _module(statement)
    return not level and name != "__future__" and name.partition(".")[0] in sys.stdlib_module_names


def _is_one_section(group: list[Import], but: Import) -> bool:
    return not any(
        _is_standard(line) or _module(line)[1] == "__future__" for line in group if line is not but
    )
