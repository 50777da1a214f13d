"""What the rules for removed names share."""

import ast

from migrate.core.edit import Span
from migrate.core.finding import Finding, Fix, Level
from migrate.py.twins import REMOVED
from migrate.py.unit import PyUnit


def removal(
    unit: PyUnit, name: str, span: Span, advice: str, subject: str, fix: Fix | None = None
) -> Finding:
    """An error, unless the project's upper bound keeps it off every torch without `name`."""
    version, target = REMOVED[name].removed, unit.context.target
    message = f"{name} was removed in torch {version}"
    if version and target.ceiling and not target.reaches(version):
        message += f", which {target.ceiling.statement} excludes"
        return Finding(span, f"{message}; {advice}", fix, Level.NOTE, subject, span)
    return Finding(span, f"{message}; {advice}", fix, Level.ERROR, subject, span)


def never_runs(unit: PyUnit, node: ast.AST) -> bool:
    """Whether only a type checker reads `node`."""
    for parent, child in unit.names.ancestors(node):
        match parent:
            case ast.If(test=ast.Name("TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING")):
                if unit.names.block_of.get(child) is parent.body:
                    return True
    return unit.context.path.suffix.lower() == ".pyi"
