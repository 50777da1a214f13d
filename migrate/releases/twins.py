"""Private and removed Python names, and what takes their place, from rules/tables."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.releases import index
from migrate.releases.reach import unbroken_since
from migrate.releases.sets import EVERY, NEWEST, OLDEST, Presence, Releases, since
from migrate.releases.signatures import Signature
from migrate.releases.tables import named_rows


@dataclass(frozen=True)
class Twin:
    """One row. The tables' headers describe the fields."""

    public: str = ""
    value: str = ""
    since: TorchVersion = ANY_TORCH
    removed: TorchVersion | None = None
    safety: str = "same"
    condition: str | None = None
    advice: str = ""
    keywords: list[str] | None = None
    keyword_since: Mapping[str, str] = field(default_factory=dict)
    signature: Signature | None = None
    needs_import: bool = False
    also_module: bool = False
    keeps_name: bool = False
    is_alias: bool = False
    uncallable_since: str | None = None

    @property
    def replacement(self) -> str:
        return self.public or self.value

    @property
    def must_be_called(self) -> bool:
        return self.keywords is not None or self.signature is not None

    def since_with(self, keywords: Iterable[str | None]) -> TorchVersion:
        later = filter(None, (self.keyword_since.get(keyword or "") for keyword in keywords))
        return max([self.since, *map(TorchVersion.parse, later)])


Twins = Mapping[str, Twin]


class _Table(Twins):
    """A row is worked out only when it is asked for, so the number of rows costs nothing."""

    def __init__(self, name: str, prefix: str) -> None:
        self._name, self._prefix = name, prefix
        self._rows: dict[str, Twin] = {}

    def __contains__(self, name: object) -> bool:
        return name in named_rows(self._name)

    def __iter__(self) -> Iterator[str]:
        return iter(named_rows(self._name))

    def __len__(self) -> int:
        return len(named_rows(self._name))

    def __getitem__(self, name: str) -> Twin:
        if name not in self._rows:
            self._rows[name] = self._parsed(name)
        return self._rows[name]

    def _parsed(self, name: str) -> Twin:
        row = named_rows(self._name)[name]
        parsed: dict[str, Any] = {
            key: TorchVersion.parse(row[key]) for key in ("since", "removed") if key in row
        }
        if "public" in row:
            parsed["public"] = public = self._prefix + row["public"]
            parsed.setdefault("since", first_with(public))
        if self is REMOVED and NEWEST in (lacking := index.name(name).absent | stubs(name)):
            parsed.setdefault("removed", unbroken_since(lacking))
        if "signature" in row:
            parsed["signature"] = Signature(**row["signature"])
        return Twin(**row | parsed)


TWINS, REMOVED = _Table("twins", "torch."), _Table("removed-py", "")
DEPRECATED = _Table("deprecated-py", "torch.")


def first_with(name: str) -> TorchVersion:
    """The release from which on each one is known to have a name of torch; for others, any."""
    if not name.startswith("torch.") or NEWEST not in (present := index.name(name).present):
        return ANY_TORCH
    return unbroken_since(present)


def listed_prefix(name: str, twins: Twins) -> str | None:
    """The longest start of the dotted `name` that has a row."""
    head = name
    while head and not (head in twins and (head == name or not twins[head].also_module)):
        head = head.rpartition(".")[0]
    return head or None


@cache
def stand_ins() -> dict[str, list[str]]:
    """The names that the compatibility module can have, each with its places, the newest first."""
    places: dict[str, list[str]] = {}
    for old, twin in (*TWINS.items(), *REMOVED.items()):
        if (
            twin.public.startswith("torch.")
            and twin.safety in ("same", "forwards")
            and not twin.signature
        ):
            name = twin.public.rpartition(".")[2]
            if name in places and (twin.safety != "same" or places[name][0] != twin.public):
                name = "_".join(part.strip("_") for part in old.split(".")[-2:])
            places.setdefault(name, [twin.public]).append(old)
    return places


def stand_in_for(old: str) -> str | None:
    return next((name for name, places in stand_ins().items() if old in places[1:]), None)


@cache
def presence(name: str) -> Presence:
    """The releases that have a dotted name: by the index, and by a row that says when it went."""
    found, listed = index.name(name), listed_prefix(name, REMOVED)
    if not listed or not (removed := named_rows("removed-py")[listed].get("removed")):
        return found
    gone = since(TorchVersion.parse(removed))
    return Presence(
        found.present - gone or EVERY - gone,
        (found.absent if found.present else frozenset()) | gone,
    )


@cache
def stubs(name: str) -> Releases:
    """The releases in which a call raises: by the index, or as a module has taken the name."""
    first = named_rows("removed-py").get(name, {}).get("uncallable_since")
    return since(TorchVersion.parse(first)) if first else index.stubs(name)


@cache
def history(private: str) -> str:
    """Since when torch has had a private name, and any public name of the same object."""
    where = presence(private)
    if NEWEST in where.absent:
        removal = where.removal(NEWEST)
        return f"gone in {removal}" if removal else "in no release"
    if NEWEST not in where.present:
        return ""
    first = max(unbroken_since(where.present), OLDEST)
    is_exact = first != OLDEST and first.previous in where.absent
    twin = index.public_twin(private)
    return f"since {first}{' or before' * (not is_exact)}" + (
        f"; seems to be {twin}" if twin else ""
    )
