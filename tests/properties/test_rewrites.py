"""Any rewrite, in any surroundings and layout, passes the self-check and keeps every comment."""

import ast
import random

import pytest

from tests.support import outcome

RULES = ("changed-result", "deprecated-usage", "rejected-usage", "removed-api", "removed-method")
# `@` is a tensor, `$` is any operand, and `~` is a place where a line may break.
USES = [
    "torch.solve(~$,~$)[0]",
    "torch.solve(~A=$,~input=$).solution",
    "torch.symeig(~$,~upper=$)~[0]",
    "torch.rfft(~$,~2,~$)",
    "torch.irfft(~$,~1)",
    "torch.qr(~$,~$)",
    "torch.stft(~$,~4,~)",
    "torch.meshgrid(~*$)",
    "@~.cholesky(~)",
    "@~.eig(~True)[1]",
    "@~.add_(~$,~$)",
    "@~.masked_fill(~$.byte(),~0)",
    "@.t().eq($)~.view(~-1)",
    "(1 -~@.eq($))",
    "(@.eq($) -~@.gt(1))",
    "p[(@.argmax() /~$)]",
    "@.sum()~.data[0]",
    "iter(~$).next()",
]
OPERANDS = [
    "p",
    "p.q",
    "p(q)",
    "(-p)",
    "(p + q)",
    "(p if q else 1)",
    "(n := p)",
    "p[1, 2]",
    "(p, q)",
]
SURROUNDINGS = [
    "x = (%s)",
    "return(%s)",
    "g(%s)",
    "g((%s), k=1)",
    "(-%s ** 2)",
    "(%s).a[1]",
    "[%s for _ in p]",
    "(lambda: %s)",
    "assert (%s), q",
    "x = {**(%s)}",
    "(p if %s else q)",
]
BREAKS = ["", "", "", " ", "\n        ", "  # note\n        "]


def expression(chance, depth):
    pieces = []
    for character in chance.choice(USES):
        if character == "~":
            pieces.append(chance.choice(BREAKS))
        elif character == "@":
            pieces.append(chance.choice(["t", "(t + 1)", "t.abs()"]))
        elif character == "$" and depth and chance.random() < 0.3:
            pieces.append(expression(chance, depth - 1))
        elif character == "$":
            pieces.append(chance.choice(OPERANDS))
        else:
            pieces.append(character)
    return "".join(pieces)


@pytest.mark.parametrize("seed", range(4))
def test_a_rewrite_passes_the_self_check(seed):
    chance = random.Random(seed)
    changed = 0
    for _ in range(40):
        statement = chance.choice(SURROUNDINGS) % expression(chance, depth=2)
        text = f"import torch\n\n\ndef f(t: torch.Tensor, p, q):\n    {statement}\n"
        text = text.replace("\n", chance.choice(["\n", "\r\n"])).encode()
        fixed = outcome(text, "a.py", unsafe=True, select=RULES).data
        ast.parse(fixed)
        assert fixed.count(b"# note") == text.count(b"# note")
        changed += fixed != text
    assert changed > 20
