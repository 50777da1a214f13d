"""Requirements as pip takes them: in a list, in a file, and on a notebook's command line."""

import re
import shlex
from collections.abc import Iterable, Iterator

from migrate.core.errors import MigrateError
from migrate.requirements.constraints import from_conda, from_pip
from migrate.requirements.statements import Include, Reading, Role, Statement

_START_OF_COMMENT = re.compile(r"(?:^|\s)#")
_START_OF_OPTIONS = re.compile(r"\s--?[a-z]")  # as in `torch==2.1 --hash=sha256:...`
_INCLUDE = re.compile(
    r"""(?:-r|--requirement|(?P<constraints>-c|--constraint))[\s=]*["']?(?P<name>[^\s"']+)"""
)
_INSTALL_COMMAND = re.compile(
    r"""
    ^[ \t]* [%!]? [ \t]*
    (?: \S+[ ]-m[ ] | uv[ ] )?                        # `python -m pip` or `uv pip`
    (?: pip3? | (?P<conda> conda|mamba|micromamba ) )
    (?: [ ]-\S+ )*                                    # options before the subcommand
    [ ]install[ ] (?P<arguments>.*)
    """,
    re.VERBOSE | re.MULTILINE,
)


def read_requirements(lines: Iterable[str], role: Role) -> Reading:
    """Read a list of requirements, each written as a line of a requirements file would be."""
    for line in lines:
        if item := _read_line(line, role):
            yield item


def read_requirements_file(text: str, role: Role = Role.ENVIRONMENT) -> Reading:
    """Read a requirements.txt. People also keep conda's exports there, so its syntax counts too."""
    for line in text.replace("\\\n", " ").split("\n"):
        item = _read_line(line, role)
        is_unread = isinstance(item, Statement) and not item.constraint.is_read
        if item is None or is_unread:
            exported = from_conda(line.partition("#")[0].strip())
            if exported and exported.lowest:
                item = Statement(exported, role)
        if item:
            yield item


def read_notebook(text: str) -> Iterator[Statement]:
    """Read what a notebook's `%pip install`, `!pip install` and `conda install` lines ask for."""
    from migrate.core.notebook import Notebook

    try:
        code = Notebook(text.encode()).code.decode()
    except MigrateError as error:
        raise ValueError(str(error)) from None
    code = code.replace("\\\n", " ").replace("\N{NO-BREAK SPACE}", " ")
    for command in _INSTALL_COMMAND.finditer(code):
        try:
            arguments = shlex.split(command["arguments"], comments=True)
        except ValueError:  # an open quote, which the shell would refuse too
            continue
        read_argument = from_conda if command["conda"] else from_pip
        for argument in arguments:
            if constraint := read_argument(argument):
                yield Statement(constraint, Role.ENVIRONMENT)


def _read_line(line: str, role: Role) -> Statement | Include | None:
    """Read one line in pip's syntax. Return None if it names neither torch nor another file."""
    line = _START_OF_COMMENT.split(line, maxsplit=1)[0].strip()
    if include := _INCLUDE.match(line):
        if include["constraints"] and role is Role.RUNTIME:
            return Include(include["name"], Role.ENVIRONMENT)  # no package passes those on
        return Include(include["name"], role)
    requirement = _START_OF_OPTIONS.split(line, maxsplit=1)[0].strip()
    if constraint := from_pip(requirement):
        return Statement(constraint, role)
    return None
