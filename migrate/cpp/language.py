"""What the engine needs to know of C++.

Importing this loads no parser: each function imports what it needs when it is first called.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from migrate.core.edit import Span
from migrate.core.results import Limit, Survey
from migrate.project.context import Context
from migrate.project.language import Language

if TYPE_CHECKING:
    from migrate.cpp.model.unit import CppUnit

# Each header and each macro of torch's has one of these in its name.
_TORCH_MARKS = (b"ATen/", b"AT_", b"c10", b"C10", b"caffe2", b"CAFFE", b"torch/", b"TORCH", b"TH")
# A project's own dispatch macro can have any name, so any file with a call may hold a dispatch.
_DISPATCH_MARK = b"("


def _parse(code: bytes, context: Context, cells: Sequence[Span] | None) -> "CppUnit":
    """Lex a file. C++ has no `cells`: only a notebook does."""
    from migrate.cpp.model.unit import CppUnit

    return CppUnit(code, context)


def _survey(unit: "CppUnit") -> Survey:
    """List the file's dispatches, and count those that are migrated already."""
    from migrate.cpp.dispatch.survey import survey

    return survey(unit)


def _limits(unit: "CppUnit") -> Iterator[Limit]:
    """Yield each include and macro that surely keeps the file from building on some release."""
    from migrate.cpp.model.uses import all_uses

    for use in all_uses(unit):
        if lacking := use.lacking & use.reach.certain:
            # A failed build stops everything, as a failed import does in Python.
            yield Limit(use.name, lacking, is_at_import=True, span=use.span)


CPP = Language(
    "cpp", _parse, survey=_survey, surveyed=_DISPATCH_MARK, limits=_limits, limited=_TORCH_MARKS
)
