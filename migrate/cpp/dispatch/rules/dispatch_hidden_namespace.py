"""A dispatch where `torch::` means a namespace of the project's, in which its macro then looks."""

from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.cpp.dispatch.sites.in_file import dispatch_uses
from migrate.cpp.model import macros
from migrate.cpp.model.fixes import level_at
from migrate.cpp.model.scopes import has_namespace_named, hiding_namespace
from migrate.cpp.model.unit import CppUnit
from migrate.releases.sets import since


def find(unit: CppUnit) -> Iterator[Finding]:
    """Report each hiding namespace once, at the first dispatch that it stops."""
    if not has_namespace_named(unit, "torch") or unit.mentions(rb"namespace\s+headeronly\s*="):
        return
    reported = set()
    for use in dispatch_uses(unit):
        # The code of a #define is looked up where it is used.
        if unit.directives.containing(use.name) or all(site.is_by_hand for site in use.sites):
            continue
        namespace = hiding_namespace(unit, "torch", use.name)
        level = level_at(unit, use.name, since(macros.HEADER_ONLY_SINCE))
        if namespace is None or level is None or namespace in reported:
            continue
        reported.add(namespace)
        message = (
            f"from torch {macros.HEADER_ONLY_SINCE} on, a dispatch expands to torch::headeronly, "
            f"which {namespace} hides; write `using namespace ::torch;` in that namespace"
        )
        yield Finding(unit.tokens.span(use.name), message, level=level)
