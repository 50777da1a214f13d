"""Which dtypes an argument stands for, through torch's groups and the project's own macros."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from migrate.core.version import TorchVersion
from migrate.cpp.model import macros
from migrate.cpp.model.names import is_projects
from migrate.cpp.model.reach import always_met_on
from migrate.cpp.model.scopes import hiding_namespace
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import is_wrapped, split_at_commas
from migrate.cpp.syntax.definitions import Definition
from migrate.cpp.syntax.words import Words, spelling, words_at
from migrate.releases.sets import NEWEST

# Captures `Half` in `kHalf`, `at::kHalf` and `::c10::ScalarType::Half`.
_DTYPE_SPELLING = re.compile(r"(?:::)?(?:(?:at|c10|torch|headeronly)::)*(?:ScalarType::|k)(\w+)")
_MOST_MACRO_DEPTH = 16


class ListedDtype(NamedTuple):
    """One entry in the list of a dispatch's dtypes."""

    name: str  # the ScalarType's name, or else the text as written
    is_known: bool  # it is a ScalarType, and every build has it in the list
    since: TorchVersion = macros.V2_SINCE  # the release in which its group gained it
    default_of: str | None = None  # a macro that supplies it, and that a build may define otherwise


def single_dtype(text: str) -> str | None:
    """Return the ScalarType that `text` spells, such as "Long" for `torch::kInt64`, or None."""
    match = _DTYPE_SPELLING.fullmatch(text)
    if match is None:
        return None
    name = macros.DTYPE_ALIASES.get(match[1], match[1])
    if name not in macros.DTYPES:
        return None
    return name


def is_torchs_dtype(unit: CppUnit, text: str, index: int) -> bool:
    """Tell whether a spelling such as `kHalf` or `at::kHalf` is torch's own at a token."""
    first, _, rest = text.partition("::")
    if not first:
        return True
    if not rest:
        return not is_projects(unit, text, index)
    return first == "ScalarType" or hiding_namespace(unit, first, index) is None


def listed_dtypes(unit: CppUnit, arguments: Iterable[range]) -> list[ListedDtype]:
    """Return the dtypes that some arguments stand for, in order and with any repetitions."""
    dtypes = []
    for argument in arguments:
        dtypes += _dtypes_in(unit, unit.words(argument), argument.start, depth=0)
    return dtypes


def merge_lists(builds: Sequence[Sequence[ListedDtype]]) -> list[ListedDtype]:
    """Make one list of those that builds choose between. What only some have is not known."""
    known_by_build = []
    by_name: dict[str, ListedDtype] = {}
    for build in builds:
        known_by_build.append({dtype.name for dtype in build if dtype.is_known})
        by_name |= {dtype.name: dtype for dtype in build}
    in_every_build = set.intersection(*known_by_build)
    return [dtype._replace(is_known=name in in_every_build) for name, dtype in by_name.items()]


def _dtypes_in(unit: CppUnit, words: Words, index: int, depth: int) -> list[ListedDtype]:
    """Return the dtypes in a list with commas.

    The list is used at the token `index`. `depth` counts the macros that it came through.
    """
    dtypes = []
    for item in split_at_commas(words):
        if item:
            dtypes += _dtypes_of_item(unit, words_at(words, item), index, depth)
    return dtypes


def _dtypes_of_item(unit: CppUnit, words: Words, index: int, depth: int) -> list[ListedDtype]:
    """Return the dtypes of one item of a list: a dtype, a group, or a macro of the project's."""
    if words[0] in (b"AT_EXPAND", b"AT_WRAP") and is_wrapped(words, range(len(words)), words[0]):
        return _dtypes_in(unit, words[2:-1], index, depth)
    text = spelling(words)
    if len(words) == 1:
        definitions = unit.definitions(text)
        if definitions:
            return _dtypes_of_macro(unit, text, definitions, index, depth)
    if text in macros.GROUPS:
        return _dtypes_of_group(unit, macros.GROUPS[text])
    name = single_dtype(text)
    if name and is_torchs_dtype(unit, text, index):
        return [ListedDtype(name, is_known=True)]
    return [ListedDtype(text, is_known=False)]


def _dtypes_of_macro(
    unit: CppUnit, name: str, definitions: list[Definition], index: int, depth: int
) -> list[ListedDtype]:
    """Read a macro of the project's, if it has one definition and takes no arguments."""
    definition = definitions[0]
    is_plain_list = len(definitions) == 1 and definition.parameters is None and definition.body
    if not is_plain_list or depth >= _MOST_MACRO_DEPTH:
        return [ListedDtype(name, is_known=False)]
    dtypes = _dtypes_in(unit, definition.body, index, depth + 1)
    if NEWEST in always_met_on(unit, definition.conditions):
        return dtypes
    # Under an #if, such as `#ifndef NAME`, it is only a default.
    return [dtype._replace(default_of=name) for dtype in dtypes]


def _dtypes_of_group(unit: CppUnit, group: macros.Group) -> list[ListedDtype]:
    """Return the dtypes that a group has on the newest torch that the project supports."""
    dtypes = []
    for name in group.dtypes:
        since = group.gained(name)
        if unit.context.target.reaches(since):
            dtypes.append(ListedDtype(name, is_known=True, since=since))
    return dtypes
