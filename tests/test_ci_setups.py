"""The set-ups in the docs, as far as they can be tested without their tools."""

import re

import yaml

from migrate.core.file_names import CPP_SUFFIXES, PYTHON_SUFFIXES
from tests.support import PRIVATE, ROOT, ci_snippet


def test_the_hooks_select_every_suffix():
    for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text()):
        assert all(
            re.search(hook["files"], f"a{suffix}")
            for suffix in (*CPP_SUFFIXES, *PYTHON_SUFFIXES, ".ipynb")
        )
        assert not re.search(hook["files"], "a.md")


def test_the_gitlab_job_writes_the_reports_that_it_declares(project):
    job = yaml.safe_load(ci_snippet("GitLab"))["migrate"]
    project.write({"a.py": PRIVATE})
    assert project.run(*job["script"][-1].split()[1:]).exit_code == 1
    for name in (*job["artifacts"]["paths"], *job["artifacts"]["reports"].values()):
        assert "private-foreach" in project.read(name)
