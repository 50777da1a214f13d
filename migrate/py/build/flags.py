"""The values that reach torch's extension builders as compiler flags."""

import ast
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from migrate.project.unit import per_unit
from migrate.py.build.inline_sources import SourceLiteral, sources_of
from migrate.py.model.reach.conditions import guards_of_test
from migrate.py.model.reach.control_flow import enclosing_tests, reach
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name, uses_of
from migrate.py.model.values import contributing_nodes, possible_values, strings_in
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import last_name
from migrate.releases.reach import Reach
from migrate.releases.sets import EVERY
from migrate.releases.toolchains import CUDA, CXX

MODULE = "torch.utils.cpp_extension"
_LOADERS = (f"{MODULE}.load", f"{MODULE}.load_inline")
_BUILDERS = (*_LOADERS, *(f"{MODULE}.{kind}Extension" for kind in ("Cpp", "CUDA", "Sycl")))
_POSITIONS = {_LOADERS[0]: slice(2, 4), _LOADERS[1]: slice(5, 7)}
_FLAG_VARIABLE = re.compile(r"(?:C|CXX|CPP|NVCC_\w*)FLAGS")  # of the environment
_FLAG_KEYWORDS = ("extra_compile_args", "extra_cflags", "extra_cuda_cflags", None)


@per_unit
def flag_arguments(unit: PyUnit) -> dict[ast.AST, ast.Call | None]:
    """Each expression that a builder takes flags from, with the builder's call if that is seen."""
    found: dict[ast.AST, ast.Call | None] = {}
    for call in filter(_may_pass_flags, unit.nodes(ast.Call)):
        if (builder := _builder(unit, call.func)) or _takes_torchs_headers(unit, call):
            found |= dict.fromkeys(call.args[_POSITIONS.get(builder or "", slice(0))], call)
            found |= {k.value: call for k in call.keywords if k.arg in _FLAG_KEYWORDS}
    if b"cpp_extension" in unit.text:
        found |= dict.fromkeys(unit.attributes_named("extra_compile_args"))
    return found


def _may_pass_flags(call: ast.Call) -> bool:
    return len(call.args) > 2 or any(keyword.arg in _FLAG_KEYWORDS for keyword in call.keywords)


@per_unit
def flag_strings(unit: PyUnit) -> list[ast.Constant]:
    return strings_in(unit, *flag_arguments(unit))


def untraced_strings(unit: PyUnit) -> list[ast.Constant]:
    """The other texts of a file that builds with torch, which may become flags by an unseen way."""
    if not any(is_under(use.name, MODULE) for use in uses_of(unit)):
        return []
    given = [k.value for k in unit.nodes(ast.keyword) if k.arg and k.arg in _FLAG_KEYWORDS]
    traced = {*flag_strings(unit), *strings_in(unit, *given)}
    listed = [node for _, node in unit.strings if isinstance(unit.parent[node], ast.List)]
    variables = (node for text, node in unit.strings if _FLAG_VARIABLE.fullmatch(text))
    listed += strings_in(unit, *map(unit.statement_of, variables))
    return [
        node
        for node in listed
        if node not in traced and not isinstance(unit.parent[unit.parent[node]], ast.Compare)
    ]


@per_unit
def strings_for_torch(unit: PyUnit) -> set[ast.Constant]:
    """The flags of each extension, and of each `load` that may include torch's headers."""
    roots = (
        flags
        for flags, call in flag_arguments(unit).items()
        if not (call and _builder(unit, call.func) in _LOADERS and _is_free_of_torch(unit, call))
    )
    return set(strings_in(unit, *roots))


def gets_a_standard(unit: PyUnit, call: ast.Call | None) -> bool:
    """Whether torch adds its C++ standard to the flags of that build."""
    builder = call and _builder(unit, call.func)
    if call and (not builder or _is_free_of_torch(unit, call)):
        return False
    return builder in _LOADERS or _has_build_extension(unit)


def holes(unit: PyUnit, template: ast.Constant, prefix: str) -> Iterator[ast.expr]:
    """The expressions whose text is put into a string right after the pattern `prefix`."""
    text = str(template.value)
    match unit.parent[template]:
        case ast.JoinedStr(parts) if re.search(f"(?:{prefix})$", text):
            following = parts[parts.index(template) + 1 :][:1]
            yield from (part.value for part in following if isinstance(part, ast.FormattedValue))
        case ast.BinOp(left, ast.Add() | ast.Mod(), right) if left is template:
            if re.search(f"(?:{prefix})(?:$|%)", text):
                yield from right.elts if isinstance(right, ast.Tuple) else [right]
        case ast.Attribute(attr="format") as method if re.search(f"(?:{prefix})[{{]", text):
            if call := unit.call_of(method):
                yield from (*call.args, *(keyword.value for keyword in call.keywords))


def fillings(unit: PyUnit, hole: ast.expr) -> Iterator[tuple[ast.Constant, bool]]:
    """The constants that may fill a hole, each with whether it certainly does."""
    certain, pending = set[ast.expr](), [hole]
    for node in (value for item in pending for value in possible_values(unit, item, anywhere=True)):
        if node not in certain:
            certain.add(node)
            pending += _unwrapped(unit, node)
    for part in contributing_nodes(
        unit, [hole], lambda node: isinstance(node, ast.Compare | ast.Slice)
    ):
        if isinstance(part, ast.Constant):
            yield part, part in certain


def reach_of_flag(unit: PyUnit, flag: ast.Constant) -> Reach:
    """Without the releases on which a later assignment replaces it before it is read."""
    possible, certain = reach(unit, flag)
    match statement := unit.statement_of(flag):
        case ast.Assign([ast.Name(name) as first]):
            lines = (load.lineno for load in unit.names.loads_of(name, first))
            read = min((line for line in lines if line > statement.lineno), default=0)
            for later in (unit.parent[binding] for binding in unit.names.bindings(name, first)):
                if isinstance(later, ast.Assign) and first.lineno < (later.end_lineno or 0) < read:
                    tests = set(enclosing_tests(unit, later)) - set(enclosing_tests(unit, first))
                    avoided = (
                        guards_of_test(unit, test, not holds, frozenset()) for test, holds in tests
                    )
                    lost = EVERY.difference(*(guards.reach.possible for guards in avoided))
                    possible -= lost if tests else frozenset()
    return Reach(possible, certain & possible)


def _unwrapped(unit: PyUnit, node: ast.expr) -> list[ast.expr]:
    """What a loop's variable, a list or `str(x)` stands for. A loop that chooses hides it."""
    match node:
        case ast.List(items) | ast.Tuple(items) | ast.Call(ast.Name("str"), items):
            return items
        case ast.Name(name):
            loops = (unit.parent[binding] for binding in unit.names.bindings(name, node))
            return [
                loop.iter
                for loop in loops
                if isinstance(loop, ast.For | ast.comprehension)
                and not getattr(loop, "ifs", None)
                and not any(isinstance(inner, ast.If) for inner in ast.walk(loop))
            ]
    return []


def _builder(unit: PyUnit, function: ast.expr) -> str | None:
    """Also for a variable that may be one, as after `extension = CUDAExtension`."""
    meanings = {resolved_name(unit, function), *unit.names.meanings(function)}
    return min(meanings.intersection(_BUILDERS), default=None, key=str)


def _takes_torchs_headers(unit: PyUnit, call: ast.Call) -> bool:
    folders = [keyword.value for keyword in call.keywords if keyword.arg == "include_dirs"]
    calls = (node for node in contributing_nodes(unit, folders) if isinstance(node, ast.Call))
    return any(resolved_name(unit, inner.func) == f"{MODULE}.include_paths" for inner in calls)


@per_unit
def _has_build_extension(unit: PyUnit) -> bool:
    """Whether this file uses it, or, if it only describes extensions, the setup.py above it."""
    if any(use.start and is_under(use.name, f"{MODULE}.BuildExtension") for use in uses_of(unit)):
        return True
    if any(last_name(call.func) == "setup" for call in unit.nodes(ast.Call)):
        return False
    scripts = (folder / "setup.py" for folder in unit.context.path.parents)
    return b"BuildExtension" in next(filter(None, map(unit.context.text_of, scripts)), b"")


@per_unit
def _is_free_of_torch(unit: PyUnit, call: ast.Call) -> bool:
    """Whether each of its sources is found, and none includes one of torch's headers."""
    if any(k.arg == "no_implicit_headers" and getattr(k.value, "value", 0) for k in call.keywords):
        return all(
            isinstance(source, SourceLiteral)
            and not re.search(r'(torch|ATen|c10)/|include\s*"', source.value)
            for source in sources_of(unit, [call])
        )
    given = [*call.args[1:2], *(k.value for k in call.keywords if k.arg == "sources")]
    lists = [value for node in given for value in possible_values(unit, node, anywhere=True)]
    items = [item for value in lists for item in getattr(value, "elts", [value])]
    if not items or len(strings_in(unit, *given)) > sum(len(strings_in(unit, i)) for i in items):
        return False  # more are added later
    for item in items:
        texts = (str(string.value) for string in strings_in(unit, item))
        names = (PurePosixPath(text).name for text in texts if text.endswith((*CXX, *CUDA, ".c")))
        folder = unit.context.path.parent
        paths = [path for name in names for path in unit.context.files_like(folder, f"**/{name}")]
        if not paths or any(unit.context.includes_torch(path) for path in paths):
            return False
    return True
