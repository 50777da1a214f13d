"""`--verify`: checking a run's changes against a real torch, before any is written.

Each prover imports the parts for its language only when it needs them, as they load a parser.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from migrate.core.checks import Proof
from migrate.core.errors import MigrateError, MissingToolError
from migrate.engine.languages import FileKind
from migrate.verify.toolchain.child import ChildError, call_in_torch
from migrate.verify.toolchain.torch_install import find_torch, torch_headers


class Change(NamedTuple):
    """A file, or the C++ in one of its strings, before and after a rewrite."""

    kind: FileKind
    path: Path
    before: bytes
    after: bytes
    compat: str | None = None  # the compatibility module that its calls may go through


Verdict = Proof | MigrateError  # the error says what differs


class CppProver:
    """Proves changes to C++ with the real preprocessor."""

    def __init__(
        self, python: str | None, include: Path | None, added_dtype: str | None = None
    ) -> None:
        """Use torch's headers in `include`, or else those of the torch that `python` has.

        `added_dtype` is the dtype that each changed call is to gain, for `migrate add-dtype`.
        """
        from migrate.cpp.model.macros import V2_SINCE
        from migrate.verify.proofs.preprocessor import Preprocessor

        if include:
            self.torch = torch_headers(include, V2_SINCE)
        else:
            self.torch = find_torch(python, V2_SINCE)
        self._preprocessor = Preprocessor(self.torch)
        self._added_dtype = added_dtype

    def prove(self, changes: Sequence[Change], jobs: int) -> list[Verdict]:
        """Return a verdict for each change, in order."""
        from migrate.verify.proofs.dispatch_proof import prove_dispatches

        def prove_one(change: Change) -> Verdict:
            try:
                return prove_dispatches(
                    self._preprocessor, change.path, change.before, change.after, self._added_dtype
                )
            except MigrateError as error:
                return error

        # Threads are enough, since the preprocessor's processes do the work.
        with ThreadPoolExecutor(jobs) as pool:
            return list(pool.map(prove_one, changes))


class PythonProver:
    """Proves changes to Python with torch's real functions, and those to the C++ in its strings."""

    def __init__(self, python: str | None) -> None:
        from migrate.releases.foreach import SINCE

        self.torch = find_torch(python, SINCE)

    def prove(self, changes: Sequence[Change], jobs: int) -> list[Verdict]:
        """Return a verdict for each change, in order."""
        cpp_changes = [change for change in changes if _is_cpp(change)]
        python_changes = [change for change in changes if not _is_cpp(change)]
        cpp_verdicts = iter(self._prove_inline_cpp(cpp_changes, jobs))
        python_verdicts = iter(self._prove_calls(python_changes))
        verdicts = []
        for change in changes:
            if _is_cpp(change):
                verdicts.append(next(cpp_verdicts))
            else:
                verdicts.append(next(python_verdicts))
        return verdicts

    def _prove_inline_cpp(self, changes: Sequence[Change], jobs: int) -> list[Verdict]:
        if not changes:  # then no compiler is needed
            return []
        return CppProver(self.torch.python, include=None).prove(changes, jobs)

    def _prove_calls(self, changes: Sequence[Change]) -> list[Verdict]:
        """Return a verdict on the foreach calls of each Python change, in order."""
        from migrate.verify.proofs.foreach_proof import describe_calls, prove_calls

        if not changes:
            return []
        files = []
        for change in changes:
            before = describe_calls(change.kind, change.path, change.before, change.compat)
            after = describe_calls(change.kind, change.path, change.after, change.compat)
            files.append([before, after])
        try:
            # One child binds the calls of every file, so that torch is imported only once.
            bound_files = call_in_torch(self.torch, "binding", files=files)
        except ChildError as error:
            raise MissingToolError(f"torch {self.torch.label} does not run: {error}") from None

        verdicts: list[Verdict] = []
        for before, after in bound_files:
            try:
                verdicts.append(prove_calls(before, after))
            except MigrateError as error:
                verdicts.append(error)
        return verdicts


Prover = CppProver | PythonProver


def _is_cpp(change: Change) -> bool:
    return change.kind.language.name == "cpp"
