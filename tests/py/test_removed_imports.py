"""A helper that the file defines itself, and a module whose name lives on. `|` is a line break."""

import json

import pytest

from tests.support import lines, notebook, outcome

IMPORT = "from torch.autograd.gradcheck import zero_gradients"
HELPER = (
    "def zero_gradients(x):|"
    '    if getattr(x, "grad", None) is not None:|'
    "        x.grad.detach_().zero_()|"
    '    elif hasattr(x, "__iter__") and not hasattr(x, "grad"):|'
    "        for item in x:|"
    "            zero_gradients(item)"
)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"import os|{IMPORT}", "import os"),
        ("import torch.tensor as tt|tt(1)", "from torch import tensor as tt|tt(1)"),
        ("import torch.tensor as tensor|tensor(1)", "from torch import tensor|tensor(1)"),
        ("import torch.tensor|torch.tensor(1)", "import torch|torch.tensor(1)"),
        ("import torch|import torch.tensor|torch.tensor(1)", "import torch|torch.tensor(1)"),
        ("from torch.tensor import Tensor|Tensor(1)", "from torch import Tensor|Tensor(1)"),
    ],
)
def test_the_import_is_mended_safely(before, after):
    assert outcome(lines(before), "a.py", select=["removed-api"]).data.decode() == lines(after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"{IMPORT}|import os||zero_gradients(x)", f"import os|||{HELPER}|||zero_gradients(x)"),
        (f"{IMPORT}  # why|||zero_gradients(x)", f"# why|{HELPER}|||zero_gradients(x)"),
        (f"{IMPORT} as zero|zero(x)", f"{HELPER}|||zero_gradients(x)".replace("_gradients", "")),
    ],
)
def test_a_helper_is_defined_as_an_unsafe_fix(before, after):
    for unsafe, expected in [(False, before), (True, after)]:
        result = outcome(lines(before), "a.py", unsafe, select=["removed-api"])
        assert result.data.decode() == lines(expected)


def test_a_notebook_gets_the_helper():
    before = notebook(f"%time f()\n{IMPORT}", "!ls\nzero_gradients(x)")
    cells = json.loads(outcome(before, "a.ipynb", unsafe=True, select=["removed-api"]).data)[
        "cells"
    ]
    assert "".join(cells[0]["source"]) == lines(f"%time f()|||{HELPER}").rstrip()


def test_the_message_says_that_only_the_module_went():
    (finding,) = outcome("import torch.tensor\n", "a.py", select=["removed-api"]).if_written
    assert finding.message.startswith("the module torch.tensor was removed in torch 1.9")
