"""Proof that a rewritten C++ file expands to the same cases and bodies.

The old and the new text go through the real preprocessor, under each choice of #if branches that
reaches a changed call. A call's number is its place among the file's dispatches, which is the same
in both texts. A marker word before each changed call shows whether an expansion really reached it.
"""

from collections.abc import Iterator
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
from migrate.verify.proofs.configurations import Choice, Configurations
from migrate.verify.proofs.intended_changes import (
    AS_HEADER_ONLY,
    with_bare_bodies,
    with_dtypes_by_name,
    without_added_case,
)
from migrate.verify.proofs.preprocessor import Preprocessor, preprocessor_input

_NEEDED_HEADERS = {macros.V2: [macros.V2_HEADER], macros.HEADER_ONLY_V2: macros.HEADER_ONLY_HEADERS}
_TOKENS_AROUND_A_DIFFERENCE = 3


def prove_dispatches(
    preprocessor: Preprocessor,
    path: Path,
    before: bytes,
    after: bytes,
    added_dtype: str | None = None,
) -> Proof:
    """Count the calls that a rewrite changed, having shown that each expands as it did.

    Raises MigrateError with the first difference, other than a case for `added_dtype`.
    """
    old = _Version(Document.from_cpp(before).text, path)
    new = _Version(Document.from_cpp(after).text, path)
    if len(old.macro_names) != len(new.macro_names) or old.conditionals != new.conditionals:
        raise MigrateError("the rewrite adds or removes a dispatch or an #if")
    numbers = range(len(old.macro_names))
    changed = [number for number in numbers if old.outline(number) != new.outline(number)]

    comparison = _Comparison(
        preprocessor, old.with_markers(changed), new.with_markers(changed), changed, added_dtype
    )
    comparison.check()
    # A call of a macro that this torch lacks did not compile, so its rewrite counts as a repair.
    repairs = len(comparison.removed_macros)
    return Proof(len(changed) - repairs, repairs=repairs)


class _Version:
    """A file's text before or after the rewrite, with its dispatches."""

    def __init__(self, text: bytes, path: Path) -> None:
        self.unit = CppUnit(text, Context(path))
        self.configurations = Configurations(self.unit)
        self.conditionals = [directive.words for directive in self.configurations.conditionals]
        # Both by a call's number.
        self.macro_names: list[str] = []
        self._token_indices: list[int] = []
        for index in self.unit.dispatches:
            name = decode(self.unit.tokens.word(index))
            if name not in macros.SINGLE_CASES:
                self.macro_names.append(name)
                self._token_indices.append(index)

    def outline(self, number: int) -> tuple[str, int]:
        """Return the macro of a call, and how many dtypes or cases are written out in it."""
        name = self.macro_names[number]
        call = self.unit.dispatches[self._token_indices[number]]
        if not isinstance(call, Call):  # its arguments cannot be told apart
            return name, 0
        if name in macros.SWITCHES:
            return name, len(cases_of(self.unit, name, call))
        return name, len(call.commas)

    def with_markers(self, numbers: list[int]) -> "_Version":
        """Return this text with a marker before each of those calls."""
        edits = []
        for number in numbers:
            offset = self.unit.tokens.starts[self._token_indices[number]]
            edits.append(Edit.insert(offset, b" %s " % _marker(number)))
        return _Version(splice(self.unit.text, edits), self.unit.context.path)

    def choices_reaching(self, numbers: list[int]) -> list[Choice]:
        """Return a choice for each branch with one of those calls, or a part or a use of one."""
        indices = self._tokens_to_reach(numbers)
        return [self.configurations.choice_reaching(index) for index in indices]

    def every_choice(self) -> list[Choice]:
        """Return a choice for each branch of the file, after the one that decides nothing."""
        choices: list[Choice] = [()]
        for directive in self.unit.directives:
            choices.append(self.configurations.choice_reaching(directive.first))
        return choices

    def text_under(self, choice: Choice, numbers: list[int]) -> bytes:
        """Return what to preprocess. A #define with one of those calls gets a made-up use."""
        defines = []
        for number in numbers:
            if define := self.unit.directives.containing(self._token_indices[number]):
                defines.append(define)
        return preprocessor_input(self.unit, self.configurations.pieces(choice), defines)

    def missing_header(self, choice: Choice, numbers: list[int]) -> str | None:
        """Return a header that one of those calls needs, and that is not included before it."""
        included = set()
        for piece in self.configurations.pieces(choice):
            if piece.directive:
                included.add(decode(piece.directive.header))
            for number in numbers:
                if self._token_indices[number] not in piece.tokens:
                    continue
                for header in _NEEDED_HEADERS.get(self.macro_names[number], []):
                    if header not in included:
                        return header
        return None

    def line_of_call(self, number: int) -> int:
        return self._line_of_token(self._token_indices[number])

    def describe(self, choice: Choice) -> str:
        """Return the end of a message, such as `, under the #if on line 5`, or "" for no branch."""
        if not choice:
            return ""
        directive = self.configurations.conditionals[choice[-1].number]
        line = self._line_of_token(directive.first)
        return f", under the #{directive.keyword.decode()} on line {line}"

    def _line_of_token(self, index: int) -> int:
        return self.unit.lines.number(self.unit.tokens.starts[index])

    def _tokens_to_reach(self, numbers: list[int]) -> Iterator[int]:
        """Yield each call's first token, its directives, and the uses of any macro around it."""
        unit = self.unit
        wrapper_names = set()
        for number in numbers:
            index = self._token_indices[number]
            yield index
            call = unit.dispatches[index]
            if isinstance(call, Call):
                for directive in unit.directives.between(index, call.close):
                    yield directive.first
                if call.define:
                    wrapper_names.add(call.define.name)
        if wrapper_names:
            for index, word in enumerate(unit.tokens.words):
                if word in wrapper_names:
                    yield index


class _Comparison:
    """The comparison of two versions of a file, in which the `changed` calls have markers."""

    def __init__(
        self,
        preprocessor: Preprocessor,
        old: _Version,
        new: _Version,
        changed: list[int],
        added_dtype: str | None,
    ) -> None:
        self._preprocessor = preprocessor
        self._old = old
        self._new = new
        self._changed = changed
        self._added_dtype = added_dtype
        self._markers = frozenset(_marker(number) for number in changed)
        # The calls that use another macro now, and not only other dtypes.
        self._renamed = [
            number for number in changed if old.macro_names[number] != new.macro_names[number]
        ]
        self._becomes_header_only = any(
            new.macro_names[number] == macros.HEADER_ONLY_V2 for number in self._renamed
        )
        old_macros = [old.macro_names[number] for number in changed]
        # The old macro of each changed call, if this torch lacks it.
        self.removed_macros = [name for name in old_macros if name not in preprocessor.known_macros]

    def check(self) -> None:
        """Raise MigrateError if the expansions differ, or if none reaches some changed call."""
        definitions = self._extra_definitions()
        unreached = set(self._markers)
        needed = self._old.choices_reaching(self._changed)
        # A call may be an argument that a macro drops, unless another branch defines that macro.
        # So the other choices are tried too, for as long as some call has not been reached.
        for choice in dict.fromkeys(needed + self._old.every_choice()):
            if not unreached and choice not in needed:
                break
            unreached.difference_update(self._compare_under(choice, definitions))
        for number in self._changed:
            if _marker(number) in unreached:
                line = self._old.line_of_call(number)
                raise MigrateError(f"the preprocessor never expands the call on line {line}")

    def _extra_definitions(self) -> bytes:
        """Return the macros that both versions need on top of this torch's own."""
        definitions = b"".join(_define_removed_macro(name) for name in set(self.removed_macros))
        if self._becomes_header_only:
            if macros.HEADER_ONLY_V2 not in self._preprocessor.known_macros:
                raise MigrateError(f"this torch is too old to have {macros.HEADER_ONLY_V2}")
            definitions += AS_HEADER_ONLY
        return definitions

    def _compare_under(self, choice: Choice, definitions: bytes) -> list[bytes]:
        """Compare the expansions under one choice of branches, and return the new one's tokens."""
        old = self._preprocessor.expand(definitions + self._old.text_under(choice, self._changed))
        new = self._preprocessor.expand(definitions + self._new.text_under(choice, self._changed))
        where = self._old.describe(choice)
        if new_errors := new.errors - old.errors:
            raise MigrateError(f"the rewrite does not preprocess: {min(new_errors)}{where}")

        expected = old.tokens
        actual = new.tokens
        if self._added_dtype or self._becomes_header_only:
            expected = with_bare_bodies(with_dtypes_by_name(expected))
            actual = with_bare_bodies(with_dtypes_by_name(actual))
        if self._added_dtype:
            actual = without_added_case(actual, self._markers, self._added_dtype)
        if expected != actual:
            raise MigrateError(f"{_describe_difference(expected, actual)}{where}")

        if header := self._new.missing_header(choice, self._renamed):
            raise MigrateError(f"{header} is not included in time{where}")
        return new.tokens


def _marker(number: int) -> bytes:
    return b"migrate_call_%d" % number


def _define_removed_macro(name: str) -> bytes:
    """Return a definition from our table, so that the rest of the file can still be compared."""
    macro = macros.LEGACY.get(name)
    if macro is None or not macro.removed:
        raise MigrateError(f"this torch is too old to have {name}")
    cases = "".join(f" AT_DISPATCH_CASE(at::k{dtype}, __VA_ARGS__)" for dtype in macro.dtypes)
    return f"#define {name}(TYPE, NAME, ...) AT_DISPATCH_SWITCH(TYPE, NAME,{cases})\n".encode()


def _describe_difference(old: list[bytes], new: list[bytes]) -> str:
    """Quote the tokens around the first place where two expansions differ."""
    index = 0
    while index < min(len(old), len(new)) and old[index] == new[index]:
        index += 1
    start = max(index - _TOKENS_AROUND_A_DIFFERENCE, 0)
    stop = index + _TOKENS_AROUND_A_DIFFERENCE + 1
    old_text = decode(b" ".join(old[start:stop]))
    new_text = decode(b" ".join(new[start:stop]))
    return f"the original expands to `{old_text}` where the rewrite has `{new_text}`"
