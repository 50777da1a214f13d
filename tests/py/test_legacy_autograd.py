"""In each text, `|` is a line break."""

import pytest

from migrate.core.observations import Expression, Failure, Observations
from tests.support import lines, outcome

HEAD = "import torch|from torch.autograd import Function|class F(Function):|"
OLD = HEAD + "  def forward(self, x): ...|"
NEW = HEAD + "  @staticmethod|  def forward(ctx, x): ...|"
STATEFUL = HEAD + "  def __init__(self, k): self.k = k|  def forward(self, x): return x * self.k|"


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (OLD + "F()(x)", ["error call"]),
        (NEW + "f = F()|f(x)", ["error call"]),
        (OLD + "class M:|  def a(self): self.f = F()|  def b(self): self.f(x)", ["error call"]),
        (OLD + "class G(F): ...|G()(x)", ["error call"]),
        (STATEFUL + "F(1)(x)", ["error call"]),
        (STATEFUL, ["error class"]),
        (OLD, ["note class"]),
        (OLD + "F.apply(x)", []),
        (NEW + "F().apply(x)", []),
        (STATEFUL + "F(1).forward(x)", []),
        (NEW + "  def __call__(self, x): return self.apply(x)|F()(x)", []),
        (OLD + "if torch.__version__ < '1.3':|  F()(x)", []),
        ("from sympy import Function|class F(Function): ...|F()(x)", []),
    ],
)
def test_what_is_reported(text, found):
    result = outcome(lines(text), "a.py", select=["legacy-autograd"])
    assert [f"{finding.level} {finding.subject}" for finding in result.if_written] == found


def test_a_class_from_another_module(project):
    project.write(
        {
            "ops/__init__.py": "from .pool import F as PoolFunction\n",
            "ops/pool.py": lines(NEW),
            "ops/layer.py": "from . import PoolFunction\nPoolFunction()(x)\n",
        }
    )
    findings = project.report("repair")["findings"]
    assert [(found["path"], found["level"]) for found in findings] == [("ops/layer.py", "error")]


SCALE = (
    "  def __init__(self, k, b=0):|    super().__init__()|    self.k = k  # why|"
    "  def forward(self, x):|    return x|  def backward(self, g):|    return g * self.k|"
)
STATIC_SCALE = (
    "  @staticmethod|  def forward(ctx, x, k, b=0):|    ctx.k = k  # why|    return x|"
    "  @staticmethod|  def backward(ctx, g):|    return g * ctx.k, None, None|"
)


def converted(text):
    result = outcome(text, "a.py", unsafe=True, select=["legacy-autograd"])
    return result.data.decode(), [left.message for left in result.if_written if not left.fixed]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("F(2)(x)", "F.apply(x, 2)"),
        ("F(b=1, k=a.k)(f(x))", "F.apply(f(x), a.k, 1)"),
        ("F(2)(F(3)(x))", "F.apply(F.apply(x, 3), 2)"),
        ("f = F(2)|f(x)", "f = lambda *inputs: F.apply(*inputs, 2)|f(x)"),
        ("f = F(a)|f(x)", "f = lambda *inputs, k=a: F.apply(*inputs, k)|f(x)"),
    ],
)
@pytest.mark.parametrize(
    "saved", [str, lambda text: text.replace("\n", "\r\n").replace("  ", "\t")]
)
def test_the_state_moves_into_the_arguments(before, after, saved):
    expected = saved(lines(HEAD + STATIC_SCALE + after))
    assert converted(saved(lines(HEAD + SCALE + before))) == (expected, [])


def test_a_kept_instance_without_state_becomes_apply():
    assert converted(lines(NEW + "f = F()|f(x)")) == (lines(NEW + "f = F.apply|f(x)"), [])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (SCALE + "f = F(2)|f(x)|f.k = 3", "more than calling"),
        (SCALE + "F(2)(x)|isinstance(f, F)", "does more with the class"),
        (SCALE + "F(2)(x)|F.apply(x)", "without the constructor's state"),
        (SCALE + "F(next(ks))(x)", "would run later"),
        (SCALE + "F(*options)(x)", "cannot be matched"),
        (SCALE + "F(2)(*xs)", "which inputs"),
        (SCALE + "F(2)(x)|class G(F): ...", "does more with the class"),
        (SCALE.replace("return x", "return x * k") + "F(2)(x)", "both have a variable k"),
        (SCALE.replace("return x", "self.f()|  def f(self): ...") + "F(2)(x)", "instance itself"),
        (SCALE.replace("return x", "(a,) = self.needs_input_grad") + "F(2)(x)", "get longer"),
    ],
)
def test_what_is_not_converted(text, reason):
    data, (message, *_) = converted(lines(HEAD + text))
    assert data == lines(HEAD + text)
    assert reason in message


@pytest.mark.parametrize("order", [["ops.py", "use.py"], ["use.py", "ops.py"]])
def test_two_modules_come_out_the_same_in_either_order(project, order):
    user = "import torch|from ops import F as Scale|"
    project.write({"ops.py": lines(HEAD + SCALE), "use.py": lines(user + "Scale(b=1, k=2)(x)")})
    for name in order:
        assert project.run("repair", "--unsafe-fixes", name).exit_code == 0
    assert project.read("ops.py") == lines(HEAD + STATIC_SCALE)
    assert project.read("use.py") == lines(user + "Scale.apply(x, 2, 1)")


def test_a_class_stays_if_a_file_that_is_not_checked_uses_it(project):
    project.write({"ops.py": lines(HEAD + SCALE), "use.py": lines("from ops import F|F(2)(x)")})
    assert project.run("repair", "--unsafe-fixes").exit_code == 1
    assert project.read("ops.py") == lines(HEAD + SCALE)


def test_a_run_shows_an_instance_whose_class_is_not_in_sight():
    failure = Failure("RuntimeError", "Legacy autograd function with non-static forward method")
    seen = Observations(failures={Expression("f", "step(x)"): frozenset({failure})})
    text = lines("import torch|def f(step): step(x)")
    (finding,) = outcome(text, "a.py", select=["legacy-autograd"], observations=seen).if_written
    assert str(finding.level) == "error"
