"""Which files the `sources` of an extension may be, without running the script.

An expression is worked out to *patterns*: paths in which `*` is any name and `**/` any folders.
The order of statements and every condition are ignored, so there may be too many, never too few.
"""

import ast
import posixpath
import re
from itertools import product
from typing import NamedTuple

from migrate.py.model.contributions import values_put_into
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import functions_named
from migrate.py.syntax.tree import last_name

UNKNOWN = "\0"  # in a pattern, a part that cannot be worked out
_MOST_PATTERNS = 5000
# These give the paths that they get, in the same or another form.
_KEEP_THE_PATH = (
    "abspath", "realpath", "normpath", "relpath", "expanduser", "fspath", "str", "list", "tuple",
    "set", "sorted", "reversed", "glob", "iglob", "deepcopy",
)  # fmt: skip
_METHODS_THAT_KEEP_IT = (
    "resolve",
    "absolute",
    "as_posix",
    "relative_to",
    "copy",
    "values",
    "strip",
)
_FIELD = re.compile(r"\{[^{}]*\}|%[sd]")


class Paths(NamedTuple):
    """What an expression may be: one of the `patterns`, or a list of them."""

    patterns: list[str]
    is_list: bool = False


_NOT_KNOWN = Paths([UNKNOWN])


def patterns_of(unit: PyUnit, node: ast.expr) -> list[str]:
    """Return the patterns for a path or a list of paths. They may have UNKNOWN in them."""
    return list(dict.fromkeys(_Reader(unit).read(node).patterns))


class _Reader:
    """Works out expressions to patterns, within a limit on its steps and its depth."""

    def __init__(self, unit: PyUnit) -> None:
        self._unit = unit
        self._being_read: set[ast.AST] = set()
        self._steps_left = 20_000

    def read(self, node: ast.AST) -> Paths:
        """Return what an expression may be. It is not known if that takes too much work."""
        if node in self._being_read:  # as in `sources = [join(root, name) for name in sources]`
            return Paths([], is_list=True)
        self._steps_left -= 1
        if self._steps_left < 0 or len(self._being_read) > 60:
            return _NOT_KNOWN
        self._being_read.add(node)
        paths = self._read(node)
        self._being_read.remove(node)
        if len(paths.patterns) > _MOST_PATTERNS:
            return _NOT_KNOWN
        return paths._replace(patterns=list(dict.fromkeys(paths.patterns)))

    def _read(self, node: ast.AST) -> Paths:
        """Work out one expression by its kind, from the patterns of its parts."""
        match node:
            case ast.Constant(str(text)):
                return Paths([text.replace("\\", "/")])
            case ast.Constant(None):
                return Paths([])
            case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(values=items):
                return self._any_of(items)._replace(is_list=True)
            case ast.ListComp(item) | ast.SetComp(item) | ast.GeneratorExp(item):
                return self.read(item)._replace(is_list=True)
            case ast.Starred(value) | ast.FormattedValue(value) | ast.NamedExpr(value=value):
                return self.read(value)
            case ast.IfExp(_, first, second):
                return self._any_of([first, second])
            case ast.BoolOp(_, values):
                return self._any_of(values)
            case ast.JoinedStr(parts):
                return self._combined(parts, separator="")
            case ast.BinOp():
                return self._read_operator(node)
            case ast.Subscript(container):
                return self._read_subscript(container)
            case ast.Attribute(path, "parent"):
                return self._parents(path)
            case ast.Name():
                return self._read_name(node)
            case ast.Call():
                return self._read_call(node)
        return _NOT_KNOWN

    def _any_of(self, nodes: list[ast.expr] | list[ast.AST]) -> Paths:
        """Return the patterns of all the nodes together."""
        patterns = []
        is_list = False
        for node in nodes:
            paths = self.read(node)
            patterns += paths.patterns
            is_list = is_list or paths.is_list
        return Paths(patterns, is_list)

    def _combined(self, parts: list[ast.expr], separator: str) -> Paths:
        """Return each way to join one pattern of every part."""
        patterns = [""]
        for part in parts:
            endings = self.read(part).patterns
            if len(patterns) * len(endings) > _MOST_PATTERNS:
                return _NOT_KNOWN
            if separator:
                patterns = [posixpath.join(*pair) for pair in product(patterns, endings)]
            else:
                patterns = ["".join(pair) for pair in product(patterns, endings)]
        return Paths(patterns)

    def _read_operator(self, node: ast.BinOp) -> Paths:
        """Work out `a / b`, `a % b`, or `a + b`, which joins either two lists or two texts."""
        operands = [node.left, node.right]
        if isinstance(node.op, ast.Div):
            return self._combined(operands, separator="/")
        if isinstance(node.op, ast.Mod):
            values = node.right.elts if isinstance(node.right, ast.Tuple) else [node.right]
            return self._filled(node.left, values)
        either = self._any_of(operands)
        return either if either.is_list else self._combined(operands, separator="")

    def _filled(self, text: ast.expr, values: list[ast.expr]) -> Paths:
        """Return the patterns for a text that `format` or `%` fills in with some values."""
        if isinstance(text, ast.Constant) and isinstance(text.value, str):
            first, *others = _FIELD.split(text.value)
            is_in_order = set(_FIELD.findall(text.value)) <= {"{}", "%s"}
            if is_in_order and len(others) == len(values):
                parts: list[ast.expr] = [ast.Constant(first)]
                for value, following in zip(values, others, strict=True):
                    parts += [value, ast.Constant(following)]
                return self._combined(parts, separator="")
        return Paths([_FIELD.sub(UNKNOWN, pattern) for pattern in self.read(text).patterns])

    def _read_subscript(self, container: ast.expr) -> Paths:
        paths = self.read(container)
        return paths if paths.is_list else _NOT_KNOWN

    def _parents(self, path: ast.expr) -> Paths:
        """Return the patterns for the folder that a path is in."""
        patterns = []
        for pattern in self.read(path).patterns:
            folder = UNKNOWN if pattern == UNKNOWN else posixpath.dirname(pattern)
            patterns.append(folder)
        return Paths(patterns)

    def _read_name(self, name: ast.Name) -> Paths:
        """Return the patterns of all that is assigned or added to a variable."""
        unit = self._unit
        if name.id == "__file__":
            return Paths([unit.context.path.as_posix()])
        for binding in unit.names.bindings(name.id, name):
            if walked := self._from_walk(binding):
                return walked
        values = values_put_into(unit, name)
        if not values:
            return _NOT_KNOWN
        paths = self._any_of(values)
        is_loop_variable = any(
            isinstance(unit.parent[value], ast.For | ast.comprehension) for value in values
        )
        return Paths(paths.patterns) if is_loop_variable else paths

    def _from_walk(self, binding: ast.AST) -> Paths | None:
        """Return the patterns for a name in `for folder, _, names in os.walk(top)`; else None."""
        names = self._unit.parent.get(binding)
        if not isinstance(names, ast.Tuple):
            return None
        match self._unit.parent[names]:
            case (
                ast.For(iter=ast.Call(walk, [top, *_]))
                | ast.comprehension(iter=ast.Call(walk, [top, *_]))
            ):
                if last_name(walk) != "walk":
                    return None
                if binding is names.elts[0]:
                    return Paths([f"{folder}/**" for folder in self.read(top).patterns])
                return Paths(["*"], is_list=True)
        return None

    def _read_call(self, call: ast.Call) -> Paths:
        """Work out a call of the file's own function, or of one such as `join` or `glob`."""
        if functions_named(self._unit, call.func):
            return self.read(call.func)  # that is what it returns
        name = last_name(call.func)
        receiver = call.func.value if isinstance(call.func, ast.Attribute) else None
        is_module = receiver is not None and self._unit.names.qualified(receiver) is not None
        if receiver is not None and not is_module:
            return self._read_method(receiver, name, call.args)
        if name in ("join", "Path", "PurePath"):
            return self._combined(call.args, separator="/")
        if name in ("getcwd", "cwd"):
            return Paths(["."])
        if name == "listdir":
            return Paths(["*"], is_list=True)
        if name in ("chain", "from_iterable"):
            return self._any_of(call.args)
        match name, call.args:
            case "dirname", [path]:
                return self._parents(path)
            case ("filter", [_, items]) | ("map", [ast.Name("str"), items]) | ("sum", [items, _]):
                return self.read(items)
            case _, [path, *_] if name in _KEEP_THE_PATH:
                paths = self.read(path)
                return paths._replace(is_list=paths.is_list or name.endswith("glob"))
        return _NOT_KNOWN

    def _read_method(self, receiver: ast.expr, name: str, arguments: list[ast.expr]) -> Paths:
        """Work out a method of a path or a text, such as `root.rglob("*.cu")`."""
        if name in _METHODS_THAT_KEEP_IT:
            return self.read(receiver)
        if name == "format":
            return self._filled(receiver, arguments)
        if name in ("joinpath", "glob"):
            paths = self._combined([receiver, *arguments], separator="/")
            return paths._replace(is_list=name == "glob")
        if name in ("rglob", "iterdir"):
            wildcard = "**" if arguments else "*"
            folders = [receiver, ast.Constant(wildcard), *arguments]
            return self._combined(folders, separator="/")._replace(is_list=True)
        return _NOT_KNOWN
