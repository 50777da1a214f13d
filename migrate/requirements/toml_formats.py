"""Requirements in TOML: pyproject.toml, pixi.toml, Pipfile, and a script's inline metadata."""

import re
from collections.abc import Iterator
from typing import Any

from migrate.project.files import parse_toml, subtable
from migrate.requirements.constraints import CONDA_NAME, from_specifier, from_table, package_named
from migrate.requirements.pip_formats import read_requirements
from migrate.requirements.statements import Include, Reading, Role, Statement

# The line `# /// script`, and all the comment lines straight below it.
_SCRIPT_BLOCK = re.compile(r"^# /// script[ \t]*\n(?P<comments>(?:#(?: .*)?\n)*+)", re.MULTILINE)

Table = dict[str, Any]


def read_pyproject(text: str) -> Reading:
    """Read the standard tables of a pyproject.toml, and then those of each tool."""
    document = parse_toml(text)
    tools = subtable(document, "tool")
    project = subtable(document, "project")
    yield from _read_list(project.get("dependencies"), Role.RUNTIME)
    yield from _read_python(project, "requires-python", Role.RUNTIME)
    yield from _read_list(subtable(document, "build-system").get("requires"), Role.ENVIRONMENT)
    yield from _read_uv(subtable(tools, "uv"))
    yield from _read_groups(subtable(document, "project", "optional-dependencies"))
    yield from _read_groups(subtable(document, "dependency-groups"))
    yield from _read_groups(subtable(tools, "pdm", "dev-dependencies"))
    yield from _read_hatch_environments(subtable(tools, "hatch", "envs"))
    yield from _read_dynamic_metadata(subtable(tools, "setuptools", "dynamic"))
    # Beside `project.dependencies`, Poetry's own only guide its lock, and reach no other user.
    poetry_role = Role.ENVIRONMENT if "dependencies" in project else Role.RUNTIME
    yield from _read_poetry(subtable(tools, "poetry"), poetry_role)
    yield from _read_pixi(subtable(tools, "pixi"), Role.ENVIRONMENT)


def read_pixi_toml(text: str) -> Reading:
    return _read_pixi(parse_toml(text), Role.ENVIRONMENT)


def read_pipfile(text: str) -> Reading:
    document = parse_toml(text)
    yield from _read_python(subtable(document, "requires"), "python_version", Role.ENVIRONMENT)
    for category in document:
        role = Role.ENVIRONMENT if category == "packages" else Role.OPTIONAL.narrowed_by(category)
        yield from _read_package_table(subtable(document, category), role)


def read_script_metadata(text: str) -> Reading:
    """Read the dependencies in a Python file's `# /// script` block, as PEP 723 defines it."""
    block = _SCRIPT_BLOCK.search(text + "\n")
    if not block:
        return
    lines = [comment[len("# ") :] for comment in block["comments"].split("\n")]
    closing_lines = [index for index, line in enumerate(lines) if line.rstrip() == "///"]
    if closing_lines:  # the last one counts, since a string in the block may have another
        metadata = parse_toml("\n".join(lines[: closing_lines[-1]]))
        yield from _read_list(metadata.get("dependencies"), Role.RUNTIME)
        yield from _read_python(metadata, "requires-python", Role.RUNTIME)


def _read_python(table: Table, key: str, role: Role) -> Reading:
    """Read the versions of Python that a table's `key` allows, if it has that key."""
    versions = table.get(key)
    if not isinstance(versions, str):
        return
    if constraint := from_specifier(f'{key} = "{versions}"', versions, "python"):
        yield Statement(constraint, role)


def _read_uv(uv: Table) -> Reading:
    yield from _read_list(uv.get("constraint-dependencies"), Role.ENVIRONMENT)
    yield from _read_list(uv.get("override-dependencies"), Role.ENVIRONMENT)
    yield from _read_list(uv.get("dev-dependencies"), Role.OPTIONAL)
    yield from _read_package_table(subtable(uv, "sources"), Role.ENVIRONMENT)


def _read_groups(groups: Table) -> Reading:
    """Read a table with a list of requirements for each extra or group."""
    for name, requirements in groups.items():
        yield from _read_list(requirements, Role.OPTIONAL.narrowed_by(name))


def _read_hatch_environments(environments: Table) -> Reading:
    for name in environments:
        requirements = subtable(environments, name).get("dependencies")
        yield from _read_list(requirements, Role.OPTIONAL.narrowed_by(name))


def _read_dynamic_metadata(dynamic: Table) -> Reading:
    """Yield the files that setuptools is told to read, as in `dependencies = {file = [...]}`."""
    for file_name in _strings_in(dynamic.get("dependencies")):
        yield Include(file_name, Role.RUNTIME)
    for extra, files in subtable(dynamic, "optional-dependencies").items():
        for file_name in _strings_in(files):
            yield Include(file_name, Role.OPTIONAL.narrowed_by(extra))


def _read_poetry(poetry: Table, main_role: Role) -> Reading:
    yield from _read_package_table(subtable(poetry, "dependencies"), main_role)
    yield from _read_package_table(subtable(poetry, "dev-dependencies"), Role.OPTIONAL)
    for name, group in subtable(poetry, "group").items():
        role = Role.OPTIONAL.narrowed_by(name)
        yield from _read_package_table(subtable(group, "dependencies"), role)


def _read_pixi(pixi: Table, role: Role) -> Reading:
    """Read pixi's top table, or that of its package, a platform or a feature, which are alike."""
    for key in pixi:
        if key == "run-dependencies":  # of a package that pixi builds
            yield from _read_package_table(subtable(pixi, key), Role.RUNTIME)
        elif key.endswith("dependencies"):  # also `pypi-dependencies`, `host-dependencies`, ...
            yield from _read_package_table(subtable(pixi, key), role)
    if package := subtable(pixi, "package"):
        yield from _read_pixi(package, role)
    for platform in subtable(pixi, "target"):
        for item in _read_pixi(subtable(pixi, "target", platform), role):
            assert isinstance(item, Statement)
            yield Statement(item.constraint._replace(is_conditional=True), item.role)
    for feature in subtable(pixi, "feature"):
        feature_role = Role.OPTIONAL.narrowed_by(feature)
        yield from _read_pixi(subtable(pixi, "feature", feature), feature_role)


def _read_package_table(packages: Table, role: Role) -> Reading:
    """Read a table with a key for each package, such as `torch = "^2.1"`."""
    for name, value in packages.items():
        if not CONDA_NAME.fullmatch(name):
            continue
        entries = value if isinstance(value, list) else [value]
        for entry in entries:
            constraint = from_table(entry, package_named(name))
            if constraint is None:
                continue
            # One of uv's sources can be for an extra or a group alone.
            group = subtable(entry).get("extra") or subtable(entry).get("group")
            if group:
                yield Statement(constraint, Role.OPTIONAL.narrowed_by(str(group)))
            else:
                yield Statement(constraint, role)


def _read_list(value: object, role: Role) -> Reading:
    """Read a list of requirements in pip's syntax. A missing list, given as None, has none."""
    return read_requirements(_strings_in(value), role)


def _strings_in(value: object) -> Iterator[str]:
    """Yield all the strings in nested lists and tables, except the names of included groups."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings_in(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key != "include-group":
                yield from _strings_in(item)
