"""torch's dispatch macros, from rules/tables/dispatch.toml.

There are five kinds:

- A *legacy* macro has its dtypes in its name, and may take *extra* ones before its other
  arguments: `AT_DISPATCH_ALL_TYPES_AND(kHalf, TYPE, NAME, body)`.
- A *staying* macro looks the same, but has no V2 form: `AT_DISPATCH_INDEX_TYPES`.
- *V2* lists its dtypes last, singly or as a *group*:
  `AT_DISPATCH_V2(TYPE, NAME, AT_WRAP(body), AT_EXPAND(AT_ALL_TYPES), kHalf)`.
- The *header-only* macros, `THO_*`, are like V2, and do not need libtorch.
- A *switch* takes a *case* macro for each dtype: `AT_DISPATCH_SWITCH(TYPE, NAME, cases)`.

A dtype is named as in `at::ScalarType`: "Half", "Long".
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from migrate.core.version import TorchVersion
from migrate.releases.tables import table

_TABLE = table("dispatch")

V2 = "AT_DISPATCH_V2"
V2_HEADER: str = _TABLE["v2"]["header"]
V2_SINCE = TorchVersion.parse(_TABLE["v2"]["since"])
# How many dtypes one V2 call can list, from each of these releases on.
MOST_DTYPES: dict[TorchVersion, int] = {
    TorchVersion.parse(release): most for release, most in _TABLE["v2"]["most_dtypes"].items()
}

HEADER_ONLY_V2 = "THO_DISPATCH_V2"
HEADER_ONLY_TEMPLATE = "THO_DISPATCH_V2_TMPL"  # it takes a switch macro and a case macro first
HEADER_ONLY_DTYPE_PREFIX = "torch::headeronly::ScalarType::"
HEADER_ONLY_HEADERS: list[str] = _TABLE["header_only"]["headers"]
HEADER_ONLY_SINCE = TorchVersion.parse(_TABLE["header_only"]["since"])

# The names that a dispatch gives to the C++ type, for its body to use.
SCALAR_T = "scalar_t"
INDEX_T = "index_t"

DTYPES: list[str] = _TABLE["dtypes"]
DTYPE_ALIASES: dict[str, str] = _TABLE["dtype_aliases"]  # such as "Int64" for "Long"
LOW_PRECISION_DTYPES: frozenset[str] = frozenset(_TABLE["narrow"])
INTEGER_DTYPES: frozenset[str] = frozenset(_TABLE["whole_numbers"])  # Bool is one


@dataclass(frozen=True, eq=False)
class Group:
    """A macro that stands for a list of dtypes, such as AT_FLOATING_TYPES."""

    dtypes: list[str]
    since: TorchVersion = V2_SINCE
    added: Mapping[str, str] = field(default_factory=dict)  # when later dtypes joined it

    def gained(self, dtype: str) -> TorchVersion:
        """Return the first release in which the group has one of its dtypes."""
        if dtype in self.added:
            return TorchVersion.parse(self.added[dtype])
        return self.since


@dataclass(frozen=True, eq=False)
class Macro:
    """A legacy or a staying macro: `name(extras..., TYPE, NAME, body...)`."""

    name: str
    extras: int  # how many dtypes it takes as arguments
    dtypes: list[str]  # the cases that come before the extras, in order
    v2: list[str]  # the V2 arguments that give those cases
    since: TorchVersion = V2_SINCE  # not stated if it is older than V2
    removed: TorchVersion | None = None
    condition: str | None = None  # what must hold for its replacement to do the same
    older_form: tuple[str, ...] = ()  # a macro and an extra dtype that do the same without V2
    reason_to_stay: str | None = None  # why it has no V2 form; it completes "AT_DISPATCH_X ..."
    binds: str = SCALAR_T  # the name that its body has for the C++ type

    @property
    def argument_count(self) -> int:
        """How many arguments it takes: its extra dtypes, TYPE, NAME and the body."""
        return self.extras + 3

    @property
    def case_name(self) -> str:
        """The macro that holds this one's cases."""
        return self.name.replace("AT_DISPATCH_", "AT_DISPATCH_CASE_")


class Case(NamedTuple):
    """A macro for one case of a switch."""

    dtype: int = 0  # the position of its dtype among its arguments
    has_hint: bool = False  # the next argument is the name that it gives to the C++ type


def _version(row: Mapping[str, Any], key: str) -> TorchVersion | None:
    """Return the release that a row of the table states under `key`, if it states one."""
    if key not in row:
        return None
    return TorchVersion.parse(row[key])


def _legacy_macro(name: str, row: Mapping[str, Any]) -> Macro:
    """Read a row of the table's `macros`, which takes its dtypes from a row of `bases`."""
    base = _TABLE["bases"][row["base"]]
    return Macro(
        name=name,
        extras=row.get("extras", 0),
        dtypes=base["dtypes"],
        v2=base["v2"],
        since=_version(row, "since") or V2_SINCE,
        removed=_version(row, "removed"),
        condition=row.get("condition"),
        older_form=tuple(row.get("older_form", ())),
    )


def _staying_macro(name: str, row: Mapping[str, Any]) -> Macro:
    """Read a row of the table's `staying`."""
    return Macro(
        name=name,
        extras=row.get("extras", 0),
        dtypes=row["dtypes"],
        v2=[],
        reason_to_stay=row["reason"],
        binds=row.get("binds", SCALAR_T),
    )


def _group(row: Mapping[str, Any]) -> Group:
    """Read a row of the table's `groups`."""
    return Group(row["dtypes"], _version(row, "since") or V2_SINCE, row.get("added", {}))


LEGACY = {name: _legacy_macro(name, row) for name, row in _TABLE["macros"].items()}
STAYING = {name: _staying_macro(name, row) for name, row in _TABLE["staying"].items()}
LEGACY_OR_STAYING = LEGACY | STAYING
GROUPS = {name: _group(row) for name, row in _TABLE["groups"].items()}
IN_V2_HEADER = frozenset({V2, *_TABLE["v2"]["helpers"], *GROUPS})  # what including it defines
SWITCHES: dict[str, int] = _TABLE["switches"]  # how many arguments each takes before TYPE
SINGLE_CASES = {name: Case(**row) for name, row in _TABLE["cases"].items()}
# The macros for several cases, such as AT_DISPATCH_CASE_ALL_TYPES, each with the one it belongs to.
CASE_GROUPS = {macro.case_name: macro for macro in LEGACY_OR_STAYING.values()}
# Every macro that makes a whole dispatch, and not just some of its cases.
DISPATCH_MACROS = frozenset(
    {*LEGACY_OR_STAYING, *SWITCHES, V2, HEADER_ONLY_V2, HEADER_ONLY_TEMPLATE}
)


def legacy_namesake(group: str) -> Macro | None:
    """Return the legacy macro that a group is named after: AT_DISPATCH_X for AT_X."""
    return LEGACY.get(group.replace("AT_", "AT_DISPATCH_", 1))


def names_relied_on(macro: Macro) -> list[str]:
    """Return the names that must be torch's own for a legacy call and its V2 form to be equal."""
    dtypes = set(macro.dtypes)
    names = [macro.name]
    for other in LEGACY.values():
        is_building_block = not other.extras and dtypes.issuperset(other.dtypes)
        if other is macro or is_building_block:
            names.append(other.case_name)
    names += [V2, *_TABLE["v2"]["helpers"]]
    names += [name for name, group in GROUPS.items() if dtypes.issuperset(group.dtypes)]
    # Until torch 2.9, a group spelled its dtypes as `at::kFloat` too.
    names.append("at")
    names += [f"k{dtype}" for dtype in macro.dtypes]
    return names


def _all_names_relied_on() -> frozenset[str]:
    """Return every name that the conversion of some legacy macro relies on."""
    names: set[str] = set()
    for macro in LEGACY.values():
        names.update(names_relied_on(macro))
    return frozenset(names)


ALL_NAMES_RELIED_ON = _all_names_relied_on()
