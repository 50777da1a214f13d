"""A stable stream's `id()` cast to a CUDA stream. It compiles, and works on the default stream."""

from collections.abc import Iterator

from migrate.core.finding import Finding, Level
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.stable.reading.boxed import as_source
from migrate.cpp.stable.reading.source import Source
from migrate.cpp.syntax.brackets import end_of_expression, unwrapped

_STREAM_TYPES = (b"cudaStream_t", b"hipStream_t", b"CUstream")
_MESSAGE = (
    "the id() of a stream is torch's own number for it, and no CUDA stream; write nativeHandle(), "
    "or for a target below 2.13, call aoti_torch_get_current_cuda_stream"
)


def find(unit: CppUnit) -> Iterator[Finding]:
    if not unit.mentions(rb"torch/csrc/stable/|torch::stable"):
        return
    source = as_source(unit)
    for stream_type in _STREAM_TYPES:
        for index in source.occurrences(stream_type):
            operand = _operand_of_cast(source, index)
            if operand and _is_stream_id(source, operand):
                yield Finding(source.tokens.extent(operand), _MESSAGE, level=Level.ERROR)


def _operand_of_cast(source: Source, index: int) -> range | None:
    """Return what is cast to the type at a token, in any of C++'s ways; None if nothing is."""
    before = source.word(index - 1)
    after = source.word(index + 1)
    if (before, after) == (b"(", b")"):
        return range(index + 2, end_of_expression(source.all_words, index + 2))
    opening = index + 2 if (before, after) == (b"<", b">") else index + 1
    if source.word(opening) != b"(":
        return None
    return range(opening + 1, source.nesting.closer(opening))


def _is_stream_id(source: Source, tokens: range) -> bool:
    """Tell whether an expression is `stream.id()`, or a variable that was set to that."""
    tokens = unwrapped(source.all_words, tokens)
    if len(tokens) == 1:
        text = _declaration_of(source, tokens.start)
        return b"StreamId" in text or (b"getCurrentStream" in text and text.endswith(b".id()"))
    if source.words(tokens[-3:]) != [b"id", b"(", b")"] or not source.tokens.is_member(tokens[-3]):
        return False
    receiver = source.text_of(tokens) + _declaration_of(source, tokens.start)
    return b"getCurrentStream" in receiver or b"accelerator::Stream" in receiver


def _declaration_of(source: Source, index: int) -> bytes:
    """Return the type and the initial value of the variable at a token, or nothing for no such."""
    variable = source.variable(source.tokens.name(index), index)
    if variable is None:
        return b""
    value = source.text[slice(*variable.value)] if variable.value else b""
    return variable.type.encode() + b" " + value
