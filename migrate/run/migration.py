"""Migrating one file's bytes with what its project says, in a worker or the main process."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from migrate.core.document import searchable
from migrate.core.errors import MigrateError, ProjectFileError, SelfCheckError
from migrate.core.file_names import is_test_file
from migrate.core.finding import Level
from migrate.core.results import CompatOffer, Diagnostic, FileError, FileResult
from migrate.core.settings import USUAL_COMPAT_NAME, Settings
from migrate.core.version import Bound, Declared, Target, TorchVersion
from migrate.engine.draft import Draft
from migrate.engine.languages import CPP
from migrate.engine.review import in_order
from migrate.engine.rewrite import Outcome, Rewriter
from migrate.project.context import Context
from migrate.project.packages import module_home
from migrate.project.project import Project
from migrate.project.settings import module_name
from migrate.project.style import column_limit
from migrate.py.model.graph.parsed import parsed_modules
from migrate.py.model.graph.resolving import definition
from migrate.py.model.graph.store import summary_of
from migrate.py.model.graph.summary import OWN
from migrate.requirements.declarations import Declaration, declared_in_source
from migrate.requirements.target import declared_for, target_for
from migrate.run.request import Request, Task, project_error


def migrate_bytes(task: Task, data: bytes, request: Request) -> FileResult | FileError:
    """Check and fix one file's bytes. Any failure is returned as that file's error.

    The result lists what was read of the project's other files, so that a cache can tell when it is
    out of date.
    """
    try:
        with _collector_paused(), request.project.recording() as reads:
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
        parsed_modules(request.project).trim()  # free the trees of other files, if they are many


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Turn the garbage collector off for a while.

    A parse makes many objects and no garbage, and collecting during it doubles its time.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _migrate(task: Task, data: bytes, request: Request) -> FileResult:
    """Run the rules over one file, and gather all that the reports need. It may raise anything."""
    target, declared = _supported_range(task, data, request)
    context = _context_for(task, data, request, target)
    rewriter = _rewriter_for(task, request, context)
    offer = CompatOffer()
    with closing(Draft.of(data, task.kind, context)) as draft:
        outcome = rewriter.run_on(draft)
        if task.has_inline_cpp(searchable(data)):
            from migrate.engine.inline_migration import with_inline_cpp

            outcome = with_inline_cpp(rewriter, task.rules.inline, data, outcome)
        if _may_want_a_compat_module(context):
            offer = _compat_offer(rewriter, draft, _shown_diagnostics(outcome, request))

    notice = None
    if outcome.data != data and task.settings.clang_format and task.kind == CPP:
        outcome, notice = _with_clang_format(rewriter, request.project, data, outcome)
    change = None if outcome.data == data else (data, outcome.data)
    passes = outcome.passes if request.write else ()
    result = task.result(
        outcome.baselined,
        diagnostics=_shown_diagnostics(outcome, request),
        target=target,
        declared=declared,
        change=change,
        migrations=outcome.migrations,
        notice=notice,
        survey=outcome.survey,
        limits=outcome.limits,
        compat_offer=offer,
        passes=tuple(tuple(edits) for edits in passes),
    )
    if task.settings.compat and any(diagnostic.compat_ops for diagnostic in result.diagnostics):
        module = _compat_module_path(request.project, task.path.parent, task.settings.compat)
        return replace(result, compat_module=module)
    return result


def _supported_range(task: Task, data: bytes, request: Request) -> tuple[Target, Declared]:
    """Return the range of torch that a file must work on, and what its project declares."""
    project = request.project
    folder = task.path.parent
    in_the_file: tuple[Declaration, ...] = ()  # such as a notebook's `pip install`
    if task.kind.language.name == "py":
        in_the_file = declared_in_source(project, task.path, searchable(data))
    target = target_for(project, folder, task.settings.chosen, in_the_file)
    declared = declared_for(project, folder, task.settings.chosen, in_the_file)
    if request.torch_in_use:
        return _with_torch_in_use(target, declared, task.settings, request.torch_in_use)
    return target, declared


def _context_for(task: Task, data: bytes, request: Request, target: Target) -> Context:
    """Return what the rules are told of a file's place in its project, and of the options."""
    columns = None
    if task.kind == CPP:
        columns = column_limit(request.project, task.path.parent)
    addition = request.addition  # the dtype that `migrate add-dtype` is to add
    if addition:
        addition = addition._replace(original=searchable(data))
    return Context(
        task.path,
        target,
        request.project,
        column_limit=columns,
        compat=task.settings.compat,
        addition=addition,
        observations=task.observations,
        trusts_checkpoints=request.trusts_checkpoints,
        is_a_repair=request.is_a_repair,
        has_a_run=request.has_a_run,
    )


def _rewriter_for(task: Task, request: Request, context: Context) -> Rewriter:
    return Rewriter(
        task.kind,
        task.rules.own,
        context,
        unsafe_fixes=task.settings.unsafe_fixes,
        baseline=task.baseline,
        fixes=request.makes_fixes,
        surveys=request.wants_survey,
        errors_only=task.rules.errors_only,
        ranges=request.wants_limits,
        only=request.only_finding,
        floor_waived_from=_floor_waived_from(task.settings, request),
    )


def _shown_diagnostics(outcome: Outcome, request: Request) -> tuple[Diagnostic, ...]:
    """Return the findings with their places in the text that will be on the disk."""
    return outcome.if_written if request.write else outcome.if_unwritten


def _with_clang_format(
    rewriter: Rewriter, project: Project, original: bytes, outcome: Outcome
) -> tuple[Outcome, str | None]:
    """Format the changed lines. If that fails, return the outcome as it is, and a notice of why."""
    from migrate.run.clang_format import format_changes

    try:
        formatted = format_changes(project, rewriter.context.path, original, outcome.data)
    except MigrateError as error:
        return outcome, f"not formatted, as {error}"
    fixed = [diagnostic for diagnostic in outcome.if_written if diagnostic.fixed]
    remaining = rewriter.run(formatted).if_written  # found again, since their lines have moved
    return replace(outcome, data=formatted, if_written=in_order([*fixed, *remaining])), None


def _compat_module_path(project: Project, folder: Path, name: str) -> Path:
    """Return the file of the compatibility module `name`. Raise MigrateError if it has no place."""
    module = module_home(project, folder, name)
    if module is None:
        package = name.rpartition(".")[0]
        raise MigrateError(
            f"--compat: there is no package {package} in or above this file's folder"
        )
    _check_name_is_free(project, module)
    return module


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


def _may_want_a_compat_module(context: Context) -> bool:
    """Tell whether the run names no compatibility module, or that of another of the packages."""
    if not context.compat:
        return True
    package = _top_package(context)
    is_served = package == context.compat.partition(".")[0]
    return bool(package) and not is_served and not is_test_file(Path(package))


def _compat_offer(rewriter: Rewriter, draft: Draft, shown: Sequence[Diagnostic]) -> CompatOffer:
    """Return which withheld fixes `--compat` would allow, for a hint in the report.

    The rules are asked again with a compatibility module named, so that the offer is a true one.
    """
    withheld = set()
    for diagnostic in shown:
        if not diagnostic.applicable and (diagnostic.held_by or diagnostic.level is Level.ERROR):
            withheld.add(diagnostic.rule)
    if not withheld or rewriter.kind.language.name != "py":
        return CompatOffer()
    package = _top_package(rewriter.context)
    try:
        compat = module_name(f"{package}.{USUAL_COMPAT_NAME}".lstrip("."))
    except ValueError:  # the folder's name is not one that can be imported
        return CompatOffer()

    trial = replace(rewriter.context, compat=compat)
    rules = [rule for rule in rewriter.rules if rule.name in withheld]
    draft.unit.context = trial  # what a unit remembers holds with any module
    helped_rules = set()
    unaided_messages = set()
    for hit in replace(rewriter, rules=rules, context=trial).findings(draft):
        if hit.allowed_fix and hit.allowed_fix.compat_ops:
            helped_rules.add(hit.rule.name)
        if not hit.finding.fix:
            unaided_messages.add(hit.finding.message)
    return CompatOffer(package, frozenset(helped_rules), frozenset(unaided_messages))


def _top_package(context: Context) -> str:
    """Return the outermost package that a file is in, or "" if it is in none."""
    if context.module_name == context.path.stem and "." not in context.module_name:
        return ""
    return context.module_name.partition(".")[0]
