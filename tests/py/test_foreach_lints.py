"""In each text, `|` is a line break, `F.` is the public spelling and `P.` the private one."""

import pytest

from migrate.core.version import Bound, Target, TorchVersion
from tests.support import outcome

RAISES = {
    "F.lerp(xs, end=xs, weight=0.5)": ("operand-keyword", "F.lerp(xs, xs, 0.5)"),
    "F.add(inputs=xs, other=xs, alpha=2)": ("operand-keyword", "F.add(xs, xs, alpha=2)"),
    "F.add(other=xs, inputs=xs)": ("operand-keyword", None),
    "F.addcmul(xs, xs, xs, 0.5)": ("positional-option", "F.addcmul(xs, xs, xs, value=0.5)"),
    "F.norm(xs, 1, torch.float64)": ("positional-option", "F.norm(xs, ord=1, dtype=torch.float64)"),
    "P.add(xs, xs, 2)": ("positional-option", "P.add(xs, xs, alpha=2)"),
    "F.addcmul(xs, 0.5, xs, xs)": ("positional-option", None),
    "F.addcmul(xs, xs, xs, value=torch.tensor(1.0))": ("unsupported-argument", None),
    "F.neg(torch.zeros(3))": ("not-a-list", None),
    "F.neg([x, None])": ("not-a-list", None),
    "P.neg(xs, xs)": ("positional-option", None),
    "F.add(xs, xs, out=xs)": ("unsupported-argument", None),
    "P.round(xs, decimals=2)": ("unsupported-argument", None),
    "F.div(xs, 2, rounding_mode='floor')": ("unsupported-argument", None),
    "P.norm(xs, p=2)": ("unsupported-argument", None),
    "P.norm(xs, 'fro')": ("unsupported-argument", None),
    "F.mul(xs, xs, alpha=2)": ("unsupported-argument", None),
    "P.add(xs, 1.0, alpha=2)": ("unsupported-argument", None),
    "F.sub(xs, [1, 2], alpha=2)": ("unsupported-argument", None),
    "F.sub(xs, torch.tensor(1.0), alpha=2)": ("unsupported-argument", None),
    "P.zeros_like(xs)": ("unknown-op", None),
    "F.powsum(xs)": ("unknown-op", None),
    "F.neg([])": ("list-length", None),
    "P.add([x, x], (1,))": ("list-length", None),
    "F.neg(e for e in xs)": ("not-a-list", "F.neg([e for e in xs])"),
    "F.add(xs, (e for e in xs))": ("not-a-list", "F.add(xs, [e for e in xs])"),
    "P.neg(model.parameters())": ("not-a-list", "P.neg(list(model.parameters()))"),
    "d = {1: x}|F.neg(d.values())": ("not-a-list", "d = {1: x}|F.neg(list(d.values()))"),
    "ps = model.parameters()|F.neg(ps)": ("not-a-list", None),
    "F.neg(xs).append(x)": ("tuple-result", None),
    "ys = P.neg(xs)|ys + [x]": ("tuple-result", None),
    "ys = F.neg(xs)|ys[0] = x": ("tuple-result", None),
}
WORKS = [
    "P.lerp(xs, tensors1=xs, weight=0.5)",
    "P.add(xs, x2=xs)",
    "P.norm(xs, 1, torch.float64)",
    "P.powsum(xs, 2)",
    "F.add(xs, torch.tensor(1.0), alpha=2)",
    "F.mul(xs, torch.tensor(1.0))",
    "P.add(xs, other=torch.tensor(1.0))",
    "F.add(xs, torch.tensor(1.0, device='cpu'))",
    "F.addcmul(xs, xs, xs, value=torch.tensor([1.0, 2.0]))",
    "F.add([*xs], [1, 2])",
    "F.add(*(xs, xs), alpha=2)",
    "ys = []|ys.append(x)|F.neg(ys)",
    "ys = F.neg(xs)|ys = list(ys)|ys.append(x)",
    "F.neg_(xs).append(x)",
    "F.neg(xs).count",
    "ps = model.parameters()|if x is not None:|    ps = xs|    F.neg(ps)",
    "with pytest.raises(Exception):|    F.neg([])",
    "if hasattr(torch, '_foreach_new'):|    P.new(xs)",
]


def module(text):
    code = text.replace("F.", "torch.foreach.").replace("P.", "torch._foreach_").replace("|", "\n")
    return f"import pytest, torch\n{code}\n"


def findings(text, floor=None):
    target = Target(Bound(TorchVersion.parse(floor), "") if floor else None)
    found = outcome(module(text), "a.py", lint=True, target=target).if_written
    return [f"{finding.level} {finding.rule.removeprefix('foreach-')}" for finding in found]


def execute(text):
    import torch

    x = torch.ones(2)
    exec(module(text), {"x": x, "xs": [x, x], "model": torch.nn.Linear(2, 2)})


@pytest.mark.parametrize("text", RAISES)
def test_an_error(text):
    rule, fixed = RAISES[text]
    assert findings(text) == [f"error {rule}"]
    assert outcome(module(text), "a.py", lint=True).data.decode() == module(fixed or text)


@pytest.mark.parametrize("text", WORKS)
def test_no_finding(text):
    assert findings(text) == []


@pytest.mark.torch
@pytest.mark.parametrize("text", [*RAISES, *WORKS])
def test_torch_agrees(text):
    if text in RAISES:
        with pytest.raises((AttributeError, RuntimeError, TypeError)):
            execute(text)
    if working := RAISES[text][1] if text in RAISES else text:
        execute(working)


@pytest.mark.parametrize(
    "text",
    [
        "z = torch.tensor(0.5, device=d)|F.add_(xs, z)",
        "F.lerp_(xs, xs, torch.zeros(()))",
        "P.add_(xs, xs, alpha=-torch.sum(x))",
        "P.mul_(xs, scalar=torch.scalar_tensor(2))",
        "P.addcdiv_(xs, xs, xs, value=torch.tensor(0.1))",
        "F.clamp_max_(xs, torch.linalg.vector_norm(x))",
    ],
)
def test_a_host_read(text):
    assert findings(text) == ["warning host-sync"]


def test_an_op_that_is_newer_than_the_target():
    assert (
        findings("F.neg(xs)", "2.14") == findings("P.rsqrt_(xs)", "2.5") == ["warning unknown-op"]
    )
    assert findings("def f():|    F.neg(xs)", "2.14") == ["note unknown-op"]
    assert findings("F.neg(xs)", "2.15") == findings("P.rsqrt_(xs)", "2.6") == []
    assert findings("if hasattr(torch, 'foreach'):|    F.neg(xs)", "2.0") == []
    assert findings("if torch.__version__ >= '2.15':|    F.neg(xs)", "2.0") == []
    assert findings("NEW = torch.__version__ >= '2.15'|if NEW:|    F.neg(xs)", "2.0") == []
    assert findings("from .compat import HAS_FOREACH|if HAS_FOREACH:|    F.neg(xs)", "2.0") == []
    assert findings("if foreach:|    F.neg(xs)", "2.0") == ["warning unknown-op"]
    assert findings("try:|    F.neg(xs)|except AttributeError:|    pass", "2.0") == []


@pytest.mark.torch
def test_torchs_own_sources_have_no_error(project, torch_include):
    report = project.report("check", torch_include.parent, "--exclude", "include")
    assert report["summary"]["files"] > 2000
    assert [finding for finding in report["findings"] if finding["level"] == "error"] == []
    assert report["errors"] == []
