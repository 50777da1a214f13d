import json

import pytest

from tests.support import CASES, LEGACY, PRIVATE, PUBLIC

BASELINE = ".migrate-baseline.json"
NEG = "torch._foreach_neg_(xs)\n"


@pytest.fixture
def adopted(project):
    project.write({"src/a.cu": LEGACY, "src/a.py": PRIVATE})
    result = project.run("check", "--write-baseline")
    assert result.stdout == f"{BASELINE} holds 2 findings (2 added, 0 removed). Commit it.\n"
    return project


def new_findings(project):
    return [(finding["path"], finding["line"]) for finding in project.report("check")["findings"]]


def test_no_command_fails_on_or_fixes_what_is_in_it(adopted):
    for command in (
        ["check"],
        ["check", "--fail-on", "note"],
        ["fix", "."],
        ["py", "src/a.py", "--diff"],
    ):
        assert adopted.run(*command).exit_code == 0
    assert (adopted.read("src/a.cu"), adopted.read("src/a.py")) == (LEGACY, PRIVATE)
    assert "Passed over 2 findings in the baseline" in adopted.run("check").stdout
    assert adopted.run("check", "--no-baseline").exit_code == 1
    adopted.run("fix", ".", "--no-baseline")
    assert adopted.read("src/a.py") == PUBLIC


def test_it_survives_moved_lines_reformatting_and_a_changed_body(adopted):
    moved = LEGACY.replace('"f", ', '\n    "f",').replace("g<", "other<")
    adopted.write(
        {"src/a.cu": f"\n\n{moved}", "src/a.py": "import torch\n\ntorch._foreach_neg_(\n  xs,\n)"}
    )
    assert new_findings(adopted) == []


def test_of_two_equal_calls_the_new_one_is_reported_and_fixed(project):
    old = f"import torch\na = 1\nb = 2\nc = 3\n{NEG}d = 4\n"
    project.write({"a.py": old})
    project.run("check", "--write-baseline")
    project.write({"a.py": old.replace("a = 1", f"{NEG}a = 1")})
    assert new_findings(project) == [("a.py", 2)]
    project.run("py", ".")
    assert project.read("a.py") == old.replace("a = 1", "torch.foreach.neg_(xs)\na = 1")


def test_pruning_drops_what_is_mended_or_gone_and_adds_nothing(adopted):
    adopted.write({"src/a.py": PUBLIC, "src/new.py": PRIVATE})
    assert "holds 1 mended finding" in adopted.run("check").stdout
    assert "1 finding (0 added, 1 removed)" in adopted.run("check", "--prune-baseline").stdout
    (adopted.root / "src/a.cu").unlink()
    adopted.run("check", "--prune-baseline")
    assert json.loads(adopted.read(BASELINE)) == {"version": 1, "findings": []}


def test_a_partial_run_keeps_the_other_entries_and_the_order_is_stable(adopted, monkeypatch):
    stored = adopted.read(BASELINE)
    monkeypatch.chdir("src")
    adopted.run("check", "a.py", "--write-baseline")
    adopted.run("check", "--select", "legacy-dispatch", "--write-baseline")
    adopted.run("check", "a.py", "a.cu", "--write-baseline")
    assert adopted.read(BASELINE) == stored


def test_a_stored_baseline_of_format_1_still_opens(project):
    project.write(
        {"src/a.cu": LEGACY, "src/a.py": PRIVATE, "migrate.toml": "baseline = 'known.json'"}
    )
    project.write({"known.json": (CASES / "baseline-1.json").read_bytes()})
    assert project.report("check")["summary"]["baselined"] == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not a valid baseline"),
        ('{"version": 1}', "'findings' is missing"),
        ('{"version": 2}', "newer"),
    ],
)
def test_a_baseline_that_cannot_be_read_stops_everything(adopted, text, cause):
    adopted.write({BASELINE: text})
    for command in (["fix", "."], ["check", "--write-baseline"]):
        result = adopted.run(*command)
        assert (result.exit_code, cause in result.stderr) == (2, True)
    assert (adopted.read(BASELINE), adopted.read("src/a.py")) == (text, PRIVATE)


def test_a_warning_that_becomes_an_error_is_new(project):
    text = '#include <ATen/Dispatch_v2.h>\nAT_DISPATCH_V2(t, "k", [&] { a(); }, kHalf);'
    project.write({"a.cu": text})
    project.run("check", "--write-baseline")
    project.write({"a.cu": text.replace("a()", "a<x, y>()")})
    assert new_findings(project) == [("a.cu", 2)]


def test_a_finding_stays_known_when_its_call_is_migrated_or_formatted(project):
    project.write({"a.py": "import torch\ntorch._foreach_lerp_([a], b, weight=torch.tensor(1E-3))"})
    project.run("check", "--write-baseline")
    project.run("fix", ".", "--no-baseline")
    project.run("check", "--prune-baseline")
    project.write(
        {"a.py": project.read("a.py").replace("[a]", "[\n a,  # why\n]").replace("E", "e")}
    )
    assert project.report("check")["summary"] == {
        "files": 1,
        "changed": 0,
        "fixed": 0,
        "left": 0,
        "baselined": 1,
    }


def test_a_known_finding_is_not_fixed_after_a_repair_of_its_call(project):
    project.write({"a.py": "import torch\ntorch._foreach_norm(m.parameters())"})
    project.run("check", "--write-baseline", "--select", "private-foreach")
    project.run("fix", ".")
    assert project.read("a.py") == "import torch\ntorch._foreach_norm(list(m.parameters()))"


def test_a_new_call_just_above_an_equal_one_is_the_one_reported(adopted):
    adopted.write({"src/a.cu": LEGACY.replace("void f", "void added") + LEGACY})
    assert new_findings(adopted) == [("src/a.cu", 1)]


@pytest.fixture(params=["1370a15", "0e8fc78"])
def adopted_earlier(project, request):
    """A project with the baseline that `check --write-baseline` wrote at an earlier commit."""
    stored = CASES / "stored"
    project.write({name: (stored / name).read_bytes() for name in ("train.py", "kernel.cu")})
    project.write({BASELINE: (stored / f"baseline-{request.param}.json").read_bytes()})
    return project


def test_an_entry_matches_although_its_use_has_moved_to_another_rule(adopted_earlier):
    entry_count = len(json.loads(adopted_earlier.read(BASELINE))["findings"])
    summary = adopted_earlier.report("check")["summary"]
    assert (summary["left"], summary["baselined"]) == (0, entry_count)
    assert "mended" not in adopted_earlier.run("check").stdout
    for command in (["fix", "."], ["repair"], ["py", ".", "--select", "private-api"]):
        assert adopted_earlier.report(*command)["summary"]["changed"] == 0
    pruning = adopted_earlier.run("check", "--prune-baseline", "--select", "private-api")
    assert "(0 added, 0 removed)" in pruning.stdout


def test_a_further_use_of_a_moved_name_is_new(adopted_earlier):
    text = adopted_earlier.read("train.py")
    adopted_earlier.write({"train.py": text + "more = torch._C.Tag\n"})
    assert new_findings(adopted_earlier) == [("train.py", text.count("\n") + 1)]
