"""Writing a recipe's new code in the place of a call.

Each argument must still run once, and in the old order wherever that can show. As much of the
call as possible stays: its callee gets another name, and its arguments move within its brackets,
which keeps their layout and comments. The rest of the new code goes before and after it.
"""

import ast
import copy
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

from migrate.core.edit import Edit, Span
from migrate.core.finding import Fix, Refusal
from migrate.core.version import TorchVersion
from migrate.py.editing.calls import Argument, Rearrangement, arguments_of, edit_call, quoted
from migrate.py.editing.imports.references import reference_to
from migrate.py.editing.recipes.expanding import expand, fresh_name, is_fresh
from migrate.py.editing.recipes.results import Fitted, fit_result
from migrate.py.editing.statements import comments_within
from migrate.py.model.effects import can_swap, has_no_effect
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.releases.recipes import Recipe
from migrate.releases.replacements import first_with, first_with_keyword

_HOLE = re.compile(r"\0(\d+)\0")
_KEPT_CALL = "\1"
_ATOMS = (
    ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Constant | ast.JoinedStr
    | ast.List | ast.Tuple | ast.Dict | ast.Set | ast.ListComp | ast.GeneratorExp
)  # fmt: skip
_COMMENT_IN_THE_WAY = Refusal("a comment stands in the part of the call that must change")
_ANY_ORDER = "the order in which the arguments run does not matter"


class Inlined(NamedTuple):
    """A recipe's new code for one call, checked and ready to be written."""

    fitted: Fitted
    conditions: list[str]


def inlined(
    unit: PyUnit, recipe: Recipe, callee: ast.expr, receiver: ast.expr | None = None
) -> Inlined | Refusal:
    """Return the new code for the call of `callee`, or why the recipe cannot apply to it."""
    call = unit.call_of(callee)
    if call is None and recipe.decorator and unit.is_decorator(callee):
        expansion = expand(unit, recipe, ast.Call(callee, [], []))
    elif call is None:
        return Refusal(
            "it is not called on the spot, and its callers may rely on the old signature"
        )
    else:
        expansion = expand(unit, recipe, call, receiver)
    if isinstance(expansion, Refusal):
        return expansion
    fitted = fit_result(unit, recipe, call or callee, expansion.result)
    if isinstance(fitted, Refusal):
        return fitted
    arguments = [receiver] if receiver else []
    if call:
        arguments += [*call.args, *(keyword.value for keyword in call.keywords)]
    if refusal := _check_each_runs_once(unit, arguments, fitted.new):
        return refusal
    if _changes_the_order(unit, arguments, fitted.new):
        expansion.conditions.append(_ANY_ORDER)
    return Inlined(fitted, expansion.conditions)


def apply_recipe(
    unit: PyUnit,
    recipe: Recipe,
    callee: ast.expr,
    receiver: ast.expr | None = None,
    new_callee: str | None = None,
) -> Fix | Refusal:
    """Return the fix that writes a recipe's new code in the place of the call of `callee`.

    `receiver` is the `x` of a method call `x.f(...)`. `new_callee` is how to write the recipe's
    main function here, if the caller has settled that, as by changing an import.
    """
    found = inlined(unit, recipe, callee, receiver)
    if isinstance(found, Refusal):
        return found
    writer = _Writer(unit, callee)
    if new_callee is not None:
        writer.spellings[recipe.main_callee] = new_callee
    elif recipe.keyword or resolved_name(unit, callee) == recipe.main_callee:
        writer.spellings[recipe.main_callee] = unit.source(callee).decode()
    edits = writer.spell_names(found.fitted.new) or writer.edits(found.fitted)
    if isinstance(edits, Refusal):
        return edits
    since = max(recipe.since, *_first_releases(unit, found.fitted.new))
    return Fix.of(edits, since, " and ".join(found.conditions) or None)


def _check_each_runs_once(unit: PyUnit, arguments: list[ast.expr], new: ast.expr) -> Refusal | None:
    """Return a refusal if an argument with an effect would be dropped, repeated or skipped."""
    counts = Counter(_own_parts(unit, new))
    for node in _fresh_nodes(unit, new):
        if isinstance(node, ast.IfExp):
            counts.update(_own_parts(unit, node.body))
            counts.update(_own_parts(unit, node.orelse))
    for argument in arguments:
        if counts[argument] != 1 and not has_no_effect(unit, argument):
            return Refusal("an argument would not run exactly once; give it a name first")
    return None


def _changes_the_order(unit: PyUnit, arguments: list[ast.expr], new: ast.expr) -> bool:
    """Tell whether two arguments would run in the other order, in a way that could show."""
    for earlier, later in combinations(_own_parts(unit, new), 2):
        is_swapped = arguments.index(earlier) > arguments.index(later)
        if is_swapped and not can_swap(unit, earlier, later):
            return True
    return False


def _own_parts(unit: PyUnit, node: ast.AST) -> Iterator[ast.expr]:
    """Yield the call's own arguments in the new code, in the order in which they would run."""
    if not is_fresh(unit, node):
        assert isinstance(node, ast.expr)
        yield node
        return
    for child in ast.iter_child_nodes(node):
        yield from _own_parts(unit, child)


def _fresh_nodes(unit: PyUnit, node: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes of the new code that come from the recipe. A dotted name is one node."""
    if not is_fresh(unit, node):
        return
    yield node
    if fresh_name(unit, node) is None:
        for child in ast.iter_child_nodes(node):
            yield from _fresh_nodes(unit, child)


def _first_releases(unit: PyUnit, new: ast.expr) -> Iterator[TorchVersion]:
    """Yield the first release that has each name and keyword in the new code."""
    for node in _fresh_nodes(unit, new):
        yield first_with(fresh_name(unit, node) or "")
        if isinstance(node, ast.Call):
            function = fresh_name(unit, node.func) or ""
            if not function and isinstance(node.func, ast.Attribute):
                function = f"torch.Tensor.{node.func.attr}"
                yield first_with(function)
            for keyword in node.keywords:
                yield first_with_keyword(function, keyword.arg or "self")


class _Writer:
    """Turns the new code into text, as this file would write it."""

    def __init__(self, unit: PyUnit, callee: ast.expr) -> None:
        self.spellings: dict[str, str] = {}  # for each dotted name in the new code
        self._unit = unit
        self._callee = callee
        self._call = unit.call_of(callee)
        self._import_edits: set[Edit] = set()

    def spell_names(self, new: ast.expr) -> Refusal | None:
        """Find how each dotted name can be written here, adding the imports that it needs."""
        unit = self._unit
        for node in _fresh_nodes(unit, new):
            name = fresh_name(unit, node)
            if name is None or name in self.spellings:
                continue
            if "." not in name and not unit.names.bindings(name, self._callee):
                self.spellings[name] = name  # a builtin
            elif "." in name and (reference := reference_to(unit, name, self._callee)):
                self.spellings[name] = reference.text
                self._import_edits.update(reference.edits)
            else:
                return Refusal(f"a variable is in the way of {name}, or nothing imports it")
        return None

    def edits(self, fitted: Fitted) -> list[Edit] | Refusal:
        unit = self._unit
        if self._would_lose_a_comment(fitted):
            return _COMMENT_IN_THE_WAY
        kept = self._call_to_keep(fitted.new)
        text = self._text(fitted.new, kept)
        if self._needs_brackets(fitted):
            text = f"({text})"
        if kept is None:
            edits = [
                Edit.smallest(unit.span(fitted.old).start, unit.source(fitted.old), text.encode())
            ]
        else:
            before, _, after = text.partition(_KEPT_CALL)
            found = self._edits_around(kept, fitted.old, before, after)
            if isinstance(found, Refusal):
                return found
            edits = found
        if fitted.old_targets is not None:
            targets = b", ".join(unit.source(target) for target in fitted.kept_targets)
            edits.append(Edit(*unit.span(fitted.old_targets), targets))
        is_in_a_string = any(isinstance(up, ast.JoinedStr) for up in unit.around(fitted.old))
        if is_in_a_string and any(re.search(rb"""["']""", edit.text) for edit in edits):
            return Refusal("the new code has quotes, and this is inside an f-string")
        return [*self._import_edits, *edits]

    def _call_to_keep(self, new: ast.expr) -> ast.Call | None:
        """Return the call in the new code that gets most of the old call's arguments."""
        if self._call is None:
            return None
        calls = [node for node in _fresh_nodes(self._unit, new) if isinstance(node, ast.Call)]
        old_values = {argument.value for argument in arguments_of(self._call)}

        def inherited(call: ast.Call) -> int:
            return len(old_values & {*call.args, *(keyword.value for keyword in call.keywords)})

        return max(calls, key=inherited, default=None)

    def _edits_around(
        self, kept: ast.Call, old: ast.expr, before: str, after: str
    ) -> list[Edit] | Refusal:
        """Return the edits that make the old call `kept`, with `before` and `after` around it."""
        unit = self._unit
        assert self._call is not None
        whole = unit.span(old)
        call = unit.span(self._call)
        callee_text = self._text(kept.func)
        edits = []
        if whole.start == unit.span(self._callee).start:
            callee_text = before + callee_text
        elif before or whole.start < call.start:
            edits.append(Edit(whole.start, call.start, before.encode()))
        if after or call.end < whole.end:
            edits.append(Edit(call.end, whole.end, after.encode()))
        changes = edit_call(unit, self._callee, callee_text, self._rearrangement(kept))
        if isinstance(changes, Refusal):
            return changes
        return [*edits, *changes]

    def _rearrangement(self, kept: ast.Call) -> Rearrangement:
        assert self._call is not None
        old = arguments_of(self._call)
        movable = {argument.value for argument in old}
        new = []
        values = [(value, None) for value in kept.args]
        for value, keyword in [*values, *((found.value, found.arg) for found in kept.keywords)]:
            if value in movable:
                movable.remove(value)
                new.append(Argument(value, keyword))
            else:
                new.append(Argument(self._text(ast.Call(ast.Name(""), [value], []))[1:-1], keyword))
        return Rearrangement(old, new)

    def _text(self, tree: ast.expr, kept: ast.Call | None = None) -> str:
        """Return the source of a part of the new code, with a mark in the place of `kept`."""
        unit = self._unit
        sources: list[str] = []

        def hole(source: str) -> ast.Name:
            sources.append(source)
            return ast.Name(f"\0{len(sources) - 1}\0")

        def with_holes(node: ast.AST, parent: ast.AST | None) -> ast.AST:
            if node is kept:
                return ast.Name(_KEPT_CALL)
            if isinstance(node, ast.expr) and not is_fresh(unit, node):
                return hole(self._source_within(node, parent))
            if name := fresh_name(unit, node):
                return hole(self.spellings[name])
            return _with_children(node, lambda child: with_holes(child, node))

        code = ast.unparse(with_holes(tree, None))
        if isinstance(tree, ast.Tuple):
            code = code[1:-1]
        return _HOLE.sub(lambda found: sources[int(found[1])], quoted(unit, code))

    def _source_within(self, argument: ast.expr, parent: ast.AST | None) -> str:
        """Return an argument's own text, in brackets if its new place needs them."""
        source = self._unit.source(argument).decode()
        if isinstance(argument, ast.Starred):
            return source
        is_an_argument = isinstance(parent, ast.keyword) or (
            isinstance(parent, ast.Call) and argument in parent.args
        )
        if is_an_argument or (isinstance(parent, ast.IfExp) and "\n" not in source):
            is_bare = not isinstance(
                argument, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.Lambda
            )
            is_bare &= is_an_argument or not isinstance(argument, ast.IfExp)
        else:
            is_number = isinstance(argument, ast.Constant) and isinstance(parent, ast.Attribute)
            is_bare = isinstance(argument, _ATOMS) and not is_number and not _is_broken(argument)
        method = self._callee
        is_before_a_dot = isinstance(parent, ast.Attribute)
        if isinstance(method, ast.Attribute) and argument is method.value and is_before_a_dot:
            # A receiver stays where it is, as it is.
            span = self._unit.span(method)
            written = self._unit.text[span.start : span.end].decode()
            return written.removesuffix(method.attr).rstrip().removesuffix(".")
        return source if is_bare else f"({source})"

    def _needs_brackets(self, fitted: Fitted) -> bool:
        parent = self._unit.parent[fitted.old]
        if isinstance(parent, ast.Assign | ast.AnnAssign | ast.Return | ast.Expr):
            return False
        if isinstance(fitted.new, ast.Tuple):
            return True
        is_an_argument = isinstance(parent, ast.keyword) or (
            isinstance(parent, ast.Call) and fitted.old in parent.args
        )
        return not is_an_argument and not isinstance(fitted.new, _ATOMS)

    def _would_lose_a_comment(self, fitted: Fitted) -> bool:
        """Tell whether a comment stands where no argument or bracket of the call takes it along."""
        unit = self._unit
        whole = unit.span(fitted.old)
        call = unit.span(self._call or self._callee)
        spans = [Span(whole.start, call.start), Span(call.end, whole.end)]
        if fitted.old_targets is not None:
            spans.append(unit.span(fitted.old_targets))
        if self._call and self._call_to_keep(fitted.new) is None:
            spans.append(call)
        written = set(_own_parts(unit, fitted.new))
        for argument in arguments_of(self._call) if self._call else ():
            if isinstance(argument.value, ast.expr) and argument.value not in written:
                spans.append(unit.span(argument.value))
        return any(comments_within(unit, span) for span in spans)


def _is_broken(atom: ast.expr) -> bool:
    """Tell whether an atom may have a line break outside its own brackets."""
    head = atom.func if isinstance(atom, ast.Call) else atom
    return head.lineno != head.end_lineno


def _with_children(node: ast.AST, change: Callable[[ast.AST], ast.AST]) -> ast.AST:
    """Return a copy of `node`, with `change(child)` in the place of each child."""
    changed = copy.copy(node)
    for name, value in ast.iter_fields(node):
        if isinstance(value, ast.expr | ast.keyword):
            setattr(changed, name, change(value))
        elif isinstance(value, list):
            setattr(changed, name, [change(item) for item in value])
    return changed
