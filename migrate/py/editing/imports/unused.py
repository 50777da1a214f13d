"""Removing the imports that a pass of fixes has left without a use."""

import ast
import re
import sys
from collections.abc import Hashable, Iterable, Iterator

from migrate.core.edit import Edit
from migrate.py.editing.imports.edits import change_clauses, remove_names, rest_of_line
from migrate.py.editing.imports.references import has_run
from migrate.py.model.compat_modules import compat_modules
from migrate.py.model.exports import (
    is_importable,
    is_loaded_for_others,
    loaded_for_another_file,
    looks_names_up,
    must_stay_bound,
    unimported_module,
)
from migrate.py.model.graph.summary import Role
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Function, Import, dotted

# Words for people, or a linter's leave for an unused import. Not one like `# type: ignore`.
_EXPLAINING_COMMENT = re.compile(rb"#(?!\s*(?:noqa|type:|py\w+:))|F401|unused-import")


def remove_unused_imports(old: PyUnit, new: PyUnit, also: Iterable[ast.alias] = ()) -> list[Edit]:
    """Return edits of `new` that remove the imports which `old` used, and `new` does not.

    An import that was unused before is the author's business. Besides those of torch and of the
    compatibility module, only the imports `also` of the old text may go.

    Each block gets one edit, since an import may be its last statement. So call this until it
    returns none.
    """
    candidates = [*_imports_of_torch_or_compat(old), *also]
    were_used = {_identity(old, alias) for alias in candidates if _is_used(old, alias)}
    edits_by_block: dict[int, Edit] = {}
    removed: set[ast.alias] = set()
    for alias in new.nodes(ast.alias):
        if _identity(new, alias) not in were_used or _is_used(new, alias):
            continue
        statement = new.parent[alias]
        assert isinstance(statement, Import)
        block = id(new.block_of(statement))
        if block in edits_by_block or _is_there_for_its_effect(new, alias):
            continue
        edit = None
        if not _is_variable_needed(new, alias, removed):
            edit = remove_names(new, statement, [alias])
            if edit:
                removed.add(alias)
        elif not alias.asname and "._" in alias.name:
            # `import torch._dynamo` also gave the file `torch`, so it becomes `import torch`.
            edit = change_clauses(new, statement, {alias: bound_name(alias)})
        if edit:
            edits_by_block[block] = edit
    return list(edits_by_block.values())


def _imports_of_torch_or_compat(unit: PyUnit) -> Iterator[ast.alias]:
    """Yield the imports of torch, of a compatibility module, and of any foreach function."""
    for alias in unit.nodes(ast.alias):
        if (
            is_under(unit.names.imported(alias), "torch")
            or unit.names.loaded(alias) in compat_modules(unit)
            or "foreach" in f"{alias.name} {alias.asname}"
        ):
            yield alias


def _identity(unit: PyUnit, alias: ast.alias) -> Hashable:
    """Return what identifies an import in the old and the new text, though its line may differ."""
    nesting = []
    for ancestor in unit.around(alias):
        if isinstance(ancestor, Function | ast.ClassDef | ast.ExceptHandler):
            nesting.append(ancestor.name)
        else:
            nesting.append("")
    return tuple(nesting), alias.name, alias.asname, unit.names.imported(alias)


def _is_used(unit: PyUnit, alias: ast.alias) -> bool:
    """Tell whether code reads an import. For `import a.b`, it must go through `a.b`."""
    readers = unit.names.readers(alias)
    if alias.asname or "." not in alias.name:
        return bool(readers)
    return any(is_under(dotted(unit.outermost(reader)), alias.name) for reader in readers)


def _is_there_for_its_effect(unit: PyUnit, alias: ast.alias) -> bool:
    """Tell whether an import must still run, even though nothing here reads it."""
    bindings = unit.names.bindings(bound_name(alias), alias)
    if not all(isinstance(binding, ast.alias) for binding in bindings):
        return True  # as where `torch = None` stands in for it
    if is_loaded_for_others(unit, alias):
        return True
    loaded = unit.names.loaded(alias)
    if loaded == "torch":
        return _may_precede_extension(unit, alias)
    if not is_under(loaded, "torch"):
        return False
    if isinstance(unit.parent[alias], ast.Import) and _is_said_to_matter(unit, alias):
        return True
    return bool(unimported_module(unit, alias) or loaded_for_another_file(unit, alias))


def _is_said_to_matter(unit: PyUnit, alias: ast.alias) -> bool:
    """Tell whether a comment explains an `import torch.a`, or some code asks if `a` is loaded."""
    statement = unit.statement_of(alias)
    if _EXPLAINING_COMMENT.search(rest_of_line(unit, statement)):
        return True
    block, index = unit.place_of(statement)
    if index > 0 and isinstance(block[index - 1], Import):  # above the first, it is about them all
        line_above = unit.lines.start(unit.lines.start(unit.span(statement).start) - 1)
        if unit.lines.line_text(line_above).lstrip().startswith("#"):
            return True
    for sighting in unit.modules.mentions(alias.name):
        is_own = sighting.path == unit.context.path
        text = unit.text if is_own else unit.context.text_of(sighting.path)
        if sighting.role is Role.STRING and not sighting.member and b"sys.modules" in text:
            return True
    return False


def _may_precede_extension(unit: PyUnit, alias: ast.alias) -> bool:
    """Tell whether the next import, past the standard library's, may be a compiled extension.

    That finds torch's libraries only if torch is imported before it.
    """
    block, index = unit.place_of(unit.statement_of(alias))
    for statement in block[index + 1 :]:
        if not isinstance(statement, Import):
            continue
        for later in statement.names:
            loaded = unit.names.loaded(later)
            package = loaded.partition(".")[0]
            if package not in sys.stdlib_module_names:
                return package != "torch" and loaded not in compat_modules(unit)
    return False


def _is_variable_needed(unit: PyUnit, alias: ast.alias, removed: set[ast.alias]) -> bool:
    """Tell whether any code needs the variable that an import binds, and gets it nowhere else."""
    others = [other for other in _other_imports_of_variable(unit, alias) if other not in removed]
    if readers := unit.names.readers(alias):
        return not all(_has_any_run(unit, others, reader) for reader in readers)
    if others:
        return False
    return _looks_exported(unit, alias) or must_stay_bound(unit, alias) or looks_names_up(unit)


def _has_any_run(unit: PyUnit, imports: list[ast.alias], reader: ast.Name) -> bool:
    return any(has_run(unit, alias, reader) for alias in imports)


def _other_imports_of_variable(unit: PyUnit, alias: ast.alias) -> Iterator[ast.alias]:
    """Yield the other imports, such as `import torch.nn`, that bind the same package's name."""
    names = unit.names
    variable = bound_name(alias)
    bindings = names.bindings(variable, alias)
    scope = names.scope_of(alias)
    if bindings == [alias] and scope is not unit.root:  # without it, an outer variable would show
        bindings = names.bindings(variable, scope)
    for other in bindings:
        if (
            isinstance(other, ast.alias)
            and other is not alias
            and names.imported(other) == variable
        ):
            yield other


def _looks_exported(unit: PyUnit, alias: ast.alias) -> bool:
    """Tell whether an import is meant for other modules: as `a as a`, or in an `__init__.py`."""
    if not is_importable(unit, alias):
        return False
    if alias.asname == alias.name:
        return True
    variable = bound_name(alias)
    is_public = variable != "torch" and not variable.startswith("_")
    return is_public and unit.context.path.stem == "__init__"
