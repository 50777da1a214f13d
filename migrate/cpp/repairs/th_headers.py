"""Replacing a header of TH or THC, torch's old C libraries, with the includes that the file needs.

Those headers also brought in others, such as cuda_runtime.h, which files came to rely on.
"""

import re
from collections.abc import Collection

from migrate.core.edit import Edit, Span
from migrate.core.finding import Fix
from migrate.core.lines import decode
from migrate.core.version import TorchVersion
from migrate.cpp.model.fixes import fix_at
from migrate.cpp.model.names import has_all_of_torch, is_from_outside
from migrate.cpp.model.receivers import is_operator
from migrate.cpp.model.removed import BROUGHT_IN_BY_TH, TH_REMOVED, moved_header, with_th_folder
from migrate.cpp.model.scopes import variable_at
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.directives import Branch, Directive
from migrate.cpp.syntax.words import is_name
from migrate.project.context import Context
from migrate.project.search import without_cpp_comments
from migrate.project.unit import per_unit

_REPLACEMENTS_SINCE = TorchVersion(1, 1)
# Files include these out of habit. Any other header of TH's was included for what it declares.
_UMBRELLA_HEADERS = ("TH/TH.h", "THC/THC.h", "THC/THCGeneral.h")
TH_NAME = rb"\bTHC?([A-Z][a-z]|_[A-Za-z])"  # such as THError, THCState and TH_CONCAT
_CUDA_RUNTIME = "cuda_runtime.h"
_ALL_OF_CUDA = "ATen/cuda/CUDAContext.h"
_MATH = "math.h"
_OF_TORCH = (b"at", b"c10", b"torch")
_C_HEADERS = (
    "assert", "float", "inttypes", "limits", "stdarg", "stdint", "stdio", "stdlib", "string",
    "time",
)  # fmt: skip
_CPP_NAMES_OF_C_HEADERS = {f"{name}.h": f"c{name}" for name in _C_HEADERS}
_IN_ANY_OF_TORCH = ("climits", "cstdarg", "cstdint", "cstdlib", "cstring", "ctime")
# What some headers bring in of those that TH did.
_SUPPLIED_BY = {
    _ALL_OF_CUDA: (
        "cublas_v2.h", "cusparse.h", "cuda.h", _CUDA_RUNTIME, "c10/cuda/CUDAStream.h", "cassert",
        "c10/cuda/CUDAException.h", "cstdio", *_IN_ANY_OF_TORCH,
    ),
    "ATen/ATen.h": _IN_ANY_OF_TORCH,
    "torch/torch.h": _IN_ANY_OF_TORCH,
    "torch/script.h": _IN_ANY_OF_TORCH,
    "torch/types.h": _IN_ANY_OF_TORCH,
    "torch/serialize/tensor.h": _IN_ANY_OF_TORCH,
    "torch/extension.h": (*_IN_ANY_OF_TORCH, "cinttypes", _MATH),
}  # fmt: skip
_SUPPLIED_BY_NVCC = (_CUDA_RUNTIME, _MATH, "climits", "cstdlib", "cstring", "ctime")
_OF_NVCC = re.compile(rb"min|max|warpSize|atomic[A-Z]\w+|__(?!.*half)\w+")
_OF_THE_COMPILER = re.compile(r"__[A-Za-z_]+__|NULL")
# THC brought in parts of c10/cuda and ATen/cuda, which no main header does.
_OF_CUDA = re.compile(r"cuda::|CUDA(?<!kCUDA)(?<!::CUDA\b)")
_OF_A_MAIN_HEADER = re.compile(
    r"""
      (torch|std|py)::[\w:]+
    | (at|c10)::(k?[A-Z][\w:]*|optional|nullopt|globalContext)   # not THC's at::numeric_limits
    | (AT|C10|TORCH)_\w+ | Tensor | scalar_t | PYBIND11_MODULE
    """,
    re.VERBOSE,
)
_SET_BY_THE_COMPILER = re.compile(rb"defined|__\w+__|__cplusplus|_MSC_VER|_OPENMP|_WIN32|_WIN64")
_TYPES = frozenset(b"auto bool char double float int long short unsigned void".split())
_OF_THE_LANGUAGE = _TYPES | frozenset(
    b"""break case catch class const const_cast constexpr continue decltype default delete do else
    enum extern false for if inline namespace new nullptr private public reinterpret_cast return
    size_t sizeof static static_assert static_cast struct switch template this throw true try
    typedef typename using volatile while blockDim blockIdx gridDim threadIdx""".split()
)
# A call of a function by its bare name. The standard library's are all in lower case.
_BARE_CALL = re.compile(rb"(?<![\w.>])(?<!\w::)([a-z]\w*)\s*\(")


class ThHeaderReplacer:
    """Makes the fixes for one file's TH includes, in order. No two of them add the same header."""

    def __init__(self, unit: CppUnit) -> None:
        self._unit = unit
        self._added: dict[tuple[Branch, ...], set[str]] = {}  # by the #if branches around them

    def fix(self, include: Directive, span: Span, staying: str | None) -> Fix | None:
        """Make the fix that replaces or removes an include, whose text is at `span`.

        `staying` is a name of TH's that the file keeps, if there is one.
        """
        unit = self._unit
        added = self._added.setdefault(unit.directives.branches_at(include.first), set())
        headers = [header for header in _replacements(unit, include) if header not in added]
        added.update(headers)
        needs = TH_REMOVED if _may_supply_th_names(unit, include) else _REPLACEMENTS_SINCE
        edit = _replace(unit, include, span, headers)
        condition = None
        if staying:
            condition = f"you also replace {staying}, which needs this header"
        elif name := _name_of_unknown_origin(unit) or _name_in_other_files(unit, include):
            condition = f"{name} did not come by way of this header"
        return fix_at(unit, include.first, [edit], needs, condition)


def lost_headers(unit: CppUnit) -> list[str]:
    """Return the headers that TH brought in, and that the file uses and does not include."""
    included = set(unit.included)
    for name in unit.included:
        included.update(unit.headers.always_included_through(name))
    return _not_yet_included(unit, _headers_relied_on(unit), included)


@per_unit
def _name_of_unknown_origin(unit: CppUnit) -> str | None:
    """Return a name that the file may have from TH alone, or None.

    No list of what TH brought in is whole. So each name must be in that list, the language's, the
    project's own, or one that a main header of torch supplies.
    """
    tokens = unit.tokens
    replaced = _names_from_outside(unit)  # only these get an include from the fix
    for index, word in enumerate(tokens.words):
        if not is_name(word) or word in _OF_THE_LANGUAGE:
            continue
        if tokens.word(index + 1) in (b"::", b".", b"->"):
            continue
        if word in replaced and _headers_declaring({word}):
            continue
        if _is_being_declared(unit, index) or _comes_without_th(unit, index):
            continue
        if is_from_outside(unit, index):
            return decode(word)
    return _tested_macro_of_unknown_origin(unit)


def _tested_macro_of_unknown_origin(unit: CppUnit) -> str | None:
    """Return a macro in an #if that TH may have set, or None. Its loss would go unnoticed."""
    for directive in unit.directives:
        if not directive.keyword.startswith((b"if", b"elif")):
            continue
        for word in directive.test:
            if not is_name(word) or _SET_BY_THE_COMPILER.fullmatch(word):
                continue
            if not unit.definitions(decode(word)) and not _headers_declaring({word}):
                return decode(word)
    return None


def _comes_without_th(unit: CppUnit, index: int) -> bool:
    """Tell whether the name at a token is the compiler's, or torch supplies it in a known way."""
    word = unit.tokens.word(index)
    if word.startswith(b"TH"):  # other rules judge these
        return True
    if unit.context.path.suffix in (".cu", ".cuh") and _OF_NVCC.fullmatch(word):
        return True
    first = index
    while unit.tokens.word(first - 1) == b"::" and is_name(unit.tokens.word(first - 2)):
        first -= 2
    name = unit.spelling(range(first, index + 1))
    if _OF_CUDA.search(name):
        return bool(_headers_declaring(set(unit.words(range(first, index)))))
    if _OF_THE_COMPILER.fullmatch(name):
        return True
    if not has_all_of_torch(unit):
        return False
    if name == f"at::{decode(word)}" and is_operator(word):
        return True
    return _OF_A_MAIN_HEADER.fullmatch(name) is not None


def _name_in_other_files(unit: CppUnit, include: Directive) -> str | None:
    """Describe a name that a file which is read after an include may have from it; or None."""
    if unit.includers.mention(rb"#\s*include"):
        return "a name in a file that includes this one"
    later = [line for line in unit.directives.includes if line.first > include.first]
    has_own_header = any(decode(line.header) in unit.headers.project_includes for line in later)
    if has_own_header and any(unit.headers.ask(_may_rely_on_th)):
        return "a name in a header of the project's"
    if any(unit.headers.ask(_has_macro_relying_on_th, containing=b"define")):
        return "a name in a macro of the project's"
    return None


def _has_macro_relying_on_th(text: bytes, context: Context) -> bool:
    """Tell whether a header's macros may need TH. They expand later, wherever the header stands."""
    header = CppUnit(text, context)
    lines = []
    for directive in header.directives:
        if directive.header or directive.keyword == b"define":
            lines.append(header.text_of(range(directive.first, directive.stop)))
    return _may_rely_on_th(b"\n".join(lines), context)


def _may_rely_on_th(text: bytes, context: Context) -> bool:
    """Tell whether a header has a name that it may get from TH by way of its includer."""
    header = CppUnit(text, context)
    lost = set(lost_headers(header))
    if _calls_math(text, context):  # then the includer's fix brings that one
        lost.discard(_MATH)
    return bool(lost or re.search(TH_NAME, text) or _name_of_unknown_origin(header))


def _is_being_declared(unit: CppUnit, index: int) -> bool:
    """Tell whether a name stands right after a type, as the `count` of `int count` does."""
    before = index - 1
    while unit.tokens.word(before) in (b"*", b"&"):
        before -= 1
    word = unit.tokens.word(before)
    if unit.tokens.word(before - 1) == b"TORCH_EXTENSION_NAME":  # the `m` of PYBIND11_MODULE
        return True
    if not word.endswith((b"_t", b"Tensor", b"THCState")):
        return word in _TYPES
    if before == index - 1:
        return True
    # After a value, as in `delta_t * NAME`, this is a product.
    return word not in unit.parameters_at(index) and not variable_at(unit, decode(word), before)


def _path_of(include: Directive) -> str:
    """Return the path of a TH header with its folder, which the include may leave out."""
    return with_th_folder(decode(include.header))


def _replace(unit: CppUnit, include: Directive, span: Span, headers: list[str]) -> Edit:
    """Write includes of `headers` in place of an include. A comment on its line stays."""
    if headers:
        separator = unit.lines.newline(span.start) + unit.lines.indent(span.start)
        return Edit(*span, separator.join(b"#include <%s>" % name.encode() for name in headers))
    if comments := unit.tokens.comments_in(span.end, include.end):
        return Edit.delete(span.start, comments[0].start)
    return unit.lines.paragraph_removal(span)


def _may_supply_th_names(unit: CppUnit, include: Directive) -> bool:
    """Tell whether an older torch may still need a TH include, for this file or for an includer."""
    if unit.is_header or _path_of(include) not in _UMBRELLA_HEADERS:
        return True
    for index in unit.tokens.starting_with(b"TH"):
        may_be_th_name = re.match(TH_NAME, unit.tokens.word(index)) or unit.tokens.is_pasted(index)
        if may_be_th_name and unit.is_use(index):
            return True
    return unit.headers.mention(TH_NAME)


def _replacements(unit: CppUnit, include: Directive) -> list[str]:
    """Return the headers that must take the place of a TH include."""
    needed = list(_headers_relied_on(unit))
    if _path_of(include).startswith("THC/") and unit.is_header:
        needed.append(_CUDA_RUNTIME)  # for the files that include this one

    # Another include serves if it comes before the code, and under no #if that this one is not.
    branches = set(unit.directives.branches_at(include.first))
    in_time = unit.directives.between(0, max(_first_token_of_code(unit), include.first))
    included = set()
    for directive in in_time:
        if directive.header and branches.issuperset(unit.directives.branches_at(directive.first)):
            included.add(decode(directive.header))
            included.update(unit.headers.always_included_through(decode(directive.header)))
    return _not_yet_included(unit, needed, included)


def _first_token_of_code(unit: CppUnit) -> int:
    """Return the index of the first token outside a directive, or 0 if there is none."""
    for index in range(len(unit.tokens)):
        if not unit.directives.containing(index):
            return index
    return 0


@per_unit
def _headers_relied_on(unit: CppUnit) -> list[str]:
    """Return the headers that TH brought in, and whose names the file uses.

    Any other loss stops the compiler, but that of math.h changes results. So for that one, the
    file's headers and the files that include it count too.
    """
    headers = _headers_declaring(_names_from_outside(unit))
    uses_math = [*unit.headers.ask(_calls_math), *unit.includers.ask(_calls_math)]
    if any(uses_math):
        headers.append(_MATH)
    return headers


def _names_from_outside(unit: CppUnit) -> set[bytes]:
    """Return the words that may name what a header declares. One in lower case must be called."""
    tokens = unit.tokens
    names = set()
    for index, word in enumerate(tokens.words):
        if word.islower() and word.isalpha():
            is_called = tokens.word(index + 1) == b"(" and not tokens.is_member(index)
            is_torchs = tokens.word(index - 1) == b"::" and tokens.word(index - 2) in _OF_TORCH
            if not is_called or is_torchs:
                continue
        names.add(word)
    return names


def _calls_math(text: bytes, context: Context) -> bool:
    """Tell whether a file calls a function of math.h by its bare name, and does not include it."""
    called = set(_BARE_CALL.findall(without_cpp_comments(text)))
    return b"<math.h>" not in text and _MATH in _headers_declaring(called)


def _headers_declaring(names: set[bytes]) -> list[str]:
    """Return those of the headers that TH brought in which declare any of the names."""
    headers = []
    for pattern, header in BROUGHT_IN_BY_TH.items():
        if any(pattern.fullmatch(name) for name in names):
            headers.append(header)
    return headers


def _not_yet_included(unit: CppUnit, needed: list[str], included: Collection[str]) -> list[str]:
    """Return the fewest headers that supply those which are `needed`, given those `included`."""
    present = {moved_header(name) or _CPP_NAMES_OF_C_HEADERS.get(name, name) for name in included}
    for header in _SUPPLIED_BY.keys() & {*present, *needed}:
        present.update(_SUPPLIED_BY[header])
    if unit.context.path.suffix == ".cu":
        present.update(_SUPPLIED_BY_NVCC)
    return [name for name in dict.fromkeys(needed) if name not in present]
