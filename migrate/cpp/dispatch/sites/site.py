"""One dispatch and its dtypes, whether it is written out or stands behind a macro."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from migrate.cpp.dispatch.dtype_lists import Member, in_every
from migrate.cpp.model import macros
from migrate.cpp.syntax.records import Definition

UNKNOWN = Member("...", False)


@dataclass(frozen=True, eq=False)
class Site:
    members: Sequence[Member] = (UNKNOWN,)
    binds: str = macros.SCALAR  # the name that the body has for the type
    label: str = ""
    selector: tuple[bytes, ...] = ()  # its TYPE argument
    origins: tuple[Definition, ...] = ()  # the #defines that hold it, if a macro's use stands here
    is_by_hand: bool = False  # no macro of torch's is behind it
    is_fragment: bool = False  # hand-written cases, whose `switch` is somewhere else

    @property
    def dtypes(self) -> tuple[str, ...]:
        """Those that every build has."""
        return tuple(dict.fromkeys(member.name for member in self.members if member.is_known))

    @property
    def unresolved(self) -> tuple[str, ...]:
        names = (member.name for member in self.members if member.name not in self.dtypes)
        return tuple(dict.fromkeys(names))

    @property
    def is_open(self) -> bool:
        """Whether it may have any dtype at all."""
        return not set(self.unresolved) <= set(macros.DTYPES)

    @property
    def is_index(self) -> bool:
        """Whether it picks the type of an index, which is never meant to be another."""
        is_like_one = self.binds != macros.SCALAR and set(self.dtypes) == {"Int", "Long"}
        return self.binds == macros.INDEX or (is_like_one and not self.unresolved)

    def having(self, members: Iterable[Member]) -> "Site":
        return replace(self, members=[*self.members, *members])


def either(sites: Sequence[Site | None]) -> Site:
    """One site for those that builds choose between. In a build with None, it is not there."""
    present = [site for site in sites if site]
    return replace(
        present[0],
        members=in_every([site.members if site else [UNKNOWN] for site in sites]),
        origins=tuple(dict.fromkeys(origin for site in present for origin in site.origins)),
    )
