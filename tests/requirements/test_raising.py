"""The half of --raise-floor that edits requirements."""

import random
import subprocess

import pytest

from migrate.core.version import TorchVersion
from migrate.requirements.declarations import reader_for
from migrate.requirements.raising import raise_floor
from tests.requirements.test_target import DECLARATIONS, LOCKED, POETRY, SCRIPT
from tests.support import PRIVATE, PUBLIC, notebook

RAISE = ("fix", ".", "--target-torch", "2.15", "--raise-floor")
# What is in «old|new» changes, and nothing else.
EDITS = [
    ("requirements.txt", "# torch>=2.0\r\ntorch >= «2.0.1|2.15»  # why\r\ntorchaudio>=2.0\r\n"),
    ("requirements.txt", "torch[opt]«>2.0|>=2.15»,<3,!=2.1; os_name == 'nt'"),
    ("requirements.txt", "pytorch-lightning\ntorch«|>=2.15»\n"),
    ("requirements.txt", "torch«|>=2.15,»<3"),
    ("requirements.txt", "torch~=«2.1|2.15»"),
    (
        "pyproject.toml",
        "[project]\nkeywords = ['torch']\ndependencies = ['torch«|>=2.15»']\n"
        "optional-dependencies = {a = ['torch>=«2.4|2.15»'], b = ['torch>=2.16']}",
    ),
    (
        "pyproject.toml",
        "[project]\ndependencies = ['torch>=«2.0|2.15»']\n"
        "[build-system]\nrequires = ['torch>=«2.0|2.15»']",
    ),
    ("pyproject.toml", "[tool.poetry.dependencies]\nnumpy = '^2.1'\ntorch = '^«2.1|2.15»'"),
    ("pyproject.toml", POETRY % "{version = '«*|>=2.15»', source = 'a'}"),
    ("setup.cfg", "[options]\ninstall_requires =\n  torch>=«1.9|2.15»\n"),
    ("setup.py", "import torch\nsetup(install_requires=['torch«|>=2.15»'])\n"),
    ("environment.yml", "dependencies:\n- pytorch::pytorch>=«1.12|2.15»=cuda*\n"),
    ("pixi.toml", "[dependencies]\nnumpy = '>=2.4,<3'\npytorch = '>=«2.4|2.15»,<3'"),
    ("Pipfile", "[packages]\ntorch = '>=«2.4|2.15»'"),
    ("Dockerfile", "RUN conda install -c pytorch 'pytorch>=«2.4|2.15»' 'python>=3.8'\n"),
    ("tool.py", SCRIPT % "torch>=«2.4|2.15»" + PUBLIC),
    (
        "tour.ipynb",
        notebook("%pip install 'torch>=OLD'", PUBLIC).decode().replace("OLD", "«2.4|2.15»"),
    ),
]


def side(text, number):
    head, *rest = text.split("«")
    parts = (part.partition("»") for part in rest)
    return head + "".join(choice.split("|")[number] + tail for choice, _, tail in parts)


@pytest.mark.parametrize(("name", "text"), EDITS)
def test_a_lower_bound_is_raised_and_nothing_else_changes(project, name, text):
    project.write({name: side(text, 0), "a.py": "x = 1\n"})
    assert project.run(*RAISE, "--check").exit_code == 1
    assert project.read(name) == side(text, 0)
    result = project.run(*RAISE)
    assert (result.exit_code, project.read(name)) == (0, side(text, 1))
    assert f"Raised the requirement to torch 2.15 in {name}." in result.stdout
    assert project.run(*RAISE, "--check").exit_code == 0


def test_the_encoding_is_kept(project):
    project.write({"requirements.txt": "torch>=2.0\r\n".encode("utf-16"), "a.py": ""})
    project.run(*RAISE)
    assert (project.root / "requirements.txt").read_bytes() == "torch>=2.15\r\n".encode("utf-16")


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("requirements.txt", "torch==2.1.0+cu118", "it rules out torch 2.15"),
        ("requirements.txt", "torch>=2.1,<2.7", "it rules out torch 2.15"),
        ("requirements.txt", "torch>=2.1,<2.7", "or give --torch 2.15 to drop its upper bound"),
        ("setup.py", "dep = 'torch'\ndep += '>=1.8'\nsetup(install_requires=[dep])", "by hand"),
        ("requirements.txt", "torchvision==0.14.1", "change it to torchvision>=0.29.1"),
        ("requirements.txt", "torchaudio>=2.0", "require torch>=2.15 beside it"),
        ("uv.lock", LOCKED % ("torch", "2.5.1"), "lock again"),
        ("pyproject.toml", POETRY % "'>=2.15 || ~2.1'", "it has alternatives"),
        ("setup.py", "V = '2.0'\nsetup(install_requires=[f'torch>={V}'])", "by hand"),
    ],
)
def test_what_cannot_be_raised_is_named_and_fails_the_run(project, name, text, reason):
    project.write({name: text, "a.py": PRIVATE})
    result = project.run(*RAISE)
    assert (result.exit_code, project.read(name), project.read("a.py")) == (1, text, PUBLIC)
    assert f"  {name} declares torch" in result.stdout
    assert reason in result.stdout


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "torch>=«1.6,<1.8|2.15»\n"),
        ("requirements.txt", "torch«<1.8, >=1.6|>=2.15»; os_name == 'nt'\n"),
        ("requirements.txt", "torch«<1.8|>=2.15»\n"),
        ("requirements.txt", "torch>=«1.6|2.15»,<3\n"),
        ("pyproject.toml", POETRY % "'^«1.8|2.15»'"),
        ("pyproject.toml", POETRY % "'>=«1.8 <1.10|2.15»'"),
    ],
)
def test_naming_the_newest_torch_too_drops_an_upper_bound_that_rules_it_out(project, name, text):
    project.write({name: side(text, 0), "a.py": ""})
    result = project.run("fix", ".", "--torch", "2.15", "--raise-floor")
    assert (result.exit_code, project.read(name)) == (0, side(text, 1))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", "[project]\nrequires-python = '>=«3.9|3.11»,<4'"),
        ("pyproject.toml", "[tool.poetry.dependencies]\npython = '^«3.8|3.11»'"),
        ("setup.cfg", "[options]\npython_requires = >=«3.6|3.11»\n"),
        ("setup.py", "setup(python_requires='>=«3.7.0|3.11»')"),
    ],
)
def test_the_python_that_a_package_promises_is_raised_too(project, name, text):
    project.write({name: side(text, 0), "requirements.txt": "torch>=2.0", "a.py": ""})
    result = project.run(*RAISE)
    assert (result.exit_code, project.read(name)) == (0, side(text, 1))
    assert f"Raised the requirement to Python 3.11 in {name}." in result.stdout


def test_python_stays_where_torch_is_only_an_extra(project):
    text = "[project]\nrequires-python = '>=3.9'\noptional-dependencies.a = ['torch>=«2.0|2.15»']"
    project.write({"pyproject.toml": side(text, 0), "a.py": ""})
    project.run(*RAISE)
    assert project.read("pyproject.toml") == side(text, 1)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        (
            "environment.yml",
            "dependencies:\n- python=3.8",
            "python=3.8: torch 2.15 needs Python 3.11",
        ),
        ("Dockerfile", "FROM python:3.9-slim", "FROM python:3.9-slim: torch 2.15 needs Python"),
        (".python-version", "3.10.4\n", "Python 3.10.4: torch 2.15 needs Python 3.11"),
        ("Dockerfile", "FROM pytorch/pytorch:2.1.0-cuda12.1", "cuda12.1: it rules out torch 2.15"),
        ("setup.py", "setup(install_requires=['torch>=' + v()])", "torch>={...}: see that it"),
    ],
)
def test_whatever_else_stops_the_install_is_named(project, name, text, said):
    project.write({name: text, "requirements.txt": "torch>=2.0", "a.py": ""})
    result = project.run(*RAISE)
    assert (result.exit_code, project.read(name)) == (1, text)
    assert said in result.stdout


def test_one_patch_holds_both_edits_of_a_setup_py(project):
    setup = PRIVATE + "setup(install_requires=['torch>=2.0'])\n"
    project.write({"setup.py": setup})
    patch = project.run(*RAISE, "--diff").stdout_bytes
    subprocess.run(["git", "apply"], input=patch, check=True)
    expected = setup.replace("_foreach_", "foreach.").replace("2.0", "2.15")
    assert project.read("setup.py") == expected
    project.write({"setup.py": setup})
    project.run(*RAISE)
    assert project.read("setup.py") == expected


def test_with_no_requirement_it_says_so(project):
    project.write({"a.py": PRIVATE})
    assert "there was none to raise" in project.run(*RAISE).stdout


def test_damaged_files_are_read_or_refused_and_never_crash(tmp_path, monkeypatch):
    # Each setup.py that does not parse would start a child process, which has tests of its own.
    monkeypatch.setattr("migrate.py.syntax.parsing._masks_for_newer_syntax", lambda text: ([], []))
    chance, outcomes = random.Random(0), set()
    samples = [(name, text) for name, text, _ in DECLARATIONS if isinstance(text, str)]
    for name, text in samples * 25:
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            piece = chance.choice([*"\n\0 \"'[]{}=<>|*.,;@#-!9", "torch", "1e9", "٣"])
            text = text[:at] + piece + text[at + chance.randint(0, 2) :]
        reader = reader_for(tmp_path / name)
        try:
            texts = {
                found.constraint.text for found in reader(text) if hasattr(found, "constraint")
            }
        except ValueError:
            outcomes.add("refused")
        else:
            new, _ = raise_floor(text.encode(), reader, texts, TorchVersion(2, 15))
            outcomes.add("kept" if new == text.encode() else "raised")
    assert outcomes == {"refused", "kept", "raised"}
