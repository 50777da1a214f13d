"""Whether a line of a build script runs with today's nvcc."""

import ast
import operator
import re

from migrate.py.model.reach.control_flow import enclosing_tests
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import position
from migrate.releases.toolchains import NVCC

_VERSION = re.compile(r"(?i)(?:cuda|nvcc|metal|toolkit)[\w.]*?(?:ver|major|minor)|version\.cuda")
_CHOOSES = re.compile(
    rf"{_VERSION.pattern}|(?:cuda|nvcc)_?\d|major|capab|(?<![a-z])(?:arch(?!_list['\"])|sm|cc)"
)
_RELATIONS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.GtE: operator.ge,
    ast.Gt: operator.gt,
}


def runs_with_nvcc(unit: PyUnit, node: ast.AST) -> bool | None:
    """None if a test of the CUDA version, or of the GPU, cannot be read."""
    answers = [_can_be(test, holds) for test, holds in enclosing_tests(unit, node)]
    return _joined(answers, needs_all=True)


def _joined(answers: list[bool | None], needs_all: bool) -> bool | None:
    if (not needs_all) in answers:
        return not needs_all
    return None if None in answers else needs_all


def _can_be(test: ast.expr, holds: bool) -> bool | None:
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return _can_be(operand, not holds)
        case ast.BoolOp(joint, operands):
            answers = [_can_be(operand, holds) for operand in operands]
            return _joined(answers, needs_all=isinstance(joint, ast.And) == holds)
        case ast.Compare(left, [relation], [right]) if type(relation) in _RELATIONS:
            name, bound = ast.unparse(left).lower(), _version_in(right)
            if _VERSION.search(name) and bound:
                is_minor = "minor" in name and "major" not in name
                actual = (0, 0, 0) if is_minor else (int(NVCC), 0, 0)
                return bool(_RELATIONS[type(relation)](actual[: len(bound)], bound)) == holds
    return None if _CHOOSES.search(ast.unparse(test)) else True


def _version_in(node: ast.expr) -> tuple[int, ...]:
    """As in `11`, `(11, 8)` or `Version("11.8")`."""
    constants = sorted((n for n in ast.walk(node) if isinstance(n, ast.Constant)), key=position)
    text = ".".join(str(constant.value) for constant in constants)
    is_version = re.fullmatch(r"[0-9]{1,2}(?:\.[0-9]{1,3}){0,2}", text)
    return tuple(map(int, text.split("."))) if is_version else ()
