"""Reading the recipes: rewrites of a call that are written as ordinary functions.

They are in `migrate/rules/recipes`, whose `vocabulary.pyi` says what one may hold. Each file is
parsed, and never imported.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from migrate.core.catalogue import RULES_FOLDER
from migrate.core.version import ANY_TORCH, TorchVersion

RECIPES_FOLDER = RULES_FOLDER / "recipes"


@dataclass(frozen=True, eq=False)
class Recipe:
    """One recipe. The fields after `names` are the options of `@replaces`."""

    function: ast.FunctionDef
    names: tuple[str, ...]  # of the old function, with that of the method if it has one
    fields: tuple[str, ...] = ()
    keyword: str = ""
    decorator: bool = False
    contiguous: bool = False
    since: TorchVersion = ANY_TORCH

    @property
    def advice(self) -> str:
        """What a finding says to do."""
        docstring = ast.get_docstring(self.function)
        if docstring:
            return " ".join(docstring.split())
        return f"use {self.main_callee}"

    @cached_property
    def main_callee(self) -> str:
        """The dotted name of the function that does the work, such as `torch.linalg.solve`.

        It is the first one called in what the recipe returns, or else in what it assigns. A method
        of one of the recipe's parameters does not count.
        """
        nodes = list(ast.walk(self.function))
        parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
        assigned = [node.value for node in nodes if isinstance(node, ast.Assign)]
        for expression in [*self._results(), *assigned]:
            for node in ast.walk(expression):
                if not isinstance(node, ast.Call):
                    continue
                callee = ast.unparse(node.func)
                if "(" not in callee and callee.partition(".")[0] not in parameters:
                    return callee
        return ""

    @cached_property
    def is_one_call(self) -> bool:
        """Whether the new code is always a call of `main_callee`, which an import can then name."""
        for result in self._results():
            if not isinstance(result, ast.Call) or ast.unparse(result.func) != self.main_callee:
                return False
        return True

    def _results(self) -> Iterator[ast.expr]:
        """Yield what each `return` of the recipe gives, in the order of the text."""
        returns = [node for node in ast.walk(self.function) if isinstance(node, ast.Return)]
        for statement in sorted(returns, key=lambda node: node.lineno):
            if statement.value:
                yield statement.value


def recipe_files() -> list[Path]:
    return sorted(RECIPES_FOLDER.glob("*.py"))


@cache
def recipes() -> dict[str, Recipe]:
    """Return the recipes for whole functions, by each old dotted name."""
    return {name: recipe for name, recipe in _every_recipe() if not recipe.keyword}


@cache
def keyword_recipes() -> dict[str, Recipe]:
    """Return the recipes for a removed keyword, by the dotted name of the function that took it."""
    return {name: recipe for name, recipe in _every_recipe() if recipe.keyword}


def decorator_named(function: ast.FunctionDef, name: str) -> ast.Call | None:
    """Return the function's decorator `@name(...)`, if it has that."""
    for decorator in function.decorator_list:
        match decorator:
            case ast.Call(ast.Name(found)) if found == name:
                return decorator
    return None


@cache
def _every_recipe() -> list[tuple[str, Recipe]]:
    found: list[tuple[str, Recipe]] = []
    for path in recipe_files():
        for statement in ast.parse(path.read_bytes()).body:
            if not isinstance(statement, ast.FunctionDef):
                continue
            if mark := decorator_named(statement, "replaces"):
                recipe = _read_recipe(statement, mark)
                found.extend((name, recipe) for name in recipe.names)
    return found


def _read_recipe(function: ast.FunctionDef, mark: ast.Call) -> Recipe:
    names = [ast.literal_eval(name) for name in mark.args]
    options = {str(option.arg): ast.literal_eval(option.value) for option in mark.keywords}
    if options.pop("method", False):
        names += [f"torch.Tensor.{name.rpartition('.')[2]}" for name in names]
    if "since" in options:
        options["since"] = TorchVersion.parse(options["since"])
    return Recipe(function, tuple(names), **options)
