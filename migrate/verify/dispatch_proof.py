"""Proof that a rewritten C++ file expands to the same cases and bodies."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from migrate.core.checks import Proof
from migrate.core.document import Document
from migrate.core.edit import Edit, splice
from migrate.core.errors import MigrateError
from migrate.core.lines import decode
from migrate.cpp.dispatch.sites.torch_macros import cases_of
from migrate.cpp.model import macros
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import Call
from migrate.project.context import Context
from migrate.verify.allowances import (
    AS_HEADER_ONLY,
    with_bare_bodies,
    with_dtypes_by_name,
    without_added_case,
)
from migrate.verify.configurations import Choice, Configurations
from migrate.verify.preprocessor import Preprocessor, text_of

_HEADERS = {macros.V2: [macros.V2_HEADER], macros.HEADER_ONLY_V2: macros.HEADER_ONLY_HEADERS}
_MARKER = b"migrate_call_%d"


def prove_dispatches(
    preprocessor: Preprocessor, path: Path, before: bytes, after: bytes, added: str | None = None
) -> Proof:
    """Raises MigrateError with the first difference, other than a case for the dtype `added`."""
    old, new = (_Side(Document.from_cpp(data).text, path) for data in (before, after))
    if len(old.names) != len(new.names) or old.tests != new.tests:
        raise MigrateError("the rewrite adds or removes a dispatch or an #if")
    changed = [at for at in range(len(old.names)) if old.head(at) != new.head(at)]
    missing = [old.names[at] for at in changed if old.names[at] not in preprocessor.known_macros]
    stand_ins = b"".join(_stand_in(name) for name in set(missing))
    if is_header_only := any(
        new.names[at] == macros.HEADER_ONLY_V2 != old.names[at] for at in changed
    ):
        if macros.HEADER_ONLY_V2 not in preprocessor.known_macros:
            raise MigrateError(f"this torch is too old to have {macros.HEADER_ONLY_V2}")
        stand_ins += AS_HEADER_ONLY

    # A marker before each changed call shows whether an expansion really reached it.
    old, new = old.marked(changed), new.marked(changed)
    markers = frozenset(_MARKER % at for at in changed)
    unreached = set(markers)
    planned = old.configurations.reaching(old.places(changed))
    # Another branch may define a macro that these drop their arguments in.
    others = old.configurations.reaching(directive.first for directive in old.unit.directives)
    for choice in dict.fromkeys([*planned, (), *others]):
        if choice not in planned and not unreached:
            break
        was, now = (
            preprocessor.expand(stand_ins + side.text(choice, changed)) for side in (old, new)
        )
        if fresh := now.errors - was.errors:
            raise MigrateError(
                f"the rewrite does not preprocess: {min(fresh)}{old.describe(choice)}"
            )
        expected, found = was.tokens, now.tokens
        if added or is_header_only:
            expected, found = (
                with_bare_bodies(with_dtypes_by_name(side)) for side in (expected, found)
            )
        if added:
            found = without_added_case(found, markers, added)
        if expected != found:
            raise MigrateError(f"{_difference(expected, found)}{old.describe(choice)}")
        renamed = [at for at in changed if old.names[at] != new.names[at]]
        for header in new.missing_headers(choice, renamed):
            raise MigrateError(f"{header} is not included in time{old.describe(choice)}")
        unreached.difference_update(now.tokens)
    for at in (index for index in changed if _MARKER % index in unreached):
        line = old.unit.lines.number(old.unit.tokens.starts[old.indices[at]])
        raise MigrateError(f"the preprocessor never expands the call on line {line}")
    return Proof(len(changed) - len(missing), repairs=len(missing))


class _Side:
    def __init__(self, text: bytes, path: Path) -> None:
        self.unit = CppUnit(text, Context(path))
        self.configurations = Configurations(self.unit)
        self.indices = [
            index
            for index in self.unit.dispatches
            if decode(self.unit.tokens.word(index)) not in macros.SINGLE_CASES
        ]
        self.names = [decode(self.unit.tokens.words[index]) for index in self.indices]
        self.tests = [directive.words for directive in self.configurations.conditionals]

    def head(self, at: int) -> tuple[str, int]:
        """The macro of a call, and how many dtypes or cases are written out in it."""
        index, name = self.indices[at], self.names[at]
        call = self.unit.dispatches[index]
        if not isinstance(call, Call):
            return name, 0
        is_switch = name in macros.SWITCHES
        return name, len(cases_of(self.unit, name, call) if is_switch else call.commas)

    def marked(self, changed: list[int]) -> "_Side":
        starts = self.unit.tokens.starts
        markers = (
            Edit.insert(starts[self.indices[at]], b" %s " % (_MARKER % at)) for at in changed
        )
        return _Side(splice(self.unit.text, markers), self.unit.context.path)

    def places(self, changed: list[int]) -> Iterator[int]:
        """A token in each branch that holds a changed call, a part of one, or a wrapper's use."""
        unit = self.unit
        wrappers = set()
        for index in (self.indices[at] for at in changed):
            yield index
            if isinstance(call := unit.dispatches[index], Call):
                yield from (
                    directive.first for directive in unit.directives.between(index, call.close)
                )
                wrappers |= {call.define.name} if call.define else set()
        if wrappers:
            yield from (index for index, word in enumerate(unit.tokens.words) if word in wrappers)

    def text(self, choice: Choice, changed: list[int]) -> bytes:
        defines = (self.unit.directives.containing(self.indices[at]) for at in changed)
        return text_of(self.unit, self.configurations.pieces(choice), filter(None, defines))

    def missing_headers(self, choice: Choice, renamed: list[int]) -> Iterator[str]:
        """Those that one of the calls needs, and that do not come before it."""
        included = set()
        for piece in self.configurations.pieces(choice):
            included.add(decode(piece.directive.header) if piece.directive else "")
            for at in (at for at in renamed if self.indices[at] in piece.tokens):
                yield from (
                    name for name in _HEADERS.get(self.names[at], ()) if name not in included
                )

    def describe(self, choice: Choice) -> str:
        if not choice:
            return ""
        directive = self.configurations.conditionals[choice[-1][0]]
        line = self.unit.lines.number(self.unit.tokens.starts[directive.first])
        return f", under the #{directive.keyword.decode()} on line {line}"


def _stand_in(name: str) -> bytes:
    """A definition for a removed macro, so that the rest of the file can still be compared."""
    macro = macros.LEGACY.get(name)
    if macro is None or not macro.removed:
        raise MigrateError(f"this torch is too old to have {name}")
    cases = "".join(f" AT_DISPATCH_CASE(at::k{dtype}, __VA_ARGS__)" for dtype in macro.dtypes)
    return f"#define {name}(TYPE, NAME, ...) AT_DISPATCH_SWITCH(TYPE, NAME,{cases})\n".encode()


def _difference(old: list[bytes], new: list[bytes]) -> str:
    at = next(at for at, pair in enumerate(zip_longest(old, new)) if pair[0] != pair[1])
    was, now = (decode(b" ".join(side[max(at - 3, 0) : at + 4])) for side in (old, new))
    return f"the original expands to `{was}` where the rewrite has `{now}`"
