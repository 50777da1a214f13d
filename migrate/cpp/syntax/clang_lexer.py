"""libclang's raw lexer, called so that its parser never sees the text.

That parser crashes on deep nesting, and starting it costs more than lexing a file. So it parses one
blank file, and each text is copied into that file's buffer and lexed there.
"""

import atexit
import ctypes
import os
import sys
import threading
from array import array
from bisect import bisect_left
from functools import cache
from typing import Any, NamedTuple

from migrate.core.errors import MigrateError

# Values of clang's CXTokenKind.
_PUNCTUATION = 0
_IDENTIFIER = 2
COMMENT = 4

# A bare target spares clang the search for a toolchain.
_FLAGS = ("-std=c++20", "-nostdinc", "-undef", "--target=wasm32")
_SMALLEST_BUFFER = 1 << 18
# The lexer runs on to the first token after its range, so each text is followed by one.
_TERMINATOR = b"\n\n;"
_BUFFER_LOCK = threading.Lock()


class RawTokens(NamedTuple):
    """Tokens and comments as three parallel arrays: the kind, and the offsets of both ends."""

    kinds: bytes
    starts: "array[int]"
    ends: "array[int]"


class _BlankFile(NamedTuple):
    """A file of spaces that clang has parsed."""

    translation_unit: Any
    file: Any
    buffer: int  # the address of clang's own copy of its text


class _TokenStructs(NamedTuple):
    """clang's array of CXToken structs, as unsigned integers.

    The first three fields of each struct are the token's kind, its location and its length.
    """

    fields: "array[int]"
    fields_per_token: int
    base: int  # the location of the first byte of the text


def lex(text: bytes) -> RawTokens:
    """Split a text into tokens and comments, as the preprocessor does before it expands macros."""
    _check_layout()
    return _unpack(_tokenize(text), len(text))


def _tokenize(text: bytes) -> _TokenStructs:
    """Copy the text into a blank file, have clang lex it there, and blank the file again."""
    from clang import cindex

    terminated = text + _TERMINATOR
    next_power_of_two = 1 << len(terminated).bit_length()
    tokens = ctypes.POINTER(cindex.Token)()
    count = ctypes.c_uint()
    fields = array("I")
    with _BUFFER_LOCK:
        unit, file, buffer = _blank_file(max(_SMALLEST_BUFFER, next_power_of_two))
        start = cindex.SourceLocation.from_offset(unit, file, 0)
        end = cindex.SourceLocation.from_offset(unit, file, len(text))
        extent = cindex.SourceRange.from_locations(start, end)
        try:
            ctypes.memmove(buffer, terminated, len(terminated))
            cindex.conf.lib.clang_tokenize(unit, extent, ctypes.byref(tokens), ctypes.byref(count))
        finally:
            ctypes.memset(buffer, ord(" "), len(terminated))
        if count.value:
            # Reading the array in bulk is ten times faster than a library call for each token.
            fields.frombytes(ctypes.string_at(tokens, count.value * ctypes.sizeof(cindex.Token)))
            cindex.conf.lib.clang_disposeTokens(unit, tokens, count)
    return _TokenStructs(fields, ctypes.sizeof(cindex.Token) // fields.itemsize, start.int_data)


def _unpack(structs: _TokenStructs, text_length: int) -> RawTokens:
    """Turn clang's structs into kinds and offsets, without the tokens after the end of the text."""
    fields, step, base = structs
    all_locations = memoryview(fields)[1::step]
    count = bisect_left(all_locations, base + text_length)
    kinds = fields[0 : count * step : step]
    locations = fields[1 : count * step : step]
    lengths = fields[2 : count * step : step]

    # As the digits of one long integer, all offsets are worked out at once. None carries over.
    bases = array("I", [base]) * count
    all_starts = _as_long_integer(locations) - _as_long_integer(bases)
    all_ends = all_starts + _as_long_integer(lengths)
    starts = _as_array(all_starts, count)
    ends = _as_array(all_ends, count)
    if ends:
        ends[-1] = min(ends[-1], text_length)  # an unclosed comment runs on past the text

    lowest_byte = 0 if sys.byteorder == "little" else kinds.itemsize - 1
    return RawTokens(kinds.tobytes()[lowest_byte :: kinds.itemsize], starts, ends)


def _as_long_integer(numbers: "array[int]") -> int:
    """Return the integer that has each of the numbers as one 32-bit digit."""
    return int.from_bytes(numbers.tobytes(), sys.byteorder)


def _as_array(long_integer: int, count: int) -> "array[int]":
    """Return the `count` 32-bit digits of an integer."""
    numbers = array("I")
    numbers.frombytes(long_integer.to_bytes(count * numbers.itemsize, sys.byteorder))
    return numbers


@cache
def _blank_file(size: int) -> _BlankFile:
    """Have clang parse a file of `size` spaces, and find where it keeps their text."""
    from clang import cindex

    unit = _clang_index().parse("s.cpp", _FLAGS, [("s.cpp", b" " * size)])
    file = unit.get_file("s.cpp")
    get_contents = cindex.conf.lib.clang_getFileContents
    get_contents.argtypes = [cindex.TranslationUnit, cindex.File, ctypes.POINTER(ctypes.c_size_t)]
    get_contents.restype = ctypes.c_void_p
    length = ctypes.c_size_t()
    buffer = get_contents(unit, file, ctypes.byref(length))
    if not buffer or length.value != size:
        raise MigrateError("this libclang keeps files in an unknown way; install 18.1.1")
    return _BlankFile(unit, file, buffer)


@cache
def _clang_index() -> Any:
    """Load libclang, and return the object through which it parses files."""
    from clang import cindex

    os.environ.setdefault("LIBCLANG_NOTHREADS", "1")
    # libclang's objects complain if they are freed after their own module.
    atexit.register(_clang_index.cache_clear)
    atexit.register(_blank_file.cache_clear)
    try:
        return cindex.Index.create()
    except cindex.LibclangError:
        raise MigrateError(
            "libclang does not load; uninstall `clang` and reinstall `libclang`, "
            "as the two overwrite each other"
        ) from None


@cache
def _check_layout() -> None:
    """Lex a sample once, and raise MigrateError unless CXToken has the layout that is read here."""
    sample = b"ab /**/ ("
    expected = RawTokens(
        kinds=bytes([_IDENTIFIER, COMMENT, _PUNCTUATION]),
        starts=array("I", [0, 3, 8]),
        ends=array("I", [2, 7, 9]),
    )
    if _unpack(_tokenize(sample), len(sample)) != expected:
        raise MigrateError("this libclang stores tokens in an unknown layout; install 18.1.1")
