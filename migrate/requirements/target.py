"""The torch versions that a file's project supports. The installed torch plays no part."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from migrate.core.errors import ProjectFileError
from migrate.core.version import ANY_TORCH, Bound, Declared, Target
from migrate.project.files import upwards
from migrate.project.project import Project, remembered
from migrate.project.settings import settings_in
from migrate.requirements.places import PACKAGE_FILES, Stated, stated_in
from migrate.requirements.statements import Role

_ON_THE_SIDE = (Role.OPTIONAL, Role.DOCS)


@remembered
def target_for(
    project: Project, folder: Path, chosen: Target, own: tuple[Stated, ...] = ()
) -> Target:
    """`chosen` holds the ends that a flag or setting gives, and `own` what the file itself says."""
    stated = _governing(project, folder, chosen, own)
    floor, ceiling = chosen.floor or _floor(stated), chosen.ceiling or _ceiling(stated)
    if floor and ceiling and ceiling.version < floor.version:
        floor, ceiling = (ceiling, ceiling) if chosen.ceiling else (floor, None)
    return Target(floor, ceiling, None if chosen.floor else _in_use(stated))


@remembered
def declared_for(
    project: Project, folder: Path, chosen: Target, own: tuple[Stated, ...] = ()
) -> Declared:
    """What a run has to say about the statements behind that target."""
    stated = _governing(project, folder, chosen, own)
    if chosen.floor and _with_role(stated, Role.RUNTIME):  # that one is there to be raised
        stated = tuple(statement for statement in stated if statement.role is not Role.ASSERTED)
    promises = _promises(stated)
    is_open = not any(statement.constraint.floor for statement in promises)
    if not chosen.floor:
        unread = (statement for statement in stated if not statement.constraint.is_read)
        return Declared(not stated, is_open, unread=tuple(dict.fromkeys(map(_bound, unread))))
    outdated = (
        statement
        for statement in stated
        if statement.constraint.is_read
        and (statement.constraint.lowest or (is_open and statement in promises))
        and _bound(statement).version < chosen.floor.version
    )
    setting = settings_in(project, folder)[0].target_torch
    overridden = [setting] if setting and setting.version < chosen.floor.version else []
    return Declared(not stated, outdated=(*dict.fromkeys(map(_bound, outdated)), *overridden))


def _governing(
    project: Project, folder: Path, chosen: Target, own: tuple[Stated, ...]
) -> tuple[Stated, ...]:
    if _floor(own):
        return own
    try:
        # A file that only asks for some torch gets the one that its project has.
        unread = (statement for statement in own if not statement.constraint.is_read)
        return (*unread, *_nearest(project, folder))
    except ProjectFileError as error:
        if chosen.floor:
            return ()
        advice = "mend it, or give --target-torch"
        raise ProjectFileError(error.path, f"{error.message}; {advice}") from None


@remembered
def _nearest(project: Project, folder: Path) -> tuple[Stated, ...]:
    """Up to the nearest folder that states a floor, or whose package depends on torch."""
    stated, above = stated_in(project, folder), upwards(project, folder)[1:]
    if any(statement.constraint.floor for statement in _with_role(stated, Role.RUNTIME)):
        # Both must hold, so a laxer test in setup.py lets nobody in.
        stated = tuple(statement for statement in stated if statement.role is not Role.ASSERTED)
    if _floor(stated) or not above:
        return stated
    if not any(statement.path.name in PACKAGE_FILES for statement in stated):
        return (*stated, *_nearest(project, above[0]))
    # A workspace keeps one lock for all of its packages.
    locks = (_with_role(stated_in(project, parent), Role.LOCK) for parent in above)
    return (*stated, *next(filter(None, locks), ()))


def _floor(stated: Sequence[Stated]) -> Bound | None:
    """The lowest release of any statement. One on the side can lower a floor, but not set it."""
    main = [statement for statement in stated if statement.role not in _ON_THE_SIDE]
    is_set = _lowest(main or _with_role(stated, Role.OPTIONAL))
    return _lowest(stated) if is_set else None


def _in_use(stated: Sequence[Stated]) -> Bound | None:
    """What still holds fixes back: a pin on the side, or a statement that may say anything."""
    has_floor = _floor(stated) is not None
    for statement in stated:
        binds = statement.role is Role.RUNTIME if has_floor else statement.role not in _ON_THE_SIDE
        if binds and not statement.constraint.is_read:
            return _bound(statement)
    return None if has_floor else _lowest(stated)


def _ceiling(stated: Sequence[Stated]) -> Bound | None:
    """Only the package's own requirement caps: a pin elsewhere must not hide what breaks later."""
    runtime = _with_role(stated, Role.RUNTIME)
    bounds = [
        Bound(constraint.ceiling, constraint.text, path)
        for constraint, _, path in runtime
        if constraint.ceiling
    ]
    # One marker without an upper bound is enough to support the newest torch.
    is_capped = len(bounds) == len(runtime)
    return max(bounds, key=lambda bound: bound.version, default=None) if is_capped else None


def _promises(stated: Sequence[Stated]) -> list[Stated]:
    """The statements that people go by when they install the project."""
    ranks = ((Role.RUNTIME, Role.ASSERTED), (Role.ENVIRONMENT,), (Role.OPTIONAL,))
    return next(filter(None, (_with_role(stated, *roles) for roles in ranks)), [])


def _with_role(stated: Iterable[Stated], *roles: Role) -> list[Stated]:
    return [statement for statement in stated if statement.role in roles]


def _lowest(stated: Iterable[Stated]) -> Bound | None:
    bounds = (_bound(statement) for statement in stated if statement.constraint.lowest)
    return min(bounds, key=lambda bound: bound.version, default=None)


def _bound(statement: Stated) -> Bound:
    constraint = statement.constraint
    version = constraint.lowest or ANY_TORCH
    return Bound(version, constraint.text, statement.path, constraint.is_read)
