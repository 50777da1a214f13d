"""The range of torch versions in one requirement, in pip's, Poetry's or conda's syntax.

A "clause" is one comparison, such as `>=2.1`. A "specifier" is clauses that must all hold, such as
`>=2.1,<3`. Poetry and conda can also join specifiers as alternatives, with `||` or `|`.
A "companion" is torchvision or torchaudio. A requirement on one is read as the range of torch that
it brings in. Requirements on Python are read too, since a newer torch can need a newer Python.
"""

import re
from typing import NamedTuple
from urllib.parse import unquote

from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.releases.companions.versions import COMPANIONS, pairing_of, pairings
from migrate.releases.sets import EVERY, NEWEST

CLAUSE = re.compile(r"(?P<operator>===|==|~=|!=|<=|>=|<|>|=|\^|~)?\s*v?(?P<version>[0-9][\w.*+!]*)")
_ANY_MINOR = 999  # so that TorchVersion(2, _ANY_MINOR) is the ceiling of `<3`
_NAME_IN_PIP = "|".join(["torch", *COMPANIONS])
_NAME_IN_CONDA = f"pytorch(?:-cpu|-gpu)?|libtorch|{_NAME_IN_PIP}"
# With or without a channel, as in `conda-forge::pytorch`.
CONDA_NAME = re.compile(
    rf"(?:[\w./:-]+::)?(?P<name>{_NAME_IN_CONDA}|python)(?![\w.-])", re.IGNORECASE
)
# With or without extras, as in `torch[opt]`.
_PIP_NAME = re.compile(rf"(?P<name>{_NAME_IN_PIP})(?![\w.-])\s*(?:\[[^\]]*\])?\s*", re.IGNORECASE)
# A wheel or a conda package, as in /torch-2.1.0-cp311-none-any.whl.
_PACKAGE_FILE = re.compile(
    rf"""
    (?:^|[/\\\s]) (?P<name>{_NAME_IN_CONDA})
    - (?P<version>\d+\.\d+) (?P<patch>\.\d+)?
    [^/\\\s]* \.(?:whl|conda|tar\.bz2)
    """,
    re.VERBOSE,
)
# A tag of a repository named pytorch, as in github.com/pytorch/pytorch.git@v2.1.0.
_TAG = re.compile(r"(?P<official>[/:]pytorch)?/pytorch(?:\.git)?@v(?P<version>\d+\.\d+)")
# Among conda's options in brackets, as in `pytorch[version='>=2.1',build=cuda*]`.
_VERSION_OPTION = re.compile(r"""version\s*=\s*(?:["'](?P<quoted>[^"']+)|(?P<bare>[^,\]]+))""")
# The `=` or the space between conda's version and build string, as in `=2.1.0=py3.9_0`.
_BEFORE_BUILD_STRING = re.compile(r"(?<=[\w*])(?:=|\s+(?=[\w*]))")
# What a specifier may have beside its clauses: separators, and `*` or `==*` for any version.
_BESIDE_CLAUSES = re.compile(r"[\s,]*(?:=*\*)?[\s,]*")
# The end of `2.1.*`, `2.x` or `2.1.0+cu118`.
_WILDCARD_OR_BUILD = re.compile(r"(?:\.?\*|\.x)*(?:\+.*)?$")
# The keys with which Poetry and uv limit an entry to some installs.
_CONDITION_KEYS = frozenset({"marker", "markers", "optional", "platform", "python"})


class Constraint(NamedTuple):
    """The versions of torch that one requirement allows. None leaves that end open."""

    text: str  # as messages quote it
    written: str = ""  # as it stands in its file, or empty if it cannot be edited there
    floor: TorchVersion | None = None  # its lower bound
    ceiling: TorchVersion | None = None  # its upper bound
    # The oldest torch that people end up with: the floor, or else the newest below the ceiling.
    lowest: TorchVersion | None = None
    is_read: bool = True  # False if it is about torch, but no versions can be read from it
    # "torch", a companion, or "python". Only for Python are the versions above not torch's.
    package: str = "torch"
    is_conditional: bool = False  # it holds only on some platforms, or in some builds

    def rules_out(self, version: TorchVersion) -> bool:
        """Tell whether `version` is above its upper bound."""
        return self.ceiling is not None and self.ceiling < version


def unread(text: str) -> Constraint:
    """Return the constraint of a requirement that cannot be read, and so may mean any version."""
    return Constraint(text, is_read=False)


def pinned(version: str) -> Constraint:
    """Return the constraint of exactly this torch, which cannot be edited in its file."""
    return _parse_alternatives(f"torch=={version}", version, "torch")._replace(written="")


def from_address(text: str, is_named_torch: bool = False) -> Constraint | None:
    """Read the version from the path or URL of a package. Return None if `text` has none.

    Anyone can call a repository pytorch. So a tag of another than the official one counts only
    with `is_named_torch`, which says that the address is given for the package torch.
    """
    text = unquote(text)
    if file := _PACKAGE_FILE.search(text):
        package = package_named(file["name"])
        if package == "torch":
            return pinned(file["version"])
        version = file["version"] + (file["patch"] or "")
        pin = from_specifier(f"{package}=={version}", version, package)
        return pin._replace(written="") if pin else None
    tag = _TAG.search(text)
    if tag and (tag["official"] or is_named_torch):
        return pinned(tag["version"])
    return None


def from_pip(text: str) -> Constraint | None:
    """Read a requirement such as `torch>=2.1; os_name == "nt"`. None if it limits no torch."""
    name = _PIP_NAME.match(text)
    package = package_named(name["name"]) if name else None
    is_named_torch = package == "torch" or re.search(r"#egg=torch(?![\w.-])", text) is not None
    requirement, _, marker = text.partition(";")
    requirement = requirement.strip()
    constraint = from_address(text, is_named_torch)
    if constraint is None:
        if not (name and package):
            return unread(text) if is_named_torch else None
        # Not `packaging`'s grammar: old pip accepted more, such as `torch>=1.7.*`.
        specifier = requirement[name.end() :].strip("() ")
        constraint = from_specifier(requirement, specifier, package)
        if constraint is None:
            return None
        constraint = constraint._replace(written=requirement)
    return constraint._replace(is_conditional=bool(marker.strip()))


def from_table(entry: object, package: str = "torch") -> Constraint | None:
    """Read the value of a package's key for Poetry, Pipenv, pixi or uv: a version, or a table.

    Return None if it limits nothing, as a table that only picks an index does.
    """
    table = entry if isinstance(entry, dict) else {"version": entry}
    locations = [str(table[key]) for key in ("url", "path", "file", "git") if key in table]
    constraint = None
    if "version" in table:
        version = str(table["version"])
        constraint = from_specifier(f'{package} = "{version}"', version, package)
    elif locations:
        address = locations[0]
        if revisions := [table[key] for key in ("tag", "rev", "ref") if key in table]:
            address += f"@{revisions[0]}"
        constraint = from_address(address, is_named_torch=package == "torch")
        if constraint is None and package == "torch":
            constraint = unread(f"torch @ {address}")
    if constraint is None:
        return None
    return constraint._replace(is_conditional=not _CONDITION_KEYS.isdisjoint(table))


def from_conda(text: str) -> Constraint | None:
    """Read a specification such as `pytorch=2.1=cuda*`. Return None if it limits nothing."""
    name = CONDA_NAME.match(text)
    if not name:
        return from_address(text)
    version_and_build, _, options = text[name.end() :].strip().partition("[")
    if option := _VERSION_OPTION.search(options):
        version = option["quoted"] or option["bare"]
    else:
        version = _BEFORE_BUILD_STRING.split(version_and_build)[0]
    constraint = from_specifier(text, version, package_named(name["name"]))
    return constraint._replace(written=text) if constraint else None


def from_specifier(text: str, alternatives: str, package: str) -> Constraint | None:
    """Read the versions that `package` is required in. Messages will quote `text`.

    Any requirement on torch itself is worth knowing. For another package, return None unless it
    gives a bound.
    """
    constraint = _parse_alternatives(text, alternatives, package)
    if package == "torch" or constraint.floor or constraint.ceiling:
        return constraint._replace(package=package)
    return None


def package_named(name: str) -> str:
    """Return "torch" for any of its names, such as "pytorch-gpu", and else `name` in lower case."""
    name = name.lower()
    if name in COMPANIONS or name == "python":
        return name
    return "torch"


def _parse_alternatives(text: str, alternatives: str, package: str) -> Constraint:
    """Return the range that covers each specifier in `alternatives`. Messages will quote `text`."""
    parts = [_parse_specifier(part, package) for part in re.split(r"\|+", alternatives)]
    if not all(part.is_read for part in parts):
        return unread(text)
    floors = [part.floor for part in parts if part.floor]
    ceilings = [part.ceiling for part in parts if part.ceiling]
    lowests = [part.lowest for part in parts if part.lowest]
    # An end is open as soon as one alternative leaves it open.
    floor = min(floors) if len(floors) == len(parts) else None
    ceiling = max(ceilings) if len(ceilings) == len(parts) else None
    return Constraint(text, alternatives, floor, ceiling, min(lowests, default=None))


def _parse_specifier(specifier: str, package: str) -> Constraint:
    """Return the range that satisfies all the clauses of a `specifier` for `package`."""
    if not _BESIDE_CLAUSES.fullmatch(CLAUSE.sub("", specifier)):
        return unread(specifier)
    floors = []
    ceilings = []
    for operator, version in CLAUSE.findall(specifier):
        try:
            numbers = _release_numbers(version)
        except ValueError:
            return unread(specifier)
        if package in COMPANIONS:
            clause_floor, clause_ceiling = _torch_for_clause(package, operator, numbers)
        else:
            clause_floor = _floor_of_clause(operator, numbers)
            clause_ceiling = _ceiling_of_clause(operator, numbers)
        if clause_floor:
            floors.append(clause_floor)
        if clause_ceiling:
            ceilings.append(clause_ceiling)
    floor = max(floors, default=None)
    ceiling = min(ceilings, default=None)
    lowest = floor
    if ceiling and not floor and ceiling < NEWEST:
        lowest = max((release for release in EVERY if release <= ceiling), default=ANY_TORCH)
    return Constraint(specifier, specifier, floor, ceiling, lowest)


def _torch_for_clause(
    companion: str, operator: str, numbers: tuple[int, ...]
) -> tuple[TorchVersion | None, TorchVersion | None]:
    """Return the oldest and the newest torch that a clause on a companion allows. None is open."""
    rows = pairings(companion)
    floor = None
    pairing = pairing_of(companion, numbers) if _floor_of_clause(operator, numbers) else None
    if pairing:
        floor = pairing.torch

    last_minor = _ceiling_of_clause(operator, numbers)
    if last_minor is None:
        return floor, None
    if operator == "^" and numbers[0] == 0:  # `^0.14` allows no 0.15
        last_minor = TorchVersion(*(*numbers, 0)[:2])
    allowed = [row for row in rows if row.since[:2] <= last_minor]
    if len(numbers) > 2 and operator in ("", "=", "==", "===", "<="):  # it names the patch too
        allowed = [row for row in allowed if row.since <= numbers]
    if allowed and allowed[-1].is_pinned:
        return floor, allowed[-1].torch
    return floor, None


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
