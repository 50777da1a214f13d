"""What a file's name says about its kind."""

import os
import re
from enum import Enum, auto
from pathlib import PurePath

CPP_SUFFIXES = (
    ".cpp", ".cc", ".cxx", ".c++", ".cppm", ".ixx", ".h", ".hh", ".hpp", ".hxx", ".h++", ".inl",
    ".inc", ".ipp", ".tpp", ".tcc", ".txx", ".c", ".cu", ".cuh", ".hip", ".mm", ".mu", ".muh",
    ".mlu", ".sycl", ".xpu",
)  # fmt: skip
# Those among them of a file to compile, and not to include.
SOURCE_SUFFIXES = frozenset(
    {".c", ".cpp", ".cc", ".cxx", ".c++", ".cu", ".hip", ".mm", ".mu", ".mlu", ".sycl"}
)
PYTHON_SUFFIXES = (".py", ".pyi", ".pyw")
NOTEBOOK_SUFFIX = ".ipynb"
_CMAKE_FILE = re.compile(r"cmakelists\.txt|.*\.cmake")
_MAKEFILE = re.compile(
    r"""
      (?:gnu)?makefile
      (?: \. (?!(?:md|rst|txt|bak|orig|rej)$) \w+ )?  # makefile.linux, but no document or backup
    | .*\.(?:mk|mak)
    """,
    re.VERBOSE,
)
_TEST_NAME = re.compile(r"(?:unit_?|conf)?tests?|tests?_.*|.*_tests?", re.IGNORECASE)
_EXAMPLE_FOLDER = re.compile(
    r"(?:example|sample|demo|tutorial|notebook|benchmark|doc)s?", re.IGNORECASE
)


class FileType(Enum):
    CPP = auto()
    PYTHON = auto()
    NOTEBOOK = auto()
    CMAKE = auto()
    MAKE = auto()


def file_type(path: str) -> FileType | None:
    """Return the type of source that `path` names, or None if migrate does not read it."""
    name = os.path.basename(path).lower()
    suffix = os.path.splitext(name)[1]
    if suffix in CPP_SUFFIXES:
        return FileType.CPP
    if suffix in PYTHON_SUFFIXES:
        return FileType.PYTHON
    if suffix == NOTEBOOK_SUFFIX:
        return FileType.NOTEBOOK
    if _CMAKE_FILE.fullmatch(name):
        return FileType.CMAKE
    if _MAKEFILE.fullmatch(name):
        return FileType.MAKE
    return None


def is_test_file(relative: PurePath) -> bool:
    """Tell whether a path, counted from the project's root, is that of a test or of its helper."""
    return any(_TEST_NAME.fullmatch(name) for name in (*relative.parent.parts, relative.stem))


def is_example_file(relative: PurePath) -> bool:
    """Tell whether a path, counted from the project's root, is that of an example or a notebook."""
    if relative.suffix.lower() == NOTEBOOK_SUFFIX:
        return True
    return any(_EXAMPLE_FOLDER.fullmatch(name) for name in relative.parent.parts)
