"""Whether running an expression can be noticed: if not, it may move, repeat or go."""

import ast

from migrate.core.types import TENSOR
from migrate.py.model.types.classes import DICT, LIST, SIZE, TUPLE
from migrate.py.model.types.questions import is_class_proved, is_instance
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.tree import last_name
from migrate.releases import index
from migrate.releases.parameters import ResultKind
from migrate.releases.sets import NEWEST

_PURE_BUILTINS = {
    f"builtins.{name}"
    for name in (
        "abs", "bool", "callable", "float", "getattr", "hasattr", "int", "isinstance", "issubclass",
        "len", "str",
    )
}  # fmt: skip
_PURE_METHODS = ("dim", "is_complex", "is_contiguous", "is_floating_point", "item", "numel", "size")
_QUESTIONS = ("is_", "has_")  # how the name starts of a function of torch that only answers one
_PLAIN_CLASSES = (TENSOR, DICT.name, LIST.name, SIZE.name, TUPLE.name)
# An operator with one of these in its name draws random numbers, or updates running statistics.
_WORDS_OF_EFFECTS = (
    "bernoulli",
    "drop",
    "multinomial",
    "norm",
    "poisson",
    "rand",
    "rrelu",
    "gumbel",
)
_PARAMETERS_OF_EFFECTS = ("dropout_p", "generator", "max_norm", "train", "training")
_KINDS_OF_TENSORS = (ResultKind.TENSOR, ResultKind.TUPLE, ResultKind.TENSORS)


def has_no_effect(unit: PyUnit, expression: ast.expr, *, on_trust: bool = False) -> bool:
    """Tell whether `expression` only computes a value from variables, attributes and pure calls.

    With `on_trust`, which will do for an unsafe fix, no property or `__getitem__` has an effect.
    """
    for node in ast.walk(expression):
        if isinstance(node, ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom | ast.Starred):
            return False
        if isinstance(node, ast.comprehension):  # it may use up an iterator
            return False
        if isinstance(node, ast.Call) and not _is_pure_call(unit, node):
            return False
        if not on_trust and _may_run_own_code(unit, node):
            return False
    return True


def _may_run_own_code(unit: PyUnit, node: ast.AST) -> bool:
    """Tell whether a member or an item may come from a method or a property of the project's."""
    if isinstance(node, ast.Attribute):
        imported = unit.names.qualified(node)
        is_foreign = imported is not None and not unit.modules.is_of_the_project(imported)
        is_own = not is_foreign and unit.modules.defines_method(node.attr)
    elif isinstance(node, ast.Subscript):
        is_a_setting = isinstance(node.slice, ast.Constant) and isinstance(node.slice.value, str)
        is_own = not is_a_setting and unit.modules.defines_method("__getitem__")
    else:
        return False
    if not is_own:
        return False
    is_plain = is_instance(unit, node.value, *_PLAIN_CLASSES)
    return not is_plain or not is_class_proved(unit, node.value)


def _is_pure_call(unit: PyUnit, call: ast.Call) -> bool:
    """Tell whether the function or method that is called is known to change nothing."""
    if any(keyword.arg in ("out", "inplace", None) for keyword in call.keywords):
        return False
    name = resolved_name(unit, call.func) or ""
    if name in _PURE_BUILTINS or is_under(name, "math"):
        return True
    if is_under(name, "torch"):
        return last_name(call.func).lstrip("_").startswith(_QUESTIONS) or _is_pure_operator(name)
    if not isinstance(call.func, ast.Attribute):
        return False
    method = call.func.attr
    if method == "get":  # that of a queue takes an item out, and has no key
        return bool(call.args) and not _is_a_flag(call.args[0])
    if name:  # a function of some module
        return False
    return method in _PURE_METHODS or _is_pure_operator(f"{TENSOR}.{method}")


def _is_a_flag(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, bool)


def _is_pure_operator(name: str) -> bool:
    """Tell whether a function of torch returns tensors, is not in place, and draws nothing."""
    last = name.rpartition(".")[2]
    if last.endswith("_") or (last != "norm" and any(word in last for word in _WORDS_OF_EFFECTS)):
        return False
    for signature in index.signatures(name, NEWEST):
        if any(parameter.name in _PARAMETERS_OF_EFFECTS for parameter in signature.parameters):
            return False
    result = index.returns(name, NEWEST)
    return result is not None and result.kind in _KINDS_OF_TENSORS


def can_swap(unit: PyUnit, first: ast.expr, second: ast.expr) -> bool:
    """Tell whether two expressions give the same values whichever runs first."""
    if is_literal(first) or is_literal(second):
        return True
    if _cannot_rebind(unit, first, second) or _cannot_rebind(unit, second, first):
        return True
    return has_no_effect(unit, first) and has_no_effect(unit, second)


def is_literal(node: ast.expr) -> bool:
    """Tell whether `node` is a constant, or a tuple or list of nothing else."""
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError):
        return False
    return True


def _cannot_rebind(unit: PyUnit, expression: ast.expr, variable: ast.expr) -> bool:
    """Tell whether `variable` is a local one that running `expression` leaves as it is."""
    names = unit.names
    if not isinstance(variable, ast.Name) or names.scope_of(variable) is unit.root:
        return False
    bindings = names.bindings(variable.id, variable)
    for binding in bindings:
        is_local = names.scope_of(binding) is names.scope_of(variable)
        if not is_local or unit.is_within(binding, expression):
            return False
    return bool(bindings)
