"""The prefilter, the lazy walk, folding and reporting without rewriting never change a finding."""

import ast
import sysconfig
from pathlib import Path

import pytest

from migrate.core.catalogue import Rule, rules
from migrate.core.lines import Lines
from migrate.core.settings import Context
from migrate.engine.languages import KIND_BY_SUFFIX
from migrate.engine.rewrite import Rewriter
from migrate.py import folding, tree, unit
from tests.properties.generators import CppWriter, PythonWriter
from tests.support import CASES, ROOT, notebook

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
        for folder in (CASES, ROOT / "fixtures")
        for path in sorted(folder.rglob("*"))
        if path.suffix in KIND_BY_SUFFIX and "after" not in path.parts
    },
}


def findings(name, is_only_report):
    kind = KIND_BY_SUFFIX[Path(name).suffix]
    chosen = [each for each in rules().values() if each.reads(kind.language)]
    rewriter = Rewriter(kind, chosen, Context(Path(name)), is_only_report=is_only_report)
    found = rewriter.run(SOURCES[name]).if_unwritten
    return [(e.start, e.rule, e.level, e.message, e.applicable) for e in found]


@pytest.mark.parametrize("name", SOURCES)
def test_without_any_shortcut_the_findings_are_the_same(project, monkeypatch, name):
    monkeypatch.setattr(unit, "SMALLEST_FILE", 0)
    fast = findings(name, is_only_report=True)
    project.write({f"a{Path(name).suffix}": SOURCES[name]})
    screened = project.report("check", "--extend-select", "per-tensor-loop")

    monkeypatch.setattr(Rule, "is_triggered_by", lambda rule, code: True)
    monkeypatch.setattr(unit, "may_mention", lambda text, name: True)
    monkeypatch.setattr(tree, "_as_part", lambda node: None)
    slow = findings(name, is_only_report=False)
    assert fast == slow
    assert bool(screened["findings"] or screened["skipped"]) == bool(slow)
    assert slow or not name.startswith("spelling")


@pytest.mark.parametrize("module", ["argparse", "typing", "pydoc", "doctest", "_pydecimal", "enum"])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_folded_module_unfolds_to_its_whole_tree(module, newline):
    text = Path(sysconfig.get_path("stdlib"), f"{module}.py").read_bytes().replace(b"\n", newline)
    text += b"TABLE = {\n    a.b: [{'k': 1}, 'x'],\n}\n"
    folded = folding.Folds().parse(text, Lines(text))
    assert sum(type(each).__module__ != "ast" for each in folded.body) > 1
    assert ast.dump(folded).replace("_FunctionStub", "FunctionDef").replace(
        "_ListStub", "List"
    ) == ast.dump(ast.parse(text))


@pytest.mark.parametrize("body", ["print 'old'", "type New = int"])
def test_a_folded_function_that_does_not_parse_is_judged_as_the_whole_file(
    project, monkeypatch, body
):
    project.write({"a.py": f"import torch\n\ndef f():\n    {body}\n    torch._foreach_neg_(a)\n"})
    whole = project.report("check")
    monkeypatch.setattr(unit, "SMALLEST_FILE", 0)
    assert project.report("check") == whole
    assert whole["errors"] or whole["findings"]
