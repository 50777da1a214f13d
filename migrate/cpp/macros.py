"""torch's dispatch macros, from rules/tables/dispatch.toml."""

from dataclasses import dataclass

from migrate.core.catalogue import table
from migrate.core.version import TorchVersion

_TABLE = table("dispatch")

V2 = "AT_DISPATCH_V2"
V2_HEADER: str = _TABLE["v2"]["header"]
V2_SINCE = TorchVersion.parse(_TABLE["v2"]["since"])
GROUPS: dict[str, list[str]] = _TABLE["groups"]
STAYING: dict[str, str] = _TABLE["staying"]


@dataclass(frozen=True)
class Macro:
    """A legacy macro that converts: `name(extras..., TYPE, NAME, body...)`."""

    name: str
    extras: int
    dtypes: list[str]  # the cases that come before the extras, in order
    v2: list[str]  # the V2 arguments that give those cases
    since: TorchVersion = V2_SINCE  # not stated if it is older than V2
    removed: TorchVersion | None = None
    condition: str | None = None

    @property
    def case_name(self) -> str:
        """The macro that holds this one's cases."""
        return self.name.replace("AT_DISPATCH_", "AT_DISPATCH_CASE_")


LEGACY = {
    name: Macro(
        name,
        row.get("extras", 0),
        **_TABLE["bases"][row["base"]],
        since=TorchVersion.parse(row["since"]) if "since" in row else V2_SINCE,
        removed=TorchVersion.parse(row["removed"]) if "removed" in row else None,
        condition=row.get("condition"),
    )
    for name, row in _TABLE["macros"].items()
}


def names_relied_on(macro: Macro) -> list[str]:
    """The macros that must be torch's own for the call and its V2 form to be the same."""
    building_blocks = [
        other.case_name
        for other in LEGACY.values()
        if other is macro or (not other.extras and set(other.dtypes) <= set(macro.dtypes))
    ]
    groups = [name for name, dtypes in GROUPS.items() if set(dtypes) <= set(macro.dtypes)]
    return [macro.name, *building_blocks, V2, *_TABLE["v2"]["helpers"], *groups]


ALL_NAMES = frozenset(name for macro in LEGACY.values() for name in names_relied_on(macro))
