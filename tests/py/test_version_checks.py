"""Checks of the version that come out wrong. `V` is torch's version, and `|` a line break."""

from pathlib import Path

import pytest

from migrate.core.version import Bound, Target, TorchVersion
from tests.support import lines, outcome

PARTS = "major, minor = map(int, V.split('.')[:2])|"


def source(text):
    return lines(f"import torch|{text}".replace("V", "torch.__version__"))


def checked(text, floor=None, ceiling=None):
    ends = [
        end and Bound(TorchVersion.parse(end), end, Path("setup.py")) for end in (floor, ceiling)
    ]
    options = {"unsafe": True, "select": ["wrong-version-check"], "target": Target(*ends)}
    result = outcome(source(text), "a.py", **options)
    return [str(finding.level) for finding in result.if_written], result.data.decode()


@pytest.mark.parametrize(
    ("before", "after", "floor"),
    [
        ("a = int(V[2]) >= 3", 'a = V >= "1.3"', None),
        ("a = float(V[:3]) >= 2.2", 'a = V >= "2.2"', None),
        ("a = 2.2 <= float(V[:3])", 'a = V >= "2.2"', None),
        ("a = float(V[:3]) > 2.2", 'a = V >= "2.3"', None),
        ("a = float(V[:3]) <= 2.2", 'a = V < "2.3"', None),
        ("a = V[:3] < '1.6'", "a = V < '1.6'", "1.4"),
        ("a = str(V) >= '2.4'", "a = V >= '2.4'", None),
        ("a = V.split('.')[:2] >= ['2', '4']", "a = V >= '2.4'", None),
        (
            "v = V.split('.')|w = int(v[1])|a = w < 7",
            "v = V.split('.')|w = int(v[1])|a = V < '1.7'",
            "1.4",
        ),
        ("a = V >= '1.10'", "a = tuple(map(int, V.split('.')[:2])) >= (1, 10)", "1.7"),
        (PARTS + "a = major >= 1 and minor >= 8", PARTS + "a = major >= 1 and V >= '1.8'", "1.4"),
        (PARTS + "if major == 1 and minor >= 8: f()", PARTS + "if V >= '1.8': f()", None),
        ("a = V.startswith('2.1')", "a = V.startswith('2.1.')", None),
        ("a = V[:3] != '2.1'", "a = not V.startswith('2.1.')", None),
    ],
)
def test_a_misreading_becomes_what_was_meant(before, after, floor):
    assert checked(before, floor) == (["warning"], source(after))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("assert V.startswith('1.')|f()", "f()"),
        ("assert V[0] == '1', 'old'|f()", "f()"),
        ("if not V.startswith('0.4'):|    raise E|f()", "f()"),
        ("assert float(V[:3]) >= 2.2", 'assert V >= "2.2"'),
        ("a = tuple(map(int, V.split('.')))", "a = tuple(map(int, V.split('+')[0].split('.')))"),
        ("a = [int(n) for n in V.split('.')]", "a = [int(n) for n in V.split('+')[0].split('.')]"),
        ("v = V|a = int(v.split('.')[2])", "v = V.split('+')[0]|a = int(v.split('.')[2])"),
    ],
)
def test_what_stops_the_program_is_an_error(before, after):
    assert checked(before) == (["error"], source(after))


@pytest.mark.parametrize(
    "text",
    [
        "a = V >= '2.4'",
        "a = V > '1.6'",
        "a = V >= '1.6.3'",
        "a = V <= (2, 1, 1)",
        "a = '1.8' <= V < '2.0'",
        "a = V.startswith('1.')",
        "a = V.startswith('2.1.')",
        PARTS + "a = (major, minor) > (1, 8)",
        PARTS + "a = major > 1 or minor >= 8",
        PARTS + "a = minor < 8 and major == 1",
        PARTS + "a = major > 1 or (major == 1 and minor >= 8)",
        PARTS + "if major == 1:|    a = minor >= 8",
        PARTS + "if major == 1 and minor >= 8: f()|elif major > 1: f()",
        "a = int(V.split('.')[2].split('+')[0])",
        "try: a = int(V.split('.')[2])|except Exception: a = 0",
        "assert V >= '1.4'",
        "assert V >= '3.0'",
        "if old():|    pass|elif V < '2':|    assert V.startswith('1.')",
        "def f():|    if V >= '2': raise NotImplementedError",
        "if V >= '2': raise unittest.SkipTest",
        "a = float(numpy.__version__[:3]) >= 2.2",
    ],
)
def test_a_sound_check_stays(text):
    assert checked(text, floor="1.4") == ([], source(text))


def test_only_supported_releases_count():
    assert checked("a = float(V[:3]) >= 2.2|assert V < '2.10'", ceiling="2.9")[0] == []
    assert checked(PARTS + "a = minor >= 8")[0] == []
    assert checked(PARTS + "a = minor >= 8", floor="2.0")[0] == []


def test_a_module_that_only_an_old_torch_imports_may_assert_so(project):
    project.write({"old.py": source("assert V < '2'"), "a.py": source("if V < '2': import old")})
    assert project.report("check")["findings"] == []
    project.write({"b.py": "import old\n"})
    assert [finding["path"] for finding in project.report("check")["findings"]] == ["old.py"]


@pytest.mark.parametrize("only", [(), ("--select", "wrong-version-check")])
def test_repair_leaves_a_check_that_is_right_on_the_newest_torch(project, only):
    text = source("a = V >= '1.13'|b = float(V[:3]) >= 2.2")
    right = source("a = V >= '1.13'")
    project.write({"requirements.txt": "torch>=1.8\n", "a.py": text, "b.py": right})
    project.run("repair", "--unsafe-fixes", *only)
    assert project.read("a.py") == source("a = V >= '1.13'|b = V >= '2.2'")
    assert project.read("b.py") == right
    findings = project.report("check", *only)["findings"]
    assert [finding["path"] for finding in findings] == ["a.py", "b.py"]
    project.run("fix", ".", "--unsafe-fixes", *only)
    assert ">= (1, 13)" in project.read("b.py")
