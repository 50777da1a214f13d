"""A file's tokens with each V2 call reduced to what it is meant to do, for the self-check."""

from migrate.cpp.dispatch.dtype_lists import members_of
from migrate.cpp.dispatch.v2_call import is_wrapped, v2_calls
from migrate.cpp.model import macros
from migrate.cpp.model.meaning import blank, joined, words_without
from migrate.cpp.model.unit import CppUnit


def v2_meaning(unit: CppUnit, may_include: str | None = None) -> bytes:
    """Every token, with each call as its TYPE, NAME, bare body and the set of its dtypes."""
    words = words_without(unit, lambda header: header == may_include)
    for v2 in v2_calls(unit):
        blank(words, v2.call.name + 2, v2.dtype.start)
        body = v2.body
        for wrapper, length in ((b"AT_WRAP", 2), (b"", 1)):
            if is_wrapped(unit, body, wrapper):
                blank(words, body.start, body.start + length)
                blank(words, body.stop - 1, body.stop)
                body = body[length:-1]
        if v2.dtypes or not v2.is_open:
            listed = members_of(unit, (*v2.misplaced, *v2.dtypes))
            names = {name for member in listed for name in _spelled_out(member.name)}
            # What an #if adds to the list stays as it is written.
            end = v2.dtypes[-1].stop if v2.is_open and not v2.call.define else v2.call.close
            blank(words, v2.body.stop, end)
            words[v2.call.close] = "|".join(sorted(names)).encode() + words[v2.call.close]
        if v2.trailing_comma:
            blank(words, v2.trailing_comma, v2.trailing_comma + 1)
    return joined(words)


def _spelled_out(name: str) -> list[str]:
    """The dtypes that `name` stands for. A guessed group has those of its legacy namesake."""
    legacy = macros.LEGACY.get(name.replace("AT_", "AT_DISPATCH_", 1))
    return legacy.dtypes if legacy else [name]
