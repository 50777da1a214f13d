"""Submodules that a file uses and never imports, which a private import may have loaded for it."""

import ast

from migrate.py.names import is_under
from migrate.py.unit import PyUnit, per_unit

# `import torch` loads what is public under these, or the first use of the name does.
_WHOLE = frozenset(
    {"autograd", "backends", "cuda", "nn", "ops", "optim", "_C", "_dynamo", "_export", "_inductor"}
)
_LOADED = ("torch.utils.data", "torch.distributed.distributed_c10d", "torch.distributed.group")


def unimported_module(unit: PyUnit, without: ast.AST, adding: str = "") -> str | None:
    """One that nothing would load once the import `without` gives way to that of `adding`."""
    for module, imports in _used_modules(unit).items():
        others = (each for each in imports if not unit.names.is_within(each, without))
        if not is_under(adding, module) and next(others, None) is None:
            return module
    return None


@per_unit
def _used_modules(unit: PyUnit) -> dict[str, list[ast.alias]]:
    """Those that `import torch` may not load, each with the imports that do."""
    names, modules = unit.names, set()
    for load in (each for variable in names.spellings("torch") for each in names.loads(variable)):
        start = names.qualified(load) or ""
        parts = (names.qualified(names.outermost(load)) or "").split(".")
        is_loaded = "._" in start or start.count(".") > 1  # by the import that bound it
        if len(parts) > 3 and parts[0] == "torch" and parts[1] not in _WHOLE and not is_loaded:
            modules.add(".".join(parts[:3]))
    aliases = unit.nodes(ast.alias, "torch")
    return {
        module: [each for each in aliases if is_under(names.loaded(each), module)]
        for module in sorted(modules)
        if module.islower() and module not in _LOADED
    }
