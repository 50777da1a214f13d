"""The report of `migrate stable`: what each extension's port takes, and which torch it serves."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from click import style

from migrate.core.readiness import Place, PortState, Readiness
from migrate.core.results import Invocation, RunResult
from migrate.reports.findings import group_by
from migrate.reports.text.suggestions import suggest_command
from migrate.reports.wording import counted, describe_bound, printable

_WIDTH = 100
_SHOWN_REWRITES = 6
_UNBROKEN_SPACE = "\N{OPEN BOX}"  # stands for a space while a line is wrapped, and is printable
_NONE_FOUND = "Found no extension: no setup.py, load or CMake target is seen to build with torch."
# How an extension behaves differently once it is ported.
DIFFERENCES = (
    "Each failed check or call of torch's raises RuntimeError, also where it was IndexError, "
    "ValueError, TypeError, NotImplementedError or OutOfMemoryError. In C++ it is "
    "std::runtime_error, not c10::Error.",
    "A check's message starts with its function, file and line. A call that fails inside torch may "
    "also print to stderr.",
    "An undefined tensor raises when it is asked for its dtype, is_cuda() or is_cpu().",
)


def readiness_lines(result: RunResult, verbose: bool) -> Iterator[str]:
    """Yield a paragraph for each extension, then what differs, what was written and proved."""
    extensions = result.extensions or []
    for extension in extensions:
        yield from _extension_lines(extension, verbose)
    if not extensions and not result.errors:
        yield _NONE_FOUND
    if any(extension.is_portable for extension in extensions):
        yield style("What differs after the port:", bold=True)
        for difference in DIFFERENCES:
            yield from _wrapped(difference, "  ")
    for file in result.files:
        if file.is_compat_module and result.wrote:
            yield printable(f"Wrote {file.name}. Commit it, and ship it wherever the sources go.")
    if proved := sum(extension.is_proved for extension in extensions):
        sentence = f"Compiled {counted(proved, 'extension')} with torch {result.verified_with}"
        yield style(f"{sentence}; the objects need none of its C++ symbols.", fg="green")


def quiet_lines(result: RunResult) -> Iterator[str]:
    """Yield a line for each blocker, and for each extension that is left without one."""
    if not result.extensions and not result.errors:
        yield _NONE_FOUND
    for extension in result.extensions or []:
        for blocker in extension.blockers:
            yield printable(f"{blocker.name}:{blocker.line}:{blocker.column}: {blocker.message}")
        if extension.is_left and not extension.blockers:
            yield printable(
                f"{_location(extension.builds[0])}: {extension.name} {outcome(extension)}"
            )


def next_step_lines(result: RunResult) -> Iterator[str]:
    """Say how many extensions are in which state, and give the command to type next."""
    extensions = result.extensions or []
    if len(extensions) > 1:
        groups = group_by(extensions, lambda extension: extension.state)
        states = ", ".join(f"{len(group)} {state.value}" for state, group in groups.items())
        yield style(f"{counted(len(extensions), 'extension')}: {states}.", bold=True)
    states_unproved = [extension.state for extension in extensions if not extension.is_proved]
    if PortState.PORTED in states_unproved and result.wrote:
        yield "The port has not been compiled. Build it, and run your tests."
    yield from _floor_advice(result, extensions)
    yield from _command_to_port(result, extensions)
    yield from _advice_if_blocked(result, extensions)


def _floor_advice(result: RunResult, extensions: Sequence[Readiness]) -> Iterator[str]:
    """Yield a line if the project's requirements let in a torch that the ports cannot serve."""
    ported = [extension for extension in extensions if extension.state is PortState.PORTED]
    targets = [extension.target for extension in ported if extension.target]
    if not targets:
        return
    target = max(targets)
    declared = [file.declared for file in result.files if file.declared]
    if any(statement.outdated for statement in declared):
        repair = Invocation("repair", result.invocation.paths)
        command = suggest_command(
            repair, add={"--target-torch": str(target), "--raise-floor": None}
        )
        yield f"Next, as the project still lets in a torch older than {target}: {command}"
    elif any(statement.is_absent or statement.is_open for statement in declared):
        yield f"Next, by hand: add torch>={target} to the project's requirements"


def _command_to_port(result: RunResult, extensions: Sequence[Readiness]) -> Iterator[str]:
    """Yield the command that ports the extensions which only wait for a flag, if there are any."""
    states = (PortState.READY, PortState.HELD_BACK)
    waiting = [extension for extension in extensions if extension.state in states]
    if not waiting:
        return
    add: dict[str, str | None] = {}
    drop = ["--check", "--diff", "--no-unsafe-fixes"]
    held = [extension.target for extension in waiting if extension.held_by and extension.target]
    if held:
        add["--target-torch"] = str(max(held))
        drop += ["--torch", "--newest-torch"]
    add["--unsafe-fixes"] = None
    pronoun = "it" if len(extensions) == 1 else counted(len(waiting), "extension")
    purpose = f"to port {pronoun}"
    if held:
        purpose += f", if you can require torch {max(held)}"
    yield f"Next, {purpose}: {suggest_command(result.invocation, add=add, drop=drop)}"


def _advice_if_blocked(result: RunResult, extensions: Sequence[Readiness]) -> Iterator[str]:
    """Yield the last line of a report in which nothing can be ported until it is mended."""
    if any(extension.is_portable for extension in extensions):
        return
    if any(_uses_a_removed_name(extension) for extension in extensions):
        # That repair's own last line leads on to any fix that is unsafe or held back.
        repair = suggest_command(Invocation("repair", result.invocation.paths))
        yield f"Next, to make it build before you run `stable` again: {repair}"
    elif repairable := [extension for extension in extensions if extension.repairable]:
        yield _advice_to_raise_the_standard(result, repairable)
    elif any(extension.state is PortState.BLOCKED for extension in extensions):
        yield f"Next, mend each place above, and then: {suggest_command(result.invocation)}"


def _uses_a_removed_name(extension: Readiness) -> bool:
    """Tell whether `repair` has work in the sources. In a build file, its work is the standard."""
    build_files = {build.name for build in extension.builds}
    return any(place.name not in build_files for place in extension.repairable)


def _advice_to_raise_the_standard(result: RunResult, extensions: Sequence[Readiness]) -> str:
    """Return the line with the repair that mends an old C++ standard, and nothing else."""
    target = max(extension.target for extension in extensions if extension.target)
    paths = list(result.invocation.paths) or ["."]
    # Those may hold only the sources, and the repair has to reach each build file.
    for extension in extensions:
        for place in extension.repairable:
            build_file = Path(place.name).resolve()
            if not any(build_file.is_relative_to(Path(path).resolve()) for path in paths):
                paths.append(place.name)
    repair = Invocation("repair", tuple(paths))
    add = {"--select": "pinned-cpp-standard", "--target-torch": str(target), "--unsafe-fixes": None}
    purpose = f"if you can require torch {target}, and before you run `stable` again"
    return f"Next, {purpose}: {suggest_command(repair, add=add)}"


def outcome(extension: Readiness) -> str:
    """Complete a sentence that starts with the extension's name."""
    releases = f"torch {extension.target} and newer"
    match extension.state:
        case PortState.STABLE:
            return "uses only the stable ABI already"
        case PortState.PORTED:
            return f"is ported, for {releases}"
        case PortState.READY:
            return f"ports by itself, for {releases}"
        case PortState.HELD_BACK:
            assert extension.held_by
            return f"ports by itself for {releases}, but {describe_bound(extension.held_by)}"
        case PortState.BLOCKED:
            return f"is left as it is: {_describe_blockers(extension)}"
        case PortState.FAILED:
            return "is left as it is, after an error"


def _describe_blockers(extension: Readiness) -> str:
    """Count the blockers by who mends them, as in `2 places need a person`."""
    counts = {
        "a person": len(extension.blockers) - len(extension.repairable),
        "`migrate repair` first": len(extension.repairable),
    }
    phrases = []
    for mender, count in counts.items():
        if count:
            verb = "needs" if count == 1 else "need"
            phrases.append(f"{counted(count, 'place')} {verb} {mender}")
    return ", and ".join(phrases)


def describe_rewrites(extension: Readiness, most: int | None = None, space: str = " ") -> str:
    """Return the like of `14 uses: Tensor 8, data_ptr 4, ...`, with at `most` so many names.

    `space` goes between a name and its count.
    """
    counts = [f"{name}{space}{count:,}" for name, count in extension.rewrites.items()]
    shown = counts[:most]
    if len(shown) < len(counts):
        shown.append("...")
    return f"{counted(sum(extension.rewrites.values()), 'use')}: {', '.join(shown)}"


def _extension_lines(extension: Readiness, verbose: bool) -> Iterator[str]:
    """Yield one extension's state, its rewrites, its blockers and its oldest torch."""
    builds = ", ".join(_location(build) for build in extension.builds)
    name = style(printable(extension.name), bold=True)
    yield name + printable(f" ({builds}) {outcome(extension)}.")
    if extension.rewrites:
        verb = "Rewrote" if extension.state is PortState.PORTED else "It can rewrite"
        most = None if verbose else _SHOWN_REWRITES
        rewrites = describe_rewrites(extension, most, _UNBROKEN_SPACE)
        for line in _wrapped(f"{verb} {rewrites}", "  "):
            yield line.replace(_UNBROKEN_SPACE, " ")
    yield from _grouped_places(extension.blockers)
    if extension.oldest is None:
        return
    if extension.held_by and not extension.blockers:
        yield from _grouped_places(extension.limits)
        return
    at_best = ", at best," if extension.blockers else ""
    sentence = f"The oldest torch that it could serve{at_best} is {extension.oldest}"
    if extension.limits:
        limit = extension.limits[0]
        sentence += f": {limit.message.partition(' needs the target')[0]} ({_location(limit)})"
    yield from _wrapped(f"{sentence}.", "  ")


def _grouped_places(places: Sequence[Place]) -> Iterator[str]:
    """Yield each message once, with all its places below it."""
    for message, group in group_by(places, lambda place: place.message).items():
        yield from _wrapped(f"At {counted(len(group), 'place')}: {message}.", "  ")
        locations = dict.fromkeys(_location(place) for place in group)
        yield from _wrapped(", ".join(locations), "    ")


def _location(place: Place) -> str:
    return f"{place.name}:{place.line}"


def _wrapped(text: str, indent: str) -> list[str]:
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
