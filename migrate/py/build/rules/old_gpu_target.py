"""GPU targets that today's nvcc refuses. Dropping one drops those GPUs, so the fix is unsafe."""

import ast
import re
from collections.abc import Callable, Iterator

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix, Level
from migrate.core.lines import decode
from migrate.core.version import ANY_TORCH
from migrate.project.unit import per_unit
from migrate.py.build import flags
from migrate.py.build.cuda_guards import runs_with_nvcc
from migrate.py.build.lists import neighbour, removal, text_of, without
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import strings_in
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

_VARIABLE = "TORCH_CUDA_ARCH_LIST"
_OPTION = r"-gencode|--generate-code|-arch|--gpu-architecture"
_TARGETS = r"""(?:arch=\w+,code=)?["\[]?\w+(?:,\w+)*["\]]?"""
_NAME = re.compile(r"(?<![^\W_])(compute|sm|lto)_[0-9]{2,3}[af]?\b")
_ENTRY = re.compile(r"[^\s;,]+")
_Hit = tuple[ast.Constant, list[int], Callable[[PyUnit, ast.Constant], Edit | None], bool]


def invariant(unit: PyUnit) -> object:
    """The module without the targets up to the oldest, which stands in for one that cannot go."""

    def is_dropped(item: ast.expr) -> bool:
        is_option = re.fullmatch(_OPTION, text_of(item))
        gpus = _gpus(text_of(neighbour(unit, item, 1) if is_option else item))
        return bool(gpus) and all(is_refused(gpu) or gpu == OLDEST_GPU for gpu in gpus)

    def later_targets(node: ast.AST) -> list[object] | None:
        if not (gpus := _gpus(text := text_of(node))):
            return None
        words = [word for word in _ENTRY.findall(_NAME.sub("", text)) if not _gpus(word)]
        return [words, [gpu for gpu in gpus if gpu > OLDEST_GPU and not is_refused(gpu)]]

    return without(unit, is_dropped, later_targets)


def find(unit: PyUnit) -> Iterator[Finding]:
    seen = set()
    for node, gpus, edit_of, is_certain in _targets(unit):
        if not (refused := list(filter(is_refused, gpus))) or node in seen:
            continue
        seen.add(node)
        level = flags.reach_of_flag(unit, node).level(WITH_NVCC, unit.context.target, False)
        if level is None or (runs := runs_with_nvcc(unit, node)) is False:
            continue
        span, cause = unit.span(node), gpu_refusal(min(refused))
        if level is Level.ERROR and runs and is_certain:
            edit = edit_of(unit, node)
            fix = Fix.of([edit], ANY_TORCH, WITHOUT_OLD_GPUS) if edit else None
            yield Finding(
                span, f"{cause}; drop this one, or build with CUDA 12", fix, level, "flag"
            )
        else:
            yield Finding.note(span, f"{cause}; keep this only for an older CUDA", "flag")


def _targets(unit: PyUnit) -> Iterator[_Hit]:
    for string in flags.flag_strings(unit):
        is_value = re.fullmatch(_OPTION, text_of(neighbour(unit, string, -1)))
        if is_value or re.search(r"(?:arch|code|architecture)[= ]|^sm_\w+$", text_of(string)):
            yield string, gpus_in_flag(text_of(string)), _without_option, True
        for hole in flags.holes(unit, string, "sm_|compute_"):
            is_reached = runs_with_nvcc(unit, string) is True
            for value, is_certain in flags.fillings(unit, hole):
                gpus = [gpu for gpu in _gpus(text_of(value)) if gpu >= 20]  # not a CUDA version
                yield value, gpus, _without_entries, is_certain and is_reached
    for string in strings_in(unit, *_values_of_variable(unit)):
        entries = _ENTRY.findall(text_of(string))
        yield string, [gpu for e in entries for gpu in gpus_in_entry(e)], _without_entries, True
    for string in flags.untraced_strings(unit):
        if re.search(r"arch[= ]", text_of(string)):
            yield string, gpus_in_flag(text_of(string)), _without_option, False


def _values_of_variable(unit: PyUnit) -> Iterator[ast.expr]:
    for name in (string for text, string in unit.strings if text == _VARIABLE):
        parent = unit.parent[name]
        match unit.parent[parent] if isinstance(parent, ast.Subscript) else parent:
            case ast.Assign(value=value) | ast.Call(args=[_, value]) if value is not parent:
                yield value
            case ast.Dict(keys, values) if name in keys:
                yield values[keys.index(name)]
    yield from (keyword.value for keyword in unit.nodes(ast.keyword) if keyword.arg == _VARIABLE)


def _gpus(text: str) -> list[int]:
    """Those of nvcc's options, or of a list that holds nothing else."""
    listed = [gpus_in_entry(entry) or gpus_in_number(entry) for entry in _ENTRY.findall(text)]
    return gpus_in_flag(text) or [gpu for gpus in listed if all(listed) for gpu in gpus]


def _without_option(unit: PyUnit, string: ast.Constant) -> Edit | None:
    """Where the whole option cannot go, the oldest target that is left takes the place."""
    text, before = text_of(string), neighbour(unit, string, -1)
    first = before if before and re.fullmatch(_OPTION, text_of(before)) else string
    whole = f"{text_of(first)} {text}" if first is not string else text
    is_half = "code" not in whole and _has_code_option(unit)
    is_whole = re.fullmatch(f"(?:{_OPTION})[= ]{_TARGETS}", whole) and not is_half
    can_go = is_whole and all(map(is_refused, gpus_in_flag(text)))
    if can_go and (edit := removal(unit, first, string)):
        return edit
    if any(is_refused(gpu) and gpu > OLDEST_GPU for gpu in gpus_in_flag(text)):
        return None

    def raised(name: re.Match[str]) -> str:
        return f"{name[1]}_{OLDEST_GPU}" if is_refused(gpus_in_flag(name[0])[0]) else name[0]

    return _retyped(unit, string, _NAME.sub(raised, text))


def _without_entries(unit: PyUnit, value: ast.Constant) -> Edit | None:
    text = text_of(value)
    entries = _ENTRY.findall(text)
    kept = [entry for entry in entries if not any(map(is_refused, _gpus(entry)))]
    row = getattr(unit.parent[value], "elts", [value])
    has_others = value is not row[-1] or not all(
        any(map(is_refused, _gpus(text_of(i)))) for i in row
    )
    if not _gpus(text):
        return None
    if not kept and has_others and (edit := removal(unit, value, value)):
        return edit
    # Newer GPUs ran on the PTX of a target that goes, so they still need some.
    needs_ptx = "+PTX" in text and not any("+PTX" in entry for entry in kept)
    kept = kept or [str(OLDEST_GPU) if gpus_in_number(entries[0]) else OLDEST_ENTRY]
    start, end = text.index(entries[0]), text.rindex(entries[-1]) + len(entries[-1])
    separator = next(iter(_ENTRY.split(text[start:end])[1:-1]), "")
    listed = separator.join(kept) + "+PTX" * needs_ptx
    return _retyped(unit, value, text[:start] + listed + text[end:])


def _retyped(unit: PyUnit, constant: ast.Constant, text: str) -> Edit | None:
    """None if the literal does not spell its value out in one piece."""
    start, source, old = unit.span(constant).start, unit.source(constant), text_of(constant)
    if old not in decode(source) or not old.isascii():
        return None
    return Edit.smallest(start + source.index(old.encode()), old.encode(), text.encode())


@per_unit
def _has_code_option(unit: PyUnit) -> bool:
    """nvcc takes `-code` only beside an `-arch`."""
    return any(re.match("-code|--gpu-code", text_of(flag)) for flag in flags.flag_strings(unit))
