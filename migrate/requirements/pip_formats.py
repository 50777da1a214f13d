"""Requirements as pip takes them: in a list, in a file, and on a notebook's command line."""

import re
import shlex
from collections.abc import Iterable, Iterator

from migrate.core.errors import MigrateError
from migrate.requirements.constraints import from_conda, from_pip
from migrate.requirements.statements import Include, Reading, Role, Statement

_INCLUDE = re.compile(r"""(?:(-r|--requirement)|-c|--constraint)[\s=]*["']?([^\s"']+)""")
_INSTALL = re.compile(
    r"^[ \t]*[%!]?[ \t]*(?:\S+ -m |uv )?(?:pip3?|(conda|mamba|micromamba))(?: -\S+)* install (.*)",
    re.MULTILINE,
)


def in_lines(lines: Iterable[str], role: Role) -> Reading:
    """The lines of a requirements file, or the items of a list of requirements."""
    for line in lines:
        line = re.split(r"(?:^|\s)#", line, maxsplit=1)[0].strip()
        if nested := _INCLUDE.match(line):
            is_constraint = not nested[1] and role is Role.RUNTIME
            yield Include(nested[2], Role.ENVIRONMENT if is_constraint else role)
        elif constraint := from_pip(re.split(r"\s--?[a-z]", line, maxsplit=1)[0].strip()):
            yield Statement(constraint, role)


def requirements_file(text: str, role: Role = Role.ENVIRONMENT) -> Reading:
    """People also keep conda's exports under this name, so a line in its syntax counts."""
    for line in text.replace("\\\n", " ").split("\n"):
        found = next(in_lines([line], role), None)
        if not found or (isinstance(found, Statement) and not found.constraint.is_read):
            exported = from_conda(line.partition("#")[0].strip())
            found = Statement(exported, role) if exported and exported.lowest else found
        if found:
            yield found


def notebook(text: str) -> Iterator[Statement]:
    """What `%pip install`, `!pip install` and conda's forms of them ask for."""
    from migrate.core.notebook import Notebook

    try:
        code = Notebook(text.encode()).code.decode().replace("\\\n", " ")
    except MigrateError as error:
        raise ValueError(str(error)) from None
    for is_conda, arguments in _INSTALL.findall(code.replace("\N{NO-BREAK SPACE}", " ")):
        try:
            words = shlex.split(arguments, comments=True)
        except ValueError:  # an open quote, which the shell would refuse too
            continue
        for constraint in filter(None, map(from_conda if is_conda else from_pip, words)):
            yield Statement(constraint, Role.ENVIRONMENT)
