"""A file's tokens in a form that the self-check can compare before and after a fix.

A rule's `invariant` starts from `comparable_words`, rewrites or blanks the words that its fixes may
change, and returns them `joined`. The list keeps its length, so token indices stay valid in it.
"""

from collections.abc import Callable

from migrate.core.lines import decode
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.directives import Directive


def comparable_words(
    unit: CppUnit, is_ignored_header: Callable[[str], bool] | None = None
) -> list[bytes]:
    """Return a word for each token. The last word of each directive ends in a line break.

    The include of an ignored header is blank, and so is an #if that only asks for that header.
    """
    words = list(unit.tokens.words)
    for directive in unit.directives:
        words[directive.stop - 1] += b" \n"
    if is_ignored_header:
        for include in unit.directives.includes:
            if is_ignored_header(decode(include.header)):
                tokens = _with_its_guard(unit, include)
                blank(words, tokens.start, tokens.stop)
    return words


def _with_its_guard(unit: CppUnit, include: Directive) -> range:
    """Return the tokens of an include, with any `#if __has_include` and `#endif` around it."""
    before = unit.directives.latest(include.first - 1)
    after = unit.directives.following(include.stop)
    if before and after:
        is_guard = b"".join(before.words) == b"if__has_include(<%s>)" % include.header
        if is_guard and after.words == (b"endif",):
            return range(before.first, after.stop)
    return include.tokens


def blank(words: list[bytes], first: int, stop: int) -> None:
    """Empty the words from the index `first` up to the index `stop`."""
    words[first:stop] = [b""] * (stop - first)


def joined(words: list[bytes]) -> bytes:
    """Return the words that are not blank, each with a space on both sides."""
    return b" %s " % b" ".join([word for word in words if word])
