"""Recognising a finding after the lines around it have moved."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence

from migrate.core.edit import Span
from migrate.core.finding import Finding
from migrate.core.lines import Lines, decode
from migrate.core.results import Fingerprint

_LONGEST_CODE = 200


def fingerprint(rule: str, finding: Finding, lines: Lines) -> Fingerprint:
    start, end = finding.extent or Span(
        lines.start(finding.span.start), lines.end(finding.span.end)
    )
    # A formatter changes white space, quotes and trailing commas.
    code = _squeezed(lines.text[start:end]).replace(b"'", b'"').replace(b",)", b")")
    if len(code) > _LONGEST_CODE:
        code = code[:_LONGEST_CODE] + b"..." + _digest(code).encode()
    first, last = lines.number(start), lines.number(end)
    around = [*lines.starts[max(first - 3, 0) : first - 1], *lines.starts[last : last + 2]]
    neighbours = b"".join(lines.text[each : lines.end(each)] for each in around)
    return Fingerprint(rule, decode(code), _digest(_squeezed(neighbours)))


def match(found: Sequence[Fingerprint], known: Iterable[Fingerprint]) -> dict[int, Fingerprint]:
    """The entry of `known` that stands for each index of `found`. Each entry is used once."""
    unused = Counter(known)
    matched = {}
    for at, each in enumerate(found):
        if unused[each] > 0:
            unused[each] -= 1
            matched[at] = each
    # The context only tells equal code apart, so a finding whose neighbours changed still matches.
    spare: dict[tuple[str, str], list[Fingerprint]] = {}
    for each in unused.elements():
        spare.setdefault((each.rule, each.code), []).append(each)
    for at, each in enumerate(found):
        if at not in matched and spare.get((each.rule, each.code)):
            matched[at] = spare[each.rule, each.code].pop()
    return matched


def _squeezed(text: bytes) -> bytes:
    return b"".join(text.replace(b"\\\r", b"").replace(b"\\\n", b"").split())


def _digest(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()[:8]
