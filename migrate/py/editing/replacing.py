"""Putting a twin in the place of one expression, or of the names of one import."""

import ast
from collections.abc import Mapping
from dataclasses import replace

from migrate.core.edit import Edit
from migrate.core.finding import Fix, Refusal
from migrate.py.editing.arguments import Passed, Plan, plan
from migrate.py.editing.calls import quoted, respell
from migrate.py.editing.imports.edits import move_names
from migrate.py.editing.imports.references import Reference, reference_to
from migrate.py.editing.obstacles import condition_at
from migrate.py.model.exports import (
    is_exported,
    is_looked_into,
    must_stay_bound,
    unimported_module,
)
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import borrowed_start
from migrate.py.syntax.tree import dotted, root_of
from migrate.releases.twins import Twin

DISPLACING = Refusal("moving the import would displace a comment")


def replace_chain(
    unit: PyUnit, twin: Twin, node: ast.expr, spelling: Reference | None = None
) -> Fix | Refusal:
    """`spelling` is how to write the twin there, if that is not by its own name."""
    root = root_of(node)
    variable = dotted(root)
    borrowed = borrowed_start(unit, node)
    if twin.value:
        spelling = _spell_value(unit, twin, node)
    elif variable != "torch" or unit.names.bindings(variable, root):
        # Importing the package does not load every module.
        module = (
            twin.public if twin.keeps_name else twin.public.rpartition(".")[0] * twin.needs_import
        )
        spelling = spelling or reference_to(unit, twin.public, node, module)
    elif twin.public.startswith("torch."):
        spelling = spelling or Reference(twin.public, [])
    if spelling is None and borrowed and not twin.value:
        return Refusal("this file does not import `torch` itself")
    if spelling is None:
        return Refusal(f"a variable is in the way of {twin.replacement}")
    if isinstance(fix := _replace(unit, twin, node, spelling.text), Refusal):
        return fix
    doubt = None
    if borrowed:
        meaning = "PyTorch" if borrowed.name == "torch" else borrowed.name
        doubt = f"`{dotted(borrowed.node)}` is {meaning}"
    condition = fix.condition or spelling.condition or doubt
    return replace(fix, edits=tuple({*spelling.edits, *fix.edits}), condition=condition)


def replace_imported(
    unit: PyUnit, statement: ast.ImportFrom, group: Mapping[ast.alias, Twin]
) -> Fix | Refusal:
    """The twins of `group` share a module, or are all expressions that need none."""
    first, edits = next(iter(group.values())), set[Edit]()
    since, condition, clauses = max(twin.since for twin in group.values()), first.condition, {}
    for alias, twin in group.items():
        last = twin.public.rpartition(".")[2] or twin.value
        is_changed = last != alias.name or twin.signature
        is_read_elsewhere = is_changed and (
            is_exported(unit, alias) or must_stay_bound(unit, alias)
        )
        if is_read_elsewhere and (twin.value or twin.signature):
            advice = f"; assign it {twin.value}" if twin.value else ", and call it in the old way"
            return Refusal(f"other code may read the name{advice}")
        is_free = unit.names.is_unused(last) and not (unit.names.is_open or is_looked_into(unit))
        # Another import of the name may stay as it is, and must still serve the readers.
        is_shared = len(unit.names.bindings(bound_name(alias), alias)) > 1
        keeps = alias.asname or twin.keeps_name or is_read_elsewhere or is_shared or not is_free
        name = bound_name(alias) if keeps else last
        clauses[alias] = (
            last if name == last and alias.asname != alias.name else f"{last} as {name}"
        )
        for reader in unit.names.readers(alias):
            spelling = (
                _spell_value(unit, twin, reader, but=alias) if twin.value else Reference(name, [])
            )
            if spelling is None:
                return Refusal(f"a variable is in the way of {twin.value}")
            if spelling.text != reader.id or twin.must_be_called or twin.safety == "forwards":
                if isinstance(fix := _replace(unit, twin, reader, spelling.text), Refusal):
                    return fix
                edits.update(fix.edits)
                since, condition = max(since, fix.since), condition or fix.condition
    module = first.public.rpartition(".")[0]
    if not first.removed and (needed := unimported_module(unit, statement, module)):
        return Refusal(
            f"this import may be what loads {needed}, which the file uses; import that first"
        )
    if edit := move_names(unit, statement, module, clauses):
        return Fix.of([edit, *edits], since, condition)
    return DISPLACING


def _replace(unit: PyUnit, twin: Twin, node: ast.expr, text: str) -> Fix | Refusal:
    """The fix that makes `node` read `text`, and suits its call to the twin."""
    call, parent, signature = unit.call_of(node), unit.parent[node], twin.signature
    keywords = [keyword.arg for keyword in call.keywords] if call else []
    if not isinstance(getattr(node, "ctx", None), ast.Load):
        return Refusal("the name is assigned or deleted")
    if node in getattr(parent, "decorator_list", ()) and not (signature and signature.first):
        added = ", ".join(map("=".join, signature.added.items())) if signature else ""
        text += f"({quoted(unit, added)})" if added else ""
    elif not call and twin.must_be_called and not unit.is_in_annotation(node):
        return Refusal(
            "it is not called on the spot, and its callers may rely on the private signature"
        )
    if twin.safety == "forwards" and isinstance(
        parent, ast.Compare | ast.Dict | ast.Set | ast.MatchValue
    ):
        return Refusal("the function is compared, and the public one is another object")
    for keyword in keywords if twin.keywords is not None else ():
        if keyword not in (twin.keywords or ()):
            return Refusal(
                f"{twin.public} does not take {f'{keyword}=' if keyword else 'every keyword'}"
            )
    imports: list[Edit] = []
    arguments = plan(call, signature, twin.public) if call and signature else None
    if isinstance(arguments, Plan):
        arguments = _spelled(unit, arguments, node, imports)
    edits = arguments if isinstance(arguments, Refusal) else respell(unit, node, text, arguments)
    if isinstance(edits, Refusal):
        return edits
    condition = twin.condition or condition_at(unit, twin, node)
    return Fix.of([*imports, *edits], twin.since_with(keywords), condition)


def _spelled(unit: PyUnit, arguments: Plan, node: ast.expr, imports: list[Edit]) -> Plan | Refusal:
    """The plan with its new values as this file writes them. What they need goes in `imports`."""
    new = []
    for value, keyword in arguments.new:
        if isinstance(value, str) and value.startswith("torch."):
            if not (spelling := reference_to(unit, value, node)):
                return Refusal(f"a variable is in the way of {value}")
            value = spelling.text
            imports += spelling.edits
        new.append(Passed(quoted(unit, value) if isinstance(value, str) else value, keyword))
    return Plan(arguments.old, new)


def _spell_value(
    unit: PyUnit, twin: Twin, node: ast.expr, but: ast.AST | None = None
) -> Reference | None:
    """The twin's expression of builtins, unless a binding other than `but` hides one of them."""
    builtins = (name.id for name in ast.walk(ast.parse(twin.value)) if isinstance(name, ast.Name))
    hiding = (binding for name in builtins for binding in unit.names.bindings(name, node))
    return Reference(twin.value, []) if all(binding is but for binding in hiding) else None
