"""The fix for one private foreach call."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from migrate.core.edit import Later
from migrate.core.finding import Finding, Fix, Refusal
from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.py.editing.calls import Argument, Rearrangement, arguments_of, edit_call
from migrate.py.editing.imports.compat import reference_to_compat
from migrate.py.editing.imports.references import reference_to
from migrate.py.editing.renaming.evidence import Likeness, doubt_about_renaming
from migrate.py.foreach.calls import PUBLIC
from migrate.py.foreach.obstacles import compat_module_to_use
from migrate.py.foreach.rounding import doubt_about_rounding
from migrate.py.model.binding import bind, positional_parameters
from migrate.py.model.compat_modules import AS_NUMBER
from migrate.py.model.types.questions import is_number
from migrate.py.model.unit import PyUnit
from migrate.releases.foreach import PRIVATE_PREFIX, SIGNATURES, ForeachSignature


class Named(NamedTuple):
    """How some place can name a function, and the fix that imports what that takes."""

    text: str
    fix: Fix


def convert(unit: PyUnit, op: str, call: ast.Call, oldest: TorchVersion) -> Finding | Refusal:
    """Return the finding, with its fix, that moves a private call to the public function.

    `oldest` is the oldest torch that torch.foreach needs, given the guards around the call.
    """
    signature = SIGNATURES[op]
    arguments = public_arguments(call, signature)
    if isinstance(arguments, Refusal):
        return arguments
    callee = _new_callee(unit, op, call.func, oldest)
    if isinstance(callee, Refusal):
        return callee
    fix = callee.fix
    risks = []  # if there are any, they are the message
    for keyword, value in _possible_tensors_for_numbers(unit, arguments, signature):
        reader = _number_reader(unit, call.func, keyword)
        if isinstance(reader, Refusal):
            return Refusal(f"{signature.needs_number[keyword]}, and {reader}")
        arguments = replace(arguments, wrappers={value: reader.text})
        fix = _both(fix, reader.fix)
        if not reader.fix.compat_ops:
            risks.append(signature.needs_number[keyword])
    if arguments.changes_evaluation_order(unit):
        return Refusal("putting the arguments in order would change the order in which they run")
    edits = edit_call(unit, call.func, callee.text, arguments)
    if isinstance(edits, Refusal):
        return edits

    fix = _both(fix, Fix(edits, ANY_TORCH, _doubt_about_conversion(unit, call, op)))
    if not (unit.names.qualified(call.func) or "").startswith("torch."):
        risks.append("this file does not import `torch` itself")
        fix = _both(fix, Fix((), ANY_TORCH, "`torch` is PyTorch"))
    module = compat_module_to_use(unit) if callee.fix.compat_ops else PUBLIC
    message = "; ".join(risks) or f"torch.{PRIVATE_PREFIX}{op} is private; use {module}.{op}"
    return Finding(unit.span(call.func), message, fix, extent=unit.span(call))


def _possible_tensors_for_numbers(
    unit: PyUnit, arguments: Rearrangement, signature: ForeachSignature
) -> Iterator[tuple[str, ast.expr]]:
    """Yield each keyword that must be a number in public, with a value that may be a tensor."""
    for value, keyword in arguments.old:
        if keyword is None or keyword not in signature.needs_number:
            continue
        if isinstance(value, ast.expr) and not is_number(unit, value):
            yield keyword, value


def _doubt_about_conversion(unit: PyUnit, call: ast.Call, op: str) -> str | None:
    """Return what must hold for nothing to notice the public call, or None if that is shown."""
    private = f"torch.{PRIVATE_PREFIX}{op}"
    likeness = Likeness.CALLS_THE_OLD if _is_passed_on_as_it_is(call, op) else Likeness.DIFFERENT
    doubt = doubt_about_renaming(unit, call.func, private, f"{PUBLIC}.{op}", likeness)
    return doubt or doubt_about_rounding(unit, call, op)


def _is_passed_on_as_it_is(call: ast.Call, op: str) -> bool:
    """Tell whether the public function would call the private one with just these arguments."""
    return not call.keywords and not SIGNATURES[op].public_keywords


def public_arguments(call: ast.Call, signature: ForeachSignature) -> Rearrangement | Refusal:
    """Return a private call's arguments as the public function takes them, if that is certain.

    It takes the operands by position only, and the options by keyword only.
    """
    binding = bind(call, signature.private)
    old = arguments_of(call)
    if binding.has_double_star:
        return Refusal(f"**kwargs may hold parameter names that {PUBLIC} does not take")
    if binding.has_star:
        keywords = {keyword.arg for keyword in call.keywords}
        if signature.options or not keywords <= set(signature.keyword_only):
            return Refusal("*args hides which parameter each argument fills")
        return Rearrangement(old, old)
    if binding.surplus:
        return Refusal("the call has more positional arguments than the function takes")
    if binding.unknown:
        return Refusal(f"{min(binding.unknown)}= has no known counterpart in {PUBLIC}")
    if binding.repeated:
        return Refusal(f"{binding.repeated[0]}= repeats another argument")
    if binding.missing:
        return Refusal("the call lacks a required argument")

    options = dict(binding.given)
    operands = positional_parameters(signature.private)[: len(signature.operands)]
    new = [Argument(options.pop(operand.name), None) for operand in operands]
    new += [Argument(value, name) for name, value in options.items()]
    if "alpha" not in options and _selects_the_tensor_overload(call, signature):
        new.append(Argument("1", "alpha"))
    return Rearrangement(old, new)


def _selects_the_tensor_overload(call: ast.Call, signature: ForeachSignature) -> bool:
    """Tell whether a keyword makes a 0-D tensor stay a tensor, as only `alpha=1` does in public."""
    for keyword in call.keywords:
        if keyword.arg == signature.needs_alpha:
            return not isinstance(keyword.value, ast.List | ast.ListComp | ast.Tuple)
    return False


def _new_callee(unit: PyUnit, op: str, callee: ast.expr, oldest: TorchVersion) -> Named | Refusal:
    """Return the public op as it can be written in the place of a private `callee`."""
    needs_compat = compat_module_to_use(unit) and oldest != ANY_TORCH
    if isinstance(callee, ast.Attribute) and not needs_compat:
        owner = unit.source(callee).decode().removesuffix(callee.attr)
        return Named(f"{owner}foreach.{op}", Fix((), oldest))
    return public_callee(unit, op, callee, oldest)


def public_callee(
    unit: PyUnit, op: str, use: ast.expr, oldest: TorchVersion, origin: ast.stmt | None = None
) -> Named | Refusal:
    """Return the public op as it can be written at `use`. A new import goes beside `origin`."""
    module = compat_module_to_use(unit)
    if module and oldest != ANY_TORCH:
        return _from_compat(unit, module, op, use, origin)
    reference = reference_to(unit, f"{PUBLIC}.{op}", use, origin=origin)
    if reference is None:
        return Refusal("the name `torch` is not free here, so torch.foreach cannot be reached")
    return Named(reference.text, Fix.of(reference.edits, oldest))


def _from_compat(
    unit: PyUnit, module: str, function: str, use: ast.expr, origin: ast.stmt | None = None
) -> Named | Refusal:
    """Return how to name a compatibility module's function, with the fix that imports it."""
    reference = reference_to_compat(unit, module, use, origin)
    if isinstance(reference, Refusal):
        return reference
    fix = Fix(tuple(reference.edits), ANY_TORCH, reference.condition, (function,))
    return Named(f"{reference.text}.{function}", fix)


def _number_reader(unit: PyUnit, use: ast.expr, keyword: str | None) -> Named | Refusal:
    """Return the function that turns a 0-D tensor into the private call's number."""
    if unit.context.compat:
        exact = _from_compat(unit, unit.context.compat, AS_NUMBER, use)
        if not isinstance(exact, Refusal):
            return exact
    if unit.names.bindings("float", use):
        return Refusal("a variable is in the way of float()")
    condition = f"{keyword}= is real, and a float will do for an integer"
    return Named("float", Fix((), ANY_TORCH, condition))


def _both(one: Fix, other: Fix) -> Fix:
    """Return a fix that makes the edits of both, under the conditions of both."""
    conditions = [condition for condition in (one.condition, other.condition) if condition]
    return Fix(
        Later(lambda: list({*one.edits, *other.edits})),
        max(one.since, other.since),
        " and ".join(dict.fromkeys(conditions)) or None,
        one.compat_ops + other.compat_ops,
    )
