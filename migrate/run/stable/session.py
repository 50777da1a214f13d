"""One run of `migrate stable`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from migrate.core.errors import MigrateError, MissingToolError, ProjectFileError, SelfCheckError
from migrate.core.readiness import PortState
from migrate.core.results import FileError, RunResult
from migrate.cpp.stable.reading.extension import HEADER_NAME
from migrate.project.files import has_file, upwards
from migrate.project.project import Project
from migrate.run.request import Request, project_error
from migrate.run.stable.changes import Change, changes_of, write_all_or_none
from migrate.run.stable.groups import Group, Inventory, find_groups
from migrate.run.stable.plans import Plan, add_new_texts, make_plan
from migrate.run.stable.results import add_results

if TYPE_CHECKING:
    from migrate.verify.proofs.stable_proof import StableProver


def port_extensions(
    request: Request, paths: Sequence[str], prover: "StableProver | None" = None
) -> RunResult:
    """Port each extension under `paths`. With a `prover`, only those that it can compile."""
    project = request.project
    verified_with = prover.torch.label if prover else None
    result = RunResult(wrote=request.write, verified_with=verified_with)
    result.extensions = []
    inventory = find_groups(request, paths, result)

    plans = []
    for group in inventory.groups:
        with _reporting_errors(result, group):
            plans.append(make_plan(project, group, inventory.tasks))
    _place_generated_headers(project, plans)
    for plan in plans:
        with _reporting_errors(result, plan.group, [plan]):
            _complete(project, plan, inventory, prover)

    allowed = [plan for plan in plans if plan.is_allowed]
    changes: list[Change] = []
    for batch in _batches(allowed):
        with _reporting_errors(result, batch[0].group, batch):
            own_changes = changes_of(project, batch, inventory.tasks)
            if request.write:
                write_all_or_none(own_changes)
                for plan in batch:
                    plan.is_written = True
            changes += own_changes
    add_results(request, result, plans, changes, inventory.tasks)
    result.sort()
    return result


@contextmanager
def _reporting_errors(
    result: RunResult, group: Group, plans: Sequence[Plan] = ()
) -> Iterator[None]:
    """Turn an error into a line of the report, so that it costs some `plans` and not the run."""
    script, details = group.builds[0]
    try:
        yield
        return
    except MissingToolError:
        raise
    except ProjectFileError as error:
        result.add(project_error(error))
    except MigrateError as error:
        result.add(FileError(script.name, f"{details.name} is left as it was: {error}"))
    except Exception as error:
        bug = SelfCheckError(f"{type(error).__name__}: {error}")
        result.add(FileError(script.name, f"{details.name} is left as it was: {bug}"))
    for plan in plans:
        plan.has_failed = True


def _place_generated_headers(project: Project, plans: list[Plan]) -> None:
    """Give the extensions of each build file one header, in the folder that has all its users."""
    users: dict[Path, list[str]] = {}
    using = []
    for plan in plans:
        if plan.port is None or plan.blockers:
            continue
        if files := plan.port.includes.users_of_generated_header():
            users.setdefault(plan.script.path, []).extend(files)
            using.append(plan)
    for plan in using:
        folder = _folder_for_header(project, plan.script.path, users[plan.script.path])
        plan.generated_header = str(folder / HEADER_NAME)


def _folder_for_header(project: Project, script: Path, users: list[str]) -> Path:
    """Return the folder that holds all the users, or one above it where an earlier run put one."""
    common = Path(os.path.commonpath([os.path.dirname(path) for path in users]))
    for folder in upwards(project, common):
        if folder.is_relative_to(script.parent) and has_file(project, folder, HEADER_NAME):
            return folder
    return common


def _complete(
    project: Project, plan: Plan, inventory: Inventory, prover: "StableProver | None"
) -> None:
    """Work out the new files of a port that nothing blocks, and with a `prover`, compile them."""
    if plan.port and not plan.blockers:
        add_new_texts(plan, inventory.tasks)
    changes = []
    if plan.state in (PortState.READY, PortState.HELD_BACK):
        changes = changes_of(project, [plan], inventory.tasks)
    if prover and plan.state in (PortState.READY, PortState.STABLE):
        texts = {str(change.path): change.new for change in changes}
        flags = [flag for build in plan.group.builds for flag in build.details.flags]
        prover.prove(project, plan.group.sources, texts, plan.target, flags)
        plan.is_proved = True


def _batches(plans: list[Plan]) -> list[list[Plan]]:
    """Sort together the plans that write one file: a build file, or a generated header."""
    batches: list[tuple[set[str], list[Plan]]] = []
    for plan in plans:
        files = {str(build.script.path) for build in plan.group.builds}
        if plan.generated_header:
            files.add(plan.generated_header)
        batch = [plan]
        sharing = [(paths, others) for paths, others in batches if not files.isdisjoint(paths)]
        for other_files, others in sharing:
            batches.remove((other_files, others))
            files |= other_files
            batch = others + batch
        batches.append((files, batch))
    return [batch for _, batch in batches]
