"""Telling a tensor from a device or a project's own class, in front of `.type()` and the like.

The *receiver* of a method is what stands before its `.` or `->`. It is read from right to left,
through variables, calls, fields and macro arguments. `depth` counts those steps, to end a cycle.

A tensor is *in plain sight* if a variable has torch's qualified type, or an operator of torch's
gives it. An alias, a bare `Tensor`, or a field or function that is found by its name makes a tensor
only *likely*. That is enough to report, and enough to fix where no other class has the method.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from migrate.core.finding import Refusal
from migrate.core.lines import decode
from migrate.cpp.model import presence
from migrate.cpp.model.made_names import may_be_declared_by_a_macro
from migrate.cpp.model.names import can_only_be_torchs, is_brought_in_from_torch, is_inside_a_name
from migrate.cpp.model.scopes import has_namespace_named, hiding_namespace, variable_at
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import closing_bracket, opening_bracket
from migrate.cpp.syntax.calls import Call
from migrate.cpp.syntax.directives import Directive
from migrate.cpp.syntax.words import is_name
from migrate.project.unit import per_unit

_TORCH_NAMESPACE = r"(?:::)?(?:at|c10|torch)::(?:autograd::)?"
_TENSOR_TYPES = ("Tensor", "TensorBase", "Variable", "TensorList", "variable_list", "tensor_list")
_QUALIFIED_TENSOR_TYPE = re.compile(f"{_TORCH_NAMESPACE}({'|'.join(_TENSOR_TYPES)})")
_OTHER_KNOWN_TYPE = re.compile(
    rf"(?:{_TORCH_NAMESPACE})?(Device|Scalar|IValue|Storage)|(cv|std|nvinfer1)::\w+"
)
# None of these has a type() or a data<T>() of its own, so a call is on its element.
_CONTAINER_TYPE = re.compile(
    r"""
    (?:(?:std|at|c10|torch)::)?
    (?P<kind>vector|array|optional|ArrayRef|List|MaybeOwned|\w+_ptr)
    \s*<\s* (?:const[ ])? (?P<element>.*?) [\s*]*
    (?:,[^<>]*)?                                    # a size or an allocator
    >
    """,
    re.VERBOSE,
)
# Any other function of torch's, or method of a tensor, gives tensors or nothing with a type().
_GIVES_NO_TENSOR = re.compile(
    rb"""
      [A-Z]\w* | make_\w+ | \w+_cast\w*                       # constructors and casts
    | item | _local_scalar_dense | \w*data_ptr | \w*accessor\w*   # a tensor's numbers
    | device\w* | \w*storage | \w*options | type | dtype | scalar_type | grad_fn
    | \w*Impl | get[A-Z]\w* | \w*[sS]tream
    """,
    re.VERBOSE,
)
_ALWAYS_GIVES_TENSORS = frozenset(
    {b"get_saved_variables", b"toTensor", b"toTensorList", b"toTensorVector"}
)
_OPERATORS = frozenset(b"+ - * / % ^ & | ~ ! << >>".split())
_OPERATOR = rb"\boperator\s*%s\s*\("  # the declaration of one of those
_OWN_METHOD = rb"(?<![\w.>])(?<!\.template )%s\s*\("  # as in `T* data(`; not in `x.data(`
# The methods of a tensor, or of a container of them, that give one and are no operators.
_OTHER_TENSOR_METHODS = frozenset(b"at back cpu cuda front get grad toType value".split())
_OWN_TORCH = rb"\bnamespace\s+(?:\w+::)*(?:at|torch)\s*[{=]|#\s*define\s+(?:at|torch|Tensor)\b"
_IN_A_CHAIN = (b".", b"->", b"::", b"(", b"[")
_BEFORE_A_PLAIN_PARENTHESIS = frozenset(
    b"return ( [ { , ; ? : = += -= *= /= + - * / % & | ! && || == != < <= >= <<".split()
)
_LONGEST_BRANCH = 60  # tokens
_MAX_DEPTH = 12
# An alias may have several definitions, and each is followed, so it counts as several steps.
_STEPS_PER_ALIAS = 4


class Receiver(Enum):
    """What an expression is known to be."""

    TENSOR = auto()  # or a list of them, or a pointer to one
    LIKELY = auto()  # `receiver_of` gives TENSOR for this
    OTHER = auto()
    UNKNOWN = auto()


_TENSORS = (Receiver.TENSOR, Receiver.LIKELY)


class DeclaredVariable(NamedTuple):
    """How a variable is declared."""

    type: str  # without const, & or *
    value: range | None  # the tokens of its initial value, if it has one
    is_global: bool

    @property
    def value_end(self) -> int | None:
        """The last token of its initial value, if it has one."""
        if not self.value:
            return None
        return self.value[-1]


def method_calls(unit: CppUnit, name: bytes) -> Iterator[int]:
    """Yield the token index of `name` in each `x.name()` and `x->name()`."""
    for index in unit.tokens.indices_of(name):
        if unit.tokens.is_member(index) and unit.words(range(index + 1, index + 3)) == [b"(", b")"]:
            yield index


def receiver_of(unit: CppUnit, member: int) -> Receiver:
    """Return what stands before the `.` or `->` of the token `member`."""
    receiver = _expression_ending_at(unit, member - 2, depth=0)
    return Receiver.TENSOR if receiver is Receiver.LIKELY else receiver


def is_sure_tensor(unit: CppUnit, member: int) -> bool:
    """Tell whether the method `type` or `data` at the token `member` can only be a tensor's."""
    receiver = _expression_ending_at(unit, member - 2, depth=0)
    if receiver is not Receiver.LIKELY:
        return receiver is Receiver.TENSOR
    name = member + 1 if unit.tokens.word(member) == b"template" else member
    if unit.may_see_other_libraries:
        return False
    return not may_have_own_method(unit, unit.tokens.word(name))


def may_have_own_method(unit: CppUnit, name: bytes) -> bool:
    """Tell whether a class of the project's may have a method of that name, even by a macro."""
    return unit.is_compiled_with(_OWN_METHOD % name) or may_be_declared_by_a_macro(unit, name)


def _at_most_likely(receiver: Receiver) -> Receiver:
    return Receiver.LIKELY if receiver is Receiver.TENSOR else receiver


def is_operator(name: bytes) -> bool:
    """Tell whether torch has an operator of that name. Each has a header of its own."""
    operator = decode(name).removesuffix("_").removesuffix("_out")
    return bool(presence.header(f"ATen/ops/{operator}.h").present)


def declared_variable(unit: CppUnit, name_index: int, seen_from: int) -> DeclaredVariable | None:
    """Look a name up among the variables that are in scope at the token `seen_from`.

    Return None if there is none, if the name is a member, or if the place is in a #define.
    """
    tokens = unit.tokens
    if unit.directives.containing(seen_from) or tokens.word(name_index - 1) in (b".", b"->", b"::"):
        return None
    variable = variable_at(unit, tokens.name(name_index), seen_from)
    if variable is None:
        return None
    value = None
    if variable.value:
        start, end = variable.value
        value = range(bisect_left(tokens.starts, start), bisect_left(tokens.ends, end) + 1)
    return DeclaredVariable(variable.type, value, variable.is_global)


def _expression_ending_at(unit: CppUnit, last: int, depth: int) -> Receiver:
    """Classify the expression that ends with the token `last`."""
    if depth > _MAX_DEPTH or last < 0:
        return Receiver.UNKNOWN
    word = unit.tokens.word(last)
    if word == b"]":  # an element of a tensor, or of a list of them, is a tensor too
        indexed = opening_bracket(unit.tokens.words, last) - 1
        return _expression_ending_at(unit, indexed, depth + 1)
    if word == b")":
        return _call_ending_at(unit, last, depth + 1)
    if unit.tokens.is_member(last):
        return _member(unit, last, "field", depth + 1)
    if define := unit.directives.containing(last):
        # Each use of the macro is followed, so the depth grows faster here.
        return _name_in_macro(unit, define, last, 2 * depth + 1)
    return _variable(unit, last, last, depth + 1)


def _variable(unit: CppUnit, name_index: int, seen_from: int, depth: int) -> Receiver:
    """Classify the variable that a name means at the token `seen_from`."""
    if variable := declared_variable(unit, name_index, seen_from):
        if variable.type == "auto" and variable.value:
            receiver = _whole_expression(unit, variable.value, depth)
        else:
            receiver = _type(unit, variable.type, depth)
        # A field, or a global of an inner namespace, may be declared in a header and hide it.
        if variable.is_global and has_namesakes(unit, unit.tokens.name(name_index)):
            return _if_all_agree([receiver, _project_declarations(unit, name_index, "", depth)])
        return receiver
    # A method that is defined outside its class can use fields that are declared elsewhere.
    if "::" in unit.structure.function_at(unit.tokens.starts[seen_from]):
        return _project_declarations(unit, name_index, "field", depth)
    return Receiver.UNKNOWN


def has_namesakes(unit: CppUnit, name: str) -> bool:
    """Tell whether the project declares anything else with the name of a global variable."""
    kinds = [declaration.kind for declaration in unit.declarations(name)]
    return kinds not in ([], ["global"])


def _call_ending_at(unit: CppUnit, close: int, depth: int) -> Receiver:
    """Classify what a call gives, or what a parenthesis holds, from its `)`."""
    tokens = unit.tokens
    callee = opening_bracket(tokens.words, close) - 1
    name = tokens.word(callee)
    if name == b">" and tokens.word(callee - 3) == b"get":  # std::get<0>(tensors)
        is_of_std = unit.words(range(callee - 5, callee - 3)) == [b"std", b"::"]
        receiver = _whole_expression(unit, range(callee + 2, close), depth)
        if is_of_std and receiver in _TENSORS:
            return receiver
        return Receiver.UNKNOWN
    if name in _BEFORE_A_PLAIN_PARENTHESIS and tokens.word(callee - 1) != b"operator":
        return _whole_expression(unit, range(callee + 2, close), depth)
    if not is_name(name):  # it may call a template, or another expression
        return Receiver.UNKNOWN
    return _result_of(unit, callee, depth)


def _whole_expression(unit: CppUnit, expression: range, depth: int) -> Receiver:
    """Classify an expression by its last operand, if nothing before that can change the type.

    A cast can, and so can `?:` and an operator that the project defines.
    """
    words = unit.tokens.words
    is_chain = True  # it has no operator, which another library may overload, but a leading one
    index = expression.start
    while index < expression.stop:
        word = words[index]
        if word in (b"(", b"[", b"{"):
            index = closing_bracket(words, index)
        is_followed = word == b"(" and index + 1 < expression.stop
        is_cast = is_followed and (is_name(words[index + 1]) or words[index - 1] in (b"*", b"&"))
        is_chain = is_chain and (is_name(word) or word in _IN_A_CHAIN or index == expression.start)
        is_own_operator = word in _OPERATORS and unit.mentions(_OPERATOR % re.escape(word))
        if is_cast or is_own_operator or word == b"=":
            return Receiver.UNKNOWN
        if word == b"?" and _expression_before_colon(unit, index, depth) not in _TENSORS:
            return Receiver.UNKNOWN
        index += 1
    receiver = _expression_ending_at(unit, expression.stop - 1, depth)
    return receiver if is_chain else _at_most_likely(receiver)


def _expression_before_colon(unit: CppUnit, question_mark: int, depth: int) -> Receiver:
    """Classify the `b` of `a ? b : c`."""
    following = unit.words(range(question_mark, question_mark + _LONGEST_BRANCH))
    if b":" not in following:
        return Receiver.UNKNOWN
    return _expression_ending_at(unit, question_mark + following.index(b":") - 1, depth + 1)


def _result_of(unit: CppUnit, function: int, depth: int) -> Receiver:
    """Classify what the function or method gives that is named at a token."""
    tokens = unit.tokens
    name = tokens.word(function)
    if name in _ALWAYS_GIVES_TENSORS and not unit.declarations(tokens.name(function)):
        return Receiver.TENSOR if name == b"get_saved_variables" else Receiver.LIKELY
    if tokens.is_member(function):
        if name == b"device":
            return Receiver.OTHER
        return _member(unit, function, "function", depth)
    if tokens.word(function - 1) == b"::":
        is_torchs = tokens.word(function - 2) in (b"at", b"torch")
        if is_torchs and hiding_namespace(unit, tokens.name(function - 2), function):
            return Receiver.UNKNOWN
        if is_torchs and not _GIVES_NO_TENSOR.fullmatch(name):
            return _result_of_torch_function(unit, function, depth)
        return Receiver.UNKNOWN
    return _project_declarations(unit, function, "function", depth)


def _result_of_torch_function(unit: CppUnit, function: int, depth: int) -> Receiver:
    """Classify what `at::f` or `torch::f` gives. A project can add an `f` of its own there."""
    if unit.declarations(unit.tokens.name(function)):
        is_another_class = (
            _project_declarations(unit, function, "function", depth) is Receiver.OTHER
        )
        return Receiver.UNKNOWN if is_another_class else Receiver.LIKELY
    if is_inside_a_name(unit, function - 2) or not is_operator(unit.tokens.word(function)):
        return Receiver.UNKNOWN
    return Receiver.LIKELY if _may_be_another_torch(unit) else Receiver.TENSOR


def _member(unit: CppUnit, member: int, kind: str, depth: int) -> Receiver:
    """Classify a field, or what a method gives. `kind` is "field" or "function"."""
    if unit.tokens.word(member - 2) == b"this":
        return _project_declarations(unit, member, kind, depth)
    owner = _expression_ending_at(unit, member - 2, depth)
    if owner is Receiver.OTHER:
        return _project_declarations(unit, member, kind, depth)
    name = unit.tokens.word(member)
    if owner not in _TENSORS or kind != "function" or _GIVES_NO_TENSOR.fullmatch(name):
        return Receiver.UNKNOWN
    if name in _OTHER_TENSOR_METHODS or is_operator(name):
        return owner
    return Receiver.LIKELY


def _project_declarations(unit: CppUnit, name_index: int, kind: str, depth: int) -> Receiver:
    """Classify a token by all the project's fields, or all its functions, that have that name.

    With an empty `kind`, go by all that it declares under that name.
    """
    declarations = unit.declarations(unit.tokens.name(name_index))
    types = [declaration.type for declaration in declarations if kind in (declaration.kind, "")]
    return _at_most_likely(_if_all_agree(_type(unit, type_name, depth) for type_name in types))


def _name_in_macro(unit: CppUnit, define: Directive, name_index: int, depth: int) -> Receiver:
    """Classify a name in a #define by what it is at each use of that macro."""
    whole_name = rb"\b%s\b" % re.escape(define.name)
    if unit.is_header or unit.includers.mention(whole_name) or unit.headers.mention(whole_name):
        # There are uses in other files, out of sight.
        return Receiver.UNKNOWN
    uses = unit.uses_of(define.name)
    word = unit.tokens.word(name_index)
    parameters = unit.parameters_at(name_index)
    if word in parameters:
        position = parameters.index(word)
        calls = unit.calls_at(uses).values()
        return _if_all_agree(_argument(unit, call, position, depth) for call in calls)

    # An earlier mention that does not just read the name may be the macro's own declaration of it.
    for index in range(define.first, name_index):
        is_read = unit.tokens.word(index + 1) in (b".", b"->", b"[", b",", b")")
        if unit.tokens.word(index) == word and not is_read:
            return Receiver.UNKNOWN
    return _if_all_agree(_variable(unit, name_index, use, depth) for use in uses)


def _argument(unit: CppUnit, call: Call | Refusal, position: int, depth: int) -> Receiver:
    """Classify one argument of a macro call."""
    if isinstance(call, Refusal) or position >= len(call.arguments()):
        return Receiver.UNKNOWN
    return _whole_expression(unit, call.arguments()[position], depth)


def _type(unit: CppUnit, name: str, depth: int) -> Receiver:
    """Classify a type, such as `std::vector<at::Tensor>`, through the project's aliases."""
    if not name or depth > _MAX_DEPTH or name in unit.structure.template_parameters:
        return Receiver.UNKNOWN
    if container := _CONTAINER_TYPE.fullmatch(name):
        is_the_projects = "::" not in name.partition("<")[0] and unit.declarations(
            container["kind"]
        )
        if is_the_projects:
            return Receiver.UNKNOWN
        element = _type(unit, container["element"], depth + 1)
        return element if "::" in name.partition("<")[0] else _at_most_likely(element)
    if qualified := _QUALIFIED_TENSOR_TYPE.fullmatch(name):
        if _has_stand_in(unit, qualified[1]):
            return Receiver.UNKNOWN
        return Receiver.LIKELY if _may_be_another_torch(unit) else Receiver.TENSOR

    bare_name = name.partition("<")[0].rpartition("::")[2]  # `Box` in `lib::Box<int>`
    declarations = unit.declarations(bare_name) if bare_name else []
    aliased = [declaration.type for declaration in declarations if declaration.kind == "alias"]
    is_own_class = any(declaration.kind == "type" for declaration in declarations)
    if aliased and is_own_class:
        return Receiver.UNKNOWN
    if aliased:
        meanings = [_type(unit, other, depth + _STEPS_PER_ALIAS) for other in aliased]
        return _at_most_likely(_if_all_agree(meanings))
    if is_own_class or _OTHER_KNOWN_TYPE.fullmatch(name):
        return Receiver.OTHER

    # Many libraries have a `Tensor`, so the bare name needs more evidence.
    if name not in _TENSOR_TYPES or unit.definitions(name):
        return Receiver.UNKNOWN
    if is_brought_in_from_torch(unit, name) or can_only_be_torchs(unit, name):
        return Receiver.LIKELY
    return Receiver.UNKNOWN


@per_unit
def _may_be_another_torch(unit: CppUnit) -> bool:
    """Tell whether the project opens, aliases or defines `at` or `torch`, and so may fill it."""
    return unit.is_compiled_with(_OWN_TORCH)


@per_unit
def _has_stand_in(unit: CppUnit, class_name: str) -> bool:
    """Tell whether the project may define a class of torch's itself, for a build without torch."""
    if not unit.mentions(rb"\b(?:class|struct)\s+%s\s*[{:]" % class_name.encode()):
        return False
    return has_namespace_named(unit, "torch") or has_namespace_named(unit, "at")


def _if_all_agree(receivers: Iterable[Receiver]) -> Receiver:
    """Return the one answer that all give. It is unknown if they differ, or if there are none."""
    distinct = set(receivers)
    if len(distinct) == 1:
        return distinct.pop()
    if distinct == set(_TENSORS):
        return Receiver.LIKELY
    return Receiver.UNKNOWN
