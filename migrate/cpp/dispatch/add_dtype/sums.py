"""Where a dispatch's body, or a template that it calls, keeps a sum in the dispatched type."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate.core.lines import decode
from migrate.cpp.dispatch.add_dtype.typed_names import Holds, TypedNames
from migrate.cpp.dispatch.sites.in_file import Use
from migrate.cpp.dispatch.sites.site import Site
from migrate.cpp.model.expansion import in_force
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.calls import split
from migrate.cpp.syntax.substitution import substituted
from migrate.cpp.syntax.templates import Template, Words, closing, listed, templates_in
from migrate.project.context import Context

_ATOMIC = re.compile(rb"\w*[aA]tomic_?(?:[aA]dd|[sS]ub|[mM]ul|fetch_add)\w*")
_REDUCTION = re.compile(rb"accumulate|inner_product|reduce")
_LOOP = re.compile(rb"for|while|do|[A-Z0-9_]*(?:LOOP|FOR)[A-Z0-9_]*")
_NAME = re.compile(rb"[A-Za-z_]\w*")
_LONGEST_LAUNCH = 200  # tokens between <<< and >>>


class Sum(NamedTuple):
    path: str
    line: int
    text: str  # such as `total +=`


class _Code(NamedTuple):
    path: str
    words: list[bytes]
    lines: Sequence[int]  # of each word

    def part(self, tokens: range) -> "_Code":
        part = slice(tokens.start, tokens.stop)
        return _Code(self.path, self.words[part], self.lines[part])


_Templates = dict[bytes, list[tuple[_Code, Template]]]


class Sums:
    def __init__(self, unit: CppUnit, uses: Sequence[Use]) -> None:
        self._unit, self._uses, self._code = unit, uses, _code_of(unit)
        self._own = _templates(self._code)
        self._callees: _Templates = {}

    def of(self, tokens: range, site: Site) -> list[Sum]:
        """Those of the dispatch `site`, which is written at `tokens`."""
        bound, body = site.binds.encode(), self._code.part(tokens)
        # A dispatch inside it that binds the same name hides it.
        for inner in self._uses:
            is_inside = inner.tokens.start in tokens[1:]
            if is_inside and any(other.binds == site.binds for other in inner.sites):
                for at in range(
                    inner.tokens.start - tokens.start, inner.tokens.stop - tokens.start
                ):
                    body.words[at] = b"inner_t" if body.words[at] == bound else body.words[at]
        bodies = [body, *self._macros_in(body, tokens.start)]
        pending, found = [(code, frozenset({bound})) for code in bodies], list[Sum]()
        seen = set()
        for code, types in pending:
            names = TypedNames(code.words, types)
            found += _sums_in(code, names)
            for callee, inner_types in self._calls(code.words, names):
                if (key := (id(callee.words), inner_types)) not in seen:
                    seen.add(key)
                    pending.append((callee, inner_types))
        return list(dict.fromkeys(found))

    def _macros_in(self, body: _Code, index: int) -> Iterator[_Code]:
        """What the project's macros in a body stand for. Each one is expanded once."""
        pending, seen = [body], set()
        for code in pending:
            for at, word in enumerate(code.words):
                if word in seen or not word.isupper():
                    continue
                seen.add(word)
                is_called = code.words[at + 1 : at + 2] == [b"("]
                parts = split(code.words, range(at + 2, len(code.words))) if is_called else []
                # A block among the arguments has been read where it is written.
                arguments = [code.words[part.start : part.stop] for part in parts]
                arguments = [[b"block"] if b"{" in words else words for words in arguments]
                for definition in in_force(self._unit, decode(word), index):
                    words = substituted(definition, arguments)
                    path = definition.path or body.path
                    pending.append(_Code(path, words, [definition.line] * len(words)))
                    yield pending[-1]

    def _calls(self, words: Words, names: TypedNames) -> Iterator[tuple[_Code, frozenset[bytes]]]:
        """Each template that is given the type, with its own names for that."""
        for at, word in enumerate(words[:-1]):
            if words[at + 1] not in (b"<", b"<<<", b"<<", b"(") or not _NAME.fullmatch(word):
                continue
            explicit = listed(words, at + 1) if words[at + 1] == b"<" else []
            given = [len(item) == 1 and words[item.start] in names.types for item in explicit]
            passed = list(
                map(names.is_typed, _arguments(words, explicit[-1].stop if explicit else at))
            )
            for code, template in self._named(word) if any(given + passed) else ():
                types = {
                    name for name, is_it in zip(template.parameters, given, strict=False) if is_it
                }
                deduced = set(template.parameters[len(given) :])
                for argument, is_it in zip(template.arguments, passed, strict=False):
                    types |= deduced.intersection(code.part(argument).words) if is_it else set()
                if types:
                    yield code, frozenset(types)

    def _named(self, name: bytes) -> list[tuple[_Code, Template]]:
        if name not in self._callees:
            answers = self._unit.headers.ask(_templates_of, holding=name)
            tables = (self._own, *(table for _, table in answers))
            self._callees[name] = [found for table in tables for found in table.get(name, ())]
        return self._callees[name]


def _arguments(words: Words, last: int) -> list[range]:
    """Those of the call or launch whose name ends at the token `last`."""
    at = last + 1
    if words[at : at + 1] in ([b"<<<"], [b"<<"]):
        ends = range(at, min(at + _LONGEST_LAUNCH, len(words) - 1))
        at = next((end + 1 for end in ends if _ends_a_launch(words, end)), at)
    return listed(words, at) if words[at : at + 1] == [b"("] else []


def _ends_a_launch(words: Words, at: int) -> bool:
    return words[at + 1] == b"(" and b"".join(words[at - 1 : at + 1]).endswith(b">>>")


def _sums_in(code: _Code, names: TypedNames) -> Iterator[Sum]:
    words = code.words
    for at, word in enumerate(words[:-1]):
        is_atomic = _ATOMIC.fullmatch(word)
        if words[at + 1] == b"(" and (is_atomic or _REDUCTION.fullmatch(word)):
            arguments = listed(words, at + 1)
            # The type of a reduction is that of its first value.
            deciding = arguments[
                0 if is_atomic else -1 if len(arguments) < 4 else 2 + (word == b"inner_product")
            ]
            if names.is_typed(deciding):
                yield Sum(code.path, code.lines[at], decode(word))
        elif names.variable(at)[1] and (operator := _adds_to(words, at, names)):
            yield Sum(code.path, code.lines[at], f"{decode(word)} {decode(operator)}")


def _adds_to(words: Words, at: int, names: TypedNames) -> bytes | None:
    """The operator, if the variable at a token is the target of a sum."""
    declared, holds = names.variable(at)
    end = at + 1
    if words[at - 2 : at] == [b"*", b"("]:
        end = closing(words, at - 1) + 1
    while words[end : end + 1] in ([b"["], [b"("]):
        end = closing(words, end) + 1
    target, operator = words[at:end], b"".join(words[end : end + 1])
    is_repeated = words[end + 1 : end + 2 + len(target)] in ([*target, b"+"], [*target, b"-"])
    if operator not in (b"+=", b"-=") and not (operator == b"=" and is_repeated):
        return None
    if holds is Holds.ELEMENTS:  # or else the pointer itself moves
        return operator if len(target) > 1 or words[at - 1] == b"*" else None
    is_running = holds is Holds.REFERENCE or _is_in_a_loop(words, declared, at)
    return operator if is_running else None


def _is_in_a_loop(words: Words, start: int, use: int) -> bool:
    """Whether the token `use` is in a loop that begins after the token `start`."""
    for at in range(start, use):
        if _LOOP.fullmatch(words[at]):
            body = closing(words, at + 1) + 1 if words[at + 1] == b"(" else at + 1
            is_block = words[body : body + 1] == [b"{"]
            if closing(words, body) > use if is_block else b";" not in words[body:use]:
                return True
    return False


def _code_of(unit: CppUnit) -> _Code:
    lines = list(map(unit.lines.number, unit.tokens.starts))
    return _Code(str(unit.context.path), unit.tokens.words, lines)


def _templates(code: _Code) -> _Templates:
    """By name. Each has its own code, and its positions count from the start of that."""
    found: _Templates = {}
    for template in templates_in(code.words):
        first = template.tokens.start
        arguments = [range(part.start - first, part.stop - first) for part in template.arguments]
        entry = code.part(template.tokens), template._replace(arguments=arguments)
        found.setdefault(template.name, []).append(entry)
    return found


def _templates_of(text: bytes, context: Context) -> _Templates:
    return _templates(_code_of(CppUnit(text, context)))
