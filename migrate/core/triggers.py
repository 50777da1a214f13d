"""Telling from bytes alone that Python code cannot mean a name, so that it is never parsed.

Each test errs towards yes. A pattern starts with a literal, which `re` scans for much faster.
"""

import re
from collections.abc import Iterator
from functools import cache

from migrate.core.tables import named_rows

_GAP = rb"(?:[\s\\]|\#[^\r\n]*[\r\n])*+"
_NAMES = rb"[\s\\]*+(?:\((?:\#[^\r\n]*|[^)#])*+|(?:\\(?:\r\n?|\n)|[^\r\n])*+)"  # of an import
LOOKUP_BY_VARIABLE = re.compile(rb"attr\(\s*torch\s*,\s*\w+\s*[,)]")
_CONTEXT = 2000  # bytes


def may_reach(text: bytes, start: bytes) -> bool:
    """Whether a name that begins with `start` may be an attribute, imported, or looked up."""
    is_bare = False
    for at in _occurrences(text, start):
        before = text[max(at - 1, 0) : at]
        if before in (b'"', b"'"):
            if not text.endswith((b"== ", b"!= "), 0, at - 1) or LOOKUP_BY_VARIABLE.search(text):
                return True
        elif before == b"." or _follows_a_dot(text, at):
            if not text.startswith(b"_foreach_utils", at):  # a module of torch.utils
                return True
        else:
            is_bare = True
    imports = re.finditer(rb"import\b" + _NAMES, text) if is_bare else ()
    return any(start in each[0] and any(_occurrences(each[0], start)) for each in imports)


def may_mention(text: bytes, name: str) -> bool:
    """Whether the code may spell out the last step of the dotted `name`."""
    *_, owner, last = ["", *name.encode().split(b".")]
    if not re.search(rb"%s\b(?<!\w%s)" % (last, last), text):
        return False
    if last.startswith(b"_") or not owner:
        return True
    for found in re.finditer(
        rb"%s\b(?<!\w%s)%s(\.%s\w+|import\b%s|)" % (owner, owner, _GAP, _GAP, _NAMES), text
    ):
        if found[1]:
            if re.search(rb"\b%s\b|\*" % last, found[1]):
                return True
        elif not _is_plain_import(text, found.start(), found.start() + len(owner)):
            return True  # the owner is renamed, stored or passed on
    return False


def mentions_a_row(text: bytes, table: str) -> bool:
    return any(
        rarest in text and any(may_mention(text, name) for name in names)
        for rarest, names in _by_rarest_word(table).items()
    )


@cache
def _by_rarest_word(table: str) -> dict[bytes, list[str]]:
    groups: dict[bytes, list[str]] = {}
    for name in named_rows(table):
        *_, owner, last = name.encode().split(b".")
        groups.setdefault(last if last.startswith(b"_") else owner, []).append(name)
    return groups


def _occurrences(text: bytes, start: bytes) -> Iterator[int]:
    at = text.find(start)
    while at >= 0:
        if not at or not (text[at - 1 : at].isalnum() or text[at - 1] == ord("_")):
            yield at
        at = text.find(start, at + 1)


def _follows_a_dot(text: bytes, at: int) -> bool:
    return bool(re.compile(rb"\.%s\Z" % _GAP).search(text, max(at - _CONTEXT, 0), at))


def _is_plain_import(text: bytes, start: int, end: int) -> bool:
    line = text[text.rfind(b"\n", max(start - _CONTEXT, 0), start) + 1 : start]
    is_last = re.compile(rb"[ \t]*[\r\n#]").match(text, end)
    return bool(is_last and re.fullmatch(rb"\s*import [\w.]*", line[-_CONTEXT:]))
