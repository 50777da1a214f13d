"""Runs one side of the reference programs, eagerly and compiled."""

from __future__ import annotations

import sys
from importlib import import_module
from pathlib import Path
from typing import Any, Callable, Iterator

import torch

from .digest import digest, raised

_EAGER_DTYPES = (torch.float64, torch.float32, torch.float16, torch.bfloat16)


def main(folder: str, device: str) -> dict[str, dict[str, str]]:
    torch.set_num_threads(1)
    sys.path.insert(0, folder)
    modules = [import_module(path.stem) for path in sorted(Path(folder).glob("*.py"))]

    def listed(*names: str) -> list[Callable[..., Any]]:
        return [
            program for module in modules for name in names for program in getattr(module, name, [])
        ]

    def run(programs: list[Callable[..., Any]], dtypes: Any, compiled: bool) -> dict[str, str]:
        return {
            case: result
            for program in programs
            for dtype in dtypes
            for case, result in _results(program, dtype, device, compiled)
        }

    # Compiling is slow, so it gets one dtype: the one in which a change of rounding shows most.
    one_dtype = [torch.bfloat16]
    return {
        "eager": run(listed("COMPILED", "EAGER_ONLY"), _EAGER_DTYPES, compiled=False),
        "compiled": run(listed("COMPILED"), one_dtype, compiled=True),
        "regions": run(listed("REGIONS"), one_dtype, compiled=False),
        "control flow": run(listed("CONTROL_FLOW"), one_dtype, compiled=True),
    }


def _results(
    program: Callable[..., Any], dtype: torch.dtype, device: str, compiled: bool
) -> Iterator[tuple[str, str]]:
    generator = torch.Generator().manual_seed(0)
    lists = [
        [(torch.rand(12, 12, generator=generator) * 0.9 + 0.05).to(device, dtype) for _ in range(2)]
        for _ in range(3)
    ]
    zero_dim = torch.tensor(0.3, dtype=torch.float64, device=device)
    function = torch.compile(program, fullgraph=True, backend="aot_eager") if compiled else program
    case = f"{program.__name__}, {dtype}"
    try:
        result = function(*lists, zero_dim)
    except Exception as error:
        yield case, raised(error)
        return
    for number, value in enumerate(result if isinstance(result, (list, tuple)) else [result], 1):
        yield f"{case}, result {number}", digest(value)
