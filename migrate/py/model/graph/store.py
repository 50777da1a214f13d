"""Getting summaries, and only those that a question needs.

A summary costs a parse. Every name in one is made of words of the module's text, so a module that
lacks a word cannot mention it, and need not be summarised. The filters here only spare that work:
each lets through every module that could matter, and no answer is ever taken from one.
"""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from migrate.core.document import Document
from migrate.core.errors import MigrateError
from migrate.core.file_names import NOTEBOOK_SUFFIX
from migrate.core.notebook import Notebook
from migrate.project.cache_folder import CacheFolder, cache_folder
from migrate.project.context import Context
from migrate.project.files import is_python_script, read_if_possible, text_of
from migrate.project.index import files_by_name
from migrate.project.project import Project, fact, remembered
from migrate.py.model.graph.summary import Summary

if TYPE_CHECKING:
    from migrate.py.model.unit import PyUnit

_SUFFIXES = (".py", ".pyw", NOTEBOOK_SUFFIX)
_CONFIGURATION_SUFFIXES = (".yaml", ".yml", ".json", ".toml", ".cfg", ".ini", ".gin")
_LARGEST_CONFIGURATION = 256 << 10  # bytes; a larger file holds data
# A dotted name of torch as a whole value, as in `_target_: torch.optim.SGD`, and not in a sentence.
_NAME_AS_A_VALUE = re.compile(
    rb"""(?m)[:=\[,-][ \t]*["'@]?(torch(?:\.\w+)+)["']?[ \t]*(?=[,\]}#\r]|$)"""
)
_LARGEST_PARSED = 2 << 20  # bytes of code; a larger module counts as one that does not parse
_SHARED_START = 9  # searches for words that start alike, as with `_foreach_`, share one scan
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


def parse_module(text: bytes, context: Context) -> "PyUnit | None":
    """Parse a module or notebook for another file's sake. Return None if that fails."""
    from migrate.py.model.unit import PyUnit

    try:
        code = Document.from_python(text).text
        cells = None
        if is_notebook(context.path):
            notebook = Notebook(code)
            code = notebook.code
            cells = notebook.cells
        if len(code) > _LARGEST_PARSED:
            return None
        return PyUnit(code, context, cells)
    except MigrateError:
        return None


def summary_of(project: Project, path: Path) -> Summary | None:
    """Return the summary of the module at `path`, or None if it does not parse."""
    return summary_of_text(project, text_of(project, str(path)), in_cells=is_notebook(path))


def summary_of_text(project: Project, text: bytes, *, in_cells: bool) -> Summary | None:
    """Return the summary of a module's or a notebook's text, or None if it does not parse."""
    return _kept_by_content(cache_folder(project, "summaries"), text, in_cells)


@lru_cache(maxsize=4096)  # it outlives a Project, as in the server, which makes one for each key
def _kept_by_content(folder: CacheFolder | None, text: bytes, in_cells: bool) -> Summary | None:
    if folder is None:
        return _summarise_text(text, in_cells)
    key = folder.key(b"notebook" if in_cells else b"module", text)
    lines = folder.read(key)
    if lines is not None:
        return Summary.from_json(lines[0]) if lines else None
    summary = _summarise_text(text, in_cells)
    folder.write(key, [summary.to_json()] if summary else [])
    return summary


def _summarise_text(text: bytes, in_cells: bool) -> Summary | None:
    unit = parse_module(text, Context(Path("a.ipynb" if in_cells else "a.py")))
    if unit is None:
        return None
    try:
        return unit.summary
    finally:
        unit.release()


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


@fact
def modules_with(project: Project, root: Path, word: str) -> list[Path]:
    """Return the modules and notebooks under `root` that may mention a name with `word` in it."""
    return [path for path, _ in _texts_with(project, root, word)]


@fact
def modules_naming(project: Project, root: Path, word: str) -> list[Path]:
    """Return those of `modules_with` in which `word` may stand whole, as between dots."""
    escaped = re.escape(os.fsencode(word))
    whole_word = re.compile(rb"%s(?!\w)(?<!\w%s)" % (escaped, escaped))
    found = []
    for path, text in _texts_with(project, root, word):
        # In a notebook's JSON, an escape such as the one for a new line can run into the word.
        if is_notebook(path) or not word.isascii() or whole_word.search(text):
            found.append(path)
    return found


@fact
def modules_that_may_set(project: Project, root: Path, attribute: str) -> list[Path]:
    """Return the modules and notebooks whose text passes `may_set`."""
    texts = _texts_with(project, root, attribute)
    return [path for path, text in texts if may_set(text, attribute)]


def may_set(text: bytes, attribute: str) -> bool:
    """Tell whether a module's text may assign, delete or patch that attribute by name.

    The target of an assignment comes after a dot, and before no dot or bracket. `setattr` and its
    kin have the name at the end of a string.
    """
    at_an_end = re.compile(rb"%s(?![\w.(])" % re.escape(os.fsencode(attribute)))
    return not attribute.isascii() or _follows_a_dot_or_quote(text, at_an_end)


def _follows_a_dot_or_quote(text: bytes, word: re.Pattern[bytes]) -> bool:
    for match in word.finditer(text):
        before = text[max(match.start() - _LONGEST_GAP, 0) : match.start()]
        if before.endswith((b"'", b'"')) or before.rstrip(b" \t\r\n\\").endswith(b"."):
            return True
    return False


@fact
def modules_that_may_define(project: Project, root: Path, function: str) -> list[Path]:
    """Return the modules and notebooks whose text passes `may_define`."""
    texts = _texts_with(project, root, function)
    return [path for path, text in texts if may_define(text, function)]


def may_define(text: bytes, function: str) -> bool:
    """Tell whether a module's text may have a `def` of that name."""
    # In a notebook's JSON, white space may be written as an escape.
    definition = rb"def(?:\s|\\[\\nt]?)+%s\b" % re.escape(os.fsencode(function))
    return not function.isascii() or re.search(definition, text) is not None


@fact
def modules_that_may_hand_on(project: Project, root: Path, word: str) -> list[Path]:
    """Return the modules and notebooks that may use a module called `word` as a value.

    They have the word with no member after it, other than in `import word` or `from word import`.
    """
    escaped = re.escape(os.fsencode(word))
    on_its_own = rb"%s(?<!\w%s)(?: as |\.__dict__|(?<!import %s)(?![\w.]| import))" % (
        (escaped,) * 3
    )
    search = re.compile(on_its_own).search
    return [path for path, text in _texts_with(project, root, word) if search(text)]


@fact
def modules_with_computed_reads(project: Project, root: Path) -> list[Path]:
    """Return the modules and notebooks that may read a member by a computed name."""
    return [path for path, text in _texts(project, root) if _matches_any(text, _COMPUTED_READ)]


@fact
def modules_with_computed_stores(project: Project, root: Path) -> list[Path]:
    """Return the modules and notebooks whose text passes `has_computed_stores`."""
    return [path for path, text in _texts(project, root) if has_computed_stores(text)]


def has_computed_stores(text: bytes) -> bool:
    """Tell whether a module's text may set a member by a computed name."""
    return _matches_any(text, _COMPUTED_STORE)


@fact
def configurations_naming(project: Project, root: Path, name: str) -> list[Path]:
    """Return the configuration files under `root` that have a dotted name of torch as a value."""
    return _names_in_configurations(project, root).get(name, [])


@remembered
def _names_in_configurations(project: Project, root: Path) -> dict[str, list[Path]]:
    paths_by_name: dict[str, list[Path]] = {}
    for file_name, paths in sorted(files_by_name(project, root).items()):
        if not file_name.endswith(_CONFIGURATION_SUFFIXES):
            continue
        for path in sorted(paths):
            if not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_CONFIGURATION:
                continue
            text = read_if_possible(path)
            if b"torch." in text and b'"findings"' not in text:  # which a baseline or a report has
                for name in set(_NAME_AS_A_VALUE.findall(text)):
                    paths_by_name.setdefault(name.decode(), []).append(Path(path))
    return paths_by_name


def _matches_any(text: bytes, patterns: tuple[bytes, ...]) -> bool:
    return any(re.search(pattern, text) for pattern in patterns)


@remembered
def _texts_with(project: Project, root: Path, word: str) -> list[tuple[Path, bytes]]:
    if not word.isascii():  # its bytes depend on each file's encoding
        return _texts(project, root)
    if len(word) > _SHARED_START:
        candidates = _texts_with(project, root, word[:_SHARED_START])
    else:
        candidates = _texts(project, root)
    wanted = word.encode()
    return [(path, text) for path, text in candidates if wanted in text]


@remembered
def _texts(project: Project, root: Path) -> list[tuple[Path, bytes]]:
    """Return each module's path and text, for the facts above, which record their own answers."""
    paths = []
    for name, namesakes in files_by_name(project, root).items():
        if name.endswith(_SUFFIXES):
            paths.extend(namesakes)
        elif "." not in name:
            paths.extend(path for path in namesakes if is_python_script(Path(path)))
    paths.sort(key=lambda path: path.split(os.sep))
    with project.recording():
        return [(Path(path), text_of(project, path)) for path in paths]


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == NOTEBOOK_SUFFIX
