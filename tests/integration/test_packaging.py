"""The wheel, and installs outside the checkout."""

import subprocess
import sys
import zipfile

import pytest

from tests.support import LEGACY, PRIVATE, PUBLIC


@pytest.fixture(autouse=True)
def _only_the_install(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_wheel_holds_the_tree_and_nothing_else(checkout, wheel):
    expected = set(run("git", "ls-files", "migrate", cwd=checkout).split())
    shipped = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert shipped == expected


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_both_commands_run_from_an_install_without_torch(
    checkout, wheel, install, origin, tmp_path
):
    scripts = install(origin, wheel if origin == "wheel" else f"git+{checkout.as_uri()}")
    (tmp_path / "a.cu").write_text(LEGACY)
    (tmp_path / "a.py").write_text(PRIVATE)

    run(scripts / "migrate", "cpp", ".", cwd=tmp_path)
    run(scripts / "torch-migrate", "py", ".", cwd=tmp_path)

    assert "AT_DISPATCH_V2" in (tmp_path / "a.cu").read_text()
    assert (tmp_path / "a.py").read_text() == PUBLIC
    pip = [sys.executable, "-m", "pip", "--python", scripts.parent]
    installed = run(*pip, "list", "--format=freeze").lower().split()
    assert {"torch", "clang", "libclang"} & {line.split("==")[0] for line in installed} == {
        "libclang"
    }
