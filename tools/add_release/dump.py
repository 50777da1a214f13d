"""What the scripts of `in_torch` saw in a release.

A *number* is the position of an object in `Dump.objects`.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple


@dataclass(eq=False)
class DumpedObject:
    """A module, a class, a function written in Python, or a compiled one: a builtin."""

    kind: Literal["module", "class", "function", "builtin"]
    name: str = ""
    module: str = ""  # its `__module__`

    # Of a module or a class. A member's number is None if it is not looked into.
    members: dict[str, int | None] = field(default_factory=dict)
    bindings: dict[str, str] = field(default_factory=dict)  # the `Binding` of each method
    warn_when_read: list[str] = field(default_factory=list)
    unsure: list[str] = field(default_factory=list)  # reading these raised something unusual
    is_config: bool = False  # assigning a key that it lacks raises
    exported: list[str] | None = None  # its `__all__`

    # Of a class. The lists of classes leave out itself, `object` and `type`.
    mro: list[int] = field(default_factory=list)
    metaclasses: list[int] = field(default_factory=list)
    copied_from: list[int] = field(default_factory=list)  # see `Dump._fold_tensor_types`
    # Those of `__call__`, `__new__` and `__init__` that can be read, and those that cannot.
    constructors: dict[str, int] = field(default_factory=dict)
    compiled_constructors: list[str] = field(default_factory=list)
    fields: list[str] = field(default_factory=list)  # of a dataclass
    is_open: bool = False  # its metaclass may supply any member
    is_deprecated: bool = False  # by the decorator `@deprecated`

    # Of a function or a builtin.
    qualified_name: str = ""

    # Of a function.
    file: str = ""
    line: int = 0
    parameters: list[tuple[str, str, str | None]] = field(default_factory=list)  # name kind default
    wrapped: int | None = None  # its `__wrapped__`
    closure: dict[str, int | None] = field(default_factory=dict)  # the callables, by variable

    # Of a builtin.
    pybind11_doc: str | None = None  # None if pybind11 did not bind it; the rest is for those
    flags: int = 0  # CPython's, which say how it takes its arguments
    # For each of torch's argument parsers that it uses, the strings that it is built from.
    parsers: list[list[str]] = field(default_factory=list)


class Schema(NamedTuple):
    """One overload of an operator, as TorchScript knows it: pairs of a name and a type."""

    arguments: list[tuple[str, str]]
    results: list[tuple[str, str]]


class Natives:
    """What in_torch/natives.py found out by running torch's C++ code."""

    def __init__(self, path: Path) -> None:
        seen = json.loads(path.read_bytes())
        self.schemas: dict[str, list[Schema]] = {}
        for operator, overloads in seen["schemas"].items():
            self.schemas[operator] = [Schema(**overload) for overload in overloads]
        self.numpy_keywords: dict[str, list[str]] = seen["numpy_keywords"]  # `dim` has `axis`
        # The names of the types that each property had, on a few tensors.
        self.tensor_properties: dict[str, list[str]] = seen["tensor_properties"]
        self.deprecated: list[str] = seen["deprecated"]  # the functions of `torch` that warn


class Dump:
    def __init__(self, folder: Path) -> None:
        seen = json.loads((folder / "objects.json").read_bytes())
        self.objects = [DumpedObject(**description) for description in seen["objects"]]
        # Everything in sys.modules. None is a module that answers for any name, or is not torch's.
        self.modules: dict[str, DumpedObject | None] = {
            name: self.at(number) for name, number in seen["modules"].items()
        }
        # What lies in torch's own folder, and so can be imported without a source file.
        self.importable: list[str] = [
            f"torch.{name}"
            for name in (*seen["binaries"], *seen["folders"])
            if name.isidentifier() and name != "__pycache__"
        ]
        self.natives = Natives(folder / "natives.json")
        self._fold_tensor_types()

    def at(self, number: int | None) -> DumpedObject | None:
        return None if number is None else self.objects[number]

    def all_at(self, numbers: list[int]) -> list[DumpedObject]:
        return [self.objects[number] for number in numbers]

    def member(self, owner: DumpedObject | None, name: str) -> DumpedObject | None:
        """Return a member that `owner` itself holds. None if it has none that was looked into."""
        return self.at(owner.members.get(name)) if owner else None

    def follow(self, start: DumpedObject | None, path: list[str]) -> DumpedObject | None:
        """Return the object at the end of a chain of members, or None if the chain breaks."""
        reached = start
        for name in path:
            reached = self.member(reached, name)
        return reached

    def named(self, dotted: str) -> DumpedObject | None:
        """Return the object with a name such as `torch.nn.Linear`, if it was looked into."""
        return self.follow(self.modules["torch"], dotted.split(".")[1:])

    def described_members(self, owner: DumpedObject) -> Iterator[tuple[str, DumpedObject]]:
        """Yield those of `owner`'s own members that were looked into, each after its name."""
        for name, number in owner.members.items():
            if number is not None:
                yield name, self.objects[number]

    def member_sources(self, cls: DumpedObject) -> list[DumpedObject]:
        """Return the classes in which a member that `cls` lacks is looked for, in order."""
        return self.all_at([*cls.mro, *cls.metaclasses, *cls.copied_from])

    def constructors(self, cls: DumpedObject) -> list[DumpedObject]:
        """Return the functions that get the arguments of a call of `cls`, if they can be read."""
        return self.all_at(list(cls.constructors.values()))

    def layers(self, function: DumpedObject) -> list[DumpedObject]:
        """Return a function, the one that it wraps, and so on inwards."""
        layers = []
        layer: DumpedObject | None = function
        while layer and layer not in layers:
            layers.append(layer)
            layer = self.at(layer.wrapped)
        return layers

    def _fold_tensor_types(self) -> None:
        """Drop the copy of Tensor's members that FloatTensor and its 50 kin each hold.

        They are searched for in Tensor and its compiled base instead, which says the same.
        """
        tensor = self.named("torch.Tensor")
        if not tensor:
            return
        originals = [self.objects.index(tensor), tensor.mro[0]]
        copied = {name for original in self.all_at(originals) for name in original.members}
        for cls in self.objects:
            if any(metaclass.name == "tensortype" for metaclass in self.all_at(cls.metaclasses)):
                own = [name for name in cls.members if name not in copied]
                cls.members = {name: cls.members[name] for name in own}
                cls.copied_from = originals
