"""`migrate stable --verify`."""

import subprocess

import pytest

from migrate.core.version import TorchVersion
from migrate.verify.proofs.stable_proof import unstable_symbols
from tests.stable.support import PORT, PORTABLE, SETUP, all_files
from tests.support import CASES

pytestmark = pytest.mark.torch


def test_the_cuda_and_python_recipes_compile(project, torch_include, nvcc):
    """USE_CUDA makes torch declare the functions that the generated header declares too."""
    setup = SETUP.replace('["ext.cpp"]', '["gpu.cu"], define_macros=[("USE_CUDA", None)]')
    project.write({"setup.py": setup, "gpu.cu": (CASES / "stable" / "gpu.cu").read_bytes()})
    report = project.report(
        "stable", "--unsafe-fixes", "--verify", "--torch-include", torch_include
    )
    assert report["errors"] == []
    assert [(one["state"], one["verified"]) for one in report["extensions"]] == [("ported", True)]


def test_a_port_that_does_not_compile_is_not_written(project, torch_include):
    project.write({"setup.py": SETUP, "ext.cpp": PORTABLE + "int x = undeclared;\n"})
    before = all_files(project)
    result = project.run(*PORT, "--verify", "--torch-include", torch_include)
    assert (result.exit_code, all_files(project)) == (2, before)
    assert "undeclared" in result.output


def test_a_cpp_symbol_and_a_newer_function_are_found(project):
    code = """
    namespace at { void sync(); struct Tensor; }
    void own(at::Tensor&);
    extern "C" void torch_tensor_to_pyobject(), aoti_torch_get_dim();
    void f(at::Tensor& x) { at::sync(); own(x); torch_tensor_to_pyobject(); aoti_torch_get_dim(); }
    """
    project.write({"a.cpp": code})
    subprocess.run(["g++", "-c", "a.cpp"], check=True)
    newer = "torch_tensor_to_pyobject, which is from torch 2.14"
    assert unstable_symbols([project.root / "a.o"], TorchVersion(2, 13)) == ["at::sync()", newer]
    assert unstable_symbols([project.root / "a.o"], TorchVersion(2, 14)) == ["at::sync()"]
