"""Whether a recipe fits the code at some place."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from migrate.core.version import TorchVersion
from migrate.cpp.stable.reading.declarations import local_variable
from migrate.cpp.stable.reading.kinds import (
    DEVICE,
    DEVICE_TYPE,
    DTYPE,
    OPTIONS,
    PLAIN,
    SIZES,
    TENSOR,
    UNUSED,
    Kind,
    list_of,
)
from migrate.cpp.stable.reading.recipes import TORCH_NAMESPACES, Recipe
from migrate.cpp.stable.reading.source import Source
from migrate.cpp.syntax.brackets import end_of_expression, opening_bracket

# Such as `0`, `true`, `1e10` or `-0.5f`. A negative integer wraps around in an unsigned tensor.
_LITERAL = re.compile(r"true|false|\d{1,15}|-?(\d+\.\d*|\.\d+|\d+(?=e))(e[-+]?\d+)?f?")
_ACCEPTED_KINDS = {
    "variable": (TENSOR,),
    "tensors": (list_of(TENSOR),),
    "device": (DEVICE, DEVICE_TYPE),
    "options": (OPTIONS, DTYPE, DEVICE, DEVICE_TYPE),
    "size": (PLAIN, UNUSED, SIZES, list_of(PLAIN), Kind("list")),
    "n": (PLAIN, UNUSED),
}


class Match(NamedTuple):
    """A recipe, and the code that it fits."""

    recipe: Recipe
    tokens: range  # all of that code, with the receiver of a method
    name: int  # the token that has the recipe's name, or the last part of it
    values: dict[str, range]  # by placeholder
    since: TorchVersion  # the lowest target for which this or another recipe fits that code


class Matcher(NamedTuple):
    """Fits recipes to the code of one file."""

    source: Source
    kind_of: Callable[[range], Kind]

    def method(
        self, options: Sequence[Recipe], receiver: range, kind: Kind, name: int
    ) -> Match | None:
        """Return the best of some recipes for the method at a token, or None if none fits."""
        matches = []
        for recipe in options:
            wanted = recipe.receiver.rstrip("0123456789")
            if kind.name != wanted and not (wanted == "variable" and kind == TENSOR):
                continue
            if wanted == "variable" and not self._is_mutable_variable(receiver):
                continue
            if match := self._fit(recipe, receiver.start, name, {recipe.receiver: receiver}):
                matches.append(match)
        return self._best(matches)

    def name(self, options: Sequence[Recipe], name: range) -> Match | None:
        """Return the best of some recipes for a name and what follows it, or None if none fits."""
        matches = []
        for recipe in options:
            if match := self._fit(recipe, name.start, name[-1], {}):
                matches.append(match)
        return self._best(matches)

    def _best(self, matches: list[Match]) -> Match | None:
        """Pick the longest match, and of those the first that the target allows, or the oldest."""
        if not matches:
            return None
        stop = max(match.tokens.stop for match in matches)
        longest = [match for match in matches if match.tokens.stop == stop]
        best = min(longest, key=lambda match: max(match.since, self.source.oldest))
        return best._replace(since=min(match.since for match in longest))

    def _fit(self, recipe: Recipe, start: int, name: int, values: dict[str, range]) -> Match | None:
        """Fit a recipe's pattern to what follows its `name`. Return None if it does not fit."""
        source = self.source
        index = name + 1
        stop = source.nesting.end_of_run(name)
        for position, word in enumerate(recipe.pattern):
            if index >= stop:
                return None
            if word.startswith("$"):
                value = self._value(word[1:], index, recipe.pattern[position + 1 :])
                if not value or not self._accepts(word[1:].rstrip("0123456789"), value):
                    return None
                values[word[1:]] = value
                index = value.stop
            elif _is_spelling_of(word, source.tokens.name(index)):
                index += 1
            else:
                return None
        return Match(recipe, range(start, index), name, values, recipe.since)

    def _value(self, placeholder: str, start: int, rest: Sequence[str]) -> range:
        """Return the tokens that a placeholder takes, given the `rest` of its pattern."""
        source = self.source
        if placeholder == "T":
            return range(start, source.after_template(start))
        close = source.nesting.closer(source.nesting.around(start))
        if placeholder == "rest":
            return range(start, close)
        stop = min(end_of_expression(source.all_words, start), close)
        if rest[0] != ".":
            return range(start, stop)
        # The receiver of the first such method that is not in a bracket of its own.
        for dot in range(start, stop):
            is_method = source.word(dot) == b"." and source.tokens.name(dot + 1) == rest[1]
            if is_method and source.nesting.around(dot) == source.nesting.around(start):
                return range(start, dot)
        return range(0)

    def _accepts(self, placeholder: str, value: range) -> bool:
        """Tell whether some tokens are what a placeholder, without its `$` and digit, takes."""
        if placeholder in ("T", "any", "rest"):
            return True
        if placeholder == "literal":
            return _LITERAL.fullmatch(self.source.spelling(value)) is not None
        if self.source.word(value.start) == b"__VA_ARGS__":  # that may be any number of arguments
            return False
        if placeholder == "n" and self.source.word(value.start) == b"{":
            return False
        if placeholder == "variable" and not self._is_mutable_variable(value):
            return False
        return self.kind_of(value) in _ACCEPTED_KINDS.get(placeholder, (Kind(placeholder),))

    def _is_mutable_variable(self, tokens: range) -> bool:
        """Tell whether some tokens are a variable that a `Tensor&` can refer to."""
        source = self.source
        declared = local_variable(source, source.word(tokens.start), tokens.start)
        if len(tokens) > 1 or declared is None:
            return False
        if declared.is_const or declared.kind.name == "pointer":
            return False
        # `auto&` may refer to a constant.
        if declared.kind.is_inferred and source.word(declared.index - 1) != b"auto":
            return False
        for opening in source.nesting.all_around(tokens.start):
            closing = source.nesting.closer(opening)
            is_inner = declared.index < opening and closing < declared.scope[-1]
            if is_inner and self._opens_copying_lambda(opening):
                return False
        return True

    def _opens_copying_lambda(self, opening: int) -> bool:
        """Tell whether a bracket starts the body of a lambda that may hold constant copies."""
        words = self.source.all_words
        index = opening - 1
        if words[opening] != b"{":
            return False
        if words[index] == b")":
            index = opening_bracket(words, index) - 1
        if self.source.word(index) == b"]":
            return self.source.words(range(index - 2, index)) != [b"[", b"&"]
        is_statement = self.source.word(index) in (b"for", b"if", b"while", b"switch", b"else")
        return not is_statement and self.source.word(index) not in (b"do", b";", b"{", b"}")


def _is_spelling_of(word: str, token: str) -> bool:
    """Tell whether a token fits a word of a pattern, where `at` is any namespace of torch's."""
    if word == "at":
        return token in TORCH_NAMESPACES
    return token == word
