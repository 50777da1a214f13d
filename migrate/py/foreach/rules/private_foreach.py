"""Rewrite torch._foreach_* calls as torch.foreach.*, and say why the others stay."""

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
from migrate.py.foreach.invariants import conversion_invariant
from migrate.py.foreach.obstacles import compat_module_to_use, oldest_torch_at, reason_for_import
from migrate.py.model.exports import is_exported, is_importable, is_read_by_name
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import owner_and_name
from migrate.py.syntax.tree import last_name
from migrate.releases.foreach import PRIVATE_ONLY, PRIVATE_PREFIX, SIGNATURES, SINCE

invariant = conversion_invariant

_PRIVATE_NAME = re.compile(rb"(?<!\w)%s\w+" % PRIVATE_PREFIX.encode())
_DOTTED_NAME = re.compile(rf"torch\.{PRIVATE_PREFIX}\w+")
_NAME_OR_TEMPLATE = re.compile(rf"{PRIVATE_PREFIX}[\w{{}}%]*")  # such as "_foreach_{}_"
_NOT_CALLED = Refusal(
    "it is not called on the spot, and its callers may rely on the private signature"
)


def find(unit: PyUnit) -> Iterator[Finding]:
    imports = []
    for node, op in references(unit):
        if op.is_public:
            continue
        if isinstance(node, ast.alias):
            imports.append(node)
        elif not isinstance(node, ast.Name) or unit.names.imports_under(node):
            yield _finding_for_use(unit, node, op)
    yield from _findings_for_imports(unit, imports)
    for name in _names_in_strings(unit):
        yield Finding.note(unit.span(name), "the function is named in a string", "reference")
    for span, place in unit.hidden:
        for match in _PRIVATE_NAME.finditer(unit.text, *span):
            yield Finding.note(Span(*match.span()), f"it is inside {place}", "reference")


def tidy(before: PyUnit, after: PyUnit) -> list[Edit]:
    """Remove `import torch` if the calls that moved to the compatibility module leave it unused."""
    return tidy_imports(before, after) if after.context.compat else []


def _finding_for_use(unit: PyUnit, node: ast.expr, op: Op) -> Finding:
    """Return a finding that converts a private call, or a note of why the use must stay."""
    call = unit.call_of(node)
    outcome: Finding | Refusal = _reason_to_stay(unit, node, op) or _NOT_CALLED
    if call and outcome is _NOT_CALLED:
        oldest = oldest_torch_at(unit, call, op.name)
        outcome = oldest if isinstance(oldest, Refusal) else convert(unit, op.name, call, oldest)
    if isinstance(outcome, Finding):
        return outcome
    if call:
        return Finding.note(unit.span(node), outcome.reason, "call", unit.span(call))
    return Finding.note(unit.span(node), outcome.reason, "reference")


def _reason_to_stay(unit: PyUnit, node: ast.expr, op: Op) -> Refusal | None:
    """Return why a name has no public form, whether or not it is called."""
    private = PRIVATE_PREFIX + op.name
    if op.owner == "torch.ops.aten":
        return Refusal("torch.ops.aten operators keep their names; there is no aten.foreach")
    if op.owner is None:
        return Refusal("the name before the dot may not be PyTorch here")
    if op.owner != "torch":
        return Refusal(f"it is taken from {op.owner}, which has no public name")
    if op.name in PRIVATE_ONLY:
        return Refusal(f"{private} has no public name")
    if op.name not in SIGNATURES:
        return Refusal(f"{private} is not a function of any torch that this release knows")
    if isinstance(node, ast.Name):
        for alias in unit.names.imports_under(node):
            if not alias.name.startswith(PRIVATE_PREFIX):
                continue
            if refusal := reason_for_import(unit, alias):
                return refusal
    return None


def _findings_for_imports(unit: PyUnit, aliases: list[ast.alias]) -> Iterator[Finding]:
    """Yield the findings for imports of private functions.

    One goes in the pass after its last call does, so it never goes too early.
    """
    unused: dict[ast.AST, list[ast.alias]] = {}  # by their statement
    for alias in aliases:
        span = unit.span(alias)
        if refusal := reason_for_import(unit, alias):
            yield Finding.note(span, refusal.reason, "import")
        elif is_exported(unit, alias):
            reason = "this module exports the private function, and its users expect that signature"
            yield Finding.note(span, reason, "import")
        elif unit.names.readers(alias) or is_read_by_name(unit, bound_name(alias)):
            continue
        elif alias.name.removeprefix(PRIVATE_PREFIX) in SIGNATURES:
            unused.setdefault(unit.parent[alias], []).append(alias)
        else:
            yield Finding.note(span, f"{alias.name} has no public name", "import")
    for statement, group in unused.items():
        yield _finding_for_unused_imports(unit, statement, group)


def _finding_for_unused_imports(
    unit: PyUnit, statement: ast.AST, group: list[ast.alias]
) -> Finding:
    """Return the finding that removes a statement's unused private foreach names."""
    span = unit.span(group[0])
    edit = remove_names(unit, statement, group) if isinstance(statement, ast.ImportFrom) else None
    if edit is None:
        return Finding.note(span, "the import is unused, but a comment would go with it", "import")
    since = ANY_TORCH if compat_module_to_use(unit) else SINCE
    if any(is_importable(unit, alias) for alias in group):
        message = (
            "the import is unused here, but another module could import the name from this one"
        )
        return Finding(
            span, message, Fix.of([edit], since, "no other module does"), subject="import"
        )
    message = "the import of a private foreach function is no longer needed"
    return Finding(span, message, Fix.of([edit], since), subject="import")


def _names_in_strings(unit: PyUnit) -> Iterator[ast.expr]:
    """Yield the strings that name a private function for `getattr`, `attrgetter` or `patch`."""
    for text, string in unit.strings:
        parent = unit.parent[string]
        if _DOTTED_NAME.fullmatch(text) and isinstance(parent, ast.Call | ast.keyword):
            yield string
        if not _NAME_OR_TEMPLATE.fullmatch(text):
            continue
        is_for_a_getter = isinstance(parent, ast.Call) and (
            last_name(parent.func) in ("attrgetter", "methodcaller")
        )
        if name := _name_looked_up_in_torch(unit, string):
            yield name
        elif is_for_a_getter or _has_computed_lookup(unit):
            yield string


def _name_looked_up_in_torch(unit: PyUnit, string: ast.Constant) -> ast.expr | None:
    """Return the `name` of the `getattr(torch, name)` that the string is a part of, if it is."""
    for parent, child in unit.ancestors(string):
        if isinstance(child, ast.expr) and owner_and_name(unit, parent) == ("torch", child):
            return child
    return None


@per_unit
def _has_computed_lookup(unit: PyUnit) -> bool:
    """Tell whether the file has the like of `getattr(torch, variable)`."""
    for call in unit.nodes(ast.Call):
        match owner_and_name(unit, call):
            case ("torch", ast.Name() | ast.Subscript()):
                return True
    return False
