"""Reading a source file, and writing one so that it is always wholly old or wholly new."""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from migrate.core.errors import MigrateError

_LARGEST = 1 << 28  # above every limit on what is parsed
_CHUNK = 1 << 24
_BINARY = getattr(os, "O_BINARY", 0)
_NONBLOCKING = getattr(os, "O_NONBLOCK", 0)


class ChangedError(MigrateError):
    def __str__(self) -> str:
        return "changed by something else during the run, so it was left alone"


class TooLargeError(MigrateError):
    def __str__(self) -> str:
        return "too large to read"


def read(path: Path | str) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY | _BINARY | _NONBLOCKING)  # a pipe would hang
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise MigrateError("not a regular file")
            if status.st_size > _LARGEST:
                raise TooLargeError
            data = os.read(descriptor, status.st_size + 1)
            while len(data) != status.st_size and (more := os.read(descriptor, _CHUNK)):
                data += more
            return data
        finally:
            os.close(descriptor)
    except OSError as error:
        raise MigrateError(f"cannot read: {error.strerror}") from None


def pieces(path: Path) -> Iterator[bytes]:
    """Of a file that is too large to read. They overlap, so that no word is cut in two."""
    try:
        with path.open("rb") as file:
            while len(piece := file.read(_CHUNK)) == _CHUNK:
                yield piece
                file.seek(-1024, os.SEEK_CUR)
            yield piece
    except OSError as error:
        raise MigrateError(f"cannot read: {error.strerror}") from None


def create(path: Path, data: bytes) -> None:
    with _reported():
        path.parent.mkdir(parents=True, exist_ok=True)
        with _written_beside(path, data, 0o666) as temporary, _turn_in(path.parent):
            if os.path.lexists(path):
                raise ChangedError
            os.replace(temporary, path)


def replace(path: Path, old: bytes, new: bytes) -> None:
    """`path` has its links resolved, so a link to it stays a link."""
    import shutil

    with _reported():
        status = path.stat()
        # A rename would succeed, but someone marked the file so that it is left alone.
        if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
            raise MigrateError("cannot write: the file is read-only")
        with _written_beside(path, new, 0o600) as temporary:
            if hasattr(os, "chown"):
                # Not only EPERM: a user namespace gives EINVAL for an owner that it does not map.
                with contextlib.suppress(OSError):
                    os.chown(temporary, status.st_uid, status.st_gid)
            shutil.copystat(path, temporary)
            os.utime(temporary)  # build systems must see the change
            with _turn_in(path.parent):
                current = path.read_bytes()
                if current not in (old, new):  # another run may have done the same work
                    raise ChangedError
                if current == old:
                    os.replace(temporary, path)


@contextlib.contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MigrateError(f"cannot write: {error.strerror}") from None


@contextlib.contextmanager
def _written_beside(path: Path, data: bytes, mode: int) -> Iterator[Path]:
    # Named before it is made, so that Ctrl-C at any point finds it to remove.
    temporary = path.with_name(f".migrate-{os.urandom(8).hex()}.tmp")
    try:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY
        with open(os.open(temporary, flags, mode), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield temporary
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)


@contextlib.contextmanager
def _turn_in(folder: Path) -> Iterator[None]:
    """Keep another run from renaming between the comparison and the rename, where that can be."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(ImportError, OSError):
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
