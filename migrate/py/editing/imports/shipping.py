"""Whether a module without a package will be there for a file, once the project is installed."""

import ast
import configparser
from pathlib import Path

from migrate.project.files import as_text, parse_toml, subtable
from migrate.project.index import index_root
from migrate.project.packages import module_home
from migrate.py.model.contributions import strings_in
from migrate.py.model.unit import PyUnit


def is_shipped(unit: PyUnit, module: str) -> bool:
    """Tell whether this file can import the lone `module`, which is or will be in its project.

    A project that is built into a package ships it only if it lists it among its `py_modules`.
    One that is not built is run in place, where a file finds the modules beside it.
    """
    project = unit.context.project
    if project is None:
        return True
    folder = unit.context.path.parent
    root = index_root(project, folder) or folder
    lists = [
        _listed_in_pyproject(unit, root / "pyproject.toml"),
        _listed_in_setup_cfg(unit, root / "setup.cfg"),
        _listed_in_setup_py(unit, root / "setup.py"),
    ]
    if all(listed is None for listed in lists):
        home = module_home(project, folder, module)
        return home is None or home.parent == folder
    return any(module in listed for listed in lists if listed)


def _listed_in_pyproject(unit: PyUnit, path: Path) -> list[object] | None:
    """Return the lone modules that the file lists, or None if it describes no package."""
    try:
        table = parse_toml(as_text(unit.context.text_of(path)))
    except ValueError:
        return []
    if "build-system" not in table and "project" not in table:
        return None
    listed = subtable(table, "tool", "setuptools").get("py-modules")
    return listed if isinstance(listed, list) else []


def _listed_in_setup_cfg(unit: PyUnit, path: Path) -> list[object] | None:
    """Return the lone modules that the file lists, or None if it describes no package."""
    config = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        config.read_string(as_text(unit.context.text_of(path)))
    except configparser.Error:
        return []
    if not config.has_section("options"):
        return None
    return list(config["options"].get("py_modules", "").replace(",", " ").split())


def _listed_in_setup_py(unit: PyUnit, path: Path) -> list[object] | None:
    """Return the lone modules that the file lists, or None if it describes no package."""
    if b"setup(" not in unit.context.text_of(path):
        return None
    script = unit.modules.parsed(path)
    if script is None:
        return []
    values = [keyword.value for keyword in script.nodes(ast.keyword) if keyword.arg == "py_modules"]
    return [string.value for string in strings_in(script, *values)]
