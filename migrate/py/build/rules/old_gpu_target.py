"""GPU targets that today's nvcc refuses. Dropping one drops those GPUs, so the fix is unsafe.

A target is a number here, such as 61. It is written in an "option" of nvcc, such as `-arch=sm_61`,
or as an "entry" of a list, such as the `6.1` of `TORCH_CUDA_ARCH_LIST="6.1;8.0"`.
"""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.edit import Edit
from migrate.core.finding import Finding, Fix, Level
from migrate.core.lines import decode
from migrate.core.version import ANY_TORCH
from migrate.project.unit import per_unit
from migrate.py.build import flags
from migrate.py.build.cuda_guards import runs_with_nvcc
from migrate.py.build.flag_lists import (
    flattened_without,
    items_beside,
    next_item,
    previous_item,
    remove_items,
    text_of,
)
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

_ARCH_LIST = "TORCH_CUDA_ARCH_LIST"
_OPTION_NAME = re.compile(r"-gencode|--generate-code|-arch|--gpu-architecture")
_WHOLE_OPTION = re.compile(
    rf"""
    (?:{_OPTION_NAME.pattern}) [= ]
    (?:arch=\w+,code=)?
    ["\[]? \w+(?:,\w+)* ["\]]?    # sm_61, or [sm_61,compute_61]
    """,
    re.VERBOSE,
)
_SETS_A_TARGET = re.compile(r"(?:arch|code|architecture)[= ]|^sm_\w+$")
_TARGET_NAME = re.compile(r"(?<![^\W_])(compute|sm|lto)_[0-9]{2,3}[af]?\b")  # sm_61, compute_90a
_ENTRY = re.compile(r"[^\s;,]+")
_FIRST_GPU = 20  # a smaller number is a version of CUDA


class _Mention(NamedTuple):
    """A literal that may name GPU targets."""

    literal: ast.Constant
    gpus: list[int]
    is_option: bool  # if not, it holds entries
    is_certain: bool  # it is seen to go to nvcc


def find(unit: PyUnit) -> Iterator[Finding]:
    seen = set()
    for mention in _mentions(unit):
        if mention.literal in seen or not _has_refused(mention.gpus):
            continue
        seen.add(mention.literal)
        if finding := _check(unit, mention):
            yield finding


def invariant(unit: PyUnit) -> object:
    """Return what a fix must leave equal: the module without the refused targets.

    The oldest accepted one is left out too, as it takes the place of one that cannot simply go.
    """

    def has_only_old_targets(item: ast.expr) -> bool:
        value = next_item(unit, item) if _is_option_name(item) else item
        gpus = _gpus_in(text_of(value))
        return bool(gpus) and all(is_refused(gpu) or gpu == OLDEST_GPU for gpu in gpus)

    def drop_old_targets(node: ast.AST) -> list[object] | None:
        text = text_of(node)
        gpus = _gpus_in(text)
        if not gpus:
            return None
        words = _ENTRY.findall(_TARGET_NAME.sub("", text))
        other_words = [word for word in words if not _gpus_in(word)]
        newer_gpus = [gpu for gpu in gpus if gpu > OLDEST_GPU and not is_refused(gpu)]
        return [other_words, newer_gpus]

    return flattened_without(unit, has_only_old_targets, drop_old_targets)


def _check(unit: PyUnit, mention: _Mention) -> Finding | None:
    """Return the finding for a refused target, or None if it is there only for an older CUDA."""
    literal = mention.literal
    reach = flags.reach_of_flag(unit, literal)
    level = reach.level(WITH_NVCC, unit.context.target, at_import=False)
    runs = runs_with_nvcc(unit, literal)
    if level is None or runs is False:
        return None
    span = unit.span(literal)
    cause = gpu_refusal(min(gpu for gpu in mention.gpus if is_refused(gpu)))
    if level is not Level.ERROR or runs is None or not mention.is_certain:
        return Finding.note(span, f"{cause}; keep this only for an older CUDA", "flag")
    edit = _drop_option(unit, literal) if mention.is_option else _drop_entries(unit, literal)
    fix = Fix.of([edit], ANY_TORCH, WITHOUT_OLD_GPUS) if edit else None
    return Finding(span, f"{cause}; drop this one, or build with CUDA 12", fix, level, "flag")


def _mentions(unit: PyUnit) -> Iterator[_Mention]:
    """Yield the literals that may name targets: in flags, the environment and other lists."""
    for flag in flags.flag_strings(unit):
        text = text_of(flag)
        if _is_option_name(previous_item(unit, flag)) or _SETS_A_TARGET.search(text):
            yield _Mention(flag, gpus_in_flag(text), is_option=True, is_certain=True)
        yield from _mentions_put_into(unit, flag)
    for string in strings_in(unit, *_values_of_arch_list(unit)):
        gpus = [gpu for entry in _ENTRY.findall(text_of(string)) for gpu in gpus_in_entry(entry)]
        yield _Mention(string, gpus, is_option=False, is_certain=True)
    for string in flags.untraced_strings(unit):
        text = text_of(string)
        if re.search(r"arch[= ]", text):
            yield _Mention(string, gpus_in_flag(text), is_option=True, is_certain=False)


def _mentions_put_into(unit: PyUnit, flag: ast.Constant) -> Iterator[_Mention]:
    """Yield the values that go into a template such as `f"-arch=sm_{number}"`."""
    for placeholder in flags.placeholders_after(unit, flag, "sm_|compute_"):
        flag_runs = runs_with_nvcc(unit, flag) is True
        for constant, is_certain in flags.fillings(unit, placeholder):
            gpus = [gpu for gpu in _gpus_in(text_of(constant)) if gpu >= _FIRST_GPU]
            yield _Mention(constant, gpus, is_option=False, is_certain=is_certain and flag_runs)


def _values_of_arch_list(unit: PyUnit) -> Iterator[ast.expr]:
    """Yield what the file gives the environment variable TORCH_CUDA_ARCH_LIST, or its default."""
    for text, key in unit.strings:
        if text != _ARCH_LIST:
            continue
        parent = unit.parent[key]
        context = unit.parent[parent] if isinstance(parent, ast.Subscript) else parent
        match context:
            # As in `environ[KEY] = value` or `environ.setdefault(KEY, value)`.
            case ast.Assign(value=value) | ast.Call(args=[_, value]) if value is not parent:
                yield value
            case ast.Dict(keys, values) if key in keys:
                yield values[keys.index(key)]
    for keyword in unit.nodes(ast.keyword):
        if keyword.arg == _ARCH_LIST:
            yield keyword.value


def _gpus_in(text: str) -> list[int]:
    """Return the targets in options of nvcc, or in a list of entries that holds nothing else."""
    if in_options := gpus_in_flag(text):
        return in_options
    gpus = []
    for entry in _ENTRY.findall(text):
        of_entry = gpus_in_entry(entry) or gpus_in_number(entry)
        if not of_entry:
            return []
        gpus += of_entry
    return gpus


def _has_refused(gpus: list[int]) -> bool:
    return any(is_refused(gpu) for gpu in gpus)


def _is_option_name(item: ast.expr | None) -> bool:
    """Tell whether an item is only the name of an option, whose value is the list's next item."""
    return bool(_OPTION_NAME.fullmatch(text_of(item)))


def _drop_option(unit: PyUnit, literal: ast.Constant) -> Edit | None:
    """Remove an option. If it cannot go, put the oldest accepted target in each old one's place."""
    text = text_of(literal)
    gpus = gpus_in_flag(text)
    first_item: ast.expr = literal
    option = text
    previous = previous_item(unit, literal)
    if previous and _is_option_name(previous):
        first_item = previous
        option = f"{text_of(previous)} {text}"

    is_needed_by_code_option = "code" not in option and _has_code_option(unit)
    is_all_refused = all(is_refused(gpu) for gpu in gpus)
    if _WHOLE_OPTION.fullmatch(option) and is_all_refused and not is_needed_by_code_option:
        edit = remove_items(unit, first_item, literal)
        if edit:
            return edit
    if any(is_refused(gpu) and gpu > OLDEST_GPU for gpu in gpus):
        return None  # the oldest target cannot stand in for a newer one
    return _replace_text(unit, literal, _TARGET_NAME.sub(_oldest_if_refused, text))


def _oldest_if_refused(target: re.Match[str]) -> str:
    """Return the like of `sm_75` for a refused `sm_61`, and an accepted target as it is."""
    if _has_refused(gpus_in_flag(target[0])):
        return f"{target[1]}_{OLDEST_GPU}"
    return target[0]


@per_unit
def _has_code_option(unit: PyUnit) -> bool:
    """Tell whether the file passes a separate `-code`, which nvcc takes only beside an `-arch`."""
    texts = [text_of(flag) for flag in flags.flag_strings(unit)]
    return any(text.startswith(("-code", "--gpu-code")) for text in texts)


def _drop_entries(unit: PyUnit, literal: ast.Constant) -> Edit | None:
    """Remove the refused entries. If no target would be left, put in the oldest accepted one."""
    text = text_of(literal)
    if not _gpus_in(text):
        return None
    entries = _ENTRY.findall(text)
    kept = [entry for entry in entries if not _has_refused(_gpus_in(entry))]
    if not kept:
        if _leaves_an_item(unit, literal):
            edit = remove_items(unit, literal, literal)
            if edit:
                return edit
        kept = [str(OLDEST_GPU)] if gpus_in_number(entries[0]) else [OLDEST_ENTRY]

    before, *separators, after = _ENTRY.split(text)
    separator = separators[0] if separators else ""
    listed = separator.join(kept)
    # Newer GPUs ran on the PTX of a target that goes, so they still need some.
    if "+PTX" in text and "+PTX" not in listed:
        listed += "+PTX"
    return _replace_text(unit, literal, before + listed + after)


def _leaves_an_item(unit: PyUnit, literal: ast.Constant) -> bool:
    """Tell whether a list keeps an item without this one. If all are refused, the last stays."""
    items = items_beside(unit, literal)
    is_all_refused = all(_has_refused(_gpus_in(text_of(item))) for item in items)
    return literal is not items[-1] or not is_all_refused


def _replace_text(unit: PyUnit, literal: ast.Constant, new: str) -> Edit | None:
    """Give a literal a new value. Return None if it does not spell the old one out in one piece."""
    source = unit.source(literal)
    old = text_of(literal)
    if old not in decode(source) or not old.isascii():
        return None
    start = unit.span(literal).start + source.index(old.encode())
    return Edit.smallest(start, old.encode(), new.encode())
