"""The values that simulating a check of torch can give, other than plain data.

A "topic" is a word for what an unknown value seems to be about, going by the names that went into
it. `HAS_JIT` has the topic "jit", so it may guard a use of `torch.jit`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from migrate.releases.simulation.libraries import ABOUT_THE_VERSION

VERSION = "*"  # the topic of torch's version, which concerns every name
SIGNATURE = "()"  # the topic of what a function takes, which concerns every keyword
_FLAG_WORDS = frozenset({"has", "have", "support", "supports", "supported", "available"})
_TOO_GENERAL = frozenset({"", "torch", "is", "cuda", "distributed", "nn", "utils", "backends", "c"})
_MODULES_OF_SETTINGS = frozenset({"version", "backends", "config"})


class Opaque:
    """A stand-in for a value. It cannot be passed to a real function."""


@dataclass(frozen=True)
class Unknown(Opaque):
    """A value that only running the code would show.

    If it comes out equal on all releases, it does not depend on torch, and so guards nothing.
    """

    inputs: frozenset[str] = frozenset()  # the `repr` of each known value that went into it
    topics: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Named(Opaque):
    """Something imported, by its dotted name as the module `origin` writes it."""

    name: str
    origin: Any

    @property
    def is_object(self) -> bool:
        """Tell whether it is a module, class or function of torch, and so true and not None."""
        parts = self.name.split(".")
        is_setting = not _MODULES_OF_SETTINGS.isdisjoint(parts) or "has_" in parts[-1]
        is_constant = parts[-1].isupper()
        return parts[0] == "torch" and not is_setting and not is_constant


@dataclass(frozen=True)
class Listing(Opaque):
    """The names that `dir(owner)` lists, or its parameters. It is only good for an `in`."""

    owner: str
    of_parameters: bool = False


@dataclass(frozen=True)
class Skip(Opaque):
    """A decorator that leaves a test out if its condition is true."""

    condition: Any
    is_unconditional: bool = False  # written without a condition, as `pytest.mark.skip` is


def is_known(value: object) -> bool:
    """Tell whether a value is plain data through and through, with no stand-in in it."""
    if isinstance(value, tuple | list):
        return all(map(is_known, value))
    if isinstance(value, dict):
        return all(map(is_known, value.values()))
    return not isinstance(value, Opaque)


def blurred(values: Iterable[object]) -> Unknown:
    """Return the unknown result of an operation on `values`, with their inputs and topics."""
    inputs: set[str] = set()
    topics: set[str] = set()
    for value in values:
        if isinstance(value, tuple | list):
            value = blurred(value)
        if isinstance(value, Named):
            topics |= flag_topics(value.name)
        elif isinstance(value, Listing) and value.of_parameters:
            topics.add(SIGNATURE)
        elif isinstance(value, Unknown):
            inputs |= value.inputs
            topics |= value.topics
        elif is_known(value) and not callable(value):
            inputs.add(repr(value))
    return Unknown(frozenset(inputs), frozenset(topics))


def truth(value: object) -> bool | Unknown:
    """Return what `bool(value)` would give."""
    if isinstance(value, Named) and value.is_object:
        return True
    if is_known(value):
        return bool(value)
    return blurred([value])


def either(values: list[Any], choice: Unknown) -> Any:
    """Return the result of an unknown choice among `values`. It is known if they are all equal."""
    first = values[0]
    if all(type(value) is type(first) and value == first for value in values):
        return first
    return blurred([*values, choice])


def logic(operands: list[Any], deciding: bool) -> Any:
    """Join operands by `or` if `deciding` is True, and by `and` if it is False.

    `deciding` is the truth with which one operand settles the whole, whatever the others are.
    """
    truths = [truth(operand) for operand in operands]
    unknowns = [value for value in truths if isinstance(value, Unknown)]
    if deciding in truths:
        if unknowns:  # its truth is certain, but not which operand it is
            return deciding
        return operands[truths.index(deciding)]
    if unknowns:
        return blurred(unknowns)
    return operands[-1]


def by_its_name(value: Any, name: str) -> Any:
    """Return the value of the variable `name`, with a topic that its name may add.

    An unknown value in a variable such as `TORCH_GE_2_1` is taken to be about torch's version.
    """
    if isinstance(value, Unknown) and VERSION in flag_topics(name):
        return Unknown(value.inputs, value.topics | {VERSION})
    return value


@cache
def topics_of(name: str) -> frozenset[str]:
    """Return the topics that a guard of this dotted torch name could have."""
    words = name.lower().replace(".", "_").split("_")
    topics = set(words) - _TOO_GENERAL
    topics.add(VERSION)
    if "jit" in topics:
        topics.add("torchscript")
    return frozenset(topics)


@cache
def flag_topics(name: str) -> frozenset[str]:
    """Return the topics of a project's flag, such as `HAS_JIT`. Any other name has none."""
    if name.startswith("torch."):
        return frozenset()
    last_part = name.rpartition(".")[2]
    if ABOUT_THE_VERSION.search(last_part):
        return frozenset({VERSION})
    words = frozenset(last_part.lower().split("_"))
    if words & _FLAG_WORDS:
        return words
    return frozenset()
