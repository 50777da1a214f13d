"""Times the whole of `migrate check` beside its peers, by CPU time.

The peers are ty, ruff, torchfix and ast-grep on PATH; one that is missing is reported as not run.
ty sees this Python's packages, so install torch here. Every run is on a copy of the trees.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import peers
from measure import Command, Job, interleaved, measured

import migrate

MIGRATE = [sys.executable, "-m", "migrate"]
ONE_PROCESS = ["--jobs", "1"]
EXTRA_ROWS = 5000
Works = Iterator[tuple[str, dict[str, Job], int]]  # a title, the jobs, and a factor for the repeats


def whole_check(trees: list[Path], scratch: Path) -> Works:
    files = [path for tree in trees for path in sorted(tree.rglob("*.py"))]
    edited = next(path for path in files if b"\nimport torch\n" in path.read_bytes())
    check = [*MIGRATE, "check", *trees]

    def edit() -> None:
        with edited.open("a") as file:
            file.write("# edited\n")

    def empty_cache() -> None:
        shutil.rmtree(scratch / "cache", ignore_errors=True)

    jobs = {
        "ast.parse": Job(peers.parse_all(trees)),
        "cold check": Job(check, empty_cache),
        "cold, one process": Job([*check, *ONE_PROCESS], empty_cache),
        "one file changed": Job(check, edit),
        "ty": Job(peers.ty(trees, scratch)),
        "ruff": Job(peers.ruff(trees)),
        "TorchFix, one run": Job(["torchfix", *trees], is_slow=True),
    }
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    yield f"check on {len(files):,} Python files, {megabytes:.1f} MB", jobs, 1


def hook(trees: list[Path], scratch: Path) -> Works:
    files = (path for tree in trees for path in sorted(tree.rglob("*.py")))
    texts = {path: path.read_bytes() for path in files}
    without = [path for path, text in texts.items() if text and b"torch" not in text][:5]
    with_torch = [path for path, text in texts.items() if b"\nimport torch\n" in text][:5]
    jobs = {
        "import click": Job([sys.executable, "-c", "import click"]),
        "no torch in them": Job([*MIGRATE, "check", *without]),
        "torch, cached": Job([*MIGRATE, "check", *with_torch]),
        "torch, not cached": Job([*MIGRATE, "check", "--no-cache", *with_torch]),
    }
    yield "check on 5 files, as a hook runs it", jobs, 10


def growth(trees: list[Path], scratch: Path) -> Works:
    copies = [shutil.copytree(trees[0], scratch / "copies" / str(n), True) for n in range(10)]
    check = [*MIGRATE, "check", "--no-cache", *ONE_PROCESS]
    jobs = {"one copy": Job([*check, copies[0]]), "ten copies": Job([*check, *copies])}
    yield f"check on copies of {trees[0].name}", jobs, 1


def rows(trees: list[Path], scratch: Path) -> Works:
    def tool_with(count: int) -> Command:
        package = shutil.copytree(Path(migrate.__file__).parent, scratch / str(count) / "migrate")
        with (package / "rules" / "tables" / "removed-py.toml").open("a") as table:
            table.writelines(f'\n["nn.gone_{n}"]\nremoved = "2.0"\n' for n in range(count))
        return ["env", f"PYTHONPATH={package.parent}", *MIGRATE]

    check = ["check", "--no-cache", *ONE_PROCESS, *trees]
    jobs = {f"{n:,} more rows": Job([*tool_with(n), *check]) for n in (0, EXTRA_ROWS)}
    yield "check with a longer table of removed names", jobs, 1


def dispatches(trees: list[Path], scratch: Path) -> Works:
    options = ["--no-cache", "--select", "legacy-dispatch", "--format", "json"]
    ours, theirs = [*MIGRATE, "cpp", "--check", *options, *trees], peers.ast_grep(trees, scratch)
    yield "finding dispatches", {"migrate": Job(ours), "ast-grep": Job(theirs)}, 1
    if shutil.which("ast-grep"):
        compare_dispatches(json.loads(measured(ours).output), measured(theirs).output)


def compare_dispatches(report: dict, matches: bytes) -> None:
    """A faster search counts only if it finds as much."""
    skipped = {os.path.realpath(file["path"]) for file in report["skipped"]}
    ours = {(os.path.realpath(found["path"]), found["line"]) for found in report["findings"]}
    theirs = {place for place in peers.matched_lines(matches) if place[0] not in skipped}
    print(f"  ast-grep finds {len(theirs)} lines, and migrate those and {len(ours - theirs)} more")
    if missed := sorted(theirs - ours) or not theirs:
        sys.exit(f"except for: {missed}")


WORKS = {work.__name__: work for work in (whole_check, hook, growth, rows, dispatches)}


def report(title: str, jobs: dict[str, Job], repeats: int) -> None:
    """Each ratio is to the first job."""
    print(title, flush=True)
    present = {name: job for name, job in jobs.items() if shutil.which(job.command[0])}
    results = interleaved(present, repeats)
    first = next(iter(results.values())).cpu
    for name in jobs:
        if run := results.get(name):
            figures = f"{run.cpu:8.3f} s CPU {run.cpu / first:6.2f}x {run.megabytes:5.0f} MB"
        print(f"  {name:20}{figures if run else 'not run (not on PATH)'}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=WORKS)
    parser.add_argument("trees", type=Path, nargs="+", metavar="TREE")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        trees = [shutil.copytree(t, scratch / "trees" / t.name, True) for t in options.trees]
        # An install has its bytecode.
        for variable in ("PYTHONDONTWRITEBYTECODE", "MIGRATE_NO_CACHE"):
            os.environ.pop(variable, None)
        os.environ["MIGRATE_CACHE_DIR"] = str(scratch / "cache")
        os.chdir(scratch)
        for title, jobs, factor in WORKS[options.work](trees, scratch):
            report(title, jobs, options.repeats * factor)


if __name__ == "__main__":
    main()
