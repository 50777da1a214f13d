"""A parsed file in any language, and the one way to remember answers about it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from migrate.core.edit import Span
from migrate.project.context import Context

AnyUnit = TypeVar("AnyUnit", bound="Unit")
Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

_NOT_ASKED = object()


class Unit(ABC):
    """One version of a file's text, parsed. Each language adds its own analyses."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.remembered: dict[object, Any] = {}

    @property
    @abstractmethod
    def comments(self) -> Sequence[Span]:
        """The place of each comment, in the order of the text."""

    def release(self) -> None:
        """Free the unit now. Its analyses refer back to it, so it would wait for the collector."""
        vars(self).clear()


def per_unit(
    function: Callable[Concatenate[AnyUnit, Arguments], Answer],
) -> Callable[Concatenate[AnyUnit, Arguments], Answer]:
    """Remember the answers of a function, or a method, for as long as its unit lives.

    The answers outlive a trial of `--compat`, so one that depends on that takes it as an argument.
    """

    @wraps(function)
    def answer(unit: AnyUnit, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
        key = (function, args, *kwargs.items())
        result: Answer = unit.remembered.get(key, _NOT_ASKED)
        if result is _NOT_ASKED:
            result = function(unit, *args, **kwargs)
            unit.remembered[key] = result
        return result

    return answer
