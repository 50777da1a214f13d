"""Binds described calls to torch's real functions. None of the user's code runs.

A public call is made with stand-ins for its arguments while the private function is replaced by a
recorder. That shows what the real wrapper accepts, and what it passes on.

A call has an `op`, says whether it is `public`, and has `args` and `kwargs`. Each argument is a
digest of its expression, which starts with `*` if that is starred and with `[` if it is a list.
"""

from __future__ import annotations

from typing import Any, Dict
from unittest import mock

import torch

from .signatures import PRIVATE_PREFIX, overloads

Call = Dict[str, Any]


class _StandIn(str):
    """An argument's digest. Its type tells it from a default that the wrapper fills in."""


_ONE = _StandIn("Constant 0x1")  # the digest of the literal 1


def main(files: list[list[list[Call]]]) -> list[list[list[Call]]]:
    """Give each call either `bound`, which is what it passes to torch, or an `error`.

    Each file has two lists of calls: before and after the rewrite.
    """
    for before, after in files:
        for call in before + after:
            try:
                call["bound"] = _bind(call)
            except (AttributeError, KeyError, TypeError) as error:
                call["error"] = str(error)
    return files


def _bind(call: Call) -> list[Any]:
    """Return the op, and each argument with its position in the private function."""
    op = call["op"]
    args = [_StandIn(digest) for digest in call["args"]]
    kwargs = {name: _StandIn(digest) for name, digest in call["kwargs"].items()}
    if any(argument.startswith("*") for argument in args):
        return _bind_with_star(op, call["public"], args, kwargs)
    if call["public"]:
        with mock.patch.object(torch, PRIVATE_PREFIX + op) as recorder:
            getattr(torch.foreach, op)(*args, **kwargs)
        args, kwargs = recorder.call_args
    elif _keyword_selects_tensor_overload(op, kwargs):
        # By position, only an explicit `alpha` selects that overload, so the rewrite adds one.
        kwargs.setdefault("alpha", _ONE)

    by_position = dict(enumerate(args))
    positions = _positions_by_name(op)
    for name, value in kwargs.items():
        by_position[positions[name]] = value
    passed = [
        (position, value) for position, value in by_position.items() if isinstance(value, _StandIn)
    ]
    return [op, sorted(passed)]


def _positions_by_name(op: str) -> dict[str, int]:
    """Map each parameter to its position. Overloads give one several names, such as `scalars`."""
    positions = {}
    for overload in overloads(op):
        for position, parameter in enumerate(overload):
            positions[parameter["name"]] = position
    return positions


def _keyword_selects_tensor_overload(op: str, kwargs: dict[str, _StandIn]) -> bool:
    """Tell whether a keyword may pass a single tensor to an overload that also takes `alpha`."""
    for overload in overloads(op):
        if overload[-1]["name"] != "alpha":
            continue
        for parameter in overload:
            if parameter["type"] == "Tensor" and parameter["name"] in kwargs:
                is_list = kwargs[parameter["name"]].startswith("[")
                if not is_list:
                    return True
    return False


def _bind_with_star(
    op: str, is_public: bool, args: list[_StandIn], kwargs: dict[str, _StandIn]
) -> list[Any]:
    """Return the call as it is written, and how many arguments the function takes by position.

    Any number of arguments may come, so the public and the private form must agree on that.
    """
    if is_public:
        signature = getattr(torch.foreach, op).__signature__
        signature.bind_partial(**kwargs)  # raises for a keyword that it does not take
        parameters = signature.parameters.values()
        counts = {sum(parameter.kind is not parameter.KEYWORD_ONLY for parameter in parameters)}
    else:
        counts = set()
        for overload in overloads(op):
            counts.add(sum(not parameter["keyword_only"] for parameter in overload))
    return [op, args, sorted(kwargs.items()), sorted(counts)]
