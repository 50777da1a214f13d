"""Paths, counts and users' text, as people read them."""

import os
import re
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
    return f"{count:,} {head}{'es' if head.endswith('ch') else 's'}{joint}{tail}"


def printable(text: str) -> str:
    """Escape what a terminal would obey instead of show."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def encodable(text: str) -> str:
    """A file name that is not UTF-8 holds surrogates, which other programs reject."""
    return text.encode("utf-8", "backslashreplace").decode()


def inert(text: str) -> str:
    """GitHub's runner would obey a line that starts with `::`, as a path can, or holds `##[`."""
    return re.sub(r"(?m)^((?:[ \t]|\x1b\[\d+m)*+)::", r"\1./::", text).replace("##[", "##\\[")
