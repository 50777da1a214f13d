"""The calls of torch's extension builders, such as `CUDAExtension(...)`, and their arguments."""

import ast
from collections.abc import Collection

from migrate.py.model.binding import bind_values
from migrate.py.model.contributions import values_put_into
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.releases import index
from migrate.releases.sets import NEWEST

MODULE = "torch.utils.cpp_extension"
CUDA_EXTENSION = f"{MODULE}.CUDAExtension"
CPP_EXTENSION = f"{MODULE}.CppExtension"
LOAD_INLINE = f"{MODULE}.load_inline"
LOADERS = (f"{MODULE}.load", LOAD_INLINE)  # these compile at once, without a `setup()`
_BUILDERS = (CUDA_EXTENSION, CPP_EXTENSION, f"{MODULE}.SyclExtension", *LOADERS)


def builder_of(unit: PyUnit, call: ast.Call) -> str | None:
    """Return the dotted name of the builder that `call` may be of, or None if there is none.

    The callee may be a variable, as after `extension = CUDAExtension if cuda else CppExtension`.
    """
    names = {resolved_name(unit, call.func), *unit.names.meanings(call.func)}
    if None in names and isinstance(call.func, ast.Name):  # as after `kind, files = configure()`
        names.update(unit.names.qualified(value) for value in values_put_into(unit, call.func))
    for builder in _BUILDERS:
        if builder in names:
            return builder
    return None


def arguments_for(call: ast.Call, builder: str, parameters: Collection[str]) -> list[ast.expr]:
    """Return what a call passes for any of those parameters of a builder, by position or by name.

    A `*args` is taken for one argument, since a guess at its place is better than to miss it.
    """
    (signature,) = index.signatures(builder, NEWEST)
    by_position = bind_values(signature, call.args, keywords=[]).given
    arguments = [value for name, value in by_position.items() if name in parameters]
    return arguments + [keyword.value for keyword in call.keywords if keyword.arg in parameters]


def unpacked_dicts(call: ast.Call) -> list[ast.expr]:
    """Return the `options` of each `**options` in a call."""
    return [keyword.value for keyword in call.keywords if keyword.arg is None]
