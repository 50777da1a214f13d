"""A `float` or an `int` in a boxed kernel, which compiles and gets the wrong bytes."""

from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.stable.reading.boxed import as_source, boxed_kernel
from migrate.cpp.stable.reading.signatures import NARROW_TYPES, CppType, Signature


def find(unit: CppUnit) -> Iterator[Finding]:
    reported = set()  # one function may be boxed for several backends
    for box in as_source(unit).occurrences(b"TORCH_BOX"):
        kernel = boxed_kernel(unit, box)
        if kernel is None or unit.tokens.word(kernel.name) in reported:
            continue
        # Of several functions of one name, any may be meant.
        if not all(_narrow_types(signature) for signature in kernel.own + kernel.in_headers):
            continue
        reported.add(unit.tokens.word(kernel.name))
        name = unit.tokens.name(kernel.name)
        signature = (kernel.own or kernel.in_headers)[-1]
        for narrow in _narrow_types(signature):
            span = unit.tokens.span(kernel.name)
            if kernel.own:
                span = unit.tokens.extent(narrow.tokens)
            verb = "returns" if narrow in signature.results else "takes"
            old = narrow.innermost
            message = (
                f"{name} {verb} {old}, and TORCH_BOX copies the bytes of a 64-bit value without "
                f"converting it; write {NARROW_TYPES[old]}"
            )
            yield Finding(span, message, level=Level.ERROR, subject="type")


def _narrow_types(signature: Signature) -> list[CppType]:
    types = signature.parameters + signature.results
    return [cpp for cpp in types if cpp.innermost in NARROW_TYPES and cpp.in_schema]
