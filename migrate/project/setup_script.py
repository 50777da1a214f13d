"""The strings of a setup.py, which is read and never run."""

import ast
import re
import warnings
from collections.abc import Iterator

# As a requirement or a wheel's name, but not as a module that is imported or used.
_MAY_REQUIRE = re.compile(r"""(?i)(?:["'/]|^|\\n)\s*torch(?![\w.])""", re.MULTILINE)


def strings_in(text: str) -> Iterator[tuple[str, bool]]:
    """Those that mention torch, each with whether it is in `install_requires`."""
    if not _MAY_REQUIRE.search(text):
        return
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            every = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        yield from ((each, False) for each in re.findall(r"""["'](torch[^"'\n]*)["']""", text))
        return
    runtime = set(_install_requires(every))
    variables = {
        target.id: str(node.value.value)
        for node in every
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    for node in every:
        if "torch" in (string := _string_value(node, variables)).lower():
            yield string, node in runtime


def _string_value(node: ast.AST, variables: dict[str, str]) -> str:
    """A literal, or one put together from literals and constants, as `f"torch>={OLDEST}"` is."""
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr():
            parts = [
                each.value if isinstance(each, ast.FormattedValue) else each for each in node.values
            ]
            template = "{}" * len(parts)
        case ast.BinOp(left=ast.Constant(value=str(text)), op=ast.Add() | ast.Mod(), right=part):
            template, parts = text.replace("%s", "") + "{}", [part]
        case ast.Call(
            func=ast.Attribute(value=ast.Constant(value=str(text)), attr="format"), args=[part]
        ):
            template, parts = text, [part]
        case _:
            return ""
    for part in parts:
        is_literal = isinstance(part, ast.Constant)
        value = (
            str(getattr(part, "value", ""))
            if is_literal
            else variables.get(getattr(part, "id", ""), "?")
        )
        template = template.replace("{}", value, 1)
    return template


def _install_requires(every: list[ast.AST]) -> Iterator[ast.AST]:
    """The nodes of `install_requires=`, and of the variables that it names."""
    keywords = (node for node in every if isinstance(node, ast.keyword))
    nodes = [n for each in keywords if each.arg == "install_requires" for n in ast.walk(each)]
    variables = {node.id for node in nodes if isinstance(node, ast.Name)}
    yield from nodes
    for node in every:
        if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", None) in variables:
            yield from ast.walk(node.value)
