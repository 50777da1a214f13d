"""Reading the index's files. Only the shards that a question needs are opened.

A *shard* is one gzipped file, with the facts of a run of owners in sorted order. facts.py explains
facts, owners and masks.
"""

import json
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from migrate.releases.facts import DETAILS_PREFIX, Facts, Kind, is_class_owner, parse_facts

FOLDER = Path(__file__).parent / "data"


def read_manifest(folder: Path) -> dict[str, Any]:
    """Return `releases`, in the order of their bits, and `shards`: the first owner in each."""
    return dict(json.loads((folder / "manifest.json").read_bytes()))


def shard_path(folder: Path, number: int) -> Path:
    return folder / f"{number:02}.txt.gz"


def read_shard(folder: Path, number: int) -> dict[str, str]:
    """Return the lines of each owner in a shard, as one text."""
    text = zlib.decompress(shard_path(folder, number).read_bytes(), wbits=31).decode()
    return dict(block.split("\n", 1) for block in text.rstrip("\n").split("\n\n"))


def split_members(lines: str) -> dict[str, str]:
    """Return the rest of each of an owner's lines, by the member that it starts with."""
    return dict(line.split("\t", 1) for line in lines.splitlines())


MANIFEST = read_manifest(FOLDER)


@cache
def _shard(number: int) -> dict[str, str]:
    return read_shard(FOLDER, number)


@cache
def listed_members(owner: str) -> dict[str, str]:
    """Return the members that `owner` lists in any release, with their facts still as text."""
    number = max(bisect_right(MANIFEST["shards"], owner) - 1, 0)
    return split_members(_shard(number).get(owner, ""))


def facts_of(owner: str, member: str) -> Facts:
    """Return each fact about a member, with the mask of the releases in which it is true."""
    cells = listed_members(owner).get(member)
    return parse_facts(cells) if cells else {}


def mask_with(owner: str, member: str, *kinds: Kind) -> int:
    """Return the mask of the releases in which the member has a fact of one of these kinds."""
    mask = 0
    for fact, releases in facts_of(owner, member).items():
        if fact.kind in kinds:
            mask |= releases
    return mask


def changed_values(owner: str) -> Collection[str]:
    """Return the members that are a value in some releases, and not in all, in order."""
    every_release = (1 << len(MANIFEST["releases"])) - 1
    # There are thousands, so their text is compared and not parsed.
    unchanged = f"{every_release:x} {Kind.VALUE}"
    changed = [
        member
        for member, cells in listed_members(owner).items()
        if Kind.VALUE in cells and cells != unchanged
    ]
    return dict.fromkeys(changed).keys()


def modules_listing(member: str) -> Iterator[str]:
    """Yield the modules that list `member` in any release. This opens every shard of names."""
    first_of_details = bisect_left(MANIFEST["shards"], DETAILS_PREFIX)
    for number in range(first_of_details):
        for owner, lines in _shard(number).items():
            if not is_class_owner(owner) and f"\n{member}\t" in f"\n{lines}":
                yield owner
