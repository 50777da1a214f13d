"""Declarations of a THCState, which nothing that replaces THC takes."""

import re
from collections.abc import Iterator

from migrate.core.edit import Edit, Span
from migrate.core.finding import Finding, Fix, Level
from migrate.core.version import TorchVersion
from migrate.cpp.model.fixes import fix_at, level_of_removed
from migrate.cpp.model.meaning import blank, joined, words_without
from migrate.cpp.model.removed import TH_REMOVED
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.repairs.old_names import old_names
from migrate.cpp.repairs.th_ports import port

_LONGEST = 16  # tokens from the name to the semicolon
_INITIALISERS = {
    b"at::globalContext().lazyInitCUDA()": True,  # whether the call does something
    b"at::globalContext().getTHCState()": False,
    b"NULL": False,
    b"nullptr": False,
}


_STATEMENT = re.compile(
    rb"(?:extern |static )?(?:THCState|auto(?=.* globalContext )) (?:\* )?(?P<name>\S+) "
    rb"(?:= (?P<value>NULL|nullptr|at :: globalContext \( \) \. \w+ \( \)) )?;"
)


def invariant(unit: CppUnit) -> object:
    """The tokens without unused states, but with each call in a function that starts CUDA."""
    words = words_without(unit, lambda header: False)
    for index in (*unit.indices_of(b"THCState"), *unit.indices_of(b"auto")):
        first = index - (unit.tokens.word(index - 1) in (b"extern", b"static"))
        ahead = b" ".join(unit.words(range(first, first + 2 * _LONGEST)))
        if statement := _STATEMENT.match(ahead.partition(b";")[0] + b";"):
            stop = first + len(statement[0].split())
            block = unit.structure.block_at(unit.tokens.starts[index])
            if not _is_used(unit, statement["name"], stop - 1, block):
                is_kept = block and b"lazyInitCUDA" in statement[0]
                blank(words, first, stop)
                words[first] = statement["value"] + b" ;" if is_kept else b""
    return joined(words)


def find(unit: CppUnit) -> Iterator[Finding]:
    if port(unit):
        return
    named = old_names(unit, {"THCState": TH_REMOVED}.get)
    levels: dict[int, Level | None] = {use.token: use.level for use in named}
    for index in unit.indices_of(b"auto"):
        if (value := _declaration(unit, index)[2]) in _INITIALISERS and value.startswith(b"at::"):
            levels[index] = level_of_removed(unit, index, TH_REMOVED)
    for index, level in levels.items():
        if level is not None:
            fix = None if level is Level.NOTE else _removal(unit, index)
            advice = "this one is unused" if fix else "remove this one once nothing uses it"
            message = f"THCState was removed in torch {TH_REMOVED}; {advice}"
            yield Finding(unit.tokens.span(index), message, fix, level, "declaration")


def _declaration(unit: CppUnit, index: int) -> tuple[int, int, bytes]:
    """The indices of the name and of the `;` after the type at `index`, and the value."""
    word = unit.tokens.word
    name = index + 1 + (word(index + 1) == b"*")
    last = next((at for at in range(name, name + _LONGEST) if word(at) == b";"), name)
    return (
        name,
        last,
        b"".join(unit.words(range(name + 2, last))) if word(name + 1) == b"=" else b"",
    )


def _removal(unit: CppUnit, index: int) -> Fix | None:
    """The fix for an unused `THCState* name;`, perhaps extern, static or initialised."""
    tokens, word = unit.tokens, unit.tokens.word
    first = index - (word(index - 1) in (b"extern", b"static"))
    name, last, value = _declaration(unit, index)
    is_simple = last == name + 1 or value in _INITIALISERS
    starts_statement = word(first - 1) in (b"", b";", b"{", b"}") or unit.directives.containing(
        first - 1
    )
    if not is_simple or not starts_statement or unit.directives.containing(index):
        return None
    span = Span(tokens.starts[first], tokens.ends[last])
    block = unit.structure.block_at(span.start)
    if tokens.comments_in(*span) or _is_used(unit, word(name), last, block):
        return None
    # On an older torch, other files may link to a definition, or get the name from a header.
    is_shared = not block and (unit.is_header or first == index)
    # A macro may name it too.
    in_macro = any(word(name) in line.words[2:] for line in unit.directives)
    is_shared = is_shared or in_macro or unit.headers.mention(rb"\b%s\b" % re.escape(word(name)))
    since = TH_REMOVED if is_shared else TorchVersion(1, 1)
    if block and _INITIALISERS.get(value):
        return fix_at(unit, index, [Edit.delete(span.start, tokens.starts[name + 2])], since)
    return fix_at(unit, index, [unit.lines.paragraph_removal(span)], since)


def _is_used(unit: CppUnit, name: bytes, after: int, block: Span | None) -> bool:
    """Whether the variable `name` is read between the token `after` and the end of its block."""
    end, word = block.end if block else len(unit.text), unit.tokens.word
    later = (at for at in unit.indices_of(name) if at > after and unit.tokens.starts[at] < end)
    return any(word(at - 1) not in (b".", b"->") and word(at - 2) != b"THCState" for at in later)
