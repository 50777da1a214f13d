"""Rewrite torch._foreach_* calls as torch.foreach.*."""

import ast
import re
from collections.abc import Iterator

from migrate.core.edit import Edit, Span
from migrate.core.finding import Finding, Fix, Refusal
from migrate.core.version import ANY_TORCH
from migrate.project.unit import per_unit
from migrate.py.editing.imports.edits import remove_names
from migrate.py.editing.imports.tidying import tidy_imports
from migrate.py.foreach.calls import Op, references
from migrate.py.foreach.conversion import convert
from migrate.py.foreach.holds import floor_at, reason_for_import, wanted_module
from migrate.py.foreach.meaning import conversion_meaning
from migrate.py.model.exports import is_exported, is_importable, is_read_by_name
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import owner_and_name
from migrate.py.syntax.tree import last_name
from migrate.releases.foreach import PRIVATE_ONLY, PRIVATE_PREFIX, SIGNATURES, SINCE

invariant = conversion_meaning

_PRIVATE_NAME = re.compile(rb"(?<!\w)%s\w+" % PRIVATE_PREFIX.encode())


def find(unit: PyUnit) -> Iterator[Finding]:
    imports = []
    for node, op in references(unit):
        if op.is_public or (isinstance(node, ast.Name) and not unit.names.imports_under(node)):
            continue
        if isinstance(node, ast.alias):
            imports.append(node)
        elif isinstance(verdict := _examine(unit, node, op), Finding):
            yield verdict
        elif call := unit.call_of(node):
            yield Finding.note(unit.span(node), verdict.reason, "call", unit.span(call))
        else:
            yield Finding.note(unit.span(node), verdict.reason, "reference")
    yield from _imports(unit, imports)
    for name in _strings(unit):
        yield Finding.note(unit.span(name), "the function is named in a string", "reference")
    for span, place in unit.hidden:
        for match in _PRIVATE_NAME.finditer(unit.text, *span):
            yield Finding.note(Span(*match.span()), f"it is inside {place}", "reference")


def tidy(before: PyUnit, after: PyUnit) -> list[Edit]:
    """Calls that move to the compatibility module can leave `import torch` unused."""
    return tidy_imports(before, after) if after.context.compat else []


def _examine(unit: PyUnit, node: ast.expr, op: Op) -> Finding | Refusal:
    if op.owner == "torch.ops.aten":
        return Refusal("torch.ops.aten operators keep their names; there is no aten.foreach")
    if op.owner is None:
        return Refusal("the name before the dot may not be PyTorch here")
    if op.owner != "torch":
        return Refusal(f"it is taken from {op.owner}, which has no public twin")
    if op.name in PRIVATE_ONLY:
        return Refusal(f"{PRIVATE_PREFIX}{op.name} has no public twin")
    if op.name not in SIGNATURES:
        return Refusal(
            f"{PRIVATE_PREFIX}{op.name} is not a function of any torch that this release knows"
        )
    aliases = unit.names.imports_under(node) if isinstance(node, ast.Name) else []
    for alias in (alias for alias in aliases if alias.name.startswith(PRIVATE_PREFIX)):
        if refusal := reason_for_import(unit, alias):
            return refusal
    if (call := unit.call_of(node)) is None:
        return Refusal(
            "it is not called on the spot, and its callers may rely on the private signature"
        )
    floor = floor_at(unit, call, op.name)
    return floor if isinstance(floor, Refusal) else convert(unit, op.name, call, floor)


def _imports(unit: PyUnit, aliases: list[ast.alias]) -> Iterator[Finding]:
    """An import goes in the pass after its last call does, so it never goes too early."""
    unused: dict[ast.AST, list[ast.alias]] = {}
    for alias in aliases:
        span = unit.span(alias)
        if refusal := reason_for_import(unit, alias):
            yield Finding.note(span, refusal.reason, "import")
        elif is_exported(unit, alias):
            reason = "this module exports the private function, and its users expect that signature"
            yield Finding.note(span, reason, "import")
        elif not unit.names.readers(alias) and not is_read_by_name(unit, bound_name(alias)):
            if alias.name.removeprefix(PRIVATE_PREFIX) in SIGNATURES:
                unused.setdefault(unit.parent[alias], []).append(alias)
            else:
                yield Finding.note(span, f"{alias.name} has no public twin", "import")
    for statement, group in unused.items():
        span, since = unit.span(group[0]), ANY_TORCH if wanted_module(unit) else SINCE
        if not (
            edit := isinstance(statement, ast.ImportFrom) and remove_names(unit, statement, group)
        ):
            yield Finding.note(
                span, "the import is unused, but a comment would go with it", "import"
            )
        elif any(is_importable(unit, alias) for alias in group):
            message = (
                "the import is unused here, but another module could import the name from this one"
            )
            yield Finding(
                span, message, Fix.of([edit], since, "no other module does"), subject="import"
            )
        else:
            message = "the import of a private foreach function is no longer needed"
            yield Finding(span, message, Fix.of([edit], since), subject="import")


def _strings(unit: PyUnit) -> Iterator[ast.expr]:
    """Strings that name a private function for `getattr`, `attrgetter` or `mock.patch`."""
    for text, string in unit.strings:
        parent = unit.parent[string]
        if re.fullmatch(rf"torch\.{PRIVATE_PREFIX}\w+", text):
            yield from [string] if isinstance(parent, ast.Call | ast.keyword) else ()
        elif re.fullmatch(rf"{PRIVATE_PREFIX}[\w{{}}%]*", text):
            names = (
                child
                for up, child in unit.ancestors(string)
                if owner_and_name(unit, up) == ("torch", child)
            )
            if isinstance(name := next(names, None), ast.expr):
                yield name
            elif _has_computed_lookup(unit) or (
                isinstance(parent, ast.Call)
                and last_name(parent.func) in ("attrgetter", "methodcaller")
            ):
                yield string


@per_unit
def _has_computed_lookup(unit: PyUnit) -> bool:
    found = filter(None, (owner_and_name(unit, call) for call in unit.nodes(ast.Call)))
    return any(
        owner == "torch" and isinstance(name, ast.Name | ast.Subscript) for owner, name in found
    )
