"""The lines of a summary about the command of `--run`: whether it passes, and else why not."""

import re
from collections.abc import Iterator, Sequence

from click import style

from migrate.core.finding import Level
from migrate.core.results import RunResult
from migrate.core.verdict import Cause, Place, Verdict
from migrate.reports.findings import FileFinding, all_findings, group_by
from migrate.reports.text.places import place_lines
from migrate.reports.wording import counted, printable, short_path

_SHOWN_CAUSES = 10  # under each heading
_SHOWN_PLACES = 3  # of each cause
_LONGEST_MESSAGE = 160
_LONGEST_CODE = 100
_COMMAND_NOT_FOUND = 127  # the shell's exit status


def describe_status(status: int) -> str:
    """Return `passed`, `failed with status 2` or the like."""
    if status == 0:
        return "passed"
    if status < 0:
        return f"was killed by signal {-status}"
    return f"failed with status {status}"


def cause_lines(result: RunResult, verdict: Verdict, verbose: bool) -> Iterator[str]:
    """Yield the errors of the last run by cause. What is torch's doing comes last."""
    causes = _without_repeated_advice(result, verdict.causes)
    of_torch = [cause for cause in causes if cause.is_of_torch]
    others = [cause for cause in causes if not cause.is_of_torch]
    if verdict.has_passed:
        yield from _section("The command met these errors of torch, and went on", of_torch, verbose)
        return
    assertions = [cause for cause in others if cause.kind == "AssertionError"]
    unrelated = [cause for cause in others if cause.kind != "AssertionError"]
    yield from _section("Not torch's doing, as far as the run shows", unrelated, verbose)
    yield from _section("Failed assertions; torch may give another result now", assertions, verbose)
    yield from _section("What is left of torch's doing", of_torch, verbose)
    if not verdict.causes and verdict.last_lines:
        yield style("No error of Python or of a compiler was seen. The output ends:", bold=True)
        for line in verdict.last_lines:
            yield f"  | {_shortened(line, _LONGEST_MESSAGE)}"


def verdict_lines(result: RunResult, verdict: Verdict, verbose: bool) -> Iterator[str]:
    """Say whether the command passes, what it did not reach, and where its output is."""
    outcome = f"`{printable(verdict.command)}` {describe_status(verdict.status)}"
    if verdict.torch:
        outcome += f" on torch {verdict.torch}"
    if not result.wrote:
        outcome += ", with no file changed"
    elif verdict.is_at_limit:
        outcome += f" in round {verdict.rounds}, which is the limit"
    elif verdict.rounds > 1:
        outcome += f" in round {verdict.rounds}"
    yield style(f"{outcome}.", bold=True, fg="green" if verdict.has_passed else "red")

    if unreached := _unreached_errors(result, verdict):
        yield f"  It never ran into {counted(len(unreached), 'error')} of those shown above:"
        for line in place_lines(unreached, verbose):
            yield f"  {line}"
    if not verdict.was_observed and verdict.status == _COMMAND_NOT_FOUND:
        yield "  The shell did not find the command. Is the project's environment active?"
    elif not verdict.was_observed and not verdict.causes:
        yield "  No Python process was observed. If the command starts one, drop any -I or -E,"
        yield "  and add to PYTHONPATH in place of setting it: `PYTHONPATH=$PYTHONPATH:src`."
    elif verdict.has_passed:
        yield "  Of the code that it did not run, only the source was read."
    if verdict.observer_faults:
        faults = printable(", ".join(verdict.observer_faults))
        yield f"  The observer may have missed something, as it failed itself: {faults}."
    yield f"  Its whole output is in {printable(str(verdict.log))}."


def _without_repeated_advice(result: RunResult, causes: Sequence[Cause]) -> list[Cause]:
    """Cut each explanation that the report has shown as a finding down to what is wrong."""
    shown_messages = set()
    for finding in all_findings(result):
        if finding.fails_run and not finding.is_fix_allowed:
            shown_messages.add(finding.diagnostic.message)
    shortened = []
    for cause in causes:
        if cause.explanation in shown_messages:
            what_is_wrong = re.split(r"[.;] ", cause.explanation)[0]
            shortened.append(cause._replace(explanation=f"{what_is_wrong} (see above)"))
        else:
            shortened.append(cause)
    return shortened


def _unreached_errors(result: RunResult, verdict: Verdict) -> list[FileFinding]:
    """Return the errors that are left in the source, and at which the last run did not fail."""
    failed_at = {(cause.place.path, cause.place.line) for cause in verdict.causes}
    unreached = []
    for finding in all_findings(result):
        diagnostic = finding.diagnostic
        if diagnostic.level is not Level.ERROR or finding.is_fix_allowed:
            continue
        lines = range(diagnostic.start.line, diagnostic.end.line + 1)
        if not any((finding.file.path, line) in failed_at for line in lines):
            unreached.append(finding)
    return unreached


def _section(heading: str, causes: Sequence[Cause], verbose: bool) -> Iterator[str]:
    """Yield a heading and its causes, with like ones grouped and the commonest first."""
    if not causes:
        return
    yield style(f"{heading}:", bold=True)
    by_cause = group_by(causes, lambda cause: (_headline(cause), cause.explanation))
    groups = sorted(by_cause.values(), key=len, reverse=True)
    shown = groups if verbose else groups[:_SHOWN_CAUSES]
    for group in shown:
        yield from _group_lines(group, verbose)
    if len(shown) < len(groups):
        yield f"  and {counted(len(groups) - len(shown), 'more cause')} (-v)"


def _group_lines(causes: list[Cause], verbose: bool) -> Iterator[str]:
    """Yield an error, its places, the tests that it fails, and what changed in torch."""
    yield f"  {_headline(causes[0])}"
    at_places = list({cause.place: cause for cause in causes}.values())
    shown = at_places if verbose else at_places[:_SHOWN_PLACES]
    for cause in shown:
        yield f"    {_describe(cause.place)}"
        if cause.place.package:
            package = printable(cause.place.package)
            yield f"      That is in the package {package}, which migrate does not edit."
        if cause.reached_from:
            yield f"      It is reached from {_describe(cause.reached_from)}"
    if len(shown) < len(at_places):
        yield f"    and {counted(len(at_places) - len(shown), 'more place')} (-v)"
    if tests := sorted({test for cause in causes for test in cause.tests}):
        example = _shortened(tests[0], _LONGEST_MESSAGE)
        if len(tests) == 1:
            yield f"    It fails {example}"
        else:
            yield f"    It fails {len(tests)} tests, such as {example}"
    if explanation := causes[0].explanation:
        yield f"    Why: {printable(explanation)}."


def _headline(cause: Cause) -> str:
    """Return the error's class, and the start of its message on one line."""
    if not cause.message:
        return printable(cause.kind)
    message = re.sub(r"\s+", " ", cause.message)
    return f"{printable(cause.kind)}: {_shortened(message, _LONGEST_MESSAGE)}"


def _describe(place: Place) -> str:
    name = printable(short_path(place.path))
    return f"{name}:{place.line}: {_shortened(place.code, _LONGEST_CODE)}"


def _shortened(text: str, longest: int) -> str:
    if len(text) > longest:
        text = text[:longest] + "..."
    return printable(text.replace("\t", "    "))
