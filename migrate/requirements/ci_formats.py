"""The releases that a project tests on: in tox.ini, its CI and its own scripts.

No such file is needed to use the project. So what cannot be read in one is passed over.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from migrate.requirements.docker_formats import from_image
from migrate.requirements.libtorch_formats import read_archives
from migrate.requirements.pip_formats import read_install_commands, read_requirements
from migrate.requirements.statements import Include, Reading, Role, Statement

# A key, and the environments that a line is for, as in `deps = py39-old: torch<2`.
_TOX_FACTORS = re.compile(r"^(?:(?:deps|commands\w*)\s*=\s*)?(?:[\w{}!,. -]+:\s+)?")
# `${{ matrix.torch }}` or `$TORCH`. Only the last part of a dotted name counts.
_VARIABLE = re.compile(r"\$\{\{\s*(?:[\w-]+\.)*([\w-]+)\s*\}\}|\$\{?(\w+)\}?")
_MOST_VALUES = 50  # of one variable
_VERSION = re.compile(r"[\w=<>~]{0,20}\d+\.\d+[\w.+*]{0,20}")  # as in `2.1.0` or `torch==2.1.*`


def read_tox_ini(text: str) -> Reading:
    """Read each line that is a requirement, whichever environments it is for."""
    lines = [_TOX_FACTORS.sub("", line.strip(), count=1) for line in text.split("\n")]
    yield from _about_torch(read_requirements(lines, Role.ENVIRONMENT))
    yield from _about_torch(read_install_commands("\n".join(lines)))


def read_shell_script(text: str) -> Reading:
    """Read what the commands of a shell's script, or of a Makefile, install or download."""
    yield from _about_torch(read_install_commands(text))
    for line in text.split("\n"):
        yield from read_archives(line.partition("#")[0])


def read_workflow(text: str) -> Reading:
    """Read the images of GitHub's or GitLab's jobs, and what their steps install.

    A variable stands for each version that a matrix or an `env` gives it.
    """
    import yaml

    try:
        document = yaml.load(text, yaml.BaseLoader)  # which keeps 1.10 from becoming 1.1
    except (yaml.YAMLError, ValueError, RecursionError):
        return
    texts_by_key = _texts_by_key(document)
    for image in texts_by_key["image"] + texts_by_key["container"]:
        if constraint := from_image(image):
            yield from _about_torch([Statement(constraint, Role.ENVIRONMENT)])
    for script in texts_by_key["run"] + texts_by_key["script"] + texts_by_key["before_script"]:
        for line in script.replace("\\\n", " ").split("\n"):
            if "torch" not in line.lower():
                continue
            for command in _with_versions(line, texts_by_key):
                yield from _about_torch(read_install_commands(command))
                yield from read_archives(command)


def _texts_by_key(document: object) -> dict[str, list[str]]:
    """Return the texts under each key, at any depth. An alias is followed only once."""
    texts: dict[str, list[str]] = defaultdict(list)
    pending = [("", document)]
    seen = set()
    while pending:
        key, value = pending.pop()
        if isinstance(value, str):
            texts[key].append(value)
        elif id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, dict):
                pending.extend(value.items())
            elif isinstance(value, list):
                pending.extend((key, item) for item in value)
    return texts


def _with_versions(line: str, texts_by_key: dict[str, list[str]]) -> Iterator[str]:
    """Yield a line as it is, and then with each version in the place of each of its variables."""
    yield line
    for variable in list(_VARIABLE.finditer(line))[:_MOST_VALUES]:
        for value in texts_by_key.get(variable[1] or variable[2], [])[:_MOST_VALUES]:
            if _VERSION.fullmatch(value):
                yield line[: variable.start()] + value + line[variable.end() :]


def _about_torch(items: Iterable[Statement | Include]) -> Reading:
    """Keep the statements that give a version of torch, as those of a file that is not edited."""
    for item in items:
        if isinstance(item, Include) or item.constraint.package == "python":
            continue
        if item.constraint.lowest:
            yield item._replace(constraint=item.constraint._replace(written=""))
