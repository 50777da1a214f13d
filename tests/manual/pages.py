"""Reading README.md and docs/: their commands, the outputs that they show, and their links.

A page names a project of tests/cases/manual in a comment, `<!-- example: trainer -->`. That starts
a "session": a fresh copy of the project, which the blocks below it share until the next comment.

| In the page | Means |
|---|---|
| a `console` block | each `$ ` line runs in the session, and prints exactly the lines below it |
| a `diff` block | what the session has changed since its start, or since its last such block |
| any other `migrate ...`, in a block or in backquotes | it runs alone, on a fresh copy |
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
DEFAULT_EXAMPLE = "library"  # for the commands above a page's first comment

_PART = re.compile(
    r"""
    ^<!--\ example:\ (?P<example>[\w-]+)\ -->$
    | ^```(?P<language>[\w+-]*)\n (?P<block>.*?) ^```$
    | `(?P<code>[^`]+)`
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
# Also as an item of a YAML list. A comment or a redirection is no part of the command.
_COMMAND_IN_A_BLOCK = re.compile(r"^ *(?:- |\$ )?(migrate .*?)(?: +[#>] .*)?$", re.MULTILINE)
_PROMPT_AND_OUTPUT = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_FENCED = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)


class Step(NamedTuple):
    """A command and the output that the page shows for it."""

    command: str | None  # None for a `diff` block
    shown: str
    start: int  # the offset of `shown` in the page


@dataclass
class Session:
    page: Path
    line: int
    example: str
    steps: list[Step] = field(default_factory=list)


class Command(NamedTuple):
    """A command for which the page shows no output."""

    example: str
    text: str
    is_in_a_sentence: bool  # where it may lack its last argument, as in "`migrate cpp` rewrites"


def read(page: Path) -> str:
    return page.read_text(encoding="utf-8")


def sessions_in(page: Path) -> list[Session]:
    """Return the sessions of a page that show some output."""
    text = read(page)
    sessions = [Session(page, 1, DEFAULT_EXAMPLE)]
    for part in _PART.finditer(text):
        if part["example"]:
            line = text.count("\n", 0, part.start()) + 1
            sessions.append(Session(page, line, part["example"]))
        elif part["language"] == "diff":
            sessions[-1].steps.append(Step(None, part["block"], part.start("block")))
        elif part["language"] == "console":
            assert part["block"].startswith("$ "), f"{page.name} shows output without its command"
            for prompt in _PROMPT_AND_OUTPUT.finditer(text, *part.span("block")):
                sessions[-1].steps.append(Step(prompt[1], prompt[2], prompt.start(2)))
    return [session for session in sessions if session.steps]


def commands_in(page: Path) -> list[Command]:
    """Return each `migrate` command of a page that is outside its sessions' blocks."""
    example = DEFAULT_EXAMPLE
    commands = []
    for part in _PART.finditer(read(page)):
        if part["example"]:
            example = part["example"]
        elif part["code"]:
            on_one_line = " ".join(part["code"].split())
            for text in _COMMAND_IN_A_BLOCK.findall(on_one_line):
                commands.append(Command(example, text, is_in_a_sentence=True))
        elif part["language"] not in ("console", "diff"):
            for text in _COMMAND_IN_A_BLOCK.findall(part["block"]):
                commands.append(Command(example, text, is_in_a_sentence=False))
    return commands


def plain_blocks_in(page: Path) -> list[str]:
    """Return the fenced blocks of plain text, where output could hide unchecked."""
    parts = _PART.finditer(read(page))
    return [part["block"] for part in parts if part["language"] in ("", "text")]


def links_in(page: Path) -> list[str]:
    """Return the targets of a page's links and images, other than addresses on the web."""
    prose = re.sub(r"`[^`]*`", "", _FENCED.sub("", read(page)))
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose)


def anchors_in(page: Path) -> set[str]:
    """Return the anchor that GitHub gives each heading."""
    headings = re.findall(r"^#+ (.*)", _FENCED.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
