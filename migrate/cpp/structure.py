"""Scopes from tree-sitter. A syntax error only makes it answer "not known"."""

from functools import cache

import tree_sitter
import tree_sitter_cuda

from migrate.core.lines import decode

_TRANSPARENT = frozenset(
    {"preproc_if", "preproc_ifdef", "preproc_elif", "preproc_elifdef", "preproc_else"}
)


class Structure:
    def __init__(self, text: bytes) -> None:
        # The CUDA grammar reads plain C++ as well as the C++ grammar does.
        self._tree = _parser().parse(text)

    def is_file_scope_include(self, offset: int) -> bool:
        """Whether the #include at `offset` is certainly outside every namespace and body."""
        token = self._tree.root_node.descendant_for_byte_range(offset, offset + 1)
        include = token.parent if token else None
        if include is None or include.type != "preproc_include":
            return False
        scope = include.parent
        while scope and scope.type in _TRANSPARENT:
            scope = scope.parent
        return scope is not None and scope.type == "translation_unit"

    def function_at(self, offset: int) -> str:
        """The name of the function around `offset`, or nothing."""
        node = self._tree.root_node.descendant_for_byte_range(offset, offset + 1)
        while node and node.type != "function_definition":
            node = node.parent
        while node and node.type != "function_declarator":
            declarator = node.child_by_field_name("declarator")
            node = declarator or next(iter(node.named_children[-1:]), None)
        name = node.child_by_field_name("declarator") if node else None
        return " ".join(decode(name.text or b"").split()) if name else ""


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_cuda.language()))
