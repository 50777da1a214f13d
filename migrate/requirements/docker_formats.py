"""Dockerfiles: the image that one starts from, and the packages that it installs."""

import json
import re
import shlex
from collections.abc import Iterator

from migrate.requirements.constraints import Constraint, from_specifier, pinned, unread
from migrate.requirements.libtorch_formats import read_archives
from migrate.requirements.pip_formats import read_install_commands
from migrate.requirements.statements import Reading, Role, Statement

_COMMENT_LINE = re.compile(r"^[ \t]*#.*\n", re.MULTILINE)
_CONTINUATION = re.compile(r"\\[ \t]*\n")
# `$NAME`, `${NAME}` or `${NAME:-default}`.
_VARIABLE = re.compile(r"\$(?:(?P<bare>\w+)|\{(?P<braced>\w+)(?::?-(?P<default>[^}$]*))?\})")
_MOST_CHARACTERS_IN_A_VALUE = 1000  # or values that repeat each other could double on every line
_RUN_OPTIONS = re.compile(r"(?:--\S+\s+)*")  # such as --mount=type=cache
_IMAGE = re.compile(r"(?:\S*/)?(?P<name>[^/:@]+)(?::(?P<tag>[^@]+))?(?:@.*)?")
_TORCH_IMAGES = ("pytorch", "pytorch-training", "pytorch-inference")
# In a tag such as `rocm6.1_py3.10_pytorch_release_2.1.2` or `cuda-py3.9-torch1.12`.
_AFTER_THE_WORD = re.compile(r"torch[_-]?(?:release[_-])?(?P<version>[12]\.\d+)")
_AT_THE_START = re.compile(r"v?(?P<version>[0-9]\.\d+)")  # of a tag such as `2.1.0-cuda12.1`


def read_dockerfile(text: str) -> Reading:
    """Read each `FROM` and `RUN`, with the defaults of `ARG` and the values of `ENV` filled in."""
    variables: dict[str, str] = {}
    for line in _CONTINUATION.sub(" ", _COMMENT_LINE.sub("", text)).split("\n"):
        line = _expand(line, variables).strip()
        yield from read_archives(line)
        first_word, rest = re.split(r"\s+|$", line, maxsplit=1)
        match first_word.upper():
            case "ARG" | "ENV":
                variables.update(_assignments(rest))
            case "FROM":
                words = [word for word in rest.split() if not word.startswith("--")]
                constraint = from_image(words[0]) if words else None
                if constraint:
                    yield Statement(constraint, Role.ENVIRONMENT)
            case "RUN":
                yield from read_install_commands(_as_shell_command(rest))
            case _:  # it may be a line of a here-document
                yield from read_install_commands(line)


def _expand(line: str, variables: dict[str, str]) -> str:
    """Put in the value of each variable that has one, and leave the others as they are written."""

    def value_of(variable: re.Match[str]) -> str:
        name = variable["bare"] or variable["braced"]
        return variables.get(name) or variable["default"] or variable[0]

    return _VARIABLE.sub(value_of, line)


def _assignments(arguments: str) -> Iterator[tuple[str, str]]:
    """Yield the names and values in `A=1 B="2"`, or in the older form `A 1`."""
    try:
        words = shlex.split(arguments)
    except ValueError:
        return
    if len(words) > 1 and "=" not in words[0]:
        words = [f"{words[0]}={' '.join(words[1:])}"]
    for word in words:
        name, _, value = word.partition("=")
        if 0 < len(value) <= _MOST_CHARACTERS_IN_A_VALUE:
            yield name, value


def _as_shell_command(arguments: str) -> str:
    """Return the command of a `RUN`, which may also be written as a list in JSON."""
    command = _RUN_OPTIONS.sub("", arguments, count=1)
    if not command.startswith("["):
        return command
    try:
        words = [str(word) for word in json.loads(command)]
    except (ValueError, RecursionError):  # then it is the shell's `[`
        return command
    if "-c" in words and words[0].endswith("sh"):
        return words[-1]
    return shlex.join(words)


def from_image(image: str) -> Constraint | None:
    """Read the torch, or else the Python, that an image's name promises. None if it names neither.

    NVIDIA's tags are dates, and its builds lie between two releases, so those count as unread.
    """
    parts = _IMAGE.fullmatch(image.strip("\"'").lower())
    if parts is None or parts["tag"] in (None, "latest"):
        return None
    text = f"FROM {image}"
    version = _AFTER_THE_WORD.search(parts["tag"])
    if version is None and parts["name"] in _TORCH_IMAGES and "torch" not in parts["tag"]:
        version = _AT_THE_START.match(parts["tag"])
    if version:
        return pinned(version["version"])._replace(text=text)
    if parts["name"] in _TORCH_IMAGES:
        return unread(text)
    python = _AT_THE_START.match(parts["tag"])
    if python and parts["name"] == "python":
        return from_specifier(text, python["version"], "python")
    return None
