"""The rules that ask the index of releases. `|` stands for a line break."""

import pytest

from migrate.core.version import Bound, Target, TorchVersion
from tests.support import lines, outcome

RULES = ["removed-api", "removed-alias", "removed-keyword", "too-new-api", "unknown-api"]
RULES += ["deprecated-api"]
SCHEDULERS = "from torch.optim import lr_scheduler as s|"


def run(text, floor=None, ceiling=None, **options):
    ends = (end and Bound(TorchVersion.parse(end), f"torch {end}") for end in (floor, ceiling))
    return outcome(lines(text), "a.py", select=RULES, target=Target(*ends), **options)


def said(text, *ends):
    found = run(f"import torch|{text}", *ends).if_unwritten
    return [f"{one.level} {one.rule}: {one.message}" for one in found]


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("import torch.distributed.pipeline|torch.distributed.pipeline.sync.Pipe", "torch 2.4"),
        ("from torch.distributed.pipeline import *", "removed in torch 2.4"),
        ("from torch import symeig|symeig(a)", 'write `torch.linalg.eigvalsh(a, UPLO="U")`'),
        ("torch.fft(*x)", "now a module"),
        ("from torch.utils.ffi import create_extension", "C++ extension"),
        ("from torch.autograd.gradcheck import zero_gradients", ".grad"),
        ("import torch.nn.Linear", "not a module"),
        ("from torch.nn.Linear import a", "torch.nn.Linear is not a module"),
        ("torch.nn.Linear(1, 2, bais=True)", "takes no bais=; did you mean bias?"),
        ("torch.nn.LAYERNORM", "did you mean LayerNorm?"),
        ("torch.nn.nothing.a = 1", "torch.nn has no nothing"),
        ("torch._dynamo.config.no_such_key = 1", "has no no_such_key"),
        (
            "class A(torch.nn.Linear):|    def f(s): super().__init__(1, 2, size=3)",
            "no size=",
        ),
        ("try:|    torch.symeig(a)|except AttributeError:|    pass", "removed in torch 2.0"),
        (SCHEDULERS + "s.StepLR(o, 1, verbose=log())", "StepLR(verbose=) was removed in torch 2.7"),
    ],
)
def test_one_error(text, part):
    (message,) = said(text)
    assert message.startswith("error ")
    assert part in message


@pytest.mark.parametrize(
    "text",
    [
        "torch.fft.fft(x), torch.npu.foo(), torch.ops.a.b(c=1), torch.ones(1).foo",
        "torch.mine = 1|torch.mine.a",
        "torch.nn.Linear.mine = f|torch.nn.Linear.mine()",
        "class A(torch.nn.Linear, B):|    def f(s): super().__init__(1, 2, size=3)",
        "try:|    torch.nn.Linear(1, 2, size=3)|except TypeError:|    pass",
        "try:|    torch.symeig(a)|except RuntimeError:|    pass",
        "if hasattr(torch, 'mine'):|    torch.mine()",
        "if torch.__version__ >= '2.17':|    torch.mine()",
        "def f(scaler: torch.cuda.amp.GradScaler): pass",
        "if hasattr(torch.amp, 'GradScaler'):|    pass|else:|    torch.cuda.amp.GradScaler()",
        SCHEDULERS + "s.StepLR(*a, b, c, d, e)",
    ],
)
def test_nothing_is_said(text):
    assert said(text) == []


def test_a_keyword_can_be_too_new():
    assert said("torch.load(p, mmap=True)|def f(): torch.nn.RMSNorm(1)", "2.0", "2.3")[-1] == (
        "error too-new-api: torch.nn.RMSNorm needs torch 2.4, and the project supports 2.3 "
        "(its oldest is 2.0)"
    )
    assert said("torch.nn.LayerNorm(1, bias=False)", "2.0") == [
        "warning too-new-api: torch.nn.LayerNorm(bias=) needs torch 2.1, "
        "and the project supports 2.0"
    ]


def test_a_torch_beyond_the_index_may_have_any_name(project):
    project.write({"a.py": "import torch\ntorch.brand_new()\ntorch.newer()\n"})
    result = project.run("check", "--torch", "2.40")
    assert result.exit_code == 0
    assert result.stdout.count("knows torch up to") == 1


@pytest.mark.parametrize(("supplier", "level"), [("shims.py", "note"), ("test_a.py", "error")])
def test_another_module_may_supply_a_name(project, supplier, level):
    project.write({supplier: "import torch\ntorch.rfft = print\n"})
    project.write({"a.py": "import torch\ntorch.rfft(1)\n"})
    assert [found["level"] for found in project.report("check")["findings"]] == [level]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("torch.cholesky(a, True)", "torch.linalg.cholesky(a, upper=True)"),
        ("torch.qr(input=a, some=False)", 'torch.linalg.qr(a, mode="complete")'),
        ("torch.qr(a, True)", "torch.linalg.qr(a)"),
        (
            "from torch._utils import _accumulate|_accumulate(a, fn=f), torch",
            "from itertools import accumulate|accumulate(a, func=f), torch",
        ),
        ("if torch._six.PY3: torch", "if True: torch"),
        (
            "torch.autograd.profiler.profile(use_cuda=True)",
            'torch.autograd.profiler.profile(use_device="cuda")',
        ),
        ("torch.autograd.profiler.profile(use_cuda=False)", "torch.autograd.profiler.profile()"),
        (
            "@torch.cuda.amp.custom_bwd|def f(): pass",
            '@torch.amp.custom_bwd(device_type="cuda")|def f(): pass',
        ),
        (
            "torch.cuda.amp.autocast(False)",
            'torch.amp.autocast("cuda", enabled=False, dtype=torch.float16, cache_enabled=True)',
        ),
        ("torch.nn.init.xavier_uniform(w)", "torch.nn.init.xavier_uniform_(w)"),
        (
            "from torch import nn|torch.nn.init.uniform(w), nn.init.uniform(w)",
            "from torch import nn|torch.nn.init.uniform_(w), nn.init.uniform_(w)",
        ),
    ],
)
def test_a_safe_fix(before, after):
    fixed = run(f"import torch|{before}").data.decode()
    assert {*fixed.splitlines()} - {""} == {*lines(f"import torch|{after}").splitlines()}


def test_a_repaired_fallback_binds_the_same_name_as_the_import_that_it_backs():
    attempt = "try:|    from torch.hub import _download_url_to_file|except ImportError:|    from "
    use = " _download_url_to_file|_download_url_to_file(url, path)"
    fixed = run(f"{attempt}torch.utils.model_zoo import{use}", unsafe=True).data.decode()
    assert fixed == lines(f"{attempt}torch.hub import download_url_to_file as{use}")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("s.StepLR(o, 1, verbose=True)", "s.StepLR(o, 1)"),
        ("s.StepLR(|    o,|    verbose=loud,|    gamma=1,|)", "s.StepLR(|    o,|    gamma=1,|)"),
        (
            "class A(s.LRScheduler):|    def f(self): super().__init__(o, -1, verbose)",
            "class A(s.LRScheduler):|    def f(self): super().__init__(o, -1)",
        ),
    ],
)
def test_dropping_verbose_is_unsafe(before, after):
    assert run(SCHEDULERS + before).data.decode() == lines(SCHEDULERS + before)
    assert run(SCHEDULERS + before, unsafe=True).data.decode() == lines(SCHEDULERS + after)


@pytest.mark.parametrize(
    ("test", "fix"),
    [
        ("isinstance(s, torch.cuda.amp.GradScaler)", "unsafe"),
        ("match s:|  case torch.cuda.amp.GradScaler(): pass", "unsafe"),
        ("match s:|  case (|    torch.cuda.amp.GradScaler()|  ): pass", "unsafe"),
        ("match s:|\tcase[torch.cuda.amp.GradScaler()]: pass", "unsafe"),
        ("match s:|  case 1: torch.cuda.amp.GradScaler()", "safe"),
    ],
)
def test_a_class_that_another_module_tests_for_has_no_safe_fix(project, test, fix):
    project.write({"a.py": lines("import torch|s = torch.cuda.amp.GradScaler()")})
    project.write({"b.py": lines(f"import torch|{test}")})
    (finding,) = project.report("check", "a.py", "--torch", "2.16")["findings"]
    assert finding["fix"] == fix


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("torch.has_cuda", "use torch.backends.cuda.is_built()"),
        ("class A(torch.nn.modules.container.Container): pass", "use torch.nn.Module"),
        ("torch.quantization.quantize_dynamic(m)", "use quantize_ of the torchao package"),
        ("torch.cuda.memory.memory_cached()", "use torch.cuda.memory_reserved"),
        ("import torch.distributed._shard.checkpoint", "use torch.distributed.checkpoint"),
    ],
)
def test_a_deprecated_name_has_advice_by_any_path(text, advice):
    (message,) = said(text)
    assert message.endswith(f"; {advice}")
