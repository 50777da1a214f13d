"""Reading expressions, and finding the recipe for each call in them.

A *chain* is a name or a parenthesis, with the calls, members and subscripts that follow it, such as
`x.contiguous().data_ptr<float>()`. Each of these is a *step*, and gives a value of some kind.
"""

from functools import partial
from typing import NamedTuple

from migrate.cpp.model import macros
from migrate.cpp.stable.reading import names
from migrate.cpp.stable.reading.declarations import local_variable, parameter_kinds
from migrate.cpp.stable.reading.kinds import (
    DTYPE,
    PLAIN,
    TENSOR,
    UNKNOWN,
    UNUSED,
    Kind,
    converted_kind,
    list_of,
    pointer_to,
    type_of,
)
from migrate.cpp.stable.reading.matching import Match, Matcher
from migrate.cpp.stable.reading.recipes import recipes
from migrate.cpp.stable.reading.source import QualifiedName, Source
from migrate.cpp.stable.reading.types import aliased_tokens, kind_of_type, read_type
from migrate.cpp.stable.reading.variables import Variables
from migrate.project.unit import per_unit

# Only a tensor has these, unless the project declares its own.
_TENSOR_ONLY_METHODS = (
    "data_ptr", "accessor", "packed_accessor", "packed_accessor32", "packed_accessor64",
    "generic_packed_accessor", "scalar_type", "contiguous", "unsqueeze", "ndimension", "zero_",
    "fill_", "copy_", "resize_", "new_empty", "new_zeros",
)  # fmt: skip
_ENUMS = ("dtype", "device_type", "format", "layout")
_GIVES_ITEM = (b"at", b"front", b"back", b"top", b"value", b"value_or", b"emplace_back", b"emplace")
_GIVES_POINTER = (b"begin", b"end", b"cbegin", b"cend", b"rbegin", b"rend", b"data", b"get")
_CASTS = ("static_cast", "const_cast", "reinterpret_cast", "dynamic_cast", "cast", "any_cast")
_PASSES_ON = ("move", "forward", "as_const", "ref", "cref", "exchange")
_MAKES_TUPLE = ("make_tuple", "make_pair", "tie", "forward_as_tuple")


class Step(NamedTuple):
    """One step of a chain."""

    name: int  # the token that tells what it is: a name's last part, or else a bracket
    stop: int  # the index after it
    kind: Kind  # of what the chain gives up to here
    match: Match | None = None
    has_no_recipe: bool = False  # it is torch's, or may be, and no recipe fits
    arguments: int | None = None  # the bracket of a call that no recipe has taken


def kind_of(source: Source, tokens: range) -> Kind:
    """Return the kind of an expression. Arithmetic is plain: on tensors, it is a blocker anyway."""
    if not tokens or source.is_in_kernel(tokens.start):
        return PLAIN
    if branches := _branches(source, tokens):
        return converted_kind(kind_of(source, branch) for branch in branches)
    first = source.word(tokens.start)
    if first == b"*":
        pointer = kind_of(source, tokens[1:])
        return pointer if pointer in (UNKNOWN, UNUSED) else pointer.item
    if first in (b"&", b"new"):
        target = kind_of(source, tokens[1:])
        return pointer_to(target) if target.is_torchs else PLAIN
    if first == b"{":
        return list_of(
            converted_kind(kind_of(source, item) for item in source.arguments(tokens.start))
        )
    if first == b"[":
        result = _VARIABLES.returned(source, tokens)
        is_called = source.word(tokens[-1]) == b")"
        return result if is_called else Kind("function", (result,))
    steps = chain_at(source, tokens.start)
    for step in steps:
        if step.stop == tokens.stop:
            return step.kind
    is_cast = first == b"(" and bool(steps) and steps[0].kind.name == "type"
    if is_cast and not steps[0].kind.item.is_inferred:
        return steps[0].kind.item
    return PLAIN


_VARIABLES = Variables(kind_of)


def returned_kind(source: Source, tokens: range) -> Kind:
    """Return the kind of what the `return` statements among some tokens give."""
    return _VARIABLES.returned(source, tokens)


def _branches(source: Source, tokens: range) -> list[range]:
    """Return `a` and `b` if an expression is `test ? a : b`, and else nothing."""
    question = None
    inner_questions = 0
    index = tokens.start
    while index < tokens.stop:
        word = source.word(index)
        if word in (b"(", b"[", b"{"):
            index = source.nesting.closer(index)
        elif word == b"?" and question is None:
            question = index
        elif word == b"?":
            inner_questions += 1
        elif word == b":" and inner_questions:
            inner_questions -= 1
        elif word == b":" and question is not None:
            return [range(question + 1, index), range(index + 1, tokens.stop)]
        index += 1
    return []


def chain_at(source: Source, start: int) -> list[Step]:
    """Return the steps of the chain that starts at a token. There are none if no chain does."""
    # A recursive function or macro asks for its own kind.
    marker = -start - 1
    if marker in source.names_being_read:
        return []
    source.names_being_read.add(marker)
    try:
        return _read_chain(source, start)
    finally:
        source.names_being_read.remove(marker)


@per_unit
def _read_chain(source: Source, start: int) -> list[Step]:
    steps = []
    step = _first_step(source, start)
    while step:
        steps.append(step)
        step = _next_step(source, start, step)
    return steps


def _matcher(source: Source) -> Matcher:
    return Matcher(source, partial(kind_of, source))


def _step_of(match: Match) -> Step:
    return Step(match.name, match.tokens.stop, match.recipe.gives, match)


# The first step.


def _first_step(source: Source, start: int) -> Step | None:
    if source.word(start) == b"(":
        close = source.nesting.closer(start)
        return Step(start, close + 1, kind_of(source, range(start + 1, close)))
    name = source.qualified_name(start)
    if name is None:
        return None
    if canonical := names.canonical_name(source, name):
        return _torch_name(source, name, canonical)
    if len(name.parts) == 1:
        step = _macro_of_torch(source, name) or _found_by_argument(source, name)
        if step:
            return step
    if source.is_in_kernel(start):
        return Step(name.last, name.tokens.stop, PLAIN)
    return _other_name(source, name)


def _torch_name(source: Source, name: QualifiedName, canonical: str) -> Step:
    """Read a name from torch's namespace: a type, a constant of an enum, or a call."""
    prefix = names.known_prefix(canonical)
    unknown = Step(name.last, name.tokens.stop, PLAIN, has_no_recipe=True)
    if prefix is None:
        return unknown
    tokens = name.tokens if prefix == canonical else name.tokens[:-2]
    match = _matcher(source).name(recipes().names[prefix], tokens) if tokens else None
    if match is None:
        return unknown
    gives = match.recipe.gives
    if prefix != canonical:
        is_kept = gives.name == "type" and gives.item.name in (*_ENUMS, "plain")
        return Step(name.last, name.tokens.stop, gives.item, match) if is_kept else unknown
    if known := read_type(source, name.tokens.start):
        return Step(name.last, known.stop, type_of(known.kind), match)
    return _step_of(match)


def _macro_of_torch(source: Source, name: QualifiedName) -> Step | None:
    """Read a macro or another global name of torch's; None if the name is not one."""
    text = name.parts[0]
    options = recipes().macros.get(text, [])
    if not options and not names.is_unstable_macro(text):
        return None
    if names.is_declared_by_project(source, name) and not options:
        return None
    if source.macros_named(text.encode()) or source.tokens.is_pasted(name.last):
        return None
    if match := _matcher(source).name(options, name.tokens):
        return _step_of(match)
    return Step(name.last, name.tokens.stop, PLAIN, has_no_recipe=True)


def _found_by_argument(source: Source, name: QualifiedName) -> Step | None:
    """Read a call such as `device_of(x)`, which C++ finds in the namespace of its argument."""
    word = source.word(name.last)
    options = recipes().names.get(name.parts[0])
    if not options or source.word_after(name.last) != b"(" or source.is_in_kernel(name.last):
        return None
    if source.macros_named(word) or parameter_kinds(source, word):
        return None
    if not is_free_call(source, name.last):
        return None
    match = _matcher(source).name(options, name.tokens)
    if match and any(kind_of(source, value).is_torchs for value in match.values.values()):
        return _step_of(match)
    return None


def is_free_call(source: Source, index: int) -> bool:
    """Tell whether a name before a `(` is a function's, and no variable that is made or called."""
    word = source.word(index)
    if source.word_before(index) and source.is_identifier(index - 1):
        return False
    if local_variable(source, word, index) or word in source.parameters_at(index):
        return False
    name = source.tokens.name(index)
    variable = source.variable(name, index)
    # To the parser, a function's prototype is a global variable.
    return variable is None or (variable.is_global and declares_function(source, name))


def _other_name(source: Source, name: QualifiedName) -> Step:
    """Read a name that is the project's, the standard library's or another library's."""
    start = name.tokens.start
    if "::".join(name.parts).startswith(macros.HEADER_ONLY_DTYPE_PREFIX):
        return Step(name.last, name.tokens.stop, DTYPE)
    if len(name.parts) > 1 and source.word(start) != b"::":
        scope = _enum_alias(source, name)
        if scope:
            return Step(name.last, name.tokens.stop, scope)
    is_variable = local_variable(source, source.word(name.last), name.last) is not None
    if not is_variable and (known := read_type(source, start)):
        return Step(name.last, known.stop, type_of(known.kind))
    opening = source.after_template(name.tokens.stop)
    if source.word(opening) == b"(" and source.word_after(opening - 1):
        kind = _result_of_call(source, name, opening)
        return Step(name.last, source.nesting.closer(opening) + 1, kind, arguments=opening)
    if name.parts[0] in ("std", "torch"):
        return Step(name.last, name.tokens.stop, PLAIN)
    return Step(name.last, name.tokens.stop, _VARIABLES.kind_at(source, name.last))


def _enum_alias(source: Source, name: QualifiedName) -> Kind | None:
    """Return the kind of `Alias::Float` if `Alias` stands for an enum of torch's, and else None."""
    for other, tokens in aliased_tokens(source, name.parts[-2].encode()):
        kind = kind_of_type(other, tokens)
        if kind.name in _ENUMS:
            return kind
    return None


def _result_of_call(source: Source, name: QualifiedName, opening: int) -> Kind:
    """Return the kind of what a function, a macro or a callable variable gives."""
    last = name.parts[-1]
    template = source.template_arguments(name.tokens.stop)
    if template and last in _CASTS:
        kind = kind_of_type(source, template[0])
        return PLAIN if kind.is_inferred else kind
    if template and last in ("make_shared", "make_unique"):
        return pointer_to(kind_of_type(source, template[0]))
    if name.parts[0] == "std":
        return _result_of_standard_function(source, last, template, source.arguments(opening))
    variable = _VARIABLES.kind_at(source, name.last)
    if variable.name == "function":
        return variable.item
    kinds = [_VARIABLES.result(source, source.word(name.last))]
    if last.isupper():  # a dispatch gives what its body returns
        kinds.append(_VARIABLES.returned(source, range(opening, source.nesting.closer(opening))))
    return converted_kind(kinds)


def _result_of_standard_function(
    source: Source, name: str, template: list[range], arguments: list[range]
) -> Kind:
    if not arguments:
        return PLAIN
    if name in _MAKES_TUPLE:
        return Kind("tuple", tuple(kind_of(source, argument) for argument in arguments))
    if name in _PASSES_ON:
        return kind_of(source, arguments[0])
    if name == "make_optional":
        return pointer_to(kind_of(source, arguments[0]))
    if name == "get" and template:
        return _item_of_tuple(kind_of(source, arguments[0]), source.spelling(template[0]))
    return PLAIN


def _item_of_tuple(kind: Kind, position: str) -> Kind:
    if kind.name == "list":
        return kind.item
    if kind.name == "tuple" and position.isdecimal() and int(position) < len(kind.items):
        return kind.items[int(position)]
    return UNKNOWN if kind.is_torchs else PLAIN


# The steps that follow.


def _next_step(source: Source, start: int, previous: Step) -> Step | None:
    index = previous.stop
    word = source.word_after(index - 1)
    kind = previous.kind
    if kind.name == "type":
        return _use_of_type(source, index, kind.item)
    if word in (b".", b"->"):
        name = index + 2 if source.word(index + 1) == b"template" else index + 1
        if word == b"->" and kind.name in ("pointer", "list"):
            kind = kind.item
        if source.is_identifier(name):
            return _member(source, range(start, index), kind, name)
    if word == b"[":
        return _subscript(source, range(start, index), kind)
    # After a parenthesis, which may be a cast or the test of an `if`, another starts a chain.
    is_parenthesis = previous.name == start and source.word(start) == b"("
    opening = source.after_template(index) if previous.match else index
    if word and source.word(opening) == b"(" and not is_parenthesis:
        result = kind.item if kind.name == "function" else PLAIN
        if source.tokens.name(previous.name).isupper():
            result = _VARIABLES.returned(source, range(opening, source.nesting.closer(opening)))
        return Step(opening, source.nesting.closer(opening) + 1, result, arguments=opening)
    return None


def _use_of_type(source: Source, index: int, kind: Kind) -> Step | None:
    """Read a constructor's call, or a member such as `::value`, after a type."""
    word = source.word_after(index - 1)
    if kind.is_inferred:
        kind = PLAIN
    if word == b"::" and source.is_identifier(index + 1):
        return Step(index + 1, index + 2, kind if kind.name in _ENUMS else PLAIN)
    is_lambda_result = word == b"{" and _follows_arrow(source, index)
    if word in (b"(", b"{") and not is_lambda_result:
        return Step(index, source.nesting.closer(index) + 1, kind, arguments=index)
    return None


def _follows_arrow(source: Source, brace: int) -> bool:
    """Tell whether a `{` comes after the like of `-> at::Tensor`."""
    index = brace - 1
    while source.word(index) not in (b"->", b"(", b")", b";", b"{", b"}", b"=", b"return", b""):
        index -= 1
    return source.word(index) == b"->" and source.word(index - 1) in (b")", b"mutable", b"const")


def _subscript(source: Source, receiver: range, kind: Kind) -> Step:
    opening = receiver.stop
    stop = source.nesting.closer(opening) + 1
    if kind.name in ("list", "pointer"):
        return Step(opening, stop, kind.item)
    if not kind.is_torchs:
        return Step(opening, stop, kind if kind == UNUSED else PLAIN)
    if match := _matcher(source).method(recipes().methods["["], receiver, kind, opening):
        return _step_of(match)
    return Step(opening, stop, PLAIN, has_no_recipe=True)


def _member(source: Source, receiver: range, kind: Kind, name: int) -> Step:
    """Read the field or the method's call that is named at a token."""
    text = source.tokens.name(name)
    opening = source.after_template(name + 1)
    is_call = source.word(opening) == b"("
    other = Step(name, name + 1, PLAIN)
    if is_call:
        other = Step(name, source.nesting.closer(opening) + 1, PLAIN, arguments=opening)
    if source.is_in_kernel(name) or names.is_name_for_data_ptr(source, source.word(name)):
        return other
    if kind.name in ("list", "pointer", "tuple"):
        return other._replace(kind=_member_of_container(kind, source.word(name)))

    is_sure = kind.is_torchs and kind != UNKNOWN
    is_tensors = is_call and text in _TENSOR_ONLY_METHODS and not declares_function(source, text)
    if is_sure or is_tensors or kind in (UNKNOWN, UNUSED):
        options = recipes().methods.get(text, ())
        match = _matcher(source).method(options, receiver, kind if is_sure else TENSOR, name)
        if match and (is_sure or is_tensors or match.recipe.new is None):
            return _step_of(match)
        if is_sure or (kind == UNKNOWN and (options or names.is_tensor_method(text))):
            return other._replace(has_no_recipe=True)
    if source.word(name) in _GIVES_ITEM and kind in (UNKNOWN, UNUSED):
        return other._replace(kind=kind)
    if not is_call:
        return other._replace(kind=_VARIABLES.field(source, source.word(name)))
    if text == "cast" and (template := source.template_arguments(name + 1)):
        cast = kind_of_type(source, template[0])
        return other._replace(kind=PLAIN if cast.is_inferred else cast)
    if declares_function(source, text):
        return other._replace(kind=_VARIABLES.method_result(source, source.word(name)))
    return other


def _member_of_container(container: Kind, name: bytes) -> Kind:
    if container.name == "tuple":
        position = {b"first": "0", b"second": "1"}.get(name)
        return _item_of_tuple(container, position) if position else PLAIN
    if name in _GIVES_ITEM:
        return container.item
    if name in _GIVES_POINTER and container.is_torchs:
        return pointer_to(container.item)
    if name == b"find" and container.is_torchs:  # of a map
        return pointer_to(Kind("tuple", (PLAIN, container.item)))
    if name in (b"vec", b"slice"):
        return container
    return PLAIN


@per_unit
def declares_function(source: Source, name: str) -> bool:
    """Tell whether the related files declare a function of a name, which may be a method."""
    for other in source.related:
        if any(known.kind == "function" for known in other.structure.declarations.get(name, ())):
            return True
    return False
