"""Whether a build compiles torch's headers, and whether torch gives it a C++ standard.

A "build" is a call of one of torch's builders, such as `CUDAExtension(...)` or `load(...)`.
"""

import ast
import re
from pathlib import PurePosixPath

from migrate.project.surroundings import includes_torch, uses_only_stable_headers
from migrate.project.unit import per_unit
from migrate.py.build.builders import LOAD_INLINE, LOADERS, MODULE, arguments_for, builder_of
from migrate.py.build.flags import flag_arguments
from migrate.py.build.inline_sources import SourceLiteral, sources_of
from migrate.py.model.contributions import strings_in
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import uses_of
from migrate.py.model.values import possible_values
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import last_name
from migrate.releases.toolchains import CUDA, CXX

_SOURCE_SUFFIXES = (*CXX, *CUDA, ".c")
# A header of torch, or one of the project's own, which may include it.
_MAY_INCLUDE_TORCH = re.compile(r'(torch|ATen|c10)/|include\s*"')


@per_unit
def flags_for_torch_headers(unit: PyUnit) -> set[ast.Constant]:
    """Return the flags of each extension, and of each `load` that may include torch's headers."""
    arguments = []
    for argument, call in flag_arguments(unit).items():
        if call and builder_of(unit, call) in LOADERS and _is_free_of_torch(unit, call):
            continue
        arguments.append(argument)
    return set(strings_in(unit, *arguments))


def gets_standard_from_torch(unit: PyUnit, call: ast.Call | None) -> bool:
    """Tell whether torch adds its C++ standard to a build's flags, and the build needs that one.

    `call` is the builder's call, or None for an extension whose call is not in sight.
    """
    if call is None:
        return _uses_build_extension(unit)
    builder = builder_of(unit, call)
    if builder is None or _is_free_of_torch(unit, call):
        return False
    return builder in LOADERS or _uses_build_extension(unit)


def needs_only_stable_headers(unit: PyUnit, flag: ast.Constant) -> bool:
    """Tell whether each build that gets a flag includes only the headers of the stable ABI."""
    calls = [
        call
        for argument, call in flag_arguments(unit).items()
        if flag in strings_in(unit, argument)
    ]
    for call in calls:
        if call and builder_of(unit, call) == LOAD_INLINE:
            return False
        if not uses_only_stable_headers(unit.context, source_files(unit, call)):
            return False
    return bool(calls)


@per_unit
def source_files(unit: PyUnit, call: ast.Call | None) -> list[str] | None:
    """Return the files that a builder's call may compile, or None unless all are in sight."""
    if call is None:
        return None
    paths = []
    for item in _listed_sources(unit, call):
        named = _files_named_in(unit, item)
        if not named:
            return None
        paths += named
    return paths or None


@per_unit
def _uses_build_extension(unit: PyUnit) -> bool:
    """Tell whether torch's `BuildExtension` compiles this file's extensions.

    If the file only describes extensions, that is up to the nearest setup.py above it.
    """
    for use in uses_of(unit):
        is_an_import = not use.start
        if not is_an_import and is_under(use.name, f"{MODULE}.BuildExtension"):
            return True
    if any(last_name(call.func) == "setup" for call in unit.nodes(ast.Call)):
        return False
    for folder in unit.context.path.parents:
        if script := unit.context.text_of(folder / "setup.py"):
            return b"BuildExtension" in script
    return False


@per_unit
def _is_free_of_torch(unit: PyUnit, call: ast.Call) -> bool:
    """Tell whether all the sources of a build are in sight, and none includes a header of torch."""
    if has_no_implicit_headers(call):
        for source in sources_of(unit, [call]):
            if not isinstance(source, SourceLiteral) or _MAY_INCLUDE_TORCH.search(source.value):
                return False
        return True
    paths = source_files(unit, call)
    return paths is not None and not any(includes_torch(unit.context, path) for path in paths)


def has_no_implicit_headers(call: ast.Call) -> bool:
    """Tell whether a `load_inline` is told not to put torch's header before its sources."""
    for keyword in call.keywords:
        if keyword.arg == "no_implicit_headers" and isinstance(keyword.value, ast.Constant):
            return bool(keyword.value.value)
    return False


def _listed_sources(unit: PyUnit, call: ast.Call) -> list[ast.expr]:
    """Return the expression for each source file of a build, or none if more are added later."""
    builder = builder_of(unit, call)
    arguments = arguments_for(call, builder, ["sources"]) if builder else []
    items = []
    for argument in arguments:
        for value in possible_values(unit, argument, anywhere=True):
            if isinstance(value, ast.List | ast.Tuple | ast.Set):
                items += value.elts
            else:
                items.append(value)
    # A string that goes into the list, but into none of its written items, is appended later.
    strings_in_items = sum(len(strings_in(unit, item)) for item in items)
    if len(strings_in(unit, *arguments)) > strings_in_items:
        return []
    return items


def _files_named_in(unit: PyUnit, item: ast.expr) -> list[str]:
    """Return the files under this file's folder that have the name of a source in `item`."""
    paths: list[str] = []
    for string in strings_in(unit, item):
        text = str(string.value)
        if text.endswith(_SOURCE_SUFFIXES):
            pattern = f"**/{PurePosixPath(text).name}"
            paths += unit.context.files_like(unit.context.path.parent, pattern)
    return paths
