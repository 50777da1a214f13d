"""What torchvision and torchaudio have removed, and what takes its place.

The facts are in rules/tables/companion-changes.toml, which a script writes, and what to do about
them in companion-repairs.toml. Names are dotted in full, as in `torchvision.utils.make_grid`.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.releases.companions.versions import COMPANIONS, releases_with
from migrate.releases.sets import Releases
from migrate.releases.tables import table


class Removal(NamedTuple):
    """A name or a keyword that is gone. The header of companion-repairs.toml has the fields."""

    name: str  # for a keyword, that of its function
    removed: str
    new: str = ""
    since: str = ""
    condition: str | None = None
    advice: str = ""
    is_deleted: bool = False
    resizes: bool = False

    @property
    def package(self) -> str:
        return self.name.partition(".")[0]

    @property
    def lacking(self) -> Releases:
        """The torch releases whose companion lacks it."""
        return releases_with(self.package, self.removed)

    @property
    def oldest_torch_for_new(self) -> TorchVersion:
        return min(releases_with(self.package, self.since)) if self.since else ANY_TORCH


def removal_of(name: str) -> Removal | None:
    """Return the removal of a dotted name, or of a module that it is in. None if there was none."""
    parts = name.split(".")
    for length in range(2, len(parts) + 1):
        prefix = ".".join(parts[:length])
        if removed := _rows("companion-changes", "names").get(prefix):
            longer = ".".join(parts[: length + 1])
            if longer != prefix and _repair_of(longer):  # a member may have a way of its own
                prefix = longer
            return Removal(**{"name": prefix, "removed": removed, **_repair_of(prefix)})
    return None


def removed_keyword(function: str, keyword: str) -> Removal | None:
    """Return the removal of a function's keyword, or None if there was none."""
    removed = _rows("companion-changes", "keywords").get(function, {}).get(keyword)
    if removed is None:
        return None
    package, *_, last = function.split(".")
    repair = _rows("companion-repairs", "keywords").get(f"{package}.{last}.{keyword}", {})
    return Removal(**{"name": function, "removed": removed, **repair})


def legacy_weights(builder: str) -> Mapping[str, str]:
    """Return the weights that a model's `pretrained=True` and its kin stand for, by keyword."""
    return dict(_rows("companion-changes", "weights").get(builder, {}))


def addresses(name: str) -> Mapping[str, str]:
    """Return what a removed `model_urls` held. It is empty for any other name."""
    return dict(_rows("companion-changes", "addresses").get(name, {}))


def _repair_of(name: str) -> dict[str, Any]:
    """Return the row for a name, or else the one for its last part in any module."""
    rows = _rows("companion-repairs", "names")
    package, *_, last = name.split(".")
    row = dict(rows.get(name) or rows.get(f"{package}.*.{last}", {}))
    if "new" in row:
        row["new"] = row["new"].replace("*", last)
    return row


@cache
def _rows(file: str, section: str) -> dict[str, Any]:
    """Return one section of a table for all the companions, by the full dotted names."""
    rows = {}
    for package in COMPANIONS:
        for name, row in _table(file).get(package, {}).get(section, {}).items():
            words = row.get("names", []) if section == "names" and isinstance(row, dict) else []
            for word in words:
                fields = {key: value for key, value in row.items() if key != "names"}
                rows[f"{package}.{name.replace('*', word)}"] = fields
            if not words:
                rows[f"{package}.{name}"] = row
    return rows


_table = cache(table)
