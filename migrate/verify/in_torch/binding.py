"""Binds described calls to torch's real functions. None of the user's code runs.

A public call is made with stand-ins for its arguments while the private function is replaced by a
recorder. That shows what the real wrapper accepts, and what it passes on.
"""

from __future__ import annotations

from typing import Any
from unittest import mock

import torch

from .signatures import PREFIX, overloads


class _StandIn(str):
    """Tells an argument from a default that the wrapper fills in."""


_ONE = _StandIn("Constant 0x1")  # the digest of the literal 1


def main(files: list[list[list[dict[str, Any]]]]) -> Any:
    for call in (call for versions in files for calls in versions for call in calls):
        try:
            call["bound"] = _bound(call)
        except (AttributeError, KeyError, TypeError) as error:
            call["error"] = str(error)
    return files


def _bound(call: dict[str, Any]) -> Any:
    op = call["op"]
    args = [_StandIn(text) for text in call["args"]]
    kwargs = {name: _StandIn(text) for name, text in call["kwargs"].items()}
    if any(argument.startswith("*") for argument in args):
        return _bound_with_star(op, call["public"], args, kwargs)
    if call["public"]:
        with mock.patch.object(torch, PREFIX + op) as private:
            getattr(torch.foreach, op)(*args, **kwargs)
        args, kwargs = private.call_args
    elif _selects_tensor_overload(op, kwargs):
        kwargs.setdefault("alpha", _ONE)
    # Overloads give one position several names, such as scalar, scalars and other.
    positions = {parameter["name"]: at for row in overloads(op) for at, parameter in enumerate(row)}
    passed = dict(enumerate(args))
    passed.update((positions[name], value) for name, value in kwargs.items())
    return [op, sorted((at, value) for at, value in passed.items() if isinstance(value, _StandIn))]


def _selects_tensor_overload(op: str, kwargs: dict[str, _StandIn]) -> bool:
    """By position, only an explicit `alpha` does what this keyword does for a single tensor."""
    return any(
        parameter["type"] == "Tensor" and not kwargs.get(parameter["name"], "[").startswith("[")
        for row in overloads(op)
        if row[-1]["name"] == "alpha"
        for parameter in row
    )


def _bound_with_star(op: str, is_public: bool, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """Any number of arguments may come, so both forms must take the same ones by position."""
    if is_public:
        signature = getattr(torch.foreach, op).__signature__
        signature.bind_partial(**kwargs)
        counts = {
            sum(
                parameter.kind is not parameter.KEYWORD_ONLY
                for parameter in signature.parameters.values()
            )
        }
    else:
        counts = {sum(not parameter["keyword_only"] for parameter in row) for row in overloads(op)}
    return [op, args, sorted(kwargs.items()), sorted(counts)]
