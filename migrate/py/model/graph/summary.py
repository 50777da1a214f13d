"""A summary: what one module imports, binds, reads and writes, without its syntax tree.

It depends on the module's text alone, so names are dotted as the module's imports spell them:
`torch.nn.Linear`, or `..backend.nn` for a relative import. A name that starts with a colon, such
as `:helper`, is a global of the module itself, which it defines or gets from `import *`.
A part of `*` is a member whose name is computed, as in `getattr(models, name)`.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum, auto
from functools import cached_property
from typing import NamedTuple

OWN = ":"
COMPUTED = "*"
NO_NAME = ""  # what a global is bound to if that is no dotted name, such as a function


class Role(StrEnum):
    """What a module does with a name that it mentions."""

    IMPORT = auto()
    CALL = auto()  # or it is a decorator
    ANNOTATION = auto()
    PROBE = auto()  # the module only asks whether it is there, as `hasattr` does
    ALIAS = auto()  # it is assigned to a variable, whose reads are mentions in their turn
    BASE = auto()  # a class derives from it
    CLASS_TEST = auto()  # `isinstance` tests for it, or something may do so by its annotation
    VALUE = auto()  # it is read for any other purpose
    STRING = auto()  # a string names it
    STORE = auto()  # it is assigned or patched
    DELETE = auto()
    UNKNOWN = auto()  # it may be any of these


class Mention(NamedTuple):
    name: str
    role: Role
    inside: str = ""  # the global function, class or variable whose definition holds the mention


@dataclass(frozen=True)
class Summary:
    # Each global, with every dotted name that it may stand for.
    bindings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    imports: tuple[str, ...] = ()  # what each import loads, in the order of the text
    star_imports: tuple[str, ...] = ()  # the modules of `from module import *`
    run_files: tuple[str, ...] = ()  # the paths of `%run path`
    mentions: tuple[Mention, ...] = ()
    classes: frozenset[str] = frozenset()  # those among its globals
    methods: frozenset[str] = frozenset()  # the functions that its classes define
    attributes_read: frozenset[str] = frozenset()  # of objects that no import gave it
    attributes_stored: frozenset[str] = frozenset()  # of any object; it may hold COMPUTED
    # The ends of what it replaces where the start is not in sight: `cuda.amp` for `x.cuda.amp = 1`.
    tails_replaced: frozenset[str] = frozenset()
    strings: frozenset[str] = frozenset()  # those that could name a member or a Python file
    name_fragments: frozenset[str] = frozenset()  # texts that it looks for in functions' names

    @cached_property
    def mentions_of_computed_members(self) -> list[Mention]:
        return [mention for mention in self.mentions if mention.name.endswith(f".{COMPUTED}")]

    def to_json(self) -> str:
        values = {part.name: getattr(self, part.name) for part in fields(self)}
        return json.dumps(values, default=sorted, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> "Summary":
        values = json.loads(text)
        bindings = values.pop("bindings")
        mentions = values.pop("mentions")
        return cls(
            bindings={name: tuple(meanings) for name, meanings in bindings.items()},
            imports=tuple(values["imports"]),
            star_imports=tuple(values["star_imports"]),
            run_files=tuple(values["run_files"]),
            mentions=tuple(Mention(name, Role(role), inside) for name, role, inside in mentions),
            classes=frozenset(values["classes"]),
            methods=frozenset(values["methods"]),
            attributes_read=frozenset(values["attributes_read"]),
            attributes_stored=frozenset(values["attributes_stored"]),
            tails_replaced=frozenset(values["tails_replaced"]),
            strings=frozenset(values["strings"]),
            name_fragments=frozenset(values["name_fragments"]),
        )
