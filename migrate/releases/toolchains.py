"""The C++ standard that each torch release needs, and the GPU targets that nvcc takes."""

import re
from typing import NamedTuple

from migrate.core.version import TorchVersion
from migrate.releases.sets import Releases, since
from migrate.releases.tables import table

_TABLE = table("build")
CXX, CUDA = (".cpp", ".cc", ".cxx", ".mm"), (".cu",)


class Standard(NamedTuple):
    """A C++ standard. Either release is None if no torch has come to it."""

    year: int  # such as 17; 3 for C++98 and C++03, so that years sort
    supplied: TorchVersion | None  # the first whose builders pass this standard, or a later one
    rejected: TorchVersion | None  # the first whose headers need a later one

    @property
    def rejecting(self) -> Releases:
        return since(self.rejected) if self.rejected else frozenset()


def _standard(year: int) -> Standard:
    def first(key: str, oldest_year: int) -> TorchVersion | None:
        rows = (row for name, row in _TABLE["standards"].items() if int(name) >= oldest_year)
        return min((TorchVersion.parse(row[key]) for row in rows if key in row), default=None)

    return Standard(year, first("supplied", year), first("required", year + 1))


STANDARDS = dict.fromkeys(("98", "03"), _standard(3)) | {
    spelling: _standard(int(year))
    for year, row in _TABLE["standards"].items()
    for spelling in (year, *row["also"])
}
"""By what follows `c++` in a flag."""

STANDARD_FLAG = re.compile(
    rf"(?:--?std[=:]|/std:)(?P<dialect>c|gnu)\+\+(?P<standard>{'|'.join(STANDARDS)})\b"
)
"""As GCC, nvcc or MSVC spell it."""

CMAKE_PASSES_STANDARD_ON = TorchVersion.parse(_TABLE["cmake"]["passes_standard_on"])
NVCC: str = _TABLE["nvcc"]["version"]
WITH_NVCC = since(TorchVersion.parse(_TABLE["nvcc"]["first_torch"]))
OLDEST_GPU: int = _TABLE["nvcc"]["oldest"]
OLDEST_ENTRY = f"{OLDEST_GPU // 10}.{OLDEST_GPU % 10}"
WITHOUT_OLD_GPUS = "nobody needs the GPUs named"


def standard_needed_by(release: TorchVersion) -> Standard:
    """The oldest standard that the headers of `release` take."""
    taken = (known for known in STANDARDS.values() if release not in known.rejecting)
    return min(taken, key=lambda standard: standard.year)


def depends_on_the_build(name: str) -> bool:
    """Whether one build of a release may have the Python name, and another lack it."""
    return f"{name}.".startswith(tuple(_TABLE["python"]["optional"]))


def gpu_refusal(gpu: int) -> str:
    """The same words for all the targets that are too old, so that reports group them."""
    refused = f"GPU targets below sm_{OLDEST_GPU}" if gpu < OLDEST_GPU else f"sm_{gpu}"
    return f"nvcc {NVCC} refuses {refused}"


def is_refused(gpu: int) -> bool:
    """Whether nvcc refuses a target, such as 61 for `sm_61`."""
    return gpu < OLDEST_GPU or gpu in _TABLE["nvcc"]["refused"]


def gpus_in_flag(flag: str) -> list[int]:
    """The targets in nvcc's options, such as `-gencode=arch=compute_61,code=sm_61`."""
    return [int(gpu) for gpu in re.findall(r"(?<![^\W_])(?:compute|sm|lto)_(\d{2,3})[af]?\b", flag)]


def gpus_in_number(entry: str) -> list[int]:
    """The target in an entry such as `61` or CMake's `61-real`."""
    number = re.fullmatch(r"([0-9]{2,3})[af]?(?:-real|-virtual)?", entry)
    return [int(number[1])] if number else []


def gpus_in_entry(entry: str) -> list[int]:
    """The targets in one entry of TORCH_CUDA_ARCH_LIST, such as `6.1+PTX` or `Pascal`."""
    name = entry.removesuffix("+PTX")
    if number := re.fullmatch(r"(\d{1,2})\.(\d)[af]?(?:\(\d+\.\d\))?", name):
        return [int(number[1] + number[2])]
    return list(_TABLE["architectures"].get(name, ()))
