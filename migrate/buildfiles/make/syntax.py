"""Reading a Makefile line by line into values. A "recipe" is a shell command of a rule."""

import re
from dataclasses import replace
from pathlib import Path

from migrate.buildfiles.values import Guard, Value, without_overridden
from migrate.core.edit import Span
from migrate.core.lines import decode
from migrate.releases.reach import Reach
from migrate.releases.sets import EVERY

# A line with those that continue it after a backslash, and without a byte order mark.
_LOGICAL_LINE = re.compile(
    rb"(?:\xef\xbb\xbf)?(?P<line>(?:[^\\\r\n]++|\\(?:\r\n|.)?)++)", re.DOTALL
)
# A line up to its comment. For the shell, a `#` in quotes or inside a word starts none.
_MAKE_CODE = re.compile(rb"(?:[^\\#]++|\\.?)*+", re.DOTALL)
_SHELL_CODE = re.compile(rb"""(?:"[^"]*+"|'[^']*+'|\\.?|(?<=\S)#|[^#])*+""", re.DOTALL)
_ASSIGNMENT = re.compile(
    rb"""
    (?P<target> [^=:]*+ ::? (?![:=]) )?       # as in `op.o: FLAGS += -O2`
    \s*+ (?: (?:export|override|private) \s++ )*+
    (?P<name> [^\s=:]+? ) \s*+
    (?P<operator> [+?!]?= | :{1,3}= )
    """,
    re.VERBOSE,
)
_DIRECTIVE = re.compile(
    rb"""
    \s*+ (?: (?:export|override) \s++ )?
    (?P<keyword> ifn?eq | ifn?def | else | endif | define | endef | [-s]?include ) (?=[\s(]|$)
    (?! \s*+ [+?:]?= )                        # not a variable of that name
    """,
    re.VERBOSE,
)
_ABOUT_A_VERSION = re.compile(rb"(?i)(?:torch|cuda|nvcc)\w*?(?:ver|major|minor|\d)|nvcc --version")
_NOT_FOR_A_COMPILER = re.compile(
    rb"""
      \$\( (?:filter|filter-out|findstring|subst|patsubst) \s [^,]*+  # what make searches for
    | \$\( (?:info|warning|error|shell) \s [^)]*+                     # what it prints or runs
    | (?<![\w-]) (?:echo|printf|sed|grep) \s [^;&|]*+                 # the same in a recipe
    """,
    re.VERBOSE,
)
_FOREACH = re.compile(rb"\$\(foreach\s+(?P<name>\w+)\s*,(?P<value>[^,]*+),")
# A variable that is set for one command, as in `NAME="a b" python setup.py` or `cmake -DNAME=a`.
_COMMAND_VARIABLE = re.compile(
    rb"""(?:(?<!\w)|(?<=-D))(?P<name>[A-Z][A-Z_]++)=(?P<value>"[^"]*+"|'[^']*+'|[^\s\\]*+)"""
)


class Makefile:
    """A parsed Makefile. No text is refused, since make itself only complains when it runs."""

    def __init__(self, text: bytes, folder: Path) -> None:
        self.folder = folder
        self.comments: list[Span] = []
        self.statements: list[bytes] = []  # the text of each, without comments
        self.includes: list[str] = []  # the names, or patterns, of the files that it includes
        self._text = text
        self._gaps: list[tuple[Span, bytes | None]] = []  # see `gap_before_comment`
        self._values: list[Value] = []
        self._guards = [Guard()]  # that of the whole file, and then one for each open conditional
        self._is_in_rule = False  # then a line that starts with a tab is a recipe
        self._variable_being_defined = ""  # between `define` and `endef`
        for line in _LOGICAL_LINE.finditer(text):
            self._read_line(Span(*line.span("line")))
        self.values = without_overridden(self._values)

    def gap_before_comment(self, offset: int) -> bytes | None:
        """Return the blanks to write before a comment that ends the line at `offset`.

        The shell needs some, and make would add them to a variable's value. None means that the
        comment itself would become a part of one, as it does between `define` and `endef`.
        """
        for line, gap in reversed(self._gaps):
            if line.start <= offset:
                return gap
        return b""

    def _read_line(self, line: Span) -> None:
        """Record one line as a recipe, a directive, an assignment or the head of a rule."""
        text = self._text
        is_recipe = self._is_in_rule and text.startswith(b"\t", line.start)
        code = self._split_off_comment(line, is_recipe)
        statement = text[code.start : code.end]
        if not statement.strip():
            return
        self.statements.append(statement)
        if self._variable_being_defined:
            self._gaps.append((line, None))
        elif is_recipe:
            self._gaps.append((line, b"  "))
        else:
            self._gaps.append((line, b""))
        if is_recipe:
            self._add_value(self._variable_being_defined, code)
        elif directive := _DIRECTIVE.match(text, code.start, code.end):
            self._read_directive(directive["keyword"], text[directive.end() : code.end])
        elif self._variable_being_defined:
            self._add_value(self._variable_being_defined, code)
        elif assignment := _ASSIGNMENT.match(text, code.start, code.end):
            self._is_in_rule = False
            self._read_assignment(assignment, code)
        else:
            self._is_in_rule = b":" in statement
            self._add_value("", code)

    def _split_off_comment(self, line: Span, is_recipe: bool) -> Span:
        """Note the line's comment, if it has one, and return the code before it."""
        pattern = _SHELL_CODE if is_recipe else _MAKE_CODE
        code = pattern.match(self._text, line.start, line.end)
        if code is None or code.end() == line.end:
            return line
        self.comments.append(Span(code.end(), line.end))
        return Span(line.start, code.end())

    def _read_directive(self, keyword: bytes, rest: bytes) -> None:
        """Act on a directive such as `ifeq` or `include`. `rest` is what follows on its line."""
        is_in_conditional = len(self._guards) > 1
        if keyword.startswith(b"if"):
            self._guards.append(_guard_of_condition(rest).within(self._guards[-1]))
        elif keyword == b"else" and is_in_conditional:
            # Conditions are not evaluated, so this branch is as uncertain as the one before it.
            self._guards[-1] = _guard_of_condition(rest).within(self._guards[-1])
        elif keyword == b"endif" and is_in_conditional:
            self._guards.pop()
        elif keyword in (b"define", b"endef"):
            self._is_in_rule = False
            words = rest.split()
            self._variable_being_defined = decode(words[0]) if words else ""
        elif keyword.endswith(b"include"):
            for word in rest.split():
                name = word.rpartition(b")/")[2]  # without a leading `$(SOME_DIR)/`
                self.includes.append(decode(name))

    def _read_assignment(self, assignment: re.Match[bytes], code: Span) -> None:
        """Record an assignment's value. `code` is its whole line, without the comment."""
        operator = assignment["operator"]
        adding_statement = None
        if operator == b"+=":
            adding_statement = _without_surrounding_space(self._text, code)
        self._add_value(
            decode(assignment["name"]),
            Span(assignment.end(), code.end),
            adding_statement=adding_statement,
            replaces=operator not in (b"+=", b"?=") and not assignment["target"],
        )

    def _add_value(
        self, name: str, span: Span, adding_statement: Span | None = None, replaces: bool = False
    ) -> None:
        """Record the text in `span` as a value of the variable `name`, or of "" for a command."""
        self._add_inner_values(span)
        spans = []
        shell_commands = []
        start = span.start
        for gap in _NOT_FOR_A_COMPILER.finditer(self._text, span.start, span.end):
            spans.append(Span(start, gap.start()))
            start = gap.end()
            if gap[0].startswith(b"$(shell"):
                shell_commands.append(gap[0])
        spans.append(Span(start, span.end))
        value = replace(
            self._value(name, *spans),
            adding_statement=adding_statement,
            replaces=replaces,
            shell_commands=b" ".join(shell_commands),
        )
        self._values.append(value)

    def _add_inner_values(self, span: Span) -> None:
        """Record what `span` gives to a loop's variable, and GPU lists that it gives a command."""
        assignments = list(_FOREACH.finditer(self._text, span.start, span.end))
        for assignment in _COMMAND_VARIABLE.finditer(self._text, span.start, span.end):
            if b"CUDA_ARCH" in assignment["name"]:
                assignments.append(assignment)
        for assignment in assignments:
            name = decode(assignment["name"])
            self._values.append(self._value(name, Span(*assignment.span("value"))))

    def _value(self, name: str, *spans: Span) -> Value:
        return Value(name, spans, self._text, self.folder, self._guards[-1])


def _guard_of_condition(condition: bytes) -> Guard:
    """Return the guard of a branch. Someone takes it, unless it may be meant for an old version."""
    certain = frozenset() if _ABOUT_A_VERSION.search(condition) else EVERY
    return Guard(Reach(possible=EVERY, certain=certain), always=frozenset())


def _without_surrounding_space(text: bytes, span: Span) -> Span:
    code = text[span.start : span.end]
    return Span(span.end - len(code.lstrip()), span.start + len(code.rstrip()))
