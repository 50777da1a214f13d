"""The range of torch versions in one requirement, in pip's, Poetry's or conda's syntax.

A "clause" is one comparison, such as `>=2.1`. A "specifier" is clauses that must all hold, such as
`>=2.1,<3`. Poetry and conda can also join specifiers as alternatives, with `||` or `|`.
"""

import re
from typing import NamedTuple
from urllib.parse import unquote

from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.releases.sets import EVERY, NEWEST

CLAUSE = re.compile(r"(?P<operator>===|==|~=|!=|<=|>=|<|>|=|\^|~)?\s*v?(?P<version>[0-9][\w.*+!]*)")
_ANY_MINOR = 999  # so that TorchVersion(2, _ANY_MINOR) is the ceiling of `<3`
_PACKAGE_NAME = r"(?:pytorch(?:-cpu|-gpu)?|torch|libtorch)"
# With or without a channel, as in `conda-forge::pytorch`.
CONDA_NAME = re.compile(rf"(?:[\w./:-]+::)?{_PACKAGE_NAME}(?![\w.-])", re.IGNORECASE)
# With or without extras, as in `torch[opt]`.
_PIP_NAME = re.compile(r"torch(?![\w.-])\s*(?:\[[^\]]*\])?\s*", re.IGNORECASE)
_ADDRESS = re.compile(
    rf"""
    # a wheel or a conda package, as in /torch-2.1.0-cp311-none-any.whl
      (?:^|[/\\\s]) {_PACKAGE_NAME} - (?P<in_file_name>\d+\.\d+) [^/\\\s]* \.(?:whl|conda|tar\.bz2)
    # a tag of torch's repository, as in /pytorch.git@v2.1.0
    | /pytorch(?:\.git)? @v (?P<in_tag>\d+\.\d+)
    """,
    re.VERBOSE,
)
# Among conda's options in brackets, as in `pytorch[version='>=2.1',build=cuda*]`.
_VERSION_OPTION = re.compile(r"""version\s*=\s*(?:["'](?P<quoted>[^"']+)|(?P<bare>[^,\]]+))""")
# The `=` or the space between conda's version and build string, as in `=2.1.0=py3.9_0`.
_BEFORE_BUILD_STRING = re.compile(r"(?<=[\w*])(?:=|\s+(?=[\w*]))")
# What a specifier may have beside its clauses: separators, and `*` or `==*` for any version.
_BESIDE_CLAUSES = re.compile(r"[\s,]*(?:=*\*)?[\s,]*")
# The end of `2.1.*`, `2.x` or `2.1.0+cu118`.
_WILDCARD_OR_BUILD = re.compile(r"(?:\.?\*|\.x)*(?:\+.*)?$")


class Constraint(NamedTuple):
    """The versions of torch that one requirement allows. None leaves that end open."""

    text: str  # as messages quote it
    written: str = ""  # as it stands in its file, or empty if it cannot be edited there
    floor: TorchVersion | None = None  # its lower bound
    ceiling: TorchVersion | None = None  # its upper bound
    # The oldest torch that people end up with: the floor, or else the newest below the ceiling.
    lowest: TorchVersion | None = None
    is_read: bool = True  # False if it is about torch, but no versions can be read from it


def unread(text: str) -> Constraint:
    """Return the constraint of a requirement that cannot be read, and so may mean any version."""
    return Constraint(text, is_read=False)


def pinned(version: str) -> Constraint:
    """Return the constraint of exactly this version, which cannot be edited in its file."""
    return _parse_alternatives(f"torch=={version}", version)._replace(written="")


def from_address(text: str) -> Constraint | None:
    """Read the version from a path or URL of a torch package. Return None if `text` has none."""
    if address := _ADDRESS.search(unquote(text)):
        return pinned(address["in_file_name"] or address["in_tag"])
    return None


def from_pip(text: str) -> Constraint | None:
    """Read a requirement such as `torch>=2.1; os_name == "nt"`. Return None if it is not torch."""
    if pin := from_address(text):
        return pin
    name = _PIP_NAME.match(text)
    if not name:
        is_url_of_torch = re.search(r"#egg=torch(?![\w.-])", text)
        return unread(text) if is_url_of_torch else None
    without_marker = text.partition(";")[0].strip()
    # Not `packaging`'s grammar: old pip accepted more, such as `torch>=1.7.*`.
    specifier = without_marker[name.end() :].strip("() ")
    return _parse_alternatives(without_marker, specifier)._replace(written=without_marker)


def from_table(entry: object) -> Constraint:
    """Read the value of the key `torch` for Poetry, Pipenv or pixi: a version, or a table."""
    table = entry if isinstance(entry, dict) else {"version": entry}
    locations = [str(table[key]) for key in ("url", "path", "file", "git") if key in table]
    if locations and "version" not in table:
        address = locations[0]
        if revisions := [table[key] for key in ("tag", "rev", "ref") if key in table]:
            address += f"@{revisions[0]}"
        return from_address(address) or unread(f"torch @ {address}")
    version = str(table.get("version", "*"))
    return _parse_alternatives(f'torch = "{version}"', version)


def from_conda(text: str) -> Constraint | None:
    """Read a specification such as `pytorch=2.1=cuda*`. Return None if it is not torch."""
    name = CONDA_NAME.match(text)
    if not name:
        return from_address(text)
    version_and_build, _, options = text[name.end() :].strip().partition("[")
    if option := _VERSION_OPTION.search(options):
        version = option["quoted"] or option["bare"]
    else:
        version = _BEFORE_BUILD_STRING.split(version_and_build)[0]
    return _parse_alternatives(text, version)._replace(written=text)


def _parse_alternatives(text: str, alternatives: str) -> Constraint:
    """Return the range that covers each specifier in `alternatives`. Messages will quote `text`."""
    parts = [_parse_specifier(specifier) for specifier in re.split(r"\|+", alternatives)]
    if not all(part.is_read for part in parts):
        return unread(text)
    floors = [part.floor for part in parts if part.floor]
    ceilings = [part.ceiling for part in parts if part.ceiling]
    lowests = [part.lowest for part in parts if part.lowest]
    # An end is open as soon as one alternative leaves it open.
    floor = min(floors) if len(floors) == len(parts) else None
    ceiling = max(ceilings) if len(ceilings) == len(parts) else None
    return Constraint(text, alternatives, floor, ceiling, min(lowests, default=None))


def _parse_specifier(specifier: str) -> Constraint:
    """Return the range that satisfies all the clauses of `specifier`."""
    if not _BESIDE_CLAUSES.fullmatch(CLAUSE.sub("", specifier)):
        return unread(specifier)
    floors = []
    ceilings = []
    for operator, version in CLAUSE.findall(specifier):
        try:
            numbers = _release_numbers(version)
        except ValueError:
            return unread(specifier)
        if clause_floor := _floor_of_clause(operator, numbers):
            floors.append(clause_floor)
        if clause_ceiling := _ceiling_of_clause(operator, numbers):
            ceilings.append(clause_ceiling)
    floor = max(floors, default=None)
    ceiling = min(ceilings, default=None)
    lowest = floor
    if ceiling and not floor and ceiling < NEWEST:
        lowest = max((release for release in EVERY if release <= ceiling), default=ANY_TORCH)
    return Constraint(specifier, specifier, floor, ceiling, lowest)


def _release_numbers(version: str) -> tuple[int, ...]:
    """Return (2, 1) for "2.1.*", and (2, 1, 0) for "2.1.0+cpu". Raise ValueError for no version."""
    from packaging.version import Version

    return Version(_WILDCARD_OR_BUILD.sub("", version)).release


def _floor_of_clause(operator: str, numbers: tuple[int, ...]) -> TorchVersion | None:
    """Return the oldest release that a clause allows, or None if it has no lower bound."""
    if operator in ("<", "<=", "!="):
        return None
    major, minor, *_ = (*numbers, 0)
    return TorchVersion(major, minor)


def _ceiling_of_clause(operator: str, numbers: tuple[int, ...]) -> TorchVersion | None:
    """Return the newest release that a clause allows, or None if it has no upper bound."""
    if operator in (">", ">=", "!="):
        return None
    major, minor, patch, *_ = (*numbers, 0, 0)
    if operator == "<" and patch == 0:  # `<2.5` rules out all of 2.5, but `<2.5.1` does not
        if minor == 0:
            return TorchVersion(major - 1, _ANY_MINOR)
        return TorchVersion(major, minor - 1)
    # `^2.1`, `~=2.1` and `==2.*` each allow every later 2.x.
    if operator == "^" or (operator == "~=" and len(numbers) == 2) or len(numbers) == 1:
        return TorchVersion(major, _ANY_MINOR)
    return TorchVersion(major, minor)
