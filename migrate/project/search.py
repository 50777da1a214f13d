"""Searching the text of all of a project's files, for those that may bear on its C++.

A *script* is anything that runs: Python, a shell script, a build file or a patch. A *data file*
only does something if a script reads it. Prose, logs, binary files and a copy of libtorch are never
searched.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

from migrate.core.file_names import NOTEBOOK_SUFFIX, PYTHON_SUFFIXES, FileType, file_type
from migrate.core.lines import decode
from migrate.core.words import words_in
from migrate.project.baseline import FILE_NAME as BASELINE
from migrate.project.files import text_of
from migrate.project.index import files_by_name
from migrate.project.project import Project, fact, remembered

PATCH_SUFFIXES = (".patch", ".diff")
_TEMPLATE_SUFFIXES = (".in", ".j2", ".jinja", ".jinja2", ".mako", ".tmpl", ".template", ".tpl")
_SCRIPT_SUFFIXES = (
    ".sh", ".bash", ".zsh", ".bat", ".cmd", ".ps1", ".pl", ".rb", ".lua", ".js", ".sed", ".awk",
    ".bzl", ".bazel", ".build", ".gn", ".am", ".ac", ".m4", ".nix", ".vcxproj", ".props",
    ".gradle", ".kts", ".mjs", ".cjs", ".dockerfile", ".yml", ".yaml", ".toml", ".cfg",
    *PATCH_SUFFIXES,
)  # fmt: skip
_DATA_SUFFIXES = (
    ".json", ".txt", ".csv", ".tsv", ".ini", ".map", ".list", ".def", ".rsp",
    ".md5", ".sha1", ".sha256", ".sha512", ".sum",
)  # fmt: skip
# Names without a suffix that are not those of scripts. The last is the settings of a tool.
_PROSE_NAME = re.compile(r"(?i)readme|licen[cs]e|copying|notice|change(s|log)|news|todo|log|\..*")
_IN_A_COPY_OF_TORCH = re.compile(r"torch[/\\]include[/\\](?:ATen|c10|torch|caffe2|THC?)[/\\]")
_LARGEST_OTHER_FILE = 1 << 20  # in bytes, for a file that is not C++, Python or a build file
_MOST_OTHER_FILES = 500  # in one folder; more are a data set

_CPP_COMMENT_OR_LITERAL = re.compile(
    rb"""
      //[^\r\n]* | /\*.*?(?:\*/|\Z)
    | (?P<quote>") (?:[^"\\\r\n]|\\.)*+ "
    | '(?:[^'\\\r\n]|\\.)'
    """,
    re.VERBOSE | re.DOTALL,
)
_DEFINE_DIRECTIVE = re.compile(rb"#[ \t]*(?:define|undef)[ \t]+(\w+)")
_DEFINE_OPTIONS = (re.compile(rb"-D ?(\w+)"), re.compile(rb"/D ?(\w+)"))
_FORCING_WORDS = (b"-include", b"-imacros", b"/FI", b"precompile_headers", b"PRECOMPILE_HEADERS")
_FORCES_A_HEADER = re.compile(
    rb"""(?x)
      (?<![\w/.-]) (?: -include | --pre-include | -imacros ) (?![\w-])
      (?! ["', =]+ [a-z_]+ (?![\w./-]) )    # not one of the standard library's, such as cstdint
    | (?<![\w/.)}]) /FI (?![A-Z]{2})
    | (?i: precompile_headers )
    """
)
_INCLUDES_A_MAKEFILE = re.compile(rb"\s*-include[ \t]+(?!.*\.(?:h|cuh))\S")
_READS_A_FILE = re.compile(rb"(?i)\bcat\s|open\(|\bread|[-#]include\s")
# Each starts with plain text, which makes a search many times quicker than one pattern for all.
_EDITS_TEXT = (
    rb"\.(?:replace|subn?)\(",
    *(rb"%s\s(?<!\w%s\s)" % (word, word) for word in (b"sed", b"awk", b"perl", b"REPLACE")),
)
_RELEASE = re.compile(rb"([12])(?:\.|, )(\d\d?)\b")
_LONGEST_TEST = 100  # bytes before the number
_BEFORE_A_RELEASE = re.compile(
    rb"""(?ix)
      torch [\w.]{0,3} version .* (?: [<>=] | startswith | VERSION_\w+ ) [\w. ]* [ ("']+ $
    | ["'] (?:py)?torch ["'] , [ \[(]+ ["'] $   # a parameter of nox's sessions
    """
)
_CMAKE_DEFINITIONS = re.compile(rb"compile_definitions\s*\(([^)]*)")
_SETUPTOOLS_DEFINITION = re.compile(rb"""\(\s*["'](\w+)["']\s*,""")  # as in `("NAME", "1")`


class Kind(StrEnum):
    """What a searched file is. A fact takes its plain value, which the cache can store."""

    CPP = "cpp"
    SCRIPT = "script"
    SHELL = "shell"  # the scripts that are not Python, which are far fewer to read
    DATA = "data"


@fact
def files_containing(project: Project, root: Path, kind: str, text: bytes) -> tuple[str, ...]:
    """Return the files of one `Kind` below `root` that contain `text`."""
    texts = searched_texts(project, root, kind)
    return tuple(path for path, content in texts.items() if text in content)


@fact
def cpp_matching(project: Project, root: Path, pattern: bytes) -> tuple[str, ...]:
    """Return the C++ files in which a regular expression matches, outside comments and strings."""
    paths = []
    for path, text in searched_texts(project, root, Kind.CPP.value).items():
        if re.search(pattern, text) and re.search(pattern, without_cpp_comments(text)):
            paths.append(path)
    return tuple(paths)


@fact
def files_forcing_a_header(project: Project, root: Path) -> tuple[str, ...]:
    """Return the scripts and data files that give the compiler a header with no #include."""
    paths = []
    for kind in (Kind.SCRIPT, Kind.DATA):
        for path, text in searched_texts(project, root, kind.value).items():
            if not any(word in text for word in _FORCING_WORDS):
                continue
            if any(_forces_a_header(line) for line in text.splitlines()):
                paths.append(path)
    return tuple(paths)


def _forces_a_header(line: bytes) -> bool:
    if line.lstrip().startswith(b"#") or _INCLUDES_A_MAKEFILE.match(line):
        return False
    return _FORCES_A_HEADER.search(line) is not None


@fact
def torch_releases_named(project: Project, root: Path) -> tuple[tuple[int, int, str], ...]:
    """Return the major and minor number of each release that a script names, with that script.

    One that takes torch's version apart may compare it with anything, so it counts as 1.0.
    """
    named = []
    for path, text in searched_texts(project, root, Kind.SCRIPT.value).items():
        if b"torch.__version__.split(" in text:
            named.append((1, 0, path))
        for release in _RELEASE.finditer(text):
            stretch = text[max(release.start() - _LONGEST_TEST, 0) : release.start()]
            before = stretch.rpartition(b"\n")[2].lower()
            if b"torch" in before and b"#" not in before and _BEFORE_A_RELEASE.search(before):
                named.append((int(release[1]), int(release[2]), path))
    return tuple(named)


@fact
def text_editors(project: Project, root: Path, kind: str, suffix: str) -> tuple[str, ...]:
    """Return the scripts of one `Kind` that edit text, and may name a file with that suffix."""
    named = re.compile(rb"%s\b" % re.escape(os.fsencode(suffix)))
    editors = []
    for path, text in searched_texts(project, root, kind).items():
        if named.search(text) and any(re.search(edit, text) for edit in _EDITS_TEXT):
            editors.append(path)
    return tuple(editors)


@remembered
def is_named_by_a_script(project: Project, root: Path, path: str) -> bool:
    """Tell whether any script has the name of the file at `path`."""
    name = os.fsencode(os.path.basename(path))
    return bool(files_containing(project, root, Kind.SCRIPT.value, name))


@remembered
def is_read_by_a_script(project: Project, root: Path, path: str) -> bool:
    """Tell whether a script may take the text of the file at `path`, to join it to another's."""
    name = os.fsencode(os.path.basename(path))
    for script in files_containing(project, root, Kind.SCRIPT.value, name):
        text = text_of(project, script)
        if b"UNITY_BUILD" in text:
            return True
        if any(name in line and _READS_A_FILE.search(line) for line in text.splitlines()):
            return True
    return False


def without_cpp_comments(text: bytes) -> bytes:
    """Return C++ with a space for each comment and character, and with its strings emptied."""

    def emptied(match: re.Match[bytes]) -> bytes:
        return b'""' if match["quote"] else b" "

    return _CPP_COMMENT_OR_LITERAL.sub(emptied, text)


@remembered
def searched_texts(project: Project, root: Path, kind: str) -> dict[str, bytes]:
    """Return the text of each file of one `Kind`, by its path, in order.

    Only a `fact` may call this, as it records no read of its own.
    """
    texts = {}
    for path in sorted(_paths_of_kind(project, root, kind)):
        if _IN_A_COPY_OF_TORCH.search(path.removeprefix(str(root))):
            continue
        with project.unrecorded():
            text = text_of(project, path)
        if kind == Kind.CPP or b"\0" not in text:
            texts[path] = text
    return texts


def _paths_of_kind(project: Project, root: Path, kind: str) -> Iterator[str]:
    """Yield the files of one `Kind`, apart from those that are large or in a data set."""
    others = []
    for name, paths in files_by_name(project, root).items():
        if not _is_of_kind(name, kind):
            continue
        if file_type(name):
            yield from paths
        else:
            others += paths
    crowds = Counter(os.path.dirname(path) for path in others)
    for path in others:
        if crowds[os.path.dirname(path)] > _MOST_OTHER_FILES or not os.path.isfile(path):
            continue
        if os.path.getsize(path) <= _LARGEST_OTHER_FILE:
            yield path


def _is_of_kind(name: str, kind: str) -> bool:
    if kind == Kind.SHELL:
        is_python = name.lower().endswith((*PYTHON_SUFFIXES, NOTEBOOK_SUFFIX))
        return not is_python and kind_of(name) is Kind.SCRIPT
    return kind_of(name) == kind


@lru_cache(maxsize=8192)
def kind_of(name: str) -> Kind | None:
    """Return what a file is by its name, or None if it is not searched."""
    stem, suffix = os.path.splitext(name.lower())
    if suffix in _TEMPLATE_SUFFIXES:
        return kind_of(stem)
    if known_type := file_type(name):
        return Kind.CPP if known_type is FileType.CPP else Kind.SCRIPT
    if suffix in _SCRIPT_SUFFIXES or stem == "dockerfile" or name == "build.rs":
        return Kind.SCRIPT
    if not suffix and not _PROSE_NAME.fullmatch(name):
        return Kind.SCRIPT
    if suffix in _DATA_SUFFIXES and name != BASELINE:
        return Kind.DATA
    return None


@remembered
def definers_by_macro(project: Project, root: Path) -> dict[str, list[str]]:
    """Map each macro to the files that define or undefine it. Only a `fact` may call this."""
    definers: dict[str, list[str]] = {}
    for kind in (Kind.CPP, Kind.SCRIPT, Kind.DATA):
        for path, text in searched_texts(project, root, kind.value).items():
            macros: set[bytes] = set()
            if kind is not Kind.DATA:
                macros.update(_DEFINE_DIRECTIVE.findall(text))
            if kind is not Kind.CPP:
                macros.update(_macros_given_to_a_compiler(text))
            for macro in macros:
                definers.setdefault(decode(macro), []).append(path)
    return definers


def _macros_given_to_a_compiler(script: bytes) -> Iterator[bytes]:
    """Yield the macros that a script defines with an option, in CMake or through setuptools."""
    for option in _DEFINE_OPTIONS:
        yield from option.findall(script)
    for arguments in _CMAKE_DEFINITIONS.findall(script):
        yield from words_in(arguments)
    if b"define_macros" in script:
        yield from _SETUPTOOLS_DEFINITION.findall(script)
