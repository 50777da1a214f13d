"""Scopes and declarations from tree-sitter. A syntax error only makes it answer "not known"."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from operator import itemgetter
from typing import NamedTuple

import tree_sitter
import tree_sitter_cuda
from tree_sitter import Node

from migrate.core.edit import Span
from migrate.core.lines import decode
from migrate.cpp.syntax.records import Declaration

_TRANSPARENT = frozenset(
    {"preproc_if", "preproc_ifdef", "preproc_elif", "preproc_elifdef", "preproc_else"}
)
_DECLARATIONS = frozenset(
    {"declaration", "field_declaration", "parameter_declaration", "optional_parameter_declaration"}
)
_LONE_CR = re.compile(rb"\r(?!\n)")  # it ends a line for a compiler, but not for the grammar
_COMMENT = re.compile(rb"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_SCOPES = frozenset(
    {"namespace_definition", "field_declaration_list", "template_declaration", "compound_statement"}
)
_DECLARED_NAMES = """
(function_declarator declarator: [(identifier) (field_identifier)] @function)
(field_declaration declarator: [(field_identifier) @field (_ (field_identifier) @field)])
(struct_specifier name: (type_identifier) @type body: (_))
(class_specifier name: (type_identifier) @type body: (_))
(enumerator name: (identifier) @constant)
(type_definition declarator: (type_identifier) @alias)
(alias_declaration name: (type_identifier) @alias)
(type_parameter_declaration (type_identifier) @parameter)
(variadic_type_parameter_declaration (type_identifier) @parameter)
(optional_type_parameter_declaration name: (type_identifier) @parameter)
"""


class Variable(NamedTuple):
    type: str  # without const, & or *
    value: Span | None
    is_pointer: bool = False  # or an array


class Structure:
    def __init__(self, text: bytes) -> None:
        # The CUDA grammar reads plain C++ as well as the C++ grammar does.
        self._tree = tree_sitter.Parser(_language()).parse(_LONE_CR.sub(b"\n", text))
        self._variables: dict[int, dict[str, list[tuple[int, Variable]]]] = {}

    def is_file_scope(self, offset: int) -> bool:
        """Whether the #include or #if at `offset` is certainly outside every namespace and body."""
        around = [node.type for node in self._around(offset) if node.type not in _TRANSPARENT]
        return around[1:] in (["preproc_include", "translation_unit"], ["translation_unit"])

    def is_global(self, offset: int) -> bool:
        """Whether `offset` is outside every namespace, class, template and body."""
        return all(node.type not in _SCOPES for node in self._around(offset))

    def function_at(self, offset: int) -> str:
        """The name of the function around `offset`, or nothing."""
        return _function_name(next(filter(_is_function, self._around(offset)), None))

    def block_at(self, offset: int) -> Span | None:
        """The innermost `{}` of a function around `offset`."""
        block = next((n for n in self._around(offset) if n.type == "compound_statement"), None)
        return Span(*block.byte_range) if block else None

    def variable(self, name: str, offset: int) -> Variable | None:
        """The nearest declaration of `name` that is in scope at `offset`."""
        for scope in (node for node in self._around(offset) if node.type not in _TRANSPARENT):
            declared = self._variables_in(scope).get(name, [])
            is_class = scope.type == "field_declaration_list"
            count = len(declared) if is_class else bisect_right(declared, offset, key=itemgetter(0))
            if count:
                return declared[count - 1][1]
        return None

    @cached_property
    def declarations(self) -> dict[str, list[Declaration]]:
        found: dict[str, list[Declaration]] = {}
        for kind, nodes in self._captures.items():
            for node in nodes if kind != "parameter" else ():
                # In a function, a macro without a semicolon makes a call look like a declaration.
                if kind != "function" or not self.block_at(node.start_byte):
                    found.setdefault(_text(node), []).append(Declaration(kind, _type_of(node)))
        return found

    @cached_property
    def template_parameters(self) -> frozenset[str]:
        return frozenset(map(_text, self._captures.get("parameter", ())))

    @cached_property
    def _captures(self) -> dict[str, list[Node]]:
        return tree_sitter.QueryCursor(_query()).captures(self._tree.root_node)

    def _variables_in(self, scope: Node) -> dict[str, list[tuple[int, Variable]]]:
        if scope.id not in self._variables:
            found = self._variables[scope.id] = {}
            for declaration in _declarations_in(scope):
                kind = _text(declaration.child_by_field_name("type"))
                for declarator in declaration.children_by_field_name("declarator"):
                    for name, variable in _bindings(declaration, declarator, kind):
                        earlier = found.setdefault(name, [])
                        # The branches of an #if may declare one name in two ways.
                        is_sure = not earlier or earlier[-1][1].type == kind != "auto"
                        known = variable if is_sure else Variable("", None)
                        earlier.append((declaration.start_byte, known))
        return self._variables[scope.id]

    def _around(self, offset: int) -> Iterator[Node]:
        node = self._tree.root_node.descendant_for_byte_range(offset, offset + 1)
        while node:
            yield node
            node = node.parent


def _is_function(node: Node) -> bool:
    """Whether it defines one. A macro such as `FOR_EACH(i, n) {` only looks so."""
    is_in_block = node.parent is not None and node.parent.type == "compound_statement"
    has_type = node.child_by_field_name("type") is not None
    return node.type == "function_definition" and (has_type or not is_in_block)


def _function_name(node: Node | None) -> str:
    while node and node.type != "function_declarator":
        node = _inner_declarator(node)
    whole = part = node.child_by_field_name("declarator") if node else None
    if whole is None:
        return ""
    # After an export macro, the parser takes the return type for a scope that lacks its `::`.
    start = whole.start_byte
    while part and part.type == "qualified_identifier":
        for child in part.children:
            start = child.start_byte if child.is_missing or child.is_error else start
        part = part.child_by_field_name("name")
    name = (whole.text or b"")[start - whole.start_byte :]
    return " ".join(decode(_COMMENT.sub(b"", name)).split())


def _declarations_in(scope: Node) -> Iterator[Node]:
    if scope.type == "for_range_loop":
        yield scope
    elif scope.type in ("function_definition", "lambda_expression"):
        declarator = scope.child_by_field_name("declarator")
        while declarator and not declarator.child_by_field_name("parameters"):
            declarator = _inner_declarator(declarator)
        parameters = declarator.child_by_field_name("parameters") if declarator else None
        yield from parameters.named_children if parameters else ()
    else:
        pending = scope.named_children[::-1]
        while pending:
            child = pending.pop()
            if child.type in _DECLARATIONS:
                yield child
            elif child.type in _TRANSPARENT or child.type in ("condition_clause", "init_statement"):
                pending += child.named_children[::-1]


def _bindings(declaration: Node, declarator: Node, kind: str) -> Iterator[tuple[str, Variable]]:
    """Each name that `declarator` declares, with its value or the list that it runs through."""
    value = (
        declarator.child_by_field_name("value")
        or declaration.child_by_field_name("value")
        or declaration.child_by_field_name("right")
    )
    node: Node | None = declarator
    is_pointer = False
    while node and node.type not in ("identifier", "field_identifier"):
        if node.type == "structured_binding_declarator":
            yield from ((_text(name), Variable(kind, None)) for name in node.named_children)
            return
        is_pointer = is_pointer or node.type in ("pointer_declarator", "array_declarator")
        node = _inner_declarator(node)
    yield _text(node), Variable(kind, Span(*value.byte_range) if value else None, is_pointer)


def _type_of(name: Node) -> str:
    node = name.parent
    while node and node.type.endswith("_declarator"):
        node = node.parent
    return _text(node.child_by_field_name("type") if node else None)


def _inner_declarator(node: Node) -> Node | None:
    return node.child_by_field_name("declarator") or next(iter(node.named_children[-1:]), None)


def _text(node: Node | None) -> str:
    return " ".join(decode(node.text or b"").split()) if node else ""


@cache
def _language() -> tree_sitter.Language:
    return tree_sitter.Language(tree_sitter_cuda.language())


@cache
def _query() -> tree_sitter.Query:
    return tree_sitter.Query(_language(), _DECLARED_NAMES)
