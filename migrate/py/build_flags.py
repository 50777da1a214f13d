"""The strings that reach torch's extension builders as compiler flags."""

import ast
from collections.abc import Iterator

from migrate.py.scopes import Function
from migrate.py.unit import PyUnit

_BUILDERS = frozenset(
    f"torch.utils.cpp_extension.{name}"
    for name in ("CppExtension", "CUDAExtension", "SyclExtension", "load", "load_inline")
)
_FLAG_KEYWORDS = ("extra_compile_args", "extra_cflags", "extra_cuda_cflags", None)


def flag_strings(unit: PyUnit, for_torch: bool = True) -> list[ast.Constant]:
    """With `for_torch` false, those that reach some other builder."""
    roots: list[ast.AST] = [
        keyword.value
        for call in unit.nodes(ast.Call)
        if _is_builder(unit, call.func) == for_torch
        for keyword in call.keywords
        if keyword.arg in _FLAG_KEYWORDS and (keyword.arg or for_torch)
        if for_torch or unit.names.qualified(call.func) != "builtins.dict"
    ]
    found, seen = [], set(roots)
    for root in roots:
        for node in ast.walk(root):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                found.append(node)
            elif isinstance(node, ast.Name):
                fresh = [each for each in _sources(unit, node) if each not in seen]
                seen.update(fresh)
                roots += fresh
    return list(dict.fromkeys(found))


def _is_builder(unit: PyUnit, function: ast.expr) -> bool:
    """Also for a variable that is one of them, as in `extension = CUDAExtension`."""
    values = [function]
    if isinstance(function, ast.Name):
        bindings = unit.names.bindings(function.id, function)
        values += filter(None, map(unit.names.assigned_value, bindings))
    parts = (
        node
        for value in values
        for node in ((value.body, value.orelse) if isinstance(value, ast.IfExp) else [value])
    )
    return any(unit.names.qualified(each) in _BUILDERS for each in parts)


def _sources(unit: PyUnit, name: ast.Name) -> Iterator[ast.AST]:
    """What is assigned or added to the variable `name`, or returned by the function."""
    names = unit.names
    bindings = names.bindings(name.id, name)
    for binding in bindings:
        if isinstance(binding, Function):
            returns = (each for each in ast.walk(binding) if isinstance(each, ast.Return))
            yield from filter(None, (each.value for each in returns))
        elif isinstance(parent := names.parent[binding], ast.AugAssign):
            yield parent.value
        elif value := names.assigned_value(binding):
            yield value
    for use in (
        each for each in names.loads.get(name.id, []) if names.bindings(name.id, each) is bindings
    ):
        holder: ast.AST = use
        while isinstance(up := names.parent[holder], ast.Subscript) and up.value is holder:
            holder = up
        match names.parent[holder]:
            case ast.Assign(value=value) | ast.AugAssign(value=value) if value is not holder:
                yield value
            case ast.Attribute(attr="append" | "extend" | "insert" | "update") as method:
                yield from getattr(names.parent[method], "args", [])
