"""A check of torch that every release from the raised floor on answers alike."""

import ast
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from migrate.core.edit import Edit, Span
from migrate.core.finding import Finding, Fix, Refusal
from migrate.core.version import ANY_TORCH
from migrate.project.unit import per_unit
from migrate.py.editing.imports.unused import orphan_edits
from migrate.py.guards.branches import pruned
from migrate.py.guards.meaning import LiveCode
from migrate.py.guards.operands import live_operands, reduced_to
from migrate.py.guards.verdicts import is_hollow, releases, skip_test, succeeds, verdict
from migrate.py.model.graph.summary import Role
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import named_in_strings, replaced_names
from migrate.py.syntax.tree import Located

invariant = LiveCode

_VERSION = "torch.__version__"
# Importing these has no effect that other code could rely on.
_INERT = frozenset({*sys.stdlib_module_names, "packaging", "pkg_resources", "distutils", "pytest"})


def find(unit: PyUnit) -> Iterator[Finding]:
    # A build script runs before the requirement is enforced, so its checks still matter.
    if not releases(unit) or unit.context.path.name == "setup.py":
        return
    guards = dict(_guards(unit))
    fixes = {node for node, outcome in guards.items() if isinstance(outcome, Fix)}
    outermost = {node for node in fixes if fixes.isdisjoint(unit.around(node))}
    # A flag that has become a constant no longer shows what it checked, so its readers go first.
    ready = {node for node in outermost if not _sets_a_constant(node)} or outermost
    message = f"this check of torch has one answer from {min(releases(unit))} on"
    for node, outcome in guards.items():
        span = unit.span(getattr(node, "test", node.body[0] if isinstance(node, ast.Try) else node))
        if isinstance(outcome, Refusal):
            yield Finding.note(span, f"{message}, but {outcome}", "guard")
        elif node in ready:
            fix = replace(outcome, condition=_faked_version(unit))
            yield Finding(span, message, fix, subject="guard")


def tidy(old: PyUnit, new: PyUnit) -> list[Edit]:
    unread = {bound_name(alias) for alias in new.nodes(ast.alias) if not new.names.readers(alias)}
    aliases = (alias for alias in old.nodes(ast.alias) if bound_name(alias) in unread)
    return orphan_edits(old, new, [alias for alias in aliases if _may_go(old, alias)])


def _guards(unit: PyUnit) -> Iterator[tuple[Located, Fix | Refusal]]:
    for statement in unit.nodes(ast.If):
        if (holds := verdict(unit, statement.test)) is not None:
            yield statement, pruned(unit, statement, holds)
        elif is_hollow(unit, statement):
            yield statement, pruned(unit, statement, False)
    for attempt in unit.nodes(ast.Try):
        if (passes := succeeds(unit, attempt)) is not None:
            yield attempt, pruned(unit, attempt, passes)
    for choice in unit.nodes(ast.IfExp):
        if (holds := verdict(unit, choice.test)) is not None:
            yield choice, reduced_to(unit, choice, [choice.body if holds else choice.orelse])
    for joint in unit.nodes(ast.BoolOp):
        live = live_operands(unit, joint, partial(verdict, unit))
        if live != joint.values and verdict(unit, joint) is None:
            yield joint, reduced_to(unit, joint, live)
    for mark in unit.nodes(ast.Call):
        is_decorator = mark in getattr(unit.parent[mark], "decorator_list", ())
        if is_decorator and (found := skip_test(mark)) and verdict(unit, found[0]) is found[1]:
            start, end = unit.span(mark)
            whole = Span(unit.lines.start(start), unit.lines.next_start(end))
            yield mark, Fix((Edit.delete(*whole),), ANY_TORCH, dead=(whole,))


@per_unit
def _faked_version(unit: PyUnit) -> str | None:
    """The condition of each fix, if a test of this module pretends to have another torch."""
    fakers = [sighting.path for sighting in unit.modules.replacements(_VERSION)]
    for name, _ in named_in_strings(unit):
        if name.startswith("torch."):
            replacements = unit.modules.replacements(name)
            fakers.extend(found.path for found in replacements if found.role is Role.DELETE)
    if not fakers:
        return None
    users = {user.path for user in unit.modules.users()}
    for path in fakers:
        if path in users or (path == unit.context.path and _VERSION in replaced_names(unit)):
            return f"{path.name} need not fake an older torch for it"
    return None


def _sets_a_constant(guard: ast.AST) -> bool:
    values = (node.value for node in ast.walk(guard) if isinstance(node, ast.Assign | ast.Return))
    return any(isinstance(getattr(value, "value", None), bool) for value in values)


def _may_go(unit: PyUnit, alias: ast.alias) -> bool:
    """Any other import may be there for its effect too, such as a patch of torch."""
    if unit.names.loaded(alias).partition(".")[0] in _INERT:
        return alias.name != "*" and unit.names.module_of(alias) != "__future__"
    if not (module := unit.names.module_of(alias)):
        return False
    tests = (up for reader in unit.names.readers(alias) for up in (reader, *unit.around(reader)))
    is_a_check = any(isinstance(up, ast.expr) and verdict(unit, up) is not None for up in tests)
    has_neighbours = len(getattr(unit.parent[alias], "names", ())) > 1
    return has_neighbours or (
        is_a_check and not ((other := unit.module(module)) and replaced_names(other))
    )
