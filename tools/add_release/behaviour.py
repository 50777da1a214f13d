"""What a call or an import does whatever its arguments: warn of a deprecation, or only raise.

A *stub* is a function that torch has removed, and that is left only to raise an error that says so.
"""

import ast
import re
from collections.abc import Callable, Iterator

from tools.add_release.dump import Dump, DumpedObject
from tools.add_release.sources import FunctionNode, Source, Sources, dotted_parts

_DEPRECATION = re.compile(r"deprecat|FutureWarning", re.IGNORECASE)
_REMOVAL = re.compile(r"removed|deprecated|no longer", re.IGNORECASE)
_HELPER_DEPTH = 2  # how many calls deep the statement is looked for

# Takes a statement, and the dotted path of the function that it is in.
StatementTest = Callable[[ast.stmt, str], bool]


class Behaviour:
    def __init__(self, dump: Dump, sources: Sources) -> None:
        self._dump = dump
        self._sources = sources

    def warns(self, callee: DumpedObject) -> bool:
        """Tell whether every call of a function or a class warns that it is deprecated."""
        if callee.name in self._dump.natives.deprecated:
            is_the_one_tried = self._dump.named(f"torch.{callee.name}") is callee
            if is_the_one_tried or _is_compiled_operator(callee):
                return True
        return callee.is_deprecated or self._always_runs(callee, _is_deprecation, _HELPER_DEPTH)

    def is_stub(self, callee: DumpedObject) -> bool:
        return self._always_runs(callee, _is_removal, _HELPER_DEPTH)

    def _always_runs(self, callee: DumpedObject, test: StatementTest, depth: int) -> bool:
        """Tell whether every call of `callee` runs a statement that passes `test`."""
        if callee.kind == "class":
            steps = self._dump.constructors(callee)
            return any(self._always_runs(step, test, depth) for step in steps)
        for layer in self._dump.layers(callee):
            source = self._sources.file(layer.file)
            definition = self._sources.function_at(layer.file, layer.line)
            if not source or not definition:
                continue
            for statement in _certain_statements(definition.node.body):
                if test(statement, definition.path):
                    return True
                if depth == 0:
                    continue
                helper = self._called_function(statement, definition.node, source)
                if helper and self._always_runs(helper, test, depth - 1):
                    return True
        return False

    def _called_function(
        self, statement: ast.stmt, caller: FunctionNode, source: Source
    ) -> DumpedObject | None:
        """Return the Python function that `statement` does nothing but call, if there is one."""
        if not isinstance(statement, ast.Expr | ast.Return):
            return None
        if not isinstance(statement.value, ast.Call):
            return None
        path = dotted_parts(statement.value.func)
        parameters = {node.arg for node in ast.walk(caller.args) if isinstance(node, ast.arg)}
        if not path or path[0] in parameters:
            return None
        module, name = _origin(path[0], caller, source)
        called = self._dump.follow(self._dump.modules.get(module), [name, *path[1:]])
        return called if called and called.kind == "function" else None


def import_warns(source: Source) -> bool:
    """Tell whether every import of a module warns that it is deprecated."""
    return any(_is_deprecation(statement, "") for statement in _certain_statements(source.body))


def import_raises(source: Source) -> bool:
    return any(isinstance(statement, ast.Raise) for statement in source.body)


def _is_compiled_operator(callee: DumpedObject) -> bool:
    """Tell whether it is a tensor's method or a module's function, bound without pybind11."""
    if callee.kind != "builtin" or callee.pybind11_doc is not None:
        return False
    cls = callee.qualified_name.rpartition(".")[0]
    return not cls or "TensorBase" in cls or "VariableFunctions" in cls


def _origin(name: str, function: FunctionNode, source: Source) -> tuple[str, str]:
    """Return the module and the member that a name means in `function`, which may import it."""
    origin = source.module, name
    for statement in function.body:
        if isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                if (alias.asname or alias.name) == name:
                    origin = source.imported_module(statement), alias.name
    return origin


def _certain_statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield the calls, returns, raises and `if`s that run unless an earlier statement raises."""
    for statement in body:
        if isinstance(statement, ast.With):
            may_silence_warnings = "'ignore'" in ast.unparse(statement)
            if not may_silence_warnings:
                yield from _certain_statements(statement.body)
        elif isinstance(statement, ast.Expr | ast.Return | ast.Raise | ast.If):
            yield statement
        if _may_return(statement) and not _is_subclass_hook(statement):
            return


def _may_return(node: ast.AST) -> bool:
    if isinstance(node, ast.expr | FunctionNode | ast.ClassDef):
        return False
    if isinstance(node, ast.Return):
        return True
    return any(_may_return(child) for child in ast.iter_child_nodes(node))


def _is_subclass_hook(statement: ast.stmt) -> bool:
    """Tell whether it is the usual test for a tensor subclass that overrides the function."""
    return isinstance(statement, ast.If) and "has_torch_function" in ast.unparse(statement)


def _is_deprecation(statement: ast.stmt, function: str) -> bool:
    """Tell whether a statement of the function so named is sure to warn of a deprecation."""
    match statement:
        case ast.Expr(value=ast.Call(func=callee)):
            if dotted_parts(callee) not in (["warn"], ["warnings", "warn"]):
                return False
            text = f"{function} {ast.unparse(statement)}"
            # autograd.Function objects to being instantiated, and is not deprecated.
            return bool(_DEPRECATION.search(text)) and "instantiat" not in text
        case ast.If(body=body, orelse=orelse):
            return _branch_warns(orelse, function) and _branch_warns(body, function)
    return False


def _branch_warns(branch: list[ast.stmt], function: str) -> bool:
    return any(_is_deprecation(statement, function) for statement in _certain_statements(branch))


def _is_removal(statement: ast.stmt, function: str) -> bool:
    """Tell whether a statement of the function so named raises to say that it was removed."""
    if not isinstance(statement, ast.Raise):
        return False
    text = ast.unparse(statement)
    # A method that subclasses must write is no stub.
    is_abstract = "NotImplementedError" in text and "." in function
    return bool(_REMOVAL.search(text)) and not is_abstract
