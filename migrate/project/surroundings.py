"""Questions about the scripts and the C++ around a file. A file without a project has none."""

from collections.abc import Sequence

from migrate.core.version import TorchVersion
from migrate.project import includes, search
from migrate.project.context import Context
from migrate.project.includes import ScannedFile, is_torch_header
from migrate.project.search import Kind

_STABLE_FOLDERS = ("torch/csrc/stable/", "torch/headeronly/", "torch/csrc/inductor/aoti_torch/c/")


def scripts_containing(context: Context, text: bytes) -> Sequence[str]:
    """Return the project's scripts and build files that contain `text`."""
    if context.project is None or context.root is None:
        return ()
    return search.files_containing(context.project, context.root, Kind.SCRIPT.value, text)


def shell_scripts_containing(context: Context, text: bytes) -> Sequence[str]:
    """Return those of them that are not Python, with the settings in YAML and the like."""
    if context.project is None or context.root is None:
        return ()
    return search.files_containing(context.project, context.root, Kind.SHELL.value, text)


def cpp_matching(context: Context, pattern: bytes) -> Sequence[str]:
    """Return the project's C++ files in whose code, without comments, a pattern matches."""
    if context.project is None or context.root is None:
        return ()
    return search.cpp_matching(context.project, context.root, pattern)


def script_for_a_torch_before(context: Context, release: TorchVersion) -> str | None:
    """Return a script that tests for, or tests on, a torch older than `release`; or None."""
    if context.project is None or context.root is None:
        return None
    for major, minor, path in search.torch_releases_named(context.project, context.root):
        if TorchVersion(major, minor) < release:
            return path
    return None


def with_its_headers(context: Context, source: str) -> Sequence[ScannedFile]:
    """Return the C++ file at `source`, and the project's headers that it gets at any depth."""
    if context.project is None:
        return ()
    return includes.with_its_headers(context.project, context.path.parent, source)


def uses_only_stable_headers(context: Context, sources: Sequence[str] | None = None) -> bool:
    """Tell whether some C++ files, or by default all, include only torch's stable headers."""
    if sources is None:
        sources = cpp_matching(context, rb"#\s*include")
    has_stable_header = False
    for source in sources:
        for file in with_its_headers(context, source):
            names = [name for name, _ in file.includes if is_torch_header(name)]
            if not all(name.startswith(_STABLE_FOLDERS) for name in names):
                return False
            has_stable_header = has_stable_header or bool(names)
    return has_stable_header


def includes_torch(context: Context, source: str) -> bool:
    """Tell whether the C++ file at `source` includes a header of torch, even indirectly."""
    for file in with_its_headers(context, source):
        if any(is_torch_header(include.name) for include in file.includes):
            return True
    return False
