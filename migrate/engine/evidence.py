"""The questions that every safe fix must pass, whichever rule made it.

A rule shows that its new code means what the old code did. Whether the project could notice any
edit at that place is asked here, so that no rule can forget to. A "doubt" makes the fix unsafe,
and completes "If ...".
"""

from dataclasses import replace
from pathlib import Path

from migrate.core.file_names import FileType, file_type
from migrate.core.finding import Finding, Fix
from migrate.core.version import ANY_TORCH
from migrate.engine.draft import Draft
from migrate.project.files import text_of
from migrate.project.project import Project, remembered
from migrate.project.readers import (
    has_checksum_of,
    is_a_patch_for,
    is_read_by_a_command,
    scripts_naming,
)
from migrate.project.surroundings import script_for_a_torch_before
from migrate.project.unit import Unit, per_unit


def with_any_doubt(finding: Finding, draft: Draft) -> Finding:
    """Return a finding, with its fix made unsafe if the project may notice the edit."""
    fix = finding.fix
    if fix is None or fix.condition or draft.unit.context.addition:  # which the user has asked for
        return finding
    doubt = (
        _doubt_about_readers(draft.unit)
        or _doubt_about_older_torch(draft.unit, finding, fix)
        or draft.language.doubt(draft.unit, finding)
    )
    if doubt is None:
        return finding
    return replace(finding, fix=replace(fix, condition=doubt))


def _doubt_about_older_torch(unit: Unit, finding: Finding, fix: Fix) -> str | None:
    """Return a doubt if a fix of working code needs a newer torch than a script provides for.

    In a project that declares no oldest torch, such a script is the only sign of what it supports.
    """
    if fix.since == ANY_TORCH or finding.is_a_repair or unit.context.target.floor:
        return None
    if script := script_for_a_torch_before(unit.context, fix.since):
        return f"nobody has a torch before {fix.since}, for which {Path(script).name} provides"
    return None


@per_unit
def _doubt_about_readers(unit: Unit) -> str | None:
    """Return a doubt if something takes the file as text. What it looks for there is not asked."""
    project = unit.context.project
    root = unit.context.root
    path = unit.context.path
    if project is None or root is None:
        return None
    for script in scripts_naming(project, root, path):
        name = Path(script).name
        if is_a_patch_for(project, script, path):
            return f"{name} still applies to this file"
        if has_checksum_of(project, script, path):
            return f"you renew this file's checksum in {name}"
        if is_read_by_a_command(project, script, path) or _is_opened_by(project, script, path):
            return f"{name}, which reads or writes this file's text, still works"
    return None


def _is_opened_by(project: Project, script: str, path: Path) -> bool:
    """Tell whether a script in Python may open the file at `path`, or digests all of its kind."""
    if file_type(script) not in (FileType.PYTHON, FileType.NOTEBOOK):
        return False
    parts = _parts_of_paths_opened(project, Path(script))
    if f"*{path.suffix}" in parts and b"hashlib" in text_of(project, script):
        return True
    if path.name == "__init__.py":  # every package has one
        return path.name in parts and path.parent.name in parts
    return path.name in parts


@remembered
def _parts_of_paths_opened(project: Project, script: Path) -> frozenset[str]:
    from migrate.py.model.opened_files import parts_of_paths_opened  # which loads a parser

    return parts_of_paths_opened(project, script)
