"""The value of an #if expression whose macros are expanded, and whose operands may be unknown."""

import operator
import re
from collections import deque
from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import NamedTuple


class Unknown(Enum):
    """A value that the source does not settle."""

    BUILD_OPTION = auto()  # the build chooses it, whichever torch it uses
    UNREADABLE = auto()  # it follows the version of torch, in a way that cannot be read


Value = int | Unknown
# A piece of an expression: a word, or the value that has taken the place of a macro.
Term = bytes | Value


class _Operator(NamedTuple):
    """A binary operator."""

    precedence: int  # a higher one binds more tightly
    apply: Callable[[int, int], int]


_BINARY: dict[Term, _Operator] = {
    b"||": _Operator(0, lambda left, right: bool(left or right)),
    b"&&": _Operator(1, lambda left, right: bool(left and right)),
    b"|": _Operator(2, operator.or_),
    b"^": _Operator(3, operator.xor),
    b"&": _Operator(4, operator.and_),
    b"==": _Operator(5, operator.eq),
    b"!=": _Operator(5, operator.ne),
    b"<": _Operator(6, operator.lt),
    b"<=": _Operator(6, operator.le),
    b">": _Operator(6, operator.gt),
    b">=": _Operator(6, operator.ge),
    b"<<": _Operator(7, lambda left, right: left << min(right, 64)),
    b">>": _Operator(7, operator.rshift),
    b"+": _Operator(8, operator.add),
    b"-": _Operator(8, operator.sub),
    b"*": _Operator(9, operator.mul),
    b"/": _Operator(9, operator.floordiv),
    b"%": _Operator(9, operator.mod),
}
_UNARY: dict[Term, Callable[[int], int]] = {
    b"!": operator.not_,
    b"~": operator.invert,
    b"-": operator.neg,
    b"+": operator.pos,
}
# The names in an #if that are no macros, and what each stands for.
KEYWORDS: dict[bytes, Term] = {
    b"and": b"&&",
    b"or": b"||",
    b"not": b"!",
    b"not_eq": b"!=",
    b"true": 1,
    b"false": 0,
}


def evaluate(terms: Iterable[Term]) -> Value | None:
    """Return the value of an expression, or None if it is malformed."""
    rest = deque(terms)
    try:
        value = _read_conditional(rest)
    except (ArithmeticError, IndexError, RecursionError, ValueError):
        return None
    if rest:
        return None
    return value


def common_value(values: Iterable[Value]) -> Value:
    """Return the value of something that may be any of `values`: unknown, unless they agree."""
    distinct = set(values)
    if len(distinct) == 1:
        return distinct.pop()
    return _unknown_from(*distinct)


def _read_conditional(rest: deque[Term]) -> Value:
    """Take a whole expression, which may be `a ? b : c`, off the front of `rest`."""
    test = _read_binary(rest, lowest_precedence=0)
    if not rest or rest[0] != b"?":
        return test
    rest.popleft()
    if_true = _read_conditional(rest)
    _expect(rest, b":")
    if_false = _read_conditional(rest)
    if isinstance(test, Unknown):
        return _unknown_from(test, if_true, if_false)
    if test:
        return if_true
    return if_false


def _read_binary(rest: deque[Term], lowest_precedence: int) -> Value:
    """Take operands off the front of `rest`, while their operators bind tightly enough."""
    left = _read_operand(rest)
    while rest and rest[0] in _BINARY:
        precedence = _BINARY[rest[0]].precedence
        if precedence < lowest_precedence:
            break
        sign = rest.popleft()
        right = _read_binary(rest, precedence + 1)
        left = _apply(sign, left, right)
    return left


def _apply(sign: Term, left: Value, right: Value) -> Value:
    """Apply a binary operator. One known side can settle `||` and `&&`."""
    if isinstance(left, int) and isinstance(right, int):
        return int(_BINARY[sign].apply(left, right))
    known = [side for side in (left, right) if isinstance(side, int)]
    if sign == b"||" and any(known):
        return 1
    if sign == b"&&" and not all(known):
        return 0
    return _unknown_from(left, right)


def _read_operand(rest: deque[Term]) -> Value:
    """Take a number, a parenthesis, or a unary operator and its operand, off the front."""
    term = rest.popleft()
    if not isinstance(term, bytes):
        return term
    if term == b"(":
        value = _read_conditional(rest)
        _expect(rest, b")")
        return value
    if term in _UNARY:
        value = _read_operand(rest)
        if isinstance(value, Unknown):
            return value
        return int(_UNARY[term](value))
    return _integer(term)


def _integer(literal: bytes) -> int:
    """Read a literal such as `10'000`, `0x1FUL` or the octal `017`, or raise ValueError."""
    digits = literal.replace(b"'", b"").rstrip(b"uUlL")
    if re.fullmatch(rb"0\d+", digits):
        return int(digits, base=8)
    return int(digits, base=0)


def _expect(rest: deque[Term], sign: bytes) -> None:
    """Take `sign` off the front of `rest`, or raise ValueError."""
    if rest.popleft() != sign:
        raise ValueError(sign)


def _unknown_from(*operands: Value) -> Unknown:
    """Return the kind of an unknown result, which is unreadable if any operand is."""
    if Unknown.UNREADABLE in operands:
        return Unknown.UNREADABLE
    return Unknown.BUILD_OPTION
