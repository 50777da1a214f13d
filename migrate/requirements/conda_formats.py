"""conda's environment files."""

from migrate.requirements.constraints import from_conda
from migrate.requirements.pip_formats import read_requirements
from migrate.requirements.statements import Reading, Role, Statement


def read_environment(text: str) -> Reading:
    """Read an environment.yml: its conda packages, and those under `pip:`."""
    import yaml

    try:
        document = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise invalid_yaml(error) from None
    for entry in _list_under(document, "dependencies"):
        if isinstance(entry, str):
            if constraint := from_conda(entry.strip()):
                yield Statement(constraint, Role.ENVIRONMENT)
        else:
            lines = [line for line in _list_under(entry, "pip") if isinstance(line, str)]
            yield from read_requirements(lines, Role.ENVIRONMENT)


def _list_under(mapping: object, key: str) -> list[object]:
    """Return `mapping[key]` if that is there and is a list, and else an empty list."""
    if not isinstance(mapping, dict):
        return []
    value = mapping.get(key)
    return value if isinstance(value, list) else []


def invalid_yaml(error: Exception) -> ValueError:
    """Return the error that a reader raises, with PyYAML's message put on one line."""
    return ValueError(f"invalid YAML: {' '.join(str(error).split())}")
