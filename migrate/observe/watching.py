"""Choosing the expressions whose types the observer is to record even where nothing fails.

Those are few, so that watching costs next to nothing:

- The start of each call that may be of something removed. A handler may swallow that error, and
  the project's own classes may have a method of the same name.
- The operands of each expression at which torch has failed before, wherever a fix has moved them.
  The line may also get objects of another class, for which that fix would be wrong.
- Each suspect of a silent change, and each guess at one, to learn which tests run it.
"""

import ast
from pathlib import Path

from migrate.observe.evidence import Evidence
from migrate.observe.records import Address
from migrate.observe.sources import Module, Sources, address_of
from migrate.observe.swallowed import removed_calls
from migrate.observe.trials import guesses_in, suspects_in
from migrate.py.behaviour.suspects import SUSPICIONS
from migrate.py.model.observed import expression_of


def choose_watched(sources: Sources, evidence: Evidence) -> list[tuple[Path, Address]]:
    watched = []
    for module in sources:
        nodes = [call.start for call in removed_calls(module)]
        nodes += _operands_that_failed(module, evidence)
        nodes += guesses_in(module).values()
        for suspicion in SUSPICIONS:
            nodes += suspects_in(module, suspicion)
        watched += [(module.path, address_of(node)) for node in nodes]
    return sorted(set(watched))


def _operands_that_failed(module: Module, evidence: Evidence) -> list[ast.expr]:
    operands = evidence.operands_in(module.path)
    if not operands or module.unit is None:
        return []
    statements = {operand.statement for operand in operands}
    nodes = []
    for statement in module.nodes.values():
        if not isinstance(statement, ast.stmt):
            continue
        if module.span_in_original(statement).start not in statements:
            continue
        for node in ast.walk(statement):
            if _is_read(node) and expression_of(module.unit, node) in operands:
                assert isinstance(node, ast.expr)
                nodes.append(node)
    return nodes


def _is_read(node: ast.AST) -> bool:
    """Tell whether `node` gives a value, and is not assigned or deleted."""
    if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
        return isinstance(node.ctx, ast.Load)
    return isinstance(node, ast.expr)
