"""One step of macro expansion: a definition's body, with arguments in place of its parameters."""

from collections.abc import Sequence

from migrate.cpp.syntax.records import Definition

Words = Sequence[bytes]
_VARIADIC = b"__VA_ARGS__"


def substituted(definition: Definition, arguments: Sequence[Words]) -> list[bytes]:
    """The body with `#` and `##` applied. A parameter that gets no argument stays as it is."""
    values = _values(definition.parameters or (), arguments)
    result: list[bytes] = []
    operator, left = b"", 0  # what stands before the word, and how many words its left side has
    for word in definition.body:
        if word == b"##" or (word == b"#" and definition.parameters is not None):
            operator = word
            continue
        words = list(values.get(word, (word,)))
        if operator == b"#":
            words = [_quoted(words)]
        if operator != b"##" or not left:
            result += words
        elif result[-1] == b",":  # GNU's `, ##__VA_ARGS__` drops the comma if nothing follows
            result[-1:] = [b",", *words] if words else []
        elif words:
            result[-1:] = [result[-1] + words[0], *words[1:]]
        operator, left = b"", len(words) + (left if operator == b"##" else 0)
    return result


def _values(parameters: Words, arguments: Sequence[Words]) -> dict[bytes, Words]:
    if b"..." not in parameters:
        return dict(zip(parameters, arguments, strict=False))
    named = parameters[:-1]
    rest = [word for argument in arguments[len(named) :] for word in (b",", *argument)]
    return {**dict(zip(named, arguments, strict=False)), _VARIADIC: rest[1:]}


def _quoted(words: Words) -> bytes:
    return b'"%s"' % b" ".join(words).replace(b"\\", b"\\\\").replace(b'"', b'\\"')
