"""Paths, counts and users' text, as people read them."""

import os
from pathlib import Path


def short_path(path: Path) -> str:
    """Relative to the current folder, unless that would be longer."""
    try:
        return min(os.path.relpath(path), str(path), key=len)
    except ValueError:  # on another drive
        return str(path)


def portable(name: str) -> str:
    return name.replace(os.sep, "/")


def counted(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    head, joint, tail = noun.partition(" with ")
    return f"{count:,} {head}{'es' if head.endswith('x') else 's'}{joint}{tail}"


def printable(text: str) -> str:
    """Escape what a terminal would obey instead of show."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
