"""Splitting a CMake file into commands and their arguments, as its language reference does."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.edit import Span
from migrate.core.errors import InvalidSourceError
from migrate.core.lines import decode

_TOKEN = re.compile(
    rb"""
      (?P<comment>
          \#\[(?P<comment_equals>=*)\[ .*? \](?P=comment_equals)\]  # a bracket comment: #[[ ... ]]
        | \#(?!\[=*\[) [^\r\n]*                                     # a line comment
      )
    | (?P<open> \( )
    | (?P<close> \) )
    | (?P<word>
          \[(?P<word_equals>=*)\[ .*? \](?P=word_equals)\]  # a bracket argument: [=[ ... ]=]
        | "(?:[^"\\]|\\.)*+"                                # a quoted argument
        | (?!\[=*\[)  # an unquoted one, which may have $(NAME) in it, and quotes after its start
          (?: \$\(\w*\) | [^\s()\#"\\] | \\. )
          (?: \$\(\w*\) | [^\s()\#"\\] | \\. | "(?:[^"\\\r\n]|\\.)*+" )*+
      )
    | (?P<stray> \S )
    """,
    re.VERBOSE | re.DOTALL,
)
_TEMPLATE_PLACEHOLDER = re.compile(rb"@\w+@")

Token = re.Match[bytes]


class Command(NamedTuple):
    """One call such as `set(A "b")`. A parenthesis among its arguments is an argument too."""

    name: str  # in lower case
    span: Span
    argument_spans: list[Span]  # with their quotes
    arguments: list[str]  # without their quotes


def parse(text: bytes) -> tuple[list[Command], list[Span]]:
    """Return the commands and the comments. Raise InvalidSourceError where CMake would stop."""
    commands = []
    comments: list[Span] = []
    tokens = _code_tokens(text, comments)
    for token in tokens:
        if _TEMPLATE_PLACEHOLDER.fullmatch(token[0]):
            continue  # the file is a template, and commands will stand here
        if not token["word"]:
            raise InvalidSourceError("not a CMake command", token.start())
        commands.append(_read_command(token, tokens))
    return commands, comments


def _code_tokens(text: bytes, comments: list[Span]) -> Iterator[Token]:
    """Yield the words and parentheses of `text`, and add the comments on the way to `comments`."""
    start = len(BOM_UTF8) if text.startswith(BOM_UTF8) else 0
    for token in _TOKEN.finditer(text, start):
        if token["stray"]:
            raise InvalidSourceError("a quote or bracket is not closed", token.start())
        if token["comment"]:
            comments.append(Span(*token.span()))
        else:
            yield token


def _read_command(name: Token, tokens: Iterator[Token]) -> Command:
    """Take from `tokens` the parenthesised arguments that follow a command's `name`."""
    opening = next(tokens, None)
    if opening and not opening["open"]:
        raise InvalidSourceError("not a CMake command", name.start())
    spans: list[Span] = []
    arguments: list[str] = []
    depth = 1
    for token in tokens:
        if token["open"]:
            depth += 1
        elif token["close"]:
            depth -= 1
        if depth == 0:
            span = Span(name.start(), token.end())
            return Command(decode(name[0]).lower(), span, spans, arguments)
        spans.append(Span(*token.span()))
        arguments.append(_without_quotes(token[0]))
    raise InvalidSourceError("a CMake command is not closed", name.start())


def _without_quotes(argument: bytes) -> str:
    if argument.startswith(b'"'):
        argument = argument[1:-1]
    return decode(argument)
