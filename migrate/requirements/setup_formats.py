"""Requirements in setup.cfg, and in setup.py, which is read and never run."""

import ast
import re
import warnings
from collections.abc import Iterator

from migrate.core.errors import MigrateError
from migrate.py.language import releases_that_finish
from migrate.releases.sets import OLDEST
from migrate.requirements.constraints import Constraint, from_pip
from migrate.requirements.pip_formats import read_requirements
from migrate.requirements.statements import Include, Reading, Role, Statement

_ROLES_OF_OPTIONS = {
    "install_requires": Role.RUNTIME,
    "setup_requires": Role.ENVIRONMENT,
    "dependency_links": Role.ENVIRONMENT,
    "extras_require": Role.OPTIONAL,
    "tests_require": Role.OPTIONAL,
}
# `torch` at the start of a string, a line or a wheel's name, but not as in `import torch`.
_MAY_REQUIRE_TORCH = re.compile(r"""(?i)(?:["'/]|^|\\n)\s*torch(?![\w.])""", re.MULTILINE)
# `torch>`, `torch[opt] ==` or `torch @`.
_NAME_AND_OPERATOR = re.compile(r"(?i)torch\s*(?:\[[^\]]*\])?\s*[<>=~@]")
_QUOTED_TORCH = re.compile(r"""["'](torch[^"'\n]*)["']""")
_UNKNOWN_PART = "{...}"  # stands in a string for a part that is worked out when the script runs

# For each variable, every expression that is assigned or added to it, in whichever scope.
_Assignments = dict[str, list[ast.expr]]


def read_setup_cfg(text: str) -> Reading:
    """Read the options and the extras of a setup.cfg."""
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except AttributeError:  # configparser has no error of its own for this
        raise ValueError("invalid: an indented line follows a key without =") from None
    except configparser.Error as error:
        raise ValueError(f"invalid: {error.message.splitlines()[0].rstrip('.')}") from None
    if parser.has_section("options"):
        for option, value in parser.items("options"):
            if role := _ROLES_OF_OPTIONS.get(option.replace("-", "_")):
                yield from _read_cfg_value(value, role)
    if parser.has_section("options.extras_require"):
        for extra, value in parser.items("options.extras_require"):
            yield from _read_cfg_value(value, Role.OPTIONAL.narrowed_by(extra))


def _read_cfg_value(value: str | None, role: Role) -> Reading:
    """Read a value of setup.cfg: a list of requirements, or `file:` and a list of files."""
    if not value:
        return
    if value.startswith("file:"):
        for name in value.removeprefix("file:").split(","):
            yield Include(name.strip(), role)
    else:
        yield from read_requirements(re.split(r"[\n;]", value), role)


def read_setup_py(text: str) -> Reading:
    """Read the requirements on torch in a setup.py's strings, and the version that it asserts."""
    if _MAY_REQUIRE_TORCH.search(text):
        for string, role in _strings_about_torch(text):
            yield from _read_string(string, role)
    if _may_assert_version(text):
        yield from _read_asserted_version(text)


def _read_string(string: str, role: Role | None) -> Iterator[Statement]:
    """Read each line of a string. `role` is None if the string is not seen to reach `setup`."""
    for line in string.splitlines():
        requirement = line.partition(" #")[0].strip()
        constraint = from_pip(requirement)
        if constraint is None:
            continue
        if role:
            yield Statement(constraint, role)
        elif _is_plainly_a_requirement(requirement):  # it may get there by a way that is not seen
            yield Statement(constraint, Role.ENVIRONMENT)


def _is_plainly_a_requirement(line: str) -> bool:
    """Tell a requirement from a module's name, a message, or a URL that may be for anything."""
    if not _NAME_AND_OPERATOR.match(line):
        return False
    constraint = from_pip(line.replace(_UNKNOWN_PART, "1"))
    return constraint is not None and constraint.is_read


def _may_assert_version(text: str) -> bool:
    """Tell from its words alone whether a script may stop on an old torch."""
    if "torch" not in text or not re.search("(?i)version", text):
        return False
    return re.search(r"\b(?:assert|raise|exit)\b", text) is not None


def _read_asserted_version(text: str) -> Iterator[Statement]:
    """Yield the oldest torch with which the script runs to its end, if it turns any away."""
    try:
        oldest = min(releases_that_finish(text.encode()), default=OLDEST)
    except MigrateError:  # it does not parse, which a run over the file itself reports
        return
    if oldest > OLDEST:
        constraint = Constraint(f"torch>={oldest} in a test", floor=oldest, lowest=oldest)
        yield Statement(constraint, Role.ASSERTED)


def _strings_about_torch(text: str) -> Iterator[tuple[str, Role | None]]:
    """Yield each string that mentions torch, with the role of the option it reaches, or None."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # it may be Python 2
        for string in _QUOTED_TORCH.findall(text):
            yield string, None
        return
    assignments = _find_assignments(nodes)
    roles = _roles_of_nodes(nodes, assignments)
    inside_a_string: set[ast.AST] = set()  # such as the pieces of an f-string already yielded
    for node in nodes:
        if node in inside_a_string:
            continue
        string = _string_value(node, assignments)
        if "torch" in string.lower():
            inside_a_string.update(ast.walk(node))
            yield string, roles.get(node)


def _find_assignments(nodes: list[ast.AST]) -> _Assignments:
    assignments: _Assignments = {}
    for node in nodes:
        match node:
            case (
                ast.Assign(targets=[ast.Name(name), *_], value=value)
                | ast.AugAssign(target=ast.Name(name), value=value)
                | ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value)
                | ast.Call(func=ast.Attribute(ast.Name(name), "append" | "extend"), args=[value])
            ):
                assignments.setdefault(name, []).append(value)
    return assignments


def _roles_of_nodes(nodes: list[ast.AST], assignments: _Assignments) -> dict[ast.AST, Role]:
    """Give a role to each node that goes into an option such as `install_requires=`.

    A node that goes into several gets the role that comes first in `_ROLES_OF_OPTIONS`.
    """
    roles: dict[ast.AST, Role] = {}
    keywords = [node for node in nodes if isinstance(node, ast.keyword)]
    for option, role in _ROLES_OF_OPTIONS.items():
        pending = [keyword.value for keyword in keywords if keyword.arg == option]
        while pending:
            node = pending.pop()
            if node not in roles:
                roles[node] = role
                pending += _parts_of_value(node, assignments)
    return roles


def _parts_of_value(node: ast.expr, assignments: _Assignments) -> list[ast.expr]:
    """Return the expressions whose values end up in that of `node`.

    A dictionary's key, a condition, and the argument of an unknown function are not among them.
    """
    match node:
        case ast.Name(name):
            return assignments.get(name, [])
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(values=items):
            return items
        case ast.BinOp(left=first, right=second) | ast.IfExp(body=first, orelse=second):
            return [first, second]
        case ast.Starred(value) | ast.Call(func=ast.Attribute(value, "split" | "splitlines")):
            return [value]
        case ast.Call(ast.Name("dict" | "list" | "sorted"), arguments, keywords):
            return arguments + [keyword.value for keyword in keywords]
    return []


def _string_value(node: ast.AST, assignments: _Assignments) -> str:
    """Return the text of a string, even one such as `f"torch>={OLDEST}"`. Other nodes give ""."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(pieces):
            arguments = [_without_braces(piece) for piece in pieces]
            return _fill_in("{}" * len(arguments), arguments, assignments)
        case ast.BinOp(ast.Constant(str(text)), ast.Add(), right):
            return _fill_in(text + "{}", [right], assignments)
        case ast.BinOp(ast.Constant(str(text)), ast.Mod(), right):
            arguments = right.elts if isinstance(right, ast.Tuple) else [right]
            return _fill_in(re.sub("%[sd]", "{}", text), arguments, assignments)
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "format"), arguments):
            return _fill_in(re.sub(r"\{\w*\}", "{}", text), arguments, assignments)
    return ""


def _without_braces(piece: ast.expr) -> ast.expr:
    """Return the expression in an f-string's `{...}`, or its literal piece as it is."""
    return piece.value if isinstance(piece, ast.FormattedValue) else piece


def _fill_in(template: str, arguments: list[ast.expr], assignments: _Assignments) -> str:
    """Replace each `{}` by its argument, if that is a constant or a variable set once to one."""
    for argument in arguments:
        values = [argument]
        if isinstance(argument, ast.Name):
            values = assignments.get(argument.id, [])
        match values:
            case [ast.Constant(value)]:
                template = template.replace("{}", str(value), 1)
            case _:
                template = template.replace("{}", _UNKNOWN_PART, 1)
    return template.replace("{}", _UNKNOWN_PART)
