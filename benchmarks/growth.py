#!/usr/bin/env python3
"""CPU seconds as some inputs grow that are easy to make quadratic: growth.py [COMMAND...]"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import measured

os.environ["MIGRATE_NO_CACHE"] = "1"
MIGRATE = sys.argv[1:] or [sys.executable, "-m", "migrate"]
LITERAL = """load_inline("m{0}", '''
void f{0}(at::Tensor x) {{ AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "f", [&] {{}}); }}
''')
"""


def literals(folder: Path, count: int) -> float:
    calls = "".join(map(LITERAL.format, range(count)))
    (folder / "a.py").write_text(f"from torch.utils.cpp_extension import load_inline\n{calls}")
    return measured([*MIGRATE, "py", folder, "--check"]).cpu


def equal_baseline_entries(folder: Path, count: int) -> float:
    """The lines around each call change, so that no entry matches exactly."""
    source = folder / "a.py"
    source.write_text("import torch\n" + "torch._foreach_neg_(xs)\nold()\n" * count)
    subprocess.run([*MIGRATE, "check", folder, "--write-baseline", "-q"], check=True)
    source.write_text(source.read_text().replace("old", "new"))
    return measured([*MIGRATE, "check", folder]).cpu


def unclosed_dispatches(folder: Path, count: int) -> float:
    """All are on one line, and the cache is on."""
    (folder / "a.cpp").write_text("AT_DISPATCH_ALL_TYPES(" * count)
    with_cache = ["env", "-u", "MIGRATE_NO_CACHE", f"MIGRATE_CACHE_DIR={folder / 'cache'}"]
    return measured([*with_cache, *MIGRATE, "check", folder / "a.cpp"]).cpu


def local_imports(folder: Path, count: int) -> float:
    function = (
        "def f{0}():\n    from torch.cuda.amp import autocast\n    with autocast():\n        g()\n"
    )
    (folder / "a.py").write_text("".join(map(function.format, range(count))))
    return measured([*MIGRATE, "repair", folder, "--check"]).cpu


def notebook_cells(folder: Path, count: int) -> float:
    source = ["import torch\n", "%time f()\n", "torch.cholesky(a)\n"]
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": source}
    notebook = {"cells": [cell] * count, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    (folder / "a.ipynb").write_text(json.dumps(notebook, indent=1))
    return measured([*MIGRATE, "repair", folder, "--check"]).cpu


def installed_packages(folder: Path, count: int) -> float:
    """Each package imports the one before it, and the first needs TorchScript."""
    packages = folder / "site-packages"
    for number in range(count):
        about = packages / f"p{number}-1.dist-info"
        about.mkdir(parents=True)
        metadata = f"Name: p{number}\nVersion: 1\nRequires-Dist: torch\n"
        (about / "METADATA").write_text(metadata)
        (about / "RECORD").write_text(f"p{number}.py,,\n")
        code = f"import p{number - 1}" if number else "torch.jit.script(print)"
        (packages / f"p{number}.py").write_text(f"import torch\n{code}\n")
    return measured([*MIGRATE, "range", "--installed", packages]).cpu


def modules_under_a_run(folder: Path, count: int) -> float:
    """Each module has a removed method, on an object whose class only the run shows."""
    for number in range(count):
        (folder / f"m{number}.py").write_text("def factor(x):\n    return x.cholesky()\n")
    lines = ["import logging, torch", "class Own:", "    def cholesky(self): pass"]
    for number in range(count):
        lines.append(f"try: import m{number}; m{number}.factor(torch.eye(2))")
        lines.append("except RuntimeError: logging.exception('')")
    (folder / "main.py").write_text("\n".join(lines))
    command = shlex.join([sys.executable, str(folder / "main.py")])
    return measured([*MIGRATE, "repair", folder, "--unsafe-fixes", "--run", command]).cpu


CASES = {
    literals: (20, 80, 200, 800),
    equal_baseline_entries: (200, 2000, 8000),
    unclosed_dispatches: (8000, 50_000),
    local_imports: (50, 500, 2000),
    notebook_cells: (50, 500, 2000),
    installed_packages: (30, 300),
    modules_under_a_run: (30, 300),
}
for case, counts in CASES.items():
    for count in counts:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{case.__name__:24} {count:6,} {case(Path(scratch), count):7.2f} s", flush=True)
