"""The peers' commands."""

import json
import os
import sys
from pathlib import Path

from measure import Command

from migrate.core.file_names import CPP_SUFFIXES
from migrate.cpp.model.macros import LEGACY

_PARSE_ALL = """
import ast, pathlib, sys, warnings
warnings.simplefilter("ignore")
for tree in sys.argv[1:]:
    for path in pathlib.Path(tree).rglob("*.py"):
        try:
            ast.parse(path.read_bytes())
        except SyntaxError:
            pass
"""


def parse_all(trees: list[Path]) -> Command:
    return [sys.executable, "-c", _PARSE_ALL, *trees]


def ruff(trees: list[Path]) -> Command:
    """With its default rules."""
    return ["ruff", "check", "--isolated", "--no-cache", "--output-format", "concise", *trees]


def ty(trees: list[Path], scratch: Path) -> Command:
    homes = (tree / "src" if (tree / "src").is_dir() else tree for tree in trees)
    options = ["--project", scratch, "--python", sys.prefix, "--output-format", "concise"]
    return ["ty", "check", *options, *(f"--extra-search-path={home}" for home in homes), *trees]


def ast_grep(trees: list[Path], scratch: Path) -> Command:
    """One rule for all the legacy macros."""
    callee = {"field": "function", "regex": f"^({'|'.join(LEGACY)})$"}
    rule = {"id": "legacy", "language": "cpp", "rule": {"kind": "call_expression", "has": callee}}
    (scratch / "rules").mkdir()
    (scratch / "rules" / "rule.yml").write_text(json.dumps(rule))
    globs = [f"*{suffix}" for suffix in CPP_SUFFIXES]
    config = scratch / "sgconfig.yml"
    config.write_text(json.dumps({"ruleDirs": ["rules"], "languageGlobs": {"cpp": globs}}))
    return ["ast-grep", "scan", "--config", config, "--json=stream", *trees]


def matched_lines(output: bytes) -> set[tuple[str, int]]:
    matches = map(json.loads, output.splitlines())
    return {(os.path.realpath(m["file"]), m["range"]["start"]["line"] + 1) for m in matches}
