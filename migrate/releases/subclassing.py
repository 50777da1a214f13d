"""What the index does not say about deriving from torch's classes.

A "callback" is a call that torch makes of a method which a subclass may override.
"""

from functools import cache
from typing import NamedTuple

from migrate.releases import index
from migrate.releases.sets import NEWEST
from migrate.releases.tables import table


class MemberRow(NamedTuple):
    """What to do about a removed member. The header of subclassing.toml has the fields."""

    new: str = ""
    advice: str = ""


class Callback(NamedTuple):
    """The header of callbacks.toml has the fields."""

    owner: str
    method: str
    callers: list[str]
    positional: int = 0
    keywords: tuple[str, ...] = ()
    container: str = ""


def member_row(base: str, member: str) -> MemberRow:
    """Return the row for a removed member of a class. It is empty if there is none."""
    for name, row in _table("subclassing")["members"].items():
        owner, _, listed = name.rpartition(".")
        if listed == member and index.is_subclass(base, f"torch.{owner}", NEWEST):
            return MemberRow(**row)
    return MemberRow()


def private_successor(base: str, member: str) -> str | None:
    """Return `_member`, if that came in the very release that removed `member`; else None."""
    old = index.has_instance_attribute(base, member)
    new = index.has_instance_attribute(base, f"_{member}")
    if not old.present or NEWEST not in new.present or NEWEST in old.present:
        return None
    return f"_{member}" if min(new.present).previous == max(old.present) else None


def value_of_new_parameter(function: str, parameter: str) -> str | None:
    """Return the code that gives a method's new parameter what it used before, if that is known."""
    method = function.rpartition(".")[2]
    code: str | None = _table("subclassing")["parameters"].get(f"{method}.{parameter}")
    return code


def is_proved_with_new_arguments(function: str) -> bool:
    """Tell whether a call that is fitted to the new signature is known to give the old result."""
    proved = _table("subclassing")["proved"]
    return function in proved["functions"] or function.rpartition(".")[2] in proved["methods"]


@cache
def callbacks_of(method: str) -> list[Callback]:
    """Return torch's calls of methods of that name that fill a newer parameter."""
    rows = [*_table("callbacks")["calls"], *_table("subclassing")["calls"]]
    return [Callback(**row) for row in rows if row["method"] == method]


_table = cache(table)
