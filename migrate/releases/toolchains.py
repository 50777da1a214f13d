"""The C++ standard that each torch release needs, from rules/tables/build.toml."""

import re
from typing import NamedTuple

from migrate.core.version import TorchVersion
from migrate.releases.sets import Releases, since
from migrate.releases.tables import table

_TABLE = table("build")

# The suffixes of the sources that each compiler gets.
CXX = (".cpp", ".cc", ".cxx", ".mm")
CUDA = (".cu",)

# From this release on, CMake's `torch` target passes its C++ standard on to whatever links it.
CMAKE_PASSES_STANDARD_ON = TorchVersion.parse(_TABLE["cmake"]["passes_standard_on"])

# A source that includes only the headers of the stable ABI compiles under this standard.
STABLE_STANDARD: int = _TABLE["stable_headers"]["standard"]


class Standard(NamedTuple):
    """A C++ standard, and the releases at which torch moved to it and past it."""

    year: int  # such as 17; it is 3 for both C++98 and C++03, so that years sort
    # The first release whose extension builders pass this standard or a later one, if any does.
    supplied: TorchVersion | None
    # The first release whose headers need a later standard, if any does.
    rejected: TorchVersion | None

    @property
    def rejecting(self) -> Releases:
        """Return the releases whose headers do not compile under this standard."""
        if self.rejected:
            return since(self.rejected)
        return frozenset()


def _first_release(column: str, from_year: int) -> TorchVersion | None:
    """Return the earliest release in a column of the table of standards, from that year on."""
    releases = []
    for year, row in _TABLE["standards"].items():
        if int(year) >= from_year and column in row:
            releases.append(TorchVersion.parse(row[column]))
    return min(releases, default=None)


def _standard_of(year: int) -> Standard:
    supplied = _first_release("supplied", from_year=year)
    rejected = _first_release("required", from_year=year + 1)
    return Standard(year, supplied, rejected)


def _standards_by_spelling() -> dict[str, Standard]:
    standards = {"98": _standard_of(3), "03": _standard_of(3)}
    for year, row in _TABLE["standards"].items():
        for spelling in [year, *row["also"]]:
            standards[spelling] = _standard_of(int(year))
    return standards


# Each standard by what follows `c++` in a flag, such as "17" or "1z".
STANDARDS = _standards_by_spelling()

# The flag as GCC, nvcc or MSVC spell it: -std=gnu++17, --std c++17, /std:c++17.
STANDARD_FLAG = re.compile(
    rf"(?:--?std[=: ]|/std:)(?P<dialect>c|gnu)\+\+(?P<standard>{'|'.join(STANDARDS)})\b"
)


def standard_needed_by(release: TorchVersion) -> Standard:
    """Return the oldest standard under which the headers of `release` compile."""
    accepted = [standard for standard in STANDARDS.values() if release not in standard.rejecting]
    return min(accepted, key=lambda standard: standard.year)


def standard_picked_by(release: TorchVersion) -> Standard:
    """Return the standard that the extension builders of `release` pass."""
    supplied = [each for each in STANDARDS.values() if each.supplied and each.supplied <= release]
    return max(supplied, key=lambda standard: standard.year)


def depends_on_the_build(name: str) -> bool:
    """Tell whether one build of a release may have this dotted Python name, and another lack it."""
    return f"{name}.".startswith(tuple(_TABLE["python"]["optional"]))
