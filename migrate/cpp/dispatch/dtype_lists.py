"""Which dtypes an argument stands for, through torch's groups and the project's own macros."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from migrate.core.lines import decode
from migrate.core.version import TorchVersion
from migrate.cpp.model import macros
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import split
from migrate.releases.sets import NEWEST

_SPELLING = re.compile(r"(?:::)?(?:(?:at|c10|torch|headeronly)::)*(?:ScalarType::|k)(\w+)")
_MAX_DEPTH = 16


class Member(NamedTuple):
    name: str  # the ScalarType's name, or else the text as written
    is_known: bool
    since: TorchVersion = macros.V2_SINCE  # when its group gained it
    default_of: str | None = None  # a macro that supplies it, and that a build may define otherwise


def members(unit: CppUnit, words: Sequence[bytes], depth: int = 0) -> Iterator[Member]:
    """The dtypes that `words` list, which may hold commas."""
    for piece in (tuple(words[part.start : part.stop]) for part in split(words) if part):
        text = decode(b"".join(piece))
        if piece[:2] in ((b"AT_EXPAND", b"("), (b"AT_WRAP", b"(")) and piece[-1] == b")":
            yield from members(unit, piece[2:-1], depth)
        elif len(piece) == 1 and (definitions := unit.definitions(text)):
            if len(definitions) == 1 and definitions[0].value and depth < _MAX_DEPTH:
                is_default = NEWEST not in unit.guards.surely(definitions[0].conditions)
                for member in members(unit, definitions[0].value, depth + 1):
                    yield member._replace(default_of=text) if is_default else member
            else:
                yield Member(text, False)
        elif group := macros.GROUPS.get(text):
            listed = (Member(dtype, True, group.gained(dtype)) for dtype in group.dtypes)
            yield from (member for member in listed if unit.context.target.reaches(member.since))
        else:
            name = single_dtype(text)
            yield Member(name or text, name is not None)


def members_of(unit: CppUnit, arguments: Iterable[range]) -> list[Member]:
    return [member for argument in arguments for member in members(unit, unit.words(argument))]


def in_every(builds: Sequence[Sequence[Member]]) -> list[Member]:
    """One list for those that builds choose between. What only some of them have is not known."""
    certain = set.intersection(*({one.name for one in build if one.is_known} for build in builds))
    named = {member.name: member for build in builds for member in build}
    return [member._replace(is_known=name in certain) for name, member in named.items()]


def single_dtype(text: str) -> str | None:
    """The ScalarType that `text` spells, if any."""
    match = _SPELLING.fullmatch(text)
    name = macros.DTYPE_ALIASES.get(match[1], match[1]) if match else None
    return name if name in macros.DTYPES else None
