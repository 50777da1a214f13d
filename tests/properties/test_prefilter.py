"""The prefilter never changes a finding, and a run that only reports finds what a real one does."""

from pathlib import Path

import pytest

from migrate.core.catalogue import rules
from migrate.core.file_names import CPP_SUFFIXES, PYTHON_SUFFIXES
from migrate.engine import review
from migrate.run import screening
from tests.properties.generators import CppWriter, PythonWriter
from tests.support import CASES, FIXTURES, PRIVATE, ROOT, notebook

SPELLINGS = [
    "import torch\ntorch . _foreach_neg_(a)",
    "import torch\n(torch.  # why\n    _foreach_neg_(a))",
    "import torch\ntorch.\\\n_foreach_neg_(a)",
    "from torch import (  # (why)\n    ones,\n    _foreach_neg_ as n,\n)\ndef f():\n    n([])",
    "from torch import ones, \\\n    _foreach_neg_\n_foreach_neg_(a)",
    "from torch import foreach as fe\ndef f():\n    fe.add(a, other=b)",
    "from torch.foreach import add\nop = add\ndef f():\n    op(a, other=b)",
    "import torch\nr = torch._foreach_neg(a)\nf(\n    r.append(b),\n)",
    "import torch\nname = '_foreach_neg'\ndef f():\n    getattr(torch, name)",
    "import torch\ndef f():\n    global torch\n    torch = 1\ndef g():\n    torch._foreach_neg(a)",
    "import torch\nf(\n    torch := 1,\n)\ndef g():\n    torch._foreach_neg(a)",
    "import torch\ndef f():\n    torch._foreach_neg(a)\ndef g():\n    torch.jit.script(f)",
    "import torch._dynamo as d\ndef f():\n    d.reset()",
    "import torch\nd = torch._dynamo\ndef f():\n    d.reset()",
    "import torch\n(torch._dynamo  # why\n    .reset())",
    "from torch._dynamo import (  # (why)\n    config,\n    reset,\n)\nreset(config)",
    "from torch import jit as j, nn\ndef f():\n    j.load(nn.modules.utils._pair)",
    "from torch import (\n    jit,\n)\nj = jit\nj.load(p)",
    "import torch\npatch.object(torch._dynamo, 'reset')",
    "import torch as self\nself._check(a)\nself.__private",
    "import torch._six",
    "from torch.jit import *\nscript(f)",
    "from torch import ones, \\\r  _foreach_neg\r_foreach_neg(a)",
    "import torch\nif name == '_foreach_add':\n    getattr(torch, name)(a, b)",
    "import torch\nclass A:\n  def g():\n    a  # \\\n  def h():\n    torch._foreach_neg(a)",
    "import torch\ndef größe():\n  torch._foreach_neg(a)\n@torch.jit.script\ndef g():\n  größe()",
    "import torch\nfor x in xs:\n    x.neg_ ()",
]
SOURCES = {
    **{f"spelling{n}.py": f"{text}\n".encode() for n, text in enumerate(SPELLINGS)},
    **{f"spelling{n}.ipynb": notebook(text) for n, text in enumerate(SPELLINGS)},
    **{f"{n}.py": PythonWriter(n).file().encode() for n in range(10)},
    **{f"{n}.cu": CppWriter(n).file().encode() for n in range(10)},
    **{
        f"{r.name}.{'cpp' if r.language == 'cpp' else 'py'}": r.text.before.encode()
        for r in rules().values()
    },
    **{
        path.relative_to(ROOT).as_posix(): path.read_bytes()
        for folder in (CASES, FIXTURES)
        for path in sorted(folder.rglob("*"))
        if path.suffix in (*CPP_SUFFIXES, *PYTHON_SUFFIXES, ".ipynb") and "after" not in path.parts
    },
}


@pytest.mark.parametrize("name", SOURCES)
def test_without_the_prefilter_the_findings_are_the_same(project, monkeypatch, name):
    project.write({f"a{Path(name).suffix}": SOURCES[name]})
    filtered = project.report("check", "--extend-select", "per-tensor-loop")
    for module in (review, screening):
        monkeypatch.setattr(module, "triggered", lambda rules, code: rules)
    monkeypatch.setattr(screening, "may_be_triggered", lambda rules, code: rules)
    assert project.report("check", "--extend-select", "per-tensor-loop") == filtered
    assert filtered["findings"] or not name.startswith("spelling")


def test_a_run_that_only_reports_sees_a_syntax_error_in_any_function(project):
    padding = "".join(f"def f{number}():\n    return {number}\n" for number in range(2000))
    project.write({"a.py": f"{PRIVATE}{padding}def old():\n    print 'old'\n"})
    for command in (["check"], ["py", "--check", "."], ["py", "."]):
        (error,) = project.report(*command)["errors"]
        assert "line 4004" in error["message"]
