"""Which names are torch's, whether they are written with its namespace or without."""

import re
from functools import cache

from migrate.cpp.model import presence
from migrate.cpp.stable.reading.recipes import TORCH_NAMESPACES, advice_for, recipes
from migrate.cpp.stable.reading.source import QualifiedName, Source
from migrate.project.unit import per_unit
from migrate.releases import index, stable
from migrate.releases.sets import NEWEST
from migrate.releases.tables import table

STABLE_NAMESPACES = (("torch", "stable"), ("torch", "headeronly"))
# `using namespace` is understood for these, by their canonical names, and blocks for any other.
KNOWN_NAMESPACES = ("", "cuda", "cuda::detail", "native")
_FACTORIES = ("arange", "linspace", "tensor", "scalar_tensor", "randint", "randperm")
_MACRO_PREFIXES = ("AT_", "ATEN_", "C10", "CAFFE", "TORCH_", "TH")


def is_stable(name: QualifiedName) -> bool:
    """Tell whether a name is written with a namespace of the stable ABI."""
    return name.parts[:2] in STABLE_NAMESPACES


def is_qualified_by_torch(name: QualifiedName) -> bool:
    """Tell whether a name is written with an unstable namespace of torch's."""
    return len(name.parts) > 1 and name.parts[0] in TORCH_NAMESPACES and not is_stable(name)


def canonical_name(source: Source, name: QualifiedName) -> str | None:
    """Return what a name is within torch's namespace, or None if it is not from there.

    That is `cuda::CUDAGuard` for `c10::cuda::CUDAGuard`, and for `CUDAGuard` after a `using`.
    """
    if is_qualified_by_torch(name):
        return "::".join(name.parts[1:])
    first, *rest = name.parts
    imports = _imports_in_sight(source)
    if not imports or is_declared_by_project(source, name):
        return None
    if imported := imports.get(first):
        return "::".join([imported, *rest])
    for key, namespace in imports.items():
        if not key.endswith("::"):
            continue
        candidate = namespace + "::".join(name.parts)
        if _is_surely_torchs(candidate):
            return candidate
    return None


def _is_surely_torchs(canonical: str) -> bool:
    """Tell whether `using namespace` makes a name torch's, whatever arguments it is called with.

    A function such as `max` is that only for a tensor, and is found by its argument.
    """
    if prefix := known_prefix(canonical):
        if "::" in prefix:  # no argument leads to an inner namespace
            return True
        return not all(recipe.takes_tensor_first for recipe in recipes().names[prefix])
    is_function = canonical.islower() and "::" not in canonical
    return advice_for(canonical) is not None and (not is_function or canonical in _FACTORIES)


def known_prefix(canonical: str) -> str | None:
    """Return a name, or else its class or enum, if it has a recipe. Return None if neither has."""
    for candidate in (canonical, canonical.rpartition("::")[0]):
        if candidate in recipes().names:
            return candidate
    return None


def is_imported_by_name(source: Source, name: str) -> bool:
    """Tell whether a file has a name from the like of `using at::Half;`."""
    return name in _imports_in_sight(source)


def is_declared_by_project(source: Source, name: QualifiedName) -> bool:
    """Tell whether the first part of a name is a variable, macro or the like of the project's."""
    first = name.parts[0]
    start = name.last - 2 * (len(name.parts) - 1)
    if source.macros_named(first.encode()) or first.encode() in source.parameters_at(start):
        return True
    if first in source.structure.template_parameters or _has_declaration(source, first):
        return True
    is_being_declared = bool(source.word_before(start)) and source.is_identifier(start - 1)
    return is_being_declared or source.variable(first, start) is not None


@per_unit
def _has_declaration(source: Source, name: str) -> bool:
    """Tell whether the related files have a function, a field, a type or a constant of a name."""
    return any(name in other.structure.declarations for other in source.related)


def using_statement(source: Source, name: QualifiedName) -> range | None:
    """Return the `using NAME;` or `using namespace NAME;` that a name is in, or None."""
    start = name.tokens.start - 1
    if source.word(start) == b"namespace":
        start -= 1
    if source.word(start) == b"using" and source.word(name.last + 1) == b";":
        return range(start, name.last + 2)
    return None


@per_unit
def _imports_in_sight(source: Source) -> dict[str, str]:
    """Map what `using` brings in from torch, in the related files, to its canonical name.

    A namespace has `::` at its end: `using namespace at::cuda;` gives "cuda::" for "cuda::".
    """
    imports = {}
    for other, using in source.mentions_of(b"using"):
        is_namespace = other.word(using + 1) == b"namespace"
        start = using + 2 if is_namespace else using + 1
        name = other.qualified_name(start)
        if name is None or name.parts[0] not in TORCH_NAMESPACES or is_stable(name):
            continue
        canonical = "::".join(name.parts[1:])
        if is_namespace and canonical in KNOWN_NAMESPACES:
            imports[f"{canonical}::"] = f"{canonical}::".removeprefix("::")
        elif not is_namespace and using_statement(other, name):
            imports[name.parts[-1]] = canonical
    return imports


def is_unstable_macro(name: str) -> bool:
    """Tell whether some torch has a macro, or another global name, that the stable ABI lacks."""
    if name in stable.names():
        return False
    if _global_names().fullmatch(name):
        return True
    return name.startswith(_MACRO_PREFIXES) and bool(presence.macro(name).present)


def is_name_for_data_ptr(source: Source, word: bytes) -> bool:
    """Tell whether a word is a macro like apex's DATA_PTR: `data_ptr`, or `data` on old torch."""
    bodies = {other.spelling(other.macro_body(line)) for other, line in source.macros_named(word)}
    return "data_ptr" in bodies and bodies <= {"data_ptr", "data"}


def is_tensor_method(name: str) -> bool:
    """Tell whether a tensor has a method of a name, to judge by its class in Python."""
    return NEWEST in index.name(f"torch.Tensor.{name}").present


@cache
def _global_names() -> re.Pattern[str]:
    return re.compile(table("stable_includes")["global_names"], re.VERBOSE)
