"""What takes a source file as text, and so may notice any edit of it.

That is a patch, a list of checksums, or a command such as `grep` that is given the file's name.
"""

import os
import re
from pathlib import Path

from migrate.core.file_names import CPP_SUFFIXES, NOTEBOOK_SUFFIX, PYTHON_SUFFIXES
from migrate.core.lines import decode
from migrate.project.files import text_of
from migrate.project.project import Project, fact, remembered
from migrate.project.scripts import excerpts_of
from migrate.project.search import PATCH_SUFFIXES, Kind, files_containing, searched_texts

TEXT_TOOLS = (
    "awk", "cat", "cksum", "cmp", "cut", "diff", "egrep", "fgrep", "grep", "head", "md5sum",
    "patch", "perl", "rg", "sed", "sha1sum", "sha256sum", "sha512sum", "shasum", "tail", "wc",
)  # fmt: skip
# As sha256sum and its kin write it. It captures the name of the file, without its folder.
_CHECKSUM_LINE = re.compile(rb"(?m)^[0-9a-f]{32,128} [ *](?:[^\r\n]*[/\\])?([^\r\n]+)")
_SUFFIXES = "|".join(map(re.escape, (*CPP_SUFFIXES, *PYTHON_SUFFIXES, NOTEBOOK_SUFFIX)))
_SUFFIX = re.compile(rf"(?:{_SUFFIXES})(?![\w.(+])".encode())
_STEM = re.compile(rb"(?<![\w.*-])(?:[\w.-]+|\*)\Z")
_LONGEST_STEM = 255
_COMMAND_ON_TEXT = re.compile(
    rf"""
      (?<![\w.-]) (?: {"|".join(TEXT_TOOLS)} ) [ ]+
      (?: '[^'\r\n]*' | "[^"\r\n]*" | [^\r\n|;&] )+            # its arguments
    | \b file \s* \( \s* (?: READ | STRINGS | MD5 | SHA\d+ ) [^)]*  # CMake's
    | \s [<>]>? [ ]* ["']? [\w./$(){{}}-]+                     # a redirection
    """,
    re.VERBOSE,
)
# It captures the variable of `A = x`, `A="x"`, `for A in x` or CMake's `set(A x)`, and the rest.
_ASSIGNMENT = re.compile(
    r"""
      ^ [ \t]* (?: export [ ]+ )? (\w+) [ \t]* [:+?]?= (.*)
    | \b for [ ]+ (\w+) [ ]+ in ([^;\n]*)
    | \b (?: set | foreach ) \s* \( \s* (\w+) ([^)]*)
    """,
    re.VERBOSE | re.MULTILINE,
)
_VARIABLE = re.compile(r"\$[({]?(\w+)")
_WORD = re.compile(r"[\w.*-]+")
_ABOUT_INCLUDES = re.compile(r"(?<!-)\binclude\b(?!/)")  # not grep's option, nor a folder


@remembered
def patch_for(project: Project, root: Path, file_name: str) -> str | None:
    """Return a patch that is for a file of that name, or None if the project has none."""
    heading = re.compile(rb"^\+\+\+ (?:.*/)?%s\s" % re.escape(os.fsencode(file_name)), re.MULTILINE)
    for path in files_containing(project, root, Kind.SCRIPT.value, b"\n+++ "):
        if path.lower().endswith(PATCH_SUFFIXES) and heading.search(text_of(project, path)):
            return path
    return None


def checksums_with(project: Project, root: Path, file_name: str) -> str | None:
    """Return a list of checksums that has a file of that name, or None if there is none."""
    return _checksum_lists_by_name(project, root).get(os.fsencode(file_name))


@remembered
def _checksum_lists_by_name(project: Project, root: Path) -> dict[bytes, str]:
    lists = {}
    for path in checksum_lists(project, root):
        for name in _CHECKSUM_LINE.findall(text_of(project, path)):
            lists[name] = path
    return lists


@fact
def checksum_lists(project: Project, root: Path) -> tuple[str, ...]:
    """Return the files that start with the checksum of another."""
    paths = []
    for kind in (Kind.SHELL, Kind.DATA):  # a SHA256SUMS has no suffix, as a script may not
        texts = searched_texts(project, root, kind.value)
        paths += [path for path, text in texts.items() if _CHECKSUM_LINE.match(text)]
    return tuple(paths)


def scripts_naming(project: Project, root: Path, path: Path) -> list[str]:
    """Return the scripts that have the name of a source file, or a glob for its suffix."""
    scripts = _scripts_by_source(project, root)
    return [*scripts.get(path.name, []), *scripts.get(f"*{path.suffix}", [])]


@remembered
def _scripts_by_source(project: Project, root: Path) -> dict[str, list[str]]:
    scripts: dict[str, list[str]] = {}
    for name, script in sources_named_by_scripts(project, root):
        scripts.setdefault(name, []).append(script)
    return scripts


@fact
def sources_named_by_scripts(project: Project, root: Path) -> tuple[tuple[str, str], ...]:
    """Return each name such as `op.cpp` or `*.py` that a script has, with that script."""
    pairs = set()
    for script, text in searched_texts(project, root, Kind.SCRIPT.value).items():
        for suffix in _SUFFIX.finditer(text):
            stretch = text[max(suffix.start() - _LONGEST_STEM, 0) : suffix.start()]
            if stem := _STEM.search(stretch):
                pairs.add((decode(stem[0] + suffix[0]), script))
    return tuple(sorted(pairs))


def is_read_by_a_command(project: Project, script: str, path: Path) -> bool:
    """Tell whether a shell's or CMake's command in a script takes the file at `path` as text."""
    words = _words_given_to_text_tools(project, script)
    return path.name in words or f"*{path.suffix}" in words


@remembered
def _words_given_to_text_tools(project: Project, script: str) -> set[str]:
    """Return the arguments of each command that works on text, with the values of its variables.

    A glob counts only if the command is about includes: most others merely list or count files.
    """
    code = "\n".join(excerpt.text for excerpt in excerpts_of(project, script)).replace("\\\n", " ")
    values = _values_of_variables(code)
    pending = _COMMAND_ON_TEXT.findall(code)
    words = set()
    for command in pending:
        if _ABOUT_INCLUDES.search(command):
            words.update(_WORD.findall(command))
    while pending:
        text = pending.pop()
        words.update(word for word in _WORD.findall(text) if "*" not in word)
        for variable in _VARIABLE.findall(text):
            pending += values.pop(variable, [])
    return words


def _values_of_variables(code: str) -> dict[str, list[str]]:
    """Return all that a shell script or a build file assigns to each of its variables."""
    values: dict[str, list[str]] = {}
    for assignment in _ASSIGNMENT.finditer(code):
        variable, value = [group for group in assignment.groups() if group is not None]
        values.setdefault(variable, []).append(value)
    return values
