"""A shelf is one cache entry with the records of a folder's files, which share most evidence.

Its first line is a table in JSON: for each file, its records, with numbers in place of their lines.
Those lines follow, each once.
"""

import json
from contextlib import suppress
from pathlib import Path

from migrate.core.results import CacheRecord
from migrate.project.cache_folder import CacheFolder

_MISSING_OR_DAMAGED = (ValueError, TypeError, LookupError, AttributeError)


class Shelf:
    """The records of the files in `source_folder`. It is read at once, and written by `save`."""

    def __init__(self, cache: CacheFolder, key: str, source_folder: Path) -> None:
        self._cache = cache
        self._key = key
        self._source_folder = source_folder
        self._has_changed = False
        self._records: dict[str, list[CacheRecord]] = {}
        with suppress(*_MISSING_OR_DAMAGED):
            self._records = _unpacked(cache.read(key) or [])

    def records(self, file_name: str, content: str) -> list[CacheRecord]:
        """Return the records that were made of a file while its digest was `content`."""
        return [record for record in self._records.get(file_name, ()) if record.content == content]

    def add(self, file_name: str, new: CacheRecord) -> None:
        """Keep a record, in place of the one for its command and of those for other contents."""
        others = self.records(file_name, new.content)
        others = [record for record in others if record.command != new.command]
        self._records[file_name] = [*others, new]
        self._has_changed = True

    def save(self) -> None:
        """Write the shelf if a record was added, without the files that are gone."""
        if not self._has_changed:
            return
        numbers: dict[str, int] = {}
        table: dict[str, list[object]] = {}
        for file_name, records in self._records.items():
            if not (self._source_folder / file_name).exists():
                continue
            table[file_name] = []
            for record in records:
                lines = [record.result, *record.evidence]
                numbered = [numbers.setdefault(line, len(numbers)) for line in lines]
                row = [record.content, record.command, record.has_every_level, numbered]
                table[file_name].append(row)
        self._cache.write(self._key, [json.dumps(table, separators=(",", ":")), *numbers])


def _unpacked(entry: list[str]) -> dict[str, list[CacheRecord]]:
    """Return the records of an entry that `save` wrote, by the names of their files."""
    table, *lines = entry
    records: dict[str, list[CacheRecord]] = {}
    for file_name, rows in json.loads(table).items():
        records[file_name] = []
        for content, command, has_every_level, numbers in rows:
            result, *evidence = [lines[number] for number in numbers]
            record = CacheRecord(content, command, has_every_level, result, evidence)
            records[file_name].append(record)
    return records
