"""What the engine needs to know of Python. Importing this loads no parser."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from migrate.core.edit import Span
from migrate.core.finding import Finding, Refusal
from migrate.core.results import Limit, Survey
from migrate.core.words import words_in
from migrate.project.context import Context
from migrate.project.language import Language
from migrate.project.packages import top_level_names
from migrate.project.project import Project

if TYPE_CHECKING:
    from migrate.py.model.unit import PyUnit

_FOREACH_IMPLEMENTATION = ("/torch/foreach/__init__.py", "/torch/foreach.py")
_RELATIVE_IMPORT_OR_RUN = re.compile(rb"from[\s\\]*\.|\brun\s|import_module")
_NOTEBOOK_ESCAPE = re.compile(rb"\\[nt]")


def _parse(code: bytes, context: Context, cells: Sequence[Span] | None) -> "PyUnit":
    from migrate.py.model.unit import PyUnit

    return PyUnit(code, context, cells)


def _survey(unit: "PyUnit") -> Survey:
    """Count the calls that go to torch.foreach already."""
    from migrate.py.foreach.calls import PUBLIC, references

    calls = [node for node, op in references(unit) if op.owner == PUBLIC and unit.call_of(node)]
    return Survey({"private-foreach": len(calls)})


def _limits(unit: "PyUnit") -> Iterator[Limit]:
    from migrate.py.api.breaks import limits

    return limits(unit)


def _is_run_on_import(unit: "PyUnit", span: Span) -> bool:
    from migrate.py.model.reach.control_flow import is_in_code_run_at_import

    return is_in_code_run_at_import(unit, span)


def _doubt(unit: "PyUnit", finding: Finding) -> str | None:
    from migrate.py.editing.renaming.evidence import doubt_about_place

    return doubt_about_place(unit, finding)


def _borrowed_names(text: bytes, context: Context) -> bytes:
    """Return the names of torch that a file uses without naming torch, one to a line.

    It gets them from another module of its project, as with `from .backend import nn`. A file that
    a run has shown to handle torch's objects counts as naming torch.
    """
    if not context.observations.is_empty:
        return b"\ntorch"
    project = context.project
    if b"torch" in text or project is None or not _may_import_from(project, context.path, text):
        return b""
    from migrate.py.model.graph.borrowing import borrowed_names

    return "".join(f"\n{name}" for name in borrowed_names(project, context.path, text)).encode()


def _may_import_from(project: Project, path: Path, text: bytes) -> bool:
    """Tell from the words of a file whether it is worth a parse, to see what it imports."""
    if _RELATIVE_IMPORT_OR_RUN.search(text):
        return True
    if b"import" not in text:
        return False
    words = set(words_in(_NOTEBOOK_ESCAPE.sub(b" ", text)))
    for name in top_level_names(project, path.parent):
        if words.issuperset(words_in(os.fsencode(name))):
            return True
    return False


def _exemption(path: Path, text: bytes) -> Refusal | None:
    """Skip torch.foreach itself, which calls the private functions, and would call itself."""
    if path.as_posix().endswith(_FOREACH_IMPLEMENTATION) or b"\ndef _make_foreach_api(" in text:
        return Refusal("torch.foreach implementation")
    return None


def _as_migrated(code: bytes) -> bytes:
    return code.replace(b"._foreach_", b".foreach.")


PYTHON = Language(
    "py",
    _parse,
    _survey,
    surveyed=b"foreach",
    limits=_limits,
    limited=(b"torch", b"compat", b"foreach"),
    embeds_cpp=b"load_inline",
    implied=_borrowed_names,
    exemption=_exemption,
    is_run_on_loading=_is_run_on_import,
    doubt=_doubt,
    as_migrated=_as_migrated,
)
