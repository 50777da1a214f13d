"""Reading a source file, and writing one so that it is always wholly old or wholly new."""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from migrate.core.errors import MigrateError

_LARGEST_FILE = 1 << 28  # above every limit on what is parsed
_CHUNK_SIZE = 1 << 24
_CHUNK_OVERLAP = 1024
_ANY_WRITE_PERMISSION = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_O_BINARY = getattr(os, "O_BINARY", 0)  # only Windows has it
_O_NONBLOCK = getattr(os, "O_NONBLOCK", 0)  # Windows lacks it


class ChangedError(MigrateError):
    def __str__(self) -> str:
        return "changed by something else during the run, so it was left alone"


class TooLargeError(MigrateError):
    def __str__(self) -> str:
        return "too large to read"


def read(path: Path | str) -> bytes:
    """Return a regular file's bytes. Raises MigrateError, or TooLargeError for a huge file."""
    try:
        # Without O_NONBLOCK, opening a named pipe would hang.
        descriptor = os.open(path, os.O_RDONLY | _O_BINARY | _O_NONBLOCK)
        try:
            return _read_whole(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise MigrateError(f"cannot read: {error.strerror}") from None


def read_in_pieces(path: Path) -> Iterator[bytes]:
    """Yield a file that is too large to read in pieces. They overlap, so no word is cut in two."""
    try:
        with path.open("rb") as file:
            while True:
                piece = file.read(_CHUNK_SIZE)
                yield piece
                if len(piece) < _CHUNK_SIZE:
                    return
                file.seek(-_CHUNK_OVERLAP, os.SEEK_CUR)
    except OSError as error:
        raise MigrateError(f"cannot read: {error.strerror}") from None


def create(path: Path, data: bytes) -> None:
    """Write a new file, and its folders. Raises ChangedError if the file is already there."""
    with _reporting_write_errors():
        path.parent.mkdir(parents=True, exist_ok=True)
        with _temporary_file_beside(path, data, mode=0o666) as temporary, _locked(path.parent):
            if os.path.lexists(path):
                raise ChangedError
            os.replace(temporary, path)


def replace(path: Path, old: bytes, new: bytes) -> None:
    """Turn a file that holds `old` into one that holds `new`, with the same owner and mode.

    Raises ChangedError if it holds something else by now. Resolve the links in `path` first, so
    that a link to the file stays a link.
    """
    with _reporting_write_errors():
        status = path.stat()
        # A rename would succeed, but someone marked the file so that it is left alone.
        if not status.st_mode & _ANY_WRITE_PERMISSION or not os.access(path, os.W_OK):
            raise MigrateError("cannot write: the file is read-only")
        with _temporary_file_beside(path, new, mode=0o600) as temporary:
            _copy_owner_and_mode(path, status, temporary)
            with _locked(path.parent):
                current = path.read_bytes()
                if current == old:
                    os.replace(temporary, path)
                elif current != new:  # another run may have done the same work
                    raise ChangedError


def _read_whole(descriptor: int) -> bytes:
    """Read an open file to its end, even if its size has changed. Refuse a pipe or a huge file."""
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        raise MigrateError("not a regular file")
    if status.st_size > _LARGEST_FILE:
        raise TooLargeError
    # To ask for one byte too many shows, in a single call, that the file ends where it should.
    data = os.read(descriptor, status.st_size + 1)
    while len(data) != status.st_size:
        more = os.read(descriptor, _CHUNK_SIZE)
        if not more:
            break
        data += more
    return data


def _copy_owner_and_mode(original: Path, status: os.stat_result, copy: Path) -> None:
    """Make `copy` look like `original`, whose `status` this is, except for its time."""
    import shutil

    if hasattr(os, "chown"):
        # Not only EPERM: a user namespace gives EINVAL for an owner that it does not map.
        with contextlib.suppress(OSError):
            os.chown(copy, status.st_uid, status.st_gid)
    shutil.copystat(original, copy)
    os.utime(copy)  # build systems must see the change


@contextlib.contextmanager
def _reporting_write_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MigrateError(f"cannot write: {error.strerror}") from None


@contextlib.contextmanager
def _temporary_file_beside(path: Path, data: bytes, mode: int) -> Iterator[Path]:
    """Write `data` to a new file in the folder of `path`, and remove it unless it is renamed."""
    # It is named before it is made, so that Ctrl-C at any point finds it to remove.
    temporary = path.with_name(f".migrate-{os.urandom(8).hex()}.tmp")
    try:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _O_BINARY
        with open(os.open(temporary, flags, mode), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield temporary
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep another run from renaming a file between our look at it and our own rename.

    Where the system cannot lock a folder, the block runs without the lock.
    """
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(ImportError, OSError):
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
