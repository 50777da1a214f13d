"""What a cached result rests on, and whether that is still so.

A line of *evidence* is a question that was put to the project's files, with a digest of its answer.

A search of all the modules is such a question, and is costly to ask again. So it has a cache entry
of its own: the digest of its answer, and then the evidence that this rests on in turn.
"""

from collections.abc import Iterable

from migrate.core.errors import ProjectFileError
from migrate.core.results import Read
from migrate.project.cache_folder import CacheFolder, cache_folder, digest, digest_of_text
from migrate.project.files import text_of
from migrate.project.project import Project, is_derived, name_of, remembered
from migrate.run.cache.serialising import dumps, loads


def evidence_for(project: Project, reads: Iterable[Read]) -> list[str]:
    """Return a line of evidence for each question. Raise TypeError if one is not plain data."""
    return sorted(_evidence(project, read) for read in reads)


def all_hold(project: Project, evidence: list[str]) -> bool:
    """Tell whether each question has the same answer now. Raise ValueError for a damaged line."""
    confirmed = _confirmed_lines(project)
    if confirmed.issuperset(evidence):  # neighbouring files rest on much the same
        return True
    for line in evidence:
        if line in confirmed:
            continue
        read, _, answer = line.partition("\t")
        if _digest_of_answer(project, loads(read)) != answer:
            return False
        confirmed.add(line)
    return True


def digest_of(value: object) -> str:
    """Return a short text that stands for plain data, and for no other."""
    if value is None or isinstance(value, bool):
        return str(value)
    return digest(dumps(value).encode())


@remembered
def _confirmed_lines(project: Project) -> set[str]:
    """Return the one set in which a run notes the evidence that it has seen to hold."""
    return set()


@remembered
def _evidence(project: Project, read: Read) -> str:
    return f"{dumps(read)}\t{_digest_of_answer(project, read)}"


def _digest_of_answer(project: Project, read: Read) -> str:
    if read.question == name_of(text_of):
        return digest_of_text(project, str(read.arguments[0]))
    try:
        if is_derived(read) and (folder := cache_folder(project, "searches")):
            return _digest_of_search(project, folder, read)
        return digest_of(project.ask_again(read))
    except ProjectFileError as error:
        return digest_of(("error", error.path, error.message))


@remembered
def _digest_of_search(project: Project, folder: CacheFolder, read: Read) -> str:
    """Return the digest of a search's answer. It is made again only if its inputs have changed."""
    key = folder.key(dumps(read).encode())
    lines = folder.read(key)
    if lines and all_hold(project, lines[1:]):
        return lines[0]
    answer = digest_of(project.ask_again(read))
    folder.write(key, [answer, *evidence_for(project, project.inputs_of(read))])
    return answer
