"""Reads the private foreach schemas and public signatures of this torch."""

from __future__ import annotations

import inspect
from typing import Any

import torch

PRIVATE_PREFIX = "_foreach_"


def main() -> dict[str, Any]:
    """Return the overloads of each `private` op, and the parameters of each `public` one."""
    private = {}
    for name in dir(torch):
        if name.startswith(PRIVATE_PREFIX):
            op = name[len(PRIVATE_PREFIX) :]
            private[op] = overloads(op)
    public = {}
    if hasattr(torch, "foreach"):
        public = {op: _public_parameters(op) for op in torch.foreach.__all__}
    return {"private": private, "public": public}


def overloads(op: str) -> list[list[dict[str, Any]]]:
    """Return the parameters of each overload of a private op that Python can reach."""
    packet = getattr(torch.ops.aten, PRIVATE_PREFIX + op)
    reachable = []
    for overload_name in packet.overloads():
        arguments = getattr(packet, overload_name)._schema.arguments
        if not any(argument.name == "out" for argument in arguments):
            reachable.append([_private_parameter(argument) for argument in arguments])
    return reachable


def _private_parameter(argument: Any) -> dict[str, Any]:
    return {"name": argument.name, "type": str(argument.type), "keyword_only": argument.kwarg_only}


def _public_parameters(op: str) -> list[dict[str, Any]]:
    signature = inspect.signature(getattr(torch.foreach, op))
    return [
        {"name": parameter.name, "keyword_only": parameter.kind is parameter.KEYWORD_ONLY}
        for parameter in signature.parameters.values()
    ]
