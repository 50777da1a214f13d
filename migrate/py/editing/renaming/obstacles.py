"""What keeps a name from becoming another at one place, whatever fixes the user allows."""

import ast

from migrate.core.finding import Refusal
from migrate.py.model.exports import is_exported, is_importable, is_read_by_name
from migrate.py.model.reach.control_flow import runs_at_import
from migrate.py.model.reach.exceptions import expects_a_warning
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import named_in_strings, replaced_names
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import last_name
from migrate.releases import index
from migrate.releases.replacements import Replacements


def reason_to_stay(unit: PyUnit, table: Replacements, name: str, node: ast.AST) -> Refusal | None:
    """Return why the use or import `node` of the dotted `name` must stay, or None if it may go."""
    new = table[name]
    if new.public in replaced_names(unit) and not (new.removed and _is_mocked(unit, new.public)):
        return Refusal(f"this file supplies {new.public}")
    if index.deprecated(name) and expects_a_warning(unit, node):
        return Refusal("a test expects a warning here")
    module = unit.context.module_name
    if is_under(module, "torch") and new.public.startswith("torch."):
        if runs_at_import(unit, node):
            return Refusal("inside torch, the public name may not be imported yet")
        if module == new.public.rpartition(".")[0] or is_under(name, module):
            return Refusal("inside torch, the public name is built on this one")
    if isinstance(node, ast.alias):
        return _reason_for_import(unit, table, node)
    return None


def _is_mocked(unit: PyUnit, name: str) -> bool:
    """Tell whether the file has `mock.patch(name)`, which watches a function and supplies none."""
    for mentioned, string in named_in_strings(unit):
        match unit.parent[string]:
            case ast.Call(callee) if mentioned == name and last_name(callee) in ("patch", "object"):
                return True
    return False


def doubt_about_message(unit: PyUnit, node: ast.expr) -> str | None:
    """Return a condition if a handler around the call `node` looks for its name in the message."""
    if not unit.call_of(node):
        return None
    for ancestor in unit.around(node):
        if isinstance(ancestor, ast.Try):
            for handler in ancestor.handlers:
                if _looks_for_word(unit, handler, last_name(node)):
                    return "the handler also knows the new function's message"
    return None


def _looks_for_word(unit: PyUnit, handler: ast.ExceptHandler, word: str) -> bool:
    for node in ast.walk(handler):
        if not isinstance(node, ast.Constant) or word not in str(node.value):
            continue
        match unit.parent[node]:
            case ast.Compare():
                return True
            case ast.Call(callee) if last_name(callee) in ("startswith", "match"):
                return True
    return False


def _reason_for_import(unit: PyUnit, table: Replacements, alias: ast.alias) -> Refusal | None:
    """Return why an imported name must stay as it is, or None if it may be replaced."""
    names = unit.names
    is_read = names.readers(alias) or is_read_by_name(unit, bound_name(alias))
    is_for_others = is_exported(unit, alias) or (is_importable(unit, alias) and not is_read)
    # A removed name does not import at all, so there is no export to preserve.
    if is_for_others and not table[names.imported(alias)].removed:
        return Refusal("this module re-exports it, and its users may rely on the old name")
    if isinstance(names.scope_of(alias), ast.ClassDef):
        return Refusal("the import makes it an attribute of a class")
    final_names = set()  # what each binding of the variable would stand for after the fix
    for binding in names.bindings(bound_name(alias), alias):
        name = names.imported(binding) if isinstance(binding, ast.alias) else ""
        if name in table:
            name = table[name].new_code
        final_names.add(name)
    if len(final_names) > 1:
        return Refusal("the imported name is also bound to something else")
    return None
