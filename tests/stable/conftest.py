import pytest

from tests.stable.support import SETUP


@pytest.fixture
def port(project):
    """Ports an extension of one source, which gets ATen's header, and gives its JSON and code."""

    def run(code, target="2.14", name="ext.cpp"):
        head = "#include <torch/extension.h>\n\n"
        project.write({"setup.py": SETUP.replace("ext.cpp", name), name: head + code})
        report = project.report("stable", "--unsafe-fixes", "--target-torch", target)
        assert report["errors"] == []
        (extension,) = report["extensions"]
        return extension, project.read(name).partition("\n\n")[2]

    return run
