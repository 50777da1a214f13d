"""Which of a CMake build's targets get torch's headers, and which of those also link torch.

The difference matters because a newer torch passes its C++ standard on to whatever links it.
"""

import re

from migrate.buildfiles.cmake.assignments import INCLUDES, LINKS, SOURCES
from migrate.buildfiles.unit import Exposure, names_torch
from migrate.buildfiles.values import Flows, Value, ValueTest, reachable
from migrate.core.lines import decode

_TORCH_TARGET = re.compile(rb"""(?<![^\s";])torch(?![^\s";])""")  # as a whole item of a list
_EVERY_TARGET = ""  # what a command that names no target sets a property on


class Targets:
    """The targets of a build, by their names.

    `has_package` says whether the build has torch's CMake package. `compiles_torch` tells whether
    a value names a source that includes torch's headers.
    """

    def __init__(self, flows: Flows, has_package: bool, compiles_torch: ValueTest) -> None:
        self._flows = flows
        self._has_package = has_package
        self._dependents = self._find_dependents()
        self._linking_torch = self._targets_that_get(LINKS, self._is_torch_library)
        self._with_include_path = self._targets_that_get(INCLUDES, names_torch)
        has_torch_source = flows.through_variables(compiles_torch)
        self._with_torch_source: set[str] = set()
        self._compiled: set[str] = set()
        for sources in self._values_of(SOURCES):
            if has_torch_source(sources):
                self._with_torch_source.update(sources.targets)
            if _is_compiled(sources):
                self._compiled.update(sources.targets)

    def exposure(self, target: str, is_weak: bool) -> Exposure:
        """Tell whether `target` compiles torch's headers under a C++ standard pinned for it.

        A weak pin is one that loses to the standard of a library that the target links.
        """
        if target in self._linking_torch or _EVERY_TARGET in self._linking_torch:
            return Exposure.OUTRANKED if is_weak else Exposure.FULL
        if target in self._with_include_path:
            return Exposure.FULL
        if _EVERY_TARGET in self._with_include_path:
            is_any_user_known = bool(self._with_torch_source or self._linking_torch)
            if target in self._with_torch_source or not is_any_user_known:
                return Exposure.FULL
            return Exposure.UNKNOWN
        if target in self._with_torch_source:
            # It gets the headers by a way that is not seen, which may bring the standard too.
            return Exposure.UNKNOWN
        return Exposure.NONE

    def worst_exposure(self, is_weak: bool) -> Exposure:
        """Return the worst exposure of any target to a pin that is set for all of them."""
        users_of_torch = self._linking_torch | self._with_include_path | self._with_torch_source
        if not users_of_torch:
            return Exposure.UNKNOWN
        targets = set(self._compiled or users_of_torch)
        if is_weak:  # then it also loses to a target's own standard
            for own_standard in self._values_of("CXX_STANDARD"):
                targets.difference_update(own_standard.targets)
        return max((self.exposure(target, is_weak) for target in targets), default=Exposure.NONE)

    def _values_of(self, property_name: str) -> list[Value]:
        return [value for value in self._flows.values if value.name == property_name]

    def _find_dependents(self) -> dict[str, set[str]]:
        """Map each library to the targets that link it."""
        dependents: dict[str, set[str]] = {}
        for link in self._values_of(LINKS):
            for library in decode(link.text).replace('"', " ").split():
                dependents.setdefault(library, set()).update(link.targets)
        return dependents

    def _is_torch_library(self, value: Value) -> bool:
        """Tell whether a value names torch's CMake target, which brings its headers along."""
        if b"${TORCH_LIBRARIES}" in value.text:
            return True
        # Without torch's package, `torch` among the libraries is a mere -ltorch.
        return self._has_package and _TORCH_TARGET.search(value.text) is not None

    def _targets_that_get(self, property_name: str, test: ValueTest) -> set[str]:
        """Return the targets with a value of that property that passes `test`, own or inherited."""
        passes = self._flows.through_variables(test)
        private: set[str] = set()
        public: set[str] = set()  # these pass it on to whatever links them
        for value in self._values_of(property_name):
            if not passes(value):
                continue
            if _is_private(value):
                private.update(value.targets)
            else:
                public.update(value.targets or [_EVERY_TARGET])
        return private | reachable(public, self._dependents)


def _is_compiled(sources: Value) -> bool:
    """Tell whether the arguments of a command such as `add_library` are for a real compilation."""
    return not re.search(rb"\b(?:INTERFACE|IMPORTED|ALIAS)\b", sources.text)


def _is_private(value: Value) -> bool:
    """Tell whether a value is marked PRIVATE throughout, so that no other target inherits it."""
    return b"PRIVATE" in value.text and not re.search(rb"\b(?:PUBLIC|INTERFACE)\b", value.text)
