"""Generated calls keep their meaning and every byte outside the edits, and settle in one run."""

import ast
import re
import subprocess
import sys
from difflib import SequenceMatcher
from random import Random

import pytest

from tests.oracles import same_dispatch
from tests.properties.generators import NEWLINES, CppWriter, PythonWriter
from tests.support import ROOT, outcome

SEEDS = range(120)
CPP_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "latin-1", "cp1252", "gbk"]
PYTHON_ENCODINGS = ["utf-8", "utf-8-sig", "latin-1", "cp850"]


def migrated(writer, name, encodings):
    """The clean text before and after. The same must come of it as people really save it."""
    text = writer.file() + "\n"
    result = outcome(text.encode(), name)  # which also checks that a second run changes nothing
    clean = result.data.decode()
    assert len(result.if_written) == writer.calls
    assert all(finding.fixed or "comment" in finding.message for finding in result.if_written)
    assert sorted(re.findall(r"note\d+_", clean)) == sorted(re.findall(r"note\d+_", text))

    encoding, style = writer.pick(encodings), writer.pick(list(NEWLINES))
    head = f"# coding: {encoding}\n" if name.endswith(".py") and "utf" not in encoding else ""
    saved = writer.with_newlines(head + text[:-1], style)
    changed = outcome(saved.encode(encoding), name).data
    after = changed.decode(encoding)
    assert after.encode(encoding) == changed
    assert re.sub(r"\r\n?", "\n", after) == head + clean
    if style != "mixed":
        assert set(re.findall(r"\r\n|\r|\n", after)) == set(NEWLINES[style])
    return text, clean


@pytest.mark.parametrize("seed", SEEDS)
def test_dispatches(seed):
    before, after = migrated(CppWriter(seed), "a.cu", CPP_ENCODINGS)
    statements = r"f<scalar_t.*?;|k<.*?;|int p.*?;|puts.*?;|char c.*?;|auto r.*?;|#(?:if|el|en).*"
    assert re.findall(statements, after) == re.findall(statements, before)
    outside = r"(?m)^(?:void f\d\(\) \{|int other\d;|#include (?!.*_v2).*|RUN\d\(x\)|// note.*)$"
    assert re.findall(outside, after) == re.findall(outside, before)


@pytest.mark.parametrize("seed", SEEDS)
def test_foreach_calls(seed):
    before, after = migrated(PythonWriter(seed), "a.py", PYTHON_ENCODINGS)
    start, tail = before.index("results.append("), before[before.index("return results") :]
    assert after.startswith(before[:start])
    assert after.endswith(tail)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_call_without_a_comment_is_always_reshaped(seed):
    """Its edits are worked out only when they are needed, which is too late to refuse."""
    pick = Random(seed).choice
    gaps = ["", "", " ", "\t", "\n", "\r\n", "\n \n\t", "  \r\n\n    "]
    values = ["a", "( a )", "((a,\n b))", "[*a]", "(b for b in a)", "(b := a)", "f'{a}'", "é"]
    callee = pick(["torch._foreach_addcmul_", "( torch._foreach_addcmul_ )"])
    first, second, third = (pick(values) for _ in range(3))
    end = pick([["0.5"], ["(", "0.5", ")", ","], ["value", "=", "0.5"], ["scalars", "=", "[1]"]])
    parts = ["(", first, ",", second, ",", third, ",", *end, ")"]
    results = [
        outcome(f"import torch\nx = [{callee}{text}]\n".encode(), "a.py")
        for text in ("".join(parts), "".join(pick(gaps) + part for part in parts))
    ]
    assert [[found.fixed for found in result.if_written] for result in results] == [[True]] * 2
    assert len({ast.dump(ast.parse(result.data)) for result in results}) == 1


def test_mixed_line_ends_stay_on_their_lines():
    writer = PythonWriter(0)
    before = writer.with_newlines(writer.file() + "\n#" * 40, "mixed").encode().splitlines(True)
    after = outcome(b"".join(before), "a.py").data.splitlines(True)
    blocks = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    assert [blocks[0][0], blocks[-1][0]] == ["equal", "equal"]
    assert before[-40:] == after[-40:]


@pytest.mark.torch
@pytest.mark.parametrize("seed", SEEDS[:25])
def test_the_preprocessor_agrees(torch_include, seed):
    before, after = migrated(CppWriter(seed), "a.cu", CPP_ENCODINGS)
    assert same_dispatch.compare(torch_include, before, after) is None


@pytest.mark.torch
def test_torch_agrees(project):
    for seed in SEEDS:
        before, after = migrated(PythonWriter(seed), "a.py", PYTHON_ENCODINGS)
        project.write({f"before/{seed}.py": before, f"after/{seed}.py": after})
    command = [sys.executable, ROOT / "tests" / "oracles" / "same_result.py", "before", "after"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
