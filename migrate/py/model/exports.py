"""Whether anything besides a file's own code needs one of its imports."""

import ast
import re
from pathlib import Path
from typing import NamedTuple

from migrate.project.surroundings import shell_scripts_containing
from migrate.project.unit import per_unit
from migrate.py.model.graph.summary import Role, Summary
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import uses_of
from migrate.py.syntax.dotted import is_under

_LONGEST_CODE_STRING = 200
_RUNNING_TEXT = ("eval", "exec", "globals", "timeit")
_DOCTEST_LINE = re.compile(r"(?m)^\s*(?:>>>|\.\.\.) .*")
# `import torch` loads what is public under these, or the first use of the name does.
_LOADED_WHOLE = frozenset(
    {"autograd", "backends", "cuda", "nn", "ops", "optim", "_C", "_dynamo", "_export", "_inductor"}
)
_LOADED = ("torch.utils.data", "torch.distributed.distributed_c10d", "torch.distributed.group")
_LOADED_BY_THE_COMPILER = ("torch.fx", "torch.utils", "torch.distributed", "torch._functorch")


def is_global(unit: PyUnit, alias: ast.alias) -> bool:
    return unit.names.owner(bound_name(alias), alias) is unit.root


def is_importable(unit: PyUnit, alias: ast.alias) -> bool:
    """Tell whether another module could import, from this one, the name that `alias` binds."""
    return is_global(unit, alias) and not unit.is_notebook


def is_exported(unit: PyUnit, alias: ast.alias) -> bool:
    """Tell whether the file says that an imported name is for other modules.

    It does so by being an `__init__.py`, by `import a as a`, or in `__all__`.
    """
    if not is_importable(unit, alias):
        return False
    if unit.context.path.stem == "__init__" or alias.asname == alias.name:
        return True
    return bound_name(alias) in _listed_in_all(unit)


def must_stay_bound(unit: PyUnit, alias: ast.alias) -> bool:
    """Tell whether a string, a magic, or another file of the project may read an imported name."""
    name = bound_name(alias)
    if is_global(unit, alias) and (unit.modules.readers(name) or _is_in_a_script(unit, name)):
        return True
    return is_read_by_name(unit, name)


def _is_in_a_script(unit: PyUnit, variable: str) -> bool:
    """Tell whether a shell script or a configuration has `module.variable`, or imports that."""
    module = unit.context.module_name.rpartition(".")[2]
    mention = re.compile(
        rf"\b{re.escape(module)}(?:[.:]| import [\w, ]{{0,500}}?)\b{variable}\b".encode()
    )
    scripts = shell_scripts_containing(unit.context, variable.encode())
    return any(mention.search(unit.context.text_of(Path(script))) for script in scripts)


def is_read_anywhere(unit: PyUnit, alias: ast.alias) -> bool:
    """Tell whether this file, or anything else, may read the variable that an import binds."""
    return (
        bool(unit.names.readers(alias)) or is_exported(unit, alias) or must_stay_bound(unit, alias)
    )


@per_unit
def is_read_by_name(unit: PyUnit, variable: str) -> bool:
    """Tell whether a magic, a quoted annotation, a doctest or `eval` may read the variable."""
    word = rf"(?<![\w.]){re.escape(variable)}(?!\w)"
    # Such as "Optional[autocast]" or "int | autocast", and not a sentence.
    annotation = re.compile(rf"(?:[\w.\[\]()|]|[,|] | \|)*?{word}.*")
    runs_text = any(unit.names.loads(function) for function in _RUNNING_TEXT)
    for text, string in unit.strings:
        if variable not in text:
            continue
        if isinstance(unit.parent[string], ast.Expr):
            examples = "\n".join(_DOCTEST_LINE.findall(text))
            if re.search(word, examples) and not re.search(rf"import .*{word}", examples):
                return True
        elif runs_text:
            if re.search(word, text):
                return True
        elif len(text) < _LONGEST_CODE_STRING and annotation.fullmatch(text):
            return True
    return unit.is_hidden(variable)


@per_unit
def looks_names_up(unit: PyUnit) -> bool:
    """Tell whether the file reads variables by names that are not in sight: `eval(cfg.dtype)`."""
    for load in (
        *unit.names.loads("eval"),
        *unit.names.loads("globals"),
        *unit.names.loads("locals"),
    ):
        call = unit.call_of(load)
        if call is None:
            continue
        parent = unit.parent[call]
        if call.args:
            name = call.args[0]
        elif isinstance(parent, ast.Subscript):
            name = parent.slice
        else:
            return True
        if not isinstance(name, ast.Constant):
            return True
    return False


@per_unit
def is_looked_into(unit: PyUnit) -> bool:
    """Tell whether any code reads the file's globals by computed names: `getattr(models, name)`."""
    if looks_names_up(unit) or b"sys.modules[__name__]" in unit.text:
        return True
    return unit.modules.is_looked_into()


def is_loaded_for_others(unit: PyUnit, alias: ast.alias) -> bool:
    """Tell whether some code reaches the submodule of `import a.b` without an import of its own."""
    module = alias.name
    package, _, last = module.rpartition(".")
    if not package:
        return False
    if is_under(module, "torch") and module.split(".")[1] in _LOADED_WHOLE:
        return False
    if any(unit.names.qualified(chain) == module for chain in unit.attributes_named(last)):
        return True
    for sighting in unit.modules.mentions(module):
        if sighting.path == unit.context.path or sighting.role in (Role.STRING, Role.IMPORT):
            continue
        summary = unit.modules.summary_of(sighting.path)
        if summary is None or (sighting.member and not _imports(summary, module)):
            return True
    return False


def _imports(summary: Summary, module: str) -> bool:
    return any(is_under(loaded, module) for loaded in summary.imports)


def unimported_module(unit: PyUnit, without: ast.AST, adding: str = "") -> str | None:
    """Return a submodule in use that nothing would load if the import `without` became `adding`."""
    for module, imports in _used_submodules(unit).items():
        would_lose_all = all(unit.is_within(alias, without) for alias in imports)
        if would_lose_all and not is_under(adding, module):
            return module
    return None


@per_unit
def _used_submodules(unit: PyUnit) -> dict[str, list[ast.alias]]:
    """Return the submodules in use that `import torch` may not load, with the imports that do."""
    modules = set()
    for use in uses_of(unit):
        # The import that bound such a variable has loaded its module.
        is_loaded = "._" in use.start or use.start.count(".") > 1
        if not use.start or is_loaded:
            continue
        if module := _submodule_to_import(use.name):
            modules.add(module)
    imports: dict[str, list[ast.alias]] = {}
    for module in sorted(modules):
        imports[module] = []
        for use in uses_of(unit):
            if isinstance(use.node, ast.alias) and is_under(use.name, module):
                imports[module].append(use.node)
    return imports


def _submodule_to_import(name: str) -> str | None:
    """Return the module that a name of torch is in, if `import torch` may not load that."""
    parts = name.split(".")
    if len(parts) < 4 or parts[0] != "torch" or parts[1] in _LOADED_WHOLE:
        return None
    module = ".".join(parts[:3])
    return module if module.islower() and module not in _LOADED else None


class Unimported(NamedTuple):
    """A submodule of torch that a file uses, and does not import."""

    path: Path
    module: str


def loaded_for_another_file(unit: PyUnit, alias: ast.alias) -> Unimported | None:
    """Return what another file may get only because `alias` imports torch's compiler.

    That import loads much of torch, and the public names put it off until they are called.
    """
    if not is_global(unit, alias) or not is_under(unit.names.loaded(alias), "torch._dynamo"):
        return None
    return _first_unimported(unit)


@per_unit
def _first_unimported(unit: PyUnit) -> Unimported | None:
    """Return a file that uses, unimported, a module which torch's compiler loads; or None."""
    for package in _LOADED_BY_THE_COMPILER:
        for path, summary in unit.modules.summaries_with(f"{package}."):
            if summary is None or _imports(summary, "torch._dynamo"):
                continue
            for mention in summary.mentions:
                is_there = mention.role in (Role.IMPORT, Role.STRING, Role.PROBE)
                if is_there or not is_under(mention.name, package):
                    continue
                module = _submodule_to_import(mention.name)
                if module and not _imports(summary, module) and not unit.modules.never_meets(path):
                    return Unimported(path, module)
    return None


@per_unit
def _listed_in_all(unit: PyUnit) -> set[object]:
    """Return the constants in each statement that sets or changes `__all__`."""
    listed: set[object] = set()
    for holder in (*unit.names.global_bindings("__all__"), *unit.names.loads("__all__")):
        for node in ast.walk(unit.statement_of(holder)):
            if isinstance(node, ast.Constant):
                listed.add(node.value)
    return listed
