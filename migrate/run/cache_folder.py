"""The files of the result cache. Nothing that goes wrong here is an error: it is only a miss."""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from migrate.core.errors import MigrateError
from migrate.run import disk

DAY = 24 * 60 * 60
KEPT_SECONDS = 30 * DAY
KEPT_BYTES = 200 << 20
_SUFFIX = ".entry"
_GZIP = 31  # its checksum shows an entry that is damaged or half written


class CacheFolder:
    def __init__(self, path: Path) -> None:
        self._path = path

    @classmethod
    def of_user(cls) -> "CacheFolder | None":
        """None if there is no such folder, or if others could put entries in it."""
        try:
            home = os.environ.get("MIGRATE_CACHE_DIR") or user_cache_path("torch-migrate")
            path = Path(home, "results")
            path.mkdir(0o700, parents=True, exist_ok=True)
            status = path.stat()
        except (OSError, RuntimeError):  # the second is for a user without a home
            return None
        if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o022):
            return None
        return cls(path)

    def read(self, key: str) -> list[str] | None:
        path = self._entry(key)
        try:
            own_key, *lines = zlib.decompress(disk.read(path), _GZIP).decode().split("\n")
        except (MigrateError, zlib.error, ValueError):
            return None
        with suppress(OSError):
            os.utime(path)  # pruning goes by the last use
        return lines if own_key == key else None

    def write(self, key: str, lines: list[str]) -> None:
        temporary = self._entry(os.urandom(8).hex())
        with suppress(OSError):
            with open(temporary, "xb", buffering=0) as file:
                file.write(zlib.compress("\n".join([key, *lines]).encode(), 1, _GZIP))
            os.replace(temporary, self._entry(key))

    def _entry(self, key: str) -> str:
        return os.path.join(self._path, key + _SUFFIX)

    def prune(self) -> None:
        """Once a day, keep only the entries that were used last."""
        stamp, now = self._path / "pruned", time.time()
        with suppress(OSError):
            if stamp.exists() and abs(now - stamp.stat().st_mtime) < DAY:
                return
            stamp.touch()
            entries = [(path.lstat(), path) for path in self._path.glob(f"*{_SUFFIX}")]
            size = 0
            for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
                size += max(status.st_size, 4096)  # a file takes a whole block
                if size > KEPT_BYTES or now - status.st_mtime > KEPT_SECONDS:
                    with suppress(OSError):
                        path.unlink()
