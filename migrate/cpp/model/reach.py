"""Which torch releases compile a token, given the #if tests around it and each #error before it.

The answer is a `Reach`: the releases that possibly do, and those that certainly do. The two differ
where a test follows torch's version in a way that cannot be read. A build option shuts no release
out: both of its branches count as compiled.
"""

from collections.abc import Iterable

from migrate.cpp.model.conditions import outcome_of
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.directives import NO_POSITION, Condition, Directive
from migrate.project.unit import per_unit
from migrate.releases.reach import Reach
from migrate.releases.sets import EVERY, NONE, Releases


def reach_at(unit: CppUnit, index: int) -> Reach:
    """Return the releases that compile a token. A directive counts as the line after it."""
    # All the tokens from one directive to the next share an answer.
    directive = unit.directives.latest(index)
    start = directive.first if directive else NO_POSITION
    return _reach_after(unit, start)


def reach_under(unit: CppUnit, conditions: Iterable[Condition]) -> Reach:
    """Return the releases on which some build meets all of `conditions`."""
    possible = EVERY
    unreadable = NONE
    for condition in conditions:
        outcome = outcome_of(unit, condition)
        possible -= outcome.fails
        unreadable |= outcome.unreadable
    return Reach(possible, certain=possible - unreadable)


def always_met_on(unit: CppUnit, conditions: Iterable[Condition]) -> Releases:
    """Return the releases on which every build meets all of `conditions`."""
    releases = EVERY
    for condition in conditions:
        releases &= outcome_of(unit, condition).passes
    return releases


@per_unit
def _reach_after(unit: CppUnit, position: int) -> Reach:
    """Return the reach of the code after the directive that starts at the token `position`."""
    of_file = _reach_of_file(unit)
    conditions = unit.directives.conditions_at(position)
    of_branch = reach_under(unit, conditions)
    stopped = NONE
    for error in _version_errors(unit):
        if error.first <= position:
            # The conditions that the two lines share are known to be met.
            remaining = set(unit.directives.conditions_at(error.first)) - set(conditions)
            stopped |= always_met_on(unit, remaining)
    return Reach(
        possible=(of_file.possible & of_branch.possible) - stopped,
        certain=(of_file.certain & of_branch.certain) - stopped,
    )


@per_unit
def _reach_of_file(unit: CppUnit) -> Reach:
    """Return the releases that include a header. For any other file, return every release."""
    if not unit.is_header:
        return Reach()
    possible = NONE
    certain = NONE
    for conditions in unit.headers.inclusion_conditions():
        reach = reach_under(unit, conditions)
        possible |= reach.possible
        certain |= reach.certain
        if certain == EVERY:
            break
    if not possible:  # nothing is seen to include it
        return Reach()
    return Reach(possible, certain)


@per_unit
def _version_errors(unit: CppUnit) -> list[Directive]:
    """Return each #error that turns some releases away, and not others."""
    errors = []
    for directive in unit.directives:
        if directive.keyword != b"error":
            continue
        reaching = reach_under(unit, unit.directives.conditions_at(directive.first)).possible
        if reaching and reaching != EVERY:
            errors.append(directive)
    return errors
