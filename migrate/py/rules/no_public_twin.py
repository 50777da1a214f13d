"""The inventory: each use of a private torch name that no other rule speaks of."""

import ast
from collections.abc import Iterator

from migrate.core.edit import Span
from migrate.core.finding import Finding
from migrate.py import mentions
from migrate.py.foreach_ops import PRIVATE_PREFIX
from migrate.py.names import is_under
from migrate.py.twins import REMOVED, TWINS, listed_prefix
from migrate.py.unit import PyUnit


def find(unit: PyUnit) -> Iterator[Finding]:
    names = unit.names
    spelled = []
    for variable in sorted(names.spellings("torch")):
        for load in names.loads(variable):
            node = names.outermost(load)
            name = names.likely(node) or ""
            spelled.append(name)
            match names.parent[node]:
                case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(last)), *_]):
                    name = f"{name}.{last}" if owner is node else name
            # A variable that was assigned the private name is not one more use of it.
            start = names.qualified(load) or ""
            if start not in TWINS and (names.imports_under(load) or not _private_name(start)):
                yield from _finding(name, unit.span(node))
    for name, span, _ in mentions.hidden(unit):
        yield from _finding(name, span)
    for alias in unit.nodes(ast.alias, "torch"):
        name = names.loaded(alias)
        if name != names.imported(alias):
            is_counted = any(is_under(each, name) for each in spelled)
        else:
            is_counted = any(names.qualified(each) for each in names.loads_of(alias))
        if not is_counted:
            yield from _finding(name, unit.span(alias))


def _finding(spelled: str, span: Span) -> Iterator[Finding]:
    is_known = listed_prefix(spelled, TWINS) or listed_prefix(spelled, REMOVED)
    if not is_known and (name := _private_name(spelled)):
        yield Finding.note(
            span, f"{name} is private, and has no public twin that migrate knows", "use", span
        )


def _private_name(spelled: str) -> str | None:
    """Without what is only a member of it, such as the method of a private class."""
    top, *parts = spelled.split(".")
    if top != "torch" or (parts[:1] == ["ops"] and parts[1:2] != ["aten"]):
        return None
    if any(each.startswith(PRIVATE_PREFIX) for each in parts[: 3 if parts[:1] == ["ops"] else 1]):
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
