"""Comments such as `// migrate: ignore[legacy-dispatch]`."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from migrate.core.catalogue import rules, suggestion
from migrate.core.edit import Span
from migrate.core.finding import Finding
from migrate.core.lines import decode
from migrate.engine.draft import Draft

_COMMENT = re.compile(
    rb"(?:#|//|/\*)[\s/*]*(?P<whole>migrate:\s*(?P<word>ignore[\w-]*)(?:\s*\[(?P<rules>[^\]]*)\]?)?)"
)
_LINE_OFFSETS = {b"ignore": 0, b"ignore-next-line": 1, b"ignore-file": None}
_EVERY_RULE = "*"


class _Suppression(NamedTuple):
    span: Span
    line: int | None  # None for the whole file
    rule: str


class Suppressions:
    def __init__(self, draft: Draft) -> None:
        self._source = draft.source
        self._by_place: dict[tuple[int | None, str], list[_Suppression]] = {}
        self._used: set[_Suppression] = set()
        self._malformed: list[Finding] = []
        code = draft.source.code
        for comment in draft.unit.comments if b"migrate:" in code else ():
            for match in _COMMENT.finditer(code, *comment):
                self._add(match, comment)

    def hides(self, rule: str, finding: Finding) -> bool:
        places = (self._source.lines.number(finding.span.start), None)
        keys = ((place, name) for place in places for name in (rule, _EVERY_RULE))
        matching = [suppression for key in keys for suppression in self._by_place.get(key, ())]
        self._used.update(matching)
        return bool(matching)

    def unused(self, enabled: Collection[str], every_rule_ran: bool) -> Iterator[Finding]:
        """Call it after `hides`. A suppression of a rule that did not run may still be needed."""
        yield from self._malformed
        for suppression in (
            suppression for group in self._by_place.values() for suppression in group
        ):
            if suppression.rule == _EVERY_RULE:
                problem = every_rule_ran and "this suppression hides nothing"
            elif suppression.rule not in rules():
                problem = (
                    f"unknown rule {suppression.rule!r}; {suggestion(suppression.rule, rules())}"
                )
            else:
                ran = (
                    suppression.rule in enabled
                    and not rules()[suppression.rule].is_about_suppressions
                )
                problem = ran and f"this suppression hides no {suppression.rule} finding"
            if problem and suppression not in self._used:
                yield Finding(suppression.span, problem, subject="comment")

    def names(self, rule: str, finding: Finding) -> bool:
        """Like `hides`, but only by name: a bare suppression must not hide its own disuse."""
        places = (self._source.lines.number(finding.span.start), None)
        return any((place, rule) in self._by_place for place in places)

    def _add(self, match: re.Match[bytes], comment: Span) -> None:
        span = Span(*match.span("whole"))
        if match["word"] not in _LINE_OFFSETS:
            advice = suggestion(decode(match["word"]), map(decode, _LINE_OFFSETS))
            self._malformed.append(
                Finding(span, f"unknown suppression; {advice}", subject="comment")
            )
            return
        if not (match["rules"] or b"").strip() and re.match(
            rb"\s*[\[(=:]", match.string[match.end("word") : comment.end]
        ):
            advice = "write the rules in brackets, as in ignore[private-foreach]"
            self._malformed.append(
                Finding(span, f"malformed suppression; {advice}", subject="comment")
            )
            return
        offset = _LINE_OFFSETS[match["word"]]
        line = (
            None
            if offset is None
            else self._source.lines.number(comment.end - 1 if offset else span.start) + offset
        )
        listed = decode(match["rules"] or b"").replace(",", " ").split()
        for rule in listed or [_EVERY_RULE]:
            self._by_place.setdefault((line, rule), []).append(_Suppression(span, line, rule))
