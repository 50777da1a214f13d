"""In each body, USE stands for a call with `value=x`."""

import pytest

from tests.support import outcome

USE = "torch._foreach_addcmul_(a, b, c, value=x)"


def safety(body, header=""):
    lines = "".join(f"    {line}\n" for line in body.replace("USE", USE).split("|"))
    text = f"import math, torch\n{header}\ndef step(a, b, c, lr: float, t):\n{lines}"
    (finding,) = outcome(text, "a.py").if_written
    return finding.safety


@pytest.mark.parametrize(
    "body",
    [
        "x = 1e-3|USE",
        "x = -float(lr) / (1 - 0.9 ** int(t))|USE",
        "x = t.item() * math.sqrt(lr) + math.pi|USE",
        "x = max(0.1, len(a)) if t else abs(-2)|USE",
        "x, y = 0.5, lr|USE",
        "x: float = 1.0|x *= 2|USE",
        "x = lr|x = float(x)|USE",
        "lr = float(lr)|x = -lr|USE",
        "if t:|    x = 1|else:|    x = 2|USE",
        "for x in range(3):|    USE",
        "for x, p in enumerate(a):|    USE",
        "for p in a:|    x = 0.5|    USE|    x = p",
        "x = 0.5|USE|x = lr",
    ],
)
def test_proved(body):
    assert safety(body) == "safe"


@pytest.mark.parametrize(
    "body",
    [
        "x = lr|USE",
        "x: float = -lr|USE",
        "x = 2 * t.lr|USE",
        "x = max(0.1, lr)|USE",
        "x = math.prod([lr])|USE",
        "y, x = 0.5, lr|USE",
        "x, *y = t|USE",
        "x = 1.0|x *= lr|USE",
        "x = 1.0|if t:|    x = lr|USE",
        "x = lr|if t:|    x = float(x)|USE",
        "if t:|    lr = float(lr)|x = lr|USE",
        "x = 1.0|for p in a:|    USE|    x = p",
        "x = 1.0|while t:|    for p in a:|        USE|    x = lr",
        "x = 1.0|try:|    x = lr|    x = 2.0|except E:|    USE",
        "x = 1.0|with t as x:|    USE",
        "x = 1.0|[(x := p) for p in a]|USE",
        "x = 1.0|def g():|    nonlocal x|    x = lr|g()|USE",
        "x = 1.0|g = lambda: USE|x = lr",
        "for p, x in enumerate(a):|    USE",
        "math = t|x = math.sqrt(lr)|USE",
        "USE",
    ],
)
def test_not_proved(body):
    assert safety(body) == "unsafe"


def test_a_variable_named_float_proves_nothing_and_leaves_no_fix():
    assert safety("float = t|x = float(lr)|USE") is None


def test_a_global_is_proved_only_at_module_level_and_if_nothing_else_can_set_it():
    assert safety("pass", f"x = 0.5\n{USE}") == "safe"
    assert safety("USE", "x = 0.5") == "unsafe"
    assert safety("pass", f"x: float\n{USE}") == "unsafe"
    assert safety("global x|x = lr", f"x = 0.5\nf()\n{USE}") == "unsafe"
    assert safety("pass", f"x = 0.5\nfrom settings import *\n{USE}") == "unsafe"


def test_an_unsafe_fix_applies_on_request():
    result = outcome(f"import torch\n{USE}", "a.py", unsafe=True)
    assert result.data == b"import torch\ntorch.foreach.addcmul_(a, b, c, value=float(x))"
    assert result.if_written[0].condition == "value= is real, and a float will do for an integer"
