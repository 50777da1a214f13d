"""The codemod that puts a twin in the place of a name, wherever the file spells it out."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from migrate.core.edit import Span
from migrate.core.finding import Fix, Refusal
from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.py.editing.evidence import Likeness, doubt_about_renaming
from migrate.py.editing.imports.compat import compat_import_source, reference_to_compat
from migrate.py.editing.obstacles import reason_to_stay
from migrate.py.editing.replacing import DISPLACING, replace_chain, replace_imported
from migrate.py.model.reach.control_flow import never_runs, reach
from migrate.py.model.reach.guarded_uses import oldest_torch_for_rename
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import Use, hidden_names, named_in_strings, uses_of
from migrate.releases.twins import TWINS, Twin, Twins, listed_prefix, stand_in_for

_ASSUMED_FLOOR = TorchVersion(1, 13)  # for --compat in a project that declares none


class Renaming(NamedTuple):
    names: list[str]  # more than one where an import moves several at once
    nodes: list[ast.expr | ast.alias]  # none in a string or a magic
    span: Span
    subject: str
    outcome: Fix | Refusal


def renamings(unit: PyUnit, twins: Twins, package: str = "torch") -> Iterator[Renaming]:
    for name, string in named_in_strings(unit):
        if name in twins:
            yield Renaming(
                [name], [], unit.span(string), "reference", Refusal("it is named in a string")
            )
    for name, span, place in hidden_names(unit):
        if name in twins:
            yield Renaming([name], [], span, "reference", Refusal(f"it is inside {place}"))
    # The names of one statement that go to the same module, on the same terms, move together.
    groups: dict[tuple[object, ...], list[ast.alias]] = defaultdict(list)
    for use in uses_of(unit, package):
        if not (name := listed_prefix(use.name, twins) or ""):
            continue
        node, statement = use.spelling(name), unit.parent[use.node]
        if isinstance(node, ast.Attribute) and len(name) > len(use.start):
            subject = "call" if unit.call_of(node) else "reference"
            yield Renaming(
                [name], [node], unit.span(node), subject, _outcome(unit, twins, name, [node])
            )
        elif (
            isinstance(use.node, ast.alias)
            and isinstance(statement, ast.ImportFrom)
            and name == use.name
        ):
            alone = _outcome(unit, twins, name, [use.node])
            if alone == DISPLACING:  # together with the others, it may displace none
                alone = Fix((), twins[name].since, twins[name].condition)
            if isinstance(alone, Refusal):
                yield Renaming([name], [use.node], unit.span(use.node), "import", alone)
            else:
                held = unit.context.target.blocker(alone.since) and alone.since
                module = bool(alone.compat_ops) or twins[name].public.rpartition(".")[0]
                groups[statement, module, held, alone.condition].append(use.node)
    for group in groups.values():
        names = list(map(unit.names.imported, group))
        yield Renaming(
            names,
            [*group],
            unit.span(group[0]),
            "import",
            _outcome(unit, twins, names[0], [*group]),
        )


def renaming_at(unit: PyUnit, twins: Twins, use: Use, name: str) -> Renaming | None:
    """That of the use, or of the import that it starts from."""
    if (key := (renaming_at, id(twins), unit.context.compat)) not in unit.remembered:
        unit.remembered[key] = {node: one for one in renamings(unit, twins) for node in one.nodes}
    by_node: dict[ast.AST, Renaming] = unit.remembered[key]
    imports = unit.names.imports_under(use.node) if isinstance(use.node, ast.expr) else []
    nodes = (use.spelling(name) or use.node, *imports)
    return next((by_node[node] for node in nodes if node in by_node), None)


def _outcome(
    unit: PyUnit, twins: Twins, name: str, nodes: list[ast.expr | ast.alias]
) -> Fix | Refusal:
    """The fix for one chain, or for some names of one import."""
    node, twin = nodes[0], twins[name]
    if not twin.replacement or twin.safety == "manual":
        return Refusal(twin.advice)
    if isinstance(floor := _floor(unit, twin, name, node, twin.since), Refusal):
        return floor
    if refusal := reason_to_stay(unit, twins, name, node):
        return refusal
    statement = unit.parent[node]
    group = {
        alias: twins[unit.names.imported(alias)] for alias in nodes if isinstance(alias, ast.alias)
    }
    if isinstance(node, ast.expr):
        fix = replace_chain(unit, twin, node)
    else:
        assert isinstance(statement, ast.ImportFrom)
        fix = replace_imported(unit, statement, group)
    if isinstance(fix, Refusal):
        return fix
    if isinstance(floor := _floor(unit, twin, name, node, fix.since), Refusal):
        return floor
    target = unit.context.target
    is_held = floor > (target.floor.version if target.floor else _ASSUMED_FLOOR)
    if (
        is_held
        and unit.context.compat
        and fix.since == max(t.since for t in (twin, *group.values()))
        and not never_runs(unit, node)
    ):
        ops = [stand_in_for(old) or "" for old in [*map(unit.names.imported, group)] or [name]]
        eased = all(ops) and through_compat(unit, unit.context.compat, ops, node, twin, group)
        fix = eased if isinstance(eased, Fix) else fix
    since = ANY_TORCH if fix.compat_ops else floor
    condition = fix.condition
    if not condition and name.startswith("torch.") and not twin.removed:
        is_same = twin.safety == "same" and not twin.signature
        likeness = Likeness.SAME_OBJECT if is_same else Likeness.DIFFERENT
        condition = doubt_about_renaming(unit, node, name, twin.public, likeness)
    return replace(fix, since=since, condition=condition)


def through_compat(
    unit: PyUnit,
    module: str,
    ops: list[str],
    node: ast.AST,
    twin: Twin,
    group: dict[ast.alias, Twin],
) -> Fix | Refusal:
    """The fix that takes a chain, or the names of one import, from the compatibility module."""
    statement = unit.parent[node]
    if isinstance(node, ast.expr):
        if isinstance(way := reference_to_compat(unit, module, node), Refusal):
            return way
        fix = replace_chain(unit, twin, node, way._replace(text=f"{way.text}.{ops[0]}"))
    else:
        assert isinstance(statement, ast.ImportFrom)
        if isinstance(way := compat_import_source(unit, module, statement), Refusal):
            return way
        moved = {
            alias: replace(old, public=f"{way.text}.{op}", condition=way.condition)
            for (alias, old), op in zip(group.items(), ops, strict=True)
        }
        fix = replace_imported(unit, statement, moved)
    return replace(fix, compat_ops=tuple(ops)) if isinstance(fix, Fix) else fix


def _floor(
    unit: PyUnit, twin: Twin, name: str, node: ast.AST, first: TorchVersion
) -> TorchVersion | Refusal:
    """The floor that the twin needs behind the guards, also where the fix may add an import."""
    imports = unit.names.imports_under(node) if isinstance(node, ast.expr) else []
    floors = []
    for place in (node, *(alias for alias in imports if "._" in unit.names.loaded(alias))):
        # A repair has work only where its rule found a release that needs it.
        is_migration = name in TWINS and not twin.removed
        floor = (
            oldest_torch_for_rename(unit, place, name, twin.public, first)
            if is_migration
            else reach(unit, place).floor_for(first)
        )
        if isinstance(floor, Refusal):
            return floor
        floors += [floor] if place is node or twin.needs_import else []
    return max(floors)
