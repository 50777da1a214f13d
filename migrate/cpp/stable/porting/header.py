"""The generated header, which has what an extension needs and torch's stable ABI lacks.

It is a stored format. A later run adds parts to it, and never changes one that is there. It finds
them by their labels, such as `// [accessor]`, and the places for new ones by the lines that open
and close the namespace.
"""

import re
from collections.abc import Iterable

from migrate.core.errors import MigrateError
from migrate.core.lines import Lines
from migrate.cpp.stable.reading.parts import Part, parts, stable_names_in, with_what_they_use
from migrate.releases.tables import table

FORMAT = 1
PYBIND11_SWITCH = "STABLE_COMPAT_PYBIND11"
TENSOR_HEADER = "torch/csrc/stable/tensor.h"
IN_TENSOR_HEADER = re.compile(table("stable_includes")["in_tensor_h"], re.VERBOSE)
_MARKER = re.compile(rb"// torch-migrate stable ABI header, format (\d+)")
_LABEL = re.compile(rb"^\s*// \[(\w+)\]", re.MULTILINE)
_BEGIN = b"HIDDEN_NAMESPACE_BEGIN(compat)"
_END = b"HIDDEN_NAMESPACE_END(compat)"
_EMPTY = f"""\
// torch-migrate stable ABI header, format {FORMAT}
// What this extension uses of ATen that torch's stable ABI lacks. `migrate stable` adds to this
// file, and leaves what is here as it is. It knows the parts by their labels in square brackets.
#ifndef STABLE_COMPAT_H
#define STABLE_COMPAT_H

#include <{TENSOR_HEADER}>

HIDDEN_NAMESPACE_BEGIN(compat)

using torch::headeronly::ScalarType;
using torch::stable::Tensor;
using IntArrayRef = torch::headeronly::IntHeaderOnlyArrayRef;

HIDDEN_NAMESPACE_END(compat)

#endif  // STABLE_COMPAT_H
""".encode()


def with_parts(old: bytes, names: Iterable[str]) -> bytes:
    """Return a header that has some parts. `old` is the one that is there, or is empty.

    Raises MigrateError if that is not ours, or is of a newer format.
    """
    text = old or _EMPTY
    _check_format(text)
    present = {label.decode() for label in _LABEL.findall(text)}
    for name in with_what_they_use(sorted(set(names), key=list(parts()).index)):
        if name not in present:
            text = _with_part(text, name, parts()[name])
    return text


def _check_format(text: bytes) -> None:
    """Raise MigrateError unless a text is a generated header that can be added to."""
    marker = _MARKER.search(text)
    if marker is None:
        raise MigrateError("was not written by migrate, which needs that name; rename it")
    if int(marker[1]) > FORMAT:
        raise MigrateError(f"has format {int(marker[1])}, which needs a newer migrate")
    if _BEGIN not in text or _END not in text:
        raise MigrateError(f"has lost the line {_BEGIN.decode()} or its end; put it back")


def _with_part(text: bytes, name: str, part: Part) -> bytes:
    """Return a header with one more part, each piece of it under its label."""
    newline = Lines(text).newline(0)

    def paragraph(code: str) -> bytes:
        return f"// [{name}]\n{code}\n".encode().replace(b"\n", newline)

    for header in _headers_of(part):
        text = _with_include(text, header, newline)
    if part.before:
        text = text.replace(_BEGIN, paragraph(part.before) + _BEGIN, 1)
    if part.code:
        text = text.replace(_END, paragraph(part.code) + _END, 1)
    if part.after:
        if not text.endswith(newline):
            text += newline
        text += newline + paragraph(part.after).removesuffix(newline)
    return text


def _headers_of(part: Part) -> list[str]:
    headers = {row.header for row in stable_names_in(part.text)}
    return [*sorted(h for h in headers if not IN_TENSOR_HEADER.fullmatch(h)), *part.includes]


def _with_include(text: bytes, header: str, newline: bytes) -> bytes:
    """Add an #include to those at the top, where torch's come first, unless it is there."""
    line = f"#include <{header}>".encode() + newline
    block = re.search(rb"(?:#include [^\r\n]*(?:\r\n|\r|\n))+", text)
    if block is None:
        return text.replace(_BEGIN, line + _BEGIN, 1)
    lines = block[0].splitlines(keepends=True)
    if line in lines:
        return text

    def rank(include: bytes) -> tuple[bool, bytes]:
        return b"<torch/" not in include, include

    position = block.start() + sum(len(other) for other in lines if rank(other) < rank(line))
    if lines != sorted(lines, key=rank):
        position = block.end()
    return text[:position] + line + text[position:]
