"""The line length that a project's .clang-format asks for."""

from pathlib import Path

from migrate.project.files import as_text, folder_above, has_file, text_of, upwards
from migrate.project.project import Project, remembered

_FILE_NAMES = (".clang-format", "_clang-format")
_USUAL_LIMIT = 80
_UNUSUAL_LIMITS = {"gnu": 79, "microsoft": 120, "webkit": None}  # by the predefined style


@remembered
def style_file(project: Project, folder: Path) -> Path | None:
    """Return the nearest .clang-format in or above `folder`, or None if there is none."""
    for candidate in upwards(project, folder):
        for name in _FILE_NAMES:
            if has_file(project, candidate, name):
                return candidate / name
    return None


@remembered
def column_limit(project: Project, folder: Path) -> int | None:
    """Return the longest line for C++ in `folder`. None means no style file, or no limit in it."""
    path = style_file(project, folder)
    if path is None:
        return None
    for section in _sections_for_cpp(as_text(text_of(project, str(path)))):
        limit = section.get("ColumnLimit", "")
        if limit.isdecimal():
            return int(limit) or None  # 0 turns the limit off
        base_style = section.get("BasedOnStyle")
        if base_style == "inheritparentconfig":
            if parent := folder_above(project, path.parent):
                return column_limit(project, parent)
            return _USUAL_LIMIT
        if base_style:
            return _UNUSUAL_LIMITS.get(base_style, _USUAL_LIMIT)
    return _USUAL_LIMIT


def _sections_for_cpp(text: str) -> list[dict[str, str]]:
    """Return the sections of a style file that apply to C++, the one that wins first.

    The file has a YAML document for each language, and one without a language for all of them.
    """
    sections = _parse_sections(text)
    for_cpp = [section for section in sections if section.get("Language") == "cpp"]
    for_every_language = [section for section in sections if "Language" not in section]
    return for_cpp + for_every_language


def _parse_sections(text: str) -> list[dict[str, str]]:
    """Return the plain options of each YAML document, with their values in lower case.

    Invalid YAML has no sections. The limit only decides where a fix wraps, so it stops no run.
    """
    import yaml

    try:
        # clang-format takes tabs, which PyYAML refuses. BaseLoader leaves each value a string.
        documents = list(yaml.load_all(text.expandtabs(), yaml.BaseLoader))
    except (yaml.YAMLError, ValueError, RecursionError):
        return []
    sections = []
    for document in documents:
        if isinstance(document, dict):
            sections.append(
                {key: value.lower() for key, value in document.items() if isinstance(value, str)}
            )
    return sections
