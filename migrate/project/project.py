"""The project's files as one run sees them, and everything that is worked out from them.

Three decorators remember the answers of a function that takes the project first:

- A `fact` looks at the disk. Each use of one is recorded as a `Read`.
- A `remembered` function asks only facts, and other remembered functions. A use of it records the
  facts that its answer rests on.
- A `derived_fact` also asks only facts, but very many, as a search of all the modules does. A use
  of it is recorded as one `Read`. Its answer stays the same through most changes of its `inputs`.

So each file's result is known to rest on certain facts alone. The result cache asks those again,
and keeps the result for as long as their answers stay the same.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, wraps
from importlib import import_module
from pathlib import Path
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from migrate.core.results import Read

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")
Question = Callable[Concatenate["Project", Arguments], Answer]
Key = tuple[Hashable, ...]

_FACTS: dict[str, Callable[..., object]] = {}  # by `name_of`, which a Read stores
_DERIVED_FACTS: set[Callable[..., object]] = set()


class _Known(NamedTuple):
    """An answer, with facts by their numbers. A set for each answer would take far more memory."""

    answer: Any
    reads: tuple[int, ...]  # what a use of the answer records
    inputs: tuple[int, ...]  # the facts that were asked while it was worked out


class Project:
    """The owner of every answer. It never looks at a file twice: make a new one to see a change."""

    def __init__(self, buffers: Mapping[Path, bytes] | None = None, uses_cache: bool = False):
        self.buffers = dict(buffers or {})  # texts that stand in for their files, as an editor's do
        self.uses_cache = uses_cache  # whether it may read and write the user's cache folder
        self._answers: dict[object, dict[Key, _Known]] = defaultdict(dict)
        self._facts: list[Read] = []  # a fact's number is its place here
        self._reads: set[int] = set()  # where reads are being recorded
        self._followed_by: dict[int, set[int]] = {}  # see `on_behalf_of`

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle it without its answers, for a worker process that is spawned."""
        return Project, (self.buffers, self.uses_cache)

    @contextmanager
    def recording(self) -> Iterator[set[Read]]:
        """Give a set that, after the block, has each fact that the block asked for in any way.

        A recording around this one does not get them.
        """
        reads: set[Read] = set()
        with self.unrecorded():
            yield reads
            numbers = self._reads
        pending = numbers & self._followed_by.keys()
        while pending:
            fresh = self._followed_by.get(pending.pop(), set()) - numbers
            numbers |= fresh
            pending |= fresh
        reads.update(self._facts[number] for number in numbers)

    @contextmanager
    def unrecorded(self) -> Iterator[None]:
        """Keep the facts that the block asks for out of any recording around it."""
        outer = self._reads
        self._reads = set()
        try:
            yield
        finally:
            self._reads = outer

    def on_behalf_of(self, read: Read) -> "Project":
        """Return a view for a shared object, such as a parsed module, that keeps its own answers.

        Only the first user of that object would be seen to ask. So whatever is asked through the
        view is recorded for everyone who records `read`.
        """
        (number,) = self._known(read).reads
        return _View(self, self._followed_by.setdefault(number, set()))

    def ask_again(self, read: Read) -> object:
        """Return this project's answer to a recorded question."""
        return self.answer(_fact_named(read.question), read.arguments, is_fact=True)

    def inputs_of(self, read: Read) -> list[Read]:
        """Return the facts from which the answer to a `derived_fact` was worked out."""
        return [self._facts[number] for number in self._known(read).inputs]

    def agrees_with(self, other: "Project", reads: Iterable[Read]) -> bool:
        """Tell whether two projects give the same answers to some recorded questions."""
        return all(self.ask_again(read) == other.ask_again(read) for read in reads)

    def answer(self, question: Callable[..., Any], arguments: Key, *, is_fact: bool) -> Any:
        """Return what `question` gives for these arguments, and record what that rests on."""
        answers = self._answers[question]
        known = answers.get(arguments)
        if known is None:
            known = self._work_out(question, arguments, is_fact=is_fact)
            answers[arguments] = known
        elif known.reads:
            self._reads.update(known.reads)
        return known.answer

    def _known(self, read: Read) -> _Known:
        self.ask_again(read)
        return self._answers[_fact_named(read.question)][read.arguments]

    def _work_out(self, question: Callable[..., Any], arguments: Key, *, is_fact: bool) -> _Known:
        outer = self._reads
        inputs: set[int] = set()
        reads = inputs
        if is_fact:
            reads = {len(self._facts)}
            self._facts.append(Read(name_of(question), arguments))
        self._reads = inputs
        try:
            answer = question(self, *arguments)
        finally:
            self._reads = outer
            outer |= reads  # even after an error, as the caller may go on
        if is_fact:
            return _Known(answer, tuple(reads), tuple(inputs))
        return _Known(answer, tuple(reads), ())


class _View(Project):
    """A project whose questions are all recorded in one set, whoever is asking at the time."""

    def __init__(self, project: Project, asked: set[int]) -> None:
        self._project = project
        self._asked = asked

    def answer(self, question: Callable[..., Any], arguments: Key, *, is_fact: bool) -> Any:
        project = self._project
        outer = project._reads
        project._reads = self._asked
        try:
            return project.answer(question, arguments, is_fact=is_fact)
        finally:
            project._reads = outer


def fact(question: Question[Arguments, Answer]) -> Question[Arguments, Answer]:
    """Remember the answers of a function that looks at the disk, and record each use of it.

    The cache stores its arguments and compares its answers, so both must be plain data.
    """
    _FACTS[name_of(question)] = question
    return _through_the_project(question, is_fact=True)


def derived_fact(question: Question[Arguments, Answer]) -> Question[Arguments, Answer]:
    """Make a fact of a function that looks at the disk only through other facts."""
    _DERIVED_FACTS.add(question)
    return fact(question)


def is_derived(read: Read) -> bool:
    return _fact_named(read.question) in _DERIVED_FACTS


@cache
def name_of(question: Callable[..., object]) -> str:
    """Return how a `Read` names a fact: `project.files.text_of`."""
    return f"{question.__module__.removeprefix('migrate.')}.{question.__name__}"


def _fact_named(name: str) -> Callable[..., object]:
    """Return the fact that `name_of` gave a name for, or raise KeyError.

    A run that finds all its results in the cache has not imported their modules yet.
    """
    if name not in _FACTS:
        with suppress(ImportError):
            import_module(f"migrate.{name.rpartition('.')[0]}")
    return _FACTS[name]


def remembered(question: Question[Arguments, Answer]) -> Question[Arguments, Answer]:
    """Remember a function's answers, each with the facts that it rests on."""
    return _through_the_project(question, is_fact=False)


def _through_the_project(
    question: Question[Arguments, Answer], *, is_fact: bool
) -> Question[Arguments, Answer]:
    @wraps(question)
    def ask(project: Project, /, *arguments: Arguments.args, **_: Arguments.kwargs) -> Answer:
        answer: Answer = project.answer(question, arguments, is_fact=is_fact)
        return answer

    return ask
