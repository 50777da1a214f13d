"""From Python text to an `ast` tree whose positions are the text's own.

Syntax that is newer than this interpreter is "masked": older syntax of the same length takes its
place, so that every offset stays true.
"""

import ast
import re
import sys
import warnings
from codecs import BOM_UTF8
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from migrate.core.edit import Edit, Span, splice
from migrate.core.errors import InvalidSourceError, MigrateError
from migrate.core.lines import Lines

_CHILD_TIMEOUT_SECONDS = 45


class Hidden(NamedTuple):
    """Text that the tree does not cover."""

    span: Span
    place: str  # completes "it is inside ..."


@dataclass(frozen=True, eq=False)
class Parsed:
    """A syntax tree, with the text that it was really made from."""

    text: bytes  # as long as the source, with whatever `ast` cannot read masked
    tree: ast.Module
    hidden: tuple[Hidden, ...] = ()


def parse(text: bytes) -> Parsed:
    """Parse Python of any version, or raise InvalidSourceError."""
    try:
        return Parsed(text, parse_plain(text))
    except InvalidSourceError as error:
        original_error = error
    masks, strings = _masks_for_newer_syntax(text)
    if not masks:
        raise original_error
    masked = splice(text, masks)
    place = "a string that needs a newer Python than the one running migrate"
    hidden = tuple(Hidden(span, place) for span in strings)
    return Parsed(masked, parse_plain(masked), hidden)


def parse_plain(text: bytes) -> ast.Module:
    """Parse Python that this interpreter knows, or raise InvalidSourceError."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # such as the user's invalid escape sequences
            return ast.parse(as_string(text))
    except SyntaxError as error:
        starts = Lines(text).starts
        line = min(error.lineno or 1, len(starts))
        cause = re.sub(r" \(detected at line \d+\)", "", error.msg)
        raise InvalidSourceError(f"invalid Python: {cause}", starts[line - 1]) from None
    except (RecursionError, MemoryError):
        raise MigrateError("too large or nested too deeply for Python to parse") from None


def as_string(text: bytes) -> str:
    """Decode code without its byte order mark, and with each lone CR as LF. No column moves."""
    text = text.removeprefix(BOM_UTF8)
    if b"\r" in text:
        text = re.sub(rb"\r(?!\n)", b"\n", text)
    return text.decode()


@lru_cache(maxsize=16)  # a notebook's unfinished cell comes back in every pass
def _masks_for_newer_syntax(text: bytes) -> tuple[list[Edit], list[Span]]:
    """Return the masks that a text needs, and the strings that they hide. Invalid text gets none.

    libcst finds them, in a child process because its parser can crash on deep input.
    """
    import json
    import subprocess

    package_parent = str(Path(__file__).parents[3])
    importing = f"from {__package__}.newer_syntax import main"
    program = f"import sys; sys.path.append(sys.argv[1]); {importing}; main()"
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-c", program, package_parent],
            input=text,
            capture_output=True,
            timeout=_CHILD_TIMEOUT_SECONDS,
            check=True,
        )
    except (subprocess.SubprocessError, OSError):
        return [], []
    answer = json.loads(child.stdout)
    masks = [Edit(start, end, mask.encode()) for start, end, mask in answer["masks"]]
    return masks, [Span(*span) for span in answer["strings"]]
