"""Settings from `migrate.toml` or `[tool.migrate]`. The nearest file wins; none are merged."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import partial
from keyword import iskeyword
from pathlib import Path
from typing import Any

from migrate.core.catalogue import rule_names, suggestion
from migrate.core.errors import ProjectFileError
from migrate.core.file_names import file_type
from migrate.core.finding import Level
from migrate.core.settings import FORMATS, Settings
from migrate.core.version import Bound, TorchVersion
from migrate.project.files import has_file, read_toml, subtable, upwards
from migrate.project.project import Project, remembered

KEYS = ("torch", *(field.name.replace("_", "-") for field in fields(Settings)))


@remembered
def settings_in(project: Project, folder: Path) -> tuple[Settings, Path | None]:
    """The settings for files in `folder`, and the folder that their paths are relative to."""
    if has_file(project, folder, "migrate.toml"):
        table = read_toml(own := folder / "migrate.toml")
        return _parse(subtable(table, "tool", "migrate") or table, own), folder
    if has_file(project, folder, "pyproject.toml"):
        tools = subtable(read_toml(shared := folder / "pyproject.toml"), "tool")
        if "migrate" in tools:
            return _parse(tools["migrate"], shared), folder
    above = upwards(project, folder)[1:]
    return settings_in(project, above[0]) if above else (Settings(), None)


def parse_report(text: str, base: Path, formats: tuple[str, ...] = FORMATS) -> tuple[str, Path]:
    name, _, file = text.partition("=")
    if not file:
        raise ValueError(f"{text!r} is not NAME=FILE")
    if file_type(file):
        raise ValueError(f"{file!r} is the name of a source file, which a report must not replace")
    return _choice(name, formats), base / file


def _parse(table: object, path: Path) -> Settings:
    if not isinstance(table, dict):
        raise ProjectFileError(path, "tool.migrate must be a table")
    readers: dict[str, Callable[[Any], Any]] = {
        "select": lambda value: rule_names(_strings(value)),
        "extend-select": lambda value: rule_names(_strings(value)),
        "ignore": lambda value: rule_names(_strings(value)),
        "exclude": _strings,
        "per-file-ignores": _rules_by_glob,
        "baseline": lambda value: path.parent / _one_string(value),
        **{key: partial(_bound, key, path) for key in ("torch", "target-torch", "newest-torch")},
        "compat": lambda value: module_name(_one_string(value)),
        "unsafe-fixes": _boolean,
        "fail-on": lambda value: Level[_choice(value, tuple(map(str, Level))).upper()],
        "cpp-suffixes": lambda value: frozenset(map(suffix, _strings(value))),
        "clang-format": _boolean,
        "format": lambda value: _choice(value, FORMATS),
        "report": lambda value: tuple(parse_report(text, path.parent) for text in _strings(value)),
        "jobs": _positive,
    }
    values = {}
    for key, value in table.items():
        if key not in KEYS:
            raise ProjectFileError(path, f"unknown setting {key!r}; {suggestion(key, KEYS)}")
        try:
            values[key.replace("-", "_")] = readers[key](value)
        except ValueError as error:
            raise ProjectFileError(path, f"setting {key!r}: {error}") from None
    try:
        return Settings(**with_both_ends(values))
    except ValueError as error:
        raise ProjectFileError(path, str(error)) from None


def with_both_ends(values: Mapping[str, Any]) -> dict[str, Any]:
    """Flags or settings as fields of Settings, where `torch` has become the two that it sets."""
    chosen = dict(values)
    floor, ceiling = chosen.get("target_torch"), chosen.get("newest_torch")
    if both := chosen.pop("torch", None):
        if other := floor or ceiling:
            raise ValueError(f"{both.statement} sets both ends, so leave out {other.statement}")
        return chosen | {"target_torch": both, "newest_torch": both}
    if floor and ceiling and ceiling.version < floor.version:
        raise ValueError(f"{ceiling.statement} is older than {floor.statement}")
    return chosen


def module_name(text: str) -> str:
    parts = text.split(".")
    if parts[-1] == "py" or not all(part.isidentifier() and not iskeyword(part) for part in parts):
        raise ValueError(f"{text!r} is not a module; write it like mypkg._torch_foreach")
    if parts[-1].startswith("__") or parts[0] in (*sys.stdlib_module_names, "torch"):
        raise ValueError(f"{text!r} is taken; write it like mypkg._torch_foreach")
    return text


def suffix(text: str) -> str:
    return "." + text.lstrip("*.").lower()


def _strings(value: object) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise ValueError("expected a list of strings")
    return tuple(items)


def _one_string(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("expected a string")
    return value


def _rules_by_glob(value: object) -> tuple[tuple[str, frozenset[str]], ...]:
    if not isinstance(value, dict):
        raise ValueError('expected a table such as { "tests/*" = ["private-foreach"] }')
    return tuple((glob, rule_names(_strings(names))) for glob, names in value.items())


def _bound(key: str, path: Path, value: object) -> Bound:
    if not isinstance(value, str):
        raise ValueError('put the version in quotes, as in "2.10"; TOML reads 2.10 as 2.1')
    return Bound(TorchVersion.parse(value), f'{key} = "{value}"', path)


def _boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("expected true or false")
    return value


def _positive(value: object) -> int:
    if type(value) is not int or value < 1:
        raise ValueError("expected a whole number, at least 1")
    return value


def _choice(value: object, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{value!r} is not known; {suggestion(str(value), choices)}")
    return value
