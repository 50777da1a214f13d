"""The extensions that a Python file builds, and how to define a macro for one."""

import ast
import posixpath
import re
from functools import partial

from migrate.core.edit import Edit
from migrate.core.finding import Refusal
from migrate.core.lines import decode
from migrate.project.builds import ExtensionBuild
from migrate.project.index import index_root
from migrate.py.build.builders import (
    CPP_EXTENSION,
    CUDA_EXTENSION,
    LOAD_INLINE,
    LOADERS,
    arguments_for,
    builder_of,
    unpacked_dicts,
)
from migrate.py.build.source_lists import UNKNOWN, patterns_of
from migrate.py.editing.calls import quoted
from migrate.py.editing.imports.references import Reference, reference_to
from migrate.py.model.contributions import contributing_nodes, strings_in
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import possible_values
from migrate.py.syntax.tree import last_name, position
from migrate.releases.toolchains import CUDA, CXX

_SOURCE_SUFFIXES = (*CXX, *CUDA, ".c", ".mm", ".sycl", ".hip")
_PLAIN_EXTENSIONS = ("Extension", "Pybind11Extension")  # these take what CppExtension takes
_FLAG_PARAMETERS = ("extra_compile_args", "extra_cflags", "extra_cuda_cflags")
_FLAG_THAT_MATTERS = re.compile(
    r"-[DU]\w+(=[\w.]*)?|--(expt-[\w-]+|extended-lambda)|-fopenmp|-m(avx\w*|f16c|fma|arch=native)"
)
_TORCH_CUDA = '"torch_cuda"'
_INLINE = Refusal("load_inline is not ported: put its C++ in files, and build those with load")
_UNREAD_SOURCES = Refusal("its sources cannot be worked out without running the script; list them")
_UNREAD_OPTIONS = Refusal(
    "the target cannot be added to arguments that * or ** supplies; pass them by name"
)


def extension_builds(unit: PyUnit) -> list[ExtensionBuild]:
    """Return a build for each call of a builder. One in a loop stands for all that it makes."""
    builds = []
    for call in unit.nodes(ast.Call):
        builder = builder_of(unit, call)
        is_plain = builder is None and last_name(call.func) in _PLAIN_EXTENSIONS
        if builder or is_plain:
            build = _read_build(unit, call, builder or CPP_EXTENSION)
            if build.sources or not is_plain:
                builds.append(build)
    return builds


def _read_build(unit: PyUnit, call: ast.Call, builder: str) -> ExtensionBuild:
    """Read the sources, macros and flags of the extension that a call of `builder` makes."""
    sources, refusal = _sources(unit, call, builder)
    keywords = _keywords_for_macros(builder, sources)
    for keyword in keywords:
        passed_by_name = any(passed.arg == keyword for passed in call.keywords)
        if not passed_by_name and _may_be_unpacked(unit, call, keyword):
            refusal = refusal or _UNREAD_OPTIONS
    flags = _flags(unit, call, builder)
    everything = [str(string.value) for string in strings_in(unit, call)]
    macros = frozenset(re.findall(r"(?:^|[-/]D)(\w+)", "\n".join(everything), re.MULTILINE))
    define = partial(_define, unit, call, builder, keywords, [])
    name = _name(unit, call, builder)
    span = unit.span(call.func)
    build = ExtensionBuild(name, span, tuple(sources), refusal, macros, flags, define)
    if _links_torch_cuda(call, builder, sources, everything):
        return build
    build = build._replace(links_torch_cuda=False)
    is_built = reference_to(unit, "torch.backends.cuda.is_built", call.func)
    if builder != CPP_EXTENSION or is_built is None or _may_be_unpacked(unit, call, "libraries"):
        return build
    return build._replace(define_and_link=partial(_define_and_link, unit, call, is_built))


def _links_torch_cuda(call: ast.Call, builder: str, sources: list[str], strings: list[str]) -> bool:
    """Tell whether a build may link libtorch_cuda. `strings` are those that reach its call."""
    if builder == CUDA_EXTENSION or any(source.endswith(CUDA) for source in sources):
        return True
    if any("torch_cuda" in string for string in strings):
        return True
    return any(keyword.arg == "with_cuda" for keyword in call.keywords)


def _name(unit: PyUnit, call: ast.Call, builder: str) -> str:
    """Return an extension's name, with `*` for any part that cannot be worked out."""
    names = []
    for argument in arguments_for(call, builder, ["name"]):
        names += [name.replace(UNKNOWN, "*") for name in patterns_of(unit, argument)]
    if len(names) > 3:
        return f"{names[0]} and its like"
    return ", ".join(name for name in names if name.strip("*.")) or "an extension"


# Its sources.


def _sources(unit: PyUnit, call: ast.Call, builder: str) -> tuple[list[str], Refusal | None]:
    """Return the files that a build may compile, and why they may not be all."""
    if builder == LOAD_INLINE:
        return [], _INLINE
    patterns = []
    for argument in arguments_for(call, builder, ["sources"]):
        patterns += patterns_of(unit, argument)
    refusal = None if patterns else _UNREAD_SOURCES
    files: list[str] = []
    for pattern in patterns:
        name = posixpath.basename(pattern)
        if name.endswith(UNKNOWN):
            refusal = _UNREAD_SOURCES
        else:
            files += _files_matching(unit, pattern, is_loaded=builder in LOADERS)
    names = {posixpath.basename(file.replace("\\", "/")) for file in files}
    for pattern in patterns:
        name = posixpath.basename(pattern)
        has_wildcard = re.search(rf"[*?\[{UNKNOWN}]", name) is not None
        is_missing = name.endswith(_SOURCE_SUFFIXES) and not has_wildcard and name not in names
        if is_missing and refusal is None:
            refusal = Refusal(f"its source {name} is not there; fetch or generate it first")
    return sorted(set(files)), refusal


def _files_matching(unit: PyUnit, pattern: str, *, is_loaded: bool) -> list[str]:
    """Return the sources that match a pattern. What `load` names may count from any folder."""
    folder, name = posixpath.split(re.sub(r"\?|\[[^\]]*\]", "*", pattern))
    parts = ["**" if UNKNOWN in part else part for part in folder.split("/")]
    glob = posixpath.join("/".join(parts), name.replace(UNKNOWN, "*"))
    context = unit.context
    files = context.files_like(context.path.parent, glob)
    if not files and context.project and (is_loaded or UNKNOWN in folder):
        root = index_root(context.project, context.path.parent) or context.path.parent
        files = context.files_like(root, posixpath.join("**", glob.removeprefix("**/")))
    return [file for file in files if file.endswith(_SOURCE_SUFFIXES)]


# Its flags.


def _flags(unit: PyUnit, call: ast.Call, builder: str) -> tuple[str, ...]:
    """Return the flags that may matter to a compilation, with one for each of `define_macros`."""
    strings = strings_in(unit, *arguments_for(call, builder, _FLAG_PARAMETERS))
    flags = [str(string.value) for string in sorted(strings, key=position)]
    for node in contributing_nodes(unit, arguments_for(call, builder, ["define_macros"])):
        match node:
            case ast.Tuple([ast.Constant(str(name)), ast.Constant(None)]):
                flags.append(f"-D{name}")
            case ast.Tuple([ast.Constant(str(name)), ast.Constant(value)]):
                flags.append(f"-D{name}={value!s}")
    return tuple(flag for flag in dict.fromkeys(flags) if _FLAG_THAT_MATTERS.fullmatch(flag))


def _keywords_for_macros(builder: str, sources: list[str]) -> list[str]:
    """Return the parameters through which a macro reaches every compiler of a build."""
    if builder not in LOADERS:
        return ["define_macros"]
    if any(source.endswith(CUDA) for source in sources):
        return ["extra_cflags", "extra_cuda_cflags"]
    return ["extra_cflags"]


def _may_be_unpacked(unit: PyUnit, call: ast.Call, keyword: str) -> bool:
    """Tell whether a call may get a parameter from `*args` or `**options`."""
    if any(isinstance(argument, ast.Starred) for argument in call.args):
        return True
    for options in unpacked_dicts(call):
        values = possible_values(unit, options, anywhere=True)
        is_in_sight = all(
            isinstance(value, ast.Dict) or _is_call_of_dict(value) for value in values
        )
        if not is_in_sight or keyword.encode() in unit.text:
            return True
    return False


def _is_call_of_dict(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and last_name(node.func) == "dict" and not node.args


# Defining a macro.


def _define(
    unit: PyUnit,
    call: ast.Call,
    builder: str,
    keywords: list[str],
    other_arguments: list[str],
    macro: str,
    value: str,
) -> list[Edit]:
    """Return the edits that define a macro through some `keywords`, and add other arguments."""
    item = f'"-D{macro}={value}"' if builder in LOADERS else f'("{macro}", "{value}")'
    item = quoted(unit, item)
    edits = []
    new_arguments = []
    for keyword in keywords:
        if passed := arguments_for(call, builder, [keyword]):
            edits += _add_to_list(unit, passed[0], item)
        else:
            new_arguments.append(f"{keyword}=[{item}]")
    new_arguments += other_arguments
    if new_arguments:
        arguments: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
        edits += _append(unit, call, sorted(arguments, key=position), new_arguments)
    return edits


def _define_and_link(
    unit: PyUnit, call: ast.Call, is_built: Reference, macro: str, value: str
) -> list[Edit]:
    """Return the edits that define a macro for a CppExtension, and link any libtorch_cuda."""
    library = f"[{quoted(unit, _TORCH_CUDA)}] if {is_built.text}() else []"
    define = partial(_define, unit, call, CPP_EXTENSION, ["define_macros"])
    passed = [keyword.value for keyword in call.keywords if keyword.arg == "libraries"]
    if passed:
        edits = _add_to_list(unit, passed[0], f"*({library})") + define([], macro, value)
    else:
        edits = define([f"libraries={library}"], macro, value)
    return [*is_built.edits, *edits]


def _add_to_list(unit: PyUnit, passed: ast.expr, item: str) -> list[Edit]:
    """Return the edits after which an argument has one more item. A shared list stays as it is."""
    start, end = unit.span(passed)
    if isinstance(passed, ast.List) and passed.elts:
        return _append(unit, passed, list(passed.elts), [item])
    if isinstance(passed, ast.List):
        return [Edit.insert(start + 1, item.encode())]
    if isinstance(passed, ast.Constant) and passed.value is None:
        return [Edit(start, end, f"[{item}]".encode())]
    values = possible_values(unit, passed, anywhere=True)
    may_be_other = any(
        isinstance(value, ast.Tuple | ast.Constant) or _is_parameter(unit, value)
        for value in values
    )
    if isinstance(passed, ast.Name | ast.BinOp) and not may_be_other:
        return [Edit.insert(end, f" + [{item}]".encode())]
    old = decode(unit.source(passed))
    if not isinstance(passed, ast.Name | ast.Call | ast.Attribute | ast.Subscript | ast.Tuple):
        old = f"({old})"
    return [Edit(start, end, f"[*({old} or []), {item}]".encode())]


def _is_parameter(unit: PyUnit, value: ast.expr) -> bool:
    if not isinstance(value, ast.Name):
        return False
    return any(isinstance(binding, ast.arg) for binding in unit.names.bindings(value.id, value))


def _append(
    unit: PyUnit,
    brackets: ast.Call | ast.List,
    items: list[ast.expr | ast.keyword] | list[ast.expr],
    new: list[str],
) -> list[Edit]:
    """Add to the items of a call or a list: on lines of their own, if the last has its own."""
    lines = unit.lines
    close = unit.span(brackets).end - 1
    end = _end_of_item(unit, unit.span(items[-1]).end, close)
    starts = [unit.span(item).start for item in items]
    line_starters = [start for start in starts if lines.is_first(start)]
    if not line_starters:
        return [Edit.insert(end, "".join(f", {item}" for item in new).encode())]

    new_line = lines.newline(end) + lines.indent(line_starters[-1])
    text = b",".join(new_line + item.encode() for item in new)
    if lines.same_line(end, close):
        return [Edit.insert(end, b"," + text)]
    # The comma goes before any comment on the line, and the new items after it.
    has_comma = re.match(rb"\s*,", unit.text[end:close])
    if has_comma:
        return [Edit.insert(lines.end(end + has_comma.end()), text + b",")]
    if end == lines.end(end):
        return [Edit.insert(end, b"," + text)]
    return [Edit.insert(end, b","), Edit.insert(lines.end(end), text)]


def _end_of_item(unit: PyUnit, end: int, close: int) -> int:
    """Return the end of the last item, after any parentheses that only group it."""
    closing = re.match(rb"(?:(?:\s|#[^\r\n]*+)*+\))*", unit.text[end:close])
    assert closing
    return end + closing.end()
