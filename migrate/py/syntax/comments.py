"""Where the comments of valid Python are."""

import io
import re
import tokenize

from migrate.core.edit import Span
from migrate.core.lines import Lines
from migrate.py.syntax.parsing import as_string

# Many times faster than `tokenize`. It is exact unless an f-string reuses its own quote.
_COMMENT_OR_STRING = re.compile(
    rb"""\#[^\r\n]*+
    | \"\"\" (?: [^"\\]++ | \\. | "(?!"") )*+ \"\"\"
    | ''' (?: [^'\\]++ | \\. | '(?!'') )*+ '''
    | " (?: [^"\\]++ | \\. )*+ "
    | ' (?: [^'\\]++ | \\. )*+ '
    """,
    re.VERBOSE | re.DOTALL,
)
_FORMAT_PREFIX = re.compile(rb"(?<=[fFtT])|(?<=[fFtT][rR])")
_PLAIN_FIELDS = re.compile(
    rb"""(?: [^{]++ | \{\{
    | \{ (?: [^{}\#'"]++ | '[^'\#{}]*+' | "[^"\#{}]*+" | \{[^{}\#'"]*+\} )*+ \} )*+""",
    re.VERBOSE,
)


def comments_in(text: bytes) -> list[Span]:
    spans = []
    for match in _COMMENT_OR_STRING.finditer(text):
        start, end = match.span()
        if text[start] == ord("#"):
            spans.append(Span(start, end))
        elif _FORMAT_PREFIX.match(text, start) and not _PLAIN_FIELDS.fullmatch(text, start, end):
            return _tokenized(text)
    return spans


def _tokenized(text: bytes) -> list[Span]:
    lines, spans = Lines(text), []
    for token in tokenize.generate_tokens(io.StringIO(as_string(text)).readline):
        if token.type == tokenize.COMMENT:
            end = lines.end(lines.starts[token.start[0] - 1])
            spans.append(Span(end - len(token.string.rstrip("\r").encode()), end))
    return spans
