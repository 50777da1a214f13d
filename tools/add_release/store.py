"""The whole index in memory: read it, replace a release's column of facts, and write it back.

Each fact has a *mask*, with one bit for each release, that says where it is true.
"""

import gzip
import json
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from migrate.core.version import TorchVersion
from migrate.releases import shards
from migrate.releases.facts import DETAILS_PREFIX, Fact, format_block, parse_facts
from tools.add_release.column import Column

_SHARD_CHARACTERS = 300_000


class Key(NamedTuple):
    owner: str
    member: str
    fact: Fact


class Shard(NamedTuple):
    first_owner: str
    blocks: list[str]  # the text of each of its owners


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        manifest = shards.read_manifest(folder)
        self.releases: list[dict[str, Any]] = manifest["releases"]
        self.masks: dict[Key, int] = {}
        for number in range(len(manifest["shards"])):
            for owner, lines in shards.read_shard(folder, number).items():
                for member, cells in shards.split_members(lines).items():
                    for fact, mask in parse_facts(cells).items():
                        self.masks[Key(owner, member, fact)] = mask

    def put(self, about: dict[str, Any], column: Column) -> None:
        """Make `column` the facts of the release that `about` describes, new or not."""
        version = minor(about["version"])
        versions = [minor(release["version"]) for release in self.releases]
        position = sum(other < version for other in versions)
        first_later = sum(other <= version for other in versions)
        self.releases[position:first_later] = [about]
        self._free_bit(position, first_later)
        for owner, members in column.owners.items():
            for member, facts in members.items():
                for fact in facts:
                    key = Key(owner, member, fact)
                    self.masks[key] = self.masks.get(key, 0) | (1 << position)

    def write(self) -> None:
        """Write the shards and the manifest, and delete the shards that are left over."""
        planned = self._split_into_shards()
        written = set()
        for number, shard in enumerate(planned):
            path = shards.shard_path(self.folder, number)
            written.add(path)
            text = ("\n\n".join(shard.blocks) + "\n").encode()
            # Another zlib may compress differently, so a file with the same text is left alone.
            if not path.exists() or gzip.decompress(path.read_bytes()) != text:
                path.write_bytes(gzip.compress(text, mtime=0))
        for stale in set(self.folder.glob("*.gz")) - written:
            stale.unlink()
        releases = ",\n  ".join(json.dumps(release) for release in self.releases)
        first_owners = json.dumps([shard.first_owner for shard in planned], indent=2)
        manifest = f'{{"releases": [\n  {releases}\n], "shards": {first_owners}}}\n'
        (self.folder / "manifest.json").write_bytes(manifest.encode())

    def _free_bit(self, position: int, first_later: int) -> None:
        """Clear the bit at `position`, and move the bits from `first_later` on to just above it."""
        masks = {}
        for key, mask in self.masks.items():
            earlier = mask & ((1 << position) - 1)
            later = (mask >> first_later) << (position + 1)
            if earlier or later:
                masks[key] = earlier | later
        self.masks = masks

    def _split_into_shards(self) -> list[Shard]:
        """Deal the owners out in order. Those of the details start a shard of their own."""
        owners: defaultdict[str, dict[str, dict[Fact, int]]] = defaultdict(dict)
        for (owner, member, fact), mask in self.masks.items():
            owners[owner].setdefault(member, {})[fact] = mask
        planned: list[Shard] = []
        size = 0
        for owner in sorted(owners):
            block = format_block(owner, owners[owner])
            has_room = size + len(block) <= _SHARD_CHARACTERS
            if planned and has_room and _is_details(planned[-1].first_owner) == _is_details(owner):
                planned[-1].blocks.append(block)
                size += len("\n\n") + len(block)
            else:
                planned.append(Shard(owner, [block]))
                size = len(block)
        return planned


def minor(version: str) -> TorchVersion:
    """Return the minor release of a version, such as 2.4 for `2.4.1`."""
    return TorchVersion.parse(".".join(version.split(".")[:2]))


def _is_details(owner: str) -> bool:
    return owner.startswith(DETAILS_PREFIX)
