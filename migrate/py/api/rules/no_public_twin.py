"""The inventory: each use of a private torch name that no other rule speaks of."""

import ast
from collections.abc import Iterator

from migrate.core.edit import Span
from migrate.core.finding import Finding
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import Use, hidden_names, uses_of
from migrate.py.syntax.dotted import is_under
from migrate.releases.foreach import PRIVATE_PREFIX
from migrate.releases.replacements import PRIVATE, REMOVED, history, listed_prefix


def find(unit: PyUnit) -> Iterator[Finding]:
    for use in uses_of(unit):
        name = _with_getattr(unit, use)
        if "._" in name and not _is_counted_elsewhere(unit, use):
            yield from _note(name, unit.span(use.node))
    for hidden in hidden_names(unit):
        yield from _note(hidden.name, hidden.span)


def _with_getattr(unit: PyUnit, use: Use) -> str:
    """Return the use's name, extended by the member if the use is the `x` of `getattr(x, "a")`."""
    match unit.parent[use.node]:
        case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(member)), *_]):
            if owner is use.node:
                return f"{use.name}.{member}"
    return use.name


def _is_counted_elsewhere(unit: PyUnit, use: Use) -> bool:
    """Tell whether other uses stand for this one.

    An import is counted by its uses, if it has any. A variable that was assigned a private name,
    or got it from another module, is not one more use of it.
    """
    names = unit.names
    if not isinstance(use.node, ast.alias):
        is_passed_on = use.is_borrowed or not names.imports_under(use.node)
        return use.start in PRIVATE or (is_passed_on and _private_part(use.start) is not None)
    if use.name == names.imported(use.node):
        return any(names.qualified(reader) for reader in names.readers(use.node))
    # `import torch._inductor` binds only `torch`.
    return any(other.start and is_under(other.name, use.name) for other in uses_of(unit))


def _note(spelled: str, span: Span) -> Iterator[Finding]:
    """Yield a note for a private name that no table has a replacement for."""
    name = _private_part(spelled)
    if name is None or listed_prefix(spelled, PRIVATE) or listed_prefix(spelled, REMOVED):
        return
    message = f"{name} is private, and migrate knows no public name for it"
    if known := history(name):
        message += f" ({known})"
    yield Finding.note(span, message, "use", span)


def _private_part(spelled: str) -> str | None:
    """Return the private name in a dotted name, or None if there is none to report.

    What is only a member of it is left off, such as the method of a private class.
    """
    top, *parts = spelled.split(".")
    if top != "torch" or not parts:
        return None
    if parts[0] == "ops":
        if parts[1:2] != ["aten"]:  # any library can add operators
            return None
        parts = parts[:3]
    function = parts[-1] if parts[0] == "ops" else parts[0]
    if function.startswith(PRIVATE_PREFIX):
        return None  # private-foreach reports these
    kept = [top]
    is_private = False
    for part in parts:
        if part.startswith("__") and part.endswith("__"):
            break
        kept.append(part)
        is_private = is_private or part.startswith("_")
        bare = part.lstrip("_")
        is_a_class = bare[:1].isupper() and not bare.isupper()
        if is_private and is_a_class:
            break
    return ".".join(kept) if is_private else None
