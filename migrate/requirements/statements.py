"""What the readers of all formats have in common.

A reader takes a file's text, and yields its statements about torch and the files that it includes.
It raises ValueError, with a message for the user, if the text is not in its format.
"""

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from migrate.requirements.constraints import Constraint

# Whole words in a name such as "requirements-docs.txt" or "dev_gpu".
_DOCS_WORD = re.compile(r"(?<![a-z])(?:docs?|documentation|rtd|readthedocs|sphinx)(?![a-z])")
_OPTIONAL_WORD = re.compile(
    r"(?<![a-z])(?:dev|devel|develop|development|devcontainer|tests?|testing|lint|ci|optional"
    r"|extras?)(?![a-z])"
)


class Role(Enum):
    """Whom a statement applies to."""

    RUNTIME = auto()  # whoever installs the package, or runs the script
    ASSERTED = auto()  # whoever runs setup.py, which tests torch's version
    ENVIRONMENT = auto()  # whoever sets the project up as its files say
    LOCK = auto()  # the same, but a tool wrote the statement
    OPTIONAL = auto()  # those who ask for an extra, or work on the project
    DOCS = auto()  # those who build its documentation
    LINK = auto()  # nobody for certain: it is in `dependency_links`, which pip now ignores

    def narrowed_by(self, name: str) -> "Role":
        """Return DOCS or OPTIONAL if the name of a file or group says so, and else this role."""
        if self is Role.DOCS or _DOCS_WORD.search(name.lower()):
            return Role.DOCS
        if _OPTIONAL_WORD.search(name.lower()):
            return Role.OPTIONAL
        return self


# By the option of setuptools, be it in setup.py or setup.cfg.
ROLES_OF_SETUP_OPTIONS = {
    "install_requires": Role.RUNTIME,
    "setup_requires": Role.ENVIRONMENT,
    "extras_require": Role.OPTIONAL,
    "tests_require": Role.OPTIONAL,
    "dependency_links": Role.LINK,
}


class Statement(NamedTuple):
    """One requirement on torch, and whom it applies to."""

    constraint: Constraint
    role: Role


class Include(NamedTuple):
    """A requirements file that the text names, and the role of the statements in it."""

    name: str
    role: Role
    may_be_absent: bool = False  # the name may be that of a file in a container, or in a clone


Reading = Iterator[Statement | Include]
Reader = Callable[[str], Reading]
