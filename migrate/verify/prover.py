"""`--verify`: checking a run's changes against a real torch, before any is written."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from migrate.core.checks import Proof
from migrate.core.errors import MigrateError, MissingToolError
from migrate.engine.languages import FileKind
from migrate.verify.child import ChildError, ask
from migrate.verify.torch_install import find_torch, torch_headers


class Change(NamedTuple):
    kind: FileKind
    path: Path
    before: bytes
    after: bytes
    compat: str | None = None


Verdict = Proof | MigrateError


class CppProver:
    def __init__(self, python: str | None, include: Path | None, added: str | None = None) -> None:
        """`added` is the dtype that each changed call is to gain."""
        from migrate.cpp.model.macros import V2_SINCE
        from migrate.verify.preprocessor import Preprocessor

        self.torch = torch_headers(include, V2_SINCE) if include else find_torch(python, V2_SINCE)
        self._preprocessor, self._added = Preprocessor(self.torch), added

    def prove(self, changes: Sequence[Change], jobs: int) -> list[Verdict]:
        from migrate.verify.dispatch_proof import prove_dispatches

        def verdict(change: Change) -> Verdict:
            return _caught(
                lambda: prove_dispatches(
                    self._preprocessor, change.path, change.before, change.after, self._added
                )
            )

        with ThreadPoolExecutor(jobs) as pool:  # the preprocessor's processes do the work
            return list(pool.map(verdict, changes))


class PythonProver:
    def __init__(self, python: str | None) -> None:
        from migrate.releases.foreach import SINCE

        self.torch = find_torch(python, SINCE)

    def prove(self, changes: Sequence[Change], jobs: int) -> list[Verdict]:
        inline = [change for change in changes if change.kind.language.name == "cpp"]
        verdicts = {
            "cpp": iter(CppProver(self.torch.python, None).prove(inline, jobs) if inline else ()),
            "py": iter(
                self._prove_calls(
                    [change for change in changes if change.kind.language.name == "py"]
                )
            ),
        }
        return [next(verdicts[change.kind.language.name]) for change in changes]

    def _prove_calls(self, changes: Sequence[Change]) -> list[Verdict]:
        from migrate.verify.foreach_proof import described_calls, prove_calls

        files = [
            [
                described_calls(change.kind, change.path, data, change.compat)
                for data in (change.before, change.after)
            ]
            for change in changes
        ]
        try:
            bound = ask(self.torch, "binding", files=files) if files else []  # one import of torch
        except ChildError as error:
            raise MissingToolError(f"torch {self.torch.label} does not run: {error}") from None
        return [_caught(partial(prove_calls, *versions)) for versions in bound]


Prover = CppProver | PythonProver


def _caught(prove: Callable[[], Proof]) -> Verdict:
    try:
        return prove()
    except MigrateError as error:
        return error
