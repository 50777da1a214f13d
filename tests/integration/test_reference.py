"""`migrate verify`. Most tests damage the migrated copy, and the right check must fail."""

import json
import os
import re
import shutil
import subprocess
import sys
from itertools import product

import pytest

from migrate.cpp.dispatch.rules import legacy_dispatch
from migrate.verify.reference import (
    form_checks,
    kernel_checks,
    migrated_copy,
    program_checks,
    stable_checks,
    workbench,
)
from migrate.verify.reference import run as reference_run
from migrate.verify.toolchain import child

# One process runs them all, so that they share their builds.
pytestmark = [pytest.mark.torch, pytest.mark.xdist_group("reference")]

EMULATED = {"CUDA emulated", "CUDA emulated against CPU"}
INDEX_CALL = re.compile(r"AT_DISPATCH_INDEX_TYPES\((.*?), \[&\] \{(.*?)\}\);", re.DOTALL)


@pytest.fixture(scope="module")
def build_cache(tmp_path_factory):
    """Empty at first, so that every test run really builds the reference library."""
    return tmp_path_factory.mktemp("builds")


@pytest.fixture(scope="module")
def call_once():
    """Runs a child only if no test has run it on the same code. A library's path is its hash."""
    answers = {}

    def call_in_torch(torch, module, **request):
        programs = sorted(request["folder"].glob("*.py")) if "folder" in request else []
        same_code = request | {"folder": [path.read_text() for path in programs]}
        key = repr((module, same_code, os.environ.get("CUDA_VISIBLE_DEVICES")))
        if key not in answers:
            answers[key] = child.call_in_torch(torch, module, **request)
        return answers[key]

    return call_in_torch


@pytest.fixture
def verify(project, build_cache, call_once, monkeypatch):
    for module in (workbench, reference_run):
        monkeypatch.setattr(module, "call_in_torch", call_once)

    def run(*options):
        result = project.run(
            "verify", "--python", sys.executable, "--cache-dir", build_cache, *options
        )
        statuses = dict(re.findall(r"^([\w +-]+): (passed|failed|not run)", result.stdout, re.M))
        failed = {name for name, status in statuses.items() if status == "failed"}
        assert result.exit_code == bool(failed), result.output
        return failed, result.stdout

    return run


@pytest.fixture
def damage(monkeypatch):
    def install(file, change):
        def migrate_and_damage(name, before, after, floor):
            check = migrated_copy.migrate_copy(name, before, after, floor)
            path = after / file
            if path.exists():
                assert change(path.read_text()) != path.read_text()
                path.write_text(change(path.read_text()))
            return check

        for module in (kernel_checks, program_checks):
            monkeypatch.setattr(module, "migrate_copy", migrate_and_damage)

    return install


def replacing(old, new):
    return lambda text: text.replace(old, new, 1)


def convert_index_types(text):
    """It compiles, because another index_t is in scope."""
    v2 = r"AT_DISPATCH_V2(\1, AT_WRAP([&] {\2}), at::kInt, at::kLong);"
    return "using index_t = long;\n" + INDEX_CALL.sub(v2, text)


@pytest.mark.parametrize(
    ("file", "change", "failed"),
    [
        ("cpu.cpp", replacing("      at::kBool,\n", ""), {"CPU run"}),
        (
            "probe.cpp",
            replacing("(AT_COMPLEX_TYPES))", "(AT_COMPLEX_TYPES), at::kUInt64)"),
            {"Dispatch macros"},
        ),
        (
            "cpu.cpp",
            replacing("(out, left, right)", "(out, left, left)"),
            {"CPU run", "CPU against torch"},
        ),
        ("cpu.cpp", convert_index_types, {"CPU run", "CPU opcheck"}),
        ("cpu.cpp", replacing("#include <torch/library.h>", "#error broken"), {"CPU compile"}),
    ],
    ids=["dropped dtype", "added dtype", "changed body", "converted INDEX_TYPES", "no build"],
)
def test_a_damaged_kernel_is_caught(verify, damage, file, change, failed):
    damage(file, change)
    assert verify("--only", "cpp", "--device", "cpu")[0] == failed


def test_damaged_forms_are_caught(verify, monkeypatch):
    """Both at once, to spare a build."""

    def damage_form(name, old, new):
        form = getattr(form_checks, name)
        monkeypatch.setattr(form_checks, name, lambda path: form(path).replace(old, new))

    damage_form("header_only_form", b"ScalarType::Half", b"ScalarType::BFloat16")
    damage_form("widened_form", b"double, float>", b"double, scalar_t>")
    failed, text = verify("--only", "cpp", "--device", "cpu")
    assert failed == {"Header-only form", "Added dtype"}
    assert "torch.bfloat16: " in text.partition("Added dtype")[2]


def test_a_damaged_port_is_caught(verify, monkeypatch):
    """It changes a result and calls into c10, at once to spare a build."""
    port_kernels = stable_checks.port_kernels

    def port_and_damage(folder):
        check = port_kernels(folder)
        text = (folder / "cpu.cpp").read_text().replace("(out, left, right)", "(out, left, left)")
        call = "namespace at { int get_num_threads(); }\nint threads = at::get_num_threads();\n"
        (folder / "cpu.cpp").write_text(text + call)
        return check

    monkeypatch.setattr(stable_checks, "port_kernels", port_and_damage)
    failed, text = verify("--only", "cpp", "--device", "cpu")
    assert failed == {"Stable ABI symbols", "Stable ABI on CPU"}
    assert "cpu.cpp needs at::get_num_threads()" in text


def test_a_damaged_cuda_kernel_is_caught_without_a_gpu(verify, damage, nvcc):
    damage("cuda.cu", replacing("at::kBool, at::kHalf, at::kBFloat16", "at::kBool, at::kHalf"))
    assert verify("--only", "cpp")[0] - {"CUDA run"} == {"CUDA PTX", *EMULATED}


@pytest.mark.parametrize(
    ("change", "sizes"),
    [
        (replacing("i += step", "i += step + 1"), {"a grid stride"}),
        (
            replacing("{blockIdx.x} * blockDim.x", "{blockIdx.x}"),
            {"several blocks", "a grid stride"},
        ),
    ],
    ids=["stride", "block"],
)
def test_an_indexing_bug_is_caught_without_nvcc(
    verify, damage, monkeypatch, tmp_path, change, sizes
):
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    damage("cuda.cu", change)
    failed, text = verify("--only", "cpp", "-v")
    assert failed == EMULATED
    caught = set(re.findall(r"(?m)^  after migration, (\w+), torch\.float32, (.+?): ", text))
    ops = ("fill", "multiply", "sum", "cast", "gather", "scale_each")
    assert {case for case in caught if case[1] != "more than one batch"} == set(product(ops, sizes))


@pytest.mark.parametrize(
    ("file", "change", "failed"),
    [
        (
            "training.py",
            replacing("lerp_(averages, grads,", "lerp_(grads, averages,"),
            {"Python regions"},
        ),
        ("every_op.py", replacing("add(counts, z, alpha=1)", "add(counts, z)"), set()),
    ],
    ids=["swapped lerp operands", "dropped alpha"],
)
def test_a_damaged_program_is_caught(verify, damage, file, change, failed):
    damage(file, change)
    assert verify("--only", "py", "--device", "cpu")[0] == {
        "Python eager",
        "Python compiled",
        *failed,
    }


def test_a_migration_that_does_nothing_does_not_pass(verify, monkeypatch):
    monkeypatch.setattr(legacy_dispatch, "find", lambda unit: [])
    failed, text = verify("--only", "cpp")
    assert failed == {"C++ migration"}
    assert "Checks: 0 passed, 1 failed, 20 not run." in text


def test_device_cuda_makes_a_missing_gpu_a_failure(verify, monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    failed, text = verify("--only", "cpp", "--device", "cuda")
    assert failed == {"CUDA compile", "CUDA run", "Stable ABI on CUDA"}
    assert "CUDA run: failed (no GPU)" in text


@pytest.mark.gpu
def test_everything_runs_on_a_gpu(verify):
    import torch

    if not torch.cuda.is_available():
        pytest.skip("no GPU")
    assert "Checks: 27 passed, 0 failed, 0 not run." in verify("--device", "cuda")[1]


@pytest.mark.parametrize(
    ("missing", "advice"), [("c++", "install g++ or clang++"), ("ninja", "pip install ninja")]
)
def test_a_missing_tool_gets_one_line(project, monkeypatch, missing, advice):
    which = shutil.which
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.setattr(
        shutil, "which", lambda name, **how: None if name == missing else which(name, **how)
    )
    result = project.run("verify", "--python", sys.executable)
    (line,) = result.output.splitlines()
    assert (result.exit_code, advice in line) == (2, True)


def test_verify_passes_from_an_installed_wheel(
    wheel, install, tmp_path, build_cache, nvcc, monkeypatch
):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    options = ["--python", sys.executable, "--cache-dir", build_cache, "--report", "json=out.json"]
    command = [install("wheel", wheel) / "migrate", "verify", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

    report = json.loads((tmp_path / "out.json").read_text())
    not_passed = {check["detail"] for check in report["checks"] if check["status"] != "passed"}
    assert not_passed <= {"no GPU"}
    assert report["summary"]["passed"] == (22 if not_passed else 27)
    assert "\nCUDA compile: passed\n" in done.stdout
    assert "\nCUDA emulated: passed (on the host, not a GPU: " in done.stdout
    assert ("\nCUDA run: not run (no GPU)\n" in done.stdout) == bool(not_passed)
