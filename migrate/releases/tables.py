"""The hand-kept facts under rules/tables."""

import re
from functools import cache
from itertools import product
from typing import Any

import tomli

from migrate.core.catalogue import RULES_FOLDER


def table(name: str) -> dict[str, Any]:
    return tomli.loads((RULES_FOLDER / "tables" / f"{name}.toml").read_text("utf-8"))


@cache
def named_rows(name: str) -> dict[str, dict[str, Any]]:
    """Return a table of Python names, with one row for each full dotted name.

    In the file, `also` lists more names for a row, and `names` what a `*` in them stands for.
    """
    rows = {}
    for key, row in table(name).items():
        patterns = [key, *row.pop("also", [])]
        for pattern, word in product(patterns, row.pop("names", ["*"])):
            filled = dict(row)
            if "public" in row:
                filled["public"] = row["public"].replace("*", word)
            rows["torch." + pattern.replace("*", word)] = filled
    return rows


@cache
def trigger_words(section: str) -> frozenset[bytes]:
    """Return, for each row of a `table.section`, a word that any use of it has."""
    if section == "index.macros":
        from migrate.releases import index

        return frozenset(macro.encode() for macro in index.changed_macros())
    file, _, heading = section.partition(".")
    return frozenset(re.split(r"\.|::", key)[-1].encode() for key in table(file)[heading])


@cache
def trigger_pattern(section: str) -> re.Pattern[bytes]:
    """Return what matches any row of a `table.section` whose keys are regular expressions."""
    file, _, heading = section.partition(".")
    return re.compile("|".join(table(file)[heading]).encode())
