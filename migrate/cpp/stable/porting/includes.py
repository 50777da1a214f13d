"""Replacing ATen's headers by those that the ported code needs.

A new include goes at an *anchor*: in the place of an old one of torch's, or else after the file's
other includes. A header that has no anchor relies on the files that include it, and passes its
needs on. An anchor is a token of an #include: its first for "here", and its last for "after it".
"""

import os
from itertools import chain
from typing import NamedTuple

from migrate.core.edit import Edit, Span
from migrate.core.lines import decode
from migrate.cpp.stable.porting.header import IN_TENSOR_HEADER, PYBIND11_SWITCH
from migrate.cpp.stable.porting.needs import (
    WITH_PYBIND11,
    Needs,
    implicit_headers,
    is_provided,
    needs_of,
    needs_of_unread,
)
from migrate.cpp.stable.reading.extension import (
    HEADER_NAME,
    Extension,
    compiled_with,
    is_stable_header,
)
from migrate.cpp.stable.reading.nesting import OUTSIDE
from migrate.cpp.stable.reading.source import Source
from migrate.cpp.syntax.directives import OPENS, Directive

_CUDA_SUFFIXES = (".cu", ".cuh", ".hip")
_TOP = -1  # in place of an anchor's token: before all else in the file


class Substitute(NamedTuple):
    """A header that takes the place of an old one, which had included it."""

    path: str
    old_header: bytes
    header: str


class IncludePlan:
    """The new includes of all of an extension's files."""

    def __init__(self, extension: Extension, ported: dict[str, Source]) -> None:
        """`ported` has each file with its code rewritten, and its includes still the old ones."""
        self._extension = extension
        self._ported = ported
        self._planned: dict[str, dict[int, list[str]]] = {}  # by file and anchor
        self._passed_on: dict[str, list[str]] = {}  # by header, what its includers must provide
        self._exported: dict[str, set[str]] = {}  # by header, what its includers get from it
        self.header_parts: dict[str, list[str]] = {}  # by file, the parts that it names
        self.substitutes: list[Substitute] = []
        self._unmet: list[tuple[str, str]] = []  # a file, and a header that is for `_substitute`
        for path in extension.compilations:
            self._plan(path)
            self._add_needs_of_unread_files(path)
        for path, header in self._unmet:
            self._substitute(path, header)

    def users_of_generated_header(self) -> list[str]:
        """Return the files that are to include the generated header."""
        users = []
        for path, by_anchor in self._planned.items():
            headers = set(chain.from_iterable(by_anchor.values()))
            if HEADER_NAME in headers or WITH_PYBIND11 in headers:
                users.append(path)
        return users

    # Planning.

    def _plan(self, path: str) -> None:
        """Plan the includes of a file, after those of the headers that it includes."""
        if path in self._planned:
            return
        self._planned[path] = {}
        source = self._ported[path]
        needs, header_parts = needs_of(source)
        self.header_parts[path] = header_parts
        for include in source.directives.includes:
            for inner in self._read_files(source, include):
                self._plan(inner)
                for header in self._passed_on.get(inner, ()):
                    needs.setdefault(header, []).append(include.first)
        self._meet(path, needs)
        self._exported[path] = self._seen_at(path, len(source.tokens))

    def _add_needs_of_unread_files(self, source: str) -> None:
        """Keep the headers that ATen's gave to those files of a source that know no torch."""
        project = self._extension.project
        headers: set[str] = set()
        for path in compiled_with(project, source):
            if path not in self._ported:
                headers.update(needs_of_unread(project, path))
        for header in sorted(headers):
            if not (implicit_headers()[header].in_cuda and _is_cuda(source)):
                self._unmet.append((source, header))

    def _meet(self, path: str, needs: Needs) -> None:
        """Plan an include for each need that is not met yet, or pass the need on."""
        for header in sorted(needs, key=_planning_order):
            implicit = implicit_headers().get(header)
            if implicit and implicit.in_cuda and self._is_only_compiled_as_cuda(path):
                continue
            uses = self._uses_without(path, header, needs[header])
            if not uses:
                continue
            if implicit and implicit.brought_by:
                self._unmet.append((path, header))
                continue
            anchor = self._anchor(path, uses)
            if anchor is None or (implicit and implicit.only_cuda and not _is_cuda(path)):
                self._passed_on.setdefault(path, []).append(header)
            else:
                self._planned[path].setdefault(anchor, []).append(header)

    def _uses_without(self, path: str, header: str, uses: list[int]) -> list[int]:
        """Return the uses that lack a header, but only the first between any two directives."""
        directives = self._ported[path].directives
        firsts = {directives.latest(use): use for use in sorted(uses, reverse=True)}
        return [use for use in firsts.values() if not is_provided(header, self._seen_at(path, use))]

    def _anchor(self, path: str, uses: list[int]) -> int | None:
        """Return the best anchor for an include that some tokens need, or None if there is none."""
        source = self._ported[path]
        old_includes = self._extension.old_includes(source)
        anchors = [include.first for include in old_includes]
        is_source = path in self._extension.compilations
        is_changed = source.text != self._extension.files[path].text
        if old_includes or is_changed or is_source:
            includes = [line for line in _leading_includes(source) if line not in old_includes]
            if is_source or any(self._read_files(source, include) for include in includes):
                anchors += [include.stop - 1 for include in reversed(includes)]
                anchors += [include.first for include in includes]
        if is_source:
            anchors.append(_TOP)
        for anchor in anchors:
            is_before_uses = all(_comes_before(source, anchor, use) for use in uses)
            if is_before_uses and _is_at_file_scope(source, anchor):
                return anchor
        return None

    def _substitute(self, path: str, header: str) -> None:
        """Put a header that a file needs where the old ones stood that brought it."""
        for files in self._extension.compilations.values():
            paths = [str(file.context.path) for file in files]
            if path not in paths:
                continue
            for other in sorted(paths, key=lambda other: other != path):
                source = self._ported[other]
                includes = self._extension.old_includes(source)
                matching = [old for old in includes if self._did_bring(old, header)]
                if self._substitute_in(other, header, matching):
                    break

    def _did_bring(self, old_include: Directive, header: str) -> bool:
        """Tell whether an include of one of torch's old headers included a header in its turn."""
        name = decode(old_include.header)
        if name == "torch/torch.h" and self._extension.is_built_by_python:
            name = "torch/extension.h"
        brought_by = implicit_headers()[header].brought_by
        return brought_by is not None and brought_by.fullmatch(name) is not None

    def _substitute_in(self, path: str, header: str, includes: list[Directive]) -> bool:
        """Add a header at some includes, up to the first that is under no #if. Tell if one was."""
        for include in includes:
            if not is_provided(header, self._seen_at(path, include.stop - 1)):
                self._planned[path].setdefault(include.first, []).append(header)
                self.substitutes.append(Substitute(path, include.header, header))
            if not self._ported[path].directives.conditions_at(include.first):
                return True
        return False

    def _read_files(self, source: Source, include: Directive) -> list[str]:
        """Return the files of the extension that a compiled #include means."""
        if not source.is_compiled(include.first):
            return []
        paths = self._extension.included_by(source, include)
        return [path for path in paths if path in self._ported]

    def _seen_at(self, path: str, use: int) -> set[str]:
        """Return the headers that every build has included when it comes to a token."""
        source = self._ported[path]
        seen: set[str] = set()
        for anchor, headers in self._planned[path].items():
            if _comes_before(source, anchor, use):
                seen.update(headers)
        for include in source.directives.includes:
            if not _comes_before(source, include.stop - 1, use):
                continue
            name = decode(include.header)
            if os.path.basename(name) == HEADER_NAME:
                name = HEADER_NAME
            seen.add(name)
            inner = self._read_files(source, include)
            if len(inner) == 1:
                seen |= self._exported.get(inner[0], set())
        return seen

    def _is_only_compiled_as_cuda(self, path: str) -> bool:
        file = self._extension.files[path]
        for source, files in self._extension.compilations.items():
            if file in files and not _is_cuda(source):
                return False
        return True

    # Writing.

    def edits(self, path: str, generated_header: str) -> list[Edit]:
        """Return the edits of a ported file's includes, given the generated header's path."""
        source = self._ported[path]
        planned = self._planned[path]
        relative = os.path.relpath(generated_header, os.path.dirname(path)).replace(os.sep, "/")
        old_includes = self._extension.old_includes(source)
        edits = []
        for anchor, headers in planned.items():
            lines = _include_lines(headers, relative)
            include = source.directives.containing(anchor) if anchor != _TOP else None
            first = include.first if include else 0
            offset = source.tokens.starts[first]
            separator = source.lines.newline(offset) + source.lines.indent(offset)
            if include and include in old_includes:
                edits.append(Edit(offset, include.end, separator.join(lines)))
            elif include and anchor != include.first:
                edits.append(Edit.insert(include.end, separator.join([b"", *lines])))
            else:
                edits.append(Edit.insert(offset, separator.join([*lines, b""])))
        dropped = [include for include in old_includes if include.first not in planned]
        for span in _runs_of_lines(source, dropped):
            edits.append(source.lines.paragraph_removal(span))
        return edits


def _is_cuda(path: str) -> bool:
    return path.endswith(_CUDA_SUFFIXES)


def _leading_includes(source: Source) -> list[Directive]:
    """Return the compiled includes that stand before a file's first line of code."""
    includes = []
    position = 0
    for directive in source.directives:
        if directive.first != position:
            break
        if directive.header and source.is_compiled(directive.first):
            includes.append(directive)
        position = directive.stop
    return includes


def _is_at_file_scope(source: Source, anchor: int) -> bool:
    include = source.directives.containing(anchor)
    return include is None or source.nesting.around(include.first) == OUTSIDE


def _comes_before(source: Source, include: int, use: int) -> bool:
    """Tell whether every build that compiles the token `use` has come past the token `include`."""
    if include == _TOP:
        return True
    if include > use:
        return False
    conditions = {test.without_position() for test in source.directives.conditions_at(include)}
    return conditions <= {test.without_position() for test in source.directives.conditions_at(use)}


def _planning_order(header: str) -> tuple[int, str]:
    """Rank a header, so that one which provides others is planned before them."""
    if header == WITH_PYBIND11:
        return 0, header
    if header == HEADER_NAME:
        return 1, header
    if not is_stable_header(header):
        return 4, header
    if IN_TENSOR_HEADER.fullmatch(header) or header.endswith("/Dispatch.h"):
        return 3, header
    return 2, header


def _include_lines(headers: list[str], generated_header: str) -> list[bytes]:
    """Return the lines for one anchor: torch's headers, the system's, and the generated one."""
    generated = {HEADER_NAME, WITH_PYBIND11}.intersection(headers)
    others = sorted(set(headers) - generated, key=lambda name: (not is_stable_header(name), name))
    lines = [f"#include <{header}>" for header in others]
    if WITH_PYBIND11 in generated:
        lines.append(f"#define {PYBIND11_SWITCH}")
    if generated:
        lines.append(f'#include "{generated_header}"')
    return [line.encode() for line in lines]


def _runs_of_lines(source: Source, dropped: list[Directive]) -> list[Span]:
    """Return the text of each run of dropped includes, with an #if that holds nothing else."""
    runs: list[list[Directive]] = []
    for include in dropped:
        if runs and _is_on_next_line(source, runs[-1][-1], include):
            runs[-1].append(include)
        else:
            runs.append([include])
    spans = []
    for run in runs:
        first = run[0]
        last = run[-1]
        above = source.directives.containing(first.first - 1)
        below = source.directives.containing(last.stop)
        if above and below and _enclose_only(source, above, run, below):
            first = above
            last = below
        spans.append(Span(source.tokens.starts[first.first], last.end))
    return spans


def _enclose_only(source: Source, above: Directive, run: list[Directive], below: Directive) -> bool:
    """Tell whether two directives are an #if and its #endif, with just some lines between them."""
    if above.keyword not in OPENS or below.keyword != b"endif":
        return False
    return _is_on_next_line(source, above, run[0]) and _is_on_next_line(source, run[-1], below)


def _is_on_next_line(source: Source, above: Directive, below: Directive) -> bool:
    start_of_below = source.lines.start(source.tokens.starts[below.first])
    return source.lines.next_start(above.end) == start_of_below
