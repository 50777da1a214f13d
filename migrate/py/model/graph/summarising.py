"""Making the summary of a module from its syntax tree. Nothing here looks at another file."""

import ast
import builtins
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import product
from sys import intern

from migrate.py.model.graph.roles import role_of
from migrate.py.model.graph.summary import COMPUTED, NO_NAME, OWN, Mention, Role, Summary
from migrate.py.model.lookups import Action, Lookup, is_patch, lookup_at
from migrate.py.model.strings import possible_strings
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.dotted import is_under
from migrate.py.syntax.ipython import run_files
from migrate.py.syntax.tree import Function, dotted, identifiers, last_name, members, position

_LONGEST_NAME = 200
_DOTTED_STRING = re.compile(r"\w+(?:[.:]\w+)+")  # an entry point has a colon: pkg.cli:main
_TORCH_NAME = re.compile(r"(?<![\w.])(torch(?:\.\w+)+)( *=(?!=))?")  # with any `=` after it
_TEMPLATE_OF_A_NAME = re.compile(r"torch(?:\.(?:\w+|\*))+")
_CHAIN = re.compile(rb"(?<![\w.])([A-Za-z_]\w*)((?:\.\w+)*)(\()?")
_HIDDEN_IMPORT = re.compile(rb"\b(?:from|import)\s+([\w.]+)")
_SEARCHING_METHODS = ("startswith", "endswith", "match", "search", "fullmatch", "replace", "sub")
_WAYS_TO_A_NAME = ("__name__", "__qualname__", "target", "str", "repr", "resolve_name")
_ROLES = {Action.PROBE: Role.PROBE, Action.STORE: Role.STORE, Action.DELETE: Role.DELETE}


def summarise(unit: PyUnit) -> Summary:
    """Return the summary of a parsed module or notebook."""
    collector = _MentionCollector(unit)
    collector.collect()
    names = unit.names
    aliases = sorted(unit.nodes(ast.alias), key=position)
    return Summary(
        bindings=_global_bindings(unit),
        imports=tuple(names.loaded(alias) for alias in aliases),
        star_imports=tuple(names.module_of(alias) for alias in names.star_imports),
        run_files=tuple(run_files(unit.text, unit.hidden)),
        mentions=tuple(sorted(collector.mentions)),
        classes=_global_classes(unit),
        methods=_methods(unit),
        attributes_read=frozenset(collector.attributes_read),
        attributes_stored=frozenset(collector.attributes_stored),
        tails_replaced=frozenset(collector.tails_replaced),
        strings=frozenset(collector.strings),
        name_fragments=frozenset(collector.name_fragments),
    )


def _global_bindings(unit: PyUnit) -> dict[str, tuple[str, ...]]:
    bindings = {}
    for variable in unit.names.globals:
        meanings = unit.names.meanings_of_variable(variable, unit.root)
        bindings[variable] = tuple(sorted(meaning or NO_NAME for meaning in meanings))
    return bindings


def _global_classes(unit: PyUnit) -> frozenset[str]:
    classes = unit.nodes(ast.ClassDef)
    return frozenset(node.name for node in classes if unit.names.scope_of(node) is unit.root)


def _methods(unit: PyUnit) -> frozenset[str]:
    functions: list[Function] = [*unit.nodes(ast.FunctionDef), *unit.nodes(ast.AsyncFunctionDef)]
    methods = set()
    for function in functions:
        if isinstance(unit.names.scope_of(function), ast.ClassDef):
            methods.add(function.name)
    return frozenset(methods)


class _MentionCollector:
    """Goes through a module's imports, variables, lookups, strings and magics in turn."""

    def __init__(self, unit: PyUnit) -> None:
        self.mentions: set[Mention] = set()
        self.attributes_read: set[str] = set()
        self.attributes_stored: set[str] = set()
        self.tails_replaced: set[str] = set()
        self.strings: set[str] = set()
        self.name_fragments: set[str] = set()
        self._unit = unit
        self._statement_ends = [statement.end_lineno or 0 for statement in unit.root.body]
        self._imported_members: set[ast.AST] = set()  # the `.b` and `.c` of an imported `a.b.c`

    def collect(self) -> None:
        unit = self._unit
        for alias in unit.nodes(ast.alias):
            if alias.name != "*":
                self._add(unit.names.loaded(alias), Role.IMPORT, alias)
        self._collect_variables()
        self._collect_attributes()
        for call in unit.nodes(ast.Call):
            self._collect_call(call)
        for subscript in unit.nodes(ast.Subscript):
            self._collect_subscript(subscript)
        for text, string in unit.strings:
            self._collect_string(text, string)
        for template in unit.nodes(ast.JoinedStr):
            self._collect_template(template)
        self._collect_hidden_text()

    def _add(self, name: str, role: Role, node: ast.AST) -> None:
        self.mentions.add(Mention(intern(name), role, self._definition_around(node)))

    def _definition_around(self, node: ast.AST) -> str:
        """Return the global that the top-level statement around `node` defines, or ""."""
        body = self._unit.root.body
        index = bisect_right(self._statement_ends, position(node)[0] - 1)
        if index == len(body):
            return ""
        match body[index]:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                return name
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                return name
            case ast.If() | ast.Try() | ast.With():
                definitions = (Function, ast.ClassDef)
                around = [up for up in self._unit.around(node) if isinstance(up, definitions)]
                if around:
                    return around[-1].name
        return ""

    def _collect_variables(self) -> None:
        """Add each read of a global or an import, and of each variable that is assigned one."""
        names = self._unit.names
        pending: list[ast.expr] = list(names.module_expressions)
        followed = set()
        for variable in names.read_variables:
            if self._may_come_from_outside(variable):
                followed.add(variable)
                pending.extend(names.loads(variable))
        while pending:
            for variable in self._collect_chain(pending.pop()):
                if variable not in followed:
                    followed.add(variable)
                    pending.extend(names.loads(variable))

    def _may_come_from_outside(self, variable: str) -> bool:
        """Tell whether some variable of that name is imported, global, or never bound."""
        names = self._unit.names
        bindings = names.every_binding(variable)
        if not bindings:
            return not hasattr(builtins, variable)
        if names.is_open or variable in names.globals:
            return True
        return any(isinstance(binding, ast.alias) for binding in bindings)

    def _collect_chain(self, root: ast.expr) -> list[str]:
        """Add the chain `root.a.b`, and return the variables that it is assigned to."""
        unit = self._unit
        starts = self._names_of(root)
        node = unit.outermost(root)
        if not starts:
            return []
        if not all(start.startswith(OWN) for start in starts):
            self._mark_as_imported(node)
        names = [start + members(node) for start in starts]
        while lookup := self._lookup_on(node):
            names = self._members_looked_up(names, lookup)
            if lookup.action is not Action.READ:
                for name in names:
                    self._add(name, _ROLES[lookup.action], node)
                return []
            node = unit.outermost(lookup.node)
            names = [name + members(node) for name in names]

        aliases = unit.names.variables_assigned(node)
        is_followed = bool(aliases) and None not in unit.names.meanings(node)
        role = Role.ALIAS if is_followed else role_of(unit, node)
        for name in names:
            self._add(name, role, node)
            for member in self._strings_passed_beside(node):
                self._add(f"{name}.{member}", Role.UNKNOWN, node)
        return [alias.id for alias in aliases]

    def _names_of(self, root: ast.expr) -> list[str]:
        """Return the dotted names that the start of a chain may stand for."""
        names = self._unit.names
        meanings = names.meanings(root)
        found = [name for name in meanings if name and not is_under(name, "builtins")]
        if len(found) == len(meanings) or not isinstance(root, ast.Name):
            return found
        owner = names.owner(root.id, root)
        if owner is None and root.id == "torch":
            return ["torch"]
        if owner is None or owner is self._unit.root:
            found.append(OWN + root.id)
        return found

    def _mark_as_imported(self, chain: ast.expr) -> None:
        while isinstance(chain, ast.Attribute):
            self._imported_members.add(chain)
            chain = chain.value

    def _lookup_on(self, node: ast.expr) -> Lookup | None:
        """Return the lookup that has `node` as its owner, as `hasattr(node, "x")` does."""
        unit = self._unit
        holder = unit.parent[node]
        if isinstance(holder, ast.Call) and last_name(holder.func) in ("dir", "vars"):
            holder = unit.parent[holder]
        lookup = lookup_at(holder)
        if lookup and unit.is_within(lookup.owner, node):
            return lookup
        return None

    def _members_looked_up(self, owners: list[str], lookup: Lookup) -> list[str]:
        texts = possible_strings(self._unit, lookup.name) or [COMPUTED]
        found = []
        for owner in owners:
            for text in texts:
                found.append(f"{owner.removesuffix('.__dict__')}.{text}")
        return found

    def _strings_passed_beside(self, node: ast.expr) -> Iterator[str]:
        """Yield the names that a call gets along with `node`, as in `wrap(torch, ["add"])`."""
        call = self._unit.parent[node]
        if not isinstance(call, ast.Call) or node not in call.args:
            return
        for argument in call.args[call.args.index(node) + 1 :]:
            items = argument.elts if isinstance(argument, ast.List | ast.Tuple) else [argument]
            for item in items:
                texts = possible_strings(self._unit, item)
                yield from (text for text in texts if text.isidentifier())

    def _collect_attributes(self) -> None:
        for attribute in self._unit.nodes(ast.Attribute):
            if not isinstance(attribute.ctx, ast.Load):
                self.attributes_stored.add(attribute.attr)
                tail = members(attribute).removeprefix(".")
                if "." in tail and attribute not in self._imported_members:
                    self.tails_replaced.add(tail)
            elif attribute not in self._imported_members:
                self.attributes_read.add(attribute.attr)

    def _collect_call(self, call: ast.Call) -> None:
        """Add what `setattr`, `mock.patch` and their kin replace."""
        unit = self._unit
        if isinstance(call.func, ast.Attribute) and call.func.attr == "update":
            self._collect_update(call, call.func.value)
        if not is_patch(call):
            return
        role = Role.DELETE if last_name(call.func) == "delattr" else Role.STORE
        owner = call.args[0] if call.args else call.keywords[0].value
        targets = possible_strings(unit, owner)
        for target in targets:
            self._add(target, role, call)
            self.attributes_stored.add(target.rpartition(".")[2])
        if not targets and (tail := _literal_end(owner)):
            self.tails_replaced.add(tail)
        lookup = lookup_at(call)
        if lookup and not targets:
            self.attributes_stored.update(possible_strings(unit, lookup.name))
            if not possible_strings(unit, lookup.name) and _may_be_a_module(unit, lookup.owner):
                self.attributes_stored.add(COMPUTED)
        if last_name(call.func) == "multiple":  # patch.multiple(owner, name=value)
            for keyword in call.keywords:
                self.attributes_stored.add(keyword.arg or COMPUTED)
                for name in [*targets, *unit.names.meanings(owner)]:
                    if name:
                        self._add(f"{name}.{keyword.arg or COMPUTED}", role, call)
        elif "modules" in identifiers(owner) or "sys.modules" in targets:
            self._collect_replaced_modules(call)

    def _collect_update(self, call: ast.Call, table: ast.expr) -> None:
        """Add what `vars(module).update(...)` and `globals().update(...)` replace."""
        match table:
            case ast.Call(ast.Name("vars"), [owner]) | ast.Attribute(owner, "__dict__"):
                starts = [f"{name}." for name in self._unit.names.meanings(owner) if name]
            case ast.Call(ast.Name("globals"), []):
                starts = [OWN]
            case _:
                return
        keys = [keyword.arg or COMPUTED for keyword in call.keywords]
        for argument in call.args:
            for key in argument.keys if isinstance(argument, ast.Dict) else [None]:
                texts = possible_strings(self._unit, key) if key else []
                keys += texts or [COMPUTED]
        for start, name in product(starts, keys):
            self._add(start + name, Role.STORE, call)
            if name != COMPUTED:
                self.attributes_stored.add(name)

    def _collect_replaced_modules(self, call: ast.Call) -> None:
        """Add the modules of `patch.dict(sys.modules, {"name": fake})`."""
        for argument in call.args[1:]:
            keys = argument.keys if isinstance(argument, ast.Dict) else [argument]
            for key in keys:
                if key is not None:
                    for module in possible_strings(self._unit, key):
                        self._add(module, Role.STORE, call)

    def _collect_subscript(self, subscript: ast.Subscript) -> None:
        """Add the module of `sys.modules["name"] = fake`, or the global of `globals()[a] = b`."""
        if not isinstance(subscript.ctx, ast.Store):
            return
        if last_name(subscript.value) == "modules":
            for module in possible_strings(self._unit, subscript.slice):
                self._add(module, Role.STORE, subscript)
        elif isinstance(subscript.value, ast.Call) and dotted(subscript.value.func) == "globals":
            for variable in possible_strings(self._unit, subscript.slice) or [COMPUTED]:
                self._add(OWN + variable, Role.STORE, subscript)

    def _collect_string(self, text: str, string: ast.Constant) -> None:
        unit = self._unit
        parent = unit.parent[string]
        if isinstance(parent, ast.Expr):  # a docstring
            return
        if self._is_read_as_a_name(string):
            return
        if len(text) < _LONGEST_NAME and _DOTTED_STRING.fullmatch(text):
            self._add(text.replace(":", "."), Role.STRING, string)
        elif "torch." in text and _may_be_code(unit, string):
            for name, assignment in _TORCH_NAME.findall(text):
                self._add(name, Role.UNKNOWN if assignment else Role.STRING, string)
        if len(text) >= _LONGEST_NAME:
            return
        if text.isidentifier():
            self.strings.add(text)
            if _is_in_all(unit, string):
                self._add(OWN + text, Role.IMPORT, string)
        elif text.endswith(".py"):
            self.strings.add(re.split(r"[/\\]", text)[-1])
        if _is_searched_for_in_a_name(unit, text, string):
            self.name_fragments.add(text)

    def _collect_template(self, template: ast.JoinedStr) -> None:
        """Add the `torch.*.amp` of `f"torch.{device}.amp"`."""
        name = ""
        for part in template.values:
            name += str(part.value) if isinstance(part, ast.Constant) else COMPUTED
        if not _TEMPLATE_OF_A_NAME.fullmatch(name):
            return
        match self._unit.parent[template]:
            case ast.Call(callee) if last_name(callee) in ("import_module", "__import__"):
                self._add(name, Role.IMPORT, template)
            case _ if not name.endswith(COMPUTED):  # which is most often the name of a dtype
                self._add(name, Role.STRING, template)

    def _is_read_as_a_name(self, string: ast.Constant) -> bool:
        """Tell whether the string has been counted as part of a dotted name already."""
        unit = self._unit
        parent = unit.parent[string]
        if parent in unit.names.module_expressions:
            return True
        if isinstance(parent, ast.Call) and is_patch(parent) and parent.args[:1] == [string]:
            return True
        lookup = lookup_at(parent)
        if lookup is None or lookup.name is not string:
            return False
        return lookup.action is Action.PROBE or None not in unit.names.meanings(lookup.owner)

    def _collect_hidden_text(self) -> None:
        """Add the chains in text that the tree does not cover, such as an IPython magic."""
        unit = self._unit
        for span, _ in unit.hidden:
            for match in _HIDDEN_IMPORT.finditer(unit.text, *span):
                self.mentions.add(Mention(match[1].decode(), Role.VALUE))
            for match in _CHAIN.finditer(unit.text, *span):
                variable = match[1].decode()
                self.attributes_read.update(match[0].decode().rstrip("(").split("."))
                role = Role.CALL if match[3] else Role.VALUE
                for start in unit.names.meanings_of_variable(variable, unit.root):
                    if start is None or is_under(start, "builtins"):
                        start = "torch" if variable == "torch" else OWN + variable
                    self.mentions.add(Mention(start + match[2].decode(), role))


def _may_be_a_module(unit: PyUnit, owner: ast.expr) -> bool:
    """Tell whether `owner` may be a module that was handed over, as a function's parameter can."""
    if not isinstance(owner, ast.Name):
        return None in unit.names.meanings(owner)
    bindings = unit.names.bindings(owner.id, owner)
    is_plain_to_see = all(isinstance(found, ast.alias | ast.ClassDef) for found in bindings)
    return owner.id not in ("self", "cls") and not is_plain_to_see


def _literal_end(target: ast.expr) -> str:
    """Return the `a.b` of a text like `f"{module}.a.b"` or `module + ".a.b"`; else nothing."""
    match target:
        case (
            ast.JoinedStr([*_, ast.Constant(str(end))])
            | ast.BinOp(_, ast.Add(), ast.Constant(str(end)))
            | ast.BinOp(ast.Constant(str(end)), ast.Mod())
            | ast.Call(ast.Attribute(ast.Constant(str(end)), "format"))
        ):
            if tail := re.search(r"(?:\.\w+)+$", end[-_LONGEST_NAME:]):
                return tail[0].removeprefix(".")
    return ""


def _may_be_code(unit: PyUnit, string: ast.Constant) -> bool:
    """Tell whether a longer text may be run or searched for in a source, and is no mere message."""
    runs_text = unit.names.loads("exec") or unit.names.loads("eval")
    return bool(runs_text) or _search_around(unit, string) is not None


def _search_around(unit: PyUnit, string: ast.Constant) -> ast.Call | ast.Compare | None:
    """Return the comparison, or the call such as `startswith`, that looks for the string."""
    test = unit.parent[string]
    if isinstance(test, ast.Tuple):
        test = unit.parent[test]
    if isinstance(test, ast.Compare):
        return test
    if isinstance(test, ast.Call) and last_name(test.func) in _SEARCHING_METHODS:
        return test
    return None


def _is_in_all(unit: PyUnit, string: ast.Constant) -> bool:
    """Tell whether the string is an entry of `__all__`."""
    if not unit.names.every_binding("__all__") and not unit.names.loads("__all__"):
        return False
    match unit.statement_of(string):
        case ast.Assign([target]) | ast.AugAssign(target) | ast.AnnAssign(target):
            return dotted(target) == "__all__"
        case ast.Expr(ast.Call(callee)):
            return dotted(callee).startswith("__all__.")
    return False


def _is_searched_for_in_a_name(unit: PyUnit, text: str, string: ast.Constant) -> bool:
    """Tell whether the string picks functions by name, as in `"foreach" in f.__name__`."""
    test = _search_around(unit, string)
    if test is None:
        return False
    if text.startswith("_"):
        return True
    return not identifiers(test).isdisjoint(_WAYS_TO_A_NAME) and not _reads_an_error(unit, test)


def _reads_an_error(unit: PyUnit, test: ast.expr) -> bool:
    """Tell whether a test is on the exception that a handler around it has caught."""
    for ancestor in unit.around(test):
        if isinstance(ancestor, ast.ExceptHandler) and ancestor.name in identifiers(test):
            return True
    return False
