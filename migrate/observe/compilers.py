"""Finding a compiler's errors in the command's output, and the project's line behind each."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath

from migrate.core.file_names import SOURCE_SUFFIXES
from migrate.core.observations import Failure
from migrate.observe.command import without_colours
from migrate.observe.records import Incident, Line

COMPILER_ERROR = "compiler error"

_PLACE = r"""
    (?P<path> (?:[A-Za-z]:)? [^:()\s] [^:()]{0,1000}? \.\w{1,5} )
    (?: : (?P<line>\d{1,9}) (?::\d+)?             # gcc and clang: a.cpp:3:7
      | \( (?P<bracketed>\d{1,9}) (?:,\d+)? \) )  # nvcc and MSVC: a.cu(3)
"""
_ERROR = re.compile(
    rf"\s* {_PLACE} \s? : \s (?:fatal\ |catastrophic\ )? error (?:\ [\w#-]+)? : \s (?P<message>.*)",
    re.VERBOSE,
)
# gcc says before an error how it got to a header or a template,
_LEAD_IN = re.compile(
    rf"\s* (?: (?:In\ file\ included\ )? from \ | (?=.*required\ from\ here) ) {_PLACE}", re.VERBOSE
)
# and a note after it says where a macro was used. clang and nvcc say everything afterwards.
_SEQUEL = re.compile(
    rf"\s* (?: (?=.*:\ note:\ in\ (?:expansion|instantiation)) {_PLACE} )", re.VERBOSE
)
_NVCC_SEQUEL = re.compile(r".*instantiation of .* at line (?P<line>\d{1,9}) of (?P<path>.+)")
_ABOUT_TORCH = re.compile(r"\b(?:at|c10|torch)::|\b(?:ATen|c10|torch)/|\bTH[A-Z/]|\b(?:AT|TORCH)_")


def compiler_errors(output: Iterable[str], project_files: Iterable[Path]) -> list[Incident]:
    """Return the errors in the lines of a build's output, each once.

    One fault can give thousands of errors in torch's headers. Of those, only the first that each
    line of the project leads to counts. If a header refuses with `#error`, nothing else does.
    """
    files = _Files(project_files)
    incidents: list[Incident] = []
    refusals = []
    blamed: set[Line] = set()
    for message, places in _errors_with_places(output):
        lines = [Line(files.resolve(path), number) for path, number in places]
        own = [line for line in lines if line.path in files.paths]
        is_of_torch = any(_ABOUT_TORCH.search(text) for text in (message, *dict(places)))
        failure = Failure(COMPILER_ERROR, message)
        incident = Incident(failure, is_of_torch, is_warning=False, place=(own or lines)[0])
        if lines[0].path not in files.paths and lines[0].path.suffix not in SOURCE_SUFFIXES:
            # After the first error, a compiler does not say again how it got to a header.
            if incident.place in blamed or (incidents and not own):
                continue
            if "#error" in message:
                refusals.append(incident)
        incidents.append(incident)
        blamed.add(incident.place)
    return list(dict.fromkeys(refusals or incidents))


def _errors_with_places(output: Iterable[str]) -> Iterator[tuple[str, list[tuple[str, int]]]]:
    """Yield each error's message, with its own place and then those that led to it."""
    message = ""
    places: list[tuple[str, int]] = []
    lead_in: list[tuple[str, int]] = []
    for raw_line in output:
        line = without_colours(raw_line).replace("\0", "").rstrip()
        if "error" in line and (error := _ERROR.match(line)):
            if places:
                yield message, places
            message = error["message"]
            places = [_place(error), *lead_in]
            lead_in = []
        elif step := _LEAD_IN.match(line):
            if "required from here" in line or "In file included" in line:
                lead_in = []
            lead_in.append(_place(step))
        elif places and (step := _SEQUEL.match(line) or _NVCC_SEQUEL.match(line)):
            places.insert(1, _place(step))
    if places:
        yield message, places


def _place(match: re.Match[str]) -> tuple[str, int]:
    return match["path"], int(match["line"] or match["bracketed"])


class _Files:
    """The project's files. A compiler names them from its own folder, or in a copy of the tree."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.paths = set(paths)
        self._by_name: dict[str, list[Path]] = {}
        for path in sorted(self.paths):
            self._by_name.setdefault(path.name, []).append(path)

    def resolve(self, name: str) -> Path:
        """Return the file that a compiler means: of the project's, the most alike at its end."""
        path = Path(os.path.realpath(name))
        namesakes = self._by_name.get(path.name)
        if os.path.exists(path) or not namesakes:
            return path
        return max(namesakes, key=lambda namesake: _shared_ending(namesake, PurePath(name)))


def _shared_ending(first: PurePath, second: PurePath) -> int:
    """Count the last parts that two paths have in common."""
    count = 0
    for own, other in zip(reversed(first.parts), reversed(second.parts), strict=False):
        if own != other:
            break
        count += 1
    return count
