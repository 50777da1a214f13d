"""What torch has removed from its C++ API, from rules/tables/removed-cpp.toml.

TH and THC were torch's C libraries for the CPU and for CUDA, which ATen replaced.
"""

import re
from dataclasses import dataclass
from typing import Any

from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.releases import index
from migrate.releases.tables import table

_TABLE = table("removed-cpp")


@dataclass(frozen=True)
class Renamed:
    """A removed macro or function that has a direct replacement."""

    new: str
    removed: TorchVersion  # the first release without the old name
    since: TorchVersion  # the first release with the new name
    include: str | None = None  # the header that the new name needs
    drops: int | None = None  # the position of an argument that the new name does not take
    arguments: int | None = None  # how many a call must have for `drops` to apply
    adds: str | None = None  # a new first argument
    is_common: bool = False  # other libraries have the old name too
    throws_from: TorchVersion | None = None  # from here on it throws where the old one aborted
    throws_another: bool = False  # it throws c10::Error, where the old one threw TH's own
    is_open: bool = False  # it does not expand to one statement that awaits its semicolon
    declares: str | None = None  # a pattern for the plain names that `include` brings into `at`
    condition: str | None = None  # what must hold for `new` to do the same


@dataclass(frozen=True)
class Qualified:
    """A removed name in one of torch's namespaces, such as `c10::guts::apply`."""

    removed: TorchVersion  # the first release without the old name
    since: TorchVersion = ANY_TORCH  # the first release on which the new name works
    new: str | None = None
    takes: str | None = None  # the kind of call that `new` is for: see `removed_cpp_api.py`
    advice: str | None = None  # what a person should write, where `new` does not apply
    condition: str | None = None  # what must hold for `new` to do the same
    was_distinct: bool = False  # before `since`, the old type was not an alias of the new
    default: dict[str, Any] | None = (
        None  # a `value` for a call that ends `after` so many arguments
    )


@dataclass(frozen=True)
class Member:
    """A removed member of some classes of the C++ frontend, such as `with_bias`."""

    of: str  # a pattern for the classes' names, without any `Options` at the end
    removed: TorchVersion  # the first release without the old name, and with the new one
    new: str | None = None
    advice: str | None = None
    is_rare: bool = False  # no other library is known to have the name


@dataclass(frozen=True)
class ReplacedHeader:
    """A removed header for which another, with other contents, can stand in."""

    new: str
    since: TorchVersion
    condition: str  # what must hold for `new` to do


def _with_parsed_versions(row: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of a table's row, with its releases as `TorchVersion` objects."""
    parsed = dict(row)
    for key in ("removed", "since", "throws_from"):
        if key in row:
            parsed[key] = TorchVersion.parse(row[key])
    return parsed


def _qualified_rows() -> dict[str, Qualified]:
    """Read the qualified names, with a row for each of the `names` that a `*` stands for."""
    rows = {}
    for key, written in _TABLE["qualified"].items():
        row = _with_parsed_versions(written)
        for name in row.pop("names", ["*"]):
            texts = {
                field: row[field].replace("*", name) for field in row.keys() & {"new", "advice"}
            }
            rows[key.replace("*", name)] = Qualified(**(row | texts))
    return rows


RENAMED = {name: Renamed(**_with_parsed_versions(row)) for name, row in _TABLE["names"].items()}
QUALIFIED = _qualified_rows()
MEMBERS = {
    name: [Member(**_with_parsed_versions(row)) for row in rows]
    for name, rows in _TABLE["members"].items()
}
REPLACED_HEADERS = {
    path: ReplacedHeader(**_with_parsed_versions(row))
    for path, row in _TABLE["replaced_headers"].items()
}
ADVICE: dict[str, str] = _TABLE["advice"]  # what to write in place of a removed macro
STANDARD_HEADERS: dict[str, str] = _TABLE["standard_headers"]  # by the name that each declares

TH_REMOVED = TorchVersion.parse(_TABLE["th"]["removed"])
TH_FOLDERS_UNSEARCHED = TorchVersion.parse(_TABLE["th"]["folders_unsearched"])
# What TH's headers also brought in: a pattern for some names, and the header that declares them.
BROUGHT_IN_BY_TH: dict[re.Pattern[bytes], str] = {
    re.compile(names.encode()): header for names, header in _TABLE["th"]["brought_in"].items()
}

# Matches the headers of other libraries that have a CHECK_EQ.
OTHER_LIBRARIES_WITH_CHECKS = re.compile(_TABLE["other_checks"])
# Matches the macros that torch defines only in some builds, whichever the release.
BUILD_OPTION_MACRO = re.compile(_TABLE["options"])

_MOVED_HEADERS: dict[str, str] = _TABLE["moved_headers"]  # a key that ends in / is a folder
_ADVICE_BY_PATTERN: dict[str, str] = _TABLE["by_hand"]
_ANY_ADVISED_NAME = re.compile("|".join(_ADVICE_BY_PATTERN))


def modern_equivalent(name: str) -> str | None:
    """Return what a person should write in place of a TH name, or None for any other name."""
    if not _ANY_ADVISED_NAME.fullmatch(name):  # one quick test, as every word of a file is asked
        return None
    for pattern, advice in _ADVICE_BY_PATTERN.items():
        if re.fullmatch(pattern, name):
            return advice
    return None


def is_th_tensor(name: str) -> bool:
    """Tell whether a name is a tensor or a storage of TH's, or a function of one."""
    # THCDeviceTensor is only a view for kernels, which an accessor can replace.
    if not re.search("(?<!Device)Tensor|Storage", name):
        return False
    return modern_equivalent(name) is not None


def moved_header(path: str) -> str | None:
    """Return the path that a header has today, or None unless all it did was move."""
    if with_th_folder(path) != path and not is_th_header(path):
        return with_th_folder(path)
    folder, slash, rest = path.partition("/")
    if new_folder := _MOVED_HEADERS.get(folder + slash):
        return new_folder + rest
    return _MOVED_HEADERS.get(path)


def with_th_folder(path: str) -> str:
    """Return `THC/THC.h` for `THC.h`, and so for each header of TH's. Others stay as they are."""
    if path.startswith("TH") and "/" not in path:
        for folder in ("TH/", "THC/"):
            if index.header(folder + path).present:
                return folder + path
    return path


def is_th_header(path: str) -> bool:
    """Tell whether a header went with TH and THC. Another suffix, such as .muh, is a vendor's."""
    path = with_th_folder(path)
    if path in _TABLE["th"]["kept_headers"]:
        return False
    return re.fullmatch(r"THC?/.*\.(h|hpp|cuh)", path) is not None
