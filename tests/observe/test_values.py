"""Code that fails for the values that it gets, repaired from a run on the real torch."""

import sys

import pytest

HEADER = """
import json, logging, torch
from torch.testing import assert_allclose

loss = torch.nn.BCELoss()
scores = torch.full((2, 1), 0.5)
labels = torch.tensor([0, 1])
failures = []
"""
GUARDED = """
try:
    {}
except Exception:
    logging.exception("")
    failures.append(1)
"""
MENDED = {
    'torch.onnx.export(torch.nn.ReLU(), (scores,), "a.onnx")': (
        'torch.onnx.export(torch.nn.ReLU(), (scores,), "a.onnx", dynamo=False)'
    ),
    "json.dumps([scores.sum()])": "json.dumps([scores.sum()], default=torch.Tensor.tolist)",
    "loss(scores, labels)": "loss(scores, labels.reshape_as(scores).float())",
    "loss(torch.rand(2), scores)": "loss(torch.rand(2).reshape_as(scores), scores)",
    "labels.clone().div_(2)": 'labels.clone().div_(2, rounding_mode="trunc")',
    "(scores > 0).argmax(0)": "(scores > 0).byte().argmax(0)",
    "torch.argmin(scores > 0)": "torch.argmin((scores > 0).byte())",
    "torch.cat([scores.sum(), scores.max()])": "torch.stack([scores.sum(), scores.max()])",
    "scores.sum().cpu().numpy()[0]": "scores.sum().cpu().item()",
    "assert_allclose(scores, scores[0])": "assert_allclose(scores, scores[0].expand_as(scores))",
    "assert_allclose(scores.fill_(0.5), scores[0], atol=0, rtol=0)": (
        "assert_allclose(*torch.broadcast_tensors(scores.fill_(0.5), scores[0]), atol=0, rtol=0)"
    ),
}


def program(statements):
    return HEADER + "".join(map(GUARDED.format, statements)) + "raise SystemExit(len(failures))\n"


@pytest.mark.torch
def test_each_is_mended_until_the_program_passes(project):
    project.write({"main.py": program(MENDED)})
    result = project.run("repair", "--unsafe-fixes", "--run", f"{sys.executable} main.py")
    assert project.read("main.py") == program(MENDED.values())
    assert result.exit_code == 0


EXPORTS = """import torch
from torch.jit import {trace}

x = torch.tensor([-3.0, 1.0])
program = trace(torch.nn.ReLU(), x)
torch.jit.{save}(torch.jit.{script}(program), "net.pt")
assert torch.jit.{load}("net.pt")(-x).tolist() == [3, 0]
"""


@pytest.mark.torch
def test_only_a_file_that_fails_for_lack_of_torchscript_gets_the_private_copy(project):
    before = EXPORTS.format(trace="trace", save="save", script="script", load="load")
    project.write({"main.py": before, "unused.py": before})
    report = project.report("repair", "--unsafe-fixes", "--run", f"{sys.executable} main.py")
    after = EXPORTS.format(
        trace="trace",
        save="_serialization.save",
        script="_script.script",
        load="_serialization.load",
    )
    assert project.read("main.py") == after.replace("jit import", "jit._trace import")
    assert project.read("unused.py") == before
    assert report["run"]["status"] == 0


@pytest.mark.torch
def test_a_test_of_torchscript_itself_stays_an_error(project):
    before = EXPORTS.format(trace="trace", save="save", script="script", load="load")
    project.write({"test_export.py": before})
    result = project.run("repair", "--unsafe-fixes", "--run", f"{sys.executable} test_export.py")
    assert (project.read("test_export.py"), result.exit_code) == (before, 1)


TRACED = """import torch
from helpers import flat

program = torch.jit.trace(lambda x: flat(x) + 1, torch.ones(2))
assert program(torch.ones(2, 2)).shape == (4,)
torch.jit.trace(lambda x: x.view(2), torch.ones(2))(torch.ones(3))
"""
HELPERS = """import torch

def _flat(x):
    return x if x.dim() == 1 else x.view(-1)

def flat(x):
    return torch.jit.script(_flat)(x) if torch.jit.is_tracing() else _flat(x)
"""


@pytest.mark.torch
def test_a_script_that_keeps_the_branches_of_a_trace_is_not_dropped(project):
    project.write({"main.py": TRACED, "helpers.py": HELPERS})
    report = project.report("repair", "--unsafe-fixes", "--run", f"{sys.executable} main.py")
    assert project.read("helpers.py") == HELPERS.replace("jit.script", "jit._script.script")
    (failure,) = report["run"]["failures"]
    assert failure["message"].startswith("In TorchScript: shape")
