"""CUDA names that the nvcc of today's torch no longer has, from rules/tables/removed-cuda.toml."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Level
from migrate.core.lines import decode
from migrate.cpp.model.comparable import comparable_words, joined
from migrate.cpp.model.evidence import Swap
from migrate.cpp.model.fixes import fix_at, level_at
from migrate.cpp.model.names import is_from_outside, is_in_unused_macro
from migrate.cpp.model.receivers import declared_variable
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.directives import Condition
from migrate.releases.hardware.gpus import NVCC, nvcc_for
from migrate.releases.tables import table


class _RemovedName(NamedTuple):
    """A row of the table. It has either a `new` name or `advice`."""

    key: str  # `function`, `namespace::member` or `struct.field`
    new: str | None = None
    advice: str | None = None
    in_kernels: bool = False  # it is device code, which other vendors' compilers still take
    is_template: bool = False  # it declares a global, as in `texture<float> name;`


_TABLE = table("removed-cuda")
# By the last word of the key, which is the token to look for.
_REMOVED = {
    re.split(r"\.|::", key)[-1].encode(): _RemovedName(key, **row)
    for key, row in _TABLE["names"].items()
}
# A test of one macro, with a space between its words: `A`, `defined A` or `! defined ( A )`.
_TEST_OF_ONE_MACRO = re.compile(r"(?P<negated>! )?(?:defined )?(?:\( )?(?P<macro>\w+)(?: \))?")
# The end of a call of one of torch's functions that give a cudaDeviceProp.
_GETS_DEVICE_PROPERTIES = re.compile(r"get(Current)?DeviceProperties\(.*\)$")
_LONGEST_GETTER_CALL = 9  # tokens


def invariant(unit: CppUnit) -> object:
    """Return the tokens, with each old name in its new form."""
    words = comparable_words(unit)
    for index in unit.tokens.indices_of_any(_REMOVED):
        old = unit.tokens.word(index)
        if new := _REMOVED[old].new:
            words[index] = words[index].replace(old, new.encode())
    return joined(words)


def find(unit: CppUnit) -> Iterator[Finding]:
    for index in unit.tokens.indices_of_any(_REMOVED):
        removed = _REMOVED[unit.tokens.word(index)]
        if not _is_cudas(unit, index, removed):
            continue
        level = _level(unit, index)
        if level is None:
            continue
        span = unit.tokens.span(index)
        fix = None
        if removed.new:
            swap = Swap(removed.key, removed.new)
            fix = fix_at(unit, index, [Edit(*span, removed.new.encode())], swap=swap)
        advice = removed.new or removed.advice
        message = f"{removed.key} does not compile with nvcc {NVCC}; use {advice}"
        yield Finding(span, message, fix, level)


def _is_cudas(unit: CppUnit, index: int, removed: _RemovedName) -> bool:
    """Tell whether a token really is the removed name, and not another with the same spelling."""
    if removed.in_kernels and unit.context.path.suffix not in (".cu", ".cuh"):
        return False
    name = unit.tokens.name(index)
    if "." in removed.key:
        if not unit.tokens.is_member(index) or not unit.is_use(index):
            return False
        struct = removed.key.partition(".")[0]
        return _has_type(unit, index - 2, struct) and not unit.declarations(name)
    if not _is_written_as_expected(unit, index, removed):
        return False
    return is_from_outside(unit, index) and not unit.definitions(name)


def _is_written_as_expected(unit: CppUnit, index: int, removed: _RemovedName) -> bool:
    """Tell whether a token has its namespace, declares a global, or is called, as its row says."""
    tokens = unit.tokens
    if "::" in removed.key:
        return (
            f"{tokens.name(index - 2)}{tokens.name(index - 1)}{tokens.name(index)}" == removed.key
        )
    if removed.is_template:
        if tokens.word(index + 1) != b"<" or tokens.word(index - 1) == b"::":
            return False
        return unit.structure.block_at(tokens.starts[index]) is None
    return tokens.word(index + 1) == b"("


def _has_type(unit: CppUnit, last: int, struct: str) -> bool:
    """Tell whether what ends at a token is declared as `struct`, or is a call that gives one."""
    if variable := declared_variable(unit, last, seen_from=last):
        if variable.type != "auto" or variable.value_end is None:
            return variable.type.endswith(struct)
        last = variable.value_end
    first = max(last + 1 - _LONGEST_GETTER_CALL, 0)
    return _GETS_DEVICE_PROPERTIES.search(unit.spelling(range(first, last + 1))) is not None


def _level(unit: CppUnit, index: int) -> Level | None:
    """Return the level of a removed name at a token, or None if an #if may keep it from nvcc."""
    conditions = list(unit.directives.conditions_at(index))
    if unit.is_header:
        # Of the places that include it, the one under the fewest #if tests counts.
        least_guarded = min(unit.headers.inclusion_conditions(), key=len, default=())
        conditions.extend(least_guarded)
    undecided = [condition for condition in conditions if not _holds_with_nvcc(condition)]
    if any(re.fullmatch(_TABLE["guards"], _text(condition)) for condition in undecided):
        return None
    nvcc = nvcc_for(unit.context.target)
    if nvcc.version < int(NVCC):
        return None
    level = level_at(unit, index, nvcc.releases)
    if level is not None and (undecided or is_in_unused_macro(unit, index)):
        return Level.NOTE
    return level


def _holds_with_nvcc(condition: Condition) -> bool:
    """Tell whether a condition only asks for CUDA, or for no other vendor."""
    test = _TEST_OF_ONE_MACRO.fullmatch(_text(condition))
    if test is None:
        return False
    must_be_set = condition.must_pass != bool(test["negated"])
    expected = _TABLE["with_cuda"] if must_be_set else _TABLE["other_vendors"]
    return re.fullmatch(expected, test["macro"]) is not None


def _text(condition: Condition) -> str:
    """Return the words of a condition's test, with a space between each two."""
    return decode(b" ".join(condition.test))
