"""The edits that turn one legacy call into V2, in the layout that the call already has.

    AT_DISPATCH_ALL_TYPES_AND(kHalf, TYPE, NAME, body)
    AT_DISPATCH_V2(TYPE, NAME, AT_WRAP(body), AT_EXPAND(AT_ALL_TYPES), kHalf)

The extra dtypes move from the front to the end, with their comments. The body is never touched.
"""

from collections.abc import Callable
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.cpp.dispatch.editing.backslashes import with_aligned_backslashes
from migrate.cpp.dispatch.editing.comments import (
    Argument,
    is_line_comment,
    lift_argument,
    start_with_comments,
)
from migrate.cpp.dispatch.editing.layout import column_limit, newline_in, one_level_deeper, width
from migrate.cpp.dispatch.legacy_call import LegacyCall
from migrate.cpp.model import macros
from migrate.cpp.model.unit import CppUnit


def _as_written(dtype: bytes) -> bytes:
    return dtype


class V2Form(NamedTuple):
    """What to write. The default is AT_DISPATCH_V2; other macros take the same arguments."""

    name: bytes = macros.V2.encode()
    wrapper: bytes = b"AT_WRAP("  # it goes before the body; unless it is empty, a `)` goes after
    respell: Callable[[bytes], bytes] = _as_written  # applied to each dtype argument
    added_dtypes: tuple[bytes, ...] = ()


def v2_edits(unit: CppUnit, legacy: LegacyCall, form: V2Form) -> list[Edit]:
    """Return the edits that rewrite a legacy call in a V2 form."""
    conversion = _Conversion(unit, legacy, form)
    edits = [Edit(*unit.tokens.span(legacy.call.name), form.name)]
    if legacy.extras:
        edits.append(conversion.remove_extras())
    edits.append(conversion.open_wrapper())
    edits += conversion.close_wrapper_and_list_dtypes()
    return with_aligned_backslashes(unit, legacy.call.define, edits)


class _Conversion:
    """The steps of the rewrite of one call."""

    def __init__(self, unit: CppUnit, legacy: LegacyCall, form: V2Form) -> None:
        self._unit = unit
        self._tokens = unit.tokens
        self._lines = unit.lines
        self._legacy = legacy
        self._form = form
        self._name_offset = unit.tokens.starts[legacy.call.name]
        self._close_offset = unit.tokens.starts[legacy.call.close]
        self._newline = newline_in(unit, legacy.call, self._name_offset)
        self._indent = self._argument_indent()

        self._dtypes = [Argument(form.respell(dtype.encode())) for dtype in legacy.macro.v2]
        for extra in legacy.extras:
            self._dtypes.append(lift_argument(unit, extra, form.respell(unit.text_of(extra))))
        self._dtypes += [Argument(dtype) for dtype in form.added_dtypes]

    def remove_extras(self) -> Edit:
        """Delete the extra dtypes in front of TYPE."""
        start = start_with_comments(self._unit, self._legacy.extras[0])
        end = start_with_comments(self._unit, self._legacy.type_argument)
        if self._lines.is_first(start) or self._lines.same_line(start, end):
            return Edit.delete(start, end)
        # TYPE keeps its own line, since the body is indented relative to that line.
        before_blanks = len(self._unit.text[:start].rstrip(b" \t"))
        return Edit(before_blanks, end, self._newline + self._lines.indent(end))

    def open_wrapper(self) -> Edit:
        """Insert `AT_WRAP(` before the body. If a directive starts that, it follows the comma."""
        first = self._legacy.body.start
        if self._is_in_inner_directive(first):
            return Edit.insert(self._tokens.ends[first - 1], b" " + self._form.wrapper)
        return Edit.insert(self._tokens.starts[first], self._form.wrapper)

    def close_wrapper_and_list_dtypes(self) -> list[Edit]:
        """Insert `)` after the body, and the dtypes after any comments that follow it."""
        last = self._legacy.body[-1]
        body_end = self._tokens.ends[last]
        if self._is_in_inner_directive(last):
            body_end = self._close_offset
        closing = b")" if self._form.wrapper else b""

        comments = self._tokens.comments_in(body_end, self._close_offset)
        if not comments:
            return self._insert_last(body_end, closing + b"," + self._dtype_list(body_end))
        after_comments = comments[-1].end
        if is_line_comment(self._unit, comments[-1]):
            closing += b","
            text = self._dtype_list(after_comments, on_new_line=True)
        else:
            text = b"," + self._dtype_list(after_comments)
        return [Edit.insert(body_end, closing), *self._insert_last(after_comments, text)]

    def _dtype_list(self, offset: int, *, on_new_line: bool = False) -> bytes:
        """Lay the dtypes out for an offset, with the space or the line break before the first."""
        *others, last = self._dtypes
        items = [dtype.text + b"," + dtype.trailing for dtype in others]
        items.append(last.text)
        if self._wants_one_per_line():
            return self._on_new_lines(items)
        if on_new_line or self._starts_line(self._legacy.body) or not self._fits(offset, items):
            return self._on_new_lines(self._filled_rows(items))
        return b" " + b" ".join(items)

    def _insert_last(self, offset: int, text: bytes) -> list[Edit]:
        """Insert the last text of the call, and then the comments that trail its last dtype."""
        last = self._dtypes[-1]
        if not last.ends_line or not self._lines.same_line(offset, self._close_offset):
            return [Edit.insert(offset, text + last.trailing)]
        # A // comment must not swallow the closing parenthesis.
        line_end = self._lines.end(self._close_offset)
        if self._unit.text[self._close_offset + 1 : line_end] in (b"", b";"):
            return [Edit.insert(offset, text), Edit.insert(line_end, last.trailing)]
        line_for_close = self._newline + self._lines.indent(self._name_offset)
        return [Edit.insert(offset, text + last.trailing + line_for_close)]

    def _wants_one_per_line(self) -> bool:
        """Tell whether the call has a line for each argument, or a comment forces that."""
        if self._starts_line(self._legacy.label) and self._starts_line(self._legacy.body):
            return True
        return any(dtype.needs_own_line for dtype in self._dtypes)

    def _fits(self, offset: int, items: list[bytes]) -> bool:
        """Tell whether all the items can go on the line of an offset."""
        if self._lines.same_line(self._name_offset, offset):
            return True  # a call on one line stays on one line
        line = self._lines.before(offset)
        if self._lines.same_line(self._tokens.starts[self._legacy.body.start], offset):
            line += self._form.wrapper
        line += b"), %s);" % b" ".join(items)
        return width(line) <= column_limit(self._unit)

    def _filled_rows(self, items: list[bytes]) -> list[bytes]:
        """Put the items in as few rows as the column limit allows."""
        room = column_limit(self._unit) - width(self._indent) - len(b");")
        rows: list[bytes] = []
        for item in items:
            if rows and width(rows[-1] + b" " + item) <= room:
                rows[-1] += b" " + item
            else:
                rows.append(item)
        return rows

    def _on_new_lines(self, rows: list[bytes]) -> bytes:
        """Start a line for each row, at the indent of the arguments."""
        return b"".join(self._newline + self._indent + row for row in rows)

    def _argument_indent(self) -> bytes:
        """Return the indent of an argument that starts a line, or else one deeper than the call."""
        legacy = self._legacy
        for argument in (legacy.label, legacy.type_argument, *reversed(legacy.extras), legacy.body):
            if self._starts_line(argument):
                return self._lines.indent(start_with_comments(self._unit, argument))
        return one_level_deeper(self._lines.indent(self._name_offset))

    def _starts_line(self, argument: range) -> bool:
        """Tell whether an argument, with its comments, comes first on its line."""
        if self._is_in_inner_directive(argument.start):
            return False
        return self._lines.is_first(start_with_comments(self._unit, argument))

    def _is_in_inner_directive(self, index: int) -> bool:
        """Tell whether a token belongs to a directive inside the call, such as an #if."""
        return self._unit.directives.containing(index) is not self._legacy.call.define
