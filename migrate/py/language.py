"""What the engine needs to know of Python. Importing this loads no parser."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from migrate.core.edit import Span
from migrate.core.finding import Refusal
from migrate.core.results import Limit, Survey
from migrate.core.words import words_in
from migrate.project.context import Context
from migrate.project.language import Language
from migrate.py.graph.modules import modules_of
from migrate.py.syntax.import_text import modules_taken_from, names_from_torch

if TYPE_CHECKING:
    from migrate.py.model.unit import PyUnit
    from migrate.releases.sets import Releases

_FOREACH_IMPLEMENTATION = ("/torch/foreach/__init__.py", "/torch/foreach.py")


def _parse(code: bytes, context: Context, cells: Sequence[Span] | None) -> "PyUnit":
    from migrate.py.model.unit import PyUnit

    return PyUnit(code, context, cells)


def _survey(unit: "PyUnit") -> Survey:
    from migrate.py.foreach.calls import PUBLIC, references

    public = (node for node, op in references(unit) if op.owner == PUBLIC)
    return Survey({"private-foreach": sum(unit.call_of(node) is not None for node in public)})


def _limits(unit: "PyUnit") -> Iterator[Limit]:
    from migrate.py.api.limits import limits

    return limits(unit)


def releases_that_finish(code: bytes) -> "Releases":
    """The releases that get to the end of a module, past its assertions and exits."""
    from migrate.py.model.reach import finishing

    return finishing(_parse(code, Context(Path()), None)).possible


def _implied(text: bytes, context: Context) -> bytes:
    """A file can use torch without naming it, as after `from .backend import nn`."""
    if b"torch" in text:
        return b""
    modules = modules_of(context)
    paths = filter(None, map(modules.find, modules_taken_from(text)))
    names = {name for path in paths for name in names_from_torch(modules.text(path))}
    if not (names := {name for name in names if name in text}):
        return b""
    words = set(words_in(re.sub(rb"\\[nt]", b" ", text)))  # a notebook's text has escapes
    return b"\ntorch" if any(words.issuperset(words_in(name)) for name in names) else b""


def _exemption(path: Path, text: bytes) -> Refusal | None:
    # Its functions call the private ones, and rewritten they would call themselves.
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
    limited=(b"torch",),
    embeds_cpp=b"load_inline",
    implied=_implied,
    exemption=_exemption,
    as_migrated=_as_migrated,
)
