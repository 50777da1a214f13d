"""The half of `--raise-floor` that edits what the project declares."""

from dataclasses import replace
from pathlib import Path

from migrate.core.errors import MigrateError, ProjectFileError
from migrate.core.results import FileError, FileResult, Raise, RunResult
from migrate.core.version import Bound, TorchVersion
from migrate.reports.names import short_path
from migrate.requirements.places import reader_for
from migrate.requirements.raising import raised
from migrate.requirements.target import declared_for
from migrate.run import disk
from migrate.run.request import Request, project_error


def raise_floors(request: Request, result: RunResult) -> None:
    """Edit each statement below the target of a file in `result`, and add the outcome to it."""
    sources = {file.path: at for at, file in enumerate(result.files)}
    for path, (floor, bounds) in sorted(_outdated(request, result).items()):
        source = result.files[sources[path]] if path in sources else None
        reader = reader_for(path, is_source=source is not None and path.name != "setup.py")
        try:
            real = path.resolve()
            old = source.change[1] if source and source.change else disk.read(real)
            new, refusals = raised(old, reader, {bound.statement for bound in bounds}, floor)
            if request.write and new != old:
                disk.replace(real, old, new)
        except (MigrateError, ValueError) as error:
            result.add(FileError(short_path(path), str(error)))
            continue
        result.raises += (Raise(bound, floor, refusals.get(bound.statement)) for bound in bounds)
        if new != old and source:
            original = source.change[0] if source.change else old
            result.files[sources[path]] = replace(source, change=(original, new))
        elif new != old:
            result.add(FileResult(short_path(path), real, change=(old, new), is_declaration=True))


def _outdated(request: Request, result: RunResult) -> dict[Path, tuple[TorchVersion, list[Bound]]]:
    """By file. One that several targets outgrow is raised to the lowest of them."""
    found: dict[Path, dict[Bound, TorchVersion]] = {}
    for file in (file for file in result.files if file.is_source):
        try:
            chosen = request.settings(file.path.parent).chosen
            # A file that needed no parser has not had its declarations read.
            declared = file.declared or declared_for(request.project, file.path.parent, chosen)
        except ProjectFileError as error:
            result.add(project_error(error))
            continue
        for bound in declared.outdated:
            if bound.path and chosen.floor:
                floors = found.setdefault(bound.path, {})
                floors[bound] = min(floors.get(bound, chosen.floor.version), chosen.floor.version)
    return {path: (min(floors.values()), list(floors)) for path, floors in found.items()}
