"""Which files a module may open, as far as its strings name them."""

import ast
import re
from pathlib import Path

from migrate.project.files import text_of
from migrate.project.project import Project
from migrate.project.readers import TEXT_TOOLS
from migrate.py.model.contributions import strings_in
from migrate.py.model.graph.parsed import parsed_modules
from migrate.py.syntax.tree import last_name

# A function that takes a file's text has one of these words in its name, as `read_text` does.
_WORDS_OF_READERS = frozenset(
    {"checksum", "cmp", "digest", "FileInput", "getlines", "md5", "open", "read", "sha256", "write"}
)
_MAY_OPEN = re.compile("|".join([*_WORDS_OF_READERS, "subprocess"]).encode())
_SEPARATOR = re.compile(r"[/\\]")


def parts_of_paths_opened(project: Project, script: Path) -> frozenset[str]:
    """Return the names of files and folders in each string that may go into a path that is opened.

    A module that does not parse opens nothing, as it cannot run.
    """
    if not _MAY_OPEN.search(text_of(project, str(script))):
        return frozenset()
    unit = parsed_modules(project).get(script)
    if unit is None:
        return frozenset()
    paths = []
    for call in unit.nodes(ast.Call):
        paths += _paths_opened_by(call)
    parts = set()
    for string in strings_in(unit, *paths):
        parts.update(_SEPARATOR.split(str(string.value)))
    return frozenset(parts)


def _paths_opened_by(call: ast.Call) -> list[ast.AST]:
    """Return the parts of a call that may name a file whose text it takes."""
    match call:
        case ast.Call(ast.Attribute(path, "write_text" | "write_bytes")):
            return [path]
        case ast.Call(ast.Attribute(attr="write")):  # its argument is no path
            return []
        case ast.Call(callee) if _WORDS_OF_READERS & set(last_name(callee).split("_")):
            return [call]
        case ast.Call(_, [ast.List([ast.Constant(tool), *_]) as command, *_]) if tool in TEXT_TOOLS:
            return [command]
    return []
