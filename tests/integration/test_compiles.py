"""The C++ cases, through the real compilers."""

import re
import subprocess

import pytest

from migrate.cpp.model.removed import QUALIFIED
from migrate.releases.tables import table
from migrate.verify.toolchain.cuda_toolkit import find_nvcc
from tests.support import CASES, case_index, outcome

pytestmark = pytest.mark.torch

MIGRATED = [
    name
    for name, case in case_index("legacy-dispatch").items()
    if case["rewrite"] and case.get("compiles", True) and name.endswith((".cpp", ".mu"))
]


@pytest.fixture
def gxx(precompiled, torch_include):
    def check_syntax(*arguments, text=None):
        command = ["g++", "-std=c++20", "-fsyntax-only", "-I", precompiled, "-I", torch_include]
        return subprocess.run([*command, "-x", "c++", *arguments], input=text, capture_output=True)

    return check_syntax


def test_the_precompiled_header_is_used_and_hides_no_missing_include(gxx):
    done = gxx("-H", "-", text=b"#include <ATen/Dispatch.h>\nusing at::kHalf;\nint a = AT_WRAP(1);")
    assert done.stderr.startswith(b"! ")  # how -H lists one
    assert (done.stderr.count(b" error: "), b"AT_WRAP" in done.stderr) == (1, True)


@pytest.mark.parametrize("name", MIGRATED)
def test_a_migration_compiles(gxx, name):
    done = gxx("-w", CASES / "legacy-dispatch" / "after" / name)
    assert done.returncode == 0, done.stderr[:2000]


@pytest.mark.parametrize("name", case_index("v2-lints"))
def test_an_error_does_not_compile_and_every_fix_does(gxx, name):
    before = (CASES / "v2-lints" / name).read_bytes()
    assert (gxx("-", text=before).returncode == 0) == case_index("v2-lints")[name]["compiles"]
    assert gxx("-", text=outcome(before, name, lint=True).data).returncode == 0


@pytest.mark.parametrize("name", case_index("old-extensions"))
def test_a_repair_compiles(gxx, name, torch_include, nvcc, tmp_path):
    source = CASES / "old-extensions" / "after" / name
    if name.endswith(".cu"):
        command = [nvcc, "-ptx", "-o", tmp_path / "a", "-std=c++20", "-w", "-I", torch_include]
        done = subprocess.run([*command, source], capture_output=True)
    else:
        done = gxx("-w", "-isystem", find_nvcc().home / "include", source)
    assert done.returncode == 0, done.stderr[:2000]


def failing_lines(done):
    """The numbers of the lines on which g++ or nvcc found an error."""
    return {
        int(number)
        for number in re.findall(rb"(?:<stdin>:|\.cu\()(\d+)\W+\d*\W*error", done.stderr)
    }


def test_what_the_table_takes_from_guts_is_gone_and_std_has_the_rest(gxx):
    rows = {name: row.new for name, row in QUALIFIED.items() if "::guts::" in name}
    names = [*rows, *filter(None, rows.values())]
    text = "".join(f"using {name};\n" for name in names)
    done = gxx(
        "-", text=f"#include <ATen/Dispatch.h>\n#include <c10/util/C++17.h>\n{text}".encode()
    )
    assert failing_lines(done) == set(range(3, 3 + len(rows)))


def test_nvcc_lacks_each_name_in_its_table_and_has_the_new_ones(nvcc, tmp_path):
    rows = table("removed-cuda")["names"]
    on_host = {name: row for name, row in rows.items() if not row.get("in_kernels")}
    names = [*on_host, *(row["new"] for row in on_host.values() if "new" in row)]
    uses = [
        f"using {name};" if "::" in name else f"static_assert(sizeof(&{name.replace('.', '::')}));"
        for name in names
    ]
    headers = ["#include <cub/cub.cuh>", "#include <thrust/functional.h>"]
    (tmp_path / "a.cu").write_text("\n".join([*headers, *uses]))
    done = subprocess.run([nvcc, "-ptx", "a.cu"], cwd=tmp_path, capture_output=True)
    assert failing_lines(done) == set(range(3, 3 + len(on_host)))
