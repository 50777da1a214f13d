"""Whether a line is at file scope in every build, so that an #include can go there.

It is if nothing is open above it, in its own file and in each file that includes that one. What can
be *open* is a bracket, a declaration, or a block of a template language such as Jinja. A macro or
a header can open a brace too.
"""

import os
import re
from collections.abc import Sequence

from migrate.core.file_names import FileType, file_type
from migrate.core.lines import decode
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.brackets import left_open, opening_bracket
from migrate.cpp.syntax.directives import CONTINUES, OPENS, Directive
from migrate.cpp.syntax.words import Words
from migrate.project.context import Context
from migrate.project.files import text_of
from migrate.project.surroundings import scripts_containing
from migrate.project.unit import per_unit

# A statement of Jinja's, as in `{%- if dense %}`, or of Mako's, as in `% endfor`.
_TEMPLATE_STATEMENT = re.compile(
    rb"""
    (?: \{%[-+]? | ^[ \t]*% ) \s*
    (?P<end>end)? (?: if | for | macro | block | call | filter | raw | with ) \b
    """,
    re.VERBOSE | re.MULTILINE,
)
# Macros from outside the project, such as PYBIND11_NAMESPACE_BEGIN and BEGIN_NAMESPACE.
_OPENS_A_NAMESPACE = re.compile(rb"(?=\w*NAMESPACE)[A-Z0-9_]*(?:BEGIN|START|OPEN|ENTER)[A-Z0-9_]*")
_CLOSES_A_NAMESPACE = re.compile(rb"(?=\w*NAMESPACE)[A-Z0-9_]*(?:END|CLOSE|EXIT)[A-Z0-9_]*")


def is_file_scope_after(unit: CppUnit, directive: Directive) -> bool:
    """Tell whether the line after a directive is at the top level of its own file."""
    return directive.first in _directives_before_file_scope(unit)


def is_template(unit: CppUnit) -> bool:
    """Tell whether the file has statements of a template language, and so is not C++ yet."""
    return b"%" in unit.text and _TEMPLATE_STATEMENT.search(unit.text) is not None


@per_unit
def doubt_about_file(unit: CppUnit) -> str | None:
    """Return what must hold for the file's top level to be file scope; None if that is shown."""
    inclusions = list(unit.headers.ask_includers(_included_below_file_scope))
    for path, names, below_file_scope in inclusions:
        if not names.isdisjoint(below_file_scope):
            return f"the new #include does no harm where {path.name} includes this file"
    if script := _script_that_includes(unit):
        return f"the C++ in {os.path.basename(script)} includes this file at file scope"
    if not inclusions and _may_be_fragment(unit):
        return "this file is included at file scope"
    return None


def _script_that_includes(unit: CppUnit) -> str | None:
    """Return a script whose C++ includes this file, and has a namespace to do that in; or None."""
    project = unit.context.project
    name = os.fsencode(unit.context.path.name)
    if project is None:
        return None
    for script in scripts_containing(unit.context, name):
        text = text_of(project, script)
        if re.search(rb"#\s*include.*\b%s" % re.escape(name), text) and b"namespace" in text:
            return script
    return None


def _may_be_fragment(unit: CppUnit) -> bool:
    """Tell whether the file may be made for inclusion in the middle of another."""
    is_inline_source = file_type(str(unit.context.path)) in (FileType.PYTHON, FileType.NOTEBOOK)
    if is_inline_source or not unit.is_header or unit.included or unit.directives.include_guard:
        return False
    return all(directive.words != (b"pragma", b"once") for directive in unit.directives)


def _included_below_file_scope(text: bytes, context: Context) -> frozenset[str]:
    """Lex a file, and return the names that it includes while something may be open.

    A name that a macro stands for counts too, as that macro may be included anywhere.
    """
    unit = CppUnit(text, context)
    includes = [line for line in unit.directives.includes if not is_file_scope_after(unit, line)]
    names = {include.header for include in includes}
    for directive in unit.directives:
        if directive.keyword == b"define":
            names.add(b"".join(directive.words[2:]).strip(b'<>"'))
    return frozenset(decode(name) for name in names)


@per_unit
def _directives_before_file_scope(unit: CppUnit) -> set[int]:
    """Return the first token of each directive after which nothing is open."""
    result = set()
    depth = 0
    has_ended = True  # the code so far does not stop in the middle of a declaration
    if_blocks: list[
        list[int]
    ] = []  # the depth at the start of each, and after each of its branches
    position = 0
    for directive in unit.directives:
        if code := range(position, directive.first):
            depth += _opened_by_code(unit, code)
            has_ended = _ends_a_declaration(unit, code)
        position = directive.stop

        if directive.keyword in OPENS:
            if_blocks.append([depth])
        elif directive.keyword in CONTINUES and if_blocks:
            if_blocks[-1].append(depth)
            depth = if_blocks[-1][0]
        elif directive.keyword == b"endif" and if_blocks:
            _, *after_earlier_branches = if_blocks.pop()
            depth = max([depth, *after_earlier_branches])
        elif directive.header:
            depth += _opened_by_header(unit, decode(directive.header))
        if depth == 0 and has_ended:
            result.add(directive.first)
    return result


def _opened_by_code(unit: CppUnit, code: range) -> int:
    """Count what some tokens leave open. It is negative if they close more than they open."""
    words = unit.words(code)
    count = _opened_by_brackets(words)
    by_macro = _opened_by_macros(unit)
    count += sum(by_macro[word] for word in words if word in by_macro)
    start, end = unit.tokens.extent(code)
    for statement in _TEMPLATE_STATEMENT.finditer(unit.text, unit.lines.start(start), end):
        count += -1 if statement["end"] else 1
    return count


def _opened_by_brackets(words: Words) -> int:
    return sum(left_open(words, bracket) for bracket in (b"{", b"(", b"["))


@per_unit
def _opened_by_macros(unit: CppUnit) -> dict[bytes, int]:
    """Return each macro in the file that opens brackets or closes them, with how many."""
    counts = {}
    names = {decode(word) for word in unit.macros_used}
    defined = unit.redefinitions(names)
    for name in names:
        word = name.encode()
        if name in defined:
            bodies = [definition.body for definition in unit.definitions(name)]
            counts[word] = max((_opened_by_brackets(body) for body in bodies), key=abs)
        elif _OPENS_A_NAMESPACE.fullmatch(word):
            counts[word] = 1
        elif _CLOSES_A_NAMESPACE.fullmatch(word):
            counts[word] = -1
    return {word: count for word, count in counts.items() if count}


def _opened_by_header(unit: CppUnit, name: str) -> int:
    """Count the braces that a header of the project's leaves open, or closes if negative."""
    counts: Sequence[int] = unit.headers.ask_included(name, _braces_left_open)
    return max(counts, key=abs, default=0)


def _braces_left_open(text: bytes, context: Context) -> int:
    """Count the braces that a file leaves open, if it has no #else that could open one twice."""
    if text.count(b"{") == text.count(b"}"):  # as nearly always, and then it need not be lexed
        return 0
    unit = CppUnit(text, context)
    if any(directive.keyword in CONTINUES for directive in unit.directives):
        return 0
    braces = unit.tokens.indices_of_any({b"{", b"}"})
    in_code = [unit.tokens.word(index) for index in braces if not unit.directives.containing(index)]
    return left_open(in_code, b"{")


def _ends_a_declaration(unit: CppUnit, code: range) -> bool:
    """Tell whether some tokens end as a declaration does, or with the use of a macro."""
    last = code[-1]
    if unit.tokens.word(last) == b")":
        last = opening_bracket(unit.tokens.words, last) - 1
    word = unit.tokens.word(last)
    return word in (b";", b"}", b"_Pragma") or word.isupper()
