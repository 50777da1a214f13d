"""What `migrate verify` does on a GPU and on Windows, with stand-ins for both."""

import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from migrate.core.checks import Status
from migrate.core.errors import MissingToolError
from migrate.core.finding import Refusal
from migrate.verify.reference import builds, kernel_checks, stable_checks, workbench
from migrate.verify.reference.kernel_checks import KernelChecks
from migrate.verify.reference.program_checks import ProgramChecks
from migrate.verify.toolchain import compiler, cuda_toolkit
from migrate.verify.toolchain.child import ChildError
from migrate.verify.toolchain.torch_install import TorchInstall
from tests.support import FIXTURES

ARCHITECTURES = "compute_75\ncompute_90\ncompute_100\ncompute_110\ncompute_103\n"


@pytest.fixture
def fake_nvcc(tmp_path, monkeypatch):
    """Gives what it prints, by first argument."""
    outputs = {"--version": "release 13.0, V13.0.88", "--list-gpu-arch": ARCHITECTURES}
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "nvcc").touch(mode=0o755)
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    monkeypatch.setattr(cuda_toolkit, "output_of", lambda command: outputs.get(command[1], ""))
    return outputs


@pytest.mark.parametrize(
    ("gpu", "flag"),
    [(None, "sm_80"), (90, "sm_90"), (101, "compute_100"), (130, "compute_110")],
)
def test_an_unknown_gpu_gets_the_newest_ptx_that_it_can_run(fake_nvcc, gpu, flag):
    assert cuda_toolkit.find_cuda("13.2", gpu).flags[0] == f"-arch={flag}"


def test_a_gpu_that_nvcc_has_dropped_is_named(fake_nvcc):
    reason = "this GPU (sm_61) is too old for nvcc 13.0.88"
    assert cuda_toolkit.find_cuda("13.2", 61) == Refusal(reason)


def test_an_nvcc_that_lists_nothing_is_trusted(fake_nvcc):
    fake_nvcc["--list-gpu-arch"] = "nvcc fatal   : Unknown option '--list-gpu-arch'"
    assert cuda_toolkit.find_cuda("13.2", 86).flags[0] == "-arch=sm_86"


class Machine:
    """Stands in for the builder and the children."""

    def __init__(self):
        self.broken = None  # the file that does not build, or the device that crashes
        self.emulated = {"fill": "1"}
        self.had_gpu_alone = []
        self._gpu = threading.Lock()

    def build(self, source, cuda):
        if source.name == self.broken:
            raise ChildError("no build")
        source.with_suffix(".ptx").write_text(".entry fill")
        return source

    def call_in_torch(self, torch, module, device, **request):
        if device == self.broken:
            raise ChildError("killed")
        if device == "cuda":
            is_alone = self._gpu.acquire(blocking=False)
            self.had_gpu_alone.append(is_alone)
            time.sleep(0.05)  # for another child to come in
            if is_alone:
                self._gpu.release()
        results = self.emulated if device == "emulated" else {"fill": "1"}
        parts = ("results", "probes", "eager", "compiled", "regions", "control flow")
        counts = {"compared": 1, "gradients": 1, "opcheck": {"problems": {"fill": ""}}}
        return dict.fromkeys(parts, results) | counts | {"without_cuda": [], "disagreements": []}


@pytest.fixture
def machine(fake_nvcc, monkeypatch):
    machine = Machine()
    monkeypatch.setattr(workbench, "call_in_torch", machine.call_in_torch)
    monkeypatch.setattr(kernel_checks, "FormChecks", lambda *_: SimpleNamespace(checks=list))
    monkeypatch.setattr(kernel_checks, "StableChecks", lambda *_: SimpleNamespace(checks=list))
    return machine


@pytest.fixture
def checks_on(machine, tmp_path):
    def run(gpu, with_programs=False):
        folders = {side: tmp_path / side for side in workbench.SIDES}
        shutil.copytree(FIXTURES / "reference", folders["before"])
        with ThreadPoolExecutor(32) as pool:
            torch = TorchInstall("2.16.0", tmp_path)
            bench = workbench.Workbench(torch, folders, "auto", gpu, "13.2", pool)
            halves = [ProgramChecks(bench)] if with_programs else []
            halves.append(KernelChecks(bench, machine))
            return {check.name: check for half in halves for check in half.checks()}

    return run


def test_on_a_new_gpu_everything_runs_from_ptx_and_one_child_at_a_time(machine, checks_on):
    checks = checks_on(130, with_programs=True)
    assert {check.status for check in checks.values()} == {Status.PASSED}
    assert checks["CUDA compile"].detail == "to PTX for compute_110, as nvcc 13.0.88 lacks sm_130"
    assert machine.had_gpu_alone == [True] * 4


@pytest.mark.parametrize(("gpu", "status"), [(90, Status.PASSED), (None, Status.NOT_RUN)])
def test_the_port_runs_on_a_gpu_only_if_there_is_one(machine, checks_on, monkeypatch, gpu, status):
    monkeypatch.setattr(kernel_checks, "StableChecks", stable_checks.StableChecks)
    monkeypatch.setattr(stable_checks, "unstable_symbols", lambda *_: [])
    machine.broken = "nothing"
    checks = checks_on(gpu)
    assert checks["Stable ABI CUDA PTX"].status is Status.PASSED
    assert checks["Stable ABI on CUDA"].status is status
    assert machine.had_gpu_alone == ([True] * 3 if gpu else [])


def test_emulation_does_not_stand_for_a_gpu_run(machine, checks_on):
    checks = checks_on(None)
    assert checks["CUDA emulated"].detail.startswith("on the host, not a GPU")
    assert checks["CUDA run"][1:3] == (Status.NOT_RUN, "no GPU")
    assert machine.had_gpu_alone == []


@pytest.mark.parametrize(
    ("broken", "emulated", "statuses"),
    [
        (None, {"fill": "2"}, ["passed", "failed"]),  # the same bug on both sides
        (None, {}, ["failed", "failed"]),
        ("cuda_emulated.cpp", None, ["failed", "not run"]),
        ("emulated", None, ["failed", "not run"]),
        ("cpu.cpp", {"fill": "1"}, ["passed", "not run"]),
    ],
)
def test_what_goes_wrong_in_emulation_is_no_pass(machine, checks_on, broken, emulated, statuses):
    machine.broken = broken or "nothing"
    machine.emulated = emulated
    checks = checks_on(None)
    assert [check.status for name, check in checks.items() if "emulated" in name] == statuses


@pytest.fixture
def windows(monkeypatch):
    programs = {"c++", r"C:\llvm\clang++.exe", r"C:\Program Files\LLVM\clang++.exe"}
    for module in (compiler, builds):
        monkeypatch.setattr(module, "IS_WINDOWS", True)
    monkeypatch.setattr(
        shutil, "which", lambda name: name if name in {*programs, "ninja"} else None
    )
    monkeypatch.delenv("CXX", raising=False)


@pytest.mark.parametrize(
    ("value", "command"),
    [
        (r"C:\llvm\clang++.exe -IC:\sdk", [r"C:\llvm\clang++.exe", r"-IC:\sdk"]),
        (r"C:\Program Files\LLVM\clang++.exe", [r"C:\Program Files\LLVM\clang++.exe"]),
        (r'"C:\Program Files\LLVM\clang++.exe" -w', [r"C:\Program Files\LLVM\clang++.exe", "-w"]),
    ],
)
def test_cxx_keeps_its_backslashes_on_windows(windows, monkeypatch, value, command):
    monkeypatch.setenv("CXX", value)
    assert compiler.cpp_compiler() == command


def test_on_windows_torch_builds_with_cl_and_a_proof_needs_none(windows):
    assert compiler.cpp_compiler() == ["c++"]
    with pytest.raises(MissingToolError, match="cl was not found; open a Visual Studio prompt"):
        compiler.extension_compiler()


def test_an_extension_is_a_pyd_on_windows(windows, monkeypatch, tmp_path):
    def build(torch, module, environment, source, folder, **flags):
        return shutil.copy(source, Path(folder, "built.pyd"))

    monkeypatch.setenv("CXX", "c++")
    monkeypatch.setattr(builds, "call_in_torch", build)
    (tmp_path / "a.cpp").write_text("int a;")
    library = builds.Builder(TorchInstall("2.16.0", tmp_path), tmp_path).build(tmp_path / "a.cpp")
    assert (library.suffix, library.read_text()) == (".pyd", "int a;")
