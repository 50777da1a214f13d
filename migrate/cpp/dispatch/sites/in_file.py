"""The dispatches in a file's code, with those behind the project's own macros."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from migrate.core.finding import Refusal
from migrate.core.lines import decode
from migrate.cpp.dispatch.dtype_lists import Member
from migrate.cpp.dispatch.sites.by_hand import branches, is_named_like_a_wrapper
from migrate.cpp.dispatch.sites.site import UNKNOWN, Site, either
from migrate.cpp.dispatch.sites.torch_macros import label_text, torch_site
from migrate.cpp.dispatch.sites.wrappers import wrapper_names
from migrate.cpp.model import macros
from migrate.cpp.model.expansion import expanded, in_force
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import NOT_CALLED, Call, delimit, split
from migrate.cpp.syntax.records import Definition
from migrate.cpp.syntax.substitution import Words

# Stands for a use's own code, whose dispatches are listed where they are written.
_ELIDED = b"migrate_elided_code"
_TEMPLATE = macros.HEADER_ONLY_TEMPLATE.encode()


class Use(NamedTuple):
    """A macro in the code, and the dispatches that it stands for."""

    tokens: range
    sites: list[Site]


def dispatch_uses(unit: CppUnit) -> list[Use]:
    """In order. What stands in a #define counts where that macro is used."""
    uses = _uses(unit, wrapper_names(unit))
    return [use for use in uses if not all(site.is_fragment for site in use.sites)]


def _uses(unit: CppUnit, wrappers: frozenset[bytes]) -> list[Use]:
    words = unit.tokens.words
    suspects = {word for word in set(words) if word in wrappers or is_named_like_a_wrapper(word)}
    indices = [
        index
        for index, word in enumerate(words if suspects else ())
        if word in suspects and not unit.directives.containing(index) and unit.reach(index).possible
    ]
    uses: dict[int, Use] = {}
    # Inner ones first, so that an outer one can leave them out of its arguments.
    for index, call in reversed(delimit(unit.tokens, unit.directives, indices).items()):
        tokens = range(index, call.close + 1 if isinstance(call, Call) else index + 1)
        if sites := _sites(unit, index, call, wrappers, uses):
            uses[index] = Use(tokens, sites)
    return list(reversed(uses.values()))


def _sites(
    unit: CppUnit,
    index: int,
    call: Call | Refusal,
    wrappers: frozenset[bytes],
    inner: Mapping[int, Use],
) -> list[Site]:
    name = decode(word := unit.tokens.word(index))
    if call is NOT_CALLED and _TEMPLATE in map(unit.tokens.word, (index - 2, index - 4)):
        return []  # the switch or the case of that dispatch
    definitions = in_force(unit, name, index)
    builds = [[torch_site(unit, name, call)]] if name in macros.WHOLE else []
    if not definitions:
        return builds[0] if builds else _of_an_unknown_macro(unit, call)
    if word not in wrappers and not builds:
        return []
    if any(not definition.conditions for definition in definitions):
        builds = []  # it takes the place of torch's in every build
    arguments = _arguments(unit, call, inner) if isinstance(call, Call) else None
    is_unread = arguments is None and call is not NOT_CALLED
    for definition in definitions:
        step = expanded(unit, index, definition, arguments)
        sites = [Site()] if isinstance(step, Refusal) else _in_expansion(word, step, wrappers)
        builds.append([_from(definition, site, is_unread) for site in sites])
    merged = [either(variants) for variants in zip_longest(*builds)]
    return [site if site.label else replace(site, label=_a_label(unit, call)) for site in merged]


def _from(definition: Definition, site: Site, is_unread: bool) -> Site:
    site = site.having([UNKNOWN] * is_unread)
    return site if site.origins else replace(site, origins=(definition,))


def _in_expansion(name: bytes, step: CppUnit, wrappers: frozenset[bytes]) -> list[Site]:
    """Its dispatches, given that the code around them may take some dtypes itself."""
    uses = _uses(step, wrappers)
    words = list(step.tokens.words)
    for use in uses:
        words[use.tokens.start : use.tokens.stop] = [b";"] * len(use.tokens)
    sites = [site for use in uses for site in use.sites]
    tests = list(branches(name, words))
    by_hand = [Member(test.dtype, test.is_taken) for test in tests]
    by_hand += [member for site in sites if site.is_fragment for member in site.members]
    sites = [site for site in sites if not site.is_fragment]
    if any(member.is_known for member in by_hand):
        # Code that is written by hand may take more than the tests that can be read.
        by_hand.append(UNKNOWN)
        if not sites:
            is_whole = is_named_like_a_wrapper(name) or not {b"if", b"switch"}.isdisjoint(words)
            selector = next((test.selector for test in tests if test.is_taken), ())
            return [Site(by_hand, selector=selector, is_by_hand=True, is_fragment=not is_whole)]
    elif _ELIDED in words:
        by_hand.append(UNKNOWN)
    alike: dict[object, list[Site | None]] = {}
    for site in sites:
        alike.setdefault((site.selector, site.label) if site.selector else site, []).append(site)
    return [site if site.is_index else site.having(by_hand) for site in map(either, alike.values())]


def _arguments(unit: CppUnit, call: Call, inner: Mapping[int, Use]) -> list[Words] | None:
    """With their blocks and dispatches left out. None if an #if chooses among them."""
    words = list(_outside_blocks(unit, range(call.name + 2, call.close), inner))
    return None if b"#" in words else [words[part.start : part.stop] for part in split(words)]


def _outside_blocks(unit: CppUnit, tokens: range, inner: Mapping[int, Use]) -> Iterator[bytes]:
    depth, index = 0, tokens.start
    while index < tokens.stop:
        word = _ELIDED if index in inner else unit.tokens.words[index]
        if not depth:
            yield from (word, _ELIDED, b"}") if word == b"{" else (word,)
        depth = max(depth + (word == b"{") - (word == b"}"), 0)
        index = inner[index].tokens.stop if index in inner else index + 1


def _of_an_unknown_macro(unit: CppUnit, call: Call | Refusal) -> list[Site]:
    """A macro from outside the project is listed, without dtypes, if it is used as a dispatch."""
    words = set(unit.words(range(call.name, call.close))) if isinstance(call, Call) else set()
    is_one = b"{" in words and not words.isdisjoint((b"scalar_type", b"scalar_t"))
    return [Site(label=_a_label(unit, call))] if is_one else []


def _a_label(unit: CppUnit, call: Call | Refusal) -> str:
    """The first argument that is a string, unless a block stands before it."""
    for argument in call.arguments() if isinstance(call, Call) else ():
        if b"{" in unit.words(argument):
            break
        if argument and unit.tokens.word(argument.start).startswith(b'"'):
            return label_text(unit, argument)
    return ""
