"""What torch's functions, methods and operators return: the class, the dtype and the rank.

The index says whether an operator gives a tensor or a tuple of them. The dtype and the rank are
known only for the operators that are listed here.
"""

import ast
from functools import cache

from migrate.core.types import FLOATING, TENSOR, UNKNOWN, Type
from migrate.core.version import TorchVersion
from migrate.py.model.binding import bind
from migrate.py.model.types.classes import (
    ARRAY,
    BOOL,
    FLOAT,
    INT,
    SIZE,
    SOME_NUMBER,
    TUPLE,
    is_number,
    is_subclass,
)
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.syntax.tree import last_name
from migrate.releases import index
from migrate.releases.foreach import PRIVATE_PREFIX, SIGNATURES
from migrate.releases.parameters import Result, ResultKind, common_result
from migrate.releases.sets import NEWEST

# By the name of the method that converts to it, which also starts `LongTensor` and its kin.
_DTYPES = {
    "bool": "bool", "byte": "uint8", "char": "int8", "short": "int16", "int": "int32",
    "long": "int64", "half": "float16", "bfloat16": "bfloat16", "float": "float32",
    "double": "float64",
}  # fmt: skip
_GIVE_BOOLS = {
    "eq", "ne", "lt", "le", "gt", "ge", "greater", "less", "not_equal", "isnan", "isinf",
    "isfinite", "isclose", "isin", "logical_and", "logical_or", "logical_not", "logical_xor",
}  # fmt: skip
_GIVE_INDICES = {
    "argmax", "argmin", "argsort", "bucketize", "count_nonzero", "multinomial", "nonzero",
    "randint", "randperm", "searchsorted", "tril_indices", "triu_indices",
}  # fmt: skip
_GIVE_FLOATS = {
    "cos", "empty", "exp", "eye", "linspace", "log", "log_softmax", "logspace", "mean", "norm",
    "ones", "rand", "randn", "sigmoid", "sin", "softmax", "sqrt", "std", "tanh", "var", "zeros",
}  # fmt: skip
_KEEP_DTYPE_AND_RANK = {
    "abs", "clone", "contiguous", "cpu", "cuda", "data", "detach", "neg", "Variable",
}  # fmt: skip
_KEEP_DTYPE = _KEEP_DTYPE_AND_RANK | {
    "T", "diag", "diagonal", "empty_like", "expand", "expand_as", "flatten", "flip", "gather",
    "index_select", "mT", "masked_fill", "masked_select", "narrow", "new",
    "new_empty", "new_full", "new_ones", "new_zeros", "ones_like", "permute", "repeat", "reshape",
    "reshape_as", "roll", "select", "squeeze", "t", "transpose", "tril", "triu", "unsqueeze",
    "view_as", "view", "zeros_like",
}  # fmt: skip
# Given nothing but the tensor, these reduce it to one number.
_REDUCTIONS = {"max", "mean", "min", "norm", "prod", "std", "sum", "var", "vector_norm"}
_OTHER_LOSSES = {
    "binary_cross_entropy", "binary_cross_entropy_with_logits", "cross_entropy", "kl_div",
}  # fmt: skip
_FROM_A_SHAPE = {"empty", "full", "ones", "rand", "randn", "zeros"}
_FROM_DATA = {"tensor", "as_tensor"}
# Whatever the index makes of their signatures, these give a tensor.
_ALWAYS_TENSORS = {"Variable", "arange", "from_numpy", "norm", "scalar_tensor", *_FROM_DATA}
# NumPy's, SciPy's and Python's own objects have none of these methods, nor any `mul_` and the like.
_ONLY_OF_TENSORS = {
    "byte", "clamp", "contiguous", "detach", "expand_as", "index_select", "long", "masked_fill",
    "masked_scatter", "masked_select", "new_full", "new_ones", "new_zeros", "topk",
    "type_as", "unsqueeze", "view_as",
}  # fmt: skip


def is_constructor(name: str) -> bool:
    """Tell whether a class of torch makes plain tensors, as `torch.LongTensor` does."""
    return name.endswith((".Variable", "Tensor")) and name.count(".") <= 2 and "distrib" not in name


def is_a_reduced_loss(call: ast.Call, name: str) -> bool:
    """Tell whether a call is of a loss function or class of torch that gives a single number."""
    last = name.rpartition(".")[2]
    is_a_loss = last.endswith(("_loss", "Loss")) or last in _OTHER_LOSSES
    if not is_a_loss or not name.startswith("torch.nn.") or last.startswith("Adaptive"):
        return False
    for signature in index.signatures(name, NEWEST):
        binding = bind(call, signature)
        options = [binding.given.get(option) for option in ("reduce", "reduction")]
        spelled = {ast.unparse(option) for option in options if option}
        return binding.is_whole and spelled <= {"True", "'mean'", "'sum'", "'batchmean'"}
    return False


def only_tensors_have(unit: PyUnit, method: str) -> bool:
    """Tell whether a method's name shows its receiver to be a tensor."""
    is_in_place = method.endswith("_") and not method.endswith("__") and method != "requires_grad_"
    if method not in _ONLY_OF_TENSORS and not is_in_place:
        return False
    is_a_method = bool(index.name(f"{TENSOR}.{method}").present)
    return is_a_method and not unit.modules.defines_method(method)


def of_function(unit: PyUnit, call: ast.Call, name: str, operand: Type) -> Type:
    """Return the type of a call of torch's function `name`, on a first argument `operand`."""
    last = name.rpartition(".")[2]
    foreach_op = last.removeprefix(PRIVATE_PREFIX)
    if "foreach" in name and foreach_op in SIGNATURES:
        return UNKNOWN if foreach_op.endswith("_") else TUPLE
    if is_constructor(name) and last != "Variable":
        return Type(TENSOR, dtype=_DTYPES.get(last.removesuffix("Tensor").lower()))
    if is_a_reduced_loss(call, name):
        return Type(TENSOR, dtype=FLOATING, rank=0)
    result = Result(ResultKind.TENSOR) if last in _ALWAYS_TENSORS else _result_of(name, call)
    tensor = Type(
        TENSOR,
        dtype=_dtype_of_call(unit, call, last, operand),
        rank=_rank_of_function(call, name, operand),
        device=_device_named_in(call),
    )
    return _as_type(result, tensor, operand)


def of_method(unit: PyUnit, call: ast.Call, receiver: Type) -> Type:
    """Return the type of a call of a method, on a tensor of the type `receiver`."""
    method = last_name(call.func)
    has_arguments = bool(call.args or call.keywords)
    if method == "size":
        return INT if has_arguments else SIZE
    if method in ("item", "tolist", "numpy"):
        return {"item": SOME_NUMBER, "numpy": Type(ARRAY)}.get(method, UNKNOWN)
    rank = None
    if method in _REDUCTIONS and not has_arguments:
        rank = 0
    elif method in _KEEP_DTYPE_AND_RANK or method in _DTYPES or method == "to":
        rank = receiver.rank
    device = "cpu" if method == "cpu" else _device_named_in(call)
    if device is None and method not in ("cuda", "to", "xpu", "type", "type_as"):
        device = receiver.device
    tensor = Type(TENSOR, (), _dtype_of_call(unit, call, method, receiver), rank, device)
    if method in ("norm", "type") and (has_arguments or method == "norm"):
        return tensor
    return _as_type(_result_of(f"{TENSOR}.{method}", call), tensor, receiver)


def of_property(tensor: Type, name: str) -> Type:
    """Return the type of `tensor.name`."""
    if name == "shape":
        return SIZE
    result = index.returns(f"{TENSOR}.{name}", NEWEST)
    if result is None or not result.is_property:
        return UNKNOWN
    dtype = tensor.dtype if name in _KEEP_DTYPE else None
    rank = tensor.rank if name in _KEEP_DTYPE_AND_RANK else None
    return _as_type(result, Type(TENSOR, dtype=dtype, rank=rank), tensor)


def field_of(named_tuple: Type, name: str) -> Type:
    """Return the type of a field, such as the `indices` of what `topk` returns."""
    if name in named_tuple.fields:
        return named_tuple.items[named_tuple.fields.index(name)]
    return UNKNOWN


def after_operator(left: Type, operator: ast.operator | ast.cmpop, right: Type) -> Type:
    """Return the type of `left <operator> right`, where at least one of the two is a tensor."""
    operands = (left, right)
    if any(is_subclass(side, TENSOR) is False and not is_number(side) for side in operands):
        return UNKNOWN  # another class may take the operation over, as a list does for `*`
    tensors = [side for side in operands if not is_number(side)]
    is_zero_dim = all(side.rank == 0 for side in tensors)
    devices = {side.device for side in tensors}
    return Type(
        TENSOR,
        dtype=_promoted(left, operator, right),
        rank=0 if is_zero_dim else None,
        device=devices.pop() if len(devices) == 1 else None,
    )


def _promoted(left: Type, operator: ast.operator | ast.cmpop, right: Type) -> str | None:
    """Return the dtype of the result of an operator, or None if it is not known."""
    if isinstance(operator, ast.cmpop):
        return "bool"
    if isinstance(operator, ast.Div) or FLOAT in (left, right):
        return FLOATING
    dtypes = {side.dtype for side in (left, right) if side not in (INT, BOOL)}
    if any(dtype and "float" in dtype for dtype in dtypes):
        return FLOATING
    if len(dtypes) > 1:
        return None
    dtype = dtypes.pop()
    return "int64" if dtype == "bool" and INT in (left, right) else dtype


def _as_type(result: Result | None, tensor: Type, operand: Type) -> Type:
    """Return the type that the index's `result` stands for. `tensor` is it, if it is one tensor."""
    if result is None:
        return UNKNOWN
    if result.kind is ResultKind.TUPLE:
        items = [Type(TENSOR)] * result.length
        if result.fields == ("values", "indices"):
            items = [Type(TENSOR, dtype=operand.dtype), Type(TENSOR, dtype="int64")]
        return TUPLE._replace(items=tuple(items), fields=result.fields)
    kinds = {
        ResultKind.TENSOR: tensor,
        ResultKind.BOOL: BOOL,
        ResultKind.INT: INT,
        ResultKind.FLOAT: FLOAT,
    }
    return kinds.get(result.kind, UNKNOWN)


def _result_of(name: str, call: ast.Call) -> Result | None:
    """Return what the index says that a call gives, on the last release where the name worked."""
    release = _last_working_release(name)
    if release is None:
        return None
    if result := index.returns(name, release):
        return result
    overloads = index.signatures(name, release)
    fitting = [overload for overload in overloads if bind(call, overload).fits]
    return common_result(overload.result for overload in fitting)


@cache
def _last_working_release(name: str) -> TorchVersion | None:
    return max(index.name(name).present - index.stubs(name), default=None)


def _dtype_of_call(unit: PyUnit, call: ast.Call, name: str, operand: Type) -> str | None:
    """Return the dtype that a function or method gives, if its name or its arguments show that."""
    for keyword in call.keywords:
        if keyword.arg in ("dtype", "out", None):
            return _dtype_named_by(unit, keyword.value)
    if name in ("to", "type", "view"):
        for argument in call.args:
            if dtype := _dtype_named_by(unit, argument):
                return dtype
        is_only_moved = name == "to" and all(map(_looks_like_a_device, call.args))
        return operand.dtype if is_only_moved or (name == "view" and _is_a_shape(call)) else None
    if name in _DTYPES:
        return _DTYPES[name]
    if name in _GIVE_BOOLS:
        return "bool"
    if name in _GIVE_INDICES:
        return "int64"
    if name in _GIVE_FLOATS or name.endswith("_loss"):
        return FLOATING
    if name in _KEEP_DTYPE:
        return operand.dtype
    if name in _FROM_DATA or name == "arange":
        return _dtype_of_literals(call.args)
    return None


def _dtype_named_by(unit: PyUnit, node: ast.expr) -> str | None:
    """Return the dtype that `torch.long` or `torch.LongTensor` stands for, or else None."""
    name = resolved_name(unit, node) or ""
    last = name.rpartition(".")[2].removesuffix("Tensor").lower()
    if not name.startswith("torch."):
        return None
    return last if last in _DTYPES.values() else _DTYPES.get(last)


def _dtype_of_literals(arguments: list[ast.expr]) -> str | None:
    """Return the dtype of a tensor that is made of nothing but literal numbers."""
    kinds = set()
    for argument in arguments:
        for node in ast.walk(argument):
            if isinstance(node, ast.Constant):
                kinds.add(type(node.value))
            elif isinstance(node, ast.expr) and not isinstance(
                node, ast.List | ast.Tuple | ast.UnaryOp
            ):
                return None
    if kinds == {bool}:
        return "bool"
    if kinds == {int}:
        return "int64"
    return FLOATING if kinds in ({float}, {float, int}) else None


def _looks_like_a_device(argument: ast.expr) -> bool:
    return isinstance(argument, ast.Constant) or last_name(argument).lower() == "device"


def _is_a_shape(call: ast.Call) -> bool:
    """Tell whether `view` certainly gets sizes, and not a dtype."""
    match call.args:
        case [ast.Attribute(attr="shape") | ast.Call(ast.Attribute(attr="size"))]:
            return True
        case [only]:
            return isinstance(only, ast.Constant | ast.List | ast.Tuple | ast.UnaryOp | ast.BinOp)
    return True


def _rank_of_function(call: ast.Call, name: str, operand: Type) -> int | None:
    """Return how many dimensions the result of a function of torch has, or None if unknown."""
    last = name.rpartition(".")[2]
    if last in _FROM_A_SHAPE and call.args and isinstance(call.args[0], ast.Tuple | ast.List):
        sizes = call.args[0].elts
        return None if any(isinstance(size, ast.Starred) for size in sizes) else len(sizes)
    if last in _FROM_DATA:
        return 0 if is_number(operand) else None
    if last in _REDUCTIONS:
        is_whole = len(call.args) == 1 and not isinstance(call.args[0], ast.Starred)
        return 0 if is_whole and not call.keywords else None
    if last in _KEEP_DTYPE_AND_RANK:
        return operand.rank
    return 0 if last == "scalar_tensor" else None


def _device_named_in(call: ast.Call) -> str | None:
    """Return "cpu" if the call has the like of `device="cpu"`; else the device is unknown."""
    for keyword in call.keywords:
        if keyword.arg == "device" and not isinstance(keyword.value, ast.IfExp):
            for node in ast.walk(keyword.value):
                if isinstance(node, ast.Constant) and node.value == "cpu":
                    return "cpu"
    return None
