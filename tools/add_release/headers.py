"""The facts about a release's C++ headers and macros."""

import re
from pathlib import Path

from migrate.releases.facts import HEADERS, ITSELF, MACROS, Kind
from tools.add_release.column import Column

_SECOND_ROOT = "torch/csrc/api/include/"
# The wheels also carry other projects' headers, which a user may get from elsewhere.
_OWN_FOLDER = re.compile(r"(ATen|c10|c10d|caffe2|torch|TH[A-Z]*)/")
# Likewise, torch defines macros such as CHECK_EQ, and so do others.
_OWN_MACRO = r"""
    (?:
        (?:AOTI|AT|ATEN|C10|C10D|CAFFE2?|STABLE_TORCH|STD_TORCH|TORCH|TH[COP]?)_  # AT_ERROR
        | TH[COP]?[A-Z][a-z]                                                      # THCudaCheck
    ) \w+
"""
_MENTION = re.compile(rf"\b{_OWN_MACRO}", re.VERBOSE)
_DIRECTIVE = re.compile(
    rf"^[ \t]* \# [ \t]* (define|undef) [ \t]+ ({_OWN_MACRO})", re.VERBOSE | re.MULTILINE
)
_COMMENT_OR_STRING = re.compile(
    r"""
    //[^\n]*
    | /\* .*? \*/
    | ' (?: \\. | . ) '
    | " (?: \\. | [^"\\\n] )* "
    """,
    re.VERBOSE | re.DOTALL,
)


def record(column: Column, folder: Path) -> None:
    """Record the headers and macros in `folder`, which has an include tree for each platform.

    What any platform has is present.
    """
    texts = set()  # most headers are the same on every platform
    for root in folder.iterdir():
        for file in root.rglob("*.*"):
            path = file.relative_to(root).as_posix()
            if _OWN_FOLDER.match(path) and file.is_file():
                column.add(HEADERS, path, Kind.VALUE)
                column.add(HEADERS, path.removeprefix(_SECOND_ROOT), Kind.VALUE)
                texts.add(file.read_text("latin-1"))
    _record_macros(column, texts)
    for owner in (HEADERS, MACROS):
        column.add(owner, ITSELF, Kind.EXTENSIBLE)


def _record_macros(column: Column, texts: set[str]) -> None:
    defined: set[str] = set()
    mentioned: set[str] = set()
    for text in texts:
        code = _COMMENT_OR_STRING.sub(" ", text)
        last_directives = {name: directive for directive, name in _DIRECTIVE.findall(code)}
        defined.update(name for name in last_directives if last_directives[name] == "define")
        mentioned.update(_MENTION.findall(code))
    for name in mentioned:
        # One that is used and not defined comes from the build's flags, or is no longer a macro.
        column.add(MACROS, name, Kind.VALUE if name in defined else Kind.MAYBE)
