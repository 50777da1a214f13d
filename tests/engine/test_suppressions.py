import pytest

from tests.support import LEGACY, PRIVATE, notebook

CALL, NEG = LEGACY.strip(), "torch._foreach_neg_(xs)"


def left(project, name, text, *options):
    project.write({name: text})
    return [
        (finding["rule"], finding["line"])
        for finding in project.report("check", *options)["findings"]
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.cu", f"{CALL} // migrate: ignore[legacy-dispatch] kept for 1.13"),
        ("a.cu", f"/* migrate: ignore-next-line[legacy-dispatch] */\n{CALL}"),
        ("a.cu", f"/* migrate: ignore-next-line\n   as it is shared */\n{CALL}"),
        ("a.cu", f"{CALL}\n{CALL}\n// migrate: ignore-file[legacy-dispatch]"),
        ("a.cu", f"#define F \\\n  /* migrate: ignore */ {CALL}"),
        (
            "a.py",
            f"import torch\r\n'é'; {NEG}  # type: ignore  # migrate: ignore[private-foreach]\r\n",
        ),
        ("a.py", f"import torch\n# migrate: ignore-next-line\n{NEG}"),
        ("a.ipynb", notebook("import torch", f"{NEG}  # migrate: ignore").decode()),
    ],
)
def test_a_suppressed_finding_is_neither_reported_nor_fixed(project, name, text):
    assert left(project, name, text) == []
    assert project.run("fix", ".").exit_code == 0
    assert project.read(name) == text


def test_a_suppression_covers_only_its_line_and_rule(project):
    text = (
        f"import torch\n{NEG}  # migrate: ignore[foreach-list-length]\n{NEG}, '# migrate: ignore'"
    )
    assert left(project, "a.py", text) == [
        ("private-foreach", 2),
        ("unused-suppression", 2),
        ("private-foreach", 3),
    ]


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        ("ignore", "hides nothing"),
        ("ignore-file[legacy-dispatch]", "hides no legacy-dispatch finding"),
        ("ignore[legacy-dispach]", "did you mean 'legacy-dispatch'?"),
        ("ignore(legacy-dispatch)", "write the rules in brackets"),
        ("ignore[]", "write the rules in brackets"),
        ("ignore-nextline", "did you mean 'ignore-next-line'?"),
    ],
)
def test_an_unused_suppression_is_reported(project, comment, message):
    project.write({"a.h": f"int a; // migrate: {comment}"})
    result = project.run("check")
    assert (result.exit_code, message in result.stdout) == (1, True)
    assert project.run("cpp", ".").exit_code == 0


def test_a_suppression_of_a_rule_that_did_not_run_is_not_unused(project):
    text = f"{CALL} // migrate: ignore[legacy-dispatch]\n{CALL} // migrate: ignore"
    assert left(project, "a.cu", text, "--ignore", "legacy-dispatch") == []


def test_per_file_ignores(project):
    project.write({"migrate.toml": "[per-file-ignores]\n'old/' = ['private-foreach']"})
    project.write({"old/a.py": PRIVATE, "old/a.cu": LEGACY, "b.py": PRIVATE})
    assert project.flagged("fix", ".", "old/a.py") == ["b.py", "old/a.cu"]
