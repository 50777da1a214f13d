"""What a run hands to the reports."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from migrate.core.checks import Proof
from migrate.core.edit import Edit, Span
from migrate.core.finding import Level, Refusal
from migrate.core.lines import Position
from migrate.core.version import Bound, Declared, Target, TorchVersion


class Excerpt(NamedTuple):
    """The code around a finding. In a notebook, `start` counts within `cell`."""

    text: str
    start: Position
    width: int
    cell: int | None


class Fingerprint(NamedTuple):
    """What a baseline knows a finding by. It holds no line number."""

    rule: str
    level: str
    code: str
    context: str  # digests of the lines before it, its own, and those after it


class Step(NamedTuple):
    """A file around a run of migration passes, which `--verify` can prove equal."""

    before: bytes
    after: bytes
    is_inline_cpp: bool = False  # then these are the C++ of one string, not the file


class Read(NamedTuple):
    """One question that was put to the project's files."""

    question: str
    arguments: tuple[Hashable, ...]


class Hunk(NamedTuple):
    before: tuple[str, ...]
    after: tuple[str, ...]


class Dispatch(NamedTuple):
    line: int
    function: str
    label: str
    macro: str
    dtypes: tuple[str, ...]
    # A dtype that only some builds have, a template parameter, or `...` for an incomplete list.
    unresolved: tuple[str, ...]
    is_open: bool  # something unresolved may be any dtype
    is_index: bool


class Limit(NamedTuple):
    """A use that no guard keeps from the releases which lack its name."""

    name: str
    lacking: frozenset[TorchVersion]
    is_at_import: bool
    span: Span
    line: int = 0  # in the file, which the engine works out


class Survey(NamedTuple):
    migrated: Mapping[str, int]  # by rule, the calls that are already in the new form
    dispatches: tuple[Dispatch, ...] = ()


@dataclass(frozen=True, eq=False)
class Diagnostic:
    """A finding with its place in the file and its fate."""

    rule: str
    level: Level
    message: str
    subject: str
    span: Span  # in the code, which is not the file's bytes in a notebook or a wide encoding
    start: Position
    end: Position
    excerpt: Excerpt
    fingerprint: Fingerprint
    needs: TorchVersion | None  # None if there is no fix
    condition: str | None  # set if the fix is unsafe
    held_by: Bound | None
    applicable: bool  # this run's options allow the fix
    compat_ops: tuple[str, ...] = ()
    outgrown: Path | None = None
    # Of the text that `start` is in. Empty if another fix must be made first, or if the fix does
    # not apply and the run did not ask for details.
    edits: tuple[Edit, ...] = ()
    preview: tuple[Hunk, ...] = ()
    fixed: bool = False

    @property
    def safety(self) -> str | None:
        if self.needs is None:
            return None
        return "unsafe" if self.condition else "safe"


class CompatOffer(NamedTuple):
    """What `--compat` would do for a file, in a run without it."""

    package: str = ""  # where the module would go
    rules: frozenset[str] = frozenset()  # those whose withheld fixes it would let through
    unaided: frozenset[str] = frozenset()  # the messages of those rules that would stay


@dataclass(frozen=True, eq=False)
class FileResult:
    name: str  # as the user would type it
    path: Path
    diagnostics: tuple[Diagnostic, ...] = ()
    target: Target = field(default_factory=Target)
    declared: Declared | None = None  # None if the file needed no parser
    fail_on: Level = Level.WARNING
    change: tuple[bytes, bytes] | None = None  # before and after
    notice: str | None = None
    proof: Proof | None = None
    migrations: tuple[Step, ...] = ()
    rules: frozenset[str] = frozenset()  # those that were enabled
    baselined: tuple[Fingerprint, ...] = ()
    stale: int = 0  # baseline entries that match nothing now
    survey: Survey | None = None
    limits: tuple[Limit, ...] = ()
    compat_module: Path | None = None
    compat_offer: CompatOffer = field(default_factory=CompatOffer)
    is_compat_module: bool = False
    is_declaration: bool = False  # a project file that --raise-floor edits, and no rule reads
    reads: frozenset[Read] = frozenset()  # what else of the project its rules looked at

    @property
    def is_source(self) -> bool:
        return not (self.is_compat_module or self.is_declaration)

    @property
    def is_open(self) -> bool:
        """Whether its project can be installed with a torch of any age."""
        return self.declared is not None and self.declared.is_open

    @property
    def compat_ops(self) -> set[str]:
        return {op for found in self.diagnostics if found.applicable for op in found.compat_ops}

    @property
    def outgrown(self) -> set[Path]:
        """The compatibility modules that its calls no longer need."""
        return {diagnostic.outgrown for diagnostic in self.diagnostics if diagnostic.outgrown}

    @property
    def fails(self) -> bool:
        return any(not found.fixed and found.level >= self.fail_on for found in self.diagnostics)


class FileError(NamedTuple):
    name: str
    message: str


class Skipped(NamedTuple):
    name: str
    kind: str  # a singular noun phrase, such as "generated file"
    expected: bool = False  # the user asked for it or would never wonder, so only -v shows it


class OutgrownModule(NamedTuple):
    name: str
    users: list[str]  # those that are left


class Raise(NamedTuple):
    """What --raise-floor made of one statement."""

    bound: Bound
    floor: TorchVersion
    refusal: Refusal | None


class Invocation(NamedTuple):
    """A command line. Each option is its long flag, with its value if it takes one."""

    command: str = "fix"
    paths: tuple[str, ...] = ()
    options: tuple[tuple[str, str | None], ...] = ()


Entry = FileResult | FileError | Skipped


@dataclass
class RunResult:
    wrote: bool  # False under --check and --diff
    verified_with: str | None = None  # the torch of --verify
    is_lint: bool = False  # `migrate check`, where a pending fix fails only by its level
    files: list[FileResult] = field(default_factory=list)
    errors: list[FileError] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    outgrown: list[OutgrownModule] = field(default_factory=list)
    raises: list[Raise] = field(default_factory=list)
    invocation: Invocation = field(default_factory=Invocation)

    def add(self, entry: Entry) -> None:
        if isinstance(entry, FileResult):
            self.files.append(entry)
        elif isinstance(entry, Skipped):
            self.skipped.append(entry)
        elif entry not in self.errors:  # one bad settings file stops many sources
            self.errors.append(entry)

    def sort(self) -> None:
        self.files.sort(key=lambda file: file.name)
        self.errors.sort()
        self.skipped.sort()

    def diagnostics(self) -> Iterator[tuple[FileResult, Diagnostic]]:
        return ((file, found) for file in self.files for found in file.diagnostics)

    @property
    def changed(self) -> list[FileResult]:
        return [file for file in self.files if file.change]

    @property
    def proof(self) -> Proof:
        proofs = [file.proof for file in self.files if file.proof]
        return Proof(*(sum(counts) for counts in zip(Proof(0), *proofs, strict=True)))

    @property
    def exit_status(self) -> int:
        if self.errors:
            return 2
        pending = self.changed and not self.wrote and not self.is_lint
        is_still_false = any(attempt.refusal for attempt in self.raises)
        return 1 if pending or is_still_false or any(file.fails for file in self.files) else 0
