"""The signature of a function that is registered as an operator's kernel.

The dispatcher *boxes* each argument and result: it copies its bytes into 64 bits and out again.
"""

import re
from typing import NamedTuple

from migrate.core.lines import decode
from migrate.cpp.stable.reading.source import Source
from migrate.cpp.stable.reading.types import aliased_tokens
from migrate.cpp.syntax.words import Words, is_name, word_at

_SCHEMA_TYPES = {
    "Tensor": "Tensor",
    "TensorList": "Tensor[]",
    "IntArrayRef": "int[]",
    "IntHeaderOnlyArrayRef": "int[]",
    "int64_t": "int",
    "uint64_t": "int",
    "size_t": "int",
    "long": "int",
    "long long": "int",
    "double": "float",
    "bool": "bool",
    "string": "str",
    "string_view": "str",
    "ScalarType": "ScalarType",
    "Device": "Device",
    "Layout": "Layout",
    "MemoryFormat": "MemoryFormat",
}
# Types that compile under TORCH_BOX and get the wrong bytes, each with the one to write.
NARROW_TYPES = {"float": "double"} | dict.fromkeys(
    ("int", "unsigned", "unsigned int", "short", "int32_t", "uint32_t", "int16_t", "int8_t"),
    "int64_t",
)
_CONTAINER = re.compile(r"(?P<name>\w+)<(?P<item>.*)>")
_SUFFIXES = {"optional": "?", "vector": "[]", "ArrayRef": "[]", "HeaderOnlyArrayRef": "[]"}
_SPECIFIERS = (b"static", b"inline", b"extern", b'"C"', b"constexpr", b"const", b"&", b"&&")
_TYPE_WORDS = (b"int", b"long", b"short", b"double", b"char")


class CppType(NamedTuple):
    """A parameter's or a result's type."""

    text: str  # without const, `&` and namespaces, and with aliases replaced: `optional<Tensor>`
    tokens: range
    is_reference: bool

    @property
    def innermost(self) -> str:
        """What it holds, if it is a list or an optional, or else itself."""
        return self.text.rpartition("<")[2].rstrip(">")

    @property
    def in_schema(self) -> str | None:
        """How a schema writes it, or None if it cannot be boxed or is not known."""
        return _schema_type(self.text)


class Signature(NamedTuple):
    name: int  # the token of the function's name
    parameters: list[CppType]
    results: list[CppType]  # none for void, and each item of a tuple
    is_template: bool


def signatures_in(source: Source, name: bytes) -> list[Signature]:
    """Return each declaration of a function in one file."""
    signatures = []
    for index in source.occurrences(name):
        if source.nesting.is_in_body(index) or source.directives.containing(index):
            continue
        head = _head(source, index)
        if head and source.word(index + 1) == b"(":
            signatures.append(_signature(source, index, head))
    return signatures


def _head(source: Source, name: int) -> range:
    """Return what stands before a function's name in its declaration, without its namespaces."""
    stop = name
    while source.word(stop - 1) == b"::":
        stop -= 2
    start = stop
    while source.word_before(start) not in (b"", b";", b"{", b"}", b"(", b")", b"]", b":", b"="):
        start -= 1
    return range(start, stop)


def _signature(source: Source, name: int, head: range) -> Signature:
    """Read the function that is declared at a token. `head` is what stands before its name."""
    is_template = source.word(head.start) == b"template"
    if is_template:
        head = range(source.after_template(head.start + 1), head.stop)
    close = source.nesting.closer(name + 1)
    if source.word(close + 1) == b"->":
        stop = close + 2
        while source.word(stop) not in (b"{", b";", b""):
            stop += 1
        head = range(close + 2, stop)

    parameters = []
    for item in source.arguments(name + 1):
        if source.words(item) != [b"void"]:
            parameters.append(_read_type(source, _without_name(source, item)))
    result = _read_type(source, head)
    results = [result]
    if result.text == "void":
        results = []
    elif result.text.startswith("tuple<") and b"<" in source.words(head):
        items = source.template_arguments(head.start + source.words(head).index(b"<"))
        results = [_read_type(source, item) for item in items]
    return Signature(name, parameters, results, is_template)


def _without_name(source: Source, parameter: range) -> range:
    """Return a parameter's type: without its default, and without its name if it has one."""
    words = source.words(parameter)
    if b"=" in words:
        words = words[: words.index(b"=")]
    type_words = [word for word in words[:-1] if word not in _SPECIFIERS]
    has_name = bool(type_words) and is_name(words[-1]) and words[-1] not in _TYPE_WORDS
    if has_name and words[-2] != b"::":
        words = words[:-1]
    return parameter[: len(words)]


def _read_type(source: Source, tokens: range) -> CppType:
    words = source.words(tokens)
    text = _plain_text(source, words, depth=0)
    # The `>>` of `tuple<A, vector<B>>` lies outside its last item.
    text += ">" * (text.count("<") - text.count(">"))
    return CppType(text, tokens, is_reference=b"&" in words)


def _plain_text(source: Source, words: Words, depth: int) -> str:
    """Join a type's words without specifiers, export macros and namespaces, and resolve aliases."""
    text = ""
    for position, word in enumerate(words):
        is_namespace = word == b"::" or word_at(words, position + 1) == b"::"
        is_macro = word.isupper() and len(word) > 3
        if is_namespace or is_macro or word in _SPECIFIERS:
            continue
        piece = decode(word)
        aliases = aliased_tokens(source, word)
        if len(aliases) == 1 and depth < 4:
            other, tokens = aliases[0]
            piece = _plain_text(other, other.words(tokens), depth + 1)
        if is_name(word) and text[-1:].isalnum():
            text += " "
        text += piece
    return text


def _schema_type(text: str) -> str | None:
    if container := _CONTAINER.fullmatch(text):
        item = _schema_type(container["item"])
        suffix = _SUFFIXES.get(container["name"])
        return item + suffix if item and suffix else None
    return _SCHEMA_TYPES.get(NARROW_TYPES.get(text, text))
