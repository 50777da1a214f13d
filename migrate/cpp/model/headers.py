"""What a C++ file gets from the project's headers, and from the files that include it."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from migrate.core.lines import decode
from migrate.cpp.syntax.records import Condition, Declaration, Definition
from migrate.project.context import Context
from migrate.project.files import text_of
from migrate.project.includes import File, includers, scan, scanned
from migrate.project.index import index_root
from migrate.project.project import Project, remembered

Answer = TypeVar("Answer")


class Headers:
    """What a file gets from the project's headers, directly included or not. Here, nothing."""

    def definitions(self, name: str) -> Sequence[Definition]:
        return ()

    def may_define(self, names: Collection[str]) -> set[str]:
        return set()

    def declarations(self, name: str) -> Sequence[Declaration]:
        return ()

    def mention(self, pattern: bytes) -> bool:
        """Whether the regular expression matches in any of them."""
        return False

    def always_included_by(self, name: str) -> Iterable[str]:
        """The names that the file's include of `name` goes on to include, under no #if."""
        return ()

    def inclusions(self) -> Iterable[tuple[Condition, ...]]:
        """For each #include of the file itself, the conditions around it."""
        return ()

    def ask(
        self, question: Callable[[bytes, Context], Answer], holding: bytes
    ) -> Sequence[tuple[str, Answer]]:
        """The path of each of them that holds the text `holding`, with its remembered answer."""
        return ()

    def seeing(self, path: str) -> "Headers":
        """The file at `path`, and the files that include it, directly or not."""
        return Headers()

    @property
    def around(self) -> "Headers":
        """The files that include this one, and their other headers."""
        return Headers()

    @property
    def found(self) -> frozenset[str]:
        """The included names that are files of the project."""
        return frozenset()

    @property
    def outside(self) -> frozenset[str]:
        """What those files include from elsewhere."""
        return frozenset()


class _Files(Headers):
    """What some of the project's files hold."""

    def __init__(self, project: Project, files: list[File]) -> None:
        self._project, self._files = project, files
        self._declarations: dict[str, list[Declaration]] = {}

    def definitions(self, name: str) -> Sequence[Definition]:
        suspects = (file.path for file in self._files if name in file.macros)
        tables = (_directives_of(self._project, path).definitions for path in suspects)
        return [definition for table in tables for definition in table.get(name, ())]

    def may_define(self, names: Collection[str]) -> set[str]:
        return {name for file in self._files for name in file.macros.intersection(names)}

    def declarations(self, name: str) -> Sequence[Declaration]:
        if name not in self._declarations:
            project, paths = self._project, (file.path for file in self._files)
            suspects = (path for path in paths if name.encode() in text_of(project, path))
            tables = (_declared_in(project, path) for path in suspects)
            self._declarations[name] = [found for table in tables for found in table.get(name, ())]
        return self._declarations[name]

    def mention(self, pattern: bytes) -> bool:
        return any(_mentions(self._project, file.path, pattern) for file in self._files)

    def ask(
        self, question: Callable[[bytes, Context], Answer], holding: bytes
    ) -> Sequence[tuple[str, Answer]]:
        project = self._project
        paths = (file.path for file in self._files if holding in text_of(project, file.path))
        return [(path, _answer(project, path, question)) for path in paths]

    @cached_property
    def outside(self) -> frozenset[str]:
        pairs = (pair for file in self._files for pair in file.included)
        return frozenset(name for name, paths in pairs if not paths)


class ProjectHeaders(_Files):
    def __init__(self, project: Project, path: Path, text: bytes) -> None:
        self._project, self._root = project, index_root(project, path.parent)
        self._own = scan(project, str(path), text, self._root)
        super().__init__(project, self._closure([self._own], _children)[1:])

    @cached_property
    def found(self) -> frozenset[str]:
        pairs = (pair for file in (self._own, *self._files) for pair in file.included)
        return frozenset(name for name, paths in pairs if paths)

    @cached_property
    def around(self) -> Headers:
        above = self._closure([self._own], self._parents)
        known = {file.path for file in (self._own, *self._files)}
        beside = self._closure(above, _children)
        return _Files(self._project, [file for file in beside if file.path not in known])

    def seeing(self, path: str) -> Headers:
        start = scanned(self._project, path, self._root)
        above = self._closure([start], self._parents)
        # Without a root nothing is indexed, and only this file is known to include it.
        is_missed = all(file.path != self._own.path for file in above)
        return _Files(self._project, [*above, self._own] if is_missed else above)

    def inclusions(self) -> Iterator[tuple[Condition, ...]]:
        for path in self._parents(self._own):
            included = scanned(self._project, path, self._root).included
            names = {name for name, paths in included if self._own.path in paths}
            includes = _directives_of(self._project, path).includes
            yield from (conditions for name, conditions in includes if name in names)

    def always_included_by(self, name: str) -> Iterator[str]:
        def names(file: File) -> set[str]:
            includes = _directives_of(self._project, file.path).includes
            return {name for name, conditions in includes if not conditions}

        def children(file: File) -> Iterator[str]:
            wanted = {name} if file is self._own else names(file)
            return (path for child, paths in file.included if child in wanted for path in paths)

        for file in self._closure([self._own], children)[1:]:
            yield from names(file)

    def _parents(self, file: File) -> tuple[str, ...]:
        return includers(self._project, file.path, self._root)

    def _closure(self, start: list[File], step: Callable[[File], Iterable[str]]) -> list[File]:
        files, seen = list(start), {file.path for file in start}
        for file in files:
            fresh = [path for path in dict.fromkeys(step(file)) if path not in seen]
            seen.update(fresh)
            files += (scanned(self._project, path, self._root) for path in fresh)
        return files


def _children(file: File) -> Iterator[str]:
    return (path for _, paths in file.included for path in paths)


class _Directives(NamedTuple):
    definitions: dict[str, list[Definition]]
    includes: list[tuple[str, tuple[Condition, ...]]]


@remembered
def _directives_of(project: Project, path: str) -> _Directives:
    from migrate.cpp.syntax.definitions import definitions_in
    from migrate.cpp.syntax.directives import Directives
    from migrate.cpp.syntax.lexer import Tokens

    tokens = Tokens(text_of(project, path))
    directives = Directives(tokens)
    definitions = {
        name: [
            old._replace(conditions=_afar(old.conditions), position=-1, path=path) for old in found
        ]
        for name, found in definitions_in(tokens, directives, os.path.basename(path)).items()
    }
    includes = [
        (decode(line.header), _afar(directives.conditions_at(line.first)))
        for line in directives
        if line.header
    ]
    return _Directives(definitions, includes)


def _afar(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    return tuple(condition._replace(position=-1) for condition in conditions)


@remembered
def _declared_in(project: Project, path: str) -> dict[str, list[Declaration]]:
    from migrate.cpp.syntax.structure import Structure

    return Structure(text_of(project, path)).declarations


@remembered
def _answer(project: Project, path: str, question: Callable[[bytes, Context], Answer]) -> Answer:
    return question(text_of(project, path), Context(Path(path), project=project))


@remembered
def _mentions(project: Project, path: str, pattern: bytes) -> bool:
    return re.search(pattern, text_of(project, path)) is not None
