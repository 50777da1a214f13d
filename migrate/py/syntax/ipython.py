"""Notebook cells as one module, with IPython's own syntax masked."""

import os
import re
from collections.abc import Sequence

from migrate.core.edit import Edit, Span, splice
from migrate.core.errors import InvalidSourceError
from migrate.core.lines import Lines
from migrate.py.syntax.parsing import Hidden, Parsed, parse, parse_plain

_CELL_MAGIC = re.compile(rb"(?:\s|#[^\r\n]*+)*+(%%(\w+)[^\r\n]*)")
_RUN_THEIR_BODY_AS_PYTHON = frozenset({b"capture", b"debug", b"prun", b"time", b"timeit"})
_LINE_MAGIC = re.compile(
    rb"""[ \t]*
    (?: [\w.,()\[\] ]+ = [ \t]* (?=[%!])
      | (?= [%!?] | [\w.*]+ \?\?? [ \t]* (?:[\r\n]|$)
          | (?:cat|cd|conda|env|ls|load_ext|matplotlib|mkdir|pip|run|time|timeit) [ \t]+ [^=(] ) )
    (?P<magic> (?: \\\r?\n | [^\r\n] )+ )""",
    re.VERBOSE,
)
_RUN = re.compile(rb"""%?run(?:\s+-\w+)*\s+(?:["'](?P<quoted>[^"']+)["']|(?P<bare>\S+))""")
_MAGIC = "an IPython magic"
_BROKEN = "a cell that is not valid Python"


def parse_cells(text: bytes, cells: Sequence[Span]) -> Parsed:
    masks, hidden = [], []
    for start, end in cells:
        try:
            masked, places = _readable_cell(text[start:end])
        except InvalidSourceError:
            # Unfinished cells are common, and the others still run.
            masked, places = _blank(text[start:end]), [Hidden(Span(0, end - start), _BROKEN)]
        masks.append(Edit(start, end, masked))
        hidden += [Hidden(Span(start + a, start + b), place) for (a, b), place in places]
    masked = splice(text, masks)
    return Parsed(masked, parse_plain(masked), tuple(hidden))


def run_files(text: bytes, hidden: Sequence[Hidden]) -> list[str]:
    """Return the path that each `%run` magic of a notebook names."""
    paths = []
    for span, _ in hidden:
        if magic := _RUN.match(text, *span):
            paths.append(os.fsdecode(magic["quoted"] or magic["bare"]))
    return paths


def _readable_cell(cell: bytes) -> tuple[bytes, list[Hidden]]:
    hidden = []
    if magic := _CELL_MAGIC.match(cell):
        # What `timeit` imports is gone when the cell ends.
        is_local = magic[2] == b"timeit" and b"import" in cell
        is_code = magic[2] in _RUN_THEIR_BODY_AS_PYTHON and not is_local
        start, end = magic.start(1), magic.end() if is_code else len(cell)
        hidden.append(Hidden(Span(start, end), _MAGIC))
        cell = cell[:start] + _blank(cell[start:end]) + cell[end:]
    # Only a line that Python rejects is a magic: `% n` may continue an expression.
    while line := _rejected_magic(cell):
        start, end = line.span("magic")
        hidden.append(Hidden(Span(start, end), _MAGIC))
        cell = cell[:start] + b"_".ljust(end - start) + cell[end:]
    parsed = parse(cell)
    return parsed.text, [*hidden, *parsed.hidden]


def _rejected_magic(cell: bytes) -> re.Match[bytes] | None:
    try:
        parse_plain(cell)
    except InvalidSourceError as error:
        return _LINE_MAGIC.match(cell, Lines(cell).start(error.offset))
    return None


def _blank(text: bytes) -> bytes:
    return re.sub(rb"[^\r\n]", b" ", text)
