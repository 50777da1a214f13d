"""The kernels that a file hands to TORCH_BOX, and the schemas that they are registered for."""

from pathlib import Path
from typing import NamedTuple

from migrate.cpp.model.unit import CppUnit
from migrate.cpp.stable.reading.libraries import (
    STABLE_MACROS,
    function_name,
    libraries,
    string_value,
)
from migrate.cpp.stable.reading.schemas import Schema, parse_schema
from migrate.cpp.stable.reading.signatures import Signature, signatures_in
from migrate.cpp.stable.reading.source import Source
from migrate.project.context import Context
from migrate.project.files import text_of
from migrate.project.index import files_like, index_root
from migrate.project.project import Project, remembered
from migrate.project.unit import per_unit
from migrate.releases.stable import FIRST_TARGET
from migrate.releases.toolchains import CUDA, CXX

# By an operator's namespace and its name with any overload.
Schemas = dict[tuple[str, str], list[Schema]]


class BoxedKernel(NamedTuple):
    name: int  # the token of the function's name in TORCH_BOX
    own: list[Signature]  # its declarations in this file
    in_headers: list[Signature]  # and those in the project's headers, whose tokens are not ours


@per_unit
def as_source(unit: CppUnit) -> Source:
    """Return a file as any torch with a stable ABI compiles it. Its tokens are those of `unit`."""
    return Source(unit.text, unit.context, FIRST_TARGET)


def boxed_kernel(unit: CppUnit, box: int) -> BoxedKernel | None:
    """Read the TORCH_BOX at a token. Return None unless it names a function that is in sight."""
    source = as_source(unit)
    if source.word(box) != b"TORCH_BOX" or source.word_after(box) != b"(":
        return None
    name = function_name(source, range(box, source.nesting.closer(box + 1) + 1))
    if name is None or source.word(name) in source.parameters_at(name):
        return None
    word = source.word(name)
    in_headers = []
    for header in unit.headers.ask(_read_header, containing=word):
        in_headers += signatures_in(header, word)
    own = signatures_in(source, word)
    return BoxedKernel(name, own, in_headers) if own or in_headers else None


def _read_header(text: bytes, context: Context) -> Source:
    return Source(text, context, FIRST_TARGET)


def schemas_for(unit: CppUnit, namespace: str, name: str) -> list[Schema]:
    """Return an operator's schemas: those in the file, or else those anywhere in the project."""
    own = _schemas_in(as_source(unit)).get((namespace, name))
    project = unit.context.project
    if own or project is None:
        return own or []
    root = index_root(project, unit.context.path.parent)
    return _schemas_below(project, root).get((namespace, name), []) if root else []


@remembered
def _schemas_below(project: Project, root: Path) -> Schemas:
    """Return the schemas of all the sources below a folder."""
    schemas: Schemas = {}
    for suffix in CXX + CUDA:
        for path in files_like(project, root, f"**/*{suffix}"):
            text = text_of(project, path)
            if b"STABLE_TORCH_LIBRARY" not in text:
                continue
            source = Source(text, Context(Path(path), project=project), FIRST_TARGET)
            for operator, own in _schemas_in(source).items():
                schemas.setdefault(operator, []).extend(own)
    return schemas


@per_unit
def _schemas_in(source: Source) -> Schemas:
    """Return the schemas that one file's stable libraries define."""
    schemas: Schemas = {}
    for library in libraries(source, STABLE_MACROS):
        for registration in library.registrations:
            if source.word(registration.method) != b"def" or not registration.arguments:
                continue
            if schema := parse_schema(string_value(source, registration.arguments[0]) or ""):
                operator = (source.spelling(library.namespace), schema.full_name)
                schemas.setdefault(operator, []).append(schema)
    return schemas
