"""C++ for `load_inline` that is not one literal, so that the C++ rules cannot edit it."""

import ast
import re
from collections.abc import Iterator

from migrate.core.edit import Span
from migrate.core.finding import Finding
from migrate.py.build.inline_sources import SourceLiteral, inline_sources
from migrate.py.model.contributions import strings_in
from migrate.py.model.unit import PyUnit

_OLD_CPP = re.compile(
    rb"""
    \bAT_DISPATCH_(?!V2|CASE|SWITCH|INDEX|QINT)   # a legacy dispatch macro
    | \bAT_(CHECK|WARN)\b
    | \bTHC?[A-Z/]\w*[a-z] | <THC?/               # a name or a header of TH or THC
    | (?<!device\(\))\.type\(\)                   # tensor.type(), but not tensor.device().type()
    | \.data<
    | \bIntList\b
    """,
    re.VERBOSE,
)
_REASON = "this C++ may need migrating, but the program puts it together or edits it"


def find(unit: PyUnit) -> Iterator[Finding]:
    places: set[Span] = set()
    for source in inline_sources(unit):
        if not isinstance(source, SourceLiteral):
            places.update(_places_of_old_cpp(unit, source))
    for place in sorted(places):
        yield Finding.note(place, _REASON, "string")


def _places_of_old_cpp(unit: PyUnit, source: ast.expr) -> Iterator[Span]:
    """Yield the first old construct in each string that goes into a source."""
    strings = strings_in(unit, source)
    for string in strings:
        if not _OLD_CPP.search(str(string.value).encode(errors="replace")):
            continue
        if written := _OLD_CPP.search(unit.text, *unit.span(string)):
            yield Span(*written.span())
        else:  # an escape, or the joint of two literals, hides it in the text
            yield unit.span(string)
    # A parameter or an attribute may get its text from anywhere in the file.
    if not strings and _OLD_CPP.search(unit.text):
        yield unit.span(source)
