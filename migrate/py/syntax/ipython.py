"""A notebook's cells as one module, with IPython's own syntax masked.

A "magic" is a line such as `%time f()` or `!ls`, or a whole cell that starts like `%%bash`. To mask
it is to put valid Python of the same length in its place, so that every offset stays true.
"""

import os
import re
from collections.abc import Sequence

from migrate.core.edit import Edit, Span, splice
from migrate.core.errors import InvalidSourceError
from migrate.core.lines import Lines
from migrate.py.syntax.parsing import Hidden, Parsed, parse, parse_plain

_CELL_MAGIC = re.compile(
    rb"""
    (?: \s | \#[^\r\n]*+ )*+                 # only blank lines and comments come before it
    (?P<line> %% (?P<name> \w+ ) [^\r\n]* )
    """,
    re.VERBOSE,
)
_RUN_THEIR_BODY_AS_PYTHON = frozenset({b"capture", b"debug", b"prun", b"time", b"timeit"})
_LINE_MAGIC = re.compile(
    rb"""[ \t]*
    (?: [\w.,()\[\] ]+ = [ \t]* (?=[%!])          # files = !ls
      | (?= [%!?]                                 # %time f()
          | [\w.*]+ \?\?? [ \t]* (?:[\r\n]|$)     # torch.add?
          | (?:cat|cd|conda|env|ls|load_ext|matplotlib|mkdir|pip|run|time|timeit)
            [ \t]+ [^=(]                          # pip install torch, without its %
        )
    )
    (?P<magic> (?: \\\r?\n | [^\r\n] )+ )         # a backslash continues it on the next line
    """,
    re.VERBOSE,
)
# Such as `%run -i "my setup.py"`.
_RUN = re.compile(rb"""%?run(?:\s+-\w+)*\s+(?:["'](?P<quoted>[^"']+)["']|(?P<bare>\S+))""")
_IN_A_MAGIC = "an IPython magic"
_IN_A_BROKEN_CELL = "a cell that is not valid Python"


def parse_cells(text: bytes, cells: Sequence[Span]) -> Parsed:
    """Parse the code of a notebook, in which `cells` are the places of its cells."""
    masks = []
    hidden = []
    for start, end in cells:
        cell = text[start:end]
        try:
            masked_cell, hidden_in_cell = _mask_cell(cell)
        except InvalidSourceError:
            # Unfinished cells are common, and the others still run.
            masked_cell = _blank(cell)
            hidden_in_cell = [Hidden(Span(0, len(cell)), _IN_A_BROKEN_CELL)]
        masks.append(Edit(start, end, masked_cell))
        for span, place in hidden_in_cell:
            hidden.append(Hidden(Span(start + span.start, start + span.end), place))
    masked = splice(text, masks)
    return Parsed(masked, parse_plain(masked), tuple(hidden))


def run_files(text: bytes, hidden: Sequence[Hidden]) -> list[str]:
    """Return the path that each `%run` magic of a notebook names."""
    paths = []
    for span, _ in hidden:
        if magic := _RUN.match(text, *span):
            paths.append(os.fsdecode(magic["quoted"] or magic["bare"]))
    return paths


def _mask_cell(cell: bytes) -> tuple[bytes, list[Hidden]]:
    """Return a cell as valid Python, and the parts that are masked for that."""
    hidden = []
    if span := _cell_magic(cell):
        hidden.append(Hidden(span, _IN_A_MAGIC))
        cell = splice(cell, [Edit(*span, _blank(cell[span.start : span.end]))])
    while span := _first_line_magic(cell):
        hidden.append(Hidden(span, _IN_A_MAGIC))
        placeholder = b"_".ljust(span.end - span.start)  # a statement, or an assignment's value
        cell = splice(cell, [Edit(*span, placeholder)])
    parsed = parse(cell)
    return parsed.text, [*hidden, *parsed.hidden]


def _cell_magic(cell: bytes) -> Span | None:
    """Return a cell's `%%magic` line, with the rest of the cell unless that runs as Python."""
    magic = _CELL_MAGIC.match(cell)
    if magic is None:
        return None
    # What `timeit` imports is gone when the cell ends.
    has_own_imports = magic["name"] == b"timeit" and b"import" in cell
    if magic["name"] in _RUN_THEIR_BODY_AS_PYTHON and not has_own_imports:
        return Span(*magic.span("line"))
    return Span(magic.start("line"), len(cell))


def _first_line_magic(cell: bytes) -> Span | None:
    """Return the magic on the first line that Python rejects, or None if there is no such one.

    Only a rejected line is a magic, since one like `% n` may also continue an expression.
    """
    try:
        parse_plain(cell)
    except InvalidSourceError as error:
        if line := _LINE_MAGIC.match(cell, Lines(cell).start(error.offset)):
            return Span(*line.span("magic"))
    return None


def _blank(text: bytes) -> bytes:
    """Return spaces in place of everything but the line breaks."""
    return re.sub(rb"[^\r\n]", b" ", text)
