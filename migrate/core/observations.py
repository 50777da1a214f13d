"""What a run of the user's program showed of one file.

Its "original" is the file's code before any edit. Observations are tied to places in that, so they
hold however many rounds and passes have edited it since.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from migrate.core.edit import Edit, Span, Undo
from migrate.core.types import Type


class Expression(NamedTuple):
    """An expression of a file, named so that it can be found again after edits elsewhere."""

    scope: str  # the function that holds it, such as "Net.forward"; empty at the top level
    code: str  # as `ast.unparse` writes it
    statement: int | None = None  # where its statement starts in the original; None for any


class Failure(NamedTuple):
    """An exception that an expression raised, or a warning that torch gave for it."""

    kind: str  # the name of its class, such as "RuntimeError" or "FutureWarning"
    message: str  # with `_` for each number, and without printed tensors
    is_raised: bool = True  # False for a warning that was only shown


class FixPlace(NamedTuple):
    """What identifies a fix in every version of a file."""

    rule: str
    start: int  # of its finding, in the original


@dataclass(frozen=True)
class Observations:
    """For some expressions of a file, each type that they had and each way in which they failed."""

    types: Mapping[Expression, frozenset[Type]] = field(default_factory=dict)
    failures: Mapping[Expression, frozenset[Failure]] = field(default_factory=dict)
    taken_back: frozenset[FixPlace] = frozenset()  # the fixes that did not cure, or did harm
    on_trial: frozenset[Expression] = frozenset()  # a failing test wants their old results
    undos: tuple[Undo, ...] = ()  # one for each pass that led from the original to the text at hand

    @property
    def is_empty(self) -> bool:
        return not self.types and not self.failures and not self.on_trial and not self.taken_back

    def after(self, edits: Sequence[Edit]) -> "Observations":
        """Return the same observations, for the text that these sorted edits give."""
        return replace(self, undos=(*self.undos, Undo(edits)))

    def in_original(self, span: Span) -> Span:
        """Map a span of the text at hand to the original."""
        for undo in reversed(self.undos):
            span = undo(span)
        return span
