"""What a C++ file gets from the project's headers, and from the files that include it."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from migrate.core.lines import decode
from migrate.cpp.syntax.definitions import Definition, definitions_in
from migrate.cpp.syntax.directives import NO_POSITION, Condition, Directives
from migrate.cpp.syntax.lexer import Tokens
from migrate.project.context import Context
from migrate.project.files import text_of
from migrate.project.includes import ScannedFile, includers, reachable_files, scan_file, scan_text
from migrate.project.index import index_root
from migrate.project.project import Project, remembered

if TYPE_CHECKING:
    from migrate.cpp.syntax.structure import Declaration

Answer = TypeVar("Answer")
# A function of a file's text. The project remembers its answer for each file.
Question = Callable[[bytes, Context], Answer]


class Inclusion(NamedTuple, Generic[Answer]):
    """One file that includes another."""

    path: Path  # of the file that has the #include
    names: frozenset[str]  # by which it names the other
    answer: Answer  # to a question about it


class Headers:
    """Some files that one file, the *owner*, can see. This class has none; its subclasses do."""

    def definitions(self, name: str) -> Sequence[Definition]:
        """Return each #define and #undef of `name` in these files."""
        return ()

    def may_define(self, names: Collection[str]) -> set[str]:
        """Return those of `names` that a quick search, which also reads comments, finds defined."""
        return set()

    def declarations(self, name: str) -> "Sequence[Declaration]":
        """Return the functions, fields, types and constants of that name in these files."""
        return ()

    def mention(self, pattern: bytes) -> bool:
        """Tell whether a regular expression matches in any of these files."""
        return False

    def ask(self, question: Question[Answer], containing: bytes = b"") -> Sequence[Answer]:
        """Return the answer to a question for each of these files that contains some text."""
        return ()

    def ask_included(self, name: str, question: Question[Answer]) -> Sequence[Answer]:
        """Return the answer to a question for each file that the owner's include may mean."""
        return ()

    def ask_includers(self, question: Question[Answer]) -> Iterable[Inclusion[Answer]]:
        """Yield each step by which a file includes the owner, directly or not, with its answer."""
        return ()

    @property
    def external_includes(self) -> frozenset[str]:
        """The names that these files include, and that are no files of the project."""
        return frozenset()

    @property
    def project_includes(self) -> frozenset[str]:
        """The names that the owner and these files include, and that are files of the project."""
        return frozenset()

    def always_included_through(self, name: str) -> Iterable[str]:
        """Yield the names that the owner's include of `name` goes on to include, under no #if."""
        return ()

    def inclusion_conditions(self) -> Iterable[tuple[Condition, ...]]:
        """Yield the #if tests around each #include of the owner by another file."""
        return ()

    def includers(self) -> "Headers":
        """Return the files that include the owner, directly or not, and their other headers."""
        return Headers()

    def files_that_see(self, path: str) -> "Headers":
        """Return the file at `path`, and the files that include it, directly or not."""
        return Headers()


class _FileSet(Headers):
    """Any list of the project's files. `Headers` says what each method returns."""

    def __init__(self, project: Project, files: list[ScannedFile]) -> None:
        self._project = project
        self._files = files

    def definitions(self, name: str) -> Sequence[Definition]:
        definitions: list[Definition] = []
        for file in self._files:
            if name in file.macros:
                definitions += _directives_of(self._project, file.path).definitions.get(name, ())
        return definitions

    def may_define(self, names: Collection[str]) -> set[str]:
        defined: set[str] = set()
        for file in self._files:
            defined |= file.macros.intersection(names)
        return defined

    def declarations(self, name: str) -> "Sequence[Declaration]":
        declarations: list[Declaration] = []
        for declared in self.ask(_declarations_in, containing=name.encode()):
            declarations += declared.get(name, ())
        return declarations

    def mention(self, pattern: bytes) -> bool:
        return any(_mentions(self._project, file.path, pattern) for file in self._files)

    def ask(self, question: Question[Answer], containing: bytes = b"") -> Sequence[Answer]:
        answers = []
        for file in self._files:
            if containing in text_of(self._project, file.path):
                answers.append(_answer(self._project, file.path, question))
        return answers

    @cached_property
    def external_includes(self) -> frozenset[str]:
        names = set()
        for file in self._files:
            names |= {include.name for include in file.includes if not include.paths}
        return frozenset(names)


class ProjectHeaders(_FileSet):
    """The project's headers that the file at `path`, with that `text`, includes at any depth."""

    def __init__(self, project: Project, path: Path, text: bytes) -> None:
        self._project = project
        self._root = index_root(project, path.parent)
        self._owner = scan_text(project, str(path), text, self._root)
        _, *headers = self._with_their_headers([self._owner])
        super().__init__(project, headers)

    @cached_property
    def project_includes(self) -> frozenset[str]:
        names = set()
        for file in (self._owner, *self._files):
            names |= {include.name for include in file.includes if include.paths}
        return frozenset(names)

    def ask_included(self, name: str, question: Question[Answer]) -> Sequence[Answer]:
        paths = self._paths_by_name.get(name, ())
        return [_answer(self._project, path, question) for path in paths]

    @cached_property
    def _paths_by_name(self) -> dict[str, tuple[str, ...]]:
        return dict(self._owner.includes)

    def ask_includers(self, question: Question[Answer]) -> Iterator[Inclusion[Answer]]:
        for file in self._with_their_includers([self._owner]):
            for path in self._direct_includers(file):
                includes = scan_file(self._project, path, self._root).includes
                names = frozenset(name for name, paths in includes if file.path in paths)
                yield Inclusion(Path(path), names, _answer(self._project, path, question))

    def always_included_through(self, name: str) -> Iterator[str]:
        def next_paths(file: ScannedFile) -> Iterator[str]:
            """Yield the files that a file surely includes. For the owner, only `name` counts."""
            followed = {name} if file is self._owner else self._unconditional_includes(file)
            for include in file.includes:
                if include.name in followed:
                    yield from include.paths

        for file in reachable_files(self._project, [self._owner], next_paths, self._root):
            if file is not self._owner:
                yield from self._unconditional_includes(file)

    def inclusion_conditions(self) -> Iterator[tuple[Condition, ...]]:
        for path in self._direct_includers(self._owner):
            includes = scan_file(self._project, path, self._root).includes
            owners_names = {name for name, paths in includes if self._owner.path in paths}
            for name, conditions in _directives_of(self._project, path).includes:
                if name in owners_names:
                    yield conditions

    def includers(self) -> Headers:
        files = self._with_their_headers(self._with_their_includers([self._owner]))
        own = {file.path for file in (self._owner, *self._files)}
        return _FileSet(self._project, [file for file in files if file.path not in own])

    def files_that_see(self, path: str) -> Headers:
        files = self._with_their_includers([scan_file(self._project, path, self._root)])
        # Without a root nothing is indexed, and only the owner is known to include it.
        if all(file.path != self._owner.path for file in files):
            files.append(self._owner)
        return _FileSet(self._project, files)

    def _with_their_headers(self, files: list[ScannedFile]) -> list[ScannedFile]:
        """Return `files`, and then all that they include, directly or not."""
        return list(
            reachable_files(self._project, files, lambda file: file.included_paths, self._root)
        )

    def _with_their_includers(self, files: list[ScannedFile]) -> list[ScannedFile]:
        """Return `files`, and then all that include them, directly or not."""
        return list(reachable_files(self._project, files, self._direct_includers, self._root))

    def _direct_includers(self, file: ScannedFile) -> tuple[str, ...]:
        return includers(self._project, file.path, self._root)

    def _unconditional_includes(self, file: ScannedFile) -> set[str]:
        """Return the names that a file includes under no #if."""
        includes = _directives_of(self._project, file.path).includes
        return {name for name, conditions in includes if not conditions}


class _FileDirectives(NamedTuple):
    """What the directives of one file mean to another, in which their positions mean nothing."""

    definitions: dict[str, list[Definition]]
    includes: list[tuple[str, tuple[Condition, ...]]]  # each name, with the #if tests around it


@remembered
def _directives_of(project: Project, path: str) -> _FileDirectives:
    """Lex a file, and keep only its macros and its includes."""
    tokens = Tokens(text_of(project, path))
    directives = Directives(tokens)
    definitions = {}
    for name, versions in definitions_in(tokens, directives, os.path.basename(path)).items():
        definitions[name] = [_seen_from_outside(definition, path) for definition in versions]
    includes = []
    for include in directives.includes:
        conditions = _without_positions(directives.conditions_at(include.first))
        includes.append((decode(include.header), conditions))
    return _FileDirectives(definitions, includes)


def _seen_from_outside(definition: Definition, path: str) -> Definition:
    """Return a definition in the file at `path` as it is for the files that include that."""
    conditions = _without_positions(definition.conditions)
    return definition._replace(conditions=conditions, position=NO_POSITION, path=path)


def _without_positions(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    return tuple(condition.without_position() for condition in conditions)


def _declarations_in(text: bytes, context: Context) -> "dict[str, list[Declaration]]":
    """Parse a file, and keep only the names that it declares."""
    from migrate.cpp.syntax.structure import Structure

    return Structure(text).declarations


@remembered
def _answer(project: Project, path: str, question: Question[Answer]) -> Answer:
    """Ask a question of the file at `path`, once for the whole project."""
    return question(text_of(project, path), Context(Path(path), project=project))


@remembered
def _mentions(project: Project, path: str, pattern: bytes) -> bool:
    """Tell whether a regular expression matches in the file at `path`."""
    return re.search(pattern, text_of(project, path)) is not None
