"""THCState went with THC, and nothing that replaces THC takes one."""

from collections.abc import Iterator

from migrate.core.edit import Edit, Span
from migrate.core.finding import Finding, Fix
from migrate.core.version import TorchVersion
from migrate.cpp.removed import TH_REMOVED, level_for, old_names
from migrate.cpp.repair_meaning import skeleton
from migrate.cpp.unit import CppUnit

meaning = skeleton

_INITIALISERS = {
    b"at::globalContext().lazyInitCUDA()": True,  # whether the call does something
    b"at::globalContext().getTHCState()": False,
    b"NULL": False,
    b"nullptr": False,
}


def find(unit: CppUnit) -> Iterator[Finding]:
    for index in (index for index, name in old_names(unit) if name == "THCState"):
        fix = _removal(unit, index)
        advice = "this one is unused" if fix else "remove this one once nothing uses it"
        message = f"THCState was removed in torch {TH_REMOVED}; {advice}"
        yield Finding(
            unit.tokens.span(index), message, fix, level_for(unit, TH_REMOVED), "declaration"
        )


def _removal(unit: CppUnit, index: int) -> Fix | None:
    """For `THCState* name;`, perhaps extern, static or initialised, if nothing uses the name."""
    tokens, word = unit.tokens, unit.tokens.word
    first = index - (word(index - 1) in (b"extern", b"static"))
    last = next((at for at in range(index, len(tokens)) if word(at) == b";"), index)
    value = b"".join(unit.words(range(index + 4, last)))
    is_simple = word(index + 1) == b"*" and (
        last == index + 3 or (word(index + 3) == b"=" and value in _INITIALISERS)
    )
    starts_statement = word(first - 1) in (b"", b";", b"{", b"}") or unit.directives.containing(
        first - 1
    )
    if not is_simple or not starts_statement or unit.directives.containing(index):
        return None
    span = Span(tokens.starts[first], tokens.ends[last])
    block = unit.structure.block_at(span.start)
    end = block.end if block else len(unit.text)
    uses = (at for at in unit.indices_of(word(index + 2)) if at > last and tokens.starts[at] < end)
    if tokens.comments_in(*span) or any(
        word(at - 1) not in (b".", b"->") and word(at - 2) != b"THCState" for at in uses
    ):
        return None
    # On an older torch, other files may link to a definition, or get the name from a header.
    is_shared = not block and (unit.is_header or first == index)
    since = TH_REMOVED if is_shared else TorchVersion(1, 1)
    if block and _INITIALISERS.get(value):
        return Fix.of([Edit.delete(span.start, tokens.starts[index + 4])], since)
    return Fix.of([unit.lines.removal(span)], since)
