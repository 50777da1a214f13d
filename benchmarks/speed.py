"""Times migrate against its peers, and checks that it finds every call that they find.

Usage: python benchmarks/speed.py [--torch TREE] [--cpp TREE...] [--repeats N]

TREE of --torch is a copy of the `torch` package, outside any site-packages. The peers are ruff and
ast-grep on PATH. The status is 1 if a ratio is below what it must reach, or a call is missed.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import peers
from measure import Command, Measurement, interleaved

MIGRATE = Path(sys.executable).with_name("migrate")
JSON = ("--format", "json")
HOOK_FILES = ("linear.py", "conv.py", "fold.py", "dropout.py", "distance.py")


class Work(NamedTuple):
    title: str
    command: Command
    peers: dict[str, tuple[Command, float]]  # each with the least that its time over ours may be
    more_repeats: int = 1


def python_work(torch: Path, scratch: Path) -> Iterator[Work]:
    yield Work(
        "py --check --select private-foreach on torch",
        [MIGRATE, "py", "--check", "--select", "private-foreach", *JSON, torch],
        {
            "ruff": (peers.ruff(torch, scratch), 1),
            "ast-grep": (peers.ast_grep("python", [torch], scratch), 6),
        },
    )
    yield Work(
        "py --diff on torch/optim",
        [MIGRATE, "py", "--diff", "--unsafe-fixes", torch / "optim"],
        {"libcst codemod": (peers.plain_codemod(torch / "optim"), 20)},
    )
    yield Work(
        "the hook on 5 files without a hit",
        [MIGRATE, "fix", "--check", *(torch / "nn" / "modules" / each for each in HOOK_FILES)],
        {"import click": ([sys.executable, "-c", "import click"], 1 / 2)},
        more_repeats=10,
    )
    yield Work(
        "check on torch",
        [MIGRATE, "check", *JSON, torch],
        {"ast.parse": (peers.parse_all(torch), 1 / 3)},
    )


def cpp_work(trees: list[Path], scratch: Path) -> Iterator[Work]:
    yield Work(
        "cpp --check --select legacy-dispatch",
        [MIGRATE, "cpp", "--check", "--select", "legacy-dispatch", *JSON, *trees],
        {"ast-grep": (peers.ast_grep("cpp", trees, scratch), 4)},
    )


def run(work: Work, repeats: int) -> bool:
    print(work.title)
    present = {name: each for name, each in work.peers.items() if shutil.which(each[0][0])}
    for name in work.peers.keys() - present.keys():
        print(f"  {name}: not run (not on PATH)")
    commands = {"migrate": work.command} | {name: each[0] for name, each in present.items()}
    results = interleaved(commands, repeats * work.more_repeats)
    ours, passed = results["migrate"], True
    for name, each in results.items():
        line = f"  {name:15}{each.cpu:7.3f} s CPU{each.wall:8.3f} s wall{each.megabytes:6.0f} MB"
        if name in present:
            ratio, least = each.wall / ours.wall, present[name][1]
            agrees, remark = same_calls(name, ours, each)
            line += (
                f"  {times(ratio)} ({times(each.cpu / ours.cpu)} by CPU); must be {times(least)}"
            )
            line += remark
            passed &= agrees and ratio >= least
        print(line, flush=True)
    return passed


def times(ratio: float) -> str:
    return f"{ratio:.1f}x faster" if ratio >= 1 else f"{1 / ratio:.1f}x slower"


def same_calls(tool: str, ours: Measurement, theirs: Measurement) -> tuple[bool, str]:
    if tool == "libcst codemod":
        mine, other = (each.output.count(b"torch.foreach.") for each in (ours, theirs))
        return mine == other, f"\n    It rewrites {other} calls, and migrate {mine}."
    if tool not in ("ruff", "ast-grep"):
        return True, ""
    skipped = {os.path.realpath(each["path"]) for each in json.loads(ours.output)["skipped"]}
    mine, other = peers.places("migrate", ours.output), peers.places(tool, theirs.output)
    compared = {(path, line) for path, line in other if path not in skipped}
    missed = sorted(compared - mine)
    remark = (
        f"\n    It finds {len(compared)} lines in files that migrate does not skip; "
        f"migrate misses {len(missed)} of them, and finds {len(mine - other)} more."
    )
    return bool(compared) and not missed, remark + "".join(f"\n    {p}:{n}" for p, n in missed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--torch", type=Path, metavar="TREE")
    parser.add_argument("--cpp", type=Path, nargs="+", metavar="TREE")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    if not options.torch and not options.cpp:
        parser.error("give --torch, --cpp or both")
    with tempfile.TemporaryDirectory() as scratch:
        works = [
            *(python_work(options.torch, Path(scratch)) if options.torch else ()),
            *(cpp_work(options.cpp, Path(scratch)) if options.cpp else ()),
        ]
        return sum(not run(work, options.repeats) for work in works) > 0


if __name__ == "__main__":
    sys.exit(main())
