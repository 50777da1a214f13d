"""Telling from a module's text alone whether its summary could bear on a question.

A summary costs a parse. Every name in one is made of words of the module's text, so a module that
lacks a word cannot mention it, and need not be summarised. The filters here only spare that work:
each lets through every module that could matter, and no answer is ever taken from one.
"""

import re
from collections.abc import Callable
from pathlib import Path

from migrate.project.files import text_of
from migrate.project.project import Project, remembered
from migrate.py.model.graph.store import is_notebook

Filter = Callable[[bytes, bytes], bool]  # of a module's text, and a word that is in it

_LONGEST_GAP = 200  # bytes of white space between a dot and the name after it
_PASSES_NAMES_ON = re.compile(rb"import[\s\\]*\*")
_BEFORE_A_VARIABLE = re.compile(rb"(?<![\w.])(?<!def )(?<!class )")
_AFTER_A_VARIABLE = re.compile(rb"""(?![\w.("'`])""")
# What follows `getattr(` where the member's name is plain to see, or the owner is no module.
_PLAIN_LOOKUP = rb"""\s*(?:self\s*,|(?:[\w.]+\s*,\s*)?["'][\w.]+["']\s*[,)])"""
_COMPUTED_READ = (rb"getattr\s*\((?!%s)" % _PLAIN_LOOKUP, rb"__dict__", rb"vars\s*\(")
_COMPUTED_STORE = (
    rb"etattr\s*\((?<!getattr\()(?!%s)" % _PLAIN_LOOKUP,
    rb"delattr\s*\((?!%s)" % _PLAIN_LOOKUP,
    rb"patch(?:\.object)?\s*\((?!%s)" % _PLAIN_LOOKUP,
    rb"patch\.multiple",
    rb"__dict__(?<!self\.__dict__)\s*(?:\[|\.update)",
    rb"vars\s*\((?!self\b|args\b)",
)


def passes(text_filter: Filter, text: bytes, word: str = "") -> bool:
    """Tell whether a module's text has `word`, and in a way that the filter lets through."""
    if not word.isascii():  # its bytes depend on each file's encoding
        return True
    wanted = word.encode()
    return wanted in text and text_filter(text, wanted)


def anywhere(text: bytes, word: bytes) -> bool:
    """Let through every text with the word, even as a part of a longer one."""
    return True


def as_a_name(text: bytes, word: bytes) -> bool:
    """Let through a text in which the word stands whole, as it does between dots."""
    escaped = re.escape(word)
    # In a notebook's JSON, the escape for a new line or a tab can run into the word.
    whole = rb"%s(?!\w)(?:(?<!\w%s)|(?<=\\[nt]%s))" % (escaped, escaped, escaped)
    return re.search(whole, text) is not None


def as_a_target(text: bytes, attribute: bytes) -> bool:
    """Let through a text that may assign, delete or patch that attribute by name.

    The target of an assignment comes after a dot, and before no dot or bracket. `setattr` and its
    kin have the name at the end of a string.
    """
    for match in re.finditer(rb"%s(?![\w.(])" % re.escape(attribute), text):
        before = text[max(match.start() - _LONGEST_GAP, 0) : match.start()]
        if before.endswith((b"'", b'"')) or before.rstrip(b" \t\r\n\\").endswith(b"."):
            return True
    return False


def as_a_definition(text: bytes, function: bytes) -> bool:
    """Let through a text that may have a `def` of that name."""
    # In a notebook's JSON, white space may be written as an escape.
    definition = rb"def(?:\s|\\[\\nt]?)+%s\b" % re.escape(function)
    return re.search(definition, text) is not None


def as_a_value(text: bytes, module: bytes) -> bool:
    """Let through a text that may use a module of that name as a value.

    It has the name with no member after it, other than in `import name` or `from name import`.
    """
    escaped = re.escape(module)
    whole = rb"%s(?<!\w%s)" % (escaped, escaped)
    without_a_member = rb"(?: as |\.__dict__|(?<!import %s)(?![\w.]| import))" % escaped
    return re.search(whole + without_a_member, text) is not None


def computed_reads(text: bytes, _: bytes) -> bool:
    """Let through a text that may read a member by a computed name."""
    return any(re.search(pattern, text) for pattern in _COMPUTED_READ)


def computed_stores(text: bytes, _: bytes) -> bool:
    """Let through a text that may set a member by a computed name."""
    return any(re.search(pattern, text) for pattern in _COMPUTED_STORE)


_EVERY_FILTER: tuple[Filter, ...] = (
    anywhere, as_a_name, as_a_target, as_a_definition, as_a_value, computed_reads, computed_stores,
)  # fmt: skip
FILTERS = {text_filter.__name__: text_filter for text_filter in _EVERY_FILTER}


@remembered
def may_pass_on(project: Project, path: Path, variable: str) -> bool:
    """Tell whether the module at `path` may get its global `variable` from somewhere else.

    An import or an assignment has the word on its own: not after `def`, `class` or a dot, and not
    before a dot, a bracket or a quote.
    """
    text = text_of(project, str(path))
    if is_notebook(path) or not variable.isascii() or _PASSES_NAMES_ON.search(text):
        return True
    # A pattern for each variable would take longer to compile than to search for.
    word = variable.encode()
    start = text.find(word)
    while start >= 0:
        end = start + len(word)
        if _BEFORE_A_VARIABLE.match(text, start) and _AFTER_A_VARIABLE.match(text, end):
            return True
        start = text.find(word, start + 1)
    return False
