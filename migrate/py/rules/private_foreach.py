"""Rewrite torch._foreach_* calls as torch.foreach.*."""

import ast
import re
from collections.abc import Iterator

from migrate.core.edit import Edit, Span
from migrate.core.finding import Finding
from migrate.py.compat_import import wanted_module
from migrate.py.foreach_call import convert
from migrate.py.foreach_holds import Holds
from migrate.py.foreach_imports import import_findings
from migrate.py.foreach_meaning import foreach_meaning
from migrate.py.foreach_ops import PRIVATE_ONLY, PRIVATE_PREFIX, SIGNATURES
from migrate.py.foreach_uses import Use, string_uses, uses
from migrate.py.orphans import orphan_edits
from migrate.py.unit import PyUnit

meaning = foreach_meaning

_PRIVATE_NAME = re.compile(rb"(?<!\w)%s\w+" % PRIVATE_PREFIX.encode())


def find(unit: PyUnit) -> Iterator[Finding]:
    found = list(uses(unit))
    holds = Holds(unit, found)
    for use in found:
        verdict = _examine(unit, use, holds)
        if isinstance(verdict, str):
            subject, extent = ("call", unit.span(use.call)) if use.call else ("reference", None)
            verdict = Finding.note(unit.span(use.node), verdict, subject, extent)
        yield verdict
    yield from import_findings(unit, holds)
    for name in string_uses(unit):
        yield Finding.note(unit.span(name), "the function is named in a string", "reference")
    for span, place in unit.hidden:
        for match in _PRIVATE_NAME.finditer(unit.text, *span):
            yield Finding.note(Span(*match.span()), f"it is inside {place}", "reference")


def tidy(before: PyUnit, after: PyUnit) -> list[Edit]:
    """Calls that move to the compatibility module can leave `import torch` unused."""
    return orphan_edits(before, after) if wanted_module(after) else []


def _examine(unit: PyUnit, use: Use, holds: Holds) -> Finding | str:
    if use.module == "torch.ops.aten":
        return "torch.ops.aten operators keep their names; there is no aten.foreach"
    if use.module not in ("torch", None):
        return f"it is taken from {use.module}, which has no public twin"
    if use.module is None and _is_shadowed(unit, use):
        return "the name before the dot may not be PyTorch here"
    if use.op in PRIVATE_ONLY:
        return f"{PRIVATE_PREFIX}{use.op} has no public twin"
    if use.op not in SIGNATURES:
        return f"{PRIVATE_PREFIX}{use.op} is not a function of any torch that this release knows"
    if use.alias and (reason := holds.reason_for_import(use.alias)):
        return reason
    if use.call is None:
        return "it is not called on the spot, and its callers may rely on the private signature"
    return holds.reason(use, use.call) or convert(unit, use, use.call)


def _is_shadowed(unit: PyUnit, use: Use) -> bool:
    """False for a `torch` from `import *` or from another module, which is probably PyTorch."""
    match use.node:
        case ast.Attribute(value=ast.Name(id=name)):
            bindings = unit.names.bindings(name, use.node)
            is_imported = all(isinstance(b, ast.alias) and b.name == "torch" for b in bindings)
            return not is_imported if bindings else name != "torch"
    return True
