"""The steps of which a fix is built. Each makes edits, and says what tree they are to give."""

import ast
import copy
from collections.abc import Mapping

from migrate.core.edit import Edit, Span
from migrate.core.finding import Finding, Fix, Level, Refusal
from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.py.editing.calls import Argument, Rearrangement, arguments_of, quoted, rearrange
from migrate.py.editing.comparison import Substitute
from migrate.py.editing.imports.edits import change_clauses, move_names, put_before, remove_names
from migrate.py.editing.imports.references import origin_of, reference_from_anywhere
from migrate.py.editing.plans.invariant import PlannedFix
from migrate.py.editing.plans.layout import (
    blank_lines_around,
    end_of_last_item,
    laid_out,
    start_with_comments,
)
from migrate.py.editing.statements import comments_within, end_of, remove_statement, start_of
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import Function, Import, Located

_SHARES_ITS_LINE = Refusal("another statement stands on the same line")


class Plan:
    """The steps of one fix. If one of them cannot be made, `finish` gives the reason."""

    def __init__(self, unit: PyUnit) -> None:
        self._unit = unit
        self._edits: list[Edit] = []
        self._substitutions: dict[ast.AST, Substitute] = {}
        self._imports: dict[tuple[ast.stmt, str], list[str]] = {}  # by their place and module
        self._refusal: Refusal | None = None

    def finish(
        self, condition: str | None = None, since: TorchVersion = ANY_TORCH
    ) -> Fix | Refusal:
        """Return the fix. With a `condition`, it is unsafe."""
        if self._refusal:
            return self._refusal
        edits = dict.fromkeys(self._edits)
        for (origin, module), members in self._imports.items():
            statement = f"from {module} import {', '.join(members)}"
            edits[put_before(self._unit, origin, statement)] = None
        return PlannedFix(tuple(edits), since, condition, substitutions=self._substitutions)

    def refuse(self, refusal: Refusal) -> None:
        """Give up the fix. The first reason counts."""
        self._refusal = self._refusal or refusal

    def spell(self, name: str, at: ast.expr) -> str:
        """Return how to write a dotted name in the place of `at`, and import it if need be."""
        module, _, member = name.rpartition(".")
        names = self._unit.names
        if isinstance(at, ast.Name):  # the file imports such names one by one
            if names.qualified_name(member, at) == name:
                return member
            origin = origin_of(self._unit, at)
            is_from_there = isinstance(origin, ast.ImportFrom) and origin.module == module
            if origin and is_from_there and names.is_unused(member):
                self._imports.setdefault((origin, module), []).append(member)
                return member
        reference = reference_from_anywhere(self._unit, name, at)
        if reference is None:
            self.refuse(Refusal(f"{name} cannot be named here"))
            return name
        self._edits.extend(reference.edits)
        return reference.text

    def replace(self, node: ast.expr, template: str, **parts: ast.expr) -> None:
        """Write new code for an expression, such as "len({items})" with `items` an old node."""
        unit = self._unit
        template = quoted(unit, template)
        texts = {name: unit.source(part).decode() for name, part in parts.items()}
        kept = {part for part in parts.values() if unit.is_within(part, node)}
        kept_comments = sum(len(comments_within(unit, unit.span(part))) for part in kept)
        if len(comments_within(unit, unit.span(node))) > kept_comments:
            self.refuse(Refusal("a comment stands inside the expression"))
        if any(isinstance(ancestor, ast.JoinedStr) for ancestor in unit.around(node)):
            self.refuse(Refusal("it is inside an f-string"))
        new = template.format(**texts).encode()
        self._edits.append(Edit.smallest(unit.span(node).start, unit.source(node), new))
        self._substitutions[node] = _filled(template, parts, replaced=node)

    def append_items(self, node: ast.expr, items: list[str]) -> None:
        """Add items to a tuple. Any other expression becomes the first item of a bare one."""
        old = node.elts if isinstance(node, ast.Tuple) else [copy.copy(node)]
        text = "".join(f", {item}" for item in items)
        self._edits.append(Edit.insert(end_of_last_item(self._unit, node), text.encode()))
        new = [_expression(item) for item in items]
        self._substitutions[node] = ast.Tuple([*old, *new], ast.Load())

    def rename(self, node: ast.Name | ast.arg, name: str) -> None:
        """Give one occurrence of a variable, or a parameter, another name."""
        new = copy.copy(node)
        if isinstance(new, ast.Name):
            old_name = new.id
            new.id = name
        else:
            old_name = new.arg
            new.arg = name
        start = self._unit.span(node).start
        self._edits.append(Edit(start, start + len(old_name.encode()), name.encode()))
        self._substitutions[node] = new

    def pass_arguments(self, call: ast.Call, arguments: list[Argument]) -> None:
        """Have a call pass other arguments. Each is a node of the file, or else new code."""
        old = arguments_of(call)
        own = {argument.value for argument in old}
        written = []
        for value, keyword in arguments:
            if isinstance(value, ast.expr) and value not in own:
                value = self._unit.source(value).decode()
            written.append(Argument(value, keyword))
        change = Rearrangement(old, written)
        edits = rearrange(self._unit, call, change)
        if isinstance(edits, Refusal):
            self.refuse(edits)
            return
        if change.changes_evaluation_order(self._unit):
            self.refuse(Refusal("the arguments would run in another order"))
        self._edits.extend(edits)
        spread = {keyword.value for keyword in call.keywords if keyword.arg is None}
        new = ast.Call(call.func, [], [])
        for value, keyword in arguments:
            if isinstance(value, str) and value.startswith("**"):
                new.keywords.append(ast.keyword(None, _expression(value.removeprefix("**"))))
                continue
            node = _expression(value) if isinstance(value, str) else value
            if keyword or node in spread:
                new.keywords.append(ast.keyword(keyword, node))
            else:
                new.args.append(node)
        self._substitutions[call] = new

    def add_parameters(self, function: Function, parameters: list[str]) -> None:
        """Add parameters, such as "bias=None", after the last one that is not `**kwargs`."""
        unit = self._unit
        old = function.args
        new = copy.copy(old)
        added = _parameters(", ".join(parameters))
        if old.vararg or old.kwonlyargs:
            new.kwonlyargs = [*old.kwonlyargs, *added.args]
            new.kw_defaults = [*old.kw_defaults, *added.defaults]
        else:
            new.args = [*old.args, *added.args]
            new.defaults = [*old.defaults, *added.defaults]
            new.vararg = added.vararg
            new.kwonlyargs = added.kwonlyargs
            new.kw_defaults = added.kw_defaults
        new.kwarg = old.kwarg or added.kwarg
        self._substitutions[old] = new

        written = [part for part in ast.iter_child_nodes(old) if part is not old.kwarg]
        last = max(unit.span(part) for part in written if isinstance(part, ast.arg | ast.expr))
        if old.posonlyargs or unit.text[: last.start].rstrip().endswith((b"=(", b"= (", b": (")):
            self.refuse(Refusal("its parameters are written in an unusual way"))
        separator = b", "
        first = unit.span(old.args[0]).start if old.args else last.start
        if unit.lines.is_first(first) and not unit.lines.same_line(first, last.start):
            separator = b"," + unit.lines.newline(first) + unit.lines.indent(first)
        text = b"".join(separator + parameter.encode() for parameter in parameters)
        self._edits.append(Edit.insert(last.end, text))

    def decorate(self, function: Function, decorator: str) -> None:
        """Give a function its first decorator."""
        lines = self._unit.lines
        start = self._unit.span(function).start
        text = f"@{decorator}".encode() + lines.newline(start) + lines.indent(start)
        self._edits.append(Edit.insert(start, text))
        new = copy.copy(function)
        new.decorator_list = [_expression(decorator)]
        self._substitutions[function] = new

    def remove(self, statement: ast.stmt) -> None:
        """Remove a statement. `pass` takes its place if the block would be empty."""
        edit = remove_statement(self._unit, statement)
        if isinstance(edit, Refusal):
            self.refuse(edit)
            return
        self._edits.append(edit)
        self._substitutions[statement] = ast.Pass()

    def cut(self, statement: ast.stmt) -> None:
        """Remove a statement with its comments, which must be written anew. It is not alone."""
        unit = self._unit
        lines = unit.lines
        block, index = unit.place_of(statement)
        start = lines.start(start_of(unit, statement))
        end = lines.next_start(end_of(unit, statement))
        if index + 1 < len(block):
            while not lines.line_text(end).strip():
                end = lines.next_start(end)
        else:
            while not lines.line_text(start - 1).strip():
                start = lines.start(start - 1)
        self._edits.append(Edit.delete(start, end))
        self._substitutions[statement] = ast.Pass()

    def write_instead(self, statement: ast.stmt, code: str) -> None:
        """Put other statements in the place of one. `code` is as for `insert_before`."""
        unit = self._unit
        span = unit.span(statement)
        if not unit.lines.is_first(span.start):
            self.refuse(_SHARES_ITS_LINE)
        if comments_within(unit, span):
            self.refuse(Refusal("a comment stands inside the statement"))
        self._edits.append(Edit(*span, laid_out(unit, code, like=statement).lstrip()))
        self._substitutions[statement] = ast.parse(code).body

    def insert_before(self, statement: ast.stmt, code: str) -> None:
        """Put statements before another. `code` starts at the margin, and nests with tabs."""
        lines = self._unit.lines
        start = start_of(self._unit, statement)
        if not lines.is_first(start):
            self.refuse(_SHARES_ITS_LINE)
        text = laid_out(self._unit, code, like=statement) + lines.newline(start)
        self._edits.append(Edit.insert(start_with_comments(self._unit, statement), text))
        self._substitutions[statement] = [*ast.parse(code).body, copy.copy(statement)]

    def define_after(self, statement: ast.stmt, code: str) -> None:
        """Put a definition after a statement, set apart by blank lines."""
        unit = self._unit
        end = end_of(unit, statement)
        gap = unit.lines.newline(end) * (1 + blank_lines_around(self._unit, statement))
        text = gap + self._definition_after(statement, code)
        self._edits.append(Edit.insert(end, text))
        self._substitutions[statement] = [copy.copy(statement), *ast.parse(code).body]

    def _define_in_place_of(self, statement: ast.stmt, code: str) -> None:
        """Put a function in the place of a statement, set apart by blank lines."""
        unit = self._unit
        lines = unit.lines
        start = lines.start(unit.span(statement).start)
        end = end_of(unit, statement)
        comments = [unit.text[slice(*span)] for span in comments_within(unit, Span(start, end))]
        code = "\n".join([*(comment.decode() for comment in comments), code])
        gap = b""
        if unit.place_of(statement)[1] > 0 and lines.line_text(start - 1).strip():
            gap = lines.newline(end) * blank_lines_around(self._unit, statement)
        self._edits.append(Edit(start, end, gap + self._definition_after(statement, code)))
        self._substitutions[statement] = ast.parse(code).body

    def _definition_after(self, statement: ast.stmt, code: str) -> bytes:
        """Return `code` laid out like a statement, with the blank lines that are missing below."""
        unit = self._unit
        lines = unit.lines
        start, end = unit.span(statement)
        rest = unit.text[end : lines.end(end)].strip()
        if not lines.is_first(start) or rest.startswith(b";"):
            self.refuse(_SHARES_ITS_LINE)
        block, index = unit.place_of(statement)
        missing = 0
        if index + 1 < len(block) and not unit.is_notebook:
            last_line = lines.number(end_of(unit, statement))
            following = lines.number(start_with_comments(self._unit, block[index + 1]))
            missing = max(
                blank_lines_around(self._unit, statement) - (following - last_line - 1), 0
            )
        return laid_out(self._unit, code, like=statement) + lines.newline(end) * missing

    def import_instead(self, alias: ast.alias, name: str) -> None:
        """Have an import bind its variable to another dotted name."""
        unit = self._unit
        statement = unit.parent[alias]
        variable = bound_name(alias)
        module, _, member = name.rpartition(".")
        if isinstance(statement, ast.ImportFrom):
            clause = member if member == variable else f"{member} as {variable}"
            self.change_imports(move_names(unit, statement, module, {alias: clause}))
        else:
            assert isinstance(statement, ast.Import)
            self.change_imports(change_clauses(unit, statement, {alias: f"{name} as {variable}"}))
        self._substitutions[alias] = ast.alias(name, variable)

    def define_instead(self, alias: ast.alias, code: str) -> None:
        """Drop a name from an import, and put `code`, which defines it, after the imports."""
        unit = self._unit
        statement = unit.parent[alias]
        assert isinstance(statement, Import)
        if len(unit.names.bindings(bound_name(alias), alias)) > 1:
            self.refuse(Refusal("the imported name is also bound to something else"))
        block, index = unit.place_of(statement)
        while index + 1 < len(block) and isinstance(block[index + 1], Import):
            index += 1
        if block[index] is statement and len(statement.names) == 1:
            self._define_in_place_of(statement, code)
        else:
            self.change_imports(remove_names(unit, statement, [alias]))
            self.define_after(block[index], code)

    def change_imports(self, edit: Edit | None) -> None:
        """Make an edit of an import statement. None stands for one that would lose a comment."""
        if edit is None:
            self.refuse(Refusal("a comment stands inside the import"))
        else:
            self._edits.append(edit)


def finding_with(
    unit: PyUnit,
    node: Located,
    message: str,
    outcome: Fix | Refusal | None,
    level: Level,
    subject: str = "call",
    *,
    is_harmful: bool = True,
) -> Finding:
    """Return a finding at `node`, with its fix, or with the reason why it has none."""
    span = unit.span(node)
    if isinstance(outcome, Refusal):
        message += f". It is not rewritten, as {outcome}"
        outcome = None
    return Finding(span, message, outcome, level, subject, is_harmful=is_harmful)


def _expression(code: str) -> ast.expr:
    return ast.parse(f"({code})", mode="eval").body


def _parameters(code: str) -> ast.arguments:
    (function,) = ast.parse(f"def function({code}): pass").body
    assert isinstance(function, ast.FunctionDef)
    return function.args


def _filled(template: str, parts: Mapping[str, ast.expr], replaced: ast.expr) -> ast.expr:
    """Return the tree of a template, with the old nodes in their places."""
    nodes = {}
    for name, part in parts.items():
        # A copy of the node that is being replaced is not replaced again.
        nodes[f"__{name}__"] = copy.copy(part) if part is replaced else part

    class Filler(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return nodes.get(node.id, node)

    tree = _expression(template.format(**{name: f"__{name}__" for name in parts}))
    filled: ast.expr = Filler().visit(tree)
    return filled
