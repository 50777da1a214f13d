"""Files that are written against TH or THC tensors. Each needs one port, so it gets one error."""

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
from migrate.cpp.repairs.gone import may_be_gone
from migrate.cpp.repairs.old_names import old_names

_ADVICE = "port the file by hand to at::Tensor and <torch/extension.h>"


class Port(NamedTuple):
    error: Finding
    is_on_include: bool  # else the file gets TH from another, and the error is on a name


def port(unit: CppUnit) -> Port | None:
    """The port that the file needs. A C file needs one for any use: nothing replaces TH in C."""
    # torch's builders compile a .c file as C++, and some projects rely on that.
    is_c = unit.context.path.suffix == ".c" and b"::" not in unit.tokens.words

    def removal(name: str) -> TorchVersion | None:
        if not name.startswith("TH"):
            return None
        is_in_c = is_c and (name in RENAMED or name == "THCState" or modern_equivalent(name))
        return TH_REMOVED if is_in_c or is_th_tensor(name) else None

    first = next((use for use in old_names(unit, removal) if use.level is Level.ERROR), None)
    if not (first or is_c):
        return None
    what = "the C interface of TH" if is_c else "the tensors of TH and THC"
    message = f"{what} went in torch {TH_REMOVED}; {_ADVICE}"
    for use in header_uses(unit, may_be_gone):
        if is_th_header(use.name) and use.level(unit.context.target) is Level.ERROR:
            return Port(Finding(use.span, message, None, Level.ERROR, "include"), True)
    if first is None:
        return None
    return Port(Finding(unit.tokens.span(first.token), message, None, Level.ERROR), False)
