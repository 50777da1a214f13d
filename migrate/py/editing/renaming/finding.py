"""Each place where a file spells an old name, with its fix or the reason why it stays.

A name is spelled in a chain, such as `torch._dynamo.reset`, or in a `from` import. The fix of an
import covers all the uses of the variable that it binds.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from migrate.core.edit import Span
from migrate.core.finding import Fix, Refusal
from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.project.unit import per_unit
from migrate.py.editing.imports.compat import compat_import_source, reference_to_compat
from migrate.py.editing.renaming.evidence import (
    Likeness,
    doubt_about_renaming,
    doubt_about_repairing,
    doubt_about_replacing,
)
from migrate.py.editing.renaming.fixing import DISPLACING, replace_chain, replace_imported
from migrate.py.editing.renaming.obstacles import reason_to_stay
from migrate.py.model.reach.control_flow import never_runs, reach
from migrate.py.model.reach.guarded_uses import oldest_torch_for_rename
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import Use, hidden_names, named_in_strings, uses_of
from migrate.releases.replacements import (
    PRIVATE,
    Replacement,
    Replacements,
    listed_prefix,
    stand_in_for,
)

_ASSUMED_OLDEST = TorchVersion(1, 13)  # for --compat, in a project that declares no oldest torch


class Renaming(NamedTuple):
    names: list[str]  # the old ones; more than one where an import moves several at once
    nodes: list[ast.expr | ast.alias]  # where they are spelled; none in a string or a magic
    span: Span
    subject: str  # what the summary counts it as
    outcome: Fix | Refusal


def renamings(unit: PyUnit, table: Replacements, package: str = "torch") -> Iterator[Renaming]:
    """Yield each place where the file spells one of the table's names, which are of `package`."""
    for name, string in named_in_strings(unit):
        if name in table:
            refusal = Refusal("it is named in a string")
            yield Renaming([name], [], unit.span(string), "reference", refusal)
    for name, span, place in hidden_names(unit):
        if name in table:
            yield Renaming([name], [], span, "reference", Refusal(f"it is inside {place}"))

    imports = []
    for use in uses_of(unit, package):
        name = listed_prefix(use.name, table) or ""
        if not name:
            continue
        chain = use.spelling(name)
        if isinstance(chain, ast.Attribute) and len(name) > len(use.start):
            subject = "call" if unit.call_of(chain) else "reference"
            outcome = _outcome(unit, table, name, [chain])
            yield Renaming([name], [chain], unit.span(chain), subject, outcome)
        elif (
            isinstance(use.node, ast.alias) and unit.names.module_of(use.node) and name == use.name
        ):
            imports.append(use.node)
    yield from _import_renamings(unit, table, imports)


def _import_renamings(
    unit: PyUnit, table: Replacements, aliases: list[ast.alias]
) -> Iterator[Renaming]:
    """Yield the renamings of imported names.

    The names of one statement that go to the same module, on the same terms, move together.
    """
    groups: dict[tuple[object, ...], list[ast.alias]] = defaultdict(list)
    for alias in aliases:
        name = unit.names.imported(alias)
        new = table[name]
        alone = _outcome(unit, table, name, [alias])
        if alone == DISPLACING:  # together with the others, it may displace none
            alone = Fix((), new.since, new.condition)
        if isinstance(alone, Refusal) or not new.is_a_renaming:
            yield Renaming([name], [alias], unit.span(alias), "import", alone)
            continue
        held_until = alone.since if unit.context.target.blocker(alone.since) else None
        module = None if alone.compat_ops else new.public.rpartition(".")[0]
        groups[unit.parent[alias], module, held_until, alone.condition].append(alias)
    for group in groups.values():
        names = [unit.names.imported(alias) for alias in group]
        outcome = _outcome(unit, table, names[0], [*group])
        yield Renaming(names, [*group], unit.span(group[0]), "import", outcome)


def renaming_at(unit: PyUnit, table: Replacements, use: Use, name: str) -> Renaming | None:
    """Return the renaming that covers a use: its own, or that of the import that it starts from."""
    by_node = _renamings_by_node(unit, table, unit.context.compat)
    nodes: list[ast.AST] = [use.spelling(name) or use.node]
    if isinstance(use.node, ast.expr):
        nodes.extend(unit.names.imports_under(use.node))
    for node in nodes:
        if node in by_node:
            return by_node[node]
    return None


@per_unit
def _renamings_by_node(
    unit: PyUnit, table: Replacements, compat: str | None
) -> dict[ast.AST, Renaming]:
    return {node: renaming for renaming in renamings(unit, table) for node in renaming.nodes}


def _outcome(
    unit: PyUnit, table: Replacements, name: str, nodes: list[ast.expr | ast.alias]
) -> Fix | Refusal:
    """Return the fix for one chain, or for some names of one import, the first being `name`."""
    node = nodes[0]
    new = table[name]
    if not new.new_code or new.safety == "manual":
        return Refusal(new.advice)
    guarded = _oldest_torch_needed(unit, new, name, node, new.since)
    if isinstance(guarded, Refusal):
        return guarded
    if refusal := reason_to_stay(unit, table, name, node):
        return refusal

    group = {}
    for alias in nodes:
        if isinstance(alias, ast.alias):
            group[alias] = table[unit.names.imported(alias)]
    fix = (
        replace_chain(unit, new, node)
        if isinstance(node, ast.expr)
        else replace_imported(unit, group)
    )
    if isinstance(fix, Refusal):
        return fix
    oldest = _oldest_torch_needed(unit, new, name, node, fix.since)
    if isinstance(oldest, Refusal):
        return oldest

    # A keyword that came later than the name would be missing behind the compatibility module too.
    needs_only_the_name = fix.since == max(
        replacement.since for replacement in (new, *group.values())
    )
    if needs_only_the_name and _wants_compat(unit, node, oldest):
        fix = _with_stand_ins(unit, name, node, new, group) or fix
    condition = fix.condition
    if not condition and not new.removed:
        likeness = Likeness.SAME_OBJECT if new.safety == "same" else Likeness.DIFFERENT
        condition = doubt_about_renaming(unit, node, name, new.public, likeness)
    elif not condition:
        condition = doubt_about_repairing(unit, node, name)
        condition = condition or doubt_about_replacing(unit, [new.public])
    needed = ANY_TORCH if fix.compat_ops else oldest
    return replace(fix, since=needed, condition=condition)


def _wants_compat(unit: PyUnit, node: ast.AST, needed: TorchVersion) -> bool:
    """Tell whether `--compat` is on, and the project supports a torch older than `needed`."""
    floor = unit.context.target.floor
    oldest = floor.version if floor else _ASSUMED_OLDEST
    return bool(unit.context.compat) and needed > oldest and not never_runs(unit, node)


def _with_stand_ins(
    unit: PyUnit, name: str, node: ast.AST, new: Replacement, group: dict[ast.alias, Replacement]
) -> Fix | None:
    """Return the fix through the compatibility module, if that can have all the names."""
    old_names = [unit.names.imported(alias) for alias in group] or [name]
    stand_ins = [stand_in_for(old) or "" for old in old_names]
    if not all(stand_ins):
        return None
    fix = through_compat(unit, stand_ins, node, new, group)
    return fix if isinstance(fix, Fix) else None


def through_compat(
    unit: PyUnit,
    stand_ins: list[str],
    node: ast.AST,
    new: Replacement,
    group: dict[ast.alias, Replacement],
) -> Fix | Refusal:
    """Return the fix that takes a chain, or the names of one import, from the compatibility module.

    `stand_ins` are the names that they have there. `group` is empty for a chain.
    """
    module = unit.context.compat
    assert module is not None
    if isinstance(node, ast.expr):
        reference = reference_to_compat(unit, module, node)
        if isinstance(reference, Refusal):
            return reference
        member = reference._replace(text=f"{reference.text}.{stand_ins[0]}")
        fix = replace_chain(unit, new, node, member)
    else:
        source = compat_import_source(unit, module, unit.statement_of(node))
        if isinstance(source, Refusal):
            return source
        moved = {}
        for alias, stand_in in zip(group, stand_ins, strict=True):
            public = f"{source.text}.{stand_in}"
            moved[alias] = replace(group[alias], public=public, condition=source.condition)
        fix = replace_imported(unit, moved)
    if isinstance(fix, Refusal):
        return fix
    return replace(fix, compat_ops=tuple(stand_ins))


def _oldest_torch_needed(
    unit: PyUnit, new: Replacement, name: str, node: ast.AST, first: TorchVersion
) -> TorchVersion | Refusal:
    """Return the oldest torch that a project may support, to write here what came in `first`.

    Guards around the place can lower that. Those around its import count too, if the fix may add
    an import there.
    """
    places = [node]
    if isinstance(node, ast.expr):
        imports = unit.names.imports_under(node)
        places.extend(alias for alias in imports if "._" in unit.names.loaded(alias))
    needed = []
    for place in places:
        if name in PRIVATE and not new.removed:
            oldest = oldest_torch_for_rename(unit, place, name, new.public, first)
        else:  # a repair has work only where its rule found a release that needs it
            oldest = reach(unit, place).floor_for(first)
        if isinstance(oldest, Refusal):
            return oldest
        if place is node or new.needs_import:
            needed.append(oldest)
    return max(needed)
