"""C++ for `load_inline` that is not one literal, so that the C++ rules cannot edit it."""

import re
from collections.abc import Iterator

from migrate.core.edit import Span
from migrate.core.finding import Finding
from migrate.py.build.inline_sources import SourceLiteral, inline_sources
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import strings_in

_OLD_CPP = re.compile(
    rb"\bAT_DISPATCH_(?!V2|CASE|SWITCH|INDEX|QINT)|\bAT_(CHECK|WARN)\b|\bTHC?[A-Z/]\w*[a-z]"
    rb"|<THC?/|(?<!device\(\))\.type\(\)|\.data<|\bIntList\b"
)


def find(unit: PyUnit) -> Iterator[Finding]:
    places = set()
    for source in inline_sources(unit):
        if isinstance(source, SourceLiteral):
            continue
        strings = strings_in(unit, source)
        for string in strings:
            if _OLD_CPP.search(str(string.value).encode(errors="replace")):
                first = _OLD_CPP.search(unit.text, *unit.span(string))
                places.add(Span(*first.span()) if first else unit.span(string))
        # A parameter or an attribute may get its text from anywhere in the file.
        if not strings and _OLD_CPP.search(unit.text):
            places.add(unit.span(source))
    reason = "this C++ may need migrating, but the program puts it together or edits it"
    yield from (Finding.note(place, reason, "string") for place in sorted(places))
