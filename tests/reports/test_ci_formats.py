import json
import os
import re
from urllib.parse import unquote_to_bytes
from xml.etree import ElementTree

import pytest

from migrate.core.settings import FORMATS
from migrate.reports.formats import sarif
from tests.support import HOSTILE_NAMES, HOSTILE_SOURCE, LEGACY, PRIVATE


@pytest.fixture
def mixed(project, monkeypatch):
    """One finding of each level and a broken file, checked from a subfolder."""
    misuse = "'é', torch.foreach.neg([])\nf = torch._foreach_abs\n"
    project.write({"src/a b.py": PRIVATE + misuse, "src/bad.py": PRIVATE + "("})
    monkeypatch.chdir("src")
    return project


@pytest.fixture
def hostile(project):
    project.write(dict.fromkeys(HOSTILE_NAMES, HOSTILE_SOURCE))
    return lambda name: project.run("check", "--format", name).stdout


def test_sarif(mixed):
    (run,) = json.loads(mixed.run("check", "--format", "sarif").stdout)["runs"]
    assert [result["level"] for result in run["results"]] == ["error", "warning", "note"]
    first = run["results"][0]
    assert run["tool"]["driver"]["rules"][first["ruleIndex"]]["id"] == first["ruleId"]
    assert first["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "src/a%20b.py"},
        "region": {"startLine": 3, "startColumn": 24, "endLine": 3, "endColumn": 26},
    }
    (invocation,) = run["invocations"]
    assert invocation["executionSuccessful"] is True
    assert [notice["level"] for notice in invocation["toolExecutionNotifications"]] == ["error"]
    assert all(
        0 < len(rule["fullDescription"]["text"]) <= 1024 for rule in run["tool"]["driver"]["rules"]
    )


def test_sarif_says_that_a_run_failed_if_it_checked_nothing(project):
    project.write({"a.py": "import torch\n", "migrate.toml": "no-such-setting = 1"})
    (run,) = json.loads(project.run("check", "--format", "sarif").stdout)["runs"]
    assert run["invocations"][0]["executionSuccessful"] is False


def test_sarif_keeps_the_most_severe_results_and_says_so(mixed, monkeypatch):
    monkeypatch.setattr(sarif, "MOST_RESULTS", 1)
    text = mixed.run("check", "--format", "sarif").stdout
    assert [result["level"] for result in json.loads(text)["runs"][0]["results"]] == ["error"]
    assert "2 less severe results were left out" in text


def test_github(mixed, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    lines = mixed.run("check", "--format", "github").stdout.splitlines()
    assert [line.split()[0] for line in lines] == [
        "::error",
        "::error",
        "::warning",
        "::notice",
        "migrate:",
    ]
    assert lines[2] == (
        "::warning file=src/a b.py,line=2,endLine=2,col=1,endColumn=20,title=private-foreach"
        "::torch._foreach_neg_ is private; use torch.foreach.neg_"
    )
    assert (tmp_path / "summary").read_text() == mixed.run("check", "--format", "markdown").stdout


def test_the_job_summary_stays_under_githubs_limit(project, monkeypatch, tmp_path):
    summary = tmp_path / "summary"
    summary.write_text("x" * (1024 * 1024 - 3000))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    project.write({"a.cu": LEGACY * 100})
    project.run("check", "--format", "github")
    assert summary.stat().st_size <= 1024 * 1024
    assert re.search(r"legacy-dispatch.*\n\n\d+ more did not fit", summary.read_text())


def test_gitlab_fingerprints_are_distinct_and_survive_moved_lines(project):
    def items(text):
        project.write({"a.cu": text})
        return json.loads(project.run("check", "--format", "gitlab").stdout)

    first = items(LEGACY * 2)
    moved = items("int a;\n" + LEGACY * 2)
    assert [issue["fingerprint"] for issue in first] == [issue["fingerprint"] for issue in moved]
    assert first[0]["fingerprint"] != first[1]["fingerprint"]
    assert moved[0]["location"] == {"path": "a.cu", "lines": {"begin": 2}}
    assert (moved[0]["check_name"], moved[0]["severity"]) == ("legacy-dispatch", "minor")


def test_junit(mixed):
    suite = ElementTree.fromstring(mixed.run("check", "--format", "junit").stdout_bytes)[0]
    assert [suite.get(count) for count in ("tests", "errors", "failures", "skipped")] == [
        "4",
        "1",
        "2",
        "1",
    ]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_has_the_exit_status_and_can_be_a_file(project, name):
    project.write({"a.py": "x = 1"})
    assert project.run("check", "--format", name).exit_code == 0
    project.write({"a.py": PRIVATE})
    result = project.run("check", "--format", name, "--report", f"{name}=out")
    assert result.exit_code == (name != "lintrunner")
    assert "private-foreach" in result.stdout
    assert project.read("out") == result.stdout


def test_users_text_stays_text_in_the_text_format(hostile):
    text = hostile("text")
    assert not re.search(r"(?m)^\s*::|##\[|[\x00-\x09\x0b-\x1f]", text)
    assert len(re.findall(r"(?m)^\S.*: warning: ", text)) == len(HOSTILE_NAMES)


def test_users_text_stays_text_in_json_formats(hostile):
    assert {finding["path"] for finding in json.loads(hostile("json"))["findings"]} == set(
        HOSTILE_NAMES
    )
    results = json.loads(hostile("sarif"))["runs"][0]["results"]
    uris = {
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in results
    }
    assert set(map(unquote_to_bytes, uris)) == set(map(os.fsencode, HOSTILE_NAMES))
    for items in (
        json.loads(hostile("gitlab")),
        [json.loads(line) for line in hostile("lintrunner").splitlines()],
    ):
        assert len(items) >= len(HOSTILE_NAMES)
        assert json.dumps(items, ensure_ascii=False).encode()  # no lone surrogate


def test_users_text_stays_text_in_annotations(hostile):
    *lines, _ = hostile("github").split("\n")[:-1]
    shape = r"::(warning|notice) file=([^,:]*)(,\w+=[\w-]+){5}::[^\x00-\x1f]*"
    files = {re.fullmatch(shape, line)[2] for line in lines}
    assert {"new%0Aline.cu", "%250A.cu", "%3A%3Aerror file=a%2Cb%3A%3A.cu"} <= files


def test_users_text_stays_text_in_junit_and_markdown(hostile):
    assert len(ElementTree.fromstring(hostile("junit").encode())[0]) == 2 * len(HOSTILE_NAMES)
    rows = hostile("markdown").splitlines()[6:]
    assert len(rows) == 2 * len(HOSTILE_NAMES)
    for row in rows:
        assert row.count("|") == 5
        assert not re.search(r"[`<\[\x00-\x1f]", re.sub("</?code>", "", row))
