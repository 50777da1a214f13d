"""The facts of one release: its *column* of the index."""

from collections import defaultdict

from migrate.releases.facts import Fact, Kind, details_of


class Column:
    def __init__(self) -> None:
        self.owners: defaultdict[str, dict[str, set[Fact]]] = defaultdict(dict)  # then by member

    def add(self, owner: str, member: str, kind: Kind, detail: str = "") -> None:
        self.owners[owner].setdefault(member, set()).add(Fact(kind, detail))

    def add_detail(self, owner: str, member: str, kind: Kind, detail: str = "") -> None:
        """Add a fact that only some questions need, and that is kept in shards of its own."""
        self.add(details_of(owner), member, kind, detail)

    def remove(self, owner: str, member: str, kind: Kind) -> None:
        """Remove the fact of this kind that has no detail, if it is there."""
        self.facts(owner, member).discard(Fact(kind))

    def facts(self, owner: str, member: str) -> set[Fact]:
        return self.owners.get(owner, {}).get(member, set())

    def has(self, owner: str, member: str, *kinds: Kind) -> bool:
        """Tell whether the member has a fact of one of these kinds."""
        return any(fact.kind in kinds for fact in self.facts(owner, member))

    def doubt(self, owner: str, member: str) -> None:
        """Keep a member that is not listed from counting as absent."""
        if not self.facts(owner, member):
            self.add(owner, member, Kind.MAYBE)
