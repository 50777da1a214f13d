import re
import subprocess

import pytest

from migrate.core.version import Target, TorchVersion
from migrate.releases import toolchains
from migrate.releases.hardware import gpus
from migrate.releases.sets import NEWEST
from migrate.releases.tables import table


@pytest.mark.parametrize(
    ("flag", "year", "supplied", "rejected"),
    [
        ("-std=c++98", 3, "1.0", "1.0"),
        ("-std=gnu++0x", 11, "1.0", "1.5"),
        ("/std:c++14", 14, "1.5", "2.1"),
        ("--std=c++1z", 17, "2.0", "2.14"),
        ("-std=c++20", 20, "2.12", "None"),
        ("-std=c++23", 23, "None", "None"),
    ],
)
def test_standards(flag, year, supplied, rejected):
    found = toolchains.STANDARDS[toolchains.STANDARD_FLAG.fullmatch(flag)["standard"]]
    assert (found.year, str(found.supplied), str(found.rejected)) == (year, supplied, rejected)


def test_the_standard_that_a_release_needs():
    releases = map(TorchVersion.parse, ["1.4", "2.0", "2.1", "2.13", "2.14"])
    years = [toolchains.standard_needed_by(release).year for release in releases]
    assert years == [11, 14, 17, 17, 20]


def test_targets_are_read_from_flags_and_lists():
    assert gpus.gpus_in_flag("-gencode=arch=compute_90a,code=[sm_100f,lto_61]") == [
        90,
        100,
        61,
    ]
    assert gpus.gpus_in_flag("-Dprism_60 -arch=native") == []
    entries = ["6.1+PTX", "10.0a", "Pascal", "Volta+Tegra", "native"]
    assert [list(gpus.read_entry(entry).gpus) for entry in entries] == [
        [61],
        [100],
        [60, 61],
        [72],
        [],
    ]


@pytest.mark.torch
def test_the_table_agrees_with_the_installed_torch(torch_include):
    builder = (torch_include.parent / "utils" / "cpp_extension.py").read_text()
    named = re.findall(r"\('([A-Z][\w+]+)', '(\d[\d.;+PTX]+)'\)", builder)
    assert table("build")["architectures"] == {
        name: [gpu for entry in entries.split(";") for gpu in gpus.read_entry(entry).gpus]
        for name, entries in named
    }
    assert all(bool(gpus.read_entry(name).ptx) == ("+PTX" in entries) for name, entries in named)
    needed = toolchains.standard_needed_by(NEWEST).year
    assert f"#error C++{needed} or later" in (torch_include / "ATen" / "ATen.h").read_text()


def test_nvcc_refuses_what_the_table_says(nvcc):
    listed = subprocess.check_output([nvcc, "--list-gpu-code"], text=True)
    taken = gpus.gpus_in_flag(listed)
    today = gpus.nvcc_for(Target())
    assert sorted(taken) == table("build")["nvcc"]["gpus"]
    assert min(taken) == today.oldest
    assert not any(map(today.refuses, taken))
    assert all(map(today.refuses, (35, 72, 101)))
