"""Whether a line of a build script runs with today's nvcc.

Each answer is True, False, or None where it rests on a test of the CUDA version, or of the GPU,
that cannot be read.
"""

import ast
import operator
import re

from migrate.py.model.reach.control_flow import enclosing_tests
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import position
from migrate.releases.hardware.gpus import NVCC

# Such as `cuda_version`, `bare_metal_major` or `torch.version.cuda`.
_CUDA_VERSION = re.compile(
    r"(?:cuda|nvcc|metal|toolkit)[\w.]*?(?:ver|major|minor)|version\.cuda", re.IGNORECASE
)
_ABOUT_CUDA_OR_THE_GPU = re.compile(
    rf"""
    {_CUDA_VERSION.pattern}
    | (?:cuda|nvcc)_?\d                                # is_cuda_11
    | major | capab                                    # get_device_capability()
    | (?<![a-z]) (?: arch(?!_list['"]) | sm | cc )     # but not "TORCH_CUDA_ARCH_LIST"
    """,
    re.IGNORECASE | re.VERBOSE,
)
_VERSION_NUMBER = re.compile(r"[0-9]{1,2}(?:\.[0-9]{1,3}){0,2}")
_RELATIONS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.GtE: operator.ge,
    ast.Gt: operator.gt,
}


def runs_with_nvcc(unit: PyUnit, node: ast.AST) -> bool | None:
    """Tell whether the tests around `node` let today's nvcc through. None if that is not known."""
    return _all_of([_can_be(test, outcome) for test, outcome in enclosing_tests(unit, node)])


def _can_be(test: ast.expr, outcome: bool) -> bool | None:
    """Tell whether a test can have the truth `outcome` with today's nvcc."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return _can_be(operand, not outcome)
        case ast.BoolOp(sign, operands):
            answers = [_can_be(operand, outcome) for operand in operands]
            needs_every_operand = isinstance(sign, ast.And) == outcome
            return _all_of(answers) if needs_every_operand else _any_of(answers)
        case ast.Compare():
            is_true = _compare_cuda_version(test)
            if is_true is not None:
                return is_true == outcome
    if _ABOUT_CUDA_OR_THE_GPU.search(ast.unparse(test)):
        return None
    return True


def _compare_cuda_version(test: ast.Compare) -> bool | None:
    """Return the truth of the like of `cuda_major >= 11`, or None for any other comparison."""
    relation = _RELATIONS.get(type(test.ops[0]))
    name = ast.unparse(test.left).lower()
    bound = _version_in(test.comparators[0])
    if len(test.ops) > 1 or relation is None or not bound or not _CUDA_VERSION.search(name):
        return None
    version = (int(NVCC), 0, 0)
    if "minor" in name and "major" not in name:  # today's nvcc is taken for release `.0`
        version = (0, 0, 0)
    return bool(relation(version[: len(bound)], bound))


def _version_in(node: ast.expr) -> tuple[int, ...]:
    """Return the numbers in the like of `11`, `(11, 8)` or `Version("11.8")`, or else none."""
    constants = [part for part in ast.walk(node) if isinstance(part, ast.Constant)]
    constants.sort(key=position)
    text = ".".join(str(constant.value) for constant in constants)
    if not _VERSION_NUMBER.fullmatch(text):
        return ()
    return tuple(int(number) for number in text.split("."))


def _all_of(answers: list[bool | None]) -> bool | None:
    """Return the `and` of answers, in which None stands for unknown."""
    if False in answers:
        return False
    return None if None in answers else True


def _any_of(answers: list[bool | None]) -> bool | None:
    """Return the `or` of answers, in which None stands for unknown."""
    if True in answers:
        return True
    return None if None in answers else False
