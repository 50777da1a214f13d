"""A name of the stable ABI that the build's target hides, as it is from a newer torch."""

import os
from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.stable.reading.boxed import as_source
from migrate.cpp.stable.reading.extension import is_old_header
from migrate.cpp.stable.reading.source import Source
from migrate.cpp.stable.reading.stated_targets import stated_target
from migrate.releases import stable

_CLASSES = ("torch::stable::Tensor", "torch::stable::accelerator::Stream")
_VERSION_MACROS = (b"TORCH_FEATURE_VERSION", b"TORCH_TARGET_VERSION")


def find(unit: CppUnit) -> Iterator[Finding]:
    if any(is_old_header(name) for name in unit.external_headers):
        return  # the target is some other extension's
    target = stated_target(unit)
    if target.version is None:
        return
    source = as_source(unit)
    for tokens, row in _stable_names(source):
        if row.target > target.version and not _is_guarded(source, tokens.start):
            message = (
                f"{source.spelling(tokens)} needs the target {row.target}, and "
                f"{os.path.basename(target.path)} sets {target.version}; do without it, or set "
                f"{stable.TARGET_MACRO} to {stable.encode_target(row.target)}"
            )
            yield Finding(source.tokens.extent(tokens), message, level=Level.ERROR)


def _stable_names(source: Source) -> Iterator[tuple[range, stable.StableName]]:
    """Yield each use of a function, a type, a macro or a method of the stable ABI."""
    known = stable.names()
    for index in source.code:
        text = source.tokens.name(index)
        name = source.qualified_name(index) if source.starts_name(index) else None
        if name:
            row = known.get("::".join(name.parts))
            if row and not source.definitions(text) and not source.declarations(text):
                yield name.tokens, row
        elif source.tokens.is_member(index) and source.word(index + 1) in (b"(", b"<"):
            for class_name in _CLASSES:
                row = known.get(f"{class_name}::{text}")
                if row and not source.declarations(text):
                    yield range(index, index + 1), row


def _is_guarded(source: Source, index: int) -> bool:
    """Tell whether an #if on the target stands around a token."""
    for condition in source.directives.conditions_at(index):
        if any(macro in condition.test for macro in _VERSION_MACROS):
            return True
    return False
