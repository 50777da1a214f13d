"""The compatibility module, under a type checker and the real torch."""

import shutil
import subprocess
import sys

import pytest

from migrate.py.compat.module import with_definitions
from migrate.releases.foreach import SIGNATURES
from tests.support import CASES, FIXTURES, ROOT

COMPAT = ("--compat", "pkg._torch_foreach")


@pytest.mark.torch
def test_the_module_passes_strict_mypy_and_ruff(tmp_path):
    path = tmp_path / "_torch_foreach.py"
    path.write_bytes(with_definitions(b"", SIGNATURES))
    for tool in (["mypy", "--strict"], ["ruff", "check"], ["ruff", "format", "--diff"]):
        command = [sys.executable, "-m", *tool, path.name]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.torch
@pytest.mark.parametrize("prelude", ["pass", "del torch.foreach"], ids=["public", "wrappers"])
def test_every_case_is_bit_equal_and_traces(project, prelude):
    # That case watches for the private function, so an unsafe fix does change its result.
    left_out = shutil.ignore_patterns("torch_function_mode.py")
    shutil.copytree(CASES / "private-foreach" / "before", "after", ignore=left_out)
    project.write({"after/traced.py": TRACED})
    every_op = (FIXTURES / "reference" / "programs" / "every_op.py").read_text()
    project.write({"after/every_op.py": every_op + EVERY_OP})
    shutil.copytree("after", "before")
    project.write({"pkg/__init__.py": ""})
    # Unsafe, as nothing shows that these scripts can import the package.
    options = ("--target-torch", "2.2", "--unsafe-fixes", "--verify")
    report = project.report("py", "after", *COMPAT, *options)
    assert report["errors"] == []
    assert report["verified"]["proved"] > 50

    oracle = (
        "from tests.oracles.same_result import main; raise SystemExit(main(['before', 'after']))"
    )
    # torch's compiler needs torch.foreach itself, so it is hidden only from the module.
    setup = f"import torch; public = torch.foreach; {prelude}; import pkg._torch_foreach"
    program = f"import sys; sys.path += ['.', {str(ROOT)!r}]; {setup}; torch.foreach = public"
    done = subprocess.run(
        [sys.executable, "-c", f"{program}; {oracle}"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


EVERY_OP = """

def run():
    groups = (one_operand, add_and_sub, mul_and_div, bounds, pointwise, others, read_on_the_host)
    a, b, c = ([torch.rand(2, 2) + 0.5 for _ in range(2)] for _ in range(3))
    return [group(a, b, c, torch.tensor(0.5)) for group in (*groups, promotion, untraceable)]
"""


TRACED = """\
import torch


def step(xs, ys):
    torch._foreach_add_(xs, ys, alpha=2)
    torch._foreach_addcmul_(xs, ys, ys, 0.5)
    return torch._foreach_norm(torch._foreach_add(xs, 1), 1)


def run():
    xs = [torch.randn(3), torch.randn(2)]
    return torch.compile(step, fullgraph=True, backend="aot_eager")(xs, [x * 2 for x in xs]), xs
"""
