"""What the engine needs to know of C++. Importing this loads no parser."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from migrate.core.edit import Span
from migrate.core.results import Limit, Survey
from migrate.project.context import Context
from migrate.project.language import Language

if TYPE_CHECKING:
    from migrate.cpp.model.unit import CppUnit

_TORCHS = (b"ATen/", b"AT_", b"c10", b"C10", b"caffe2", b"CAFFE", b"torch/", b"TORCH", b"TH")


def _parse(code: bytes, context: Context, cells: Sequence[Span] | None) -> "CppUnit":
    from migrate.cpp.model.unit import CppUnit

    return CppUnit(code, context)


def _survey(unit: "CppUnit") -> Survey:
    from migrate.cpp.dispatch.survey import survey

    return survey(unit)


def _limits(unit: "CppUnit") -> Iterator[Limit]:
    from migrate.cpp.model.uses import uses

    for use in uses(unit):
        if lacking := use.lacking & use.reach.certain:
            yield Limit(use.name, lacking, True, use.span)


# A project's own dispatch macro can have any name.
CPP = Language("cpp", _parse, _survey, surveyed=b"(", limits=_limits, limited=_TORCHS)
