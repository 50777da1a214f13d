"""What a use of one of the project's own macros expands to, as a unit that can be read in turn."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from migrate.core.finding import Refusal
from migrate.core.lines import decode
from migrate.cpp.model.headers import Headers
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.records import Definition
from migrate.cpp.syntax.substitution import Words, substituted
from migrate.releases.reach import supported

TOO_LARGE = Refusal("the macro expands further than any real one does")
_MOST_STEPS, _MOST_DEPTH, _MOST_WORDS = 500, 40, 100_000


@dataclass(frozen=True, eq=False)
class _Scope(Headers):
    """The macros that hold at one use, apart from those that it is in the middle of expanding."""

    at_use: Callable[[str], list[Definition]]
    steps: Iterator[int]  # one budget for the whole use
    active: frozenset[str] = frozenset()

    def definitions(self, name: str) -> Sequence[Definition]:
        return () if name in self.active else self.at_use(name)

    def may_define(self, names: Collection[str]) -> set[str]:
        return {name for name in names if self.definitions(name)}


def in_force(unit: CppUnit, name: str, index: int) -> list[Definition]:
    """The #defines of `name` that may hold at a token, on the newest torch that compiles it."""
    if isinstance(unit.headers, _Scope):
        return list(unit.headers.definitions(name))
    releases = supported(unit.context.target)
    return unit.guards.in_force(name, index, max(unit.reach(index).possible & releases or releases))


def expanded(
    unit: CppUnit, index: int, definition: Definition, arguments: Sequence[Words] | None
) -> CppUnit | Refusal:
    """One step of the use at `index`. Without `arguments`, the parameters stay as they are."""
    outer = unit.headers
    if not isinstance(outer, _Scope):
        outer = _Scope(cache(partial(_afar, unit, index)), iter(range(_MOST_STEPS)))
    words = list(definition.body) if arguments is None else substituted(definition, arguments)
    if definition.parameters is None and arguments is not None:  # another name for a macro
        words += [b"(", *[word for part in arguments for word in (b",", *part)][1:], b")"]
    is_spent = next(outer.steps, None) is None
    if is_spent or len(outer.active) == _MOST_DEPTH or len(words) > _MOST_WORDS:
        return TOO_LARGE
    inner = replace(outer, active=outer.active | {decode(unit.tokens.word(index))})
    return CppUnit(b" ".join(words), unit.context, inner)


def _afar(unit: CppUnit, index: int, name: str) -> list[Definition]:
    return [old._replace(conditions=(), position=-1) for old in in_force(unit, name, index)]
