"""How the parameters of one of torch's functions have changed from release to release."""

from functools import cache
from typing import NamedTuple

from migrate.core.version import TorchVersion
from migrate.releases import index
from migrate.releases.parameters import NOT_SIMPLE, Signature
from migrate.releases.sets import IN_ORDER, Releases


class Era(NamedTuple):
    """Some releases in a row on which a function has the same overloads."""

    releases: Releases
    signatures: tuple[Signature, ...]

    @property
    def first(self) -> TorchVersion:
        return min(self.releases)


def signatures_of(function: str, release: TorchVersion) -> tuple[Signature, ...]:
    """Return what `index.signatures` does, but none for an `__init__` that may be a metaclass's.

    The index finds that one if a class has none but `object`'s, as with `IterDataPipe`.
    """
    signatures = index.signatures(function, release)
    owner, _, method = function.rpartition(".")
    if method == "__init__" and signatures:
        of_class = [signature.parameters for signature in index.signatures(owner, release)]
        if of_class != [signature.parameters for signature in signatures]:
            return ()
    return signatures


@cache
def eras_of(function: str) -> tuple[Era, ...]:
    """Return a function's eras, oldest first. Releases without known signatures are in none."""
    eras: list[Era] = []
    for release in IN_ORDER:
        signatures = signatures_of(function, release)
        if eras and eras[-1].signatures == signatures:
            eras[-1] = Era(eras[-1].releases | {release}, signatures)
        elif signatures:
            eras.append(Era(frozenset({release}), signatures))
    return tuple(eras)


def defaults_ever(function: str, parameter: str) -> set[str]:
    """Return the code of each default that a parameter has had; NOT_SIMPLE is one that has none."""
    defaults = set()
    for era in eras_of(function):
        for signature in era.signatures:
            for declared_parameter in signature.parameters:
                if declared_parameter.name == parameter and declared_parameter.default is not None:
                    defaults.add(declared_parameter.default)
    return defaults


def old_default(function: str, parameter: str) -> str | None:
    """Return the one value that leaving a parameter out has meant, or None if there is no such.

    A default of None only stands for the value, as it did for the `steps` of `linspace`.
    """
    match list(defaults_ever(function, parameter) - {"None"}):
        case [value] if value != NOT_SIMPLE and not value.startswith("torch."):
            return value
    return None
