"""Telling whether a file that never names torch gets at it through another module."""

import re
from pathlib import Path

from migrate.project.context import Context
from migrate.project.project import Project
from migrate.py.model.graph import store
from migrate.py.model.graph.modules import Modules
from migrate.py.model.graph.summary import Role, Summary

_IMPORT_LINE = re.compile(rb"(?m)^(?:from|import)\b[^(\\\r\n]*(?=[\r\n]|\Z)")


def borrowed_names(project: Project, path: Path, text: bytes) -> list[str]:
    """Return the names of torch that the file with this text gets through other modules.

    Those of the classes that it derives from count too.
    """
    summary = store.summary_of_text(project, text, in_cells=store.is_notebook(path))
    if summary is None:  # its plain imports still show whether the syntax error is worth a report
        imports = b"\n".join(_IMPORT_LINE.findall(text))
        summary = store.summary_of_text(project, imports, in_cells=False) or Summary()
    modules = Modules(Context(path, project=project), text, lambda: summary)
    names = {modules.torch_name(mention.name) for mention in summary.mentions}
    for mention in summary.mentions:
        if mention.role is Role.BASE:
            names |= modules.torch_bases(mention.name)
    return sorted(name for name in names if name)
