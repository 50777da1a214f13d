"""What is known of the arguments that something takes, and how that goes into a column."""

import ast
import re
from collections.abc import Iterable
from typing import NamedTuple

from migrate.releases.facts import ANY_KEYWORD, Kind
from migrate.releases.parameters import NOT_SIMPLE, ParameterKind, Signature
from migrate.releases.signature_text import format_signatures
from tools.add_release.column import Column

_RECEIVERS = {"self", "cls"}
_LONGEST_DEFAULT = 40
# The marks that part the index's cells, and two words in a row: the index holds no text of torch's.
_UNSTORABLE = re.compile(r"[;|]|\w \w")


class Interface(NamedTuple):
    """The overloads of a function, and its keywords. Those can be known where the order is not."""

    overloads: tuple[Signature, ...]  # a method's with its receiver; empty if they are not known
    keywords: frozenset[str]  # with ANY_KEYWORD, if there may be others


def from_overloads(overloads: Iterable[Signature]) -> Interface:
    """Return the interface of a function whose overloads are known. They give its keywords."""
    overloads = tuple(overloads)
    keywords = set()
    for signature in overloads:
        for parameter in signature.parameters:
            if parameter.has_keyword:
                keywords.update([parameter.name, *parameter.aliases])
            elif parameter.kind is ParameterKind.VAR_KEYWORD:
                keywords.add(ANY_KEYWORD)
    return Interface(overloads, frozenset(keywords))


def from_keywords(keywords: Iterable[str]) -> Interface:
    """Return the interface of a function of which only keywords are known."""
    return Interface((), frozenset(keywords))


UNKNOWN_INTERFACE = from_keywords([ANY_KEYWORD])


def record_callable(
    column: Column, owner: str, member: str, kind: Kind, interface: Interface
) -> None:
    """Record that a member is the home of a FUNCTION or a CLASS, and what a call of it takes."""
    column.add(owner, member, kind, " ".join(sorted(interface.keywords - _RECEIVERS)))
    if interface.overloads:
        column.add_detail(owner, member, Kind.SIGNATURES, format_signatures(interface.overloads))


def storable_default(source: str) -> str:
    """Return a default's source, or NOT_SIMPLE if the index cannot hold it."""
    if len(source) > _LONGEST_DEFAULT or _UNSTORABLE.search(source):
        return NOT_SIMPLE
    return source


def literal_default(source: str) -> str:
    """Return the usual spelling of a default that is a Python literal, or else NOT_SIMPLE."""
    try:
        value = ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError):
        return NOT_SIMPLE
    if value is Ellipsis or isinstance(value, set):  # a set's order varies
        return NOT_SIMPLE
    return storable_default(repr(value))
