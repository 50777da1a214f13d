"""Comments that suppress findings, such as `// migrate: ignore[legacy-dispatch]`."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from migrate.core.catalogue import rules, suggestion
from migrate.core.edit import Span
from migrate.core.finding import Finding
from migrate.core.lines import decode
from migrate.engine.draft import Draft

_DIRECTIVE = re.compile(
    rb"""
    (?: \# | // | /\* ) [\s/*]*
    (?P<directive>
        migrate: \s* (?P<keyword> ignore[\w-]* )
        (?: \s* \[ (?P<rules> [^\]]* ) \]? )?
    )
    """,
    re.VERBOSE,
)
_KEYWORDS = ("ignore", "ignore-next-line", "ignore-file")
_START_OF_A_LIST = re.compile(rb"\s*[\[(=:]")  # as in `ignore[]`, `ignore(a)` or `ignore: a`
_EVERY_RULE = "*"


class _Suppression(NamedTuple):
    """One rule that a comment suppresses. A comment that lists several gives one for each."""

    span: Span
    line: int | None  # the line that it covers, or None for the whole file
    rule: str


class Suppressions:
    """The suppressions in one draft, and which of them have hidden a finding so far."""

    def __init__(self, draft: Draft) -> None:
        self._source = draft.source
        self._by_line_and_rule: dict[tuple[int | None, str], list[_Suppression]] = {}
        self._used: set[_Suppression] = set()
        self._malformed: list[Finding] = []
        code = draft.source.code
        if b"migrate:" in code:  # otherwise the file's comments need not be looked for
            for comment in draft.unit.comments:
                for directive in _DIRECTIVE.finditer(code, comment.start, comment.end):
                    self._add(directive, comment)

    def suppress(self, rule: str, finding: Finding) -> bool:
        """Tell whether a comment hides this finding of `rule`, and count each that does as used."""
        matching = self._covering(finding, rule) + self._covering(finding, _EVERY_RULE)
        self._used.update(matching)
        return bool(matching)

    def is_suppressed_by_name(self, rule: str, finding: Finding) -> bool:
        """Tell whether a comment that lists `rule` covers the finding.

        A bare `ignore` does not count here, or it would hide the report that it is unneeded.
        """
        return bool(self._covering(finding, rule))

    def find_problems(self, enabled: Collection[str], every_rule_ran: bool) -> Iterator[Finding]:
        """Report the malformed and the unused comments. Call `suppress` on each finding first."""
        yield from self._malformed
        for suppressions in self._by_line_and_rule.values():
            for suppression in suppressions:
                if suppression in self._used:
                    continue
                if message := _message_for_unused(suppression.rule, enabled, every_rule_ran):
                    yield Finding(suppression.span, message, subject="comment")

    def _covering(self, finding: Finding, rule: str) -> list[_Suppression]:
        """Return the suppressions of `rule` for the finding's first line or for the whole file."""
        line = self._source.lines.number(finding.span.start)
        for_line = self._by_line_and_rule.get((line, rule), [])
        for_file = self._by_line_and_rule.get((None, rule), [])
        return for_line + for_file

    def _add(self, directive: re.Match[bytes], comment: Span) -> None:
        """Record one directive of `comment`, as suppressions or as malformed."""
        span = Span(*directive.span("directive"))
        if message := _message_if_malformed(directive, comment):
            self._malformed.append(Finding(span, message, subject="comment"))
            return
        line = None
        if directive["keyword"] == b"ignore":
            line = self._source.lines.number(span.start)
        elif directive["keyword"] == b"ignore-next-line":
            line = self._source.lines.number(comment.end - 1) + 1
        listed_rules = decode(directive["rules"] or b"").replace(",", " ").split()
        for rule in listed_rules or [_EVERY_RULE]:
            suppression = _Suppression(span, line, rule)
            self._by_line_and_rule.setdefault((line, rule), []).append(suppression)


def _message_if_malformed(directive: re.Match[bytes], comment: Span) -> str | None:
    """Say what is wrong with the spelling of a directive, or return None if nothing is."""
    keyword = decode(directive["keyword"])
    if keyword not in _KEYWORDS:
        return f"unknown suppression; {suggestion(keyword, _KEYWORDS)}"
    if directive["rules"] and directive["rules"].strip():
        return None
    if _START_OF_A_LIST.match(directive.string, directive.end("keyword"), comment.end):
        return "malformed suppression; write the rules in brackets, as in ignore[private-foreach]"
    return None


def _message_for_unused(rule: str, enabled: Collection[str], every_rule_ran: bool) -> str | None:
    """Word the report of a suppression of `rule` that hid nothing.

    Return None if it may still be needed, because what it suppresses did not run.
    """
    if rule == _EVERY_RULE:
        return "this suppression hides nothing" if every_rule_ran else None
    if rule not in rules():
        return f"unknown rule {rule!r}; {suggestion(rule, rules())}"
    if rule in enabled and not rules()[rule].is_about_suppressions:
        return f"this suppression hides no {rule} finding"
    return None
