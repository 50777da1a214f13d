"""Merging each import that a fix wrote with its like, and sorting it in if the others were sorted.

A "run" is a row of imports with no other statement between them. A "paragraph" is a part of a run
with no blank line or comment in it. `old` is the file before the fixes, and `unit` after them.
"""

import ast
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from migrate.core.edit import Edit
from migrate.project.unit import per_unit
from migrate.py.editing.imports.edits import (
    is_lazy,
    remove_names,
    rest_of_line,
    set_clauses,
    whole_lines,
)
from migrate.py.editing.imports.unused import remove_unused_imports
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Import

_Order = Callable[[Any], Any]  # a key for `sorted`
_Paragraph = list[Import]


class _ModuleKey(NamedTuple):
    """Sorts modules as isort does: by name, with relative imports last, the farthest first."""

    is_relative: bool
    nearness: int  # -2 for `from .. import a`, -1 for `from . import a`
    name: str


def _module_key(statement: Import) -> _ModuleKey:
    if isinstance(statement, ast.Import):
        return _ModuleKey(is_relative=False, nearness=0, name=statement.names[0].name.lower())
    return _ModuleKey(statement.level > 0, -statement.level, (statement.module or "").lower())


def _plain_imports_first(statement: Import) -> tuple[bool, _ModuleKey]:
    return isinstance(statement, ast.ImportFrom), _module_key(statement)


def _by_module(statement: Import) -> tuple[_ModuleKey, bool]:
    return _module_key(statement), isinstance(statement, ast.ImportFrom)


def _constants_then_classes_first(name: str) -> tuple[bool, bool, str]:
    is_constant = name.isupper() and len(name) > 1
    return not is_constant, not name[0].isupper(), name.lower()


# isort's default comes first, and then its usual settings.
_STATEMENT_ORDERS: tuple[_Order, ...] = (_plain_imports_first, _by_module)
_NAME_ORDERS: tuple[_Order, ...] = (_constants_then_classes_first, str.lower, str)


def tidy_imports(old: PyUnit, new: PyUnit) -> list[Edit]:
    """Return the next edits of `new` towards imports as a maintainer keeps them.

    `old` is the file before the fixes. Call this until it returns none.
    """
    if edits := remove_unused_imports(old, new):
        return edits
    if new.is_notebook:
        return []
    edits_by_block: dict[int, list[Edit]] = {}  # two changes in one block could collide
    for statement in _statements_with_new_names(old, new):
        block = id(new.block_of(statement))
        if not edits_by_block.get(block):
            edits_by_block[block] = (
                _merge_with_same_module(old, new, statement)
                or _move_to_own_imports(new, statement)
                or _sort_into_paragraph(old, new, statement)
            )
    return [edit for edits in edits_by_block.values() for edit in edits]


def _statements_with_new_names(old: PyUnit, unit: PyUnit) -> list[Import]:
    """Return the import statements that import something which the old text did not."""
    loaded_before = {old.names.loaded(alias) for alias in old.nodes(ast.alias)}
    statements = []
    for alias in unit.nodes(ast.alias):
        statement = unit.parent[alias]
        if isinstance(statement, Import) and unit.names.loaded(alias) not in loaded_before:
            statements.append(statement)
    return list(dict.fromkeys(statements))


def _merge_with_same_module(old: PyUnit, unit: PyUnit, statement: Import) -> list[Edit]:
    """Merge a `from` import into another of that module in its run, and sort the names."""
    if not isinstance(statement, ast.ImportFrom) or not _can_merge(unit, statement):
        return []
    partner = _merge_partner(unit, statement)
    own_clauses = [ast.unparse(alias) for alias in statement.names]
    partner_clauses = [ast.unparse(alias) for alias in partner.names] if partner else []
    clauses = list(dict.fromkeys([*partner_clauses, *own_clauses]))
    if order := _order_of_names(old, _module_key(statement)):
        clauses.sort(key=lambda clause: order(clause.partition(" as ")[0]))

    if partner:
        removal = remove_names(unit, statement, statement.names)
        return [set_clauses(unit, partner, clauses), removal] if removal else []
    if clauses != own_clauses:
        return [set_clauses(unit, statement, clauses)]
    return []


def _merge_partner(unit: PyUnit, statement: ast.ImportFrom) -> ast.ImportFrom | None:
    """Return the first other import from the same module in the run, if one can be merged."""
    for other in _run_around(unit, statement):
        if other is statement or not isinstance(other, ast.ImportFrom):
            continue
        is_same_module = other.level == statement.level and other.module == statement.module
        if is_same_module and _can_merge(unit, other):
            return other
    return None


def _can_merge(unit: PyUnit, statement: ast.ImportFrom) -> bool:
    """Tell whether an import has lines of its own, with no comment and no `*`."""
    if is_lazy(unit, statement):
        return False
    start, end = whole_lines(unit, statement)
    has_comment = b"#" in unit.text[start:end]
    return statement.names[0].name != "*" and _has_own_lines(unit, statement) and not has_comment


@per_unit
def _order_of_names(old: PyUnit, wanted: _ModuleKey) -> _Order | None:
    """Return the order that the file kept names in, in imports from torch and this module."""
    name_lists = []
    for other in old.nodes(ast.ImportFrom):
        module = _module_key(other)
        if module.name.startswith("torch") or module == wanted:
            name_lists.append([alias.name for alias in other.names])
    return _first_fitting_order(name_lists, _NAME_ORDERS)


def _move_to_own_imports(unit: PyUnit, statement: Import) -> list[Edit]:
    """Take an import out of torch's paragraph, if it now is one of the compatibility module."""
    module = unit.absolute(unit.names.module_of(statement.names[0]))
    if module != unit.context.compat or not _is_of_own_package(unit, statement):
        return []
    paragraphs = _paragraphs_around(unit, statement)
    paragraph = _paragraph_with(statement, paragraphs)
    others = [other for other in paragraph if other is not statement]
    if not others or any(_is_of_own_package(unit, other) for other in others):
        return []
    # A circular import may need the name before the package's other modules are loaded.
    if any(unit.modules.readers(bound_name(alias)) for alias in statement.names):
        return []

    for later in paragraphs[paragraphs.index(paragraph) + 1 :]:
        if _is_of_own_package(unit, later[0]):
            return _move(unit, statement, whole_lines(unit, later[0]).start)
    # There is no paragraph of the package's own imports, so it starts one.
    blank_line = _newline_of(unit, statement)
    if paragraph[-1] is statement:
        return [Edit.insert(whole_lines(unit, statement).start, blank_line)]
    end = whole_lines(unit, paragraph[-1]).end
    if not _follows_line_break(unit, end):
        return []
    return _move(unit, statement, end, before=blank_line)


def _is_of_own_package(unit: PyUnit, statement: Import) -> bool:
    """Tell whether an import is from the top-level package that this file is in."""
    package = unit.absolute(unit.names.loaded(statement.names[0])).partition(".")[0]
    return bool(unit.package) and package == unit.package[0]


def _sort_into_paragraph(old: PyUnit, unit: PyUnit, statement: Import) -> list[Edit]:
    """Move an import to its place in the order that its paragraph had before the fixes."""
    paragraphs = _paragraphs_around(unit, statement)
    paragraph = _paragraph_with(statement, paragraphs)
    if not paragraph:
        return []
    order = _first_fitting_order(_earlier_versions(old, paragraph), _STATEMENT_ORDERS)
    if order is None:
        return []
    if not _is_lone_standard_import(statement, paragraph):
        return _move_into(unit, statement, paragraph, order)
    for candidate in paragraphs:
        if all(_is_standard(other) for other in candidate):
            return _move_into(unit, statement, candidate, order)
    return _start_paragraph_above(unit, statement, paragraph)


def _earlier_versions(old: PyUnit, paragraph: _Paragraph) -> list[_Paragraph]:
    """Return the paragraphs of the old text that share a statement with one of the new text."""
    by_statement = _paragraphs_by_statement(old)
    versions: list[_Paragraph] = []
    for statement in paragraph:
        versions.extend(by_statement.get(ast.dump(statement), {}).values())
    return versions


@per_unit
def _paragraphs_by_statement(unit: PyUnit) -> dict[str, dict[tuple[str, ...], _Paragraph]]:
    """Return, for the dump of each import, the distinct paragraphs that have it, by their dumps."""
    by_statement: dict[str, dict[tuple[str, ...], _Paragraph]] = {}
    imports: list[Import] = [*unit.nodes(ast.Import), *unit.nodes(ast.ImportFrom)]
    for statement in imports:
        block, index = unit.place_of(statement)
        if index > 0 and isinstance(block[index - 1], Import):
            continue  # its run has been looked at, from its first statement
        for paragraph in _paragraphs_around(unit, statement):
            dumps = tuple(ast.dump(other) for other in paragraph)
            for dump in dumps:
                by_statement.setdefault(dump, {})[dumps] = paragraph
    return by_statement


def _is_lone_standard_import(statement: Import, paragraph: _Paragraph) -> bool:
    """Tell whether an import of the standard library stands among those of other packages."""
    others = [other for other in paragraph if other is not statement]
    if not others or not _is_standard(statement):
        return False
    return not any(_is_standard(other) or _is_future(other) for other in others)


def _is_standard(statement: Import) -> bool:
    """Tell whether an import is from the standard library, other than `__future__`."""
    module = _module_key(statement)
    if module.is_relative or _is_future(statement):
        return False
    return module.name.partition(".")[0] in sys.stdlib_module_names


def _is_future(statement: Import) -> bool:
    return _module_key(statement).name == "__future__"


def _start_paragraph_above(unit: PyUnit, statement: Import, paragraph: _Paragraph) -> list[Edit]:
    """Give an import a paragraph of its own, above the one that it stands in."""
    blank_line = _newline_of(unit, statement)
    if paragraph[0] is statement:
        return [Edit(*whole_lines(unit, statement), _lines_of(unit, statement) + blank_line)]
    return _move(unit, statement, whole_lines(unit, paragraph[0]).start, after=blank_line)


def _move_into(unit: PyUnit, statement: Import, paragraph: _Paragraph, order: _Order) -> list[Edit]:
    """Move an import to its place in a paragraph, if the rest of that is sorted."""
    if statement in paragraph and _is_sorted(paragraph, order):
        return []
    others = [other for other in paragraph if other is not statement]
    if not _is_sorted(others, order):
        return []
    later = [other for other in others if order(other) > order(statement)]
    offset = whole_lines(unit, later[0]).start if later else whole_lines(unit, others[-1]).end
    if offset > 0 and not _follows_line_break(unit, offset):
        return []
    return _move(unit, statement, offset)


def _move(
    unit: PyUnit, statement: Import, offset: int, before: bytes = b"", after: bytes = b""
) -> list[Edit]:
    """Move the lines of an import to `offset`, with some text before or after them."""
    text = before + _lines_of(unit, statement) + after
    return [Edit.delete(*whole_lines(unit, statement)), Edit.insert(offset, text)]


def _lines_of(unit: PyUnit, statement: Import) -> bytes:
    """Return the text of an import's lines, with a last line break even at the end of the file."""
    start, end = whole_lines(unit, statement)
    return unit.text[start:end].rstrip(b"\r\n") + _newline_of(unit, statement)


def _newline_of(unit: PyUnit, statement: Import) -> bytes:
    return unit.lines.newline(unit.span(statement).start)


def _follows_line_break(unit: PyUnit, offset: int) -> bool:
    return unit.text.endswith((b"\n", b"\r"), 0, offset)


def _first_fitting_order(lists: Sequence[list[Any]], orders: Sequence[_Order]) -> _Order | None:
    """Return the first of `orders` that all the lists are sorted in, or None if there is none."""
    for order in orders:
        if all(_is_sorted(items, order) for items in lists):
            return order
    return None


def _is_sorted(items: list[Any], order: _Order) -> bool:
    return items == sorted(items, key=order)


def _run_around(unit: PyUnit, statement: Import) -> list[Import]:
    """Return the imports that no other statement parts from this one, and itself."""
    block, index = unit.place_of(statement)
    while index > 0 and isinstance(block[index - 1], Import):
        index -= 1
    run = []
    for other in block[index:]:
        if not isinstance(other, Import):
            break
        run.append(other)
    return run


def _paragraphs_around(unit: PyUnit, statement: Import) -> list[_Paragraph]:
    """Return the paragraphs of a statement's run, without the imports that share a line."""
    paragraphs: list[_Paragraph] = []
    for other in _run_around(unit, statement):
        if not _has_own_lines(unit, other):
            continue
        if paragraphs and paragraphs[-1][-1].end_lineno == other.lineno - 1:
            paragraphs[-1].append(other)
        else:
            paragraphs.append([other])
    return paragraphs


def _paragraph_with(statement: Import, paragraphs: list[_Paragraph]) -> _Paragraph:
    """Return the paragraph that holds a statement, or an empty one if none does."""
    for paragraph in paragraphs:
        if statement in paragraph:
            return paragraph
    return []


def _has_own_lines(unit: PyUnit, statement: Import) -> bool:
    """Tell whether no other code stands on the lines of a statement."""
    rest = rest_of_line(unit, statement).strip()
    is_last = not rest or rest.startswith(b"#")
    return is_last and unit.lines.is_first(unit.span(statement).start)
