"""The places where a file uses a member of one of torch's classes, other than a tensor's.

That is through `self` or `super()` in a subclass, through the name of a base, or on an object whose
class is known. Finding a place is cheap, and parses no other module. So a rule first asks the index
whether the member has changed, and only then whether the place is certain.
"""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.types import TENSOR
from migrate.project.unit import per_unit
from migrate.py.editing.receivers import EMPTY_BASES
from migrate.py.model.classes import (
    Class,
    ancestry_of,
    class_named,
    descendants_of,
    is_named_in,
    is_super_call,
    references_to,
    torch_bases_of,
)
from migrate.py.model.graph.summary import Role
from migrate.py.model.types.questions import is_known_from_a_run, is_tensor, types_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import uses_of
from migrate.py.model.values import possible_values
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Function, dotted, last_name
from migrate.releases import index
from migrate.releases.sets import NEWEST


class MemberUse(NamedTuple):
    """An expression `owner.member` whose member may come from a class of torch."""

    node: ast.Attribute
    base: str  # that class
    user: Class | None = None  # the subclass that the code is in; None for some other object
    is_unbound: bool = False  # it is `Base.method`, whose call passes `self` itself

    @property
    def name(self) -> str:
        return f"{self.base}.{self.node.attr}"


@per_unit
def member_uses(unit: PyUnit) -> list[MemberUse]:
    uses: list[MemberUse] = []
    for definition in unit.nodes(ast.ClassDef):
        for base in torch_bases_of(unit, definition):
            if not index.is_subclass(base, TENSOR, NEWEST):
                uses.extend(_in_subclass(Class(unit, definition), base))
    uses.extend(_on_objects(unit))
    return [use for use in uses if isinstance(use.node.ctx, ast.Load)]


def _in_subclass(user: Class, base: str) -> Iterator[MemberUse]:
    """Yield each `self.x`, `super().x` and `Base.x(self)` in a subclass of torch's `base`."""
    unit, definition = user
    for method in definition.body:
        if not isinstance(method, Function) or not takes_an_instance(method):
            continue
        receiver = method.args.args[0]
        if len(unit.names.bindings(receiver.arg, receiver)) > 1:
            continue
        for load in unit.names.loads_of(receiver.arg, receiver):
            match unit.parent[load]:
                case ast.Attribute() as member:
                    yield MemberUse(member, base, user)
                case ast.Call(ast.Attribute(owner) as member, [first, *_]) if first is load:
                    if dotted(owner) in [dotted(written) for written in definition.bases]:
                        yield MemberUse(member, base, user, is_unbound=True)
    for member in _members_of_super(unit).get(definition, []):
        yield MemberUse(member, base, user)


def takes_an_instance(method: Function) -> bool:
    """Tell whether a method's first parameter is the instance."""
    decorators = {last_name(decorator) for decorator in method.decorator_list}
    is_about_the_class = method.name in ("__new__", "__init_subclass__", "__class_getitem__")
    if is_about_the_class or not decorators.isdisjoint({"classmethod", "staticmethod"}):
        return False
    return bool(method.args.args)


@per_unit
def _members_of_super(unit: PyUnit) -> dict[ast.AST, list[ast.Attribute]]:
    """Return each `super().member` of the file, by the class whose method has it."""
    by_class: dict[ast.AST, list[ast.Attribute]] = {}
    for load in unit.names.loads("super"):
        call = unit.call_of(load)
        method = unit.function_around(load)
        if call is None or method is None or not takes_an_instance(method):
            continue
        member = unit.parent[call]
        owner = unit.parent[method]
        if isinstance(member, ast.Attribute) and isinstance(owner, ast.ClassDef):
            starts_here = not call.args or dotted(call.args[0]) == owner.name
            if starts_here:
                by_class.setdefault(owner, []).append(member)
    return by_class


def _on_objects(unit: PyUnit) -> Iterator[MemberUse]:
    """Yield each `obj.x` where `obj` is known to be of one class of torch, and no tensor."""
    for member in _members_of_likely_objects(unit):
        types = types_of(unit, member.value)
        if len(types) != 1 or is_tensor(unit, member.value) is not False:
            continue
        (found,) = types
        if is_under(found.name, "torch"):
            yield MemberUse(member, found.name)
            continue
        others = [base for base in found.bases if base not in EMPTY_BASES]
        if len(others) == 1 and is_under(others[0], "torch"):
            yield MemberUse(member, others[0])


def _members_of_likely_objects(unit: PyUnit) -> Iterator[ast.Attribute]:
    """Yield the `x.member` whose `x` is worth inferring the type of, which is costly."""
    variables = set()
    for use in uses_of(unit):
        if isinstance(use.node, ast.expr) and _is_a_class_of_objects(use.name):
            variables.add(_variable_typed_by(unit, use.node))
    for name in variables - {""}:
        for owner in (*unit.names.loads(name), *unit.attributes_named(name)):
            member = unit.parent[owner]
            if isinstance(member, ast.Attribute):
                yield member
    if unit.context.observations.types:
        for member in unit.nodes(ast.Attribute):
            if last_name(member.value) not in (*variables - {""}, "self"):
                yield member


def _is_a_class_of_objects(name: str) -> bool:
    is_capitalised = name.rpartition(".")[2].lstrip("_")[:1].isupper()
    return is_capitalised and index.is_subclass(name, TENSOR, NEWEST) is False


def _variable_typed_by(unit: PyUnit, name: ast.expr) -> str:
    """Return the `x` of `x = name(...)`, `self.x = name(...).to(...)` or `x: name`; else ""."""
    for ancestor in unit.around(name):
        match ancestor:
            case ast.Assign([target]) | ast.AnnAssign(target):
                return last_name(target)
            case ast.arg(variable):
                return variable
            case ast.stmt():
                break
    return ""


def is_torchs(unit: PyUnit, use: MemberUse) -> bool:
    """Tell whether the member certainly comes from `use.base`, and the code counts on that."""
    if _is_probed(unit, use):
        return False
    member = use.node.attr
    sightings = unit.modules.replacements(use.name)
    if any(sighting.role is Role.STORE for sighting in sightings):
        return False
    if use.user is None:
        if _is_of_that_very_class(unit, use):
            return True
        return not unit.modules.defines_method(member) and not unit.modules.stores_attribute(member)

    start = use.user
    if use.is_unbound:
        named = class_named(unit, use.node.value)
        if named is None:
            return unit.modules.torch_name(unit.names.qualified(use.node.value) or "") == use.base
        start = named
    ancestry = ancestry_of(start)
    if not ancestry.is_whole or first_base_with(ancestry.foreign_bases, member) != use.base:
        return False
    if is_super_call(use.node.value):
        if _is_only_a_mixin(start, use.base):
            return False
        rivals = ancestry.classes[1:]
    elif use.is_unbound:
        rivals = ancestry.classes
    else:
        rivals = [*ancestry.classes, *_relatives_below(start)]
        if ancestry.method("__getattr__") or ancestry.method("__getattribute__"):
            return False
    return not any(is_named_in(rival, member) for rival in rivals)


def _is_only_a_mixin(start: Class, base: str) -> bool:
    """Tell whether a class is never called, and is put before another subclass of torch's `base`.

    Its `super()` is then that other class.
    """
    references = references_to(start)
    if any(unit.call_of(reference) for unit, reference in references):
        return False
    for unit, reference in references:
        subclass = unit.parent[reference]
        if not isinstance(subclass, ast.ClassDef) or subclass.bases[-1:] == [reference]:
            continue
        others = set(torch_bases_of(unit, subclass)) - {base}
        if any(index.is_subclass(other, base, NEWEST) for other in others):
            return True
    return False


def _is_probed(unit: PyUnit, use: MemberUse) -> bool:
    """Tell whether the function around a use asks the object which release's class it is of.

    It does so by naming, as `hasattr` does, a member that some release lacks, or by reading a
    signature.
    """
    for node in ast.walk(unit.function_around(use.node) or unit.statement_of(use.node)):
        match node:
            case ast.Call(ast.Name("hasattr" | "getattr"), [_, ast.Constant(str(member)), *_]):
                if index.has_instance_attribute(use.base, member).absent:
                    return True
            case ast.Call(callee) if last_name(callee) in ("signature", "getfullargspec"):
                return True
    return False


def _is_of_that_very_class(unit: PyUnit, use: MemberUse) -> bool:
    """Tell whether the object is made or seen as torch's class. An annotation allows a subclass."""
    owner = use.node.value
    if {type_.name for type_ in types_of(unit, owner)} != {use.base}:
        return False
    values = possible_values(unit, owner, anywhere=True)
    return is_known_from_a_run(unit, owner) or all(isinstance(value, ast.Call) for value in values)


def _relatives_below(start: Class) -> Iterator[Class]:
    """Yield each subclass of a class, and the classes that those mix in."""
    for descendant in descendants_of(start):
        yield from ancestry_of(descendant).classes


def first_base_with(foreign_bases: list[str], member: str) -> str | None:
    """Return the base that has, or had, a member. None if another base may come before it."""
    bases = [base for base in dict.fromkeys(foreign_bases) if base not in EMPTY_BASES]
    if not all(is_under(base, "torch") for base in bases):
        return None
    if len(bases) == 1:
        return bases[0]
    having = [base for base in bases if index.has_instance_attribute(base, member).present]
    return having[0] if len(having) == 1 else None
