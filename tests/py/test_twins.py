"""The rule private-api. In the tables below, `|` stands for a line break."""

import pytest

from migrate.core.version import Bound, Target, TorchVersion
from tests.support import assert_rewrites, assert_stays, lines, notebook, outcome


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import torch as th|th._dynamo.reset()", "import torch as th|th.compiler.reset()"),
        (
            "import torch|try:|    train()|    torch._dynamo.reset()|except Exception:|    log()",
            "import torch|try:|    train()|    torch.compiler.reset()|except Exception:|    log()",
        ),
        ("import torch|f = torch._dynamo.reset", "import torch|f = torch.compiler.reset"),
        ("import torch|torch._tensor.Tensor.add(a, b)", "import torch|torch.Tensor.add(a, b)"),
        (
            "import torch.distributed as dist|dist._all_gather_base(a, b)",
            "import torch.distributed as dist|dist.all_gather_into_tensor(a, b)",
        ),
        (
            "import torch|from torch import compiler|torch._dynamo.reset()|torch.ones",
            "import torch|from torch import compiler|compiler.reset()|torch.ones",
        ),
        (
            "import torch|torch._grouped_mm(a, b, o, None, d)",
            "import torch|torch.nn.functional.grouped_mm(a, b, offs=o, bias=None, out_dtype=d)",
        ),
        (
            "import torch|torch._dynamo.disable(f,|                      False)",
            "import torch|torch.compiler.disable(f,|                       False)",
        ),
        (
            "import torch|d = torch._dynamo|d.reset()",
            "import torch|d = torch._dynamo|torch.compiler.reset()",
        ),
        (
            "import torch|if args.torchcompile:|    torch._dynamo.reset()",
            "import torch|if args.torchcompile:|    torch.compiler.reset()",
        ),
        (
            "import torch|try:|    torch._dynamo.reset()|finally:|    done()",
            "import torch|try:|    torch.compiler.reset()|finally:|    done()",
        ),
        (
            "import torch|def f(torch):|    torch._dynamo.reset()",
            "import torch|def f(torch):|    torch._dynamo.reset()",
        ),
    ],
)
def test_uses(before, after):
    assert_rewrites(lines(before), lines(after), "a.py")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("from torch._dynamo import reset|reset()", "from torch.compiler import reset|reset()"),
        ("from torch._dynamo import reset as r|r()", "from torch.compiler import reset as r|r()"),
        (
            "from torch._dynamo import (|    disable,  # why|    reset,|)|disable(reset())",
            "from torch.compiler import (|    disable,  # why|    reset,|)|disable(reset())",
        ),
        (
            "from torch._dynamo import config, reset  # noqa|reset(config)",
            "from torch._dynamo import config  # noqa|from torch.compiler import reset|"
            "reset(config)",
        ),
        (
            "from torch._dynamo import list_backends, reset|reset(list_backends())",
            "from torch.compiler import list_backends, reset|reset(list_backends())",
        ),
        (
            "from torch._library import capture_triton|capture_triton(k)",
            "from torch.library import wrap_triton|wrap_triton(k)",
        ),
        (
            "from torch._library import capture_triton|def f(wrap_triton):|    capture_triton(k)",
            "from torch.library import wrap_triton as capture_triton|def f(wrap_triton):|"
            "    capture_triton(k)",
        ),
        (
            "from torch._library import capture_triton|"
            "eval('capture_triton(k)', capture_triton(k))",
            "from torch.library import wrap_triton as capture_triton|"
            "eval('capture_triton(k)', capture_triton(k))",
        ),
        (
            "from torch import _grouped_mm, ones|_grouped_mm(a, b, ones(1))",
            "from torch import ones|from torch.nn.functional import grouped_mm|"
            "grouped_mm(a, b, offs=ones(1))",
        ),
        (
            "if TYPE_CHECKING:|    from torch._tensor import Tensor|x: 'Tensor'",
            "if TYPE_CHECKING:|    from torch import Tensor|x: 'Tensor'",
        ),
    ],
)
def test_from_imports(before, after):
    assert_rewrites(lines(before), lines(after), "a.py")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "import torch|import torch._dynamo|torch._dynamo.reset()",
            "import torch|torch.compiler.reset()",
        ),
        (
            "import torch._dynamo|torch._dynamo.reset(torch.distributed.tensor.DTensor)",
            "import torch._dynamo|torch.compiler.reset(torch.distributed.tensor.DTensor)",
        ),
        (
            "import torch._dynamo|torch._dynamo.reset(torch.nn.functional.relu)",
            "import torch|torch.compiler.reset(torch.nn.functional.relu)",
        ),
        ("import torch._dynamo|torch._dynamo.reset()", "import torch|torch.compiler.reset()"),
        ("import torch._dynamo as d|d.reset()", "import torch|torch.compiler.reset()"),
        ("from torch import _dynamo|_dynamo.reset()", "import torch|torch.compiler.reset()"),
        (
            "import os, torch._dynamo as d|d.reset(os)",
            "import os|import torch|torch.compiler.reset(os)",
        ),
        (
            "import torch._dynamo|import torch._utils|"
            "torch._dynamo.reset(torch._utils.is_compiling())",
            "import torch|torch.compiler.reset(torch.compiler.is_compiling())",
        ),
        (
            "import torch|def f():|    import torch._dynamo||    torch._dynamo.reset()",
            "import torch|def f():|    torch.compiler.reset()",
        ),
        (
            "import torch._dynamo|torch._dynamo.reset(torch._dynamo.config)",
            "import torch._dynamo|torch.compiler.reset(torch._dynamo.config)",
        ),
        (
            "import torch|import torch._inductor|torch._dynamo.reset()",
            "import torch|import torch._inductor|torch.compiler.reset()",
        ),
        (
            "import torch|import torch.distributed._tensor as dt|dt.DTensor, torch.ones",
            "import torch|import torch.distributed.tensor|"
            "torch.distributed.tensor.DTensor, torch.ones",
        ),
        (
            "import torch._dynamo as d  # type: ignore|d.reset()",
            "import torch  # type: ignore|torch.compiler.reset()",
        ),
    ],
)
def test_an_import_goes_with_its_last_use_and_no_sooner(before, after):
    assert_rewrites(lines(before), lines(after), "a.py")


@pytest.mark.parametrize(
    ("text", "reasons"),
    [
        ("import torch|torch._dynamo.disable(f, wrapping=False)", ["does not take wrapping="]),
        ("import torch|torch._dynamo.disable(f, **options)", ["does not take every keyword"]),
        ("import torch|off = torch._dynamo.disable", ["not called on the spot"]),
        ("import torch|torch._grouped_mm(a, b, out=c)", ["out= has no known counterpart"]),
        ("import torch|torch._scaled_mm(a, b, c, d)", ["also needs a recipe"]),
        ("import torch|f is torch._dynamo.reset", ["compared"]),
        ("import torch|print(f'{torch._dynamo.is_compiling()=}')", ["f-string"]),
        ("import torch|torch.compiler.reset = torch._dynamo.reset", ["supplies"]),
        ("import torch._dynamo as d|def f(torch):|    d.reset()", ["a variable is in the way"]),
        ("from torch._dynamo import reset", ["re-exports"]),
        ("from torch._dynamo import reset as reset|reset()", ["re-exports"]),
        ("from torch._dynamo import reset|__all__ = []|__all__.append('reset')|reset()", ["re-ex"]),
        ("from torch._dynamo import reset|reset = wrap(reset)", ["also bound"]),
        ("try:|    from torch._dynamo import reset|except ImportError:|    pass", ["guards"]),
        ("try:|    import a|except ImportError:|    from torch._dynamo import reset", ["re-ex"]),
        ("try:|    import torch._dynamo as d|except Exception:|    d = None|d.reset()", ["guards"]),
        ("import torch|if hasattr(torch, '_dynamo'):|    torch._dynamo.reset()", ["guards"]),
        ("import torch|new = hasattr(torch, 'compiler')|new or torch._dynamo.reset()", ["guards"]),
        ("import torch|if TORCH_VERSION < (2, 1):|    torch._dynamo.reset()", ["guards"]),
        ("import torch|torch._higher_order_ops.cond.cond_op(a)", []),
        ("import torch|getattr(torch.compiler, 'reset', torch._dynamo.reset)", ["guards"]),
        (
            "import torch|from torch._dynamo import reset|reset(torch.fx.experimental.a.b)",
            ["may be what loads torch.fx.experimental"],
        ),
    ],
)
def test_what_stays(text, reasons):
    assert_stays(lines(text), "a.py", *reasons)


def test_an_init_file_re_exports_what_it_imports():
    assert_stays(lines("from torch._dynamo import reset|reset()"), "__init__.py", "re-exports")


def test_a_subclass_is_no_alias():
    before = lines("from torch.optim.lr_scheduler import _LRScheduler|class A(_LRScheduler): pass")
    assert_stays(before, "a.py", "subclass")
    assert_rewrites(before, before.replace("_LRS", "LRS"), "a.py", unsafe=True)


@pytest.mark.parametrize(
    "caller",
    [
        "@torch.compiler.disable(recursive=False)|def f():|    torch._dynamo.is_compiling()",
        "def f():|    while torch._dynamo.is_compiling():|        graph_break()",
    ],
)
def test_is_compiling_answers_differently_in_a_frame_that_dynamo_skips(caller):
    before = lines(f"import torch|{caller}")
    assert_stays(before, "a.py", "private")
    assert_rewrites(before, before.replace("_dynamo", "compiler"), "a.py", unsafe=True)


def test_a_torch_from_a_star_import_is_only_probably_pytorch():
    before = lines("from common import *|torch._dynamo.reset()")
    assert_stays(before, "a.py", "private")
    assert_rewrites(before, before.replace("_dynamo", "compiler"), "a.py", unsafe=True)


@pytest.mark.parametrize(
    ("call", "last_held"),
    [
        ("_dynamo.reset()", (2, 0)),
        ("_utils.is_compiling()", (2, 2)),
        ("_dynamo.disable(reason='x')", (2, 7)),
    ],
)
def test_each_row_waits_for_its_own_version(call, last_held):
    text = lines(f"import torch|torch.{call}")
    held, free = (
        outcome(text, "a.py", target=Target(Bound(TorchVersion(2, last_held[1] + more), "")))
        for more in (0, 1)
    )
    assert (b"._" in held.data, b"._" in free.data) == (True, False)


def test_one_import_moves_only_the_names_that_the_target_has():
    text = lines("from torch._dynamo import is_compiling, reset|reset(is_compiling)")
    moved = outcome(text, "a.py", target=Target(Bound(TorchVersion(2, 1), ""))).data
    assert moved.startswith(b"from torch._dynamo import is_compiling\nfrom torch.compiler import")


def test_a_suppressed_use_keeps_its_import():
    before = lines("import torch._dynamo as d|d.reset()|d.reset()  # migrate: ignore")
    after = "import torch\n" + before.replace("d.reset()", "torch.compiler.reset()", 1)
    assert_rewrites(before, after, "a.py")


@pytest.mark.parametrize(
    "reader",
    [
        "from .a import (|    capture_triton,|)",
        "import p.a as other|other.capture_triton",
        "from . import a|patch.object(a, 'capture_triton')",
        "from .a import *|capture_triton",
    ],
)
def test_a_name_that_another_module_reads_stays_bound(project, reader):
    source = lines("from torch._library import capture_triton|capture_triton(k)")
    project.write({"p/a.py": source, "p/b.py": lines(reader)})
    project.run("py", "p/a.py", "--unsafe-fixes")
    assert project.read("p/a.py").startswith("from torch.library import wrap_triton as capture_")


def test_inside_torch_the_public_name_is_never_made_to_call_itself(project):
    forwarding = lines("import torch|def reset():|    torch._dynamo.reset()")
    importing = lines("from torch._tensor import Tensor|Tensor")
    files = {"torch/compiler/__init__.py": forwarding, "torch/early.py": importing}
    project.write({"torch/__init__.py": "", "torch/late.py": forwarding, **files})
    findings = project.report("py", ".")["findings"]
    assert [(finding["path"], finding["fixed"]) for finding in findings] == [
        ("torch/compiler/__init__.py", False),
        ("torch/early.py", False),
        ("torch/late.py", True),
    ]


def test_a_notebook():
    before = notebook("import torch._dynamo as d", "d.reset()", "%time torch._dynamo.reset()")
    result = outcome(before, "a.ipynb")
    assert b'"torch.compiler.reset()"' in result.data
    assert b"as d" not in result.data
    assert "IPython magic" in result.if_written[-1].message


@pytest.mark.parametrize("names", ["x, OLD", "(  # (why)|    OLD,|)", "x, \\|    OLD", "(OLD)"])
def test_a_name_that_another_module_takes_stays_bound(project, names):
    old = "_all_gather_base"
    project.write({"a.py": lines(f"from torch.distributed import {old}|{old}(a, b)")})
    project.write({"b.py": lines(f"from a import {names.replace('OLD', old)}")})
    project.run("py", "a.py")
    assert f"import all_gather_into_tensor as {old}" in project.read("a.py")


@pytest.mark.parametrize("patch", ["torch._dynamo.reset = f", "patch('torch._dynamo.reset')"])
def test_a_call_of_a_name_that_its_file_replaces_has_only_an_unsafe_fix(patch):
    text = lines(f"import torch|{patch}|torch._dynamo.reset()")
    result = outcome(text, "a.py")
    assert result.data.decode() == text
    assert [found.safety for found in result.if_written] == [None, "unsafe"]
