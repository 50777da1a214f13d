"""Files that are written against the tensors of TH or THC, torch's old C libraries.

No edit of single names can mend such a file: a person must *port* it. So it gets one error, and the
rules for TH's names and headers keep quiet about it.
"""

from typing import NamedTuple

from migrate.core.finding import Finding, Level
from migrate.core.version import TorchVersion
from migrate.cpp.model.removed import (
    RENAMED,
    TH_REMOVED,
    is_th_header,
    is_th_tensor,
    modern_equivalent,
)
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.model.uses import header_uses
from migrate.cpp.repairs.availability import may_be_gone
from migrate.cpp.repairs.old_names import old_names
from migrate.project.unit import per_unit

_ADVICE = "port the file by hand to at::Tensor and <torch/extension.h>"


class Port(NamedTuple):
    """The one error of a file that needs a port."""

    error: Finding
    is_on_include: bool  # else the file gets TH through another, and the error is on a name


@per_unit
def needed_port(unit: CppUnit) -> Port | None:
    """Return the error that asks for a port, or None if the file needs none.

    A C file needs one for any use of TH, as nothing replaces TH in C.
    """
    # torch's builders compile a .c file as C++, and some projects rely on that.
    is_c = unit.context.path.suffix == ".c" and b"::" not in unit.tokens.words
    first_use = _first_unportable_use(unit, is_c=is_c)
    if first_use is None and not is_c:
        return None

    what = "the C interface of TH" if is_c else "the tensors of TH and THC"
    message = f"{what} went in torch {TH_REMOVED}; {_ADVICE}"
    for include in header_uses(unit, may_be_gone):
        if is_th_header(include.name) and include.level(unit.context.target) is Level.ERROR:
            error = Finding(include.span, message, level=Level.ERROR, subject="include")
            return Port(error, is_on_include=True)
    if first_use is None:
        return None
    error = Finding(unit.tokens.span(first_use), message, level=Level.ERROR)
    return Port(error, is_on_include=False)


def _first_unportable_use(unit: CppUnit, *, is_c: bool) -> int | None:
    """Return the first token that surely fails and is a TH tensor, or in C, any name of TH's."""

    def removed_in(name: str) -> TorchVersion | None:
        """Return the release that removed a name of TH, or None if it is no such name."""
        if not name.startswith("TH"):
            return None
        if is_th_tensor(name):
            return TH_REMOVED
        if is_c and (name in RENAMED or name == "THCState" or modern_equivalent(name)):
            return TH_REMOVED
        return None

    for use in old_names(unit, removed_in):
        if use.level is Level.ERROR:
            return use.token
    return None
