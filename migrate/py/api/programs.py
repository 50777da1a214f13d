"""Whether what `torch.jit.script` returns is used as only a TorchScript program can be."""

import ast
import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from migrate.py.model.flow import Readers, next_readers, readers_of
from migrate.py.model.graph.summary import OWN, Summary
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.syntax.tree import Function, dotted, identifiers, last_name

_PROGRAM_MEMBERS = frozenset({
    "_c", "_save_for_lite_interpreter", "_save_to_buffer_for_lite_interpreter", "code",
    "code_with_constants", "get_debug_state", "graph", "graph_for", "inlined_graph",
    "original_name", "save", "save_to_buffer", "schema",
})  # fmt: skip
# These return the module that they are called on, or a part of it that is scripted too.
_STILL_THE_PROGRAM = frozenset(
    {"cpu", "cuda", "double", "eval", "float", "forward", "half", "to", "train"}
)
_TAKES_A_PROGRAM = re.compile(
    r"torch\.(jit\.(save|freeze|optimize_for_inference|export_opnames)|_C\.|utils\.(mobile|bundled))"
)
_PROGRAM_CLASSES = frozenset({"RecursiveScriptModule", "ScriptFunction", "ScriptModule"})


class _Holder(NamedTuple):
    """An expression that may have the program as its value."""

    unit: PyUnit
    node: ast.expr


def use_as_program(unit: PyUnit, scripted: ast.AST) -> str | None:
    """Return a use that needs a real program, such as ".save", or None if there is none.

    `scripted` is the call of `script`, or the definition that it decorates.
    """
    if isinstance(scripted, ast.expr):
        pending = deque([_Holder(unit, scripted)])
    else:
        pending = deque(_holders_among(unit, readers_of(unit, scripted), is_at_home=True))
    seen = set(pending)
    while pending:
        holder = pending.popleft()
        if use := _use_of(holder):
            return use
        for following in _next_holders(holder, is_at_home=holder.unit is unit):
            if following not in seen:
                seen.add(following)
                pending.append(following)
    return None


def _use_of(holder: _Holder) -> str | None:
    """Return what the code right around `holder` does, if only a real program allows that."""
    unit, node = holder
    parent = unit.parent[node]
    if isinstance(parent, ast.keyword):
        parent = unit.parent[parent]
    match parent:
        case ast.Attribute(attr=member) if member in _PROGRAM_MEMBERS:
            return f".{member}"
        case ast.Call(callee, arguments) if callee is not node:
            name = resolved_name(unit, callee) or ""
            if _TAKES_A_PROGRAM.match(name):
                return name
            if any(identifiers(classes) & _PROGRAM_CLASSES for classes in arguments[1:]):
                return last_name(callee)
    return None


def _next_holders(holder: _Holder, *, is_at_home: bool) -> Iterator[_Holder]:
    unit, node = holder
    parent = unit.parent[node]
    if isinstance(parent, ast.Attribute) and parent.attr in _STILL_THE_PROGRAM:
        yield _Holder(unit, unit.call_of(parent) or parent)
    for readers in next_readers(unit, node) or ():
        yield from _holders_among(unit, readers, is_at_home=is_at_home)


def _holders_among(unit: PyUnit, readers: Readers, *, is_at_home: bool) -> Iterator[_Holder]:
    """Yield the readers in this file, and those in other modules.

    A method is known only by its name, so it is followed just from the file that scripts.
    """
    for node in readers.nodes:
        yield _Holder(unit, node)
    binding = readers.binding
    if readers.is_all or not isinstance(binding, ast.Name | Function | ast.ClassDef):
        return
    name = binding.id if isinstance(binding, ast.Name) else binding.name
    scope = unit.names.owner(name, binding)
    if scope is unit.root:
        references = _references_to_global(unit, name)
    elif isinstance(scope, ast.ClassDef) and is_at_home:
        references = _references_to_member(unit, name)
    else:
        return
    for other, node in references:
        if not readers.are_calls:
            yield _Holder(other, node)
        elif call := other.call_of(node):
            yield _Holder(other, call)


def _references_to_global(unit: PyUnit, variable: str) -> Iterator[_Holder]:
    for reader in unit.modules.readers(variable):
        other = unit.modules.parsed(reader.path) if reader.name else None
        if other is None:
            continue
        name = reader.name.removesuffix(f".{reader.member}")
        for node in (*other.nodes(ast.Name), *other.attributes_named(name.rpartition(".")[2])):
            if name in other.names.meanings(node) or name == OWN + dotted(node):
                yield _Holder(other, node)


def _references_to_member(unit: PyUnit, member: str) -> Iterator[_Holder]:
    for path, summary in unit.modules.summaries_with(member):
        if summary and _may_use_programs(summary) and (other := unit.modules.parsed(path)):
            for node in other.attributes_named(member):
                yield _Holder(other, node)


def _may_use_programs(summary: Summary) -> bool:
    if not _PROGRAM_MEMBERS.isdisjoint(summary.attributes_read):
        return True
    for mention in summary.mentions:
        last = mention.name.rpartition(".")[2]
        if last in _PROGRAM_MEMBERS | _PROGRAM_CLASSES or _TAKES_A_PROGRAM.match(mention.name):
            return True
    return False
