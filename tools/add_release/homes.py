"""Where the index describes each object of a release, and which of its names is public.

A class or a function can have many names. It is described at one of them, its *home*. An *owner*
is the index's key for a module (`torch.nn`) or for a class (`torch.optim.sgd:SGD`).
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from migrate.releases.facts import class_owner, dotted_name, is_class_owner
from migrate.releases.hints import is_private
from tools.add_release.dump import Dump, DumpedObject


class Home(NamedTuple):
    owner: str
    member: str


class Homes:
    def __init__(self, dump: Dump) -> None:
        self._dump = dump
        self.owners: dict[DumpedObject, str] = {}  # of the modules and classes that a name reaches
        self.homes: dict[DumpedObject, Home] = {}  # of the classes and functions
        self._name_modules()
        modules = sorted(self.owners, key=lambda module: _plainness(self.owners[module]))
        # The best home is where an object says that it is from. Next is its plainest name.
        for module in modules:
            for name, member in dump.described_members(module):
                if (member.module, member.name) == (self.owners[module], name):
                    self._settle(member, module, name)
        for module in modules:
            self._settle_members(module)
        pending = deque(cls for cls in self.homes if cls.kind == "class")
        while pending:
            pending.extend(self._settle_members(pending.popleft()))

    def public_names(self, packages: set[str]) -> Iterator[tuple[Home, str]]:
        """Yield the home and the plainest public name of each object that has a private one too."""
        public: dict[DumpedObject, list[str]] = {}
        private: set[DumpedObject] = set()
        for module, owner in self.owners.items():
            if module.kind != "module":
                continue
            for name, member in self._dump.described_members(module):
                dotted = f"{owner}.{name}"
                if is_private(dotted):
                    private.add(member)
                elif _is_offered(module, name, member, is_package=owner in packages):
                    public.setdefault(member, []).append(dotted)
        for member, names in public.items():
            if member in private and member in self.homes:
                yield self.homes[member], min(names, key=_plainness)

    def usual_name(self, cls: DumpedObject) -> str | None:
        """Return the name that a user would write for a class, or None if there is none.

        It is the shortest on the way to its home: `torch.nn.Module`, not `torch.jit.Module`.
        """
        if is_foreign(cls):
            can_be_imported = "pybind11" not in cls.module and "<locals>" not in cls.name
            return f"{cls.module}.{cls.name}" if can_be_imported else None
        if cls not in self.homes:
            return None
        home = self.homes[cls]
        if not is_class_owner(home.owner):
            parts = home.owner.split(".")
            for length in range(1, len(parts)):
                package = ".".join(parts[:length])
                if self._dump.member(self._dump.modules.get(package), home.member) is cls:
                    return f"{package}.{home.member}"
        return dotted_name(*home)

    def _name_modules(self) -> None:
        """Make each module an owner: under its own name, if it can be imported by that."""
        loaded = {name: module for name, module in self._dump.modules.items() if module}
        for name, module in loaded.items():
            if loaded.get(module.name) is module:
                name = module.name
            self.owners.setdefault(module, name)
        taken = set(self._dump.modules)
        for module in self._dump.objects:
            # Some of these are not in sys.modules.
            is_compiled = module.kind == "module" and module.name.startswith("torch._C.")
            if is_compiled and module not in self.owners and module.name not in taken:
                self.owners[module] = module.name
                taken.add(module.name)

    def _settle_members(self, owner: DumpedObject) -> list[DumpedObject]:
        """Give a home to the members that have none, and return the classes among those."""
        classes = []
        for name, member in self._dump.described_members(owner):
            if self._settle(member, owner, name) and member.kind == "class":
                classes.append(member)
        return classes

    def _settle(self, member: DumpedObject, owner: DumpedObject, name: str) -> bool:
        """Make `owner.name` the home of `member`, if it needs one. Tell whether it did."""
        if member in self.homes or member.kind == "module" or is_foreign(member):
            return False
        self.homes[member] = Home(self.owners[owner], name)
        if member.kind == "class":
            self.owners[member] = class_owner(self.owners[owner], name)
        return True


def is_foreign(dumped: DumpedObject) -> bool:
    """Tell whether it is a class of another package, which is in the dump only as a base."""
    return dumped.kind == "class" and dumped.module.partition(".")[0] not in ("torch", "")


def _is_offered(module: DumpedObject, name: str, member: DumpedObject, is_package: bool) -> bool:
    """Tell whether `module` means to offer its `member`, and does not merely import it."""
    if module.exported is not None:
        return name in module.exported
    return member.module == module.name or is_package


def _plainness(dotted: str) -> tuple[bool, int, str]:
    """Return a key that sorts public names first, and then short ones."""
    return is_private(dotted), dotted.count("."), dotted
