"""Each Python rule that has a fix is handed wrong edits, and the engine must refuse them."""

from dataclasses import replace

import pytest

from migrate.core.catalogue import rules
from migrate.core.edit import Edit
from migrate.core.errors import SelfCheckError
from migrate.core.version import Bound, Target, TorchVersion
from migrate.engine.languages import logic_of
from migrate.project.project import Project
from migrate.py.compat.module import with_definitions
from tests.support import lines, outcome

FIXING = [rule.name for rule in rules().values() if rule.language == "py" and rule.has_fix]
BUILD = "from torch.utils.cpp_extension import load|load('a', [], extra_cflags=[%s])"

# For each rule: a source, and changes to its right result that a faulty fix might make.
SABOTAGE = {
    "private-foreach": (
        "torch._foreach_add(other=b, self=a)",
        [("a, b", "b, a"), (", alpha=1", ""), ("add", "sub"), ("torch.foreach", "other.foreach")],
    ),
    "private-api": (
        "torch._grouped_mm(a, b, c)",
        [("offs", "bias"), ("grouped_mm", "linear"), ("a, b", "b, a")],
    ),
    "removed-alias": (
        "from torch._six import inf, string_classes|f(inf, string_classes)",
        [("import inf", "import nan as inf"), ("from math", "from numpy"), (", bytes", ",")],
    ),
    "removed-api": (
        "@torch.jit.script|def f(): pass|g = torch.jit.script(h)|torch.qr(a, False)",
        [("g = h", "g = f"), ("def f(): pass", ""), ("complete", "r"), ("linalg.qr", "linalg.lu")],
    ),
    "removed-keyword": (
        "torch.optim.lr_scheduler.StepLR(o, verbose=True, gamma=1)",
        [(", gamma=1", ""), ("gamma", "step_size")],
    ),
    "deprecated-api": (
        "torch.cuda.amp.autocast(False)",
        [("float16", "bfloat16"), ("enabled=False", "False"), ('"cuda"', '"cpu"')],
    ),
    "removed-method": ("torch.eye(2).qr(False)", [("complete", "r"), ("eye(2)", "eye(3)")]),
    "mocked-stub": ("patch('torch.qr', wraps=torch.qr)", [("s=torch.linalg", "s=torch.fft")]),
    "stub-alias": ("f = torch.qr", [("def f", "def g"), ("some=True", "some=False")]),
    "rejected-usage": ("x = 1 - torch.eq(a, b)", [("~", "-"), ("a, b", "b, a")]),
    "deprecated-usage": ("torch.add(a, 2, b)", [("alpha", "out"), ("a, b", "b, a")]),
    "changed-result": ("torch.ones(1).data.resize_(2)", [("(1)", "(3)"), ("resize_", "resize")]),
    "needless-compat": (
        "from pkg import _torch_foreach|_torch_foreach.mul_(a, b)",
        [("mul_", "mul"), ("a, b", "a"), ("torch.foreach", "foreach")],
    ),
    "per-tensor-loop": (
        "for x, y in zip(xs, [a, b]):|    x.add_(y, alpha=2)",
        [
            ("add_", "sub_"),
            (", alpha=2", ""),
            ("list(xs)", "ys"),
            ("a, b", "a"),
            ("(tensors", "(xs"),
        ],
    ),
    "foreach-not-a-list": (
        "torch.foreach.neg_(model.parameters())",
        [("list(", "set("), ("model", "other")],
    ),
    "foreach-operand-keyword": ("torch.foreach.sub(a, other=b)", [("a, b", "b, a"), (", b", "")]),
    "foreach-positional-option": ("torch.foreach.norm(a, 1)", [("ord", "dtype"), ("=1", "=2")]),
    "script-error": (
        "try:|    f()|except torch.jit.Error:|    g()",
        [("AssertionError", "Exception"), ("torch.jit.Error, ", "")],
    ),
    "legacy-autograd": (
        "class F(torch.autograd.Function):|  def __init__(self, k):|    self.k = k|"
        "  def forward(self, x):|"
        "    return x|  def backward(self, g):|    return g * self.k|F(2)(y)",
        [("y, 2", "2, y"), (", None", ""), ("ctx.k = k", "ctx.k = x")],
    ),
    "wrong-version-check": (
        "a = float(torch.__version__[:3]) < 2.2",
        [("<", ">="), ("2.2", "2.3")],
    ),
    "async-keyword": ("y = x.cuda(async=True)", [("True", "False"), ("non_blocking", "device")]),
    "local-rank": (
        "p.add_argument('--local_rank', type=int)",
        [("'--local_rank', ", ""), ("int", "str")],
    ),
    "scheduler-class-test": (
        "a = isinstance(s, torch.optim.lr_scheduler._LRScheduler)",
        [(" not ", " "), ("ReduceLROnPlateau", "StepLR")],
    ),
    "removed-companion-api": (
        "from torchvision.transforms import Scale|Scale(1)",
        [("Resize as", "Pad as"), (" as Scale", "")],
    ),
    "pretrained-weights": (
        "import torchvision|torchvision.models.resnet50(pretrained=p)",
        [("V1", "V2"), ("if p", "if not p")],
    ),
    "changed-companion-call": (
        "from torchvision import transforms as T|[T.ToTensor(), T.Resize(2)]",
        [("False", "True")],
    ),
    "changed-parameters": (
        "torch.autograd.gradcheck(f, x, 1, 2)",
        [("atol", "rtol"), ("eps=1", "eps=2")],
    ),
    "removed-member": (
        "s = torch.optim.lr_scheduler.ReduceLROnPlateau(o)|s.is_better(a, b)",
        [("_is_better", "_is_worse")],
    ),
    "outdated-subclass": (
        "class A(torch.nn.Module):|  def _apply(self, f):|    super()._apply(fn=f)",
        [("=True", "=False"), (", recurse=recurse", "")],
    ),
    "dead-guard": (
        "if torch.__version__ >= '2.1':|    new()|else:|    old()|after()",
        [("new", "old"), ("new()", "new(); old()"), ("after()", "")],
    ),
    "refused-checkpoint": (
        "b = io.BytesIO()|torch.save(net, b)|torch.load(b, 'cpu')",
        [("False", "True"), ("'cpu', ", ""), ("load", "save")],
    ),
    "old-gpu-target": (
        BUILD % "'-O3', '-gencode', 'arch=compute_60,code=sm_60', '-arch=sm_80'",
        [("'-O3'", "'-O3', '-gencode'"), (", '-arch=sm_80'", ""), ("sm_80", "sm_86")],
    ),
    "pinned-cpp-standard": (BUILD % "'-O3', '-std=c++14'", [("'-O3'", ""), ("-O3", "-O2")]),
}


def test_no_rule_is_forgotten():
    assert sorted(SABOTAGE) == sorted(FIXING)


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [(name, *change) for name, (_, changes) in SABOTAGE.items() for change in changes],
)
def test_a_wrong_fix_is_refused(project, monkeypatch, name, right, wrong):
    project.write({"pkg/_torch_foreach.py": with_definitions(b"", ["mul_"])})
    source, logic = lines(f"import torch|{SABOTAGE[name][0]}").encode(), logic_of(rules()[name])
    options = {
        "name": project.root / "a.py",
        "select": [name],
        "unsafe": True,
        "target": Target(Bound(TorchVersion(2, 15), ""), written_for=Bound(TorchVersion(1, 0), "")),
        "project": Project(),
    }
    result, find = outcome(source, **options).data, logic.find
    assert result != source
    assert right.encode() in result

    def rewrite_as(text):
        """Have the rule's first fix write all of `text`."""

        def sabotaged(unit):
            fixable = [finding for finding in find(unit) if finding.fix and unit.text == source]
            edits = (Edit.smallest(0, source, text),)
            return [replace(found, fix=replace(found.fix, edits=edits)) for found in fixable[:1]]

        monkeypatch.setattr(logic, "find", sabotaged)
        return outcome(source, **options).data

    assert rewrite_as(result) == result
    with pytest.raises(SelfCheckError, match="would change what the code means"):
        rewrite_as(result.replace(right.encode(), wrong.encode()))
