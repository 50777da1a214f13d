"""pyproject.toml, pixi.toml, Pipfile, and a script's inline metadata."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from migrate.project.files import subtable
from migrate.requirements.constraints import CONDA_NAME, from_table
from migrate.requirements.pip_formats import in_lines
from migrate.requirements.statements import Include, Reading, Role, Statement

_SCRIPT_BLOCK = re.compile(r"^# /// script[ \t]*\n((?:#(?: .*)?\n)*+)", re.MULTILINE)


def parsed(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"invalid TOML: {error}") from None


def pyproject(text: str) -> Reading:
    document = parsed(text)
    project, tool = subtable(document, "project"), subtable(document, "tool")
    yield from _listed(project.get("dependencies"), Role.RUNTIME)
    uv = subtable(tool, "uv")
    yield from _listed(subtable(document, "build-system").get("requires"), Role.ENVIRONMENT)
    yield from _listed(uv.get("constraint-dependencies"), Role.ENVIRONMENT)
    yield from _listed(uv.get("override-dependencies"), Role.ENVIRONMENT)
    yield from _listed(uv.get("dev-dependencies"), Role.OPTIONAL)
    hatch = subtable(tool, "hatch", "envs")
    for groups in (
        subtable(project, "optional-dependencies"),
        subtable(document, "dependency-groups"),
        subtable(tool, "pdm", "dev-dependencies"),
        {name: subtable(hatch, name).get("dependencies") for name in hatch},
    ):
        for name, group in groups.items():
            yield from _listed(group, Role.OPTIONAL.narrowed_by(name))
    dynamic = subtable(tool, "setuptools", "dynamic")
    yield from (Include(name, Role.RUNTIME) for name in _strings(dynamic.get("dependencies")))
    for extra, files in subtable(dynamic, "optional-dependencies").items():
        yield from (Include(name, Role.OPTIONAL.narrowed_by(extra)) for name in _strings(files))
    yield from _poetry(subtable(tool, "poetry"))
    yield from _pixi(subtable(tool, "pixi"), Role.ENVIRONMENT)


def pixi(text: str) -> Reading:
    return _pixi(parsed(text), Role.ENVIRONMENT)


def pipfile(text: str) -> Reading:
    document = parsed(text)
    for name in document:
        role = Role.ENVIRONMENT if name == "packages" else Role.OPTIONAL.narrowed_by(name)
        yield from _keyed(subtable(document, name), role)


def script(text: str) -> Reading:
    """The `# /// script` block of PEP 723."""
    block = _SCRIPT_BLOCK.search(text + "\n")
    lines = [line[2:] for line in block[1].split("\n")] if block else []
    if closers := [number for number, line in enumerate(lines) if line.rstrip() == "///"]:
        metadata = parsed("\n".join(lines[: closers[-1]]))
        yield from _listed(metadata.get("dependencies"), Role.RUNTIME)


def _poetry(poetry: dict[str, Any]) -> Reading:
    yield from _keyed(subtable(poetry, "dependencies"), Role.RUNTIME)
    yield from _keyed(subtable(poetry, "dev-dependencies"), Role.OPTIONAL)
    for name, group in subtable(poetry, "group").items():
        yield from _keyed(subtable(group, "dependencies"), Role.OPTIONAL.narrowed_by(name))


def _pixi(table: dict[str, Any], role: Role) -> Reading:
    for key in table:
        if key.endswith("dependencies"):
            yield from _keyed(subtable(table, key), role)
    for platform in subtable(table, "target"):
        yield from _pixi(subtable(table, "target", platform), role)
    for feature in subtable(table, "feature"):
        yield from _pixi(subtable(table, "feature", feature), Role.OPTIONAL.narrowed_by(feature))


def _keyed(table: dict[str, Any], role: Role) -> Reading:
    """A table with a key for each package."""
    for entries in (value for name, value in table.items() if CONDA_NAME.fullmatch(name)):
        for entry in entries if isinstance(entries, list) else [entries]:
            # Beside `project.dependencies`, Poetry's entry may only name an index.
            if not (isinstance(entry, dict) and entry.keys() <= {"source", "markers"}):
                yield Statement(from_table(entry), role)


def _listed(value: object, role: Role) -> Reading:
    return in_lines(_strings(value), role)


def _strings(value: object) -> Iterator[str]:
    """The strings anywhere in nested lists and tables, but for the names of included groups."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, dict):
        yield from _strings([item for key, item in value.items() if key != "include-group"])
