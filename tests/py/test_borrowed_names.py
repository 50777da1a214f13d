"""Names of torch that a file gets from another module of its project, or from `import *`."""

import ast
import random

import pytest

from migrate.py.syntax.import_text import modules_taken_from, names_from_torch
from migrate.releases.twins import DEPRECATED, REMOVED, TWINS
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
    lender = "from torch._six import string_classes as strs"
    project.write({"backend.py": lender, "a.py": lines("import torch|from backend import *|strs")})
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
    for name in sorted({*TWINS, *REMOVED, *DEPRECATED}):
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


@pytest.mark.parametrize("seed", range(20))
def test_the_search_for_imports_finds_what_the_parser_does(seed):
    pick = random.Random(seed).choice

    def spaced(words, gaps=(" ", "\t", "  ", " \\\n", " \\\r\n  ")):
        return "".join(f"{pick(gaps)}{word}" for word in words.split()).lstrip(" \t\\\r\n")

    statements = [
        spaced("from torch.nn import a , b as é"),
        spaced("import os , torch.nn as c , torch as d"),
        spaced("from torch import (") + spaced("e , f as g , )", (" ", "\n", "  # (why)\n")),
        spaced("from ..pkg import h"),
    ]
    text = "".join(statement + pick(["\n", "\r\n", "; ", "  # i\n"]) for statement in statements)
    aliases = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.alias))
    bound = {(alias.asname or alias.name).encode() for alias in aliases} - {b"os", b"h"}
    assert names_from_torch(text.encode()) - {b"b", b"f"} == bound
    assert modules_taken_from(text.encode()) == {"torch.nn", "torch", "..pkg"}
