"""Raising a lower bound on torch in the file that states it, and touching nothing else.

No parser gives a requirement's offset. So each place that has its text is edited on trial, and the
file is read again to see whether that was the one.
"""

import re
from collections.abc import Collection
from itertools import islice

from migrate.core.document import Document
from migrate.core.edit import Edit
from migrate.core.finding import Refusal
from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.project.files import as_text
from migrate.releases.companions.versions import COMPANIONS, oldest_for, oldest_python
from migrate.requirements.constraints import CLAUSE, CONDA_NAME, Constraint
from migrate.requirements.statements import Reader, Role, Statement

_MOST_TRIALS = 500  # for one statement, since each costs a reading of the file
# The start of `torch[opt]>=2.1`, up to the first clause. A value in a TOML table has none.
_NAME_AND_EXTRAS = re.compile(rf"(?:{CONDA_NAME.pattern})?(?:\[[\w, -]*\])?", re.IGNORECASE)
# `<2.5` with the comma before it or, if it comes first, with the one after it.
_UPPER_BOUND = re.compile(r"\s*,\s*<=?\s*[\w.*+]+|\s+<=?\s*[\w.*+]+$|<=?\s*[\w.*+]+(?:\s*,\s*)?")


def raise_floor(
    data: bytes,
    reader: Reader,
    outdated: Collection[str],
    floor: TorchVersion,
    may_lift_ceiling: bool = False,
) -> tuple[bytes, dict[str, Refusal]]:
    """Raise each statement in a file whose text is among `outdated` to what torch `floor` needs.

    With `may_lift_ceiling`, an upper bound on torch that rules `floor` out is dropped.
    Return the file's new bytes, and for each of those texts that could not be raised, why not.
    """
    document = Document.from_cpp(data)  # like C++, these formats declare no encoding
    statements = _read_statements(reader, data)
    present = {statement.constraint.text for statement in statements}
    refusals = {text: _why_it_is_absent(text, floor) for text in outdated if text not in present}
    for index, statement in enumerate(statements):
        constraint = statement.constraint
        if constraint.text not in outdated:
            continue
        if refusal := _why_it_must_stay(statement, floor, may_lift_ceiling):
            refusals[constraint.text] = refusal
            continue
        version = version_needed(constraint.package, floor)
        if edited := _raise_statement(document, reader, index, version):
            document = edited
        else:
            refusals[constraint.text] = Refusal(
                f"it is not written as a plain lower bound; change it by hand to {version}"
            )
    return document.data, refusals


def version_needed(package: str, floor: TorchVersion) -> TorchVersion:
    """Return what a bound on `package` is raised to for torch `floor`: that, or its Python."""
    if package == "python":
        return oldest_python(floor) or ANY_TORCH
    return floor


def _why_it_is_absent(text: str, floor: TorchVersion) -> Refusal:
    """Explain an outdated statement that the file's reader does not find."""
    if text.startswith("target-torch"):
        return Refusal("it is a setting of migrate; change it, or remove it")
    # Another fix of the run may have dropped it, as one does a dead test in setup.py.
    return Refusal(f"it is gone now; require torch>={floor} in its place")


def _why_it_must_stay(
    statement: Statement, floor: TorchVersion, may_lift_ceiling: bool
) -> Refusal | None:
    """Return why a person has to change this statement, or None if it may be edited."""
    constraint = statement.constraint
    if not constraint.is_read:
        return Refusal(f"see that it requires torch>={floor}")
    if statement.role is Role.LOCK:
        return Refusal("it is in a lock file; lock again with the tool that wrote it")
    if constraint.package in COMPANIONS:
        return _why_a_companion_stays(constraint, floor)
    if constraint.package == "python":
        python = version_needed("python", floor)
        if constraint.rules_out(python):
            return Refusal(f"torch {floor} needs Python {python} or newer; change it")
    elif constraint.rules_out(floor):
        change_it = f"it rules out torch {floor}; change it and what is pinned to match it"
        if _is_pin(constraint):
            return Refusal(change_it)
        if not may_lift_ceiling:
            return Refusal(f"{change_it}, or give --torch {floor} to drop its upper bound")
    if "|" in constraint.written:
        return Refusal("it has alternatives; drop the old ones")
    return None


def _why_a_companion_stays(constraint: Constraint, floor: TorchVersion) -> Refusal:
    """Explain a requirement on torchvision or torchaudio, whose upgrade is the user's to check."""
    if not constraint.rules_out(floor):
        return Refusal(f"it lets in torch {constraint.lowest}; require torch>={floor} beside it")
    problem = f"it needs torch {constraint.ceiling}"
    if constraint.floor != constraint.ceiling:
        problem += " or older"
    if matching := oldest_for(constraint.package, floor):
        version = ".".join(str(number) for number in matching)
        return Refusal(f"{problem}; change it to {constraint.package}>={version}")
    return Refusal(f"{problem}; change it")


def _is_pin(constraint: Constraint) -> bool:
    """Tell whether it names one version, as `==2.1.0` does, or cannot be edited at all."""
    if not constraint.written:
        return True
    operators = {clause["operator"] for clause in CLAUSE.finditer(_specifier_of(constraint))}
    return not operators & {"<", "<=", "^", "~="}


def _raise_statement(
    document: Document, reader: Reader, index: int, floor: TorchVersion
) -> Document | None:
    """Return the document with the statement at `index` raised, or None if no edit does that."""
    before = _read_statements(reader, document.data)
    constraint = before[index].constraint
    if not constraint.written:
        return None
    new_text = _with_floor(constraint, floor).encode()
    # The same text may also stand in a comment, or for another package.
    places = re.finditer(re.escape(constraint.written.encode()), document.text)
    for place in islice(places, _MOST_TRIALS):
        trial = document.edited([Edit(place.start(), place.end(), new_text)])
        try:
            after = _read_statements(reader, trial.data)
        except ValueError:
            continue
        if _is_only_change(before, after, index, floor):
            return trial
    return None


def _is_only_change(
    before: list[Statement], after: list[Statement], index: int, floor: TorchVersion
) -> bool:
    """Tell whether the statement at `index` now has `floor`, and all else is as it was."""
    if len(after) != len(before):
        return False
    if after[:index] != before[:index] or after[index + 1 :] != before[index + 1 :]:
        return False
    old = before[index]
    new = after[index]
    if new.role is not old.role or new.constraint.floor != floor:
        return False
    if old.constraint.rules_out(floor):
        return not new.constraint.rules_out(floor)
    return new.constraint.ceiling == old.constraint.ceiling


def _specifier_of(constraint: Constraint) -> str:
    """Return the `>=2.1` of `torch[opt]>=2.1`, as it is written."""
    return _NAME_AND_EXTRAS.sub("", constraint.written, count=1)


def _with_floor(constraint: Constraint, floor: TorchVersion) -> str:
    """Return a constraint's text with its lower bound raised to `floor`, or with one added.

    Its upper bounds go if they rule `floor` out.
    """
    specifier = _specifier_of(constraint)
    name = constraint.written.removesuffix(specifier)
    if constraint.rules_out(floor):
        specifier = _UPPER_BOUND.sub("", specifier)
    if constraint.floor:
        return name + CLAUSE.sub(lambda clause: _raise_clause(clause, floor), specifier)
    if other_clauses := specifier.strip().strip("*"):
        return f"{name}>={floor},{other_clauses}"
    return f"{name}>={floor}"


def _raise_clause(clause: re.Match[str], floor: TorchVersion) -> str:
    """Return a clause such as `>= 2.1` with `floor` as its version. Only a lower bound changes."""
    operator = clause["operator"]
    if operator not in (">=", ">", "^", "~="):
        return clause[0]
    if operator == ">":
        operator = ">="
    spacing = clause.string[clause.end("operator") : clause.start("version")].rstrip("v")
    return f"{operator}{spacing}{floor}"


def _read_statements(reader: Reader, data: bytes) -> list[Statement]:
    return [item for item in reader(as_text(data)) if isinstance(item, Statement)]
