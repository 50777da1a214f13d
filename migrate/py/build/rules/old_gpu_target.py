"""GPU targets that the project's nvcc refuses. Their GPUs lose support, so the fix is unsafe.

A target is a number here, such as 61. It is written in an "option" of nvcc, such as `-arch=sm_61`,
or as an "entry" of a list, such as the `6.1` of `TORCH_CUDA_ARCH_LIST="6.1;8.0"`. Whether it is
dropped or raised is decided in `releases/hardware/gpus.py`. A `Code` is what nvcc makes for one
option or entry: machine code ("cubins") for some targets, and portable assembly (PTX) for some.
"""

import ast
import re
from bisect import bisect_left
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
    is_passed_with,
    next_item,
    previous_item,
    remove_items,
    text_of,
)
from migrate.py.model.contributions import strings_in
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import position
from migrate.releases.hardware import gpus
from migrate.releases.hardware.gpus import Code, Nvcc, Repair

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
# In a template, what stands before a number that gets PTX.
_BEFORE_PTX = r"(?<![\w-])code=\S*compute_|(?:^|-arch[= ]|architecture[= ])(?:sm|compute)_"
_ENTRY = re.compile(r"[^\s;,]+")
_FIRST_GPU = 20  # a smaller number is a version of CUDA


class _Mention(NamedTuple):
    """A literal that names GPU targets."""

    literal: ast.Constant
    codes: list[Code]  # one for an option, or one for each entry
    is_option: bool
    is_certain: bool  # it is seen to go to nvcc


def find(unit: PyUnit) -> Iterator[Finding]:
    nvcc = gpus.nvcc_for(unit.context.target)
    for mention in _mentions(unit):
        refused = [code for code in mention.codes if code.refused_by(nvcc)]
        if not refused:
            continue
        if finding := _check(unit, mention, min(refused), nvcc):
            yield finding


def invariant(unit: PyUnit) -> object:
    """Return what a fix must leave equal: the module without the targets that it may change."""
    nvcc = gpus.nvcc_for(unit.context.target)

    def has_only_old_targets(item: ast.expr) -> bool:
        value = next_item(unit, item) if _is_option_name(item) else item
        named = _gpus_in(text_of(value))
        return bool(named) and all(nvcc.may_change(gpu) for gpu in named)

    def drop_old_targets(node: ast.AST) -> list[object] | None:
        """Return a string's words without the GPUs that a fix may change; None if it has no GPU."""
        text = text_of(node)
        named = _gpus_in(text)
        if not named:
            return None
        words = re.findall(r"[^\s;,\[\]]+", gpus.without_targets(text))
        other_words = [word for word in words if not _gpus_in(word)]
        return [other_words, [gpu for gpu in named if not nvcc.may_change(gpu)]]

    return flattened_without(unit, has_only_old_targets, drop_old_targets)


def _check(unit: PyUnit, mention: _Mention, oldest: Code, nvcc: Nvcc) -> Finding | None:
    """Return the finding for a refused target, or None if it is there only for an older CUDA."""
    literal = mention.literal
    reach = flags.reach_of_flag(unit, literal)
    level = reach.level(nvcc.releases, unit.context.target, at_import=False)
    runs = runs_with_nvcc(unit, literal)
    if level is None or runs is False:
        return None
    span = unit.span(literal)
    if level is not Level.ERROR or runs is None or not mention.is_certain:
        return Finding.note(span, gpus.refusal(oldest, nvcc, None), "flag")

    repairs = _repairs(unit, mention, nvcc)
    if mention.is_option:
        edit = _repair_option(unit, mention, repairs[0], nvcc)
    else:
        edit = _repair_entries(unit, literal, repairs, nvcc)
    condition = gpus.condition_of_dropping(mention.codes, nvcc)
    fix = Fix.of([edit], ANY_TORCH, condition) if edit else None
    message = gpus.refusal(oldest, nvcc, repairs[mention.codes.index(oldest)])
    return Finding(span, message, fix, level, "flag")


def _repairs(unit: PyUnit, mention: _Mention, nvcc: Nvcc) -> list[Repair | None]:
    """Decide on each of a mention's options or entries. None is for one that nvcc takes."""
    mentions = _mentions(unit)
    own = bisect_left(mentions, position(mention.literal), key=_position_of)
    before: list[Code] = []
    after: list[Code] = []
    for other in mentions[max(own - gpus.MOST_NEIGHBOURS, 0) : own + gpus.MOST_NEIGHBOURS]:
        if other is mention or not is_passed_with(unit, mention.literal, other.literal):
            continue
        side = before if _position_of(other) < _position_of(mention) else after
        side += other.codes
    repairs: list[Repair | None] = []
    codes = mention.codes
    for index, code in enumerate(codes):
        repair = None
        if code.refused_by(nvcc):
            repair = gpus.repair_of(code, before + codes[:index], codes[index + 1 :] + after, nvcc)
        repairs.append(repair)
    return repairs


@per_unit
def _mentions(unit: PyUnit) -> list[_Mention]:
    """Return each literal that names targets, once: in flags, the environment and other lists."""
    mentions = []
    for flag in flags.flag_strings(unit):
        text = text_of(flag)
        if _is_option_name(previous_item(unit, flag)) or _SETS_A_TARGET.search(text):
            mentions.append(_Mention(flag, [_read_options(text)], is_option=True, is_certain=True))
        mentions += _mentions_put_into(unit, flag)
    for string in strings_in(unit, *_values_of_arch_list(unit)):
        codes = [gpus.read_entry(entry) for entry in _ENTRY.findall(text_of(string))]
        mentions.append(_Mention(string, codes, is_option=False, is_certain=True))
    for string in flags.untraced_strings(unit):
        text = text_of(string)
        if re.search(r"arch[= ]", text):
            codes = [_read_options(text)]
            mentions.append(_Mention(string, codes, is_option=True, is_certain=False))

    return _one_for_each_literal(mentions)


def _one_for_each_literal(mentions: list[_Mention]) -> list[_Mention]:
    """Keep each literal's first mention that has a GPU, and sort them by their places.

    A number may fill two templates, of which the second asks for PTX. Then it has that one's codes.
    """
    by_literal: dict[ast.Constant, _Mention] = {}
    for mention in mentions:
        if not any(code.gpus for code in mention.codes):
            continue
        first = by_literal.setdefault(mention.literal, mention)
        if any(code.ptx for code in mention.codes) and not mention.is_option:
            by_literal[mention.literal] = first._replace(codes=mention.codes)
    return sorted(by_literal.values(), key=_position_of)


def _position_of(mention: _Mention) -> tuple[int, int]:
    return position(mention.literal)


def _read_options(text: str) -> Code:
    """Read a string that may have several options as one."""
    codes = [gpus.read_option(option) for option in re.split(r"\s+(?=-)", text)]
    return Code(
        gpus=tuple(gpu for code in codes for gpu in code.gpus),
        cubins=tuple(gpu for code in codes for gpu in code.cubins),
        ptx=tuple(gpu for code in codes for gpu in code.ptx),
    )


def _mentions_put_into(unit: PyUnit, flag: ast.Constant) -> Iterator[_Mention]:
    """Yield the values that go into a template such as `f"-arch=sm_{number}"`."""
    gets_ptx = bool(flags.placeholders_after(unit, flag, _BEFORE_PTX))
    for placeholder in flags.placeholders_after(unit, flag, "sm_|compute_"):
        flag_runs = runs_with_nvcc(unit, flag) is True
        for constant, is_certain in flags.fillings(unit, placeholder):
            codes = []
            for entry in _ENTRY.findall(text_of(constant)):
                named = tuple(gpu for gpu in gpus.gpus_in_any_format([entry]) if gpu >= _FIRST_GPU)
                ptx = named if gets_ptx or entry.endswith(gpus.PTX) else ()
                codes.append(Code(named, cubins=named, ptx=ptx))
            if _gpus_in(text_of(constant)):
                yield _Mention(
                    constant, codes, is_option=False, is_certain=is_certain and flag_runs
                )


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
    if named := gpus.gpus_in_flag(text):
        return named
    entries = _ENTRY.findall(text)
    if all(gpus.gpus_in_any_format([entry]) for entry in entries):
        return gpus.gpus_in_any_format(entries)
    return []


def _is_option_name(item: ast.expr | None) -> bool:
    """Tell whether an item is only the name of an option, whose value is the list's next item."""
    return bool(_OPTION_NAME.fullmatch(text_of(item)))


def _repair_option(
    unit: PyUnit, mention: _Mention, repair: Repair | None, nvcc: Nvcc
) -> Edit | None:
    """Remove an option if it is to go, and can. Otherwise raise its refused targets."""
    literal = mention.literal
    text = text_of(literal)
    first_item: ast.expr = literal
    option = text
    previous = previous_item(unit, literal)
    if previous and _is_option_name(previous):
        first_item = previous
        option = f"{text_of(previous)} {text}"

    is_needed_by_code_option = "code" not in option and _has_code_option(unit)
    is_alone = _WHOLE_OPTION.fullmatch(option) and not is_needed_by_code_option
    if repair is Repair.DROP and is_alone and mention.codes[0].is_all_refused_by(nvcc):
        edit = remove_items(unit, first_item, literal)
        if edit:
            return edit
    return _replace_text(unit, literal, gpus.raised_option(text, nvcc, repair or Repair.RAISE))


@per_unit
def _has_code_option(unit: PyUnit) -> bool:
    """Tell whether the file passes a separate `-code`, which nvcc takes only beside an `-arch`."""
    texts = [text_of(flag) for flag in flags.flag_strings(unit)]
    return any(text.startswith(("-code", "--gpu-code")) for text in texts)


def _repair_entries(
    unit: PyUnit, literal: ast.Constant, repairs: list[Repair | None], nvcc: Nvcc
) -> Edit | None:
    """Drop or raise the refused entries of a literal, which has one of the `repairs` for each."""
    text = text_of(literal)
    if not _gpus_in(text):
        return None
    entries = _ENTRY.findall(text)
    kept = []
    for entry, repair in zip(entries, repairs, strict=True):
        if repair is None:
            kept.append(entry)
        elif repair is not Repair.DROP:
            kept.append(gpus.raised_entry(entry, nvcc, repair))
    if not kept:
        edit = remove_items(unit, literal, literal)
        if edit:
            return edit
        kept = [gpus.raised_entry(entries[-1], nvcc, Repair.RAISE)]

    kept = [entry for entry in kept if entry + gpus.PTX not in kept]
    before, *separators, after = _ENTRY.split(text)
    separator = separators[0] if separators else ""
    return _replace_text(unit, literal, before + separator.join(kept) + after)


def _replace_text(unit: PyUnit, literal: ast.Constant, new: str) -> Edit | None:
    """Give a literal a new value. Return None if it does not spell the old one out in one piece."""
    source = unit.source(literal)
    old = text_of(literal)
    if old not in decode(source) or not old.isascii():
        return None
    start = unit.span(literal).start + source.index(old.encode())
    return Edit.smallest(start, old.encode(), new.encode())
