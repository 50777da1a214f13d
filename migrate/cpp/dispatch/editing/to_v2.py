"""The edits that turn one legacy call into V2, in the layout that the call already has."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.core.lines import decode
from migrate.cpp.dispatch.editing.backslashes import realigned
from migrate.cpp.dispatch.editing.comments import (
    Argument,
    is_line_comment,
    lift,
    start_with_comments,
)
from migrate.cpp.dispatch.legacy_call import LegacyCall
from migrate.cpp.model import macros
from migrate.cpp.model.unit import CppUnit

# Where the project states no limit, only a line that no style would accept is wrapped.
_FALLBACK_COLUMN_LIMIT = 120


class Form(NamedTuple):
    """A macro with the arguments of V2."""

    name: bytes
    opening: bytes  # what goes before the body; if anything does, a `)` goes after it
    spell: Callable[[bytes], bytes] = bytes  # each dtype argument
    added: tuple[bytes, ...] = ()  # more dtypes


V2_FORM = Form(macros.V2.encode(), b"AT_WRAP(")


def v2_edits(unit: CppUnit, legacy: LegacyCall, form: Form = V2_FORM) -> list[Edit]:
    layout = _Layout(unit, legacy, form)
    rename = Edit(*unit.tokens.span(legacy.call.name), form.name)
    edits = [rename, *layout.remove_extras(), layout.open_wrap(), *layout.close_wrap()]
    return realigned(unit, legacy.call.define, edits) if legacy.call.define else edits


class _Layout:
    def __init__(self, unit: CppUnit, legacy: LegacyCall, form: Form) -> None:
        self.unit, self.legacy, self.form = unit, legacy, form
        self.tokens, self.lines = unit.tokens, unit.lines
        self.start = self.tokens.starts[legacy.call.name]
        self.close = self.tokens.starts[legacy.call.close]
        self.newline = (b" \\" if legacy.call.define else b"") + self.lines.newline(self.start)
        self.dtypes = [Argument(form.spell(dtype.encode())) for dtype in legacy.macro.v2]
        self.dtypes += [*map(self._lifted, legacy.extras), *map(Argument, form.added)]
        self.next_line = self.newline + self._argument_indent()

    def remove_extras(self) -> list[Edit]:
        if not self.legacy.extras:
            return []
        start = start_with_comments(self.unit, self.legacy.extras[0])
        end = start_with_comments(self.unit, self.legacy.dtype)
        if self.lines.is_first(start) or self.lines.same_line(start, end):
            return [Edit.delete(start, end)]
        # TYPE keeps its own line, since the body is indented relative to that line.
        start = len(self.unit.text[:start].rstrip(b" \t"))
        return [Edit(start, end, self.newline + self.lines.indent(end))]

    def open_wrap(self) -> Edit:
        body = self.legacy.body
        if self._is_directive(body.start):
            return Edit.insert(self.tokens.ends[body.start - 1], b" " + self.form.opening)
        return Edit.insert(self.tokens.starts[body.start], self.form.opening)

    def close_wrap(self) -> list[Edit]:
        last = self.legacy.body.stop - 1
        end = self.close if self._is_directive(last) else self.tokens.ends[last]
        comments = self.tokens.comments_in(end, self.close)
        closing = b")" if self.form.opening else b""
        if not comments:
            return self._append_dtypes(end, closing + b",", fresh_line=False)
        if is_line_comment(self.unit, comments[-1]):
            return [
                Edit.insert(end, closing + b","),
                *self._append_dtypes(comments[-1].end, b"", True),
            ]
        return [Edit.insert(end, closing), *self._append_dtypes(comments[-1].end, b",", False)]

    def _lifted(self, extra: range) -> Argument:
        argument, (start, end) = lift(self.unit, extra), self.tokens.extent(extra)
        lead = start - start_with_comments(self.unit, extra)
        text, spelling = argument.text, self.form.spell(self.unit.text[start:end])
        return replace(argument, text=text[:lead] + spelling + text[lead + end - start :])

    def _append_dtypes(self, offset: int, lead: bytes, fresh_line: bool) -> list[Edit]:
        *others, last = self.dtypes
        items = [dtype.text + b"," + dtype.trailing for dtype in others] + [last.text]
        if self._is_one_per_line():
            text = b"".join(self.next_line + item for item in items)
        elif fresh_line or self._starts_line(self.legacy.body) or not self._fits(offset, items):
            text = self._filled(items)
        else:
            text = b" " + b" ".join(items)
        text = lead + text

        if not last.ends_line or not self.lines.same_line(offset, self.close):
            return [Edit.insert(offset, text + last.trailing)]
        # A // comment must not swallow the closing parenthesis.
        line_end = self.lines.end(self.close)
        if self.unit.text[self.close + 1 : line_end] in (b"", b";"):
            return [Edit.insert(offset, text), Edit.insert(line_end, last.trailing)]
        own_line = self.newline + self.lines.indent(self.start)
        return [Edit.insert(offset, text + last.trailing + own_line)]

    def _is_one_per_line(self) -> bool:
        spread = self._starts_line(self.legacy.label) and self._starts_line(self.legacy.body)
        return spread or any(dtype.needs_own_line for dtype in self.dtypes)

    def _fits(self, offset: int, items: list[bytes]) -> bool:
        before = self.lines.before(offset)
        if self.lines.same_line(self.start, offset):
            return True  # a call on one line stays on one line
        if self.lines.same_line(self.tokens.starts[self.legacy.body.start], offset):
            before += self.form.opening
        return width(before + b"), %s);" % b" ".join(items)) <= column_limit(self.unit)

    def _filled(self, items: list[bytes]) -> bytes:
        """`items` on as few new lines as the column limit allows."""
        room = column_limit(self.unit) - width(self._argument_indent()) - len(b");")
        rows = items[:1]
        for item in items[1:]:
            if width(rows[-1] + b" " + item) <= room:
                rows[-1] += b" " + item
            else:
                rows.append(item)
        return b"".join(self.next_line + row for row in rows)

    def _argument_indent(self) -> bytes:
        legacy = self.legacy
        for argument in (legacy.label, legacy.dtype, *reversed(legacy.extras), legacy.body):
            if self._starts_line(argument):
                return self.lines.indent(start_with_comments(self.unit, argument))
        indent = self.lines.indent(self.start)
        return indent + (b"\t" if b"\t" in indent else b"    ")

    def _starts_line(self, argument: range) -> bool:
        start = start_with_comments(self.unit, argument)
        return self.lines.is_first(start) and not self._is_directive(argument.start)

    def _is_directive(self, index: int) -> bool:
        return not self.legacy.call.define and self.unit.directives.containing(index) is not None


def column_limit(unit: CppUnit) -> int:
    return unit.context.column_limit or _FALLBACK_COLUMN_LIMIT


def width(text: bytes) -> int:
    return len(decode(text).expandtabs(4))
