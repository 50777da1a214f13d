"""Keyword parameters that torch has removed, and what to do about each.

`rules/tables/keywords-py.toml` has those that are deleted or need a person, and the recipes have
those that became another.
"""

from dataclasses import dataclass
from functools import cache

from migrate.releases import index
from migrate.releases.parameters import Signature
from migrate.releases.recipes import Recipe, keyword_recipes
from migrate.releases.tables import named_rows


@dataclass(frozen=True)
class RemovedKeyword:
    keyword: str
    advice: str
    condition: str | None = None  # deleting the argument is a fix, if this holds
    recipe: Recipe | None = None
    is_ignored: bool = False  # torch never used it, so deleting it is safe


@cache
def removed_keyword(function: str) -> RemovedKeyword | None:
    """Return what is known of the keyword that torch's function has lost, if there is one."""
    if recipe := keyword_recipes().get(function):
        return RemovedKeyword(recipe.keyword, recipe.advice, recipe=recipe)
    if row := named_rows("keywords-py").get(function):
        return RemovedKeyword(**row)
    return None


def last_signatures_with(function: str, keyword: str) -> tuple[Signature, ...]:
    """Return the function's signatures on the last release that took the keyword."""
    releases = index.keyword(function, keyword).present
    if not releases:
        return ()
    return index.signatures(function, max(releases))
