"""What the reader of a format yields. It takes a file's text, and raises ValueError on bad text."""

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from migrate.requirements.constraints import Constraint

_DOCS = re.compile(r"(?<![a-z])(?:docs?|documentation|rtd|readthedocs|sphinx)(?![a-z])")
_OPTIONAL = re.compile(
    r"(?<![a-z])(?:dev|devel|develop|development|tests?|testing|lint|ci|optional|extras?)(?![a-z])"
)


class Role(Enum):
    """Whom a statement binds."""

    RUNTIME = auto()  # whoever installs the package, or runs the script
    ASSERTED = auto()  # whoever runs setup.py
    ENVIRONMENT = auto()  # whoever sets the project up as it says
    LOCK = auto()  # the same, but a tool wrote it
    OPTIONAL = auto()  # those who ask for an extra, or work on the project
    DOCS = auto()

    def narrowed_by(self, name: str) -> "Role":
        """This role, or a lesser one if the name of the file or group says so."""
        if self is Role.DOCS or _DOCS.search(name.lower()):
            return Role.DOCS
        return Role.OPTIONAL if _OPTIONAL.search(name.lower()) else self


class Statement(NamedTuple):
    constraint: Constraint
    role: Role


class Include(NamedTuple):
    """A requirements file that the text names."""

    name: str
    role: Role


Reading = Iterator[Statement | Include]
Reader = Callable[[str], Reading]
