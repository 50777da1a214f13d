"""GPU targets that nvcc 13 rejects. Dropping one drops those GPUs, so that is a person's call."""

import ast
import re
from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.py.build_flags import flag_strings
from migrate.py.unit import PyUnit

_OLDEST_ACCEPTED = 75
_VARIABLE = "TORCH_CUDA_ARCH_LIST"
_MESSAGE = (
    "nvcc 13 rejects GPU targets below 7.5; without any target, torch picks the installed GPU"
)


def find(unit: PyUnit) -> Iterator[Finding]:
    targets = [
        (each, re.findall(r"(?:compute|sm)_(\d+)", str(each.value))) for each in flag_strings(unit)
    ]
    for value in _values_of_variable(unit):
        targets.append((value, [a + b for a, b in re.findall(r"(\d+)\.(\d)", str(value.value))]))
    for string, numbers in targets:
        if any(int(each) < _OLDEST_ACCEPTED for each in numbers):
            yield Finding.note(unit.span(string), _MESSAGE, "flag")


def _values_of_variable(unit: PyUnit) -> Iterator[ast.Constant]:
    for name in (each for each in unit.nodes(ast.Constant, _VARIABLE) if each.value == _VARIABLE):
        parent = unit.names.parent[name]
        match unit.names.parent[parent] if isinstance(parent, ast.Subscript) else parent:
            case (
                ast.Assign(value=ast.Constant() as value)
                | ast.Call(args=[_, ast.Constant() as value])
            ):
                yield value
