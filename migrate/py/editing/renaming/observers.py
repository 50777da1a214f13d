"""Code that can tell an old name from its replacement, although it spells neither.

It is handed the function that was called, as an override of torch's functions or a pass over a
graph is. Or it asks an object for its class, or works on the text of the source.
"""

import ast
import re
from pathlib import Path

from migrate.core.types import TENSOR
from migrate.project.scripts import quoted_by_shells
from migrate.project.surroundings import scripts_containing
from migrate.project.unit import per_unit
from migrate.py.model.flow import holders_of
from migrate.py.model.graph.summary import Role, Summary
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Located
from migrate.releases.replacements import other_paths

_OVERRIDE = "__torch_function__"
_TENSOR_CLASSES = (TENSOR, "torch.nn.Parameter", "torch.nn.parameter.Parameter")
_WAYS_TO_A_GRAPH = ("torch.fx", "torch.export")
_ONLY_TRACEABLE = ("Proxy", "wrap")  # the members of torch.fx that only help code to be traced
_OPENS_A_FILE = re.compile(rb"\bopen\(|\.read_(?:text|bytes)\(")
_READS_ITSELF = re.compile(rb"open\(\s*__file__|\(__file__\)(?:\.resolve\(\))?\.(?:open|read_)")
_SOURCE_GETTERS = ("inspect.getsource", "inspect.getsourcelines")
# It takes the class of an object other than `self`, and does more than name, print or compare that.
_USES_A_CLASS = re.compile(
    rb"""
    (?: (?<![\w.{]) type \( (?!self\)) [\w.]+ \) | (?<!\bself) \.__class__ \b )
    (?! \.__\w*name__ | \.__module__ | [)}] | [ ] (?: is | in | not | [=!]= ) )
    """,
    re.VERBOSE,
)
_WAYS_TO_A_BASE = ("__base__", "__bases__", "__mro__", "mro")


@per_unit
def observer_of_calls(unit: PyUnit, old: str, new: str, keeps_arguments: bool) -> Path | None:
    """Return a file that may treat a call of `new` in another way than one of `old`, or None.

    It may test for a part of the old name, as in `"foreach" in function.__name__`. The public
    foreach functions are also named like single ops, and may take their arguments in other places.
    """
    last = old.rpartition(".")[2]
    longest_word = max(re.findall(r"[^\W_]+", last), key=len)
    suspects = [path for path, text in unit.modules.name_fragments(longest_word) if text in last]
    if is_under(new, "torch.foreach"):
        for path, summary in _summaries_with(unit, _OVERRIDE):
            reads_names = "__name__" in summary.attributes_read
            if _OVERRIDE in summary.methods and (reads_names or not keeps_arguments):
                suspects.append(path)
        for path, summary in _summaries_with(unit, ".target"):
            if new.rpartition(".")[2] in summary.name_fragments:
                suspects.append(path)
    for path in suspects:
        if not unit.modules.never_meets(path):
            return path
    return None


@per_unit
def observer_of_arguments(unit: PyUnit, function: str) -> Path | None:
    """Return a file that may be handed the arguments of torch's `function`, or None.

    That is a subclass of Tensor with a method of that name, any override of torch's functions, or
    any code that works on a graph.
    """
    last = function.rpartition(".")[2]
    suspects = []
    for override in (_OVERRIDE, "__torch_dispatch__"):
        for path, summary in _summaries_with(unit, override):
            if override in summary.methods or override in summary.attributes_stored:
                suspects.append(path)
    if is_under(function, TENSOR) and _has_a_tensor_class(unit):
        for path, summary in _summaries_with(unit, last):
            if last in summary.methods:
                suspects.append(path)
    for name in _WAYS_TO_A_GRAPH:
        for sighting in unit.modules.mentions(name, ignored=(Role.IMPORT, Role.ANNOTATION)):
            if sighting.role is not Role.IMPORT and sighting.member not in _ONLY_TRACEABLE:
                suspects.append(sighting.path)
    for path, summary in _summaries_with(unit, ".target"):
        if {"op", "target"} <= summary.attributes_read:  # as a backend of the compiler does
            suspects.append(path)
    for path in suspects:
        if not unit.modules.never_meets(path):
            return path
    return None


def _has_a_tensor_class(unit: PyUnit) -> bool:
    for name in _TENSOR_CLASSES:
        if any(sighting.role is Role.BASE for sighting in unit.modules.mentions(name)):
            return True
    return False


@per_unit
def reader_of_source(unit: PyUnit) -> Path | None:
    """Return a file that may get this file's text through `inspect` or `__file__`, or None.

    That is this file, one that it imports, or one that uses something of it as a value.
    """
    if _READS_ITSELF.search(unit.text):
        return unit.context.path
    for reader in unit.modules.readers("__file__"):
        if _OPENS_A_FILE.search(unit.context.text_of(reader.path)):
            return reader.path
    getters: set[Path] = set()
    for name in _SOURCE_GETTERS:
        getters.update(sighting.path for sighting in unit.modules.mentions(name))
    if not getters:
        return None
    neighbours = {unit.context.path, *unit.imported_modules}
    neighbours.update(user.path for user in unit.modules.users() if user.role is Role.VALUE)
    return min(getters & neighbours, default=None)


def script_that_needs(unit: PyUnit, node: Located) -> Path | None:
    """Return a script that edits all the Python files, and looks for the code at `node`."""
    project = unit.context.project
    root = unit.context.root
    if project is None or root is None:
        return None
    for script, text in quoted_by_shells(project, root):
        if text in unit.source(unit.statement_of(node)):
            return Path(script)
    return None


def observer_of_class(unit: PyUnit, use: ast.expr | ast.alias, old: str, new: str) -> Path | None:
    """Return a file that may get at the class `old` through an instance or a subclass, or None."""
    callees: list[ast.expr] = list(unit.names.readers(use)) if isinstance(use, ast.alias) else [use]
    for callee in callees:
        call = unit.call_of(callee)
        if call and _is_asked_for_class(unit, call):
            return unit.context.path
        is_only_entered = call is not None and isinstance(unit.parent[call], ast.withitem)
        is_an_instance = call is not None and _is_a_class(old) and not unit.is_decorator(call)
        if is_an_instance and not is_only_entered and (path := _file_that_rebuilds_objects(unit)):
            return path
    return _file_that_looks_at_base(unit, old) or _file_that_looks_at_module(unit, old, new)


def _is_a_class(name: str) -> bool:
    return name.endswith((".GradScaler", ".autocast"))


@per_unit
def _file_that_rebuilds_objects(unit: PyUnit) -> Path | None:
    """Return a file that may call the class of some object, and so may be handed any; or None."""
    for word in ("type(", ".__class__"):
        for path in scripts_containing(unit.context, word.encode()):
            is_a_rebuilder = _USES_A_CLASS.search(unit.context.text_of(Path(path)))
            if is_a_rebuilder and not unit.modules.is_out_of_reach_of(Path(path)):
                return Path(path)
    return None


def _is_asked_for_class(unit: PyUnit, value: ast.expr) -> bool:
    """Tell whether the file takes `type(x)` or `x.__class__` of a value, for more than its name."""
    if not unit.names.loads("type") and not unit.attributes_named("__class__"):
        return False
    for holder in holders_of(unit, value):
        parent = unit.parent[holder]
        match parent:
            case ast.Call(ast.Name("type")) | ast.Attribute(attr="__class__"):
                outer = unit.parent[parent]
                if not (isinstance(outer, ast.Attribute) and outer.attr == "__name__"):
                    return True
    return False


@per_unit
def _file_that_looks_at_base(unit: PyUnit, old: str) -> Path | None:
    """Return a file that derives a class from `old` and reads a class's bases, or None."""
    for name in (old, *other_paths(old)):
        for sighting in unit.modules.mentions(name):
            summary = unit.modules.summary_of(sighting.path) if sighting.role is Role.BASE else None
            if summary and not summary.attributes_read.isdisjoint(_WAYS_TO_A_BASE):
                return sighting.path
    return None


@per_unit
def _file_that_looks_at_module(unit: PyUnit, old: str, new: str) -> Path | None:
    """Return a file that may tell `old` by its module, as an unpickler's list of modules does."""
    if _is_a_class(old) and (path := _file_that_names_the_module(unit, old)):
        return path
    for path, summary in _summaries_with(unit, "__module__"):
        if "__module__" not in summary.attributes_read or unit.modules.never_meets(path):
            continue
        for name in (old, *other_paths(old)):
            module = name.rpartition(".")[0]
            if not is_under(new, module) and unit.modules.configurations_naming(module):
                return path
        for mention in summary.mentions:
            tells_apart = is_under(old, mention.name) and not is_under(new, mention.name)
            if mention.role is Role.STRING and tells_apart:
                return path
    return None


def _file_that_names_the_module(unit: PyUnit, old: str) -> Path | None:
    for name in (old, *other_paths(old)):
        for sighting in unit.modules.mentions(name.rpartition(".")[0]):
            if sighting.role is Role.STRING and not sighting.member:
                return sighting.path
    return None


@per_unit
def _summaries_with(unit: PyUnit, word: str) -> list[tuple[Path, Summary]]:
    """Return the summary of this file, and of each other module that parses and has `word`."""
    summaries = [(unit.context.path, unit.summary)]
    for path, summary in unit.modules.summaries_with(word):
        if summary is not None:
            summaries.append((path, summary))
    return summaries
