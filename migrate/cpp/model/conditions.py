"""What the test of one #if comes to, on each torch release."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from migrate.core.lines import decode
from migrate.core.version import TorchVersion
from migrate.cpp.model import presence
from migrate.cpp.model.removed import OPTION
from migrate.cpp.syntax.calls import split
from migrate.cpp.syntax.expressions import SPELLED_OUT, Open, Token, Value, either, evaluate
from migrate.cpp.syntax.records import Condition, Definition
from migrate.cpp.syntax.substitution import substituted
from migrate.releases.sets import EVERY, NEWEST, Presence, Releases

_NAME = re.compile(rb"[A-Za-z_]\w*")
_PATCHES = (0, 1, 2)
_MOST_EXPANSIONS = 200
# A flag from the build, or from a header that cannot be found, whose name says that it is a guard.
_ABOUT_THE_VERSION = re.compile(
    rb"(?!\w*_H(PP)?_*$|TORCH_TARGET_VERSION$)(\w*_)?"
    rb"((PY|LIB)?TORCH_?((ABI_|FEATURE_|IS_)?(VER|M[AI][JN]OR|[GL][ET]_|AT_LEAST|OLD|NEW|V?\d))"
    rb"|(OLD|NEW|LEGACY)_(PY)?TORCH|VERSION_[GL][ET]_?\d"
    rb"|HA(S|VE)_(THC?(_|$)|AT_|C10_|ATEN_|TORCH_(CHECK|VERSION)|DISPATCH_V2))\w*"
)


class Truth(NamedTuple):
    """On any other release, the build decides whether the test passes."""

    passes: Releases = frozenset()
    fails: Releases = frozenset()
    unread: Releases = frozenset()

    def of(self, condition: Condition) -> "Truth":
        """The truth of a condition on this test, which may be that it fails."""
        return self if condition.must_pass else Truth(self.fails, self.passes, self.unread)


class Conditions:
    def __init__(self, definitions: Callable[[str], Sequence[Definition]]) -> None:
        self.definitions = definitions
        self._truths: dict[tuple[tuple[bytes, ...], int], Truth] = {}

    def truth(self, condition: Condition) -> Truth:
        key = condition.test, condition.position
        if key not in self._truths:
            self._truths[key] = Truth()  # what a test that depends on itself sees
            self._truths[key] = self._evaluated(condition)
        return self._truths[key].of(condition)

    def in_force(self, name: str, position: int, release: TorchVersion) -> list[Definition]:
        """The #defines and #undefs of `name` that some build has in force at a token."""
        candidates = _Expansion(self, position, release, 0).candidates(name.encode())
        return [definition for definition, _ in candidates or ()]

    def _evaluated(self, condition: Condition) -> Truth:
        newest = _Expansion(self, condition.position, NEWEST, 0)
        value = newest.value(condition.test)
        if newest.version_reads:
            patches = _PATCHES if newest.reads_patch else (0,)
            values = {
                release: either(
                    _Expansion(self, condition.position, release, patch).value(condition.test)
                    for patch in patches
                )
                for release in EVERY
            }
        else:
            # A constant of the project's is a switch, which is there to be changed.
            is_switch = newest.expansions and value is not Open.UNREAD
            values = dict.fromkeys(EVERY, Open.OPTION if is_switch else value)
        return Truth(
            *(
                frozenset(release for release in EVERY if values[release] == wanted)
                for wanted in (1, 0, Open.UNREAD)
            )
        )


class _Expansion:
    """One test on one release of torch."""

    def __init__(
        self, conditions: Conditions, position: int, release: TorchVersion, patch: int
    ) -> None:
        self._conditions, self._position = conditions, position
        self._release, self._patch = release, patch
        self.version_reads = self.expansions = 0
        self.reads_patch = False

    def value(self, test: Sequence[bytes]) -> Value:
        """1, 0 or open."""
        tokens = list(self._expand(test, frozenset()))
        value = evaluate(tokens)
        if value is None:
            return Open.UNREAD if self.version_reads or Open.UNREAD in tokens else Open.OPTION
        return value if isinstance(value, Open) else int(value != 0)

    def _expand(self, words: Sequence[bytes], active: frozenset[bytes]) -> Iterator[Token]:
        at = 0
        while at < len(words):
            word, at = words[at], at + 1
            if word in SPELLED_OUT or not _NAME.fullmatch(word):
                yield SPELLED_OUT.get(word, word)
                continue
            arguments = []
            if at < len(words) and words[at] == b"(":
                pieces = split(words, range(at + 1, len(words)))
                arguments = [words[piece.start : piece.stop] for piece in pieces]
                at = pieces[-1].stop + 1
            elif word == b"defined":
                arguments, at = [words[at : at + 1]], at + 1
            operand = b"".join(arguments[0]) if arguments else b""
            if word == b"defined":
                yield self._is_defined(operand)
            elif word == b"__has_include":
                yield self._is_in(presence.header(decode(operand.strip(b'<>"'))))
            else:
                yield from self._macro(word, arguments, active)

    def _macro(
        self, name: bytes, arguments: Sequence[Sequence[bytes]], active: frozenset[bytes]
    ) -> list[Token]:
        if (number := self._version_number(name)) is not None:
            return [number]
        candidates = self.candidates(name)
        if candidates is None or name in active or self.expansions > _MOST_EXPANSIONS:
            reads = self.version_reads
            inner = [token for words in arguments for token in self._expand(words, active)]
            is_unread = self.version_reads > reads or Open.UNREAD in inner
            return [Open.UNREAD if is_unread else _opaque(name)]
        self.expansions += 1
        reads = self.version_reads
        results = {
            tuple(self._expand(_value(definition, arguments), active | {name}))
            for definition, _ in candidates
        }
        follows_version = self.version_reads > reads
        doubts = [doubt for _, doubt in candidates if doubt]
        if len(results) > 1:
            return [Open.UNREAD if follows_version or Open.UNREAD in doubts else _opaque(name)]
        if doubts and len(doubts) == len(candidates) and not follows_version:
            return [Open.UNREAD if Open.UNREAD in doubts else _opaque(name)]
        return list(results.pop()) if results else [0]

    def _is_defined(self, name: bytes) -> Value:
        if name == b"__has_include":
            return 1
        is_option = OPTION.fullmatch(decode(name))
        in_torch = Open.OPTION if is_option else self._is_in(presence.macro(decode(name)))
        candidates = self.candidates(name)
        if in_torch == 1 or candidates is None:
            return _opaque(name) if in_torch is Open.OPTION else in_torch
        self.expansions += 1
        states = [doubt or int(not definition.is_undef) for definition, doubt in candidates]
        return either(states or [0])

    def candidates(self, name: bytes) -> list[tuple[Definition, Open | None]] | None:
        """The definitions that may be in force, each with any doubt. None if it has none at all."""
        definitions = self._conditions.definitions(decode(name))
        earlier = [found for found in definitions if found.position < max(self._position, 0)]
        candidates: list[tuple[Definition, Open | None]] = []
        for definition in earlier:
            truths = list(map(self._conditions.truth, definition.conditions))
            self.version_reads += any(part not in (EVERY, set()) for t in truths for part in t)
            if any(self._release in truth.fails for truth in truths):
                continue
            if any(self._release in truth.unread for truth in truths):
                candidates.append((definition, Open.UNREAD))
            elif not all(self._release in truth.passes for truth in truths):
                candidates.append((definition, Open.OPTION))
            else:
                others = [pair for pair in candidates if pair[0].path != definition.path]
                candidates = [*others, (definition, None)]
        return candidates if earlier else None

    def _version_number(self, name: bytes) -> int | None:
        major, minor = self._release
        numbers = {
            b"TORCH_VERSION_MAJOR": major,
            b"TORCH_VERSION_MINOR": minor,
            b"TORCH_VERSION_PATCH": self._patch,
            b"TORCH_ABI_VERSION": major << 56 | minor << 48 | self._patch << 40,
        }
        if fixed := re.fullmatch(rb"TORCH_VERSION_(\d{1,2})_(\d{1,2})_0", name):
            return int(fixed[1]) << 56 | int(fixed[2]) << 48
        if name not in numbers:
            return None
        self.reads_patch |= name.endswith((b"PATCH", b"ABI_VERSION"))
        self.version_reads += 1
        return numbers[name]  # before torch defined them, a project that tests them passed them in

    def _is_in(self, where: Presence) -> Value:
        if not where.absent:  # then it tells no release from another
            return Open.OPTION
        self.version_reads += 1
        if self._release in where.present or self._release in where.absent:
            return int(self._release in where.present)
        return Open.UNREAD


def _opaque(name: bytes) -> Open:
    return Open.UNREAD if _ABOUT_THE_VERSION.fullmatch(name) else Open.OPTION


def _value(definition: Definition, arguments: Sequence[Sequence[bytes]]) -> list[bytes]:
    return [b"0"] if definition.is_undef else substituted(definition, arguments)
