"""Scopes and declarations, from tree-sitter. A syntax error only makes an answer "not known".

Importing this module loads the parser, so other modules import it only when they need it.
"""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

import tree_sitter
import tree_sitter_cuda
from tree_sitter import Node

from migrate.core.edit import Span
from migrate.core.lines import decode

# The grammar puts code under a node for its #if, though that makes no scope.
_IF_BRANCHES = frozenset(
    {"preproc_if", "preproc_ifdef", "preproc_elif", "preproc_elifdef", "preproc_else"}
)
# The `(...)` of an `if`, `for` or `while`, whose variables belong to that statement.
_STATEMENT_HEADS = frozenset({"condition_clause", "init_statement"})
_VARIABLE_DECLARATIONS = frozenset(
    {"declaration", "field_declaration", "parameter_declaration", "optional_parameter_declaration"}
)
_NON_GLOBAL_SCOPES = frozenset(
    {"namespace_definition", "field_declaration_list", "template_declaration", "compound_statement"}
)
_ENDS_A_SCOPE = frozenset(
    {"compound_statement", "lambda_expression", "catch_clause", "template_declaration"}
)
_LONE_CR = re.compile(rb"\r(?!\n)")  # it ends a line for a compiler, but not for the grammar
_COMMENT = re.compile(rb"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
# A tree-sitter query. Each `@label` but `@parameter` is the kind of a Declaration.
_DECLARED_NAMES = """
(function_declarator declarator: [(identifier) (field_identifier)] @function)
(field_declaration declarator: [(field_identifier) @field (_ (field_identifier) @field)])
(struct_specifier name: (type_identifier) @type body: (_))
(class_specifier name: (type_identifier) @type body: (_))
(declaration declarator: [(identifier) @global (init_declarator declarator: (identifier) @global)])
(declaration declarator: (pointer_declarator declarator: (identifier) @global))
(init_declarator declarator: (pointer_declarator declarator: (identifier) @global))
(enumerator name: (identifier) @constant)
(type_definition declarator: (type_identifier) @alias)
(alias_declaration name: (type_identifier) @alias)
(type_parameter_declaration (type_identifier) @parameter)
(variadic_type_parameter_declaration (type_identifier) @parameter)
(optional_type_parameter_declaration name: (type_identifier) @parameter)
"""


class Declaration(NamedTuple):
    """What a name is declared as, if it is not a function's variable."""

    kind: str  # "function", "field", "type", "alias", "constant" or "global"
    type: str = ""  # what a function returns, a field holds or an alias stands for


class Variable(NamedTuple):
    """One declaration of a variable, a parameter or a field."""

    type: str  # without const, & or *; empty if it is not known
    visible_from: int  # the offset from which on its scope can use it
    value: Span | None = None  # its initial value, or the list that a `for` runs it through
    is_pointer: bool = False  # an array counts as one
    name_offset: int = -1  # where its name stands in the declaration
    is_global: bool = False  # it belongs to a namespace or the file, not to a function or a class


class Structure:
    """The syntax tree of one file. Each position here is a byte offset."""

    def __init__(self, text: bytes) -> None:
        # The CUDA grammar reads plain C++ as well as the C++ grammar does.
        self._tree = tree_sitter.Parser(_grammar()).parse(_LONE_CR.sub(b"\n", text))

    def is_global(self, offset: int) -> bool:
        """Tell whether an offset is outside every namespace, class, template and body."""
        return all(node.type not in _NON_GLOBAL_SCOPES for node in self.scopes_around(offset))

    def function_at(self, offset: int) -> str:
        """Return the name of the function around an offset, or "" outside any."""
        for node in self.scopes_around(offset):
            if _is_function_definition(node):
                return _function_name(node)
        return ""

    def block_at(self, offset: int) -> Span | None:
        """Return the innermost `{...}` of statements around an offset; None outside a function."""
        for node in self.scopes_around(offset):
            if node.type == "compound_statement":
                return Span(*node.byte_range)
        return None

    def is_in_class(self, offset: int) -> bool:
        """Tell whether the innermost braces around an offset are those of a class."""
        for node in self.scopes_around(offset):
            if node.type in ("field_declaration_list", "compound_statement"):
                return node.type == "field_declaration_list"
        return False

    def is_operand(self, offset: int) -> bool:
        """Tell whether the name at an offset is read in an expression, as `b` is in `f(a * b)`."""
        around = [node.type for node in islice(self.scopes_around(offset), 4)]
        if "lambda_capture_specifier" in around or "ERROR" in around:
            return False
        return len(around) > 1 and around[1].endswith(("_expression", "argument_list"))

    def end_of_scope(self, offset: int) -> int:
        """Return the offset up to which a name that is declared at `offset` can be used."""
        is_parameter = False
        for node in self.scopes_around(offset):
            is_prototype = is_parameter and node.type in ("declaration", "field_declaration")
            if node.type in _ENDS_A_SCOPE or is_prototype:
                return node.end_byte
            is_parameter = is_parameter or node.type == "parameter_list"
        return self._tree.root_node.end_byte

    def scopes_around(self, offset: int) -> Iterator[Node]:
        """Yield the token at an offset, and then each node around it, apart from #if branches."""
        node = self._tree.root_node.descendant_for_byte_range(offset, offset + 1)
        while node:
            if node.type not in _IF_BRANCHES:
                yield node
            node = node.parent

    def variables_in(self, scope: Node) -> dict[str, list[Variable]]:
        """Return the variables that a node declares directly, by name and in order."""
        variables: dict[str, list[Variable]] = {}
        is_class = scope.type == "field_declaration_list"
        is_global = scope.type in ("translation_unit", "declaration_list")
        for declaration in _declarations_in(scope):
            # A method can use a field that is declared below it.
            visible_from = 0 if is_class else declaration.start_byte
            for name, variable in _declared_variables(declaration, visible_from):
                earlier = variables.setdefault(name, [])
                # The branches of an #if may declare one name in two ways.
                if earlier and (earlier[-1].type != variable.type or variable.type == "auto"):
                    variable = Variable("", visible_from, name_offset=variable.name_offset)
                earlier.append(variable._replace(is_global=is_global))
        return variables

    @cached_property
    def declarations(self) -> dict[str, list[Declaration]]:
        """The file's functions, fields, types, aliases, enum constants and globals, by name."""
        declarations: dict[str, list[Declaration]] = {}
        for kind, names in self._declared_names.items():
            if kind == "parameter":
                continue
            for name in names:
                # In a function, a macro without a semicolon makes a call look like a declaration.
                if kind in ("function", "global") and self.block_at(name.start_byte):
                    continue
                declaration = Declaration(kind, _declared_type(name))
                declarations.setdefault(_text(name), []).append(declaration)
        return declarations

    @cached_property
    def template_parameters(self) -> frozenset[str]:
        """The names of the type parameters of all the file's templates."""
        return frozenset(_text(name) for name in self._declared_names.get("parameter", ()))

    @cached_property
    def _declared_names(self) -> dict[str, list[Node]]:
        """The node of each declared name, by the label that `_DECLARED_NAMES` gives it."""
        return tree_sitter.QueryCursor(_declared_names_query()).captures(self._tree.root_node)


def _is_function_definition(node: Node) -> bool:
    """Tell whether a node defines a function. A macro such as `FOR_EACH(i, n) {` only looks so."""
    if node.type != "function_definition":
        return False
    is_in_block = node.parent is not None and node.parent.type == "compound_statement"
    has_return_type = node.child_by_field_name("type") is not None
    return has_return_type or not is_in_block


def _function_name(definition: Node) -> str:
    """Return the name of a function, with any `Class::` before it, or "" if it cannot be read."""
    declarator: Node | None = definition
    while declarator and declarator.type != "function_declarator":
        declarator = _inner_declarator(declarator)
    if declarator is None:
        return ""
    name = declarator.child_by_field_name("declarator")
    if name is None or name.text is None:
        return ""
    text = name.text[_real_start(name) - name.start_byte :]
    return " ".join(decode(_COMMENT.sub(b"", text)).split())


def _real_start(name: Node) -> int:
    """Return the offset at which a function's name really starts.

    After an export macro, the parser takes the return type for a scope that lacks its `::`.
    """
    start = name.start_byte
    part: Node | None = name
    while part and part.type == "qualified_identifier":
        for child in part.children:
            if child.is_missing or child.is_error:
                start = child.start_byte
        part = part.child_by_field_name("name")
    return start


def _declarations_in(scope: Node) -> list[Node]:
    """Return the nodes that declare variables directly in a scope, in order."""
    if scope.type == "for_range_loop":
        return [scope]
    if scope.type in ("function_definition", "lambda_expression"):
        return _parameters_of(scope)
    if scope.type.endswith("parameter_list"):  # its names belong to what it is the list of
        return []
    declarations = []
    pending = list(reversed(scope.named_children))
    while pending:
        child = pending.pop()
        if child.type in _VARIABLE_DECLARATIONS:
            declarations.append(child)
        elif child.type in _IF_BRANCHES or child.type in _STATEMENT_HEADS:
            pending.extend(reversed(child.named_children))
    return declarations


def _parameters_of(function: Node) -> list[Node]:
    """Return the declarations of the parameters of a function or a lambda."""
    declarator = function.child_by_field_name("declarator")
    while declarator:
        if parameters := declarator.child_by_field_name("parameters"):
            return parameters.named_children
        declarator = _inner_declarator(declarator)
    return []


def _declared_variables(declaration: Node, visible_from: int) -> Iterator[tuple[str, Variable]]:
    """Yield each name in a declaration such as `int a = 0, *b;` or `auto [c, d] = f();`."""
    type_name = _text(declaration.child_by_field_name("type"))
    if type_name == "else":  # below an #ifdef, the parser takes `else f(x);` for a declaration
        return
    for declarator in declaration.children_by_field_name("declarator"):
        core, is_pointer = _core_of(declarator)
        if core and core.type == "structured_binding_declarator":
            for name in core.named_children:
                yield _text(name), Variable(type_name, visible_from, name_offset=name.start_byte)
        elif core:
            value = _initial_value(declaration, declarator)
            yield _text(core), Variable(type_name, visible_from, value, is_pointer, core.start_byte)


def _core_of(declarator: Node) -> tuple[Node | None, bool]:
    """Return the name or the `[a, b]` in a declarator, and whether a `*` or `[]` applies to it."""
    cores = ("identifier", "field_identifier", "structured_binding_declarator")
    node: Node | None = declarator
    is_pointer = False
    while node and node.type not in cores:
        if node.type in ("pointer_declarator", "array_declarator"):
            is_pointer = True
        node = _inner_declarator(node)
    return node, is_pointer


def _initial_value(declaration: Node, declarator: Node) -> Span | None:
    """Return what a variable is set to, or for `for (auto x : list)`, the list."""
    value = (
        declarator.child_by_field_name("value")
        or declaration.child_by_field_name("value")
        or declaration.child_by_field_name("right")
    )
    if value is None:
        return None
    return Span(*value.byte_range)


def _declared_type(name: Node) -> str:
    """Return the type in the declaration of a name, or "" if it has none."""
    node = name.parent
    while node and node.type.endswith("_declarator"):
        node = node.parent
    if node is None:
        return ""
    return _text(node.child_by_field_name("type"))


def _inner_declarator(node: Node) -> Node | None:
    """Go one step towards a declared name, as from `*a[3]` to `a[3]`."""
    if inner := node.child_by_field_name("declarator"):
        return inner
    # In `&a` and `(a)`, the grammar gives the inner part no field name.
    if node.named_children:
        return node.named_children[-1]
    return None


def _text(node: Node | None) -> str:
    """Return the text of a node with each run of white space as one space, or "" for None."""
    if node is None or node.text is None:
        return ""
    return " ".join(decode(node.text).split())


@cache
def _grammar() -> tree_sitter.Language:
    return tree_sitter.Language(tree_sitter_cuda.language())


@cache
def _declared_names_query() -> tree_sitter.Query:
    return tree_sitter.Query(_grammar(), _DECLARED_NAMES)
