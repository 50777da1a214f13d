"""The hand-kept facts under rules/tables."""

import re
import tomllib
from functools import cache
from typing import Any

from migrate.core.catalogue import RULES_FOLDER


def table(name: str) -> dict[str, Any]:
    return tomllib.loads((RULES_FOLDER / "tables" / f"{name}.toml").read_text("utf-8"))


@cache
def named_rows(name: str) -> dict[str, dict[str, Any]]:
    """A table of Python names, with one row for each full name."""
    rows = {}
    for key, row in table(name).items():
        others, lasts = row.pop("also", []), row.pop("names", ["*"])
        for path, last in ((path, last) for path in (key, *others) for last in lasts):
            public = {"public": row["public"].replace("*", last)} if "public" in row else {}
            rows["torch." + path.replace("*", last)] = row | public
    return rows


@cache
def trigger_words(name: str) -> frozenset[bytes]:
    """For each row of a `table.section`, a word of any use."""
    if name == "index.macros":
        from migrate.releases import index

        return frozenset(map(str.encode, index.changed_macros()))
    file, _, section = name.partition(".")
    return frozenset(re.split(r"\.|::", key)[-1].encode() for key in table(file)[section])


@cache
def trigger_pattern(name: str) -> re.Pattern[bytes]:
    """What matches any row of a `table.section` whose keys are patterns."""
    file, _, section = name.partition(".")
    return re.compile("|".join(table(file)[section]).encode())
