"""What a package has lost between its releases. Each function takes them oldest first."""

import ast
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tools.companions.sources import Definition, Sources

_LEGACY_DECORATOR = "handle_legacy_interface"
_TABLES_OF_ADDRESSES = ("model_urls", "quant_model_urls", "backbone_urls")


class Release(NamedTuple):
    version: str
    sources: Sources
    names: dict[str, Definition]


def removed_names(releases: list[Release]) -> dict[str, str]:
    """Return the names that the newest release lacks, each with the one that removed it.

    The members of a removed module are left out.
    """
    newest = releases[-1]
    removed = {}
    for release, following in pairwise(releases):
        for name, definition in release.names.items():
            owner = name.rpartition(".")[0]
            if name in newest.names or not newest.sources.is_module(owner):
                continue
            if name in removed or _is_worth_listing(release, name, definition):
                removed[name] = following.version
    # A module that computes its members names them in strings.
    return {name: version for name, version in removed.items() if not _is_computed(newest, name)}


def _is_worth_listing(release: Release, name: str, definition: Definition) -> bool:
    """Tell whether users may well import the name, unlike a module's `os` or a loop's variable."""
    if ".prototype" in name or name.endswith("__"):
        return False
    if release.sources.is_module(name) or name.endswith(".load_state_dict_from_url"):
        return True
    if isinstance(definition.node, ast.FunctionDef | ast.ClassDef):
        return True
    return definition.node is not None and not definition.is_conditional


def _is_computed(release: Release, name: str) -> bool:
    owner, _, member = name.rpartition(".")
    if f"{owner}.__getattr__" not in release.names:
        return False
    for other, definition in release.names.items():
        is_beside = other.rpartition(".")[0] == owner and definition.module == owner
        if is_beside and definition.node and repr(member) in ast.unparse(definition.node):
            return True
    return False


def removed_keywords(releases: list[Release]) -> dict[str, dict[str, str]]:
    """Return each function's keywords that the newest release refuses, with the first to do so."""
    removed: dict[str, dict[str, str]] = {}
    for name in releases[-1].names:
        taken: set[str] = set()
        refused: dict[str, str] = {}
        for release in releases:
            keywords = _keywords_of(release.names.get(name))
            if keywords is None:
                continue
            for keyword in taken - keywords:
                refused.setdefault(keyword, release.version)
            taken |= keywords
            if "**" in keywords:
                refused.clear()
            refused = {key: version for key, version in refused.items() if key not in keywords}
        refused.pop("**", None)
        is_known = _keywords_of(releases[-1].names[name]) is not None
        if refused and is_known and "._" not in name and ".prototype" not in name:
            removed[name] = dict(sorted(refused.items()))
    return removed


def _keywords_of(definition: Definition | None) -> set[str] | None:
    """Return a function's or a constructor's keywords, with "**" if it may take any; else None."""
    node = definition.node if definition else None
    if isinstance(node, ast.ClassDef):
        methods = {
            member.name: member for member in node.body if isinstance(member, ast.FunctionDef)
        }
        node = methods.get("__init__")
    if not isinstance(node, ast.FunctionDef):
        return None
    keywords = {parameter.arg for parameter in (*node.args.args, *node.args.kwonlyargs)}
    if node.args.kwarg or _legacy_options(node):
        keywords.add("**")
    return keywords


def legacy_weights(release: Release) -> dict[str, dict[str, str]]:
    """Return, for each model's builder, the weights that `pretrained=True` and its kin stand for.

    They are empty where that depends on other arguments, or where there are none.
    """
    builders = {}
    for name, definition in release.names.items():
        if isinstance(definition.node, ast.FunctionDef) and "._" not in name:
            options = dict(_legacy_options_and_weights(definition.node))
            if options and ".prototype" not in name:
                builders[name] = options
    return builders


def _legacy_options_and_weights(builder: ast.FunctionDef) -> Iterator[tuple[str, str]]:
    for option in _legacy_options(builder):
        match option.value:
            case ast.Tuple([ast.Constant(str(old)), ast.Attribute(attr=weights)]):
                yield old, weights
            case ast.Tuple([ast.Constant(str(old)), _]):
                yield old, ""


def _legacy_options(function: ast.FunctionDef) -> list[ast.keyword]:
    for decorator in function.decorator_list:
        if isinstance(decorator, ast.Call) and ast.unparse(decorator.func) == _LEGACY_DECORATOR:
            return decorator.keywords
    return []


def addresses(releases: list[Release]) -> dict[str, dict[str, str]]:
    """Return each removed table of weights' addresses, as the last release that spelled it out."""
    tables = {}
    for release in releases:
        for name, (_, node, _) in release.names.items():
            if not name.endswith(_TABLES_OF_ADDRESSES) or name in releases[-1].names:
                continue
            if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Dict):
                try:
                    table = ast.literal_eval(node.value)
                except ValueError:
                    continue
                tables[name] = {model: url for model, url in table.items() if url}
    return tables
