import sys
from dataclasses import replace

import pytest

from migrate.cpp.model import macros
from migrate.releases.foreach import SIGNATURES
from migrate.releases.replacements import PRIVATE, REMOVED
from migrate.verify.tables.dispatch import dispatch_problems
from migrate.verify.tables.foreach import foreach_problems
from migrate.verify.tables.names import name_problems
from migrate.verify.toolchain.torch_install import find_torch

pytestmark = pytest.mark.torch


@pytest.fixture
def torch():
    return find_torch(sys.executable, macros.V2_SINCE)


def test_each_wrong_dispatch_row_is_named_and_no_other(torch, monkeypatch):
    def change(name, **fields):
        monkeypatch.setitem(macros.LEGACY, name, replace(macros.LEGACY[name], **fields))

    change("AT_DISPATCH_COMPLEX_TYPES", dtypes=["ComplexFloat", "ComplexDouble"])
    change("AT_DISPATCH_FLOATING_TYPES", v2=["AT_EXPAND(AT_ALL_TYPES)"])
    change("AT_DISPATCH_ALL_TYPES_AND2", extras=1)
    change("AT_DISPATCH_ALL_TYPES_AND_HALF", removed=None)
    monkeypatch.delitem(macros.LEGACY, "AT_DISPATCH_BIT_TYPES")
    only_int = replace(macros.GROUPS["AT_INTEGRAL_TYPES"], dtypes=["Int"])
    monkeypatch.setitem(macros.GROUPS, "AT_INTEGRAL_TYPES", only_int)

    assert {problem.partition(":")[0] for problem in dispatch_problems(torch)} == {
        "AT_DISPATCH_COMPLEX_TYPES",
        "AT_DISPATCH_COMPLEX_TYPES as V2",
        "AT_DISPATCH_FLOATING_TYPES as V2",
        "AT_DISPATCH_ALL_TYPES_AND2",
        "AT_DISPATCH_ALL_TYPES_AND_HALF",
        "AT_DISPATCH_BIT_TYPES",
        "group AT_INTEGRAL_TYPES",
    }


def test_each_wrong_foreach_row_is_named_and_no_other(torch, monkeypatch):
    def change(op, **fields):
        monkeypatch.setitem(SIGNATURES, op, replace(SIGNATURES[op], **fields))

    change("lerp", operands=[["self"], ["weight", "weights"], ["tensors1"]])
    change("mul_", needs_number={})
    change("add", needs_alpha=None)
    change("sub", keyword_only=[])
    monkeypatch.delitem(SIGNATURES, "neg")
    monkeypatch.setitem(SIGNATURES, "zeros_like", SIGNATURES["abs"])

    named = {problem.partition(":")[0] for problem in foreach_problems(torch)}
    assert named == {"lerp", "mul_", "add", "sub", "neg", "zeros_like"}


def test_each_wrong_name_row_is_named_and_no_other(torch):
    scheduler = "torch.optim.lr_scheduler._LRScheduler"
    reset = "torch._dynamo.reset"
    wrong = {
        scheduler: replace(PRIVATE[scheduler], safety="same"),
        reset: replace(PRIVATE[reset], public="torch.compiler.restart"),
        "torch.jit.unused": REMOVED["torch.jit.script"],
    }
    problems = name_problems(torch, {**PRIVATE, **REMOVED, **wrong})
    named = {problem.split()[0].rstrip(":") for problem in problems}
    assert named == {scheduler, "torch.compiler.restart", "torch.jit.unused"}
