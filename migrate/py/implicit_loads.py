"""Submodules that a file uses and never imports, which a private import may have loaded for it."""

import ast

from migrate.py.names import is_under
from migrate.py.unit import PyUnit

# `import torch` loads all that is public under the first, and these of the others' submodules.
_WHOLE = frozenset({"autograd", "backends", "cuda", "nn", "ops", "optim", "_C"})
_LOADED = ("torch.utils.data", "torch.distributed.distributed_c10d", "torch.distributed.group")
_LOADED_ON_USE = ("torch._dynamo", "torch._inductor", "torch._export")


def unimported_module(unit: PyUnit, without: ast.AST, adding: str = "") -> str | None:
    """One that nothing would load once the import `without` gives way to that of `adding`."""
    names = unit.names
    aliases = (e for e in unit.nodes(ast.alias, "torch") if not names.is_within(e, without))
    imported = [adding, *_LOADED, *map(names.loaded, aliases)]
    for variable in sorted(names.spellings("torch")):
        for load in names.loads(variable):
            if "._" in (start := names.qualified(load) or "") or start.count(".") > 1:
                continue  # the import that bound it loaded that much
            parts = (names.qualified(names.outermost(load)) or "").split(".")
            module = ".".join(parts[:3])
            if len(parts) < 4 or parts[0] != "torch" or parts[1] in _WHOLE or not module.islower():
                continue
            is_lazy = any(is_under(module, each) for each in _LOADED_ON_USE)
            if not is_lazy and not any(is_under(each, module) for each in imported):
                return module
    return None
