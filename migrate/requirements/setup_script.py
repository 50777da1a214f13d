"""What a setup.py says about torch: in its strings, in the files that it opens, and by a test.

An "option" is a keyword of `setup`, such as `install_requires`.
"""

import ast
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice, product
from pathlib import Path

from migrate.core.errors import MigrateError
from migrate.project.context import Context
from migrate.py.model.contributions import contributing_nodes
from migrate.py.model.reach.control_flow import reach_at_end
from migrate.py.model.strings import possible_strings
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import ADDING_METHODS, possible_values
from migrate.py.syntax.tree import last_name, position
from migrate.releases.sets import OLDEST
from migrate.requirements.constraints import Constraint, from_pip, from_specifier
from migrate.requirements.statements import (
    ROLES_OF_SETUP_OPTIONS,
    Include,
    Reading,
    Role,
    Statement,
)

# `torch>`, `torch[opt] ==`, `torchvision==` or `torch @`.
_NAME_AND_OPERATOR = re.compile(r"(?i)torch\w*\s*(?:\[[^\]]*\])?\s*[<>=~@]")
_QUOTED_TORCH = re.compile(r"""["'](torch[^"'\n]*)["']""")
_VERSION = re.compile(r"(?P<operator>[<>=~]=?)?\s*\d+\.\d[\w.,<>=!*+ ]*")  # `1.8` or `>=1.8,<2`
_FILE_NAME = re.compile(r"[\w./-]+\.(?:txt|in|pip|list|lst|deps|reqs?)|[\w./-]*(?:deps|requi\w+)")
_UNKNOWN_PART = "{...}"  # stands in a string for a part that is worked out when the script runs
_MOST_TEXTS = 50  # that one string is worked out to be

Piece = str | ast.expr  # of a string that is put together: literal text, or what fills a field


def read_script(text: str) -> Reading:
    """Yield all that a setup.py requires. If it does not parse, only its strings are read."""
    try:
        unit = PyUnit(text.encode(), Context(Path()))
    except MigrateError:  # it may be Python 2. A run over the file itself reports that
        for string in _QUOTED_TORCH.findall(text):
            yield from _read_string(string, role=None)
        return
    with closing(_Script(unit)) as script:
        yield from script.requirements()
        yield from script.versions_in_tables()
        yield from script.opened_files()
        yield from script.python_requirement()
        if _may_assert_version(text):
            yield from script.asserted_version()


class _Script:
    """A parsed setup.py, with the option that each of its nodes goes into."""

    def __init__(self, unit: PyUnit) -> None:
        self.unit = unit
        self.roles: dict[ast.AST, Role] = {}  # a node that goes into several has the first
        for option, role in ROLES_OF_SETUP_OPTIONS.items():
            for node in contributing_nodes(unit, self._values_of(option), self._is_not_passed_on):
                self.roles.setdefault(node, role)

    def close(self) -> None:
        self.unit.release()

    def requirements(self) -> Iterator[Statement]:
        """Read each string, even one such as `f"torch>={OLDEST}"`."""
        for node in self._whole_strings():
            role = self.roles.get(node) if self._is_taken_as_it_is(node) else None
            extended = self._extended_texts(node)
            for text in extended or self._texts_of(node):
                for statement in _read_string(text, role):
                    constraint = statement.constraint
                    if extended:  # so an edit of this string alone would spoil the whole
                        constraint = constraint._replace(written="")
                    if self._is_conditional(node):
                        constraint = constraint._replace(is_conditional=True)
                    yield Statement(constraint, statement.role)

    def versions_in_tables(self) -> Iterator[Statement]:
        """Read `{"torch": "1.8"}` and `("torch", ">=1.8")`, of which a script makes its strings."""
        pairs: list[tuple[ast.expr | None, ast.expr]] = []
        for table in self.unit.nodes(ast.Dict):
            pairs += zip(table.keys, table.values, strict=True)
        for row in self.unit.nodes(ast.Tuple):
            if len(row.elts) == 2:
                pairs.append((row.elts[0], row.elts[1]))
        for pair in pairs:
            match pair:
                case ast.Constant("torch"), ast.Constant(str(text)):
                    if version := _VERSION.fullmatch(text):
                        specifier = text if version["operator"] else f">={text}"
                        constraint = from_specifier(f'"torch": "{text}"', specifier, "torch")
                        assert constraint
                        yield Statement(constraint._replace(written=""), Role.ENVIRONMENT)

    def opened_files(self) -> Iterator[Include]:
        """Yield the files whose names go into an option, as in `open("deps.txt").read()`.

        The script may filter their lines, so none is taken for the package's own requirement.
        """
        for text, node in self.unit.strings:
            role = self.roles.get(node)
            if role is None or not _FILE_NAME.fullmatch(text):
                continue
            name = "/".join([*self._folders_before(node), text])
            if role is Role.RUNTIME:
                role = Role.ENVIRONMENT
            yield Include(name, role.narrowed_by(name), may_be_absent=True)

    def python_requirement(self) -> Iterator[Statement]:
        for value in self._values_of("python_requires"):
            for text in self._texts_of(value):
                if constraint := from_specifier(f'python_requires="{text}"', text, "python"):
                    yield Statement(constraint, Role.RUNTIME)

    def asserted_version(self) -> Iterator[Statement]:
        """Yield the oldest torch with which the script runs to its end, if it turns any away."""
        oldest = min(reach_at_end(self.unit).possible, default=OLDEST)
        if oldest > OLDEST:
            constraint = Constraint(f"torch>={oldest} in a test", floor=oldest, lowest=oldest)
            yield Statement(constraint, Role.ASSERTED)

    def _values_of(self, option: str) -> list[ast.expr]:
        return [keyword.value for keyword in self.unit.nodes(ast.keyword) if keyword.arg == option]

    def _is_not_passed_on(self, node: ast.AST) -> bool:
        """Tell whether what goes into `node` may come out changed, or only in part.

        A parameter is one such, since a helper may serve several options.
        """
        if isinstance(node, ast.ListComp | ast.GeneratorExp):
            return _pieces_of(node.elt) is not None
        if isinstance(node, ast.Name):
            bindings = self.unit.names.bindings(node.id, node)
            return any(isinstance(binding, ast.arg) for binding in bindings)
        if isinstance(node, ast.Subscript):
            return not isinstance(node.slice, ast.Slice)
        return isinstance(node, ast.Compare | ast.JoinedStr)

    def _is_taken_as_it_is(self, string: ast.expr) -> bool:
        """Tell a string that is an item or a value from a key, a test, or a function's argument."""
        match self.unit.parent[string]:
            case ast.Dict(keys):
                return string not in keys
            case ast.IfExp(test):
                return string is not test
            case ast.Call(callee):
                return last_name(callee) in ADDING_METHODS
            case ast.keyword(name) as keyword:
                call = self.unit.parent[keyword]
                is_dict = isinstance(call, ast.Call) and last_name(call.func) == "dict"
                return is_dict or name in ROLES_OF_SETUP_OPTIONS
            case ast.Attribute(attr=method):
                return method in ("split", "splitlines", "strip")
            case ast.Tuple([_, ast.Constant(str(second))]):
                return not _VERSION.fullmatch(second)
            case ast.List() | ast.Tuple() | ast.Set() | ast.Return():
                return True
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
                return True
        return False

    def _is_conditional(self, node: ast.AST) -> bool:
        """Tell whether `node` is in a branch, short of one that also holds the call of `setup`."""
        for ancestor in self.unit.around(node):
            if isinstance(ancestor, ast.keyword) and ancestor.arg in ROLES_OF_SETUP_OPTIONS:
                return False
            if isinstance(ancestor, ast.If | ast.IfExp | ast.Try | ast.Match):
                return True
        return False

    def _whole_strings(self) -> list[ast.expr]:
        """Return, in order, each expression that makes a string and is no piece of another."""
        nodes: list[ast.expr] = [node for _, node in self.unit.strings]
        for kind in (ast.JoinedStr, ast.BinOp, ast.Call):
            nodes += [node for node in self.unit.nodes(kind) if _pieces_of(node) is not None]
        strings = set(nodes)
        whole = [node for node in nodes if strings.isdisjoint(self.unit.around(node))]
        return sorted(whole, key=position)

    def _texts_of(self, node: ast.expr) -> list[str]:
        """Return what a string can be, with a mark in place of each part that is not in sight."""
        choices = []
        for piece in _pieces_of(node) or [node]:
            if isinstance(piece, str):
                choices.append([piece])
            else:
                choices.append(self._texts_of_field(piece))
        return ["".join(parts) for parts in islice(product(*choices), _MOST_TEXTS)]

    def _texts_of_field(self, field: ast.expr) -> list[str]:
        match possible_values(self.unit, field, anywhere=True):
            case [ast.Constant(int(number) | float(number))]:
                return [str(number)]
        return possible_strings(self.unit, field) or [_UNKNOWN_PART]

    def _extended_texts(self, string: ast.expr) -> list[str]:
        """Return what `dep = "torch"` can become through `dep += ...`; nothing if there is none."""
        match self.unit.parent[string]:
            case ast.Assign([ast.Name(name) as variable]):
                bindings = self.unit.names.bindings(name, variable)
            case _:
                return []
        endings = []
        for binding in bindings:
            addition = self.unit.parent[binding]
            if isinstance(addition, ast.AugAssign):
                # An ending that is not in sight is mostly a pin for one build, and not a floor.
                for text in self._texts_of(addition.value):
                    ending = "" if _UNKNOWN_PART in text else text
                    endings.append(ending)
        return [start + ending for start in self._texts_of(string) for ending in endings]

    def _folders_before(self, name: ast.expr) -> list[str]:
        """Return the `a` of `join(here, "a", name)`, or of `here / "a" / name`."""
        parts: list[ast.expr] = []
        match self.unit.parent[name]:
            case ast.Call(callee, arguments) if name in arguments:
                if last_name(callee) in ("join", "joinpath", "Path"):
                    parts = arguments[: arguments.index(name)]
            case ast.BinOp(left, ast.Div(), right) if right is name:
                while isinstance(left, ast.BinOp):
                    parts.insert(0, left.right)
                    left = left.left
                parts[:0] = left.args if isinstance(left, ast.Call) else [left]
        folders = []
        for part in parts:
            match possible_strings(self.unit, part):
                case [folder]:
                    folders.append(folder)
        return folders


def _pieces_of(node: ast.AST) -> list[Piece] | None:
    """Take apart an f-string, or a literal with `+`, `%` or `.format`. Other nodes give None."""
    match node:
        case ast.JoinedStr(parts):
            return [part.value if isinstance(part, ast.FormattedValue) else part for part in parts]
        case ast.BinOp(ast.Constant(str(text)), ast.Mod(), right):
            fields = right.elts if isinstance(right, ast.Tuple) else [right]
            return _interleave(re.split("%[sd]", text), fields)
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "format"), fields, keywords):
            named = [keyword.value for keyword in keywords]
            return _interleave(re.split(r"\{\w*\}", text), fields + named)
        case ast.BinOp(op=ast.Add()):
            return _summands(node)
    return None


def _summands(node: ast.expr) -> list[Piece] | None:
    """Return the terms of `a + "b" + c`, or None if none of them is a literal string."""
    terms: list[Piece] = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        terms.append(node.right)
        node = node.left
    terms.append(node)
    for term in terms:
        if isinstance(term, ast.Constant) and isinstance(term.value, str):
            return terms[::-1]
    return None


def _interleave(texts: list[str], fields: list[ast.expr]) -> list[Piece]:
    """Put a field between each two texts, or the mark of an unknown part if they run out."""
    pieces: list[Piece] = [texts[0]]
    for index, text in enumerate(texts[1:]):
        field = fields[index] if index < len(fields) else _UNKNOWN_PART
        pieces += [field, text]
    return pieces


def _read_string(string: str, role: Role | None) -> Iterator[Statement]:
    """Read each line of a string. `role` is None if the string is not seen to reach `setup`."""
    if "torch" not in string.lower():
        return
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
