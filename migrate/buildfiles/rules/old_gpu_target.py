"""GPU targets that today's nvcc refuses. Dropping one drops those GPUs, so the fix is unsafe."""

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

_TARGETS = rb"""(?:\\?"[\w,]++\\?"|\[[\w,]++\]|\w++(?:,(?:sm|compute|lto)_\w++)*+)"""
# In CMake the option and its value may be two quoted arguments, or two items of a list.
_GAP = rb"""(?:=|"?(?:[\s;]|\\\r?\n)++"?)"""
_OPTION = re.compile(
    rb"(?<![\w-])(?:(?:-gencode|--generate-code)%(gap)sarch=\w++,code=%(targets)s"
    rb"|(?P<half>-arch|--gpu-architecture|-code|--gpu-code)%(gap)s%(targets)s)"
    rb"|\barch=\w++,code=%(targets)s" % {b"gap": _GAP, b"targets": _TARGETS}
)
_OPTION_NAME = re.compile(rb"-[\w-]+|\b(?:arch|code)=")
_END = re.compile(rb"""[\s;"')#>]|\\\s|$""")


class _Listing(NamedTuple):
    """One way to list targets."""

    holders: set[str]  # the variables that end up in such a list
    gpus: Callable[[str], list[int]]
    oldest: str


def invariant(unit: BuildUnit) -> object:
    """The words of each statement, without the refused targets and the options that carry them."""
    statements = (_words_that_matter(decode(statement)) for statement in unit.statements)
    return [words for words in statements if not _adds_nothing(words)]


def find(unit: BuildUnit) -> Iterator[Finding]:
    numbers = unit.flows.into(["CMAKE_CUDA_ARCHITECTURES", "CUDA_ARCHITECTURES"])
    listings = (
        _Listing(unit.flows.into(["TORCH_CUDA_ARCH_LIST"]), gpus_in_entry, f"{OLDEST_ENTRY}+PTX"),
        _Listing(numbers | unit.feeding(rb"(?:sm|compute)_"), gpus_in_number, str(OLDEST_GPU)),
        _Listing(
            unit.feeding(rb"(?:arch|code|architecture)[= ]"), _gpus_in_name, f"sm_{OLDEST_GPU}"
        ),
    )
    seen = set()
    for value in unit.values:
        level = value.guard.reach.level(WITH_NVCC, unit.context.target, at_import=False)
        found = [*_in_options(unit, value)]
        found += (hit for listing in listings for hit in _in_list(unit, value, listing))
        for span, gpus, edit in found if level is not None and found and unit.uses_torch else ():
            if span not in seen:
                seen.add(span)
                yield _finding(span, min(gpus), edit, level is Level.ERROR)


def _finding(span: Span, gpu: int, edit: Edit | None, is_certain: bool) -> Finding:
    cause = gpu_refusal(gpu)
    if not is_certain:
        return Finding.note(span, f"{cause}; keep this only for an older CUDA", "flag")
    fix = Fix.of([edit], ANY_TORCH, WITHOUT_OLD_GPUS) if edit else None
    return Finding(span, f"{cause}; drop this one, or build with CUDA 12", fix, Level.ERROR, "flag")


def _in_options(unit: BuildUnit, value: Value) -> Iterator[tuple[Span, list[int], Edit | None]]:
    if not value.spans or not re.search(rb"(?:sm|compute)_", value.text):
        return
    # An option may span two arguments, so this looks at all of the value's text at once.
    options = _OPTION.finditer(unit.text, value.spans[0].start, value.spans[-1].end)
    starts = {item.start for item in value.items} | {m.start() for m in value.matches(_OPTION)}
    found = [
        (option, gpus_in_flag(decode(option[0]))) for option in options if option.start() in starts
    ]
    are_halves_mixed = any(
        option["half"] and not all(map(is_refused, gpus)) for option, gpus in found
    )
    for option, gpus in found:
        if refused := list(filter(is_refused, gpus)):
            is_whole = option[0].startswith(b"-") and not (option["half"] and are_halves_mixed)
            names = re.findall(rb"\w+", _OPTION_NAME.sub(b"", option[0]))
            is_closed = option[0].count(b'"') % 2 == 0 and _END.match(unit.text, option.end())
            can_go = is_whole and is_closed and len(names) == len(refused)
            span = Span(*option.span())
            yield span, refused, removal(unit, value, span) if can_go else None


def _in_list(
    unit: BuildUnit, value: Value, listing: _Listing
) -> Iterator[tuple[Span, list[int], Edit | None]]:
    if value.name not in listing.holders:
        return
    entries = [(item, listing.gpus(decode(unit.text[slice(*item)]))) for item in value.items]
    doomed = [(item, gpus) for item, gpus in entries if gpus and all(map(is_refused, gpus))]
    # An empty list is an error of its own, so the oldest target that is left takes the last place.
    is_emptied = len(doomed) == len(entries) and not value.addition
    for item, gpus in doomed:
        if is_emptied and item == doomed[-1][0]:
            yield item, gpus, Edit(*item, listing.oldest.encode())
        else:
            yield item, gpus, removal(unit, value, item)


def _gpus_in_name(entry: str) -> list[int]:
    return gpus_in_flag(entry) if re.fullmatch(r"(?:sm|compute)_\w+", entry) else []


def _words_that_matter(statement: str) -> list[str]:
    kept: list[str] = []
    targets = []
    for word in re.findall(r"\+=|[\w.+-]+|[^\s;,=\"'\\\[\]]", statement.replace("SHELL:", "")):
        gpus = gpus_in_flag(word) or gpus_in_entry(word) or gpus_in_number(word)
        if gpus and all(map(is_refused, gpus)):
            while kept and re.fullmatch(r"-*(?:gen|generate-|gpu-)?(?:code|arch\w*)", kept[-1]):
                kept.pop()
        else:
            kept.append(word)
            targets += [(len(kept) - 1, gpus)] if gpus else []
    if (
        len(targets) == 1
        and targets[0][1] == [OLDEST_GPU]
        and not kept[targets[0][0] - 1].startswith("-")
    ):
        del kept[targets[0][0]]  # it may stand in for a list that would be empty
    return kept


def _adds_nothing(words: list[str]) -> bool:
    match words:
        case [*_, "+="] | ["list" | "string", "APPEND" | "PREPEND", _] | [_]:
            return True
    return False
