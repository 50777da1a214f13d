"""Requirements in setup.cfg, and in setup.py, which is read and never run."""

import re

from migrate.requirements.constraints import from_specifier
from migrate.requirements.pip_formats import read_requirements
from migrate.requirements.statements import (
    ROLES_OF_SETUP_OPTIONS,
    Include,
    Reading,
    Role,
    Statement,
)

# A setup.py without one of these has nothing to say, and is not parsed.
_WORTH_PARSING = re.compile(r"(?i)torch|python_requires|open\s*\(|read")


def read_setup_cfg(text: str) -> Reading:
    """Read the options and the extras of a setup.cfg."""
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except AttributeError:  # configparser has no error of its own for this
        raise ValueError("invalid: an indented line follows a key without =") from None
    except configparser.Error as error:
        raise ValueError(f"invalid: {error.message.splitlines()[0].rstrip('.')}") from None
    if parser.has_section("options"):
        for option, value in parser.items("options"):
            name = option.replace("-", "_")
            if role := ROLES_OF_SETUP_OPTIONS.get(name):
                yield from _read_cfg_value(value, role)
            elif name == "python_requires" and value:
                python = from_specifier(f"{option} = {value}", value, "python")
                if python:
                    yield Statement(python, Role.RUNTIME)
    if parser.has_section("options.extras_require"):
        for extra, value in parser.items("options.extras_require"):
            yield from _read_cfg_value(value, Role.OPTIONAL.narrowed_by(extra))


def _read_cfg_value(value: str | None, role: Role) -> Reading:
    """Read a value of setup.cfg: a list of requirements, or `file:` and a list of files."""
    if not value:
        return
    if value.startswith("file:"):
        for name in value.removeprefix("file:").split(","):
            yield Include(name.strip(), role)
    else:
        yield from read_requirements(re.split(r"[\n;]", value), role)


def read_setup_py(text: str) -> Reading:
    if _WORTH_PARSING.search(text):
        from migrate.requirements.setup_script import read_script  # which loads the Python model

        yield from read_script(text)
