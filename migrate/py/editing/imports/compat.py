"""Reaching the compatibility module from a use, with an import where a maintainer puts it."""

import ast
import re
from collections.abc import Iterator
from itertools import chain, count, takewhile

from migrate.core.finding import Refusal
from migrate.project.unit import per_unit
from migrate.py.editing.imports.edits import put_after, put_before
from migrate.py.editing.imports.references import Reference, is_bound_at, origin_of
from migrate.py.editing.shipping import is_shipped
from migrate.py.model.graph.summary import Role, Summary
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.dotted import is_under, prefixes
from migrate.py.syntax.tree import Import

_SPARE_NAME = "_torch_foreach"
_LOADING_BY_PATH = ("spec_from_file_location", "run_path", "SourceFileLoader")
_PREPARES = re.compile(rb"\b(?:environ|putenv|filterwarnings|simplefilter)\b")


@per_unit
def imports_of(unit: PyUnit, module: str) -> list[ast.alias]:
    return [
        alias
        for alias in unit.nodes(ast.alias)
        if unit.absolute(unit.names.imported(alias)) == module
    ]


def reference_to_compat(
    unit: PyUnit, module: str, use: ast.expr, origin: ast.stmt | None = None
) -> Reference | Refusal:
    """The compatibility module as it can be written at `use`."""
    for alias in imports_of(unit, module):
        if is_bound_at(unit, alias, use):
            return Reference(bound_name(alias), [])
    # A `torch` that comes from `import *` has no import of its own.
    above = (
        line for line in unit.root.body if isinstance(line, Import) and line.lineno < use.lineno
    )
    if origin := origin or origin_of(unit, use) or next(above, None):
        return _imported_beside(unit, module, origin)
    return Refusal("no import stands above the call, beside which the module's could go")


def compat_import_source(unit: PyUnit, module: str, statement: ast.stmt) -> Reference | Refusal:
    """The compatibility module as a `from` import in the place of `statement` names it."""
    own = _own_imports(unit, module, statement)
    if isinstance(condition := _condition(unit, module, own), Refusal):
        return condition
    package, dot, last = module.rpartition(".")
    package = _as_the_file_writes(unit, package, own)
    return Reference(package + dot * (not package.endswith(".")) + last, [], condition)


@per_unit
def _imported_beside(unit: PyUnit, module: str, origin: ast.stmt) -> Reference | Refusal:
    package, _, last = module.rpartition(".")
    name, own = _free_name(unit, last, imports_of(unit, module)), _own_imports(unit, module, origin)
    if isinstance(condition := _condition(unit, module, own), Refusal):
        return condition
    clause, package = (
        last if name == last else f"{last} as {name}",
        _as_the_file_writes(unit, package, own),
    )
    code = f"from {package} import {clause}" if package else f"import {clause}"
    block, at = unit.place_of(origin)
    *_, last_of_run = takewhile(lambda line: isinstance(line, Import), block[at:])
    # The module imports torch, which must still come after whatever prepares for that.
    start = unit.span(origin).start
    own = [line for line in own if not _PREPARES.search(unit.text, unit.span(line).end, start)]
    edit = put_before(unit, own[0], code) if own else put_after(unit, last_of_run, code)
    return Reference(name, [edit], condition)


def _own_imports(unit: PyUnit, module: str, origin: ast.stmt) -> list[Import]:
    """Those from the module's package, above the first code after `origin` that may use torch."""
    block, at = unit.place_of(origin)
    lines = [*block[:at], *takewhile(lambda line: not _may_need_it(unit, line), block[at:])]
    package = module.partition(".")[0] if "." in module else "?"
    imports = (line for line in lines if isinstance(line, Import))
    return [
        line
        for line in imports
        if is_under(unit.absolute(unit.names.loaded(line.names[0])), package)
    ]


def _condition(unit: PyUnit, module: str, own: list[Import]) -> str | Refusal | None:
    """What must hold for the file to import the module, unless the source shows that it can."""
    package, modules = module.partition(".")[0], unit.modules
    if own:
        return None
    if is_under(unit.context.module_name, package):
        return (
            f"this file is imported as part of {package}, and never run"
            if _may_run_alone(unit)
            else None
        )
    if unit.context.path.name == "setup.py" or b"sys.path" in unit.text:
        return Refusal(f"{package} may not be importable where this file imports torch")
    if "." not in module:
        return None if is_shipped(unit, module) else f"{module}.py is installed with this file"
    if modules.is_imported_by(package):
        return Refusal(
            f"{package} imports this file's package, so importing {module} could be circular"
        )
    if not _may_run_alone(unit) and _is_loaded_by_conftest(unit, package):
        return None
    return f"this file can import {package}, and that changes nothing for it"


def _is_loaded_by_conftest(unit: PyUnit, package: str) -> bool:
    """Whether the file is in a package of tests, whose conftest.py loads `package` before it."""
    if unit.package[:1] not in (["test"], ["tests"]):
        return False
    for level in range(len(unit.package), 0, -1):
        conftest = unit.module("." * level + "conftest")
        for module in _loaded_in_order(conftest, set()) if conftest else ():
            if is_under(module, package):
                return True
            if module == unit.context.module_name:
                return False
    return False


def _loaded_in_order(unit: PyUnit, seen: set[str]) -> Iterator[str]:
    """The modules that importing this one always loads, through those of the project too."""
    for alias in (a for line in unit.root.body if isinstance(line, Import) for a in line.names):
        for module in prefixes(unit.absolute(unit.names.loaded(alias))):
            if module not in seen:
                seen.add(module)
                yield module
                if other := unit.module(module):
                    yield from _loaded_in_order(other, seen)


def _may_run_alone(unit: PyUnit) -> bool:
    """Whether a file in a package is a script, or is imported by its bare name as a script does."""
    if any(statement.level for statement in unit.nodes(ast.ImportFrom)):
        return False
    is_running = any(
        isinstance(line, ast.For | ast.While | ast.With)
        or (
            isinstance(line, ast.Expr)
            and isinstance(line.value, ast.Call)
            and b"print" in unit.source(line)
        )
        for line in unit.root.body
    )
    stem = unit.context.path.stem
    is_main = b"__main__" in unit.text or unit.text.startswith(b"#!") or stem == "__main__"
    return is_main or is_running or _is_loaded_without_its_package(unit)


def _is_loaded_without_its_package(unit: PyUnit) -> bool:
    """Tell whether another module loads this file by its path, or imports it by its bare name."""
    path = unit.context.path
    for _, summary in unit.modules.summaries_with(path.name):
        if summary is None or (path.name in summary.strings and _loads_files(summary)):
            return True
    for user in unit.modules.users():
        is_by_bare_name = user.role is Role.IMPORT and is_under(user.name, path.stem)
        if is_by_bare_name and unit.modules.find(path.stem, importer=user.path) == path:
            return True
    return False


def _loads_files(summary: Summary) -> bool:
    return any(mention.name.endswith(_LOADING_BY_PATH) for mention in summary.mentions)


def _free_name(unit: PyUnit, last: str, imports: list[ast.alias]) -> str:
    """One by which a later run finds the uses. It is never the common word `foreach` itself."""
    names = unit.names
    preferred = [last] if re.search("foreach|compat", last) and last != "foreach" else []
    return next(
        name
        for name in chain(preferred, [_SPARE_NAME], (f"{_SPARE_NAME}{n}" for n in count(2)))
        if set(imports) >= set(names.every_binding(name))
        and all(names.bindings(name, load) for load in names.loads(name))
    )


def _may_need_it(unit: PyUnit, statement: ast.stmt) -> bool:
    if isinstance(statement, Import):
        return False
    if isinstance(statement, ast.Try):
        handlers = (handler.body for handler in statement.handlers)
        lines = chain(statement.body, *handlers, statement.orelse, statement.finalbody)
        return any(_may_need_it(unit, line) for line in lines)
    is_plain = isinstance(statement, ast.Expr | ast.Assign | ast.Pass)
    return not is_plain or bool(re.search(rb"foreach|torch|jit|script|\._", unit.source(statement)))


def _as_the_file_writes(unit: PyUnit, package: str, own: list[Import]) -> str:
    if not own or not all(isinstance(line, ast.ImportFrom) and line.level for line in own):
        return package
    here, there = unit.package, package.split(".")
    shared = max(n for n in range(len(there) + 1) if here[:n] == there[:n])
    return "." * (len(here) - shared + 1) + ".".join(there[shared:]) if shared else package
