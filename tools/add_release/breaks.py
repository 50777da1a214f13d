"""A release's break list, from the index: `python -m tools.add_release.breaks 2.16`."""

import sys
from collections import Counter, deque
from collections.abc import Iterator

import click

from migrate.core.version import TorchVersion
from migrate.releases import index, walk
from migrate.releases.parameters import Parameter, Signature
from migrate.releases.sets import IN_ORDER, OLDEST, Presence, Releases, bit_of

# A value that this many modules hold, such as `os` or `Optional`, is something that they import.
_COMMON = 4


def break_list(release: TorchVersion) -> dict[str, list[str]]:
    """Return what worked under a public name in the release before, and now fails or warns."""
    if release == OLDEST:
        return {}
    previous = IN_ORDER[IN_ORDER.index(release) - 1]

    def went(presence: Presence) -> bool:
        return previous in presence.present and release in presence.absent

    def began(releases: Releases) -> bool:
        return release in releases and previous not in releases

    names = sorted(_public_names(bit_of(previous)))
    gone = []
    keywords_gone = []
    moved = []
    keyword_only = []
    required = []
    for name in names:
        owner = name.rpartition(".")[0]
        if went(index.name(name)) and not went(index.name(owner)):
            gone.append(name)
        for keyword in index.keywords(name, previous):
            if not keyword.startswith("_") and went(index.keyword(name, keyword)):
                keywords_gone.append(f"{name}({keyword}=)")
        old = index.signatures(name, previous)
        new = index.signatures(name, release)
        if old and new and old != new:
            moved += [f"{name}({parameter})" for parameter in moved_parameters(old, new)]
            keyword_only += [f"{name}({parameter})" for parameter in made_keyword_only(old, new)]
            required += [f"{name}({parameter})" for parameter in made_required(old, new)]
    return {
        "Gone": gone,
        "Now only raises": [name for name in names if began(index.stubs(name))],
        "Newly deprecated": [name for name in names if began(index.deprecated(name))],
        "Keywords gone": keywords_gone,
        "Parameters moved": moved,
        "Parameters now keyword-only": keyword_only,
        "Parameters now required": required,
        "Headers gone": [path for path in index.changed_headers() if went(index.header(path))],
        "Macros gone": [name for name in index.changed_macros() if went(index.macro(name))],
    }


def moved_parameters(old: tuple[Signature, ...], new: tuple[Signature, ...]) -> list[str]:
    """Return the parameters that still have a position, but none that they had in any overload."""
    were = _positions(old)
    are = _positions(new)
    return [name for name in were if name in are and were[name].isdisjoint(are[name])]


def made_keyword_only(old: tuple[Signature, ...], new: tuple[Signature, ...]) -> list[str]:
    """Return the parameters that had a position, and that now only a keyword can fill."""
    are = _positions(new)
    keywords = {parameter.name for parameter in _named_parameters(new) if parameter.has_keyword}
    return [name for name in _positions(old) if name in keywords and name not in are]


def made_required(old: tuple[Signature, ...], new: tuple[Signature, ...]) -> list[str]:
    """Return the parameters that every call must now fill, and that some call could leave out."""
    were_required = _always_required(old)
    old_names = {parameter.name for parameter in _named_parameters(old)}
    were_positions = _positions(old)
    are_positions = _positions(new)
    # A new name in the place of a required parameter that is gone is only a new name.
    renamed_places: set[int] = set()
    for name in were_required:
        if name not in are_positions:
            renamed_places.update(were_positions.get(name, ()))
    was_open = any(parameter.is_variadic for overload in old for parameter in overload.parameters)

    required = []
    for name in _always_required(new):
        if name in were_required:
            continue
        is_renamed = not renamed_places.isdisjoint(are_positions.get(name, ()))
        # If it is new, `*args` or `**kwargs` may have needed it all along.
        if name in old_names or not (is_renamed or was_open):
            required.append(name)
    return required


def _named_parameters(overloads: tuple[Signature, ...]) -> Iterator[Parameter]:
    """Yield the parameters of every overload, but for `*args` and `**kwargs`."""
    for overload in overloads:
        for parameter in overload.parameters:
            if not parameter.is_variadic:
                yield parameter


def _positions(overloads: tuple[Signature, ...]) -> dict[str, set[int]]:
    """Return the positions that each parameter has, in any of the overloads."""
    positions: dict[str, set[int]] = {}
    for overload in overloads:
        for position, parameter in enumerate(overload.parameters):
            if parameter.has_position:
                positions.setdefault(parameter.name, set()).add(position)
    return positions


def _always_required(overloads: tuple[Signature, ...]) -> list[str]:
    """Return the parameters that every overload has, and that have a default in none."""
    without_default = Counter(
        parameter.name for parameter in _named_parameters(overloads) if parameter.default is None
    )
    return [name for name, count in without_default.items() if count == len(overloads)]


def _public_names(bit: int) -> Iterator[str]:
    """Yield the public names in the release with this bit.

    A member of a class comes under its shortest name only. A module that is no package gives only
    the functions and classes that it defines.
    """
    values = []
    seen_homes: set[tuple[str, str]] = set()
    pending = deque(["torch"])
    while pending:
        owner = pending.popleft()
        names = [f"{owner}.{member}" for member in sorted(walk.members(owner, bit))]
        is_package = any(_is_module(name, bit) for name in names)
        for name in names:
            if name.rpartition(".")[2].startswith("_"):
                continue
            if _is_module(name, bit):
                pending.append(name)
                yield name
                continue
            resolved = walk.resolve(name)
            homes = {(home.owner, home.member) for home in resolved.homes if home.mask & bit}
            if not homes:
                if resolved.opaque & bit:
                    values.append(name)
                continue
            is_first_name = seen_homes.isdisjoint(homes)
            if _is_module(owner, bit):
                is_listed = is_package or any(".".join(home) == name for home in homes)
            else:
                is_listed = is_first_name
            if is_listed:
                seen_homes |= homes
                if is_first_name:
                    pending.append(name)
                yield name
    holders = Counter(name.rpartition(".")[2] for name in values)
    for name in values:
        if holders[name.rpartition(".")[2]] < _COMMON:
            yield name


def _is_module(dotted: str, bit: int) -> bool:
    return bool(walk.resolve_module(dotted).present & bit)


@click.command()
@click.argument("version", type=click.Choice([str(release) for release in IN_ORDER]))
def main(version: str) -> None:
    """Print what torch VERSION breaks, as Markdown."""
    sys.stdout.write(f"# What torch {version} breaks\n")
    for heading, entries in break_list(TorchVersion.parse(version)).items():
        if entries:
            sys.stdout.write(f"\n## {heading} ({len(entries)})\n\n")
            sys.stdout.writelines(f"- `{entry}`\n" for entry in entries)


if __name__ == "__main__":
    main()
