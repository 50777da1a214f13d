import pytest

from tests.observe import stand_in


@pytest.fixture
def packages(tmp_path, monkeypatch):
    """A folder of packages, with a stand-in for torch, that the commands of a test import from."""
    folder = stand_in.install(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return folder
