"""The pending changes as a patch that `git apply` takes. It is bytes, as the files are."""

import io
import os
import re
from collections.abc import Iterator
from difflib import diff_bytes, unified_diff
from pathlib import Path

from migrate.core.results import RunResult
from migrate.project.files import repository_root
from migrate.project.project import Project

_NEEDS_ESCAPE = re.compile(rb'[\x00-\x1f\x7f"\\]')  # a control character, a quote or a backslash


def render(result: RunResult) -> bytes:
    folder = _folder_to_apply_in([file.path for file in result.changed])
    compat_modules_first = sorted(result.files, key=lambda file: not file.is_compat_module)
    lines: list[bytes] = []
    for file in compat_modules_first:
        if file.change:
            old, new = file.change
            lines.extend(_file_patch(file.path, folder, old, new))
    return b"".join(lines)


def _file_patch(path: Path, folder: Path, old: bytes, new: bytes) -> Iterator[bytes]:
    """Yield the lines of the patch for one file, which it names from `folder`."""
    name = os.fsencode(path.relative_to(folder).as_posix())
    is_new_file = not old and not path.exists()
    old_name = b"/dev/null" if is_new_file else _quote_name(b"a/" + name)
    new_name = _quote_name(b"b/" + name)
    for line in diff_bytes(unified_diff, _lines_of(old), _lines_of(new), old_name, new_name):
        yield line
        if not line.endswith(b"\n"):
            yield b"\n\\ No newline at end of file\n"


def _lines_of(data: bytes) -> list[bytes]:
    """Split at LF only, as git does. `bytes.splitlines` would also split at CR."""
    return io.BytesIO(data).readlines()


def _folder_to_apply_in(paths: list[Path]) -> Path:
    """Return the current folder or, as git refuses `..`, another that holds all of `paths`."""
    current = Path.cwd()
    if all(path.is_relative_to(current) for path in paths):
        return current
    common = Path(os.path.commonpath([path.parent for path in paths]))
    return repository_root(Project(), common) or common


def _quote_name(name: bytes) -> bytes:
    """Spell a file's name as git does in the header of a patch."""
    if _NEEDS_ESCAPE.search(name):
        in_octal = _NEEDS_ESCAPE.sub(lambda match: b"\\%03o" % ord(match[0]), name)
        return b'"' + in_octal + b'"'
    if b" " in name:
        return name + b"\t"
    return name
