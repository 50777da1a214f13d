"""Names of torch that a file gets from another module of its project, or from `import *`."""

import pytest

from migrate.releases.replacements import DEPRECATED, PRIVATE, REMOVED
from tests.support import lines, notebook

NN = "from torch import nn"


def found(project, *arguments):
    report = project.report("check", *arguments)
    assert report["errors"] == []
    return [(finding["level"], finding["rule"]) for finding in report["findings"]]


@pytest.mark.parametrize(
    ("lender", "user"),
    [
        ("import torch as th", "from pkg.backend import th|th.Lineer"),
        ("import torch as th", "from .backend import th as t|t.Lineer"),
        ("import os, torch.nn as nn", "from .backend import nn|nn.Lineer"),
        ("from torch import (|    cuda,  # (why)|    nn,|)", "from .backend import nn|nn.Lineer"),
        ("from torch import optim, \\|    nn", "from .backend import nn|nn.Lineer"),
        ("from torch import nn as сеть", "from .backend import сеть|сеть.Lineer"),
        (NN, "from .backend import *|nn.Lineer"),
        (NN, "from .backend \\|    import nn|nn.Lineer"),
        (NN, "from.backend import nn|nn.Lineer"),
    ],
)
def test_a_file_that_never_names_torch_is_checked_for_what_it_borrows(project, lender, user):
    project.write({"pkg/__init__.py": "", "pkg/backend.py": lines(lender), "pkg/a.py": lines(user)})
    assert found(project) == [("error", "unknown-api")]


@pytest.mark.parametrize(
    "user", ["from pkg.backend import th|th.symeig(x)", "from .backend import th as t|t.symeig(x)"]
)
def test_a_removed_name_is_found_through_a_borrowed_torch(project, user):
    project.write({"pkg/__init__.py": "", "pkg/backend.py": "import torch as th"})
    project.write({"pkg/a.py": lines(user)})
    assert found(project) == [("error", "removed-api")]


def test_a_notebook_borrows_too(project):
    text = notebook("from backend import *\nif x:\n\tnn.Lineer")
    project.write({"backend.py": NN, "a.ipynb": text})
    assert found(project) == [("error", "unknown-api")]


@pytest.mark.parametrize(
    "lender", ["import torch as th", '"""Ported from torch to numpy."""', "# torch as numpy is"]
)
def test_a_file_that_borrows_nothing_of_torch_is_not_parsed(project, lender):
    user = "import numpy|from backend import SIZE|print 'Python 2'"
    project.write({"backend.py": lines(f"{lender}|SIZE = 1"), "a.py": lines(user)})
    assert found(project) == []


def test_a_borrowed_alias_is_found_whichever_other_rules_run(project):
    user = lines("from backend import *|th._six.string_classes")
    project.write({"backend.py": "import torch as th", "a.py": user})
    assert found(project, "a.py") == found(project, "a.py", "--select", "removed-alias") != []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "from backend import nn|nn.utils.clip_grad_norm(p, 1)",
            "from backend import nn|nn.utils.clip_grad_norm_(p, 1)",
        ),
        (
            "from backend import *|nn.init.normal(w)",
            "from backend import *|nn.init.normal_(w)",
        ),
        (
            "from backend import cuda|cuda.amp.GradScaler()",
            'import torch|from backend import cuda|torch.amp.GradScaler("cuda")',
        ),
    ],
)
def test_a_borrowed_name_has_an_unsafe_fix(project, before, after):
    project.write({"backend.py": "from torch import cuda, nn", "a.py": lines(before)})
    (finding,) = project.report("repair", "--torch", "2.16")["findings"]
    assert finding["fix"] == "unsafe"
    assert project.read("a.py") == lines(before)
    assert project.run("repair", "--torch", "2.16", "--unsafe-fixes").exit_code == 0
    assert project.read("a.py") == lines(after)


def test_a_fix_never_writes_a_torch_that_the_file_lacks(project):
    text = lines("from backend import *|cuda.amp.GradScaler()")
    project.write({"backend.py": "from torch import cuda", "a.py": text})
    (finding,) = project.report("repair", "--torch", "2.16", "--unsafe-fixes")["findings"]
    assert "does not import `torch` itself" in finding["message"]
    assert project.read("a.py") == text


@pytest.mark.parametrize(
    "head",
    [
        "from {lender} import {last}",
        "import torch|from {lender} import *",
        "import {module} as {last}",
    ],
)
def test_no_row_fails_its_self_check_through_any_part_of_its_name(project, head):
    for name in sorted({*PRIVATE, *REMOVED, *DEPRECATED}):
        parts = name.split(".")
        for cut in range(1, len(parts)) if parts[0] == "torch" else ():
            module, last = ".".join(parts[:cut]), parts[cut - 1]
            lender = f"lends_{module.replace('.', '_')}"
            use = ".".join(parts[cut - 1 :])
            text = f"{head.format(lender=lender, module=module, last=last)}|{use}(a)"
            project.write({f"{lender}.py": f"import {module} as {last}"})
            project.write({f"uses_{name}_{cut}.py": lines(text)})
    report = project.report("fix", ".", "--torch", "2.16", "--unsafe-fixes", "--check")
    assert report["errors"] == []
    assert sum(bool(finding["fix"]) for finding in report["findings"]) > 200


def test_another_packages_torch_module_is_not_torch(project):
    project.write(
        {"horovod.py": "import torch, horovod.torch as hvd\nhvd.DistributedOptimizer()\n"}
    )
    assert project.report("check")["findings"] == []


@pytest.mark.parametrize("mask", ["torch.ones(3, dtype=MASK_DTYPE)", "Mask([1, 0, 1])"])
def test_a_mask_is_uint8_by_a_name_from_another_module(project, mask):
    project.write(
        {
            "setup.py": "",
            "kinds.py": "import torch\nMASK_DTYPE = torch.uint8\nMask = torch.ByteTensor\n",
            "a.py": "import torch\nfrom kinds import MASK_DTYPE, Mask\n"
            f"torch.ones(3).masked_fill({mask}, 0)\n",
        }
    )
    assert "a mask must be a bool tensor" in project.run("check", "a.py").output
