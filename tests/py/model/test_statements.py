"""In each text, `|` is a line break, and the statements to remove call `gone`."""

import ast
from pathlib import Path

import pytest

from migrate.core.edit import EditSet, splice
from migrate.core.finding import Refusal
from migrate.project.context import Context
from migrate.py.editing.statements import remove_statement, unwrap
from migrate.py.model.unit import PyUnit

NEWLINES = pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])


def parsed(text, newline="\n"):
    return PyUnit(text.replace("|", newline).encode(), Context(Path("a.py")))


@NEWLINES
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a|gone()|b|", "a|b|"),
        ("a|gone()", "a|"),
        ("gone()||a|", "a|"),
        ("a|||gone()|||b|", "a|||b|"),
        ("a||gone()|||b|", "a|||b|"),
        ("a|gone()||b|", "a||b|"),
        ("a||gone()|b|", "a||b|"),
        ("a|||gone()|", "a|"),
        ("if a:|    b||    gone()|||c|", "if a:|    b|||c|"),
        ("if a:|    gone()|", "if a:|    pass|"),
        ("if a:|    gone()  # why|    b|", "if a:|    # why|    b|"),
        ("if a:|    gone()|    gone()|    gone()|", "if a:|    pass|"),
        ("if a:|    gone()  # one|    gone()  # two|", "if a:|    # one|    pass  # two|"),
        ("if a: gone(); gone()|", "if a: pass|"),
        ("a; gone(); b; gone()|", "a; b|"),
        ("def f():|    gone()|    'text'|", "def f():|    pass|    'text'|"),
        ("if a:|    gone()|    @b|    def f(): ...|", "if a:|    @b|    def f(): ...|"),
    ],
)
def test_removing(before, after, newline):
    unit = parsed(before, newline)
    while doomed := unit.names.loads("gone"):
        chosen = EditSet()
        for name in doomed:
            chosen.try_add([remove_statement(unit, unit.statement_of(name))])
        unit = parsed(splice(unit.text, chosen.edits).decode())
    assert unit.text == after.replace("|", newline).encode()


def test_a_comment_inside_is_not_lost():
    unit = parsed("gone(  # why|)")
    assert isinstance(remove_statement(unit, unit.root.body[0]), Refusal)


@NEWLINES
@pytest.mark.parametrize(
    ("before", "fields", "after"),
    [
        ("if a:  # x||  # one|  b||  # two|else:|  c|  # x|d", "body", "# one|b||# two|d"),
        ("if a:|  b|else:|  if c:|    d", "orelse", "if c:|  d"),
        ("if a: b; c  # one|else: d|", "body", "b; c  # one|"),
        ("def f():|\tif (a|):|\t\tb(|\t\t\t1)|", "body", "def f():|\tb(|\t\t1)|"),
        (
            "if a:|  b = f'''|  {c}|  ''', ('x'|    'y')|",
            "body",
            "b = f'''|  {c}|  ''', ('x'|  'y')|",
        ),
        ("if a:|  b = 'x\\|  y' + \\|    c|", "body", "b = 'x\\|  y' + \\|  c|"),
        ("try:|  a|except E:|  b|else:|  c|d|", "body orelse", "a|c|d|"),
    ],
)
def test_unwrapping(before, fields, after, newline):
    unit = parsed(before, newline)
    statement = [*unit.nodes(ast.If), *unit.nodes(ast.Try)][0]
    edits = unwrap(unit, statement, [getattr(statement, field) for field in fields.split()])
    assert splice(unit.text, edits) == after.replace("|", newline).encode()
