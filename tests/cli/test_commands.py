import subprocess
import sys

import pytest

from tests.support import LEGACY, PRIVATE, PUBLIC

NOTE = "import torch\nf = torch._foreach_neg\n"


@pytest.mark.parametrize(
    ("text", "options", "status"),
    [
        (PRIVATE, [], 0),
        (PRIVATE, ["--check"], 1),
        (PRIVATE, ["--diff"], 1),
        (PRIVATE, ["--check", "--fail-on", "error"], 1),
        (PRIVATE, ["--check", "--ignore", "private-foreach"], 0),
        (PRIVATE, ["--check", "--select", "legacy-dispatch"], 0),
        (PRIVATE, ["--fail-on", "note"], 0),
        (PUBLIC, ["--check"], 0),
        (NOTE, ["--check"], 0),
        (NOTE, ["--fail-on", "note"], 1),
    ],
)
def test_exit_status(project, text, options, status):
    project.write({"a.py": text})
    assert project.run("py", "a.py", *options).exit_code == status
    assert project.read("a.py") == text or not {"--check", "--diff"} & set(options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Missing argument"),
        ([".", "--select", "privat-foreach"], "did you mean 'private-foreach'?"),
        ([".", "--target-torch", "two"], "write it like 2.15"),
        ([".", "--torch", "2.9", "--target-torch", "2.4"], "sets both ends"),
        ([".", "--target-torch", "2.9", "--newest-torch", "2.4"], "is older than"),
        ([".", "--raise-floor"], "needs the new oldest torch"),
        ([".", "--report", "json"], "NAME=FILE"),
        ([".", "--select", ""], "names no rule"),
        ([".", "--python", "python3"], "need --verify"),
        ([".", "-"], "cannot be combined"),
        ([".", "--stdin-filename", "a.py"], "needs -"),
    ],
)
def test_bad_usage(project, arguments, message):
    result = project.run("py", *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_standard_input_is_filtered(project):
    crlf = PRIVATE.replace("\n", "\r\n").encode()
    result = project.run("py", "-", input=crlf)
    assert (result.exit_code, result.stdout_bytes) == (0, PUBLIC.replace("\n", "\r\n").encode())
    assert result.stderr.startswith("Rewrote 1 call")
    assert "AT_DISPATCH_V2" in project.run("cpp", "-", input=LEGACY).stdout


def test_standard_input_takes_the_settings_of_its_name_and_writes_no_file(project):
    project.write({"old/requirements.txt": "torch>=2.0", "migrate.toml": "exclude = ['vendor']"})
    for name, expected in {"old/a.py": PRIVATE, "vendor/a.py": PRIVATE, "a.py": PUBLIC}.items():
        assert project.run("py", "-", "--stdin-filename", name, input=PRIVATE).stdout == expected
        assert not (project.root / name).exists()


def test_invalid_standard_input_comes_back_whole(project):
    result = project.run("py", "-", input=PRIVATE + "(")
    assert (result.exit_code, result.stdout) == (2, PRIVATE + "(")


HELD_BACK = """# /// script
# dependencies = ["torch>=2.2"]
# ///
import torch
torch._foreach_addcmul_(a, b, c, 0.5)
"""


@pytest.mark.parametrize(
    ("command", "text", "unwanted"),
    [
        ("py", "x = 1", {"clang", "libcst", "tree_sitter", "packaging", "torch"}),
        ("py", "from b import c", {"migrate.py.model.unit", "migrate.releases.index"}),
        ("cpp", "int x;", {"clang", "libcst", "tree_sitter", "packaging", "torch"}),
        ("py", PRIVATE, {"clang", "libcst", "tree_sitter", "torch"}),
        ("py", HELD_BACK, {"libcst"}),
        ("cpp", LEGACY, {"libcst", "torch"}),
    ],
)
def test_a_run_loads_only_the_parsers_it_needs(project, command, text, unwanted):
    project.write({f"a.{command}": text})
    arguments = [sys.executable, "-X", "importtime", "-m", "migrate", command, "."]
    log = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in loaded
    assert not loaded & unwanted


def test_a_closed_pipe_is_quiet(project):
    project.write({"a.py": PRIVATE})
    command = [sys.executable, "-m", "migrate", "py", ".", "--check"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)
