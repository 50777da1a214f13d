"""CUDA names that the nvcc of today's torch no longer has."""

import re
from collections.abc import Iterator
from itertools import chain

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Level
from migrate.core.lines import decode
from migrate.cpp.model.fixes import fix_at, level_at
from migrate.cpp.model.meaning import joined, words_without
from migrate.cpp.model.names import is_from_outside, may_be_unused
from migrate.cpp.model.receivers import value_of
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.records import Condition
from migrate.releases.tables import table
from migrate.releases.toolchains import NVCC, WITH_NVCC

_TABLE = table("removed-cuda")
_ROWS = _TABLE["names"]
_KEYS = {re.split(r"\.|::", key)[-1].encode(): key for key in _ROWS}
_ONE_MACRO = re.compile(r"(?P<negated>! )?(?:defined )?(?:\( )?(?P<macro>\w+)(?: \))?")


def invariant(unit: CppUnit) -> object:
    """The tokens, with each old name in its new form."""
    words = words_without(unit, lambda header: False)
    for index, word in enumerate(unit.tokens.words):
        if word in _KEYS and (new := _ROWS[_KEYS[word]].get("new")):
            words[index] = words[index].replace(word, new.encode())
    return joined(words)


def find(unit: CppUnit) -> Iterator[Finding]:
    for index in unit.tokens.among(_KEYS):
        key = _KEYS[unit.tokens.word(index)]
        if _is_cudas(unit, index, key) and (level := _level(unit, index)) is not None:
            span, new = unit.tokens.span(index), _ROWS[key].get("new")
            fix = fix_at(unit, index, [Edit(*span, new.encode())]) if new else None
            message = f"{key} does not compile with nvcc {NVCC}; use {new or _ROWS[key]['advice']}"
            yield Finding(span, message, fix, level)


def _is_cudas(unit: CppUnit, index: int, key: str) -> bool:
    """Whether the token is the name, the member of a namespace, or the field that `key` means."""
    word, row = unit.tokens.word, _ROWS[key]
    name = decode(word(index))
    if row.get("in_kernels") and unit.context.path.suffix not in (".cu", ".cuh"):
        return False
    if "." in key:
        is_field = word(index - 1) in (b".", b"->") and unit.is_use(index)
        return (
            is_field
            and _is_a(unit, index - 2, key.partition(".")[0])
            and not unit.declarations(name)
        )
    if "::" in key:
        is_written_so = b"".join(unit.words(range(max(index - 2, 0), index + 1))) == key.encode()
    elif row.get("is_template"):
        is_written_so = word(index + 1) == b"<" and word(index - 1) != b"::"
        is_written_so = is_written_so and not unit.structure.block_at(unit.tokens.starts[index])
    else:
        is_written_so = word(index + 1) == b"("
    return is_written_so and is_from_outside(unit, index) and not unit.definitions(name)


def _is_a(unit: CppUnit, last: int, struct: str) -> bool:
    """Whether the expression that ends at `last` is declared so, or is fetched as one."""
    declared, value = value_of(unit, last, last) or ("auto", last)
    if declared != "auto" or value is None:
        return declared.endswith(struct)
    ending = b"".join(unit.words(range(max(value - 8, 0), value + 1)))
    return re.search(rb"get(Current)?DeviceProperties\(.*\)$", ending) is not None


def _level(unit: CppUnit, index: int) -> Level | None:
    conditions = [*unit.directives.conditions_at(index)]
    if unit.is_header:
        plainest = sorted(unit.headers.inclusions(), key=len)[:1]
        conditions += chain(*plainest)
    open_ones = [_text(part) for part in conditions if not _holds_with_nvcc(part)]
    if any(re.fullmatch(_TABLE["guards"], test) for test in open_ones):
        return None
    level = level_at(unit, index, WITH_NVCC)
    return Level.NOTE if level and (open_ones or may_be_unused(unit, index)) else level


def _holds_with_nvcc(condition: Condition) -> bool:
    """Whether it only asks for CUDA, or for no other vendor."""
    if not (test := _ONE_MACRO.fullmatch(_text(condition))):
        return False
    is_set = condition.must_pass != bool(test["negated"])
    return (
        re.fullmatch(_TABLE["with_cuda" if is_set else "other_vendors"], test["macro"]) is not None
    )


def _text(condition: Condition) -> str:
    return decode(b" ".join(condition.test))
