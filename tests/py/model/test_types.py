"""In each body, the question is about the argument of `ask(...)`. `|` stands for a line break."""

import ast
from pathlib import Path

import pytest

from migrate.core.observations import Expression, Observations
from migrate.core.types import FLOATING, TENSOR, Type
from migrate.project.context import Context
from migrate.py.model.types import questions
from migrate.py.model.types.classes import FLOAT, ITERATOR, LOADER_ITERATOR
from migrate.py.model.unit import PyUnit

HEADER = "import numpy as np, torch\nfrom torch import nn\n"
OPTIMIZER = "torch.optim.Optimizer"


def asked(body, seen=None, above=""):
    lines = "".join(f"    {line}\n" for line in body.split("|"))
    text = f"{HEADER}{above}\ndef f(p, t: torch.Tensor):\n{lines}"
    unit = PyUnit(text.encode(), Context(Path("a.py"), observations=Observations(seen or {})))
    (call,) = [call for call in unit.nodes(ast.Call) if ast.unparse(call.func) == "ask"]
    return unit, call.args[0]


@pytest.mark.parametrize(
    ("body", "answer"),
    [
        ("ask(t)", True),
        ("ask(torch.zeros(2).t()[0] + 1)", True),
        ("x = t|for _ in p:|    x = x / 2|ask(x)", True),
        ("x = None|if p:|    x = t.abs()|ask(x)", True),
        ("values, indices = t.sort()|ask(indices)", True),
        ("ask(nn.Parameter(p))", True),
        ("ask(t.item())", False),
        ("ask(t.size())", False),
        ("ask(t.numpy())", False),
        ("ask([t])", False),
        ("ask(p)", None),
        ("ask(p.abs())", None),
        ("ask(t if p else 1)", None),
        ("x = t|for x in p:|    pass|ask(x)", None),
    ],
)
def test_is_it_a_tensor(body, answer):
    assert questions.is_tensor(*asked(body)) is answer


@pytest.mark.parametrize(
    ("body", "dtype", "answer"),
    [
        ("ask(t.long())", "int64", True),
        ("ask(torch.arange(3))", "int64", True),
        ("ask(torch.arange(3))", FLOATING, False),
        ("ask(torch.zeros(3))", FLOATING, True),
        ("ask(torch.zeros(3))", "float32", None),  # the default dtype can be set
        ("ask(torch.zeros(3, dtype=torch.uint8)[1:])", "uint8", True),
        ("ask(torch.ByteTensor(p))", "uint8", True),
        ("ask(t > 0)", "bool", True),
        ("ask(t.argmax())", "int64", True),
        ("ask(t.long() * 0.5)", FLOATING, True),
        ("ask(t)", "int64", None),
        ("ask(t.to(p))", "int64", None),
        ("ask(1)", "int64", False),
    ],
)
def test_which_dtype(body, dtype, answer):
    assert questions.has_dtype(*asked(body), dtype) is answer


@pytest.mark.parametrize(
    ("body", "name", "answer"),
    [
        ("ask(torch.optim.SGD(p))", OPTIMIZER, True),
        ("ask(Mine(p))", OPTIMIZER, True),
        ("ask(nn.Linear(1, 1))", OPTIMIZER, False),
        ("ask(Foreign(p))", OPTIMIZER, None),
        ("ask(iter(torch.utils.data.DataLoader(p)))", LOADER_ITERATOR, True),
        ("ask(iter(p))", ITERATOR, True),
        ("ask(iter(p))", LOADER_ITERATOR, None),
        ("ask(x for x in p)", ITERATOR, True),
        ("ask([x for x in p])", ITERATOR, False),
    ],
)
def test_which_class(body, name, answer):
    classes = "import other\nclass Mine(torch.optim.Adam): pass\nclass Foreign(other.Base): pass\n"
    assert questions.is_instance(*asked(body, above=classes), name) is answer


def test_what_a_run_saw_answers_where_the_source_does_not():
    seen = {Expression("f", "p.mask"): frozenset([Type(TENSOR, dtype="uint8")])}
    body = "x = p.mask|ask(x.t())"
    assert questions.has_dtype(*asked(body), "uint8") is None
    assert questions.has_dtype(*asked(body, seen), "uint8") is True


def test_a_place_that_got_two_kinds_of_object_has_no_answer():
    seen = {Expression("f", "p"): frozenset([Type(TENSOR), FLOAT])}
    assert questions.is_tensor(*asked("ask(p)", seen)) is None


def test_what_a_run_saw_in_another_function_is_no_evidence():
    seen = {Expression("g", "p"): frozenset([Type(TENSOR)])}
    assert questions.is_tensor(*asked("ask(p)", seen)) is None
