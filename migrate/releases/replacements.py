"""Private, deprecated and removed Python names of torch, and what takes the place of each.

A replacement comes from a row of a table under `rules/tables`, from a recipe, or from both. A row
is enough to give a function another name. A recipe is for a call that must change too.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.releases import index
from migrate.releases.reach import unbroken_since
from migrate.releases.recipes import Recipe, recipes
from migrate.releases.sets import EVERY, NEWEST, OLDEST, Presence, Releases, since
from migrate.releases.tables import named_rows

# Earlier releases gave this name to `torch._dynamo.is_compiling`, which is not quite the same.
_TAKEN_IN_STORED_MODULES = ("is_compiling",)


@dataclass(frozen=True)
class Replacement:
    """What takes the place of one old name. The headers of the tables describe the fields."""

    public: str = ""  # the new dotted name
    value: str = ""  # or an expression of builtins
    recipe: Recipe | None = None
    since: TorchVersion = ANY_TORCH
    removed: TorchVersion | None = None
    safety: str = "same"
    condition: str | None = None
    advice: str = ""
    definition: str = ""
    needs_import: bool = False
    also_module: bool = False
    keeps_name: bool = False
    is_alias: bool = False
    uncallable_since: str | None = None

    @property
    def new_code(self) -> str:
        """The new name or value. It is empty where there is only advice."""
        return self.public or self.value

    @property
    def is_a_renaming(self) -> bool:
        """Whether one new name stands wherever the old one did, in an import too."""
        return self.recipe is None or self.recipe.is_one_call


Replacements = Mapping[str, Replacement]


class _Table(Replacements):
    """The rows of one table, and the recipes that belong with them, by the old name.

    A row is worked out only when it is asked for, so the number of rows costs nothing.
    """

    def __init__(self, file: str, prefix: str, takes_recipe: Callable[[str], bool]) -> None:
        self._file = file
        self._prefix = prefix  # what the table leaves off each new name
        self._takes_recipe = takes_recipe

    __hash__ = object.__hash__  # so that an answer can be remembered for a table

    def __contains__(self, name: object) -> bool:
        return name in named_rows(self._file) or self._recipe_for(name) is not None

    def __iter__(self) -> Iterator[str]:
        names = dict.fromkeys([*named_rows(self._file), *recipes()])
        return iter([name for name in names if name in self])

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __getitem__(self, name: str) -> Replacement:
        if name not in self:
            raise KeyError(name)
        return _replacement(self._file, self._prefix, name, self._recipe_for(name))

    def _recipe_for(self, name: object) -> Recipe | None:
        if isinstance(name, str) and name in recipes() and self._takes_recipe(name):
            return recipes()[name]
        return None


@cache
def _replacement(file: str, prefix: str, name: str, recipe: Recipe | None) -> Replacement:
    """Build the replacement for a name from its row in a table, and from its recipe if any.

    `prefix` goes before the row's public name. Releases that the row lacks come from the index.
    """
    fields: dict[str, Any] = dict(named_rows(file).get(name, {}))
    for key in ("since", "removed"):
        if key in fields:
            fields[key] = TorchVersion.parse(fields[key])
    if recipe:
        fields["recipe"] = recipe
        fields["public"] = recipe.main_callee
        fields["advice"] = recipe.advice
        fields["safety"] = "forwards"
        fields["since"] = max(recipe.since, first_with(recipe.main_callee))
        fields["is_alias"] = recipe.is_one_call and not recipe.main_callee.startswith("torch.")
    elif "public" in fields:
        fields["public"] = prefix + fields["public"]
        fields.setdefault("since", first_with(fields["public"]))
    if file == _REMOVED_FILE and _is_removed(name):
        fields.setdefault("removed", unbroken_since(index.name(name).absent | stubs(name)))
    return Replacement(**fields)


def _is_removed(name: str) -> bool:
    return NEWEST in index.name(name).absent or NEWEST in stubs(name)


def deprecation(name: str) -> Releases:
    """Return the releases on which a name warns. A method may get the warning of its function."""
    warning = index.deprecated(name)
    if name.startswith("torch.Tensor.") and name in recipes():
        warning |= index.deprecated(name.replace(".Tensor.", "."))
    return warning


def _is_deprecated(name: str) -> bool:
    return NEWEST in deprecation(name) and not _is_removed(name)


def _still_works_quietly(name: str) -> bool:
    return NEWEST not in deprecation(name) and not _is_removed(name)


# The index decides where a recipe belongs, so it moves on by itself when torch drops its function.
_REMOVED_FILE = "removed-py"
REMOVED = _Table(_REMOVED_FILE, "", _is_removed)
DEPRECATED = _Table("deprecated-py", "torch.", _is_deprecated)
PRIVATE = _Table("twins", "torch.", _still_works_quietly)
STOPGAPS = _Table("stopgaps", "torch.", lambda name: False)


@cache
def advice_for_deprecated(name: str) -> str:
    """Return what to write in place of a deprecated name, or "" if that is not known.

    A row for another path to the same object will do: `torch.quantization.prepare` gets the advice
    of `torch.ao.quantization.prepare`.
    """
    if name in DEPRECATED:
        return DEPRECATED[name].advice or f"use {DEPRECATED[name].public}"
    ending = "." + name.rpartition(".")[2]
    for listed in (*named_rows("deprecated-py"), *recipes()):
        if listed.endswith(ending) and listed in DEPRECATED and index.is_same_object(listed, name):
            return advice_for_deprecated(listed)
    return ""


@cache
def own_definitions() -> dict[str, str]:
    """Return the code of each removed helper that a file can define itself, by its old name."""
    rows = named_rows(_REMOVED_FILE)
    return {name: row["definition"] for name, row in rows.items() if "definition" in row}


@cache
def other_paths(name: str) -> list[str]:
    """Return the other old names that have the same replacement, such as those of a submodule.

    For `torch.cuda.amp.GradScaler` that is `torch.cuda.amp.grad_scaler.GradScaler`.
    """
    paths = list(recipes()[name].names) if name in recipes() else []
    for file in ("twins", "deprecated-py"):
        rows = named_rows(file)
        if public := rows.get(name, {}).get("public"):
            paths += [old for old, row in rows.items() if row.get("public") == public]
    last = name.rpartition(".")[2]
    return [path for path in paths if path != name and path.endswith(f".{last}")]


def first_with(name: str) -> TorchVersion:
    """Return the release from which on each one has a name of torch. For other names, any."""
    if not name.startswith("torch."):
        return ANY_TORCH
    present = index.name(name).present
    return unbroken_since(present) if NEWEST in present else ANY_TORCH


def first_with_keyword(function: str, keyword: str) -> TorchVersion:
    """Return the release from which on none is known to refuse a keyword of torch's function."""
    if not function.startswith("torch."):
        return ANY_TORCH
    return unbroken_since(EVERY - index.keyword(function, keyword).absent)


def listed_prefix(name: str, table: Replacements) -> str | None:
    """Return the longest start of the dotted `name` that the table has, or None."""
    prefix = name
    while prefix:
        if prefix in table and (prefix == name or not table[prefix].also_module):
            return prefix
        prefix = prefix.rpartition(".")[0]
    return None


@cache
def stand_ins() -> dict[str, list[str]]:
    """Return the names that a compatibility module can have, besides the foreach functions.

    With each come the dotted names that torch has had for it, the newest first.
    """
    places: dict[str, list[str]] = {}
    for old, new in (*PRIVATE.items(), *REMOVED.items()):
        is_equal = new.safety in ("same", "forwards") and not new.recipe
        if not is_equal or not new.public.startswith("torch."):
            continue
        name = new.public.rpartition(".")[2]
        is_taken = name in places and (new.safety != "same" or places[name][0] != new.public)
        if is_taken or name in _TAKEN_IN_STORED_MODULES:
            # Two different functions want the name, so the second is called after its module.
            name = "_".join(part.strip("_") for part in old.split(".")[-2:])
        places.setdefault(name, [new.public]).append(old)
    return places


def stand_in_for(old: str) -> str | None:
    """Return the compatibility module's name for an old dotted name, if it can have one."""
    for name, places in stand_ins().items():
        if old in places[1:]:
            return name
    return None


@cache
def presence(name: str) -> Presence:
    """Return the releases that have a dotted name: by the index, and by a row's `removed`."""
    indexed = index.name(name)
    listed = listed_prefix(name, REMOVED)
    removed = named_rows(_REMOVED_FILE).get(listed or "", {}).get("removed")
    if not removed:
        return indexed
    gone = since(TorchVersion.parse(removed))
    if not indexed.present:  # it went before the first release that the index has
        return Presence(EVERY - gone, gone)
    return Presence(indexed.present - gone or EVERY - gone, indexed.absent | gone)


@cache
def stubs(name: str) -> Releases:
    """Return the releases in which a call raises: by the index, or as a module took the name."""
    first = named_rows(_REMOVED_FILE).get(name, {}).get("uncallable_since")
    if first:
        return since(TorchVersion.parse(first))
    return index.stubs(name)


@cache
def history(private: str) -> str:
    """Return in words since when torch has had a private name, and any public name for it."""
    where = presence(private)
    if NEWEST in where.absent:
        removal = where.removal(NEWEST)
        return f"gone in {removal}" if removal else "in no release"
    if NEWEST not in where.present:
        return ""
    first = max(unbroken_since(where.present), OLDEST)
    words = f"since {first}"
    if first == OLDEST or first.previous not in where.absent:
        words += " or before"
    if public := index.public_twin(private):
        words += f"; seems to be {public}"
    return words
