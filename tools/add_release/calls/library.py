"""Which of torch's compiled functions is built from which signatures.

Each operator builds torch's argument parser from strings in libtorch_python.so, such as
`cat(TensorList tensors, int64_t dim=0, *, Tensor out=None)`. The stubs and the documentation are
both wrong in places; these strings cannot be.

A string does not say whose it is: `torch.max` and `Tensor.max` both have strings that start with
`max(`, and the linker stores `max(Tensor other)` as the end of `fmax(Tensor other)`. So this reads
the x86-64 code, and notes which function takes the address of which string.
"""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

BINDINGS_LIBRARY = "libtorch_python.so"

_SIGNATURE = re.compile(
    rb"""
    \w+ \(
    (?:
        (?: \* | [A-Za-z][\w:<>*?\[\], ]*?[ ]\w+ (?:=[ -~]*?)? )  # `*`, or a type and a name
        (?: ,[ ] [ -~]* )?                                        # the other parameters
    )?
    \) (?: \|\w+ )?                                               # |deprecated or |hidden
    (?=\0)
    """,
    re.VERBOSE,
)
# The start of `lea register, [rip + distance]`. The distance is in the next four bytes.
_LOAD_ADDRESS = re.compile(rb"[\x48\x4c]\x8d[\x05\x0d\x15\x1d\x25\x2d\x35\x3d]")

# The ELF format's numbers for kinds of segment, and for a segment's flag.
_LOADED = 1
_UNWIND_TABLE = 0x6474E550
_EXECUTABLE = 1


class Segment(NamedTuple):
    """An entry of an ELF file's table of program headers."""

    kind: int
    flags: int
    offset: int  # in the file
    address: int  # in memory, from the library's start
    size: int


class Library:
    def __init__(self, path: Path) -> None:
        self._path = path

    @cached_property
    def signatures_by_function(self) -> dict[int, set[str]]:
        """The signatures that each function mentions, by the address at which it starts."""
        data = self._path.read_bytes()
        segments = _segments(data)
        starts = _function_starts(data, segments)
        signatures: dict[int, set[str]] = {}
        for instruction, target in _address_loads(data, segments):
            offset = _file_offset(target, segments)
            if offset is None:
                continue
            if match := _SIGNATURE.match(data, offset):
                function = starts[bisect_right(starts, instruction) - 1]
                signatures.setdefault(function, set()).add(match[0].decode())
        return signatures


def _segments(data: bytes) -> list[Segment]:
    [table] = struct.unpack_from("<Q", data, offset=32)
    entry_size, count = struct.unpack_from("<HH", data, offset=54)
    entries = range(table, table + count * entry_size, entry_size)
    return [Segment(*struct.unpack_from("<IIQQ8xQ", data, entry)) for entry in entries]


def _function_starts(data: bytes, segments: list[Segment]) -> list[int]:
    """Return the address of every function, in order, from the table that exceptions need."""
    [table] = [segment for segment in segments if segment.kind == _UNWIND_TABLE]
    # Twelve bytes end with the count. Each entry then starts with a distance from the table.
    [count] = struct.unpack_from("<8xI", data, table.offset)
    entries = data[table.offset + 12 : table.offset + 12 + 8 * count]
    return [table.address + distance for [distance] in struct.iter_unpack("<i4x", entries)]


def _address_loads(data: bytes, segments: list[Segment]) -> Iterator[tuple[int, int]]:
    """Yield the address of each instruction that takes an address, and the address it takes."""
    for segment in segments:
        if segment.kind != _LOADED or not segment.flags & _EXECUTABLE:
            continue
        for match in _LOAD_ADDRESS.finditer(data, segment.offset, segment.offset + segment.size):
            [distance] = struct.unpack_from("<i", data, match.end())
            instruction = segment.address + match.start() - segment.offset
            next_instruction = instruction + len(match[0]) + 4
            yield instruction, next_instruction + distance


def _file_offset(address: int, segments: list[Segment]) -> int | None:
    """Return where an address is in the file, or None if what is there is not from the file."""
    for segment in segments:
        if segment.kind == _LOADED and 0 <= address - segment.address < segment.size:
            return segment.offset + address - segment.address
    return None
