"""Telling a tensor from a device or a project's own class, in front of `.type()` and the like."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from migrate.core.lines import decode
from migrate.cpp.model.names import has_no_other_source, is_opened
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call, delimit
from migrate.cpp.syntax.directives import Directive

_TORCH = r"(?:::)?(?:at|c10|torch)::(?:autograd::)?"
_TENSOR = r"Tensor|TensorBase|Variable|TensorList|variable_list|tensor_list"
# None of these has a type() or a data<T>() of its own, so a call is on what it holds.
_HOLDER = re.compile(
    r"(?:(?:std|at|c10|torch)::)?(?:vector|array|optional|ArrayRef|List|MaybeOwned|\w+_ptr)"
    r"\s*<\s*(?:const )?(.*?)[\s*]*(?:,[^<>]*)?>"
)
_NOT_A_TENSOR = re.compile(rf"(?:{_TORCH})?(Device|Scalar|IValue|Storage)|(cv|std|nvinfer1)::\w+")
FACTORIES = frozenset(
    f"{name}{suffix}".encode()
    for name in ("empty", "full", "ones", "rand", "randint", "randn", "zeros")
    for suffix in ("", "_like")
) | {b"arange", b"eye", b"from_blob", b"linspace", b"logspace", b"tensor"}
# A function of torch's or a method of a tensor gives tensors, or nothing with a type(), but these.
_GIVE_SOMETHING_ELSE = re.compile(
    rb"[A-Z]\w*|item|_local_scalar_dense|device\w*|\w*storage|\w*options|type|dtype|grad_fn|\w*Impl"
    rb"|get[A-Z]\w*|\w*data_ptr|\w*accessor\w*|make_\w+|\w+_cast\w*|\w*[sS]tream|scalar_type"
)
_ALWAYS_TENSORS = frozenset(
    {b"get_saved_variables", b"toTensor", b"toTensorList", b"toTensorVector"}
)
_NUMBER = re.compile(
    r"(?:(?:un)?signed|short|long|int|float|double| )+|(?:std::)?(?:u?int\d+_t|s?size_t|ptrdiff_t)"
)
_COUNT = re.compile(rb"\w+\.(?:(?:dim|numel)\(\)|(?:size|stride)\(-?\w+\))")
_MAX_DEPTH = 12


class Receiver(Enum):
    TENSOR = auto()  # or a list of them, or a pointer to one
    OTHER = auto()
    UNKNOWN = auto()


def method_calls(unit: CppUnit, name: bytes) -> Iterator[int]:
    """The token index of `name` in each `x.name()` and `x->name()`."""
    word = unit.tokens.word
    for index in unit.indices_of(name):
        if word(index - 1) in (b".", b"->") and (word(index + 1), word(index + 2)) == (b"(", b")"):
            yield index


def receiver_of(unit: CppUnit, member: int) -> Receiver:
    """What stands before the `.` or `->` of the token `member`."""
    return _ending_at(unit, member - 2, 0)


def is_number(unit: CppUnit, expression: range) -> bool:
    """Whether the source shows a number: a literal, a variable declared so, or a tensor's count."""
    text, first = b"".join(unit.words(expression)), expression.start
    if len(expression) != 1:
        return bool(_COUNT.fullmatch(text)) and receiver_of(unit, first + 2) is Receiver.TENSOR
    if unit.directives.containing(first) or text[:1].isdigit():
        return text[:1].isdigit()
    variable = unit.structure.variable(decode(text), unit.tokens.starts[first])
    return bool(variable and not variable.is_pointer and _NUMBER.fullmatch(variable.type))


def opening_of(unit: CppUnit, close: int) -> int:
    """The index of the bracket that `close` closes, or -1."""
    depth = 0
    for index in range(close, -1, -1):
        word = unit.tokens.words[index]
        depth += (word in (b")", b"]")) - (word in (b"(", b"["))
        if depth == 0:
            return index
    return -1


def value_of(unit: CppUnit, name: int, site: int) -> tuple[str, int | None] | None:
    """The type of the token `name` as seen from `site`, and the last token of its value."""
    tokens = unit.tokens
    if unit.directives.containing(site) or tokens.word(name - 1) in (b".", b"->", b"::"):
        return None
    variable = unit.structure.variable(decode(tokens.words[name]), tokens.starts[site])
    if variable is None:
        return None
    return variable.type, bisect_left(tokens.ends, variable.value.end) if variable.value else None


def _ending_at(unit: CppUnit, last: int, depth: int) -> Receiver:
    """What the expression is that ends with the token `last`."""
    word = unit.tokens.word
    if depth > _MAX_DEPTH or last < 0:
        return Receiver.UNKNOWN
    if word(last) == b"]":
        return _ending_at(unit, opening_of(unit, last) - 1, depth + 1)
    if word(last) == b")":
        return _result_at(unit, last, depth + 1)
    if word(last - 1) in (b".", b"->"):
        return _member(unit, last, "field", depth + 1)
    if define := unit.directives.containing(last):
        return _in_macro(unit, define, last, 2 * depth + 1)
    return _variable(unit, last, last, depth + 1)


def _variable(unit: CppUnit, name: int, site: int, depth: int) -> Receiver:
    """What the token `name` is, looked up from the token `site`."""
    if variable := value_of(unit, name, site):
        declared, value = variable
        if declared == "auto" and value is not None:
            return _ending_at(unit, value, depth)
        return _of_type(unit, declared, depth)
    is_in_method = "::" in unit.structure.function_at(unit.tokens.starts[site])
    return _declared(unit, name, "field", depth) if is_in_method else Receiver.UNKNOWN


def _result_at(unit: CppUnit, close: int, depth: int) -> Receiver:
    """What a call gives, or what a parenthesis holds."""
    word = unit.tokens.word
    callee = opening_of(unit, close) - 1
    name = word(callee)
    if name == b">" and word(callee - 3) == b"get":  # std::get<0>(tensors)
        is_tensors = _ending_at(unit, close - 1, depth) is Receiver.TENSOR
        return Receiver.TENSOR if is_tensors else Receiver.UNKNOWN
    if not decode(name).isidentifier() or name == b"return":
        is_call = name in (b">", b")", b"]")
        return Receiver.UNKNOWN if is_call else _ending_at(unit, close - 1, depth)
    if name in _ALWAYS_TENSORS:
        return Receiver.TENSOR
    if word(callee - 1) in (b".", b"->"):
        return Receiver.OTHER if name == b"device" else _member(unit, callee, "function", depth)
    if word(callee - 1) == b"::":
        is_torchs = word(callee - 2) in (b"at", b"torch")
        is_tensor = is_torchs and not _GIVE_SOMETHING_ELSE.fullmatch(name)
        return Receiver.TENSOR if is_tensor else Receiver.UNKNOWN
    return _declared(unit, callee, "function", depth)


def _member(unit: CppUnit, index: int, kind: str, depth: int) -> Receiver:
    is_own = unit.tokens.word(index - 2) == b"this"
    owner = Receiver.OTHER if is_own else _ending_at(unit, index - 2, depth)
    if owner is Receiver.OTHER:
        return _declared(unit, index, kind, depth)
    gives_one = kind == "function" and not _GIVE_SOMETHING_ELSE.fullmatch(unit.tokens.word(index))
    return owner if gives_one else Receiver.UNKNOWN


def _declared(unit: CppUnit, index: int, kind: str, depth: int) -> Receiver:
    """What the project's fields or functions of that name give, if they all agree."""
    found = unit.declarations(decode(unit.tokens.word(index)))
    return _agreed(_of_type(unit, one.type, depth) for one in found if one.kind == kind)


def _in_macro(unit: CppUnit, define: Directive, name: int, depth: int) -> Receiver:
    """What a name in a #define is at each use of the macro. A header's uses are out of sight."""
    word, parameters = unit.tokens.word, unit.parameters_at(name)
    uses = [] if unit.is_header else list(filter(unit.is_use, unit.indices_of(define.name)))
    if word(name) in parameters:
        calls = delimit(unit.tokens, unit.directives, uses).values()
        lists = (call.arguments() if isinstance(call, Call) else [] for call in calls)
        passed = (arguments[parameters.index(word(name)) :] for arguments in lists)
        return _agreed(_ending_at(unit, rest[0].stop - 1 if rest else -1, depth) for rest in passed)
    # A mention that is no member access may be the macro's own declaration of the name.
    mentions = (at for at in range(define.first, name) if word(at) == word(name))
    if any(word(at + 1) not in (b".", b"->", b"[", b",", b")") for at in mentions):
        return Receiver.UNKNOWN
    return _agreed(_variable(unit, name, use, depth) for use in uses)


def _of_type(unit: CppUnit, name: str, depth: int) -> Receiver:
    if depth > _MAX_DEPTH or name in unit.structure.template_parameters:
        return Receiver.UNKNOWN
    if held := _HOLDER.fullmatch(name):
        return _of_type(unit, held[1], depth + 1)
    if re.fullmatch(f"{_TORCH}({_TENSOR})", name):
        return Receiver.TENSOR
    own_name = name.partition("<")[0].rpartition("::")[2]
    found = unit.declarations(own_name) if own_name else []
    if aliases := [alias.type for alias in found if alias.kind == "alias"]:
        return _agreed(_of_type(unit, alias, depth + 4) for alias in aliases)
    if _NOT_A_TENSOR.fullmatch(name) or any(own.kind == "type" for own in found):
        return Receiver.OTHER
    # Many libraries have a `Tensor`.
    is_named_so = re.fullmatch(_TENSOR, name) and not unit.definitions(name)
    is_torchs = is_named_so and (is_opened(unit, name) or has_no_other_source(unit, name))
    return Receiver.TENSOR if is_torchs else Receiver.UNKNOWN


def _agreed(receivers: Iterable[Receiver]) -> Receiver:
    distinct = set(receivers)
    return distinct.pop() if len(distinct) == 1 else Receiver.UNKNOWN
