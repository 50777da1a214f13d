"""Which bracket pairs with which, and which commas separate arguments.

C++ has two views of a comma. To the preprocessor, only parentheses protect one, so it finds two
arguments in `F(g<a, b>())`: see `macro_arguments`. To the compiler, every kind of bracket does, so
it finds one: see `list_items`. Both rest on `scan`, which is the one loop that pairs brackets.
"""

from itertools import pairwise
from typing import NamedTuple

from migrate.cpp.syntax.words import Words, has_sequence

_OPENERS = frozenset({b"(", b"[", b"{"})
_PARTNERS = {b"(": b")", b"[": b"]", b"{": b"}", b")": b"(", b"]": b"[", b"}": b"{"}


class Scan(NamedTuple):
    """How far a scan came, and what it passed."""

    end: int  # the bracket that brought the depth to 0, or else the end of the scanned range
    depth: int  # how many brackets are still open there
    commas: list[int]  # the commas that stand directly inside the outermost bracket


def scan(words: Words, tokens: range, bracket: bytes = b"(", depth: int = 1) -> Scan:
    """Walk over `tokens`, which start inside `depth` brackets, until all of those are closed.

    Only `bracket` and its partner count. To walk backwards, give a falling range and a closer.
    """
    partner = _PARTNERS[bracket]
    commas: list[int] = []
    for index in tokens:
        word = words[index]
        if word == bracket:
            depth += 1
        elif word == partner:
            depth -= 1
            if depth == 0:
                return Scan(index, depth, commas)
        elif word == b"," and depth == 1:
            commas.append(index)
    return Scan(tokens.stop, depth, commas)


def closing_bracket(words: Words, opening: int) -> int:
    """Return the index that closes the `(`, `[` or `{` at `opening`; `len(words)` if none does."""
    return scan(words, range(opening + 1, len(words)), words[opening]).end


def opening_bracket(words: Words, closing: int) -> int:
    """Return the index that opens the `)`, `]` or `}` at `closing`; -1 if none does."""
    return scan(words, range(closing - 1, -1, -1), words[closing]).end


def left_open(words: Words, opener: bytes) -> int:
    """Count the `opener` brackets that `words` leave open. It is negative if more are closed."""
    if opener == b"<":
        closed = words.count(b">") + 2 * words.count(b">>")
    else:
        closed = words.count(_PARTNERS[opener])
    return words.count(opener) - closed


def is_wrapped(words: Words, tokens: range, macro: bytes = b"") -> bool:
    """Tell whether `tokens` are all one `macro(...)`, or without a macro, all one `(...)`."""
    head = [b"("]
    if macro:
        head.insert(0, macro)
    if not has_sequence(words, tokens.start, head):
        return False
    return scan(words, tokens[len(head) :]).end == tokens.stop - 1


def unwrapped(words: Words, tokens: range, macro: bytes = b"") -> range:
    """Return the inside of `macro(...)`, or without a macro, of `(...)`.

    Tokens that are not wrapped in that way come back as they are.
    """
    if not is_wrapped(words, tokens, macro):
        return tokens
    if macro:
        return tokens[2:-1]
    return tokens[1:-1]


def ranges_between(*separators: int) -> list[range]:
    """Return the tokens between each separator and the next."""
    return [range(left + 1, right) for left, right in pairwise(separators)]


def split_at_commas(words: Words, tokens: range | None = None) -> list[range]:
    """Split `tokens`, or all `words`, as the preprocessor would. Stop at an unmatched `)`.

    There is always at least one piece, which may be empty.
    """
    if tokens is None:
        tokens = range(len(words))
    scanned = scan(words, tokens)
    return ranges_between(tokens.start - 1, *scanned.commas, scanned.end)


def has_bare_comma(words: Words, tokens: range) -> bool:
    """Tell whether the preprocessor would split `tokens` into several arguments."""
    return bool(scan(words, tokens).commas)


def macro_arguments(words: Words, opening: int, longest: int | None = None) -> list[range]:
    """Return the arguments in the `(` at `opening`, as the preprocessor splits them.

    With `longest`, read no more than that many tokens, counted from the `(`.
    """
    stop = len(words)
    if longest is not None:
        stop = min(stop, opening + longest)
    return split_at_commas(words, range(opening + 1, stop))


def list_items(words: Words, opening: int) -> list[range]:
    """Return the items in the `(`, `{` or `<` at `opening`, as the compiler splits them.

    The result is empty only if that `<` turns out to be a comparison. An inner `<` is taken for
    one if no `>` closes it, as in `f(a < b, c)`.
    """
    is_template = words[opening] == b"<"
    stop = len(words) if is_template else closing_bracket(words, opening)
    commas: list[int] = []
    open_angles: list[int] = []  # for each inner `<`, how many commas came before it
    index = opening + 1
    while index < stop:
        word = words[index]
        if word in _OPENERS:
            index = closing_bracket(words, index)
        elif word == b"<":
            open_angles.append(len(commas))
        elif not word.strip(b">"):  # `>>` and `>>>` close two and three templates
            is_last = is_template and len(word) > len(open_angles)
            for _ in range(min(len(word), len(open_angles))):
                del commas[open_angles.pop() :]  # they were that template's own
            if is_last:
                return ranges_between(opening, *commas, index)
        elif word == b",":
            commas.append(index)
        elif is_template and word in (b";", b")", b"]", b"}"):
            break
        index += 1
    if is_template:
        return []
    return ranges_between(opening, *commas, stop)


def end_of_expression(words: Words, start: int) -> int:
    """Return the index of the `,`, `;`, `)` or `}` that ends the expression at `start`."""
    index = start
    while index < len(words) and words[index] not in (b",", b";", b")", b"}"):
        if words[index] in _OPENERS:
            index = closing_bracket(words, index)
        elif words[index] == b"<":
            template_arguments = list_items(words, index)
            if template_arguments:
                index = template_arguments[-1].stop
        index += 1
    return min(index, len(words))
