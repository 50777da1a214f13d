"""From Python text to an `ast` tree whose positions are the text's own.

Syntax that is newer than this interpreter is "masked": older syntax of the same length takes its
place, so that every offset stays true. So is `async` as a name, which Python allowed up to 3.6.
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
# Many times faster than `tokenize`. It is exact unless an f-string reuses its own quote.
# Strings are matched so that what is in one is passed over. `++` and `*+` never backtrack.
COMMENT_OR_STRING = re.compile(
    rb"""\#[^\r\n]*+
    | \"\"\" (?: [^"\\]++ | \\. | "(?!"") )*+ \"\"\"
    | ''' (?: [^'\\]++ | \\. | '(?!'') )*+ '''
    | " (?: [^"\\]++ | \\. )*+ "
    | ' (?: [^'\\]++ | \\. )*+ '
    """,
    re.VERBOSE | re.DOTALL,
)
_ASYNC_AS_A_NAME = re.compile(
    COMMENT_OR_STRING.pattern + rb"| \b (?P<name> async ) \b (?! [\s\\]+ (?:def|for|with) \b )",
    COMMENT_OR_STRING.flags,
)
_ASYNC_MASK = "a5ync"
_START_OF_TEMPLATE = re.compile(rb"""(?<![\w'])(?:[tT][rR]?|[rR][tT])["']""")
_IN_A_TEMPLATE = "a t-string, whose reader can see the code in it"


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
        return _without_templates(Parsed(text, parse_plain(text)))
    except InvalidSourceError as error:
        original_error = error
    masks, strings = _masks_for_newer_syntax(text)
    if not masks:
        raise original_error
    masked = splice(text, masks)
    place = "a string that needs a newer Python than the one running migrate"
    hidden = tuple(Hidden(span, place) for span in strings)
    return _without_templates(Parsed(masked, parse_plain(masked), hidden))


def _without_templates(parsed: Parsed) -> Parsed:
    """Hide each t-string. It keeps the text of its fields, so no edit there is harmless."""
    if sys.version_info < (3, 14) or not _START_OF_TEMPLATE.search(parsed.text):
        return parsed
    starts = Lines(parsed.text).starts
    spans = []
    pending: list[ast.AST] = [parsed.tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.TemplateStr):
            start = starts[node.lineno - 1] + node.col_offset
            spans.append(Span(start, starts[node.end_lineno - 1] + node.end_col_offset))
        else:
            pending.extend(ast.iter_child_nodes(node))
    spans.sort()
    masked = splice(
        parsed.text, [Edit(*span, b'""'.ljust(span.end - span.start)) for span in spans]
    )
    hidden = [Hidden(span, _IN_A_TEMPLATE) for span in spans]
    return Parsed(masked, parse_plain(masked), (*parsed.hidden, *hidden))


def parse_plain(text: bytes) -> ast.Module:
    """Parse Python that this interpreter knows, or raise InvalidSourceError.

    `async` may also be a name there, as in the `x.cuda(async=True)` of torch 0.3.
    """
    try:
        return _parse_strictly(text)
    except InvalidSourceError:
        masked = _with_async_masked(text)
        if masked == text:
            raise
    tree = _parse_strictly(masked)
    for node in ast.walk(tree):
        for field, value in ast.iter_fields(node):
            if value == _ASYNC_MASK and not isinstance(node, ast.Constant):
                setattr(node, field, "async")
    return tree


def _with_async_masked(text: bytes) -> bytes:
    """Replace each `async` that is used as a name, as old code did, so that it parses."""
    if b"async" not in text:
        return text
    mask = _ASYNC_MASK.encode()
    return _ASYNC_AS_A_NAME.sub(lambda match: mask if match["name"] else match[0], text)


def _parse_strictly(text: bytes) -> ast.Module:
    """Parse a text as it is. Raise a MigrateError if Python cannot."""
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
