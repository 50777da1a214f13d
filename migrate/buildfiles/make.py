"""One Makefile: its assignments and recipes, and which of them meet torch's headers."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from migrate.buildfiles.unit import BuildUnit, Exposure, names_torch
from migrate.buildfiles.values import Flows, Guard, Value, without_overridden
from migrate.core.edit import Span
from migrate.core.lines import decode
from migrate.project.context import Context
from migrate.releases.reach import Reach
from migrate.releases.sets import EVERY

_LINE = re.compile(rb"(?:\xef\xbb\xbf)?((?:[^\\\r\n]++|\\(?:\r\n|.)?)++)", re.DOTALL)
_CODE = re.compile(rb"(?:[^\\#]++|\\.?)*+", re.DOTALL)
_SHELL_CODE = re.compile(rb"""(?:"[^"]*+"|'[^']*+'|\\.?|(?<=\S)#|[^#])*+""", re.DOTALL)
_ASSIGNMENT = re.compile(
    rb"(?P<rule>[^=:]*+::?(?![:=]))?\s*+(?:(?:export|override|private)\s++)*+"
    rb"(?P<name>[^\s=:]+?)\s*+(?P<operator>[+?!]?=|:{1,3}=)"
)
_DIRECTIVE = re.compile(
    rb"\s*+(?:(?:export|override)\s++)?(ifn?eq|ifn?def|else|endif|define|endef|[-s]?include)"
    rb"(?=[\s(]|$)(?!\s*+[+?:]?=)"
)
_ABOUT_A_VERSION = re.compile(rb"(?i)(?:torch|cuda|nvcc)\w*?(?:ver|major|minor|\d)|nvcc --version")
# Text that is printed or searched for, and so given to no compiler.
_NOT_AN_OPTION = re.compile(
    rb"\$\((?:filter|filter-out|findstring|subst|patsubst)\s[^,]*+"
    rb"|\$\((?:info|warning|error|shell)\s[^)]*+|(?<![\w-])(?:echo|printf|sed|grep)\s[^;&|]*+"
)
_LOOP = re.compile(rb"\$\(foreach\s+(\w+)\s*,([^,]*+),")
_PASSED_ON = re.compile(rb"""(?:(?<!\w)|(?<=-D))([A-Z][A-Z_]++)=("[^"]*+"|'[^']*+'|[^\s\\]*+)""")
_IMPLICIT = ("CXX", "CXXFLAGS", "CPPFLAGS")  # what make's own rule for C++ reads
_NAMES = ("GNUmakefile", "makefile", "Makefile")


class MakeUnit(BuildUnit):
    def __init__(self, text: bytes, context: Context) -> None:
        super().__init__(text, context)
        self._file = _File(text, context.path.parent)
        self.values, self._comments = self._file.values, self._file.comments
        self.statements = self._file.statements

    @cached_property
    def flows(self) -> Flows:
        return Flows([*self.values, *(value for file in self._others() for value in file.values)])

    def exposure(self, pin: Value) -> Exposure:
        """Nothing adds a standard here. A pin that only goes to other commands may be harmless."""
        if not self._torch_commands or pin in self._torch_commands:
            return Exposure.FULL
        if pin.name in self._for_torch:
            return Exposure.FULL
        return Exposure.UNKNOWN if not pin.name or pin.name in self._for_any else Exposure.FULL

    @cached_property
    def _torch_commands(self) -> set[Value]:
        """The recipes, and the variables of make's own rule, that have torch in them."""
        has_torch = self.flows.holding(
            lambda value: names_torch(value) or self.compiles_torch(value)
        )
        return set(filter(has_torch, (v for v in self.flows.values if v.name in ("", *_IMPLICIT))))

    @cached_property
    def _for_torch(self) -> set[str]:
        commands = self._torch_commands
        named = (
            name for value in commands for name in (_IMPLICIT if value.name else value.references)
        )
        return self.flows.into(named)

    @cached_property
    def _for_any(self) -> set[str]:
        recipes = (value for value in self.flows.values if not value.name)
        return self.flows.into(name for recipe in recipes for name in recipe.references)

    def _others(self) -> Iterator["_File"]:
        """What this file includes; for a fragment, also the Makefile that includes it."""
        path, context = self.context.path, self.context
        pending = [
            found for name in self._file.includes for found in context.files_like(path.parent, name)
        ]
        mains = (folder / name for folder in path.parents[:3] for name in _NAMES)
        is_fragment = path.name not in _NAMES
        pending += [
            str(main)
            for main in mains
            if is_fragment and path.name.encode() in context.text_of(main)
        ]
        seen = {str(path)}
        for other in pending:
            if other not in seen:
                seen.add(other)
                yield (file := _File(context.text_of(Path(other)), folder := Path(other).parent))
                pending += [
                    found for name in file.includes for found in context.files_like(folder, name)
                ]


class _File:
    """The lines of a Makefile. Any text is one, as make only complains when it runs."""

    def __init__(self, text: bytes, folder: Path) -> None:
        self._text, self._folder = text, folder
        self.comments: list[Span] = []
        self.statements: list[bytes] = []
        self.includes: list[str] = []
        self._values: list[Value] = []
        self._guards = [Guard()]
        self._is_in_rule, self._defining = False, ""
        for line in _LINE.finditer(text):
            self._read(*line.span(1))
        self.values = without_overridden(self._values)

    def _read(self, start: int, line_end: int) -> None:
        text = self._text
        is_recipe = self._is_in_rule and text.startswith(b"\t", start)
        code = (_SHELL_CODE if is_recipe else _CODE).match(text, start, line_end)
        end = code.end() if code else line_end
        self.comments += [Span(end, line_end)] if end < line_end else []
        if not text[start:end].strip():
            return
        self.statements.append(text[start:end])
        if not is_recipe and (directive := _DIRECTIVE.match(text, start, end)):
            self._obey(directive[1], text[directive.end() : end])
        elif is_recipe or self._defining:
            self._add(self._defining, Span(start, end))
        elif found := _ASSIGNMENT.match(text, start, end):
            self._is_in_rule = False
            whole = Span(end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip()))
            addition = whole if found["operator"] == b"+=" else None
            replaces = found["operator"] not in (b"+=", b"?=") and not found["rule"]
            self._add(decode(found["name"]), Span(found.end(), end), addition, replaces)
        else:
            self._is_in_rule = b":" in text[start:end]
            self._add("", Span(start, end))

    def _obey(self, directive: bytes, rest: bytes) -> None:
        if directive.startswith(b"if") or (directive == b"else" and self._guards[1:]):
            outer = self._guards.pop() if directive == b"else" else self._guards[-1]
            certain = frozenset() if _ABOUT_A_VERSION.search(rest) else EVERY
            self._guards.append(Guard(Reach(EVERY, certain), frozenset()).within(outer))
        elif directive == b"endif" and self._guards[1:]:
            self._guards.pop()
        elif directive in (b"define", b"endef"):
            self._is_in_rule, self._defining = False, decode(b"".join(rest.split()[:1]))
        elif directive.endswith(b"include"):
            self.includes += [decode(name.rpartition(b")/")[2]) for name in rest.split()]

    def _add(
        self, name: str, span: Span, addition: Span | None = None, replaces: bool = False
    ) -> None:
        text, where = self._text, (self._text, self._folder, self._guards[-1])
        inner = list(_LOOP.finditer(text, *span))
        inner += (found for found in _PASSED_ON.finditer(text, *span) if b"CUDA_ARCH" in found[1])
        self._values += (
            Value(decode(found[1]), (Span(*found.span(2)),), *where) for found in inner
        )
        gaps = [found.span() for found in _NOT_AN_OPTION.finditer(text, *span)]
        bounds = [span.start, *(at for gap in gaps for at in gap), span.end]
        spans = tuple(map(Span, bounds[::2], bounds[1::2]))
        unread = b" ".join(
            text[start:end] for start, end in gaps if text.startswith(b"$(sh", start)
        )
        self._values.append(Value(name, spans, *where, addition, replaces, asks=unread))
