"""Handlers that an error of torch gets past, as its class has changed. Only a run shows them."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from migrate.py.behaviour.changes import Change, Effect
from migrate.py.editing.recipes.new_code import Rewrite, code
from migrate.py.model.observed import observed_failures
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, identifiers


class _ChangedClass(NamedTuple):
    words: str  # a part of the error's message
    old: str
    new: str
    release: str  # one that is known to raise the new class


_CHANGED_CLASSES = (
    _ChangedClass("expected a non-empty list of Tensors", "RuntimeError", "ValueError", "2.9"),
    _ChangedClass("Expected reduction dim", "RuntimeError", "IndexError", "1.13"),
    _ChangedClass("index out of range in self", "RuntimeError", "IndexError", "1.7"),
    _ChangedClass("cannot be converted to Scalar", "ValueError", "RuntimeError", "2.3"),
)


def outdated_handlers(unit: PyUnit) -> Iterator[Change]:
    """Yield a change for each `except` that would once have caught what a call has raised."""
    mended = set()
    for call in unit.nodes(ast.Call):
        changed = _changed_class_at(unit, call)
        if changed is None:
            continue
        classes = _classes_that_missed(unit, call, changed)
        if classes is None or classes in mended:
            continue
        mended.add(classes)
        old_items = classes.elts if isinstance(classes, ast.Tuple) else [classes]
        new = ast.Tuple([*old_items, code(changed.new)], ast.Load())
        rewrite = Rewrite(classes, new, (f"the handler suits any {changed.new} of its block",))
        problem = f"torch now raises {changed.new} here, and the handler expects {changed.old}"
        yield Change(call, Effect.RAISES, changed.release, problem, "catch both", rewrite)


def _changed_class_at(unit: PyUnit, call: ast.Call) -> _ChangedClass | None:
    for failure in observed_failures(unit, call):
        for changed in _CHANGED_CLASSES:
            if failure.kind == changed.new and changed.words in failure.message:
                return changed
    return None


def _classes_that_missed(unit: PyUnit, call: ast.Call, changed: _ChangedClass) -> ast.expr | None:
    """Return what the nearest `except` for the old class names. None if one has the new class."""
    for parent, child in unit.ancestors(call):
        if isinstance(parent, Function | ast.Lambda):
            return None
        if not isinstance(parent, ast.Try) or child not in parent.body:
            continue
        caught = [handler.type for handler in parent.handlers if handler.type]
        if any(changed.new in identifiers(classes) for classes in caught):
            return None
        for classes in caught:
            if changed.old in identifiers(classes):
                return classes
    return None
