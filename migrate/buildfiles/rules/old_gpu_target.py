"""A build file names a GPU target that the project's nvcc refuses.

It may stand in an option, such as `-arch=sm_50`, or in a list, such as TORCH_CUDA_ARCH_LIST. The
fix drops it, or raises it where newer GPUs ran on it. Either way the old GPUs lose support, so the
fix is unsafe. `releases/hardware/gpus.py` decides which.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import NamedTuple

from migrate.buildfiles.removal import removal
from migrate.buildfiles.unit import BuildUnit
from migrate.buildfiles.values import Value
from migrate.core.edit import Edit, Span
from migrate.core.finding import Finding, Fix, Level
from migrate.core.lines import decode
from migrate.core.version import ANY_TORCH
from migrate.project.unit import per_unit
from migrate.releases.hardware import gpus
from migrate.releases.hardware.gpus import Code, Nvcc, Repair
from migrate.releases.sets import EVERY

# One target or several: `sm_50`, `sm_50,compute_50`, or such a list in quotes or brackets.
_TARGETS = rb"""(?:\\?"[\w,]++\\?"|\[[\w,]++\]|\w++(?:,(?:sm|compute|lto)_\w++)*+)"""
# Between an option and its value. In CMake they may be two quoted arguments, or two list items.
_GAP = rb"""(?:=|"?(?:[\s;]|\\\r?\n)++"?)"""
_OPTION = re.compile(
    rb"""
      (?<![\w-]) (?:-gencode|--generate-code) %(gap)s arch=\w++,code=%(targets)s
    | (?<![\w-]) (?P<arch_or_code> -arch|--gpu-architecture|-code|--gpu-code ) %(gap)s %(targets)s
    | \b arch=\w++,code=%(targets)s  # the value of a `-gencode` that stands somewhere else
    """
    % {b"gap": _GAP, b"targets": _TARGETS},
    re.VERBOSE,
)
_OPTION_NAME = re.compile(rb"-[\w-]+|\b(?:arch|code)=")
_END_OF_OPTION = re.compile(rb"""[\s;"')#>]|\\\s|$""")
# For the invariant: a word or a mark of a statement, and a word that only introduces a target.
_TOKEN = re.compile(r"\+=|[\w.+-]+|[^\s;,=\"'\\\[\]]")
_INTRODUCES_A_TARGET = re.compile(r"-*(?:gen|generate-|gpu-)?(?:code|arch\w*)")


class _ListFormat(NamedTuple):
    """One way to list targets, such as `7.5` or `75` or `sm_75`."""

    variables: set[str]  # those whose values end up in such a list
    read_entry: Callable[[str], Code]


class _Target(NamedTuple):
    """An option, or an entry of a list, that names GPUs."""

    span: Span
    code: Code
    option: re.Match[bytes] | None  # None for an entry


def find(unit: BuildUnit) -> Iterator[Finding]:
    nvcc = gpus.nvcc_for(unit.context.target)
    reported = set()  # two values can share their text
    for value in unit.values:
        # None if the conditions around it keep out each supported torch that has this nvcc.
        level = value.guard.reach.level(nvcc.releases, unit.context.target, at_import=False)
        if level is None:
            continue
        for target in _targets_in(unit, value):
            if not target.code.refused_by(nvcc) or target.span in reported:
                continue
            if unit.uses_torch or unit.makes_a_library_for_torch:
                reported.add(target.span)
                yield _finding(unit, value, target, level, nvcc)


def invariant(unit: BuildUnit) -> object:
    """Return the words of each statement, without the targets that a fix may take or put in."""
    nvcc = gpus.nvcc_for(unit.context.target)
    statements = []
    for statement in unit.statements:
        words = _words_without_old_targets(decode(statement), nvcc)
        if not _adds_nothing(words):
            statements.append(words)
    return statements


def _finding(unit: BuildUnit, value: Value, target: _Target, level: Level, nvcc: Nvcc) -> Finding:
    """Report a target as an error with its fix, or at any lower `level` as a note."""
    if level is not Level.ERROR:  # this nvcc may never get it
        return Finding.note(target.span, gpus.refusal(target.code, nvcc, None), subject="flag")
    others = _passed_with(unit, value)
    own = bisect_left(others, target.span, key=lambda other: other.span)
    nearby = others[max(own - gpus.MOST_NEIGHBOURS, 0) : own + gpus.MOST_NEIGHBOURS]
    before = [other.code for other in nearby if other.span < target.span]
    after = [other.code for other in nearby if other.span > target.span]
    repair = gpus.repair_of(target.code, before, after, nvcc)
    if target.option:
        repair = _repair_of_option(unit, value, target, repair)
    fix = None
    if edits := _edits(unit, value, target, repair, nvcc):
        fix = Fix.of(edits, ANY_TORCH, gpus.condition_of_dropping([target.code], nvcc))
    message = gpus.refusal(target.code, nvcc, repair)
    return Finding(target.span, message, fix, Level.ERROR, subject="flag")


def _repair_of_option(unit: BuildUnit, value: Value, target: _Target, repair: Repair) -> Repair:
    """Raise an `-arch` or a `-code` that has its partner beside it, as neither can go alone."""
    if target.option and target.option["arch_or_code"] and _has_code_option(unit, value):
        return Repair.RAISE
    return repair


def _edits(
    unit: BuildUnit, value: Value, target: _Target, repair: Repair, nvcc: Nvcc
) -> list[Edit]:
    """Return the edits that make a repair, or none if the target is tied to something else."""
    start, end = target.span
    text = decode(unit.text[start:end])
    if target.option and not _can_be_edited(unit, value, target.option, nvcc):
        return []
    if repair is Repair.DROP:
        edit = removal(unit, value, target.span)
        return [edit] if edit else []
    if target.option:
        new = gpus.raised_option(text, nvcc, repair)
        return [Edit.smallest(start, unit.text[start:end], new.encode())]

    new = gpus.raised_entry(text, nvcc, repair)
    for other in _targets_in(unit, value):
        lacks_only_ptx = decode(unit.text[other.span.start : other.span.end]) + gpus.PTX == new
        if not lacks_only_ptx:
            continue
        if edit := removal(unit, value, target.span):
            return [edit, Edit.insert(other.span.end, gpus.PTX.encode())]
    return [Edit(start, end, new.encode())]


def _can_be_edited(unit: BuildUnit, value: Value, option: re.Match[bytes], nvcc: Nvcc) -> bool:
    """Tell whether an option is whole, and neither it nor its partner names a target that stays."""
    code = gpus.read_option(decode(option[0]))
    if not _is_whole(option) or _count_targets(option) != len(code.refused_by(nvcc)):
        return False
    if not option["arch_or_code"] or not _has_code_option(unit, value):
        return True
    pair = [other for other in _targets_in(unit, value) if other.option]
    return all(other.code.is_all_refused_by(nvcc) for other in pair)


@per_unit
def _has_code_option(unit: BuildUnit, value: Value) -> bool:
    """Tell whether a value has a separate `-code`, which nvcc takes only beside an `-arch`."""
    return any(
        option["arch_or_code"] in (b"-code", b"--gpu-code") for option in _find_options(value)
    )


@per_unit
def _targets_in(unit: BuildUnit, value: Value) -> list[_Target]:
    """Return the options and the entries in a value that name GPUs."""
    targets = []
    for option in _find_options(value):
        targets.append(_Target(Span(*option.span()), gpus.read_option(decode(option[0])), option))
    taken = {offset for target in targets for offset in range(*target.span)}
    for list_format in _list_formats(unit):
        if value.name not in list_format.variables:
            continue
        for word in value.words:
            code = list_format.read_entry(decode(unit.text[word.start : word.end]))
            if code.gpus and word.start not in taken:
                taken.add(word.start)
                targets.append(_Target(word, code, option=None))
    return targets


@per_unit
def _passed_with(unit: BuildUnit, value: Value) -> list[_Target]:
    """Return the targets in this file that surely go to nvcc whenever those in `value` do."""
    targets = list(_targets_in(unit, value))
    values = _values_with_targets(unit)
    own = bisect_left(values, value.spans, key=lambda each: each.spans)
    for other in values[max(own - gpus.MOST_NEIGHBOURS, 0) : own + gpus.MOST_NEIGHBOURS]:
        always_runs = other.guard is value.guard or other.guard.always == EVERY
        if other is value or not always_runs or not value.name or other.targets != value.targets:
            continue
        if other.name == value.name:
            later = max(value, other, key=lambda each: each.spans)
            is_together = not later.replaces or later.name in later.references
        else:
            is_together = unit.flows.are_read_together(value.name, other.name)
        if is_together:
            targets += _targets_in(unit, other)
    return sorted(targets, key=lambda target: target.span)


@per_unit
def _values_with_targets(unit: BuildUnit) -> list[Value]:
    """Return the values that name GPUs, and that some build surely reads, in order."""
    values = [value for value in unit.values if value.guard.reach.certain]
    with_targets = [value for value in values if _targets_in(unit, value)]
    return sorted(with_targets, key=lambda value: value.spans)


@per_unit
def _list_formats(unit: BuildUnit) -> list[_ListFormat]:
    """Return each format of list, with the variables of this build that are in it."""
    with_versions = unit.flows.with_inputs(["TORCH_CUDA_ARCH_LIST"])
    with_numbers = unit.flows.with_inputs(["CMAKE_CUDA_ARCHITECTURES", "CUDA_ARCHITECTURES"])
    with_numbers |= unit.variables_after(
        rb"(?:[,\s-]code=\S*compute_|(?:-arch|architecture)[= ]\w+_)"
    )
    with_cubins = unit.variables_after(rb"(?:sm|compute)_")
    with_names = unit.variables_after(rb"(?:arch|code|architecture)[= ]")
    return [
        _ListFormat(with_versions, gpus.read_entry),
        _ListFormat(with_numbers, gpus.read_number),
        _ListFormat(with_cubins, _read_number_of_cubin),
        _ListFormat(with_names, _read_name),
    ]


def _read_number_of_cubin(entry: str) -> Code:
    """Read a number that goes only into the like of `code=sm_$(NUMBER)`."""
    return gpus.read_number(entry)._replace(ptx=())


def _read_name(entry: str) -> Code:
    """Read an entry such as `sm_61` or `compute_61`."""
    if re.fullmatch(r"(?:sm|compute)_\w+", entry):
        return gpus.read_option(entry)
    return Code()


def _find_options(value: Value) -> list[re.Match[bytes]]:
    """Return the options in `value` that name GPU targets."""
    if not re.search(rb"(?:sm|compute)_", value.text):
        return []
    # An option may span two arguments, so the search runs over the gaps between them too. But it
    # must not start in such a gap, which may be a comment.
    options = _OPTION.finditer(value.file_text, value.spans[0].start, value.spans[-1].end)
    starts = {word.start for word in value.words}
    starts.update(option.start() for option in value.matches(_OPTION))
    return [option for option in options if option.start() in starts]


def _is_whole(option: re.Match[bytes]) -> bool:
    """Tell whether a match is a complete option: with its name, paired quotes, and its own end."""
    has_name = option[0].startswith(b"-")
    has_paired_quotes = option[0].count(b'"') % 2 == 0 and option[0].count(b'\\"') % 2 == 0
    ends_here = _END_OF_OPTION.match(option.string, option.end()) is not None
    return has_name and has_paired_quotes and ends_here


def _count_targets(option: re.Match[bytes]) -> int:
    """Count the words in an option's value, whether or not they can be read as targets."""
    return len(re.findall(rb"\w+", _OPTION_NAME.sub(b"", option[0])))


def _words_without_old_targets(statement: str, nvcc: Nvcc) -> list[str]:
    """Split a statement into words, and leave out all that the fix may remove or put in."""
    words: list[str] = []
    for word in _TOKEN.findall(statement.replace("SHELL:", "")):
        named = gpus.gpus_in_any_format([word])
        if named and all(nvcc.may_change(gpu) for gpu in named):
            while words and _INTRODUCES_A_TARGET.fullmatch(words[-1]):
                words.pop()
        else:
            words.append(word)
    return words


def _adds_nothing(words: list[str]) -> bool:
    """Tell whether these words are a statement left with nothing to add, which the fix removes."""
    match words:
        case [*_, "+="]:
            return True
        case ["list" | "string", "APPEND" | "PREPEND", _variable]:
            return True
        case [_command_without_arguments]:
            return True
    return False
