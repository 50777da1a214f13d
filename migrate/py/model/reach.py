"""Which torch releases reach a node: the one guard analysis."""

import ast
import re
from collections.abc import Iterator, Sequence

from migrate.core.finding import Level, Refusal
from migrate.core.version import Target, TorchVersion
from migrate.project.unit import per_unit
from migrate.py.model import attempts
from migrate.py.model.needs import failure_of
from migrate.py.model.passages import CLOSED, OPEN, Passage, not_skipped, passing
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import Function, dotted, last_name
from migrate.releases.reach import Reach, supported
from migrate.releases.sets import EVERY, Releases, since
from migrate.releases.simulation.values import topics_of
from migrate.releases.twins import presence

GUARDED = Refusal("a check of the installed torch guards this")
FALLBACK = Refusal(f"{GUARDED} fallback for an older one")
_LEAVING_CALL = re.compile(r"((sys|os)\._?)?exit|pytest\.(skip|xfail|fail|exit)|self\.skipTest")
_LEAVING_WORDS = ("exit", "skip", "fail", "skipTest")

Topics = frozenset[str]


def reach(unit: PyUnit, node: ast.AST, name: str = "") -> Reach:
    """A flag that cannot be evaluated is a guard if it speaks of the version, or of `name`."""
    return passage_to(unit, node, name).reach


def level_of(
    unit: PyUnit,
    node: ast.expr | ast.alias,
    name: str,
    lacking: Releases,
    failure: str = "",
    target: Target | None = None,
) -> Level | None:
    """The level of a use of `name`, which raises `failure` on the releases `lacking`."""
    target = target or unit.context.target
    if not lacking & supported(target) or (
        not target.floor and max(supported(target)) not in lacking
    ):
        return None
    passage = exposure(unit, node, name, lacking, failure)
    level = passage.reach.level(lacking, target, runs_at_import(unit, node))
    is_flagged = level is Level.NOTE and passage.asked & {name, *topics_of(name)}
    return None if is_flagged else level


def exposure(
    unit: PyUnit, node: ast.expr | ast.alias, name: str, lacking: Releases, failure: str = ""
) -> Passage:
    """The releases that reach a use with nothing to catch its failure."""
    if attempts.is_caught(unit, node, name, failure or failure_of(node)):
        return CLOSED
    passage = passage_to(unit, node, name)
    # A name that an import gave is used only where that import ran.
    imports = unit.names.imports_under(node) if isinstance(node, ast.expr) else []
    for alias in imports if len(imports) == 1 and imports[0].name != "torch" else ():
        is_caught = any(catch.stops("ImportError") for catch in attempts.catches(unit, alias))
        if is_caught and presence(unit.names.loaded(alias)).absent >= lacking:
            return CLOSED
        passage = passage.then(passage_to(unit, alias, name))
    return passage


def passage_to(unit: PyUnit, node: ast.AST, name: str = "") -> Passage:
    topics, passage, is_in_function = topics_of(name), OPEN, False
    for test, holds in enclosing_tests(unit, node):
        passage = passage.then(passing(unit, test, holds, topics))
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


def finishing(unit: PyUnit) -> Reach:
    """The releases that get to the end of the module."""
    return _through(unit, unit.root.body, len(unit.root.body), topics_of("")).reach


def floor_for(
    unit: PyUnit, node: ast.AST, old: str, new: str, first: TorchVersion
) -> TorchVersion | Refusal:
    """The floor that lets the name `old` become `new` here, which came in the release `first`.

    A fallback is refused, and so is a use that the code expects some torch to lack.
    """
    passage = passage_to(unit, node, new)
    reaching = Reach() if passage == CLOSED else passage.reach  # dead, but not for torch's sake
    if reaching.is_fallback(first, unit.context.target) or _is_a_default(unit, node, new):
        return FALLBACK
    failure = failure_of(node)
    is_tried = any(
        catch.names_it(failure) or (catch.is_brief and catch.stops(failure))
        for catch in attempts.catches(unit, node)
        if not catch.is_expected
    )
    is_probed = any(is_under(old, name) and not is_under(new, name) for name in passage.asked)
    return GUARDED if is_tried or is_probed else reaching.floor_for(first)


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


def _is_a_default(unit: PyUnit, node: ast.AST, name: str) -> bool:
    return any(
        isinstance(parent, ast.Call)
        and child in parent.args[2:]
        and name in unit.names.meanings(parent)
        for parent, child in unit.ancestors(node)
    )


def _attempts(unit: PyUnit, parent: ast.Try, child: ast.AST) -> Iterator[Passage]:
    if isinstance(child, ast.ExceptHandler):
        yield Passage(attempts.handler_reach(unit, parent, child))
    elif isinstance(child, ast.stmt) and unit.block_of(child) is not parent.finalbody:
        block, at = unit.place_of(child)
        tried = parent.body[: at if block is parent.body else None]
        if any(attempts.handler_reach(unit, parent, h) != Reach() for h in parent.handlers):
            yield Passage(attempts.survivors(unit, tried))


def _skips(unit: PyUnit, parent: ast.AST, topics: Topics) -> Iterator[Passage]:
    """What keeps a test suite from running the functions in `parent`."""
    marks = list(getattr(parent, "decorator_list", ()))
    if isinstance(parent, ast.Module | ast.ClassDef):
        stored = (
            b for b in unit.names.every_binding("pytestmark") if unit.names.scope_of(b) is parent
        )
        marks += filter(None, map(unit.names.assigned_value, stored))
    yield from (not_skipped(unit, mark, topics) for mark in marks if _is_a_test_file(unit))
    for method in _set_ups(unit, parent) if isinstance(parent, ast.ClassDef) else ():
        yield _through(unit, method.body, len(method.body), topics, returning=OPEN)


def _through(
    unit: PyUnit, block: Sequence[ast.stmt], stop: int, topics: Topics, returning: Passage = CLOSED
) -> Passage:
    """The releases that get past the statements of `block` before the index `stop`."""
    known = unit.remembered.setdefault((_through, id(block), topics, returning), [OPEN])
    for statement in block[len(known) - 1 : stop]:
        past = _past(unit, statement, topics, returning)
        known.append(known[-1] if past is OPEN else known[-1].then(past))
    passage: Passage = known[stop]
    return passage


def _past(unit: PyUnit, statement: ast.stmt, topics: Topics, returning: Passage) -> Passage:
    def through(block: list[ast.stmt]) -> Passage:
        return _through(unit, block, len(block), topics, returning)

    match statement:
        case ast.Return():
            return returning
        case ast.Raise() | ast.Continue() | ast.Break():
            return CLOSED
        case ast.Assert(test):
            # A test that fails here fails all the same, so its assertions guard nothing.
            is_in_a_test = getattr(unit.names.scope_of(statement), "name", "").startswith("test")
            return OPEN if is_in_a_test else passing(unit, test, True, topics)
        case ast.Expr() | ast.Assign():
            return _past_call(statement.value) if isinstance(statement.value, ast.Call) else OPEN
        case ast.With(body=body) if not any(attempts.catches(unit, body[0])):
            return through(body)
        case ast.If():
            chain = [statement]  # not by recursion, as `elif` can nest hundreds deep
            while len(orelse := chain[-1].orelse) == 1 and isinstance(orelse[0], ast.If):
                chain.append(orelse[0])
            passage = through(orelse)
            for link in reversed(chain):
                if (through(link.body), passage) != (OPEN, OPEN):
                    taken, other = (
                        passing(unit, link.test, holds, topics) for holds in (True, False)
                    )
                    passage = taken.then(through(link.body)).or_else(other.then(passage))
            return passage
        case ast.Try(body, handlers, orelse):
            ways = [(attempts.handler_reach(unit, statement, h), through(h.body)) for h in handlers]
            passage = through(body).then(through(orelse))
            if passage == OPEN and all(way == OPEN for _, way in ways):
                return OPEN
            if any(entry != Reach() for entry, _ in ways):
                passage = passage.then(Passage(attempts.survivors(unit, body)))
            for entry, way in ways:
                passage = passage.or_else(Passage(entry).then(way))
            return passage
    return OPEN


def _past_call(call: ast.Call) -> Passage:
    if not last_name(call.func).endswith(_LEAVING_WORDS):
        return OPEN
    match dotted(call.func), call.args, call.keywords:
        case "pytest.importorskip", [ast.Constant("torch")], [
            ast.keyword("minversion", ast.Constant(str(oldest)))
        ] if found := re.match(r"\d+\.\d+", oldest):
            return Passage(Reach(*[since(TorchVersion.parse(found[0]))] * 2))
        case "pytest.importorskip", [ast.Constant(str(module)), *_], _ if module.startswith(
            "torch."
        ):
            return Passage(Reach(*[EVERY - presence(module).absent] * 2), frozenset({module}))
    return CLOSED if _LEAVING_CALL.fullmatch(dotted(call.func)) else OPEN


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
