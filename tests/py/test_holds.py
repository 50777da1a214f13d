"""What keeps a call private. In each text, `|` is a line break and CALL is the call."""

import pytest

from tests.support import lines, outcome

CALL = "torch._foreach_neg(x)"


def verdict(text):
    text = "import contextlib, torch\n" + text.replace("|", "\n").replace("CALL", CALL) + "\n"
    (finding,) = (
        finding for finding in outcome(text, "a.py").if_written if finding.subject == "call"
    )
    return "fixed" if finding.fixed else finding.message


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("y = CALL if hasattr(torch, '_foreach_neg') else x", "check of the installed"),
        ("if not getattr(torch, '_foreach_neg', None):|    pass|else:|    CALL", "check of the"),
        ("HAS = hasattr(torch, '_foreach_neg')|if HAS:|    CALL", "check of the installed"),
        ("'_foreach_neg' in dir(torch) and CALL", "check of the installed"),
        ("try:|    CALL|except (TypeError, AttributeError):|    pass", "check of the installed"),
        ("with contextlib.suppress(AttributeError):|    CALL", "check of the installed"),
        ("if hasattr(torch, 'foreach'):|    torch.foreach.neg(x)|else:|    CALL", "fallback"),
        ("NEW = hasattr(torch, 'foreach')|if not NEW:|    CALL", "fallback"),
        ("if torch.__version__ >= '2.15':|    torch.foreach.neg(x)|else:|    CALL", "fallback"),
        ("try:|    torch.foreach.neg(x)|except AttributeError:|    CALL", "fallback"),
        (
            "def f():|    if hasattr(torch, 'foreach'):|"
            "        return torch.foreach.neg(x)|    CALL",
            "fall",
        ),
        (
            "try:|    import torch.foreach as new|except ImportError:|    new = None|"
            "if new is None:|    CALL",
            "fallback",
        ),
        ("try:|    from torch.foreach import neg|except ModuleNotFoundError:|    CALL", "fallback"),
        ("try:|    torch.foreach.neg(x)|except Exception:|    CALL", "fallback"),
        ("torch.foreach.neg(x) if self.is_new else CALL", "fallback"),
        ("def has():|    return hasattr(torch, 'foreach')|if not has():|    CALL", "fallback"),
        (
            "class M(Module):|    def forward(self, x):|        CALL|"
            "    def go(self):|        torch.jit.script(self)",
            "TorchScript",
        ),
        (
            "class M(Module):|    def forward(self, x):|        CALL|"
            "def go(self):|    self.m = M()|    torch.jit.script(self.m)",
            "TorchScript",
        ),
        ("def f(x):|    CALL|for g in [f]:|    torch.jit.script(g)", "TorchScript"),
        (
            "try:|    from torch.jit import script|except ImportError:|    script = identity|"
            "@script|def f(x):|    CALL",
            "TorchScript",
        ),
        ("script = getattr(torch.jit, 'script', g)|@script|def f(x):|    CALL", "TorchScript"),
        ("def neg(x):|    return CALL|torch.foreach = Namespace(neg=neg)", "supplies"),
        ("@torch.jit.script|def f(x):|    CALL", "TorchScript"),
        (
            "from torch.jit import script as s|def f(x):|    CALL|@s|def g(x):|    f(x)",
            "TorchScript",
        ),
        (
            "class M(torch.nn.Module):|    def forward(self, x):|        self.g(x)|"
            "    def g(self, x):|        CALL|m = M()|torch.jit.script(m)",
            "TorchScript",
        ),
        (
            "class A(Module):|    def forward(self, x):|        CALL|"
            "class B(Module):|    def __init__(self):|        self.a = A()|torch.jit.script(B())",
            "TorchScript",
        ),
        ("f'{len(CALL) = }'", "f-string"),
    ],
)
def test_held(text, reason):
    assert reason in verdict(text)


@pytest.mark.parametrize(
    "text",
    [
        "if hasattr(torch, '_foreach_abs'):|    CALL",
        "if hasattr(torch, '_foreach_neg'):|    pass|CALL",
        "try:|    def f():|        CALL|except AttributeError:|    pass",
        "@torch.jit.script|def f(x):|    if not torch.jit.is_scripting():|        CALL",
        "def g(x):|    CALL|@torch.jit.script|def f(x):|"
        "    if x and not torch.jit.is_scripting():|        g(x)",
        "@torch.jit.ignore|def g(x):|    CALL|@torch.jit.script|def f(x):|    g(x)",
        "def f(x):|    CALL|torch.jit.trace(f, x)",
        "class T:|    def __torch_function__(c, f):|        return f is torch._foreach_abs|CALL",
        "if a:|    torch.foreach.neg(y)|else:|    CALL",
        "alias = torch._foreach_neg|alias(y)|CALL",
        "print('Now for torch._foreach_neg.')|CALL",
        "f'_foreach_neg={CALL}'",
    ],
)
def test_not_held(text):
    assert verdict(text) == "fixed"


@pytest.mark.parametrize(
    "mention",
    [
        "if node.target == torch._foreach_neg:|    pass",
        "table = [torch._foreach_neg]",
        "alias = torch._foreach_neg|register(alias)",
        "skip = func.__name__.startswith('_foreach_')",
        "names = {'_foreach_neg'}",
        "print(torch._foreach_neg.__name__)",
        "for name in names:|    setattr(torch, name, wrap(name))",
        "self.th._foreach_neg = other",
        "source.replace('torch._foreach_neg(', 'f(')",
    ],
)
@pytest.mark.parametrize("file", ["a.py", "other.py"])
def test_any_mention_but_a_harmless_one_makes_the_fix_unsafe(project, mention, file):
    project.write({"a.py": lines(f"import torch|{CALL}")})
    project.write({file: lines(f"import torch|{CALL}|{mention}")})
    assert project.report("py", "a.py")["findings"][0]["fix"] == "unsafe"


@pytest.mark.parametrize(
    "scripter",
    [
        "import torch|torch.jit.script(step)",
        "from torch.jit import (  # (why)|    script,|)|script(step)",
        "from torch.jit import trace, \\|    script as s|s(step)",
        "from torch import jit as j|j.script(step)",
        "import torch.jit as j|@j.script|def f(xs):|    step(xs)",
    ],
)
def test_a_function_that_another_module_scripts_stays(project, scripter):
    project.write({"a.py": lines("import torch|def step(xs):|    torch._foreach_neg_(xs)")})
    project.write({"b.py": lines(f"from a import step|{scripter}")})
    (finding,) = project.report("py", "a.py", "--check")["findings"]
    assert "TorchScript compiles" in finding["message"]


def fix_in(project, files, *options, name="a.py"):
    """Whether the first fix in one file is safe or unsafe."""
    project.write({path: lines(text) for path, text in files.items()})
    findings = project.report("fix", name, "--check", *options)["findings"]
    return next((finding["fix"] for finding in findings if finding["fix"]), None)


SCALER = "import torch|scaler = torch.cuda.amp.GradScaler()"
NAMED_OVERRIDE = "class Mode:|    def __torch_function__(self, f):|        return RULES[f.__name__]"


@pytest.mark.parametrize(
    ("code", "other", "fix"),
    [
        (SCALER, "from torch.cuda.amp.grad_scaler import GradScaler as G|isinstance(x, G)", "un"),
        (SCALER, "import torch|isinstance(x, (int, torch.amp.GradScaler))", ""),
        (SCALER, "import torch|type(x) is torch.amp.GradScaler", "un"),
        (f"import torch|{CALL}", "import torch|HANDLERS = {torch.foreach.neg: f}", "un"),
        (f"import torch|{CALL}", NAMED_OVERRIDE, "un"),
        ("import torch|torch.meshgrid(a, b)", "", ""),
        ("import torch|torch.meshgrid(a, b)", "import torch|torch.meshgrid = lambda a, b: a", "un"),
    ],
)
def test_another_path_of_the_name_and_the_new_name_count_too(project, code, other, fix):
    assert fix_in(project, {"a.py": code, "b.py": other}) == f"{fix}safe"


@pytest.mark.parametrize(
    ("name", "text", "fix"),
    [
        ("run.yaml", "stateful:|  - torch.cuda.amp.GradScaler", "unsafe"),
        ("run.json", '{"kind": "torch.cuda.amp.GradScaler"}', "unsafe"),
        ("bin/train", "#!/usr/bin/env python|import torch|torch.cuda.amp = other", "unsafe"),
        ("setup.cfg", "[pytest]|filterwarnings = ignore:torch.cuda.amp.GradScaler is old", "safe"),
    ],
)
def test_a_mention_outside_a_module_counts(project, name, text, fix):
    assert fix_in(project, {"a.py": SCALER, name: text}) == fix


@pytest.mark.parametrize(
    ("mine", "other", "fix"),
    [
        ("", "table = [torch._foreach_neg]", "safe"),
        ("", "import test_a|table = [torch._foreach_neg]", "unsafe"),
        ("import helper", "table = [torch._foreach_neg]", "unsafe"),
        ("", "torch._foreach_neg = print", "unsafe"),
    ],
)
def test_a_test_that_never_meets_another_can_only_patch_it(project, mine, other, fix):
    files = {
        "test_a.py": f"import torch|{mine}|{CALL}",
        "test_b.py": f"import torch|{other}",
        "helper.py": "import test_b",
    }
    assert fix_in(project, files, name="test_a.py") == fix


OPTIMIZER = (
    "import torch|def average(a, b, w):|    torch._foreach_lerp_(a, b, %s)|"
    "class Ema:|    def step(self):|        average(self.a, self.b, self.w)"
)


@pytest.mark.parametrize(
    ("weight", "user", "fix"),
    [
        ("weight=w", "step = torch.compile(ema.step)", "unsafe"),
        (
            "weight=w",
            "def go():|    ema.step()|@torch.compile(mode=m)|def train():|    go()",
            "unsafe",
        ),
        ("weight=w", "model = torch.compile(Net())|ema.step()", "safe"),
        ("weight=0.5", "step = torch.compile(ema.step)", "safe"),
        ("w", "step = torch.compile(ema.step)", "safe"),
    ],
)
def test_a_weight_that_may_be_a_tensor_rounds_differently_if_compiled(project, weight, user, fix):
    assert fix_in(project, {"a.py": OPTIMIZER % weight, "b.py": f"import torch|{user}"}) == fix


@pytest.mark.parametrize(("rate", "fix"), [("0.1", "safe"), ("torch.tensor(0.1)", "unsafe")])
def test_a_weight_that_is_declared_a_float_is_believed_until_a_tensor_is_seen(project, rate, fix):
    optimizer = OPTIMIZER.replace("b, w)", "b, w: float)") % "weight=1 - w"
    user = f"import torch|torch.compile(Ema({rate}).step)"
    assert fix_in(project, {"a.py": optimizer, "b.py": user}) == fix


GUARD = "import torch|from flags import is_new|y = 1 if %s else 2"


@pytest.mark.parametrize(
    ("test", "other", "text", "fix"),
    [
        ("is_new()", "b.py", "", "safe"),
        ("is_new()", "conftest.py", "import torch|torch.__version__ = '1.0'", "unsafe"),
        ("is_new()", "test_b.py", "import user, torch|torch.__version__ = '1.0'", "unsafe"),
        ("is_new()", "b.py", "import flags|flags.VER = '1.0'", None),
        ("hasattr(torch, 'gels')", "b.py", "import torch|torch.gels = f", "unsafe"),
    ],
)
def test_a_guard_is_dead_only_if_nothing_fakes_its_answer(project, test, other, text, fix):
    files = {
        "a.py": GUARD % test,
        "user.py": "import a",
        "flags.py": "import torch|VER = torch.__version__|def is_new():|    return VER >= '2'",
        other: text,
    }
    assert fix_in(project, files, "--target-torch", "2.15", "--raise-floor") == fix


SCHEDULER = "import inspect|from torch.optim.lr_scheduler import StepLR|"
VERBOSE = "StepLR(optimizer, 1, verbose=True)"


@pytest.mark.parametrize(
    ("code", "other", "is_error"),
    [
        (VERBOSE, "", True),
        (
            f"if 'verbose' in inspect.signature(StepLR.__init__).parameters:|    {VERBOSE}",
            "",
            False,
        ),
        (f"if 'verbose' in StepLR.__init__.__code__.co_varnames:|    {VERBOSE}", "", False),
        (
            f"if any(p == 'verbose' for p in inspect.signature(kind).parameters):|    {VERBOSE}",
            "",
            False,
        ),
        (f"if len(inspect.getfullargspec(StepLR).args) > 5:|    {VERBOSE}", "", False),
        (f"if 'gamma' in inspect.signature(StepLR).parameters:|    {VERBOSE}", "", True),
        ("import torch|if inspect.signature(f).parameters:|    torch.gels(a, b)", "", True),
        (VERBOSE, "from torch.optim import lr_scheduler|lr_scheduler.StepLR = Wrapper", False),
        (VERBOSE, "from torch.optim.lr_scheduler import StepLR|StepLR.__init__ = lenient", False),
        ("import torch|torch._foreach_neg(xs, 1, fast=True)", "", True),
        (
            "import torch|torch._foreach_neg(xs, 1, fast=True)",
            "import torch|torch._foreach_neg = f",
            False,
        ),
    ],
)
def test_a_test_of_the_signature_or_a_patch_excuses_an_argument(project, code, other, is_error):
    project.write({"a.py": lines(SCHEDULER + code), "b.py": lines(other)})
    levels = [finding["level"] for finding in project.report("check", "a.py")["findings"]]
    assert ("error" in levels) == is_error
