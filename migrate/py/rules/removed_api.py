"""A use of something that torch has removed, which takes a person to replace."""

import ast
from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.py import mentions
from migrate.py.foreach_calls import is_expected_to_raise
from migrate.py.guards import is_survived
from migrate.py.removals import never_runs, removal
from migrate.py.twins import REMOVED, listed_prefix
from migrate.py.unit import PyUnit


def find(unit: PyUnit) -> Iterator[Finding]:
    attributes = list(mentions.attributes(unit, REMOVED))
    supplied = {name for name, node in attributes if isinstance(node.ctx, ast.Store)}
    supplied |= {name for name, node in mentions.strings(unit, REMOVED) if _is_set(unit, node)}
    uses: list[tuple[str, ast.expr | ast.alias]] = [*attributes, *_imports(unit), *_starred(unit)]
    for name, node in uses:
        twin = REMOVED[name]
        if twin.replacement or name in supplied or never_runs(unit, node):
            continue
        places = [node, *_imports_under(unit, node)]
        is_safe = twin.removed and any(is_survived(unit, each, twin.removed) for each in places)
        if not is_safe and not is_expected_to_raise(unit, node):
            subject = "import" if isinstance(node, ast.alias) else "use"
            yield removal(unit, name, unit.span(node), twin.advice, subject)
    for name, span, _ in mentions.hidden(unit, REMOVED):
        if not REMOVED[name].replacement:
            yield removal(unit, name, span, REMOVED[name].advice, "use")


def _imports(unit: PyUnit) -> Iterator[tuple[str, ast.alias]]:
    lasts = mentions.last_words(unit, REMOVED)
    for alias in unit.nodes(ast.alias, *lasts) if lasts else ():
        if name := listed_prefix(unit.names.loaded(alias), REMOVED):
            yield name, alias


def _starred(unit: PyUnit) -> Iterator[tuple[str, ast.Name]]:
    """Names that `from torch.jit import *` used to bring."""
    names = unit.names
    stars = (each for each in unit.nodes(ast.alias, "import *") if each.name == "*")
    modules = {names.imported(each).removesuffix(".*") for each in stars}
    for name in REMOVED:
        module, _, last = name.rpartition(".")
        loads = names.loads(last) if module in modules else []
        yield from ((name, each) for each in loads if not names.bindings(last, each))


def _imports_under(unit: PyUnit, node: ast.expr | ast.alias) -> list[ast.alias]:
    """The imports of the removed module itself that `node` goes through."""
    aliases = unit.names.imports_under(node) if isinstance(node, ast.expr) else []
    return [each for each in aliases if listed_prefix(unit.names.imported(each), REMOVED)]


def _is_set(unit: PyUnit, string: ast.expr) -> bool:
    call = unit.names.parent[string]
    return isinstance(call, ast.Call) and unit.source(call.func) == b"setattr"
