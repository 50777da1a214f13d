"""What CMake files and Makefiles both come down to: values that flow through variables.

A "value" is the text that one statement gives to a variable, or the words of one command.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from migrate.core.edit import Span
from migrate.core.lines import decode
from migrate.releases.reach import Reach
from migrate.releases.sets import EVERY, Releases

REFERENCE = rb"\$(?:ENV)?[({]([\w.-]+)"  # the start of $(NAME), ${NAME} or $ENV{NAME}
_WORD = re.compile(rb"""[^\s;"'\\]+""")


@dataclass(frozen=True)
class Guard:
    """The torch releases with which the conditions around a line let it run, given today's nvcc."""

    reach: Reach = field(default_factory=Reach)  # those with which it runs in some build
    always: Releases = EVERY  # those with which it runs whatever the options and the platform

    def within(self, outer: "Guard") -> "Guard":
        """Return the guard of a line that is behind both this guard and `outer`."""
        possible = self.reach.possible & outer.reach.possible
        certain = self.reach.certain & outer.reach.certain
        return Guard(Reach(possible, certain), self.always & outer.always)


@dataclass(frozen=True, eq=False)
class Value:
    """What an assignment gives a variable or a CMake property, or the words of a command."""

    name: str  # of the variable or property; empty for a command
    spans: tuple[Span, ...]  # where its text stands in `file_text`
    file_text: bytes
    folder: Path  # of its file
    guard: Guard
    adding_statement: Span | None = None  # its whole statement, if that only adds to the variable
    replaces: bool = False  # the variable loses what it had before
    targets: tuple[str, ...] = ()  # the CMake targets that the property is set on
    bare_references: tuple[str, ...] = ()  # variables that it reads without a `$`
    is_recursive: bool = False  # its file patterns also match in any folder below
    shell_commands: bytes = b""  # those whose output is part of it, as in `$(shell ...)`

    @cached_property
    def text(self) -> bytes:
        return b" ".join(self.file_text[start:end] for start, end in self.spans)

    @cached_property
    def references(self) -> frozenset[str]:
        """Return the names of the variables that it reads."""
        names = [decode(name) for name in re.findall(REFERENCE, self.text)]
        return frozenset([*names, *self.bare_references])

    @cached_property
    def words(self) -> list[Span]:
        """Return the place of each of its words, without the quotes and separators around it."""
        return [Span(*word.span()) for word in self.matches(_WORD)]

    def matches(self, pattern: re.Pattern[bytes]) -> Iterator[re.Match[bytes]]:
        """Yield the matches of `pattern` in its text, with offsets that count in the whole file."""
        for start, end in self.spans:
            yield from pattern.finditer(self.file_text, start, end)


ValueTest = Callable[[Value], bool]


def without_overridden(values: Sequence[Value | None]) -> list[Value]:
    """Narrow each value's guard to the releases on which it is not replaced before it is read.

    `values` are in the order of their file. None marks a point at which any variable may be read.
    """
    narrowed = []
    replaced_on: dict[str, Releases] = {}  # by variable, when a value further down replaces it
    for value in reversed(values):
        if value is None:
            replaced_on.clear()
            continue
        lost_on = replaced_on.get(value.name, frozenset())
        if lost_on:
            survives_on = EVERY - lost_on
            guard = value.guard.within(Guard(Reach(survives_on, survives_on)))
            narrowed.append(replace(value, guard=guard))
        else:
            narrowed.append(value)
        if value.replaces:
            replaced_on[value.name] = lost_on | value.guard.always
        for name in value.references:
            replaced_on.pop(name, None)
    narrowed.reverse()
    return narrowed


class Flows:
    """Which variables go into which others. The order and the scope of statements are ignored."""

    def __init__(self, values: Iterable[Value]) -> None:
        self.values = list(values)
        self._inputs: dict[str, set[str]] = {}  # for each variable, those that it reads
        self._readers: dict[str, set[str]] = {}  # and those that read it
        self._read_by: dict[str, set[Value]] = {}  # for each variable, the values that read it
        for value in self.values:
            for name in value.references:
                self._read_by.setdefault(name, set()).add(value)
            if not value.name or not value.guard.reach.possible:
                continue
            self._inputs.setdefault(value.name, set()).update(value.references)
            for name in value.references:
                self._readers.setdefault(name, set()).add(value.name)

    def with_inputs(self, names: Iterable[str]) -> set[str]:
        """Return the variables `names`, and all those whose values end up in them."""
        return reachable(names, self._inputs)

    def are_read_together(self, first: str, second: str) -> bool:
        """Tell whether the variable `first` is read, and only by values that read `second` too."""
        readers = self._read_by.get(first, set())
        return bool(readers) and readers <= self._read_by.get(second, set())

    def through_variables(self, test: ValueTest) -> ValueTest:
        """Extend a test, so that a value also passes if one that passes flows into it."""
        passing = [value.name for value in self.values if value.name and test(value)]
        carriers = reachable(passing, self._readers)
        return lambda value: not carriers.isdisjoint(value.references) or test(value)


def reachable(start: Iterable[str], edges: dict[str, set[str]]) -> set[str]:
    """Return the names in `start`, and all those that any number of `edges` lead to from them."""
    seen = set(start)
    pending = list(seen)
    while pending:
        unseen = edges.get(pending.pop(), set()) - seen
        seen |= unseen
        pending += unseen
    return seen
