"""Every place where a file refers to torch, or to another package: in code, strings and magics."""

import ast
import builtins
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from migrate.core.edit import Span
from migrate.project.unit import Answer, per_unit
from migrate.py.graph.modules import escaped
from migrate.py.model.scopes import bound_name
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.import_text import names_from_torch
from migrate.py.syntax.tree import dotted, is_under, last_name, members, position, root_of
from migrate.releases.twins import presence

_LOOKUPS = ("delattr", "getattr", "hasattr", "setattr", "object")  # the last is mock's patch.object
_PASSING_ON = ast.Tuple | ast.List | ast.IfExp | ast.Call
_ASSIGNING = ast.Assign | ast.AnnAssign | ast.NamedExpr
# Two searches. The first pattern of each starts with a fixed text, which makes it quick.
_MAY_REPLACE = (
    (  # an assignment, or another name for the owner that one could go through
        r"""{last}(?<=[."']{last})(?:\s*=[^=]|["'])""",
        r"{owner}(?:\.{last}\s*=| as |(?<=[=. ]{owner})(?<!import {owner})[ \t]*[#\r\n;])",
    ),
    (
        r"""{last}["'](?<=[."']{last}.)""",
        r"""(?:patch|setattr|modules)[\w.]*[(\[][^)]*["'.]{last}["']""",
    ),
)
_MAY_MOCK = (rb"""torch["']""", rb"mock|monkeypatch")


class Use(NamedTuple):
    """An import, or a whole chain such as `F.relu`."""

    node: ast.expr | ast.alias
    name: str
    start: str = ""  # the part of `name` that an import or an assignment has spelled already
    is_certain: bool = True  # False if the variable comes from `import *` or another module

    def spelling(self, prefix: str) -> ast.expr | None:
        """The part of the chain that stands for `prefix`, a start of the name."""
        node = self.node
        for _ in range(self.name.count(".") - prefix.count(".")):
            if not isinstance(node, ast.Attribute):
                return None
            node = node.value
        return node if isinstance(node, ast.expr) else None


def uses_of(unit: PyUnit, package: str = "torch") -> list[Use]:
    """In the order of the text. `package` is as the file imports it, so it may be relative."""
    return _uses_of(unit, package)


@per_unit
def _uses_of(unit: PyUnit, package: str) -> list[Use]:
    names = unit.names
    aliases = [alias for alias in unit.nodes(ast.alias) if is_under(names.loaded(alias), package)]
    found = [Use(alias, names.loaded(alias)) for alias in aliases]
    guessed = _guesses(unit) if package == "torch" else {}
    above = (alias for alias in unit.nodes(ast.alias) if is_under(package, names.imported(alias)))
    variables = list(dict.fromkeys([*map(bound_name, (*aliases, *above)), *guessed]))
    roots: list[ast.expr] = [load for variable in variables for load in names.loads(variable)]
    roots += (call for call in _dynamic_imports(unit) if names.qualified(call) == package)
    for root in roots:
        guess = guess_at(unit, root) if guessed else None
        start, node = guess or names.qualified(root), unit.outermost(root)
        if start and is_under(name := start + members(node), package):
            found.append(Use(node, name, start, not guess))
            for target in _assigned_to(unit, node):
                if target not in variables:
                    variables.append(target)
                    roots += names.loads(target)
    return sorted(found, key=lambda use: position(use.node))


def likely(unit: PyUnit, node: ast.expr) -> str | None:
    """The dotted name that `node` stands for, even if it starts with a guess."""
    guess = guess_at(unit, root_of(node))
    return guess + members(node) if guess else unit.names.qualified(node)


def guess_at(unit: PyUnit, root: ast.expr) -> str | None:
    """The name in torch of a variable that comes from `import *` or another module."""
    if isinstance(root, ast.Name) and (guess := _guesses(unit).get(root.id)):
        return guess if unit.names.owner(root.id, root) in (None, unit.root) else None
    return None


def lookup(unit: PyUnit, node: ast.AST) -> tuple[str, ast.expr] | None:
    """The owner and the name of `hasattr(torch, name)`, `name in dir(torch)` and their kin."""
    match node:
        case ast.Call(function, [owner, name, *_]) if last_name(function) in _LOOKUPS:
            pass
        case ast.Compare(name, [ast.In() | ast.NotIn()], [table]) | ast.Subscript(table, name):
            match table:
                case ast.Call(ast.Name("dir" | "vars"), [owner]) | ast.Attribute(owner, "__dict__"):
                    pass
                case _:
                    return None
        case _:
            return None
    module = likely(unit, owner)
    return (module, name) if module else None


@per_unit
def named_in_strings(unit: PyUnit) -> list[tuple[str, ast.Constant]]:
    """The names in `mock.patch("torch.a.b")` and `getattr(torch.a, "b")`."""
    found = []
    for text, string in unit.strings:
        if text.startswith("torch.") and isinstance(unit.parent[string], ast.Call | ast.keyword):
            found.append((text, string))
        elif (asked := lookup(unit, unit.parent[string])) and asked[1] is string:
            found.append((f"{asked[0]}.{text}", string))
    return found


def hidden_names(unit: PyUnit) -> Iterator[tuple[str, Span, str]]:
    """The names in text that the tree does not cover, each with the place that hides it."""
    for span, place in unit.hidden:
        for match in re.compile(rb"(?<![\w.])(\w+)((?:\.\w+)*)").finditer(unit.text, *span):
            variable = match[1].decode()
            start = (
                "torch" if variable == "torch" else unit.names.qualified_name(variable, unit.root)
            )
            if start and is_under(start, "torch") and match[2]:
                yield start + match[2].decode(), Span(*match.span()), place


@per_unit
def replaced_names(unit: PyUnit) -> set[str]:
    """The names of torch that the file assigns, deletes or patches."""
    chains = (use for use in uses_of(unit) if isinstance(use.node, ast.Attribute))
    found = {use.name for use in chains if not isinstance(getattr(use.node, "ctx", None), ast.Load)}
    for name, string in named_in_strings(unit):
        callee = getattr(unit.parent[string], "func", None)
        if callee and re.search("patch|setattr", dotted(callee)):
            found.add(name)
    for text, string in (pair for pair in unit.strings if pair[0].startswith("torch.")):
        match unit.parent[string]:
            case ast.Subscript(ctx=ast.Store()):  # of sys.modules
                found.add(text)
    return found


def other_modules(unit: PyUnit, word: str, *patterns: bytes) -> Iterator[PyUnit]:
    """The project's other modules that hold `word` and match each pattern."""
    modules = unit.modules
    paths = modules.others_with(word, *patterns)
    return filter(None, (modules.parsed(path, PyUnit) for path in paths))


def ask_others(
    unit: PyUnit, question: Callable[[PyUnit], Answer], word: str, *patterns: bytes
) -> Iterator[tuple[Path, Answer]]:
    """As `other_modules`, with each one's answer, if it is true, in place of its tree."""
    modules = unit.modules
    for path in modules.others_with(word, *patterns):
        if answer := modules.ask(path, PyUnit, question):
            yield path, answer


@per_unit
def replacers_of(unit: PyUnit, name: str) -> list[Path]:
    """The other modules that assign or patch the name of torch, or a mock of this file's torch."""
    owner, last = f".{name}".split(".")[-2:]
    replacers = set[Path]()
    for search in _MAY_REPLACE:
        patterns = (pattern.format(owner=owner, last=last).encode() for pattern in search)
        others = ask_others(unit, replaced_names, last, *patterns)
        replacers.update(path for path, names in others if name in names)
    mockers = (path for path in _mockers(unit) if last.encode() in unit.modules.text(path))
    return [*sorted(replacers), *mockers]


@per_unit
def _mockers(unit: PyUnit) -> list[Path]:
    """The other modules that put a mock in the place of this one's `torch`."""
    modules = unit.modules
    mocks = re.compile(rb"""%s(?:\.|,\s*["'])torch["']""" % escaped(modules.stem))
    tests = modules.others_with("patch", *_MAY_MOCK)
    return [path for path in tests if mocks.search(modules.text(path))]


def _assigned_to(unit: PyUnit, node: ast.AST) -> list[str]:
    """The variables that may get `node` as their value."""
    while isinstance(parent := unit.parent[node], _PASSING_ON):
        if isinstance(parent, ast.Call) and getattr(parent.func, "id", "") != "getattr":
            return []
        node = parent
    if not isinstance(parent, _ASSIGNING):
        return []
    targets = parent.targets if isinstance(parent, ast.Assign) else [parent.target]
    stored = (name for target in targets for name in ast.walk(target))
    return list(dict.fromkeys(name.id for name in stored if isinstance(name, ast.Name)))


def _dynamic_imports(unit: PyUnit) -> list[ast.Call]:
    has_one = any(word in unit.text for word in (b"import_module", b"importorskip", b"__import__"))
    return (
        [call for call in unit.nodes(ast.Call) if "import" in dotted(call.func)] if has_one else []
    )


@per_unit
def _guesses(unit: PyUnit) -> dict[str, str]:
    """The globals that are torch's without an import from it, each with its dotted name."""
    names = unit.names
    guesses = {} if names.global_bindings("torch") else {"torch": "torch"}
    for module in map(names.module_of, names.star_imports):
        unbound = (name.id for name in unit.nodes(ast.Name) if not names.every_binding(name.id))
        for variable in dict.fromkeys(unbound):
            if is_under(module, "torch") and not hasattr(builtins, variable):
                if variable[0] != "_" and presence(f"{module}.{variable}").present:
                    guesses[variable] = f"{module}.{variable}"
            elif variable != "torch" and (meaning := _passed_on(unit, module, variable)):
                guesses[variable] = meaning
    for alias in unit.nodes(ast.alias):
        module, variable = names.module_of(alias), bound_name(alias)
        if not module or is_under(module, "torch"):
            continue
        readers = (unit.parent[load] for load in names.loads(variable))
        is_owner = any(isinstance(reader, ast.Attribute) for reader in readers)
        if is_owner and names.global_bindings(variable) == [alias]:
            guesses[variable] = _passed_on(unit, module, alias.name) or ""
    return {variable: meaning for variable, meaning in guesses.items() if meaning}


def _passed_on(unit: PyUnit, module: str, variable: str) -> str | None:
    """The name in torch that a module of the project has as its global `variable`."""
    if variable == "torch":
        return variable
    path = unit.modules.find(module)
    text, word = unit.modules.text(path) if path else b"", variable.encode()
    if word not in text or word not in names_from_torch(text):
        return None
    other = unit.module(module)
    meaning = other.names.qualified_name(variable, other.root) if other else None
    return meaning if meaning and is_under(meaning, "torch") else None
