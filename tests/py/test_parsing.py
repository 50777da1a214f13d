import sys

import pytest

from migrate.core.errors import MigrateError
from tests.support import PRIVATE, PUBLIC, assert_rewrites, outcome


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
