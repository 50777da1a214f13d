"""The libtorch that a CMake project or a Dockerfile downloads, or that CMake asks for."""

import re

from migrate.requirements.constraints import from_specifier, pinned
from migrate.requirements.statements import Reading, Role, Statement

_COMMENT = re.compile(r"(?:^|\s)#.*", re.MULTILINE)
# As in libtorch-cxx11-abi-shared-with-deps-1.13.1%2Bcpu.zip.
_ARCHIVE = re.compile(r"\blibtorch-(?:[a-z]\w{0,9}-){1,6}(?P<version>[12]\.\d+)\.\d+")
_PACKAGE = re.compile(r"(?i:find_package)\s*\(\s*Torch\s+(?P<version>[12]\.\d+)")


def may_name_a_libtorch(text: str) -> bool:
    return bool(_ARCHIVE.search(text) or _PACKAGE.search(text))


def read_cmake_lists(text: str) -> Reading:
    """Read the oldest version that `find_package` takes, and each archive that is named."""
    code = _COMMENT.sub("", text)
    for package in _PACKAGE.finditer(code):
        version = package["version"]
        if floor := from_specifier(f"find_package(Torch {version})", f">={version}", "torch"):
            yield Statement(floor._replace(written=""), Role.ENVIRONMENT)
    yield from read_archives(code)


def read_archives(text: str) -> Reading:
    """Read the version in the name of each archive of libtorch."""
    for archive in _ARCHIVE.finditer(text):
        yield Statement(pinned(archive["version"])._replace(text=archive[0]), Role.ENVIRONMENT)
