import sys

import pytest

from migrate.core.errors import MigrateError
from tests.support import PRIVATE, PUBLIC, assert_rewrites, assert_stays, notebook, outcome


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("latin-1", "é".encode("latin-1")),
        ("gbk", "梯度".encode("gbk")),
        ("cp932", b"\x87\x90\x95\x5c"),
    ],
)
def test_a_declared_encoding_keeps_its_bytes(encoding, word):
    """cp932 has two codes for one of these characters, so re-encoding would change it."""
    frame = b"#!/bin/python\n# coding: %s\nimport torch\ny = '%s', torch.%%s  # %s" % (
        encoding.encode(),
        word,
        word,
    )
    assert_rewrites(frame % b"_foreach_norm(x, 1)", frame % b"foreach.norm(x, ord=1)", "a.py")


def test_utf16():
    assert_rewrites(PRIVATE.encode("utf-16"), PUBLIC.encode("utf-16"), "a.py")


@pytest.mark.parametrize(
    "syntax",
    [
        "type Pair[T] = tuple[T, T]",
        "def f[\n  T: int = bool,\n](x: T): pass",
        "class A[**P]: pass",
        "y = f'{d['é']}' 'more'",
        "y = t'{x}'",
        "try: pass\nexcept A, B: pass",
        "y = [*row for row in rows], {**d for d in ds}",
        "lazy import json\nlazy from os import path",
    ],
)
def test_syntax_newer_than_the_interpreter(syntax):
    assert_rewrites(f"{syntax}\n{PRIVATE}", f"{syntax}\n{PUBLIC}", "a.py")


def test_a_call_in_a_string_that_cannot_be_read_is_reported():
    (finding,) = outcome("import torch\nf'{torch._foreach_neg(d['x'])}'", "a.py").if_written
    assert finding.fixed if sys.version_info >= (3, 12) else "newer Python" in finding.message


def test_a_call_in_a_t_string_stays_on_every_python():
    text = "import torch\ny = t'{torch._foreach_neg(xs)}'\n"
    assert_stays(text, "a.py", "t-string" if sys.version_info >= (3, 14) else "newer Python")


def test_newer_syntax_is_masked_with_a_libcst_that_lacks_the_newest_classes(monkeypatch):
    import libcst

    from migrate.py.syntax.newer_syntax import _Masker

    for name in ("LazyImport", "LazyImportFrom", "StarredDictComp"):
        monkeypatch.delattr(libcst, name, raising=False)
    masker = _Masker(b"type A = int\n")
    libcst.MetadataWrapper(libcst.parse_module("type A = int\n")).visit(masker)
    assert masker.masks == [(0, 5, "type.")]


def test_a_lazy_import_stays_lazy():
    before = "lazy from torch._dynamo import config, reset\nreset()\nconfig.verbose\n"
    after = (
        "lazy from torch._dynamo import config\nlazy from torch.compiler import reset\n"
        "reset()\nconfig.verbose\n"
    )
    assert_rewrites(before, after, "a.py")


@pytest.mark.parametrize(
    "code",
    [
        "y = x.cuda(ASYNC=True)  # async=True",
        "y = x.cuda(0, ASYNC = fast).type(kind, ASYNC=True), 'async=True'",
        "async def f():\n    async with a:\n        b.copy_(c, ASYNC=True)",
    ],
)
def test_async_becomes_non_blocking(code):
    before, after = (code.replace("ASYNC", word) for word in ("async", "non_blocking"))
    assert_rewrites(before, after, "a.py", select=["async-keyword"])
    before, after = (notebook(f"{text}\n%time f()") for text in (before, after))
    assert_rewrites(before, after, "a.ipynb", select=["async-keyword"])


def test_the_rest_of_a_file_with_async_is_checked(project):
    code = (
        "import torch\ndef move(x, async=False):\n    return torch.cholesky(x.cuda(async=async))\n"
    )
    project.write({"a.py": code})
    left = [found for found in project.report("repair")["findings"] if not found["fixed"]]
    assert "torch.linalg.cholesky(x.cuda(non_blocking=async))" in project.read("a.py")
    assert [(found["line"], found["level"]) for found in left] == [(2, "error"), (3, "error")]


def test_async_stays_for_a_method_of_the_project_that_takes_it(project):
    batch = "class Batch:\n    def cuda(self, **options):\n        return options['async']\n"
    project.write({"batch.py": batch, "a.py": "batch.cuda(async=True)\n"})
    (finding,) = project.report("repair")["findings"]
    assert (finding["fix"], finding["fixed"]) == ("unsafe", False)


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        (b"print 'two'\n", r"invalid Python: Missing parentheses .* \(line 3\)"),
        (b"x = (\n", r"invalid Python: '\(' was never closed \(line 3\)"),
        (b"# caf\xe9\n", r"not valid utf-8 \(byte 0xe9 on line 3\)"),
        (b"\0", "binary"),
        (b"<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n", "merge conflict"),
        (b"x = " + b"1+" * 50_000 + b"1", "nested too deeply"),
    ],
    ids=range(6),
)
def test_bad_input_names_its_cause(tail, message):
    with pytest.raises(MigrateError, match=message):
        outcome(PRIVATE.encode() + tail, "a.py")
