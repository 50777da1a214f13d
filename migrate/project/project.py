"""The project's files as one run sees them, and everything that is worked out from them.

A `fact` reads the disk, and a `remembered` function asks only facts and its own kind. Both take the
project first. So each answer, and each file's result, is known to rest on certain facts alone.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from migrate.core.results import Read

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")
Question = Callable[Concatenate["Project", Arguments], Answer]
Key = tuple[Hashable, ...]

_FACTS: dict[str, Callable[..., object]] = {}


class Project:
    """It owns every cache, and never looks at a file twice: make a new one to see a change."""

    def __init__(self, buffers: Mapping[Path, bytes] | None = None) -> None:
        self.buffers = dict(buffers or {})  # texts that stand in for their files, as an editor's do
        self._answers: dict[object, dict[Key, tuple[Any, set[Read]]]] = {}
        self._reads: set[Read] | None = None
        self._followed_by: dict[Read, set[Read]] = {}  # see `on_behalf_of`

    def __reduce__(self) -> tuple[object, ...]:
        return Project, (self.buffers,)  # a spawned worker starts without the answers

    @contextmanager
    def recording(self) -> Iterator[set[Read]]:
        """The facts that are asked for in the block, directly or through a remembered answer."""
        outer, self._reads = self._reads, set()
        try:
            yield (reads := self._reads)
            pending = reads & self._followed_by.keys()
            while pending:
                fresh = self._followed_by.get(pending.pop(), set()) - reads
                reads |= fresh
                pending |= fresh
        finally:
            self._reads = outer

    def on_behalf_of(self, read: Read) -> "Project":
        """A view for a shared object, such as a parsed module, that remembers what it is told.

        Only its first user would be seen to ask. So whoever records `read` gets its questions too.
        """
        return _View(self, self._followed_by.setdefault(read, set()))

    def ask_again(self, read: Read) -> object:
        """This project's answer to a recorded question."""
        return _FACTS[read.question](self, *read.arguments)

    def answer(self, question: Callable[..., Any], arguments: Key, is_fact: bool) -> Any:
        answers = self._answers.setdefault(question, {})
        if (known := answers.get(arguments)) is None:
            outer, self._reads = self._reads, set()
            reads = {Read(question.__name__, arguments)} if is_fact else self._reads
            try:
                known = question(self, *arguments), reads
            finally:
                self._reads = outer
                if outer is not None:  # a caller may go on after an error
                    outer |= reads
            answers[arguments] = known
        elif self._reads is not None:
            self._reads |= known[1]
        return known[0]


class _View(Project):
    def __init__(self, project: Project, asked: set[Read]) -> None:
        self._project, self._asked = project, asked

    def answer(self, question: Callable[..., Any], arguments: Key, is_fact: bool) -> Any:
        project = self._project
        outer, project._reads = project._reads, self._asked
        try:
            return project.answer(question, arguments, is_fact)
        finally:
            project._reads = outer


def fact(question: Question[Arguments, Answer]) -> Question[Arguments, Answer]:
    """Remember the answers of a function that reads the disk, and record each use of it."""
    _FACTS[question.__name__] = asking = _asking(question, is_fact=True)
    return asking


def remembered(question: Question[Arguments, Answer]) -> Question[Arguments, Answer]:
    """Remember a function's answers, each with the facts that it rests on."""
    return _asking(question, is_fact=False)


def _asking(question: Question[Arguments, Answer], is_fact: bool) -> Question[Arguments, Answer]:
    @wraps(question)
    def ask(project: Project, /, *arguments: Arguments.args, **_: Arguments.kwargs) -> Answer:
        answer: Answer = project.answer(question, arguments, is_fact)
        return answer

    return ask
