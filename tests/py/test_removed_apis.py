"""The rules removed-api, removed-alias and no-public-twin. `|` stands for a line break."""

import pytest

from tests.support import assert_rewrites, lines, outcome


def errors(text):
    found = outcome(lines("import torch|" + text), "a.py", lint=True).if_unwritten
    return [finding.message for finding in found if str(finding.level) == "error"]


@pytest.mark.parametrize(
    "text",
    [
        "@torch.jit.script|def f(): pass",
        "torch.jit.trace(f, x).save(p)",
        "from torch import jit|jit.load(p)",
        "import torch.jit as j|j.save(m, p)",
        "from torch.jit import script|script(f)|script(g)",
        "s = torch.jit.script|s(f)",
        "try:|    from flash import f|except ImportError:|    f = torch.jit.script(g)",
        "try:|    torch.jit.script(f)|except ImportError:|    pass",
        "if getattr(args, 'jit', False) and hasattr(m, 'script'):|    torch.jit.script(m)",
        "if m.supports_jit or has_loaded:|    torch.jit.load(p)",
        "if hasattr(torch, 'jit'):|    torch.jit.script(f)",
        "if hasattr(torch.jit, 'script'):|    pass|else:|    torch.jit.trace(f, x)",
        "if is_torch_version('>=', '1.10') and (2, 0) <= TORCH_VERSION:|    torch.jit.script(f)",
        "if int(torch.__version__.split('.')[0]) >= 2:|    torch.jit.script(f)",
        "def f():|    if torch.__version__ == 'parrots':|        return|    torch.jit.script(g)",
        "if torch.__version__ < '2.0' or m.force:|    torch.jit.script(f)",
        "if args.torchscript:|    torch.jit.script(f)",
        "if torch.cuda.is_available():|    torch.jit.script(f)",
        "if hasattr(torch.jit, 'is_tracing') and False or x:|    pass|torch.jit.script(f)",
        "if torch.__version__ >= '1.8':|    torch.jit.script(f)",
        "if TORCH_VERSION < (1, 8):|    pass|else:|    torch.jit.script(f)",
        "if sys.version_info < (3, 12):|    torch.jit.script(f)",
        "if torchvision.__version__ < '0.9':|    torch.jit.script(f)",
        "@unittest.skipIf(TORCH_VERSION < (1, 8), 'old')|def f():|    torch.jit.script(g)",
        "try:|    torch.jit.load(p)|except RuntimeError:|    pass",
        "try:|    torch.jit.load(p)|except Exception as error:|    raise Bad from error",
        "try:|    load(p)|except Exception:|    torch.jit.load(p)",
        "try:|    def f():|        torch.jit.load(p)|except AttributeError:|    pass",
    ],
)
def test_a_use_that_fails_is_one_error(text):
    (message,) = errors(text)
    assert "was removed in torch 2.16; " in message


@pytest.mark.parametrize(
    "text",
    [
        "torch.jit.is_scripting(), torch.jit.unused, torch.jit.script_if_tracing, other.jit.script",
        "def f(torch):|    torch.jit.script(g)",
        "script = getattr(torch.jit, 'script', None)",
        "assert torch.__version__ < '2.16'|torch.jit.script(f)",
        "class T:|    def setUp(self):|        if not hasattr(torch.jit, 'script'):|"
        "            self.skipTest('')|    def test(self):|        torch.jit.script(f)",
        "f = torch.compile(f) if hasattr(torch, 'compile') else torch.jit.script(f)",
        "try:|    f = torch.compile(f)|except AttributeError:|    f = torch.jit.script(f)",
        "if hasattr(torch.jit, 'script'):|    torch.jit.script(f)",
        "if hasattr(torch.jit, 'script'):|    torch.jit.save(torch.jit.trace(f, x), p)",
        "g = torch.jit.script(f) if hasattr(torch.jit, 'script') else f",
        "OK = hasattr(torch.jit, 'script')|if OK:|    torch.jit.script(f)",
        "def f():|    if not hasattr(torch.jit, 'load'):|        return|    torch.jit.load(p)",
        "from .compat import HAS_JIT|if HAS_JIT:|    torch.jit.script(f)",
        "if torch.__version__ < '2.16':|    torch.jit.script(f)",
        "if Version(torch.__version__) >= Version('2.16'):|    pass|else:|    torch.jit.script(f)",
        "OLD = TORCH_VERSION <= (2, 15)|if OLD and x:|    torch.jit.script(f)",
        "if is_torch_version('<', '2.16'):|    torch.jit.script(f)",
        "@pytest.mark.skipif(TORCH_VERSION >= (2, 16), reason='')|def f():|    torch.jit.script(g)",
        "pytestmark = pytest.mark.skipif(not hasattr(torch.jit, 'load'))|def f(): torch.jit.load()",
        "try:|    f = torch.jit.script(f)|except AttributeError:|    pass",
        "try:|    f = torch.jit.script(f)|except Exception:|    pass",
        "try:|    from torch.jit import script|except ImportError:|    script = None",
        "with contextlib.suppress(AttributeError):|    torch.jit.script(f)",
        "with pytest.raises(AttributeError):|    torch.jit.script(f)",
        "if TYPE_CHECKING:|    from torch.jit import script",
        "torch.jit.script = lambda f: f|torch.jit.script(g)",
        "try:|    from torch._six import inf|except ImportError:|    from math import inf",
        "try:|    from torch import inf|except ImportError:|    from torch._six import inf",
        "if TORCH_MAJOR == 1 and TORCH_MINOR < 8:|    from torch._six import container_abcs",
        "if TORCH_MAJOR < 2:|    from torch._six import inf",
    ],
)
def test_a_guarded_use_is_not_reported(text):
    found = outcome(lines("import torch|" + text), "a.py", select={"removed-api", "removed-alias"})
    assert found.if_unwritten == ()


@pytest.mark.parametrize(
    ("requirement", "level", "status"),
    [("torch>=2.1", "error", 1), ("torch>=2.1,<2.17", "error", 1), ("torch<2.16", "note", 0)],
)
def test_the_upper_bound_decides_the_level(project, requirement, level, status):
    project.write(
        {
            "pyproject.toml": f'[project]\ndependencies = ["{requirement}"]\n',
            "a.py": "import torch\ntorch.jit.script(f)\n",
        }
    )
    assert [finding["level"] for finding in project.report("check")["findings"]] == [level]
    assert project.run("check").exit_code == status
    assert project.run("py", ".").exit_code == status


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("from torch._six import inf, nan|inf, nan", "from math import inf, nan|inf, nan"),
        (
            "import torch|from torch._six import int_classes  # why|torch.ones(int_classes)",
            "import torch|# why|torch.ones(int)",
        ),
        (
            "try:|    import a|except ImportError:|    from torch._six import nan",
            "try:|    import a|except ImportError:|    from math import nan",
        ),
        ("from torch._six import inf", "from math import inf"),
        (
            "import os|from torch._six import container_abcs, int_classes, string_classes|"
            "isinstance(x, (container_abcs.Mapping, int_classes, string_classes))",
            "import os|from collections import abc as container_abcs|"
            "isinstance(x, (container_abcs.Mapping, int, (str, bytes)))",
        ),
        (
            "import torch|torch.ones(torch._six.inf)",
            "import math||import torch|torch.ones(math.inf)",
        ),
        ("import math|import torch._six|torch._six.inf", "import math|math.inf"),
        (
            "from torch import _six|isinstance(x, _six.string_classes)",
            "isinstance(x, (str, bytes))",
        ),
        (
            "from torch._six import FileNotFoundError|raise FileNotFoundError",
            "raise FileNotFoundError",
        ),
    ],
)
def test_six(before, after):
    assert_rewrites(lines(before), lines(after), "a.py", lint=True)


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("from torch._six import with_metaclass", "removed in torch 2.0; write metaclass="),
        ("torch._six.queue", "removed in torch 1.9; import queue"),
        ("from torch._six import unheard_of", "torch._six was removed in torch 2.0"),
        ("from torch._six import string_classes|def f(str): string_classes", "in the way"),
        ("from torch._six import int_classes|__all__ = ['int_classes']", "assign it int"),
    ],
)
def test_six_without_a_fix(text, part):
    (message,) = errors(text)
    assert part in message


def inventory(text):
    found = outcome(lines(text), "a.py", select={"no-public-twin"}).if_unwritten
    assert all(str(finding.level) == "note" for finding in found)
    return [finding.message.split()[0].removeprefix("torch.") for finding in found]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("import torch|torch._check(a)|torch._check(b)", ["_check"] * 2),
        (
            "import torch.utils._pytree as p|p.tree_map(f, p.MAX)",
            ["utils._pytree.tree_map", "utils._pytree.MAX"],
        ),
        (
            "from torch.nn.modules.utils import _pair|_pair(1), _pair(2)",
            ["nn.modules.utils._pair"] * 2,
        ),
        (
            "from torch import nn|nn.modules.batchnorm._BatchNorm.forward",
            ["nn.modules.batchnorm._BatchNorm"],
        ),
        ("import torch|torch._C._nn.gelu.__name__", ["_C._nn.gelu"]),
        ("from torch._higher_order_ops.cond import cond_op", ["_higher_order_ops.cond.cond_op"]),
        ("import torch._inductor", ["_inductor"]),
        ("from torch._prims import *", ["_prims.*"]),
        (
            "try:|    from torch import _assert|except ImportError:|    _assert = f|_assert()",
            ["_assert"],
        ),
        ("import torch|check = torch._check|check(a)", ["_check"]),
        ("import torch|torch.ops.aten._to_copy.default(x)", ["ops.aten._to_copy"]),
        ("import torch|getattr(torch, '_check')", ["_check"]),
        ("import torch|torch.__version__, torch.ones(1)._version, torch.ops.mine._op, x._y", []),
        ("import torch|torch._dynamo.reset(), torch._foreach_neg(x), torch._six.inf", []),
        ("import torch|def f(torch):|    torch._check(a)", []),
        ("import torchvision|torchvision._utils", []),
    ],
)
def test_the_inventory(text, names):
    assert inventory(text) == names


def test_the_inventory_is_a_table_of_counts_and_fails_nothing(project):
    project.write({"a.py": "import torch\ntorch._assert(a)\ntorch._check(a)\ntorch._check(b)\n"})
    result = project.run("check")
    assert result.exit_code == 0
    assert result.stdout.splitlines()[1:-2] == [
        "Left 3 uses of 2 private names: migrate knows no public name to use instead.",
        "  2  torch._check   since 2.1  a.py:3",
        "  1  torch._assert  since 1.8  a.py:2",
        "The check passes, with 3 notes left.",
    ]
    assert project.report("py", ".")["findings"] == []


@pytest.mark.parametrize(
    ("packages", "is_silent"), [(["torch"], True), (["horovod", "horovod/torch"], False)]
)
def test_only_the_inventory_is_silent_inside_torch(project, packages, is_silent):
    project.write({f"{package}/__init__.py": "" for package in packages})
    project.write({f"{packages[-1]}/a.py": "import torch\ntorch._check(torch.jit.load(p))\n"})
    found = {finding["rule"] for finding in project.report("check")["findings"]}
    assert found == ({"removed-api"} if is_silent else {"removed-api", "no-public-twin"})
