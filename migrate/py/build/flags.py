"""The strings that reach torch's extension builders as compiler flags.

A flag may be a template with a "placeholder" in it, as `f"-std=c++{standard}"` has.
"""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.project.unit import per_unit
from migrate.py.build.builders import (
    CPP_EXTENSION,
    MODULE,
    arguments_for,
    builder_of,
    unpacked_dicts,
)
from migrate.py.model.contributions import contributing_nodes, strings_in
from migrate.py.model.reach.conditions import guards_of_test
from migrate.py.model.reach.control_flow import enclosing_tests, reach
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name, uses_of
from migrate.py.model.values import possible_values
from migrate.py.syntax.dotted import is_under
from migrate.releases.reach import Reach
from migrate.releases.sets import NONE

_FLAG_PARAMETERS = ("extra_compile_args", "extra_cflags", "extra_cuda_cflags")
_ENVIRONMENT_VARIABLE = re.compile(r"(?:C|CXX|CPP|NVCC_\w*)FLAGS")


class Filling(NamedTuple):
    """A constant that may go into a placeholder."""

    constant: ast.Constant
    is_certain: bool  # it goes in as it is; if not, it may only help to work out what does


@per_unit
def flag_arguments(unit: PyUnit) -> dict[ast.AST, ast.Call | None]:
    """Return each expression that a builder takes flags from, with the builder's call.

    The call is None for `extension.extra_compile_args`, as its extension is not in sight.
    """
    arguments: dict[ast.AST, ast.Call | None] = {}
    is_borrowed = any(is_under(use.name, MODULE) for use in uses_of(unit))
    if b"cpp_extension" not in unit.text and not is_borrowed:
        return arguments
    for call in unit.nodes(ast.Call):
        if not _may_pass_flags(call):
            continue
        builder = builder_of(unit, call)
        if builder is None and _passes_torch_include_paths(unit, call):
            builder = CPP_EXTENSION  # setuptools' own `Extension` takes the same arguments
        if builder:
            for argument in arguments_for(call, builder, _FLAG_PARAMETERS) + unpacked_dicts(call):
                arguments[argument] = call
    if b"cpp_extension" in unit.text:
        for attribute in unit.attributes_named("extra_compile_args"):
            arguments[attribute] = None
    return arguments


def _may_pass_flags(call: ast.Call) -> bool:
    """Tell quickly whether a call has more than a builder's name and sources."""
    if len(call.args) > 2 or unpacked_dicts(call):
        return True
    return any(keyword.arg in _FLAG_PARAMETERS for keyword in call.keywords)


def _passes_torch_include_paths(unit: PyUnit, call: ast.Call) -> bool:
    """Tell whether a call has the like of `include_dirs=cpp_extension.include_paths()`."""
    folders = [keyword.value for keyword in call.keywords if keyword.arg == "include_dirs"]
    calls = [node for node in contributing_nodes(unit, folders) if isinstance(node, ast.Call)]
    return any(resolved_name(unit, inner.func) == f"{MODULE}.include_paths" for inner in calls)


@per_unit
def flag_strings(unit: PyUnit) -> list[ast.Constant]:
    """Return the string literals that are seen to go into a builder's flags."""
    return strings_in(unit, *flag_arguments(unit))


def untraced_strings(unit: PyUnit) -> list[ast.Constant]:
    """Return the other strings of a file that builds with torch which may become flags unseen.

    They are the items of lists, and whatever goes with an environment variable such as CXXFLAGS.
    The flags of a build that is not torch's are left out.
    """
    if not any(is_under(use.name, MODULE) for use in uses_of(unit)):
        return []
    keywords = unit.nodes(ast.keyword)
    of_any_build = [keyword.value for keyword in keywords if keyword.arg in _FLAG_PARAMETERS]
    traced = {*flag_strings(unit), *strings_in(unit, *of_any_build)}

    candidates = []
    environment_statements = []
    for text, string in unit.strings:
        if isinstance(unit.parent[string], ast.List):
            candidates.append(string)
        if _ENVIRONMENT_VARIABLE.fullmatch(text):
            environment_statements.append(unit.statement_of(string))
    candidates += strings_in(unit, *environment_statements)

    untraced = []
    for string in candidates:
        is_only_compared = isinstance(unit.parent[unit.parent[string]], ast.Compare)  # `a in ["b"]`
        if string not in traced and not is_only_compared:
            untraced.append(string)
    return untraced


def placeholders_after(unit: PyUnit, template: ast.Constant, prefix: str) -> list[ast.expr]:
    """Return the expressions whose text is put into a string, if that is after the regex `prefix`.

    For the prefix `sm_`, that is the `n` of `f"sm_{n}"`, `"sm_" + n`, `"sm_%d" % n` and
    `"sm_{}".format(n)`.
    """
    text = str(template.value)
    parent = unit.parent[template]
    match parent:
        case ast.JoinedStr(parts) if re.search(f"(?:{prefix})$", text):
            match parts[parts.index(template) + 1 :]:
                case [ast.FormattedValue(value), *_]:
                    return [value]
        case ast.BinOp(left, ast.Add() | ast.Mod(), right) if left is template:
            if re.search(f"(?:{prefix})(?:$|%)", text):
                return right.elts if isinstance(right, ast.Tuple) else [right]
        case ast.Attribute(attr="format") if re.search(f"(?:{prefix})[{{]", text):
            if call := unit.call_of(parent):
                return call.args + [keyword.value for keyword in call.keywords]
    return []


def fillings(unit: PyUnit, placeholder: ast.expr) -> Iterator[Filling]:
    """Yield the constants that may go into a placeholder."""
    certain = _values_put_in(unit, placeholder)
    for node in contributing_nodes(unit, [placeholder], skip=_only_selects):
        if isinstance(node, ast.Constant):
            yield Filling(node, is_certain=node in certain)


def _only_selects(node: ast.AST) -> bool:
    """Tell whether the constants in `node` choose a value, and are no part of it."""
    return isinstance(node, ast.Compare | ast.Slice)


def _values_put_in(unit: PyUnit, placeholder: ast.expr) -> set[ast.expr]:
    """Return the expressions that a placeholder gets unchanged, through variables and loops."""
    values = set()
    pending = [placeholder]
    while pending:
        for value in possible_values(unit, pending.pop(), anywhere=True):
            if value not in values:
                values.add(value)
                pending += _unwrapped(unit, value)
    return values


def _unwrapped(unit: PyUnit, node: ast.expr) -> list[ast.expr]:
    """Return the items of a list, the `x` of `str(x)`, or what a loop's variable runs over."""
    match node:
        case ast.List(items) | ast.Tuple(items) | ast.Call(ast.Name("str"), items):
            return items
        case ast.Name(variable):
            iterables = []
            for binding in unit.names.bindings(variable, node):
                loop = unit.parent[binding]
                if isinstance(loop, ast.For | ast.comprehension) and not _may_skip_items(loop):
                    iterables.append(loop.iter)
            return iterables
    return []


def _may_skip_items(loop: ast.For | ast.comprehension) -> bool:
    """Tell whether a loop has an `if`, which may keep some of its items from being used."""
    if isinstance(loop, ast.comprehension):
        return bool(loop.ifs)
    return any(isinstance(node, ast.If) for node in ast.walk(loop))


def reach_of_flag(unit: PyUnit, flag: ast.Constant) -> Reach:
    """Return the releases that reach a flag, less those on which it is overwritten unread.

    That happens in `flags = [...]`, followed by `if torch_is_new: flags = [...]`.
    """
    possible, certain = reach(unit, flag)
    statement = unit.statement_of(flag)
    for overwrite in _overwrites_before_next_read(unit, statement):
        tests = set(enclosing_tests(unit, overwrite)) - set(enclosing_tests(unit, statement))
        if not tests:
            continue
        avoiding = NONE  # the releases that can go round the overwrite
        for test, outcome in tests:
            avoiding |= guards_of_test(unit, test, outcome=not outcome).reach.possible
        possible &= avoiding
    return Reach(possible, certain & possible)


def _overwrites_before_next_read(unit: PyUnit, statement: ast.stmt) -> Iterator[ast.Assign]:
    """Yield the assignments of a variable that end between `variable = ...` and its next read."""
    match statement:
        case ast.Assign([ast.Name(variable) as target]):
            pass
        case _:
            return
    loads = unit.names.loads_of(variable, target)
    next_read = min((load.lineno for load in loads if load.lineno > statement.lineno), default=0)
    for binding in unit.names.bindings(variable, target):
        later = unit.parent[binding]
        if isinstance(later, ast.Assign) and target.lineno < (later.end_lineno or 0) < next_read:
            yield later
