"""The project's classes, and their bases, through any number of modules."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from migrate.project.unit import per_unit
from migrate.py.model.graph.resolving import Symbol
from migrate.py.model.graph.summary import OWN
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.syntax.tree import Function, dotted, root_of

_LONGEST_ANCESTRY = 50
_MOST_DESCENDANTS = 1000


class Class(NamedTuple):
    """A class of the project, in the file that defines it."""

    unit: PyUnit
    node: ast.ClassDef

    def method(self, name: str) -> Function | None:
        """Return the method of that name that the class itself defines, if it does."""
        for member in self.node.body:
            if isinstance(member, Function) and member.name == name:
                return member
        return None


class Ancestry(NamedTuple):
    """A class of the project and all that it derives from, nearest first."""

    classes: list[Class]  # those of the project, starting with the class itself
    foreign_bases: list[str]  # the dotted names of other packages' classes, such as torch's
    is_whole: bool  # False if some base is not known

    def method(self, name: str) -> Function | None:
        """Return the nearest method of that name that the project defines, if there is one."""
        for ancestor in self.classes:
            if method := ancestor.method(name):
                return method
        return None


def class_named(unit: PyUnit, name: ast.expr) -> Class | None:
    """Return the project's class that an expression certainly names, in any module."""
    root = root_of(name)
    if not isinstance(root, ast.Name):
        return None
    bindings = unit.names.bindings(root.id, root)
    if name is root and len(bindings) == 1 and isinstance(bindings[0], ast.ClassDef):
        return Class(unit, bindings[0])
    symbol = imported_class(unit, name)
    if symbol is None or symbol.module is None:
        return None
    return global_class(unit.modules.parsed(symbol.module), symbol.name)


def imported_class(unit: PyUnit, name: ast.expr) -> Symbol | None:
    """Return where the class is that an expression names through an import, from summaries."""
    root = root_of(name)
    if not isinstance(root, ast.Name):
        return None
    bindings = unit.names.bindings(root.id, root)
    imported = unit.names.qualified(name)
    if not bindings and unit.names.is_open:
        imported = OWN + dotted(name)
    symbol = unit.modules.definition(imported) if imported else None
    if symbol is None or symbol.module is None:
        return None
    summary = unit.modules.summary_of(symbol.module)
    if summary is None or symbol.name not in summary.classes:
        return None
    return symbol


def global_class(unit: PyUnit | None, name: str) -> Class | None:
    """Return a module's class of that name, if the module parses and binds the name only so."""
    match unit and unit.names.global_bindings(name):
        case [ast.ClassDef() as definition] if unit:
            return Class(unit, definition)
    return None


def ancestry_of(start: Class) -> Ancestry:
    """Return a class with its bases, depth first. That is Python's order, but for diamonds."""
    return _ancestry_of(start.unit, start.node)


@per_unit
def _ancestry_of(unit: PyUnit, definition: ast.ClassDef) -> Ancestry:
    """Walk a class's bases depth first, and sort them into the project's and other packages'."""
    classes: list[Class] = []
    foreign_bases = []
    is_whole = True
    pending: list[Class | str | None] = [Class(unit, definition)]
    while pending:
        ancestor = pending.pop()
        if ancestor is None or len(classes) == _LONGEST_ANCESTRY:
            is_whole = False
        elif isinstance(ancestor, str):
            foreign_bases.append(ancestor)
        elif ancestor not in classes:
            classes.append(ancestor)
            pending.extend(_base_named(ancestor.unit, base) for base in ancestor.node.bases[::-1])
    return Ancestry(classes, foreign_bases, is_whole)


def _base_named(unit: PyUnit, base: ast.expr) -> Class | str | None:
    """Return the project's class, or another package's dotted name; None if neither is certain."""
    if isinstance(base, ast.Subscript):  # such as Dataset[int]
        base = base.value
    if own := class_named(unit, base):
        return own
    name = resolved_name(unit, base)
    if name is None or unit.modules.is_of_the_project(name):
        return None
    return name


def is_super_call(node: ast.AST) -> bool:
    """Tell whether `node` is `super()`, with or without arguments."""
    match node:
        case ast.Call(ast.Name("super")):
            return True
    return False


def references_to(named: Class) -> list[tuple[PyUnit, ast.expr]]:
    """Return each expression that names the class, in any module."""
    return _references_to(named.unit, named.node)


@per_unit
def _references_to(unit: PyUnit, definition: ast.ClassDef) -> list[tuple[PyUnit, ast.expr]]:
    """Return each expression that names a class, with its file, in this module or another."""
    loads = unit.names.loads_of(definition.name, definition)
    references: list[tuple[PyUnit, ast.expr]] = [(unit, load) for load in loads]
    if unit.parent[definition] is not unit.root:
        return references
    for path in sorted({reader.path for reader in unit.modules.readers(definition.name)}):
        other = unit.modules.parsed(path)
        if other is None:
            continue
        for node in _possible_references(other, definition.name):
            named = class_named(other, node)
            is_of_this_file = named is not None and named.unit.context.path == unit.context.path
            if named and is_of_this_file and named.node.name == definition.name:
                references.append((other, node))
    return references


def _possible_references(unit: PyUnit, name: str) -> Iterator[ast.expr]:
    yield from unit.attributes_named(name)
    variables = {name}
    for alias in unit.nodes(ast.alias):
        if alias.asname and unit.modules.is_of_the_project(unit.names.imported(alias)):
            variables.add(alias.asname)
    for variable in sorted(variables):
        yield from unit.names.loads(variable)


@per_unit
def torch_bases_of(unit: PyUnit, definition: ast.ClassDef) -> list[str]:
    """Return the classes of torch that a class may derive from. It parses no other module."""
    found = set()
    pending = [definition]
    seen = set()
    while pending:
        current = pending.pop()
        seen.add(current)
        for base in current.bases:
            base = base.value if isinstance(base, ast.Subscript) else base
            bindings = unit.names.bindings(base.id, base) if isinstance(base, ast.Name) else []
            local = [binding for binding in bindings if isinstance(binding, ast.ClassDef)]
            pending.extend(binding for binding in local if binding not in seen)
            if name := resolved_name(unit, base):
                found |= unit.modules.torch_bases(name)
            elif not bindings and unit.names.is_open:
                found |= unit.modules.torch_bases(OWN + dotted(base))
    return sorted(found)


def descendants_of(start: Class) -> list[Class]:
    """Return the project's classes that derive from a class, at any depth."""
    descendants: list[Class] = []
    pending = [start]
    while pending and len(descendants) < _MOST_DESCENDANTS:
        for unit, reference in references_to(pending.pop()):
            user = unit.parent[reference]
            if isinstance(user, ast.Subscript):
                user = unit.parent[user]
            if isinstance(user, ast.ClassDef) and Class(unit, user) not in descendants:
                descendants.append(Class(unit, user))
                pending.append(Class(unit, user))
    return descendants


def is_named_in(owner: Class, member: str) -> bool:
    """Tell whether a class binds a member in its body, or assigns it in one of its methods."""
    unit, definition = owner
    for binding in unit.names.every_binding(member):
        if unit.names.scope_of(binding) is definition and not unit.names.is_declaration(binding):
            return True
    stores = [node for node in unit.attributes_named(member) if isinstance(node.ctx, ast.Store)]
    return any(unit.is_within(store, definition) for store in stores)
