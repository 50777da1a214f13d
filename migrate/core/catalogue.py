"""The catalogue of rules: what each is called, when it runs, and how it is explained.

rules/catalogue.toml has a table for each rule, and rules/texts/<name>.toml has its text.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import tomli

RULES_FOLDER = Path(__file__).parent.parent / "rules"
BUILD_FILES = "buildfiles"  # the name of the language that covers CMake files and Makefiles
_SUBJECTS_ABOUT_NAMES = ("api", "repairs")


class RuleText(NamedTuple):
    """What `migrate explain` shows about a rule."""

    summary: str
    explanation: str
    before: str  # an example with a finding
    after: str  # what the fix gives, or for a rule without one, what a person would write


class Rule(NamedTuple):
    """A rule's table in the catalogue. Its code is `migrate.<language>.<subject>.rules.<name>`."""

    name: str
    language: str  # "cpp", "py", or "any" for the engine's own rule on suppressions
    subject: str = ""  # the language's subpackage, such as "foreach"
    # The next three say which files the rule runs on. A file must pass each one that is set.
    triggers: tuple[bytes, ...] = ()  # the file contains one of these texts
    table: str = ""  # the file contains the word of one of this table's rows
    patterns: str = ""  # the file matches one of the keys of this section of a table
    build_triggers: tuple[bytes, ...] = ()  # it also runs on the build files that contain one
    has_fix: bool = True
    is_default: bool = True  # False if it runs only when selected
    is_silent_in_torch: bool = False  # it does not run on torch's own sources
    is_migration: bool = False  # its fixes keep the behaviour; other rules' fixes repair it
    # `migrate repair` takes every finding of such a rule, so each must be broken or deprecated on
    # the newest supported torch. Of any other rule it takes only the errors.
    is_repair: bool = False
    has_errors: bool = True  # False if it never finds an error, so that some commands can skip it
    needs_raise_floor: bool = False  # it runs only under --raise-floor
    adds_dtype: bool = False  # it runs only under `migrate add-dtype`, and then alone
    ports_extensions: bool = False  # `migrate stable` reports under it, and no command runs it
    is_proved: bool = False  # --verify can check its fixes
    is_about_building: bool = False  # the commands that rewrite run it even if it has no fix
    target: str | None = None  # the oldest torch that its examples support, if that matters

    def reads(self, language: str) -> bool:
        """Tell whether the rule runs on files of that language."""
        return self.language in (language, "any")

    def for_language(self, language: str) -> "Rule | None":
        """Return the rule as it runs on that language, or None if it does not run there.

        On build files a rule has other triggers, and its code is in another module.
        """
        if language == BUILD_FILES and self.build_triggers:
            return self._replace(
                language=language, subject="", triggers=self.build_triggers, table="", patterns=""
            )
        if self.reads(language):
            return self
        return None

    @property
    def is_about_suppressions(self) -> bool:
        return self.language == "any"

    @property
    def runs_when_rewriting(self) -> bool:
        return self.has_fix or self.is_about_building

    @property
    def text(self) -> RuleText:
        return _read_rule_text(self.name)


@cache
def rules() -> dict[str, Rule]:
    """Return every rule by its name, in alphabetical order."""
    catalogue = {}
    for name, fields in sorted(_read_toml(RULES_FOLDER / "catalogue.toml").items()):
        for key in ("triggers", "build_triggers"):
            fields[key] = tuple(trigger.encode() for trigger in fields.get(key, ()))
        catalogue[name] = Rule(name, **fields)
    return catalogue


def kin_of(name: str) -> str:
    """Return a word that is the same for all the rules among which one use can be filed.

    Whether a name is private, deprecated or removed changes with torch and with our tables. Rules
    of other subjects each find a fault of their own, so such a rule has only itself for kin.
    """
    rule = rules().get(name)
    if rule and rule.subject in _SUBJECTS_ABOUT_NAMES:
        return f"{rule.language}.{rule.subject}"
    return name


def rule_names(values: Iterable[str]) -> frozenset[str]:
    """Split values such as "a,b" into rule names. Raise ValueError if one is unknown."""
    names = set()
    for value in values:
        for part in value.split(","):
            name = part.strip()
            if not name:
                continue
            if name not in rules():
                raise ValueError(f"unknown rule {name!r}; {suggestion(name, rules())}")
            names.add(name)
    return frozenset(names)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return advice for a mistyped word: the closest choice, or all of them if none is close."""
    from difflib import get_close_matches

    known = sorted(choices)
    if closest := get_close_matches(word, known, n=1):
        return f"did you mean {closest[0]!r}?"
    return f"choose from {', '.join(known)}"


def text_file(name: str) -> Path:
    """Return the file that explains the rule `name`."""
    return RULES_FOLDER / "texts" / f"{name}.toml"


@cache
def _read_rule_text(name: str) -> RuleText:
    return RuleText(**_read_toml(text_file(name)))


def _read_toml(path: Path) -> dict[str, Any]:
    return tomli.loads(path.read_text("utf-8"))
