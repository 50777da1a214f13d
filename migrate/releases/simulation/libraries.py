"""The functions with which projects check torch's version.

Those listed here are pure, so the simulation really calls them, on the version of each release.
"""

import operator
import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from migrate.core.version import TorchVersion

RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
# The attributes that the simulation may really look up.
MEMBERS = frozenset({
    # Of strings
    "split", "rsplit", "partition", "rpartition", "startswith", "endswith", "strip", "lstrip",
    "rstrip", "lower", "replace", "join", "isdigit", "isnumeric", "removeprefix", "removesuffix",
    # Of dictionaries and matches
    "keys", "get", "group", "groups",
    # Of `packaging`'s versions and specifiers
    "contains", "release", "major", "minor", "micro", "base_version", "public",
})  # fmt: skip
# A name that says that it is about torch's version, such as TORCH_VERSION or is_pt_ge_2_1.
ABOUT_THE_VERSION = re.compile(
    r"""
    (?: torch(?!vision|audio|metrics|ao) | (?<![a-z])pt_ )
    \w*?
    (?: version | ver\b | major | minor
      | greater | less | _[gl][et]q?(?![a-z])  # a comparison, such as _ge or _lt
      | \d_\d | \d\b                           # a release's number
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Such as 2.1, 2.1.0rc1, 2.1.0.dev20230101 or 2.1.0+cu118.
_VERSION_TEXT = re.compile(r"\d+(\.\d+)*(\.?(a|b|rc|dev|post)\d*)*(\+[\w.]+)?")
_FIRST_THAT_COMPARES_AS_A_VERSION = TorchVersion(1, 10)  # before it, `__version__` is a plain str
_LONGEST_INPUT = 30  # characters or items, so that no pattern or loop of a project can take long


class VersionText(str):
    """`torch.__version__`: a string that compares as a version with strings and tuples."""

    __hash__ = str.__hash__

    def _compare(self, relation: str, other: Any) -> Any:
        """Compare as versions if `other` looks like one, such as "2.1" or (2, 1); else as text."""
        other_text = str(other)
        if isinstance(other, tuple | list):
            other_text = ".".join(str(part) for part in other)
        if _VERSION_TEXT.fullmatch(other_text):
            return RELATIONS[relation](Version(self), Version(other_text))
        return RELATIONS[relation](str(self), other)

    def __lt__(self, other: Any) -> Any:
        return self._compare("<", other)

    def __le__(self, other: Any) -> Any:
        return self._compare("<=", other)

    def __gt__(self, other: Any) -> Any:
        return self._compare(">", other)

    def __ge__(self, other: Any) -> Any:
        return self._compare(">=", other)

    def __eq__(self, other: Any) -> Any:
        return self._compare("==", other)

    def __ne__(self, other: Any) -> Any:
        return self._compare("!=", other)


def _limit_search(search: Callable[[str, str], Any]) -> Callable[[str, str], Any]:
    """Wrap a function such as `re.search`, so that it sees only the start of a long text."""
    return lambda pattern, text: search(pattern, text[:_LONGEST_INPUT])


def _limit_iteration(iterate: Callable[..., Iterable[Any]]) -> Callable[..., tuple[Any, ...]]:
    """Wrap a function such as `map`, so that it gives a short tuple or raises ValueError."""

    def limited(*arguments: Any) -> tuple[Any, ...]:
        """Return all the items as a tuple. Raise ValueError if they are too many."""
        items = tuple(islice(iterate(*arguments), _LONGEST_INPUT + 1))
        if len(items) > _LONGEST_INPUT:
            raise ValueError("no version has so many parts")
        return items

    return limited


# By the last one or two parts of their dotted names.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "all": all,
    "any": any,
    "bool": bool,
    "float": float,
    "int": int,
    "isinstance": isinstance,
    "len": len,
    "list": list,
    "max": max,
    "min": min,
    "sorted": sorted,
    "str": str,
    "sum": sum,
    "tuple": tuple,
    "enumerate": _limit_iteration(enumerate),
    "filter": _limit_iteration(filter),
    "map": _limit_iteration(map),
    "range": _limit_iteration(range),
    "reversed": _limit_iteration(reversed),
    "zip": _limit_iteration(zip),
    "operator.lt": operator.lt,
    "operator.le": operator.le,
    "operator.gt": operator.gt,
    "operator.ge": operator.ge,
    "operator.eq": operator.eq,
    "operator.ne": operator.ne,
    "re.findall": _limit_search(re.findall),
    "re.match": _limit_search(re.match),
    "re.search": _limit_search(re.search),
    "re.split": _limit_search(re.split),
    "version.parse": Version,
    "version.Version": Version,
    "Version": Version,
    "parse_version": Version,
    "LooseVersion": VersionText,
    "StrictVersion": VersionText,
    "TorchVersion": VersionText,
    "SpecifierSet": SpecifierSet,
}


def function_named(name: str) -> Callable[..., Any] | None:
    """Return the function to call in place of a dotted name, or None if it is not listed.

    Only the end of the name counts, since these libraries are vendored under many names.
    """
    *_, owner, last_part = ["builtins", *name.split(".")]
    if function := FUNCTIONS.get(f"{owner}.{last_part}"):
        return function
    # Any module may have a `max` of its own, but a `LooseVersion` is the one that is meant here.
    is_distinctive = not last_part.islower() or last_part == "parse_version"
    if is_distinctive or owner == "builtins":
        return FUNCTIONS.get(last_part)
    return None


def version_text(release: TorchVersion, patch: int, suffix: str = "") -> str:
    """Return `torch.__version__` as that release has it."""
    text = f"{release}.{patch}{suffix}"
    if release >= _FIRST_THAT_COMPARES_AS_A_VERSION:
        return VersionText(text)
    return text


def conventional_value(name: str) -> Callable[[str], object] | None:
    """Guess a constant that cannot be looked up, such as `TORCH_MAJOR`, from its name.

    Return a function from torch's version to its value, or None if the name says nothing.
    """
    if re.fullmatch(r"(?i)_?(py)?torch_ver(sion)?", name):
        return VersionText
    if part := re.fullmatch(r"(?i)_?(?:py)?torch_(?:version_)?(major|minor)", name):
        return lambda version: getattr(Version(version), part[1].lower())
    return None


def conventional_call(name: str, arguments: list[Any]) -> Callable[[str], object] | None:
    """Recognise a call of a well-known helper, such as `is_torch_version(">=", "2.1")`.

    Return a function from torch's version to its result, or None if the call is no such one.
    """
    match name.rpartition(".")[2], arguments:
        case "version" | "get_version", ["torch"]:
            return str
        case "is_torch_version", [str(sign), str(limit)] if sign in RELATIONS:
            return lambda version: RELATIONS[sign](VersionText(version), limit)
        case "compare_version" | "_compare_version", ["torch", relation, str(limit), *_]:
            return lambda version: relation(VersionText(version), limit)
        case "RequirementCache", [str(text)] if re.match(r"torch\s*[<>=!~]", text):
            return lambda version: version in Requirement(text).specifier
    return None
