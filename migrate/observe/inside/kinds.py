"""What kind of object a value is, found without running any of the user's code."""

from __future__ import annotations

import ast
import sys
from types import FrameType, ModuleType
from typing import Any, NamedTuple

MISSING = object()  # in place of a value that cannot be had without running something
_MODULE_STORES = ("_parameters", "_buffers", "_modules")  # where an nn.Module keeps attributes


class Kind(NamedTuple):
    cls: type
    dtype: str | None = None  # of a tensor
    rank: int | None = None


def kind_of(value: Any) -> Kind:
    cls = type(value)
    torch = sys.modules.get("torch")
    if torch is None or not issubclass(cls, torch.Tensor):
        return Kind(cls)
    # Or a subclass, or a mode that counts operations, would see these two reads.
    with torch._C.DisableTorchFunction():
        return Kind(cls, str(value.dtype).rpartition(".")[2], value.dim())


def as_json(kind: Kind) -> dict[str, Any]:
    classes = [f"{cls.__module__}.{cls.__qualname__}" for cls in kind.cls.__mro__[:-1]]
    if hasattr(kind.cls, "__next__"):
        classes.append("collections.abc.Iterator")
    return {"classes": classes or ["builtins.object"], "dtype": kind.dtype, "rank": kind.rank}


def is_of_torch(value: Any) -> bool:
    """Tell whether a value is a module, function or class of torch, or derives from one."""
    cls = type(value)
    if issubclass(cls, ModuleType):
        homes = [vars(value).get("__name__")]
    elif issubclass(cls, type):
        homes = [base.__module__ for base in value.__mro__]
    elif cls.__name__ in ("function", "builtin_function_or_method"):
        homes = [value.__module__]
    else:
        homes = [base.__module__ for base in cls.__mro__]
    return any(str(home).partition(".")[0] == "torch" for home in homes)


def value_of(node: ast.AST, frame: FrameType) -> Any:
    """Return the value of an expression such as `self.masks[0]` in a frame, or else MISSING."""
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Name):
        return _variable(node.id, frame)
    if isinstance(node, ast.Attribute):
        return _stored_attribute(value_of(node.value, frame), node.attr)
    if isinstance(node, ast.Subscript):
        return _stored_item(value_of(node.value, frame), value_of(node.slice, frame))
    return MISSING


def _variable(name: str, frame: FrameType) -> Any:
    if name in frame.f_locals:
        return frame.f_locals[name]
    if name in frame.f_code.co_varnames:  # it is unbound, and hides any global of its name
        return MISSING
    return frame.f_globals.get(name, MISSING)


def _stored_attribute(owner: Any, name: str) -> Any:
    """Return an attribute that is plainly stored on an object. A property is not run."""
    try:
        stored = object.__getattribute__(owner, "__dict__")
    except AttributeError:
        return MISSING
    for store in (stored, *(stored.get(key) for key in _MODULE_STORES)):
        if isinstance(store, dict) and name in store:
            return store[name]
    return MISSING


def _stored_item(container: Any, key: Any) -> Any:
    """Return an item of a plain dict, list or tuple."""
    if type(container) is dict and type(key) in (str, int):
        return container.get(key, MISSING)
    if type(container) in (list, tuple) and type(key) is int:
        is_in_range = -len(container) <= key < len(container)
        return container[key] if is_in_range else MISSING
    return MISSING
