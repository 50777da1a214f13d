"""The tables of what torchvision and torchaudio have removed, against the installed packages."""

import importlib.util
import json
import subprocess
import sys

import pytest

from migrate.releases.companions.changes import legacy_weights, removal_of
from migrate.releases.companions.versions import COMPANIONS
from migrate.releases.tables import table

# Reads names, and prints those that exist. `pkgutil.resolve_name` imports the modules on the way.
EXISTING = """
import json, pkgutil, sys
found = []
for name in json.load(sys.stdin):
    try:
        pkgutil.resolve_name(name)
        found.append(name)
    except (AttributeError, ImportError):
        pass
print(json.dumps(found))
"""


def full_names(file, section):
    rows = table(file)
    return [f"{package}.{name}" for package in COMPANIONS for name in rows[package][section]]


def test_each_repair_is_of_something_that_is_gone():
    gone = full_names("companion-changes", "names")
    for package in COMPANIONS:
        for key, row in table("companion-repairs")[package]["names"].items():
            if key.startswith("*."):
                assert any(name.endswith(key[1:]) for name in gone), key
                continue
            for word in row.get("names", ["*"]):
                assert removal_of(f"{package}.{key.replace('*', word)}"), key


def test_the_weights_differ_by_model():
    assert legacy_weights("torchvision.models.resnet50") == {"pretrained": "IMAGENET1K_V1"}
    assert (
        legacy_weights("torchvision.models.detection.fcos_resnet50_fpn")["pretrained"] == "COCO_V1"
    )


@pytest.mark.torch
def test_what_is_gone_is_not_installed_and_what_replaces_it_is():
    if not all(importlib.util.find_spec(package) for package in COMPANIONS):
        pytest.skip("torchvision and torchaudio are not installed")
    gone = full_names("companion-changes", "names")
    members = ["torchvision.transforms.functional_tensor.rgb_to_grayscale"]
    new = sorted({removal_of(name).new for name in gone + members} - {""})
    command = [sys.executable, "-c", EXISTING]
    done = subprocess.run(command, input=json.dumps(gone + new), capture_output=True, text=True)
    assert json.loads(done.stdout) == new
