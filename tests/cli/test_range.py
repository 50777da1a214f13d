"""`migrate range`, and its strip in the HTML report."""

import json

import pytest

SOURCES = {
    "norm.py": "import torch\n\n\ndef make():\n    return torch.nn.RMSNorm(1)\n",
    "load.py": "from torch.serialization import FILE_LIKE\n",
    "stats.cpp": "#include <ATen/DeviceAccelerator.h>\n",
}


def test_it_names_the_ends_and_judges_the_requirement(project):
    project.write(SOURCES | {"requirements.txt": "torch>=2.1\n"})
    result = project.run("range")
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [
        "Every unguarded use exists on torch 2.4 to 2.6.",
        "The oldest is 2.4, as torch 2.3 lacks:",
        "  torch.nn.RMSNorm  norm.py:5",
        "The newest is 2.6, as torch 2.7 lacks:",
        "  torch.serialization.FILE_LIKE  load.py:1",
        "Counting only import-time code and #include lines, the range is 2.3 to 2.6.",
        "requirements.txt declares torch>=2.1, which is false: "
        "a use fails on 2.1 to 2.3 and 2.7 to 2.16.",
        "This checks that names, keywords, headers and macros exist, not how they behave.",
        "Next, to mend what torch 2.16 lacks: migrate repair .",
    ]


def test_a_true_requirement_holds(project):
    project.write({"norm.py": SOURCES["norm.py"], "requirements.txt": "torch>=2.4\n"})
    report = json.loads(project.run("range", "--format", "json").stdout)
    assert (report["oldest"], report["newest"]) == ("2.4", None)
    assert [promise["holds"] for promise in report["declared"]] == [True]


@pytest.mark.parametrize(
    ("requirement", "verdict"),
    [("torch==2.5.1", "holds."), ("torch>=2.4,<2.9", "is false: a use fails on 2.7 to 2.8.")],
)
def test_a_requirement_answers_only_for_the_releases_that_it_allows(project, requirement, verdict):
    project.write(SOURCES | {"requirements.txt": requirement})
    assert f"declares {requirement}, which {verdict}\n" in project.run("range").stdout


def test_the_newest_unbroken_run_sets_the_ends(project):
    project.write({"a.py": "from torch.distributed.tensor.parallel import SequenceParallel\n"})
    report = json.loads(project.run("range", "--format", "json").stdout)
    assert report["oldest"] == "2.3"
    assert report["releases"][:2] == ["2.1", "2.3"]


def test_uses_that_conflict_are_named(project):
    project.write({"norm.py": SOURCES["norm.py"], "old.py": "from torch._six import inf\n"})
    result = project.run("range")
    assert result.exit_code == 1
    assert "No release from 1.0 to 2.16" in result.stdout
    assert "old.py:1" in result.stdout
    assert "norm.py:5" in result.stdout


def test_the_page_shows_what_each_release_lacks(project):
    project.write(SOURCES)
    page = project.run("check", "--format", "html").stdout
    assert "exists on torch 2.4 to 2.6" in page
    assert 'id="torch-2.7"' in page
    assert 'id="torch-2.5"' not in page
