"""The data under rules/ and fixtures/."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


@cache
def data_folder(name: str) -> Path:
    """`rules` or `fixtures`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


def table(name: str) -> dict[str, Any]:
    return tomllib.loads((data_folder("rules") / "tables" / f"{name}.toml").read_text("utf-8"))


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
