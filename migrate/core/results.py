"""What a run hands to the reports."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from migrate.core.checks import Proof
from migrate.core.edit import Edit, Span
from migrate.core.finding import Level, Refusal
from migrate.core.lines import Position
from migrate.core.readiness import Readiness
from migrate.core.verdict import Verdict
from migrate.core.version import Bound, Declared, Target, TorchVersion


class Excerpt(NamedTuple):
    """The line on which a finding starts, as reports show it."""

    text: str
    start: Position  # of the finding; in a notebook, within its cell
    width: int  # how many characters of this line the finding covers
    cell: int | None  # the cell's number, or None outside a notebook
    skipped: int = 0  # how many characters at the start of a very long line are not in `text`


class Fingerprint(NamedTuple):
    """What a baseline stores to recognise a finding later. It has no line number."""

    rule: str
    level: str
    code: str  # the finding's code, without comments or layout
    context: str  # digests of the lines before it, its own, and those after it, joined by dots


class Step(NamedTuple):
    """A file before and after some passes of migration. `--verify` can prove the two equal."""

    before: bytes
    after: bytes
    is_inline_cpp: bool = False  # then these are the C++ of one string, not the file


class Read(NamedTuple):
    """One look at the project's files, recorded so that the cache can tell if it has changed."""

    question: str  # the name of the function that looked, such as "project.files.text_of"
    arguments: tuple[Hashable, ...]


class CacheRecord(NamedTuple):
    """One result of one file, as the cache keeps it."""

    content: str  # a digest of the file's name, bytes and entries in the baseline
    command: str  # a digest of the rules that ran, and of what was done with their findings
    has_every_level: bool  # no rule held a finding back, as some do in a repair, or for a repair
    result: str
    evidence: list[str]  # what else of the project it rests on


class Hunk(NamedTuple):
    """Some lines before and after a fix."""

    before: tuple[str, ...]
    after: tuple[str, ...]


class Dispatch(NamedTuple):
    """One use of a C++ dispatch macro, as `migrate dtypes` lists it."""

    line: int
    function: str  # the one that contains it
    label: str  # the name that it gives torch for error messages
    macro: str
    dtypes: tuple[str, ...]
    # A dtype that only some builds have, a template parameter, or `...` for an incomplete list.
    unresolved: tuple[str, ...]
    is_open: bool  # something unresolved may be any dtype
    is_index: bool  # it dispatches on the type of indices, not of values


class Limit(NamedTuple):
    """A use of a torch name that fails on some releases, because no guard keeps them from it."""

    name: str
    lacking: frozenset[TorchVersion]  # the releases on which it fails
    is_at_import: bool  # it fails as soon as the file is imported or compiled
    span: Span
    line: int = 0  # in the file; the engine fills it in


class Survey(NamedTuple):
    """Facts about a file that only the HTML report and `migrate dtypes` show."""

    migrated: Mapping[str, int]  # for each rule, how many calls are already in the new form
    dispatches: tuple[Dispatch, ...] = ()


@dataclass(frozen=True, eq=False)
class Diagnostic:
    """A finding, with its place in the file and what became of its fix."""

    rule: str
    level: Level
    message: str
    subject: str  # what the summary counts it as, such as "call"
    span: Span  # in the code, which is not the file's bytes in a notebook or a wide encoding
    start: Position
    end: Position
    excerpt: Excerpt
    fingerprint: Fingerprint
    needs: TorchVersion | None  # the oldest torch that its fix allows; None if there is no fix
    condition: str | None  # set if the fix is unsafe
    held_by: Bound | None  # the statement about torch that rules the fix out
    applicable: bool  # this run's options allow the fix
    compat_ops: tuple[str, ...] = ()  # the functions that the fix needs from `--compat`'s module
    outgrown: Path | None = None  # the compatibility module that this code no longer needs
    # The fix, as edits of the text that `start` is in. Empty if another fix must be made first, or
    # if the fix is not applicable and the run did not ask for details.
    edits: tuple[Edit, ...] = ()
    preview: tuple[Hunk, ...] = ()
    fixed: bool = False
    stops_loading: bool = False  # it is an error that stops the file's import, or its build

    @property
    def safety(self) -> str | None:
        """Return "safe" or "unsafe" for its fix, or None if it has none."""
        if self.needs is None:
            return None
        return "unsafe" if self.condition else "safe"


class CompatOffer(NamedTuple):
    """What `--compat` would do for a file, in a run without it."""

    package: str = ""  # where the module would go
    rules: frozenset[str] = frozenset()  # the rules whose withheld fixes it would let through
    unaided: frozenset[str] = frozenset()  # the messages of their findings that would stay


@dataclass(frozen=True, eq=False)
class FileResult:
    """Everything that a run found out about one file, and did to it."""

    name: str  # as the user would type it
    path: Path
    diagnostics: tuple[Diagnostic, ...] = ()
    target: Target = field(default_factory=Target)
    declared: Declared | None = None  # None if the file needed no parser
    fail_on: Level = Level.WARNING
    change: tuple[bytes, bytes] | None = None  # before and after
    notice: str | None = None  # a remark for the user, such as why it was not formatted
    proof: Proof | None = None
    migrations: tuple[Step, ...] = ()
    rules: frozenset[str] = frozenset()  # those that were enabled
    baselined: tuple[Fingerprint, ...] = ()  # the baseline's entries that matched a finding
    stale: int = 0  # how many of its baseline entries match nothing now
    survey: Survey | None = None
    limits: tuple[Limit, ...] = ()
    compat_module: Path | None = None  # the module that its fixes import, under `--compat`
    compat_offer: CompatOffer = field(default_factory=CompatOffer)
    keeps_older_torch: bool = False  # `--compat` or the `compat` setting holds for it
    is_compat_module: bool = False
    is_declaration: bool = False  # a project file that --raise-floor edits, and no rule reads
    reads: frozenset[Read] = frozenset()  # what else of the project its rules looked at
    passes: tuple[tuple[Edit, ...], ...] = ()  # the edits of its code, in a run that writes them
    record: CacheRecord | None = None  # on its way to the cache, which only the main process writes

    @property
    def is_source(self) -> bool:
        """Tell whether it is a file that the rules ran on."""
        return not (self.is_compat_module or self.is_declaration)

    @property
    def was_parsed(self) -> bool:
        return self.declared is not None

    @property
    def is_open(self) -> bool:
        """Tell whether its project can be installed with a torch of any age."""
        return self.declared is not None and self.declared.is_open

    @property
    def compat_ops(self) -> set[str]:
        """Return the functions that its applicable fixes need from the compatibility module."""
        needed: set[str] = set()
        for diagnostic in self.diagnostics:
            if diagnostic.applicable:
                needed.update(diagnostic.compat_ops)
        return needed

    @property
    def outgrown(self) -> set[Path]:
        """Return the compatibility modules that its calls no longer need."""
        return {diagnostic.outgrown for diagnostic in self.diagnostics if diagnostic.outgrown}

    @property
    def fails(self) -> bool:
        """Tell whether a finding is left that is serious enough to fail the run."""
        for diagnostic in self.diagnostics:
            if not diagnostic.fixed and diagnostic.level >= self.fail_on:
                return True
        return False


class FileError(NamedTuple):
    """A file that could not be checked or changed, and why."""

    name: str
    message: str


class Skipped(NamedTuple):
    """A file or folder that the run left out."""

    name: str
    kind: str  # a singular noun phrase, such as "generated file"
    expected: bool = False  # the user asked for it or would never wonder, so only -v shows it


class OutgrownModule(NamedTuple):
    """A compatibility module that the supported releases no longer need."""

    name: str
    users: list[str]  # the files that still use it


class Raise(NamedTuple):
    """The attempt of `--raise-floor` to raise one statement about torch."""

    bound: Bound  # the statement as it was
    floor: TorchVersion  # the version to raise it to, which is Python's for a bound on Python
    refusal: Refusal | None  # None if it was raised


class Invocation(NamedTuple):
    """A command line. Each option is its long flag, with its value if it takes one."""

    command: str = "fix"
    paths: tuple[str, ...] = ()
    options: tuple[tuple[str, str | None], ...] = ()


Entry = FileResult | FileError | Skipped


@dataclass
class RunResult:
    """The results of all the files of one run."""

    wrote: bool  # False under --check and --diff
    verified_with: str | None = None  # the torch of --verify
    is_lint: bool = False  # `migrate check`, where a pending fix fails only by its level
    files: list[FileResult] = field(default_factory=list)
    errors: list[FileError] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    outgrown: list[OutgrownModule] = field(default_factory=list)
    raises: list[Raise] = field(default_factory=list)
    invocation: Invocation = field(default_factory=Invocation)
    verdict: Verdict | None = None  # on the command of `--run`
    extensions: list[Readiness] | None = None  # None unless it is a run of `migrate stable`

    def add(self, entry: Entry) -> None:
        """File an entry under its kind."""
        if isinstance(entry, FileResult):
            self.files.append(entry)
        elif isinstance(entry, Skipped):
            self.skipped.append(entry)
        elif entry not in self.errors:  # one bad settings file stops many sources
            self.errors.append(entry)

    def sort(self) -> None:
        """Put the entries in the order of their names."""
        self.files.sort(key=lambda file: file.name)
        self.errors.sort()
        self.skipped.sort()

    def diagnostics(self) -> Iterator[tuple[FileResult, Diagnostic]]:
        """Yield each diagnostic of the run together with its file."""
        for file in self.files:
            for diagnostic in file.diagnostics:
                yield file, diagnostic

    @property
    def changed(self) -> list[FileResult]:
        """Return the files that have new bytes, whether or not those were written."""
        return [file for file in self.files if file.change]

    @property
    def proof(self) -> Proof:
        """Add up what `--verify` established about each file."""
        proofs = [file.proof for file in self.files if file.proof]
        return Proof(
            proved=sum(proof.proved for proof in proofs),
            repairs=sum(proof.repairs for proof in proofs),
            unproved=sum(proof.unproved for proof in proofs),
        )

    @property
    def exit_status(self) -> int:
        """Return 2 if a file had an error, 1 if something is left to do, and else 0."""
        if self.errors:
            return 2
        if self.verdict and not self.verdict.has_passed:
            return 1
        if self.extensions is not None:
            is_done = bool(self.extensions) and not any(
                extension.is_left for extension in self.extensions
            )
            return 0 if is_done else 1
        has_unwritten_fixes = self.changed and not self.wrote and not self.is_lint
        has_unraised_floor = any(attempt.refusal for attempt in self.raises)
        if has_unwritten_fixes or has_unraised_floor or any(file.fails for file in self.files):
            return 1
        return 0
