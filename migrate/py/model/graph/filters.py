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

_LONGEST_GAP = 200  # bytes of white space and comments between a dot and the name after it
_PASSES_NAMES_ON = re.compile(rb"import[\s\\]*\*")
_IMPORTED_NAMES = re.compile(
    rb"""
    import \b
    (?: [^(\\\r\n]++ | \\\s* )*+                # to the end of a continued line
    (?: \( (?: [^)\#]++ | \#[^\r\n]*+ )*+ )?    # or of brackets that open in it, past comments
    """,
    re.VERBOSE,
)
_COMMENT_AFTER_A_DOT = re.compile(rb"\.\s*#")
_QUOTES = (b"'", b'"')
# As in `a.word`, `"pkg:word"`, `from word import a`, `f"{a}word"` and `"word"`.
_BEFORE_A_MENTION = (b".", b":", b"from", b"}", *_QUOTES)
# What can follow the target of an assignment, a loop, `with` or `del`, or the name in a string.
_AFTER_A_TARGET = rb"""[ \t]*(?:[,)\]:;#\\\r\n"']|[-+*/%&|^@<>]*=(?!=)|in\b|\Z)"""
# Words of the ways to get a module by a string. `import_` is in `import_module` and `__import__`.
_BY_A_STRING = (b"getattr", b"__dict__", b"vars", b"modules", b"import_", b"importorskip")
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
    return re.search(_whole(word), text) is not None


def as_a_mention(text: bytes, word: bytes) -> bool:
    """Let through a text that may mention a module of that name, or a member of another module.

    It has the word after a dot, at the start of a string, or in an import. Prose and local
    variables have it bare, and so does the module whose own global it is.
    """
    if _may_have_it_bare(text, word):
        return as_a_name(text, word)
    for match in re.finditer(_whole(word), text):
        if _may_come_after(text, match.start(), _BEFORE_A_MENTION):
            return True
    return _imports(text, word)


def _may_have_it_bare(text: bytes, word: bytes) -> bool:
    """Tell whether a text can mean another module's name by the word alone, with no import of it.

    A notebook may get it by `%run`, and an unbound `torch` is taken for the package.
    """
    is_a_notebook = text.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    if is_a_notebook or word == b"torch" or _PASSES_NAMES_ON.search(text):
        return True
    return _may_patch_by_keyword(text)


def _may_patch_by_keyword(text: bytes) -> bool:
    """Tell whether a text may call `patch.multiple`, `vars(a).update` or `a.__dict__.update`."""
    for call in re.finditer(rb"\.update\s*\(", text):
        if _may_come_after(text, call.start(), (b")", b"__dict__", *_QUOTES)):
            return True
    return re.search(rb"multiple\s*\(", text) is not None


def _imports(text: bytes, word: bytes) -> bool:
    """Tell whether the word may come after the keyword `import`, in the same statement."""
    return any(word in names and as_a_name(names, word) for names in _IMPORTED_NAMES.findall(text))


def _whole(word: bytes) -> bytes:
    """Return a pattern for a whole word. It starts with that, which makes a search quick."""
    escaped = re.escape(word)
    # In a notebook's JSON, the escape for a new line or a tab can run into the word.
    return rb"%s(?!\w)(?:(?<!\w%s)|(?<=\\[nt]%s))" % (escaped, escaped, escaped)


def _may_come_after(text: bytes, offset: int, endings: tuple[bytes, ...]) -> bool:
    """Tell whether the code before `offset` may have one of the endings, apart from white space.

    In brackets, a comment can stand between a dot and its name, so that counts too.
    """
    stretch = text[max(offset - _LONGEST_GAP, 0) : offset]
    code = stretch.rstrip(b" \t\r\n\\")
    is_too_far_to_tell = not code and offset > _LONGEST_GAP
    if is_too_far_to_tell or code.endswith(endings):
        return True
    starts_a_line = stretch.rstrip(b" \t").endswith((b"\r", b"\n"))
    return starts_a_line and _COMMENT_AFTER_A_DOT.search(stretch) is not None


def as_a_target(text: bytes, attribute: bytes) -> bool:
    """Let through a text that may assign, delete or patch that attribute by name.

    The target of an assignment comes after a dot. `setattr` and its kin have the name at the end of
    a string, and `patch.multiple` has it as a keyword.
    """
    escaped = re.escape(attribute)
    for match in re.finditer(escaped + _AFTER_A_TARGET, text):
        if _may_come_after(text, match.start(), (b".", *_QUOTES)):
            return True
    may_be_a_keyword = re.search(_whole(attribute) + rb"\s*=", text) is not None
    return may_be_a_keyword and _may_patch_by_keyword(text)


def as_a_definition(text: bytes, function: bytes) -> bool:
    """Let through a text that may have a `def` of that name."""
    # In a notebook's JSON, white space may be written as an escape.
    definition = rb"def(?:\s|\\[nt]?)+%s\b" % re.escape(function)
    return re.search(definition, text) is not None


def as_a_value(text: bytes, module: bytes) -> bool:
    """Let through a text that may use a module of that name as a value.

    It has the name with no member or call after it, other than in `import name` or
    `from name import`. A string counts only beside a way to look it up.
    """
    escaped = re.escape(module)
    without_a_member = rb"(?:\s+(?:as\b|\\)|\.__dict__|(?<!import %s)(?![.(]| import))" % escaped
    uses = list(re.finditer(_whole(module) + without_a_member, text))
    if not uses:
        return False
    if _may_have_it_bare(text, module) or _imports(text, module):
        return True
    if b".{" in text and (b"import_module" in text or b"__import__" in text):
        return True  # `import_module(f"torch.{name}")` may get the name from anywhere
    endings: tuple[bytes, ...] = (b".",)
    if any(word in text for word in _BY_A_STRING):
        endings += _QUOTES
    return any(_may_come_after(text, use.start(), endings) for use in uses)


def computed_reads(text: bytes, _: bytes) -> bool:
    """Let through a text that may read a member by a computed name."""
    return any(re.search(pattern, text) for pattern in _COMPUTED_READ)


def computed_stores(text: bytes, _: bytes) -> bool:
    """Let through a text that may set a member by a computed name."""
    return any(re.search(pattern, text) for pattern in _COMPUTED_STORE)


_EVERY_FILTER: tuple[Filter, ...] = (
    anywhere, as_a_mention, as_a_target, as_a_definition, as_a_value, computed_reads,
    computed_stores,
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
