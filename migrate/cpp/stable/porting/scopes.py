"""Where a file deals with torch's namespaces and macros themselves: `using`, and #ifdef."""

from migrate.core.lines import decode
from migrate.cpp.model import presence
from migrate.cpp.stable.porting.draft import Draft
from migrate.cpp.stable.reading import names
from migrate.cpp.stable.reading.parts import NAMESPACE
from migrate.cpp.stable.reading.recipes import TORCH_NAMESPACES, recipes
from migrate.cpp.stable.reading.source import QualifiedName, Source
from migrate.cpp.syntax.directives import CONTINUES, OPENS, Directive
from migrate.releases.sets import NEWEST


def port_scopes(draft: Draft) -> None:
    """Port each `using` of torch's and each #if on its macros, and keep `compat` free."""
    source = draft.source
    for namespace in TORCH_NAMESPACES:
        for index in source.occurrences(namespace.encode()):
            start = index - 1 if source.word(index - 1) == b"::" else index
            name = source.qualified_name(start)
            if name and source.starts_name(start) and not names.is_stable(name):
                _port_mention(draft, name)
    for index in source.occurrences(NAMESPACE.encode()):
        if source.starts_name(index) and source.word(index + 1) != b"::":
            reason = f"the name {NAMESPACE} is needed for the generated header; rename this one"
            draft.block(range(index, index + 1), reason)
    for directive in source.directives:
        if directive.keyword in OPENS | CONTINUES and _is_evaluated(source, directive):
            _port_test(draft, directive)
        elif directive.keyword == b"define" and names.is_name_for_data_ptr(source, directive.name):
            _port_name_for_data_ptr(draft, directive)


def _port_mention(draft: Draft, name: QualifiedName) -> None:
    """Port a `using` of torch's, and block a namespace of torch's that is opened or renamed."""
    source = draft.source
    before = source.word_before(name.tokens.start)
    statement = names.using_statement(source, name)
    if statement and before == b"namespace":
        _port_using_namespace(draft, name, statement)
    elif statement:
        _port_using_name(draft, name, statement)
    elif before == b"namespace":
        advice = "give it a namespace of its own"
        draft.block(name.tokens, f"code in the namespace {name.parts[0]} is not ported: {advice}")
        draft.claimed.update(name.tokens)
    elif before == b"=" and source.word(name.tokens.start - 3) == b"namespace":
        reason = "another name for a namespace of torch's is not followed; write it out"
        draft.block(name.tokens, reason)
        draft.claimed.update(name.tokens)


def _port_using_namespace(draft: Draft, name: QualifiedName, statement: range) -> None:
    """Drop the statement, as each name that it brought gets its namespace, but for Tensor."""
    source = draft.source
    if "::".join(name.parts[1:]) not in names.KNOWN_NAMESPACES:
        return  # it is blocked as any unknown name is
    draft.claimed.update(statement)
    if name.parts in (("at",), ("torch",)):
        _block_math_of_aten(draft)
    has_bare_tensor = False
    for other, index in source.mentions_of(b"Tensor"):
        bare = other.qualified_name(index)
        if bare and other.starts_name(index) and names.canonical_name(other, bare) == "Tensor":
            has_bare_tensor = True
    if has_bare_tensor and len(name.parts) == 1:
        draft.replace(statement, "using torch::stable::Tensor;", {})
    else:
        draft.remove_statement(statement)


def _block_math_of_aten(draft: Draft) -> None:
    """Block a bare `exp(x)` that may be at::exp. Without that, a float would get C's for double."""
    source = draft.source
    headers = {line.header for other in source.related for line in other.directives.includes}
    if b"ATen/NumericUtils.h" not in headers:
        return
    for function in (b"exp", b"log", b"log1p", b"tan"):
        for index in source.occurrences(function):
            if source.starts_name(index) and source.word(index + 1) == b"(":
                name = function.decode()
                reason = f"this may be at::{name}, which is not ported: write std::{name}"
                draft.block(range(index, index + 1), reason)


def _port_using_name(draft: Draft, name: QualifiedName, statement: range) -> None:
    """Drop `using at::name;`, unless it is for a type whose stable form has the same name."""
    canonical = "::".join(name.parts[1:])
    options = recipes().names.get(canonical)
    if not options:
        return
    new = options[0].new or ""
    if options[0].gives.name != "type" or not new.endswith(f"::{canonical}"):
        draft.claimed.update(statement)
        draft.remove_statement(statement)


def _port_name_for_data_ptr(draft: Draft, define: Directive) -> None:
    body = draft.source.macro_body(define)
    if draft.source.is_compiled(define.first):
        draft.claimed.update(body)
        draft.replace(body, "mutable_data_ptr", {})


def _is_evaluated(source: Source, test: Directive) -> bool:
    """Tell whether the preprocessor comes to an #if or #elif."""
    branches = source.directives.branches_at(test.first)
    if not branches:
        return True
    opening_if = branches[-1][0]
    return source.is_compiled(max(opening_if.first - 1, 0))


def _port_test(draft: Draft, test: Directive) -> None:
    """Keep the outcome of an #if that asks for a macro which the stable headers lack."""
    source = draft.source
    for index in test.tokens[2:]:
        name = source.tokens.name(index)
        if not names.is_unstable_macro(name) or NEWEST not in presence.macro(name).present:
            continue
        if fallback := _fallback_definition(source, test, name):
            draft.remove_statement(fallback)
            return
        renames = [recipe for recipe in recipes().macros.get(name, ()) if not recipe.pattern]
        if not renames:
            reason = (
                f"this #if asks for {name}, which the stable headers do not define; keep one branch"
            )
            draft.block(range(index, index + 1), reason)
        elif renames[0].new:
            draft.replace(range(index, index + 1), renames[0].new, {})


def _fallback_definition(source: Source, test: Directive, name: str) -> range | None:
    """Return the lines `#ifndef NAME`, `#define NAME ...` and `#endif`, if they start here."""
    define = source.directives.containing(test.stop)
    if test.keyword != b"ifndef" or define is None or decode(define.name) != name:
        return None
    end = source.directives.containing(define.stop)
    if define.keyword != b"define" or end is None or end.keyword != b"endif":
        return None
    if source.tokens.comments_in(source.tokens.starts[test.first], end.end):
        return None
    return range(test.first, end.stop)
