"""The releases that CI, scripts and CMake name."""

import random

import pytest

from migrate.requirements import ci_formats, libtorch_formats

WORKFLOW = """
env:
  VISION: "0.15.2"
jobs:
  test:
    container: pytorch/pytorch:2.2.0-cuda12.1-cudnn8-devel
    strategy:
      matrix:
        torch: [1.10, nightly]
        include:
          - torch: 2.4.1
    steps:
      - run: |
          pip install -r requirements.txt torch==${{ matrix.torch }}
          pip install torchvision==$VISION torchaudio==${{ inputs.audio }}
"""
TOX = (
    "[testenv]\ndeps = torch>=2.1\n  py39-{a,b}: torch==1.13.1\ncommands = pip install torch==2.3\n"
)
SCRIPT = (
    "# pip install torch==1.4\npip install torch==1.13.1+cu117\nunzip libtorch-macos-2.1.0.zip\n"
)
CMAKE = "find_package(Torch 1.13 REQUIRED)\n# libtorch-shared-with-deps-1.4.0.zip\n"
SAMPLES = [
    (ci_formats.read_workflow, WORKFLOW, {"1.10", "2.0", "2.2", "2.4"}),
    (ci_formats.read_tox_ini, TOX, {"1.13", "2.1", "2.3"}),
    (ci_formats.read_shell_script, SCRIPT, {"1.13", "2.1"}),
    (libtorch_formats.read_cmake_lists, CMAKE, {"1.13"}),
]
IDS = ["workflow", "tox", "script", "cmake"]


@pytest.mark.parametrize(("reader", "text", "releases"), SAMPLES, ids=IDS)
def test_each_release_is_read(reader, text, releases):
    assert {str(statement.constraint.lowest) for statement in reader(text)} == releases


@pytest.mark.parametrize(("reader", "text"), [sample[:2] for sample in SAMPLES], ids=IDS)
def test_a_damaged_file_gives_only_versions_that_are_not_edited(reader, text):
    chance = random.Random(1)
    for _ in range(150):
        start = chance.randrange(len(text))
        damaged = (
            text[:start] + chance.choice("\n\"'[{$:*&\\ ") + text[start + chance.randrange(9) :]
        )
        for statement in reader(damaged):
            assert statement.constraint.lowest
            assert not statement.constraint.written
