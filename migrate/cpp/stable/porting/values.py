"""What is done with a value of torch's, other than to call its methods.

A stable tensor has no operators, and a stable device cannot be printed. Most such uses would only
fail to compile. An assignment to a view would compile, and copy nothing.
"""

from typing import NamedTuple

from migrate.cpp.stable.porting.draft import Draft
from migrate.cpp.stable.porting.order import check_order
from migrate.cpp.stable.reading import names
from migrate.cpp.stable.reading.chains import (
    Step,
    chain_at,
    declares_function,
    is_free_call,
    kind_of,
)
from migrate.cpp.stable.reading.declarations import parameter_kinds
from migrate.cpp.stable.reading.kinds import (
    DEVICE,
    DEVICE_TYPE,
    DTYPE,
    PLAIN,
    SIZES,
    TENSOR,
    UNKNOWN,
    UNUSED,
    Kind,
)
from migrate.cpp.stable.reading.recipes import advice_for, recipes
from migrate.cpp.stable.reading.source import Source
from migrate.cpp.syntax.brackets import end_of_expression
from migrate.releases import stable

_OPERATORS = frozenset(
    b"+ - * / % ^ | & ~ ! < > <= >= == != << >> += -= *= /= %= ^= |= &= <<= >>=".split()
)
_AFTER_A_COMPARISON = (b"", b",", b";", b")", b"&&", b"||", b"?", b":", b"and", b"or")
_GIVES_A_REFERENCE = ("at", "front", "back", "value", "get", "top")  # in the standard library
_MOST_MACRO_DEPTH = 8
# Methods of ATen's that are functions in torch::stable, where C++ finds them by their argument.
_NEWLY_FREE = ("contiguous", "copy_", "expand", "new_empty", "new_zeros", "to", "view")
_SIZES_EQUALITY = "c10::HeaderOnlyArrayRef::operator=="


class Rewrite(NamedTuple):
    """What `Draft.replace` takes."""

    tokens: range
    template: str
    values: dict[str, range]


def check_use(draft: Draft, start: int, steps: list[Step]) -> list[Rewrite]:
    """Look at what is around a chain. Return the rewrites that this takes, or record a blocker."""
    source = draft.source
    _check_callee(draft, start, steps[0])
    tokens = range(start, steps[-1].stop)
    kind = steps[-1].kind
    if kind.name == "pointer" and _is_unary(source, start - 1, b"*"):
        tokens = range(start - 1, tokens.stop)
        kind = kind.item
    if kind.name in ("plain", "unused", "type", "function") or source.tokens.is_pasted(start):
        return []
    if source.word_before(start) == b"#":  # a macro makes a string of it
        return []
    if _is_printed(source, tokens):
        return _printed(draft, tokens, kind)
    if kind == SIZES:
        return _compared_sizes(draft, tokens)
    if kind in (TENSOR, UNKNOWN):
        _check_operators(draft, tokens, kind)
    if kind == TENSOR and source.word_after(tokens[-1]) == b"=":
        return _assigned_to(draft, tokens, steps[-1])
    return []


def _is_unary(source: Source, index: int, sign: bytes) -> bool:
    """Tell whether a token is `sign`, with no operand before it."""
    if not source.is_code(index) or source.word(index) != sign:
        return False
    before = source.word_before(index)
    if before == b")":  # after `if (...)`, a statement starts
        keyword = source.word(source.nesting.opener(index - 1) - 1)
        return keyword in (b"if", b"for", b"while")
    is_operand = source.is_identifier(index - 1) or source.is_number(index - 1) or before == b"]"
    return not before or not is_operand


def _check_operators(draft: Draft, tokens: range, kind: Kind) -> None:
    """Block each operator, such as `+`, beside what is or may be a tensor."""
    source = draft.source
    before = source.word_before(tokens.start)
    if source.word(tokens.start) == b"(" and before in (b">", b">>", b">>>"):
        return  # the arguments of a template that was not recognised, or of a kernel's launch
    neighbours = {tokens.start - 1: before, tokens.stop: source.word_after(tokens[-1])}
    for index, word in neighbours.items():
        if word not in _OPERATORS or _is_unary(source, index, b"&"):
            continue
        subject = "a tensor" if kind == TENSOR else "something that is torch's in some uses"
        reason = (
            f"the operator {source.tokens.name(index)} on {subject} is not ported: "
            "a stable tensor has no operators; do this in a kernel, or in Python"
        )
        draft.block(range(index, index + 1), reason)


def _assigned_to(draft: Draft, target: range, last: Step) -> list[Rewrite]:
    """Rewrite `x[i] = y`. To assign to a temporary tensor of ATen's copies into its data."""
    source = draft.source
    if last.match is None:
        if _may_be_temporary(source, target, last, depth=0):
            reason = "an assignment to what a call or a macro gives may copy into it; write copy_"
            draft.block(range(target.stop, target.stop + 1), reason)
        return []
    stop = end_of_expression(source.all_words, target.stop + 1)
    stop = min(stop, source.nesting.end_of_run(target.stop))
    value = range(target.stop + 1, stop)
    kind = kind_of(source, value)
    if kind not in (TENSOR, PLAIN) or b"=" in source.words(value):
        reason = "this assignment to a view is not ported: write copy_ or fill_"
        draft.block(range(target.stop, target.stop + 1), reason)
        return []
    check_order(draft, target, value)
    function = "copy_" if kind == TENSOR else "fill_"
    draft.counts["="] += 1
    values = {"target": target, "value": value}
    return [Rewrite(range(target.start, stop), f"compat::{function}($target, $value)", values)]


def _may_be_temporary(source: Source, tokens: range, last: Step, depth: int) -> bool:
    """Tell whether a tensor may be a temporary, and no variable. `last` is its last step."""
    if last.match is not None or depth > _MOST_MACRO_DEPTH:
        return True
    if source.word(last.name) == b"(" and last.name == tokens.start:
        return _may_be_temporary_expression(source, tokens[1:-1], depth)
    if source.word(tokens[-1]) == b")":
        name = source.tokens.name(last.name)
        return name not in _GIVES_A_REFERENCE or declares_function(source, name)
    if len(tokens) > 1:
        return False
    expansions = source.expansions_of(tokens.start)
    return any(_may_be_temporary_expression(other, each, depth + 1) for other, each in expansions)


def _may_be_temporary_expression(source: Source, tokens: range, depth: int) -> bool:
    steps = chain_at(source, tokens.start)
    if not steps or steps[-1].stop != tokens.stop:
        return source.word(tokens.start) != b"*"
    return _may_be_temporary(source, tokens, steps[-1], depth)


def _compared_sizes(draft: Draft, left: range) -> list[Rewrite]:
    """Rewrite `a.sizes() == b.sizes()`, for a target whose headers lack that operator."""
    source = draft.source
    since = stable.names()[_SIZES_EQUALITY].since
    sign = source.word_after(left[-1])
    if source.word_before(left.start) in (b"==", b"!=") and left.start - 1 not in draft.claimed:
        draft.require(left, since, "a comparison with sizes on its right")
    if sign not in (b"==", b"!="):
        return []
    steps = chain_at(source, left.stop + 1)
    if not steps or source.word_after(steps[-1].stop - 1) not in _AFTER_A_COMPARISON:
        draft.require(left, since, "this comparison of sizes")
        return []
    draft.claimed.add(left.stop)
    if source.oldest >= since:
        return []
    right = range(left.stop + 1, steps[-1].stop)
    template = "$left.equals($right)" if sign == b"==" else "!$left.equals($right)"
    return [Rewrite(range(left.start, right.stop), template, {"left": left, "right": right})]


def _is_printed(source: Source, tokens: range) -> bool:
    """Tell whether a value goes to a stream, or is a part of the message of a check."""
    before = source.word_before(tokens.start)
    after = source.word_after(tokens[-1])
    if before == b"<<" and after in (b"<<", b";", b")", b""):
        return True
    if before not in (b"(", b",") or after not in (b",", b")"):
        return False
    macro = source.nesting.around(tokens.start) - 1
    name = source.tokens.name(macro)
    if name in ("AT_ERROR", "TORCH_WARN", "TORCH_WARN_ONCE"):
        return True
    if name == "str":
        return source.word(macro - 1) == b"::"
    is_check = any(recipe.new == "STD_TORCH_CHECK" for recipe in recipes().macros.get(name, ()))
    return is_check and before == b","


def _printed(draft: Draft, tokens: range, kind: Kind) -> list[Rewrite]:
    """Return the rewrite after which a value can go in a message, or record a blocker."""
    if kind in (DTYPE, UNUSED) or kind.name == "stream":
        return []
    is_list = kind.name == "list" and not kind.is_torchs
    if kind in (SIZES, DEVICE, DEVICE_TYPE) or is_list:
        return [Rewrite(tokens, "compat::to_string($value)", {"value": tokens})]
    reason = (
        "the stable ABI cannot print this value; print its sizes, dtype or device, or leave it out"
    )
    draft.block(tokens, reason)
    return []


def _check_callee(draft: Draft, start: int, first: Step) -> None:
    """Block a call such as `sigmoid(x)`, which C++ finds in torch's namespace by its argument."""
    source = draft.source
    word = source.word(first.name)
    if first.arguments is None or first.name != start or first.match:
        return
    kinds = [kind_of(source, argument) for argument in source.arguments(first.arguments)]
    if not any(kind.is_torchs for kind in kinds):
        return
    if source.macros_named(word) or not is_free_call(source, start):
        return
    text = source.tokens.name(start)
    if parameter_kinds(source, word):
        if text in _NEWLY_FREE and kinds[0] == TENSOR:
            reason = f"torch::stable::{text} could be called in place of this one; rename yours"
            draft.block(range(start, start + 1), reason)
        return
    is_torchs = advice_for(text) is not None or text in recipes().names
    if not is_torchs and not any(kind in (TENSOR, UNKNOWN) for kind in kinds):
        return
    name = source.qualified_name(start)
    assert name
    is_known = names.is_declared_by_project(source, name) or source.tokens.is_pasted(start)
    if is_known and not (is_torchs or names.is_tensor_method(text)):
        return
    if is_known and not source.nesting.is_in_body(start):  # a field's initialiser
        return
    reason = f"{text}() is not ported: it may be torch's, as no function here takes such arguments"
    draft.block(range(start, start + 1), reason)
