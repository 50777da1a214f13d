"""Indexing and viewing a tensor whose shape or layout is no longer what it was."""

import ast
import re
from collections.abc import Iterator

from migrate.core.finding import Refusal
from migrate.core.version import TorchVersion
from migrate.py.behaviour.calls import method_called_on, name_called
from migrate.py.behaviour.changes import Certainty, Change, Effect
from migrate.py.behaviour.receivers import unless_others_come
from migrate.py.editing.recipes.new_code import Rewrite, code, with_method
from migrate.py.model.flow import holders_of, is_augmented
from migrate.py.model.observed import failed_with, observed_types
from migrate.py.model.types.questions import (
    is_class_proved,
    is_number,
    is_tensor,
    is_type_proved,
    is_zero_dim_tensor,
)
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.model.values import possible_values
from migrate.py.syntax.tree import last_name

_TRANSPOSING = ("permute", "t", "transpose")
# These gave a contiguous result, and now give one with the layout of their input.
_KEEP_LAYOUT = (
    "abs", "byte", "clone", "double", "empty_like", "eq", "exp", "float", "ge", "gt", "le", "log",
    "long", "lt", "ne", "ones_like", "sigmoid", "tanh", "zeros_like",
)  # fmt: skip
_LAYOUT_KEPT_SINCE = TorchVersion(1, 7)
_REDUCTIONS = ("max", "mean", "min", "norm", "std", "sum")
_CASTS = ("byte", "double", "float", "long")
_MAY_GIVE_ITSELF = (*_CASTS, "cpu", "cuda", "detach", "to")
_ONLY_READ = (*_REDUCTIONS, "all", "any", "clone", "dot", "item", "tolist")
_ADD_DIMENSIONS_IN_PLACE = ("resize_", "resize_as_", "set_", "unsqueeze_")
_LONGEST_CHAIN = 20
_NAME_OF_A_LOSS = re.compile(r"(?:.*_)?loss(?:_\w+)?|err[A-Z]\w*")


def indexed_scalars(unit: PyUnit) -> Iterator[Change]:
    """Yield each `loss.data[0]`, whose tensor has no dimension to index."""
    problem = "a loss or a full reduction has no dimension to index since torch 1.0"
    for subscript in unit.nodes(ast.Subscript):
        is_constant = isinstance(subscript.slice, ast.Constant)
        is_zero = is_constant and unit.source(subscript.slice) == b"0"
        if not is_zero or not isinstance(subscript.ctx, ast.Load):
            continue
        tensor = subscript.value
        if isinstance(tensor, ast.Attribute) and tensor.attr == "data":
            tensor = tensor.value
        conditions = []
        certainty = Certainty.CERTAIN
        if failed_with(unit, subscript, "invalid index of a 0-dim tensor"):
            conditions.append("the tensor here never has more than one element")
        elif not _is_proved_a_scalar(unit, tensor):
            if tensor is subscript.value or not _seems_a_scalar(unit, tensor):
                continue
            certainty = Certainty.LIKELY
            conditions.append("the tensor has a single element")
        elif not _is_reduced_in_sight(unit, tensor) or not is_type_proved(unit, tensor):
            conditions.append("the tensor has a single element")
        elif tensor is subscript.value:  # without `.data`, the item was a tensor with a gradient
            conditions.append("a number will do here in place of a tensor")
        rewrite = Rewrite(subscript, code("tensor.item()", tensor=tensor), tuple(conditions))
        advice = "use .item()"
        yield Change(
            subscript,
            Effect.RAISES,
            "1.0",
            problem,
            advice,
            unless_others_come(unit, rewrite, tensor, lambda seen: seen.rank == 0),
            certainty,
            failure="IndexError",
        )


def _is_proved_a_scalar(unit: PyUnit, tensor: ast.expr) -> bool:
    """Tell whether the source makes it without dimensions, and nothing may give it one later."""
    if not is_zero_dim_tensor(unit, tensor) or observed_types(unit, tensor):
        return False
    if any(isinstance(member.ctx, ast.Store) for member in unit.attributes_named("reduction")):
        return False
    if any(unit.modules.summaries_with("forward_hook")) or b"forward_hook" in unit.text:
        return _is_reduced_in_sight(unit, tensor)
    for method in _ADD_DIMENSIONS_IN_PLACE:
        for member in unit.attributes_named(method):
            if unit.source(member.value) == unit.source(tensor):
                return False
    return True


def _is_reduced_in_sight(unit: PyUnit, tensor: ast.expr) -> bool:
    """Tell whether a scalar comes straight from torch's functions and methods, and from no module.

    What a module returns is up to its hooks and attributes, which any code may set.
    """
    pending = [tensor]
    seen = set()
    while pending:
        for value in possible_values(unit, pending.pop()):
            if value in seen or is_number(unit, value):
                continue
            seen.add(value)
            match value:
                case ast.BinOp(left, _, right):
                    pending += [left, right]
                case ast.UnaryOp(_, operand):
                    pending.append(operand)
                case ast.Call(callee) if resolved_name(unit, callee):
                    pass
                case ast.Call(ast.Attribute(_, method)) if method in _REDUCTIONS:
                    pass
                case _:
                    return False
    return True


def _seems_a_scalar(unit: PyUnit, tensor: ast.expr) -> bool:
    """Tell whether it is named like a loss, is like `x.sum()`, or gets `backward()`."""
    if is_zero_dim_tensor(unit, tensor) is False:
        return False
    if _NAME_OF_A_LOSS.fullmatch(last_name(tensor)):
        return True
    if isinstance(tensor, ast.Call):
        return name_called(tensor) in _REDUCTIONS and not tensor.args and not tensor.keywords
    if not isinstance(tensor, ast.Name):
        return False
    for load in unit.names.loads_of(tensor.id, tensor):
        call = method_called_on(unit, load)
        if call and name_called(call) == "backward" and not call.args:
            return True
    return False


def impossible_views(unit: PyUnit) -> Iterator[Change]:
    """Yield each `view` of a result that now has the layout of a transposed input."""
    problem = "since torch 1.7 a result keeps the layout of a transposed input, so view can fail"
    is_written_for_new_layouts = unit.context.target.predates(_LAYOUT_KEPT_SINCE) is False
    for member in (*unit.attributes_named("view"), *unit.attributes_named("view_as")):
        call = unit.call_of(member)
        if call is None:
            continue
        # Any other view may well be possible on the new layout too.
        flattens = [unit.source(size) for size in call.args] == [b"-1"]
        was_seen = failed_with(unit, call, "view size is not compatible")
        if is_written_for_new_layouts and not was_seen:
            continue
        is_in_the_source = flattens and _has_a_transposed_layout(unit, member.value)
        rewrite = with_method(call, member.attr.replace("view", "reshape"))
        if was_seen:
            certainty = Certainty.CERTAIN
            if not is_in_the_source:
                rewrite = rewrite.assuming("nothing writes to the tensor through this view")
        elif is_in_the_source:
            certainty = Certainty.LIKELY
        else:
            continue
        if not rewrite.conditions and not _may_be_a_copy(unit, call, member.value):
            rewrite = rewrite.assuming("nothing writes to the tensor, or to this view of it")
        outcome = unless_others_come(unit, rewrite, member.value, lambda seen: bool(seen.dtype))
        if _is_written_to(unit, call):
            outcome = Refusal("the view is written to, and reshape may give a copy")
        yield Change(call, Effect.RAISES, "1.7", problem, "use reshape", outcome, certainty)


def _has_a_transposed_layout(unit: PyUnit, tensor: ast.expr) -> bool:
    """Tell whether a tensor comes of a transposed one, by operators that now keep that layout."""
    has_kept_layout = False
    node = tensor
    for _ in range(_LONGEST_CHAIN):
        values = possible_values(unit, node, anywhere=True)
        if len(values) > 1:
            return False
        match values[0]:
            case ast.Attribute(owner, "T"):
                return has_kept_layout and is_tensor(unit, owner) is True
            case ast.Call(ast.Attribute(owner, method)) as call if method in _TRANSPOSING:
                is_torchs = method != "transpose" or is_tensor(unit, call)
                return has_kept_layout and bool(is_torchs) and is_tensor(unit, call) is not False
            case ast.Call(ast.Attribute(owner, method), arguments) as call if (
                method in _KEEP_LAYOUT
            ):
                is_a_function = unit.names.qualified(owner) == "torch"
                node = arguments[0] if is_a_function and arguments else owner
                has_kept_layout = True
            case ast.Compare(left) | ast.BinOp(
                left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div()
            ):
                node = left
                has_kept_layout = True
            case ast.Subscript(whole, ast.Slice()) | ast.Attribute(whole, "data"):
                node = whole
            case _:
                return False
    return False


def _may_be_a_copy(unit: PyUnit, view: ast.expr, base: ast.expr) -> bool:
    """Tell whether nothing can notice if a view stops sharing its memory with its base."""
    return _is_a_temporary(base) or _is_used_up(unit, view)


def _is_a_temporary(tensor: ast.expr) -> bool:
    """Tell whether an expression always makes a new tensor, which nothing else then has."""
    if isinstance(tensor, ast.Call):
        return name_called(tensor) in _KEEP_LAYOUT and name_called(tensor) not in _CASTS
    return isinstance(tensor, ast.Compare | ast.BinOp)


def _is_used_up(unit: PyUnit, use: ast.expr) -> bool:
    """Tell whether the expression around a tensor makes of it something with memory of its own."""
    if method := method_called_on(unit, use):
        if name_called(method) in _MAY_GIVE_ITSELF:
            return _is_used_up(unit, method)
        return name_called(method) in _ONLY_READ
    return isinstance(unit.parent[use], ast.BinOp | ast.Compare | ast.Expr)


def _is_written_to(unit: PyUnit, view: ast.expr) -> bool:
    """Tell whether the code changes a view in place: by a method, an item, `out=` or `+=`."""
    for holder in holders_of(unit, view):
        parent = unit.parent[holder]
        if name_called(method_called_on(unit, holder)).endswith("_"):
            return True
        if isinstance(parent, ast.Subscript) and not isinstance(parent.ctx, ast.Load):
            return parent.value is holder
        if isinstance(parent, ast.keyword) and parent.arg == "out":
            return True
        match parent:
            case ast.Assign([ast.Name(name) as variable, *_]) if is_augmented(unit, name, variable):
                return True
    return False


def lists_as_indices(unit: PyUnit) -> Iterator[Change]:
    """Yield each `x[parts]` where `parts` is a list with an index for each dimension."""
    problem = "a list of indices for several dimensions is deprecated"
    for subscript in unit.nodes(ast.Subscript):
        key = subscript.slice
        if not isinstance(key, ast.Name | ast.List | ast.BinOp | ast.Call | ast.Attribute):
            continue
        conditions = []
        if _is_a_list_with_a_slice(unit, key):
            if not is_tensor(unit, subscript.value):
                continue
            # With numbers alone, `x[[0]]` picks rows, and is not `x[(0,)]`.
            if not isinstance(key, ast.List):
                conditions.append("the list is never left with nothing but numbers")
            elif not is_class_proved(unit, subscript.value):
                conditions.append("what is indexed here is always a tensor")
        elif failed_with(unit, subscript, "non-tuple sequence"):
            conditions.append("the index here is never a plain list of positions")
        else:
            continue
        rewrite = Rewrite(key, code("tuple(key)", key=key), tuple(conditions))
        yield Change(key, Effect.WARNS, "2.8", problem, "make it a tuple", rewrite)


def _is_a_list_with_a_slice(unit: PyUnit, key: ast.expr) -> bool:
    """Tell whether the index is always made like `[slice(None)] * n`."""
    for value in possible_values(unit, key):
        items = value.left if isinstance(value, ast.BinOp) else value
        if not isinstance(items, ast.List):
            return False
        calls = [item for item in items.elts if isinstance(item, ast.Call)]
        if not any(name_called(call) == "slice" for call in calls):
            return False
    return True
