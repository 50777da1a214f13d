"""Inputs on which fuzzing once got a traceback, an internal error or a second change."""

import pytest

SOURCES = [
    ("a.cu", 'AT_DISPATCH_V2(e,"",.\n#([]{}),)\nS)'),
    ("a.cu", 'AT_DISPATCH_V2(e,"",.\n#([]{}),\n)'),
    ("a.cu", 'AT_DISPATCH_V2(e,"",(),()AT_DISPATCH_V2(at::kHalf,e,"",P))'),
    ("a.cu", "AT_DISPATCH_V2(G,H,I,AT_DISPATCH_V2(d,(),N,N,))"),
    ("a.cu", 'AT_DISPATCH_V2(,"",AT_WRAP(),AT_DISPATCH_FLOATING_TYPES((()),"",t))'),
    ("a.cu", 'AT_DISPATCH_V2(e,"",(),()AT_DISPATCH_V2(e,"",(),AT_EXPAND(at::kHalf)))'),
    ("a.cu", '//\n#include"\no kind=.type();AT_DISPATCH_FLOATING_TYPES(kind,"",})'),
    ("a.py", "import math\ntorch._six.inf"),
    ("a.py", "from torch import compiler\ntorch._dynamo.reset"),
]


@pytest.mark.parametrize(("name", "text"), SOURCES)
def test_a_source_settles_without_an_error(project, name, text):
    project.write({name: text})
    assert project.report("fix", ".", "--unsafe-fixes")["errors"] == []
    assert project.report("fix", ".", "--unsafe-fixes")["summary"]["changed"] == 0


@pytest.mark.parametrize(
    ("name", "text", "errors"),
    [
        ("requirements.txt", "-r " + "a" * 300, []),
        ("setup.cfg", "[options]\nkey\n more", ["setup.cfg"]),
    ],
)
def test_a_project_file_is_read_or_named(project, name, text, errors):
    project.write({name: text, "a.py": "import torch\ntorch._foreach_neg_(xs)\n"})
    assert [error["path"] for error in project.report("py", ".")["errors"]] == errors
