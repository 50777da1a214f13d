"""The torch versions that a file's project supports. The installed torch plays no part.

The "floor" is the oldest supported torch, and the "ceiling" is the newest. A "side" declaration is
one for an extra, for development or for the docs, which most users never install. A "companion" is
torchvision or torchaudio, each version of which brings in its own torch.
"""

from collections.abc import Iterable
from pathlib import Path

from migrate.core.errors import ProjectFileError
from migrate.core.version import ANY_TORCH, Bound, Declared, Target, TorchVersion
from migrate.project.files import folder_above, upwards
from migrate.project.project import Project, remembered
from migrate.project.settings import settings_in
from migrate.releases.companions.versions import COMPANIONS, oldest_python
from migrate.requirements.declarations import (
    PACKAGE_FILES,
    Declaration,
    declared_in_folder,
    reader_for,
)
from migrate.requirements.docker_formats import read_dockerfile
from migrate.requirements.statements import Role

_SIDE_ROLES = (Role.OPTIONAL, Role.DOCS, Role.LINK)

Declarations = tuple[Declaration, ...]


@remembered
def target_for(project: Project, folder: Path, chosen: Target, own: Declarations = ()) -> Target:
    """Return the supported range for a file in `folder`.

    `chosen` has the ends that a flag or a setting gives, which win over the project's. `own` is
    what the file declares itself, as a script or a notebook can.
    """
    declarations = _about_torch(_declarations_for_file(project, folder, chosen, own))
    floor = chosen.floor or _floor(declarations)
    ceiling = chosen.ceiling or _ceiling(declarations)
    if floor and ceiling and ceiling.version < floor.version:  # the declared end gives way
        if chosen.ceiling:
            floor = ceiling
        else:
            ceiling = None
    if chosen.floor:
        return Target(floor, ceiling, written_for=_floor(declarations))
    return Target(floor, ceiling, in_use=_limit_on_fixes(declarations))


@remembered
def declared_for(
    project: Project, folder: Path, chosen: Target, own: Declarations = ()
) -> Declared:
    """Return what a run has to say about the declarations for a file in `folder`.

    The arguments are those of `target_for`.
    """
    with_python = _declarations_for_file(project, folder, chosen, own)
    declarations = _about_torch(with_python)
    if not chosen.floor:
        unread = [entry for entry in declarations if not entry.constraint.is_read]
        is_open = not _has_lower_bound(_used_to_install(declarations))
        return Declared(is_absent=not declarations, is_open=is_open, unread=_bounds(unread))

    outdated = _bounds(_older_than(chosen.floor.version, declarations))
    settings, _ = settings_in(project, folder)
    if settings.target_torch and settings.target_torch.version < chosen.floor.version:
        outdated += (settings.target_torch,)  # a flag has overridden it
    in_the_way = _bounds(_in_the_way_of(chosen.floor.version, with_python))
    return Declared(is_absent=not declarations, outdated=outdated, in_the_way=in_the_way)


def _declarations_for_file(
    project: Project, folder: Path, chosen: Target, own: Declarations
) -> Declarations:
    """Return a file's `own` declarations if they give a floor, and else those of its project."""
    if _settles_the_floor(own):
        return own
    try:
        nearest = _nearest_declarations(project, folder)
    except ProjectFileError as error:
        if chosen.floor:
            return ()
        advice = "mend it, or give --target-torch"
        raise ProjectFileError(error.path, f"{error.message}; {advice}") from None
    # A file that only asks for some torch gets the one that its project has.
    unread = tuple(entry for entry in own if not entry.constraint.is_read)
    return unread + nearest


@remembered
def _nearest_declarations(project: Project, folder: Path) -> Declarations:
    """Collect declarations upwards, until a folder gives a floor or has a package using torch."""
    declarations = declared_in_folder(project, folder)
    if _has_lower_bound(_for_package(_with_role(declarations, Role.RUNTIME), "torch")):
        # Both must hold, so a laxer test in setup.py lets nobody in.
        declarations = _without_asserted(declarations)
    parent = folder_above(project, folder)
    if _settles_the_floor(declarations) or parent is None:
        return declarations
    if any(entry.path.name in PACKAGE_FILES for entry in _about_torch(declarations)):
        # A workspace keeps one lock for all of its packages.
        return declarations + _nearest_lock(project, parent)
    return declarations + _nearest_declarations(project, parent)


def _settles_the_floor(declarations: Declarations) -> bool:
    """Tell whether they give a floor that a project around them cannot raise.

    A loose `torchvision>=0.10` gives none, as it goes with any torch that is asked for elsewhere.
    """
    firm = []
    for entry in _about_torch(declarations):
        if entry.constraint.package == "torch" or entry.constraint.ceiling:
            firm.append(entry)
    return _floor(tuple(firm)) is not None


def _nearest_lock(project: Project, folder: Path) -> Declarations:
    """Return the pins of the nearest lock file, in or above `folder`, that has torch."""
    for candidate in upwards(project, folder):
        if pins := _with_role(declared_in_folder(project, candidate), Role.LOCK):
            return pins
    return ()


def _floor(declarations: Declarations) -> Bound | None:
    """Return the lowest release that anyone ends up with, or None if nothing sets a floor.

    Only if a project has no main declaration do its optional ones take that place. Otherwise a side
    declaration adds to the main ones, and so lowers the floor only if it rules that release out.
    """
    declarations = tuple(entry for entry in declarations if not _is_overruled(entry, declarations))
    declarations = _without_stale_images(declarations)
    deciding = tuple(entry for entry in declarations if entry.role not in _SIDE_ROLES)
    if not deciding:
        deciding = _with_role(declarations, Role.OPTIONAL)
    floor = _lowest(deciding)
    if floor is None:
        return None
    side = _with_role(declarations, Role.OPTIONAL, Role.DOCS)
    conflicting = tuple(entry for entry in side if entry.constraint.rules_out(floor.version))
    return _lowest(deciding + conflicting)


def _without_stale_images(declarations: Declarations) -> Declarations:
    """Leave out each Dockerfile's torch that is below the project's own `torch>=X`.

    Installing the project in such an image brings in a newer one. A pin elsewhere does not count
    here, since it may be for other machines.
    """
    images = [entry for entry in declarations if reader_for(entry.path) is read_dockerfile]
    ranges = []
    for entry in _with_role(_for_package(declarations, "torch"), Role.RUNTIME, Role.ENVIRONMENT):
        is_a_pin = entry.constraint.ceiling == entry.constraint.lowest
        if entry not in images and not is_a_pin:
            ranges.append(entry)
    required = _lowest(tuple(ranges))
    if required is None:
        return declarations
    stale = [entry for entry in images if _bound(entry).version < required.version]
    return tuple(entry for entry in declarations if entry not in stale)


def _is_overruled(entry: Declaration, declarations: Declarations) -> bool:
    """Tell whether a requirement on another package keeps out the oldest torch that `entry` allows.

    So `torchvision>=0.19` overrules `torch>=1.8`, and `torch>=2.4` overrules `torchvision>=0.10`.
    """
    constraint = entry.constraint
    if constraint.lowest is None:
        return False
    for package in ("torch", *COMPANIONS):
        if package == constraint.package:
            continue
        others = _for_package(declarations, package)
        bound = _lowest(tuple(other for other in others if _is_installed_with(other, entry)))
        if bound and bound.version > constraint.lowest and not constraint.rules_out(bound.version):
            return True
    return False


def _is_installed_with(other: Declaration, entry: Declaration) -> bool:
    """Tell whether `other` also holds for those who go by `entry`."""
    if other.constraint.package == "torch":
        return other.role in (entry.role, Role.RUNTIME, Role.ASSERTED)
    if other.constraint.is_conditional or other.role in _SIDE_ROLES:
        return False
    return other.path == entry.path and other.role is entry.role


def _ceiling(declarations: Declarations) -> Bound | None:
    """Return the newest release that the package's own requirements allow, or None for any.

    A pin anywhere else does not count, since it must not hide what breaks on a later torch.
    """
    runtime = _with_role(declarations, Role.RUNTIME)
    ceilings = []
    for package in ("torch", *COMPANIONS):
        entries = _for_package(runtime, package)
        if package != "torch" and any(entry.constraint.is_conditional for entry in entries):
            continue
        if ceiling := _highest(entries):
            ceilings.append(ceiling)
    return min(ceilings, key=lambda bound: bound.version, default=None)


def _highest(declarations: Declarations) -> Bound | None:
    """Return the highest upper bound, or None if there is none or one of them has none."""
    ceilings = []
    for constraint, _, path in declarations:
        if constraint.ceiling is None:  # one platform without an upper bound is enough
            return None
        ceilings.append(Bound(constraint.ceiling, constraint.text, path))
    return max(ceilings, key=lambda bound: bound.version, default=None)


def _limit_on_fixes(declarations: Declarations) -> Bound | None:
    """Return a bound that holds fixes back although it is not the floor, or None if none does.

    That is a declaration that cannot be read, and so may mean any version. Without a floor, it can
    also be a side declaration's pin.
    """
    unread = [entry for entry in declarations if not entry.constraint.is_read]
    if _floor(declarations):
        for entry in unread:
            if entry.role is Role.RUNTIME:
                return _bound(entry)
        return None
    for entry in unread:
        if entry.role not in _SIDE_ROLES:
            return _bound(entry)
    return _lowest(declarations)


def _older_than(floor: TorchVersion, declarations: Declarations) -> list[Declaration]:
    """Return the declarations that let in a torch older than `floor`, and so need raising."""
    on_torch = _for_package(declarations, "torch")
    if _with_role(on_torch, Role.RUNTIME):  # raising that one is enough
        declarations = _without_asserted(declarations)
        on_torch = _without_asserted(on_torch)
    used_to_install = _used_to_install(on_torch)
    is_open = not _has_lower_bound(used_to_install)
    outdated = []
    for entry in declarations:
        constraint = entry.constraint
        if not constraint.is_read or entry.role is Role.LINK or _bound(entry).version >= floor:
            continue
        if constraint.package != "torch":  # it follows torch up, unless it is pinned or alone
            matters = constraint.rules_out(floor) or not used_to_install
        else:  # a bare `torch` needs raising only where nothing else keeps an old torch out
            matters = bool(constraint.lowest) or (is_open and entry in used_to_install)
        if matters:
            outdated.append(entry)
    return outdated


def _in_the_way_of(floor: TorchVersion, declarations: Declarations) -> list[Declaration]:
    """Return what else may stop an install of torch `floor`: an old Python, or an unread pin."""
    main = tuple(entry for entry in declarations if entry.role not in _SIDE_ROLES)
    in_the_way = [entry for entry in main if not entry.constraint.is_read]
    python = oldest_python(floor)
    if python is None or not _about_torch(main):
        return in_the_way
    for entry in _for_package(main, "python"):
        # An environment that allows a newer Python gets one. A package promises the old one too.
        promises_older = entry.role is Role.RUNTIME and _bound(entry).version < python
        if promises_older or entry.constraint.rules_out(python):
            in_the_way.append(entry)
    return in_the_way


def _used_to_install(declarations: Declarations) -> Declarations:
    """Return the declarations that people go by when they install the project."""
    return (
        _with_role(declarations, Role.RUNTIME, Role.ASSERTED)
        or _with_role(declarations, Role.ENVIRONMENT)
        or _with_role(declarations, Role.OPTIONAL)
    )


def _about_torch(declarations: Declarations) -> Declarations:
    """Leave out the requirements on Python."""
    return tuple(entry for entry in declarations if entry.constraint.package != "python")


def _for_package(declarations: Declarations, package: str) -> Declarations:
    return tuple(entry for entry in declarations if entry.constraint.package == package)


def _with_role(declarations: Declarations, *roles: Role) -> Declarations:
    return tuple(entry for entry in declarations if entry.role in roles)


def _without_asserted(declarations: Declarations) -> Declarations:
    """Leave out the versions that a setup.py tests for."""
    return tuple(entry for entry in declarations if entry.role is not Role.ASSERTED)


def _has_lower_bound(declarations: Declarations) -> bool:
    return any(entry.constraint.floor for entry in declarations)


def _lowest(declarations: Declarations) -> Bound | None:
    """Return the oldest torch that a declaration leads to, or None if none names a version."""
    bounds = [_bound(entry) for entry in declarations if entry.constraint.lowest]
    # Of two that are equal, messages had better quote the one on torch itself.
    return min(bounds, key=lambda bound: (bound.version, bound.package != "torch"), default=None)


def _bounds(declarations: Iterable[Declaration]) -> tuple[Bound, ...]:
    """Return the lower bound of each declaration, in order, without repeats."""
    return tuple(dict.fromkeys(_bound(entry) for entry in declarations))


def _bound(declaration: Declaration) -> Bound:
    """Return a declaration's lower bound. One that names no version gets ANY_TORCH."""
    constraint = declaration.constraint
    version = constraint.lowest or ANY_TORCH
    return Bound(
        version,
        constraint.text,
        declaration.path,
        constraint.is_read,
        constraint.package,
        up_to=constraint.ceiling,
    )
