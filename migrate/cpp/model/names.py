"""Whether a name that torch has, or had, is torch's in this file."""

import re

from migrate.core.lines import decode
from migrate.cpp.model.removed import OTHER_LIBRARIES_WITH_CHECKS, RENAMED
from migrate.cpp.model.scopes import variable_at
from migrate.cpp.model.unit import CppUnit, is_well_known
from migrate.cpp.syntax.words import is_name
from migrate.project.unit import per_unit

# In these patterns, %s is the name in question.
# `namespace at {`, `using namespace torch;` or `using at::Tensor;`
_BRINGS_IN_TORCHS = (
    rb"\bnamespace\s+(::)?(at|c10|torch)\b|\busing\s+(::)?(at|c10|torch)(::\w+)*::%s\b"
)
# `using namespace cv;`
_OPENS_ANOTHER_NAMESPACE = rb"\busing\s+namespace\s+(?!(::)?(at|c10|torch|std)\b)"
# `using other::Tensor;`
_BRINGS_IN_ANOTHERS = rb"\busing\s+(?!(::)?(at|c10|torch)::)[\w:]+::%s\b"
_MAIN_HEADER = re.compile(
    r"(?:ATen/ATen|torch/(?:all|extension|python|script|serialize/tensor|torch|types))\.h"
)
_LONGEST_USING = 100  # tokens


def is_from_outside(unit: CppUnit, index: int) -> bool:
    """Tell whether a token uses a name that may be torch's: the project does not supply it.

    A member does not count, nor does a part of a name that `##` pastes together.
    """
    tokens = unit.tokens
    if not unit.is_use(index) or tokens.is_pasted(index) or tokens.is_member(index):
        return False
    name = tokens.name(index)
    if _other_libraries_have(name) and _gets_checks_elsewhere(unit):
        return False
    return not is_projects(unit, name, index)


def is_projects(unit: CppUnit, name: str, index: int) -> bool:
    """Tell whether the file or one of its headers may give a bare name its meaning at a token."""
    if name.encode() in unit.parameters_at(index):
        return True
    if unit.definitions(name, with_includers=False) or unit.declarations(name):
        return True
    return name in unit.structure.template_parameters or variable_at(unit, name, index) is not None


@per_unit
def condition_to_be_torchs(unit: CppUnit, name: str) -> str | None:
    """Return what must hold for a name from outside to be torch's; None if the source shows it."""
    if definitions := unit.includers.definitions(name):
        return f"the {name} that {definitions[0].place} defines is not meant"
    if unit.includers.declarations(name):
        return f"{name} does not come from a file that includes this one"
    if _other_libraries_have(name):
        is_shown = all(is_well_known(header) for header in _external_headers_in_sight(unit))
    else:
        is_shown = name.startswith("TH") or unit.mentions_torch or not unit.has_unknown_headers
    if is_shown:
        return None
    return f"{name} is torch's, and not another library's"


@per_unit
def has_all_of_torch(unit: CppUnit) -> bool:
    """Tell whether each build gets a main header of torch, and so most of the standard library."""
    for include in unit.directives.includes:
        if unit.directives.conditions_at(include.first):
            continue
        name = decode(include.header)
        names = [name, *unit.headers.always_included_through(name)]
        if any(_MAIN_HEADER.fullmatch(header) for header in names):
            return True
    return False


def is_inside_a_name(unit: CppUnit, index: int) -> bool:
    """Tell whether a token follows `other::`. After a space, `::` is the global namespace."""
    tokens = unit.tokens
    if tokens.word(index - 1) != b"::" or not is_name(tokens.word(index - 2)):
        return False
    return tokens.ends[index - 2] == tokens.starts[index - 1]


def using_declaration_at(unit: CppUnit, index: int) -> int | None:
    """Return the `using` of the `using a::b` or `using a::b, c::d` that a name is in, if any.

    It declares that name, so other code may stop compiling if the name changes there.
    """
    tokens = unit.tokens
    first = index
    while tokens.word(first - 1) != b"using":
        is_joined = b"::" in (tokens.word(first - 1), tokens.word(first))
        is_next_item = b"," in (tokens.word(first - 1), tokens.word(first))
        if not (is_joined or is_next_item) or index - first > _LONGEST_USING:
            return None
        first -= 1
    return first - 1


def is_in_unused_macro(unit: CppUnit, index: int) -> bool:
    """Tell whether a token is in a #define that nothing is seen to expand."""
    define = unit.directives.containing(index)
    if define is None or unit.uses_of(define.name):
        return False
    whole_name = rb"\b%s\b" % re.escape(define.name)
    return not (unit.includers.mention(whole_name) or unit.headers.mention(whole_name))


def is_brought_in_from_torch(unit: CppUnit, name: str) -> bool:
    """Tell whether a `using` or a namespace makes the bare `name` torch's, and no other's."""
    if _has_a_rival(unit, name):
        return False
    pattern = _BRINGS_IN_TORCHS % name.encode()
    return unit.is_compiled_with(pattern)


def can_only_be_torchs(unit: CppUnit, name: str) -> bool:
    """Tell whether torch is in sight, and nothing else that could supply the bare `name`."""
    if unit.mentions(_OPENS_ANOTHER_NAMESPACE) or unit.has_unknown_headers:
        return False
    return unit.mentions_torch and not _has_a_rival(unit, name)


def _has_a_rival(unit: CppUnit, name: str) -> bool:
    """Tell whether `name` is also a template parameter, an includer's, or another namespace's."""
    if name in unit.structure.template_parameters or unit.includers.declarations(name):
        return True
    return unit.mentions(_BRINGS_IN_ANOTHERS % name.encode())


def _other_libraries_have(name: str) -> bool:
    """Tell whether a removed name of torch's is one that others have too, as glog has CHECK_EQ."""
    return name in RENAMED and RENAMED[name].is_common


def _gets_checks_elsewhere(unit: CppUnit) -> bool:
    """Tell whether the file gets names such as CHECK_EQ from a library such as glog."""
    if not unit.mentions_torch:
        return True
    headers = _external_headers_in_sight(unit)
    return any(OTHER_LIBRARIES_WITH_CHECKS.fullmatch(header) for header in headers)


def _external_headers_in_sight(unit: CppUnit) -> frozenset[str]:
    """Return what the file, its headers and its includers include from outside the project."""
    return unit.external_headers | unit.includers.external_includes
