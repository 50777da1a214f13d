"""Recognising a finding in a baseline after the lines around it have moved.

A fingerprint has the finding's code with the layout taken out, and a context: three short digests,
of the lines above it, its own lines, and the lines below it. Baselines store both, so the way in
which they are made must not change.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from migrate.core.catalogue import Rule, kin_of
from migrate.core.edit import Edit, Span, splice
from migrate.core.finding import Finding, Level
from migrate.core.lines import Lines, decode
from migrate.core.results import Fingerprint
from migrate.engine.draft import Draft

_LONGEST_CODE = 200
_MOST_BYTES_AROUND = 1000  # so that a long line or call does not cost its length for each finding
_CONTEXT_LINES = 2  # on each side
_MOST_COMPARED_ON_A_LINE = 50

_ABOVE, _OWN, _BELOW = range(3)
# Which digests of two contexts must agree, from the strongest evidence to none at all.
_AGREEMENTS = (
    (_ABOVE, _OWN, _BELOW),
    (_ABOVE, _OWN),
    (_OWN, _BELOW),
    (_OWN,),
    (_ABOVE, _BELOW),
    (_ABOVE,),
    (_BELOW,),
    (),
)

_COMMENT_START = re.compile(rb"#|/[/*]")
_TRAILING_COMMA = re.compile(rb",(?=[])}])")
_CAPITAL_EXPONENT = re.compile(rb"(?<=\d)E(?=[-+\d])")  # as in 1E-3
_ARGUMENT_KEYWORD = re.compile(rb"(?<=[(,])\w+=(?!=)")  # the `alpha=` of `add(a,b,alpha=2)`


def fingerprint(rule: Rule, finding: Finding, draft: Draft) -> Fingerprint:
    """Return what a baseline would store about a finding in `draft`."""
    lines = draft.source.lines
    extent = _extent(finding, lines)
    if finding.subject == "comment":
        code = lines.text[extent.start : extent.end]
    else:
        code = _without_comments(draft, extent)
    code = _without_layout(code)
    if not rule.is_migration:  # a migration of the call must not make its other findings new
        code = _ARGUMENT_KEYWORD.sub(b"", draft.language.as_migrated(code))
    if len(code) > _LONGEST_CODE:
        code = code[:_LONGEST_CODE] + b"..." + _digest(code).encode()
    return Fingerprint(rule.name, str(finding.level), decode(code), _context(lines, extent))


def match_baseline(
    findings: Sequence[Fingerprint], baseline: Iterable[Fingerprint]
) -> dict[int, Fingerprint]:
    """Map the index of each finding that the baseline knows to its entry. No entry serves two.

    The context only tells equal code apart, so a finding whose neighbours changed still matches.
    Entries that are left over may be from a release that filed the use under another rule, or
    marked more or less of it.
    """
    matched: dict[int, Fingerprint] = {}
    unused = list(baseline)
    for filed_under in (_own_rule, kin_of):
        for agreement in _AGREEMENTS:
            if not unused or len(matched) == len(findings):
                return matched
            unused = _match_equal_code(findings, unused, matched, filed_under, agreement)
    _match_overlapping_code(findings, unused, matched)
    return matched


def _own_rule(name: str) -> str:
    return name


def _match_equal_code(
    findings: Sequence[Fingerprint],
    entries: list[Fingerprint],
    matched: dict[int, Fingerprint],
    filed_under: Callable[[str], str],
    agreement: Sequence[int],
) -> list[Fingerprint]:
    """Add to `matched` the entries that agree with a finding, and return the others."""

    def key(fingerprint: Fingerprint, is_error: bool) -> tuple[object, ...]:
        digests = _digests(fingerprint, agreement)
        return filed_under(fingerprint.rule), fingerprint.code, is_error, *digests

    unmatched: dict[tuple[object, ...], list[int]] = {}
    for index in reversed(range(len(findings))):  # so that `pop` gives the earliest
        if index not in matched:
            finding = findings[index]
            unmatched.setdefault(key(finding, _is_error(finding)), []).append(index)

    unused = []
    for entry in entries:
        # An error's entry also covers a finding that has become less serious. But one that has
        # become an error is news.
        candidates = unmatched.get(key(entry, _is_error(entry)))
        if not candidates:
            candidates = unmatched.get(key(entry, is_error=False))
        if candidates:
            matched[candidates.pop()] = entry
        else:
            unused.append(entry)
    return unused


def _match_overlapping_code(
    findings: Sequence[Fingerprint], entries: list[Fingerprint], matched: dict[int, Fingerprint]
) -> None:
    """Add to `matched` the entries like `torch._C.Tag.view`, for a finding like `torch._C.Tag`.

    Only the marked part may differ, so the line itself must be as it was.
    """
    on_line: dict[tuple[str, ...], list[int]] = {}
    for index, finding in enumerate(findings):
        if index not in matched:
            line = (kin_of(finding.rule), *_digests(finding, [_OWN]))
            on_line.setdefault(line, []).append(index)
    for entry in entries:
        candidates = on_line.get((kin_of(entry.rule), *_digests(entry, [_OWN])), [])
        for index in candidates[:_MOST_COMPARED_ON_A_LINE]:
            finding = findings[index]
            overlaps = finding.code in entry.code or entry.code in finding.code
            if overlaps and (_is_error(entry) or not _is_error(finding)):
                matched[index] = entry
                candidates.remove(index)
                break


def _digests(entry: Fingerprint, places: Sequence[int]) -> list[str]:
    """Return some of the three digests of a fingerprint's context."""
    return [digest for place, digest in enumerate(entry.context.split(".")) if place in places]


def _is_error(entry: Fingerprint) -> bool:
    return entry.level == str(Level.ERROR)


def _extent(finding: Finding, lines: Lines) -> Span:
    """Return the code that identifies a finding: what its rule names, or else its whole lines."""
    span = finding.span
    extent = finding.extent or Span(lines.start(span.start), lines.end(span.end))
    start = max(extent.start, span.start - _MOST_BYTES_AROUND)
    end = min(extent.end, span.end + _MOST_BYTES_AROUND)
    return Span(start, end)


def _without_comments(draft: Draft, span: Span) -> bytes:
    """Return the code in `span`, less the comments that lie wholly in it."""
    code = draft.source.code[span.start : span.end]
    if not _COMMENT_START.search(code):  # then the file's comments need not be looked for
        return code
    deletions = []
    for comment in draft.comments_starting_in(span):
        if comment.end <= span.end:
            deletions.append(Edit.delete(comment.start - span.start, comment.end - span.start))
    return splice(code, deletions)


def _without_layout(code: bytes) -> bytes:
    """Even out what a formatter changes: white space, quotes, trailing commas and exponents."""
    code = code.replace(b"\\\r", b"").replace(b"\\\n", b"")
    code = b"".join(code.split())
    code = code.replace(b"'", b'"')
    code = _TRAILING_COMMA.sub(b"", code)
    return _CAPITAL_EXPONENT.sub(b"e", code)


def _context(lines: Lines, extent: Span) -> str:
    """Return digests of the lines above, of and below `extent`, as in "1f0c.77ab.03de"."""
    first = lines.number(extent.start) - 1  # as indexes into `lines.starts`
    stop = lines.number(extent.end)
    boundaries = []
    for index in (max(first - _CONTEXT_LINES, 0), first, stop, stop + _CONTEXT_LINES):
        if index < len(lines.starts):
            boundaries.append(lines.starts[index])
        else:
            boundaries.append(len(lines.text))
    digests = []
    for start, end in pairwise(boundaries):
        text = lines.text[start : min(end, start + _MOST_BYTES_AROUND)]
        digests.append(_digest(b"".join(text.split()))[:4])
    return ".".join(digests)


def _digest(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()[:8]
