"""TORCH_LIBRARY and its kin, which become their stable forms with each kernel in TORCH_BOX."""

import re

from migrate.core.version import TorchVersion
from migrate.cpp.stable.porting.draft import Draft
from migrate.cpp.stable.reading import libraries
from migrate.cpp.stable.reading.libraries import Library, Registration, string_value
from migrate.cpp.stable.reading.schemas import parse_schema
from migrate.cpp.stable.reading.signatures import Signature, signatures_in
from migrate.cpp.stable.reading.source import Source
from migrate.cpp.syntax.brackets import unwrapped

_BACKENDS = ("CPU", "CUDA", "HIP", "XPU", "MPS", "PrivateUse1", "CompositeExplicitAutograd")
_KEYS = (*_BACKENDS, "CompositeImplicitAutograd", "BackendSelect", "CatchAll")
_KEY_ARGUMENT = re.compile(r"(?:at|c10|torch)::(?:k|DispatchKey::)(\w+)")
_TAG = re.compile(r"(?:at|c10|torch)::Tag::(\w+)")
_BOXED_TYPE = re.compile(
    r"(Tensor|int|SymInt|float|bool|str|ScalarType|Device|Layout|MemoryFormat)(\?|\[\])*"
)
_EXPANDS_SINCE = TorchVersion(2, 11)  # from which STABLE_TORCH_LIBRARY takes a macro as namespace
_TAGS_SINCE = TorchVersion(2, 12)
_PYTHON_MODULE_SINCE = TorchVersion(2, 13)


def port_libraries(draft: Draft) -> None:
    """Port each block of a file that registers operators, or record why it cannot be."""
    source = draft.source
    for macro in libraries.MACROS:
        for index in source.occurrences(macro):
            draft.claimed.add(index)
            draft.texts[index] = _stable_macro(source, index)
    blocks = libraries.libraries(source, libraries.MACROS)
    for library in blocks:
        draft.counts["TORCH_LIBRARY"] += 1
        _port_library(draft, library)
    _block_unread_uses(draft, blocks)


def _stable_macro(source: Source, index: int) -> bytes:
    """Return the new name for the TORCH_LIBRARY, or one of its kin, at a token."""
    macro = source.word(index)
    namespace = source.word(index + 2)
    is_macro = namespace.isupper() or bool(source.macros_named(namespace))
    is_expanded = namespace in source.parameters_at(index) or source.oldest >= _EXPANDS_SINCE
    if macro == b"TORCH_LIBRARY" and is_macro and not is_expanded:
        return b"COMPAT_LIBRARY"
    return b"STABLE_" + macro


def _block_unread_uses(draft: Draft, blocks: list[Library]) -> None:
    """Block a registration that a macro puts together."""
    source = draft.source
    read = {library.macro for library in blocks}
    for macro in libraries.MACROS:
        for index in source.occurrences(macro):
            define = source.directives.containing(index)
            is_wrapper = define is not None and source.macro_body(define).start == index
            if index not in read and not is_wrapper:
                draft.block(range(index, index + 1), "this block cannot be read; write it out")
    for library in blocks:
        receivers = {registration.method - 2 for registration in library.registrations}
        for index in library.body:
            is_variable = source.word(index) == library.variable and source.starts_name(index)
            is_statement = source.word(index - 1) in (b"{", b";") and source.is_code(index)
            is_passed_on = is_variable and index not in receivers
            is_macro = is_statement and bool(source.macros_named(source.word(index)))
            if is_passed_on or is_macro:
                reason = "a registration by way of a macro or a function is not ported"
                draft.block(range(index, index + 1), f"{reason}; write it out")


def _port_library(draft: Draft, library: Library) -> None:
    """Port the registrations of one block."""
    source = draft.source
    if library.key and not _check_key(draft, library.key, source.spelling(library.key)):
        return
    keyed: dict[str, list[bytes]] = {}  # by dispatch key, the statements for a block of their own
    for registration in library.registrations:
        method = source.word(registration.method)
        count = len(registration.arguments)
        token = range(registration.method, registration.method + 1)
        if method == b"def" and count in (1, 2):
            _port_def(draft, registration)
        elif method == b"impl" and count == 2:
            _strip_wrapper(draft, registration.arguments[0], b"TORCH_SELECTIVE_NAME")
            _box(draft, registration.arguments[1])
        elif method == b"impl" and count == 3 and library.key is None:
            _move_keyed_impl(draft, library, registration, keyed)
        elif method == b"set_python_module":
            draft.require(token, _PYTHON_MODULE_SINCE, "set_python_module")
        else:
            reason = f"the stable library has no such {source.tokens.name(registration.method)}()"
            draft.block(token, f"{reason}; it has def(schema) and impl(name, function)")
    _add_blocks(draft, library, keyed)


def _check_key(draft: Draft, tokens: range, key: str) -> bool:
    """Tell whether kernels for a dispatch key can be ported, and record a blocker if not."""
    if key in _KEYS:
        return True
    advice = "register it from Python, with torch.library"
    if key == "Meta":
        advice = "a stable kernel gets no symbolic sizes; use torch.library.register_fake"
    elif key.startswith("Autograd"):
        advice = "autograd in C++ has no stable form; use torch.library.register_autograd"
    draft.block(tokens, f"a kernel for the key {key} is not ported: {advice}")
    return False


def _port_def(draft: Draft, registration: Registration) -> None:
    """Port `m.def(schema)`. A kernel after the schema goes in an `.impl` that is chained on."""
    source = draft.source
    text_tokens, *others = registration.arguments
    text = string_value(source, text_tokens)
    schema = parse_schema(text or "")
    if schema is None:
        draft.block(text_tokens, _why_no_schema(source, text, others))
        draft.claimed.update(range(text_tokens.start, registration.close))
        return
    for parameter in schema.parameters + schema.results:
        if not _BOXED_TYPE.fullmatch(parameter.type):
            reason = f"a stable kernel cannot take or return {parameter.type}"
            draft.block(text_tokens, f"{reason}; use float, int or a Tensor")
    _strip_wrapper(draft, text_tokens, b"TORCH_SELECTIVE_SCHEMA")
    if not others:
        return
    if _TAG.search(source.spelling(others[0])):
        _port_tags(draft, others[0])
        return
    _box(draft, others[0])
    comma = text_tokens.stop
    draft.texts[comma] = f').impl("{schema.full_name}",'.encode()


def _why_no_schema(source: Source, text: str | None, others: list[range]) -> str:
    """Say why a `def` has no usable schema. For a bare name, suggest one from its kernel."""
    if text is None:
        return "a schema that is not a string literal cannot be checked; write it out"
    if "(" in text:
        return "this schema has a type that a stable kernel cannot take"
    reason = "the stable ABI infers no schema; write it"
    signatures = _signatures(source, others[0]) if others else []
    if signatures:
        parameters = [parameter.in_schema or "?" for parameter in signatures[0].parameters]
        named = [f"{name} _{position}" for position, name in enumerate(parameters)]
        results = ", ".join(result.in_schema or "?" for result in signatures[0].results)
        if len(signatures[0].results) != 1:
            results = f"({results})"
        reason += f' as "{text}({", ".join(named)}) -> {results}"'
    return f"{reason}, with Tensor(a!) for each tensor that it writes"


def _port_tags(draft: Draft, tags: range) -> None:
    source = draft.source
    draft.claimed.update(tags)
    draft.require(tags, _TAGS_SINCE, "an operator's tag")
    names = [f"torch::headeronly::Tag::{tag}" for tag in _TAG.findall(source.spelling(tags))]
    draft.replace(tags, f"{{{', '.join(names)}}}", {})


def _strip_wrapper(draft: Draft, tokens: range, wrapper: bytes) -> None:
    inside = unwrapped(draft.source.all_words, tokens, wrapper)
    if inside != tokens:
        draft.claimed.add(tokens.start)
        draft.replace(tokens, "$inside", {"inside": inside})


def _signatures(source: Source, function: range) -> list[Signature]:
    """Return the declarations of the function that some tokens name; none if they name none."""
    name = libraries.function_name(source, function)
    if name is None:
        return []
    signatures = []
    for other in source.related:
        signatures += signatures_in(other, source.word(name))
    return signatures


def _box(draft: Draft, function: range) -> None:
    """Put a kernel in TORCH_BOX, or record why its arguments cannot be boxed."""
    source = draft.source
    signatures = _signatures(source, function)
    if not signatures or b"," in source.words(function):
        reason = "TORCH_BOX takes the name of a function; give this kernel one"
        draft.block(range(function.start, function.start + 1), reason)
        return
    for signature in signatures:
        types = signature.parameters + signature.results
        problems = [cpp.text for cpp in types if cpp.in_schema is None]
        problems += [f"{cpp.text}& as a result" for cpp in signature.results if cpp.is_reference]
        if problems:
            draft.block(function, f"TORCH_BOX cannot pass {problems[0]}, which this kernel has")
            return
    inside = unwrapped(source.all_words, function, b"TORCH_FN")
    draft.claimed.update(set(function) - set(inside))
    address = "" if source.word(inside.start) == b"&" else "&"
    draft.replace(function, f"TORCH_BOX({address}$function)", {"function": inside})


def _move_keyed_impl(
    draft: Draft, library: Library, registration: Registration, keyed: dict[str, list[bytes]]
) -> None:
    """Take `m.impl(name, key, function);` out of its block, and add its new text to `keyed`."""
    source = draft.source
    name, key, function = registration.arguments
    statement = range(registration.method - 2, registration.close + 2)
    draft.claimed.update(statement)
    match = _KEY_ARGUMENT.fullmatch(source.spelling(key))
    starts_with_variable = source.word(statement.start) == library.variable
    is_statement = starts_with_variable and source.word(statement[-1]) == b";"
    is_directly_in_block = source.nesting.around(statement.start) == library.body.start
    is_template = b"<" in source.words(function)
    if match is None or not is_statement or not is_directly_in_block or is_template:
        reason = "a stable library takes its key per block; move this to TORCH_LIBRARY_IMPL"
        draft.block(key, reason)
        return
    if not _check_key(draft, key, match[1]):
        return
    _strip_wrapper(draft, name, b"TORCH_SELECTIVE_NAME")
    _box(draft, function)
    indent = source.lines.indent(source.tokens.starts[statement.start])
    arguments = draft.text_of(name) + b", " + draft.text_of(function)
    text = indent + library.variable + b".impl(" + arguments + b");"
    keyed.setdefault(match[1], []).extend(_under_same_tests(source, library, statement.start, text))
    draft.remove_statement(statement)
    draft.keep_comments(statement)


def _under_same_tests(source: Source, library: Library, index: int, line: bytes) -> list[bytes]:
    """Return a line, within the #if tests of a block that stand around a token."""
    lines = [line]
    for branch in reversed(source.directives.branches_at(index)):
        if branch[0].first in library.body:
            tests = [source.text_of(directive.tokens) for directive in branch]
            lines = [*tests, *lines, b"#endif"]
    return lines


def _add_blocks(draft: Draft, library: Library, keyed: dict[str, list[bytes]]) -> None:
    """Write a STABLE_TORCH_LIBRARY_IMPL for each key, after the block that had its kernels."""
    source = draft.source
    newline = source.lines.newline(source.tokens.starts[library.macro])
    namespace = source.text_of(library.namespace)
    for key, lines in keyed.items():
        arguments = b", ".join([namespace, key.encode(), library.variable])
        head = b"STABLE_TORCH_LIBRARY_IMPL(" + arguments + b") {"
        draft.wrap(library.body, b"", newline + newline + newline.join([head, *lines, b"}"]))
