"""How a file gets at the compatibility module, with an import where a maintainer would put it.

Throughout, `module` is the full dotted name of that module, such as `mypkg._torch_compat`. The
`origin` is the import of torch that the new import takes over from. The "sibling imports" are those
that the file has from the module's top-level package already.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from migrate.core.finding import Refusal
from migrate.project.surroundings import scripts_containing
from migrate.project.unit import per_unit
from migrate.py.editing.imports.edits import put_after, put_before
from migrate.py.editing.imports.references import Reference, is_bound_at, origin_of
from migrate.py.editing.imports.shipping import is_shipped
from migrate.py.model.graph.summary import Role
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.dotted import is_under, joined, prefixes
from migrate.py.syntax.tree import Import

_SPARE_NAME = "_torch_foreach"
_FINDING_SOURCES = (
    "inspect.getfile", "inspect.getmodule", "inspect.getsource", "inspect.getsourcefile",
)  # fmt: skip
_PREPARES_FOR_TORCH = re.compile(rb"\b(?:environ|putenv|filterwarnings|simplefilter)\b")
_LISTS_A_FOLDER = re.compile(rb"\b(?:iter_modules|walk_packages|listdir|scandir|iterdir|r?glob)\(")
_MAY_BE_OF_TORCH = re.compile(rb"foreach|torch|jit|script|\._")


@per_unit
def imports_of(unit: PyUnit, module: str) -> list[ast.alias]:
    """Return the imports that bind a variable to the module itself."""
    aliases = unit.nodes(ast.alias)
    return [alias for alias in aliases if unit.absolute(unit.names.imported(alias)) == module]


def reference_to_compat(
    unit: PyUnit, module: str, use: ast.expr, origin: ast.stmt | None = None
) -> Reference | Refusal:
    """Return the variable for the module at `use`, with the edit that imports it if need be."""
    for alias in imports_of(unit, module):
        if is_bound_at(unit, alias, use):
            return Reference(bound_name(alias), [])
    # A `torch` that comes from `import *` has no import of its own, so any other must do.
    origin = origin or origin_of(unit, use) or _first_import_above(unit, use)
    if origin is None:
        return Refusal("no import stands above the call, beside which the module's could go")
    return _new_import(unit, module, origin)


def compat_import_source(unit: PyUnit, module: str, statement: ast.stmt) -> Reference | Refusal:
    """Return how to write the module after `from`, in an import that replaces `statement`."""
    siblings = _sibling_imports(unit, module, statement)
    condition = _condition_for_import(unit, module, siblings)
    if isinstance(condition, Refusal):
        return condition
    package, _, last = module.rpartition(".")
    return Reference(joined(_as_the_file_writes(unit, package, siblings), last), [], condition)


def _first_import_above(unit: PyUnit, use: ast.expr) -> ast.stmt | None:
    for statement in unit.root.body:
        if isinstance(statement, Import) and statement.lineno < use.lineno:
            return statement
    return None


@per_unit
def _new_import(unit: PyUnit, module: str, origin: ast.stmt) -> Reference | Refusal:
    """Import the module: before the sibling imports, or else after the imports at `origin`."""
    siblings = _sibling_imports(unit, module, origin)
    condition = _condition_for_import(unit, module, siblings)
    if isinstance(condition, Refusal):
        return condition

    package, _, last = module.rpartition(".")
    variable = _free_variable(unit, module)
    code = f"import {last}"
    if variable != last:
        code = f"{code} as {variable}"
    if package:
        code = f"from {_as_the_file_writes(unit, package, siblings)} {code}"

    for sibling in siblings:
        # The module imports torch, which must still come after whatever prepares for that.
        before_origin = unit.text[unit.span(sibling).end : unit.span(origin).start]
        if not _PREPARES_FOR_TORCH.search(before_origin):
            return Reference(variable, [put_before(unit, sibling, code)], condition)
    edit = put_after(unit, _last_import_in_a_row(unit, origin), code)
    return Reference(variable, [edit], condition)


def _last_import_in_a_row(unit: PyUnit, first: ast.stmt) -> ast.stmt:
    block, index = unit.place_of(first)
    while index + 1 < len(block) and isinstance(block[index + 1], Import):
        index += 1
    return block[index]


def _free_variable(unit: PyUnit, module: str) -> str:
    """Return a variable for the module, with a name by which a later run finds its uses.

    It is never the common word `foreach` itself.
    """
    last = module.rpartition(".")[2]
    if re.search("foreach|compat", last) and last != "foreach" and _is_free(unit, last, module):
        return last
    variable = _SPARE_NAME
    number = 1
    while not _is_free(unit, variable, module):
        number += 1
        variable = f"{_SPARE_NAME}{number}"
    return variable


def _is_free(unit: PyUnit, variable: str, module: str) -> bool:
    """Tell whether the file uses a variable's name for nothing but the module."""
    names = unit.names
    if not set(names.every_binding(variable)) <= set(imports_of(unit, module)):
        return False
    return all(names.bindings(variable, load) for load in names.loads(variable))


def _sibling_imports(unit: PyUnit, module: str, origin: ast.stmt) -> list[Import]:
    """Return the sibling imports in `origin`'s block, up to the first code that may use torch."""
    if "." not in module:
        return []
    package = module.partition(".")[0]
    block, origin_index = unit.place_of(origin)
    siblings = []
    for index, statement in enumerate(block):
        if isinstance(statement, Import):
            if is_under(unit.absolute(unit.names.loaded(statement.names[0])), package):
                siblings.append(statement)
        elif index >= origin_index and _may_use_torch(unit, statement):
            break
    return siblings


def _may_use_torch(unit: PyUnit, statement: ast.stmt) -> bool:
    """Tell whether a statement may need the module, so that its import must come first."""
    match statement:
        case ast.Import() | ast.ImportFrom():
            return False
        case ast.Try(body, handlers, orelse, finalbody):
            inner = [*body, *orelse, *finalbody]
            for handler in handlers:
                inner += handler.body
            return any(_may_use_torch(unit, line) for line in inner)
        case ast.Expr() | ast.Assign() | ast.Pass():
            return bool(_MAY_BE_OF_TORCH.search(unit.source(statement)))
    return True


def _as_the_file_writes(unit: PyUnit, package: str, siblings: list[Import]) -> str:
    """Return a package's name: as a relative one, if that is what all the sibling imports use.

    Where the file has none, the package's other files decide.
    """
    relative = [other for other in siblings if isinstance(other, ast.ImportFrom) and other.level]
    if relative != siblings:
        return package
    if not siblings and not _must_import_relatively(unit, package.partition(".")[0]):
        return package
    parts = package.split(".")
    shared = 0  # how many leading parts it shares with this file's package
    for own_part, part in zip(unit.package, parts, strict=False):
        if own_part != part:
            break
        shared += 1
    if shared == 0:
        return package
    dots = "." * (len(unit.package) - shared + 1)
    return dots + ".".join(parts[shared:])


@per_unit
def _must_import_relatively(unit: PyUnit, package: str) -> bool:
    """Tell whether the file's package may be loaded under another name, as a plug-in is.

    It may if it has only relative imports of itself, or if some file imports it as a subpackage.
    """
    if unit.package[:1] != [package] or _may_run_alone(unit):
        return False
    top_folder = unit.context.path.parents[len(unit.package) - 1]
    has_relative_imports = any(statement.level for statement in unit.nodes(ast.ImportFrom))
    for imports in unit.modules.imports_with(package, below=top_folder):
        if any(is_under(name, package) for name in imports):
            return False
    if has_relative_imports:
        return True
    as_a_subpackage = f".{top_folder.parent.name}.{package}."
    for imports in unit.modules.imports_with(package):
        if any(as_a_subpackage in f".{name}." for name in imports):
            return True
    for imports in unit.modules.imports_with("from .", below=top_folder):
        if any(name.startswith(".") for name in imports):
            return True
    return False


def _condition_for_import(
    unit: PyUnit, module: str, siblings: list[Import]
) -> str | Refusal | None:
    """Return what must be so for the file to import the module, or None if it certainly can."""
    if lister := _lister_of_package(unit, module):
        return f"{lister.name}, which lists the package's modules, passes over the new one"
    if siblings:
        return None
    package = module.partition(".")[0]
    if is_under(unit.context.module_name, package):
        if _may_run_alone(unit):
            return f"this file is imported as part of {package}, and never run"
        return None
    if unit.context.path.name == "setup.py" or b"sys.path" in unit.text:
        return Refusal(f"{package} may not be importable where this file imports torch")
    if "." not in module:
        if is_shipped(unit, module):
            return None
        return f"{module}.py is installed with this file"
    if unit.modules.is_imported_by(package):
        return Refusal(
            f"{package} imports this file's package, so importing {module} could be circular"
        )
    if not _may_run_alone(unit) and _is_loaded_by_conftest(unit, package):
        return None
    return f"this file can import {package}, and that changes nothing for it"


@per_unit
def _lister_of_package(unit: PyUnit, module: str) -> Path | None:
    """Return a file that goes through the folder in which `module` is yet to be made, if any."""
    package = module.rpartition(".")[0]
    home = unit.modules.find(package) if package else None
    if home is None or unit.modules.find(module):
        return None
    text = unit.context.text_of(home)
    if _LISTS_A_FOLDER.search(text) and re.search(rb"__path__|__file__", text):
        return home
    for path, summary in unit.modules.summaries_with(f"{home.parent.name}.__path__"):
        if summary is None or _LISTS_A_FOLDER.search(unit.context.text_of(path)):
            return path
    return None


def _is_loaded_by_conftest(unit: PyUnit, package: str) -> bool:
    """Tell whether the file is in a package of tests whose conftest.py loads `package` first."""
    if not unit.package or unit.package[0] not in ("test", "tests"):
        return False
    for level in range(len(unit.package), 0, -1):  # outermost first, as pytest loads them
        conftest = unit.module("." * level + "conftest")
        if conftest is None:
            continue
        for module in _loaded_in_order(conftest, seen=set()):
            if is_under(module, package):
                return True
            if module == unit.context.module_name:
                return False
    return False


def _loaded_in_order(unit: PyUnit, seen: set[str]) -> Iterator[str]:
    """Yield the modules that importing a file always loads, also through the project's others."""
    for statement in unit.root.body:
        if not isinstance(statement, Import):
            continue
        for alias in statement.names:
            for module in prefixes(unit.absolute(unit.names.loaded(alias))):
                if module in seen:
                    continue
                seen.add(module)
                yield module
                if imported := unit.module(module):
                    yield from _loaded_in_order(imported, seen)


def _may_run_alone(unit: PyUnit) -> bool:
    """Tell whether a file in a package is a script, or is loaded without its package as one is."""
    has_relative_import = any(statement.level for statement in unit.nodes(ast.ImportFrom))
    if has_relative_import or unit.context.path.stem == "__init__":
        return False
    if b"__main__" in unit.text or unit.text.startswith(b"#!"):
        return True
    if unit.context.path.stem == "__main__":
        return True
    if any(_is_typical_of_a_script(unit, statement) for statement in unit.root.body):
        return True
    # A file that does something, and that nothing imports, is there to be run.
    acts = any(_is_a_call(statement) for statement in unit.root.body)
    return (acts and not unit.modules.users()) or _is_loaded_without_its_package(unit)


def _is_a_call(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)


def _is_typical_of_a_script(unit: PyUnit, statement: ast.stmt) -> bool:
    """Tell whether a top-level statement prints, loops or opens a `with`."""
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        return b"print" in unit.source(statement)
    return isinstance(statement, ast.For | ast.While | ast.With)


def _is_loaded_without_its_package(unit: PyUnit) -> bool:
    """Tell whether the file may be run, loaded or copied on its own.

    It may not if the project only imports it through its package, and nothing gets at its path.
    """
    path = unit.context.path
    if b"__file__" in unit.text or scripts_containing(unit.context, path.name.encode()):
        return True
    for _, summary in unit.modules.summaries_with(path.name):
        if summary is None or path.name in summary.strings:
            return True
    if any(unit.modules.mentions(function) for function in _FINDING_SOURCES):
        return True
    for user in unit.modules.users():
        is_handed_on = user.role is Role.VALUE and not user.member
        if is_handed_on or user.member in ("__file__", "__spec__", "__loader__"):
            return True
        is_by_bare_name = user.role is Role.IMPORT and is_under(user.name, path.stem)
        if is_by_bare_name and unit.modules.find(path.stem, importer=user.path) == path:
            return True
    return False
