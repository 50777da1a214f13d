"""The generated header, which is a stored format."""

import re

import pytest

from migrate.cpp.stable.porting.header import with_parts
from tests.stable.support import PORT, PORTABLE, SETUP, all_files
from tests.support import CASES

# As the first commit of format 1 wrote it. Never regenerate it.
FORMAT_1 = (CASES / "stable" / "format-1" / "stable_compat.h").read_bytes()


def labels(text):
    return re.findall(rb"^// \[(\w+)\]", text, re.MULTILINE)


def keeps_every_line(old, new):
    lines = iter(new.splitlines(keepends=True))
    return all(line in lines for line in old.splitlines(keepends=True))


def test_it_holds_only_what_is_used(project):
    project.write({"setup.py": SETUP, "ext.cpp": PORTABLE})
    project.run(*PORT)
    assert labels(project.read("stable_compat.h").encode()) == [b"checked_pointer", b"accessor"]


def test_a_macro_gets_its_own_header_which_older_stable_headers_do_not_bring(project):
    checked = PORTABLE + "void launched() { C10_CUDA_KERNEL_LAUNCH_CHECK(); }\n"
    project.write({"setup.py": SETUP.replace("CppExtension", "CUDAExtension"), "ext.cpp": checked})
    project.run(*PORT)
    assert "STD_CUDA_KERNEL_LAUNCH_CHECK();" in project.read("ext.cpp")
    assert "#include <torch/csrc/stable/macros.h>" in project.read("ext.cpp")


def test_there_is_none_if_torch_has_everything(port, project):
    port("int64_t rank(at::Tensor x) { return x.dim(); }\n")
    assert sorted(path.name for path in all_files(project)) == ["ext.cpp", "setup.py"]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_header_of_format_1_is_added_to(project, newline):
    old = FORMAT_1.replace(b"TensorAccessor expected", b"edited by hand").replace(b"\n", newline)
    code = PORTABLE + "int one(at::Tensor x) { return x.item<int>(); }\n"
    project.write({"setup.py": SETUP, "ext.cpp": code, "stable_compat.h": old})
    assert project.run(*PORT).exit_code == 0
    new = project.read("stable_compat.h").encode()
    assert keeps_every_line(old, new)
    assert sorted(labels(new)) == sorted([*labels(old), b"item"])
    assert new.count(b"\n") == new.count(newline)


def test_a_part_that_is_there_is_not_added_again():
    assert with_parts(FORMAT_1, ["accessor", "tensor_caster", "zeros"]) == FORMAT_1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FORMAT_1.replace(b"format 1", b"format 2"), "has format 2, which needs a newer migrate"),
        (b"#pragma once\n", "was not written by migrate"),
        (FORMAT_1.replace(b"HIDDEN_NAMESPACE_END", b""), "put it back"),
    ],
    ids=["newer", "foreign", "damaged"],
)
def test_a_header_that_cannot_be_added_to_stops_the_port(project, text, message):
    project.write({"setup.py": SETUP, "ext.cpp": PORTABLE, "stable_compat.h": text})
    before = all_files(project)
    result = project.run(*PORT)
    assert (result.exit_code, all_files(project)) == (2, before)
    assert message in " ".join(result.output.split())
