"""Helpers for running the engine on text."""

import json
import re
from pathlib import Path
from textwrap import dedent

from migrate.core.catalogue import rules
from migrate.engine.languages import kind_by_name
from migrate.engine.rewrite import Rewriter
from migrate.project.context import Context

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "migrate" / "fixtures"
CASES = ROOT / "tests" / "cases"

LEGACY = 'void f() { AT_DISPATCH_FLOATING_TYPES(t, "f", [&] { g<scalar_t>(); }); }\n'
PRIVATE = "import torch\ntorch._foreach_neg_(xs)\n"
PUBLIC = "import torch\ntorch.foreach.neg_(xs)\n"


def as_bytes(text):
    return text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode()


def lines(text):
    """`|` stands for a line break."""
    return text.replace("|", "\n") + "\n"


def outcome(text, name, unsafe=False, lint=False, select=(), **context):
    """Run the migrations, with `lint` the others, or `select`. A second run changes nothing."""
    kind = kind_by_name(str(name))
    chosen = [
        rule
        for rule in rules().values()
        if rule.reads(kind.language.name)
        and (rule.name in select if select else rule.is_default and rule.is_migration != lint)
    ]
    rewriter = Rewriter(kind, chosen, Context(Path(name), **context), unsafe)
    result = rewriter.run(as_bytes(text))
    assert rewriter.run(result.data).data == result.data
    return result


def assert_rewrites(before, after, name, **options):
    assert outcome(before, name, **options).data.decode("latin-1") == as_bytes(after).decode(
        "latin-1"
    )


def assert_stays(text, name, *reasons, **options):
    """Nothing changes, and there is one note for each of `reasons`."""
    result = outcome(text, name, **options)
    assert result.data == as_bytes(text)
    assert len(result.if_written) == len(reasons), [
        finding.message for finding in result.if_written
    ]
    for diagnostic, reason in zip(result.if_written, reasons, strict=True):
        assert str(diagnostic.level) == "note"
        assert reason in diagnostic.message


def case_index(rule):
    return json.loads((CASES / rule / "index.json").read_text(encoding="utf-8"))


def ci_snippet(heading):
    """The first code block under a heading of docs/ci.md."""
    guide = (ROOT / "docs" / "ci.md").read_text()
    return re.search(rf"## {heading}\n.*?```\w+\n(.*?)```", guide, re.DOTALL)[1]


def notebook(*cells, indent=1, **metadata):
    cells = [
        {"cell_type": "code", "metadata": {}, "outputs": [], "source": cell.splitlines(True)}
        if isinstance(cell, str)
        else cell
        for cell in cells
    ]
    document = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(document, indent=indent).encode()


HOSTILE_NAMES = [
    "</script><script>window.ran=1</script>.cu",
    "%0A.cu",
    "::error file=a,b::.cu",
    "a|b`c`[d](e).cu",
    "bell\x07\x1b[31m.cu",
    "latin\udce9.cu",
    "new\nline.cu",
]
_HOSTILE_TEXT = b'"</script><img src=x onerror=window.ran=1> %0A ::error ##[error] | ` \x1b \xe9"'
HOSTILE_SOURCE = b"".join(
    b"AT_DISPATCH_%s_TYPES(t, %s, g);\n" % (macro, _HOSTILE_TEXT) for macro in (b"ALL", b"INDEX")
)


# These cases replace or watch a private function, which holds back its calls in the whole project.
RIVALS = frozenset({"mock_patch.py", "partial_and_table.py", "torch_function_mode.py"})
