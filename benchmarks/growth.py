#!/usr/bin/env python3
"""CPU seconds as some inputs grow that are easy to make quadratic: growth.py [COMMAND...]"""

import json
import os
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


CASES = {
    literals: (20, 80, 200, 800),
    equal_baseline_entries: (200, 2000, 8000),
    unclosed_dispatches: (8000, 50_000),
    local_imports: (50, 500, 2000),
    notebook_cells: (50, 500, 2000),
}
for case, counts in CASES.items():
    for count in counts:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{case.__name__:24} {count:6,} {case(Path(scratch), count):7.2f} s", flush=True)
