"""Reading a source file, and replacing it so that it is always wholly old or wholly new."""

import contextlib
import os
import shutil
import stat
import tempfile
from pathlib import Path

from migrate.core.errors import MigrateError


def read(path: Path) -> bytes:
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # reading a pipe would hang
            raise MigrateError("not a regular file")
        return path.read_bytes()
    except OSError as error:
        raise MigrateError(f"cannot read: {error.strerror}") from None


def create(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise MigrateError(f"cannot write: {error.strerror}") from None


def replace(path: Path, old: bytes, new: bytes) -> None:
    """`path` has its links resolved, so a link to it stays a link."""
    try:
        _replace(path, old, new)
    except OSError as error:
        raise MigrateError(f"cannot write: {error.strerror}") from None


def _replace(path: Path, old: bytes, new: bytes) -> None:
    status = path.stat()
    # A rename would succeed, but someone marked the file so that it is left alone.
    if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
        raise MigrateError("cannot write: the file is read-only")
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".migrate-", suffix=".tmp")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(new)
            file.flush()
            os.fsync(descriptor)
        if hasattr(os, "chown"):
            with contextlib.suppress(PermissionError):
                os.chown(temporary, status.st_uid, status.st_gid)
        shutil.copystat(path, temporary)
        os.utime(temporary)  # build systems must see the change
        if path.read_bytes() != old:
            raise MigrateError("changed by something else during the run, so it was left alone")
        os.replace(temporary, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)
