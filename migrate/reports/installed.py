"""The report of `migrate range --installed`: one line for each package, the worst first.

The "goal" is the release that the user asks about, which by default is the newest.
"""

import json

from click import style

from migrate.core.importability import Importability, Obstacle
from migrate.core.version import TorchVersion
from migrate.releases.sets import EVERY, Releases
from migrate.reports.release_range import describe_releases
from migrate.reports.wording import counted, escape_github_commands, join_lines, printable

JSON_VERSION = 1
_CAVEAT = "Only the source that `import` runs was read. For the rest of one: migrate range FOLDER"


def as_text(packages: list[Importability], goal: TorchVersion) -> str:
    if not packages:
        return "No installed package needs torch.\n"
    labels = {package.name: f"{package.name} {package.version}" for package in packages}
    width = max(len(label) for label in labels.values())
    lines = []
    for package in _worst_first(packages, goal):
        lines.append(printable(f"{labels[package.name]:{width}}  {_describe(package, goal)}"))

    failing_count = sum(goal in package.obstacles for package in packages)
    total = counted(len(packages), "package")
    summary = (
        f"Of {total} that need torch, {failing_count or 'none'} will fail to import on {goal}."
    )
    if len(packages) == 1:
        summary = summary.replace("that need", "that needs")
    lines += [style(summary, bold=True), _CAVEAT]
    return escape_github_commands(join_lines(lines))


def as_json(packages: list[Importability], goal: TorchVersion) -> str:
    entries = []
    for package in _worst_first(packages, goal):
        failure = None
        if obstacle := package.obstacles.get(goal):
            path = obstacle.path.as_posix()
            failure = {"name": obstacle.what, "path": path, "line": obstacle.line or None}
        entry = {
            "name": package.name,
            "version": package.version,
            "importable": [str(release) for release in sorted(_importable(package))],
            "failure": failure,
            "requirement": package.requirement or None,
            "requirement_allows": goal not in package.refused,
            "editable": package.editable_source or None,
        }
        entries.append(entry)
    document = {"version": JSON_VERSION, "torch": str(goal), "packages": entries}
    return json.dumps(document, indent=2) + "\n"


def _importable(package: Importability) -> Releases:
    return EVERY - package.obstacles.keys()


def _worst_first(packages: list[Importability], goal: TorchVersion) -> list[Importability]:
    """Put first those that fail on the goal, and among them the longest failing."""

    def rank(package: Importability) -> tuple[object, ...]:
        newest = max(_importable(package), default=TorchVersion(0, 0))
        return goal not in package.obstacles, goal not in package.refused, newest, package.name

    return sorted(packages, key=rank)


def _describe(package: Importability, goal: TorchVersion) -> str:
    """Say on which releases a package imports, and what stands in its way on `goal`."""
    if package.editable_source:
        return f"is editable, and was not read; its source is in {package.editable_source}"
    importable = _importable(package)
    text = "imports on no release"
    if importable:
        text = f"imports on {describe_releases(importable)}"
    if obstacle := package.obstacles.get(goal):
        return f"{text}; on {goal} it fails at {_describe_obstacle(obstacle)}"
    if goal in package.refused:
        return f"{text}, but requires {package.requirement}"
    return text


def _describe_obstacle(obstacle: Obstacle) -> str:
    place = obstacle.path.as_posix()
    if obstacle.line:
        place += f":{obstacle.line}"
    return f"{obstacle.what}, in {place}"
