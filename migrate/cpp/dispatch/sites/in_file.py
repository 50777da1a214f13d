"""The dispatches in a file's code, with those behind the project's own macros.

A `Site` is one dispatch. A *wrapper* is a macro of the project's that may expand to some. Each use
of a wrapper is expanded by one step, and the result is searched in the same way as the file.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from migrate.core.finding import Refusal
from migrate.cpp.dispatch.dtype_lists import ListedDtype
from migrate.cpp.dispatch.sites.by_hand import DtypeTest, dtype_tests, is_named_like_a_dispatch
from migrate.cpp.dispatch.sites.site import UNREAD_DTYPES, Site, merge_sites
from migrate.cpp.dispatch.sites.torch_macros import label_text, torch_site
from migrate.cpp.dispatch.sites.wrappers import wrapper_names
from migrate.cpp.model import macros
from migrate.cpp.model.expansion import definitions_in_force, expand_once
from migrate.cpp.model.reach import reach_at
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import closing_bracket, split_at_commas
from migrate.cpp.syntax.calls import NOT_CALLED, Call
from migrate.cpp.syntax.definitions import Definition
from migrate.cpp.syntax.words import Words, words_at
from migrate.project.unit import per_unit

# Stands for the code in a wrapper's arguments, whose dispatches are listed where they are written.
_ELIDED = b"migrate_elided_code"


class DispatchUse(NamedTuple):
    """A macro in the code, and the dispatches that it stands for."""

    name: int  # the token of the macro's name
    call: Call | Refusal
    sites: list[Site]

    @property
    def tokens(self) -> range:
        """The whole call, or only the name if no call can be read."""
        if isinstance(self.call, Call):
            return self.call.tokens
        return range(self.name, self.name + 1)


@per_unit
def dispatch_uses(unit: CppUnit) -> list[DispatchUse]:
    """Return the uses in order. What stands in a #define counts where that macro is used."""
    uses = _find_uses(unit, wrapper_names(unit))
    return [use for use in uses if not all(site.is_fragment for site in use.sites)]


def _find_uses(unit: CppUnit, wrappers: frozenset[bytes]) -> list[DispatchUse]:
    """Return, in order, each use of a macro that stands for a dispatch or for some of its cases."""
    words = set(unit.tokens.words)
    suspects = {word for word in words if word in wrappers or is_named_like_a_dispatch(word)}
    if not suspects:
        return []
    names = []
    for index in unit.tokens.indices_of_any(suspects):
        if not unit.directives.containing(index) and reach_at(unit, index).possible:
            names.append(index)

    uses: dict[int, DispatchUse] = {}
    # Inner ones first, so that an outer one can leave them out of its arguments.
    for index, call in reversed(unit.calls_at(names).items()):
        if sites := _sites_at(unit, index, call, wrappers, later_uses=uses):
            uses[index] = DispatchUse(index, call, sites)
    return list(reversed(uses.values()))


def _sites_at(
    unit: CppUnit,
    index: int,
    call: Call | Refusal,
    wrappers: frozenset[bytes],
    later_uses: Mapping[int, DispatchUse],
) -> list[Site]:
    """Return the dispatches of the macro that is named at a token."""
    if call is NOT_CALLED and _is_argument_of_template(unit, index):
        return []
    name = unit.tokens.name(index)
    is_torchs = name in macros.DISPATCH_MACROS
    definitions = definitions_in_force(unit, name, index)
    if not definitions:
        if is_torchs:
            return [torch_site(unit, name, call)]
        return _sites_of_foreign_macro(unit, call)
    if not is_torchs and unit.tokens.word(index) not in wrappers:
        return []

    # Each definition gives the sites of some builds, and so does torch's, unless it is replaced.
    builds = []
    if is_torchs and all(definition.conditions for definition in definitions):
        builds.append([torch_site(unit, name, call)])
    arguments = _arguments_without_code(unit, call, later_uses)
    for definition in definitions:
        sites = _sites_of_definition(unit, index, definition, arguments, wrappers)
        if arguments is None and call is not NOT_CALLED:  # the arguments may bring more dtypes
            sites = [site.with_more([UNREAD_DTYPES]) for site in sites]
        builds.append(sites)

    merged = [merge_sites(variants) for variants in zip_longest(*builds)]
    return [replace(site, label=site.label or _guess_label(unit, call)) for site in merged]


def _is_argument_of_template(unit: CppUnit, index: int) -> bool:
    """Tell whether a token is SWITCH or CASE in `THO_DISPATCH_V2_TMPL(SWITCH, CASE, ...)`."""
    return macros.HEADER_ONLY_TEMPLATE in (unit.tokens.name(index - 2), unit.tokens.name(index - 4))


def _sites_of_definition(
    unit: CppUnit,
    index: int,
    definition: Definition,
    arguments: list[Words] | None,
    wrappers: frozenset[bytes],
) -> list[Site]:
    """Return the dispatches of the wrapper at a token, under one of its definitions."""
    expansion = expand_once(unit, index, definition, arguments)
    if isinstance(expansion, Refusal):
        return [Site(origins=(definition,))]
    sites = _sites_in_expansion(unit.tokens.word(index), expansion, wrappers)
    # A site that has an origin already is in a wrapper further down.
    return [replace(site, origins=site.origins or (definition,)) for site in sites]


def _sites_in_expansion(macro: bytes, expansion: CppUnit, wrappers: frozenset[bytes]) -> list[Site]:
    """Return the dispatches in a macro's expansion, with the dtypes that it handles by hand."""
    sites = []
    other_code = list(expansion.tokens.words)
    for use in _find_uses(expansion, wrappers):
        sites += use.sites
        other_code[use.tokens.start : use.tokens.stop] = [b";"] * len(use.tokens)

    tests = dtype_tests(macro, other_code)
    by_hand = [ListedDtype(test.dtype, is_known=test.dispatches) for test in tests]
    whole_sites = []
    for site in sites:
        if site.is_fragment:
            by_hand += site.listed
        else:
            whole_sites.append(site)

    dispatches_by_hand = any(dtype.is_known for dtype in by_hand)
    # Code that is written by hand may take more than the tests that can be read.
    if dispatches_by_hand or _ELIDED in other_code:
        by_hand.append(UNREAD_DTYPES)
    if dispatches_by_hand and not whole_sites:
        return [_hand_written_site(macro, other_code, tests, by_hand)]

    result = []
    for site in _merge_alternatives(whole_sites):
        if site.is_index:
            result.append(site)
        else:
            result.append(site.with_more(by_hand))
    return result


def _hand_written_site(
    macro: bytes, code: Words, tests: list[DtypeTest], listed: list[ListedDtype]
) -> Site:
    """Describe a macro that dispatches with no help from torch."""
    is_whole = is_named_like_a_dispatch(macro) or b"if" in code or b"switch" in code
    selectors = [test.selector for test in tests if test.dispatches]
    selector = selectors[0] if selectors else ()
    return Site(listed, selector=selector, is_by_hand=True, is_fragment=not is_whole)


def _merge_alternatives(sites: list[Site]) -> list[Site]:
    """Merge the sites that have the same TYPE and NAME, as the branches of an `if` would."""
    groups: dict[object, list[Site]] = {}
    for site in sites:
        key = (site.selector, site.label) if site.selector else site
        groups.setdefault(key, []).append(site)
    return [merge_sites(group) for group in groups.values()]


def _arguments_without_code(
    unit: CppUnit, call: Call | Refusal, later_uses: Mapping[int, DispatchUse]
) -> list[Words] | None:
    """Return the words of each argument, with a placeholder for each dispatch and `{...}` block.

    Return None if there is no call, or if an #if chooses among its arguments.
    """
    if isinstance(call, Refusal):
        return None
    words = []
    index = call.inside.start
    while index < call.close:
        if index in later_uses:
            words.append(_ELIDED)
            index = later_uses[index].tokens.stop
        else:
            words.append(unit.tokens.words[index])
            index += 1
    words = _without_blocks(words)
    if b"#" in words:
        return None
    return [words_at(words, argument) for argument in split_at_commas(words)]


def _without_blocks(words: Words) -> list[bytes]:
    """Return the words with a placeholder for the contents of each `{...}`."""
    result = []
    index = 0
    while index < len(words):
        if words[index] == b"{":
            result += [b"{", _ELIDED, b"}"]
            index = closing_bracket(words, index)
        else:
            result.append(words[index])
        index += 1
    return result


def _sites_of_foreign_macro(unit: CppUnit, call: Call | Refusal) -> list[Site]:
    """List a macro from another library, without dtypes, if it is used as a dispatch would be."""
    if isinstance(call, Refusal):
        return []
    words = set(unit.words(call.tokens))
    if b"{" in words and (b"scalar_type" in words or b"scalar_t" in words):
        return [Site(label=_guess_label(unit, call))]
    return []


def _guess_label(unit: CppUnit, call: Call | Refusal) -> str:
    """Return the first argument that is a string; "" if there is none before the first block."""
    if isinstance(call, Refusal):
        return ""
    for argument in call.arguments():
        if b"{" in unit.words(argument):
            break
        if argument and unit.tokens.word(argument.start).startswith(b'"'):
            return label_text(unit, argument)
    return ""
