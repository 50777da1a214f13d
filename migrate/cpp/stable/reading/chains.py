"""Reading expressions, and finding the recipe for each call in them.

A *chain* is a name or a parenthesis, with the calls, members and subscripts that follow it, such as
`x.contiguous().data_ptr<float>()`. Each of these is a *step*, and gives a value of some kind.
"""

from functools import partial
from typing import NamedTuple

from migrate.cpp.model import macros
from migrate.cpp.stable.reading import names, standard
from migrate.cpp.stable.reading.declarations import local_variable, parameter_kinds
from migrate.cpp.stable.reading.kinds import (
    DTYPE,
    PLAIN,
    TENSOR,
    UNKNOWN,
    UNUSED,
    Kind,
    converted_kind,
    item_of,
    list_of,
    plain_if_inferred,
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
_CASTS = ("static_cast", "const_cast", "reinterpret_cast", "dynamic_cast", "cast", "any_cast")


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
        return item_of(kind_of(source, tokens[1:]))
    if first in (b"&", b"new"):
        target = kind_of(source, tokens[1:])
        return pointer_to(target) if target.is_torchs else PLAIN
    if first == b"{":
        items = [kind_of(source, item) for item in source.arguments(tokens.start)]
        return list_of(converted_kind(items))
    if first == b"[":  # a lambda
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
    if start in source.chains_being_read:
        return []
    source.chains_being_read.add(start)
    try:
        return _read_chain(source, start)
    finally:
        source.chains_being_read.remove(start)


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
    """Read the name or the parenthesis at a token. Return None for anything else."""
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
    is_member = prefix != canonical  # as in `ScalarType::Float`, whose recipe is that of its enum
    tokens = name.tokens[:-2] if is_member else name.tokens
    if not tokens:
        return unknown
    match = _matcher(source).name(recipes().names[prefix], tokens)
    if match is None:
        return unknown
    gives = match.recipe.gives
    if is_member:
        is_call = source.word(source.after_template(name.tokens.stop)) == b"("
        is_constant = gives.item.name in _ENUMS and not is_call
        if gives.name == "type" and (is_constant or gives.item == PLAIN):
            return Step(name.last, name.tokens.stop, gives.item, match)
        return unknown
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
    known = read_type(source, start)
    if known and not is_variable:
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
        return plain_if_inferred(kind_of_type(source, template[0]))
    if template and last in ("make_shared", "make_unique"):
        return pointer_to(kind_of_type(source, template[0]))
    if name.parts[0] == "std":
        if last not in standard.FUNCTIONS:
            return PLAIN
        position = source.spelling(template[0]) if template else ""
        arguments = [kind_of(source, argument) for argument in source.arguments(opening)]
        return standard.result_of_function(last, position, arguments)
    variable = _VARIABLES.kind_at(source, name.last)
    if variable.name == "function":
        return variable.item
    kinds = [_VARIABLES.result(source, source.word(name.last))]
    if last.isupper():  # a dispatch gives what its body returns
        kinds.append(_VARIABLES.returned(source, range(opening, source.nesting.closer(opening))))
    return converted_kind(kinds)


# The steps that follow.


def _next_step(source: Source, start: int, previous: Step) -> Step | None:
    """Read the call, member or subscript after a step. Return None at the end of the chain."""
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
    kind = plain_if_inferred(kind)
    if word == b"::" and source.is_identifier(index + 1):
        member_kind = kind if kind.name in _ENUMS else PLAIN
        return Step(index + 1, index + 2, member_kind)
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
    """Read the `[...]` that follows a value of some kind."""
    opening = receiver.stop
    stop = source.nesting.closer(opening) + 1
    if kind.name in ("list", "pointer"):
        return Step(opening, stop, kind.item)
    if kind == UNUSED:
        return Step(opening, stop, UNUSED)
    if not kind.is_torchs:
        return Step(opening, stop, PLAIN)
    if match := _matcher(source).method(recipes().methods["["], receiver, kind, opening):
        return _step_of(match)
    return Step(opening, stop, PLAIN, has_no_recipe=True)


def _member(source: Source, receiver: range, kind: Kind, name: int) -> Step:
    """Read the field or the method's call that is named at a token, on a value of some kind."""
    text = source.tokens.name(name)
    opening = source.after_template(name + 1)
    plain_step = Step(name, name + 1, PLAIN)
    if source.word(opening) == b"(":
        plain_step = Step(name, source.nesting.closer(opening) + 1, PLAIN, arguments=opening)
    if source.is_in_kernel(name) or names.is_name_for_data_ptr(source, source.word(name)):
        return plain_step
    if kind.name in ("list", "pointer", "tuple"):
        return plain_step._replace(kind=standard.member_of_container(kind, text))
    if step := _method_of_torch(source, receiver, kind, plain_step):
        return step
    if text in standard.GIVES_ITEM and kind.is_unsettled:
        return plain_step._replace(kind=kind)
    return plain_step._replace(kind=_kind_of_other_member(source, plain_step))


def _method_of_torch(source: Source, receiver: range, kind: Kind, member: Step) -> Step | None:
    """Read a member with its recipe, or as lacking one. Return None if it is not torch's."""
    text = source.tokens.name(member.name)
    options = recipes().methods.get(text, ())
    without_recipe = member._replace(has_no_recipe=True)
    if kind.is_torchs and kind != UNKNOWN:
        match = _matcher(source).method(options, receiver, kind, member.name)
        return _step_of(match) if match else without_recipe

    is_call = member.arguments is not None
    is_only_tensors = is_call and text in _TENSOR_ONLY_METHODS
    must_be_tensor = is_only_tensors and not declares_function(source, text)
    if not must_be_tensor and not kind.is_unsettled:
        return None
    # On what may not be a tensor, only a recipe that changes nothing is safe.
    match = _matcher(source).method(options, receiver, TENSOR, member.name)
    if match and (must_be_tensor or match.recipe.new is None):
        return _step_of(match)
    if kind == UNKNOWN and (options or names.is_tensor_method(text)):
        return without_recipe
    return None


def _kind_of_other_member(source: Source, member: Step) -> Kind:
    """Return the kind of a project's field or method, or of pybind11's `.cast<T>()`."""
    word = source.word(member.name)
    if member.arguments is None:
        return _VARIABLES.field(source, word)
    template = source.template_arguments(member.name + 1)
    if word == b"cast" and template:
        return plain_if_inferred(kind_of_type(source, template[0]))
    if declares_function(source, source.tokens.name(member.name)):
        return _VARIABLES.method_result(source, word)
    return PLAIN


@per_unit
def declares_function(source: Source, name: str) -> bool:
    """Tell whether the related files declare a function of a name, which may be a method."""
    for other in source.related:
        if any(known.kind == "function" for known in other.structure.declarations.get(name, ())):
            return True
    return False
