"""What a pybind11 module needs to stay one: a *caster* for each torch type that Python sees."""

from collections.abc import Iterator

from migrate.cpp.stable.porting.draft import Draft
from migrate.cpp.stable.reading.chains import chain_at
from migrate.cpp.stable.reading.declarations import (
    Role,
    declarations,
    parameter_kinds,
    shared_declarations,
)
from migrate.cpp.stable.reading.kinds import TENSOR, UNKNOWN, Kind
from migrate.cpp.stable.reading.libraries import MACROS, libraries
from migrate.cpp.stable.reading.parts import lowest_target_of_parts
from migrate.cpp.stable.reading.signatures import signatures_in
from migrate.cpp.stable.reading.source import Source
from migrate.releases.stable import FIRST_USEFUL_TARGET

_CASTERS = {
    "tensor": ("tensor_caster", "tensors"),
    "sizes": ("sizes_caster", "sizes"),
    "dtype": ("dtype_caster", "a dtype"),
    "device": ("device_caster", "a device"),
}
_WITHOUT_PYBIND11 = (
    "For an older one, register its functions as operators with TORCH_LIBRARY, each with a schema, "
    "widen their int and float parameters, and call them through torch.ops"
)


def pybind11_uses(source: Source) -> list[int]:
    """Return the tokens that need pybind11's headers."""
    uses = [index for index in source.tokens.starting_with(b"PYBIND11_") if source.is_code(index)]
    uses += source.occurrences(b"pybind11")
    uses += [index for index in source.occurrences(b"py") if source.word(index + 1) == b"::"]
    return sorted(uses)


def port_bindings(draft: Draft) -> None:
    """Record the casters that a file's bindings need, and block those for which there is none."""
    source = draft.source
    uses = pybind11_uses(source)
    if not uses:
        return
    draft.header_parts.append("pybind11")
    _block_complex_numbers(draft)
    for index, kind in _kinds_that_python_sees(source, uses):
        token = range(index, index + 1)
        if kind.name not in _CASTERS:
            reason = f"pybind11 has no stable caster for this {kind.name}; pass plain values"
            draft.block(token, reason)
            continue
        part, what = _CASTERS[kind.name]
        since = lowest_target_of_parts([part])
        if part not in draft.header_parts and since > FIRST_USEFUL_TARGET:
            draft.require(token, since, f"a pybind11 module that passes {what}", _WITHOUT_PYBIND11)
        draft.header_parts.append(part)


def _block_complex_numbers(draft: Draft) -> None:
    """Block a bound function that passes torch's complex. It would build, and fail when called."""
    source = draft.source
    for tokens in _binding_calls(source):
        for index in tokens:
            if source.is_identifier(index) and _passes_complex(source, source.word(index)):
                reason = "pybind11 has no stable caster for c10::complex; pass two numbers"
                draft.block(range(index, index + 1), reason)


def _passes_complex(source: Source, function: bytes) -> bool:
    """Tell whether some function of a name takes or returns a c10::complex."""
    for other in source.related:
        for signature in signatures_in(other, function):
            types = signature.parameters + signature.results
            if any("c10::complex" in other.spelling(cpp.tokens) for cpp in types):
                return True
    return False


def _kinds_that_python_sees(source: Source, uses: list[int]) -> Iterator[tuple[int, Kind]]:
    """Yield the kind of each torch value that may cross to Python, with a token that shows it."""
    for tokens in _binding_calls(source):
        for index in tokens:
            for kind in _kinds_at(source, index, is_in_body=_is_in_lambda(source, index, tokens)):
                for inner in _innermost(kind):
                    yield index, inner
    # Elsewhere, any `py::object` can be given a tensor, or be asked for one.
    macros = source.occurrences(b"PYBIND11_MODULE")
    modules = [source.nesting.body_after(index + 1) for index in macros]
    for index in uses:
        is_in_module = index in macros or any(index in body for body in modules)
        is_alias = b"namespace" in (source.word(index - 1), source.word(index - 3))
        if not is_in_module and not is_alias and _has_tensors(source):
            yield index, TENSOR
            return


def _binding_calls(source: Source) -> Iterator[range]:
    """Yield the arguments of each `.def(...)` and its like, and the type in each `cast<...>`."""
    for index in source.tokens.starting_with(b"def"):
        is_def = source.word(index) == b"def" or source.word(index).startswith(b"def_")
        is_call = source.tokens.is_member(index) and source.word(index + 1) == b"("
        is_operators = any(index in library.body for library in libraries(source, MACROS))
        if is_def and is_call and source.is_code(index) and not is_operators:
            yield range(index + 2, source.nesting.closer(index + 1))
    for index in source.occurrences(b"cast"):
        yield range(index + 1, source.after_template(index + 1))
    # A macro of the project's may hide the `.def`.
    for index in source.occurrences(b"PYBIND11_MODULE"):
        for inner in source.nesting.body_after(index + 1):
            if source.macros_named(source.word(inner)) and source.word(inner + 1) == b"(":
                yield range(inner + 2, source.nesting.closer(inner + 1))


def _is_in_lambda(source: Source, index: int, call: range) -> bool:
    """Tell whether a token of a call is in the body of a lambda among its arguments."""
    around = source.nesting.all_around(index)
    return any(opening in call and source.word(opening) == b"{" for opening in around)


def _kinds_at(source: Source, index: int, *, is_in_body: bool) -> list[Kind]:
    """Return the kinds that a token of a binding passes: as a type, a function, or a result."""
    word = source.word(index)
    if is_in_body:
        if word != b"return":
            return []
        steps = chain_at(source, index + 1)
        return [steps[-1].kind] if steps else []
    kinds = list(parameter_kinds(source, word))
    if source.word(index + 1) != b"(":
        for _, declared in shared_declarations(source, word, Role.FUNCTION, Role.FIELD):
            kinds.append(declared.kind)
    steps = chain_at(source, index) if source.starts_name(index) else []
    if steps and steps[-1].kind.name == "type":
        kinds.append(steps[-1].kind.item)
    elif steps:
        kinds.append(steps[-1].kind)
    return kinds


def _innermost(kind: Kind) -> list[Kind]:
    """Return the kinds of torch's that a kind is or holds. What is not known may be a tensor."""
    if kind == UNKNOWN or kind.is_inferred:
        return [TENSOR]
    if not kind.is_torchs:
        return []
    if not kind.items:
        return [kind]
    inner = []
    for item in kind.items:
        inner += _innermost(item)
    return inner


def _has_tensors(source: Source) -> bool:
    for other in source.related:
        for versions in declarations(other).values():
            if any(declared.kind.has_tensor for declared in versions):
                return True
    return False
