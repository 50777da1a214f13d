"""Every place where a file refers to torch, or to another package: in code, strings and magics.

A name is borrowed if the file has it from torch without importing it from torch: through another
module of the project, as in `from .backend import nn`, or through `import *`.
"""

import ast
import builtins
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from migrate.core.edit import Span
from migrate.project.unit import per_unit
from migrate.py.model.graph.summary import COMPUTED, OWN, Role
from migrate.py.model.lookups import lookup_at
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.dotted import is_under, prefixes
from migrate.py.syntax.tree import members, position, root_of

_CHAIN = re.compile(rb"(?<![\w.])(\w+)((?:\.\w+)+)")


class Use(NamedTuple):
    """An import, or a whole chain such as `F.relu`, with the dotted name that it stands for."""

    node: ast.expr | ast.alias
    name: str
    start: str = ""  # the part of `name` that an import or an assignment has spelled already
    is_borrowed: bool = False

    def spelling(self, prefix: str) -> ast.expr | None:
        """Return the part of the chain that stands for `prefix`, or None if no part does."""
        node = self.node
        for _ in range(self.name.count(".") - prefix.count(".")):
            if not isinstance(node, ast.Attribute):
                return None
            node = node.value
        return node if isinstance(node, ast.expr) else None


class Borrowed(NamedTuple):
    """The shortest start of a chain that is torch's: the `backend.T` of `backend.T.nn.Linear`."""

    node: ast.expr
    name: str  # torch's name for it


def uses_of(unit: PyUnit, package: str = "torch") -> list[Use]:
    """Return the uses of a package in text order. It is named as the file imports it."""
    return _uses_of(unit, package)


@per_unit
def _uses_of(unit: PyUnit, package: str) -> list[Use]:
    """Return, in order, each import and use of a package, also through variables that alias it."""
    names = unit.names
    uses = []
    variables = set()
    for alias in unit.nodes(ast.alias):
        if is_under(names.loaded(alias), package):
            uses.append(Use(alias, names.loaded(alias)))
            variables.add(bound_name(alias))
        elif is_under(package, names.imported(alias)):
            variables.add(bound_name(alias))
    if package == "torch":
        variables.update(_variables_that_may_borrow(unit))

    pending = list(names.module_expressions)
    for variable in variables:
        pending.extend(names.loads(variable))
    while pending:
        chain = unit.outermost(pending.pop())
        if use := _use_at(unit, chain, package):
            uses.append(use)
        for target in names.variables_assigned(_with_getattr(unit, chain)):
            if target.id not in variables:
                variables.add(target.id)
                pending.extend(names.loads(target.id))
    return sorted(uses, key=lambda use: position(use.node))


def _use_at(unit: PyUnit, chain: ast.expr, package: str) -> Use | None:
    """Return the use of `package` that a chain such as `nn.Linear` is, or None if it is none."""
    start = unit.names.qualified(root_of(chain))
    if start and is_under(start + members(chain), package):
        return Use(chain, start + members(chain), start)
    if package != "torch":
        return None
    if borrowed := borrowed_start(unit, chain):  # another module of the project imported it
        rest = members(chain).removeprefix(members(borrowed.node))
        return Use(chain, borrowed.name + rest, borrowed.name, is_borrowed=True)
    return None


def _with_getattr(unit: PyUnit, chain: ast.expr) -> ast.expr:
    """Return the `getattr(chain, "name")` around `chain`, or else `chain` itself."""
    match unit.parent[chain]:
        case ast.Call(ast.Name("getattr"), [owner, *_]) as call if owner is chain:
            return call
    return chain


def _variables_that_may_borrow(unit: PyUnit) -> Iterator[str]:
    """Yield the variables that other modules of the project, or `import *`, may have bound."""
    names = unit.names
    yield "torch"
    for alias in unit.nodes(ast.alias):
        if unit.modules.is_of_the_project(names.imported(alias)):
            yield bound_name(alias)
    if names.is_open:
        for variable in names.read_variables:
            if not names.global_bindings(variable) and not hasattr(builtins, variable):
                yield variable


def resolved_name(unit: PyUnit, node: ast.expr) -> str | None:
    """Return the dotted name that `node` stands for, which is torch's own if it is borrowed."""
    borrowed = borrowed_start(unit, node)
    if borrowed is None:
        return unit.names.qualified(node)
    return borrowed.name + members(node).removeprefix(members(borrowed.node))


def borrowed_start(unit: PyUnit, chain: ast.expr) -> Borrowed | None:
    """Return the start of `chain` that is a borrowed name of torch, or None if it has none."""
    root = root_of(chain)
    start = unit.names.qualified(root)
    if start and is_under(start, "torch"):
        return None
    if isinstance(root, ast.Name) and unit.names.owner(root.id, root) is None:
        start = OWN + root.id
    if start is None:
        return None
    found = _first_name_of_torch(unit, start, members(chain))
    if found is None:
        return None
    name, length = found
    while members(chain).count(".") > length:
        assert isinstance(chain, ast.Attribute)
        chain = chain.value
    return Borrowed(chain, name)


@per_unit
def _first_name_of_torch(unit: PyUnit, start: str, rest: str) -> tuple[str, int] | None:
    """Return torch's name for the shortest start of `start + rest` that is torch's.

    With it comes the number of members of `rest` that this start takes.
    """
    if start == OWN + "torch":
        return "torch", 0
    if start.startswith(OWN):
        if not unit.names.is_open or hasattr(builtins, start.removeprefix(OWN)):
            return None
    elif start.endswith(".torch") and any(alias.name == start for alias in unit.nodes(ast.alias)):
        return None  # what `import horovod.torch as hvd` names is a module of that package
    elif _is_a_torch_from_elsewhere(unit, start):
        return "torch", 0
    elif not unit.modules.is_of_the_project(start):
        return None
    for length, part in enumerate(prefixes(rest)):
        found = unit.modules.definition(start + part)
        if found is None:
            continue  # it may be a package without an __init__.py
        if found.module is None and is_under(found.name, "torch"):
            return found.name, length
        if found.module is not None and found.name:
            break  # the project's own function or class
    return None


def _is_a_torch_from_elsewhere(unit: PyUnit, name: str) -> bool:
    """Tell whether `from module import torch` is to be taken for torch, though that is not seen.

    The module may load torch lazily. But `from horovod import torch as hvd` is no such import.
    """
    if not name.endswith(".torch"):
        return False
    if name.startswith(".") or unit.modules.is_of_the_project(name):
        return unit.modules.find(name) is None
    bindings = unit.names.global_bindings("torch")
    imports = [binding for binding in bindings if isinstance(binding, ast.alias)]
    return any(unit.names.imported(alias) == name for alias in imports)


def owner_and_name(unit: PyUnit, node: ast.AST) -> tuple[str, ast.expr] | None:
    """Return the owner's dotted name and the member's name, for the like of `hasattr(torch, n)`."""
    lookup = lookup_at(node)
    if lookup is None:
        return None
    owner = resolved_name(unit, lookup.owner)
    if owner is None:
        return None
    return owner, lookup.name


@per_unit
def named_in_strings(unit: PyUnit) -> list[tuple[str, ast.Constant]]:
    """Return the dotted names in `mock.patch("torch.a.b")` and `getattr(torch.a, "b")`."""
    found = []
    for text, string in unit.strings:
        parent = unit.parent[string]
        if text.startswith("torch.") and isinstance(parent, ast.Call | ast.keyword):
            found.append((text, string))
        elif lookup := owner_and_name(unit, parent):
            owner, name = lookup
            if name is string:
                found.append((f"{owner}.{text}", string))
    return found


class HiddenName(NamedTuple):
    name: str
    span: Span
    place: str  # completes "it is inside ..."


def hidden_names(unit: PyUnit) -> Iterator[HiddenName]:
    """Yield the names of torch in text that the tree does not cover, such as a magic."""
    for span, place in unit.hidden:
        for match in _CHAIN.finditer(unit.text, *span):
            start: str | None = match[1].decode()
            if start != "torch":
                start = unit.names.qualified_name(match[1].decode(), unit.root)
            if start and is_under(start, "torch"):
                yield HiddenName(start + match[2].decode(), Span(*match.span()), place)


@per_unit
def replaced_names(unit: PyUnit) -> set[str]:
    """Return the names of torch that this very file assigns, deletes or patches."""
    if not _may_replace_names(unit):
        return set()
    replaced = set()
    for name in unit.modules.own_targets(Role.STORE, Role.DELETE):
        if is_under(name, "torch") and not name.endswith(COMPUTED):
            replaced.add(name)
    return replaced


def patcher_of(unit: PyUnit, name: str) -> Path | None:
    """Return a file that may have put its own function in the place of torch's `name` by now.

    For a class, it is enough to replace the constructor. Of the project's tests, only this file and
    a conftest.py above it count.
    """
    here = unit.context.path
    for replaced in (name, f"{name}.__init__"):
        for sighting in unit.modules.replacements(replaced):
            path = sighting.path
            if sighting.role is not Role.STORE and unit.modules.summary_of(path) is not None:
                continue
            is_our_conftest = (
                path.stem == "conftest"
                and here.is_relative_to(path.parent)
                and unit.modules.is_a_test(here)
            )
            if path == here or is_our_conftest or not unit.modules.is_a_test(path):
                return path
    return None


def _may_replace_names(unit: PyUnit) -> bool:
    """Tell quickly whether the file's summary is worth making, to see what it replaces."""
    if re.search(rb"setattr|delattr|patch|modules|__dict__|vars\(|spy", unit.text):
        return True
    for use in uses_of(unit):
        if isinstance(use.node, ast.Attribute) and not isinstance(use.node.ctx, ast.Load):
            return True
    return False
