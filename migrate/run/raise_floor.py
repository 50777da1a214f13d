"""The half of `--raise-floor` that edits the project's requirements. A rule does the other half.

The floor is the oldest supported torch, and a bound is a statement of it, such as `torch>=2.0`.
"""

from dataclasses import replace
from pathlib import Path

from migrate.core.errors import MigrateError, ProjectFileError
from migrate.core.results import FileError, FileResult, Raise, RunResult
from migrate.core.version import Bound, TorchVersion
from migrate.reports.wording import short_path
from migrate.requirements.declarations import reader_for
from migrate.requirements.raising import raise_floor, version_needed
from migrate.requirements.target import declared_for
from migrate.run.files import disk
from migrate.run.request import Request, project_error


def raise_floors(request: Request, result: RunResult) -> None:
    """Raise each bound that is below the target of a file in `result`, and record that in it."""
    # A bound can be in a source, such as setup.py, which the run may have changed already.
    index_by_path = {file.path: index for index, file in enumerate(result.files)}
    for path, targets in sorted(_bounds_below_target(request, result).items()):
        try:
            _raise_in_file(request, result, path, targets, index_by_path.get(path))
        except (MigrateError, ValueError) as error:
            result.add(FileError(short_path(path), str(error)))


def _raise_in_file(
    request: Request,
    result: RunResult,
    path: Path,
    targets: dict[Bound, TorchVersion],
    source_index: int | None,
) -> None:
    """Raise one file's bounds to the lowest of their `targets`, and record that in `result`.

    `source_index` is the file's place in `result.files`, or None if the run has not read it.
    """
    source = None if source_index is None else result.files[source_index]
    real_path = path.resolve()
    if source and source.change:
        original, old = source.change
        on_disk = old
    else:
        original = old = request.read(real_path)
        on_disk = request.written.get(real_path, old)

    floor = min(targets.values())
    reader = reader_for(path, is_source=source is not None and path.name != "setup.py")
    statements = {bound.statement for bound in targets}
    # Whoever names the newest torch too has overruled the declared one.
    may_lift_ceiling = request.settings(path.parent).chosen.ceiling is not None
    new, refusals = raise_floor(old, reader, statements, floor, may_lift_ceiling)
    if request.write and new != old:
        disk.replace(real_path, on_disk, new)

    for bound in targets:
        version = version_needed(bound.package, floor)
        result.raises.append(Raise(bound, version, refusals.get(bound.statement)))
    if new == old:
        return
    if source_index is None:
        result.add(FileResult(short_path(path), real_path, change=(old, new), is_declaration=True))
    else:
        result.files[source_index] = replace(result.files[source_index], change=(original, new))


def _bounds_below_target(
    request: Request, result: RunResult
) -> dict[Path, dict[Bound, TorchVersion]]:
    """Return the bounds to raise, by the file that states them, each with its target.

    A bound that governs sources with different targets gets the lowest. If a project's file cannot
    be read, the error is added to `result`.
    """
    targets_by_path: dict[Path, dict[Bound, TorchVersion]] = {}
    for file in result.files:
        if not file.is_source:
            continue
        folder = file.path.parent
        try:
            chosen = request.settings(folder).chosen
            # A file that needed no parser has not had its declarations read.
            declared = file.declared or declared_for(request.project, folder, chosen)
        except ProjectFileError as error:
            result.add(project_error(error))
            continue
        for bound in (*declared.outdated, *declared.in_the_way):
            if bound.path and chosen.floor:
                targets = targets_by_path.setdefault(bound.path, {})
                if bound not in targets or chosen.floor.version < targets[bound]:
                    targets[bound] = chosen.floor.version
    return targets_by_path
