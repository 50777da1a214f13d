"""One CMake file, together with the files that share its variables.

A "pin" is a value that fixes the C++ standard. A "list file" is a CMakeLists.txt.
"""

import re
from collections import deque
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from migrate.buildfiles.cmake.assignments import (
    FEATURES,
    OPTIONS,
    SOURCES,
    is_find_package_torch,
    values_of,
)
from migrate.buildfiles.cmake.syntax import Command, parse
from migrate.buildfiles.cmake.targets import Targets
from migrate.buildfiles.unit import BuildUnit, Exposure
from migrate.buildfiles.values import Flows, Value
from migrate.core.errors import InvalidSourceError
from migrate.project.context import Context
from migrate.project.unit import per_unit
from migrate.releases.toolchains import CUDA, CXX

_LIST_FILE = "CMakeLists.txt"
_MOST_LEVELS = 6  # of folders above a file, in which to look for the list file that it serves


class _RelatedFile(NamedTuple):
    """Another CMake file of the same build."""

    path: Path
    text: bytes
    commands: list[Command]


class CMakeUnit(BuildUnit):
    """A parsed CMakeLists.txt or .cmake file."""

    def __init__(self, text: bytes, context: Context) -> None:
        super().__init__(text, context)
        try:
            self.commands, self._comments = parse(text)
        except InvalidSourceError:
            if b"torch" in text.lower():
                raise
            # It is no concern of ours, as a vendored library's template is not.
            self.commands = []
            self._comments = []
        self.values = values_of(self.commands, text, context.path.parent)
        self.statements = [_statement_text(command, text) for command in self.commands]

    @cached_property
    def flows(self) -> Flows:
        """Return the flow of values in this file and its related files."""
        values = list(self.values)
        for file in self._related_files:
            values += values_of(file.commands, file.text, file.path.parent)
        return Flows(values)

    @cached_property
    def uses_torch(self) -> bool:
        return self._has_find_package_torch or super().uses_torch

    @property
    def libraries(self) -> set[str]:
        made = [value.targets for value in self.flows.values if value.name == SOURCES]
        return {target for targets in made for target in targets}

    def exposure(self, pin: Value) -> Exposure:
        """Tell whether torch's headers are compiled under `pin`, by whichever compiler gets it."""
        if b"LANGUAGE:CUDA" in pin.text or b"cuda_std" in pin.text:
            return self._cuda_exposure
        if pin.name not in self._variables_for_cuda:
            return self._cxx_exposure(pin)
        if pin.name not in self._variables_for_cxx:
            return self._cuda_exposure
        if self._cuda_exposure is Exposure.FULL:
            return Exposure.FULL
        return self._cxx_exposure(pin)

    def _cxx_exposure(self, pin: Value) -> Exposure:
        """Tell whether the C++ compiler meets torch's headers under `pin`."""
        if pin.name == FEATURES and (self._is_subdirectory or self._sets_cxx_standard):
            return Exposure.NONE  # a feature is only a minimum, so the other pin is the cause
        is_weak = pin.name in self._weak_variables
        if not pin.targets:
            return self._exposure_of_all_targets(is_weak)
        return max(self._targets.exposure(target, is_weak) for target in pin.targets)

    @per_unit
    def _exposure_of_all_targets(self, is_weak: bool) -> Exposure:
        return self._targets.worst_exposure(is_weak)

    @cached_property
    def _cuda_exposure(self) -> Exposure:
        """Tell whether nvcc meets torch's headers. Linking torch does not raise nvcc's standard."""
        if any(self.compiles_torch(value, CUDA) for value in self.flows.values):
            return Exposure.FULL
        for value in self.flows.values:
            if any(self.sources(value, CUDA)):  # its CUDA sources are seen, and do not use torch
                return Exposure.NONE
        return Exposure.UNKNOWN

    @cached_property
    def _targets(self) -> Targets:
        return Targets(
            self.flows,
            has_package=self._has_find_package_torch or self._is_subdirectory,
            compiles_torch=lambda value: self.compiles_torch(value, CXX),
        )

    @cached_property
    def _variables_for_cuda(self) -> set[str]:
        """Return the variables whose values go to nvcc."""
        return self._variables_going_into("CUDA|NVCC")

    @cached_property
    def _variables_for_cxx(self) -> set[str]:
        """Return the variables whose values go to the C++ compiler."""
        return self._variables_going_into(f"CXX|{OPTIONS}")

    @cached_property
    def _weak_variables(self) -> set[str]:
        """Return the variables whose pin loses to the standard of a linked library.

        CMake puts its own flag after these. A newer CMake puts compile options later still.
        """
        weak = self._variables_going_into(f"^(?:CMAKE_)?CXX_STANDARD$|^CMAKE_CXX_FLAGS|{FEATURES}")
        return weak - self.flows.with_inputs([OPTIONS, "COMPILE_FLAGS"])

    def _variables_going_into(self, pattern: str) -> set[str]:
        """Return the variables and properties whose names match `pattern`, and their inputs."""
        names = [value.name for value in self.flows.values if re.search(pattern, value.name)]
        return self.flows.with_inputs(names)

    @cached_property
    def _sets_cxx_standard(self) -> bool:
        return any(value.name == "CMAKE_CXX_STANDARD" for value in self.flows.values)

    @cached_property
    def _has_find_package_torch(self) -> bool:
        """Tell whether this file, or a related one, has `find_package(Torch)`."""
        commands = list(self.commands)
        for file in self._related_files:
            commands += file.commands
        return any(is_find_package_torch(command) for command in commands)

    @cached_property
    def top_list_file(self) -> Path:
        """Return the outermost list file at or above this one, from which the build may start."""
        candidates = [folder / _LIST_FILE for folder in self.context.path.parents[:_MOST_LEVELS]]
        existing = [path for path in candidates if self.context.text_of(path)]
        return existing[-1] if existing else self.context.path

    @cached_property
    def _is_subdirectory(self) -> bool:
        """Tell whether this is a part of a larger build, whose variables and targets it gets."""
        is_top = any(command.name == "project" for command in self.commands)
        return not is_top and self._enclosing_list_file is not None

    @cached_property
    def _enclosing_list_file(self) -> Path | None:
        """Return the nearest other list file beside or above this file, or None."""
        for folder in self.context.path.parents[:_MOST_LEVELS]:
            path = folder / _LIST_FILE
            if path != self.context.path and self.context.text_of(path):
                return path
        return None

    @cached_property
    def _related_files(self) -> list[_RelatedFile]:
        """Return the files that this one brings in, directly or not.

        For a .cmake module, also return the list file that it serves, and what that brings in.
        """
        own_path = self.context.path
        pending = deque(self._files_brought_in(own_path, self.commands))
        if own_path.name != _LIST_FILE and self._enclosing_list_file:
            pending.append(self._enclosing_list_file)
        seen = {own_path}
        files = []
        while pending:
            path = pending.popleft()
            if path in seen:
                continue
            seen.add(path)
            text = self.context.text_of(path)
            try:
                commands, _ = parse(text)
            except InvalidSourceError:
                continue  # it gets its own error, if it has anything that matters
            files.append(_RelatedFile(path, text, commands))
            pending += self._files_brought_in(path, commands)
        return files

    def _files_brought_in(self, path: Path, commands: list[Command]) -> list[Path]:
        """Return the files that `include` and `add_subdirectory` name in the file at `path`."""
        files = []
        for command in commands:
            if pattern := _pattern_of_file_brought_in(command):
                files += [Path(file) for file in self.context.files_like(path.parent, pattern)]
        return files


def _pattern_of_file_brought_in(command: Command) -> str | None:
    """Return a glob for the file that a command makes CMake read, or None if it reads none."""
    if command.name not in ("add_subdirectory", "include") or not command.arguments:
        return None
    name = command.arguments[0].rpartition("}/")[2]  # without a leading `${SOME_DIR}/`
    if command.name == "add_subdirectory":
        return f"{name}/{_LIST_FILE}"
    if name.endswith((".cmake", ".txt")):
        return name
    return f"**/{name}.cmake"  # a module, which may be anywhere on CMake's path


def _statement_text(command: Command, text: bytes) -> bytes:
    """Return a command's name and its arguments as written, without comments or parentheses."""
    arguments = [text[start:end] for start, end in command.argument_spans]
    return b" ".join([command.name.encode(), *arguments])
