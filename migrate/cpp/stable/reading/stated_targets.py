"""The target that a file is built for, to judge by the text of its project's build files."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from migrate.core.version import TorchVersion
from migrate.cpp.model.unit import CppUnit
from migrate.project.files import text_of
from migrate.project.index import files_like, index_root
from migrate.project.project import Project, remembered
from migrate.releases.stable import TARGET_MACRO, decode_target

_BUILD_FILES = ("CMakeLists.txt", "*.cmake", "Makefile", "*.mk", "meson.build", "BUILD*", "*.bzl")
_OTHER_FILES = ("*.py", "*.toml", "*.sh")  # these count if they build with torch or set the target
_VALUE = re.compile(rb"\b0[xX]0[2-9][0-9a-fA-F]{2}0{12}(?![0-9a-fA-F])")


class StatedTarget(NamedTuple):
    """What the build files that may be a source's say."""

    has_build: bool
    is_set: bool
    version: TorchVersion | None = None  # the highest, if there are several; None if it is not read
    path: str = ""  # of the file that states `version`


def stated_target(unit: CppUnit) -> StatedTarget:
    """Return the target that a file's macros and its project's build files give it."""
    texts = {}  # by path, those that have the macro
    for definition in unit.definitions(TARGET_MACRO):
        texts[definition.path or str(unit.context.path)] = b"".join(definition.body)
    has_build = False
    project = unit.context.project
    if project and (root := index_root(project, unit.context.path.parent)):
        for path in _build_files(project, root):
            # A setup.py in a folder beside this file's is another package's.
            is_above = unit.context.path.is_relative_to(os.path.dirname(path))
            if not is_above and os.path.basename(path) == "setup.py":
                continue
            has_build = True
            if TARGET_MACRO.encode() in text_of(project, path):
                texts[path] = text_of(project, path)

    versions = []
    for path, text in texts.items():
        values = _VALUE.findall(text)
        if not values:
            return StatedTarget(has_build, is_set=True)
        versions += [(decode_target(int(value, 16)), path) for value in values]
    if not versions:
        return StatedTarget(has_build, is_set=False)
    version, path = max(versions)
    return StatedTarget(has_build, is_set=True, version=version, path=path)


@remembered
def _build_files(project: Project, root: Path) -> list[str]:
    """Return the files below a folder that may say how an extension is compiled."""
    paths: list[str] = []
    for pattern in _BUILD_FILES:
        paths += files_like(project, root, f"**/{pattern}")
    for pattern in _OTHER_FILES:
        for path in files_like(project, root, f"**/{pattern}"):
            text = text_of(project, path)
            if b"cpp_extension" in text or TARGET_MACRO.encode() in text:
                paths.append(path)
    return paths
