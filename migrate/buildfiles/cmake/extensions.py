"""The libraries that a CMake file builds, and how to define a macro for one."""

import re
from functools import partial

from migrate.buildfiles.cmake.assignments import MAKES_A_TARGET, SOURCES
from migrate.buildfiles.cmake.syntax import Command
from migrate.buildfiles.cmake.unit import CMakeUnit
from migrate.buildfiles.values import Value
from migrate.core.edit import Edit, Span
from migrate.core.finding import Refusal
from migrate.core.lines import decode
from migrate.project.builds import ExtensionBuild
from migrate.releases.toolchains import CUDA, CXX

_NOT_COMPILED = ("INTERFACE", "IMPORTED", "ALIAS")
_FOLDER_VARIABLE = re.compile(r"\$\{[^}]*\}/")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_UNSTABLE_HEADER = re.compile(r"\b(ATen|c10|torch)/(?!csrc/stable/|headeronly/)")
_PRECOMPILED = Refusal("it precompiles a header of ATen's; take that out of its list first")


def extension_builds(unit: CMakeUnit) -> list[ExtensionBuild]:
    """Return a build for each target that the file makes."""
    builds = []
    for command in unit.commands:
        if not command.name.endswith(MAKES_A_TARGET) or not command.arguments:
            continue
        if not set(command.arguments[1:2]).intersection(_NOT_COMPILED):
            builds.append(_read_build(unit, command))
    return builds


def _read_build(unit: CMakeUnit, command: Command) -> ExtensionBuild:
    """Read the sources, macros and flags of the target that a command makes."""
    target = command.arguments[0]
    flows = unit.flows
    listed = [value for value in flows.values if value.name == SOURCES and target in value.targets]
    variables = flows.with_inputs(name for value in listed for name in value.references)
    listed += [value for value in flows.values if value.name in variables and not value.targets]

    sources: set[str] = set()
    refusal = None
    for value in listed:
        sources.update(unit.sources(value, CXX + CUDA))
    for value in listed:
        refusal = refusal or _why_not_all_known(unit, value, sources)

    if _precompiles_aten(unit, target):
        refusal = refusal or _PRECOMPILED

    everything = _text_for(unit, target)
    macros = frozenset(re.findall(r"(?:\b|-D)([A-Z]\w+)=", everything))
    flags = tuple(dict.fromkeys(re.findall(r"(?<![^\s\"(])-[DU]\w+(?![^\s\")])", everything)))
    span = Span(command.span.start, command.span.start + len(command.name))
    define = partial(_define, unit, command)
    top = str(unit.top_list_file)
    return ExtensionBuild(
        _name(unit, target), span, tuple(sorted(sources)), refusal, macros, flags, define, top
    )


def _precompiles_aten(unit: CMakeUnit, target: str) -> bool:
    """Tell whether CMake puts one of torch's unstable headers before each source of a target."""
    for command in unit.commands:
        if command.name != "target_precompile_headers" or target not in command.arguments:
            continue
        if any(_UNSTABLE_HEADER.search(argument) for argument in command.arguments):
            return True
    return False


def _text_for(unit: CMakeUnit, target: str) -> str:
    """Return the commands and values that may set a target's flags: all but other targets'."""
    texts = []
    for command in unit.commands:
        is_for_one_target = command.name.startswith(("target_", "set_target_"))
        if target in command.arguments or not is_for_one_target:
            texts.append(unit.text[slice(*command.span)])
    for value in unit.flows.values:
        if value.name and (target in value.targets or not value.targets):
            texts.append(value.text)
    return decode(b"\n".join(texts))


def _name(unit: CMakeUnit, target: str) -> str:
    """Return a target's name, which is often that of the project."""
    for command in unit.commands:
        if command.name == "project" and command.arguments:
            return target.replace("${PROJECT_NAME}", command.arguments[0])
    return target


def _why_not_all_known(unit: CMakeUnit, value: Value, sources: set[str]) -> Refusal | None:
    """Return why a list may have sources besides those that were found, or None if it has none."""
    known_variables = {other.name for other in unit.flows.values}
    for start, end in value.words:
        word = _FOLDER_VARIABLE.sub("", decode(value.file_text[start:end]))
        variable = _VARIABLE.fullmatch(word)
        is_unknown_list = variable is not None and variable[1] not in known_variables
        name = word.rpartition("/")[2]
        is_source = word.endswith(CXX + CUDA) and "*" not in name
        if is_unknown_list or (is_source and not any(path.endswith(name) for path in sources)):
            return Refusal(
                f"its source {word} cannot be found without running CMake; list the files"
            )
    return None


def _define(unit: CMakeUnit, command: Command, macro: str, value: str) -> list[Edit]:
    """Add a command after the one that makes the target. It holds for CUDA sources too."""
    lines = unit.lines
    target = unit.text[slice(*command.argument_spans[0])]
    text = b"target_compile_definitions(%s PRIVATE %s)" % (target, f"{macro}={value}".encode())
    if unit.text[command.span.start : command.span.start + len(command.name)].isupper():
        text = text.replace(b"target_compile_definitions", b"TARGET_COMPILE_DEFINITIONS")
    end = command.span.end
    return [
        Edit.insert(lines.end(end), lines.newline(end) + lines.indent(command.span.start) + text)
    ]
