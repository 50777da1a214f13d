"""conda's environment files."""

from migrate.requirements.constraints import from_conda
from migrate.requirements.pip_formats import in_lines
from migrate.requirements.statements import Reading, Role, Statement


def environment(text: str) -> Reading:
    import yaml

    try:
        document = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise ValueError(f"invalid YAML: {' '.join(str(error).split())}") from None
    dependencies = document.get("dependencies") if isinstance(document, dict) else None
    for entry in dependencies if isinstance(dependencies, list) else ():
        if isinstance(entry, dict) and isinstance(pip := entry.get("pip"), list):
            yield from in_lines((line for line in pip if isinstance(line, str)), Role.ENVIRONMENT)
        elif isinstance(entry, str) and (constraint := from_conda(entry.strip())):
            yield Statement(constraint, Role.ENVIRONMENT)
