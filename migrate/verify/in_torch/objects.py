"""Which dotted names this torch has, and which of them are one object."""

from __future__ import annotations

import importlib


def main(names: list[str]) -> dict[str, int]:
    """A number for each name that exists, equal for equal objects."""
    found = {}
    for name in names:
        module, _, last = name.rpartition(".")
        try:
            found[name] = _take(module, last)
        except (AttributeError, ImportError):
            continue
    return {name: id(value) for name, value in found.items()}


def _take(owner: str, last: str) -> object:
    """As `from owner import last` does, where `owner` can be a class too."""
    try:
        holder: object = importlib.import_module(owner)
    except ImportError:
        if "." not in owner:
            raise
        holder = _take(*owner.rsplit(".", 1))
    if hasattr(holder, last):
        return getattr(holder, last)
    return importlib.import_module(f"{owner}.{last}")
