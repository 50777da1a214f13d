"""The text of the module that stands in for what some supported torch lacks."""

import re
from collections.abc import Iterable

from migrate.core.edit import Edit, splice
from migrate.core.errors import MigrateError
from migrate.core.lines import Lines
from migrate.core.settings import COMPAT_MARKER
from migrate.py.model.compat_modules import AS_NUMBER, FOREACH_DEFINITION, SCRIPT
from migrate.releases.foreach import OPTIONS, PRIVATE_PREFIX, SIGNATURES
from migrate.releases.twins import stand_ins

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
_LIST = "_Tensors"
# What is not a foreach function goes at the end, each part once.
_PARTS = {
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
    "_MOVED": '''\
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


def with_definitions(text: bytes, ops: Iterable[str]) -> bytes:
    """`text`, which is empty for a new module, with `ops` added. Nothing in it is changed."""
    text = text or _HEAD.encode()
    marker = re.search(re.escape(COMPAT_MARKER) + rb"([0-9]+)", text)
    if marker is None:
        raise MigrateError("this is not a module that --compat wrote; choose another name")
    if int(marker[1]) > FORMAT_VERSION:
        raise MigrateError(f"compatibility module format {int(marker[1])} needs a newer migrate")
    newline, additions = Lines(text).newline(0), dict[int, str]()
    present = {found[1].decode(): found.start() for found in FOREACH_DEFINITION.finditer(text)}
    wanted = sorted(set(ops), key=lambda op: (op in stand_ins(), op))
    moved = [op for op in wanted if op in stand_ins()]
    for op in (*wanted[: len(wanted) - len(moved)], *["_MOVED"] * bool(moved), *moved):
        if re.search(rb'(?m)^(?:def %s\(|%s\s*[=:]|_MOVED\["%s"\])' % ((op.encode(),) * 3), text):
            continue
        later = [at for name, at in present.items() if name > op and _is_set_apart(text, at)]
        at = min(later, default=len(text)) if op in SIGNATURES else len(text)
        code = _function(op) if op in SIGNATURES else _PARTS.get(op) or _places(op)
        code = f"\n\n{code}" if at == len(text) else f"{code}\n\n"
        additions[at] = additions.get(at, "") + code
    if len(text) in additions and not text.endswith((b"\n", b"\r")):
        additions[len(text)] = "\n" + additions[len(text)]
    edits = (
        Edit.insert(at, code.encode().replace(b"\n", newline)) for at, code in additions.items()
    )
    return splice(text, edits)


def _is_set_apart(text: bytes, offset: int) -> bool:
    """False if a comment or another decorator of the function stands above `offset`."""
    return text.endswith((b"\n\n", b"\n\r\n"), 0, offset)


def _places(name: str) -> str:
    rows = "".join(f'    "{place}",\n' for place in stand_ins()[name])
    return f'_MOVED["{name}"] = [\n{rows}]\n'


def _function(op: str) -> str:
    signature = SIGNATURES[op]
    operands = ["inputs", *(names[0] for names in signature.operands[1:])]
    options = [*(names[0] for names in signature.options), *signature.keyword_only]
    is_list = [at in (0, *signature.lists) and op != "pow" for at in range(len(operands))]
    parameters = [
        f"{name}: {_LIST if a else 'Any'}" for name, a in zip(operands, is_list, strict=True)
    ]
    parameters += ["/", *(["*"] if options else [])]
    parameters += [
        f"{name}: {OPTIONS[name]['type']} = {OPTIONS[name]['default']}" for name in options
    ]

    # An option that is None is left out: it selects an overload, or an older torch lacks it.
    optional = next((name for name in options if OPTIONS[name]["default"] == "None"), None)
    arguments = ", ".join([*operands, *(name for name in options if name != optional)])
    call = f"{'' if op.endswith('_') else 'return '}torch.{PRIVATE_PREFIX}{op}({arguments}"
    if optional and op.endswith("_"):
        body = [
            f"if {optional} is None:",
            f"    {call})",
            "else:",
            f"    {call}, {optional}={optional})",
        ]
    elif optional:
        body = [f"if {optional} is None:", f"    {call})", f"{call}, {optional}={optional})"]
    else:
        body = [f"{call})"]
    body += ["return inputs"] if op.endswith("_") else []

    result = _LIST if op.endswith("_") else "tuple[torch.Tensor, ...]"
    head = f"def {op}({', '.join(parameters)}) -> {result}:"
    if len(head) > _WIDTH:
        head = f"def {op}(\n{''.join(f'    {line},{chr(10)}' for line in parameters)}) -> {result}:"
    return "".join(f"{line}\n" for line in ("@_prefer_public", head, *(f"    {e}" for e in body)))
