"""What is to become of one group of extensions: its target, its blockers, and its new files."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from migrate.core.catalogue import rules
from migrate.core.edit import Edit, Span
from migrate.core.errors import MigrateError
from migrate.core.finding import Level
from migrate.core.readiness import PortState
from migrate.core.version import Bound, Target, TorchVersion
from migrate.cpp.stable.porting.draft import Blocker
from migrate.cpp.stable.porting.port import Port
from migrate.cpp.stable.reading.extension import (
    HEADER_NAME,
    Extension,
    compiled_with,
    includes_header,
    is_old_header,
)
from migrate.engine.draft import Draft
from migrate.engine.languages import PYTHON, logic_of
from migrate.project.context import Context
from migrate.project.project import Project
from migrate.releases.stable import FIRST_USEFUL_TARGET, TARGET_MACRO, encode_target
from migrate.releases.toolchains import STABLE_STANDARD
from migrate.requirements.target import target_for
from migrate.run.files import disk
from migrate.run.request import Task
from migrate.run.stable.groups import Build, Group


@dataclass(eq=False)
class Plan:
    """A group's port, and how far the run has come with it."""

    group: Group
    supported: Target  # the releases that the project supports, or that the user asks for
    target: TorchVersion
    port: Port | None  # None if its sources include no header of ATen's
    blockers: list[Blocker] = field(default_factory=list)
    generated_header: str | None = None  # its path, if the port needs one
    new_texts: dict[str, bytes] = field(default_factory=dict)  # of its C++ files, by path
    is_written: bool = False
    is_proved: bool = False
    has_failed: bool = False  # the run has an error for it

    @property
    def script(self) -> Task:
        """The first build file, whose settings hold for the group."""
        return self.group.builds[0].script

    @property
    def builds_without_target(self) -> list[Build]:
        builds = self.group.builds
        return [build for build in builds if TARGET_MACRO not in build.details.defined_macros]

    @property
    def held_by(self) -> Bound | None:
        """The statement that lets in a torch older than the port can serve, if there is one."""
        return self.supported.blocker(self.target)

    @property
    def state(self) -> PortState:
        if self.has_failed:
            return PortState.FAILED
        if self.blockers:
            return PortState.BLOCKED
        if self.port is None:
            return PortState.STABLE
        if self.held_by:
            return PortState.HELD_BACK
        return PortState.PORTED if self.is_written else PortState.READY

    @property
    def is_allowed(self) -> bool:
        """Whether the run makes this port, or would if it wrote files."""
        is_portable = self.state in (PortState.READY, PortState.PORTED)
        return is_portable and self.script.settings.unsafe_fixes

    def lacks_torch_cuda(self, build: Build) -> bool:
        """Tell whether a build must now link libtorch_cuda, and does not.

        On ATen, a CppExtension found CUDA's functions by way of libtorch_python. The linker drops
        that from a stable one. A source that a CUDA build has too is taken to call them only there.
        """
        if self.port is None or build.details.links_torch_cuda:
            return False
        sources = set(build.details.sources)
        for other in self.group.builds:
            if other.details.links_torch_cuda:
                sources.difference_update(other.details.sources)
        return any(self.port.calls_torch_cuda(os.path.realpath(source)) for source in sources)

    def script_edits(self) -> dict[str, list[Edit]]:
        """Return the edits that set the target, by the path of the build file."""
        edits: dict[str, list[Edit]] = {}
        for build in self.builds_without_target:
            define = build.details.define
            if build.details.define_and_link and self.lacks_torch_cuda(build):
                define = build.details.define_and_link
            own_edits = define(TARGET_MACRO, encode_target(self.target))
            edits.setdefault(str(build.script.path), []).extend(own_edits)
        return edits


def make_plan(project: Project, group: Group, tasks: dict[str, Task]) -> Plan:
    """Port a group for the oldest torch that the project supports, or else that it can serve."""
    script = group.builds[0].script
    supported = target_for(project, script.path.parent, script.settings.chosen)
    target = FIRST_USEFUL_TARGET
    if supported.floor:
        target = max(target, supported.floor.version)
    plan = Plan(group, supported, target, port=None)
    for task, details in group.builds:
        if details.refusal:
            plan.blockers.append(Blocker(str(task.path), details.span, str(details.refusal)))
    if not any(includes_header(project, source, is_old_header) for source in group.sources):
        return plan

    _check_readable(project, group, tasks)
    plan.port = _port_of(project, group, target)
    if plan.port.oldest > target:
        plan.target = plan.port.oldest
        plan.port = _port_of(project, group, plan.target)
    plan.blockers += plan.port.blockers
    if not plan.blockers:
        _check_linking(plan)
        _check_standard(project, plan)
    return plan


def _check_standard(project: Project, plan: Plan) -> None:
    """Block the port wherever a build file asks for a C++ standard that is too old for it."""
    # The stable headers need the standard that all of torch's needed when they came.
    then = Bound(FIRST_USEFUL_TARGET, "the stable ABI")
    target = Target(floor=then, ceiling=then)
    problem = f"the stable headers need C++{STABLE_STANDARD}, and this asks for less"
    for script in {build.script for build in plan.group.builds}:
        rule = rules()["pinned-cpp-standard"].for_language(script.kind.language.name)
        assert rule is not None
        draft = Draft.of(disk.read(script.path), script.kind, Context(script.path, target, project))
        for finding in logic_of(rule).find(draft.unit):
            if finding.level is not Level.ERROR:
                continue
            is_repairable = finding.fix is not None
            advice = "`migrate repair` mends that" if is_repairable else "raise it"
            reason = f"{problem}; {advice}"
            plan.blockers.append(Blocker(str(script.path), finding.span, reason, is_repairable))


def _check_linking(plan: Plan) -> None:
    """Block each build that must now link libtorch_cuda, and cannot be edited to."""
    for build in plan.group.builds:
        can_be_edited = build.details.define_and_link and build in plan.builds_without_target
        if plan.lacks_torch_cuda(build) and not can_be_edited:
            reason = (
                "the stable forms of its CUDA calls are in libtorch_cuda, which it does not link; "
                "add torch_cuda to its libraries, or use CUDAExtension or with_cuda"
            )
            plan.blockers.append(Blocker(str(build.script.path), build.details.span, reason))


def _port_of(project: Project, group: Group, target: TorchVersion) -> Port:
    is_built_by_python = any(build.script.kind == PYTHON for build in group.builds)
    return Port(Extension(project, group.sources, target, is_built_by_python=is_built_by_python))


def _check_readable(project: Project, group: Group, tasks: dict[str, Task]) -> None:
    """Raise MigrateError if a file cannot be read, or has a merge conflict or the like."""
    paths = {path for source in group.sources for path in compiled_with(project, source)}
    for path in sorted(paths & tasks.keys()):
        task = tasks[path]
        try:
            Draft.of(disk.read(path), task.kind, Context(task.path))
        except MigrateError as error:
            raise MigrateError(f"{task.name}: {error}") from None


def add_new_texts(plan: Plan, tasks: dict[str, Task]) -> None:
    """Work out the new C++ files, and block the port if one of them is not ours to change."""
    assert plan.port
    plan.new_texts = plan.port.new_texts(plan.generated_header or HEADER_NAME)
    first_line = Span(0, 0)
    for path in plan.new_texts:
        if path not in tasks:
            reason = (
                "this file must change too, but is excluded, ignored, generated or in a submodule"
            )
            plan.blockers.append(Blocker(path, first_line, reason))
    users = plan.port.includes.users_of_generated_header()
    for link in plan.group.links:
        real = os.path.realpath(link)
        if real in users and Path(link).parent.resolve() != Path(real).parent:
            reason = (
                "the build names this file by a link in another folder, from where it cannot "
                "include the generated header; name the file itself"
            )
            plan.blockers.append(Blocker(real, first_line, reason))
