"""What the engine needs to know of build files. Importing this loads no parser."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from migrate.core.catalogue import BUILD_FILES
from migrate.core.edit import Span
from migrate.project.context import Context
from migrate.project.language import Language

if TYPE_CHECKING:
    from migrate.buildfiles.unit import BuildUnit


def _parse_cmake(code: bytes, context: Context, cells: Sequence[Span] | None) -> "BuildUnit":
    from migrate.buildfiles.cmake.unit import CMakeUnit

    return CMakeUnit(code, context)


def _parse_make(code: bytes, context: Context, cells: Sequence[Span] | None) -> "BuildUnit":
    from migrate.buildfiles.make.unit import MakeUnit

    return MakeUnit(code, context)


CMAKE = Language(BUILD_FILES, _parse_cmake)
MAKE = Language(BUILD_FILES, _parse_make)
