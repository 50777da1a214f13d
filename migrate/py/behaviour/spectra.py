"""`stft` and `istft`, which gave and took pairs of reals, and now need complex tensors."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from migrate.core.types import FLOATING
from migrate.project.surroundings import scripts_containing
from migrate.project.unit import per_unit
from migrate.py.behaviour.calls import TorchCall, name_called, operator_calls
from migrate.py.behaviour.changes import Certainty, Change, Effect
from migrate.py.behaviour.receivers import Receiver
from migrate.py.editing.recipes.new_code import Rewrite, code, with_keywords
from migrate.py.model.contributions import contributing_nodes
from migrate.py.model.flow import holders_of
from migrate.py.model.observed import failed_with
from migrate.py.model.types.questions import has_dtype, is_type_proved
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.model.values import possible_values
from migrate.py.syntax.tree import last_name

_AS_PAIRS = "pass return_complex=True, and call torch.view_as_real on the result"
_SUMS_SQUARES = re.compile(rb"\.pow\(2\.?0?\)\.sum\((?:dim=)?-1\)")
_UNBINDS = re.compile(rb"\.unbind\((?:dim=)?-1\)")
_MAKE_WINDOWS = {f"torch.{name}_window" for name in ("bartlett", "blackman", "hamming", "hann")}
_IMAGINARY_NUMBER = re.compile(rb"(?<![\w%])\d[\d.]*j\b")
_MAKE_REALS = {f"torch.{name}" for name in ("arange", "ones", "rand", "randn", "tensor", "zeros")}
_MAKE_COMPLEX = (
    "complex",
    "polar",
    "view_as_complex",
    "cfloat",
    "cdouble",
    "complex64",
    "complex128",
)


def refused_spectra(unit: PyUnit) -> Iterator[Change]:
    """Yield a change for each `stft` and `istft` that counts on pairs of reals, and so raises."""
    refused = set()
    for call in _calls_of(unit, "stft"):
        was_seen = failed_with(unit, call.node, "requires the return_complex")
        if call.operand is None or not (was_seen or call.lacks("return_complex")):
            continue
        tensors = [tensor for tensor in (call.operand, call.argument("window")) if tensor]
        if was_seen or not any(_may_be_complex(unit, tensor) for tensor in tensors):
            refused.add(call.node)
            problem = "stft of a real signal needs return_complex= since torch 2.0"
            rewrite = _as_pairs(call)
            certainty = Certainty.CERTAIN
            if not was_seen and any(_may_come_as_complex(unit, tensor) for tensor in tensors):
                certainty = Certainty.LIKELY
            is_likely_real = certainty is Certainty.CERTAIN and _is_read_as_pairs(unit, call)
            is_real = was_seen or all(_is_made_of_reals(unit, tensor) for tensor in tensors)
            if not is_real and not is_likely_real:
                rewrite = rewrite.assuming("the signal here is never complex")
            yield Change(call.node, Effect.RAISES, "2.0", problem, _AS_PAIRS, rewrite, certainty)
    for call in _calls_of(unit, "istft"):
        # In `istft(stft(x))` the inner call is mended first, and this one in the next pass.
        if call.operand is not None and call.operand not in refused:
            yield from _pairs_given_to_istft(unit, call, call.operand)


def deprecated_spectra(unit: PyUnit) -> Iterator[Change]:
    """Yield a change for each `stft(return_complex=False)`."""
    for call in _calls_of(unit, "stft"):
        if _asks_for_pairs(call.node):
            problem = "stft(return_complex=False) is deprecated"
            rewrite = _as_pairs(call).assuming("no exporter, such as ONNX's, needs it to stay real")
            yield Change(call.node, Effect.WARNS, "2.0", problem, _AS_PAIRS, rewrite)


def _calls_of(unit: PyUnit, name: str) -> Iterator[TorchCall]:
    for call in operator_calls(unit, name, is_name_telling=False):
        if call.receiver is not Receiver.MIXED:
            yield call


def _is_read_as_pairs(unit: PyUnit, call: TorchCall) -> bool:
    """Tell whether the code takes a result apart into real and imaginary parts.

    It does with `.pow(2).sum(-1)`, with `re, im = result.unbind(-1)`, or by reading both parts.
    """
    following = set()
    for holder in holders_of(unit, call.node):
        statement = unit.statement_of(holder)
        after = unit.text[unit.span(holder).end : unit.span(statement).end]
        if _SUMS_SQUARES.match(after):
            return True
        match statement:
            case ast.Assign([ast.Tuple([_, _])]) if _UNBINDS.fullmatch(after):
                return True
        following.add(after.replace(b" ", b"")[: len(b"[...,0]")])
    return following >= {b"[...,0]", b"[...,1]"}


def _is_made_of_reals(unit: PyUnit, tensor: ast.expr) -> bool:
    """Tell whether a tensor is proved real. One that is only FLOATING may be complex."""
    if has_dtype(unit, tensor, "float32", "float64"):
        return is_type_proved(unit, tensor)
    for value in possible_values(unit, tensor):
        maker = resolved_name(unit, value.func) if isinstance(value, ast.Call) else None
        if maker not in _MAKE_WINDOWS and not (
            maker in _MAKE_REALS and has_dtype(unit, value, FLOATING)
        ):
            return False
    return True


def _asks_for_pairs(stft: ast.Call) -> bool:
    return any(ast.unparse(keyword) == "return_complex=False" for keyword in stft.keywords)


def _as_pairs(call: TorchCall) -> Rewrite:
    rewrite = with_keywords(call.node, return_complex="True")
    return rewrite._replace(new=code("torch.view_as_real(spectrum)", spectrum=rewrite.new))


def _pairs_given_to_istft(unit: PyUnit, call: TorchCall, spectrum: ast.expr) -> Iterator[Change]:
    """Yield a change if the spectrum is, or probably is, pairs of reals and not complex."""
    rewrite = Rewrite(spectrum, code("torch.view_as_complex(pairs.contiguous())", pairs=spectrum))
    certainty = Certainty.CERTAIN
    values = possible_values(unit, spectrum)
    is_stacked = any(
        isinstance(value, ast.Call) and name_called(value) == "stack" for value in values
    )
    may_be_frames = is_stacked and _may_come_as_complex(unit, spectrum)
    seems_pairs = all(_is_pairs(unit, value) for value in values)
    if is_stacked or not seems_pairs:
        rewrite = rewrite.assuming("the spectrum here is always pairs of reals")
    was_seen = failed_with(unit, call.node, "requires a complex-valued input")
    if (may_be_frames or not seems_pairs) and not was_seen:
        certainty = Certainty.LIKELY
        if _may_be_complex(unit, spectrum) or not _works_with_pairs(unit):
            return
    problem = "istft takes only a complex tensor since torch 2.0, and no pairs of reals"
    advice = "call torch.view_as_complex on them"
    yield Change(spectrum, Effect.RAISES, "2.0", problem, advice, rewrite, certainty)


def _is_pairs(unit: PyUnit, value: ast.expr) -> bool:
    """Tell whether an expression is `view_as_real(z)`, `stack([re, im], -1)` or an old `stft`."""
    if not isinstance(value, ast.Call):
        return False
    match name_called(value), value.args:
        case "view_as_real", _:
            return True
        case "stack", [ast.List([_, _]) | ast.Tuple([_, _]), *rest]:
            dimensions = [*rest, *(keyword.value for keyword in value.keywords)]
            return [ast.unparse(dimension) for dimension in dimensions] == ["-1"]
        case "stft", _:
            is_torchs = ast.unparse(value.func) == "torch.stft"
            keywords = {keyword.arg for keyword in value.keywords}
            is_unsaid = not keywords & {"return_complex", None} and not _may_be_complex(unit, value)
            return is_torchs and (is_unsaid or _asks_for_pairs(value))
    return False


def _works_with_pairs(unit: PyUnit) -> bool:
    """Tell whether the file makes pairs of reals, and never a complex tensor from such pairs."""
    if unit.attributes_named("view_as_complex") or unit.attributes_named("is_complex"):
        return False
    return any(_is_pairs(unit, call) for call in unit.nodes(ast.Call))


def _may_be_complex(unit: PyUnit, tensor: ast.expr) -> bool:
    """Tell whether anything that makes complex numbers goes into the tensor."""
    for node in contributing_nodes(unit, [tensor], skip=_is_made_real):
        if isinstance(node, ast.Constant) and isinstance(node.value, complex):
            return True
        if isinstance(node, ast.Attribute | ast.Name) and last_name(node) in _MAKE_COMPLEX:
            return True
        if isinstance(node, ast.keyword) and ast.unparse(node) == "return_complex=True":
            return True
    return False


def _may_come_as_complex(unit: PyUnit, tensor: ast.expr) -> bool:
    """Tell whether a tensor is not proved real, in a project that has a way to complex numbers."""
    if _is_made_of_reals(unit, tensor):
        return False
    return _may_be_complex(unit, tensor) or _project_makes_complex(unit)


@per_unit
def _project_makes_complex(unit: PyUnit) -> bool:
    """Tell whether any module has a literal, function or dtype that gives complex numbers."""
    for script in scripts_containing(unit.context, b"j"):
        if script.endswith(".py") and _IMAGINARY_NUMBER.search(unit.context.text_of(Path(script))):
            return True
    for word in (*_MAKE_COMPLEX, "fft"):
        summaries = [summary for _, summary in unit.modules.summaries_with(word) if summary]
        for summary in (unit.summary, *summaries):
            if word in summary.attributes_read:
                return True
            if any(word in mention.name.split(".")[1:] for mention in summary.mentions):
                return True
    return False


def _is_made_real(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and name_called(node) in ("view_as_real", "istft", "abs")
