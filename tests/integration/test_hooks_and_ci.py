"""The set-ups in the docs, with the real pre-commit, lintrunner and actionlint."""

import json
import os
import re
import subprocess
import sys

import pytest
import yaml

from tests.support import LEGACY, PRIVATE, PUBLIC, ROOT, ci_snippet, notebook


def run(*command, **environment):
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def repository(project):
    run("git", "init", "-q")
    return project


def test_pre_commit(repository, checkout, tmp_path):
    config = yaml.safe_load(ci_snippet("pre-commit"))
    revision = run("git", "-C", checkout, "rev-parse", "HEAD")[1].strip()
    config["repos"][0] |= {"repo": str(checkout), "rev": revision}
    config["repos"][0]["hooks"] += [{"id": "migrate"}, {"id": "migrate-repair"}]
    repository.write({".pre-commit-config.yaml": yaml.safe_dump(config), "old.cu": LEGACY})
    repository.run("check", "--write-baseline")
    repository.write({"a.hip": LEGACY, "a.ipynb": notebook(PRIVATE), "vendor/a.py": PRIVATE})
    repository.write({"requirements.txt": "torch>=2.15", "migrate.toml": "exclude = ['vendor']"})
    run("git", "add", ".")

    def hook(name):
        return run("pre-commit", "run", name, "--all-files", PRE_COMMIT_HOME=str(tmp_path / "home"))

    status, text = hook("migrate-check")
    assert (status, re.findall(r"(?m)^(\S+?):.*warning", text)) == (1, ["a.hip", "a.ipynb"]), text
    status, text = hook("migrate")
    assert (status, "files were modified" in text) == (1, True), text
    assert "AT_DISPATCH_V2" in repository.read("a.hip")
    assert repository.read("a.ipynb").encode() == notebook(PUBLIC)
    assert (repository.read("old.cu"), repository.read("vendor/a.py")) == (LEGACY, PRIVATE)
    assert (hook("migrate")[0], hook("migrate-check")[0]) == (0, 0)
    repository.write({"a.hip": f"{LEGACY}AT_CHECK(a);\n"})
    assert hook("migrate-repair")[0] == 1
    assert repository.read("a.hip") == f"{LEGACY}TORCH_CHECK(a);\n"


def test_lintrunner(repository, tmp_path):
    note = "f = torch._foreach_abs\n"
    repository.write(
        {".lintrunner.toml": ci_snippet("lintrunner"), "a.py": PRIVATE + note, "a.cu": LEGACY * 2}
    )
    run("git", "add", ".")

    def lintrunner(*options):
        return run("lintrunner", "--data-path", tmp_path / "data", "--all-files", *options)

    status, text = lintrunner()
    assert (status, "legacy-dispatch" in text, "private-foreach" in text) == (1, True, True), text
    assert lintrunner("-a")[0] == 0
    assert (repository.read("a.py"), repository.read("a.cu").count("AT_DISPATCH_V2")) == (
        PUBLIC + note,
        2,
    )
    assert lintrunner()[0] == 0


def test_the_workflow_passes_actionlint_with_the_actions_own_inputs(repository, tool):
    workflow = ci_snippet("GitHub Actions").replace("OWNER/torch-migrate@REVISION", "./action")
    repository.write({"action/action.yml": (ROOT / "action.yml").read_bytes()})
    repository.write({".github/workflows/migrate.yml": workflow})
    assert run(tool("actionlint")) == (0, "")
    repository.write({".github/workflows/migrate.yml": workflow.replace("html-file", "htm-file")})
    assert run(tool("actionlint"))[0] == 1


def test_the_actions_shell_steps(repository, own_checkout, tmp_path):
    repository.write({"my src/a.py": PRIVATE, "other/a.py": PRIVATE})
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    values = {f"inputs.{name}": spec["default"] for name, spec in action["inputs"].items()}
    values |= {"inputs.paths": "my src", "inputs.sarif-file": "my report.sarif"}
    values["steps.python.outputs.python-path"] = sys.executable
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_ACTION_PATH": str(own_checkout)}
    runner["GITHUB_STEP_SUMMARY"] = str(tmp_path / "summary")

    results = [
        run(
            *("bash", "-eo", "pipefail", "-c", step["run"]),
            **runner,
            **{name: values[text.strip("${} ")] for name, text in step["env"].items()},
        )
        for step in action["runs"]["steps"]
        if "run" in step
    ]

    assert [status for status, _ in results] == [0, 1], results
    assert results[1][1].startswith("::warning file=my src/a.py,line=2")
    assert len(json.loads(repository.read("my report.sarif"))["runs"][0]["results"]) == 1
    assert "private-foreach" in (tmp_path / "summary").read_text()
