"""One Makefile, together with the files that share its variables.

A "pin" is a value that fixes the C++ standard. A value without a name is a command.
"""

import re
from collections import deque
from functools import cached_property
from pathlib import Path

from migrate.buildfiles.make.syntax import Makefile
from migrate.buildfiles.unit import BuildUnit, Exposure, names_torch
from migrate.buildfiles.values import Flows, Value
from migrate.core.lines import decode
from migrate.project.context import Context

_BUILT_IN_RULE_VARIABLES = ("CXX", "CXXFLAGS", "CPPFLAGS")  # what make's own rule for C++ reads
_MAIN_FILE_NAMES = ("GNUmakefile", "makefile", "Makefile")
_MOST_LEVELS = 3  # of folders above a fragment, in which to look for the file that includes it


class MakeUnit(BuildUnit):
    """A parsed Makefile, or a fragment of one."""

    def __init__(self, text: bytes, context: Context) -> None:
        super().__init__(text, context)
        self._file = Makefile(text, context.path.parent)
        self.values = self._file.values
        self.statements = self._file.statements
        self._comments = self._file.comments

    @cached_property
    def flows(self) -> Flows:
        """Return the flow of values in this file and its related files."""
        values = list(self.values)
        for file in self._related_files():
            values += file.values
        return Flows(values)

    @property
    def libraries(self) -> set[str]:
        return {decode(name) for name in re.findall(rb"\blib([\w-]+)\.(?:so|a)\b", self.text)}

    def exposure(self, pin: Value) -> Exposure:
        """Tell whether torch's headers are compiled under `pin`. In make, nothing outranks a pin.

        It may be harmless only if it is seen to go to other commands than those that use torch.
        """
        if not self._torch_commands:
            return Exposure.FULL
        if pin in self._torch_commands or pin.name in self._variables_of_torch_commands:
            return Exposure.FULL
        if not pin.name or pin.name in self._variables_of_any_command:
            return Exposure.UNKNOWN
        return Exposure.FULL

    @cached_property
    def _torch_commands(self) -> set[Value]:
        """Return the commands, and the values for make's built-in rule, that torch goes into."""
        has_torch = self.flows.through_variables(
            lambda value: names_torch(value) or self.compiles_torch(value)
        )
        commands = set()
        for value in self.flows.values:
            is_run = not value.name or value.name in _BUILT_IN_RULE_VARIABLES
            if is_run and has_torch(value):
                commands.add(value)
        return commands

    @cached_property
    def _variables_of_torch_commands(self) -> set[str]:
        """Return the variables whose values end up in a command that uses torch."""
        names: set[str] = set()
        for command in self._torch_commands:
            if command.name:  # it goes to the built-in rule, and so meets that rule's other inputs
                names.update(_BUILT_IN_RULE_VARIABLES)
            else:
                names.update(command.references)
        return self.flows.with_inputs(names)

    @cached_property
    def _variables_of_any_command(self) -> set[str]:
        """Return the variables whose values end up in some command."""
        names: set[str] = set()
        for value in self.flows.values:
            if not value.name:
                names.update(value.references)
        return self.flows.with_inputs(names)

    def _related_files(self) -> list[Makefile]:
        """Parse what this file includes, and for a fragment, the Makefiles that include it."""
        pending = deque(self._included_by(self._file) + self._includers())
        seen = {self.context.path}
        files = []
        while pending:
            path = pending.popleft()
            if path in seen:
                continue
            seen.add(path)
            file = Makefile(self.context.text_of(path), path.parent)
            files.append(file)
            pending += self._included_by(file)
        return files

    def _included_by(self, file: Makefile) -> list[Path]:
        """Return the project's files that the `include` lines of `file` name."""
        paths = []
        for pattern in file.includes:
            paths += [Path(path) for path in self.context.files_like(file.folder, pattern)]
        return paths

    def _includers(self) -> list[Path]:
        """Return the Makefiles nearby that mention this file, if it is a fragment such as a.mk."""
        own_path = self.context.path
        if own_path.name in _MAIN_FILE_NAMES:
            return []
        includers = []
        for folder in own_path.parents[:_MOST_LEVELS]:
            for name in _MAIN_FILE_NAMES:
                if own_path.name.encode() in self.context.text_of(folder / name):
                    includers.append(folder / name)
        return includers
