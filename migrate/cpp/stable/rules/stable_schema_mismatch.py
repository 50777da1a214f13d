"""A boxed kernel that disagrees with its schema. torch notices at the first call, or never."""

import re
from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.stable.reading.boxed import as_source, boxed_kernel, schemas_for
from migrate.cpp.stable.reading.libraries import STABLE_MACROS, libraries, string_value
from migrate.cpp.stable.reading.schemas import Schema
from migrate.cpp.stable.reading.signatures import Signature

# All of these are boxed as an integer, so one may stand for another.
_INTEGER = re.compile(r"^(SymInt|DeviceIndex|bool|ScalarType|Layout|MemoryFormat)\b")


def find(unit: CppUnit) -> Iterator[Finding]:
    source = as_source(unit)
    for library in libraries(source, STABLE_MACROS):
        for registration in library.registrations:
            if source.word(registration.method) != b"impl" or len(registration.arguments) != 2:
                continue
            operator, function = registration.arguments
            kernel = boxed_kernel(unit, function.start)
            name = (string_value(source, operator) or "").rpartition("::")[2]
            if kernel is None or not name:
                continue
            # Several may have one name, as under an #if. One pair that agrees will do.
            differences = []
            for schema in schemas_for(unit, source.spelling(library.namespace), name):
                differences += [_difference(schema, one) for one in kernel.own + kernel.in_headers]
            if differences and all(differences):
                message = f"{unit.tokens.name(kernel.name)} {differences[0]}; make the two agree"
                yield Finding(unit.tokens.span(kernel.name), message, level=Level.ERROR)


def _difference(schema: Schema, signature: Signature) -> str | None:
    """Say how a function differs from a schema, or return None if it is not seen to."""
    if any("..." in parameter.text for parameter in signature.parameters):
        return None
    if len(signature.parameters) != len(schema.parameters):
        counts = f"{len(signature.parameters)} arguments, and the schema of {schema.full_name}"
        return f"takes {counts} has {len(schema.parameters)}"
    for declared, stated in zip(signature.parameters, schema.parameters, strict=True):
        if not _agree(declared.in_schema, stated.type):
            return f"takes {declared.text} for `{stated.type} {stated.name}` of {schema.full_name}"

    results = [result.in_schema for result in signature.results]
    if results == [None]:  # such as `auto`, which may be a tuple or nothing
        return None
    is_same_count = len(results) == len(schema.results)
    pairs = zip(results, schema.results, strict=False)
    if is_same_count and all(_agree(declared, stated.type) for declared, stated in pairs):
        return None
    declared_results = ", ".join(result.text for result in signature.results) or "nothing"
    stated_results = ", ".join(result.type for result in schema.results)
    return (
        f"returns {declared_results}, and the schema of {schema.full_name} has ({stated_results})"
    )


def _agree(declared: str | None, stated: str) -> bool:
    """Tell whether two types, as a schema writes them, are boxed alike. None may be anything."""
    return declared is None or _INTEGER.sub("int", declared) == _INTEGER.sub("int", stated)
