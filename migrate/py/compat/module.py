"""The text of the compatibility module, which stands in for what some supported torch lacks.

It defines three kinds of name: foreach functions, a few fixed helpers, and "moved" names, which it
imports from whichever place the installed torch has them in.
"""

import re
from collections.abc import Iterable

from migrate.core.edit import Edit, splice
from migrate.core.errors import MigrateError
from migrate.core.lines import Lines
from migrate.core.settings import COMPAT_MARKER
from migrate.py.model.compat_modules import AS_NUMBER, FOREACH_DEFINITION, SCRIPT
from migrate.releases.foreach import OPTIONS, PRIVATE_PREFIX, SIGNATURES
from migrate.releases.replacements import stand_ins

FORMAT_VERSION = 1
_WIDTH = 88  # the formatters' default
_HEAD = f'''\
{COMPAT_MARKER.decode()}{FORMAT_VERSION}
"""What this project uses of torch, in a form that works on any torch it supports.

`migrate --compat` wrote this file, and adds to it as more is used. Once the project
requires a torch that has a name itself, `migrate py` moves the uses on to that.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, Union

import torch

_Tensors = Union["list[torch.Tensor]", "tuple[torch.Tensor, ...]"]
_Function = TypeVar("_Function", bound="Callable[..., Any]")


def _prefer_public(fallback: _Function) -> _Function:
    """Return the function of that name in torch.foreach, if this torch has it."""
    return getattr(getattr(torch, "foreach", None), fallback.__name__, fallback)
'''
_LIST_TYPE = "_Tensors"
_MOVED_TABLE = "_MOVED"
# The code of each helper, by its name.
_HELPERS = {
    AS_NUMBER: '''\
def as_number(value: Any) -> Any:
    """Return the number in a 0-D tensor, and anything else as it is."""
    if isinstance(value, torch.Tensor) and value.dim() == 0:
        return value.item()
    return value
''',
    SCRIPT: """\
def _unscripted(obj: Any, *args: Any, **kwargs: Any) -> Any:
    return obj


# Not wrapped, because torch.jit.script looks names up in its caller's frame.
script: Any = getattr(torch.jit, "script", _unscripted)
""",
    _MOVED_TABLE: '''\
_MOVED: dict[str, list[str]] = {}


def __getattr__(name: str) -> Any:
    """Import a moved name when it is first used, from the first place that has it."""
    for dotted in _MOVED.get(name, ()):
        module, _, last = dotted.rpartition(".")
        try:
            globals()[name] = getattr(__import__(module, fromlist=[last]), last)
        except (ImportError, AttributeError):
            continue
        return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
''',
}


def with_definitions(text: bytes, names: Iterable[str]) -> bytes:
    """Return a module's text with each of `names` defined. Nothing that it has is changed.

    `text` is empty for a new module.
    """
    text = text or _HEAD.encode()
    _check_format(text)
    additions: dict[int, str] = {}  # by offset
    for name in _in_order_of_definition(set(names)):
        if _defines(text, name):
            continue
        offset = _offset_for(text, name)
        code = _definition(name)
        spaced = f"\n\n{code}" if offset == len(text) else f"{code}\n\n"
        additions[offset] = additions.get(offset, "") + spaced
    if len(text) in additions and not text.endswith((b"\n", b"\r")):
        additions[len(text)] = "\n" + additions[len(text)]

    newline = Lines(text).newline(0)
    edits = []
    for offset, code in additions.items():
        edits.append(Edit.insert(offset, code.encode().replace(b"\n", newline)))
    return splice(text, edits)


def _check_format(text: bytes) -> None:
    """Raise MigrateError unless `text` is a compatibility module that this version can add to."""
    marker = re.search(re.escape(COMPAT_MARKER) + rb"([0-9]+)", text)
    if marker is None:
        raise MigrateError("this is not a module that --compat wrote; choose another name")
    version = int(marker[1])
    if version > FORMAT_VERSION:
        raise MigrateError(f"compatibility module format {version} needs a newer migrate")


def _in_order_of_definition(names: set[str]) -> list[str]:
    """Sort names, with the moved ones last, after the table that they are entered in."""
    moved = {name for name in names if name in stand_ins()}
    if not moved:
        return sorted(names)
    return [*sorted(names - moved), _MOVED_TABLE, *sorted(moved)]


def _defines(text: bytes, name: str) -> bool:
    """Tell whether the module has a name, as a function, a variable or a moved name."""
    pattern = rf'^(?:def {name}\(|{name}\s*[=:]|_MOVED\["{name}"\])'
    return bool(re.search(pattern.encode(), text, re.MULTILINE))


def _offset_for(text: bytes, name: str) -> int:
    """Return where a definition goes: a foreach function in sorted order, anything else last."""
    if name in SIGNATURES:
        for definition in FOREACH_DEFINITION.finditer(text):
            # Without a blank line above it, a comment or another decorator belongs to it.
            is_set_apart = text.endswith((b"\n\n", b"\n\r\n"), 0, definition.start())
            if is_set_apart and definition[1].decode() > name:
                return definition.start()
    return len(text)


def _definition(name: str) -> str:
    """Return the code for a foreach function, a helper or a moved name."""
    if name in SIGNATURES:
        return _foreach_function(name)
    if name in _HELPERS:
        return _HELPERS[name]
    places = "".join(f'    "{place}",\n' for place in stand_ins()[name])
    return f'_MOVED["{name}"] = [\n{places}]\n'


def _foreach_function(op: str) -> str:
    """Return a function with the signature of `torch.foreach.<op>`, which calls the private one."""
    signature = SIGNATURES[op]
    operands = ["inputs"] + [names[0] for names in signature.operands[1:]]
    options = [names[0] for names in signature.options] + signature.keyword_only
    body = "".join(f"    {line}\n" for line in _body(op, operands, options))
    return f"@_prefer_public\n{_head(op, operands, options)}\n{body}"


def _head(op: str, operands: list[str], options: list[str]) -> str:
    """Return the `def` line of a foreach function, wrapped as a formatter would."""
    parameters = []
    for position, name in enumerate(operands):
        # `pow` also takes a number for its first operand.
        is_list = op != "pow" and (position == 0 or position in SIGNATURES[op].lists)
        annotation = _LIST_TYPE if is_list else "Any"
        parameters.append(f"{name}: {annotation}")
    parameters.append("/")
    if options:
        parameters.append("*")
    for name in options:
        parameters.append(f"{name}: {OPTIONS[name]['type']} = {OPTIONS[name]['default']}")

    result = _LIST_TYPE if _is_in_place(op) else "tuple[torch.Tensor, ...]"
    one_line = f"def {op}({', '.join(parameters)}) -> {result}:"
    if len(one_line) <= _WIDTH:
        return one_line
    rows = "".join(f"    {parameter},\n" for parameter in parameters)
    return f"def {op}(\n{rows}) -> {result}:"


def _body(op: str, operands: list[str], options: list[str]) -> list[str]:
    """Return the lines of a foreach function's body, without their first indentation."""
    optional = _optional_option(options)
    arguments = ", ".join(name for name in [*operands, *options] if name != optional)
    call = f"torch.{PRIVATE_PREFIX}{op}({arguments})"
    if optional is None:
        return [call, "return inputs"] if _is_in_place(op) else [f"return {call}"]

    test = f"if {optional} is None:"
    full_call = f"torch.{PRIVATE_PREFIX}{op}({arguments}, {optional}={optional})"
    if _is_in_place(op):
        return [test, f"    {call}", "else:", f"    {full_call}", "return inputs"]
    return [test, f"    return {call}", f"return {full_call}"]


def _optional_option(options: list[str]) -> str | None:
    """Return the option that is left out of the call when it is None, if there is one.

    Leaving it out selects another overload, or suits an older torch that lacks it.
    """
    for name in options:
        if OPTIONS[name]["default"] == "None":
            return name
    return None


def _is_in_place(op: str) -> bool:
    return op.endswith("_")
