"""The private foreach schemas and public signatures of this torch."""

from __future__ import annotations

import inspect
from typing import Any

import torch

PREFIX = "_foreach_"


def overloads(op: str) -> list[list[dict[str, Any]]]:
    """The parameters of each overload that Python can reach."""
    packet = getattr(torch.ops.aten, PREFIX + op)
    schemas = [getattr(packet, name)._schema for name in packet.overloads()]
    return [
        [
            {"name": argument.name, "type": str(argument.type), "keyword_only": argument.kwarg_only}
            for argument in schema.arguments
        ]
        for schema in schemas
        if not any(argument.name == "out" for argument in schema.arguments)
    ]


def main() -> dict[str, Any]:
    private = [name[len(PREFIX) :] for name in dir(torch) if name.startswith(PREFIX)]
    public = getattr(getattr(torch, "foreach", None), "__all__", [])
    return {
        "private": {op: overloads(op) for op in private},
        "public": {
            op: [
                {"name": parameter.name, "keyword_only": parameter.kind is parameter.KEYWORD_ONLY}
                for parameter in inspect.signature(getattr(torch.foreach, op)).parameters.values()
            ]
            for op in public
        },
    }
