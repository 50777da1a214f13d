"""Writes out what only running the installed torch's C++ code can show.

Usage: natives.py OUT.json. This runs under the release's own Python, 3.7 or later. `Natives` in
../dump.py explains each part of the output.
"""

from __future__ import annotations

import contextlib
import glob
import inspect
import json
import mmap
import os
import re
import sys
import types
import warnings
from typing import Any

import torch


def operator_names() -> set[str]:
    """Return the names of the compiled functions and methods that may stand for an operator."""
    names = {*dir(torch._C._VariableFunctions), *dir(torch.Tensor)}
    for value in vars(torch._C).values():
        if isinstance(value, types.ModuleType):
            names.update(dir(value))
    return names


def schemas() -> dict[str, list[dict[str, Any]]]:
    """Return the arguments and the results of each overload of each operator, by its name."""
    by_name = {}
    for name in sorted(operator_names()):
        overloads = torch._C._jit_get_schemas_for_operator("aten::" + name)
        if overloads:
            by_name[name] = [describe_schema(schema) for schema in overloads]
    return by_name


def describe_schema(schema: Any) -> dict[str, Any]:
    return {
        "arguments": [(part.name, str(part.type)) for part in schema.arguments],
        "results": [(part.name, str(part.type)) for part in schema.returns],
    }


def numpy_keywords() -> dict[str, list[str]]:
    """Return the other spellings that torch's argument parser takes for a parameter's name."""
    x = torch.ones(2)
    trials: list[tuple[str, str, Any]] = [
        ("dim", "axis", lambda: torch.sum(x, axis=0)),
        ("keepdim", "keepdims", lambda: torch.sum(x, 0, keepdims=True)),
        ("input", "x", lambda: torch.sum(x=x)),
        ("input", "a", lambda: torch.sum(a=x)),
        ("input", "x1", lambda: torch.mul(x1=x, other=x)),
        ("other", "x2", lambda: torch.mul(x, x2=x)),
    ]
    spellings: dict[str, list[str]] = {}
    for parameter, spelling, trial in trials:
        with contextlib.suppress(TypeError):
            trial()
            spellings.setdefault(parameter, []).append(spelling)
    return spellings


def sample_tensors() -> list[Any]:
    """Return a plain tensor, a view, a leaf with a gradient, a result, and a complex tensor."""
    plain = torch.ones(2, 2)
    leaf = torch.ones(2, 2, requires_grad=True)
    result = leaf * 2
    result.sum().backward()
    samples = [plain, plain[:1], leaf, result]
    with contextlib.suppress(AttributeError, RuntimeError):  # the first releases have none
        samples.append(torch.view_as_complex(plain))
    return samples


def tensor_properties() -> dict[str, list[str]]:
    """Return the names of the types that each property of a tensor has, on a few samples."""
    samples = sample_tensors()
    by_name = {}
    for name in dir(torch.Tensor):
        if name.startswith("__") or not inspect.isdatadescriptor(getattr(torch.Tensor, name)):
            continue
        type_names = set()
        for sample in samples:
            with contextlib.suppress(Exception):
                type_names.add(type(getattr(sample, name)).__name__)
        by_name[name] = sorted(type_names)
    return by_name


def deprecated() -> list[str]:
    """Return the functions of `torch` whose C++ code warns that they are deprecated."""
    notice = rb"torch\.(\w+)(?:\(\w*\))? is deprecated"  # as in `torch.qr is deprecated`
    names: set[str] = set()
    for library in ("libtorch_python.so", "libtorch_cpu.so"):
        names.update(name.decode() for name in search_library(library, notice))
    return [name for name in sorted(names) if hasattr(torch, name) and warns(name)]


def search_library(library: str, pattern: bytes) -> list[bytes]:
    """Return the matches of `pattern` in one of torch's libraries, if this release has it."""
    matches = []
    for path in glob.glob(os.path.join(os.path.dirname(torch.__file__), "lib", library)):
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            matches += re.findall(pattern, data)
    return matches


def warns(name: str) -> bool:
    """Tell whether `torch.<name>` warns that it is deprecated, when called on a few samples."""
    square = torch.eye(2)
    pivots = torch.tensor([1, 2], dtype=torch.int32)
    samples = [
        (),
        (square,),
        (square, square),
        (square, square, pivots),
        (square[0], square[0]),
        (0, 1),
        (False,),
        (torch.float16,),
        (torch.FloatTensor,),
    ]
    for arguments in samples:
        with warnings.catch_warnings(record=True) as caught, contextlib.suppress(Exception):
            warnings.simplefilter("always")
            getattr(torch, name)(*arguments)
        if any(f"{name} is deprecated" in without_brackets(warning) for warning in caught):
            return True
    return False


def without_brackets(warning: warnings.WarningMessage) -> str:
    """Return the warning's text, with `f(x) is deprecated` shortened to `f is deprecated`."""
    return re.sub(r"\(\w*\)", "", str(warning.message))


def main(out_path: str) -> None:
    warnings.simplefilter("ignore")
    natives = {
        "schemas": schemas(),
        "numpy_keywords": numpy_keywords(),
        "tensor_properties": tensor_properties(),
        "deprecated": deprecated(),  # last, as its trials change torch's defaults
    }
    with open(out_path, "w") as file:
        json.dump(natives, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
