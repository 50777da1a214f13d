import importlib.util
import json
import os
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from migrate.cli import main

pytest.register_assert_rewrite("tests.support")


class Project:
    """A scratch repository, which is also the current folder."""

    def __init__(self, root):
        self.root = root

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def run(self, *arguments, input=None):
        for cached in _project_caches():
            cached.cache_clear()
        return CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)

    def report(self, *arguments):
        return json.loads(self.run(*arguments, "--format", "json").stdout)

    def flagged(self, *arguments):
        """The files with a finding, in a run that writes nothing."""
        findings = self.report(*arguments, "--check")["findings"]
        return sorted({finding["path"] for finding in findings})


def _project_caches():
    """What a process remembers about the disk; a real run starts without it."""
    for name, module in list(sys.modules.items()):
        if name.startswith(("migrate.project", "migrate.run")):
            yield from (each for each in vars(module).values() if hasattr(each, "cache_clear"))


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = tmp_path / "project"
    (root / ".git").mkdir(parents=True)
    monkeypatch.chdir(root)
    return Project(root)


@pytest.fixture(scope="session")
def torch_include():
    spec = importlib.util.find_spec("torch")
    assert spec, "these tests need torch; run scripts/test, or scripts/test --quick without them"
    return Path(spec.origin).parent / "include"


@pytest.fixture(scope="session")
def build_cache(tmp_path_factory):
    """Empty at first, so that every test run really builds the reference library."""
    return tmp_path_factory.mktemp("builds")


@pytest.fixture
def nvcc():
    from migrate.verify.toolchain import find_nvcc

    if not find_nvcc():
        assert not os.environ.get("MIGRATE_REQUIRE_NVCC"), "nvcc is required, and was not found"
        pytest.skip("no nvcc")
