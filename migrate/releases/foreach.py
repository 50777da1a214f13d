"""The foreach functions and their parameters, from rules/tables/foreach.toml."""

from dataclasses import dataclass, field
from functools import cached_property

from migrate.core.version import TorchVersion
from migrate.releases.parameters import NOT_SIMPLE, Parameter, ParameterKind, Signature
from migrate.releases.tables import table

_TABLE = table("foreach")

PRIVATE_PREFIX = "_foreach_"
SINCE = TorchVersion.parse(_TABLE["since"])  # of torch.foreach
PRIVATE_ONLY = frozenset(_TABLE["private_only"])
PRIVATE_SINCE = {op: TorchVersion.parse(first) for op, first in _TABLE["private_since"].items()}
OPTIONS: dict[str, dict[str, str]] = _TABLE["options"]
PUBLIC_NAMES: dict[int, list[str]] = dict(enumerate(_TABLE["public_names"]))


@dataclass(frozen=True, eq=False)
class ForeachSignature:
    """The parameters of one op, private and public. The table's header describes the fields."""

    operands: list[list[str]] = field(default_factory=list)
    lists: list[int] = field(default_factory=list)
    options: list[list[str]] = field(default_factory=list)
    keyword_only: list[str] = field(default_factory=list)
    needs_number: dict[str, str] = field(default_factory=dict)
    needs_alpha: str | None = None

    @property
    def public_keywords(self) -> list[str]:
        """The options of the public function, which takes them all by keyword only."""
        return [*(names[0] for names in self.options), *self.keyword_only]

    @cached_property
    def private(self) -> Signature:
        """One signature for all the private function's overloads. Their names are its aliases."""
        parameters = []
        for first, *others in self.operands:
            parameters.append(Parameter(first, aliases=tuple(others)))
        for first, *others in self.options:
            parameters.append(Parameter(first, default=NOT_SIMPLE, aliases=tuple(others)))
        for name in self.keyword_only:
            parameters.append(Parameter(name, ParameterKind.KEYWORD_ONLY, NOT_SIMPLE))
        return Signature(tuple(parameters))


def _read_signatures() -> dict[str, ForeachSignature]:
    signatures = {}
    for row in _TABLE["signatures"]:
        fields = dict(row)
        for op in fields.pop("ops"):
            signatures[op] = ForeachSignature(**fields)
    return signatures


SIGNATURES = _read_signatures()
