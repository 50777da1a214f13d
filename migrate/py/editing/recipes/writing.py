"""Turning new code into edits, written as the file would write it.

As much of an old call as possible stays: its callee gets another name, and its arguments move
within its brackets, which keeps their layout and comments. The rest goes before and after it.
"""

import ast
import re
from collections.abc import Iterator, Mapping

from migrate.core.edit import Edit, Later, Span
from migrate.core.finding import Fix, Refusal
from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.py.editing.calls import Argument, Rearrangement, arguments_of, edit_call, quoted
from migrate.py.editing.imports.references import reference_from_anywhere
from migrate.py.editing.plans.steps import Plan
from migrate.py.editing.recipes.new_code import (
    Rewrite,
    fresh_name,
    fresh_nodes,
    is_fresh,
    own_parts,
    with_children,
)
from migrate.py.editing.statements import comments_within
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.releases.replacements import first_with, first_with_keyword

_HOLE = re.compile(r"\0(\d+)\0")
_KEPT_CALL = "\1"
_ATOMS = (
    ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Constant | ast.JoinedStr
    | ast.List | ast.Tuple | ast.Dict | ast.Set | ast.ListComp | ast.GeneratorExp
)  # fmt: skip
_GROUPING_BRACKET = re.compile(rb"[^\w)\]\x80-\xff]\(\Z")  # and not that of a call
_COMMENT_IN_THE_WAY = Refusal("a comment stands in the part of the code that must change")


def fix_for(
    unit: PyUnit, rewrite: Rewrite, spellings: Mapping[str, str] | None = None
) -> Fix | Refusal:
    """Return the fix that makes a rewrite, with any import that it needs.

    `spellings` says how to write some of its dotted names, where the caller has settled that.
    """
    writer = _Writer(unit, rewrite, spellings or {})
    edits = writer.spell_names() or writer.edits()
    if isinstance(edits, Refusal):
        return edits
    since = max(_first_releases(unit, rewrite.new), default=ANY_TORCH)
    condition = " and ".join(rewrite.conditions) or None
    if rewrite.helper:
        plan = Plan(unit)
        plan.define_after(rewrite.helper.after, rewrite.helper.code)
        definition = plan.finish()
        if isinstance(definition, Refusal):
            return definition
        return Fix.of([*edits, *definition.edits], since, condition)
    return Fix(edits, since, condition)


def text_for(unit: PyUnit, rewrite: Rewrite, spellings: Mapping[str, str] | None = None) -> str:
    """Return the new code as text, for a message. A name that nothing imports is in full."""
    writer = _Writer(unit, rewrite, spellings or {})
    writer.spell_names()
    return writer.text(rewrite.new)


def _first_releases(unit: PyUnit, new: ast.expr) -> Iterator[TorchVersion]:
    """Yield the first release that has each fresh name and keyword in the new code."""
    for node in fresh_nodes(unit, new):
        name = fresh_name(unit, node)
        if isinstance(node, ast.Attribute):
            yield first_with(name or f"torch.Tensor.{node.attr}")
        if isinstance(node, ast.Call):
            function = fresh_name(unit, node.func) or resolved_name(unit, node.func) or ""
            if not function and isinstance(node.func, ast.Attribute):
                function = f"torch.Tensor.{node.func.attr}"
            for keyword in node.keywords:
                yield first_with_keyword(function, keyword.arg or "self")


class _Writer:
    """Writes one rewrite."""

    def __init__(self, unit: PyUnit, rewrite: Rewrite, spellings: Mapping[str, str]) -> None:
        self._unit = unit
        self._rewrite = rewrite
        self._call = rewrite.call
        self._spellings = dict(spellings)  # for each dotted name in the new code
        self._import_edits: set[Edit] = set()

    def spell_names(self) -> Refusal | None:
        """Find how each dotted name can be written here, adding the imports that it needs."""
        unit = self._unit
        place = self._call.func if self._call else self._rewrite.old
        for node in fresh_nodes(unit, self._rewrite.new):
            name = fresh_name(unit, node)
            if name is None or name in self._spellings:
                continue
            if "." not in name and not unit.names.bindings(name, place):
                continue  # a builtin
            reference = reference_from_anywhere(unit, name, place) if "." in name else None
            if reference is None:
                return Refusal(f"a variable is in the way of {name}")
            self._spellings[name] = reference.text
            self._import_edits.update(reference.edits)
        return None

    def edits(self) -> Later | Refusal:
        """Return the edits that write the new code and its imports, or why they cannot be made."""
        unit = self._unit
        rewrite = self._rewrite
        kept = self._call_to_keep()
        if self._would_lose_a_comment(kept):
            return _COMMENT_IN_THE_WAY
        if unit.is_printed_verbatim(rewrite.old):
            return Refusal("an f-string with = prints this text")
        text = self.text(rewrite.new, kept)
        if self._needs_brackets():
            text = f"({text})"
        of_code = self._edits_around(kept, text) if kept else [self._edit_of_the_whole(text)]
        if isinstance(of_code, Refusal):
            return of_code
        of_targets = []
        if rewrite.old_targets is not None:
            targets = b", ".join(unit.source(target) for target in rewrite.kept_targets)
            of_targets.append(Edit(*unit.span(rewrite.old_targets), targets))
        edits = Later(lambda: [*of_code, *of_targets])
        is_in_a_string = any(isinstance(outer, ast.JoinedStr) for outer in unit.around(rewrite.old))
        if is_in_a_string and any(re.search(rb"""["']""", edit.text) for edit in edits):
            return Refusal("the new code has quotes, and this is inside an f-string")
        return Later(lambda: [*self._import_edits, *edits])

    def text(self, tree: ast.expr, kept: ast.Call | None = None) -> str:
        """Return the source of a part of the new code, with a mark in the place of `kept`."""
        unit = self._unit
        sources: list[str] = []

        def hole(source: str) -> ast.Name:
            sources.append(source)
            return ast.Name(f"\0{len(sources) - 1}\0")

        def with_holes(node: ast.AST, parent: ast.AST | None) -> ast.AST:
            """Return a copy of new code, with a placeholder for each part that has its own text."""
            if node is kept:
                return ast.Name(_KEPT_CALL)
            if isinstance(node, ast.expr) and not is_fresh(unit, node):
                return hole(self._source_within(node, parent))
            if name := fresh_name(unit, node):
                return hole(self._spellings.get(name, name))
            return with_children(node, lambda child: with_holes(child, node))

        code = ast.unparse(with_holes(tree, None))
        if isinstance(tree, ast.Tuple):
            code = code[1:-1]
        return _HOLE.sub(lambda found: sources[int(found[1])], quoted(unit, code))

    def _edit_of_the_whole(self, text: str) -> Edit:
        """Return the edit that puts `text` for the old code, and for brackets that it outgrows."""
        start, end = self._unit.span(self._rewrite.old)
        if self._is_bracketed() and isinstance(self._rewrite.new, ast.Call) and "\n" not in text:
            start -= 1
            end += 1
        return Edit.smallest(start, self._unit.text[start:end], text.encode())

    def _is_bracketed(self) -> bool:
        """Tell whether the old code stands in brackets of its own, as in `(a / b).long()`."""
        text = self._unit.text
        start, end = self._unit.span(self._rewrite.old)
        parent = self._unit.parent[self._rewrite.old]
        if isinstance(parent, ast.Call) and parent.func is not self._rewrite.old:
            return False
        is_opened = _GROUPING_BRACKET.search(text[max(start - 2, 0) : start]) is not None
        return is_opened and text.startswith(b")", end)

    def _call_to_keep(self) -> ast.Call | None:
        """Return the call in the new code that gets most of the old call's arguments."""
        if self._call is None:
            return None
        nodes = fresh_nodes(self._unit, self._rewrite.new)
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        old_parts = {self._call.func, *(argument.value for argument in arguments_of(self._call))}

        def inherited(call: ast.Call) -> int:
            parts = {call.func, *call.args, *(keyword.value for keyword in call.keywords)}
            return len(old_parts & parts)

        return max(calls, key=inherited, default=None)

    def _edits_around(self, kept: ast.Call, text: str) -> Later | Refusal:
        """Return the edits that make the old call `kept`, and put the rest of `text` around it."""
        unit = self._unit
        assert self._call is not None
        callee = self._call.func
        before, _, after = text.partition(_KEPT_CALL)
        whole = unit.span(self._rewrite.old)
        call = unit.span(self._call)
        callee_text = self._callee_text(kept)
        edits = []
        if whole.start == unit.span(callee).start and kept.func is not callee:
            callee_text = before + callee_text
        elif before or whole.start < call.start:
            edits.append(Edit(whole.start, call.start, before.encode()))
        if after or call.end < whole.end:
            edits.append(Edit(call.end, whole.end, after.encode()))
        changes = edit_call(unit, callee, callee_text, self._rearrangement(kept))
        if isinstance(changes, Refusal):
            return changes
        return Later(lambda: [*edits, *changes])

    def _callee_text(self, kept: ast.Call) -> str:
        """Return the new callee. A receiver that stays is written just as it was."""
        assert self._call is not None
        old = self._call.func
        new = kept.func
        written = self._unit.source(old).decode()
        if new is old:
            return written
        if isinstance(old, ast.Attribute) and isinstance(new, ast.Attribute):
            has_same_receiver = new.value is old.value
            if has_same_receiver:
                return written.removesuffix(old.attr) + new.attr
        text = self.text(new)
        return text if isinstance(new, _ATOMS) else f"({text})"

    def _rearrangement(self, kept: ast.Call) -> Rearrangement:
        """Return the old call's arguments and those of `kept`, where any new one is a text."""
        assert self._call is not None
        old = arguments_of(self._call)
        movable = {argument.value for argument in old}
        wanted = [Argument(value, None) for value in kept.args]
        wanted += [Argument(keyword.value, keyword.arg) for keyword in kept.keywords]
        new = []
        for value, keyword in wanted:
            assert isinstance(value, ast.expr)
            if value in movable:
                movable.remove(value)
                new.append(Argument(value, keyword))
            else:
                in_brackets = self.text(ast.Call(ast.Name(""), [value], []))
                new.append(Argument(in_brackets[1:-1], keyword))
        return Rearrangement(old, new)

    def _source_within(self, part: ast.expr, parent: ast.AST | None) -> str:
        """Return the text of one of the file's own nodes, bracketed if its new place needs that."""
        source = self._unit.source(part).decode()
        is_loose = isinstance(part, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.Lambda)
        if isinstance(part, ast.Starred):
            is_bare = True
        elif _is_an_argument(part, parent):
            is_bare = not is_loose
        elif isinstance(parent, ast.IfExp) and "\n" not in source:
            is_bare = not is_loose and not isinstance(part, ast.IfExp)
        else:
            is_number = isinstance(part, ast.Constant) and isinstance(parent, ast.Attribute)
            is_bare = isinstance(part, _ATOMS) and not is_number and not _is_broken(part)
            if isinstance(part, ast.Tuple):
                is_bare = False
        return source if is_bare else f"({source})"

    def _needs_brackets(self) -> bool:
        """Tell whether the code around the old expression would bind more tightly than the new."""
        old = self._rewrite.old
        new = self._rewrite.new
        parent = self._unit.parent[old]
        if isinstance(parent, ast.Assign | ast.AnnAssign | ast.Return | ast.Expr):
            return False
        if self._is_bracketed():
            return False
        if isinstance(new, ast.Tuple):
            return True
        if isinstance(new, _ATOMS) or _is_an_argument(old, parent):
            return False
        # `~mask`, and `a - b` with other operands, can stand wherever the old `a - b` did.
        return not (isinstance(old, ast.BinOp) and isinstance(new, ast.UnaryOp | ast.BinOp))

    def _would_lose_a_comment(self, kept: ast.Call | None) -> bool:
        """Tell whether a comment stands where no part of the new code takes it along."""
        unit = self._unit
        rewrite = self._rewrite
        comments = comments_within(unit, unit.span(rewrite.old))
        if rewrite.old_targets is not None:
            comments += comments_within(unit, unit.span(rewrite.old_targets))
        if not comments:
            return False
        written = list(own_parts(unit, rewrite.new))
        for comment in comments:
            copies = sum(_holds(unit.span(part), comment) for part in written)
            if copies != 1 and not (kept and self._is_between_arguments(comment)):
                return True
        return False

    def _is_between_arguments(self, comment: Span) -> bool:
        assert self._call is not None
        unit = self._unit
        for argument in arguments_of(self._call):
            if isinstance(argument.value, ast.expr) and _holds(unit.span(argument.value), comment):
                return False
        return _holds(unit.span(self._call), comment)


def _holds(outer: Span, inner: Span) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _is_an_argument(node: ast.expr, parent: ast.AST | None) -> bool:
    return isinstance(parent, ast.keyword) or (isinstance(parent, ast.Call) and node in parent.args)


def _is_broken(atom: ast.expr) -> bool:
    """Tell whether an atom may have a line break outside its own brackets."""
    head = atom.func if isinstance(atom, ast.Call) else atom
    return head.lineno != head.end_lineno
