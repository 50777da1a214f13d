"""A file's tokens in the form that the self-checks compare."""

from collections.abc import Callable

from migrate.core.lines import decode
from migrate.cpp.model.unit import CppUnit


def words_without(unit: CppUnit, may_change: Callable[[str], bool]) -> list[bytes]:
    """One word for each token, with a line break after each directive.

    The includes that a rule `may_change` are blank, and so is an #if that only asks for one.
    """
    words, directives = list(unit.tokens.words), unit.directives.all
    for directive in directives:
        words[directive.stop - 1] += b" \n"
    for at, include in enumerate(directives):
        if include.header and may_change(decode(include.header)):
            first, stop = include.first, include.stop
            around = directives[max(at - 1, 0) : at + 2]
            lines = [b"".join(directive.words) for directive in around]
            if lines[::2] == [b"if__has_include(<%s>)" % include.header, b"endif"]:
                first, stop = around[0].first, around[-1].stop
            blank(words, first, stop)
    return words


def blank(words: list[bytes], first: int, stop: int) -> None:
    words[first:stop] = [b""] * (stop - first)


def joined(words: list[bytes]) -> bytes:
    """The words that are not blank, each between spaces."""
    return b" %s " % b" ".join(filter(None, words))
