"""libclang's raw lexer, called so that its parser never sees the text.

That parser crashes on deep nesting, and starting it costs more than lexing a file. So it parses one
blank file, and each text is copied into that file's buffer and lexed there.
"""

import ctypes
import os
import threading
from bisect import bisect_left
from functools import cache
from itertools import repeat
from operator import add, sub
from typing import Any, NamedTuple

from migrate.core.errors import MigrateError

COMMENT = 4  # CXToken_Comment
# A bare target spares clang the search for a toolchain.
_FLAGS = ("-std=c++20", "-nostdinc", "-undef", "--target=wasm32")
_SMALLEST_BUFFER = 1 << 18
_LOCK = threading.Lock()


class RawTokens(NamedTuple):
    kinds: bytes
    starts: list[int]
    ends: list[int]


def lex(text: bytes) -> RawTokens:
    _check_layout()
    return _lex(text)


def _lex(text: bytes) -> RawTokens:
    from clang import cindex

    size = max(_SMALLEST_BUFFER, 1 << (len(text) + 3).bit_length())
    array, count = ctypes.POINTER(cindex.Token)(), ctypes.c_uint()
    with _LOCK:
        unit, file, buffer = _blank_file(size)
        first, last = (cindex.SourceLocation.from_offset(unit, file, at) for at in (0, len(text)))
        extent = cindex.SourceRange.from_locations(first, last)
        try:
            # The lexer runs on to the first token after the range.
            ctypes.memmove(buffer, text + b"\n\n;", len(text) + 3)
            cindex.conf.lib.clang_tokenize(unit, extent, ctypes.byref(array), ctypes.byref(count))
        finally:
            ctypes.memset(buffer, ord(" "), len(text) + 3)
        if not count.value:
            return RawTokens(b"", [], [])
        # Reading the array in bulk is ten times faster than a library call for each token.
        raw = ctypes.string_at(array, count.value * ctypes.sizeof(cindex.Token))
        cindex.conf.lib.clang_disposeTokens(unit, array, count)
    fields = memoryview(raw).cast("I")
    step = ctypes.sizeof(cindex.Token) // fields.itemsize
    starts = list(map(sub, fields[1::step].tolist(), repeat(first.int_data)))
    del starts[bisect_left(starts, len(text)) :]
    ends = list(map(add, starts, fields[2::step].tolist()))
    ends[-1:] = [min(each, len(text)) for each in ends[-1:]]
    return RawTokens(bytes(fields[: len(starts) * step : step].tolist()), starts, ends)


@cache
def _blank_file(size: int) -> tuple[Any, Any, int]:
    """A translation unit, its only file, and the address of clang's own copy of that."""
    from clang import cindex

    unit = _index().parse("s.cpp", _FLAGS, [("s.cpp", b" " * size)])
    file, length = unit.get_file("s.cpp"), ctypes.c_size_t()
    contents = cindex.conf.lib.clang_getFileContents
    contents.argtypes = [cindex.TranslationUnit, cindex.File, ctypes.POINTER(ctypes.c_size_t)]
    contents.restype = ctypes.c_void_p
    buffer = contents(unit, file, ctypes.byref(length))
    if not buffer or length.value != size:
        raise MigrateError("this libclang keeps files in an unknown way; install 18.1.1")
    return unit, file, buffer


@cache
def _index() -> Any:
    from clang import cindex

    os.environ.setdefault("LIBCLANG_NOTHREADS", "1")
    try:
        return cindex.Index.create()
    except cindex.LibclangError:
        raise MigrateError(
            "libclang does not load; uninstall `clang` and reinstall `libclang`, "
            "as the two overwrite each other"
        ) from None


@cache
def _check_layout() -> None:
    if _lex(b"ab /**/ (") != (bytes([2, COMMENT, 0]), [0, 3, 8], [2, 7, 9]):
        raise MigrateError("this libclang stores tokens in an unknown layout; install 18.1.1")
