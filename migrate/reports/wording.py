"""The phrases that reports share, and the escaping that makes a user's text safe to print."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from migrate.core.results import Diagnostic
from migrate.core.version import Bound


def short_path(path: Path) -> str:
    """Return `path` relative to the current folder, unless that would be longer."""
    try:
        relative = os.path.relpath(path)
    except ValueError:  # it is on another drive
        return str(path)
    return min(relative, str(path), key=len)


def portable_path(name: str) -> str:
    """Return a path with forward slashes, on any system."""
    return name.replace(os.sep, "/")


def counted(count: int, noun: str) -> str:
    """Return a count with its noun: `1 file`, `2 dispatches`, `3 files with another suffix`."""
    if count == 1:
        return f"1 {noun}"
    head, separator, tail = noun.partition(" with ")
    ending = "es" if head.endswith(("ch", "ss")) else "s"
    return f"{count:,} {head}{ending}{separator}{tail}"


def capitalised(sentence: str) -> str:
    """Raise the first letter. `str.capitalize` would also lower the others."""
    return sentence[0].upper() + sentence[1:]


def join_lines(lines: Iterable[str]) -> str:
    """Return one text in which every line ends in a line break."""
    return "".join(f"{line}\n" for line in lines)


def describe_bound(bound: Bound) -> str:
    """Say who limits the supported torch releases, as in `setup.py declares torch>=2.1`."""
    if bound.path is None:
        return f"{bound.statement} was given"
    if not bound.is_read:
        return f"no torch version can be read from {short_path(bound.path)}: {bound.statement}"
    return f"{short_path(bound.path)} declares {bound.statement}"


def full_message(diagnostic: Diagnostic) -> str:
    """Return a finding's message, followed by whatever stands between it and its fix."""
    sentences = [diagnostic.message]
    if diagnostic.condition:
        sentences.append(f"The fix is unsafe: it holds if {diagnostic.condition}")
    if diagnostic.held_by:
        obstacle = describe_bound(diagnostic.held_by)
        sentences.append(f"The fix needs torch {diagnostic.needs}, and {obstacle}")
    return ". ".join(sentences)


def printable(text: str) -> str:
    """Escape the characters that a terminal would obey instead of show."""
    if text.isprintable():
        return text
    pieces = []
    for character in text:
        if character.isprintable():
            pieces.append(character)
        else:
            pieces.append(ascii(character).strip("'"))
    return "".join(pieces)


def escape_surrogates(text: str) -> str:
    """Escape the surrogates of a file name that is not UTF-8, which other programs reject."""
    return text.encode("utf-8", "backslashreplace").decode()


def escape_github_commands(text: str) -> str:
    """Keep GitHub's runner from obeying a line that starts with `::` or holds `##[`.

    A path can start with `::`, and gets `./` before it.
    """
    # The group matches the indentation and the colour codes at the start of a line.
    text = re.sub(r"(?m)^((?:[ \t]|\x1b\[\d+m)*+)::", r"\1./::", text)
    return text.replace("##[", "##\\[")
