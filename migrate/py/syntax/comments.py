"""Where the comments of valid Python are."""

import io
import re
import tokenize

from migrate.core.edit import Span
from migrate.core.lines import Lines
from migrate.py.syntax.parsing import COMMENT_OR_STRING, as_string

_AFTER_FORMAT_PREFIX = re.compile(rb"(?<=[fFtT])|(?<=[fFtT][rR])")  # as at the quote of f"" or tr""
# An f-string whose fields all close within it, and hold no comment.
_PLAIN_FIELDS = re.compile(
    rb"""
    (?: [^{]++ | \{\{                         # text, or an escaped brace
      | \{ (?: [^{}\#'"]++                    # a field: code,
             | '[^'\#{}]*+' | "[^"\#{}]*+"    # simple strings,
             | \{ [^{}\#'"]*+ \}              # and one more level of braces
           )*+ \}
    )*+
    """,
    re.VERBOSE,
)


def comments_in(text: bytes) -> list[Span]:
    """Return the place of each comment, in the order of the text."""
    spans = []
    for match in COMMENT_OR_STRING.finditer(text):
        start, end = match.span()
        if text[start] == ord("#"):
            spans.append(Span(start, end))
        elif _AFTER_FORMAT_PREFIX.match(text, start) and not _PLAIN_FIELDS.fullmatch(match[0]):
            return _comments_by_tokenize(text)  # the pattern may have ended this f-string early
    return spans


def _comments_by_tokenize(text: bytes) -> list[Span]:
    """Return the span of each comment, as Python's own tokenizer finds them."""
    lines = Lines(text)
    spans = []
    for token in tokenize.generate_tokens(io.StringIO(as_string(text)).readline):
        if token.type != tokenize.COMMENT:
            continue
        # `tokenize` counts columns in characters, so the bytes are counted from the line's end.
        line_number, _ = token.start
        end = lines.end(lines.starts[line_number - 1])
        length = len(token.string.rstrip("\r").encode())
        spans.append(Span(end - length, end))
    return spans
