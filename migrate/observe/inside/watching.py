"""Recording each type that certain expressions have, whether or not anything fails.

A file with such an expression is compiled in memory, with `x` turned into `probe((x, number))`.
No file is written, no line moves, and all other code runs at full speed. A module of tests that
pytest compiles itself is not watched.
"""

from __future__ import annotations

import ast
import json
import os
import sys
import warnings
from importlib.machinery import ModuleSpec, SourceFileLoader
from operator import itemgetter
from types import CodeType
from typing import Any

from . import kinds, places, records

_PROBE_NAME = "__migrate_probe__"
_AS_A_SCRIPT = "__spec__ = __package__ = __cached__ = None"

with open(os.path.join(records.FOLDER, "watched.json"), encoding="utf-8") as _file:
    _WATCHED: list[tuple[str, list[Any]]] = json.load(_file)  # a real path, and a node's address
_WATCHED_PATHS = {path for path, _ in _WATCHED}
_WATCHED_NAMES = {os.path.basename(path) for path in _WATCHED_PATHS}

_usual_get_code = SourceFileLoader.get_code
_seen: set[tuple[int, kinds.Kind, str | None]] = set()


def start() -> None:
    """Have Python compile the watched files with probes, both as modules and as the script."""
    if _WATCHED:
        SourceFileLoader.get_code = _get_code  # type: ignore[method-assign, assignment]
        sys.path_hooks.insert(0, _ScriptFinder)


class _Probe:
    """Records the type of a watched expression's value, and returns that value unchanged."""

    def __call__(self, value_and_number: tuple[Any, int]) -> Any:
        value, number = value_and_number
        if not _is_compiling():
            with records.harmlessly:
                _record_type(value, number)
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        """Let a function that cloudpickle has saved run later, where there is no observer."""
        return itemgetter, (0,)


probe = _Probe()


def _is_compiling() -> bool:
    """Tell whether `torch.compile` is tracing the caller, whose graph a record would break."""
    compiler = sys.modules.get("torch.compiler")
    return hasattr(compiler, "is_compiling") and compiler.is_compiling()  # type: ignore[union-attr]


def _record_type(value: Any, number: int) -> None:
    """Record the type of the watched expression `number`, unless this test has seen it there."""
    kind = kinds.kind_of(value)
    test = records.current_test()
    if (number, kind, test) not in _seen:
        _seen.add((number, kind, test))
        path, address = _WATCHED[number]
        records.write_record("type", path=path, node=address, type=kinds.as_json(kind))
        records.write_record("reached", path=path, node=address, test=test)


def _is_watched(path: str) -> bool:
    return os.path.basename(path) in _WATCHED_NAMES and os.path.realpath(path) in _WATCHED_PATHS


def _get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
    """Return a module's code, with any probes. Another library's loader is left to its own ways."""
    if type(loader) is SourceFileLoader and _is_watched(loader.path):
        with records.harmlessly:
            return _compile_with_probes(loader.path)
    return _usual_get_code(loader, name)


def _compile_with_probes(path: str, preamble: str = "") -> CodeType:
    """Compile a file with its probes, and with the statements of `preamble` before its own."""
    real_path = os.path.realpath(path)
    numbers = {}
    for number, (watched_path, address) in enumerate(_WATCHED):
        if watched_path == real_path:
            numbers[tuple(address)] = number
    tree = _ProbeAdder(numbers).visit(places.parse_file(path))

    added = ast.parse(f"from {__name__} import probe as {_PROBE_NAME}; {preamble}").body
    for index, statement in enumerate(tree.body):
        is_docstring = index == 0 and ast.get_docstring(tree) is not None
        is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
        if not is_docstring and not is_future:
            tree.body[index:index] = added
            break
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a cached .pyc would not have given them
        code: CodeType = compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True)
    return code


class _ProbeAdder(ast.NodeTransformer):
    """Wraps each watched expression of a tree in a call of the probe."""

    def __init__(self, numbers: dict[tuple[Any, ...], int]) -> None:
        self._numbers = numbers  # by the address of the node

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        if not isinstance(node, ast.expr):
            return node
        number = self._numbers.get(tuple(places.address_of(node)))
        if number is None:
            return node
        pair = ast.Tuple([node, ast.Constant(number)], ast.Load())
        return ast.copy_location(ast.Call(ast.Name(_PROBE_NAME, ast.Load()), [pair], []), node)


class _ScriptFinder(SourceFileLoader):
    """Lets the script of `python train.py` have probes, though no loader usually compiles it.

    Python first offers a script's path to `sys.path_hooks`, in case it is a folder or an archive.
    If a hook accepts it, Python runs the `__main__` that the hook finds there.
    """

    def __init__(self, path: str) -> None:
        if not _is_watched(path):
            raise ImportError(path)
        try:
            self._code = _compile_with_probes(path, _AS_A_SCRIPT)
        except Exception:  # Python will run it as usual
            raise ImportError(path) from None
        super().__init__("__main__", path)

    def find_spec(self, name: str, target: Any = None) -> ModuleSpec | None:
        """Offer the script as `__main__`. Return None for any other module."""
        if name != self.name:
            return None
        return ModuleSpec(name, self, origin=self.path)

    def get_code(self, fullname: str) -> CodeType:
        """Return the script's code. Python has put its path where its folder belongs."""
        if getattr(sys.flags, "safe_path", False):  # Python 3.11 has added it
            del sys.path[0]
        else:
            sys.path[0] = os.path.dirname(os.path.realpath(self.path))
        return self._code
