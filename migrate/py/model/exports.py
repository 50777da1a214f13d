"""Whether anything besides a file's own code needs one of its imports."""

import ast
import re

from migrate.project.unit import per_unit
from migrate.py.graph.modules import escaped
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import uses_of
from migrate.py.model.values import attributes
from migrate.py.syntax.tree import is_under

_LONGEST_CODE_STRING = 200
# `import torch` loads what is public under these, or the first use of the name does.
_LOADED_WHOLE = frozenset(
    {"autograd", "backends", "cuda", "nn", "ops", "optim", "_C", "_dynamo", "_export", "_inductor"}
)
_LOADED = ("torch.utils.data", "torch.distributed.distributed_c10d", "torch.distributed.group")


def is_importable(unit: PyUnit, alias: ast.alias) -> bool:
    is_global = unit.names.owner(bound_name(alias), alias) is unit.root
    return is_global and not unit.is_notebook


def is_exported(unit: PyUnit, alias: ast.alias) -> bool:
    """Whether the file says that the name is for other modules."""
    if not is_importable(unit, alias):
        return False
    if unit.context.path.stem == "__init__" or alias.asname == alias.name:
        return True
    return bound_name(alias) in _listed_in_all(unit)


def must_stay_bound(unit: PyUnit, alias: ast.alias) -> bool:
    """Whether a string, a magic or another module of the project may read the name."""
    name = bound_name(alias)
    is_taken = is_importable(unit, alias) and unit.modules.is_taken(name)
    return is_taken or is_read_by_name(unit, name)


@per_unit
def is_read_by_name(unit: PyUnit, name: str) -> bool:
    """Whether a magic, a quoted annotation, a doctest or `eval` may read the variable."""
    word = rf"(?<![\w.]){re.escape(name)}(?!\w)"
    as_code = re.compile(rf"(?:[\w.\[\]()|]|[,|] | \|)*?{word}.*")
    runs_text = any(map(unit.names.loads, ("eval", "exec", "globals", "timeit")))
    for text, string in (pair for pair in unit.strings if name in pair[0]):
        if isinstance(unit.parent[string], ast.Expr):
            examples = "\n".join(re.findall(r"(?m)^\s*(?:>>>|\.\.\.) .*", text))
            if re.search(word, examples) and not re.search(rf"import .*{word}", examples):
                return True
        elif (
            re.search(word, text)
            if runs_text
            else len(text) < _LONGEST_CODE_STRING and as_code.fullmatch(text)
        ):
            return True
    return unit.is_hidden(name)


@per_unit
def looks_names_up(unit: PyUnit) -> bool:
    """Whether it reads variables by names that are not in sight, as in `eval(config.dtype)`."""
    calls = (unit.call_of(load) for name in ("eval", "globals") for load in unit.names.loads(name))
    return any(
        not isinstance(call.args[0], ast.Constant)
        if call.args
        else not isinstance(getattr(unit.parent[call], "slice", None), ast.Constant)
        for call in filter(None, calls)
    )


@per_unit
def is_looked_into(unit: PyUnit) -> bool:
    """Whether any code reads its globals by computed names, as in `getattr(models, name)`."""
    modules = unit.modules
    stem = escaped(modules.stem)
    searches = (
        ("getattr(", rb"""getattr\([\w.]*\b%s,\s*[^\s"']""" % stem),
        (".__dict__", rb"%s\.__dict__" % stem),
    )
    is_own = looks_names_up(unit) or b"sys.modules[__name__]" in unit.text
    return is_own or bool(stem and any(modules.others_with(*search) for search in searches))


def is_loaded_for_others(unit: PyUnit, alias: ast.alias) -> bool:
    """Whether code may reach the submodule of `import a.b` without an import of its own."""
    package, _, last = (module := alias.name).rpartition(".")
    if not package or (is_under(module, "torch") and module.split(".")[1] in _LOADED_WHOLE):
        return False
    if any(unit.names.qualified(chain) == module for chain in attributes(unit).get(last, ())):
        return True
    modules, name = unit.modules, re.escape(module.encode())
    return any(
        re.search(rb"(?m)^[^#\"'\n]*\b%s\.\w" % name, text)
        and not re.search(rb"(?:import|from)\s+%s\b" % name, text)
        for text in map(modules.text, modules.others_with(f"{module}."))
    )


def unimported_module(unit: PyUnit, without: ast.AST, adding: str = "") -> str | None:
    """A submodule in use that nothing would load if the import `without` became `adding`."""
    for module, imports in _used_submodules(unit).items():
        if not is_under(adding, module) and all(
            unit.is_within(alias, without) for alias in imports
        ):
            return module
    return None


@per_unit
def _used_submodules(unit: PyUnit) -> dict[str, list[ast.alias]]:
    """Those that `import torch` may not load, each with the imports that do."""
    modules, uses = set(), uses_of(unit)
    for use in (use for use in uses if use.start):
        parts = use.name.split(".")
        is_loaded = "._" in use.start or use.start.count(".") > 1  # by the import that bound it
        if len(parts) > 3 and parts[1] not in _LOADED_WHOLE and not is_loaded:
            modules.add(".".join(parts[:3]))
    return {
        module: [
            use.node
            for use in uses
            if isinstance(use.node, ast.alias) and is_under(use.name, module)
        ]
        for module in sorted(modules)
        if module.islower() and module not in _LOADED
    }


@per_unit
def _listed_in_all(unit: PyUnit) -> set[object]:
    holders = [*unit.names.global_bindings("__all__"), *unit.names.loads("__all__")]
    nodes = (node for holder in holders for node in ast.walk(unit.statement_of(holder)))
    return {node.value for node in nodes if isinstance(node, ast.Constant)}
