"""The fix for one private foreach call."""

import ast
from dataclasses import replace

from migrate.core.edit import Later
from migrate.core.finding import Finding, Fix, Refusal
from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.py.editing.arguments import plan
from migrate.py.editing.calls import respell
from migrate.py.editing.evidence import Likeness, doubt_about_renaming
from migrate.py.editing.imports.compat import reference_to_compat
from migrate.py.editing.imports.references import reference_to
from migrate.py.foreach.calls import PUBLIC
from migrate.py.foreach.holds import is_passed_on_as_it_is, wanted_module
from migrate.py.model.compat_modules import AS_NUMBER
from migrate.py.model.numbers import is_number
from migrate.py.model.unit import PyUnit
from migrate.releases.foreach import PRIVATE_PREFIX, SIGNATURES


def convert(unit: PyUnit, op: str, call: ast.Call, floor: TorchVersion) -> Finding | Refusal:
    """`floor` is what torch.foreach needs behind the guards of the call."""
    signature, function = SIGNATURES[op], call.func
    if isinstance(arguments := plan(call, signature), Refusal):
        return arguments
    if isinstance(function, ast.Attribute) and not (wanted_module(unit) and floor != ANY_TORCH):
        owner = unit.source(function).decode().removesuffix(function.attr)
        callee: tuple[str, Fix] | Refusal = f"{owner}foreach.{op}", Fix((), floor)
    else:
        callee = public_callee(unit, op, function, floor)
    if isinstance(callee, Refusal):
        return callee
    text, fix = callee
    module = wanted_module(unit) if fix.compat_ops else PUBLIC
    message = f"torch.{PRIVATE_PREFIX}{op} is private; use {module}.{op}"
    risks: dict[str, str | None] = {}
    for value, keyword in arguments.old:
        if (
            keyword in signature.needs_number
            and isinstance(value, ast.expr)
            and not is_number(unit, value)
        ):
            if isinstance(reader := _number_reader(unit, function, keyword), Refusal):
                return Refusal(f"{signature.needs_number[keyword]}, and {reader}")
            wrapper, reading = reader
            arguments, fix = replace(arguments, wrappers={value: wrapper}), _both(fix, reading)
            risks |= {} if reading.compat_ops else {signature.needs_number[keyword]: None}
    if isinstance(edits := respell(unit, function, text, arguments), Refusal):
        return edits
    if not (unit.names.qualified(function) or "").startswith("torch."):
        risks["this file does not import `torch` itself"] = "`torch` is PyTorch"
    private = f"torch.{PRIVATE_PREFIX}{op}"
    likeness = Likeness.CALLS_THE_OLD if is_passed_on_as_it_is(call, op) else Likeness.DIFFERENT
    if doubt := doubt_about_renaming(unit, function, private, f"{PUBLIC}.{op}", likeness):
        fix = _both(fix, Fix((), ANY_TORCH, doubt))
    for condition in risks.values():
        fix = _both(fix, Fix((), ANY_TORCH, condition))
    fix = _both(fix, Fix(edits, ANY_TORCH))
    return Finding(unit.span(function), "; ".join(risks) or message, fix, extent=unit.span(call))


def _number_reader(unit: PyUnit, use: ast.expr, keyword: str | None) -> tuple[str, Fix] | Refusal:
    """The function that turns a 0-D tensor into the number that the private call made of it."""
    module = unit.context.compat
    if module and not isinstance(through := reference_to_compat(unit, module, use), Refusal):
        fix = Fix(tuple(through.edits), ANY_TORCH, through.condition, (AS_NUMBER,))
        return f"{through.text}.{AS_NUMBER}", fix
    if unit.names.bindings("float", use):
        return Refusal("a variable is in the way of float()")
    return "float", Fix((), ANY_TORCH, f"{keyword}= is real, and a float will do for an integer")


def _both(one: Fix, other: Fix) -> Fix:
    condition = " and ".join(dict.fromkeys(filter(None, (one.condition, other.condition))))
    edits = Later(lambda: [*{*one.edits, *other.edits}])
    return Fix(
        edits, max(one.since, other.since), condition or None, one.compat_ops + other.compat_ops
    )


def public_callee(
    unit: PyUnit, op: str, use: ast.expr, floor: TorchVersion, origin: ast.stmt | None = None
) -> tuple[str, Fix] | Refusal:
    """How `use` can name the public `op`, and the fix that imports what that needs."""
    if (module := wanted_module(unit)) and floor != ANY_TORCH:
        if isinstance(through := reference_to_compat(unit, module, use, origin), Refusal):
            return through
        return f"{through.text}.{op}", Fix(
            tuple(through.edits), ANY_TORCH, through.condition, (op,)
        )
    if spelling := reference_to(unit, f"{PUBLIC}.{op}", use, origin=origin):
        return spelling.text, Fix.of(spelling.edits, floor)
    return Refusal("the name `torch` is not free here, so torch.foreach cannot be reached")
