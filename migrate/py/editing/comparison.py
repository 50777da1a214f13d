"""Comparing a file's tree before and after fixes, for the self-check.

A *substitute* is the new code that a fix is to write in the place of an old node. The new tree must
be the old one with any number of the substitutes in it. Imports are left out of the comparison, as
they are tidied after a pass.
"""

import ast
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from migrate.py.editing.statements import start_of
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Import

Substitute = ast.AST | list[ast.stmt]  # any number of statements may take the place of one
Substitutions = Mapping[ast.AST, Substitute]
# For each old node that has a substitute, whether the new tree has that in its place.
Made = dict[ast.AST, bool]
# The old nodes whose substitutes are being compared. Within its substitute, a node is just itself.
_Entered = frozenset[ast.AST]
_Pairs = list[tuple[object, object]]
_LeftOut = Import | ast.Pass  # a `pass` takes the place of a block's only import


@dataclass(frozen=True)
class Comparison:
    """Two versions of a file, walked side by side."""

    old_unit: PyUnit
    new_unit: PyUnit
    substitutions: Substitutions
    # Tells whether an old and a new node mean the same name. Its None leaves that to their parts.
    are_same_name: Callable[[ast.AST, ast.AST], bool | None] | None = None
    trusts_same_text: bool = True  # skip a statement whose text is unchanged, which is quicker
    rebound: Collection[str] = ()  # but not one with these variables, whose imports have changed

    def is_as_planned(self) -> bool:
        """Tell whether nothing but substitutes tells the new tree from the old one."""
        return self.substitutes_made() is not None

    def substitutes_made(self) -> Made | None:
        """Return which substitutes the new tree has, or None if it differs in any other way.

        The nodes in a statement that was skipped are not listed.
        """
        return self._match(self.old_unit.root, self.new_unit.root, frozenset())

    def _match(self, old: object, new: object, entered: _Entered) -> Made | None:
        """Compare two nodes, lists or plain values. Only a node with a substitute recurses."""
        made: Made = {}
        pending = deque([(old, new)])
        while pending:
            old, new = pending.popleft()
            parts = self._parts_to_compare(old, new, entered, made)
            if parts is None:
                return None
            pending.extend(parts)
        return made

    def _parts_to_compare(
        self, old: object, new: object, entered: _Entered, made: Made
    ) -> _Pairs | None:
        """Return the pairs of parts that must match too, or None if the two differ already."""
        if isinstance(old, list) and isinstance(new, list):
            return self._pair_items(old, new, entered, made)
        if not isinstance(old, ast.AST) or not isinstance(new, ast.AST):
            is_same_value = type(old) is type(new) and old == new  # by type too, as 1 == 1.0
            return [] if is_same_value else None
        if self._is_untouched(old, new):
            return []
        if old in self.substitutions and old not in entered:
            count = self._match_either_form(old, [new], 0, entered, made)
            return None if count is None else []
        if self.are_same_name:
            is_same_name = self.are_same_name(old, new)
            if is_same_name is not None:
                return [] if is_same_name else None
        if type(old) is not type(new):
            return None
        fields = ast.iter_fields(old)
        return [(value, getattr(new, name)) for name, value in fields if name != "ctx"]

    def _pair_items(
        self, old: list[object], new: list[object], entered: _Entered, made: Made
    ) -> _Pairs | None:
        """Pair the items of two lists, or return None if they cannot match.

        A statement with a substitute is compared at once, since it may have become several or none.
        """
        new = _without_imports(new)
        pairs = []
        place = 0
        for item in old:
            if isinstance(item, ast.stmt) and item in self.substitutions and item not in entered:
                count = self._match_either_form(item, new, place, entered, made)
                if count is None:
                    return None
                place += count
            elif not isinstance(item, _LeftOut):
                if place == len(new):
                    return None
                pairs.append((item, new[place]))
                place += 1
        return pairs if place == len(new) else None

    def _match_either_form(
        self, old: ast.AST, new: list[object], place: int, entered: _Entered, made: Made
    ) -> int | None:
        """Return how many nodes from `new[place]` on are `old` or its substitute; None if neither.

        Which of the two they are is noted in `made`.
        """
        substitute = self.substitutions[old]
        if isinstance(substitute, list):
            changed = _without_imports(substitute)
        else:
            changed = _without_imports([substitute])
        unchanged = _without_imports([old])
        forms = [changed, unchanged]
        if len(unchanged) > len(changed):  # the longer goes first, as the shorter may be its start
            forms.reverse()
        for form in forms:
            made_within = self._match(form, new[place : place + len(form)], entered | {old})
            if made_within is not None:
                made.update(made_within)
                made[old] = form is changed
                return len(form)
        return None

    def _is_untouched(self, old: ast.AST, new: ast.AST) -> bool:
        """Tell from their text alone that two statements are equal."""
        if not isinstance(old, ast.stmt) or not isinstance(new, ast.stmt):
            return False
        if not self.trusts_same_text or old not in self.old_unit.parent:  # new code has no text
            return False
        text = _text_of(self.old_unit, old)
        if text != _text_of(self.new_unit, new):
            return False
        return not any(variable.encode() in text for variable in self.rebound)


def _text_of(unit: PyUnit, statement: ast.stmt) -> bytes:
    return unit.text[start_of(unit, statement) : unit.span(statement).end]


def _without_imports(items: Sequence[object]) -> list[object]:
    return [item for item in items if not isinstance(item, _LeftOut)]
