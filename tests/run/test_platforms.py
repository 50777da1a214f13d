"""Windows, containers, and the ways that git lays a checkout out."""

import errno
import json
import os
import subprocess
import sys

import pytest
import yaml

from migrate.project.project import Project
from migrate.project.style import column_limit
from tests.support import PRIVATE, PUBLIC, ROOT

GIT = ["git", "-c", "user.name=a", "-c", "user.email=a@b", "-c", "protocol.file.allow=always"]


def git(*arguments):
    subprocess.run([*GIT, *arguments], check=True, capture_output=True)


def command(*arguments, prelude="", **options):
    code = f"{prelude}\nfrom migrate.__main__ import run; run()"
    return subprocess.run([sys.executable, "-c", code, *arguments], check=False, **options)


def test_on_windows_a_path_is_a_glob_and_an_exclude_is_not_expanded(project):
    """click asks `os.name`, and migrate `sys.platform`."""
    prelude = (
        "import click.core, migrate.cli.running, os, sys, types\n"
        "click.core.os = types.SimpleNamespace(**vars(os) | {'name': 'nt'})\n"
        "migrate.cli.running.sys = types.SimpleNamespace(platform='win32')"
    )
    project.write(dict.fromkeys(["a_gen.py", "b_gen.py", "c.py"], PRIVATE))
    assert command("py", "*.py", "--exclude", "*_gen.py", prelude=prelude).returncode == 0
    texts = [project.read(name) for name in ("a_gen.py", "b_gen.py", "c.py")]
    assert texts == [PRIVATE, PRIVATE, PUBLIC]


@pytest.mark.parametrize("glob", [r"src\gen", ".\\src\\gen\\", r"src\gen\*.py", r"**\gen\b.py"])
def test_an_exclude_may_have_backslashes(project, glob):
    project.write({"src/a.py": PRIVATE, "src/gen/b.py": PRIVATE})
    assert project.flagged("py", ".", "--exclude", glob) == ["src/a.py"]
    project.write({"migrate.toml": f"exclude = ['{glob}']"})
    assert project.flagged("py", ".") == ["src/a.py"]


@pytest.mark.parametrize("name", ["github", "markdown", "json", "sarif", "junit"])
def test_a_piped_report_is_utf8_in_any_code_page(project, name):
    project.write({"é漢.py": PRIVATE})
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    piped = command("check", "--format", name, env=environment, capture_output=True).stdout
    project.run("check", "--report", f"{name}=report")
    assert piped == (project.root / "report").read_bytes()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no /dev/full")
@pytest.mark.parametrize("options", [["--check"], ["--diff"], ["--check", "--format", "json"]])
def test_a_report_to_a_full_device_is_one_line(project, options):
    project.write({"a.py": PRIVATE})
    with open("/dev/full", "wb") as full:
        done = command("py", ".", *options, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.stderr == "error: cannot write the report: No space left on device\n"
    assert done.returncode == 2


def test_an_owner_that_cannot_be_kept_does_not_stop_the_write(project, monkeypatch):
    def unmapped(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "chown", unmapped, raising=False)
    project.write({"a.py": PRIVATE})
    assert (project.run("py", ".").exit_code, project.read("a.py")) == (0, PUBLIC)


def test_a_linked_worktree_obeys_the_common_exclude_file(project):
    git("init")
    git("commit", "--allow-empty", "-m.")
    git("worktree", "add", "../linked")
    project.write(
        {".git/info/exclude": "b.py", "../linked/a.py": PRIVATE, "../linked/b.py": PRIVATE}
    )
    assert project.flagged("py", "../linked") == ["../linked/a.py"]


def test_what_git_tracks_is_done_even_where_it_is_ignored(project, monkeypatch):
    tracked = ["build/deep/a.py", "b_gen.py"]
    project.write(dict.fromkeys([*tracked, "build/deep/c.py", "build/other/d.py"], PRIVATE))
    project.write({".gitignore": "build/\n*_gen.py"})
    git("init")
    git("add", "-f", *tracked)
    assert project.flagged("py", ".") == sorted(tracked)
    monkeypatch.setenv("PATH", "")
    assert "1 ignored folder" in project.run("py", ".").stdout


def test_a_path_in_a_submodule_is_relative_to_the_superproject(project):
    project.write({"../lib/a.py": PRIVATE})
    for arguments in (["init"], ["add", "."], ["commit", "-m."]):
        git("-C", "../lib", *arguments)
    git("init")
    git("submodule", "add", str(project.root.parent / "lib"), "vendor/lib")
    (item,) = json.loads(project.run("check", "vendor/lib", "--format", "gitlab").stdout)
    assert item["location"]["path"] == "vendor/lib/a.py"


@pytest.mark.parametrize(
    ("style", "limit"),
    [
        ("---|Language: Proto|ColumnLimit: 60|---|Language: Cpp|ColumnLimit: 120", 120),
        ("ColumnLimit: 90|---|Language: Cpp|IndentWidth: 2|---|Language: Java|ColumnLimit: 60", 90),
        ("ColumnLimit: 90|---|Language: Cpp|BasedOnStyle: Microsoft", 120),
        ("Language: ObjC|ColumnLimit: 60|---|Language: Cpp|BasedOnStyle: Google", 80),
        ("BasedOnStyle: InheritParentConfig", 111),
        ("{BasedOnStyle: Google, ColumnLimit: 100}", 100),
        ('"ColumnLimit": 100', 100),
        ("  IndentWidth: 2|  ColumnLimit: 100", 100),
        ("ColumnLimit:\t100\t# tabs", 100),
        ("ColumnLimit: 100|RawStringFormats:|- Language: Proto|  BasedOnStyle: GNU", 100),
    ],
)
def test_the_column_limit_is_the_one_that_clang_format_takes(project, tool, style, limit):
    project.write(
        {".clang-format": "ColumnLimit: 111", "a/.clang-format": style.replace("|", "\n")}
    )
    project.write({"a/x.cpp": ""})
    dumped = subprocess.check_output([tool("clang-format"), "--dump-config", "a/x.cpp"])
    assert column_limit(Project(), project.root / "a") == limit
    assert yaml.safe_load(dumped)["ColumnLimit"] == limit


@pytest.mark.parametrize("style", ["ColumnLimit: [", "- a list", "ColumnLimit: [1]", "\0", ""])
def test_a_style_file_that_says_nothing_readable_has_the_usual_limit(project, style):
    project.write({".clang-format": style})
    assert column_limit(Project(), project.root) == 80


def test_the_action_finds_libpython_and_refuses_to_check_nothing(tmp_path):
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    stand_in = tmp_path / "migrate" / "bin" / "migrate"
    stand_in.parent.mkdir(parents=True)
    stand_in.write_text('#!/bin/sh\necho "$LD_LIBRARY_PATH"')
    stand_in.chmod(0o755)

    def step(paths):
        environment = {"PATHS": paths, "PYTHON": "/tool/bin/python", "RUNNER_TEMP": str(tmp_path)}
        done = subprocess.run(["bash", "-ec", script], env=environment, capture_output=True)
        return done.returncode, done.stdout.decode()[:16]

    assert step("src") == (0, "/tool/bin/../lib")
    assert step(" \n") == step("") == (2, "::error title=mi")
