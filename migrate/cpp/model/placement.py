"""The places where a new #include can go.

A directive *covers* the uses of a header if the line after it is compiled whenever any use is.
The *preamble* is the run of directives at the top of a file, before any code.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.core.lines import decode
from migrate.cpp.model import presence
from migrate.cpp.model.file_scope import is_file_scope_after, is_template
from migrate.cpp.model.reach import always_met_on, reach_at
from migrate.cpp.model.unit import CppUnit, is_well_known
from migrate.cpp.syntax.directives import CONTINUES, NO_POSITION, OPENS, Condition, Directive
from migrate.project.includes import is_torch_header
from migrate.releases.reach import supported
from migrate.releases.sets import NONE

# A new include joins these, and not those of TH, which are on their way out.
_TODAYS_TORCH_FOLDERS = (b"ATen/", b"c10/", b"torch/")
# After one of these, no macro can configure torch any more.
_WHOLE_OF_TORCH = ("ATen/ATen.h", "torch/all.h", "torch/extension.h", "torch/torch.h")
_SETS_A_FLAG = rb"#\s*(?:define|undef)\s+\w+\b(?!\()"  # any macro without parameters


class Place(NamedTuple):
    """One way to add the include."""

    token: int  # one that is compiled whenever the new line is; NO_POSITION at the top of the file
    edit: Edit
    is_certain: bool = True  # False if a template language may join the new line to the next


class Placement:
    """Finds places for an include of `header`, which the tokens `uses` need."""

    def __init__(self, unit: CppUnit, header: str, uses: Sequence[int]) -> None:
        self._unit = unit
        self._lines = unit.lines
        self._header = header.encode()
        self._releases_without_header = presence.header(header).absent

        first_use = min(uses)
        self._directives_above = [line for line in unit.directives if line.stop <= first_use]
        self._uses = uses
        self._preamble = _preamble_of(self._directives_above)

        self._shared_conditions = set(self.conditions_at(first_use))
        self._releases_with_a_use = NONE
        for use in uses:
            self._shared_conditions.intersection_update(self.conditions_at(use))
            self._releases_with_a_use |= reach_at(unit, use).possible

    def conditions_at(self, index: int) -> dict[Condition, Condition]:
        """Return the conditions at a token, each under a key by which equal ones can be matched.

        Two tests with the same words agree, unless the file defines or undefines one of the words.
        """
        conditions = {}
        for condition in self._unit.directives.conditions_at(index):
            if self._unit.directives.defined_names.isdisjoint(condition.test):
                conditions[condition.without_position()] = condition
            else:
                conditions[condition] = condition
        return conditions

    def is_already_included(self) -> bool:
        """Tell whether an earlier include serves the uses on each release that has the header."""
        needing = self._releases_with_a_use - self._releases_without_header
        for include in self._directives_above:
            if include.header != self._header:
                continue
            conditions = self.conditions_at(include.first)
            its_own = [conditions[key] for key in conditions.keys() - self._shared_conditions]
            if needing <= always_met_on(self._unit, its_own):
                return True
        return False

    def places(self, beside: str) -> Iterator[Place]:
        """Yield first where a maintainer would put it, then places deeper inside the #if blocks.

        The best place of all is after an include of the header `beside`. There is at least one.
        """
        includes = [line for line in self._directives_above if line.header and self._covers(line)]
        of_torch = [line for line in includes if line.header.startswith(_TODAYS_TORCH_FOLDERS)]
        for include in of_torch:
            if include.header == beside.encode() and self._is_file_scope(include):
                yield self._after(include)

        configured = self._last_configured_include(beside)
        if configured and self._covers(configured) and self._is_file_scope(configured):
            yield self._after(configured)

        of_torch = [include for include in of_torch if self._is_file_scope(include)]
        if of_torch:
            yield self._sorted_among(of_torch)
        yield self._after_other_includes(includes) or self._at_top()

        for include in reversed(includes):
            if self._is_file_scope(include):
                yield self._after(include)
        for directive in self._directives_above:
            starts_branch = directive.keyword in OPENS | CONTINUES
            if starts_branch and self._covers(directive) and self._is_file_scope(directive):
                yield self._after(directive)

    def setting_below(self, place: Place, beside: str) -> Directive | None:
        """Return a directive below `place` that may configure torch, or None.

        That is a macro, a pragma or a header that is not well known. It counts if it comes before
        the include that brings in `beside` today, or before any include where that is not known.
        """
        unit = self._unit
        in_code = [use for use in self._uses if not unit.directives.containing(use)]
        defines_with_a_use = {unit.directives.containing(use) for use in self._uses}
        setting = None  # the first one below the place
        overtaken = None  # the same, once an include has followed it
        for directive in unit.directives.between(0, min(in_code, default=len(unit.tokens))):
            name = decode(directive.header)
            may_configure = directive.keyword in (b"define", b"undef", b"pragma")
            if name:
                may_configure = not is_well_known(name) or name in unit.headers.project_includes
            is_below = self._offset(directive) >= place.edit.start
            if may_configure and is_below and directive not in defines_with_a_use:
                setting = setting or directive
            if not name:
                continue
            overtaken = setting
            if self._brings_in(directive, beside):
                break
        return overtaken

    def may_precede_an_includers_setting(self, beside: str) -> bool:
        """Tell whether the uses are only in macros, for includers that may set torch up later."""
        unit = self._unit
        if not all(unit.directives.containing(use) for use in self._uses):
            return False
        if any(self._brings_in(include, beside) for include in unit.directives.includes):
            return False
        return bool(beside) and unit.includers.mention(_SETS_A_FLAG)

    def _brings_in(self, include: Directive, header: str) -> bool:
        """Tell whether an include supplies one of torch's headers wherever a use is compiled."""
        name = decode(include.header)
        names = {name, *self._unit.headers.always_included_through(name)}
        return self._covers(include) and not names.isdisjoint((header, *_WHOLE_OF_TORCH))

    def _covers(self, directive: Directive) -> bool:
        """Tell whether the line after a directive is under no #if that a use is not under."""
        return self.conditions_at(directive.first).keys() <= self._shared_conditions

    def _is_file_scope(self, directive: Directive) -> bool:
        """Tell whether the line after a directive is outside every namespace and body."""
        return is_file_scope_after(self._unit, directive)

    def _sorted_among(self, includes: list[Directive]) -> Place:
        """Return the place that keeps some includes in alphabetical order."""
        sorting_before = [include for include in includes if include.header < self._header]
        if sorting_before:
            return self._after(max(sorting_before, key=lambda include: include.header))
        first = includes[0]
        line_start = self._lines.start(self._offset(first))
        previous_line_start = self._lines.start(max(line_start - 1, 0))
        # Do not part an include from the comment above it.
        for comment in self._unit.tokens.comments_in(0, line_start):
            if comment.end > previous_line_start:
                return self._after(first)
        text = self._new_lines(first.first, self._lines.indent(line_start), line_start)
        return Place(first.first, Edit.insert(line_start, text))

    def _after_other_includes(self, includes: list[Directive]) -> Place | None:
        """Return the place after the headers that bring torch in, as they may configure it first.

        None means that the file has no include to follow.
        """
        anchor = None  # the directive to follow: the last include, or the #endif around it
        awaits_anchor = False  # an include has passed, and its #if block has not ended yet
        for directive in self._preamble:
            if directive.header:
                awaits_anchor = True
            if awaits_anchor and self._covers(directive) and self._is_file_scope(directive):
                anchor = directive
                awaits_anchor = False
        # An include that shares more of the uses' #if blocks is a better one to follow.
        for include in includes:
            is_deeper = anchor is None or self._if_depth(include) > self._if_depth(anchor)
            if is_deeper and self._is_file_scope(include):
                anchor = include
        if anchor is None:
            return None
        return self._after(anchor)

    def _last_configured_include(self, beside: str) -> Directive | None:
        """Return the last include that the new one must follow, to see the macros that it sees.

        That is a header of the project's which brings in `beside`, or the first to bring in torch.
        It is also any include below a #define or an #undef. None means that the order is free.
        """
        last = None
        has_torch = False
        has_new_macro = False
        for position, directive in enumerate(self._directives_above):
            if directive.keyword in (b"define", b"undef"):
                has_new_macro = has_torch
            if not directive.header:
                continue
            name = decode(directive.header)
            if name in (beside, *_WHOLE_OF_TORCH) and not has_new_macro:
                break
            inner = set(self._unit.headers.always_included_through(name))
            brings_torch = any(is_torch_header(included) for included in inner)
            is_below_code = position >= len(self._preamble)
            if has_new_macro or beside in inner or (is_below_code and not has_torch):
                last = directive
            if beside in inner:
                break
            has_torch = has_torch or brings_torch or is_torch_header(name)
        return last

    def _at_top(self) -> Place:
        """Return the place in a file without includes: after its guard or its opening comment."""
        # Lines such as a guard come first. One with a parenthesis is part of the content already.
        leading = [line for line in self._preamble if self._covers(line) and b"(" not in line.words]
        leading = [line for line in leading if self._is_file_scope(line)]
        is_certain = not is_template(self._unit)
        if leading:
            token, edit, _ = self._after(leading[-1])
            blank_line = self._lines.newline(leading[-1].end)
            return Place(token, Edit.insert(edit.start, blank_line + edit.text), is_certain)
        offset = self._below_opening_comment()
        text = self._new_lines(NO_POSITION, self._lines.indent(offset), offset)
        blank_line = self._lines.newline(offset)
        return Place(NO_POSITION, Edit.insert(offset, text + blank_line), is_certain)

    def _below_opening_comment(self) -> int:
        """Return the offset after a comment and a blank line that open the file, such as a licence.

        Without those, return the start of the first line that is not blank.
        """
        lines = self._lines
        first_code = self._unit.tokens.starts[0]
        comments = self._unit.tokens.comments_in(0, first_code)
        if not comments:
            return lines.start(first_code)
        for comment in comments:
            below = lines.next_start(comment.end)
            is_blank_below = not self._unit.text[below : lines.end(below)].strip()
            if below < first_code and is_blank_below:
                has_room_for_more = lines.end(comment.end) - comment.end >= len(b"/*")
                if has_room_for_more:  # another comment may open there, and hold the blank line
                    break
                return lines.next_start(below)
        return lines.start(comments[0].start)

    def _after(self, directive: Directive) -> Place:
        """Return the place on the line after a directive. After an include, it has that indent."""
        indent = b""
        if directive.header:
            indent = self._lines.indent(self._offset(directive))
        text = self._new_lines(directive.first, indent, directive.end)
        return Place(directive.first, Edit.insert(self._lines.next_start(directive.end), text))

    def _new_lines(self, index: int, indent: bytes, offset: int) -> bytes:
        """Return the include to write next to a token, with the line break in use at `offset`."""
        lines = [b"#include <%s>" % self._header]
        if self._needs_guard(index):
            lines = [b"#if __has_include(<%s>)" % self._header, *lines, b"#endif"]
        newline = self._lines.newline(offset)
        return b"".join(indent + line + newline for line in lines)

    def _needs_guard(self, index: int) -> bool:
        """Tell whether a release that lacks the header compiles a token, but none of the uses."""
        lacking = self._releases_without_header & supported(self._unit.context.target)
        if not self._releases_with_a_use or lacking & self._releases_with_a_use:
            return False
        return bool(lacking & reach_at(self._unit, index).possible)

    def _offset(self, directive: Directive) -> int:
        """Return the offset of a directive's `#`."""
        return self._unit.tokens.starts[directive.first]

    def _if_depth(self, directive: Directive) -> int:
        """Count the #if blocks around the line after a directive."""
        return len(self._unit.directives.branches_at(directive.first))


def _preamble_of(directives: list[Directive]) -> list[Directive]:
    """Return those of a file's first directives that have no code before them."""
    preamble = []
    next_token = 0
    for directive in directives:
        if directive.first != next_token:
            break
        preamble.append(directive)
        next_token = directive.stop
    return preamble
