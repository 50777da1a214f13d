"""`async` as a name, as in `x.cuda(async=True)`. It has been a reserved word since Python 3.7."""

import ast
from collections.abc import Iterator

from migrate.core.edit import Edit, Span
from migrate.core.finding import Finding, Fix, Level
from migrate.core.version import TorchVersion
from migrate.py.editing.flattening import flattened
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Located, last_name

_OLD = "async"
_NEW = "non_blocking"
_RENAMED_IN = TorchVersion(0, 4)
_METHODS = ("cuda", "copy_", "type")  # those of tensors and storages that had the parameter
_PROBLEM = "async is a reserved word since Python 3.7, so this file cannot be imported"


def find(unit: PyUnit) -> Iterator[Finding]:
    if b"async" not in unit.text:
        return
    others: list[Located] = []
    for keyword in unit.nodes(ast.keyword):
        if keyword.arg != _OLD:
            continue
        if method := _method_of_torch(unit, keyword):
            span = _span_of_name(unit, keyword)
            fix = Fix.of([Edit(*span, _NEW.encode())], _RENAMED_IN, _doubt(unit, method))
            yield Finding(span, f"{_PROBLEM}; write {_NEW}=", fix, Level.ERROR, "argument")
        else:
            others.append(keyword)
    if b"torch" not in unit.text:  # then the word is some other library's business
        return

    others += [node for node in unit.nodes(ast.arg) if node.arg == _OLD]
    others += [node for node in unit.nodes(ast.Name) if node.id == _OLD]
    others += [node for node in unit.nodes(ast.FunctionDef) if node.name == _OLD]
    others += [node for node in unit.nodes(ast.alias) if _OLD in (node.name, node.asname)]
    others += unit.attributes_named(_OLD)
    for node in others:
        span = _span_of_name(unit, node)
        yield Finding(span, f"{_PROBLEM}; give it another name", None, Level.ERROR, "use")


def invariant(unit: PyUnit) -> object:
    """Return the module with both keywords as one."""

    def reduce(node: ast.AST) -> list[object] | None:
        if isinstance(node, ast.keyword) and node.arg in (_OLD, _NEW):
            return [_NEW, node.value]
        return None

    return flattened(unit, reduce)


def _method_of_torch(unit: PyUnit, keyword: ast.keyword) -> str | None:
    """Return the method that gets the keyword, if it is one for which torch renamed that."""
    call = unit.parent[keyword]
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Attribute):
        return None
    if any(other.arg == _NEW for other in call.keywords):
        return None
    method = last_name(call.func)
    return method if method in _METHODS else None


def _doubt(unit: PyUnit, method: str) -> str | None:
    """Return a condition if the project has a method of that name, which may take `async` too."""
    has_parameter = any(parameter.arg == _OLD for parameter in unit.nodes(ast.arg))
    takes_it = has_parameter or _OLD in unit.summary.strings
    if takes_it and method in unit.summary.methods:
        return f"the {method} that is called is not this file's own"
    for path, summary in unit.modules.summaries_with(_OLD):
        if summary and method in summary.methods:
            return f"the {method} that is called is not the one in {path.name}"
    return None


def _span_of_name(unit: PyUnit, node: Located) -> Span:
    """Return the place of the word in a node that it names."""
    start, end = unit.span(node)
    if isinstance(node, ast.Attribute):
        return Span(end - len(_OLD), end)
    start = unit.text.index(_OLD.encode(), start)
    return Span(start, start + len(_OLD))
