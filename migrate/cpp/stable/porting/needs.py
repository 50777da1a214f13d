"""Which headers a ported file needs, by the names in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from migrate.cpp.stable.porting.bindings import pybind11_uses
from migrate.cpp.stable.porting.header import IN_TENSOR_HEADER, TENSOR_HEADER
from migrate.cpp.stable.reading.extension import HEADER_NAME
from migrate.cpp.stable.reading.parts import parts_named_in, stable_name
from migrate.cpp.stable.reading.source import Source
from migrate.cpp.syntax.directives import CONTINUES, OPENS
from migrate.project.files import text_of
from migrate.project.project import Project, remembered
from migrate.releases.tables import table

WITH_PYBIND11 = f"{HEADER_NAME} with pybind11"  # stands for that header, after its #define
_EXCEPTION_HEADER = "torch/headeronly/util/Exception.h"
_DISPATCH_HEADER = "torch/headeronly/core/Dispatch.h"
_DISPATCH_V2_HEADER = "torch/headeronly/core/Dispatch_v2.h"
# These use methods of a tensor that only tensor.h defines.
_NEED_TENSOR_HEADER = ("torch/csrc/stable/ops.h", "torch/csrc/stable/library.h")
_WITH_PYBIND11_COME = ("math.h", "stdlib.h", "Python.h", "pybind11/pybind11.h")
_STABLE_PREFIXES = ("torch::", "AT_", "C10_", "CUDA_KERNEL_", "STABLE_", "STD_", "THO_", "TORCH_")
_WORD_OR_CALL = re.compile(rb"(?:std::)?\w+\(?")

Needs = dict[str, list[int]]  # by header, the tokens that need it


@dataclass(frozen=True)
class ImplicitHeader:
    """A header that ATen's included. stable_includes.toml says what the fields are."""

    names: re.Pattern[str]
    like: tuple[str, ...]
    brought_by: re.Pattern[str] | None
    in_tensor_h: bool
    in_cuda: bool
    only_cuda: bool


@cache
def implicit_headers() -> dict[str, ImplicitHeader]:
    """Return the headers that ATen's included, by their names."""
    rows = table("stable_includes")
    headers = {}
    for header, row in rows["implicit"].items():
        brought_by = None
        if "from" in row:
            brought_by = re.compile(row["from"].replace("PYTHON", rows["with_python_h"]))
        headers[header] = ImplicitHeader(
            names=re.compile(row["names"]),
            like=tuple(row.get("like", ())),
            brought_by=brought_by,
            in_tensor_h=row.get("in_tensor_h", False),
            in_cuda=row.get("in_cuda", False),
            only_cuda=row.get("only_cuda", False),
        )
    return headers


def needs_of(source: Source) -> tuple[Needs, list[str]]:
    """Return the headers that a ported file needs, and the parts of the generated one."""
    needs: Needs = {}
    header_parts: list[str] = []
    for index, name in _names_in(source):
        headers = _headers_for(name)
        if named := parts_named_in(name):
            header_parts += named
            headers = (*headers, HEADER_NAME)
        if source.macros_named(name.removesuffix("(").encode()):
            continue
        for header in headers:
            needs.setdefault(header, []).append(index)
    if uses := pybind11_uses(source):
        needs[WITH_PYBIND11] = uses
    return needs, header_parts


def _names_in(source: Source) -> Iterator[tuple[int, str]]:
    """Yield each name in the code or in an #if, with a `(` after it if it is called."""
    for index in source.code:
        name = source.qualified_name(index) if source.starts_name(index) else None
        if name:
            call = "(" if source.word(name.tokens.stop) == b"(" else ""
            yield index, "::".join(name.parts) + call
    # To an #if, a macro whose header is missing is 0, and the other branch is silently taken.
    for directive in source.directives:
        if directive.keyword not in OPENS | CONTINUES:
            continue
        for index in directive.tokens[2:]:
            if source.is_identifier(index):
                yield directive.first - 1, source.tokens.name(index)


@remembered
def needs_of_unread(project: Project, path: str) -> list[str]:
    """Return the headers that ATen's brought and that a file may need, to judge by its words.

    This is for a file that knows nothing of torch, and so is not read. Its `exp(x)` too depends
    on whether <math.h> came before it.
    """
    headers: set[str] = set()
    for word in set(_WORD_OR_CALL.findall(text_of(project, path))):
        headers.update(_headers_for(word.decode()))
    implicit = implicit_headers()
    return [header for header in implicit if header in headers and implicit[header].brought_by]


@cache
def _headers_for(text: str) -> tuple[str, ...]:
    """Return the headers that a name needs, as `_names_in` gives it."""
    name = re.sub(r"^(at|c10)::", "torch::headeronly::", text.removesuffix("("))
    headers = []
    if name.startswith(_STABLE_PREFIXES) and (row := stable_name(name)):
        headers.append(row.header)
        if row.header in _NEED_TENSOR_HEADER or name.startswith("torch::stable::Device"):
            headers.append(TENSOR_HEADER)
        if name.startswith("THO_DISPATCH"):
            headers.append(_EXCEPTION_HEADER)
    if name == "detail::scalar_type":  # a project's copy of an old dispatch macro calls it
        headers.append(_DISPATCH_HEADER)
    outermost = "::".join(name.split("::")[:2])
    for header, implicit in implicit_headers().items():
        if any(implicit.names.fullmatch(form) for form in (text, name, outermost)):
            headers.append(header)
    return tuple(headers)


def is_provided(header: str, included: set[str]) -> bool:
    """Tell whether some included headers make it needless to include one."""
    if header in included:
        return True
    if header == HEADER_NAME:
        return WITH_PYBIND11 in included
    if header == _DISPATCH_HEADER:
        return _DISPATCH_V2_HEADER in included
    has_tensor_header = not included.isdisjoint((TENSOR_HEADER, HEADER_NAME, WITH_PYBIND11))
    implicit = implicit_headers().get(header)
    if implicit is None:
        return has_tensor_header and IN_TENSOR_HEADER.fullmatch(header) is not None
    if header in _WITH_PYBIND11_COME and WITH_PYBIND11 in included:
        return True
    return (has_tensor_header and implicit.in_tensor_h) or not included.isdisjoint(implicit.like)
