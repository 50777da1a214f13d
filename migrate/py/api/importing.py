"""What happens when one module is imported: the imports that it makes, and what fails in it."""

import ast
from typing import NamedTuple

from migrate.py.api.breaks import limits
from migrate.py.model.reach.control_flow import never_runs, reach, reach_at_end, runs_at_import
from migrate.py.model.reach.exceptions import catchers_around
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.dotted import prefixes
from migrate.releases.sets import EVERY, Releases

VERSION_CHECK = "a check of torch's version"


class Import(NamedTuple):
    line: int
    modules: list[str]  # each that it may load, outermost first, such as `a` and `a.b`
    releases: Releases  # those that certainly get to it
    is_optional: bool  # an ImportError from it is caught


class Break(NamedTuple):
    line: int  # or 0 if it is not known
    what: str
    releases: Releases  # those on which it fails
    is_import_error: bool


def steps_of_import(unit: PyUnit) -> list[Import | Break]:
    """Return what certainly runs at import and may matter, in order."""
    # Most of what gets imported, such as NumPy, has nothing to do with torch. This spares it.
    if b"torch" not in unit.text.lower():
        return list(_imports(unit, reads_guards=False))
    steps: list[Import | Break] = [*_breaks(unit), *_imports(unit, reads_guards=True)]
    steps.sort(key=lambda step: step.line)
    if stopped := EVERY - reach_at_end(unit).possible:
        steps.append(Break(0, VERSION_CHECK, stopped, is_import_error=False))
    return steps


def _breaks(unit: PyUnit) -> list[Break]:
    """Return the uses that make importing the module fail on some release."""
    import_spans = [unit.span(alias) for alias in unit.nodes(ast.alias)]
    breaks = []
    for limit in limits(unit):
        if limit.is_at_import:
            line = unit.lines.number(limit.span.start)
            is_import_error = limit.span in import_spans
            breaks.append(Break(line, limit.name, limit.lacking, is_import_error))
    return breaks


def _imports(unit: PyUnit, *, reads_guards: bool) -> list[Import]:
    """Return the imports outside functions. Without `reads_guards`, none under an `if` counts."""
    imports = []
    for alias in unit.nodes(ast.alias):
        if not runs_at_import(unit, alias) or never_runs(unit, alias):
            continue
        catchers = list(catchers_around(unit, alias))
        if any(catcher.stops_everything for catcher in catchers):
            continue
        is_optional = any(catcher.stops("ImportError") for catcher in catchers)
        releases = EVERY
        if reads_guards:
            releases = reach(unit, alias).certain
        elif any(
            isinstance(ancestor, ast.If | ast.ExceptHandler) for ancestor in unit.around(alias)
        ):
            continue
        modules = prefixes(unit.absolute(unit.names.loaded(alias)))
        imports.append(Import(alias.lineno, modules, releases, is_optional))
    return sorted(imports, key=lambda step: step.line)
