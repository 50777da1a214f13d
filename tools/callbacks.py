"""Tabulates the calls that torch's classes make of their own methods, where a parameter is new.

An override that was written before the parameter came fails on such a call. This reads the sources
of the installed torch, which must be the index's newest. scripts/read-callbacks runs it.
"""

import ast
import importlib.util
import json
from collections.abc import Iterator
from pathlib import Path

from migrate.core.catalogue import RULES_FOLDER
from migrate.py.model.binding import bind_values
from migrate.releases.signature_history import eras_of

TABLE = RULES_FOLDER / "tables" / "callbacks.toml"
_PACKAGES = ("amp", "autograd", "distributions", "fx", "nn", "optim", "utils/data")
_HEAD = """\
# Calls that torch's classes make of their own methods, and that the method did not take on some
# older release. scripts/read-callbacks writes this from the newest torch's sources.
#
# owner       The class that makes the call.
# callers     Its methods that do.
# positional  How many arguments go by position.
# keywords    The others.
"""

_Call = tuple[str, str, int, tuple[str, ...]]  # a row without its callers


def table_text() -> str:
    spec = importlib.util.find_spec("torch")
    assert spec and spec.origin, "torch is not installed"
    root = Path(spec.origin).parent
    callers: dict[_Call, set[str]] = {}
    for package in _PACKAGES:
        for path in sorted((root / package).rglob("*.py")):
            module = ".".join(path.relative_to(root.parent).with_suffix("").parts)
            if "._" not in module.removesuffix(".__init__") and ".experimental" not in module:
                for call, caller in _calls_in(module.removesuffix(".__init__"), path):
                    callers.setdefault(call, set()).add(caller)
    rows = []
    for call in sorted(callers):
        if not _was_refused_once(call):
            continue
        owner, method, positional, keywords = call
        fields = {
            "owner": owner,
            "method": method,
            "callers": sorted(callers[call]),
            "positional": positional,
            "keywords": keywords,
        }
        cells = [f"{key} = {json.dumps(value)}" for key, value in fields.items()]
        rows.append("    { " + ", ".join(cells) + " },\n")
    return f"{_HEAD}calls = [\n{''.join(rows)}]\n"


def _calls_in(module: str, path: Path) -> Iterator[tuple[_Call, str]]:
    """Yield each `self.method(...)` in the module's classes, with the method that holds it."""
    for owner in ast.parse(path.read_bytes()).body:
        if not isinstance(owner, ast.ClassDef):
            continue
        for caller in owner.body:
            if not isinstance(caller, ast.FunctionDef):
                continue
            if "inspect.signature" in ast.unparse(caller):  # it asks what an override takes
                continue
            for node in ast.walk(caller):
                match node:
                    case ast.Call(ast.Attribute(ast.Name("self"), method), arguments, keywords):
                        plain = [value for value in arguments if not isinstance(value, ast.Starred)]
                        names = tuple(keyword.arg for keyword in keywords if keyword.arg)
                        yield (f"{module}.{owner.name}", method, len(plain), names), caller.name


def _was_refused_once(call: _Call) -> bool:
    """Tell whether an older signature of the method lacks a parameter that the call fills."""
    owner, method, positional, keywords = call
    if not positional and not keywords:
        return False
    for era in eras_of(f"{owner}.{method}")[:-1]:
        pairs = [(keyword, None) for keyword in keywords]
        binding = bind_values(era.signatures[0], [None] * positional, pairs)
        if not binding.fits and not binding.missing:
            return True
    return False


if __name__ == "__main__":
    TABLE.write_text(table_text(), encoding="utf-8")
