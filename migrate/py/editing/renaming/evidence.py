"""Whether the project shows that a change to working code is harmless.

No list of the ways in which code can depend on a name is whole. So the question is turned round:
every mention of the old name in the project must be of a kind that is known to be harmless, under
any of its paths. Nothing may replace either name, or a module on the way to one, nor hand such a
module to code that we cannot follow. Anything else makes the fix unsafe. `observers.py` has the
ways to tell the two apart without naming either. A call that keeps its name and gets other
arguments needs the same evidence that torch's own function is what takes them.

A "doubt" is the condition of such a fix. It completes "If ...".
"""

import ast
from collections.abc import Iterable
from enum import Enum, auto
from pathlib import Path

from migrate.core.finding import Finding
from migrate.core.types import TENSOR
from migrate.project.unit import per_unit
from migrate.py.editing.renaming.fallbacks import doubt_about_handlers
from migrate.py.editing.renaming.observers import (
    observer_of_arguments,
    observer_of_calls,
    observer_of_class,
    reader_of_source,
    script_that_needs,
)
from migrate.py.model.exports import loaded_for_another_file
from migrate.py.model.graph.mentions import CHANGING_ROLES, Sighting
from migrate.py.model.graph.summary import COMPUTED, OWN, Role, Summary
from migrate.py.model.observed import observed_failures
from migrate.py.model.reach.control_flow import runs_at_import
from migrate.py.model.torchscript import may_be_scripted
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import borrowed_start, patcher_of
from migrate.py.syntax.dotted import is_under, prefixes
from migrate.py.syntax.tree import dotted, last_name, root_of
from migrate.releases.replacements import other_paths

# These go on meaning the same, whichever name another place calls.
_HARMLESS = (Role.IMPORT, Role.CALL, Role.ANNOTATION, Role.PROBE, Role.ALIAS, Role.BASE)
_OWNERS_OF_OPERATORS = ("torch", "torch.functional", "torch.nn.functional", TENSOR)


class Likeness(Enum):
    """How alike the objects under the old and the new name are."""

    DIFFERENT = auto()
    CALLS_THE_OLD = auto()  # the new function hands this call's arguments to the old one, unchanged
    SAME_OBJECT = auto()  # so no read can tell the two names apart


def doubt_about_place(unit: PyUnit, finding: Finding) -> str | None:
    """Return a doubt if any edit at a finding's place may be noticed. The engine asks for each fix.

    Something other than Python may take in the code there, or something may count on its failure.
    """
    node = unit.node_at(finding.span)
    if path := reader_of_source(unit) or script_that_needs(unit, node):
        return f"{_file(unit, path)}, which may read this source, need not find the old text"
    places = unit.names.readers(node) if isinstance(node, ast.alias) else [node]
    for place in places:
        if not runs_at_import(unit, place) and may_be_scripted(unit, place):
            return "TorchScript, which may compile this, takes the new code too"
    if finding.is_a_repair:
        return doubt_about_handlers(unit, [node, *places])
    return None


def doubt_about_renaming(
    unit: PyUnit, use: ast.expr | ast.alias, old: str, new: str, likeness: Likeness
) -> str | None:
    """Return what must hold for `use` to name `new` in place of `old`, or None if it is safe.

    `old` is a name of torch, or one of a compatibility module as this file imports it.
    """
    return (
        _doubt_about_names(unit, old, new, likeness)
        or _doubt_about_variable(unit, use)
        or _doubt_about_observers(unit, use, old, new, likeness)
    )


def doubt_about_arguments(unit: PyUnit, callee: ast.expr, function: str) -> str | None:
    """Return what must hold for a call of `function` to be given other arguments, or None.

    A method goes by the like of `torch.Tensor.add_`.
    """
    doubt = doubt_about_replacing(unit, [function, *other_paths(function)])
    if not doubt and not is_under(function, TENSOR):
        doubt = _doubt_about_handing_on(unit, function) or _doubt_about_variable(unit, callee)
        doubt = doubt or _doubt_about_borrowing(unit, callee)
        is_a_class = function.rpartition(".")[2][0].isupper()
        if is_a_class:  # whoever gets hold of it can replace its constructor
            doubt = doubt or _doubt_about_mentions(unit, function, (*_HARMLESS, Role.CLASS_TEST))
    return doubt or _doubt_about_overrides(unit, function)


def _doubt_about_overrides(unit: PyUnit, function: str) -> str | None:
    if path := observer_of_arguments(unit, function):
        return f"{_file(unit, path)}, which may be handed this call, takes the new one too"
    return None


def _doubt_about_borrowing(unit: PyUnit, callee: ast.expr) -> str | None:
    """Return a doubt if a chain goes through another module's variable, which may be set."""
    borrowed = borrowed_start(unit, callee)
    if borrowed and unit.modules.stores_attribute(last_name(borrowed.node)):
        return f"`{dotted(borrowed.node)}` is {borrowed.name}"
    return None


def doubt_about_repairing(unit: PyUnit, use: ast.expr | ast.alias, old: str) -> str | None:
    """Return a doubt if the project may make a use of `old` work, which torch refuses."""
    if path := patcher_of(unit, old):
        return f"this use need not see what {_file(unit, path)} puts in the place of {old}"
    if is_under(old, TENSOR) and not observed_failures(unit, use):
        for sighting in _replacements(unit, old):  # also by a name that is computed
            return _need_not_see(unit, sighting, old)
    if not is_under(old, TENSOR) and (doubt := _doubt_about_variable(unit, use)):
        return doubt
    if old.rpartition(".")[0] in _OWNERS_OF_OPERATORS:  # on an older torch, the call still works
        return _doubt_about_overrides(unit, old)
    return None


def doubt_about_class_tests(unit: PyUnit, old: str, new: str) -> str | None:
    """Return a doubt if the project tests for a class that is to give way to another one."""
    for sighting in unit.modules.mentions(old):
        if sighting.role is Role.CLASS_TEST and not sighting.member:
            return f"the test for {old} in {_file(unit, sighting.path)} may take any {new}"
    return None


def doubt_about_replacing(unit: PyUnit, names: Iterable[str]) -> str | None:
    """Return a doubt if the project replaces one of torch's `names`, or a module above one."""
    for name in names:
        for prefix in reversed(prefixes(name)):
            for sighting in _replacements(unit, prefix):
                return _need_not_see(unit, sighting, prefix)
    return None


def doubt_about_faking(unit: PyUnit, names: Iterable[str]) -> str | None:
    """Return a doubt if the project can make a check of torch's `names` give another answer.

    It can by replacing, supplying or deleting one. A test does that only to the code that it runs.
    """
    for name in names:
        for prefix in reversed(prefixes(name)):
            for sighting in _replacements(unit, prefix):
                if not unit.modules.is_out_of_reach_of(sighting.path):
                    return f"{_file(unit, sighting.path)} need not fake another torch for it"
    return None


@per_unit
def _doubt_about_names(unit: PyUnit, old: str, new: str, likeness: Likeness) -> str | None:
    """Return a doubt if the project patches, hands on or looks out for either name, or None."""
    doubt = _doubt_about_patching(unit, old, likeness) or doubt_about_replacing(unit, [new])
    doubt = doubt or _doubt_about_handing_on(unit, old) or _doubt_about_handing_on(unit, new)
    if doubt or likeness is Likeness.SAME_OBJECT:
        return doubt
    if doubt := doubt_about_replacing(unit, other_paths(old)):
        return doubt
    for name in (old, *other_paths(old)):
        if doubt := _doubt_about_mentions(unit, name, _HARMLESS):
            return doubt
    # What looks out for the new name would start to match. But an old class derives from the new.
    return _doubt_about_mentions(unit, new, (*_HARMLESS, Role.CLASS_TEST))


def _doubt_about_handing_on(unit: PyUnit, name: str) -> str | None:
    """Return a doubt if a module on the way to `name` gets to code that may do anything with it.

    torch and its large packages are handed on for many reasons. So for those, the file that does
    it, or one that it imports, must also have the means to get at `name`.
    """
    if not is_under(name, "torch"):
        return None
    for module in reversed(prefixes(name)[:-1]):
        is_the_owner = module == name.rpartition(".")[0] != "torch"
        words = set(name.removeprefix(f"{module}.").split("."))
        for path in _handers(unit, module):
            is_suspect = is_the_owner and not unit.modules.never_meets(path)
            if is_suspect or _may_get_at(unit, path, words):
                return f"what {_file(unit, path)} hands {module} to leaves {name} alone"
    return None


@per_unit
def _handers(unit: PyUnit, module: str) -> list[Path]:
    return unit.modules.handers(module)


def _may_get_at(unit: PyUnit, path: Path, attributes: set[str]) -> bool:
    """Tell whether a file, or one that it imports, has the means to follow a chain of attributes.

    It has if it sets one of them, or a computed one, or if it reads them all.
    """
    if unit.modules.is_out_of_reach_of(path):
        return False
    summary = unit.modules.summary_of(path) or Summary()
    modules = {path}
    for loaded in summary.imports:
        for module in (loaded, loaded.rpartition(".")[0]):
            if not module:
                continue
            if found := unit.modules.find(module, importer=path):
                modules.add(found)
    for module_path in modules:
        other = unit.modules.summary_of(module_path) or Summary()
        if not other.attributes_stored.isdisjoint({COMPUTED, *attributes}):
            return True
        if len(attributes) > 1 and attributes <= other.attributes_read:
            return True
    return False


def _doubt_about_observers(
    unit: PyUnit, use: ast.expr | ast.alias, old: str, new: str, likeness: Likeness
) -> str | None:
    """Return a doubt if some code can notice the change, although it spells neither name."""
    needed = loaded_for_another_file(unit, use) if isinstance(use, ast.alias) else None
    if needed:
        return f"{_file(unit, needed.path)} does not count on this import to load {needed.module}"
    if likeness is Likeness.SAME_OBJECT:
        return None
    keeps_arguments = likeness is Likeness.CALLS_THE_OLD
    if path := observer_of_calls(unit, old, new, keeps_arguments):
        return f"{_file(unit, path)}, which looks at the functions called, need not see this call"
    if path := observer_of_class(unit, use, old, new):
        return f"{_file(unit, path)} need not get {old} itself as the object's class"
    return None


def _doubt_about_patching(unit: PyUnit, old: str, likeness: Likeness) -> str | None:
    """Return a doubt if the project replaces the old name, or a module on the way to it."""
    owner, _, last = old.rpartition(".")
    if not is_under(old, "torch"):
        module = unit.modules.find(owner)
        if not module:
            return None
        for sighting in unit.modules.replacements_in(module, last):
            return _need_not_see(unit, sighting, old)
        return None
    for sighting in _replacements(unit, old):
        is_own_patch = sighting.path == unit.context.path and sighting.role is Role.STORE
        if not (is_own_patch and likeness is Likeness.CALLS_THE_OLD):  # which would still see it
            return _need_not_see(unit, sighting, old)
    return doubt_about_replacing(unit, [owner])


@per_unit
def _replacements(unit: PyUnit, name: str) -> list[Sighting]:
    return unit.modules.replacements(name)


def _doubt_about_mentions(unit: PyUnit, name: str, harmless: tuple[Role, ...]) -> str | None:
    """Return a doubt if some file does anything with `name` that is not known to be harmless."""
    for sighting in unit.modules.mentions(name, ignored=(*harmless, Role.STORE)):
        if _is_harmless_use_of_member(sighting):
            continue
        if sighting.role in CHANGING_ROLES or not unit.modules.never_meets(sighting.path):
            return _need_not_match(unit, sighting, name)
    for path in unit.modules.configurations_naming(name):
        return f"this use need not match the string in {path.name} that names {name}"
    return None


def _is_harmless_use_of_member(sighting: Sighting) -> bool:
    """Tell whether a mention is like `Scaler.__init__(self)`, and not like `function.__name__`."""
    if sighting.member == "__init__":
        return sighting.role in _HARMLESS
    return bool(sighting.member) and sighting.role in (Role.IMPORT, Role.ANNOTATION, Role.PROBE)


def _doubt_about_variable(unit: PyUnit, use: ast.expr | ast.alias) -> str | None:
    """Return a condition if another module replaces the global through which `use` gets torch."""
    if isinstance(use, ast.alias):
        variable = use.asname or use.name
    else:
        root = root_of(use.func if isinstance(use, ast.Call) else use)
        if not isinstance(root, ast.Name):
            return None
        variable = root.id
    if unit.names.owner(variable, use) is not unit.root:
        return None
    for sighting in unit.modules.patchers(variable):
        return _need_not_see(unit, sighting, f"this file's {variable}")
    set_by_name = _globals_set_by_name(unit)
    if variable in set_by_name or (COMPUTED in set_by_name and variable != "torch"):
        return f"this file does not replace {variable} through globals()"
    return None


@per_unit
def _globals_set_by_name(unit: PyUnit) -> set[str]:
    """Return the globals that the file sets through `globals()`, with COMPUTED for any unknown."""
    stores = [mention.name for mention in unit.summary.mentions if mention.role is Role.STORE]
    return {name.removeprefix(OWN) for name in stores if name.startswith(OWN)}


def _need_not_see(unit: PyUnit, sighting: Sighting, name: str) -> str:
    file = _file(unit, sighting.path)
    if sighting.role is Role.UNKNOWN:
        return f"{file} does not replace {name}, as it seems able to"
    return f"this use need not see what {file} puts in the place of {name}"


def _need_not_match(unit: PyUnit, sighting: Sighting, name: str) -> str:
    file = _file(unit, sighting.path)
    if sighting.member and sighting.role in CHANGING_ROLES:
        return f"this use need not see what {file} does to {name}.{sighting.member}"
    if sighting.role is Role.STRING:
        return f"this use need not match the string in {file} that names {name}"
    return f"this use need not match the {name} that {file} does more with than call"


def _file(unit: PyUnit, path: Path) -> str:
    """Return how a message names a file."""
    if path == unit.context.path:
        return "this file"
    if path.suffix in (".py", ".ipynb") and unit.modules.summary_of(path) is None:
        return f"{path.name}, which does not parse,"
    return path.name
