"""Making `from private import name` import the twin."""

import ast
import re
from collections.abc import Mapping

from migrate.core.edit import Edit, splice
from migrate.core.finding import Fix
from migrate.py.bindings import bound_name
from migrate.py.exports import is_exported, must_stay_bound
from migrate.py.implicit_loads import unimported_module
from migrate.py.imports import remove_names
from migrate.py.reach import before
from migrate.py.renaming_uses import replace, spell_value
from migrate.py.twins import Twin
from migrate.py.unit import PyUnit

_MODULE = re.compile(rb"from(?:\s|\\)*+(.+?)(?:\s|\\)+import\b", re.DOTALL)


def moved_import(
    unit: PyUnit, statement: ast.ImportFrom, group: Mapping[ast.alias, Twin]
) -> Fix | str:
    """The twins of `group` share a module, or are all expressions that need none."""
    twin = next(iter(group.values()))
    edits: list[Edit] = []
    since, condition, clauses = max(each.since for each in group.values()), twin.condition, {}
    for alias, each in group.items():
        last = each.public.rpartition(".")[2] or each.value
        is_read_elsewhere = last != alias.name and (
            is_exported(unit, alias) or must_stay_bound(unit, alias)
        )
        if each.value and is_read_elsewhere:
            return f"other code may read the name; assign it {each.value}"
        is_free = unit.names.is_unused(last) and not unit.names.has_star_import
        keeps = alias.asname or each.keeps_name or is_read_elsewhere or not is_free
        name = bound_name(alias) if keeps else last
        is_explicit = alias.asname == alias.name
        clauses[alias] = last if name == last and not is_explicit else f"{last} as {name}"
        for load in unit.names.loads_of(alias):
            text = spell_value(unit, each, load, but=alias) if each.value else name
            if text is None:
                return f"a variable is in the way of {each.value}"
            if text != load.id or each.must_be_called or each.safety == "forwards":
                replaced = replace(unit, each, load, text)
                if isinstance(replaced, str):
                    return replaced
                edits += replaced.edits
                since, condition = max(since, replaced.since), condition or replaced.condition
    module = twin.public.rpartition(".")[0]
    if not twin.removed and (needed := unimported_module(unit, statement, module)):
        return f"this import may be what loads {needed}, which the file uses; import that first"
    edit = _statement_edit(unit, statement, module, clauses)
    if edit is None:
        return "moving the import would displace a comment"
    return Fix.of([edit, *edits], since, condition)


def _statement_edit(
    unit: PyUnit, statement: ast.ImportFrom, module: str, clauses: dict[ast.alias, str]
) -> Edit | None:
    """It covers the whole statement, so that two fixes of one statement never run in one pass."""
    span = unit.span(statement)
    written = _MODULE.match(unit.text, *span)
    if module and len(clauses) == len(statement.names) and written:
        edits = [Edit(*written.span(1), module.encode())]
        edits += [Edit(*unit.span(alias), text.encode()) for alias, text in clauses.items()]
    elif not module and len(clauses) == len(statement.names) and _has_prose(unit, statement):
        return Edit.delete(span.start, unit.text.index(b"#", span.end))
    elif removal := remove_names(unit, statement, list(clauses)):
        code = f"from {module} import {', '.join(clauses.values())}"
        edits = [removal, before(unit, statement, code)] if module else [removal]
    else:
        return None
    start, end = min(span.start, *(e.start for e in edits)), max(span.end, *(e.end for e in edits))
    shifted = (Edit(a - start, b - start, text) for a, b, text in edits)
    return Edit(start, end, splice(unit.text[start:end], shifted))


def _has_prose(unit: PyUnit, statement: ast.ImportFrom) -> bool:
    """Whether a comment follows that means the same on a line of its own, and can have one."""
    (start, end), block = unit.span(statement), unit.names.block_of[statement]
    comment = re.match(
        rb"[ \t]+#(?!\s*(?:noqa|type:|py\w+:))", unit.text[end : unit.lines.end(end)]
    )
    is_alone = unit.lines.is_first(start) and b"#" not in unit.source(statement)
    return bool(comment) and is_alone and len(block) > 1
