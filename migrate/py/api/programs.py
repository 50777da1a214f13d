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
from migrate.py.syntax.tree import Function, dotted, identifiers, last_name, root_of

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


def use_as_program(unit: PyUnit, scripted: ast.AST, *, tests_count: bool) -> str | None:
    """Return a use that needs a real program, such as ".save", or None if there is none.

    `scripted` is the call of `script`, or the definition that it decorates. An assertion of the
    class in the same file is no such use: `class_assertions` has those. Unless `tests_count`, nor
    is what a test in another file does.
    """
    for holder in _holders_of(unit, scripted):
        if holder.unit is unit and _class_assertion(holder):
            continue
        is_in_a_test = holder.unit is not unit and unit.modules.is_a_test(holder.unit.context.path)
        if is_in_a_test and not tests_count:
            continue
        if use := _use_of(holder):
            return use
    return None


def class_assertions(unit: PyUnit, scripted: ast.AST) -> list[ast.Assert]:
    """Return each `assert isinstance(x, ScriptModule)` of the file whose `x` may be the program."""
    assertions = []
    for holder in _holders_of(unit, scripted):
        if holder.unit is not unit:
            continue
        if assertion := _class_assertion(holder):
            assertions.append(assertion)
    return assertions


def scripted_through(unit: PyUnit, value: ast.expr) -> list[tuple[PyUnit, ast.AST]] | None:
    """Return the calls and decorated definitions that `script` gets to, if `value` stands for it.

    Return None if the function may go somewhere that is not in sight, or is used in another way.
    """
    scripted: list[tuple[PyUnit, ast.AST]] = []
    for other, node in _holders_of(unit, value):
        if other.is_decorator(node) or other.call_of(node):
            scripted.append((other, other.parent[node]))
            continue
        following = next_readers(other, node)
        if following is None or not all(step.binding or step.is_all for step in following):
            return None
    return scripted


def _holders_of(unit: PyUnit, source: ast.AST) -> Iterator[_Holder]:
    """Yield each expression that may have the value of an expression, or of a definition."""
    if isinstance(source, ast.expr):
        pending = deque([_Holder(unit, source)])
    else:
        pending = deque(_holders_among(unit, readers_of(unit, source), is_at_home=True))
    seen = set(pending)
    while pending:
        holder = pending.popleft()
        yield holder
        for following in _next_holders(holder, is_at_home=holder.unit is unit):
            if following not in seen:
                seen.add(following)
                pending.append(following)


def _class_assertion(holder: _Holder) -> ast.Assert | None:
    """Return the statement, if all that it does is to assert that a variable holds a program."""
    unit, node = holder
    statement = unit.statement_of(node)
    match statement:
        case ast.Assert(ast.Call(ast.Name("isinstance"), [subject, classes])) if subject is node:
            is_a_variable = isinstance(root_of(node), ast.Name)
            if is_a_variable and identifiers(classes) & _PROGRAM_CLASSES:
                return statement
    return None


def _has_a_plain_branch(unit: PyUnit, test: ast.expr) -> bool:
    """Tell whether a test of a program's class only picks a branch, so that any module will do."""
    for parent, child in unit.ancestors(test):
        if isinstance(parent, ast.IfExp):
            return child is parent.test
        if isinstance(parent, ast.If):
            branches = (*parent.body, *parent.orelse)
            return not any(isinstance(statement, ast.Raise) for statement in branches)
        if not isinstance(parent, ast.BoolOp | ast.UnaryOp):
            break
    return False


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
            is_a_class_test = any(identifiers(other) & _PROGRAM_CLASSES for other in arguments[1:])
            if is_a_class_test and not _has_a_plain_branch(unit, parent):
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
        if not summary or not _may_use_programs(summary):
            continue
        if other := unit.modules.parsed(path):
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
