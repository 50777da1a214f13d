"""The range of torch versions in one requirement, in pip's, Poetry's or conda's syntax."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.releases.sets import EVERY, NEWEST

CLAUSE = re.compile(r"(===|==|~=|!=|<=|>=|<|>|=|\^|~)?\s*v?([0-9][\w.*+!]*)")
_ANY_MINOR = 999
_NAME = r"(?:pytorch(?:-cpu|-gpu)?|torch|libtorch)"
CONDA_NAME = re.compile(rf"(?:[\w./:-]+::)?{_NAME}(?![\w.-])", re.IGNORECASE)
_PIP_NAME = re.compile(r"torch(?![\w.-])\s*(?:\[[^\]]*\])?\s*", re.IGNORECASE)
# A wheel, a conda package, or a tag of torch's repository.
_ADDRESS = re.compile(
    rf"(?:^|[/\\\s]){_NAME}-(\d+\.\d+)[^/\\\s]*\.(?:whl|conda|tar\.bz2)"
    r"|/pytorch(?:\.git)?@v(\d+\.\d+)"
)


class Constraint(NamedTuple):
    text: str  # for people
    written: str = ""  # as it stands in its file, if it can be edited there
    floor: TorchVersion | None = None  # its lower bound
    ceiling: TorchVersion | None = None
    lowest: TorchVersion | None = None  # the floor, or else what a bare ceiling makes people get
    is_read: bool = True


def unread(text: str) -> Constraint:
    return Constraint(text, is_read=False)


def pinned(version: str) -> Constraint:
    return _union(f"torch=={version}", version)._replace(written="")


def from_address(text: str) -> Constraint | None:
    """The pin in the path or URL of a package of torch, if `text` holds one."""
    found = _ADDRESS.search(unquote(text))
    return pinned(found[1] or found[2]) if found else None


def from_pip(text: str) -> Constraint | None:
    """None if `text` is not a requirement on torch."""
    if pin := from_address(text):
        return pin
    if not (name := _PIP_NAME.match(text)):
        return unread(text) if re.search(r"#egg=torch(?![\w.-])", text) else None
    written = text.partition(";")[0].strip()
    # Not `packaging`'s grammar: old pip accepted more, such as `torch>=1.7.*`.
    specifier = written[name.end() :].strip("() ")
    return _union(written, specifier)._replace(written=written)


def from_table(entry: object) -> Constraint:
    """The value of the key `torch` for Poetry, Pipenv or pixi: a version, or a table with one."""
    details = entry if isinstance(entry, dict) else {"version": entry}
    places = [str(details[key]) for key in ("url", "path", "file", "git") if key in details]
    if places and "version" not in details:
        tag = next((f"@{details[key]}" for key in ("tag", "rev", "ref") if key in details), "")
        return from_address(places[0] + tag) or unread(f"torch @ {places[0]}{tag}")
    version = str(details.get("version", "*"))
    return _union(f'torch = "{version}"', version)


def from_conda(text: str) -> Constraint | None:
    """None if `text` is not a specification of torch."""
    if not (name := CONDA_NAME.match(text)):
        return from_address(text)
    plain, _, options = text[name.end() :].strip().partition("[")
    named = re.search(r"""version\s*=\s*(?:["']([^"']+)|([^,\]]+))""", options)
    # A build string follows the version after `=` or a space.
    version = re.split(r"(?<=[\w*])(?:=|\s+(?=[\w*]))", plain)[0]
    return _union(text, (named[1] or named[2]) if named else version)._replace(written=text)


def _union(text: str, alternatives: str) -> Constraint:
    ranges = [_intersection(part) for part in re.split(r"\|+", alternatives)]
    if not all(part.is_read for part in ranges):
        return unread(text)
    floors = [part.floor for part in ranges if part.floor]
    ceilings = [part.ceiling for part in ranges if part.ceiling]
    return Constraint(
        text,
        alternatives,
        min(floors) if len(floors) == len(ranges) else None,
        max(ceilings) if len(ceilings) == len(ranges) else None,
        min((part.lowest for part in ranges if part.lowest), default=None),
    )


def _intersection(specifier: str) -> Constraint:
    if not re.fullmatch(r"[\s,]*(?:=*\*)?[\s,]*", CLAUSE.sub("", specifier)):
        return unread(specifier)
    try:
        floor, ceiling = _ends(CLAUSE.findall(specifier))
    except ValueError:
        return unread(specifier)
    lowest = floor
    if ceiling and not floor and ceiling < NEWEST:
        lowest = max((release for release in EVERY if release <= ceiling), default=ANY_TORCH)
    return Constraint(specifier, specifier, floor, ceiling, lowest)


def _ends(clauses: Iterable[tuple[str, str]]) -> tuple[TorchVersion | None, TorchVersion | None]:
    floors, ceilings = [], []
    for operator, written in clauses:
        from packaging.version import Version

        release = Version(re.sub(r"(?:\.?\*|\.x)*(?:\+.*)?$", "", written)).release
        major, minor, patch, *_ = (*release, 0, 0)
        version, whole_major = TorchVersion(major, minor), TorchVersion(major, _ANY_MINOR)
        if operator not in ("<", "<=", "!="):
            floors.append(version)
        if operator == "<" and not patch:
            ceilings.append(
                TorchVersion(major, minor - 1) if minor else TorchVersion(major - 1, _ANY_MINOR)
            )
        elif operator == "^" or (operator == "~=" and len(release) < 3):
            ceilings.append(whole_major)
        elif operator not in (">", ">=", "!="):
            ceilings.append(version if len(release) > 1 else whole_major)
    return max(floors, default=None), min(ceilings, default=None)
