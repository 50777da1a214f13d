"""What a use of one of the project's own macros expands to.

A use is expanded one step at a time. Each step gives a `CppUnit`, which can be read like a file.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from migrate.core.finding import Refusal
from migrate.cpp.model.conditions import candidate_definitions
from migrate.cpp.model.headers import Headers
from migrate.cpp.model.reach import reach_at
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.definitions import Definition, substituted
from migrate.cpp.syntax.directives import NO_POSITION
from migrate.cpp.syntax.words import Words, comma_separated
from migrate.project.unit import per_unit
from migrate.releases.reach import supported

_TOO_LARGE = Refusal("the macro expands further than any real one does")
_MOST_STEPS = 500
_MOST_DEPTH = 40
_MOST_WORDS = 100_000


@dataclass
class _OutermostUse:
    """The use in a real file that an expansion started from. All of its steps share this."""

    unit: CppUnit
    index: int
    steps_taken: int = 0


@dataclass(frozen=True, eq=False)
class _MacrosAtUse(Headers):
    """The "headers" of an expansion, which supply the macros in force at the outermost use."""

    use: _OutermostUse
    expanding: frozenset[str] = frozenset()  # these are hidden, as no macro expands within itself

    def definitions(self, name: str) -> Sequence[Definition]:
        if name in self.expanding:
            return ()
        return _definitions_for_expansion(self.use.unit, name, self.use.index)

    def may_define(self, names: Collection[str]) -> set[str]:
        return {name for name in names if self.definitions(name)}


def definitions_in_force(unit: CppUnit, name: str, index: int) -> list[Definition]:
    """Return the #defines of `name` that may hold at a token, on the newest torch to compile it."""
    if isinstance(unit.headers, _MacrosAtUse):
        return list(unit.headers.definitions(name))
    releases = supported(unit.context.target)
    reaching = reach_at(unit, index).possible & releases
    newest = max(reaching or releases)

    # Under `#ifdef A`, a definition in the #else of another `#ifdef A` cannot hold, unless the
    # file itself defines or undefines A.
    ruled_out = set()
    for condition in unit.directives.conditions_at(index):
        if unit.directives.defined_names.isdisjoint(condition.test):
            ruled_out.add(condition.opposite().without_position())

    definitions = []
    for definition in candidate_definitions(unit, name, index, newest):
        conditions = [condition.without_position() for condition in definition.conditions]
        if not definition.is_undef and ruled_out.isdisjoint(conditions):
            definitions.append(definition)
    return definitions


def expand_once(
    unit: CppUnit, index: int, definition: Definition, arguments: Sequence[Words] | None
) -> CppUnit | Refusal:
    """Expand the macro that is used at a token by one step, or refuse if it has grown too large.

    With None for `arguments`, the parameters stay as they are.
    """
    macros = unit.headers
    if not isinstance(macros, _MacrosAtUse):
        macros = _MacrosAtUse(_OutermostUse(unit, index))
    macros.use.steps_taken += 1
    if macros.use.steps_taken > _MOST_STEPS or len(macros.expanding) == _MOST_DEPTH:
        return _TOO_LARGE
    words = _replacement(definition, arguments)
    if len(words) > _MOST_WORDS:
        return _TOO_LARGE
    inner_macros = replace(macros, expanding=macros.expanding | {unit.tokens.name(index)})
    return CppUnit(b" ".join(words), unit.context, inner_macros)


def _replacement(definition: Definition, arguments: Sequence[Words] | None) -> list[bytes]:
    """Return the words that take the place of a macro's name and its arguments."""
    if arguments is None:
        return list(definition.body)
    words = substituted(definition, arguments)
    if definition.parameters is None:  # another name for a macro, which gets the arguments
        words += [b"(", *comma_separated(arguments), b")"]
    return words


@per_unit
def _definitions_for_expansion(unit: CppUnit, name: str, index: int) -> list[Definition]:
    """Return the #defines in force at a token, without the conditions that are now settled."""
    definitions = definitions_in_force(unit, name, index)
    return [definition._replace(conditions=(), position=NO_POSITION) for definition in definitions]
