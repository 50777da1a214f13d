"""Whether the project shows that a fix, which swaps some names for others, is harmless.

No list of the ways in which a project can depend on a name is whole, so the question is turned
round. A fix is safe only if all of this is shown:

- Each name that it writes means torch's at that place.
- Each definition of one of the names, anywhere in the project, is seen not to reach this file.
- No build forces a header in, which could give any name another meaning.
- Each mention of the old name in a script is of a harmless kind.
- A script that edits this file's text finds in it just what it found before.
- No macro takes the code as text, with `#` or `##`. The engine asks about readers of the file.

`file_scope.py` adds the like for a new #include. Each answer here completes "If ...".
"""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from migrate.core.edit import Edit, splice
from migrate.core.file_names import FileType, file_type
from migrate.core.lines import decode
from migrate.core.version import ANY_TORCH, TorchVersion
from migrate.cpp.model.conditions import outcome_of
from migrate.cpp.model.made_names import may_be_declared_by_a_macro
from migrate.cpp.model.names import is_projects
from migrate.cpp.model.reach import reach_at, reach_under
from migrate.cpp.model.scopes import hiding_namespace
from migrate.cpp.model.spelled import macro_spelling
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.directives import Condition
from migrate.project.context import Context
from migrate.project.files import text_of
from migrate.project.includes import definitions_from_outside
from migrate.project.project import Project, remembered
from migrate.project.scripts import (
    quoted_by_editors,
    script_naming,
)
from migrate.project.search import files_forcing_a_header
from migrate.project.surroundings import cpp_matching
from migrate.project.unit import per_unit
from migrate.releases.sets import before, since

_QUALIFIED_NAME = re.compile(r"[A-Za-z_]\w*(?:::\w+)*")
_BYTES_AROUND = 200
# As in `f(int a) {` and `f() -> T {`, also with a prefix such as `__wrap_`.
_DEFINED = rb"%s\s*\([^;{}()]*\)[\s\w]*(?:->[^;{}()]*)?\{"
# A definition of `Buffer::data_ptr` cannot take the place of a tensor's method template.
_NOT_OF_ANOTHER_CLASS = rb"(?:(?<!::)|(?<=Tensor::)|(?<=TensorBase::))"
_LOOKS_UP_A_SYMBOL = rb"dlv?sym|GetProcAddress"
_READS_A_FILE = rb"fstream|fopen|stdin|std::cin"
# As in `TORCH_VERSION_MAJOR == 1`, `TORCH_VERSION_MAJOR < 2` and `TORCH_VERSION_MINOR >= 1`.
_OLD_TORCH_IN_CPP = (
    rb"TORCH_VERSION_(?:MAJOR\s*(?:[<>=!]+\s*1|(?:<|>=)\s*2)|MINOR\s*[<>=]+\s*[0-3])\b"
)


class Swap(NamedTuple):
    """The names that a fix takes away and brings in."""

    old: str = ""  # as a script would spell it; empty if that is too common to search for
    new: str = ""  # the same for what takes its place
    macros: frozenset[str] = frozenset()  # more that must be torch's own, as it expands to them


def doubt_about_edits(
    unit: CppUnit, index: int, edits: Iterable[Edit], swap: Swap, needs: TorchVersion
) -> str | None:
    """Return what must hold for some edits of the code at a token, or None if that is shown.

    `needs` is the first release that has what they write.
    """
    text = decode(b"\n".join(edit.text for edit in edits))
    code = re.sub(r"#.*", "", text)  # no macro expands in a new #include line
    # An edit may repeat what stands right before it, such as the receiver of a method.
    copied = unit.words(range(max(index - 2, 0), index + 1))
    written = set()
    for name in _QUALIFIED_NAME.findall(code):
        if name.encode() in copied or name in ("do", "while", "false"):
            continue
        if doubt := doubt_about_name(unit, index, name, needs):
            return doubt
        written.update(name.split("::"))
    if swap.old.isidentifier() and unit.includers.declarations(swap.old):
        return f"{swap.old} does not come from a file that includes this one"
    is_bare = unit.tokens.word(index - 1) != b"::"
    if is_bare and _is_plain_name(swap.old) and may_be_declared_by_a_macro(unit, swap.old.encode()):
        return f"no macro declares a {swap.old} of the project's"
    swap = swap._replace(macros=swap.macros | written)
    doubt = doubt_about_spelling(unit, index) or doubt_about_project(unit, swap)
    return doubt or doubt_about_text(unit, edits, swap)


def doubt_about_spelling(unit: CppUnit, index: int) -> str | None:
    """Return what must hold if a macro takes the code at a token as text, or None."""
    if macro := macro_spelling(unit, index):
        return f"{macro}, which may paste or quote this code, works with its new spelling too"
    return None


def doubt_about_text(unit: CppUnit, edits: Iterable[Edit], swap: Swap) -> str | None:
    """Return what must hold if edits make or unmake a text that a script searches this file for.

    The edits are read only if there is such a script.
    """
    context = unit.context
    if context.project is None or context.root is None:
        return None
    quoted = quoted_by_editors(context.project, context.root, context.path.name)
    if not quoted:
        return None
    for old, new in _texts_around(unit, edits):
        for script, text in quoted:
            is_new_include = new.count(b"#include") > old.count(b"#include")
            if script == str(context.path) or (is_new_include and b"#include" not in text):
                continue
            if old.count(text) == new.count(text):
                continue
            if not _is_part_of_same_repair(decode(text), script, quoted, swap):
                return f"{os.path.basename(script)} does not edit this file at `{decode(text)}`"
    return None


def _is_part_of_same_repair(
    text: str, script: str, quoted: list[tuple[str, bytes]], swap: Swap
) -> bool:
    """Tell whether a text has either name of a swap, in a script that has the old one.

    `script_naming` lets such a script pass only if it makes that very swap.
    """
    if not swap.old or (swap.old not in text and swap.new not in text):
        return False
    return any(path == script and swap.old in decode(other) for path, other in quoted)


def _texts_around(unit: CppUnit, edits: Iterable[Edit]) -> Iterator[tuple[bytes, bytes]]:
    """Yield the code around some edits, before and after them. A new #include comes apart."""
    includes = [edit for edit in edits if b"#include" in edit.text and edit.start == edit.end]
    for group in (includes, [edit for edit in edits if edit not in includes]):
        if not group:
            continue
        start = max(min(group).start - _BYTES_AROUND, 0)
        old = unit.text[start : max(group).end + _BYTES_AROUND]
        moved = [Edit(edit.start - start, edit.end - start, edit.text) for edit in group]
        yield old, splice(old, moved)


def doubt_about_name(unit: CppUnit, index: int, name: str, needs: TorchVersion) -> str | None:
    """Return what must hold for a name, such as `at::kHalf`, to be torch's at a token."""
    parts = name.split("::")
    for part in parts:
        if part.encode() in unit.parameters_at(index):
            return f"the parameter {part} of the #define stands for that very name"
        for definition in unit.definitions(part):
            # A stand-in for an older torch is not in force where torch has the name.
            if reach_under(unit, definition.conditions).possible & since(needs):
                return f"the macro {part} of {definition.place} means what torch's name does"
    if len(parts) > 1:
        if namespace := hiding_namespace(unit, parts[0], index):
            return f"{name} is found here, though {namespace} hides the global {parts[0]}"
        return None
    is_bare = unit.tokens.word(index - 1) not in (b".", b"->", b"::", b"template")
    if name.isupper() or not is_bare or not is_projects(unit, name, index):
        return None
    return f"the project's own {name} means what torch's does"


@per_unit
def doubt_about_project(unit: CppUnit, swap: Swap) -> str | None:
    """Return what must hold of the files that this one is not seen to include, or None."""
    project = unit.context.project
    root = unit.context.root
    if project is None or root is None:
        return None
    script = swap.old and script_naming(project, root, swap.old, swap.new)
    if script:
        return f"{os.path.basename(script)}, which names {swap.old}, need not find it here"

    for macro, path in definitions_from_outside(project, root, swap.macros | {swap.old}):
        name = os.path.basename(path)
        if file_type(path) is not FileType.CPP:
            # What a script says of the old name has been judged above.
            if macro != swap.old and path != str(unit.context.path):
                return f"the macro {macro} that {name} defines does not reach this file"
        elif not unit.definitions(macro):
            return f"no build puts {name}, which defines {macro}, before this file"
    for path in files_forcing_a_header(project, root):
        name = os.path.basename(path)
        return f"the header that {name} forces in gives these names no other meaning"
    return _doubt_about_other_programs(unit, project, swap)


def _doubt_about_other_programs(unit: CppUnit, project: Project, swap: Swap) -> str | None:
    """Return what must hold of C++ that is linked with this file, or may read it; or None."""
    for name in (swap.old, swap.new):
        if not _is_plain_name(name):
            continue
        definition = _DEFINED % name.encode()
        if swap.old.endswith("<"):
            definition = _NOT_OF_ANOTHER_CLASS + definition
        for path in cpp_matching(unit.context, definition):
            return f"the {name} in {os.path.basename(path)} is not linked with this file"
        for path in cpp_matching(unit.context, _LOOKS_UP_A_SYMBOL):
            if f'"{name}"' in _strings_in(project, path):
                return f"{os.path.basename(path)} need not find {name} in this file's library"
    for path in cpp_matching(unit.context, _READS_A_FILE):
        strings = _strings_in(project, path)
        if unit.context.path.name in strings or (swap.old and swap.old in strings):
            return f"{os.path.basename(path)} does not read this file's text"
    return None


def _is_plain_name(name: str) -> bool:
    """Tell whether a name is one word, which may be a function's or a type's."""
    return name.isidentifier() and not name.isupper()


@remembered
def _strings_in(project: Project, path: str) -> str:
    """Return the string literals of a C++ file as one text, without the names in its includes."""
    unit = CppUnit(text_of(project, path), Context(Path(path)))
    strings = []
    for index, word in enumerate(unit.tokens.words):
        if word.endswith(b'"') and unit.is_use(index):
            strings.append(decode(word))
    return "".join(strings)


@per_unit
def doubt_about_older_torch(unit: CppUnit, needed: TorchVersion) -> str | None:
    """Return what must hold if the project provides for a torch older than `needed`, or None.

    In a project that declares no oldest torch, such a test is the only sign of what it supports.
    """
    if unit.context.target.floor or needed == ANY_TORCH:
        return None
    older = reach_at(unit, len(unit.tokens) - 1).possible & before(needed)
    for directive in unit.directives:
        if not directive.test:
            continue
        condition = Condition(directive.test, must_pass=True, position=directive.first)
        outcome = outcome_of(unit, condition)
        differing = outcome.fails if needed in outcome.passes else outcome.passes
        if needed in outcome.passes | outcome.fails and older & differing:
            return f"no build has a torch before {needed}, for which an #if here provides"
    if older and (path := _file_that_tests_for_an_old_torch(unit)):
        return f"no build has a torch before {needed}, for which {os.path.basename(path)} tests"
    return None


def _file_that_tests_for_an_old_torch(unit: CppUnit) -> str | None:
    """Return another C++ file that seems to test for a torch before 2.3."""
    context = unit.context
    for path in cpp_matching(context, _OLD_TORCH_IN_CPP):
        if path != str(context.path):
            return path
    return None
