"""The GPU targets that nvcc takes, and what becomes of one that it refuses.

The facts are in rules/tables/build.toml. A GPU is a number here, such as 61 for `sm_61`. For each
target nvcc makes a *cubin*, which runs only within its major version, or *PTX*, which runs on every
later GPU too, or both. An *option* is the like of `-arch=sm_61`, and an *entry* is an item of a
list, such as `6.1+PTX` or `61-real`.
"""

import re
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from migrate.core.version import Target, TorchVersion
from migrate.releases.sets import EVERY, Releases, since
from migrate.releases.tables import table

_TABLE = table("build")

NVCC: str = _TABLE["nvcc"]["version"]  # the major version of today's nvcc, such as "13"
PTX = "+PTX"
# How many others, on each side, a target is compared with. To miss one only keeps a target more.
MOST_NEIGHBOURS = 30

_FUTURE_GPU = 990
_GPU_IN_FLAG = re.compile(r"(?<![^\W_])(?P<kind>compute|sm|lto)_(?P<gpu>[0-9]{2,3})[af]?\b")
_GPU_NUMBER = re.compile(r"(?P<gpu>[0-9]{2,3})[af]?(?P<only>-real|-virtual)?")  # 61, 90a-real
_GPU_VERSION = re.compile(r"([0-9]{1,2})\.([0-9])[af]?(?:\(\d+\.\d\))?")  # 6.1, 9.0a, 2.1(2.0)
_ONLY_A_CUBIN = re.compile(r"(?<=code=)sm_(\d+)$")
_CUDA_IN_VERSION = re.compile(r"\+cu(\d\d)\d\b")  # the 12 of torch==2.10.0+cu126


class Nvcc(NamedTuple):
    """One major version of nvcc, as a project meets it."""

    version: int
    releases: Releases  # those of torch with which the project may get it

    @property
    def oldest(self) -> int:
        """The oldest GPU that it takes."""
        oldest: int = _TABLE["nvcc"]["versions"][str(self.version)]["oldest"]
        return oldest

    @property
    def renamed(self) -> dict[int, int]:
        """The newer GPUs that it refuses, each with the number that it has for it."""
        renamed = _TABLE["nvcc"]["versions"][str(self.version)].get("renamed", {})
        return {int(old): new for old, new in renamed.items()}

    def refuses(self, gpu: int) -> bool:
        return gpu < self.oldest or gpu in self.renamed

    def successor(self, gpu: int) -> int:
        """Return the target to write for a GPU: itself, or the nearest one that this nvcc takes."""
        return self.renamed.get(gpu, max(gpu, self.oldest))

    def may_change(self, gpu: int) -> bool:
        """Tell whether a repair may take this target away, or put it in."""
        return self.refuses(gpu) or gpu == self.oldest or gpu in self.renamed.values()


class Code(NamedTuple):
    """What nvcc makes for one option or entry. It is empty for text that names no target."""

    gpus: tuple[int, ...] = ()  # all that are named
    cubins: tuple[int, ...] = ()
    ptx: tuple[int, ...] = ()

    def refused_by(self, nvcc: Nvcc) -> list[int]:
        return [gpu for gpu in self.gpus if nvcc.refuses(gpu)]

    def is_all_refused_by(self, nvcc: Nvcc) -> bool:
        return bool(self.gpus) and all(nvcc.refuses(gpu) for gpu in self.gpus)


class Repair(Enum):
    """What becomes of an option or an entry that nvcc refuses."""

    DROP = auto()
    RAISE = auto()  # a GPU that nvcc still takes ran on it, and would run on nothing else
    RAISE_WITH_PTX = auto()  # it is the last target, and must serve every GPU


def nvcc_for(target: Target) -> Nvcc:
    """Return today's nvcc, or the older one of a requirement such as `torch==2.10.0+cu126`.

    torch's builders refuse an nvcc of another major version than its own.
    """
    pinned = _CUDA_IN_VERSION.search(target.ceiling.statement) if target.ceiling else None
    if pinned and pinned[1] in _TABLE["nvcc"]["versions"]:
        return Nvcc(int(pinned[1]), EVERY)
    if pinned and int(pinned[1]) < int(NVCC):
        return Nvcc(int(NVCC), frozenset())
    return Nvcc(int(NVCC), since(TorchVersion.parse(_TABLE["nvcc"]["first_torch"])))


def repair_of(code: Code, before: Sequence[Code], after: Sequence[Code], nvcc: Nvcc) -> Repair:
    """Decide on a refused target, given those that surely go to nvcc `before` and `after` it.

    It can go if every GPU that nvcc takes, and that ran on it, runs on what stays. Of several that
    are refused, the last with PTX stays, or else the last of all.
    """
    staying = []
    for other in before:
        if not other.is_all_refused_by(nvcc) or (other.ptx and not code.ptx):
            staying.append(other)
    for other in after:
        if not other.is_all_refused_by(nvcc) or other.ptx or not code.ptx:
            staying.append(other)
    if not any(other.gpus for other in staying):
        return Repair.RAISE if code.ptx else Repair.RAISE_WITH_PTX
    unserved = _gpus_that_run(code, nvcc)
    for other in staying:
        unserved -= _gpus_that_run(other, nvcc)
    return Repair.RAISE if unserved else Repair.DROP


@cache
def _gpus_that_run(code: Code, nvcc: Nvcc) -> frozenset[int]:
    """Return the GPUs that nvcc takes on which some code runs."""
    older = [gpu for gpus in _TABLE["architectures"].values() for gpu in gpus]
    running = set()
    for gpu in (*older, *_TABLE["nvcc"]["gpus"], _FUTURE_GPU):
        runs_ptx = any(gpu >= ptx for ptx in code.ptx)
        runs_cubin = any(gpu >= cubin and gpu // 10 == cubin // 10 for cubin in code.cubins)
        if (runs_ptx or runs_cubin) and not nvcc.refuses(gpu):
            running.add(gpu)
    return frozenset(running)


def refusal(code: Code, nvcc: Nvcc, repair: Repair | None) -> str:
    """Say that nvcc refuses a target, and what to do. Without a `repair`, it may never get it.

    All the old targets share one wording, so that reports group them.
    """
    gpu = min(code.refused_by(nvcc))
    cause = f"nvcc {nvcc.version} refuses sm_{gpu}"
    if gpu < nvcc.oldest:
        cause = f"nvcc {nvcc.version} refuses GPU targets below sm_{nvcc.oldest}"
    if repair is None:
        return f"{cause}; keep this only for an older CUDA"
    advice = "drop this one"
    if repair is not Repair.DROP:
        advice = f"raise this one to sm_{nvcc.successor(gpu)}"
    previous = nvcc._replace(version=nvcc.version - 1)
    if nvcc.version == int(NVCC) and not previous.refuses(gpu):
        advice += f", or build with CUDA {previous.version} and a torch made for it"
    return f"{cause}; {advice}"


def condition_of_dropping(codes: Iterable[Code], nvcc: Nvcc) -> str:
    """Return the condition of the fix for these targets, which names the GPUs that lose support."""
    refused: set[int] = set()
    for code in codes:
        refused.update(code.refused_by(nvcc))
    names = " or ".join(f"sm_{gpu}" for gpu in sorted(refused))
    return f"nobody needs {names} GPUs"


# Reading and writing targets.


def gpus_in_flag(flag: str) -> list[int]:
    """Return the targets in an option of nvcc, such as `-gencode=arch=compute_61,code=sm_61`."""
    return [int(target["gpu"]) for target in _GPU_IN_FLAG.finditer(flag)]


def read_option(option: str) -> Code:
    """Read an option of nvcc, or only its value. A lone `-arch=sm_61` gives a cubin and PTX."""
    _, has_code, made = option.rpartition("code")
    cubins = []
    ptx = []
    for target in _GPU_IN_FLAG.finditer(made):
        if target["kind"] != "compute":
            cubins.append(int(target["gpu"]))
        if target["kind"] == "compute" or not has_code:
            ptx.append(int(target["gpu"]))
    return Code(tuple(gpus_in_flag(option)), tuple(cubins), tuple(ptx))


def read_number(entry: str) -> Code:
    """Read an entry as CMake does: `61` gives a cubin and PTX, and `61-real` only the cubin."""
    number = _GPU_NUMBER.fullmatch(entry)
    if number is None:
        return Code()
    gpus = (int(number["gpu"]),)
    cubins = () if number["only"] == "-virtual" else gpus
    ptx = () if number["only"] == "-real" else gpus
    return Code(gpus, cubins, ptx)


def read_entry(entry: str) -> Code:
    """Read one entry of TORCH_CUDA_ARCH_LIST, such as `6.1+PTX` or `Pascal`."""
    name = entry.removesuffix(PTX)
    has_ptx = entry.endswith(PTX)
    if version := _GPU_VERSION.fullmatch(name):
        gpus: tuple[int, ...] = (int("".join(version.groups())),)
    else:
        gpus = tuple(_TABLE["architectures"].get(name, ()))
        has_ptx = has_ptx or "+" not in name
    ptx = gpus[-1:] if has_ptx else ()
    return Code(gpus, cubins=gpus, ptx=ptx)


def raised_option(option: str, nvcc: Nvcc, repair: Repair) -> str:
    """Return an option with the nearest target that nvcc takes in place of each refused one."""

    def raised(target: re.Match[str]) -> str:
        gpu = int(target["gpu"])
        return f"{target['kind']}_{nvcc.successor(gpu)}" if nvcc.refuses(gpu) else target[0]

    option = _GPU_IN_FLAG.sub(raised, option)
    if repair is Repair.RAISE_WITH_PTX:
        return _ONLY_A_CUBIN.sub(r"[sm_\1,compute_\1]", option)
    return option


def raised_entry(entry: str, nvcc: Nvcc, repair: Repair) -> str:
    """Return what takes the place of a refused entry, in the format that it has."""
    if gpus_in_flag(entry):
        return raised_option(entry, nvcc, repair)
    if number := _GPU_NUMBER.fullmatch(entry):
        only = "" if repair is Repair.RAISE_WITH_PTX else number["only"] or ""
        return f"{nvcc.successor(int(number['gpu']))}{only}"
    code = read_entry(entry)
    major, minor = divmod(nvcc.successor(max(code.gpus)), 10)
    has_ptx = code.ptx or repair is Repair.RAISE_WITH_PTX
    suffix = PTX if has_ptx else ""
    return f"{major}.{minor}{suffix}"


def gpus_in_any_format(words: Iterable[str]) -> list[int]:
    """Return the targets that some words name, be they options, numbers or entries."""
    gpus: list[int] = []
    for word in words:
        gpus += gpus_in_flag(word) or read_entry(word).gpus or read_number(word).gpus
    return gpus


def without_targets(text: str) -> str:
    """Return a text without the like of `sm_61` and `compute_90a`."""
    return _GPU_IN_FLAG.sub("", text)
