"""The index's column for the installed torch, against that torch."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from migrate.core.version import TorchVersion
from migrate.releases import index
from migrate.releases.hints import is_private
from migrate.releases.parameters import NOT_SIMPLE

pytestmark = [pytest.mark.torch, pytest.mark.xdist_group("installed")]


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder, here = tmp_path_factory.mktemp("observe"), Path(__file__).parent
    environment = {**os.environ, "PYTHONPATH": str(here.parent.parent)}
    command = [sys.executable, here / "observe.py", "seen.json"]
    subprocess.run(command, cwd=folder, env=environment, check=True)
    return json.loads((folder / "seen.json").read_text())


@pytest.fixture(scope="module")
def release(seen):
    return TorchVersion.parse(seen["version"].partition("+")[0])


def wrongly_absent(seen, release):
    names = [name for name, is_there in seen["names"].items() if is_there]
    return [name for name in names if release in index.name(name).absent] + [
        f"{name}({keyword}=)"
        for name, keywords in seen["keywords"].items()
        for keyword in keywords
        if release in index.keyword(name, keyword).absent
    ]


def wrongly_present(seen, release):
    missing = [name for name, is_there in seen["names"].items() if not is_there]
    return [name for name in missing if release in index.name(name).present]


def test_nothing_that_torch_has_is_absent(seen, release):
    assert sum(seen["names"].values()) > 100_000
    assert "dim" in seen["keywords"]["torch.sum"]
    assert wrongly_absent(seen, release) == []


def test_what_torch_lacks_is_not_present(seen, release):
    missing = [name for name, is_there in seen["names"].items() if not is_there]
    # Importing a module can add names to another, so a few depend on the order of the imports.
    assert len(wrongly_present(seen, release)) < len(missing) / 100
    assert sum(release in index.name(name).absent for name in missing) > 0.8 * len(missing)


def test_the_column_before_would_fail(seen, release):
    sample = {part: dict([*seen[part].items()][::10]) for part in ("names", "keywords")}
    assert len(wrongly_absent(sample, release.previous)) > 10
    assert len(wrongly_present(sample, release.previous)) > 10


def differing_signatures(seen, release):
    """Return the names whose one known signature is not the one that `inspect` shows."""
    differing = []
    for name, shown in seen["signatures"].items():
        overloads = index.signatures(name, release)
        if shown is None or len(overloads) != 1:
            continue
        known = overloads[0].parameters
        # Either may have seen through a wrapper that the other could not.
        if shown and all(kind.startswith("VAR_") for _, kind, _ in shown):
            continue
        if known and all(parameter.is_variadic for parameter in known):
            continue
        if len(known) != len(shown) or not all(map(is_same_parameter, known, shown)):
            differing.append(name)
    return differing


def is_same_parameter(known, shown):
    name, kind, default = shown
    is_same_default = known.default == default or (known.default == NOT_SIMPLE and default)
    return (known.name, known.kind.name) == (name, kind) and is_same_default


def test_signatures_are_those_that_inspect_shows(seen, release):
    shown = [name for name, parameters in seen["signatures"].items() if parameters is not None]
    assert len(shown) > 100_000
    assert sum(bool(index.signatures(name, release)) for name in shown) > 0.85 * len(shown)
    differing = differing_signatures(seen, release)
    assert [name for name in differing if not is_private(name)] == []
    # `inspect` believes `__wrapped__`, even where the wrapper has parameters of its own.
    assert len(differing) < len(shown) / 1000
    assert len(differing_signatures(seen, release.previous)) > len(differing) + 100


def test_bases_are_those_of_the_mro(seen, release):
    assert len(seen["bases"]) > 3000
    incomplete = []
    for name, real in seen["bases"].items():
        known = [base.rpartition(".")[2] for base in index.bases(name, release)]
        assert known == [base for base in real if base in known], name
        if known != real:
            incomplete.append(name)
    # A few have a base that no name reaches, such as the named tuple under `QConfig`.
    assert len(incomplete) < len(seen["bases"]) / 200


def test_each_attribute_of_a_real_instance_is_present(seen, release):
    assert "_forward_hooks" in seen["instances"]["torch.nn.Linear"]
    for cls, attributes in seen["instances"].items():
        for attribute in attributes:
            assert release in index.has_instance_attribute(cls, attribute).present, (cls, attribute)


def test_headers(torch_include, release):
    for root in (torch_include, torch_include / "torch/csrc/api/include"):
        for folder in ("ATen", "c10", "torch"):
            for file in (root / folder).rglob("*.h"):
                assert release in index.header(file.relative_to(root).as_posix()).present
    gone = [path for path in index.changed_headers() if release in index.header(path).absent]
    assert len(gone) > 400
    assert not [path for path in gone if (torch_include / path).exists()]
