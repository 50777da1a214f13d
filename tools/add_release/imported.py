"""The facts that a real import shows.

An *owner* is the index's key for a module or a class. A function or a class is described at one of
its names, its *home*.
"""

import sys

from migrate.releases.facts import ITSELF, Kind
from migrate.releases.parameters import common_result
from migrate.releases.signature_text import format_result
from tools.add_release.behaviour import Behaviour, import_raises, import_warns
from tools.add_release.calls.functions import Interfaces
from tools.add_release.calls.interface import record_callable
from tools.add_release.calls.results import Results
from tools.add_release.column import Column
from tools.add_release.dump import Dump, DumpedObject
from tools.add_release.homes import Home, Homes, is_foreign
from tools.add_release.sources import Sources

# Python's own bookkeeping, which says nothing about torch.
BOOKKEEPING = frozenset({
    "__abstractmethods__", "__annotations__", "__builtins__", "__cached__", "__dataclass_fields__",
    "__dataclass_params__", "__dict__", "__doc__", "__file__", "__firstlineno__", "__loader__",
    "__match_args__", "__module__", "__name__", "__orig_bases__", "__package__", "__parameters__",
    "__slotnames__", "__slots__", "__spec__", "__static_attributes__", "__warningregistry__",
    "__weakref__",
})  # fmt: skip


class Imported:
    def __init__(
        self,
        column: Column,
        dump: Dump,
        sources: Sources,
        homes: Homes,
        interfaces: Interfaces,
        results: Results,
    ) -> None:
        self._column = column
        self._dump = dump
        self._sources = sources
        self._homes = homes
        self._interfaces = interfaces
        self._results = results
        self._behaviour = Behaviour(dump, sources)

    def record(self) -> None:
        """Add the facts about every module, class and function that the import reached."""
        self._record_submodules()
        for holder, owner in self._homes.owners.items():
            self._record_owner(holder, owner)
        for callee, home in self._homes.homes.items():
            self._record_calls(callee, home)
        self._record_tensor_properties()
        packages = {name for name, source in self._sources.modules.items() if source.is_package}
        for home, public_name in self._homes.public_names(packages):
            self._column.add(*home, Kind.PUBLIC_NAME, public_name)

    def _record_submodules(self) -> None:
        """Record each module that can be imported, as a member of its package."""
        files = self._sources.modules
        names = set()
        for name in (*self._dump.modules, *self._dump.importable, *files):
            # Its packages too, as a folder without `__init__.py` can be imported.
            while "." in name:
                names.add(name)
                name = name.rpartition(".")[0]
        for name in names:
            if name in files and import_raises(files[name]):
                continue
            package_name, _, member = name.rpartition(".")
            package = self._owner_of_module(package_name)
            module = self._owner_of_module(name)
            other_name = "" if module == f"{package}.{member}" else module
            self._column.add(package, member, Kind.IMPORT, other_name)
            if name in files and import_warns(files[name]):
                self._column.add(package, member, Kind.ACCESS_WARNS)

    def _owner_of_module(self, name: str) -> str:
        """Return the owner of the module that `import name` gives, which may be named otherwise."""
        module = self._dump.modules.get(name)
        return self._homes.owners[module] if module else name

    def _record_owner(self, holder: DumpedObject, owner: str) -> None:
        """Record the members of a module or a class, and whether it can have others."""
        for name in holder.members:
            self._record_member(owner, holder, name)
        for name in holder.warn_when_read:
            self._column.add(owner, name, Kind.ACCESS_WARNS)
        for name in holder.unsure:
            self._column.doubt(owner, name)
        if holder.is_config:
            self._column.add(owner, ITSELF, Kind.CONFIG)
        bases = self._dump.member_sources(holder)
        self._record_bases(holder, owner, bases)
        if holder.kind == "module" and owner not in self._sources.modules:
            # Compiled code. Builds for other hardware bind more.
            self._column.add(owner, ITSELF, Kind.EXTENSIBLE)
        elif not holder.is_open and all(_has_fixed_members(base) for base in bases):
            self._column.add(owner, ITSELF, Kind.CLOSED)

    def _record_member(self, owner: str, holder: DumpedObject, name: str) -> None:
        """Record under `owner` what `holder`'s member is, unless this is that member's home."""
        if name in BOOKKEEPING:
            return
        member = self._dump.member(holder, name)
        if member in self._homes.homes:
            home = self._homes.homes[member]
            if home != (owner, name):
                pointer = home.owner if home.member == name else f"{home.owner} {home.member}"
                self._column.add(owner, name, Kind.SEE, pointer)
            if name in holder.bindings:
                self._column.add_detail(owner, name, Kind.BINDING, holder.bindings[name])
        elif member in self._homes.owners:
            module = self._homes.owners[member]
            is_plain_submodule = module == f"{owner}.{name}"
            if not is_plain_submodule or not self._column.has(owner, name, Kind.IMPORT):
                self._column.add(owner, name, Kind.MODULE, module)
        else:
            self._column.add(owner, name, Kind.VALUE)

    def _record_bases(self, cls: DumpedObject, owner: str, bases: list[DumpedObject]) -> None:
        """Record where the members that a class inherits are listed."""
        searched = []
        overridden = set(cls.members)
        for base in bases:
            if not _has_fixed_members(base):
                continue
            if base in self._homes.owners:
                searched.append(self._homes.owners[base])
            elif is_foreign(base):
                foreign_owner = f"{base.module}:{base.name}"
                searched.append(foreign_owner)
                for name in base.members.keys() - BOOKKEEPING:
                    self._column.add(foreign_owner, name, Kind.VALUE)
            else:  # No name reaches it, so its members are listed with the subclass.
                for name in base.members.keys() - overridden:
                    self._record_member(owner, base, name)
            overridden.update(base.members)
        if searched:
            self._column.add(owner, ITSELF, Kind.BASES, " ".join(searched))

    def _record_calls(self, callee: DumpedObject, home: Home) -> None:
        """Record a function or a class at its home: what a call takes, gives and does."""
        interface = self._interfaces.of(callee)
        if interface.overloads:
            overloads = tuple(
                overload._replace(result=self._results.of_call(callee, overload))
                for overload in interface.overloads
            )
            interface = interface._replace(overloads=overloads)
            result = common_result(overload.result for overload in overloads)
        else:
            result = self._results.of_call(callee, overload=None)
        kind = Kind.CLASS if callee.kind == "class" else Kind.FUNCTION
        record_callable(self._column, home.owner, home.member, kind, interface)
        if result:
            self._column.add_detail(*home, Kind.RESULT, format_result(result))
        if self._behaviour.is_stub(callee):
            self._column.add(*home, Kind.STUB)
        elif self._behaviour.warns(callee):
            self._column.add(*home, Kind.CALL_WARNS)

    def _record_tensor_properties(self) -> None:
        for cls in self._results.tensor_classes:
            for name in cls.members:
                result = self._results.of_property(name)
                if result and cls in self._homes.owners:
                    owner = self._homes.owners[cls]
                    self._column.add_detail(owner, name, Kind.RESULT, format_result(result))


def _has_fixed_members(base: DumpedObject) -> bool:
    """Tell whether a base's members are the same for every user. Another package's are not."""
    package = base.module.partition(".")[0]
    return not is_foreign(base) or package in sys.stdlib_module_names or "pybind11" in package
