"""A source on the stable ABI whose build sets no target, so that it serves no older torch."""

from collections.abc import Iterator

from migrate.core.finding import Finding
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.stable.reading.extension import is_old_header
from migrate.cpp.stable.reading.stated_targets import stated_target
from migrate.releases.stable import FIRST_USEFUL_TARGET, TARGET_MACRO, encode_target

_MESSAGE = (
    f"no build file sets {TARGET_MACRO}, so the binary may need the very torch that built it; "
    f"define it for every compiler, as {encode_target(FIRST_USEFUL_TARGET)} for torch "
    f"{FIRST_USEFUL_TARGET}"
)


def find(unit: CppUnit) -> Iterator[Finding]:
    includes = [line for line in unit.directives.includes if b"torch/csrc/stable/" in line.header]
    # A file that is half ported cannot have a target yet.
    external = unit.external_headers | unit.includers.external_includes
    if not includes or any(is_old_header(name) for name in external):
        return
    target = stated_target(unit)
    if target.has_build and not target.is_set:
        yield Finding(unit.tokens.extent(includes[0].tokens), _MESSAGE, subject="file")
