"""torch's dispatch macros, from rules/tables/dispatch.toml."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from migrate.core.version import TorchVersion
from migrate.releases.tables import table

_TABLE = table("dispatch")

V2 = "AT_DISPATCH_V2"
V2_HEADER: str = _TABLE["v2"]["header"]
V2_SINCE = TorchVersion.parse(_TABLE["v2"]["since"])
HEADER_ONLY_V2 = "THO_DISPATCH_V2"
HEADER_ONLY_TEMPLATE = "THO_DISPATCH_V2_TMPL"
HEADER_ONLY_DTYPE = "torch::headeronly::ScalarType::"
HEADER_ONLY_HEADERS: list[str] = _TABLE["header_only"]["headers"]
HEADER_ONLY_SINCE = TorchVersion.parse(_TABLE["header_only"]["since"])
SCALAR, INDEX = "scalar_t", "index_t"
SWITCHES: dict[str, int] = _TABLE["switches"]
MOST_DTYPES = [(TorchVersion.parse(at), most) for at, most in _TABLE["v2"]["most_dtypes"].items()]
DTYPES: list[str] = _TABLE["dtypes"]
NARROW: frozenset[str] = frozenset(_TABLE["narrow"])
WHOLE_NUMBERS: frozenset[str] = frozenset(_TABLE["whole_numbers"])
DTYPE_ALIASES: dict[str, str] = _TABLE["dtype_aliases"]


@dataclass(frozen=True, eq=False)
class Group:
    dtypes: list[str]
    since: TorchVersion = V2_SINCE
    added: Mapping[str, str] = field(default_factory=dict)

    def gained(self, dtype: str) -> TorchVersion:
        return TorchVersion.parse(self.added[dtype]) if dtype in self.added else self.since


@dataclass(frozen=True, eq=False)
class Macro:
    """A legacy macro: `name(extras..., TYPE, NAME, body...)`."""

    name: str
    extras: int
    dtypes: list[str]  # the cases that come before the extras, in order
    v2: list[str]  # the V2 arguments that give those cases
    since: TorchVersion = V2_SINCE  # not stated if it is older than V2
    removed: TorchVersion | None = None
    condition: str | None = None
    older_form: tuple[str, ...] = ()  # a macro and an extra dtype that do the same without V2
    reason_to_stay: str | None = None
    binds: str = SCALAR

    @property
    def case_name(self) -> str:
        """The macro that holds this one's cases."""
        return self.name.replace("AT_DISPATCH_", "AT_DISPATCH_CASE_")


class Case(NamedTuple):
    """A macro for one case of a switch."""

    dtype: int = 0  # which argument that is
    has_hint: bool = False  # the next argument is the name that it binds


LEGACY = {
    name: Macro(
        name,
        row.get("extras", 0),
        **_TABLE["bases"][row["base"]],
        since=TorchVersion.parse(row["since"]) if "since" in row else V2_SINCE,
        removed=TorchVersion.parse(row["removed"]) if "removed" in row else None,
        older_form=tuple(row.get("older_form", ())),
        condition=row.get("condition"),
    )
    for name, row in _TABLE["macros"].items()
}
STAYING = {
    name: Macro(
        name,
        row.get("extras", 0),
        row["dtypes"],
        [],
        reason_to_stay=row["reason"],
        binds=row.get("binds", SCALAR),
    )
    for name, row in _TABLE["staying"].items()
}
WHOLE = frozenset({*LEGACY, *STAYING, *SWITCHES, V2, HEADER_ONLY_V2, HEADER_ONLY_TEMPLATE})
SINGLE_CASES = {name: Case(**row) for name, row in _TABLE["cases"].items()}
CASE_GROUPS = {macro.case_name: macro for macro in (*LEGACY.values(), *STAYING.values())}
GROUPS = {
    name: Group(
        row["dtypes"], TorchVersion.parse(row.get("since", str(V2_SINCE))), row.get("added", {})
    )
    for name, row in _TABLE["groups"].items()
}


def names_relied_on(macro: Macro) -> list[str]:
    """The names that must be torch's own for the call and its V2 form to be the same."""
    building_blocks = [
        other.case_name
        for other in LEGACY.values()
        if other is macro or (not other.extras and set(other.dtypes) <= set(macro.dtypes))
    ]
    groups = [name for name, group in GROUPS.items() if set(group.dtypes) <= set(macro.dtypes)]
    # Until torch 2.9, a group spelled its dtypes as these constants too.
    constants = ["at", *(f"k{dtype}" for dtype in macro.dtypes)]
    return [macro.name, *building_blocks, V2, *_TABLE["v2"]["helpers"], *groups, *constants]


ALL_NAMES = frozenset(name for macro in LEGACY.values() for name in names_relied_on(macro))
