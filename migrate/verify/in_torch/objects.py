"""Finds out which dotted names this torch has, and which of them are one object."""

from __future__ import annotations

import importlib


def main(names: list[str]) -> dict[str, int]:
    """Return a number for each name that exists. The names of one object get the same."""
    objects = {}  # they are kept alive, so that no id is used twice
    for name in names:
        try:
            objects[name] = _import_name(name)
        except (AttributeError, ImportError):
            continue
    return {name: id(value) for name, value in objects.items()}


def _import_name(name: str) -> object:
    """Do what `from a.b import c` does for the name `a.b.c`, where `a.b` can be a class too."""
    owner_name, _, attribute = name.rpartition(".")
    try:
        owner: object = importlib.import_module(owner_name)
    except ImportError:
        if "." not in owner_name:
            raise
        owner = _import_name(owner_name)
    if hasattr(owner, attribute):
        return getattr(owner, attribute)
    return importlib.import_module(name)
