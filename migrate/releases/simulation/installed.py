"""One release as if it were installed: its version, its names, and pure operations on those.

An "evaluation" works out one check in a project's code, such as `torch.__version__ >= "2.1"`, for
one release. Such a check is a "guard" if its result can differ between releases.
"""

import operator
from collections.abc import Callable
from typing import Any

from migrate.core.version import TorchVersion
from migrate.releases import index
from migrate.releases.companions.changes import removal_of
from migrate.releases.companions.versions import COMPANIONS, version_beside
from migrate.releases.replacements import presence
from migrate.releases.sets import EVERY, Releases
from migrate.releases.simulation import libraries
from migrate.releases.simulation.values import (
    SIGNATURE,
    VERSION,
    Listing,
    Named,
    Skip,
    Unknown,
    blurred,
    is_known,
    truth,
)

_MOST_STEPS = 600
_LONGEST_VALUE = 1000  # in characters of its `repr`
_VERSION_NAME = "torch.__version__"
_VERSION_NAMES = (_VERSION_NAME, "torch.version.__version__", "torch.torch_version.__version__")
# By the names of the classes in Python's `ast` module.
_OPERATORS: dict[str, Callable[..., Any]] = {
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Is": operator.is_,
    "In": lambda item, items: item in items,
    "Add": operator.add,
    "Sub": operator.sub,
    "Div": operator.truediv,
    "USub": operator.neg,
    # Only numbers survive the `+ 0`. Repeating a string or a list could fill the memory.
    "Mult": lambda left, right: (left + 0) * (right + 0),
}
_NEGATED_OPERATORS = {"IsNot": "Is", "NotIn": "In"}


class TooInvolvedError(Exception):
    """The evaluation takes more steps than any check of torch does."""


class Installed:
    """The torch of one evaluation. It keeps track of what the evaluation has asked about it.

    With `posing_as`, it has the names of `release`, but reports that other, future version.
    A `suffix`, such as "+cpu", is what a build adds to the version.
    """

    def __init__(
        self,
        release: TorchVersion,
        patch: int,
        posing_as: TorchVersion | None = None,
        suffix: str = "",
    ) -> None:
        self._release = release
        self._patch = patch
        self._suffix = suffix
        self._reported_version = posing_as or release
        self.steps = 0  # how much work the evaluation has done
        self.probed: set[str] = set()  # the names of torch that have been asked for
        self.questions = 0  # how many answers have depended on the release
        self.alike = EVERY  # the releases that would have given the same answers so far

    @property
    def version(self) -> str:
        """Return `torch.__version__`, and note that the evaluation now depends on the release."""
        self.probed.add(_VERSION_NAME)
        self.is_among(frozenset({self._release}))
        return libraries.version_text(self._reported_version, self._patch, self._suffix)

    @property
    def build(self) -> tuple[TorchVersion, TorchVersion, int, str]:
        """Return a key that tells this torch from any other, without counting as a question."""
        return self._release, self._reported_version, self._patch, self._suffix

    @property
    def reads_version(self) -> bool:
        """Tell whether the evaluation has read `torch.__version__`."""
        return _VERSION_NAME in self.probed

    @property
    def unreadable(self) -> Unknown:
        """Return the value of what cannot be worked out. If torch was probed, it may be a guard."""
        if self.probed:
            return Unknown(topics=frozenset({VERSION}))
        return Unknown()

    def can_afford(self, steps: int) -> bool:
        """Tell whether so many more steps stay within the limit."""
        return self.steps + steps <= _MOST_STEPS

    def step(self, count: int = 1) -> None:
        """Count work, and raise TooInvolvedError if that goes over the limit."""
        self.steps += count
        if self.steps > _MOST_STEPS:
            raise TooInvolvedError

    def is_among(self, releases: Releases) -> bool:
        """Tell whether this is one of `releases`. Only so does an evaluation learn its release."""
        self.questions += 1
        if self._release in releases:
            self.alike = self.alike & releases
            return True
        self.alike = self.alike - releases
        return False

    def has(self, name: str, keyword: str = "") -> bool | Unknown:
        """Tell whether this release has a dotted name, or whether that function takes `keyword`."""
        if name.partition(".")[0] in COMPANIONS and not keyword:
            return self._companion_has(name)
        if not name.startswith("torch."):
            return Unknown()
        releases = index.keyword(name, keyword) if keyword else presence(name)
        decided = releases.present | releases.absent
        if not decided:  # a vendor adds it, so no release decides
            return Unknown()
        self.probed.add(name)
        if not self.is_among(decided):
            return self.unreadable
        return self.is_among(releases.present)

    def from_library(self, name: str) -> Any:
        """Return the value of a dotted name of torch or a well-known library, or else None."""
        for version_name in _VERSION_NAMES:
            if name == version_name or name.startswith(f"{version_name}."):
                members = name.removeprefix(version_name).split(".")[1:]
                # Only `torch.__version__` is wrapped, so that it compares as a version.
                is_plain_text = version_name == "torch.version.__version__"
                version = str(self.version) if is_plain_text else self.version
                return self.member(version, *members)
        if name.endswith(".__code__.co_varnames"):
            return _parameters_of(name.removesuffix(".__code__.co_varnames"))
        package, _, rest = name.partition(".")
        if package in COMPANIONS and rest.partition(".")[0] == "__version__":
            self.probed.add(f"{package}.__version__")
            self.is_among(frozenset({self._release}))
            return self.member(version_beside(package, self._release), *rest.split(".")[1:])
        if name.endswith(".__dict__"):
            return Listing(name.removesuffix(".__dict__"))
        if name.endswith(".mark.skip"):
            return Skip(condition=True, is_unconditional=True)
        return libraries.function_named(name)

    def member(self, owner: Any, *names: str) -> Any:
        """Return the value of `owner.a.b` for the names "a" and "b"."""
        for name in names:
            if isinstance(owner, Named):
                owner = Named(f"{owner.name}.{name}", owner.origin)
            elif isinstance(owner, Listing):
                continue  # its `.parameters` and `.keys()` list the same names
            elif name in libraries.MEMBERS:
                owner = self.apply(getattr, owner, name)
            else:
                owner = blurred([owner])
        return owner

    def apply(self, function: Callable[..., Any] | None, *arguments: Any) -> Any:
        """Really call a pure function. The result is unknown if it or an argument is."""
        if function is None or not is_known(arguments):
            return blurred(arguments)
        try:
            result = function(*arguments)
            is_too_long = len(repr(result)) > _LONGEST_VALUE
        except Exception:  # it would raise on this release, or is not modelled well enough
            return self.unreadable
        return self.unreadable if is_too_long else result

    def operate(self, sign: str, *operands: Any) -> Any:
        """Apply an operator. `sign` is the name of its class in `ast`, such as "NotIn"."""
        match sign, operands:
            case "Not", [operand]:
                return self.apply(operator.not_, truth(operand))
            case _ if sign in _NEGATED_OPERATORS:
                return self.operate("Not", self.operate(_NEGATED_OPERATORS[sign], *operands))
            case "In", [str(name), Listing(owner, of_parameters=True)]:
                is_taken = self.has(owner, keyword=name)
                return (
                    blurred([is_taken, operands[1]]) if isinstance(is_taken, Unknown) else is_taken
                )
            case "In", [str(name), Listing(owner)]:
                return self.has(f"{owner}.{name}")
            case "In", [str(part), str()] if not (part and part[0].isdigit()):
                return Unknown()  # a build's suffix, such as "rocm" or "dev"
            case "Is" | "Eq" | "NotEq", [Named(is_object=True), None]:
                return sign == "NotEq"
        return self.apply(_OPERATORS.get(sign), *operands)

    def probe(self, function: str, arguments: list[Any]) -> Any:
        """Return the result of a call that looks into torch, as `hasattr` does, or skips a test.

        `function` is a dotted name. For any other call, return NotImplemented.
        """
        match function.rpartition(".")[2], arguments:
            case "hasattr", [Named(owner), str(name)]:
                return self.has(f"{owner}.{name}")
            case "getattr", [Named() as owner, str(name)]:
                return self.member(owner, name)
            case "getattr", [Named() as owner, str(name), default, *_]:
                return self._member_or_default(owner, name, default)
            case "find_spec" | "module_available", [str(name)] if name.startswith("torch."):
                return self.has(name) or None  # `find_spec` gives None for a missing module
            case "dir" | "vars", [Named(owner)]:
                return Listing(owner)
            case "signature" | "getfullargspec" | "getargspec", [Named(owner)]:
                return _parameters_of(owner)
            case "signature" | "getfullargspec" | "getargspec", [_]:
                return Unknown(topics=frozenset({SIGNATURE}))
            case "list" | "tuple" | "set" | "frozenset" | "sorted", [Listing() as listing]:
                return listing
            case "callable", [None]:
                return False
            case "callable", [value] if truth(value) is True:
                return True
            case "skipif" | "skipIf" | "xfail", [str(), *_]:
                return Skip(Unknown())  # pytest evaluates a string as code
            case "skipif" | "skipIf" | "xfail", [condition, *_]:
                return Skip(truth(condition))
            case "skipUnless", [condition, *_]:
                return Skip(self.operate("Not", condition))
            case "skip", [] | [str()] if function.startswith(("pytest.", "unittest.")):
                return Skip(condition=True, is_unconditional=True)
        return NotImplemented

    def by_convention(self, name: str, arguments: list[Any] | None = None) -> Any:
        """Guess a constant's value, or with `arguments` a call's, from a well-known name.

        Examples are `TORCH_VERSION` and `is_torch_version`. For any other name, return None.
        """
        if arguments is None:
            from_version = libraries.conventional_value(name.rpartition(".")[2])
        else:
            from_version = libraries.conventional_call(name, arguments)
        if from_version is None:
            return None
        return self.apply(from_version, self.version)

    def _companion_has(self, name: str) -> bool | Unknown:
        """Tell whether torchvision or torchaudio has a name. Only removals are known."""
        removal = removal_of(name)
        if removal is None:
            return Unknown()
        self.probed.add(name)
        return False if self.is_among(removal.lacking) else self.unreadable

    def _member_or_default(self, owner: Named, name: str, default: Any) -> Any:
        """Return the value of `getattr(owner, name, default)`."""
        is_present = self.has(f"{owner.name}.{name}")
        if isinstance(is_present, Unknown):
            return is_present
        if is_present:
            return self.member(owner, name)
        return default


def _parameters_of(function: str) -> Listing:
    return Listing(function.removesuffix(".__init__"), of_parameters=True)
