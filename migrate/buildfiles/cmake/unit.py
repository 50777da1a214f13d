"""One CMake file, with the files that share its variables."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from migrate.buildfiles.cmake.settings import FEATURES, OPTIONS, values_of
from migrate.buildfiles.cmake.syntax import Command, parse
from migrate.buildfiles.cmake.targets import Targets
from migrate.buildfiles.unit import BuildUnit, Exposure
from migrate.buildfiles.values import Flows, Value
from migrate.core.errors import InvalidSourceError
from migrate.project.context import Context
from migrate.releases.toolchains import CUDA, CXX

_LISTS = "CMakeLists.txt"
_MOST_LEVELS = 6  # above a file, in which to look for the list file that it serves


class CMakeUnit(BuildUnit):
    def __init__(self, text: bytes, context: Context) -> None:
        super().__init__(text, context)
        try:
            self._commands, self._comments = parse(text)
        except InvalidSourceError:
            if b"torch" in text.lower():
                raise
            self._commands, self._comments = [], []  # such as a vendored library's template
        self.values = values_of(self._commands, text, context.path.parent)
        self.statements = [
            b" ".join([command.name.encode(), *(text[start:end] for start, end in command.spans)])
            for command in self._commands
        ]

    @cached_property
    def flows(self) -> Flows:
        return Flows([*self.values, *self._values_elsewhere()])

    @cached_property
    def uses_torch(self) -> bool:
        return self._finds_torch or super().uses_torch

    def exposure(self, pin: Value) -> Exposure:
        is_for_cuda = b"LANGUAGE:CUDA" in pin.text or b"cuda_std" in pin.text
        if pin.name in self._for_cuda or is_for_cuda:
            if is_for_cuda or pin.name not in self._for_cxx:
                return self._cuda_exposure
            return max(self._cuda_exposure, self._cxx_exposure(pin))
        return self._cxx_exposure(pin)

    def _cxx_exposure(self, pin: Value) -> Exposure:
        if pin.name == FEATURES and (self._is_subdirectory or self._sets_standard):
            return Exposure.NONE  # a feature is only a minimum, so the other pin is the cause
        is_outranked = pin.name in self._outranked
        if not pin.targets:
            return self._general_exposure[is_outranked]
        return max(self._targets.exposure(target, is_outranked) for target in pin.targets)

    @cached_property
    def _general_exposure(self) -> dict[bool, Exposure]:
        """Of a pin on all targets, by whether a target's own standard would win over it."""
        return {is_weak: self._targets.general_exposure(is_weak) for is_weak in (True, False)}

    @cached_property
    def _cuda_exposure(self) -> Exposure:
        """Linking torch does not raise the standard that is pinned for CUDA."""
        values = self.flows.values
        if any(self.compiles_torch(value, CUDA) for value in values):
            return Exposure.FULL
        is_seen = any(any(self.sources(value, CUDA)) for value in values)
        return Exposure.NONE if is_seen else Exposure.UNKNOWN

    @cached_property
    def _targets(self) -> Targets:
        has_package = self._finds_torch or self._is_subdirectory
        return Targets(self.flows, has_package, lambda value: self.compiles_torch(value, CXX))

    @cached_property
    def _for_cuda(self) -> set[str]:
        return self._going_into("CUDA|NVCC")

    @cached_property
    def _for_cxx(self) -> set[str]:
        return self._going_into(f"CXX|{OPTIONS}")

    @cached_property
    def _outranked(self) -> set[str]:
        """CMake puts its own flag after these. A newer CMake puts compile options later still."""
        weak = self._going_into(f"^(?:CMAKE_)?CXX_STANDARD$|^CMAKE_CXX_FLAGS|{FEATURES}")
        return weak - self.flows.into([OPTIONS, "COMPILE_FLAGS"])

    def _going_into(self, pattern: str) -> set[str]:
        return self.flows.into(v.name for v in self.flows.values if re.search(pattern, v.name))

    @cached_property
    def _sets_standard(self) -> bool:
        return any(value.name == "CMAKE_CXX_STANDARD" for value in self.flows.values)

    @cached_property
    def _finds_torch(self) -> bool:
        commands = (*self._commands, *(c for _, _, others in self._others for c in others))
        packages = (words[0] for name, _, _, words in commands if name == "find_package" and words)
        return any(package.lower() == "torch" for package in packages)

    @cached_property
    def _is_subdirectory(self) -> bool:
        """Whether this is a part of a larger build, whose variables and targets it gets."""
        is_top = any(command.name == "project" for command in self._commands)
        return not is_top and bool(self._list_above)

    @cached_property
    def _list_above(self) -> Path | None:
        lists = (folder / _LISTS for folder in self.context.path.parents[:_MOST_LEVELS])
        others = (path for path in lists if path != self.context.path)
        return next(filter(self.context.text_of, others), None)

    def _values_elsewhere(self) -> Iterator[Value]:
        for path, text, commands in self._others:
            yield from values_of(commands, text, path.parent)

    @cached_property
    def _others(self) -> list[tuple[Path, bytes, list[Command]]]:
        """What this file includes or adds; for a module, also the list file that it serves."""
        path, found = self.context.path, []
        pending = list(self._named_by(path, self._commands))
        if path.name != _LISTS and self._list_above:
            pending.append(self._list_above)
        seen = {path}
        for other in pending:
            if other not in seen:
                seen.add(other)
                try:
                    commands, _ = parse(text := self.context.text_of(other))
                except InvalidSourceError:
                    continue  # it gets its own error, if it holds anything that matters
                found.append((other, text, commands))
                pending += self._named_by(other, commands)
        return found

    def _named_by(self, path: Path, commands: list[Command]) -> Iterator[Path]:
        for name, _, _, words in commands:
            if name in ("add_subdirectory", "include") and words:
                place = words[0].rpartition("}/")[2]
                is_module = name == "include" and not place.endswith((".cmake", ".txt"))
                place = f"**/{place}.cmake" if is_module else place
                place = f"{place}/{_LISTS}" if name == "add_subdirectory" else place
                yield from map(Path, self.context.files_like(path.parent, place))
