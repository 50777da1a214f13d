"""Requirements as pip takes them: in a list, in a file, and on a command line."""

import re
import shlex
from collections.abc import Iterable
from itertools import pairwise

from migrate.core.errors import MigrateError
from migrate.requirements.constraints import from_conda, from_pip, from_specifier
from migrate.requirements.statements import Include, Reading, Role, Statement

_START_OF_COMMENT = re.compile(r"(?:^|\s)#")
_START_OF_OPTIONS = re.compile(r"\s--?[a-z]")  # as in `torch==2.1 --hash=sha256:...`
_INCLUDE = re.compile(
    r"""(?:-r|--requirement|(?P<constraints>-c|--constraint))[\s=]*["']?(?P<name>[^\s"']+)"""
)
_INSTALL_COMMAND = re.compile(
    r"""
    (?: ^ | && | ; | \|\| ) [ \t]* [%!]? [ \t]*        # at the start of a command
    (?: (?: sudo | uv | then | else | do | \w+=\S* | -\S+ | [^\s-]\S*[ \t]+-m ) [ \t]+ ){0,6}
    (?: [^\s#]*/ )?                                    # as in /opt/conda/bin/pip
    (?: pip[\d.]* | (?P<conda> conda|mamba|micromamba ) )
    (?: [ \t]+ -\S+ )*                                 # options before the subcommand
    [ \t]+ (?: install | create ) (?= [ \t] (?P<arguments>.*) )
    """,
    re.VERBOSE | re.MULTILINE,
)
_END_OF_COMMAND = ("&&", "||", ";", "|", "&")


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


def read_python_version(text: str) -> Reading:
    """Read a .python-version, with which uv and pyenv choose the Python of an environment."""
    if version := re.match(r"\s*(\d+\.\d+)[\d.]*", text):
        constraint = from_specifier(f"Python {version[0].strip()}", version[1], "python")
        if constraint:
            yield Statement(constraint, Role.ENVIRONMENT)


def read_notebook(text: str) -> Reading:
    """Read what a notebook's `%pip install`, `!pip install` and `conda install` lines ask for."""
    from migrate.core.notebook import Notebook

    try:
        code = Notebook(text.encode()).code.decode()
    except MigrateError as error:
        raise ValueError(str(error)) from None
    return read_install_commands(code.replace("\N{NO-BREAK SPACE}", " "))


def read_install_commands(script: str) -> Reading:
    """Read what each `pip install` and `conda install` in the lines of a shell asks for."""
    for line in script.replace("\\\n", " ").split("\n"):
        if "install" not in line and "create" not in line:
            continue
        if line.lstrip().startswith("#"):
            continue
        for command in _INSTALL_COMMAND.finditer(line):
            arguments = _split_arguments(command["arguments"])
            if command["conda"]:
                yield from _read_conda_arguments(arguments)
            else:
                yield from _read_pip_arguments(arguments)


def _split_arguments(text: str) -> list[str]:
    """Split like a shell, as far as the command's end. Unlike a shell, keep `a>=1` as one word."""
    words = shlex.shlex(text, posix=True, punctuation_chars=";&|")
    words.whitespace_split = True
    arguments = []
    try:
        for word in words:
            if word in _END_OF_COMMAND:
                break
            arguments.append(word)
    except ValueError:  # an open quote, which the shell would refuse too
        return []
    return arguments


def _read_conda_arguments(arguments: list[str]) -> Reading:
    for previous, argument in pairwise(["", *arguments]):
        if previous in ("-c", "--channel", "-n", "--name"):  # as in `-c pytorch`
            continue
        if constraint := from_conda(argument):
            yield Statement(constraint, Role.ENVIRONMENT)


def _read_pip_arguments(arguments: list[str]) -> Reading:
    for previous, argument in pairwise(["", *arguments]):
        if previous in ("-r", "--requirement", "-c", "--constraint"):
            yield Include(argument, Role.ENVIRONMENT, may_be_absent=True)
        elif include := _INCLUDE.match(argument):  # as in `--requirement=base.txt`
            yield Include(include["name"], Role.ENVIRONMENT, may_be_absent=True)
        elif constraint := from_pip(argument):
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
