"""Imports as a search of the text finds them, to tell whether a parse is worth it."""

import os
import re

_NAME = re.compile(rb"[\w\x80-\xff]+")
# These search whole files. Each starts with a fixed text, which makes it quick.
_FROM = re.compile(rb"from(?:[\s\\]++|(?=\.))([\w.\x80-\xff]{1,300}+)[\s\\]++import\b")
_FROM_TORCH = re.compile(
    rb"from[\s\\]++torch\b[\w.]*+[\s\\]++import\b[\s\\]*+"
    rb"(\((?:#[^\r\n]*|[^)])*+|(?:\\\s+|[^#;\r\n])*+)"
)
_TORCH_AS = re.compile(rb"torch\b[\w.]{0,300}+[\s\\]++as[\s\\]++([\w\x80-\xff]++)(?![ \t]+\w)")


def modules_taken_from(text: bytes) -> set[str]:
    """The `a.b` of each `from a.b import c`."""
    return set(map(os.fsdecode, _FROM.findall(text)))


def names_from_torch(text: bytes) -> set[bytes]:
    """Each name that an import of torch may bind, other than `torch` itself."""
    clauses = b"\n".join([*_FROM_TORCH.findall(text), *_TORCH_AS.findall(text)])
    return set(_NAME.findall(re.sub(rb"#[^\r\n]*", b"", clauses))) - {b"as"}
