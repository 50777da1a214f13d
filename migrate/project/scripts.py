"""What the text of a project's scripts says about a name in its C++.

A script can depend on how a source is spelled: it may edit the source, patch it, or define one of
its names for the compiler. So only a few kinds of mention count as harmless: a comment, a
docstring, a C++ program in a string that does not define the name, and a line that puts just the
name's successor in its place, and so makes the same repair.
"""

import ast
import json
import os
import re
import warnings
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from migrate.core.file_names import FileType, file_type
from migrate.core.lines import decode
from migrate.project.files import text_of
from migrate.project.project import Project, remembered
from migrate.project.search import (
    PATCH_SUFFIXES,
    Kind,
    files_containing,
    is_named_by_a_script,
    text_editors,
)

_COMMENT = re.compile(r"(?:^|\s)#(?!\s*(?:include|define|undef)\b).*")
_WORD_IN_CAPITALS = re.compile(r"(?:[-/]D)?([A-Z_][A-Z0-9_]*)")  # also in `-DNAME` and `\bNAME`
_CPP_PROGRAM = re.compile(r"#\s*(?:include|define)\b|\)\s*(?:const\s*)?\{|\);")
_DEFINITION = re.compile(r"(#[ \t]*(?:define|undef)[ \t]+\w+).*")
# As in `s/OLD/NEW/`, `("OLD(", "NEW(")`, `-DOLD=NEW` and `#define OLD NEW`.
_SAME_REPAIR = r"""(?x)
    (?: [/|\#@!"'] | -D | define[ ] ) (?: \\b | \\?\. )? %s (?: \\b | \\?\( )?
    (?: [/|\#@!=\ ] | ["'] ,? [ ]* r? ["'] )
    \.? %s [<(]? (?= [/|\#@!"'] | \s+[-\\] | \)?\s*$ )
"""
_SEARCHING_METHODS = re.compile(r"replace|subn?|r?find\w*|r?index|count|r?split|r?partition|search")
_PATTERN = re.compile(
    r"""
      \b s ([/|#@!]) (.+?) \1            # sed's s/PATTERN/
    | (?<=["'\s]) / ([^/]+) / (?=[\s{a-z,])  # its address, or awk's: /PATTERN/d
    | REPLACE \s+ "([^"]+)"             # CMake's
    """,
    re.VERBOSE,
)
_NOT_LITERAL = re.compile(r"\\[a-zA-Z][*+?]?|\.[*+]\??|\[[^\]&]+\][*+]|[\^$|]")
_SHORTEST = 4  # characters; a shorter text is in every script and every source
OUR_OWN_OUTPUT = re.compile(rb'"(?:findings|fingerprint)"\s*:')  # a baseline or a report


class Excerpt(NamedTuple):
    """A piece of a script that is no comment."""

    text: str
    line: str  # all of the line that it starts on


@remembered
def script_naming(project: Project, root: Path, name: str, successor: str) -> str | None:
    """Return a script, or a data file that one names, that mentions `name` in an unknown way.

    For a name in capitals, two of its parts are a mention too, as a pattern may have no more.
    `successor` is what takes the name's place, or empty. None means that there is no such file.
    """
    for path in _files_that_may_name(project, root, name):
        for excerpt in excerpts_of(project, path):
            if _mentions(excerpt.text, name) and not _is_same_repair(excerpt, name, successor):
                return path
    return None


def _is_same_repair(excerpt: Excerpt, name: str, successor: str) -> bool:
    """Tell whether each mention of `name` on an excerpt's line only swaps it for `successor`."""
    if not successor or "\n" in excerpt.text:
        return False
    swap = _SAME_REPAIR % (re.escape(name), re.escape(successor))
    rest, count = re.subn(swap, " ", _COMMENT.sub("", excerpt.line))
    return count > 0 and not _mentions(rest, name)


@remembered
def quoted_by_editors(project: Project, root: Path, file_name: str) -> list[tuple[str, bytes]]:
    """Return the texts that scripts may search a file of that name for, each with its script.

    Such a script edits text, and names the file or has a glob for its suffix. A regular expression
    gives its literal pieces.
    """
    suffix = os.path.splitext(file_name)[1]
    names = (os.fsencode(file_name), os.fsencode(f"*{suffix}"))
    quoted = []
    for path, lines in _lines_of_editors_with(project, root, suffix).items():
        if any(name in lines for name in names):
            quoted += [(path, text) for text in _texts_searched_for(project, path)]
    return quoted


@remembered
def _lines_of_editors_with(project: Project, root: Path, suffix: str) -> dict[str, bytes]:
    """Return the lines that have a suffix, of each script that edits text."""
    wanted = os.fsencode(suffix)
    lines_by_path = {}
    for path in text_editors(project, root, Kind.SCRIPT.value, suffix):
        lines = text_of(project, path).splitlines()
        lines_by_path[path] = b"\n".join(line for line in lines if wanted in line)
    return lines_by_path


@remembered
def quoted_by_shells(project: Project, root: Path) -> list[tuple[str, bytes]]:
    """Return the texts that shell scripts may search all Python files for, each with its script."""
    quoted = []
    for path in text_editors(project, root, Kind.SHELL.value, ".py"):
        if b"*.py" in text_of(project, path):
            quoted += [(path, searched) for searched in _texts_searched_for(project, path)]
    return quoted


@remembered
def _texts_searched_for(project: Project, path: str) -> list[bytes]:
    """Return the literal pieces of all that may be a pattern in a script."""
    patterns = []
    for excerpt in excerpts_of(project, path):
        if file_type(path) in (FileType.PYTHON, FileType.NOTEBOOK):
            patterns.append(excerpt.text)
        for match in _PATTERN.finditer(excerpt.text):
            patterns.append(match[match.lastindex or 0])  # in each form it is the last group
    pieces: set[str] = set()
    for pattern in patterns:
        pieces.update(piece.replace("\\", "") for piece in _NOT_LITERAL.split(pattern))
    return sorted(piece.encode(errors="replace") for piece in pieces if len(piece) >= _SHORTEST)


def _files_that_may_name(project: Project, root: Path, name: str) -> list[str]:
    """Return the scripts, and the data files that they name, which have a piece of `name`."""
    pieces = [name]
    if name.isupper() and "_" in name:
        pieces = ["_".join(pair) for pair in pairwise(name.split("_"))]
    paths: set[str] = set()
    for piece in pieces:
        paths.update(files_containing(project, root, Kind.SCRIPT.value, piece.encode()))
        for path in files_containing(project, root, Kind.DATA.value, piece.encode()):
            is_ours = OUR_OWN_OUTPUT.search(text_of(project, path))
            if not is_ours and is_named_by_a_script(project, root, path):
                paths.add(path)
    return sorted(paths)


def _mentions(text: str, name: str) -> bool:
    """Tell whether a text has `name`, or for a name in capitals, a run of several of its parts."""
    if not name.isupper():
        return name in text
    for word in _WORD_IN_CAPITALS.findall(text):
        if word == name or (word in name and "_" in word.strip("_")):
            return True
    return False


@remembered
def excerpts_of(project: Project, path: str) -> list[Excerpt]:
    """Return the pieces of a script or a data file in which a mention can do something."""
    text = decode(text_of(project, path)).removeprefix("\ufeff")
    if path.lower().endswith(PATCH_SUFFIXES):
        return []  # it matters only to the files that it is for: see readers.py
    if file_type(path) is FileType.PYTHON:
        return _excerpts_of_python(text)
    if file_type(path) is FileType.NOTEBOOK:
        excerpts = []
        for cell in _code_cells(text):
            excerpts += _excerpts_of_python(cell)
        return excerpts
    return _lines_without_comments(text)


def _lines_without_comments(text: str) -> list[Excerpt]:
    return [Excerpt(_COMMENT.sub("", line), line) for line in text.splitlines()]


def _code_cells(notebook: str) -> list[str]:
    """Return the code of each cell. A notebook that cannot be read counts as one cell."""
    try:
        cells = json.loads(notebook)["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return [notebook]


def _excerpts_of_python(code: str) -> list[Excerpt]:
    """Return the strings that the code may work with, or all its lines if it does not parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return _lines_without_comments(code)
    lines = re.split(r"\r\n|\r|\n", code)
    excerpts = []
    for parent in ast.walk(tree):
        for string, text in _strings_directly_in(parent):
            is_docstring = isinstance(parent, ast.Expr)
            is_program = _CPP_PROGRAM.search(text) and not _searches_text(parent)
            if is_docstring:
                continue
            if not is_program:
                excerpts.append(Excerpt(text, lines[string.lineno - 1]))
                continue
            for definition in _DEFINITION.finditer(text):  # it may go into a header
                excerpts.append(Excerpt(definition[1], definition[0]))
    return excerpts


def _strings_directly_in(parent: ast.AST) -> Iterator[tuple[ast.expr, str]]:
    """Yield each child that is a string, with its text. An f-string counts as one string."""
    if isinstance(parent, ast.JoinedStr):
        return
    for child in ast.iter_child_nodes(parent):
        match child:
            case ast.Constant(str(text)):
                yield child, text
            case ast.Constant(bytes(data)):
                yield child, decode(data)
            case ast.JoinedStr(parts):
                texts = [str(part.value) for part in parts if isinstance(part, ast.Constant)]
                yield child, " ".join(texts)


def _searches_text(node: ast.AST) -> bool:
    """Tell whether a node is like `source.replace(a, b)` or `a in source`."""
    match node:
        case ast.Call(ast.Attribute(attr=method)):
            return _SEARCHING_METHODS.fullmatch(method) is not None
    return isinstance(node, ast.Compare)
