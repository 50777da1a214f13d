"""How a build file, in any language, presents one extension that it builds."""

from collections.abc import Callable
from typing import NamedTuple

from migrate.core.edit import Edit, Span
from migrate.core.finding import Refusal


class ExtensionBuild(NamedTuple):
    """A call such as `CUDAExtension(...)`, or a target in CMake."""

    name: str
    span: Span  # of the function's or the command's name
    sources: tuple[str, ...]  # the files that it may compile; more is better than too few
    refusal: Refusal | None  # why its sources are not all known, or it cannot be edited
    defined_macros: frozenset[str]  # those that it may define for the compiler
    flags: tuple[str, ...]  # those of its flags that decide whether a source compiles
    # Returns the edits that define a macro, given its name and value, for every compiler.
    define: Callable[[str, str], list[Edit]]
    link_group: str = ""  # builds that share this may call each other's functions
    links_torch_cuda: bool = True  # whether it may, as a CUDAExtension does
    # As `define`, with edits that link that library too. None if they cannot be made.
    define_and_link: Callable[[str, str], list[Edit]] | None = None
