"""What `migrate range --installed` finds out about one installed package."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from migrate.core.version import TorchVersion


class Obstacle(NamedTuple):
    """The first thing that fails when a package is imported."""

    what: str  # a name that torch lacks, or words such as "a check of torch's version"
    path: Path  # from the folder of packages; it may be a file of a dependency
    line: int = 0  # or 0 if it concerns the whole file


class Importability(NamedTuple):
    name: str
    version: str
    obstacles: Mapping[TorchVersion, Obstacle]  # for each release on which the import fails
    requirement: str = ""  # on torch, as the package declares it
    refused: frozenset[TorchVersion] = frozenset()  # the releases which that rules out
    editable_source: str = ""  # where its code is, if that is elsewhere and so was not read
