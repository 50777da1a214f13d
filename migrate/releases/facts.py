"""The facts that the index is made of, and their text form.

A *fact* is about one member of one owner. An *owner* is a module (`torch.nn`), a class
(`torch.optim.sgd:SGD.Nested`), or one of the two C++ lists. A *mask* is a set of releases, with one
bit for each, and says where a fact is true. Each function and class is described at one member,
its *home*; its other names point there.

What only some questions need, such as signatures, is kept under a second owner, the *details* of
the first. Those sort last, so a question about a name never opens their shards.
"""

from collections.abc import Mapping
from enum import StrEnum
from functools import cache
from typing import NamedTuple

ITSELF = "."  # the member whose facts are about its owner
HEADERS = "#include"
MACROS = "#define"
DETAILS_PREFIX = "~"
ANY_KEYWORD = "**"  # among a function's keywords, it says that there may be others


class Kind(StrEnum):
    """The kinds of fact. After a colon, each comment says what the fact's `detail` is."""

    # What a member is.
    VALUE = "value"  # an object whose own members are not listed
    MAYBE = "maybe"  # only in some builds, or only after something has run
    FUNCTION = "def"  # a function at its home: its keywords
    CLASS = "class"  # a class at its home: its constructor's keywords
    MODULE = "module"  # an attribute that is a module: that module
    IMPORT = "import"  # a submodule that can be imported: the module, if it has another name
    SEE = "see"  # another name of an object: the owner at its home, and the member if that differs
    # More about a member.
    STUB = "stub"  # it exists only to raise
    CALL_WARNS = "warns"
    ACCESS_WARNS = "loud"
    PUBLIC_NAME = "twin"  # it has a private name and a public one: the public one
    # About an owner.
    CLOSED = "closed"  # every member is listed; in a class's details, every instance attribute
    EXTENSIBLE = "extensible"  # every member that torch gives it is listed; others add more
    CONFIG = "config"  # assigning a key that it lacks raises
    BASES = "bases"  # it inherits members: the owners to search after it, metaclasses last
    # Among an owner's details.
    SIGNATURES = "takes"  # at a home: the overloads, a method's with its receiver
    RESULT = "gives"  # at a function's home, or at a property: what is true of every result
    BINDING = "binds"  # at each name of a method: its `Binding`
    MRO = "mro"  # at a class's home: the dotted names of its bases, in order
    ATTRIBUTE = "sets"  # the class's methods set it on `self`


class Fact(NamedTuple):
    kind: Kind
    detail: str = ""


Facts = Mapping[Fact, int]  # the mask of each
Block = Mapping[str, Facts]  # those of each member of an owner


def class_owner(owner: str, member: str) -> str:
    """Return the owner of the members of the class whose home is given."""
    return f"{owner}.{member}" if is_class_owner(owner) else f"{owner}:{member}"


def is_class_owner(owner: str) -> bool:
    return ":" in owner


def details_of(owner: str) -> str:
    """Return the owner under which the details of `owner`'s members are kept."""
    return DETAILS_PREFIX + owner


def dotted_name(owner: str, member: str) -> str:
    """Return the name that a user would write for a member: `torch.optim.sgd.SGD.step`."""
    return f"{owner}.{member}".replace(":", ".")


def format_block(owner: str, block: Block) -> str:
    """Write a line with the owner, and one for each member: `name<tab>mask kind detail<tab>...`."""
    lines = [owner]
    for member, facts in sorted(block.items()):
        cells = [member]
        for fact, mask in sorted(facts.items()):
            cells.append(f"{mask:x} {fact.kind} {fact.detail}".rstrip())
        lines.append("\t".join(cells))
    return "\n".join(lines)


@cache  # many members have the same facts
def parse_facts(cells: str) -> dict[Fact, int]:
    """Read the facts in a member's line, after its name."""
    facts = {}
    for cell in cells.split("\t"):
        mask, kind, *detail = cell.split(" ", 2)
        facts[Fact(Kind(kind), *detail)] = int(mask, 16)
    return facts
