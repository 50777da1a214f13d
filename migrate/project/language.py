"""How a language presents itself to the engine."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from migrate.core.edit import Span
from migrate.core.finding import Finding, Refusal
from migrate.core.results import Limit, Survey
from migrate.project.context import Context
from migrate.project.unit import Unit


def _no_exemption(path: Path, text: bytes) -> None:
    return None


def _nothing_implied(text: bytes, context: Context) -> bytes:
    return b""


def _no_survey(unit: object) -> Survey:
    return Survey({})


def _no_limits(unit: object) -> Iterable[Limit]:
    return ()


def _no_doubt(unit: object, finding: Finding) -> None:
    return None


def _always(unit: object, span: Span) -> bool:
    return True


class Language(NamedTuple):
    """Its functions are named ones, since a worker process may get it by pickle."""

    name: str
    parse: Callable[[bytes, Context, Sequence[Span] | None], Unit]  # with a notebook's cells
    survey: Callable[[Any], Survey] = _no_survey
    surveyed: bytes | None = None  # any file that adds to a survey holds this
    limits: Callable[[Any], Iterable[Limit]] = _no_limits
    limited: tuple[bytes, ...] = ()  # any file with a limit holds one of these
    embeds_cpp: bytes | None = None  # any file with C++ in its strings holds this
    implied: Callable[[bytes, Context], bytes] = _nothing_implied  # triggers that it gets unsaid
    exemption: Callable[[Path, bytes], Refusal | None] = _no_exemption  # the kind of file to skip
    is_run_on_loading: Callable[[Any, Span], bool] = _always  # by an import, or by a build
    doubt: Callable[[Any, Finding], str | None] = _no_doubt  # see engine/evidence.py
    as_migrated: Callable[[bytes], bytes] = bytes  # one spelling for old and new, in a baseline
