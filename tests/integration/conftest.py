"""Tests that build or install something, or start a browser. All of them are `slow`."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support import ROOT


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def _lazy_bytecode():
    """Most modules of an install are never imported, so compile only those that are."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PIP_COMPILE", "0")
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture(scope="session")
def checkout(made_once):
    """A repository with just the sources, so that no build product hides a gap. Do not edit it."""

    def copy_to(copy):
        bytecode = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / "migrate", copy / "migrate", ignore=bytecode)
        for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
            shutil.copy(ROOT / name, copy)
        author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        for arguments in (["init", "-q"], ["add", "."], [*author, "commit", "-qm."]):
            subprocess.run(["git", *arguments], cwd=copy, check=True)

    return made_once("checkout", copy_to)


@pytest.fixture
def own_checkout(checkout, tmp_path):
    """A copy to build in, since a build leaves files behind."""
    return shutil.copytree(checkout, tmp_path / "checkout")


@pytest.fixture(scope="session")
def wheel(made_once, checkout):
    def build(folder):
        source = shutil.copytree(checkout, folder / "source")
        # By way of the sdist.
        subprocess.run([sys.executable, "-m", "build", "--outdir", folder, source], check=True)

    return next(made_once("dist", build).glob("*.whl"))


@pytest.fixture(scope="session")
def install(made_once):
    """Gives the scripts folder of the environment `name`, which has `requirement` and no more."""

    def scripts_of(name, requirement):
        def create(folder):
            subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
            pip = [sys.executable, "-m", "pip", "--python", folder]
            # With the checkout on the path, pip could take the package for installed.
            environment = os.environ | {"PYTHONPATH": ""}
            subprocess.run([*pip, "install", "--quiet", requirement], check=True, env=environment)

        return made_once(f"venv-{name}", create) / Path(sysconfig.get_path("scripts")).name

    return scripts_of
