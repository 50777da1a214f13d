"""Proof that rewritten Python calls hand torch the same arguments as before.

Each foreach call is described with a digest of every argument: a text that is equal for equal
expressions. A child process binds those to torch's real functions, and the results are compared.
A foreach call inside an argument is `<call N>` in the digest, where N counts the file's calls.
"""

import ast
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NotRequired, TypedDict

from migrate.core.checks import Proof
from migrate.core.errors import MigrateError
from migrate.engine.languages import FileKind
from migrate.project.context import Context
from migrate.project.project import Project
from migrate.py.foreach.calls import named_op
from migrate.py.foreach.invariants import without_number_reader
from migrate.py.model.unit import PyUnit
from migrate.releases.foreach import SIGNATURES

_INNER_CALL = re.compile(r"<call (\d+)>")


class CallDescription(TypedDict):
    """A foreach call, as it travels to `in_torch.binding` and back in JSON."""

    op: str
    public: bool
    module: str | None  # what the op is taken from, which the rewrite must not change
    args: list[str]
    kwargs: dict[str, str]
    place: str  # such as `line 3`
    # The child adds one of these two.
    bound: NotRequired[object]  # the op, and its arguments at torch's own positions
    error: NotRequired[str]


def describe_calls(
    kind: FileKind, path: Path, data: bytes, compat: str | None = None
) -> list[CallDescription]:
    """Describe each foreach call in a file. A call comes before those in its arguments."""
    source = kind.extract(kind.decode(data).text)
    unit = PyUnit(source.code, Context(path, project=Project(), compat=compat), source.cells)
    ops = {}
    for call in unit.nodes(ast.Call):
        if op := named_op(unit, call.func):
            ops[call] = op
    call_numbers: dict[ast.AST, int] = {call: number for number, call in enumerate(ops)}

    def digest_argument(op_name: str, value: ast.expr) -> str:
        # For some ops the rewrite has to wrap an argument, as in `float(x)`. That is no difference.
        if op_name in SIGNATURES and SIGNATURES[op_name].needs_number:
            value = without_number_reader(unit, value)
        return _digest(value, call_numbers)

    descriptions = []
    for call, op in ops.items():
        kwargs = {}
        for keyword in call.keywords:
            kwargs[keyword.arg or "**"] = digest_argument(op.name, keyword.value)
        description = CallDescription(
            op=op.name,
            public=op.is_public,
            module="torch" if op.is_torchs else op.owner,
            args=[digest_argument(op.name, value) for value in call.args],
            kwargs=kwargs,
            place=source.describe(unit.span(call).start),
        )
        descriptions.append(description)
    return descriptions


def prove_calls(before: Sequence[CallDescription], after: Sequence[CallDescription]) -> Proof:
    """Count the calls that became public, given those of a file as the child has bound them.

    Raises MigrateError unless each call passes to torch what it passed before.
    """
    already_unbindable = {_spelling(call) for call in before if "error" in call}
    for call in after:
        if "error" in call and _spelling(call) not in already_unbindable:
            raise MigrateError(f"{_name_and_place(call)} does not bind: {call['error']}")

    old_effects = _effects_of_outermost_calls(before)
    new_effects = _effects_of_outermost_calls(after)
    if len(old_effects) != len(new_effects):
        raise MigrateError("the rewrite adds or loses a call")
    for old_number, new_number in zip(sorted(old_effects), sorted(new_effects), strict=True):
        if old_effects[old_number] != new_effects[new_number]:
            name = _name_and_place(after[new_number])
            raise MigrateError(f"{name} does not pass the arguments that the original passed")

    public_before = sum(call["public"] for call in before)
    public_after = sum(call["public"] for call in after)
    return Proof(public_after - public_before)


def _effects_of_outermost_calls(calls: Sequence[CallDescription]) -> dict[int, str]:
    """Return, by number, a text of what each call passes to torch.

    A call in another's argument becomes part of that one's text, as a rewrite may reorder those.
    """
    effects: dict[int, str] = {}

    def take_inner_effect(match: re.Match[str]) -> str:
        return effects.pop(int(match[1]), "")

    for number in reversed(range(len(calls))):  # inner calls have the higher numbers
        call = calls[number]
        as_written = [call["op"], call["args"], call["kwargs"]]
        effect = repr([call["module"], call.get("bound", as_written)])
        effects[number] = _INNER_CALL.sub(take_inner_effect, effect)
    return effects


def _name_and_place(call: CallDescription) -> str:
    return f"torch.foreach.{call['op']} ({call['place']})"


def _spelling(call: CallDescription) -> str:
    """Return a text that is equal for calls that are written alike, apart from any inner calls."""
    return _INNER_CALL.sub("", repr([call["op"], call["public"], call["args"], call["kwargs"]]))


def _digest(expression: ast.expr, call_numbers: dict[ast.AST, int]) -> str:
    """Return a text that is equal for equal expressions.

    It starts with `*` if the expression is starred, and with `[` if it is certainly a list.
    """
    words = []
    pending: list[object] = [expression]  # a stack, since a long sum would be too deep to recurse
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += [len(item), *item]
        elif not isinstance(item, ast.AST):
            words.append(_digest_constant(item))
        elif item in call_numbers:
            words.append(f"<call {call_numbers[item]}>")
        else:
            words.append(type(item).__name__)
            pending += [field for _, field in ast.iter_fields(item) if field is not None]

    digest = " ".join(words)
    if isinstance(expression, ast.Starred):
        return f"*{digest}"
    if isinstance(expression, ast.List | ast.ListComp | ast.Tuple):
        return f"[{digest}"
    return digest


def _digest_constant(value: object) -> str:
    if type(value) is int:
        return hex(value)  # Python refuses to write a huge number in decimal
    return ascii(value).replace("<", "<<.")  # so that no string can pass for `<call N>`
