"""Finding an extension's sources in its build file, and setting the target there."""

import pytest

from tests.stable.support import PORT, PORTABLE, TARGET

IMPORTS = """\
import glob, os, pathlib
from torch.utils.cpp_extension import CppExtension, CUDAExtension, load, load_inline
"""
FLAG = '"-DTORCH_TARGET_VERSION=0x020e000000000000"'
SOURCES = {"src/a.cpp": PORTABLE, "src/gpu/b.cu": PORTABLE}


def assert_all_ported(project):
    result = project.run(*PORT)
    assert result.exit_code == 0, result.output
    assert all("torch::stable::Tensor" in project.read(name) for name in SOURCES)


@pytest.mark.parametrize(
    "script",
    [
        'CUDAExtension("e", ["src/a.cpp", "src/gpu/b.cu"])',
        'CUDAExtension("e", glob.glob("src/*.cpp") + glob.glob("src/**/*.cu", recursive=True))',
        'here = os.path.dirname(os.path.abspath(__file__))\n'
        'CUDAExtension("e", [os.path.join(here, "src", n) for n in ["a.cpp", "gpu/b.cu"]])',
        'CUDAExtension("e", [str(p) for p in pathlib.Path("src").rglob("*.c*")])',
        'kind = CppExtension\nfiles = ["src/a.cpp"]\nif gpu:\n  kind = CUDAExtension\n'
        '  files += ["src/gpu/b.cu"]\nkind("e", files)',
        'def configure():\n'
        '  return CUDAExtension, ["src/%s.cpp" % "a", "src/{}/b.cu".format("gpu")]\n'
        'kind, files = configure()\nkind("e", files)',
        'def make(name, files):\n  return CUDAExtension(name, [f"src/{f}" for f in files])\n'
        'make("e", ["a.cpp"]), make("f", ["gpu/b.cu"])',
    ],
)  # fmt: skip
def test_the_sources_are_worked_out(project, script):
    project.write({"setup.py": IMPORTS + script + "\n", **SOURCES})
    assert_all_ported(project)
    assert project.read("setup.py").count(TARGET) == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('CUDAExtension("e", S)', f'CUDAExtension("e", S, define_macros=[{TARGET}])'),
        (
            'CUDAExtension(\n  "e",\n  S,  # all\n)',
            f'CUDAExtension(\n  "e",\n  S,  # all\n  define_macros=[{TARGET}],\n)',
        ),
        (
            'CUDAExtension("e", S, define_macros=[("A", None)])',
            f'CUDAExtension("e", S, define_macros=[("A", None), {TARGET}])',
        ),
        (
            'M = []\nCUDAExtension("e", S, define_macros=M)',
            f'M = []\nCUDAExtension("e", S, define_macros=M + [{TARGET}])',
        ),
        (
            'load("e", S, extra_cflags=["-O3"])',
            f'load("e", S, extra_cflags=["-O3", {FLAG}], extra_cuda_cflags=[{FLAG}])',
        ),
    ],
)
def test_the_target_reaches_both_compilers(project, old, new):
    head = IMPORTS + 'S = ["src/a.cpp", "src/gpu/b.cu"]\n'
    project.write({"setup.py": f"{head}{old}\n", **SOURCES})
    assert_all_ported(project)
    assert project.read("setup.py") == f"{head}{new}\n"


def test_the_target_is_set_in_cmake(project):
    head = "find_package(Torch REQUIRED)\nfile(GLOB GPU src/gpu/*.cu)\n"
    library = "add_library(e SHARED src/a.cpp ${GPU})\n"
    project.write({"CMakeLists.txt": head + library, **SOURCES})
    assert_all_ported(project)
    definition = "target_compile_definitions(e PRIVATE TORCH_TARGET_VERSION=0x020e000000000000)\n"
    assert project.read("CMakeLists.txt") == head + library + definition


def test_the_target_of_another_cmake_library_is_not_this_ones(project):
    other = "add_library(o o.cpp)\ntarget_compile_definitions(o PRIVATE TORCH_TARGET_VERSION=1)\n"
    library = "add_library(e SHARED src/a.cpp src/gpu/b.cu)\n"
    project.write({"CMakeLists.txt": other + library, "o.cpp": "int o;\n", **SOURCES})
    assert_all_ported(project)
    assert "(e PRIVATE TORCH_TARGET_VERSION=0x020e" in project.read("CMakeLists.txt")


STREAM = (
    "#include <c10/cuda/CUDAStream.h>\nvoid* f() { return c10::cuda::getCurrentCUDAStream(); }\n"
)
LINK = '["torch_cuda"] if torch.backends.cuda.is_built() else []'


@pytest.mark.parametrize(
    ("script", "state", "is_linked"),
    [
        ('import torch\nCppExtension("e", ["a.cpp"])', "ported", True),
        ('CppExtension("e", ["a.cpp"]), CppExtension("f", ["a.cpp"])', "ported", True),
        ('CUDAExtension("e", ["a.cpp"])', "ported", False),
        ('CUDAExtension("e", ["a.cpp"]) if gpu else CppExtension("e", ["a.cpp"])', "ported", False),
        ('CppExtension("e", ["a.cpp"], libraries=["torch_cuda"])', "ported", False),
        ('import torch\nCppExtension("e", ["a.cpp"], libraries=["m"])', "ported", True),
        ('load("e", ["a.cpp"])', "blocked", False),
    ],
)
def test_a_build_that_calls_cuda_links_its_library(project, script, state, is_linked):
    project.write({"setup.py": IMPORTS + script + "\n", "a.cpp": STREAM})
    (extension,) = project.report(*PORT)["extensions"]
    assert (extension["state"], LINK in project.read("setup.py")) == (state, is_linked)
    assert project.read("setup.py").count("import torch\n") == (is_linked or "import" in script)


def test_a_precompiled_header_of_aten_blocks_the_port(project):
    script = "add_library(e src/a.cpp)\ntarget_precompile_headers(e PRIVATE <torch/torch.h>)\n"
    project.write({"CMakeLists.txt": script, **SOURCES})
    (extension,) = project.report(*PORT)["extensions"]
    assert "precompiles a header of ATen's" in extension["blockers"][0]["message"]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ('CUDAExtension("e", ["src/a.cpp", *generate()])', "cannot be worked out"),
        ('CUDAExtension("e", ["src/a.cpp", "src/made.cu"])', "made.cu is not there"),
        ('CUDAExtension("e", ["src/a.cpp"], **options())', "pass them by name"),
        ('load_inline("e", "at::Tensor f();")', "load_inline is not ported"),
    ],
)
def test_a_build_that_is_not_understood_is_left(project, script, reason):
    project.write({"setup.py": IMPORTS + script + "\n", **SOURCES})
    (extension,) = project.report(*PORT)["extensions"]
    assert reason in extension["blockers"][0]["message"]
    assert project.read("src/a.cpp") == PORTABLE
