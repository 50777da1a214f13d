"""Each body is that of a function whose `t` is a tensor, and whose `p` and `q` are unknown."""

import ast
from pathlib import Path

import pytest

from migrate.core.observations import Expression, Failure, Observations
from migrate.core.types import TENSOR, Type
from migrate.core.version import Bound, Target, TorchVersion
from migrate.project.context import Context
from migrate.py.editing.recipes.invariant import RewriteInvariant
from migrate.py.editing.recipes.new_code import code
from migrate.py.model.unit import PyUnit
from tests.support import outcome

RULES = ("changed-result", "deprecated-usage", "rejected-usage", "removed-api", "removed-method")
HEADER = "import numpy as np\nimport torch\nimport torch.nn.functional as F\n"
OWN_CLASS = "class Lazy:\n    def cholesky(self): ...\n    def symeig(self): ...\n"


def module(body, above=""):
    lines = "".join(f"    {line}\n" for line in body.split("|"))
    return f"{HEADER}{above}\ndef f(t: torch.Tensor, p, q):\n{lines}    return np, F\n"


def run(body, above="", unsafe=False, written_for=None, **context):
    if written_for:
        newest = Bound(TorchVersion(2, 16), "--torch 2.16")
        context["target"] = Target(newest, written_for=Bound(TorchVersion.parse(written_for), ""))
    return outcome(module(body, above), "a.py", unsafe, select=RULES, **context)


def verdict(body, **options):
    return [(str(found.level), found.safety) for found in run(body, **options).if_unwritten]


def seen(types=(), failures=()):
    return Observations(
        {Expression("f", text): frozenset(found) for text, found in dict(types).items()},
        {
            Expression("f", text): frozenset([Failure("RuntimeError", message)])
            for text, message in dict(failures).items()
        },
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("(t @ t.t()).cholesky().log()", "torch.linalg.cholesky(t @ t.t()).log()"),
        ("w, _ = t.symeig()|print(w)", 'w = torch.linalg.eigvalsh(t, UPLO="U")|print(w)'),
        ("x = p * (1 - (t > 0)).float()", "x = p * (~(t > 0)).float()"),
        ("x = 1.0 - t.eq(0)", "x = 1.0 - t.eq(0).byte()"),
        (
            "x = p[(t.argmax() / q.size(1)).view(1)]",
            'x = p[torch.div(t.argmax(), q.size(1), rounding_mode="trunc").view(1)]',
        ),
        ("t.masked_fill_(p.byte(), 0)", "t.masked_fill_(p.byte().bool(), 0)"),
        ("t.masked_fill_((t > 0).byte(), 0)", "t.masked_fill_((t > 0).bool(), 0)"),
        (
            "loss = torch.nn.functional.l1_loss(p, q)|print(loss.data[0])",
            "loss = torch.nn.functional.l1_loss(p, q)|print(loss.item())",
        ),
        ("torch.addmm(1, t, 2, p, q)", "torch.addmm(t, p, q, alpha=2)"),
        ("(t.mul_(p)  # why|  .add_(1 - p, q))", "(t.mul_(p)  # why|  .add_(q, alpha=1 - p))"),
        (
            "for g in p.param_groups:|    for w in g['params']:|        w.data.add_(-q, w.grad)",
            "for g in p.param_groups:|    for w in g['params']:|"
            "        w.data.add_(w.grad, alpha=-q)",
        ),
        (
            "b = (0, 0.9)|torch.optim.Adam(p, betas=b)",
            "b = (0, 0.9)|torch.optim.Adam(p, betas=tuple(map(float, b)))",
        ),
        (
            "torch.stft(|    p,  # the wave|    4,|).pow(2).sum(-1)",
            "torch.view_as_real(torch.stft(|    p,  # the wave|    4,|"
            "    return_complex=True,|)).pow(2).sum(-1)",
        ),
    ],
)
def test_a_safe_fix(before, after):
    assert run(before).data.decode() == module(after)


@pytest.mark.parametrize(
    "body",
    [
        "np.linalg.cholesky(p), np.fft.rfft(p), p.solve(q), p.rename(q), p.names, p.stft(4)",
        "import sympy|m = sympy.Matrix(p)|m.cholesky()",
        "if not torch.is_tensor(p):|    p.symeig()",
        "p.next()",
        "1 - (p > q), 1 - (np.ones(2) > 0), 1 - (t > 0).float()",
        "p[(t.argmax() / q).long()], {}[t.argmax() / 2]",
        "i = t.argmax() / q|i = i.long()|p[i]",
        "np.ones(3)[t.byte()]",
        "t.data[0], p.data[0], F.l1_loss(p, q, reduction='none')[0]",
        "t.t().contiguous().view(-1), t.t().eq(p).contiguous().view(-1), (t.t() * 2).view(2, -1)",
        "torch.stft(p, 4, **q), torch.stft(torch.complex(p, q), 4), torch.istft(p, 4)",
        "p.add(1, 2), t.add(p), torch.addmm(t, p, q, torch.float32)",
        "torch.stft(t, 4, window=torch.polar(p, q))",
        "s = t.sum()|s.unsqueeze_(0)|s[0]",
        "c = torch.nn.L1Loss()|c.reduction = 'none'|c(p, q)[0]",
        "torch.optim.RAdam(p, betas=(0, 0.9)), torch.optim.Adam(p, betas=(q, 0.9))",
        "with pytest.raises(RuntimeError):|    1 - (t > 0)",
        "if torch.__version__.startswith('1.0'):|    1 - (t > 0)",
        "torch.full((2,), 1), F.grid_sample(p, q), t.argmax() / 2",  # no oldest torch is declared
    ],
)
def test_nothing_is_said(body):
    assert verdict(body) == []


@pytest.mark.parametrize(
    ("body", "level", "safety"),
    [
        ("t.cholesky()", "error", "safe"),
        ("try:|    t.cholesky()|except RuntimeError:|    print(p)", "error", "safe"),
        ("p.cholesky()", "warning", "unsafe"),
        ("t.names", "error", None),
        ("m = t.byte()|if q:|    m = m.bool()|p.masked_fill(m, 0)", "warning", "safe"),
        ("t[:, t.byte()] = 0", "error", "safe"),
        ("t[t.byte(), t.long()] = 0", "warning", "safe"),
        ("b = 1|b /= 2|torch.optim.Adam(p, betas=(b, 0.9))", "warning", "safe"),
        ("iter(p).next()", "warning", "unsafe"),
        ("loss = p(q)|loss.data[0]", "warning", "unsafe"),
        ("p.max().data[0]", "warning", "unsafe"),
        ("t.t().eq(p).view(-1)[0] = 1", "warning", None),
        ("i = t.argmax()|i /= 2", "error", None),
        ("t.add_(next(p), next(q))", "note", "unsafe"),
        ("F.binary_cross_entropy(p, torch.full((2,), 1))", "warning", "unsafe"),
    ],
)
def test_the_evidence_sets_the_level_and_the_fix(body, level, safety):
    assert verdict(body) == [(level, safety)]


def test_the_projects_class_may_take_an_operator_over():
    fixed = run("(t + p).cholesky()", OWN_CLASS + "    def __radd__(self, other): ...\n").data
    assert b"if isinstance(t + p, torch.Tensor) else (t + p).cholesky()" in fixed


def test_a_subclass_of_tensor_may_set_an_attribute_that_torch_has_removed():
    above = "class Named(torch.Tensor):\n    def label(self):\n        self.names = []\n"
    assert verdict("Named(3).names", above=above) == []


@pytest.mark.parametrize(
    ("stores", "is_reported"),
    [
        ("self.register_buffer('mask', torch.ones(3, 3, dtype=torch.uint8).tril())", True),
        ("self.mask = torch.ones(3, 3).byte()", True),
        ("self.mask = torch.ones(3, 3).byte(); self.mask = self.mask.bool()", False),
        ("self.register_buffer('other', torch.ones(3, 3).byte())", False),
    ],
)
def test_a_mask_that_a_module_keeps_as_bytes(stores, is_reported):
    above = (
        f"class Net(torch.nn.Module):\n    def __init__(self):\n        {stores}\n"
        "    def forward(self, x):\n        return x.masked_fill(self.mask[:2], 0)\n"
    )
    assert verdict("pass", above=above) == [("warning", "safe")] * is_reported


def test_a_removed_method_is_reported_by_one_rule():
    body = "i = iter(torch.utils.data.DataLoader(p))|i.next()|w = torch.nn.Parameter(t)|w.symeig()"
    found = outcome(module(body), "a.py", select=[*RULES, "removed-member"]).if_unwritten
    assert [finding.rule for finding in found] == ["removed-method"] * 2


def test_a_name_that_the_project_defines_needs_proof():
    assert verdict("p.cholesky()", above=OWN_CLASS) == []
    assert verdict("t.cholesky()", above=OWN_CLASS) == [("error", "safe")]


@pytest.mark.parametrize(
    ("body", "before", "after", "level"),
    [
        ("F.grid_sample(p, q)", "1.2", "1.3", "warning"),
        ("t.argmax() / 2", "1.5", "1.6", "warning"),
        ("F.interpolate(p, scale_factor=0.5)", "1.5", "1.6", "note"),
        ("torch.nn.Parameter(p).clamp(0, 1)", "2.13", "2.14", "note"),
        ("torch.nn.Parameter(torch.zeros(1)).clamp(0, 1)", "2.13", "2.14", "warning"),
        ("torch.cholesky_solve(p, torch.nn.Parameter(q))", "2.14", "2.16", "note"),
        ("torch.onnx.export(p, q)", "2.8", "2.9", "warning"),
    ],
)
def test_a_silent_change_matters_only_to_code_from_before_it(body, before, after, level):
    ((found, safety),) = verdict(body, written_for=before)
    assert (found, safety == "safe") == (level, False)
    assert verdict(body, written_for=after) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "x = p.cholesky()",
            "x = torch.linalg.cholesky(p) if isinstance(p, torch.Tensor) else p.cholesky()",
        ),
        (
            "w, _ = p.symeig()|print(w)",
            'w = torch.linalg.eigvalsh(p, UPLO="U") if isinstance(p, torch.Tensor) '
            "else p.symeig()[0]|print(w)",
        ),
    ],
)
def test_a_line_that_may_get_two_kinds_of_receiver_keeps_working_for_both(before, after):
    observations = seen(types={"p": [Type(TENSOR)]})
    fixed = run(before, OWN_CLASS, observations=observations).data.decode()
    assert fixed == module(after, OWN_CLASS)


@pytest.mark.parametrize(
    ("before", "failing", "message", "after"),
    [
        ("1 - p", "1 - p", "Subtraction, the `-` operator, with a bool", "~p"),
        ("p.view(2, 2)", "p.view(2, 2)", "view size is not compatible", "p.reshape(2, 2)"),
        ("p[q] = 0", "p[q]", "masked_fill_ only supports boolean masks", "p[q.bool()] = 0"),
        ("p.data[0]", "p.data[0]", "invalid index of a 0-dim tensor", "p.item()"),
        (
            "i = p / 2|q[i]",
            "q[i]",
            "tensors used as indices must be long",
            'i = torch.div(p, 2, rounding_mode="trunc")|q[i]',
        ),
    ],
)
def test_a_failure_in_a_run_is_evidence(before, failing, message, after):
    observations = seen(failures={failing: message})
    assert verdict(before) == []
    assert run(before, unsafe=True, observations=observations).data.decode() == module(after)


@pytest.mark.parametrize(
    ("above", "after"),
    [
        ("", "import torch\n\n\n"),
        ('"""Doc."""\nimport os\n\n\n', '"""Doc."""\nimport os\n\nimport torch\n\n\n'),
    ],
)
def test_torch_is_imported_where_a_method_becomes_a_function(above, after):
    fixed = outcome(f"{above}def f(m):\n    return m.qr()\n", "a.py", True, select=RULES)
    assert fixed.data.decode() == f"{after}def f(m):\n    return torch.linalg.qr(m)\n"


def test_a_flag_does_not_say_which_torch_the_code_was_written_for(project):
    project.write({"a.py": module("t.t().eq(p).view(-1)")})
    assert project.flagged("repair", "--torch", "2.16") == ["a.py"]
    project.write({"requirements.txt": "torch>=2.0\n"})
    assert project.flagged("repair", "--torch", "2.16") == []


def test_the_advice_is_the_code_for_the_calls_own_arguments():
    (found,) = run("torch.irfft(next(p), 1)").if_written
    assert found.safety is None
    assert "n=2 * next(p).shape[-2] - 1" in found.message


@pytest.mark.parametrize(
    ("new", "is_equal"), [("~(a > b)", True), ("1 - (a > b)", True), ("~a > b", False)]
)
def test_the_self_check_takes_only_the_planned_rewrite(new, is_equal):
    def plan(unit):
        (old,) = unit.nodes(ast.BinOp)
        return {old: code("~mask", mask=old.right)}

    before, after = (PyUnit(text.encode(), Context(Path("a.py"))) for text in ("1 - (a > b)", new))
    assert (RewriteInvariant(before, plan) == RewriteInvariant(after, plan)) is is_equal


def test_the_callers_of_a_stubs_other_name_are_mended_with_it(project):
    project.write({"lib.py": "import torch\nqr = torch.qr\n", "use.py": "import lib\nlib.qr(a)\n"})
    assert [found["path"] for found in project.report("check")["findings"]] == ["lib.py"]
    assert project.run("repair", "--unsafe-fixes").exit_code == 0


@pytest.mark.parametrize(
    ("before", "level", "after"),
    [
        ('patch("torch.qr", wraps=torch.qr)', "error", 'patch("{0}.qr", wraps={0}.qr)'),
        ('mock.patch.object(torch, "qr")', "warning", 'mock.patch.object({0}, "qr")'),
        ('mocker.spy(torch, "solve")', "error", 'mocker.spy({0}, "solve")'),
        ('patch("torch.symeig", wraps=torch.symeig)', "error", None),
        ('setattr(torch, "qr", own_qr)', None, None),
        ('patch("torch.svd")', None, None),
    ],
)
def test_the_mock_of_a_stub_moves_to_its_successor(before, level, after):
    result = outcome(f"import torch\n{before}\n", "a.py", True, select=["mocked-stub"])
    assert [str(found.level) for found in result.if_unwritten] == ([level] if level else [])
    expected = after.format("torch.linalg") if after else before
    assert result.data.decode() == f"import torch\n{expected}\n"


@pytest.mark.parametrize("is_raised", [True, False])
def test_a_default_type_that_is_not_in_sight_is_rewritten_only_if_its_warning_raises(is_raised):
    call = "torch.set_default_tensor_type(name)"
    failure = Failure("UserWarning", "is deprecated", is_raised)
    seen = Observations(failures={Expression("", call): frozenset([failure])})
    fixed = outcome(
        f"import torch\n{call}\n", "a.py", True, select=["deprecated-api"], observations=seen
    )
    assert (b"set_default_dtype(torch.empty(0).type(name).dtype)" in fixed.data) == is_raised


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("torch.tensordot(p, q, [0], [1])", "torch.tensordot(p, q, dims=([0], [1]))"),
        ("torch.tensordot(p, q, 1, t)", "torch.tensordot(p, q, 1, t)"),
        ("torch.block_diag([p, q])", "torch.block_diag(p, q)"),
    ],
)
def test_a_signature_that_only_torchscript_took(before, after):
    assert run(before, unsafe=True).data.decode() == module(after)


def test_a_loss_is_detached_only_where_the_warning_raises():
    observations = seen(failures={"float(p + q)": "a tensor with requires_grad=True to a scalar"})
    fixed = run("float(p + q), float(t)", unsafe=True, observations=observations)
    assert fixed.data.decode() == module("float((p + q).detach()), float(t)")


@pytest.mark.parametrize(
    ("affected", "unaffected"),
    [
        (
            "d = torch.distributions.Categorical(p)|a = d.sample()|d.log_prob(q)",
            "d = torch.distributions.Categorical(p)|a = d.sample()|d.log_prob(a)",
        ),
        (
            "torch.distributions.Gamma(p, p).log_prob(q)",
            "torch.distributions.Normal(p, p).log_prob(q)",
        ),
        (
            "p.scheduler.get_lr()",
            "p.scheduler._get_lr_called_within_step = True|p.scheduler.get_lr()",
        ),
    ],
)
def test_code_that_a_silent_change_cannot_affect_has_no_finding(affected, unaffected):
    assert len(verdict(affected, written_for="1.3")) == 1
    assert verdict(unaffected, written_for="1.3") == []


@pytest.mark.parametrize(
    ("chooser", "is_reported"),
    [("setup_torch.py", False), ("conftest.py", False), ("test_a.py", True)],
)
def test_one_test_does_not_choose_whether_distributions_check(project, chooser, is_reported):
    project.write(
        {
            "requirements.txt": "torch>=1.7\n",
            "a.py": module("torch.distributions.Bernoulli(p).log_prob(q)"),
            chooser: module("torch.distributions.Distribution.set_default_validate_args(False)"),
        }
    )
    findings = project.report("check", "--select", "changed-result")["findings"]
    assert bool(findings) == is_reported


def test_an_argument_that_may_be_a_property_withholds_a_fix_and_does_not_refuse_it():
    drawn = "class Source:\n    @property\n    def matrix(self): ...\n"
    body = "values, empty = torch.symeig(p.matrix)|print(values, empty)"
    assert verdict(body, above=drawn) == [("error", "unsafe")]
    assert "eigvalsh(p.matrix" in run(body, above=drawn, unsafe=True).data.decode()
