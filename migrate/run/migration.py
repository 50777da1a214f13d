"""Migrating one file's bytes with what its project says, in a worker or the main process."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from migrate.core.document import searchable
from migrate.core.errors import MigrateError, ProjectFileError, SelfCheckError
from migrate.core.finding import Level
from migrate.core.results import CompatOffer, Diagnostic, FileError, FileResult
from migrate.core.settings import Settings
from migrate.core.version import Bound, Declared, Target, TorchVersion
from migrate.engine.draft import Draft
from migrate.engine.languages import CPP
from migrate.engine.review import in_order
from migrate.engine.rewrite import Rewriter
from migrate.project.context import Context
from migrate.project.packages import module_home
from migrate.project.project import Project
from migrate.project.settings import module_name
from migrate.project.style import column_limit
from migrate.py.model.graph.modules import parsed_modules
from migrate.py.model.graph.resolving import definition
from migrate.py.model.graph.store import summary_of
from migrate.py.model.graph.summary import OWN
from migrate.requirements.declarations import Declaration, declared_in_source
from migrate.requirements.target import declared_for, target_for
from migrate.run.request import Request, Task, project_error


def migrate_bytes(task: Task, data: bytes, request: Request) -> FileResult | FileError:
    try:
        with request.project.recording() as reads:
            result = _migrate(task, data, request)
        return replace(result, reads=frozenset(reads))
    except ProjectFileError as error:
        return project_error(error)
    except MigrateError as error:
        return FileError(task.name, str(error))
    except MemoryError:
        return FileError(task.name, "not enough memory to parse it")
    except Exception as error:  # a bug must cost one file, not the run
        return FileError(task.name, str(SelfCheckError(f"{type(error).__name__}: {error}")))
    finally:
        parsed_modules(request.project).trim()


def _migrate(task: Task, data: bytes, request: Request) -> FileResult:
    settings, folder, project = task.settings, task.path.parent, request.project
    own: tuple[Declaration, ...] = ()
    if task.kind.language.name == "py":
        own = declared_in_source(project, task.path, searchable(data))
    target = target_for(project, folder, settings.chosen, own)
    declared = declared_for(project, folder, settings.chosen, own)
    if request.torch_in_use:
        target, declared = _with_torch_in_use(target, declared, settings, request.torch_in_use)
    context = Context(
        task.path,
        target,
        project,
        column_limit(project, folder) if task.kind == CPP else None,
        settings.compat,
        addition=request.addition and request.addition._replace(original=searchable(data)),
        observations=task.observations,
        trusts_checkpoints=request.trusts_checkpoints,
        has_a_run=request.has_a_run,
    )
    rewriter = Rewriter(
        task.kind,
        task.rules.own,
        context,
        settings.unsafe_fixes,
        task.baseline,
        request.makes_fixes,
        request.wants_survey,
        task.rules.errors_only,
        request.wants_limits,
        only=request.only_finding,
        floor_waived_from=_floor_waived_from(settings, request),
    )
    with closing(Draft.of(data, task.kind, context)) as draft:
        outcome = rewriter.run_on(draft)
        if task.has_inline_cpp(searchable(data)):
            from migrate.engine.inline_migration import with_inline_cpp

            outcome = with_inline_cpp(rewriter, task.rules.inline, data, outcome)
        shown = outcome.if_written if request.write else outcome.if_unwritten
        offer = CompatOffer() if settings.compat else _compat_offer(rewriter, draft, shown)
    new, written, notice = outcome.data, outcome.if_written, None
    if new != data and settings.clang_format and task.kind == CPP:
        from migrate.run.clang_format import format_changes

        try:
            new = format_changes(project, task.path, data, new)
        except MigrateError as error:
            notice = f"not formatted, as {error}"
        else:
            moved = rewriter.run(new).if_written
            written = in_order([*(found for found in written if found.fixed), *moved])
    result = task.result(
        outcome.baselined,
        diagnostics=written if request.write else outcome.if_unwritten,
        target=context.target,
        declared=declared,
        change=None if new == data else (data, new),
        migrations=outcome.migrations,
        notice=notice,
        survey=outcome.survey,
        limits=outcome.limits,
        compat_offer=offer,
        passes=tuple(tuple(edits) for edits in outcome.passes) if request.write else (),
    )
    if not settings.compat or not any(found.compat_ops for found in result.diagnostics):
        return result
    if module := module_home(project, folder, settings.compat):
        _check_name_is_free(project, module)
        return replace(result, compat_module=module)
    package = settings.compat.rpartition(".")[0]
    raise MigrateError(f"--compat: there is no package {package} in or above this file's folder")


def _with_torch_in_use(
    target: Target, declared: Declared, settings: Settings, torch: TorchVersion
) -> tuple[Target, Declared]:
    """Fit a project's range to the torch that `--run` has shown. An end that the user chose stays.

    That torch is supported whatever the project declares, and no fix may need a newer one.
    """
    in_use = Bound(torch, f"--run with torch {torch}")
    if not settings.newest_torch and not target.reaches(torch):
        declared = declared._replace(outrun=target.ceiling)
        target = target._replace(ceiling=in_use)
    if not settings.target_torch:
        is_other_stricter = target.in_use is not None and target.in_use.version < torch
        if settings.unsafe_fixes or not is_other_stricter:
            target = target._replace(in_use=in_use)
    return target, declared


def _floor_waived_from(settings: Settings, request: Request) -> Level | None:
    """Return the lowest level whose fixes may leave a declared floor behind, or None if none may.

    `--run --unsafe-fixes` puts the user's command first, unless the user has chosen a floor too.
    """
    is_floor_wanted = settings.target_torch or settings.compat
    if not request.torch_in_use or not settings.unsafe_fixes or is_floor_wanted:
        return None
    return Level.WARNING if request.are_warnings_errors else Level.ERROR


def _check_name_is_free(project: Project, module: Path) -> None:
    """Raise MigrateError if a compatibility module's package has that name for something else."""
    package = Context(module.with_name("__init__.py"), project=project)
    summary = summary_of(project, package.path)
    if summary is None:
        return
    the_module = {f".{module.stem}", f"{package.module_name}.{module.stem}"}
    is_bound = not the_module.issuperset(summary.bindings.get(module.stem, ()))
    if not is_bound and summary.star_imports:
        found = definition(project, package.path, summary, OWN + module.stem)
        is_bound = found is not None and found.module != module
    if is_bound:
        problem = f"{package.module_name}/__init__.py has a {module.stem} of its own"
        raise MigrateError(
            f"--compat: {problem}, which the module would replace; choose another name"
        )


def _compat_offer(rewriter: Rewriter, draft: Draft, shown: Sequence[Diagnostic]) -> CompatOffer:
    """Found by asking the rules again with a module named, so that the offer is a true one."""
    withheld = {
        found.rule
        for found in shown
        if not found.applicable and (found.held_by or found.level is Level.ERROR)
    }
    if not withheld or rewriter.kind.language.name != "py":
        return CompatOffer()
    context = rewriter.context
    package = context.module_name.partition(".")[0]
    package = package if package != context.path.stem or "." in context.module_name else ""
    try:
        trial = replace(context, compat=module_name(f"{package}._torch_compat".lstrip(".")))
    except ValueError:  # the folder's name is not one that can be imported
        return CompatOffer()
    rules = [rule for rule in rewriter.rules if rule.name in withheld]
    draft.unit.context = trial  # what a unit remembers holds with any module
    findings = replace(rewriter, rules=rules, context=trial).findings(draft)
    eased = (
        found.rule.name for found in findings if found.allowed_fix and found.allowed_fix.compat_ops
    )
    unaided = (found.finding.message for found in findings if not found.finding.fix)
    return CompatOffer(package, frozenset(eased), frozenset(unaided))
