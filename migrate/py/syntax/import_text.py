"""Imports as a search of the text finds them, to tell whether a parse is worth it."""

import os
import re

from migrate.core.words import words_in

_FROM = re.compile(rb"from\s+([\w.\x80-\xff]+)\s+import\b")
_OF_TORCH = re.compile(rb"torch(?<=[tm] torch)\b(?:[\w. ]*\([^)]*|.*)")  # after `import` or `from`


def modules_taken_from(text: bytes) -> set[str]:
    """The `a.b` of each `from a.b import c`."""
    return set(map(os.fsdecode, _FROM.findall(text)))


def names_from_torch(text: bytes) -> set[bytes]:
    """Each name that an import of torch may bind."""
    return set(words_in(b" ".join(_OF_TORCH.findall(text)))) - {b"import", b"as"}
