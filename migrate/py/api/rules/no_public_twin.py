"""The inventory: each use of a private torch name that no other rule speaks of."""

import ast
from collections.abc import Iterator

from migrate.core.edit import Span
from migrate.core.finding import Finding
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import hidden_names, uses_of
from migrate.py.syntax.dotted import is_under
from migrate.releases.foreach import PRIVATE_PREFIX
from migrate.releases.twins import REMOVED, TWINS, history, listed_prefix


def find(unit: PyUnit) -> Iterator[Finding]:
    names, uses = unit.names, uses_of(unit)
    for node, name, start, is_borrowed in uses:
        if "._" not in name and (unit.call_of(node) or not isinstance(unit.parent[node], ast.Call)):
            continue
        if isinstance(node, ast.alias):
            if name != names.imported(node):
                is_counted = any(use.start and is_under(use.name, name) for use in uses)
            else:
                is_counted = any(map(names.qualified, names.readers(node)))
        else:
            match unit.parent[node]:
                case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(last)), *_]):
                    name = f"{name}.{last}" if owner is node else name
            # A variable that was assigned the private name is not one more use of it.
            is_assigned = is_borrowed or not names.imports_under(node)
            is_counted = start in TWINS or (is_assigned and bool(_private_name(start)))
        if not is_counted and "._" in name:
            yield from _finding(name, unit.span(node))
    for name, span, _ in hidden_names(unit):
        yield from _finding(name, span)


def _finding(spelled: str, span: Span) -> Iterator[Finding]:
    is_known = listed_prefix(spelled, TWINS) or listed_prefix(spelled, REMOVED)
    if not is_known and (name := _private_name(spelled)):
        message = f"{name} is private, and has no public twin that migrate knows"
        known = history(name)
        yield Finding.note(span, f"{message} ({known})" if known else message, "use", span)


def _private_name(spelled: str) -> str | None:
    """Without what is only a member of it, such as the method of a private class."""
    top, *parts = spelled.split(".")
    if top != "torch" or (parts[:1] == ["ops"] and parts[1:2] != ["aten"]):
        return None
    if any(part.startswith(PRIVATE_PREFIX) for part in parts[: 3 if parts[:1] == ["ops"] else 1]):
        return None  # private-foreach reports these
    kept, is_private = [top], False
    for part in parts[: 3 if parts[:1] == ["ops"] else None]:
        if part.startswith("__") and part.endswith("__"):
            break
        kept.append(part)
        is_private = is_private or part.startswith("_")
        bare = part.lstrip("_")
        if is_private and bare[:1].isupper() and not bare.isupper():
            break
    return ".".join(kept) if is_private else None
