"""Parameters, members and overrides of torch's classes. `|` stands for a line break."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

from migrate.core.observations import Expression, Failure, Observations
from migrate.core.types import Type
from migrate.core.version import Bound, Target, TorchVersion
from tests.support import lines, outcome
from tools import callbacks

RULES = ["changed-parameters", "removed-member", "outdated-subclass", "removed-keyword"]
HEAD = "import torch|from torch import nn, optim|from torch.utils import data|"
PLATEAU = "optim.lr_scheduler.ReduceLROnPlateau"


def run(text, written_for=None, unsafe=False, **context):
    """The levels of the findings, and the text after their fixes."""
    bound = written_for and Bound(TorchVersion.parse(written_for), "", Path("setup.py"))
    target = context.pop("target", Target(written_for=bound))
    result = outcome(lines(HEAD + text), "a.py", unsafe, select=RULES, target=target, **context)
    after = result.data.decode().removeprefix(lines(HEAD)[:-1]).rstrip().replace("\n", "|")
    return [str(finding.level) for finding in result.if_written], after


def subclass(base, method, body):
    return f"class A({base}):|  def {method}:|    {body}"


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("torch.logspace(0, 1%s)", "", ", steps=100"),
        ("torch.linspace(0, 1, dtype=d%s)", "", ", steps=100"),
        (PLATEAU + "(o%s)", ", verbose=False", ""),
        (subclass("data.Sampler[int]", "__init__(self, d)", "%s"), "super().__init__(d)", "pass"),
        (subclass("data.Sampler", "__init__(s)", "%s"), "data.Sampler.__init__(s, None)", "pass"),
        (subclass("data.Sampler", "f(s)", "%s"), "super(A, s).__init__(data_source=d)", "pass"),
        (subclass("nn.Conv2d", "f(self)", "self._conv_forward(x, w%s)"), "", ", bias=self.bias"),
    ],
)
def test_an_error_with_a_safe_fix(text, old, new):
    assert run(text % old) == (["error"], text % new)


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("torch.autograd.gradcheck(f, x, %s, atol=2)", "1", "eps=1"),
        ("torch.autograd.gradcheck(f, x%s)", ", check_sparse_nnz=False", ""),
        ("class A(data.Sampler): pass|A(%s)", "rows", ""),
        (
            subclass("nn.ConvTranspose2d", "f(self)", "self._output_padding(x, o, s, p, k%s)"),
            "",
            ", num_spatial_dims=len(self.kernel_size)",
        ),
        (subclass(PLATEAU, "f(self)", "self.%s(a, b)"), "is_better", "_is_better"),
        (f"s = {PLATEAU}(o)|s.%s(a, b)", "is_better", "_is_better"),
        ("data.DataLoader(rows%s)", ", prefetch_factor=2", ""),
    ],
)
def test_a_fix_that_is_not_known_to_be_equal_is_unsafe(text, old, new):
    assert run(text % old) == (["error"], text % old)
    assert run(text % old, unsafe=True) == (["error"], text % new)


def test_an_argument_is_named_by_the_first_release_that_names_it():
    text = "torch.onnx.export(m, x, f, %s)"
    assert run(text % "True", "1.0", unsafe=True) == (["error"], text % "export_params=True")


@pytest.mark.parametrize(
    ("text", "old", "new", "written_for"),
    [
        ("nn.LayerNorm(n, 1e-5, True, %s)", "device, dtype", "device=device, dtype=dtype", None),
        ("nn.LayerNorm(n, 1e-5, True, %s)", "where", "device=where", "1.13"),
        (PLATEAU + "(o, 'min', 0.1, 10%s)", ", True", "", None),
        (PLATEAU + "(o, 'min', 0.1, 10, %s)", "loud, limit", "threshold=limit", "1.4"),
        (subclass("nn.Module", "_apply(self, f%s)", "pass"), "", ", recurse=True", None),
        (
            "class A(nn.Module):|  def _apply(self, f%s",
            "):|    return super()._apply(f)",
            ", **kwargs):|    return super()._apply(f, **kwargs)",
            "1.7",
        ),
        (
            "class A(nn.Module):|  def named_modules(self, memo=None, prefix=''%s",
            "):|    return super().named_modules(memo, prefix)",
            ", remove_duplicate=True):|    return super().named_modules(memo, prefix, "
            "remove_duplicate=remove_duplicate)",
            None,
        ),
        (
            subclass(PLATEAU, "is_better(self, a, b)", "pass%s"),
            "",
            "||  _is_better = is_better",
            None,
        ),
        (
            "class A(optim.Optimizer):|  def __init__(self, o):|    self.o = o|%s"
            "    self.param_groups = self.o.param_groups",
            "",
            "    super().__init__(self.o.param_groups, self.o.defaults)|",
            None,
        ),
        (
            "class A(optim.Optimizer):|  def __init__(self, o):|%s"
            "    self.param_groups = o.param_groups|  def zero_grad(self): pass|"
            "  def load_state_dict(self, state): pass|"
            "  def state_dict(self): return super(A, self).state_dict()",
            "",
            "    super().__init__(o.param_groups, o.defaults)|",
            None,
        ),
        (
            "class A(torch.distributions.Transform):|  event_dim = 1|  domain = codomain = %s",
            "c.real",
            "torch.distributions.constraints.independent(c.real, 1)",
            None,
        ),
        (
            "class A(torch.distributions.Transform):|  %s|  def _call(self, x): pass",
            "codomain = c.real_vector",
            "domain = c.real_vector|  codomain = c.real_vector",
            None,
        ),
    ],
)
def test_a_warning_with_an_unsafe_fix(text, old, new, written_for):
    assert run(text % old, written_for) == (["warning"], text % old)
    assert run(text % old, written_for, unsafe=True)[1] == text % new


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (subclass("nn.Conv2d", "_conv_forward(self, x, w%s)", "pass"), "", ", bias=None"),
        (
            subclass("nn.Module", "forward(self, x, src_mask, src_key_padding_mask%s)", "pass")
            + "|layer = A()|nn.TransformerEncoder(layer, 2)",
            "",
            ", is_causal=False",
        ),
        (
            "class A(torch.distributions.Transform):|  domain = codomain = c.real|"
            "  def __init__(self, n):|    %s",
            "self.event_dim = n",
            "self.domain = torch.distributions.constraints.independent(self.domain, n)|"
            "    self.codomain = torch.distributions.constraints.independent(self.codomain, n)",
        ),
        (
            "class A(torch.distributions.Transform):|  codomain = c.real|"
            "  def __init__(self, n):|    %s",
            "self.event_dim = n",
            "self.domain = torch.distributions.constraints.independent(self.codomain, n)|"
            "    self.codomain = torch.distributions.constraints.independent(self.codomain, n)",
        ),
    ],
)
def test_an_error_with_an_unsafe_fix(text, old, new):
    assert run(text % old) == (["error"], text % old)
    assert run(text % old, unsafe=True)[1] == text % new


@pytest.mark.parametrize(
    "text",
    [
        subclass("nn.LSTMCell", "f(self)", "self.check_forward_input(x)"),
        "def f(net: nn.parallel.DistributedDataParallel): net._sync_params()",
        subclass("data.Sampler", "__init__(self)", "super().__init__(load())"),
        "c = nn.Conv2d(1, 1, 1)|c._conv_forward(x, w)",
    ],
)
def test_an_error_without_a_fix(text):
    assert run(text, unsafe=True) == (["error"], text)


@pytest.mark.parametrize(
    "text",
    [
        "torch.linspace(*ends)",
        subclass("data.IterDataPipe", "__init__(self)", "super().__init__()"),
        "graph = torch.fx.Graph()|graph.placeholder('x')",
        "torch.linspace(0, 1, **options)",
        "torch.linspace(0)",  # it never worked
        "torch.rand(2, 3)|torch.full((2,), 1)|torch.max(a, b)|torch.add(a, 2, b)",
        "if torch.__version__ < '1.11': torch.linspace(0, 1)",
        "try: torch.linspace(0, 1)|except TypeError: pass",
        "torch.linspace = mine|torch.linspace(0, 1)",
        "nn.LayerNorm(n, 1e-5, True, False)",
        "nn.LayerNorm(n, 1e-5, True, bias, device)",
        "nn.LayerNorm(n, 1e-5, True, where)",
        PLATEAU + "(o, 'min', 0.1, 10, 1e-4)",
        subclass("data.RandomSampler", "__init__(self, d)", "super().__init__(d)"),
        subclass("other.Mixin, data.Sampler", "__init__(self, d)", "super().__init__(d)"),
        subclass(
            "data.Sampler", "__init__(self, d): pass|class B(A):|  def f(s)", "super().__init__(d)"
        ),
        "@dataclass|class A(data.Sampler):|  rows: list|A(rows)",
        subclass("nn.LSTMCell", "check_forward_input(self, x)", "self.check_forward_input(x)"),
        subclass("nn.Module", "f(self)", "self._backend|class B(A):|  _backend = 1"),
        subclass("nn.Module", "f(self)", "self._backend = 1|    self._backend"),
        subclass("nn.Module", "f(self)", "if hasattr(self, '_backend'): self._backend"),
        subclass("nn.Module", "f(self)", "self._backend|  def __getattr__(self, name): pass"),
        subclass(PLATEAU, "f(s)", "if hasattr(s, '_is_better'): return|    s.is_better(a, b)"),
        subclass("nn.Module", "f(self)", "self.never_in_torch"),
        subclass("nn.Module", "_apply(self, f, *args, **kwargs)", "pass"),
        subclass("nn.Module", "_apply(self)", "pass"),
        subclass("nn.Module", "zero_grad(self)", "pass"),
        subclass("nn.Conv2d", "_conv_forward(self, x, w)", "pass|  def forward(self, x): pass"),
        subclass("nn.TransformerEncoderLayer", "forward(self, x, src_mask=None)", "pass"),
        subclass("torch.distributions.Normal", "rsample(self, shape)", "pass"),
        subclass("data.Subset", "__getitem__(self, i)", "pass|  def __getitems__(self, i): pass"),
        subclass("optim.Optimizer", "__init__(self, p)", "super().__init__(p, {})"),
        subclass(
            "optim.Optimizer", "__init__(self, o)", "self.o = o|  def __getattr__(s, n): pass"
        ),
        "class A(torch.distributions.Transform):|  event_dim = 1|  domain = c.real_vector",
        "class A(torch.distributions.ExpTransform):|  def _call(self, x): pass",
        "data.DataLoader(rows, num_workers=2, prefetch_factor=2)",
        "data.DataLoader(rows, num_workers=n, prefetch_factor=2)",
        "data.DataLoader(rows, prefetch_factor=None)",
        "data.DataLoader(rows, prefetch_factor=2, **options)",
    ],
)
def test_what_works_is_not_reported(text):
    assert run(text, unsafe=True) == ([], text)


def test_a_ceiling_before_the_change_keeps_it_quiet():
    text = subclass("data.Sampler", "__init__(self, d)", "super().__init__(d)")
    assert run(text, target=Target(ceiling=Bound(TorchVersion(1, 13), ""))) == ([], text)


def test_a_fix_that_the_oldest_torch_would_refuse_is_held_back():
    text = subclass("nn.Conv2d", "f(self)", "self._conv_forward(x, w)")
    assert run(text, target=Target(Bound(TorchVersion(1, 7), ""))) == (["error"], text)


def test_bases_are_followed_through_modules_that_do_not_name_torch(project):
    project.write(
        {
            "pkg/__init__.py": "from .middle import Middle\n",
            "pkg/base.py": lines(
                "from torch.utils.data import Sampler|class Base(Sampler[int]): pass"
            ),
            "pkg/middle.py": lines("from .base import Base|class Middle(Base): pass"),
            "leaf.py": lines("import pkg|" + subclass("pkg.Middle", "f(s)", "super().__init__(d)")),
        }
    )
    assert project.run("repair").exit_code == 0
    assert project.read("leaf.py") == lines("import pkg|" + subclass("pkg.Middle", "f(s)", "pass"))


def test_a_run_can_show_the_class_or_the_failure():
    seen = {Expression("f", "s"): frozenset({Type(f"torch.{PLATEAU}")})}
    text = "def f(s): s.%s(a, b)"
    assert run(text % "is_better") == ([], text % "is_better")
    assert run(text % "is_better", observations=Observations(seen))[0] == ["error"]

    call = "data.DataLoader(rows, num_workers=n, prefetch_factor=k%s)"
    failure = Failure("ValueError", "prefetch_factor option could only be specified in ...")
    failed = {Expression("", ast.unparse(ast.parse(call % ""))): frozenset({failure})}
    assert run(call % "", unsafe=True, observations=Observations(failures=failed)) == (
        ["error"],
        call % " if n else None",
    )


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        (
            subclass("other.Mixin, data.Sampler", "f(self)", "super().__init__(d)"),
            Expression("A.f", "super().__init__(d)"),
            "object.__init__() takes exactly one argument (the instance to initialize)",
        ),
        (
            subclass("other.Mixin, nn.LSTMCell", "f(self)", "self.check_forward_input(x)"),
            Expression("A.f", "self.check_forward_input"),
            "'A' object has no attribute 'check_forward_input'",
        ),
        (
            subclass("nn.Module", "forward(self, x, src_mask, src_key_padding_mask)", "f(x)"),
            Expression("", "encode(x)"),
            "A.forward() got an unexpected keyword argument 'is_causal'",
        ),
    ],
)
def test_a_run_settles_what_the_source_leaves_open(text, code, message):
    failed = Observations(failures={code: frozenset({Failure("Error", message)})})
    assert run(text)[0] == []
    assert run(text, observations=failed)[0] == ["error"]


@pytest.mark.torch
def test_the_table_of_callbacks_is_current():
    assert callbacks.TABLE.read_text() == callbacks.table_text(), "run scripts/read-callbacks"


# Prints each method of torch's main classes for which the index wants more than Python does.
TOO_STRICT = """
import inspect, torch, torch.fx, torch.utils.data
from migrate.py.classes.arguments import required_besides
from migrate.releases.sets import NEWEST
from migrate.releases.signature_history import signatures_of

modules = [torch.nn, torch.optim, torch.optim.lr_scheduler, torch.distributions, torch.fx]
for module in [*modules, torch.utils.data, torch.autograd]:
    for name, cls in inspect.getmembers(module, inspect.isclass):
        for method in dir(cls):
            function = inspect.getattr_static(cls, method, None)
            if inspect.isfunction(function):
                function = inspect.unwrap(function)
            if function is object.__init__:
                required = 0
            elif inspect.isfunction(function) and not function.__kwdefaults__:
                code = function.__code__
                required = code.co_argcount - len(function.__defaults__ or ()) - 1
                required = max(required, 0) + code.co_kwonlyargcount
            else:
                continue
            dotted = f"{module.__name__}.{name}.{method}"
            counts = [len(required_besides(found, ())) for found in signatures_of(dotted, NEWEST)]
            if counts and min(counts) > required:
                print(dotted)
"""


@pytest.mark.torch
def test_no_method_is_said_to_need_more_than_it_does():
    done = subprocess.run([sys.executable, "-c", TOO_STRICT], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def test_an_override_that_no_longer_fits_does_not_stop_the_import(project):
    code = (
        "import torch\n"
        "class Layer(torch.nn.TransformerDecoderLayer):\n"
        "    def forward(self, tgt, memory, tgt_mask=None, memory_mask=None,\n"
        "                tgt_key_padding_mask=None, memory_key_padding_mask=None):\n"
        "        return tgt\n"
        "decoder = torch.nn.TransformerDecoder(Layer(8, 2), 1)\n"
        "def qr(x):\n"
        "    return torch.qr(x)\n"
    )
    project.write({"a.py": code})
    said = project.run("check").stdout
    assert "[outdated-subclass]" in said
    assert "stop an import" not in said
