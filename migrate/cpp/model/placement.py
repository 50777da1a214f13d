"""The places where a new #include can go."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.cpp.model import presence
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.directives import CONTINUES, OPENS, Directive
from migrate.cpp.syntax.records import Condition
from migrate.releases.reach import supported

TORCH_FOLDERS = (b"ATen/", b"c10/", b"torch/")


class Place(NamedTuple):
    token: int  # one that is compiled whenever the new line is; -1 at the top of the file
    edit: Edit


class Placement:
    def __init__(self, unit: CppUnit, header: str, uses: Sequence[int]) -> None:
        self.unit, self.lines, self.header = unit, unit.lines, header
        first_use = min(uses)
        self.earlier = [line for line in unit.directives if line.stop <= first_use]
        self.conditions = set.intersection(*(set(self.conditions_at(use)) for use in uses))
        self.needing = frozenset().union(*(unit.reach(use).possible for use in uses))
        # The directives before any code need no parser to be known as file scope.
        self.preamble: list[Directive] = []
        for line in self.earlier:
            if line.first != (self.preamble[-1].stop if self.preamble else 0):
                break
            self.preamble.append(line)

    def places(self, beside: str) -> Iterator[Place]:
        """First where a maintainer would put it, then ever deeper inside the #if blocks."""
        includes = [line for line in self.earlier if line.header and self._covers(line)]
        from_torch = [line for line in includes if line.header.startswith(TORCH_FOLDERS)]
        besides = (line for line in from_torch if line.header == beside.encode())
        yield from map(self._after, filter(self._is_file_scope, besides))
        if from_torch := list(filter(self._is_file_scope, from_torch)):
            yield self._sorted_among(from_torch)
        yield self._after_other_includes(includes) or self._at_top()
        yield from map(self._after, filter(self._is_file_scope, reversed(includes)))
        for line in self.earlier:
            is_opener = line.keyword in OPENS | CONTINUES
            if is_opener and self._covers(line) and self._is_file_scope(line):
                yield self._after(line)

    def _covers(self, directive: Directive) -> bool:
        """Whether the line after `directive` is under no #if that a use is not under."""
        return self.conditions_at(directive.first).keys() <= self.conditions

    def serves(self, include: Directive) -> bool:
        """Whether `include` is compiled whenever a use is, on each release that has the header."""
        own = self.conditions_at(include.first)
        others = (own[identity] for identity in own.keys() - self.conditions)
        return self.needing - presence.header(self.header).absent <= self.unit.guards.surely(others)

    def _is_file_scope(self, line: Directive) -> bool:
        if self.preamble and line.first <= self.preamble[-1].first:
            return True
        return self.unit.structure.is_file_scope(self._start(line))

    def _sorted_among(self, includes: list[Directive]) -> Place:
        lower = [include for include in includes if include.header < self.header.encode()]
        if lower:
            return self._after(max(lower, key=lambda include: include.header))
        first = includes[0]
        start = self.lines.start(self._start(first))
        above = self.lines.starts[max(self.lines.number(start) - 2, 0)]
        # Do not part an include from the comment above it.
        if any(comment.end > above for comment in self.unit.tokens.comments_in(0, start)):
            return self._after(first)
        text = self._text(first.first, self.lines.indent(start), start)
        return Place(first.first, Edit.insert(start, text))

    def _after_other_includes(self, includes: list[Directive]) -> Place | None:
        """The place after the headers that bring torch in, since they may configure it first."""
        anchor = None
        is_waiting = False  # for the #endif of a block with includes
        for line in self.preamble:
            is_waiting = is_waiting or bool(line.header)
            if is_waiting and self._covers(line):
                anchor, is_waiting = line, False
        for include in includes:
            is_closer = anchor is None or self._depth(include) > self._depth(anchor)
            if is_closer and self._is_file_scope(include):
                anchor = include
        return self._after(anchor) if anchor else None

    def _at_top(self) -> Place:
        """The place in a file without includes: after its guard or its opening comment."""
        openers = [line for line in self.preamble if self._covers(line) and b"(" not in line.words]
        if openers:
            token, edit = self._after(openers[-1])
            return Place(token, edit._replace(text=self.lines.newline(openers[-1].end) + edit.text))
        tokens = self.unit.tokens
        first_code = tokens.starts[0]
        offset = self.lines.start(min([first_code, *(start for start, _ in tokens.comments[:1])]))
        for comment in tokens.comments_in(0, first_code):
            below = self.lines.next_start(comment.end)
            if below < first_code and not self.unit.text[below : self.lines.end(below)].strip():
                if self.lines.end(comment.end) - comment.end < 2:
                    offset = self.lines.next_start(below)
                break
        text = self._text(-1, self.lines.indent(offset), offset)
        return Place(-1, Edit.insert(offset, text + self.lines.newline(offset)))

    def _after(self, directive: Directive) -> Place:
        indent = self.lines.indent(self._start(directive)) if directive.header else b""
        text = self._text(directive.first, indent, directive.end)
        return Place(directive.first, Edit.insert(self.lines.next_start(directive.end), text))

    def _text(self, index: int, indent: bytes, offset: int) -> bytes:
        """The include, guarded if a release that lacks it reaches `index` but none of the uses."""
        name = self.header.encode()
        lacking = presence.header(self.header).absent & supported(self.unit.context.target)
        lines = [b"#include <%s>" % name]
        if (
            self.needing
            and not lacking & self.needing
            and lacking & self.unit.reach(index).possible
        ):
            lines = [b"#if __has_include(<%s>)" % name, *lines, b"#endif"]
        return b"".join(indent + line + self.lines.newline(offset) for line in lines)

    def _start(self, directive: Directive) -> int:
        return self.unit.tokens.starts[directive.first]

    def _depth(self, directive: Directive) -> int:
        return len(self.unit.directives.branches_at(directive.first))

    def conditions_at(self, index: int) -> dict[Condition, Condition]:
        """Those at a token, by identity: equal tests agree, unless the file changes their names."""
        changed = self.unit.directives.defined
        return {
            part._replace(position=-1) if changed.isdisjoint(part.test) else part: part
            for part in self.unit.directives.conditions_at(index)
        }
