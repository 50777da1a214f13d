import subprocess

import pytest

from tests.support import CASES, LEGACY, PRIVATE, PUBLIC, RIVALS

STAYING = 'AT_DISPATCH_INDEX_TYPES(t, "g", h);\n'


def test_text_after_a_rewrite(project):
    unsafe = "torch._foreach_addcdiv_(a, b, c, value=lr)\n"
    project.write({"src/a.py": PRIVATE + unsafe * 5})
    assert project.run("py", "src/").stdout == (
        "Rewrote 1 call in 1 file. The result needs torch 2.15 or newer.\n"
        "  No oldest torch is declared: add torch>=2.15 to the project's requirements,\n"
        "  or hold these fixes back with --target-torch 2.14.\n"
        "Left 5 calls: value= raises in torch.foreach if it is a 0-D tensor, such as a tensor lr.\n"
        "  src/a.py:3  src/a.py:4  src/a.py:5  and 2 more (-v)\n"
        "  If value= is real, and a float will do for an integer, add --unsafe-fixes.\n"
        "Next, if the conditions above hold: migrate py src/ --unsafe-fixes\n"
    )
    assert "  src/a.py:7\n" in project.run("py", "src", "-v").stdout
    assert project.run("py", "src", "-q").stdout == ""


def test_text_shows_a_warning_under_its_line(project):
    project.write({"a.py": "import torch\nif 1:\n\t'梯\x1b', torch._foreach_neg(x)\n"})
    assert project.run("py", ".", "--check", "--target-torch", "2.15").stdout == (
        "a.py:3:8: warning: torch._foreach_neg is private; use torch.foreach.neg "
        "[private-foreach]\n"
        "    3 |     '梯\\x1b', torch._foreach_neg(x)\n"
        "      |               ^^^^^^^^^^^^^^^^^^\n"
        "Would rewrite 1 call in 1 file. The result needs torch 2.15 or newer.\n"
        "Next, to make the fixes: migrate py . --target-torch 2.15\n"
    )


def test_json(project):
    project.write({"a.cu": LEGACY})
    assert project.report("cpp", ".", "gone.cu") == {
        "version": 1,
        "findings": [
            {
                "path": "a.cu",
                "line": 1,
                "column": 12,
                "end_line": 1,
                "end_column": 38,
                "rule": "legacy-dispatch",
                "level": "warning",
                "message": "AT_DISPATCH_FLOATING_TYPES can be written as AT_DISPATCH_V2",
                "fix": "safe",
                "fixed": True,
                "needs_torch": "2.3",
                "held_back": False,
            }
        ],
        "errors": [{"path": "gone.cu", "message": "no such file or folder"}],
        "notices": [],
        "skipped": [],
        "summary": {"files": 1, "changed": 1, "fixed": 1, "left": 0, "baselined": 0},
    }


def test_what_is_left_is_placed_in_the_file_as_it_then_stands(project):
    project.write({"a.cu": LEGACY + STAYING})
    for options in (["--check"], []):
        note = project.report("cpp", ".", *options)["findings"][-1]
        assert project.read("a.cu").splitlines(True)[note["line"] - 1] == STAYING


@pytest.mark.parametrize(
    ("command", "rule"), [("cpp", "legacy-dispatch"), ("py", "private-foreach")]
)
def test_git_applies_the_patch(project, command, rule):
    before = {path.name: path.read_bytes() for path in (CASES / rule / "before").iterdir()}
    before = {name: before[name] for name in before.keys() - RIVALS}
    folder = 'a "dé" folder'
    project.write({f"{folder}/{name}": data for name, data in before.items()})
    subprocess.run(["git", "init", "-q"], check=True)

    result = project.run(command, project.root, "--diff", "--select", rule)

    assert (result.exit_code, "Would rewrite" in result.stderr) == (1, True)
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=result.stdout_bytes, check=True)
    for name in before:
        expected = (CASES / rule / "after" / name).read_bytes()
        assert (project.root / folder / name).read_bytes() == expected


def test_several_formats_from_one_run(project):
    project.write({"a.py": PRIVATE})
    result = project.run("py", ".", "--report", "json=out.json")
    assert result.stdout.startswith("Rewrote")
    assert '"fixed": 1' in project.read("out.json")
    assert project.read("a.py") == PUBLIC


def test_a_patch_has_one_base(project, monkeypatch):
    project.write({"src/a.py": PRIVATE, "lib/b.py": PRIVATE})
    monkeypatch.chdir("src")
    lines = project.run("py", ".", "../lib", "--diff").stdout.splitlines()
    assert [line for line in lines if line.startswith("+++")] == [
        "+++ b/lib/b.py",
        "+++ b/src/a.py",
    ]


def test_the_inventory_is_listed_last_in_the_page_and_is_no_part_of_its_progress(project):
    project.write({"a.py": "import torch\ntorch._check(torch._check, torch._foreach_powsum(a))\n"})
    progress, _, left = project.run("check", "--format", "html").stdout.rpartition("What is left")
    assert "no-public-twin" not in progress
    assert left.index("_foreach_powsum has no") < left.index("torch._check is private")
