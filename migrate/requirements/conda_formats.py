"""conda's environment files, and the recipes from which it builds packages."""

import re

from migrate.requirements.constraints import from_conda
from migrate.requirements.pip_formats import read_requirements
from migrate.requirements.statements import Reading, Role, Statement

_JINJA_SET = re.compile(r"""\{%-?\s*set\s+(?P<name>\w+)\s*=\s*["'](?P<value>[^"'\n]{0,100})["']""")
_JINJA_VARIABLE = re.compile(r"\$?\{\{\s*(?P<name>\w+)\s*\}\}")
_RUN_KEY = re.compile(r"(?P<indent>[ \t]*)run:\s*(?:#.*)?")
# Such as `- pytorch >=1.8  # [linux]`. In rattler-build's recipes, `then:` follows a condition.
_RECIPE_ITEM = re.compile(r"\s*(?:-|(?P<then>then:|else:))\s+(?P<package>[^#]*)(?P<comment>#.*)?")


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


def read_recipe(text: str) -> Reading:
    """Read the `run:` requirements of a meta.yaml or recipe.yaml.

    A recipe is a Jinja template, and no YAML until it is rendered. So it is read line by line.
    """
    values = {setting["name"]: setting["value"] for setting in _JINJA_SET.finditer(text)}
    text = _JINJA_VARIABLE.sub(lambda variable: values.get(variable["name"], variable[0]), text)
    for line in _lines_under_run(text):
        item = _RECIPE_ITEM.fullmatch(line)
        constraint = from_conda(item["package"].strip().strip("\"'")) if item else None
        if item is None or constraint is None:
            continue
        if item["then"] or "[" in (item["comment"] or ""):
            constraint = constraint._replace(is_conditional=True)
        # A version that the template leaves open is filled in for each build, and limits none.
        if constraint.is_read or "{{" not in line:
            yield Statement(constraint, Role.ENVIRONMENT)


def _lines_under_run(text: str) -> list[str]:
    """Return the lines of each block that a `run:` key starts."""
    lines = []
    key_indent = None
    for line in text.split("\n"):
        code = line.lstrip()
        indent = len(line) - len(code)
        if code.startswith("-"):  # a list's items may stand level with their key
            indent += 1
        if key := _RUN_KEY.fullmatch(line):
            key_indent = len(key["indent"])
        elif key_indent is None or not code or code.startswith(("#", "{%")):
            continue
        elif indent > key_indent:
            lines.append(line)
        else:
            key_indent = None
    return lines


def _list_under(mapping: object, key: str) -> list[object]:
    """Return `mapping[key]` if that is there and is a list, and else an empty list."""
    if not isinstance(mapping, dict):
        return []
    value = mapping.get(key)
    return value if isinstance(value, list) else []


def invalid_yaml(error: Exception) -> ValueError:
    """Return the error that a reader raises, with PyYAML's message put on one line."""
    return ValueError(f"invalid YAML: {' '.join(str(error).split())}")
