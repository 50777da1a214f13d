"""A *site*: one dispatch and its dtypes, whether it is written out or stands behind a macro."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from migrate.cpp.dispatch.dtype_lists import ListedDtype, merge_lists
from migrate.cpp.model import macros
from migrate.cpp.syntax.definitions import Definition

# In a list of dtypes, this stands for any number of them that cannot be read.
UNREAD_DTYPES = ListedDtype("...", is_known=False)


@dataclass(frozen=True, eq=False)
class Site:
    """One dispatch. `Site()` is one of which nothing is known."""

    listed: Sequence[ListedDtype] = (UNREAD_DTYPES,)
    binds: str = macros.SCALAR_T  # the name that the body has for the C++ type
    label: str = ""  # what its NAME argument prints
    selector: tuple[bytes, ...] = ()  # the words of its TYPE argument
    origins: tuple[Definition, ...] = ()  # the #defines that hold it, if it is behind a macro
    is_by_hand: bool = False  # it is a plain `if` or `switch`, with no macro of torch's behind it
    is_fragment: bool = False  # it is only hand-written cases, whose `switch` is somewhere else

    @property
    def dtypes(self) -> tuple[str, ...]:
        """The dtypes that it has in every build, each once."""
        names = [dtype.name for dtype in self.listed if dtype.is_known]
        return tuple(dict.fromkeys(names))

    @property
    def unresolved(self) -> tuple[str, ...]:
        """The rest of its list, each once: dtypes of some builds, and text that is not a dtype."""
        known = self.dtypes
        names = [dtype.name for dtype in self.listed if dtype.name not in known]
        return tuple(dict.fromkeys(names))

    @property
    def may_have_any_dtype(self) -> bool:
        """Whether its list has something that may be any dtype at all."""
        return any(name not in macros.DTYPES for name in self.unresolved)

    @property
    def is_index(self) -> bool:
        """Whether it picks the type of an index, which is never meant to be another dtype."""
        if self.binds == macros.INDEX_T:
            return True
        if self.binds == macros.SCALAR_T or self.unresolved:
            return False
        return set(self.dtypes) == {"Int", "Long"}

    def with_more(self, dtypes: Iterable[ListedDtype]) -> "Site":
        """Return a copy with more dtypes at the end of its list."""
        return replace(self, listed=[*self.listed, *dtypes])


def merge_sites(builds: Sequence[Site | None]) -> Site:
    """Make one site of those that builds choose between. None is a build that lacks the site."""
    lists: list[Sequence[ListedDtype]] = []
    present = []
    origins: list[Definition] = []
    for site in builds:
        if site is None:
            lists.append([UNREAD_DTYPES])
            continue
        lists.append(site.listed)
        present.append(site)
        origins += site.origins
    return replace(present[0], listed=merge_lists(lists), origins=tuple(dict.fromkeys(origins)))
