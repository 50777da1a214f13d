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
from migrate.project.scripts import OUR_OWN_OUTPUT, excerpts_of
from migrate.project.search import Kind, kind_of, searched_texts

TEXT_TOOLS = (
    "awk", "cat", "cksum", "cmp", "cut", "diff", "egrep", "fgrep", "grep", "head", "md5sum",
    "openssl", "patch", "perl", "rg", "sed", "sha1sum", "sha256sum", "sha512sum", "shasum", "tail",
    "wc", "xxd",
)  # fmt: skip
_CHECKSUM = re.compile(r"(?<![\w/@])[0-9a-f]{32,128}(?![\w/])")  # and no commit in an address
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


def is_a_patch_for(project: Project, script: str, path: Path) -> bool:
    """Tell whether a file has a patch, of any format, for a file of that name."""
    heading = rb"(?m)^(?:\+\+\+|---|\*\*\*) (?:.*/)?%s\s" % re.escape(os.fsencode(path.name))
    return re.search(heading, text_of(project, script)) is not None


def has_checksum_of(project: Project, script: str, path: Path) -> bool:
    """Tell whether a line of a file has both a checksum and the name of the file at `path`."""
    return path.name in _words_beside_checksums(project, script)


@remembered
def _words_beside_checksums(project: Project, script: str) -> set[str]:
    text = text_of(project, script)
    if OUR_OWN_OUTPUT.search(text):
        return set()
    words = set()
    for line in decode(text).splitlines():
        if _CHECKSUM.search(line):
            words.update(_WORD.findall(line.replace("*", " ")))
    return words


def scripts_naming(project: Project, root: Path, path: Path) -> list[str]:
    """Return the scripts and data files that name a source file, or have a glob for its suffix."""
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
    """Return each name such as `op.cpp` or `*.py` in a script or a data file, with that file."""
    pairs = set()
    scripts = searched_texts(project, root, Kind.SCRIPT.value)
    for script, text in (scripts | searched_texts(project, root, Kind.DATA.value)).items():
        for suffix in _SUFFIX.finditer(text):
            stretch = text[max(suffix.start() - _LONGEST_STEM, 0) : suffix.start()]
            if stem := _STEM.search(stretch):
                pairs.add((decode(stem[0] + suffix[0]), script))
    return tuple(sorted(pairs))


def is_read_by_a_command(project: Project, script: str, path: Path) -> bool:
    """Tell whether a shell's or CMake's command in a script takes the file at `path` as text."""
    if kind_of(os.path.basename(script)) is not Kind.SCRIPT:
        return False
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
