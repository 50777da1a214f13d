"""One Python module or notebook, as its rules see it."""

from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from migrate.core.edit import Span
from migrate.project.context import Context
from migrate.py.graph.modules import modules_of
from migrate.py.model.names import Names
from migrate.py.syntax.tree import Tree

Key = ParamSpec("Key")
Answer = TypeVar("Answer")

_NOT_ASKED = object()


class PyUnit(Tree):
    def __init__(self, text: bytes, context: Context, cells: Sequence[Span] | None = None) -> None:
        super().__init__(text, cells)
        self.context = context
        self.modules = modules_of(context)
        self.remembered: dict[object, Any] = {}

    @cached_property
    def names(self) -> Names:
        return Names(self)

    def module(self, name: str) -> "PyUnit | None":
        """The project's module that this one gets by importing `name`."""
        path = self.modules.find(name)
        return self.modules.parsed(path, PyUnit) if path else None

    def absolute(self, name: str) -> str:
        """A dotted name without the leading dots of a relative import, if the package is known."""
        rest, package = name.lstrip("."), self.package
        level = len(name) - len(rest)
        is_inside = 0 < level <= len(package)
        return ".".join([*package[: len(package) - level + 1], rest]) if is_inside else name

    @cached_property
    def package(self) -> list[str]:
        parts = self.modules.name.split(".")
        return parts if self.context.path.stem == "__init__" else parts[:-1]


def per_unit(
    function: Callable[Concatenate[PyUnit, Key], Answer],
) -> Callable[Concatenate[PyUnit, Key], Answer]:
    """Remember an answer about the whole file, which each of its many calls would ask for again.

    The answers outlive a trial of `--compat`, so one that depends on that takes it as an argument.
    """

    @wraps(function)
    def answer(unit: PyUnit, /, *args: Key.args, **kwargs: Key.kwargs) -> Answer:
        key = (function, args, *kwargs.items())
        result: Answer = unit.remembered.get(key, _NOT_ASKED)
        if result is _NOT_ASKED:
            result = unit.remembered[key] = function(unit, *args, **kwargs)
        return result

    return answer
