"""The values of an evaluation that are not plain data."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from migrate.releases.simulation.libraries import ABOUT_THE_VERSION

VERSION = "*"  # the topic that concerns every name
_FLAG_WORDS = frozenset({"has", "have", "support", "supports", "supported", "available"})
_TOO_GENERAL = frozenset({"", "torch", "is", "cuda", "distributed", "nn", "utils", "backends", "c"})


class Opaque:
    """A value that no real function can be given."""


@dataclass(frozen=True)
class Unknown(Opaque):
    """A value that only a run would show. One that is equal on all releases is no guard."""

    inputs: frozenset[str] = frozenset()  # the known values that went into it
    topics: frozenset[str] = frozenset()  # what its names say that it is about


@dataclass(frozen=True)
class Named(Opaque):
    """Something imported, by its dotted name as the module `origin` writes it."""

    name: str
    origin: Any

    @property
    def is_object(self) -> bool:
        """Whether it is a module, class or function of torch, and so true and not None."""
        parts = self.name.split(".")
        is_setting = {"version", "backends", "config"} & {*parts} or "has_" in parts[-1]
        return parts[0] == "torch" and not is_setting and not parts[-1].isupper()


@dataclass(frozen=True)
class Listing(Opaque):
    """The members of something in torch, or the parameters of a function, for an `in`."""

    owner: str
    of_parameters: bool = False


@dataclass(frozen=True)
class Skip(Opaque):
    """A decorator that leaves a test out if its condition holds."""

    condition: Any
    is_unconditional: bool = False


def is_known(value: object) -> bool:
    if isinstance(value, tuple | list | dict):
        return all(map(is_known, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, Opaque)


def blurred(values: Iterable[object]) -> Unknown:
    """What comes of an operation on `values` that cannot be carried out."""
    inputs, topics = set[str](), set[str]()
    for value in values:
        if isinstance(value, tuple | list):
            value = blurred(value)
        if isinstance(value, Named):
            topics |= flag_topics(value.name)
        elif isinstance(value, Unknown):
            inputs |= value.inputs
            topics |= value.topics
        elif is_known(value) and not callable(value):
            inputs.add(repr(value))
    return Unknown(frozenset(inputs), frozenset(topics))


def truth(value: object) -> bool | Unknown:
    if isinstance(value, Named) and value.is_object:
        return True
    return bool(value) if is_known(value) else blurred([value])


def either(values: list[Any], choice: Unknown) -> Any:
    """The value that is one of `values`, by a choice that is not known."""
    first = values[0]
    is_same = all(type(value) is type(first) and value == first for value in values)
    return first if is_same else blurred([*values, choice])


def logic(operands: list[Any], deciding: bool) -> Any:
    """`or` of the operands if `deciding` is True, and else `and`."""
    truths = [truth(operand) for operand in operands]
    unknown = [found for found in truths if isinstance(found, Unknown)]
    if deciding in truths:
        return deciding if unknown else operands[truths.index(deciding)]
    return blurred(unknown) if unknown else operands[-1]


def by_its_name(value: Any, name: str) -> Any:
    """The value, which if it is not known may still be named after torch's version."""
    is_version = isinstance(value, Unknown) and VERSION in flag_topics(name)
    return Unknown(value.inputs, value.topics | {VERSION}) if is_version else value


@cache
def topics_of(name: str) -> frozenset[str]:
    """The words by which a flag would speak of the torch name."""
    words = set(name.lower().replace(".", "_").split("_")) - _TOO_GENERAL
    return frozenset({*words, VERSION, *(["torchscript"] if "jit" in words else [])})


@cache
def flag_topics(name: str) -> frozenset[str]:
    """What a name such as HAS_JIT or TORCH_GE_2_1 says that it is about, if anything."""
    last = name.rpartition(".")[2]
    words = frozenset(last.lower().split("_"))
    if name.startswith("torch."):
        return frozenset()
    if ABOUT_THE_VERSION.search(last):
        return frozenset({VERSION})
    return words if words & _FLAG_WORDS else frozenset()
