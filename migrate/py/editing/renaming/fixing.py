"""The edits that put a replacement in the place of one chain, or of the names of one import."""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import replace

from migrate.core.edit import Edit, Later
from migrate.core.finding import Fix, Refusal
from migrate.core.version import TorchVersion
from migrate.py.editing.calls import edit_call
from migrate.py.editing.imports.edits import move_names
from migrate.py.editing.imports.references import Reference, reference_to
from migrate.py.editing.recipes.inlining import apply_recipe
from migrate.py.editing.renaming.obstacles import doubt_about_message
from migrate.py.model.exports import is_exported, is_looked_into, must_stay_bound, unimported_module
from migrate.py.model.graph.summary import OWN
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import borrowed_start, resolved_name
from migrate.py.syntax.tree import dotted, root_of
from migrate.releases import index
from migrate.releases.replacements import Replacement, first_with_keyword

DISPLACING = Refusal("moving the import would displace a comment")
_NOT_CALLED = Refusal(
    "it is not called on the spot, and its callers may rely on the private signature"
)


def replace_chain(
    unit: PyUnit, new: Replacement, chain: ast.expr, reference: Reference | None = None
) -> Fix | Refusal:
    """Return the fix for a chain such as `torch._dynamo.reset`.

    `reference` is how to write the replacement there, if that is not by its own name.
    """
    borrowed = borrowed_start(unit, chain)
    reference = reference or _reference_to_replacement(unit, new, chain)
    if reference is None and borrowed and not new.value:
        return Refusal("this file does not import `torch` itself")
    if reference is None:
        return Refusal(f"a variable is in the way of {new.new_code}")
    fix = _replace_use(unit, new, chain, reference.text)
    if isinstance(fix, Refusal):
        return fix
    condition = fix.condition or reference.condition
    if borrowed and not condition:
        meaning = "PyTorch" if borrowed.name == "torch" else borrowed.name
        condition = f"`{dotted(borrowed.node)}` is {meaning}"
    edits = Later(lambda: list({*reference.edits, *fix.edits}))
    return replace(fix, edits=edits, condition=condition)


def _reference_to_replacement(unit: PyUnit, new: Replacement, chain: ast.expr) -> Reference | None:
    """Return how to write the replacement in the place of `chain`; None if there is no way."""
    root = root_of(chain)
    if new.value:
        return _reference_to_value(unit, new, chain)
    if not new.is_a_renaming:
        return Reference("", [])  # the recipe finds its own names
    if dotted(root) == "torch" and not unit.names.bindings("torch", root):  # from `import *`
        return Reference(new.public, []) if new.public.startswith("torch.") else None
    module = ""  # one that importing its package does not load
    if new.keeps_name:
        module = new.public
    elif new.needs_import:
        module = new.public.rpartition(".")[0]
    return reference_to(unit, new.public, chain, module)


def replace_imported(unit: PyUnit, group: Mapping[ast.alias, Replacement]) -> Fix | Refusal:
    """Return the fix for some names of one `from` import, and for all their uses.

    Their replacements share a module, or all need none.
    """
    first_alias, first = next(iter(group.items()))
    statement = unit.parent[first_alias]
    assert isinstance(statement, ast.ImportFrom)
    fixes = [Fix((), max(new.since for new in group.values()), first.condition)]
    clauses = {}
    for alias, new in group.items():
        variable = _new_variable(unit, alias, new)
        if isinstance(variable, Refusal):
            return variable
        clauses[alias] = _import_clause(alias, new, variable)
        for reader in unit.names.readers(alias):
            fix = _replace_reader(unit, alias, new, reader, variable)
            if isinstance(fix, Refusal):
                return fix
            fixes.append(fix)
    if not first.is_a_renaming and len(fixes) > 1:
        return _joined(fixes)  # the import goes once it is unused, as the recipe may add one

    module = first.public.rpartition(".")[0] if first.is_a_renaming else ""
    needed = None if first.removed else unimported_module(unit, statement, module)
    if needed:
        return Refusal(
            f"this import may be what loads {needed}, which the file uses; import that first"
        )
    edit = move_names(unit, statement, module, clauses)
    if edit is None:
        return DISPLACING
    return _joined(fixes, edit)


def _joined(fixes: list[Fix], *more: Edit) -> Fix:
    """Return one fix that does all of `fixes`, under the first condition that any of them has."""
    edits = {edit for fix in fixes for edit in fix.edits}
    conditions = [fix.condition for fix in fixes if fix.condition]
    since = max(fix.since for fix in fixes)
    condition = conditions[0] if conditions else None
    return Fix.of([*more, *edits], since, condition)


def _last_name(new: Replacement) -> str:
    return new.public.rpartition(".")[2] or new.value


def _new_variable(unit: PyUnit, alias: ast.alias, new: Replacement) -> str | Refusal:
    """Return what the file will call the replacement: by its own name if it can, else as before."""
    names = unit.names
    last = _last_name(new)
    is_changed = last != alias.name or new.recipe is not None
    is_read_elsewhere = is_changed and (is_exported(unit, alias) or must_stay_bound(unit, alias))
    if is_read_elsewhere and new.value:
        return Refusal(f"other code may read the name; assign it {new.value}")
    if is_read_elsewhere and new.recipe:
        return Refusal("other code may read the name, and call it in the old way")
    # Another import of the name may stay as it is, and must still serve the readers.
    is_shared = len(names.bindings(bound_name(alias), alias)) > 1
    if alias.asname or new.keeps_name or is_read_elsewhere or is_shared or last == alias.name:
        return bound_name(alias)
    is_free = names.is_unused(last) and not names.is_open and not is_looked_into(unit)
    return last if is_free and not _may_hide_for_others(unit, last) else bound_name(alias)


def _may_hide_for_others(unit: PyUnit, variable: str) -> bool:
    """Tell whether a new global could, through `import *`, hide another module's of that name."""
    for path, summary in unit.modules.summaries_with(variable):
        if summary is None or not summary.star_imports:
            continue
        names = {mention.name.partition(".")[0] for mention in summary.mentions}
        has_the_name = variable in summary.bindings or OWN + variable in names
        if has_the_name and any(unit.modules.find(star, path) for star in summary.star_imports):
            return True
    return False


def _import_clause(alias: ast.alias, new: Replacement, variable: str) -> str:
    """Return what follows `import`. An `a as a`, which marks an export, stays of that form."""
    last = _last_name(new)
    if variable == last and alias.asname != alias.name:
        return last
    return f"{last} as {variable}"


def _replace_reader(
    unit: PyUnit, alias: ast.alias, new: Replacement, reader: ast.Name, variable: str
) -> Fix | Refusal:
    """Return the fix for one use of an imported name, which is to be called `variable`."""
    text = variable
    if new.value:
        if _reference_to_value(unit, new, reader, but=alias) is None:
            return Refusal(f"a variable is in the way of {new.value}")
        text = new.value
    if text == reader.id and new.safety != "forwards" and not _lost_keywords(unit, new, reader):
        return Fix((), new.since)
    return _replace_use(unit, new, reader, text)


def _replace_use(unit: PyUnit, new: Replacement, node: ast.expr, text: str) -> Fix | Refusal:
    """Return the fix that makes the name `node` read `text`, and suits its call to the new one."""
    if isinstance(node, ast.Name | ast.Attribute) and not isinstance(node.ctx, ast.Load):
        return Refusal("the name is assigned or deleted")
    is_only_a_type = new.is_a_renaming and not unit.call_of(node) and unit.is_in_annotation(node)
    if new.recipe and not is_only_a_type:
        new_callee = text if new.is_a_renaming else None
        fix = apply_recipe(unit, new.recipe, node, new_callee=new_callee)
        if isinstance(fix, Refusal):
            return fix
        return replace(fix, condition=fix.condition or doubt_about_message(unit, node))

    is_compared = isinstance(unit.parent[node], ast.Compare | ast.Dict | ast.Set | ast.MatchValue)
    if new.safety == "forwards" and is_compared:
        return Refusal("the function is compared, and the public one is another object")
    refusal = None if is_only_a_type else _check_keywords(unit, new, node)
    if refusal:
        return refusal
    edits = edit_call(unit, node, text)
    if isinstance(edits, Refusal):
        return edits
    return Fix.of(edits, max(_first_releases(unit, new, node)), new.condition)


def _lost_keywords(unit: PyUnit, new: Replacement, node: ast.expr) -> set[str]:
    """Return the keywords that the old function takes, and the one that replaces it does not."""
    old = resolved_name(unit, node) or ""
    if new.safety == "same" or not old.startswith("torch.") or not index.keywords(new.public):
        return set()
    lost = set(index.keywords(old)) - set(index.keywords(new.public))
    return {keyword for keyword in lost if index.keyword(new.public, keyword).absent}


def _check_keywords(unit: PyUnit, new: Replacement, node: ast.expr) -> Refusal | None:
    """Return a refusal if the use may pass a keyword that only the old function takes."""
    lost = _lost_keywords(unit, new, node)
    call = unit.call_of(node)
    if not lost or unit.is_decorator(node):
        return None
    if call is None:
        return _NOT_CALLED
    for keyword in call.keywords:
        if keyword.arg is None:
            return Refusal(f"{new.public} does not take every keyword")
        if keyword.arg in lost:
            return Refusal(f"{new.public} does not take {keyword.arg}=")
    return None


def _first_releases(unit: PyUnit, new: Replacement, node: ast.expr) -> Iterable[TorchVersion]:
    """Yield the first release with the replacement, and with each keyword that its call passes."""
    yield new.since
    call = unit.call_of(node)
    if call and new.safety != "same":
        for keyword in call.keywords:
            yield first_with_keyword(new.public, keyword.arg or "self")


def _reference_to_value(
    unit: PyUnit, new: Replacement, node: ast.expr, but: ast.AST | None = None
) -> Reference | None:
    """Return the replacement's value, or None if a binding other than `but` hides its builtin."""
    for part in ast.walk(ast.parse(new.value)):
        if isinstance(part, ast.Name):
            bindings = unit.names.bindings(part.id, node)
            if any(binding is not but for binding in bindings):
                return None
    return Reference(new.value, [])
