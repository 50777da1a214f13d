"""What the test of one #if comes to, on each torch release.

The test is expanded as the preprocessor would, with the version macros of that release and the
project's own macros. Any other name is unknown: either an option that the build chooses, or a
test of torch's version that cannot be read.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from migrate.core.lines import decode
from migrate.core.version import TorchVersion
from migrate.cpp.model import presence
from migrate.cpp.model.removed import BUILD_OPTION_MACRO
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import macro_arguments
from migrate.cpp.syntax.definitions import Definition, substituted
from migrate.cpp.syntax.directives import Condition
from migrate.cpp.syntax.expressions import KEYWORDS, Term, Unknown, Value, common_value, evaluate
from migrate.cpp.syntax.words import Words, is_name, spelling, word_at, words_at
from migrate.project.unit import per_unit
from migrate.releases.sets import EVERY, NEWEST, Presence, Releases

_PATCH_NUMBERS = (0, 1, 2)  # a test that reads the patch number must agree on all of these
_MOST_EXPANSIONS = 200
_MOST_NESTED_TESTS = 16
_FIXED_VERSION = re.compile(rb"TORCH_VERSION_(?P<major>\d{1,2})_(?P<minor>\d{1,2})_0")
# A flag from the build, or from a header that cannot be found, whose name says that it is a guard.
_ABOUT_THE_VERSION = re.compile(
    rb"""
    (?! \w*_H(PP)?_*$ | TORCH_TARGET_VERSION$ )       # not an include guard, or the ABI's target
    (\w*_)?                                           # the project's prefix
    ( (PY|LIB)?TORCH_? (ABI_|FEATURE_|IS_)?           # TORCH_VERSION, PYTORCH_GE_2, TORCH110
      (VER|M[AI][JN]OR|[GL][ET]_|AT_LEAST|OLD|NEW|V?\d)
    | (OLD|NEW|LEGACY)_(PY)?TORCH
    | VERSION_[GL][ET]_?\d                            # VERSION_GE_1_5
    | HA(S|VE)_(THC?(_|$)|AT_|C10_|ATEN_|TORCH_(CHECK|VERSION)|DISPATCH_V2)
    )
    \w*
    """,
    re.VERBOSE,
)


class Outcome(NamedTuple):
    """The releases on which a test passes in every build, fails in every one, or cannot be read.

    On any other release, the build decides.
    """

    passes: Releases = frozenset()
    fails: Releases = frozenset()
    unreadable: Releases = frozenset()

    @property
    def depends_on_release(self) -> bool:
        """Whether the test comes to one thing on some releases, and to another on the rest."""
        return any(releases and releases != EVERY for releases in self)


class _TooDeepError(Exception):
    """The evaluation has come to `condition` through too many other tests."""

    def __init__(self, condition: Condition) -> None:
        self.condition = condition


class _Candidate(NamedTuple):
    """A #define or #undef that may be the one in force."""

    definition: Definition
    doubt: Unknown | None  # what kind of test decides that; None if it surely takes effect


def outcome_of(unit: CppUnit, condition: Condition) -> Outcome:
    """Return the releases on which a condition is met (`passes`), and those on which it is not."""
    if not condition.must_pass:
        passes, fails, unreadable = outcome_of(unit, condition.opposite())
        return Outcome(passes=fails, fails=passes, unreadable=unreadable)
    # In a header with `#ifndef X` around `#define X`, each of the two depends on the other.
    if condition in unit.tests_being_evaluated or condition in unit.tests_put_off:
        return Outcome()
    if unit.tests_being_evaluated:
        return _outcome_of_test(unit, condition)
    return _outcome_of_outermost_test(unit, condition)


def candidate_definitions(
    unit: CppUnit, name: str, index: int, release: TorchVersion
) -> list[Definition]:
    """Return the #defines and #undefs of `name` that some build has in force at a token."""
    candidates = _Evaluation(unit, index, release).candidates(name.encode())
    return [candidate.definition for candidate in candidates or ()]


def _outcome_of_outermost_test(unit: CppUnit, condition: Condition) -> Outcome:
    """Evaluate a test that may rest on a chain of others too long for Python's stack.

    Whenever the evaluation gets too deep, the test that it reached is settled first.
    """
    pending = [condition]
    while True:
        try:
            outcome = _outcome_of_test(unit, pending[-1])
        except _TooDeepError as error:
            unit.tests_put_off.add(pending[-1])
            pending.append(error.condition)
            continue
        pending.pop()
        if not pending:
            return outcome
        unit.tests_put_off.remove(pending[-1])


@per_unit
def _outcome_of_test(unit: CppUnit, condition: Condition) -> Outcome:
    """Evaluate a test on every release, and sort the releases by the result."""
    if len(unit.tests_being_evaluated) >= _MOST_NESTED_TESTS:
        raise _TooDeepError(condition)
    unit.tests_being_evaluated.add(condition)
    try:
        values = _values_by_release(unit, condition)
    finally:
        unit.tests_being_evaluated.remove(condition)
    return Outcome(
        passes=frozenset(release for release in EVERY if values[release] == 1),
        fails=frozenset(release for release in EVERY if values[release] == 0),
        unreadable=frozenset(release for release in EVERY if values[release] is Unknown.UNREADABLE),
    )


def _values_by_release(unit: CppUnit, condition: Condition) -> dict[TorchVersion, Value]:
    """Evaluate a test on the newest release, and on the others only if they can differ."""
    newest = _Evaluation(unit, condition.position, NEWEST)
    value = newest.value_of(condition.test)
    if not newest.version_reads:
        # A constant of the project's is a switch, which is there to be changed.
        if newest.expansions and value is not Unknown.UNREADABLE:
            value = Unknown.BUILD_OPTION
        return dict.fromkeys(EVERY, value)

    patches = _PATCH_NUMBERS if newest.reads_patch else (0,)
    values = {}
    for release in EVERY:
        evaluations = [_Evaluation(unit, condition.position, release, patch) for patch in patches]
        values[release] = common_value(
            evaluation.value_of(condition.test) for evaluation in evaluations
        )
    return values


class _Evaluation:
    """The evaluation of one test, at the token `position`, on one release of torch."""

    def __init__(self, unit: CppUnit, position: int, release: TorchVersion, patch: int = 0) -> None:
        self._unit = unit
        self._position = position
        self._release = release
        self._patch = patch
        self.version_reads = 0  # how often it has used something that differs between releases
        self.expansions = 0  # how often it has used a macro of the project's
        self.reads_patch = False

    def value_of(self, test: Words) -> Value:
        """Return 1 if the test passes, 0 if it fails, or else why that is unknown."""
        terms = self._expand(test, expanding=frozenset())
        value = evaluate(terms)
        if isinstance(value, Unknown):
            return value
        if value is not None:
            return int(value != 0)
        if self.version_reads or Unknown.UNREADABLE in terms:
            return Unknown.UNREADABLE
        return Unknown.BUILD_OPTION

    def _expand(self, words: Words, expanding: frozenset[bytes]) -> list[Term]:
        """Replace each name by its value. `expanding` has the macros that the words came from."""
        terms: list[Term] = []
        index = 0
        while index < len(words):
            word = words[index]
            if word in KEYWORDS or not is_name(word):
                terms.append(KEYWORDS.get(word, word))
                index += 1
                continue
            arguments, index = _arguments_of(words, index)
            if word == b"defined":
                terms.append(self._is_defined(_operand(arguments)))
            elif word == b"__has_include":
                terms.append(self._release_has(presence.header(_operand(arguments).strip('<>"'))))
            else:
                terms += self._expand_macro(word, arguments, expanding)
        return terms

    def _expand_macro(
        self, name: bytes, arguments: Sequence[Words], expanding: frozenset[bytes]
    ) -> list[Term]:
        """Return what one use of a macro stands for."""
        number = self._version_number(name)
        if number is not None:
            return [number]
        candidates = self.candidates(name)
        if candidates is None or name in expanding or self.expansions > _MOST_EXPANSIONS:
            return [self._unexpanded_value(name, arguments, expanding)]
        if not candidates:
            self.expansions += 1
            return [0]  # as for any name that is not defined
        return self._expand_candidates(name, candidates, arguments, expanding | {name})

    def _expand_candidates(
        self,
        name: bytes,
        candidates: list[_Candidate],
        arguments: Sequence[Words],
        expanding: frozenset[bytes],
    ) -> list[Term]:
        """Expand each definition that a macro may have. Unless they agree, it is unknown."""
        self.expansions += 1
        reads_before = self.version_reads
        results = set()
        for definition, _ in candidates:
            words = [b"0"] if definition.is_undef else substituted(definition, arguments)
            results.add(tuple(self._expand(words, expanding)))
        follows_version = self.version_reads > reads_before

        doubts = [candidate.doubt for candidate in candidates]
        is_surely_defined = None in doubts
        if len(results) == 1 and (is_surely_defined or follows_version):
            return list(results.pop())
        if follows_version or Unknown.UNREADABLE in doubts:
            return [Unknown.UNREADABLE]
        return [_guess_from_name(name)]

    def _unexpanded_value(
        self, name: bytes, arguments: Sequence[Words], expanding: frozenset[bytes]
    ) -> Unknown:
        """Judge a macro whose body is not known, by its name and by what its arguments read."""
        reads_before = self.version_reads
        terms = []
        for argument in arguments:
            terms += self._expand(argument, expanding)
        if self.version_reads > reads_before or Unknown.UNREADABLE in terms:
            return Unknown.UNREADABLE
        return _guess_from_name(name)

    def _is_defined(self, name: str) -> Value:
        """Return the value of `defined(name)`."""
        if name == "__has_include":
            return 1
        in_torch: Value = Unknown.BUILD_OPTION
        if not BUILD_OPTION_MACRO.fullmatch(name):
            in_torch = self._release_has(presence.macro(name))
        candidates = self.candidates(name.encode())
        if candidates is None and in_torch is Unknown.BUILD_OPTION:
            return _guess_from_name(name.encode())
        if candidates is None or in_torch == 1:
            return in_torch

        self.expansions += 1
        if not candidates:
            return 0
        return common_value(
            doubt or int(not definition.is_undef) for definition, doubt in candidates
        )

    def candidates(self, name: bytes) -> list[_Candidate] | None:
        """Return the project's #defines and #undefs of a macro that may be in force here.

        The list is empty if this release skips them all. It is None if none stands before here.
        """
        # One from another file has a negative position, and counts for a test in any file.
        here = max(self._position, 0)
        definitions = self._unit.definitions(decode(name))
        earlier = [definition for definition in definitions if definition.position < here]
        if not earlier:
            return None
        candidates: list[_Candidate] = []
        for definition in earlier:
            outcomes = [outcome_of(self._unit, condition) for condition in definition.conditions]
            if any(outcome.depends_on_release for outcome in outcomes):
                self.version_reads += 1
            if any(self._release in outcome.fails for outcome in outcomes):
                continue
            doubt = self._doubt(outcomes)
            if doubt is None:
                # It replaces those before it in its file. The order of the files is not known.
                candidates = [old for old in candidates if old.definition.path != definition.path]
            candidates.append(_Candidate(definition, doubt))
        return candidates

    def _doubt(self, outcomes: list[Outcome]) -> Unknown | None:
        """Return why some tests, none of which fails, may not pass. None means that they do."""
        if any(self._release in outcome.unreadable for outcome in outcomes):
            return Unknown.UNREADABLE
        if all(self._release in outcome.passes for outcome in outcomes):
            return None
        return Unknown.BUILD_OPTION

    def _version_number(self, name: bytes) -> int | None:
        """Return the value of one of torch's version macros, or None for any other name.

        Every release counts as having them: before torch did, a project passed them in itself.
        """
        if fixed := _FIXED_VERSION.fullmatch(name):
            return _abi_version(int(fixed["major"]), int(fixed["minor"]), patch=0)
        major, minor = self._release
        numbers = {
            b"TORCH_VERSION_MAJOR": major,
            b"TORCH_VERSION_MINOR": minor,
            b"TORCH_VERSION_PATCH": self._patch,
            b"TORCH_ABI_VERSION": _abi_version(major, minor, self._patch),
        }
        if name not in numbers:
            return None
        self.version_reads += 1
        if name in (b"TORCH_VERSION_PATCH", b"TORCH_ABI_VERSION"):
            self.reads_patch = True
        return numbers[name]

    def _release_has(self, releases: Presence) -> Value:
        """Return whether this release has a macro or a header, given the releases that do."""
        if not releases.absent:  # then the test tells no release from another
            return Unknown.BUILD_OPTION
        self.version_reads += 1
        if self._release in releases.present:
            return 1
        if self._release in releases.absent:
            return 0
        return Unknown.UNREADABLE


def _arguments_of(words: Words, name_index: int) -> tuple[list[Words], int]:
    """Return the arguments, if any, of the name at an index, and the index that follows them."""
    if word_at(words, name_index + 1) == b"(":
        arguments = macro_arguments(words, name_index + 1)
        return [words_at(words, argument) for argument in arguments], arguments[-1].stop + 1
    if words[name_index] == b"defined":  # it needs no parentheses
        return [[word_at(words, name_index + 1)]], name_index + 2
    return [], name_index + 1


def _operand(arguments: Sequence[Words]) -> str:
    """Return the text of the first argument, or "" if there is none."""
    if not arguments:
        return ""
    return spelling(arguments[0])


def _abi_version(major: int, minor: int, patch: int) -> int:
    """Pack a version into one number, as TORCH_ABI_VERSION does."""
    return major << 56 | minor << 48 | patch << 40


def _guess_from_name(name: bytes) -> Unknown:
    """Judge by its name whether an unknown macro follows torch's version, or is a build option."""
    if _ABOUT_THE_VERSION.fullmatch(name):
        return Unknown.UNREADABLE
    return Unknown.BUILD_OPTION
