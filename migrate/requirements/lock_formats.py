"""Lock files, which pin the version of every package.

They run to megabytes. So one without the word "torch" is not parsed, and the pins of the last few
texts are kept, since the language server reads the project anew for each check.
"""

from collections.abc import Iterable
from functools import lru_cache

from migrate.project.files import parse_toml, subtable
from migrate.requirements.conda_formats import invalid_yaml
from migrate.requirements.constraints import from_address, from_table, pinned, unread
from migrate.requirements.statements import Reading, Role, Statement

_MOST_TEXTS_KEPT = 8


def read_toml_lock(text: str) -> Reading:
    """Read the lock of uv, Poetry or PDM, or a pylock.toml. Each has a list of packages."""
    if "torch" in text.lower():
        yield from _pins_in_toml(text)


def read_pipfile_lock(text: str) -> Reading:
    """Read Pipenv's lock, which is JSON with a table of packages for each category."""
    import json

    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"invalid JSON: {error}") from None
    for category in subtable(document):
        if pin := from_table(subtable(document, category, "torch")):
            yield Statement(pin._replace(written=""), Role.LOCK)  # not to be edited


def read_yaml_lock(text: str) -> Reading:
    """Read the lock of pixi or conda-lock.

    Their layout changes from version to version, but each has the address of every package.
    """
    if "torch" in text:
        yield from _pins_in_yaml(text)


def read_explicit_lock(text: str) -> Reading:
    """Read a file such as conda-linux-64.lock, which has the address of a package on each line."""
    yield from _pins_in_addresses(text.split("\n"))


@lru_cache(_MOST_TEXTS_KEPT)
def _pins_in_toml(text: str) -> list[Statement]:
    """Return a pin for each package named torch. pylock.toml calls the list `packages`."""
    document = parse_toml(text)
    packages = document.get("package") or document.get("packages")
    if not isinstance(packages, list):
        return []
    pins = []
    for package in packages:
        if not isinstance(package, dict) or str(package.get("name")).lower() != "torch":
            continue
        if version := package.get("version"):
            pins.append(Statement(pinned(str(version)), Role.LOCK))
        else:
            pins.append(Statement(unread("torch without a version"), Role.LOCK))
    return pins


@lru_cache(_MOST_TEXTS_KEPT)
def _pins_in_yaml(text: str) -> list[Statement]:
    """Look for torch's addresses among all the strings of a YAML text. No tree is built."""
    import yaml

    # libyaml is many times faster, but a PyYAML that was built from source may lack it.
    loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
    try:
        events = yaml.parse(text, loader)
        strings = [event.value for event in events if isinstance(event, yaml.ScalarEvent)]
    except yaml.YAMLError as error:
        raise invalid_yaml(error) from None
    return _pins_in_addresses(strings)


def _pins_in_addresses(texts: Iterable[str]) -> list[Statement]:
    """Return a pin for each version of torch whose package's address is in one of `texts`."""
    pins = [from_address(text) for text in texts if "torch" in text]
    of_torch = [pin for pin in pins if pin and pin.package == "torch"]
    return [Statement(pin, Role.LOCK) for pin in dict.fromkeys(of_torch)]
