"""The values that CMake's commands give to variables, and to the properties of targets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from migrate.buildfiles.cmake.guards import with_guards
from migrate.buildfiles.cmake.syntax import Command
from migrate.buildfiles.values import Guard, Value, without_overridden
from migrate.core.edit import Span

# The names of properties.
SOURCES = "SOURCES"
LINKS = "LINK_LIBRARIES"
INCLUDES = "INCLUDE_DIRECTORIES"
OPTIONS = "COMPILE_OPTIONS"
FEATURES = "COMPILE_FEATURES"

# The property that a command adds to, by its name without `target_`, `cuda_` or `add_`.
_PROPERTIES_OF_COMMANDS = {
    "sources": SOURCES,
    "link_libraries": LINKS,
    "include_directories": INCLUDES,
    "compile_options": OPTIONS,
    "definitions": OPTIONS,
    "compile_features": FEATURES,
}
# The ends of names, so that `cuda_add_library` and `pybind11_add_module` count too.
MAKES_A_TARGET = ("add_library", "add_executable", "add_module")
# The starts of the names of commands that pass their arguments to no compiler.
_ONLY_READS = (
    "if", "elseif", "else", "while", "message", "list", "string", "option", "project",
    "check_", "end", "try_", "function", "macro", "unset", "remove_definitions",
)  # fmt: skip


def values_of(commands: Sequence[Command], text: bytes, folder: Path) -> list[Value]:
    """Return the values that `commands` give. They are those of the file `text`, in `folder`."""
    values: list[Value | None] = []
    skipped = _loops_with_a_condition(commands)
    has_cuda = False
    for command, guard in with_guards(commands):
        if _enables_cuda(command) and not has_cuda:
            values.append(None)  # CMake tries the compiler out, with the architectures so far
            has_cuda = True
        if is_find_package_torch(command):
            values += _set_by_torch(commands, command, Value("", (), text, folder, guard))
        if command.span not in skipped:
            values += _CommandReader(command, guard, text, folder).values()
        if command.name.endswith((*MAKES_A_TARGET, "add_subdirectory")):
            values.append(None)  # such a command may read any variable
    return without_overridden(values)


def is_find_package_torch(command: Command) -> bool:
    match command.name, command.arguments:
        case "find_package", [package, *_]:
            return package.lower() == "torch"
    return False


def _enables_cuda(command: Command) -> bool:
    """Tell whether a command makes CUDA a language of the build, as torch's package does too."""
    if command.name in ("project", "enable_language"):
        return "CUDA" in command.arguments
    return is_find_package_torch(command)


def _set_by_torch(commands: Sequence[Command], finding: Command, empty: Value) -> Iterator[Value]:
    """Yield the values that torch's own cuda.cmake gives, at the command `finding`.

    It turns CMake's architectures off, and gives nvcc the C++ standard if that has none yet.
    """
    yield replace(empty, name="CMAKE_CUDA_ARCHITECTURES", replaces=True)
    set_before: set[str] = set()
    set_after: set[str] = set()
    for command in commands:
        if command.name == "set" and command.arguments:
            variables = set_before if command.span < finding.span else set_after
            variables.add(command.arguments[0])
    is_set_too_late = "CMAKE_CXX_STANDARD" in set_after - set_before
    if "CMAKE_CUDA_STANDARD" not in set_before | set_after and not is_set_too_late:
        yield replace(empty, name="CMAKE_CUDA_STANDARD", bare_references=("CMAKE_CXX_STANDARD",))


def _loops_with_a_condition(commands: Sequence[Command]) -> set[Span]:
    """Locate each `foreach` with an `if` in it. Its list may only be what a user can pick from."""
    with_condition = set()
    open_loops = []
    for command in commands:
        if command.name == "foreach":
            open_loops.append(command.span)
        elif command.name == "endforeach" and open_loops:
            open_loops.pop()
        elif command.name == "if" and open_loops:
            with_condition.add(open_loops[-1])
    return with_condition


class _CommandReader:
    """Turns one command into the values that it gives."""

    def __init__(self, command: Command, guard: Guard, text: bytes, folder: Path) -> None:
        self._command = command
        self._arguments = command.arguments
        self._guard = guard
        self._text = text
        self._folder = folder

    def values(self) -> Iterator[Value]:
        """Yield the command's values. One that is not known gives its words, under no name."""
        name = self._command.name
        bare_name = name.removeprefix("target_").removeprefix("cuda_").removeprefix("add_")
        property_name = _PROPERTIES_OF_COMMANDS.get(bare_name)
        match name, self._arguments:
            case "set", [_, *_]:
                yield self._read_set()
            case "list" | "string", ["APPEND" | "PREPEND", variable, *_]:
                yield replace(self._value(variable, start=2), adding_statement=self._command.span)
            case ("string", ["CONCAT", variable, *_]) | ("file", ["GLOB", variable, *_]):
                yield self._value(variable, start=2)
            case "file", ["GLOB_RECURSE", variable, *_]:
                yield replace(self._value(variable, start=2), is_recursive=True)
            case "foreach", [_, *_]:
                yield from self._read_foreach()
            case "set_target_properties" | "set_source_files_properties", arguments if (
                "PROPERTIES" in arguments
            ):
                yield from self._read_set_properties()
            case "set_property", [_, _, _, *_] if "PROPERTY" in self._arguments[:-1]:
                yield self._read_set_property()
            case _, [target, *_] if name.endswith(MAKES_A_TARGET):
                yield replace(self._value(SOURCES, start=1), targets=(target,))
            case _, [target, *_] if property_name and name.startswith("target_"):
                yield replace(self._value(property_name, start=1), targets=(target,))
            case _ if property_name:  # for every target, as `add_compile_options` is
                value = self._value(property_name, start=0)
                yield replace(value, adding_statement=self._command.span)
            case _ if not name.startswith(_ONLY_READS):
                yield self._value(name="", start=0)

    def _read_set(self) -> Value:
        """Read `set(NAME value... [CACHE type help | PARENT_SCOPE])`."""
        variable, *rest = self._arguments
        if variable.startswith("ENV{"):
            variable = variable.removeprefix("ENV{").removesuffix("}")
        if "CACHE" in self._arguments:
            return self._value(variable, start=1, stop=self._arguments.index("CACHE"))
        return replace(self._value(variable, start=1), replaces="PARENT_SCOPE" not in rest)

    def _read_foreach(self) -> Iterator[Value]:
        """Read `foreach(NAME item...)` as giving all the items to the loop's variable."""
        match self._arguments:
            case [_, "RANGE", *_] | ["RANGE", *_]:
                return
            case [variable, "IN", "LISTS", *lists]:
                yield replace(self._value(variable, start=1), bare_references=tuple(lists))
            case [variable, *_]:
                yield self._value(variable, start=1)

    def _read_set_properties(self) -> Iterator[Value]:
        """Read `set_target_properties(target... PROPERTIES NAME value ...)`, or that for files."""
        keyword = self._arguments.index("PROPERTIES")
        targets: tuple[str, ...] = ()
        if self._command.name == "set_target_properties":
            targets = tuple(self._arguments[:keyword])
        for index in range(keyword + 1, len(self._arguments) - 1, 2):
            value = self._value(self._arguments[index], start=index + 1, stop=index + 2)
            yield replace(value, targets=targets)

    def _read_set_property(self) -> Value:
        """Read `set_property(TARGET target... [APPEND] PROPERTY NAME value...)`, in any scope."""
        keyword = self._arguments.index("PROPERTY")
        value = self._value(self._arguments[keyword + 1], start=keyword + 2)
        if self._arguments[0] != "TARGET":
            return value
        targets = [word for word in self._arguments[1:keyword] if not word.startswith("APPEND")]
        return replace(value, targets=tuple(targets))

    def _value(self, name: str, start: int, stop: int | None = None) -> Value:
        """Return the value that the arguments from `start` up to `stop` give to `name`."""
        spans = tuple(self._command.argument_spans[start:stop])
        return Value(name, spans, self._text, self._folder, self._guard)
