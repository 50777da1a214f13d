"""`migrate py --compat`, and moving on from the module."""

import shutil
import subprocess
import sys

import pytest

from migrate.core.errors import MigrateError
from migrate.py.model.compat_modules import foreach_ops_in
from migrate.run.files import disk
from tests.support import CASES, notebook

COMPAT = ("--compat", "pkg._torch_foreach")
MODULE = "pkg/_torch_foreach.py"
STEP = "import torch\n\n\ndef step(xs, foreach):\n    torch._foreach_mul_(xs, torch.ones(()))\n"


@pytest.fixture
def library(project):
    requirement = '[project]\ndependencies = ["torch>=2.2"]\n'
    project.write({"pyproject.toml": requirement, "pkg/__init__.py": "", "pkg/a.py": STEP})
    project.write({"main.py": "import pkg.a\nimport pkg.b\n"})  # so that neither is a script
    return project


def ops(project):
    return sorted(foreach_ops_in(project.read(MODULE).encode()))


def test_it_writes_just_the_ops_in_use_and_points_the_calls_at_them(library):
    result = library.run("py", ".", *COMPAT)
    assert result.stdout == (
        f"Rewrote 1 call in 1 file.\nWrote the compatibility module {MODULE}.\n"
        '  Commit it. For later runs, put compat = "pkg._torch_foreach" in [tool.migrate].\n'
    )
    assert library.read("pkg/a.py") == STEP.replace(
        "torch\n", "torch\n\nfrom pkg import _torch_foreach\n"
    ).replace("torch._foreach_", "_torch_foreach.")
    assert ops(library) == ["mul_"]
    assert library.run("check", *COMPAT).exit_code == 0
    assert library.run("py", MODULE, "--target-torch", "2.15", "--check").exit_code == 0


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "import torch|import extension|torch._foreach_neg_(x)",
            "import torch|import extension||from pkg import _torch_foreach|CALL",
        ),
        ("import torch|torch._foreach_neg_(x)", "from pkg import _torch_foreach|CALL"),
        (
            "import torch||from pkg.b import c|torch._foreach_neg_(x)|torch.ones",
            "import torch||from pkg import _torch_foreach|from pkg.b import c|CALL|torch.ones",
        ),
        (
            "import torch as th||from .b import c|th._foreach_neg_(x)|th.ones",
            "import torch as th||from . import _torch_foreach|from .b import c|CALL|th.ones",
        ),
        (
            "def f():|    import torch|    torch._foreach_neg_(x), torch.ones",
            "def f():|    import torch|    from pkg import _torch_foreach|    CALL, torch.ones",
        ),
        (
            "import torch; torch._foreach_neg_(x), torch.ones",
            "import torch; from pkg import _torch_foreach; CALL, torch.ones",
        ),
        (
            "def f():|    from torch import _foreach_neg_|    _foreach_neg_(x)",
            "def f():|    from pkg import _torch_foreach|    CALL",
        ),
        (
            "import torch|_torch_foreach = torch.ones|torch._foreach_neg_(x)",
            "import torch||from pkg import _torch_foreach as _torch_foreach2|"
            "_torch_foreach = torch.ones|_torch_foreach2.neg_(x)",
        ),
    ],
)
def test_where_the_import_goes(library, before, after):
    library.write({"pkg/a.py": before.replace("|", "\n") + "\n"})
    assert library.run("py", ".", *COMPAT).exit_code == 0
    expected = after.replace("|", "\n").replace("CALL", "_torch_foreach.neg_(x)")
    assert library.read("pkg/a.py") == expected + "\n"


@pytest.mark.parametrize("last", ["foreach", "_compat", "_torch_foreach"])
def test_with_a_floor_of_2_15_the_calls_move_on_and_the_module_can_go(library, last):
    library.write({"pkg/sub/__init__.py": "", "pkg/sub/b.py": "from ..c import d\n" + STEP})
    library.run("py", ".", "--compat", f"pkg.{last}")
    name = "_torch_foreach" if last == "foreach" else last
    assert f"    {name}.mul_(" in library.read("pkg/a.py")
    assert library.run("py", ".", "--check").exit_code == 0

    library.write({"pyproject.toml": '[project]\ndependencies = ["torch>=2.15"]\n'})
    first = library.run("py", "pkg/a.py").stdout
    assert f"pkg/{last}.py can go once it is not imported by pkg/sub/b.py." in first
    assert f"pkg/{last}.py is unused, and can go." in library.run("py", ".").stdout
    public = STEP.replace("_foreach_", "foreach.")
    assert library.read("pkg/a.py") == public
    assert library.read("pkg/sub/b.py") == "from ..c import d\n" + public


@pytest.mark.parametrize("name", ["a.py", "__init__.py"])
@pytest.mark.parametrize(
    "imports",
    [
        "import torch|",
        "import os||import torch||from .b import c|",
        "import torch|from torch import nn||from .b import c|",
        "try:|    import torch|except ImportError:|    torch = None|",
        "import pytest||torch = pytest.importorskip('torch')|",
    ],
)
def test_going_through_the_module_ends_where_a_direct_migration_does(library, name, imports):
    before = f"{imports}|torch._foreach_neg_(x)|".replace("|", "\n")
    library.write({f"pkg/{name}": before})
    library.run("py", ".", *COMPAT)
    assert "_torch_foreach.neg_" in library.read(f"pkg/{name}")
    assert "is unused, and can go" in library.run("py", ".", "--target-torch", "2.15").stdout
    assert library.read(f"pkg/{name}") == before.replace("_foreach_", "foreach.")


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("setup.py", STEP, "may not be importable"),
        ("run.py", STEP + "    sys.path.insert(0, 'src')\n", "may not be importable"),
        ("ops/norms.py", STEP, "could be circular"),
    ],
)
def test_a_file_that_cannot_import_the_package_stays(library, name, text, reason):
    library.write({"pkg/__init__.py": "from ops import norms\n", "ops/__init__.py": "", name: text})
    assert reason in library.run("py", ".", *COMPAT).stdout
    assert library.read(name) == text


@pytest.mark.parametrize(
    ("conftest", "is_moved"),
    [
        ("import pkg\n", True),
        ("from .config import NAMES\n", True),
        ("import os\n", False),
        ("def pytest_configure():\n    import pkg\n", False),
        ("from .reference import adam\nimport pkg\n", False),
    ],
)
def test_a_test_helper_moves_if_conftest_loads_the_package_first(library, conftest, is_moved):
    files = {"__init__": "", "conftest": conftest, "config": "from pkg.a import step as NAMES\n"}
    files |= {"reference/__init__": "", "reference/adam": STEP}
    library.write({f"tests/{name}.py": text for name, text in files.items()})
    library.run("py", ".", *COMPAT)
    assert ("_torch_foreach.mul_" in library.read("tests/reference/adam.py")) == is_moved


def test_a_script_that_imports_the_package_below_an_optional_import_moves(library):
    optional = "try:\n    import torchvision\nexcept ImportError:\n    pass\nimport pkg\n"
    library.write({"train.py": STEP.replace("\n", "\n" + optional, 1)})
    library.run("py", ".", *COMPAT)
    assert "_torch_foreach.mul_" in library.read("train.py")


@pytest.mark.parametrize(
    ("guard", "moved"),
    [
        ('hasattr(torch, "_foreach_rsqrt")', ["neg", "sqrt"]),
        ('torch.__version__ >= "2.8"', ["neg", "sqrt"]),
        ('hasattr(torch, "foreach")', []),
        ('torch.__version__ >= "2.15"', []),
    ],
)
def test_only_a_fallback_for_torch_foreach_itself_stays(library, guard, moved):
    branches = "    torch._foreach_neg(x)\nelse:\n    torch._foreach_sqrt(x)\n"
    library.write({"pkg/a.py": f"import torch\n\nif {guard}:\n{branches}"})
    library.run("py", ".", *COMPAT)
    assert ("torch._foreach_sqrt" in library.read("pkg/a.py")) == (not moved)
    assert not moved or ops(library) == moved


def test_with_a_floor_of_2_15_no_module_is_written(library):
    library.run("py", ".", *COMPAT, "--target-torch", "2.15")
    assert "torch.foreach.mul_" in library.read("pkg/a.py")
    assert not (library.root / MODULE).exists()


def test_running_again_adds_to_it_and_keeps_every_edit(library):
    stored = (CASES / "compat-1.py").read_bytes().replace(b"\n", b"\r\n")
    library.write({MODULE: stored, "migrate.toml": 'compat = "pkg._torch_foreach"\n'})
    library.write({"pkg/b.py": "import torch\ntorch._foreach_abs(torch._foreach_sqrt(x))\n"})
    assert "Added to the compatibility module" in library.run("fix", ".").stdout
    assert ops(library) == ["abs", "add_", "mul_", "norm", "sqrt"]
    remaining = iter(library.read(MODULE).encode().splitlines(True))
    assert all(line in remaining for line in stored.splitlines(True))
    assert library.read(MODULE).count("\n") == library.read(MODULE).count("\r\n")


def test_a_function_that_no_longer_prefers_the_public_one_is_not_moved_on(library):
    library.run("py", ".", *COMPAT)
    library.write({MODULE: library.read(MODULE).replace("@_prefer_public\n", "")})
    assert "can go once" in library.run("py", ".", "--target-torch", "2.15").stdout
    assert "_torch_foreach.mul_" in library.read("pkg/a.py")


def test_the_diff_holds_the_module_and_applies(library):
    shutil.copytree(library.root, library.root.parent / "copy")
    patch = library.run("py", ".", *COMPAT, "--diff").stdout_bytes
    assert not (library.root / MODULE).exists()
    library.run("py", ".", *COMPAT)
    subprocess.run(["git", "apply"], input=patch, cwd=library.root.parent / "copy", check=True)
    for name in (MODULE, "pkg/a.py"):
        assert (library.root.parent / "copy" / name).read_text() == library.read(name)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x = 1\n", "not a module that --compat wrote"),
        ("# torch-migrate compatibility module, format 2\n", "needs a newer migrate"),
    ],
)
def test_another_file_of_that_name_is_never_touched(library, text, cause):
    library.write({MODULE: text})
    result = library.run("py", ".", *COMPAT)
    assert (result.exit_code, library.read(MODULE), library.read("pkg/a.py")) == (2, text, STEP)
    assert cause in result.stderr


def test_no_caller_is_written_without_the_module(library, monkeypatch):
    def fail(path, data):
        raise MigrateError("cannot write: No space left on device")

    monkeypatch.setattr(disk, "create", fail)
    assert library.run("py", ".", *COMPAT).exit_code == 2
    assert library.read("pkg/a.py") == STEP


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("other._foreach", "no package other"),
        ("pkg/a.py", "is not a module"),
        ("pkg", "would hide"),
        ("pkg.__init__", "is taken"),
        ("math", "is taken"),
    ],
)
def test_a_bad_name(library, name, cause):
    result = library.run("py", ".", "--compat", name)
    assert (result.exit_code, library.read("pkg/a.py")) == (2, STEP)
    assert cause in result.stderr


def test_a_source_layout_with_tests_and_a_notebook(project):
    cells = notebook("import torch", "torch._foreach_neg_([torch.ones(1)])")
    project.write({"src/pkg/__init__.py": "", "tests/test_a.py": STEP, "demo.ipynb": cells})
    assert "this file can import pkg" in project.run("py", ".", *COMPAT).stdout
    assert project.read("tests/test_a.py") == STEP
    assert project.run("py", ".", *COMPAT, "--unsafe-fixes").exit_code == 0
    assert foreach_ops_in(project.read(f"src/{MODULE}").encode()) == {"mul_", "neg_"}
    assert '"import torch\\n\\nfrom pkg import _torch_foreach"' in project.read("demo.ipynb")


def test_a_filter_never_names_a_function_that_the_module_lacks(library):
    arguments = ("py", "-", "--stdin-filename", "pkg/a.py", *COMPAT)
    result = library.run(*arguments, input=STEP)
    assert (result.exit_code, result.stdout) == (2, STEP)
    library.run("py", ".", *COMPAT)
    assert library.run(*arguments, input=STEP).stdout == library.read("pkg/a.py")


MOVED = """\
import torch
from torch.cuda.amp.grad_scaler import _refresh_per_optimizer_state


@torch.jit.script
def step(xs, size):
    return torch._utils.is_compiling(), _refresh_per_optimizer_state()


def move(xs, size):
    torch._foreach_addcmul_(xs, xs, xs, value=size)
"""
RUN_MOVED = """\
import torch
from pkg import a
compiling, state = a.step([], 1)
assert not compiling and "stage" in state
for size in (torch.tensor(0.5), 0.5):
    xs = [torch.tensor([2.0])]
    a.move(xs, size)
    assert xs[0].item() == 4
"""


@pytest.mark.torch
def test_a_module_in_format_1_gains_twins_moved_names_and_script(library):
    stored = (CASES / "compat-1.py").read_text()
    library.write({MODULE: stored, "pkg/a.py": MOVED})
    assert library.run("py", ".", *COMPAT, "--unsafe-fixes").exit_code == 0  # for is_compiling
    assert "torch._" not in library.read("pkg/a.py")
    kept = iter(library.read(MODULE).splitlines())
    assert all(line in kept for line in stored.splitlines())
    subprocess.run([sys.executable, "-c", RUN_MOVED], check=True)


def test_a_twin_moves_on_to_torch_once_the_floor_has_it(library):
    library.write({"pkg/a.py": "import torch\n\nTRACING = torch._utils.is_compiling()\n"})
    library.run("py", ".", *COMPAT)
    assert "_torch_foreach.utils_is_compiling()" in library.read("pkg/a.py")
    library.run("py", ".", *COMPAT, "--target-torch", "2.3")
    assert library.read("pkg/a.py") == "import torch\n\nTRACING = torch.compiler.is_compiling()\n"


@pytest.mark.parametrize("commit", ["1370a15", "0e8fc78"])
def test_a_module_that_an_earlier_commit_wrote_is_added_to_and_then_outgrown(library, commit):
    stored = (CASES / "stored" / f"compat-{commit}.py").read_text() + "\n\nOURS = 1  # kept\n"
    caller = (CASES / "stored" / f"ops-{commit}.py").read_text()
    more = STEP + "    torch._dynamo.disable(step)\n    return torch._utils.is_compiling()\n"
    library.write({"pkg/_compat.py": stored, "pkg/ops.py": caller, "pkg/a.py": more})
    library.write({"pyproject.toml": '[project]\ndependencies = ["torch>=2.0"]\n'})
    assert library.report("fix", ".", "--compat", "pkg._compat")["errors"] == []

    updated = library.read("pkg/_compat.py")
    remaining = iter(updated.splitlines())
    assert all(line in remaining for line in stored.splitlines())  # each is there, and in order
    assert updated.count("def __getattr__(") == updated.count('_MOVED["utils_is_compiling"]') == 1
    assert "_compat.mul_(" in library.read("pkg/a.py")
    compile(updated, "_compat.py", "exec")

    assert library.report("py", ".", "--target-torch", "2.15")["errors"] == []
    assert "torch.foreach.lerp_(xs, ys, 0.5)" in library.read("pkg/ops.py")
    assert "_compat." not in library.read("pkg/a.py")
    assert library.read("pkg/_compat.py") == updated


@pytest.mark.parametrize(
    "files",
    [
        {"test_a.py": "from unittest import mock\nmock.patch('pkg._torch_foreach.mul_')\n"},
        {"shim.py": "import torch\ntorch.foreach.mul_ = print\n"},
    ],
)
def test_moving_on_is_unsafe_if_either_function_is_patched(library, files):
    library.run("py", ".", *COMPAT)
    library.write(files)
    (finding,) = library.report("py", "pkg", "--target-torch", "2.15")["findings"]
    assert (finding["rule"], finding["fix"]) == ("needless-compat", "unsafe")


@pytest.mark.parametrize(
    ("other", "written"),
    [
        ("from .a import step\n", "from . import _torch_foreach\n"),
        ("from .a import step\nimport pkg.a\n", "from pkg import _torch_foreach\n"),
    ],
)
def test_the_import_is_relative_in_a_package_that_never_names_itself(library, other, written):
    library.write({"pkg/b.py": other})
    library.run("py", ".", *COMPAT)
    assert written in library.read("pkg/a.py")


@pytest.mark.parametrize(
    ("code", "fix"),
    [
        ("def f(x): return x * 0.5\nfast = torch.jit.script(f)", "safe"),
        ("@torch.jit.script\ndef f(x, neg: bool):\n    return x.mul(torch.tanh(x) ** 2)", "safe"),
        ("class A: pass\nA = torch.jit.script(A)", "safe"),
        ("from pkg.a import step\nfast = torch.jit.script(step)", "unsafe"),
        ("net = torch.jit.script(torch.nn.Sequential(torch.nn.Linear(2, 2)))", "unsafe"),
        ("@torch.jit.script\ndef f(x, scale: float):\n    return x * scale", "unsafe"),
        ("@torch.jit.script\ndef f(x):\n    return x.shape", "unsafe"),
        ("@torch.jit.script\ndef f(x):\n    return x.chunk(2)", "unsafe"),
        ("@torch.jit.script\ndef f(x):\n    return x * round(2.5)", "unsafe"),
        ("@torch.jit.script\ndef f(x):\n    return -x\nclass A:\n    act = f", "unsafe"),
        ("def wrap(net):\n    return torch.jit.script(net)", "unsafe"),
        ("drop = Dropout()\nnet = torch.jit.script(torch.nn.Sequential(drop))", "unsafe"),
        ("@torch.jit.script\ndef f(sizes: list[int]):\n    sizes.append(1)", "unsafe"),
    ],
)
def test_script_is_safe_to_stand_in_for_only_if_python_means_the_same(library, code, fix):
    library.write({"pkg/b.py": f"import torch\n{code}\n"})
    (finding,) = library.report("repair", "pkg/b.py", "--check", *COMPAT)["findings"]
    assert finding["fix"] == fix


def test_the_module_does_not_hide_that_an_old_torch_lacks_an_op(library):
    library.write({"pyproject.toml": '[project]\ndependencies = ["torch>=2.0"]\n'})
    library.write({"pkg/a.py": "import torch\ndef f(xs):\n    return torch._foreach_sign(xs)\n"})
    before = library.run("range").stdout
    assert library.run("py", ".", "--compat", "pkg._compat").exit_code == 0
    assert "_compat.sign(xs)" in library.read("pkg/a.py")
    for said in (before, library.run("range").stdout):
        assert "The oldest is 2.1, as torch 2.0 lacks:\n  torch._foreach_sign" in said
