"""Runs the reference programs, before or after migration, eagerly and compiled.

A program is a function of three lists of tensors and a 0-D tensor. Each module names its programs
in lists such as `COMPILED`, which say how they are to be run.
"""

from __future__ import annotations

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Callable

import torch

from .digest import digest, digest_exception

Program = Callable[..., Any]

_EAGER_DTYPES = [torch.float64, torch.float32, torch.float16, torch.bfloat16]
# Compiling is slow, so it gets one dtype: the one in which a change of rounding shows most.
_COMPILED_DTYPES = [torch.bfloat16]


def main(folder: str, device: str) -> dict[str, dict[str, str]]:
    """Run the programs of the modules in `folder`, and return the results by mode and by case."""
    torch.set_num_threads(1)
    sys.path.insert(0, folder)
    modules = [import_module(path.stem) for path in sorted(Path(folder).glob("*.py"))]
    eager = _programs_in(modules, "COMPILED", "EAGER_ONLY")
    compiled = _programs_in(modules, "COMPILED")
    regions = _programs_in(modules, "REGIONS")  # these compile parts of themselves
    control_flow = _programs_in(modules, "CONTROL_FLOW")
    return {
        "eager": _run_all(eager, _EAGER_DTYPES, device, compiles=False),
        "compiled": _run_all(compiled, _COMPILED_DTYPES, device, compiles=True),
        "regions": _run_all(regions, _COMPILED_DTYPES, device, compiles=False),
        "control flow": _run_all(control_flow, _COMPILED_DTYPES, device, compiles=True),
    }


def _programs_in(modules: list[ModuleType], *list_names: str) -> list[Program]:
    programs = []
    for module in modules:
        for list_name in list_names:
            programs += vars(module).get(list_name, [])
    return programs


def _run_all(
    programs: list[Program], dtypes: list[torch.dtype], device: str, compiles: bool
) -> dict[str, str]:
    results = {}
    for program in programs:
        for dtype in dtypes:
            results.update(_run(program, dtype, device, compiles))
    return results


def _run(program: Program, dtype: torch.dtype, device: str, compiles: bool) -> dict[str, str]:
    """Return a digest of each value that the program gives, or of its exception, by case."""
    case = f"{program.__name__}, {dtype}"
    arguments = _make_arguments(dtype, device)
    if compiles:
        program = torch.compile(program, fullgraph=True, backend="aot_eager")
    try:
        values = program(*arguments)
    except Exception as error:
        return {case: digest_exception(error)}
    if not isinstance(values, (list, tuple)):
        values = [values]
    return {f"{case}, result {number}": digest(value) for number, value in enumerate(values, 1)}


def _make_arguments(dtype: torch.dtype, device: str) -> list[Any]:
    """Return three lists of two matrices, and a 0-D tensor. They are the same every time."""
    generator = torch.Generator().manual_seed(0)

    def random_matrix() -> torch.Tensor:
        values = torch.rand(12, 12, generator=generator) * 0.9 + 0.05
        return values.to(device, dtype)

    lists = [[random_matrix(), random_matrix()] for _ in range(3)]
    zero_dim = torch.tensor(0.3, dtype=torch.float64, device=device)
    return [*lists, zero_dim]
