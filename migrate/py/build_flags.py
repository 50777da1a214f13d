"""The strings that reach torch's extension builders as compiler flags."""

import ast
from collections.abc import Iterable, Iterator

from migrate.py.scope import Function
from migrate.py.unit import PyUnit

_MODULE = "torch.utils.cpp_extension"
# For each builder, the positions at which it takes flags.
_BUILDERS = {
    "CppExtension": slice(0),
    "CUDAExtension": slice(0),
    "SyclExtension": slice(0),
    "load": slice(2, 4),
    "load_inline": slice(0),
}
_FLAG_KEYWORDS = ("extra_compile_args", "extra_cflags", "extra_cuda_cflags")


def flag_strings(unit: PyUnit) -> list[ast.Constant]:
    roots: list[ast.AST] = []
    for call in unit.nodes(ast.Call):
        if builder := _builder(unit, call.func):
            roots += call.args[_BUILDERS[builder]]
            roots += [each.value for each in call.keywords if each.arg in (*_FLAG_KEYWORDS, None)]
    if b"cpp_extension" in unit.text:
        roots += [each for each in unit.nodes(ast.Attribute) if each.attr == "extra_compile_args"]
    return _strings_reaching(unit, roots)


def strings_with_other_uses(unit: PyUnit) -> list[ast.Constant]:
    """Those that also reach another builder or a command, or are in a list that is picked apart."""
    roots: list[ast.AST] = []
    for node in unit.nodes(ast.expr):
        match node:
            case ast.Call() if not _builder(unit, node.func):
                name = unit.names.qualified(node.func) or ""
                if name.startswith(("subprocess.", "os.")):
                    roots += node.args
                elif name != "builtins.dict" and not _definitions(unit, node.func):
                    roots += [each.value for each in node.keywords if each.arg in _FLAG_KEYWORDS]
            case (
                ast.Attribute(attr="remove" | "index" | "pop", value=flags)
                | ast.Subscript(
                    slice=ast.Constant(value=int()) | ast.Slice() | ast.UnaryOp(), value=flags
                )
            ):
                roots.append(flags)
    return _strings_reaching(unit, roots)


def _strings_reaching(unit: PyUnit, roots: Iterable[ast.AST]) -> list[ast.Constant]:
    pending = list(dict.fromkeys(roots))
    seen = set(pending)
    for node in pending:
        if isinstance(node, ast.Compare):  # a flag that is tested for is not passed
            continue
        fresh = [
            each
            for each in (*ast.iter_child_nodes(node), *_sources(unit, node))
            if each not in seen
        ]
        seen.update(fresh)
        pending += fresh
    return [
        each for each in pending if isinstance(each, ast.Constant) and isinstance(each.value, str)
    ]


def _builder(unit: PyUnit, function: ast.expr) -> str | None:
    """Also for a variable that is one of them, as in `extension = CUDAExtension`."""
    names, values = unit.names, [function]
    if isinstance(function, ast.Name):
        bindings = names.bindings(function.id, function)
        values += filter(None, map(names.assigned_value, bindings))
        if (
            not bindings
            and function.id in _BUILDERS
            and f"{_MODULE} import *".encode() in unit.text
        ):
            return function.id
    for value in values:
        for option in (value.body, value.orelse) if isinstance(value, ast.IfExp) else [value]:
            module, _, name = (names.qualified(option) or "").rpartition(".")
            if module == _MODULE and name in _BUILDERS:
                return name
    return None


def _definitions(unit: PyUnit, function: ast.expr) -> list[Function]:
    bindings = unit.names.bindings(function.id, function) if isinstance(function, ast.Name) else []
    return [each for each in bindings if isinstance(each, Function)]


def _sources(unit: PyUnit, node: ast.AST) -> Iterator[ast.AST]:
    """What is assigned or added to a variable or attribute, or returned by a function."""
    names = unit.names
    uses: list[ast.AST] = []
    if isinstance(node, ast.Name):
        bindings = names.bindings(node.id, node)
        loads = (each for each in names.loads(node.id) if names.bindings(node.id, each) is bindings)
        uses = [*bindings, *loads]
    elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        uses = [each for each in unit.nodes(ast.Attribute) if each.attr == node.attr]
    for use in uses:
        if isinstance(use, Function):
            returns = (each for each in ast.walk(use) if isinstance(each, ast.Return))
            yield from filter(None, (each.value for each in returns))
        elif isinstance(use, ast.arg):
            yield from _arguments_for(unit, use)
        while isinstance(up := names.parent[use], ast.Subscript) and up.value is use:
            use = up
        match names.parent[use]:
            case ast.Assign() | ast.AugAssign() | ast.AnnAssign() as statement:
                yield from (value for value in [statement.value] if value and value is not use)
            case ast.Attribute(attr="append" | "extend" | "insert" | "update") as method:
                yield from getattr(names.parent[method], "args", [])


def _arguments_for(unit: PyUnit, parameter: ast.arg) -> Iterator[ast.AST]:
    """The default of a helper's parameter, and what the file's calls pass for it."""
    signature = unit.names.parent[parameter]
    if not isinstance(signature, ast.arguments) or parameter not in signature.args:
        return
    position = signature.args.index(parameter)
    from_end = len(signature.args) - position
    yield from signature.defaults[-from_end:][:1] if from_end <= len(signature.defaults) else ()
    for call in unit.nodes(ast.Call):
        if unit.names.parent[signature] in _definitions(unit, call.func):
            yield from call.args[position : position + 1]
            yield from (each.value for each in call.keywords if each.arg == parameter.arg)
