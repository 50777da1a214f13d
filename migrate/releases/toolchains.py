"""The C++ standard that each torch release needs, and the GPU targets that nvcc takes.

The facts are in rules/tables/build.toml. A GPU target is a number here, such as 61 for `sm_61`.
"""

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

NVCC: str = _TABLE["nvcc"]["version"]  # the major version of today's nvcc, such as "13"
WITH_NVCC = since(TorchVersion.parse(_TABLE["nvcc"]["first_torch"]))  # the releases built for it
OLDEST_GPU: int = _TABLE["nvcc"]["oldest"]  # the oldest target that it takes, such as 75
OLDEST_ENTRY = f"{OLDEST_GPU // 10}.{OLDEST_GPU % 10}"  # the same for TORCH_CUDA_ARCH_LIST: "7.5"
WITHOUT_OLD_GPUS = "nobody needs the GPUs named"  # the condition of a fix that drops a target

_GPU_IN_FLAG = re.compile(r"(?<![^\W_])(?:compute|sm|lto)_(\d{2,3})[af]?\b")  # sm_61, compute_90a
_GPU_NUMBER = re.compile(r"([0-9]{2,3})[af]?(?:-real|-virtual)?")  # 61, 90a-real
_GPU_VERSION = re.compile(r"(\d{1,2})\.(\d)[af]?(?:\(\d+\.\d\))?")  # 6.1, 9.0a, 2.1(2.0)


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

# The flag as GCC, nvcc or MSVC spell it: -std=gnu++17, --std=c++17, /std:c++17.
STANDARD_FLAG = re.compile(
    rf"(?:--?std[=:]|/std:)(?P<dialect>c|gnu)\+\+(?P<standard>{'|'.join(STANDARDS)})\b"
)


def standard_needed_by(release: TorchVersion) -> Standard:
    """Return the oldest standard under which the headers of `release` compile."""
    accepted = [standard for standard in STANDARDS.values() if release not in standard.rejecting]
    return min(accepted, key=lambda standard: standard.year)


def depends_on_the_build(name: str) -> bool:
    """Tell whether one build of a release may have this dotted Python name, and another lack it."""
    return f"{name}.".startswith(tuple(_TABLE["python"]["optional"]))


def is_refused(gpu: int) -> bool:
    """Tell whether today's nvcc refuses a GPU target."""
    return gpu < OLDEST_GPU or gpu in _TABLE["nvcc"]["refused"]


def gpu_refusal(gpu: int) -> str:
    """Say that nvcc refuses a target. All the old ones share one wording, so reports group them."""
    if gpu < OLDEST_GPU:
        return f"nvcc {NVCC} refuses GPU targets below sm_{OLDEST_GPU}"
    return f"nvcc {NVCC} refuses sm_{gpu}"


def gpus_in_flag(flag: str) -> list[int]:
    """Return the targets in an option of nvcc, such as `-gencode=arch=compute_61,code=sm_61`."""
    return [int(gpu) for gpu in _GPU_IN_FLAG.findall(flag)]


def gpus_in_number(entry: str) -> list[int]:
    """Return the one target in an entry such as `61` or CMake's `61-real`, or else none."""
    if number := _GPU_NUMBER.fullmatch(entry):
        return [int(number[1])]
    return []


def gpus_in_entry(entry: str) -> list[int]:
    """Return the targets in one entry of TORCH_CUDA_ARCH_LIST, such as `6.1+PTX` or `Pascal`."""
    name = entry.removesuffix("+PTX")
    if version := _GPU_VERSION.fullmatch(name):
        major, minor = version.groups()
        return [int(major + minor)]
    return list(_TABLE["architectures"].get(name, ()))
