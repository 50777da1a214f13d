"""Which rules a command runs on a file.

No command hides an error. So it also runs the rules that are not its business, for errors only.
"""

from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from migrate.core.catalogue import Rule, kin_of, rules
from migrate.core.finding import Level
from migrate.core.results import Fingerprint


class Purpose(Enum):
    """What a command is for."""

    MODERNISE = auto()  # `cpp`, `py` and `fix`
    REPAIR = auto()
    REPAIR_ERRORS = auto()  # `repair --only-errors`
    CHECK = auto()
    ADD_DTYPE = auto()


class Choices(NamedTuple):
    """All that decides which rules run on a file."""

    language: str
    purpose: Purpose
    select: frozenset[str] | None  # None for the default rules
    extend_select: frozenset[str]
    ignored: frozenset[str]
    is_in_torch: bool  # the file is part of torch's own source
    raises_floor: bool


class Selection(NamedTuple):
    """The rules that run on a file."""

    own: tuple[Rule, ...]  # for the file's own language
    inline: tuple[Rule, ...]  # for the C++ in a Python file's strings
    names: frozenset[str]  # of both
    errors_only: frozenset[str]  # the rules whose warnings and notes are not shown

    def can_find(self, entry: Fingerprint) -> bool:
        """Tell whether these rules would report the finding that a baseline's entry stands for."""
        if entry.rule not in self.names:
            return False
        return entry.rule not in self.errors_only or entry.level == str(Level.ERROR)

    def can_match(self, entry: Fingerprint) -> bool:
        """Tell whether these rules may report an entry's use, perhaps under another rule's name."""
        return self.can_find(entry) or kin_of(entry.rule) != entry.rule


@cache
def select_rules(choices: Choices) -> Selection:
    """Return the rules to run on a file. Files with equal choices share the answer."""
    own = []
    inline = []
    errors_only = set()
    for rule in rules().values():
        if not _is_enabled(rule, choices):
            continue
        if not _shows_every_finding(rule, choices):
            errors_only.add(rule.name)
            if not rule.has_errors:
                continue
        if rule_for_language := rule.for_language(choices.language):
            own.append(rule_for_language)
        if choices.language == "py" and rule.reads("cpp"):
            inline.append(rule)
    names = frozenset(rule.name for rule in own + inline)
    return Selection(tuple(own), tuple(inline), names, frozenset(errors_only))


def _is_enabled(rule: Rule, choices: Choices) -> bool:
    """Tell whether the command, its flags and the settings let `rule` run at all."""
    if choices.purpose is Purpose.ADD_DTYPE:
        return rule.adds_dtype
    if rule.adds_dtype or rule.ports_extensions or rule.name in choices.ignored:
        return False
    if rule.is_silent_in_torch and choices.is_in_torch:
        return False
    if rule.needs_raise_floor and not choices.raises_floor:
        return False
    if _is_named(rule, choices):
        return True
    return rule.is_default and choices.select is None


def _shows_every_finding(rule: Rule, choices: Choices) -> bool:
    """Tell whether all that `rule` finds is the command's business, and not only its errors."""
    if choices.purpose is Purpose.CHECK:
        return True
    if choices.purpose is Purpose.REPAIR:
        # To name a migration does not make `repair` move working code.
        return rule.is_repair or rule.needs_raise_floor
    if choices.purpose is Purpose.REPAIR_ERRORS:
        return rule.needs_raise_floor
    return rule.runs_when_rewriting or _is_named(rule, choices)


def _is_named(rule: Rule, choices: Choices) -> bool:
    """Tell whether the user asked for `rule` by name."""
    if choices.select is not None and rule.name in choices.select:
        return True
    return rule.name in choices.extend_select
