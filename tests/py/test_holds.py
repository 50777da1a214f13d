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
