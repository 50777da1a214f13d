"""Settings from `migrate.toml` or `[tool.migrate]`. The nearest file wins; none are merged."""

import sys
from collections.abc import Mapping
from dataclasses import fields
from keyword import iskeyword
from pathlib import Path
from typing import Any

from migrate.core.catalogue import rule_names, suggestion
from migrate.core.errors import ProjectFileError
from migrate.core.file_names import file_type
from migrate.core.finding import Level
from migrate.core.settings import FORMATS, Settings
from migrate.core.version import Bound, TorchVersion
from migrate.project.files import folder_above, has_file, read_toml, subtable
from migrate.project.project import Project, remembered

KEYS = ("torch", *(field.name.replace("_", "-") for field in fields(Settings)))
_LEVELS = tuple(str(level) for level in Level)


@remembered
def settings_in(project: Project, folder: Path) -> tuple[Settings, Path | None]:
    """Return the settings for files in `folder`, and the folder of the file that they came from.

    Without such a file, return the defaults and None.
    """
    if has_file(project, folder, "migrate.toml"):
        path = folder / "migrate.toml"
        document = read_toml(path)
        table = subtable(document, "tool", "migrate") or document  # the header is optional here
        return _parse_settings(table, path), folder
    if has_file(project, folder, "pyproject.toml"):
        path = folder / "pyproject.toml"
        tools = subtable(read_toml(path), "tool")
        if "migrate" in tools:
            return _parse_settings(tools["migrate"], path), folder
    if parent := folder_above(project, folder):
        return settings_in(project, parent)
    return Settings(), None


def with_both_ends(values: Mapping[str, Any]) -> dict[str, Any]:
    """Replace `torch`, among flags or settings, by the `target_torch` and `newest_torch` it sets.

    Raise ValueError if the three contradict each other.
    """
    chosen = dict(values)
    floor = chosen.get("target_torch")
    ceiling = chosen.get("newest_torch")
    if both := chosen.pop("torch", None):
        if other := floor or ceiling:
            raise ValueError(f"{both.statement} sets both ends, so leave out {other.statement}")
        return chosen | {"target_torch": both, "newest_torch": both}
    if floor and ceiling and ceiling.version < floor.version:
        raise ValueError(f"{ceiling.statement} is older than {floor.statement}")
    return chosen


def parse_report(text: str, base: Path, formats: tuple[str, ...] = FORMATS) -> tuple[str, Path]:
    """Split a text such as "html=report.html" into a format, and a path below `base`."""
    name, _, file = text.partition("=")
    if not file:
        raise ValueError(f"{text!r} is not NAME=FILE")
    if file_type(file):
        raise ValueError(f"{file!r} is the name of a source file, which a report must not replace")
    return _expect_choice(name, formats), base / file


def module_name(text: str) -> str:
    """Return `text` if a compatibility module can have that dotted name, or raise ValueError."""
    parts = text.split(".")
    is_importable = all(part.isidentifier() and not iskeyword(part) for part in parts)
    is_file_name = parts[-1] == "py"
    if is_file_name or not is_importable:
        raise ValueError(f"{text!r} is not a module; write it like mypkg._torch_compat")
    if parts[-1].startswith("__") or parts[0] == "torch" or parts[0] in sys.stdlib_module_names:
        raise ValueError(f"{text!r} is taken; write it like mypkg._torch_compat")
    return text


def suffix(text: str) -> str:
    """Turn "cuh", ".CUH" or "*.cuh" into ".cuh"."""
    return "." + text.lstrip("*.").lower()


def _parse_settings(table: object, path: Path) -> Settings:
    """Check and convert the table of settings in the file at `path`, or raise ProjectFileError."""
    if not isinstance(table, dict):
        raise ProjectFileError(path, "tool.migrate must be a table")
    values = {}
    for key, value in table.items():
        if key not in KEYS:
            raise ProjectFileError(path, f"unknown setting {key!r}; {suggestion(key, KEYS)}")
        try:
            values[key.replace("-", "_")] = _parse_value(key, value, path)
        except ValueError as error:
            raise ProjectFileError(path, f"setting {key!r}: {error}") from None
    try:
        return Settings(**with_both_ends(values))
    except ValueError as error:
        raise ProjectFileError(path, str(error)) from None


def _parse_value(key: str, value: object, path: Path) -> object:
    """Convert one of `KEYS`, in the file at `path`, to its field's type, or raise ValueError."""
    match key:
        case "select" | "extend-select" | "ignore":
            return rule_names(_expect_strings(value))
        case "exclude":
            return _expect_strings(value)
        case "per-file-ignores":
            return _parse_rules_by_glob(value)
        case "baseline":
            return path.parent / _expect_string(value)
        case "torch" | "target-torch" | "newest-torch":
            return _parse_bound(key, value, path)
        case "compat":
            return module_name(_expect_string(value))
        case "unsafe-fixes" | "clang-format":
            return _expect_boolean(value)
        case "fail-on":
            return Level[_expect_choice(value, _LEVELS).upper()]
        case "cpp-suffixes":
            return frozenset(suffix(text) for text in _expect_strings(value))
        case "format":
            return _expect_choice(value, FORMATS)
        case "report":
            return tuple(parse_report(text, path.parent) for text in _expect_strings(value))
        case "jobs":
            return _expect_positive_number(value)
    raise AssertionError(f"the setting {key} has no case here")


def _parse_rules_by_glob(value: object) -> tuple[tuple[str, frozenset[str]], ...]:
    if not isinstance(value, dict):
        raise ValueError('expected a table such as { "tests/*" = ["private-foreach"] }')
    return tuple((glob, rule_names(_expect_strings(names))) for glob, names in value.items())


def _parse_bound(key: str, value: object, path: Path) -> Bound:
    if not isinstance(value, str):
        raise ValueError('put the version in quotes, as in "2.10"; TOML reads 2.10 as 2.1')
    return Bound(TorchVersion.parse(value), f'{key} = "{value}"', path)


def _expect_strings(value: object) -> tuple[str, ...]:
    """Accept a list of strings, or one string in place of such a list."""
    if isinstance(value, str):
        return (value,)
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError("expected a list of strings")
    return tuple(value)


def _expect_string(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("expected a string")
    return value


def _expect_boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("expected true or false")
    return value


def _expect_positive_number(value: object) -> int:
    if type(value) is not int or value < 1:  # `isinstance` would let `true` through
        raise ValueError("expected a whole number, at least 1")
    return value


def _expect_choice(value: object, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{value!r} is not known; {suggestion(str(value), choices)}")
    return value
