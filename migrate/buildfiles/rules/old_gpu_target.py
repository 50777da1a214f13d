"""A build file names a GPU target that today's nvcc refuses.

It may stand in an option, such as `-arch=sm_50`, or in a list, such as TORCH_CUDA_ARCH_LIST. The
fix drops it. That drops support for those GPUs, so the fix is unsafe.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from migrate.buildfiles.removal import removal
from migrate.buildfiles.unit import BuildUnit
from migrate.buildfiles.values import Value
from migrate.core.edit import Edit, Span
from migrate.core.finding import Finding, Fix, Level
from migrate.core.lines import decode
from migrate.core.version import ANY_TORCH
from migrate.releases.toolchains import (
    OLDEST_ENTRY,
    OLDEST_GPU,
    WITH_NVCC,
    WITHOUT_OLD_GPUS,
    gpu_refusal,
    gpus_in_entry,
    gpus_in_flag,
    gpus_in_number,
    is_refused,
)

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
    read_entry: Callable[[str], list[int]]
    oldest_entry: str  # the oldest target that nvcc takes, in this format


class _RefusedTarget(NamedTuple):
    """A place that names a target which nvcc refuses."""

    span: Span  # of its option, or its entry in a list
    gpu: int  # the oldest that it names
    edit: Edit | None  # None if it cannot be dropped by itself


def find(unit: BuildUnit) -> Iterator[Finding]:
    list_formats = _list_formats(unit)
    reported = set()  # two values can share their text
    for value in unit.values:
        # None if the conditions around it keep out each supported torch that has this nvcc.
        level = value.guard.reach.level(WITH_NVCC, unit.context.target, at_import=False)
        if level is None:
            continue
        targets = list(_refused_in_options(unit, value))
        for list_format in list_formats:
            if value.name in list_format.variables:
                targets += _refused_in_list(unit, value, list_format)
        for target in targets:
            if target.span not in reported and unit.uses_torch:
                reported.add(target.span)
                yield _finding(target, level)


def invariant(unit: BuildUnit) -> object:
    """Return the words of each statement, without the refused targets and their options."""
    statements = []
    for statement in unit.statements:
        words = _words_without_refused_targets(decode(statement))
        if not _adds_nothing(words):
            statements.append(words)
    return statements


def _list_formats(unit: BuildUnit) -> list[_ListFormat]:
    """Return each format of list, with the variables of this build that are in it."""
    with_versions = unit.flows.with_inputs(["TORCH_CUDA_ARCH_LIST"])
    with_numbers = unit.flows.with_inputs(["CMAKE_CUDA_ARCHITECTURES", "CUDA_ARCHITECTURES"])
    with_numbers |= unit.variables_after(rb"(?:sm|compute)_")
    with_names = unit.variables_after(rb"(?:arch|code|architecture)[= ]")
    return [
        _ListFormat(with_versions, gpus_in_entry, f"{OLDEST_ENTRY}+PTX"),
        _ListFormat(with_numbers, gpus_in_number, str(OLDEST_GPU)),
        _ListFormat(with_names, _gpus_in_name, f"sm_{OLDEST_GPU}"),
    ]


def _finding(target: _RefusedTarget, level: Level) -> Finding:
    """Report a target as an error with its fix, or at any lower `level` as a note."""
    cause = gpu_refusal(target.gpu)
    if level is not Level.ERROR:  # today's nvcc may never get it
        message = f"{cause}; keep this only for an older CUDA"
        return Finding.note(target.span, message, subject="flag")
    fix = None
    if target.edit:
        fix = Fix.of([target.edit], ANY_TORCH, WITHOUT_OLD_GPUS)
    message = f"{cause}; drop this one, or build with CUDA 12"
    return Finding(target.span, message, fix, Level.ERROR, subject="flag")


def _refused_in_options(unit: BuildUnit, value: Value) -> Iterator[_RefusedTarget]:
    """Yield each of nvcc's options in `value` that names a refused target."""
    options = _find_options(value)
    # `-arch` and `-code` work as a pair, so neither can go while one names a target that stays.
    pair_must_stay = False
    for option in options:
        gpus = gpus_in_flag(decode(option[0]))
        if option["arch_or_code"] and not _are_all_refused(gpus):
            pair_must_stay = True
    for option in options:
        refused = [gpu for gpu in gpus_in_flag(decode(option[0])) if is_refused(gpu)]
        if not refused:
            continue
        span = Span(*option.span())
        edit = None
        is_held_by_pair = option["arch_or_code"] and pair_must_stay
        if not is_held_by_pair and _is_whole(option) and _count_targets(option) == len(refused):
            edit = removal(unit, value, span)
        yield _RefusedTarget(span, min(refused), edit)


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
    has_paired_quotes = option[0].count(b'"') % 2 == 0
    ends_here = _END_OF_OPTION.match(option.string, option.end()) is not None
    return has_name and has_paired_quotes and ends_here


def _count_targets(option: re.Match[bytes]) -> int:
    """Count the words in an option's value, whether or not they can be read as targets."""
    return len(re.findall(rb"\w+", _OPTION_NAME.sub(b"", option[0])))


def _refused_in_list(
    unit: BuildUnit, value: Value, list_format: _ListFormat
) -> Iterator[_RefusedTarget]:
    """Yield each entry of the list `value` that names only refused targets."""
    refused = []
    for word in value.words:
        gpus = list_format.read_entry(decode(unit.text[word.start : word.end]))
        if gpus and _are_all_refused(gpus):
            refused.append((word, min(gpus)))
    would_be_empty = len(refused) == len(value.words) and not value.adding_statement
    for word, gpu in refused:
        if would_be_empty and word == value.words[-1]:
            # An empty list is an error of its own, so the oldest good target takes this place.
            edit = Edit(word.start, word.end, list_format.oldest_entry.encode())
        else:
            edit = removal(unit, value, word)
        yield _RefusedTarget(word, gpu, edit)


def _gpus_in_name(entry: str) -> list[int]:
    """Return the target in an entry such as `sm_61` or `compute_61`, or else none."""
    if re.fullmatch(r"(?:sm|compute)_\w+", entry):
        return gpus_in_flag(entry)
    return []


def _are_all_refused(gpus: list[int]) -> bool:
    return all(is_refused(gpu) for gpu in gpus)


def _words_without_refused_targets(statement: str) -> list[str]:
    """Split a statement into words, and leave out all that the fix may remove or put in."""
    words: list[str] = []
    for word in _TOKEN.findall(statement.replace("SHELL:", "")):
        gpus = _gpus_in_any_format(word)
        if gpus and _are_all_refused(gpus):
            while words and _INTRODUCES_A_TARGET.fullmatch(words[-1]):
                words.pop()
        else:
            words.append(word)
    # The oldest good target, alone in a list, may have been put there to keep it from being empty.
    target_indexes = [index for index, word in enumerate(words) if _gpus_in_any_format(word)]
    if len(target_indexes) == 1:
        index = target_indexes[0]
        follows_an_option = words[index - 1].startswith("-")
        if _gpus_in_any_format(words[index]) == [OLDEST_GPU] and not follows_an_option:
            del words[index]
    return words


def _gpus_in_any_format(word: str) -> list[int]:
    return gpus_in_flag(word) or gpus_in_entry(word) or gpus_in_number(word)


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
