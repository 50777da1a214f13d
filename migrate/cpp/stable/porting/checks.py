"""Keeping a check one statement. STD_TORCH_CHECK is a bare `if`, which no `; else` may follow."""

from migrate.cpp.stable.porting.draft import Draft
from migrate.cpp.stable.porting.values import Rewrite
from migrate.cpp.stable.reading.matching import Match
from migrate.cpp.stable.reading.source import Source

_MOST_MACRO_DEPTH = 8


def rewrites_around(draft: Draft, match: Match) -> list[Rewrite]:
    """Return what a rewritten macro needs around it, or record why it cannot stand there."""
    source = draft.source
    is_check = (match.recipe.new or "").startswith("STD_TORCH_CHECK")
    if not is_check or source.word_after(match.name) != b"(":
        return []
    call = range(match.name, source.nesting.closer(match.name + 1) + 1)
    if source.word_after(call[-1]) == b"<<":
        reason = "STD_TORCH_CHECK takes no message with <<; pass it as further arguments"
        draft.block(range(call.stop, call.stop + 1), reason)
    if _is_before_else(source, call[-1], depth=0):
        return [Rewrite(call, "do { $check; } while (0)", {"check": call})]
    return []


def _is_before_else(source: Source, last: int, depth: int) -> bool:
    """Tell whether `; else` follows a token, here or where the macro that it ends is used."""
    if source.word(last + 1) == b";" and _next_code_word(source, last + 1) == b"else":
        return True
    define = source.directives.containing(last)
    if define is None or last != define.stop - 1 or depth == _MOST_MACRO_DEPTH:
        return False
    for other, use in source.mentions_of(define.name):
        end = other.nesting.closer(use + 1) if other.word(use + 1) == b"(" else use
        if _is_before_else(other, end, depth + 1):
            return True
    return False


def _next_code_word(source: Source, index: int) -> bytes:
    """Return the word after a token, past any directives that follow it."""
    index += 1
    while (directive := source.directives.containing(index)) and directive.first == index:
        index = directive.stop
    return source.word(index)
