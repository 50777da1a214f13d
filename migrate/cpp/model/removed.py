"""What torch has removed from its C++ API, from rules/tables/removed-cpp.toml."""

import re
from dataclasses import dataclass
from typing import Any

from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.releases.tables import table

_TABLE = table("removed-cpp")

TH_REMOVED = TorchVersion.parse(_TABLE["th"]["removed"])
BROUGHT_IN = {
    re.compile(names.encode()): header for names, header in _TABLE["th"]["brought_in"].items()
}
_BY_HAND: dict[str, str] = _TABLE["by_hand"]


@dataclass(frozen=True)
class Renamed:
    new: str
    removed: TorchVersion
    since: TorchVersion
    include: str | None = None
    drops: int | None = None
    arguments: int | None = None
    adds: str | None = None
    is_common: bool = False


@dataclass(frozen=True)
class Qualified:
    removed: TorchVersion
    since: TorchVersion = ANY_TORCH
    new: str | None = None
    takes: str | None = None
    advice: str | None = None


def _with_versions(row: dict[str, Any]) -> dict[str, Any]:
    return row | {key: TorchVersion.parse(row[key]) for key in row.keys() & {"removed", "since"}}


RENAMED = {name: Renamed(**_with_versions(row)) for name, row in _TABLE["names"].items()}
QUALIFIED = {name: Qualified(**_with_versions(row)) for name, row in _TABLE["qualified"].items()}
MOVED_HEADERS: dict[str, str] = _TABLE["moved_headers"]
OTHER_CHECKS = re.compile(_TABLE["other_checks"])
ADVICE: dict[str, str] = _TABLE["advice"]
OPTION = re.compile(_TABLE["options"])
_ANY_BY_HAND = re.compile("|".join(_BY_HAND))


def modern_equivalent(name: str) -> str | None:
    """What a person should write for a TH name that has no direct replacement."""
    rows = _BY_HAND.items() if _ANY_BY_HAND.fullmatch(name) else ()
    return next((advice for names, advice in rows if re.fullmatch(names, name)), None)


def is_th_tensor(name: str) -> bool:
    """Whether it is a tensor or a storage of TH's, or a function of one."""
    return bool(re.search("(?<!Device)Tensor|Storage", name) and modern_equivalent(name))


def moved_header(path: str) -> str | None:
    """The path that a header has today, if it only moved."""
    folder, slash, rest = path.partition("/")
    new_folder = MOVED_HEADERS.get(folder + slash)
    return new_folder + rest if new_folder else MOVED_HEADERS.get(path)


def is_th_header(path: str) -> bool:
    """Whether it went with TH and THC. Another suffix, such as .muh, is a vendor's port."""
    is_named_so = re.fullmatch(r"THC?/.*\.(h|hpp|cuh)", path)
    return bool(is_named_so) and path not in _TABLE["th"]["kept_headers"]
