"""Whether a build's sources mean the same under a later C++ standard.

The patterns are `clashes` in rules/tables/build.toml. A build whose sources are not all in sight
is taken to compile every C++ file of the project. No such list is whole, so a build that may work
as it is keeps its standard too.
"""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from migrate.core.lines import decode
from migrate.project.search import without_cpp_comments
from migrate.project.surroundings import cpp_matching, with_its_headers
from migrate.py.build.builders import LOAD_INLINE, builder_of
from migrate.py.build.torch_headers import has_no_implicit_headers, source_files
from migrate.py.model.contributions import strings_in
from migrate.py.model.unit import PyUnit
from migrate.releases.toolchains import CLASHES, CUDA, CXX

# Each leads to the #error with which torch refuses an older standard. Lighter headers have none.
_INSISTING_HEADERS = frozenset({
    "ATen/ATen.h", "torch/all.h", "torch/extension.h", "torch/python.h", "torch/script.h",
    "torch/torch.h", "torch/types.h",
})  # fmt: skip
_DIRECTIVE = re.compile(
    rb'(?m)^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*(if\w*|endif|include)[ \t]*(?:[<"]([^>"\r\n]+))?'
)


def doubt_about_standard(
    unit: PyUnit, builds: Iterable[ast.Call | None], old: int, new: int
) -> str | None:
    """Return what must hold for some builds to go from one standard to another, or None.

    The answer completes "If ...". None among the `builds` is one whose call is not in sight.
    """
    for build in builds:
        for clash in CLASHES:
            if not old < clash.standard <= new:
                continue
            if clash.also and not any(_matches(unit, build, clash.also.encode())):
                continue
            for place, code in _matches(unit, build, clash.pattern.encode()):
                return f"`{code}` in {place} means the same in C++{clash.standard}"
        if _may_build_as_it_is(unit, build):
            return f"the sources, which may build as they are, mean the same in C++{new}"
    return None


def _may_build_as_it_is(unit: PyUnit, build: ast.Call | None) -> bool:
    """Tell whether a build has sources, of which none certainly insists on torch's standard."""
    context = unit.context
    if build and builder_of(unit, build) == LOAD_INLINE:
        if not has_no_implicit_headers(build):
            return False
        texts = [str(string.value).encode(errors="replace") for string in strings_in(unit, build)]
        return not any(_insists(text, is_header=False) for text in texts)
    sources = source_files(unit, build) or cpp_matching(context, rb"#\s*include")
    for source in sources:
        for file in with_its_headers(context, source):
            is_header = not file.path.endswith((*CXX, *CUDA))
            if _insists(context.text_of(Path(file.path)), is_header=is_header):
                return False
    return bool(sources)


def _insists(text: bytes, *, is_header: bool) -> bool:
    """Tell whether C++ includes one of the insisting headers, under no #if but a header's guard."""
    depth = 0
    guards = 1 if is_header and b"#pragma once" not in text else 0
    for keyword, header in _DIRECTIVE.findall(text):
        if keyword == b"endif":
            depth -= 1
        elif keyword.startswith(b"if"):
            depth += 1
        elif decode(header) in _INSISTING_HEADERS and depth <= guards:
            return True
    return False


def _matches(unit: PyUnit, build: ast.Call | None, pattern: bytes) -> Iterator[tuple[str, str]]:
    """Yield the name of each source of a build in which a pattern matches, with what it matches."""
    for place, text in _sources_that_may_match(unit, build, pattern):
        if match := re.search(pattern, without_cpp_comments(text)):
            yield place, decode(match[0]).partition("{")[0].rstrip(" (<\r\n")


def _sources_that_may_match(
    unit: PyUnit, build: ast.Call | None, pattern: bytes
) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the text of a build's strings and files, with the headers of those."""
    context = unit.context
    if build and builder_of(unit, build) == LOAD_INLINE:
        for string in strings_in(unit, build):
            yield "this file", str(string.value).encode(errors="replace")
    sources = source_files(unit, build)
    if sources is None:
        paths = list(cpp_matching(context, pattern))
    else:
        paths = [file.path for source in sources for file in with_its_headers(context, source)]
    for path in dict.fromkeys(paths):
        yield os.path.basename(path), context.text_of(Path(path))
