"""Raising a lower bound on torch in the file that states it, and touching nothing else."""

import re
from collections.abc import Collection
from itertools import islice

from migrate.core.document import Document
from migrate.core.edit import Edit
from migrate.core.finding import Refusal
from migrate.core.version import TorchVersion
from migrate.project.files import as_text
from migrate.requirements.constraints import CLAUSE, CONDA_NAME, Constraint
from migrate.requirements.statements import Include, Reader, Role, Statement

_MOST_PLACES = 500  # each is tried by reading the file again
_SETTING = Refusal("it is a setting of migrate; change it, or remove it")


def raised(
    data: bytes, reader: Reader, outdated: Collection[str], floor: TorchVersion
) -> tuple[bytes, dict[str, Refusal]]:
    """The new bytes, and why each of the `outdated` statements that is still there stays."""
    document = Document.from_cpp(data)
    # Another fix of the run may have dropped a statement, as it does a dead test in setup.py.
    gone = set(outdated) - {statement.constraint.text for statement in _statements(reader, data)}
    refusals = dict.fromkeys(gone, Refusal(f"it is gone now; require torch>={floor} in its place"))
    refusals |= {text: _SETTING for text in gone if text.startswith("target-torch")}
    for index, statement in enumerate(_statements(reader, data)):
        if statement.constraint.text in outdated:
            outcome = _refusal(statement, floor) or _edited(document, reader, index, floor)
            if isinstance(outcome, Refusal):
                refusals[statement.constraint.text] = outcome
            else:
                document = outcome
    return document.data, refusals


def _refusal(statement: Statement, floor: TorchVersion) -> Refusal | None:
    constraint = statement.constraint
    if statement.role is Role.LOCK:
        return Refusal("it is in a lock file; lock again with the tool that wrote it")
    if constraint.ceiling and constraint.ceiling < floor:
        return Refusal(f"it rules out torch {floor}; change it and what is pinned to match it")
    if "|" in constraint.written:
        return Refusal("it has alternatives; drop the old ones")
    return None


def _edited(
    document: Document, reader: Reader, index: int, floor: TorchVersion
) -> Document | Refusal:
    """The same text may stand in a comment or for another package, so the reader is the judge."""
    before = _statements(reader, document.data)
    constraint, others = before[index].constraint, before[:index] + before[index + 1 :]
    old, new = constraint.written.encode(), _with_floor(constraint, floor).encode()
    places = re.finditer(re.escape(old), document.text) if old else iter(())
    for place in islice(places, _MOST_PLACES):
        candidate = document.edited([Edit(*place.span(), new)])
        try:
            after = _statements(reader, candidate.data)
        except ValueError:
            continue
        are_others_equal = after[:index] + after[index + 1 :] == others
        if are_others_equal and after[index:] and _is_raised(before[index], after[index], floor):
            return candidate
    return Refusal("it is not written as a plain lower bound; change it by hand")


def _is_raised(old: Statement, new: Statement, floor: TorchVersion) -> bool:
    ends = new.constraint.floor, new.constraint.ceiling
    return new.role is old.role and ends == (floor, old.constraint.ceiling)


def _with_floor(constraint: Constraint, floor: TorchVersion) -> str:
    name = re.match(rf"(?:{CONDA_NAME.pattern})?(?:\[[\w, -]*\])?", constraint.written, re.I)
    head = name[0] if name else ""
    specifier = constraint.written.removeprefix(head)
    if not constraint.floor:
        others = specifier.strip().strip("*")
        return f"{head}>={floor}{',' if others else ''}{others}"

    def lifted(clause: re.Match[str]) -> str:
        if clause[1] not in (">=", ">", "^", "~="):
            return clause[0]
        gap = clause.string[clause.end(1) : clause.start(2)].rstrip("v")
        return f"{'>=' if clause[1] == '>' else clause[1]}{gap}{floor}"

    return head + CLAUSE.sub(lifted, specifier)


def _statements(reader: Reader, data: bytes) -> list[Statement]:
    return [found for found in reader(as_text(data)) if not isinstance(found, Include)]
