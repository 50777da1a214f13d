"""Which torch releases reach a token, given the #if tests around it and each #error before it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from migrate.core.version import TorchVersion
from migrate.cpp.model.conditions import Conditions
from migrate.cpp.syntax.directives import Directive, Directives
from migrate.cpp.syntax.records import Condition, Definition
from migrate.releases.reach import Reach
from migrate.releases.sets import EVERY, Releases


class Guards:
    """A build option is no guard: both of its branches are reached."""

    def __init__(
        self,
        directives: Directives,
        definitions: Callable[[str], Sequence[Definition]],
        inclusions: Iterable[tuple[Condition, ...]],
    ) -> None:
        self._directives = directives
        self._conditions = Conditions(definitions)
        self._reaches: dict[Directive | None, Reach] = {}
        self._entry = self._any_of(inclusions)

    def at(self, index: int) -> Reach:
        """The reach of a token. At a directive, that of the line after it."""
        latest = self._directives.latest(index)
        if latest not in self._reaches:
            conditions = self._directives.conditions_at(index)
            reach = self.under(conditions)
            stopped = frozenset().union(
                *(
                    self.surely(set(needed) - set(conditions))
                    for error, needed in self._errors
                    if error.first < index
                )
            )
            self._reaches[latest] = Reach(
                reach.possible & self._entry.possible - stopped,
                reach.certain & self._entry.certain - stopped,
            )
        return self._reaches[latest]

    def under(self, conditions: Iterable[Condition]) -> Reach:
        truths = list(map(self._conditions.truth, conditions))
        possible = EVERY.difference(*(truth.fails for truth in truths))
        return Reach(possible, possible.difference(*(truth.unread for truth in truths)))

    def surely(self, conditions: Iterable[Condition]) -> Releases:
        """The releases on which every build meets `conditions`."""
        return EVERY.intersection(*(self._conditions.truth(part).passes for part in conditions))

    def in_force(self, name: str, index: int, release: TorchVersion) -> list[Definition]:
        """The #defines of `name` that some build which compiles the token has in force there."""
        ruled_out = {
            (condition.test, not condition.must_pass)
            for condition in self._directives.conditions_at(index)
            if self._directives.defined.isdisjoint(condition.test)
        }
        return [
            definition
            for definition in self._conditions.in_force(name, index, release)
            if not definition.is_undef
            and ruled_out.isdisjoint(condition[:2] for condition in definition.conditions)
        ]

    def _any_of(self, inclusions: Iterable[tuple[Condition, ...]]) -> Reach:
        """The reach of a header, from its includes. One that nothing includes has every release."""
        possible: Releases = frozenset()
        certain: Releases = frozenset()
        for reach in map(self.under, inclusions):
            possible, certain = possible | reach.possible, certain | reach.certain
            if certain == EVERY:
                break
        return Reach(possible, certain) if possible else Reach()

    @cached_property
    def _errors(self) -> list[tuple[Directive, tuple[Condition, ...]]]:
        """Each #error that turns some releases away and not others, with its conditions."""
        errors = (directive for directive in self._directives if directive.keyword == b"error")
        guarded = ((error, self._directives.conditions_at(error.first)) for error in errors)
        return [pair for pair in guarded if set() < self.under(pair[1]).possible < EVERY]
