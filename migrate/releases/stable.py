"""The names of torch's stable ABI, and since when an extension can use each.

An extension's *target* is the oldest torch that its binary is to run on. It states that with the
macro TORCH_TARGET_VERSION. `scripts/add-release` writes the table from torch's headers.
"""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from migrate.core.version import TorchVersion

TABLE = Path(__file__).parent / "data" / "stable.json"
TARGET_MACRO = "TORCH_TARGET_VERSION"
FIRST_TARGET = TorchVersion(2, 9)  # the table starts here
FIRST_USEFUL_TARGET = TorchVersion(2, 10)  # 2.9 has no typed pointers, dispatch or TORCH_BOX


class StableName(NamedTuple):
    """A header, a macro, a function, a type or a method."""

    header: str  # the one to include for it
    shipped: TorchVersion  # the first release whose headers have it
    target: TorchVersion  # the lowest target with which those headers declare it

    @property
    def since(self) -> TorchVersion:
        """The lowest target with which it builds on every torch from that target on."""
        return max(self.shipped, self.target)


@cache
def names() -> dict[str, StableName]:
    """Return all names, such as `torch::stable::Tensor::size` and `STD_TORCH_CHECK`."""
    return read_names(TABLE)


def read_names(table: Path) -> dict[str, StableName]:
    rows = {}
    for name, (header, shipped, target) in json.loads(table.read_bytes()).items():
        rows[name] = StableName(header, TorchVersion.parse(shipped), TorchVersion.parse(target))
    return rows


def encode_target(target: TorchVersion) -> str:
    """Return the value of TORCH_TARGET_VERSION: `0x020a000000000000` for 2.10."""
    return f"0x{target.major:02x}{target.minor:02x}000000000000"


def decode_target(value: int) -> TorchVersion:
    return TorchVersion(value >> 56, (value >> 48) & 0xFF)
