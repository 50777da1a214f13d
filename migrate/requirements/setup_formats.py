"""setup.cfg, and setup.py, which is read and never run."""

import ast
import re
import warnings
from collections.abc import Iterator

from migrate.core.errors import MigrateError
from migrate.py.language import releases_that_finish
from migrate.releases.sets import OLDEST
from migrate.requirements.constraints import Constraint, from_pip
from migrate.requirements.pip_formats import in_lines
from migrate.requirements.statements import Include, Reading, Role, Statement

# As a requirement or a wheel's name, but not as a module that is imported or used.
_MAY_REQUIRE = re.compile(r"""(?i)(?:["'/]|^|\\n)\s*torch(?![\w.])""", re.MULTILINE)
_MAY_ASSERT = ("torch", "(?i)version", r"\b(?:assert|raise|exit)\b")
_UNKNOWN = "{...}"
_ROLES = {
    "install_requires": Role.RUNTIME,
    "setup_requires": Role.ENVIRONMENT,
    "dependency_links": Role.ENVIRONMENT,
    "extras_require": Role.OPTIONAL,
    "tests_require": Role.OPTIONAL,
}


def setup_cfg(text: str) -> Reading:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except AttributeError:  # what configparser raises for this
        raise ValueError("invalid: an indented line follows a key without =") from None
    except configparser.Error as error:
        raise ValueError(f"invalid: {error.message.splitlines()[0].rstrip('.')}") from None
    for section in filter(parser.has_section, ("options", "options.extras_require")):
        for key, value in parser.items(section):
            is_extra = section != "options"
            role = Role.OPTIONAL.narrowed_by(key) if is_extra else _ROLES.get(key.replace("-", "_"))
            if role and value and value.startswith("file:"):
                names = value.removeprefix("file:").split(",")
                yield from (Include(name.strip(), role) for name in names)
            elif role and value:
                yield from in_lines(re.split(r"[\n;]", value), role)


def setup_py(text: str) -> Reading:
    """A string that is a requirement on torch counts, even if its way to `setup` is not seen."""
    for string, role in _strings(text) if _MAY_REQUIRE.search(text) else ():
        for line in string.splitlines():
            line = line.partition(" #")[0].strip()
            if (constraint := from_pip(line)) and (role or _is_plainly_a_requirement(line)):
                yield Statement(constraint, role or Role.ENVIRONMENT)
    if all(re.search(pattern, text) for pattern in _MAY_ASSERT):
        yield from _asserted(text)


def _asserted(text: str) -> Reading:
    """The oldest torch with which the script runs to its end, if it turns any away."""
    try:
        oldest = min(releases_that_finish(text.encode()), default=OLDEST)
    except MigrateError:  # it does not parse, which a run over the file itself reports
        return
    if oldest > OLDEST:
        constraint = Constraint(f"torch>={oldest} in a test", floor=oldest, lowest=oldest)
        yield Statement(constraint, Role.ASSERTED)


def _is_plainly_a_requirement(line: str) -> bool:
    """Not a module's name, a message, or the address of a wheel that may be for anything."""
    if not re.match(r"(?i)torch\s*(?:\[[^\]]*\])?\s*[<>=~@]", line):
        return False
    constraint = from_pip(line.replace(_UNKNOWN, "1"))
    return constraint is not None and constraint.is_read


def _strings(text: str) -> Iterator[tuple[str, Role | None]]:
    """Those that mention torch, each with the role of the option that it is seen to reach."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        yield from ((string, None) for string in re.findall(r"""["'](torch[^"'\n]*)["']""", text))
        return
    values = _values_by_variable(nodes)
    roles = _roles(nodes, values)
    pieces: set[ast.AST] = set()
    for node in nodes:
        if node not in pieces and "torch" in (string := _string_value(node, values)).lower():
            pieces.update(ast.walk(node))
            yield string, roles.get(node)


def _values_by_variable(nodes: list[ast.AST]) -> dict[str, list[ast.expr]]:
    """What is assigned or added to each name, in whichever scope."""
    values: dict[str, list[ast.expr]] = {}
    for node in nodes:
        match node:
            case (
                ast.Assign(targets=[ast.Name(name), *_], value=value)
                | ast.AugAssign(target=ast.Name(name), value=value)
                | ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value)
                | ast.Call(ast.Attribute(ast.Name(name), "append" | "extend"), [value])
            ):
                values.setdefault(name, []).append(value)
    return values


def _roles(nodes: list[ast.AST], values: dict[str, list[ast.expr]]) -> dict[ast.AST, Role]:
    """The nodes that are part of an option's value, at once or through variables."""
    roles: dict[ast.AST, Role] = {}
    keywords = [node for node in nodes if isinstance(node, ast.keyword)]
    for option, role in _ROLES.items():
        pending = [keyword.value for keyword in keywords if keyword.arg == option]
        for node in pending:
            if node not in roles:
                roles[node] = role
                pending += _parts(node, values)
    return roles


def _parts(node: ast.expr, values: dict[str, list[ast.expr]]) -> list[ast.expr]:
    """What the value of `node` is made of. A key, a test or a function's argument is not."""
    match node:
        case ast.Name(name):
            return values.get(name, [])
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(values=items):
            return items
        case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
            return [left, right]
        case ast.Starred(value) | ast.Call(ast.Attribute(value, "split" | "splitlines")):
            return [value]
        case ast.Call(ast.Name("dict" | "list" | "sorted"), arguments, keywords):
            return [*arguments, *(keyword.value for keyword in keywords)]
    return []


def _string_value(node: ast.AST, values: dict[str, list[ast.expr]]) -> str:
    """A literal, or one put together from literals and constants, as `f"torch>={OLDEST}"` is."""
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(pieces):
            parts = [
                part.value if isinstance(part, ast.FormattedValue) else part for part in pieces
            ]
            template = "{}" * len(parts)
        case ast.BinOp(ast.Constant(str(text)), ast.Add(), part):
            template, parts = text + "{}", [part]
        case ast.BinOp(ast.Constant(str(text)), ast.Mod(), part):
            template = re.sub("%[sd]", "{}", text)
            parts = part.elts if isinstance(part, ast.Tuple) else [part]
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "format"), parts):
            template = re.sub(r"\{\w*\}", "{}", text)
        case _:
            return ""
    for part in parts:
        match values.get(part.id) if isinstance(part, ast.Name) else [part]:
            case [ast.Constant(value)]:
                template = template.replace("{}", str(value), 1)
            case _:
                template = template.replace("{}", _UNKNOWN, 1)
    return template.replace("{}", _UNKNOWN)
