"""The files of the user's cache. Nothing that goes wrong here is an error: it is only a miss."""

import os
import sys
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from migrate.project.files import read_if_possible, text_of
from migrate.project.project import Project, remembered

DAY = 24 * 60 * 60
KEPT_SECONDS = 30 * DAY
KEPT_BYTES = 200 << 20
_SUFFIX = ".entry"
_GZIP = 31  # its checksum shows an entry that is damaged or half written
_DISK_BLOCK = 4096  # the least that a file takes
_PACKAGE = Path(__file__).parent.parent
# Folders whose files cannot change a result: they show results, or serve other commands.
_NOT_IN_RESULTS = ("cli", "fixtures", "reports/formats", "rules/texts", "server", "verify")
_PARSERS = ("libclang", "libcst", "packaging", "pyyaml", "tomli", "tree_sitter")


@dataclass(frozen=True)
class CacheFolder:
    """A folder of entries. Each is a list of lines under a key, and belongs to one migrate."""

    path: Path
    tool: str  # a digest of the migrate that is running

    def key(self, *parts: bytes) -> str:
        """Return the key of the entry that this migrate keeps about these parts."""
        return digest(b"\n".join([self.tool.encode(), *parts]))

    def read(self, key: str) -> list[str] | None:
        """Return the lines of an entry, or None if it is missing or damaged."""
        path = self._entry(key)
        try:
            own_key, *lines = zlib.decompress(read_if_possible(path), _GZIP).decode().split("\n")
        except (zlib.error, ValueError):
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

    def prune(self) -> None:
        """Once a day, keep only the entries that were used last."""
        stamp = self.path / "pruned"
        now = time.time()
        with suppress(OSError):
            if stamp.exists() and abs(now - stamp.stat().st_mtime) < DAY:
                return
            stamp.touch()
            entries = [(path.lstat(), path) for path in self.path.glob(f"*{_SUFFIX}")]
            entries.sort(key=lambda entry: entry[0].st_mtime, reverse=True)
            size = 0
            for status, path in entries:
                size += max(status.st_size, _DISK_BLOCK)
                if size > KEPT_BYTES or now - status.st_mtime > KEPT_SECONDS:
                    with suppress(OSError):
                        path.unlink()

    def _entry(self, key: str) -> str:
        return os.path.join(self.path, key + _SUFFIX)


@remembered
def cache_folder(project: Project, name: str) -> CacheFolder | None:
    """Return a folder of the user's cache; None if it is off, missing or open to others."""
    path = _private_folder(project, name)
    if path is None:
        return None
    folder = CacheFolder(path, _digest_of_tool(project))
    folder.prune()
    return folder


def digest(data: bytes) -> str:
    return blake2b(data, digest_size=16).hexdigest()


@remembered
def digest_of_text(project: Project, path: str) -> str:
    """Return the digest of what `text_of` gives for a file."""
    return digest(text_of(project, path))


def _private_folder(project: Project, name: str) -> Path | None:
    """Make a folder of the user's cache, and return it unless it cannot or must not be used."""
    if not project.uses_cache:
        return None
    try:
        path = Path(_home(), name)
        path.mkdir(0o700, parents=True, exist_ok=True)
        status = path.stat()
    except (OSError, RuntimeError):  # the second is for a user without a home
        return None
    if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        return None
    return path


def _home() -> str:
    if chosen := os.environ.get("MIGRATE_CACHE_DIR"):
        return chosen
    from platformdirs import user_cache_dir

    return user_cache_dir("torch-migrate")


@remembered
def _digest_of_tool(project: Project) -> str:
    """Return a digest of migrate's code and tables, its parsers, and Python.

    A version number would not do, as installs from git all share one.
    """
    parts = [sys.version, _digest_of_own_files(project)]
    for folder in sys.path:
        if os.path.isdir(folder):
            # The listing has the versions too, as in libcst-1.10.0.dist-info.
            installed = sorted(os.listdir(folder))
            parts += [name for name in installed if name.lower().startswith(_PARSERS)]
    return digest(ascii(parts).encode())


def _digest_of_own_files(project: Project) -> str:
    """Return a digest of what migrate's files hold. They are read only if their times are new."""
    files = _own_files()
    home = _private_folder(project, "installs")
    if home is None:
        return _digest_of_files(files)

    stamps = []
    for file in files:
        status = file.stat()
        stamps.append(f"{file.path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")
    installs = CacheFolder(home, tool="")
    key = installs.key(os.fsencode("\n".join(stamps)))
    if known := installs.read(key):
        return known[0]
    contents = _digest_of_files(files)
    installs.prune()
    installs.write(key, [contents])
    return contents


def _own_files() -> list[os.DirEntry[str]]:
    """Return those of migrate's own files that can change a result, in order."""
    left_out = {str(_PACKAGE / folder) for folder in _NOT_IN_RESULTS}
    files = []
    pending = [str(_PACKAGE)]
    while pending:
        for entry in os.scandir(pending.pop()):
            if not entry.is_dir():
                files.append(entry)
            elif entry.name != "__pycache__" and entry.path not in left_out:
                pending.append(entry.path)
    return sorted(files, key=os.fspath)


def _digest_of_files(files: list[os.DirEntry[str]]) -> str:
    parts = [(file.name, digest(Path(file).read_bytes())) for file in files]
    return digest(ascii(parts).encode())
