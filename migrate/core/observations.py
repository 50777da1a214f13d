"""What a run of the user's program showed of one file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from migrate.core.types import Type


class Expression(NamedTuple):
    """An expression of a file, named so that it can be found again after edits elsewhere."""

    scope: str  # the function that holds it, such as "Net.forward"; empty at the top level
    code: str  # as `ast.unparse` writes it


class Failure(NamedTuple):
    """An exception that an expression raised, or a warning that torch gave for it."""

    kind: str  # the name of its class, such as "RuntimeError" or "FutureWarning"
    message: str


@dataclass(frozen=True)
class Observations:
    """For some expressions of a file, each type that they had and each way in which they failed."""

    types: Mapping[Expression, frozenset[Type]] = field(default_factory=dict)
    failures: Mapping[Expression, frozenset[Failure]] = field(default_factory=dict)
