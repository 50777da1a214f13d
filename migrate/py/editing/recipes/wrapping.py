"""Writing a recipe out as a function of the project, in the place of `name = torch.old`."""

import ast
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.core.finding import Fix, Refusal
from migrate.py.editing.imports.edits import rest_of_line
from migrate.py.editing.recipes.expanding import expand
from migrate.py.editing.recipes.new_code import Rewrite, code
from migrate.py.editing.recipes.writing import fix_for, text_for
from migrate.py.editing.statements import comments_within
from migrate.py.model.binding import named_parameters
from migrate.py.model.unit import PyUnit
from migrate.releases.recipes import Recipe


class Wrapper(NamedTuple):
    definition: ast.stmt
    fix: Fix


def wrapper_for(unit: PyUnit, recipe: Recipe, assignment: ast.Assign, name: str) -> Wrapper | None:
    """Return a function `name` that takes the old arguments and runs the recipe's new code.

    Return None if the recipe needs to see its arguments, or the statement shares its line.
    """
    start, end = unit.span(assignment)
    is_alone = unit.lines.is_first(start) and not rest_of_line(unit, assignment).strip()
    if not is_alone or comments_within(unit, unit.span(assignment)):
        return None
    parameters = [parameter.arg for parameter in named_parameters(recipe.function)]
    call = code(
        "f("
        + ", ".join(
            f"{declared_parameter}={declared_parameter}" for declared_parameter in parameters
        )
        + ")"
    )
    assert isinstance(call, ast.Call)
    expansion = expand(unit, recipe, call)
    if isinstance(expansion, Refusal) or "..." in ast.unparse(expansion.result):
        return None
    rewrite = Rewrite(assignment.value, expansion.result).assuming(*expansion.conditions)
    if recipe.fields and isinstance(expansion.result, ast.Tuple):
        rewrite = rewrite.assuming(f"nothing reads `.{recipe.fields[0]}` of the result")
    spellings = {parameter: parameter for parameter in parameters}
    fix = fix_for(unit, rewrite, spellings)
    if isinstance(fix, Refusal):
        return None

    header = f"def {name}({ast.unparse(recipe.function.args)}):"
    body = f"return {text_for(unit, rewrite, spellings)}"
    indent = unit.lines.indent(start)
    step = b"\t" if b"\n\t" in unit.text else b"    "
    text = header.encode() + unit.lines.newline(start) + indent + step + body.encode()
    imports = [edit for edit in fix.edits if edit.end <= start]
    edits = [*imports, *_set_apart(unit, assignment), Edit(start, end, text)]
    definition = ast.parse(f"{header} {body}").body[0]
    return Wrapper(definition, Fix.of(edits, max(fix.since, recipe.since), fix.condition))


def _set_apart(unit: PyUnit, statement: ast.stmt) -> list[Edit]:
    """Return the edits that give a statement the blank lines of a function, above and below."""
    block, index = unit.place_of(statement)
    wanted = 2 if block is unit.root.body else 1
    edits = []
    for upper in (index - 1, index):
        if upper < 0 or upper + 1 >= len(block):
            continue
        gap_start = unit.lines.end(unit.span(block[upper]).end)
        gap = unit.text[gap_start : unit.span(block[upper + 1]).start]
        between = (gap + b"x").splitlines()[1:-1]  # the lines that neither statement is on
        blank_lines = sum(not line.strip() for line in between)
        if blank_lines < wanted:
            newline = unit.lines.newline(gap_start)
            after_break = gap_start + len(newline)
            edits.append(Edit.insert(after_break, newline * (wanted - blank_lines)))
    return edits
