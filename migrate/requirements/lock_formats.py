"""Lock files. They run to megabytes, so only the part about torch is parsed."""

import re

from migrate.project.files import parse_toml, subtable
from migrate.requirements.constraints import from_address, from_table, pinned, unread
from migrate.requirements.statements import Reading, Role, Statement

_PACKAGE = re.compile(r"^\[\[packages?\]\].*", re.MULTILINE)
_NAMES_TORCH = re.compile(r"""^name\s*=\s*["']torch["']""", re.MULTILINE | re.IGNORECASE)


def packages(text: str) -> Reading:
    """The lock of uv, Poetry or PDM, or pylock.toml."""
    for block in filter(_NAMES_TORCH.search, _PACKAGE.split(text)[1:]):
        package = parse_toml(block)
        if str(package.get("name")).lower() == "torch":
            version = package.get("version")
            pin = pinned(str(version)) if version else unread("torch without a version")
            yield Statement(pin, Role.LOCK)


def pipenv(text: str) -> Reading:
    import json

    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"invalid JSON: {error}") from None
    for category in subtable(document):
        if entry := subtable(document, category, "torch"):
            yield Statement(from_table(entry)._replace(written=""), Role.LOCK)


def addresses(text: str) -> Reading:
    """The lock of pixi or conda-lock, which has the address of each package."""
    pins = (from_address(line) for line in text.split("\n") if "torch" in line)
    return (Statement(pin, Role.LOCK) for pin in dict.fromkeys(pins) if pin)
