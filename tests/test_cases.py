"""The files under cases/, and the examples in each rule's text."""

import re
import shutil
import subprocess
import sys

import pytest

from migrate.core.catalogue import rules
from migrate.py.compat.module import with_definitions
from migrate.releases.replacements import PRIVATE
from tests.oracles import same_dispatch
from tests.support import CASES, RIVALS, ROOT, case_index, outcome

COMMANDS = {"legacy-dispatch": "cpp", "private-foreach": "py", "private-api": "py"}
EVERY_CASE = [(rule, name) for rule in COMMANDS for name in case_index(rule)]
SIX = """\
import collections.abc, io, math, sys, types, torch
torch._six = sys.modules["torch._six"] = types.SimpleNamespace(
    inf=math.inf, nan=math.nan, string_classes=(str, bytes), int_classes=int, StringIO=io.StringIO,
    container_abcs=collections.abc, FileNotFoundError=FileNotFoundError,
)
"""
CPP = CASES / "legacy-dispatch"
CHANGED_CPP = [name for name, case in case_index("legacy-dispatch").items() if case["rewrite"]]


@pytest.mark.parametrize(("rule", "name"), EVERY_CASE)
def test_case(rule, name):
    expected = case_index(rule)[name]
    select = {rule, "no-public-twin"} if rule == "private-api" else ()
    result = outcome((CASES / rule / "before" / name).read_bytes(), name, select=select)
    left = [finding for finding in result.if_written if not finding.fixed]

    assert result.data == (CASES / rule / "after" / name).read_bytes()
    assert len(result.if_written) - len(left) == expected["rewrite"]
    assert all(str(finding.level) == "note" for finding in left)
    if rule != "private-foreach":
        assert len(left) == expected["leave"]
    else:
        assert result.data.count(b"_foreach_") == expected["leave"]


@pytest.mark.parametrize("rule", COMMANDS)
def test_every_case_is_in_the_index(rule):
    assert sorted(path.name for path in (CASES / rule / "before").iterdir()) == sorted(
        case_index(rule)
    )


@pytest.mark.parametrize("rule", COMMANDS)
def test_a_folder_gives_what_its_files_give_one_by_one(project, rule):
    for copy in ("whole", "single"):
        shutil.copytree(CASES / rule / "before", copy, ignore=lambda *_: RIVALS)
    whole = project.report(COMMANDS[rule], "whole", "--select", rule)["findings"]
    single = []
    for name in sorted(case_index(rule).keys() - RIVALS):
        single += project.report(COMMANDS[rule], f"single/{name}", "--select", rule)["findings"]
        for copy in ("whole", "single"):
            expected = (CASES / rule / "after" / name).read_bytes()
            assert (project.root / copy / name).read_bytes() == expected

    assert [
        {**finding, "path": finding["path"].replace("single/", "whole/")} for finding in single
    ] == whole
    assert project.run(COMMANDS[rule], "whole", "--check", "--select", rule).exit_code == 0


@pytest.mark.parametrize(
    "rule",
    [rule for rule in rules().values() if not (rule.adds_dtype or rule.ports_extensions)],
    ids=lambda rule: rule.name,
)
def test_the_example_in_the_rule_text(project, rule):
    name = "example.cpp" if rule.language == "cpp" else "example.py"
    target = ["--target-torch", rule.target] if rule.target else []
    project.write({f"before/{name}": rule.text.before, f"after/{name}": rule.text.after})
    project.write({"mypkg/_torch_compat.py": with_definitions(b"", ["mul_"])})
    if rule.name == "stable-missing-target":
        project.write({"setup.py": "import torch.utils.cpp_extension\n"})
    target += ["--extend-select", rule.name]
    checking = ["fix", "--check", "--raise-floor"] if rule.needs_raise_floor else ["check"]
    found = project.report(*checking, "before", *target)["findings"]
    assert rule.name in {finding["rule"] for finding in found}
    assert project.report(*checking, "after", *target)["findings"] == []
    unsafe = ["--unsafe-fixes"] * any(finding["fix"] == "unsafe" for finding in found)
    project.run("fix", "before", "--select", rule.name, *target, *unsafe, *checking[2:])
    assert project.read(f"before/{name}") == (rule.text.after if rule.has_fix else rule.text.before)


def test_the_rule_reference_is_current(project):
    """Update it with `migrate explain --markdown > docs/rules.md`."""
    assert project.run("explain", "--markdown").stdout == (ROOT / "docs" / "rules.md").read_text()


@pytest.mark.torch
@pytest.mark.parametrize("name", CHANGED_CPP)
def test_the_preprocessor_sees_the_same_dispatch(torch_include, name):
    before, after = (same_dispatch.read(CPP / side / name) for side in ("before", "after"))
    assert same_dispatch.compare(torch_include, before, after) is None


@pytest.mark.torch
def test_the_preprocessor_oracle_sees_a_dropped_dtype(torch_include):
    before, after = (same_dispatch.read(CPP / side / "crlf.cpp") for side in ("before", "after"))
    assert same_dispatch.compare(torch_include, before, after.replace(", at::kHalf", ""))


@pytest.mark.torch
@pytest.mark.parametrize("rule", ["private-foreach", "private-api"])
def test_the_python_results_are_bit_equal(rule):
    folder = CASES / rule
    oracle = ROOT / "tests" / "oracles" / "same_result.py"
    command = [sys.executable, oracle, folder / "before", folder / "after"]
    done = subprocess.run(command, capture_output=True, text=True)
    count = len(case_index(rule))
    assert f"{count} of {count} cases equal" in done.stdout, done.stdout + done.stderr


def test_each_twin_that_is_another_object_runs_in_a_case():
    """The table check shows that the other safe rows are one object under two names."""
    texts = (path.read_bytes() for path in (CASES / "private-api" / "before").iterdir())
    findings = (
        finding for text in texts for finding in outcome(text, "a.py").if_written if finding.fixed
    )
    rewritten = {word for finding in findings for word in re.findall(r"[\w.]+", finding.message)}
    forwarding = {name: twin for name, twin in PRIVATE.items() if twin.safety == "forwards"}
    assert forwarding.keys() - rewritten == set()


@pytest.mark.torch
@pytest.mark.parametrize(
    ("folder", "options"), [("removed-alias", []), ("per-tensor-loop", ["--unsafe-fixes"])]
)
def test_the_other_python_fixes_are_bit_equal(project, folder, options):
    for side in ("before", "after"):
        shutil.copytree(CASES / folder, side)
    findings = project.report("py", "after", "--select", folder, *options)["findings"]
    assert findings
    assert all(finding["fixed"] for finding in findings)
    # Only the old side gets torch._six, as torch 1.8 had it.
    for path in (project.root / "before").iterdir():
        path.write_text(SIX + path.read_text())
    command = [sys.executable, ROOT / "tests" / "oracles" / "same_result.py", "before", "after"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
