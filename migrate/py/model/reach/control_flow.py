"""Which torch releases reach a node: the one guard analysis."""

import ast
import re
from collections.abc import Iterator, Sequence

from migrate.core.version import TorchVersion
from migrate.project.unit import per_unit
from migrate.py.model.reach import exceptions
from migrate.py.model.reach.conditions import (
    UNGUARDED,
    UNREACHABLE,
    Guards,
    guards_of_test,
    not_skipped,
)
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, dotted, last_name
from migrate.releases.reach import Reach
from migrate.releases.sets import EVERY, since
from migrate.releases.simulation.values import topics_of
from migrate.releases.twins import presence

_LEAVING_CALL = re.compile(r"((sys|os)\._?)?exit|pytest\.(skip|xfail|fail|exit)|self\.skipTest")
_LEAVING_WORDS = ("exit", "skip", "fail", "skipTest")

Topics = frozenset[str]


def reach(unit: PyUnit, node: ast.AST, name: str = "") -> Reach:
    """A flag that cannot be evaluated is a guard if it speaks of the version, or of `name`."""
    return guards_on_way_to(unit, node, name).reach


def guards_on_way_to(unit: PyUnit, node: ast.AST, name: str = "") -> Guards:
    topics, passage, is_in_function = topics_of(name), UNGUARDED, False
    for test, holds in enclosing_tests(unit, node):
        passage = passage.then(guards_of_test(unit, test, holds, topics))
    for parent, child in unit.ancestors(node):
        if isinstance(child, ast.stmt):
            is_in_function |= isinstance(parent, Function)
            block, at = unit.place_of(child)
            passage = passage.then(_through(unit, block, at, topics))
            for guard in _skips(unit, parent, topics) if is_in_function else ():
                passage = passage.then(guard)
        for guard in _attempts(unit, parent, child) if isinstance(parent, ast.Try) else ():
            passage = passage.then(guard)
    return passage


def enclosing_tests(unit: PyUnit, node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """Each test around `node`, innermost first, with its value on the way there."""
    for parent, child in unit.ancestors(node):
        match parent:
            case ast.If(test) | ast.While(test) if child is not test:
                yield test, unit.block_of(child) is parent.body
            case ast.IfExp(test) if child is not test:
                yield test, child is parent.body
            case ast.BoolOp(op, operands) if isinstance(child, ast.expr):
                yield from (
                    (test, isinstance(op, ast.And)) for test in operands[: operands.index(child)]
                )
            case ast.Assert(test, message) if child is message:
                yield test, False


def reach_at_end(unit: PyUnit) -> Reach:
    """The releases that get to the end of the module."""
    return _through(unit, unit.root.body, len(unit.root.body), topics_of("")).reach


def runs_at_import(unit: PyUnit, node: ast.AST) -> bool:
    return not any(
        isinstance(parent, Function | ast.Lambda)
        and (isinstance(child, ast.stmt) or child is parent.body)
        for parent, child in unit.ancestors(node)
    )


def never_runs(unit: PyUnit, node: ast.AST) -> bool:
    """Whether only a type checker reads `node`."""
    is_postponed = any(
        alias.name == "annotations"
        for alias in unit.names.every_binding("annotations")
        if isinstance(alias, ast.alias)
    )
    for parent, child in unit.ancestors(node):
        if child in (getattr(parent, "annotation", None), getattr(parent, "returns", None)):
            is_local = isinstance(parent, ast.AnnAssign) and isinstance(
                unit.names.scope_of(parent), Function
            )
            if is_postponed or is_local:
                return True
    tests = enclosing_tests(unit, node)
    is_for_types = any(holds and last_name(test) == "TYPE_CHECKING" for test, holds in tests)
    return is_for_types or unit.context.path.suffix.lower() == ".pyi"


def _attempts(unit: PyUnit, parent: ast.Try, child: ast.AST) -> Iterator[Guards]:
    if isinstance(child, ast.ExceptHandler):
        yield Guards(exceptions.handler_reach(unit, parent, child))
    elif isinstance(child, ast.stmt) and unit.block_of(child) is not parent.finalbody:
        block, at = unit.place_of(child)
        tried = parent.body[: at if block is parent.body else None]
        if any(exceptions.handler_reach(unit, parent, h) != Reach() for h in parent.handlers):
            yield Guards(exceptions.survivors(unit, tried))


def _skips(unit: PyUnit, parent: ast.AST, topics: Topics) -> Iterator[Guards]:
    """What keeps a test suite from running the functions in `parent`."""
    marks = list(getattr(parent, "decorator_list", ()))
    if isinstance(parent, ast.Module | ast.ClassDef):
        stored = (
            b for b in unit.names.every_binding("pytestmark") if unit.names.scope_of(b) is parent
        )
        marks += filter(None, map(unit.names.assigned_value, stored))
    yield from (not_skipped(unit, mark, topics) for mark in marks if _is_a_test_file(unit))
    for method in _set_ups(unit, parent) if isinstance(parent, ast.ClassDef) else ():
        yield _through(unit, method.body, len(method.body), topics, returning=UNGUARDED)


def _through(
    unit: PyUnit,
    block: Sequence[ast.stmt],
    stop: int,
    topics: Topics,
    returning: Guards = UNREACHABLE,
) -> Guards:
    """The releases that get past the statements of `block` before the index `stop`."""
    known = unit.remembered.setdefault((_through, id(block), topics, returning), [UNGUARDED])
    for statement in block[len(known) - 1 : stop]:
        past = _past(unit, statement, topics, returning)
        known.append(known[-1] if past is UNGUARDED else known[-1].then(past))
    passage: Guards = known[stop]
    return passage


def _past(unit: PyUnit, statement: ast.stmt, topics: Topics, returning: Guards) -> Guards:
    def through(block: list[ast.stmt]) -> Guards:
        return _through(unit, block, len(block), topics, returning)

    match statement:
        case ast.Return():
            return returning
        case ast.Raise() | ast.Continue() | ast.Break():
            return UNREACHABLE
        case ast.Assert(test):
            # A test that fails here fails all the same, so its assertions guard nothing.
            is_in_a_test = getattr(unit.names.scope_of(statement), "name", "").startswith("test")
            return UNGUARDED if is_in_a_test else guards_of_test(unit, test, True, topics)
        case ast.Expr() | ast.Assign():
            return (
                _past_call(statement.value) if isinstance(statement.value, ast.Call) else UNGUARDED
            )
        case ast.With(body=body) if not any(exceptions.catchers_around(unit, body[0])):
            return through(body)
        case ast.If():
            chain = [statement]  # not by recursion, as `elif` can nest hundreds deep
            while len(orelse := chain[-1].orelse) == 1 and isinstance(orelse[0], ast.If):
                chain.append(orelse[0])
            passage = through(orelse)
            for link in reversed(chain):
                if (through(link.body), passage) != (UNGUARDED, UNGUARDED):
                    taken, other = (
                        guards_of_test(unit, link.test, holds, topics) for holds in (True, False)
                    )
                    passage = taken.then(through(link.body)).or_else(other.then(passage))
            return passage
        case ast.Try(body, handlers, orelse):
            ways = [
                (exceptions.handler_reach(unit, statement, h), through(h.body)) for h in handlers
            ]
            passage = through(body).then(through(orelse))
            if passage == UNGUARDED and all(way == UNGUARDED for _, way in ways):
                return UNGUARDED
            if any(entry != Reach() for entry, _ in ways):
                passage = passage.then(Guards(exceptions.survivors(unit, body)))
            for entry, way in ways:
                passage = passage.or_else(Guards(entry).then(way))
            return passage
    return UNGUARDED


def _past_call(call: ast.Call) -> Guards:
    if not last_name(call.func).endswith(_LEAVING_WORDS):
        return UNGUARDED
    match dotted(call.func), call.args, call.keywords:
        case "pytest.importorskip", [ast.Constant("torch")], [
            ast.keyword("minversion", ast.Constant(str(oldest)))
        ] if found := re.match(r"\d+\.\d+", oldest):
            return Guards(Reach(*[since(TorchVersion.parse(found[0]))] * 2))
        case "pytest.importorskip", [ast.Constant(str(module)), *_], _ if module.startswith(
            "torch."
        ):
            return Guards(Reach(*[EVERY - presence(module).absent] * 2), frozenset({module}))
    return UNREACHABLE if _LEAVING_CALL.fullmatch(dotted(call.func)) else UNGUARDED


@per_unit
def _set_ups(unit: PyUnit, suite: ast.ClassDef) -> list[ast.FunctionDef]:
    methods = (member for member in suite.body if isinstance(member, ast.FunctionDef))
    return [
        method
        for method in methods
        if re.fullmatch(r"setUp(Class)?|setup_(method|class)", method.name)
    ]


@per_unit
def _is_a_test_file(unit: PyUnit) -> bool:
    """If not, its decorators need not be looked up."""
    return b"test" in unit.text
